//! Verifies one target: first its catalogs, then the code objects that they name.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;
use taut_catalog::{Abi, Release, Releases};
use taut_gemm::Dialect;

use super::catalog::Visited;
use super::code::Counts;
use super::loader::Loader;
use super::{code, coverage, side};
use crate::judge::Reading;
use crate::{Fault, Finding, Folder};

/// How much of one target was looked at.
#[derive(Clone, Debug, Serialize)]
pub struct TargetReport {
    pub arch: String,
    pub catalogs: usize,
    pub solutions: usize,
    pub code_objects: usize,
    /// How many of those were not inflated, by [`Options::max_inflated_bytes`](super::Options::max_inflated_bytes).
    #[serde(skip)]
    pub uninflated: usize,
}

pub(super) struct Outcome {
    pub report: TargetReport,
    pub readings: Vec<Reading>,
    pub findings: Vec<Finding>,
    /// Every file that the host would open.
    pub files: BTreeSet<PathBuf>,
}

pub(super) fn verify(folder: &Folder, release: Option<Release>, max_inflated_bytes: Option<u64>) -> Outcome {
    let (catalogs, mut findings) = folder.walk(Visited::of);
    let mut files: BTreeSet<_> = folder.side_files().into_iter().map(|(path, _)| path).collect();
    for Visited { placeholder, summary, .. } in &catalogs {
        files.extend(summary.needs.keys().flat_map(|&is_source| folder.code_of(placeholder.as_deref(), is_source)));
    }
    let is_read = |Visited { reading, .. }: &Visited| reading.schemas() != Releases::NONE && reading.is_understood();
    if findings.is_empty() && catalogs.iter().all(is_read) {
        findings.extend(coverage::check(folder, &catalogs, &files));
    }
    files.extend(catalogs.iter().map(|catalog| catalog.path.clone()));
    findings.extend(catalogs.iter().flat_map(|catalog| catalog.summary.findings.clone()));
    findings.extend(coverage::shared_index(&catalogs));
    findings.extend(check_place(folder, release));

    // Of a target that is not there at all, the master's absence says enough.
    let is_present = !catalogs.is_empty() || !folder.named_code.is_empty();
    let counts = is_present.then(|| check_code(folder, release, &catalogs, max_inflated_bytes, &mut findings));
    let Counts { all: code_objects, glanced_at: uninflated } = counts.unwrap_or_default();
    let solutions = catalogs.iter().map(|catalog| catalog.summary.indices.len()).sum();
    let report =
        TargetReport { arch: folder.target().into(), catalogs: catalogs.len(), solutions, code_objects, uninflated };
    let findings = findings.into_iter().map(|finding| finding.on(folder.gpu())).collect();
    Outcome { report, readings: catalogs.into_iter().map(|catalog| catalog.reading).collect(), findings, files }
}

/// Whether the host would come to the target's folder at all.
fn check_place(folder: &Folder, release: Option<Release>) -> Option<Finding> {
    let (host, abi) = (folder.host(), Abi::of(folder.host(), release.unwrap_or_default()));
    let (fault, cause) = if folder.is_named_for_a_mode() {
        let last = Abi::last_release(host, |abi| !abi.has_files_per_mode);
        let is_never_entered = release.is_some() && !abi.has_files_per_mode;
        let fault = if is_never_entered { Fault::NoMaster } else { Fault::Hidden };
        (fault, format!("up to ROCm {last}, only a folder named {} is entered", folder.arch()))
    } else if folder.path() != folder.root() && !abi.enters_subfolders {
        (Fault::Hidden, format!("if {} is set, it must name this folder and not its parent", host.variable()))
    } else {
        return None;
    };
    Some(Finding::new(fault, folder.path(), cause))
}

/// Adds to the findings.
fn check_code(
    folder: &Folder,
    release: Option<Release>,
    catalogs: &[Visited],
    max_inflated_bytes: Option<u64>,
    findings: &mut Vec<Finding>,
) -> Counts {
    let has_side_files = folder.host().dialect() == Dialect::TensileLite;
    if has_side_files {
        findings.extend(side::check_mapping(folder, catalogs));
    } else if folder.named_code.is_empty() {
        let pattern = folder.path().join(format!("*{}*co", folder.arch()));
        findings.push(Finding::new(Fault::NoNamedCode, pattern, "no file is named so"));
    }
    let Ok(device) = folder.target().parse() else {
        findings.extend(folder.reach().1.into_iter().filter(|finding| finding.fault == Fault::MissingCode));
        let cause = "Taut does not know this GPU, and opened none of its code objects";
        findings.push(Finding::new(Fault::Unchecked, folder.master(), cause));
        return Counts::default();
    };
    let loader = Loader::new(device, release);
    if has_side_files {
        findings.extend(side::check_ext_ops(folder, &loader));
        findings.extend(side::check_transform(folder, &loader));
    }
    code::check(folder, &loader, catalogs, max_inflated_bytes, findings)
}
