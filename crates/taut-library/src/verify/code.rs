//! Looks for each solution's kernels where the host would: in its shard's code object, and in those loaded first.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use taut_catalog::{Xnack, whole_code_file};
use taut_object::{batches, inflated_bytes};
use taut_support::{file_name, read_file};

use super::catalog::Visited;
use super::loader::{Kernels, Loader};
use super::solutions::Needs;
use crate::folder::mode_of;
use crate::{Fault, Finding, Folder};

/// The memory for the bundles that are open at one time, beside what is kept of the catalogs.
const BATCH_BYTES: u64 = 152 << 20;

/// Solutions of one catalog that share a code object.
#[derive(Clone, Copy)]
struct Group<'a> {
    catalog: &'a Path,
    needs: &'a Needs,
}

/// The code objects that the host loads before any shard.
struct Start<'a> {
    folder: &'a Folder,
    loaded: BTreeMap<PathBuf, Result<Kernels, Finding>>,
}

/// How many of a target's code objects were looked at.
#[derive(Default)]
pub(super) struct Counts {
    pub all: usize,
    /// Those of them that were not inflated.
    pub glanced_at: usize,
}

/// Adds to the findings. If the shards' bundles inflate to over `max_inflated_bytes` in all, none of them is inflated.
pub(super) fn check(
    folder: &Folder,
    loader: &Loader,
    catalogs: &[Visited],
    max_inflated_bytes: Option<u64>,
    findings: &mut Vec<Finding>,
) -> Counts {
    let helpers = folder.helpers();
    let paths = BTreeSet::from_iter([helpers.clone(), folder.master_code()].concat());
    let load = |path: PathBuf| (path.clone(), loader.load(&path, &modes_of(folder, &path)));
    let start = Start { folder, loaded: paths.into_iter().map(load).collect() };
    for failure in start.loaded.values().filter_map(|outcome| outcome.as_ref().err()) {
        let lacks_helpers = failure.fault == Fault::MissingCode && helpers.contains(&failure.file);
        let fault = if lacks_helpers { Fault::MissingHelpers } else { failure.fault };
        findings.push(Finding { fault, ..failure.clone() });
    }

    let mut by_file = BTreeMap::<PathBuf, Vec<Group>>::new();
    for Visited { path, placeholder, summary, .. } in catalogs {
        for (&is_source, needs) in &summary.needs {
            let group = Group { catalog: path, needs };
            let Some(name) = placeholder else {
                findings.extend(start.check_master(group, is_source));
                continue;
            };
            folder
                .shard_code(name, is_source)
                .into_iter()
                .for_each(|code| by_file.entry(code).or_default().push(group));
        }
    }
    let too_large = max_inflated_bytes.map(|most| bundles_over(by_file.keys(), most)).unwrap_or_default();
    let files = by_file.iter().map(|(path, groups)| (&**path, modes_of(folder, path), groups));
    let (left, files): (Vec<_>, Vec<_>) = files.partition(|(path, ..)| too_large.contains(path));
    findings.par_extend(left.par_iter().filter_map(|(path, modes, _)| loader.glance(path, modes).err()));
    for batch in batches(files, BATCH_BYTES, |file| file.0) {
        let loaded = loader.load_batch(&Vec::from_iter(batch.iter().map(|(path, modes, _)| (*path, &modes[..]))));
        let each = batch.par_iter().zip(loaded);
        findings
            .par_extend(each.flat_map_iter(|((path, modes, groups), own)| start.check_shard(path, modes, own, groups)));
    }
    Counts { all: start.loaded.len() + by_file.len(), glanced_at: left.len() }
}

/// The compressed bundles among some files, if they inflate to over `most_bytes` in all. Otherwise none.
fn bundles_over<'a>(paths: impl Iterator<Item = &'a PathBuf>, most_bytes: u64) -> BTreeSet<&'a Path> {
    let weigh = |path: &'a PathBuf| Some((path.as_path(), inflated_bytes(&read_file(path).ok()?)?));
    let bundles = BTreeMap::from_iter(paths.filter_map(weigh));
    if bundles.values().sum::<u64>() > most_bytes { bundles.into_keys().collect() } else { BTreeSet::new() }
}

/// The modes in which the host is to load a file.
fn modes_of(folder: &Folder, code: &Path) -> Vec<Xnack> {
    mode_of(code).map_or_else(|| folder.modes.clone(), |mode| vec![mode])
}

