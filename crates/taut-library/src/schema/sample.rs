//! Tells which releases a library is for from a few of its catalogs, where reading them all would take seconds.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Era, Eras, fit_of};
use crate::catalog::Leads;
use crate::file::total_bytes;
use crate::{Catalog, CatalogFile, Folder, Kind, Library};

impl Library {
    /// For each master, the releases that fit both it and its smallest shard. One with no sound solution gives nothing.
    pub fn sampled_releases(&self) -> Vec<Eras> {
        let mut masters = BTreeSet::new();
        let folders = self.targets().iter().map(|arch| self.folder(arch));
        folders.filter(|folder| masters.insert(folder.master())).filter_map(|folder| sample(&folder)).collect()
    }
}

/// What one catalog tells.
struct Sample {
    fits: Eras,
    has_solutions: bool,
    placeholders: Vec<String>,
}

fn sample(folder: &Folder) -> Option<Eras> {
    let master = read(folder, &folder.master())?;
    let mut shards: Vec<_> = master.placeholders.iter().map(|name| folder.shard(name)).collect();
    shards.sort_by_cached_key(|path| total_bytes([path]));
    let shard = shards.iter().filter_map(|path| read(folder, path)).find(|shard| shard.has_solutions);
    let fits = master.fits & shard.map(|shard| shard.fits).or(master.has_solutions.then_some(Eras::ALL))?;
    let is_later = master.placeholders.iter().any(|name| folder.has_own_fallback(name, folder.kind() == Kind::Rocblas));
    Some(if is_later { fits & Eras::since(Era::Later) } else { fits }).filter(|&fits| fits != Eras::NONE)
}

fn read(folder: &Folder, path: &Path) -> Option<Sample> {
    let file = CatalogFile::read(path).ok()?;
    let catalog = Catalog::outline(file.messagepack()).ok()?;
    let fits = fit_of(&file, &catalog, folder.kind(), folder.arch());
    let placeholders =
        Leads::of(&catalog.tree, Some(folder.arch())).placeholders.into_keys().map(String::from).collect();
    (fits != Eras::NONE).then_some(Sample { fits, has_solutions: !catalog.solutions.is_empty(), placeholders })
}
