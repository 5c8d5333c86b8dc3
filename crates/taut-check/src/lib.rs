//! Checks the kernels of a library, ours or Tensile's, on the strict emulator or on a GPU.
//!
//! [`Plan::new`] reads the catalogs and picks kernels. [`Plan::run`] gives each a few [`Case`]s that its predicates
//! accept, launches them as the host would, and compares all memory with an exact reference. A [`Case`] also runs by
//! itself, on any solution and code.

mod cases;
mod features;
mod grids;
mod liberty;
mod listing;
mod on_device;
mod plan;
mod report;
mod runner;
mod sample;
mod side;
mod subjects;
mod text;
mod trial;
mod verdict;

pub use cases::{NoCases, cases};
pub use liberty::Liberties;
pub use plan::{Error, Plan, Selection};
pub use report::{Finding, FindingKind, Report, TargetReport};
pub use runner::STEP_LIMIT;
pub use trial::{Case, Failure, Operand, Uses};
