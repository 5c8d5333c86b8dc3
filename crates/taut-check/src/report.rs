//! What a check found.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use taut_device::About;

#[derive(Debug, Serialize)]
pub struct Report {
    /// Unless the strict emulator ran the kernels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<DeviceReport>,
    pub targets: Vec<TargetReport>,
    /// Architectures in the folder that the emulator lacks.
    pub skipped_targets: Vec<String>,
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.targets.iter().all(|target| target.findings.is_empty())
    }
}

#[derive(Debug, Serialize)]
pub struct DeviceReport {
    #[serde(flatten)]
    pub about: About,
    /// Why the check ended before all its kernels had run, if it did.
    pub stopped: Option<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct TargetReport {
    pub arch: &'static str,
    /// Distinct kernels in the catalogs that could be read, helpers and skipped kernels aside.
    pub kernels: usize,
    pub passed: usize,
    pub failed: usize,
    /// hipBLASLt's ExtOps and transforms, which the counts above leave out. No sample leaves out any.
    pub side_kernels: usize,
    pub side_kernels_passed: usize,
    /// Cases that passed.
    pub cases: usize,
    /// For each reason, the kernels that cannot be run.
    pub skipped: BTreeMap<String, usize>,
    /// For each rule, the kernels of Tensile's that break it.
    pub errata: BTreeMap<String, usize>,
    pub findings: Vec<Finding>,
}

/// A fault in a file, or in one of its kernels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    pub kernel: Option<String>,
    /// The problem that was running.
    pub case: Option<String>,
    pub cause: String,
    /// A command that shows it again, for whoever knows the command line to fill in.
    pub reproduce: Option<String>,
}

impl Finding {
    pub(crate) fn in_file(file: &Path, cause: impl Display) -> Self {
        Self { file: file.to_owned(), kernel: None, case: None, cause: cause.to_string(), reproduce: None }
    }

    pub(crate) fn in_kernel(self, name: &str) -> Self {
        Self { kernel: Some(name.to_owned()), ..self }
    }
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
