//! The time and memory that a process uses, for the benchmarks.

use std::fmt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Instant;

use wait4::Wait4;
use walkdir::WalkDir;

/// Of a process and the children that it waited for.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// Of the largest single process.
    pub peak_mb: f64,
}

impl Usage {
    /// Runs a command, which must end with `status`.
    pub fn of(command: &mut Command, status: i32) -> Self {
        let (usage, ended) = Self::with_status(command);
        assert_eq!(ended.code(), Some(status), "{command:?} ended with {ended}");
        usage
    }

    pub fn with_status(command: &mut Command) -> (Self, ExitStatus) {
        let start = Instant::now();
        let used = command.spawn().and_then(|mut child| child.wait4());
        let used = used.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let usage = Self {
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            wall_seconds: start.elapsed().as_secs_f64(),
            peak_mb: used.rusage.maxrss as f64 / 1e6,
        };
        (usage, used.status)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2} CPU s, {:.2} s elapsed, {:.0} MB", self.cpu_seconds, self.wall_seconds, self.peak_mb)
    }
}

/// The run whose figure is the median.
pub fn median_by<T>(runs: impl IntoIterator<Item = T>, figure: impl Fn(&T) -> f64) -> T {
    let mut runs = Vec::from_iter(runs);
    runs.sort_by(|a, b| figure(a).total_cmp(&figure(b)));
    runs.swap_remove(runs.len() / 2)
}

/// The size of a file, or of all the files below a folder.
pub fn bytes_in(path: &Path) -> u64 {
    let sizes = WalkDir::new(path).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    sizes.filter(|about| about.is_file()).map(|about| about.len()).sum()
}

/// The distinct kernels that the JSON report of `taut build` counts.
pub fn kernels_in(report: &[u8]) -> Option<u64> {
    let report: serde_json::Value = serde_json::from_slice(report).ok()?;
    report["targets"].as_array()?.iter().map(|target| target["kernels"].as_u64()).sum()
}
