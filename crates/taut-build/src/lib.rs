//! Builds a kernel library for rocBLAS.
//!
//! [`Plan::new`] reads the logic and settles what serves each problem type on each target. [`Plan::write`] then builds
//! the shards in parallel on rayon's pool, and puts the finished library in place. The bytes depend only on what the
//! logic says, never on paths, the order of files or the number of threads.

mod code;
mod error;
mod fit;
mod library;
mod output;
mod plan;
mod recipe;
mod report;
mod shard;
mod solutions;

use std::ops::ControlFlow;

pub use error::Error;
pub use output::{Destination, Layout};
pub use plan::Plan;
pub use report::{Omission, Report, Substitution, TargetReport};

/// Follows a long job, and may stop it.
pub trait Progress: Sync {
    /// The job has this many steps.
    fn begin(&self, steps: usize);
    /// One more is done. `Break` ends the job with [`Error::Interrupted`].
    fn advance(&self) -> ControlFlow<()>;
}

fn advance(progress: &dyn Progress) -> Result<(), Error> {
    progress.advance().continue_value().ok_or(Error::Interrupted)
}
