//! Reads AMD's logic files: for one architecture and problem type, the tuned solutions and the sizes that each won.
//!
//! Tensile's vocabulary stops here. Of a solution's 200 or so parameters, only those that the host can see are kept.

pub mod config;
mod error;
mod file;
mod find;
mod forest;
mod lite;
mod mentions;
mod problem;
pub mod results;
mod solution;
mod table;
mod words;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use error::Error;
pub use find::find;
pub use forest::Region;
pub use solution::{Solution, Special};
pub use table::Measurement;
use taut_catalog::{Distance, Niche, ProblemType};

/// Far above AMD's largest file.
const MAX_FILE_BYTES: u64 = 256 << 20;
/// AMD's files name their architecture well within this.
const HEAD_BYTES: u64 = 1024;

/// One logic file.
#[derive(Clone, Debug, PartialEq)]
pub struct Logic {
    /// What it was tuned for, in lower case, such as `gfx1030`; `None` for the fallback logic that serves any GPU.
    pub architecture: Option<String>,
    /// AMD's name for the set, in lower case, such as `navi21`.
    pub code_name: String,
    pub dialect: Dialect,
    pub tuning: Result<Tuning, Unsupported>,
}

/// Which library the logic is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Tensile's, for rocBLAS.
    Classic,
    /// TensileLite's, for hipBLASLt.
    Lite,
    /// The same with a sparse factor, for hipSPARSELt.
    Sparse,
}

/// What sound logic asks for that no host would use or Taut cannot build, such as "a tensor contraction that is no GEMM".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unsupported(pub &'static str);

/// The choice of solutions for one problem type.
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    pub problem: ProblemType,
    pub niche: Niche,
    pub solutions: Vec<Solution>,
    pub distance: Distance,
    /// Each refers to one of `solutions`.
    pub table: Vec<Measurement>,
    /// In the order to try them. A file has these or a table.
    pub regions: Vec<Region>,
    /// It has neither, and leaves the choice among all its solutions to the host.
    pub is_free: bool,
}

impl Tuning {
    /// The solutions that its table or its trees name, each once.
    pub fn used_solutions(&self) -> impl Iterator<Item = &Solution> {
        let mut is_used = vec![self.is_free; self.solutions.len()];
        let in_trees =
            self.regions.iter().flat_map(|region| region.trees.iter().map(|tree| tree.1).chain(region.fallback));
        self.table.iter().map(|row| row.solution).chain(in_trees).for_each(|position| is_used[position] = true);
        self.solutions.iter().zip(is_used).filter_map(|(solution, is_used)| is_used.then_some(solution))
    }
}

/// What was made of a file.
#[derive(Debug)]
pub enum Reading {
    Whole(Logic),
    /// Its first lines name this architecture, which is not wanted.
    ForAnother(String),
    /// It is one of `taut tune`.
    Results(results::Results),
}

impl Logic {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (file, head) = read_head(path)?;
        read_rest(path, file, head, file::parse)
    }

    /// A packager gives the logic of every GPU, nearly a gigabyte, to build for a few.
    pub fn read_if(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Reading, Error> {
        let (file, head) = read_head(path)?;
        match file::peek_architecture(&encoding_rs::UTF_8.decode(&head).0) {
            Some(architecture) if !is_wanted(&architecture) => Ok(Reading::ForAnother(architecture)),
            _ => read_rest(path, file, head, |text| match results::is_one(text) {
                true => results::parse(text).map(Reading::Results),
                false => file::parse(text).map(Reading::Whole),
            }),
        }
    }
}

fn read_rest<T>(path: &Path, file: File, mut bytes: Vec<u8>, parse: fn(&str) -> yaml::Result<T>) -> Result<T, Error> {
    let too_large = || Error::TooLarge { path: path.into(), limit_mib: MAX_FILE_BYTES >> 20 };
    let stated_bytes = file.metadata().map_err(Error::unreadable(path))?.len();
    if stated_bytes > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // A pipe states no length, so the limit applies to the reading too.
    bytes.reserve_exact(stated_bytes as usize);
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(Error::unreadable(path))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse(&text).map_err(|fault| {
        let (line, cause) = fault.locate(&text);
        Error::Malformed { path: path.into(), line, cause }
    })
}

fn read_head(path: &Path) -> Result<(File, Vec<u8>), Error> {
    let (mut file, mut head) = (File::open(path).map_err(Error::unreadable(path))?, Vec::new());
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::unreadable(path))?;
    Ok((file, head))
}
