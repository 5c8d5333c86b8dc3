//! Tells whether a host would load a library whole, without running anything.
//!
//! Targets are verified one after another, and of each only its findings are kept, so memory does not grow with their
//! number. Within a target, a few catalogs or code objects are open at a time.

mod catalog;
mod code;
mod coverage;
mod helpers;
mod loader;
mod side;
mod solutions;
mod target;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};

use taut_catalog::{Abi, Release, Releases, debian_alias};
use taut_support::Progress;

use crate::host::Identity;
use crate::{Fault, Finding, Folder, Library, judge};

pub use target::TargetReport;

/// The limit on threads. Each holds a catalog of up to tens of megabytes, and more would gain little.
const MAX_THREADS: usize = 4;

/// `MAX_PATH`, in UTF-16 units, less the zero at the end.
pub const WINDOWS_PATH_LIMIT: usize = 259;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The targets, such as `gfx1201` or `gfx90a:xnack-`. An absent one is a finding. By default, all that are there.
    pub targets: Option<&'a [String]>,
    /// The host's release. By default that of `host`, or else the one that most of the catalogs are for.
    pub release: Option<Release>,
    /// The host library that will load it, if that is at hand.
    pub host: Option<&'a Identity>,
    /// Whether the host runs on Windows. It is taken to on Windows, and where its DLL lies above the folder.
    pub is_for_windows: bool,
    /// Of a target whose shards' compressed code inflates to more than this, only the bundles' headers are read.
    pub max_inflated_bytes: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// The releases that the catalogs are for.
    pub fits: Releases,
    pub targets: Vec<TargetReport>,
    /// Faults, then warnings. One that concerns several targets is here once for each.
    pub findings: Vec<Finding>,
}

impl Report {
    /// Whether there is nothing worse than a warning.
    pub fn is_sound(&self) -> bool {
        self.findings.iter().all(|finding| finding.fault.is_warning())
    }
}

pub fn verify(library: &Library, options: &Options, progress: &dyn Progress) -> Report {
    let (host, targets) = (options.host, options.targets.unwrap_or(library.targets()));
    let release = options.release.or(host.and_then(Identity::release));
    let folders: Vec<_> = targets.iter().map(|name| library.folder_for(name, host)).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(MAX_THREADS)).build();
    let is_for_windows = options.is_for_windows || cfg!(windows) || has_dll(library);
    let (mut targets, mut readings, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    progress.begin(folders.len());
    for folder in &folders {
        let job = || target::verify(folder, release, options.max_inflated_bytes);
        let outcome = pool.as_ref().map_or_else(|_| job(), |pool| pool.install(job));
        targets.push(outcome.report);
        readings.extend(outcome.readings);
        findings.extend(outcome.findings.into_iter().map(|finding| explain_absence(library, folder, finding)));
        findings.extend(long_paths(folder, &outcome.files).filter(|_| is_for_windows));
        if host.is_none() && release.is_some_and(|release| Abi::of(library.host(), release).has_aliases) {
            findings.extend(unaliased(library, folder));
        }
        let _ = progress.advance();
    }
    if folders.is_empty() {
        let cause = "it holds no TensileLibrary file that is named for a GPU; `taut doctor` looks in the folders below";
        findings.push(Finding::new(Fault::NoMaster, library.root(), cause));
    }
    findings.extend(judge::judge(&readings, release, host));
    findings.sort_by(|a, b| (a.fault, &a.file, &a.cause).cmp(&(b.fault, &b.file, &b.cause)));
    findings.dedup();
    Report { fits: judge::fit(&readings), targets, findings }
}

/// Adds what there is in place of a missing master.
fn explain_absence(library: &Library, folder: &Folder, mut finding: Finding) -> Finding {
    if finding.fault != Fault::NoMaster {
        return finding;
    }
    let name = finding.file.file_name().unwrap_or_default();
    if folder.arch() != folder.gpu() {
        finding.cause += &sought_under_alias(folder);
    } else if folder.path() != library.root() && library.root().join(name).exists() {
        finding.cause += ", and its folder hides the file of that name beside it";
    } else if finding.file.with_extension("yaml").exists() {
        finding.cause += ", and the YAML file of that name cannot stand in for it";
    } else if !library.targets().is_empty() && library.targets().iter().all(|arch| arch != folder.arch()) {
        finding.cause += &format!(": the library is only for {}", library.targets().join(", "));
    }
    finding
}

/// Warns of a target that only AMD's own build of rocBLAS 5.5 would find.
fn unaliased(library: &Library, folder: &Folder) -> Option<Finding> {
    let master = library.folder(debian_alias(folder.gpu())?).master();
    let cause = format!("it is missing{}", sought_under_alias(folder));
    (!master.exists()).then(|| Finding::new(Fault::Hidden, master, cause).on(folder.gpu()))
}

fn sought_under_alias(folder: &Folder) -> String {
    format!(", and Debian's rocBLAS 5.5 looks for that of {} under this name", folder.gpu())
}

/// Whether the host's DLL lies above the library, as `rocblas.dll` lies beside `rocblas/library`.
fn has_dll(library: &Library) -> bool {
    let name = library.host().key();
    let root = absolute(library.root()).unwrap_or_default();
    let is_beside = |folder: &Path| ["", "lib"].iter().any(|start| folder.join(format!("{start}{name}.dll")).is_file());
    root.ancestors().skip(1).take(3).any(is_beside)
}

/// A finding about the longest path, if any is too long for Windows.
fn long_paths(folder: &Folder, files: &BTreeSet<PathBuf>) -> Option<Finding> {
    let length = |file| absolute(file).unwrap_or_default().to_string_lossy().encode_utf16().count();
    let lengths = files.iter().filter(|file| file.exists()).map(|file| (length(file), file));
    let long: Vec<_> = lengths.filter(|&(length, _)| length > WINDOWS_PATH_LIMIT).collect();
    let &(length, file) = long.iter().max()?;
    let cause =
        format!("its path has {length} characters, the longest of {} that pass {WINDOWS_PATH_LIMIT}", long.len());
    Some(Finding::new(Fault::LongPath, file, cause).on(folder.gpu()))
}
