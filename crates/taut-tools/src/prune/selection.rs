//! Settles which files, and which parts of the catalogs among them, some targets and types reach.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use taut_catalog::{is_source_kernel, types};
use taut_library::{Fault, Finding, Folder, Part, Role};

use crate::Error;

/// What stays of one catalog, for all targets together.
#[derive(Default)]
pub(super) struct Kept {
    pub indices: BTreeSet<i128>,
    pub placeholders: BTreeSet<String>,
    /// Whether anything goes, so that it cannot just be copied.
    pub is_cut: bool,
}

#[derive(Default)]
pub(super) struct Selection {
    pub catalogs: BTreeMap<PathBuf, Kept>,
    pub others: BTreeMap<PathBuf, Role>,
    /// Every type that the targets have, kept or not.
    pub types: BTreeSet<String>,
}

/// One catalog, as one target sees it.
struct Seen {
    path: PathBuf,
    is_master: bool,
    indices: BTreeSet<i128>,
    /// Whether it has solutions for other types, or is a master with solutions for other targets.
    has_more: bool,
    placeholders: Vec<String>,
    code: Vec<PathBuf>,
    types: BTreeSet<String>,
}

impl Selection {
    /// Adds what a target reaches of the `wanted` types, or with none, of all. Returns how many solutions that is.
    pub fn add(&mut self, folder: &Folder, wanted: &[String]) -> Result<usize, Error> {
        let (seen, findings) = folder.walk(|part| Seen::of(part, wanted));
        findings.into_iter().next().map_or(Ok(()), |first| Err(Error::Damaged(first)))?;
        self.types.extend(seen.iter().flat_map(|one| one.types.iter().cloned()));
        let alive =
            if wanted.is_empty() { seen.iter().map(|one| one.path.clone()).collect() } else { alive(folder, &seen) };
        let solutions = seen.iter().map(|one| one.indices.len()).sum();
        for one in seen.into_iter().filter(|one| one.is_master || alive.contains(&one.path)) {
            if let Some(absent) = one.code.iter().find(|path| !path.exists()) {
                return Err(Error::Damaged(Finding::missing(Fault::MissingCode, absent)));
            }
            self.others.extend(one.code.into_iter().map(|path| (path, Role::Code)));
            let (live, dead): (Vec<_>, _) =
                one.placeholders.into_iter().partition(|name| alive.contains(&folder.shard(name)));
            let kept = self.catalogs.entry(one.path).or_default();
            kept.is_cut |= one.has_more || !dead.is_empty();
            kept.indices.extend(one.indices);
            kept.placeholders.extend(live);
        }
        self.others.extend(folder.side_files().into_iter().filter(|(path, _)| path.exists()));
        Ok(solutions)
    }
}

impl Seen {
    fn of(part: &Part, wanted: &[String]) -> Self {
        let (mut indices, mut kinds, mut types) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut has_more = Folder::is_shared(part.path);
        part.for_each_solution(|solution| {
            let label = types::label(solution);
            if wanted.is_empty() || wanted.iter().any(|name| types::is_named(&label, name)) {
                indices.extend(solution["index"].integer());
                kinds.insert(is_source_kernel(solution));
            } else {
                has_more = true;
            }
            types.insert(label);
        });
        Self {
            path: part.path.into(),
            is_master: part.placeholder.is_none(),
            indices,
            has_more,
            placeholders: part.leads.placeholders.keys().map(|&name| name.into()).collect(),
            code: kinds.into_iter().flat_map(|is_source| part.code(is_source)).collect(),
            types,
        }
    }
}

/// The catalogs that keep a solution, or lead to one that does.
fn alive(folder: &Folder, seen: &[Seen]) -> BTreeSet<PathBuf> {
    let mut alive = BTreeSet::new();
    loop {
        let leads_on = |one: &Seen| one.placeholders.iter().any(|name| alive.contains(&folder.shard(name)));
        let more = seen.iter().filter(|one| !alive.contains(&one.path) && (!one.indices.is_empty() || leads_on(one)));
        let more: Vec<_> = more.map(|one| one.path.clone()).collect();
        if more.is_empty() {
            return alive;
        }
        alive.extend(more);
    }
}