/// Each mode, or `None` once for a GPU that has none.
fn each_mode(modes: &[Xnack]) -> impl Iterator<Item = Option<Xnack>> {
    modes.iter().copied().map(Some).chain(modes.is_empty().then_some(None))
}

impl Start<'_> {
    fn in_mode(&self, mode: Option<Xnack>) -> impl Iterator<Item = (&PathBuf, &Result<Kernels, Finding>)> {
        self.loaded.iter().filter(move |(path, _)| mode.is_none() || mode_of(path).is_none_or(|own| Some(own) == mode))
    }

    fn helpers_file(&self, mode: Option<Xnack>) -> PathBuf {
        let mut forms = self.folder.helpers();
        forms.swap_remove(forms.iter().position(|form| mode_of(form) == mode).unwrap_or(0))
    }

    fn check_master(&self, group: Group, is_source: bool) -> Vec<Finding> {
        let check = |mode| {
            let is_assembled = |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "co");
            let assembled = self.in_mode(mode).map(|(path, _)| path).find(is_assembled).cloned();
            let home = match is_source || self.folder.is_lazy() {
                true => self.helpers_file(mode),
                false => assembled.unwrap_or_else(|| self.folder.path().join(whole_code_file(self.folder.arch()))),
            };
            // A file that did not load has been reported, and may have held anything.
            let is_whole = self.in_mode(mode).all(|(_, outcome)| outcome.is_ok());
            if is_whole { self.look_up(group, &home, None, mode) } else { Vec::new() }
        };
        each_mode(&self.folder.modes).flat_map(check).collect()
    }

    fn check_shard(
        &self,
        path: &Path,
        modes: &[Xnack],
        own: Result<Kernels, Finding>,
        groups: &[Group],
    ) -> Vec<Finding> {
        let own = match own {
            Ok(kernels) => Some(kernels),
            // The host goes on without it, and the kernels may have been loaded at the start.
            Err(finding) if finding.fault == Fault::MissingCode => None,
            Err(finding) => return vec![finding],
        };
        let cases = each_mode(modes).flat_map(|mode| groups.iter().map(move |&group| (group, mode)));
        cases.flat_map(|(group, mode)| self.look_up(group, path, own.as_ref(), mode)).collect()
    }

    /// `home` is the file that should hold the group's kernels, and `own` is what it holds beyond the start.
    fn look_up(&self, group: Group, home: &Path, own: Option<&Kernels>, mode: Option<Xnack>) -> Vec<Finding> {
        let loaded: Vec<_> = self.in_mode(mode).filter_map(|(_, outcome)| outcome.as_ref().ok()).chain(own).collect();
        let limit = |name: &String| loaded.iter().find_map(|kernels| kernels.get(name).copied());
        let (Needs { kernels, helpers }, catalog) = (group.needs, file_name(group.catalog));
        let mut findings = Vec::new();

        let limits: Vec<_> = kernels.iter().map(|(name, &threads)| (name, threads, limit(name))).collect();
        let absent: Vec<_> = limits.iter().filter(|(.., limit)| limit.is_none()).map(|(name, ..)| name).collect();
        findings.extend(absent.first().map(|first| match home.exists() {
            true => Finding::new(Fault::MissingKernel, home, lacks(absent.len(), format!("`{first}`"), &catalog)),
            false => Finding::missing(Fault::MissingCode, home),
        }));

        let mut limits = limits.iter().filter_map(|&(name, threads, limit)| Some((name, threads, limit?)));
        findings.extend(limits.find(|(_, threads, limit)| threads > limit).map(|(name, threads, limit)| {
            let cause = format!("it launches `{name}` with {threads} threads, and the kernel takes {limit}");
            Finding::new(Fault::BadLaunch, group.catalog, cause)
        }));

        let helpers_file = self.helpers_file(mode);
        let absent: Vec<_> = helpers.iter().filter(|one| !loaded.iter().any(|all| one.is_among(all))).collect();
        if let (Some(first), Some(Ok(_))) = (absent.first(), self.loaded.get(&helpers_file)) {
            findings.push(Finding::new(Fault::MissingHelpers, helpers_file, lacks(absent.len(), first, &catalog)));
        }
        findings
    }
}

/// The cause of a finding about a code object that lacks `count` kernels.
pub(super) fn lacks(count: usize, first: impl Display, catalog: &str) -> String {
    match count {
        1 => format!("it has no kernel {first}, which {catalog} needs"),
        _ => format!("it lacks {count} kernels that {catalog} needs, such as {first}"),
    }
}
