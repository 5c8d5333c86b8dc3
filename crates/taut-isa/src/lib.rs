//! AMD GPU targets as data, and their machine instructions.

mod inst;
mod op;
mod pending;
mod table;
mod target;
mod types;

pub use inst::{Dpp, Extension, Inst, Modifiers, Operand, Part, Sdwa, UnusedBits};
pub use op::{Class, Condition};
pub use pending::*;
pub use table::Op;
pub use target::{Errata, Family, Target, UnknownTarget};
pub use types::{InlineFloat, Type, WaveSize};
