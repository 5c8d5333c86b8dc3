//! What predicates mean.

use std::ops::RangeInclusive;

use super::{HOST_SPAN_LIMIT_BYTES, XF32};
use crate::Dimension::{Batch, K, M, N};
use crate::names::matrix_types;
use crate::{Batching, Call, DataType, Dimension, Matrix, Number, Predicate, Rounding, ScalarValue, Shard, Solution};

impl Solution {
    /// Whether its problem predicate holds of the call.
    pub fn accepts(&self, call: &Call) -> bool {
        self.problem_predicate.holds(&call.as_posed())
    }
}

impl Predicate {
    /// The sizes that this allows, if it is a bound on one size.
    pub fn range(&self) -> Option<(Dimension, RangeInclusive<u64>)> {
        let below = |least: u64, end: u64| end.checked_sub(1).map_or(RangeInclusive::new(1, 0), |most| least..=most);
        Some(match *self {
            Self::SizeEqual { index, value } => (index, value..=value),
            Self::BatchSizeEqual { value } => (Batch, value..=value),
            Self::SizeLessThan { index, value } => (index, below(0, value)),
            Self::SizeGreaterThan { index, value } => (index, value.saturating_add(1)..=u64::MAX),
            Self::SizeInRange { index, value } => (index, below(value.min, value.max.unwrap_or(u64::MAX))),
            Self::LeadingFree0SizesGreaterOrEqual { value } => (M, value..=u64::MAX),
            Self::LeadingFree1SizesGreaterOrEqual { value } => (N, value..=u64::MAX),
            Self::GlobalSplitUCheckMinK { value } => (K, value.into()..=u64::MAX),
            _ => return None,
        })
    }

    /// What a size must be a multiple of, if that is what this says.
    pub fn multiple(&self) -> Option<(Dimension, u64)> {
        Some(match *self {
            Self::SizeMultiple { index, value } => (index, value),
            Self::Free0SizeMultiple { value } => (M, value),
            Self::Free1SizeMultiple { value } => (N, value),
            Self::BatchSizeMultiple { value } => (Batch, value),
            Self::BoundSizeMultiple { value } => (K, value),
            _ => return None,
        })
    }

    /// Whether some GPU of this architecture meets this hardware predicate.
    pub fn admits(&self, architecture: &str) -> bool {
        match self {
            Self::False => false,
            Self::Gpu { value } => value.admits(architecture),
            Self::And { value } => value.iter().all(|part| part.admits(architecture)),
            Self::Or { value } => value.iter().any(|part| part.admits(architecture)),
            Self::Processor { value } => value == architecture,
            _ => true,
        }
    }

    /// Its truth, given that of each part that is no logical operator or constant.
    pub(crate) fn combine(&self, test: &impl Fn(&Self) -> bool) -> bool {
        // Most are one long conjunction, and a call for each part would cost more than its test.
        let parts = if let Self::And { value } = self { value } else { std::slice::from_ref(self) };
        parts.iter().all(|part| match part {
            Self::True => true,
            Self::False => false,
            Self::And { .. } => part.combine(test),
            Self::Or { value } => value.iter().any(|part| part.combine(test)),
            Self::Not { value } => !value.combine(test),
            _ => test(part),
        })
    }

    /// The first of its conditions that is false by `holds`, or else itself.
    pub(crate) fn first_unmet(&self, holds: &impl Fn(&Self) -> bool) -> &Self {
        let Self::And { value } = self else { return self };
        value.iter().find(|part| !holds(part)).map_or(self, |part| part.first_unmet(holds))
    }

    pub(crate) fn holds(&self, call: &Call) -> bool {
        self.combine(&|test| test.is_true_of(call))
    }

