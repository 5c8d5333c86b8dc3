//! Builds a kernel library for rocBLAS, hipBLASLt or hipSPARSELt.
//!
//! [`Plan::new`] reads the logic and settles what serves each problem type on each target. [`Plan::write`] then builds
//! the shards in parallel on rayon's pool, and puts the finished library in place. The bytes depend only on what the
//! logic says, never on paths, the order of files or the number of threads.

#![forbid(unsafe_code)]

mod code;
mod error;
mod files;
mod fit;
mod format;
mod kept;
mod library;
mod limits;
mod overlay;
mod plan;
pub mod recipe;
mod report;
mod scope;
mod settings;
mod shard;
mod side_files;
mod solutions;

use taut_support::Progress;

pub use error::Error;
#[doc(hidden)]
pub use fit::{joining_obstacle, neighbours};
pub use format::{Catalogs, Format};
pub use overlay::{release_of, suits_any_helpers};
pub use plan::{Plan, host_of};
pub use report::{Omission, Report, Substitution, TargetReport};
pub use settings::Settings;
pub use taut_logic::find as find_logic;

fn advance(progress: &dyn Progress) -> Result<(), Error> {
    progress.advance().continue_value().ok_or(Error::Interrupted)
}
