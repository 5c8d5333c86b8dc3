//! Reads AMD's logic files: for one architecture and problem type, the tuned solutions and the sizes that each won.
//!
//! Tensile's vocabulary stops here. Of a solution's 200 or so parameters, only those that the host can see are kept.

mod error;
mod file;
mod find;
mod problem;
mod solution;
mod table;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use error::Error;
pub use find::find;
pub use solution::Solution;
pub use table::Measurement;
use taut_catalog::{Distance, ProblemType};

/// Far above AMD's largest file.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// One logic file.
#[derive(Clone, Debug, PartialEq)]
pub struct Logic {
    /// What it was tuned for, in lower case, such as `gfx1030`; `None` for the fallback logic that serves any GPU.
    pub architecture: Option<String>,
    /// AMD's name for the set, in lower case, such as `navi21`.
    pub code_name: String,
    pub tuning: Result<Tuning, Unsupported>,
}

/// What sound logic asks for that Taut cannot build yet, such as "decision trees".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unsupported(pub &'static str);

/// The choice of solutions for one problem type.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub problem: ProblemType,
    /// If given, it applies only where HIP counts this many multiprocessors.
    pub multiprocessors: Option<u32>,
    pub distance: Distance,
    pub solutions: Vec<Solution>,
    /// Each refers to one of `solutions`.
    pub table: Vec<Measurement>,
}

impl Logic {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
        let too_large = || Error::TooLarge { path: path.into(), limit_mib: MAX_FILE_BYTES >> 20 };
        let file = File::open(path).map_err(unreadable)?;
        let stated_bytes = file.metadata().map_err(unreadable)?.len();
        if stated_bytes > MAX_FILE_BYTES {
            return Err(too_large());
        }
        // A pipe states no length, so the limit applies to the reading too.
        let mut bytes = Vec::with_capacity(stated_bytes as usize);
        if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        file::parse(&text).map_err(|fault| {
            let (line, cause) = fault.locate(&text);
            Error::Malformed { path: path.into(), line, cause }
        })
    }
}
