//! The three host libraries, and how to tell which one a folder is for.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use taut_catalog::Release;

use crate::catalog::is_catalog;
use crate::names::file_name;
use crate::{Catalog, CatalogFile, Value};

/// How many catalogs are asked when the names of the files do not tell. One may be damaged.
const WITNESSES: usize = 3;

/// A library that loads Tensile's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Rocblas,
    Hipblaslt,
    Hipsparselt,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Rocblas, Self::Hipblaslt, Self::Hipsparselt];

    /// The environment variable that names its folder.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Rocblas => "ROCBLAS_TENSILE_LIBPATH",
            Self::Hipblaslt => "HIPBLASLT_TENSILE_LIBPATH",
            Self::Hipsparselt => "ROCSPARSELT_TENSILE_LIBPATH",
        }
    }

    /// Whether it goes on into a GPU's subfolder from the folder that its variable names. Only rocBLAS does, since
    /// ROCm 6.1; an unknown release is taken for such a one.
    pub fn enters_subfolders(self, release: Option<Release>) -> bool {
        self == Self::Rocblas && release.is_none_or(|release| release >= Release::new(6, 1))
    }

    /// Goes by AMD's names for shards, else by what some catalogs hold, else by the side tables and the path.
    pub(crate) fn of_folder(root: &Path, files: &[PathBuf]) -> Self {
        let catalogs = || files.iter().filter(|file| is_catalog(&file_name(file)));
        let has_mapping = || catalogs().any(|file| file_name(file).starts_with("TensileLiteLibrary"));
        commonest(catalogs().filter_map(|file| Self::of_shard_name(&file_name(file))))
            .or_else(|| commonest(catalogs().filter_map(|file| Self::of_catalog(&root.join(file))).take(WITNESSES)))
            .or_else(|| root.iter().rev().take(3).find_map(|folder| Self::named(&folder.to_string_lossy())))
            .unwrap_or_else(|| if has_mapping() { Self::Hipblaslt } else { Self::Rocblas })
    }

    pub(crate) fn of_solution(solution: &Value) -> Self {
        let is_lite = ["kernelName", "internalArgsSupport"].iter().any(|key| solution.get(key).is_some());
        match solution["problemType"]["sparse"].integer() {
            Some(1..) => Self::Hipsparselt,
            _ if is_lite => Self::Hipblaslt,
            _ => Self::Rocblas,
        }
    }

    fn of_shard_name(name: &str) -> Option<Self> {
        Some(match name.split_once("_Type_")?.0 {
            "TensileLibrary" => Self::Rocblas,
            features if features.contains("_SPA") || features.contains("_SPB") => Self::Hipsparselt,
            _ => Self::Hipblaslt,
        })
    }

    fn of_catalog(path: &Path) -> Option<Self> {
        let file = CatalogFile::read(path).ok()?;
        Some(Self::of_solution(&Catalog::outline(file.messagepack()).ok()?.solutions.first()?.value()))
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.to_string().eq_ignore_ascii_case(name))
    }
}

fn commonest(votes: impl Iterator<Item = Kind>) -> Option<Kind> {
    let votes: Vec<_> = votes.collect();
    Kind::ALL
        .into_iter()
        .filter(|kind| votes.contains(kind))
        .max_by_key(|kind| votes.iter().filter(|vote| *vote == kind).count())
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Rocblas => "rocBLAS",
            Self::Hipblaslt => "hipBLASLt",
            Self::Hipsparselt => "hipSPARSELt",
        })
    }
}
