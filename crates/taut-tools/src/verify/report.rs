//! What `verify` prints, in words and as JSON.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use taut_gemm::Host;
use taut_library::verify::TargetReport;
use taut_library::{Fault, Finding};
use taut_object::processor_of;
use taut_support::{counted, lossy, lossy_all, printable, shown};

use crate::heading::Heading;

/// How many findings of each fault are printed. The JSON report has every one.
const MAX_SHOWN: usize = 100;

/// Everything that was verified under one path, and what was found.
#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub(super) libraries: Vec<Verified>,
    #[serde(serialize_with = "lossy_all")]
    pub(super) hosts: Vec<PathBuf>,
    #[serde(serialize_with = "lossy_all")]
    pub(super) kpacks: Vec<PathBuf>,
    findings: Vec<Explained>,
    #[serde(skip)]
    positions: HashMap<(PathBuf, String), usize>,
}

#[derive(Debug, Serialize)]
pub(super) struct Verified {
    #[serde(flatten)]
    pub heading: Heading,
    pub targets: Vec<TargetReport>,
}

/// A finding, with all the targets that it concerns.
#[derive(Debug, Serialize)]
struct Explained {
    #[serde(serialize_with = "lossy")]
    file: PathBuf,
    /// The targets that it concerns. Empty if that is all of them.
    arch: Vec<String>,
    fault: Fault,
    warning: bool,
    cause: String,
    effect: String,
}

impl Verification {
    /// Whether there is nothing worse than a warning.
    pub fn is_sound(&self) -> bool {
        self.findings.iter().all(|finding| finding.warning)
    }

    pub(super) fn add(&mut self, host: Host, findings: impl IntoIterator<Item = Finding>) {
        for Finding { file, arch, fault, cause } in findings {
            let at = *self.positions.entry((file.clone(), cause.clone())).or_insert(self.findings.len());
            if at == self.findings.len() {
                let effect = format!("{host} {}", fault.effect(host));
                let warning = fault.is_warning();
                self.findings.push(Explained { file, arch: Vec::new(), fault, warning, cause, effect });
            }
            let known = &mut self.findings[at].arch;
            known.extend(arch.filter(|arch| !known.contains(arch)));
        }
    }

    pub(super) fn rename(&mut self, name: impl Fn(&Path) -> PathBuf) {
        let files = self.findings.iter_mut().map(|finding| &mut finding.file);
        let folders = self.libraries.iter_mut().map(|library| &mut library.heading.folder);
        files.chain(folders).chain(&mut self.hosts).chain(&mut self.kpacks).for_each(|path| *path = name(path));
    }

    /// Findings that have the same effect come together, and it is stated once.
    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sorted: Vec<_> = self.findings.iter().collect();
        sorted.sort_by_key(|finding| (finding.fault, &finding.effect));
        for alike in sorted.chunk_by(|a, b| (a.warning, &a.effect) == (b.warning, &b.effect)) {
            for Explained { file, warning, cause, .. } in alike.iter().take(MAX_SHOWN) {
                writeln!(f, "{}: {}: {}", if *warning { "warning" } else { "fault" }, shown(file), printable(cause))?;
            }
            if alike.len() > MAX_SHOWN {
                writeln!(f, "and {} more, which --json lists", alike.len() - MAX_SHOWN)?;
            }
            writeln!(f, "  {}.\n", alike[0].effect)?;
        }
        Ok(())
    }

    fn write_library(&self, f: &mut fmt::Formatter<'_>, library: &Verified) -> fmt::Result {
        let Verified { heading, targets } = library;
        writeln!(f, "{heading}")?;
        let is_within = |file: &Path| file.starts_with(&heading.folder) || self.hosts.iter().any(|host| host == file);
        for TargetReport { arch, catalogs, solutions, code_objects, .. } in targets {
            let concerns = |named: &[String]| named.is_empty() || named.iter().any(|one| one == processor_of(arch));
            let fails = self.findings.iter().any(|one| !one.warning && is_within(&one.file) && concerns(&one.arch));
            let verdict = if fails { "FAILED" } else { "ok" };
            let [solutions, catalogs, code_objects] =
                [(solutions, "solution"), (catalogs, "catalog"), (code_objects, "code object")]
                    .map(|(count, noun)| counted(*count, noun));
            writeln!(f, "  {arch}: {verdict}. {solutions} in {catalogs} and {code_objects}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_findings(f)?;
        self.libraries.iter().filter(|one| !one.targets.is_empty()).try_for_each(|one| self.write_library(f, one))?;
        for file in self.hosts.iter().chain(&self.kpacks) {
            let fails = self.findings.iter().any(|finding| !finding.warning && finding.file == *file);
            writeln!(f, "{}: {}", shown(file), if fails { "FAILED" } else { "ok" })?;
        }
        let warnings = self.findings.iter().filter(|finding| finding.warning).count();
        if self.findings.len() > warnings {
            writeln!(f, "Get the library again from where it came. For an installed app, `taut doctor` names a fix.")?;
        }
        writeln!(f, "{}, {}", counted(self.findings.len() - warnings, "fault"), counted(warnings, "warning"))
    }
}
