//! Models the time of the kernels that a rocBLAS library, ours or Tensile's, picks for some sizes.
//!
//! For each [`Problem`], [`analyze`] picks a solution as the host would, makes the host's launches of it, and gives
//! those to the emulator's cycle model. Two libraries go through the same steps, so their times can be compared.

mod analysis;
mod html;
mod problems;
mod report;
mod subject;
mod table;
mod text;

use std::path::PathBuf;

use taut_library::{OpenError, printable};

pub use analysis::{Request, analyze};
pub use html::PageFile;
pub use problems::{Kind, Problem, parse_sizes, parse_transposes, parse_type, read_problems};
pub use report::Report;

/// Input that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("{}: {}", printable(&file.to_string_lossy()), printable(cause))]
    File { file: PathBuf, cause: String },
    #[error("none of the problems is for {0}; see their `arch` column")]
    NoProblems(String),
}

impl Error {
    fn in_file(file: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::File { file: file.into(), cause: cause.to_string() }
    }
}
