//! A folder is read by one release of one host, so a library may join only another that is for the same.

use std::fmt;
use std::path::PathBuf;

use super::owners::is_master_or_shard;
use crate::file::total_bytes;
use crate::names::file_name;
use crate::{Catalog, CatalogFile, Eras, Kind, architectures_in, schema};

/// The hosts that can read a library.
#[derive(Clone, Copy, Debug)]
pub struct Readers {
    kind: Kind,
    /// Empty where they are not known.
    pub(crate) releases: Eras,
}

impl Readers {
    /// As told by the smallest catalog among `files` that has a solution.
    pub(crate) fn of(files: impl Iterator<Item = PathBuf>) -> Option<Self> {
        let mut catalogs: Vec<_> = files.filter(|path| is_master_or_shard(path)).collect();
        catalogs.sort_by_cached_key(|path| total_bytes([path]));
        catalogs.iter().find_map(|path| {
            let (file, name) = (CatalogFile::read(path).ok()?, file_name(path));
            let catalog = Catalog::outline(file.messagepack()).ok()?;
            let kind = Kind::of_solution(&catalog.solutions.first()?.value());
            let arch = architectures_in(&name).next().unwrap_or_default();
            Some(Self { kind, releases: schema::fit_of(&file, &catalog, kind, arch) })
        })
    }

    /// Whether no host can read both libraries.
    pub(super) fn exclude(self, other: Self) -> bool {
        let are_known = self.releases != Eras::NONE && other.releases != Eras::NONE;
        self.kind != other.kind || are_known && self.releases & other.releases == Eras::NONE
    }
}

impl fmt::Display for Readers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.releases == Eras::NONE { self.kind.fmt(f) } else { write!(f, "{} of {}", self.kind, self.releases) }
    }
}