    fn is_true_of(&self, call: &Call) -> bool {
        let precision = call.problem.precision;
        match self {
            Self::OperationIdentifierEqual { value } => *value == Shard::of(call.problem).operation(),
            Self::TypesEqual { value } if call.problem.lite.is_some() => *value == precision.lite_type_names(),
            Self::TypesEqual { value } => *value == matrix_types(precision),
            Self::HighPrecisionAccumulate { value } => *value == precision.accumulates_wider(),
            Self::StridedBatched { value } => *value == (call.problem.batching == Batching::Strided),
            Self::DeterministicMode { value } => *value != call.allows_atomics,
            Self::StochasticRounding { value } => *value == (precision.rounding == Rounding::Stochastic),
            Self::F32XdlMathOp { value } => (value == XF32) == (precision.rounding == Rounding::Xf32),
            Self::Fp16AltImpl => matches!(precision.rounding, Rounding::Bf16Truncated | Rounding::Bf16Nearest),
            Self::Fp16AltImplRound => precision.rounding == Rounding::Bf16Nearest,
            Self::MaxProblemSizeGreaterThan { value } => call.size(M).max(call.size(N)) > *value,
            Self::AIGreaterThanEqual { value } => intensity(call) >= f64::from(*value),
            Self::AILessThanEqual { value } => intensity(call) <= f64::from(*value),
            Self::StrideAEqual { index, value } => call.a.strides().get(*index) == Some(value),
            Self::StrideBEqual { index, value } => call.b.strides().get(*index) == Some(value),
            Self::StrideCEqual { index, value } => call.c.strides().get(*index) == Some(value),
            Self::StrideDEqual { index, value } => call.d.strides().get(*index) == Some(value),
            Self::BufferLoadOffsetLimitCheck { value } => {
                // hipBLASLt 7.2 counts no more columns than a matrix has, and compares the two as `int`.
                let columns = |side: usize, extent: u64| match call.problem.lite {
                    Some(_) => (extent as i32).min(call.stored_shapes()[side][1].cast_signed()) as u64,
                    None => extent,
                };
                within_span(call.a, columns(0, value.a), value.a_slack, precision.input)
                    && within_span(call.b, columns(1, value.b), value.b_slack, precision.input_b)
            }
            Self::BufferStoreOffsetLimitCheck { value } => within_span(call.d, *value, 0, precision.output),
            Self::BufferLoadOffsetLimitCheckBeta { value } => {
                call.beta == [0.0; 2] || within_span(call.c, *value, 0, precision.output)
            }
            Self::LDCEqualsLDD => call.c.ld == call.d.ld,
            Self::CDStridesEqual => call.c.strides() == call.d.strides(),
            Self::CEqualsD => call.c == call.d,
            Self::AlphaValue { value } => value.matches(call.alpha),
            Self::BetaValue { value } => value.matches(call.beta),
            Self::BetaZero => call.beta == [0.0; 2],
            Self::BetaOne => ScalarValue::One.matches(call.beta),
            Self::KernelLanguageCompatible { .. }
            | Self::ArithmeticUnitCompatible { .. }
            | Self::EqualityMatching
            | Self::WorkspaceCheck { .. }
            | Self::PersistentKernelCheck => true,
            // What is neither a bound nor a multiple is a mode that is off, or no condition on a problem.
            _ => self.lite_truth(call).unwrap_or_else(|| {
                self.range().is_some_and(|(dimension, range)| range.contains(&call.size(dimension)))
                    || self.multiple().is_some_and(|(dimension, step)| call.size(dimension).is_multiple_of(step))
            }),
        }
    }
}

impl ScalarValue {
    fn matches(self, scalar: Number) -> bool {
        match self {
            Self::One => scalar == [1.0, 0.0],
            Self::MinusOne => scalar == [-1.0, 0.0],
            Self::Any => true,
        }
    }
}

/// The host's arithmetic wraps.
fn within_span(matrix: Matrix, columns: u64, slack: u64, kind: DataType) -> bool {
    let elements = u64::from(matrix.ld).wrapping_mul(columns).wrapping_add(slack);
    elements.wrapping_mul(kind.bytes().into()) < HOST_SPAN_LIMIT_BYTES
}

fn intensity(call: &Call) -> f64 {
    let ([m, n, _, k], precision) = (call.sizes.map(f64::from), call.problem.precision);
    let reads_c = f64::from(call.beta != [0.0; 2]);
    let [input, output] = [precision.input, precision.output].map(|kind| f64::from(kind.bytes()));
    2.0 * m * n * (k + reads_c) / ((m + n) * k * input + (1.0 + reads_c) * m * n * output)
}
