//! Repeats calls until their times settle.

use serde::Serialize;
use taut_device::{About, Launch, Nature, Result};

/// In one sample.
const MAX_CALLS: f64 = 1000.0;
const MAX_WARM_UP_SAMPLES: usize = 50;

/// How calls are timed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Protocol {
    /// For the clocks to rise.
    pub warm_up_seconds: f64,
    /// A sample is as many calls in a row as take this long, and at least one.
    pub sample_seconds: f64,
    pub samples: usize,
    /// Calls take turns among copies of their operands that fill so much.
    pub rotation_bytes: u64,
}

/// Of one call, over the samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Timing {
    pub median_us: f64,
    pub least_us: f64,
    pub most_us: f64,
    /// The width of the middle half, as a share of the median.
    pub spread: f64,
    pub calls_per_sample: usize,
}

impl Protocol {
    /// The rotation is twice the largest cache of any GPU. A modelled clock says the same every time, so once is enough.
    pub fn suiting(device: &About) -> Self {
        let rotation_bytes = (512 << 20).min(device.memory_bytes / 4);
        match device.nature {
            Nature::Measured => Self { warm_up_seconds: 0.02, sample_seconds: 0.002, samples: 9, rotation_bytes },
            _ => Self { warm_up_seconds: 0.0, sample_seconds: 0.0, samples: 1, rotation_bytes: 0 },
        }
    }

    /// Each contender has a call's launches for each copy of the operands. They take their samples in turn, so that a
    /// drift in the clocks meets all alike. `time` is the device's.
    pub(crate) fn measure(
        &self,
        contenders: &[Vec<Vec<Launch>>],
        time: impl Fn(&[Launch]) -> Result<f64>,
    ) -> Result<Vec<Timing>> {
        let mut turn = 0;
        let mut sample = |copies: &[Vec<Launch>], calls: usize| {
            let launches: Vec<_> =
                (turn..turn + calls).flat_map(|turn| &copies[turn % copies.len()]).cloned().collect();
            turn += calls;
            time(&launches)
        };
        let mut all = Vec::new();
        for copies in contenders {
            let (mut calls, mut warm) = (1, 0.0);
            // The first call also loads the code, so one more always follows it.
            for nth in 0..if self.warm_up_seconds > 0.0 { MAX_WARM_UP_SAMPLES } else { 0 } {
                let seconds = sample(copies, calls)?;
                calls = (self.sample_seconds * calls as f64 / seconds).round().clamp(1.0, MAX_CALLS).max(1.0) as usize;
                warm += if nth > 0 { seconds } else { 0.0 };
                if warm >= self.warm_up_seconds {
                    break;
                }
            }
            all.push((calls, Vec::new()));
        }
        for _ in 0..self.samples {
            for (copies, (calls, times)) in contenders.iter().zip(&mut all) {
                times.push(1e6 * sample(copies, *calls)? / *calls as f64);
            }
        }
        Ok(all.into_iter().map(|(calls, times)| Timing::of(times, calls)).collect())
    }
}

impl Timing {
    fn of(mut times: Vec<f64>, calls_per_sample: usize) -> Self {
        times.sort_by(f64::total_cmp);
        let quantile = |share: f64| {
            let place = share * (times.len() - 1) as f64;
            times[place as usize] + place.fract() * (times[place.ceil() as usize] - times[place as usize])
        };
        let [least_us, low, median_us, high, most_us] = [0.0, 0.25, 0.5, 0.75, 1.0].map(quantile);
        Self { median_us, least_us, most_us, spread: (high - low) / median_us, calls_per_sample }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use taut_device::Kernel;

    use super::*;

    /// A launch takes as many microseconds as its kernel's number, and twice that in the GPU's first 15 ms. The first
    /// sample takes a second more, and every seventh a millisecond.
    #[test]
    fn a_slow_start_and_stray_delays_do_not_reach_the_median() {
        let copies = |us| (0..3).map(|copy| vec![Launch::new(Kernel(us), [1; 3], 1, vec![copy])]).collect();
        let (busy, samples) = (RefCell::new(0.0), RefCell::new(Vec::new()));
        let time = |launches: &[Launch]| {
            let (mut busy, mut samples) = (busy.borrow_mut(), samples.borrow_mut());
            let each = launches[0].kernel.0 as f64 * if *busy < 0.015 { 2e-6 } else { 1e-6 };
            *busy += each * launches.len() as f64;
            samples.push(launches.to_vec());
            Ok(each * launches.len() as f64
                + if samples.len() == 1 { 1.0 } else { 1e-3 * f64::from(samples.len() % 7 == 0) })
        };
        let protocol = Protocol { warm_up_seconds: 0.02, sample_seconds: 0.002, samples: 9, rotation_bytes: 0 };
        let timings = protocol.measure(&[copies(10), copies(5000)], time).unwrap();
        for (timing, us) in timings.iter().zip([10.0, 5000.0]) {
            assert!(
                (timing.median_us - us).abs() < 1e-6 && timing.spread < 1e-9 && timing.most_us > 1.1 * us,
                "{timing:?}"
            );
        }
        assert!(timings[0].calls_per_sample > 100 && timings[1].calls_per_sample == 1);
        let samples = samples.into_inner();
        assert!(samples[samples.len() - 18..].windows(2).all(|pair| pair[0][0].kernel != pair[1][0].kernel));
        assert!(samples.concat().windows(2).all(|pair| pair[0].arguments != pair[1].arguments));
    }
}
