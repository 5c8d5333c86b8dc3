//! What a process costs.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{fmt, fs, io};

use wait4::Wait4;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Of a process and the children that it waited for.
pub struct Cost {
    pub cpu_seconds: f64,
    wall_seconds: f64,
    /// Of the largest single process.
    pub peak_mb: f64,
}

impl Cost {
    pub fn of(command: &mut Command, status: i32) -> Result<Self> {
        let start = Instant::now();
        let used = command.spawn().map_err(|error| format!("cannot start {command:?}: {error}"))?.wait4()?;
        if used.status.code() != Some(status) {
            return Err(format!("{command:?} ended with {}", used.status).into());
        }
        Ok(Self {
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            wall_seconds: start.elapsed().as_secs_f64(),
            peak_mb: used.rusage.maxrss as f64 / 1e6,
        })
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2} CPU s, {:.2} s elapsed, {:.0} MB", self.cpu_seconds, self.wall_seconds, self.peak_mb)
    }
}

pub fn bytes_in(path: &Path) -> io::Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| bytes_in(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len()),
    }
}
