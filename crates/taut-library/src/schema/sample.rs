//! Tells which releases a library is for from a few of its catalogs, where reading them all would take seconds.

use std::collections::BTreeSet;

use super::{Era, Eras, fit_of};
use crate::catalog::Leads;
use crate::output::Readers;
use crate::{Catalog, CatalogFile, Folder, Kind, Library};

impl Library {
    /// For each master, the releases that fit both it and its smallest shard. One with no sound solution gives nothing.
    pub fn sampled_releases(&self) -> Vec<Eras> {
        let mut masters = BTreeSet::new();
        let folders = self.targets().iter().map(|arch| self.folder(arch));
        folders.filter(|folder| masters.insert(folder.master())).filter_map(|folder| sample(&folder)).collect()
    }
}

fn sample(folder: &Folder) -> Option<Eras> {
    let file = CatalogFile::read(&folder.master()).ok()?;
    let master = Catalog::outline(file.messagepack()).ok()?;
    let placeholders = Leads::of(&master.tree, Some(folder.arch())).placeholders;
    let of_solutions = match master.solutions.is_empty() {
        true => Readers::of(placeholders.keys().map(|name| folder.shard(name)))?.releases,
        false => Eras::ALL,
    };
    let is_later = placeholders.keys().any(|name| folder.has_own_fallback(name, folder.kind() == Kind::Rocblas));
    let of_names = if is_later { Eras::since(Era::Later) } else { Eras::ALL };
    Some(fit_of(&file, &master, folder.kind(), folder.arch()) & of_solutions & of_names)
        .filter(|&fits| fits != Eras::NONE)
}
