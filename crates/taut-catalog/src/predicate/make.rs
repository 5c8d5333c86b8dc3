//! The predicates that our catalogs are made of.

use super::{HOST_SPAN_LIMIT_BYTES, XF32};
use crate::names::matrix_types;
use crate::{Batching, Dimension, LoadExtents, Precision, Predicate, ProblemType, Rounding, Shard};

impl Predicate {
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::And { value: conditions.into_iter().collect() }
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::Or { value: conditions.into_iter().collect() }
    }

    pub fn negated(self) -> Self {
        Self::Not { value: Box::new(self) }
    }

    pub fn at_least(dimension: Dimension, size: u64) -> Self {
        size.checked_sub(1).map_or(Self::True, |value| Self::SizeGreaterThan { index: dimension, value })
    }

    pub fn at_most(dimension: Dimension, size: u64) -> Self {
        Self::SizeLessThan { index: dimension, value: size + 1 }
    }

    /// `ld x extent x element bytes` is below `limit_bytes` for A and for B, each with its own extent.
    pub fn spans_below(limit_bytes: u64, extents: [u16; 2]) -> Self {
        let [a, b] = extents.map(|extent| u64::from(extent) * HOST_SPAN_LIMIT_BYTES.div_ceil(limit_bytes));
        Self::BufferLoadOffsetLimitCheck { value: LoadExtents { a, b, a_slack: 0, b_slack: 0 } }
    }

    pub fn strided(batching: Batching) -> Self {
        Self::StridedBatched { value: batching == Batching::Strided }
    }

    pub(crate) fn precision(precision: Precision) -> [Self; 2] {
        let types = Self::TypesEqual { value: matrix_types(precision).map(String::from).into() };
        [types, Self::HighPrecisionAccumulate { value: precision.accumulates_wider() }]
    }

    /// What tells a call with this rounding from one without. A solution with the usual rounding also serves those
    /// who merely allow another, but not those who ask for chance.
    pub(crate) fn rounding(precision: Precision) -> Vec<Self> {
        match precision.rounding {
            Rounding::Usual if precision.output.is_fp8() => vec![Self::StochasticRounding { value: false }],
            Rounding::Usual | Rounding::Inputs(_) => Vec::new(),
            Rounding::Xf32 => vec![Self::F32XdlMathOp { value: XF32.into() }],
            Rounding::Bf16Truncated => vec![Self::Fp16AltImpl],
            Rounding::Bf16Nearest => vec![Self::Fp16AltImpl, Self::Fp16AltImplRound],
            Rounding::Stochastic => vec![Self::StochasticRounding { value: true }],
        }
    }

    pub(crate) fn problem_type(problem: ProblemType) -> Vec<Self> {
        let operation = Self::OperationIdentifierEqual { value: Shard::of(problem).operation().into() };
        if let Some(lite) = problem.lite {
            return [operation].into_iter().chain(lite.guards(problem.precision)).collect();
        }
        let [types, accumulation] = Self::precision(problem.precision);
        let guards = [operation, types, accumulation, Self::strided(problem.batching)];
        guards.into_iter().chain(Self::rounding(problem.precision)).collect()
    }
}
