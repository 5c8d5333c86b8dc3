//! What it costs a process to choose kernels.

use std::fs;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Costs {
    /// With the opening of the library.
    pub first_call_ms: f64,
    /// The most that the whole process has held by the end of that.
    pub peak_mb: f64,
    /// Of the later calls, each of a new size.
    pub median_us: f64,
    pub mean_us: f64,
}

impl Costs {
    /// `time` makes a call, and says how long it took.
    pub fn of<T>(calls: Vec<T>, mut time: impl FnMut(T) -> Duration) -> Self {
        let mut times = calls.into_iter().map(|call| time(call).as_secs_f64());
        let (first_call_ms, status) = (1e3 * times.next().unwrap(), fs::read_to_string("/proc/self/status").unwrap());
        let peak_kb: f64 =
            status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap().parse().unwrap();
        let mut later: Vec<_> = times.map(|seconds| 1e6 * seconds).collect();
        later.sort_by(f64::total_cmp);
        let mean_us = later.iter().sum::<f64>() / later.len() as f64;
        Self { first_call_ms, peak_mb: peak_kb * 1024e-6, median_us: later[later.len() / 2], mean_us }
    }
}
