//! What every report of times has in common, whether they are modelled here or measured by `taut-tune`.

pub const NO_SOLUTION: &str = "the library has no solution for it";
pub const MODELLED_NOTE: &str = "Every time is modelled, and none was measured on a GPU.";

/// With the GPUs that were at hand.
#[derive(Debug, thiserror::Error)]
#[error("none of the problems is for {0}; see their `arch` column")]
pub struct NoProblems(pub String);

/// `None` if there are no ratios.
pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = ratios.fold((0.0, 0.0), |(count, sum), ratio| (count + 1.0, sum + libm::log(ratio)));
    (count > 0.0).then(|| libm::exp(sum / count))
}
