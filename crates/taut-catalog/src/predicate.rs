//! The conditions that the host can test. Variants and fields carry the host's own names.
//!
//! Nothing here tests alpha, beta or whether C is D. The host caches its choice under a key that leaves those out, and
//! would fail a later call that differs in them. Nothing names the processor either, since the host rejects a catalog
//! that names one which it does not know.

use serde::Serialize;

use crate::names::matrix_types;
use crate::{Batching, Precision, ProblemType, Shard};

/// One of a problem's four sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "u8")]
pub enum Dimension {
    M,
    N,
    Batch,
    K,
}

impl Dimension {
    /// In the order of the host's indices.
    pub const ALL: [Self; 4] = [Self::M, Self::N, Self::Batch, Self::K];
}

impl From<Dimension> for u8 {
    fn from(dimension: Dimension) -> Self {
        dimension as u8
    }
}

/// A condition on a problem, or where noted on the GPU or the workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "type")]
pub enum Predicate {
    #[serde(rename = "TruePred")]
    True,
    And {
        value: Vec<Predicate>,
    },
    Or {
        value: Vec<Predicate>,
    },
    Not {
        value: Box<Predicate>,
    },
    OperationIdentifierEqual {
        value: String,
    },
    TypesEqual {
        value: [&'static str; 4],
    },
    HighPrecisionAccumulate {
        value: bool,
    },
    StridedBatched {
        value: bool,
    },
    /// Whether the caller has forbidden atomics.
    DeterministicMode {
        value: bool,
    },
    SizeEqual {
        index: Dimension,
        value: u64,
    },
    SizeLessThan {
        index: Dimension,
        value: u64,
    },
    SizeGreaterThan {
        index: Dimension,
        value: u64,
    },
    SizeMultiple {
        index: Dimension,
        value: u64,
    },
    /// `ld x extent x element bytes` is below 2^32, for both A and B.
    BufferLoadOffsetLimitCheck {
        value: LoadExtents,
    },
    /// On the workspace: it holds what the solution needs.
    WorkspaceCheck,
    /// On the GPU: `value` holds of it.
    #[serde(rename = "AMDGPU")]
    Gpu {
        value: Box<Predicate>,
    },
    /// Within `Gpu`: HIP's `multiProcessorCount`.
    #[serde(rename = "CUCount")]
    CuCount {
        value: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct LoadExtents {
    #[serde(rename = "DUorMT0")]
    a: u64,
    #[serde(rename = "DUorMT1")]
    b: u64,
    #[serde(rename = "ShiftPtrElemA")]
    a_slack: u64,
    #[serde(rename = "ShiftPtrElemB")]
    b_slack: u64,
}

/// The bound that the host's offset check has built in.
const HOST_SPAN_LIMIT_BYTES: u64 = 1 << 32;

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
        let types = Self::TypesEqual { value: matrix_types(precision) };
        [types, Self::HighPrecisionAccumulate { value: precision.accumulates_wider() }]
    }

    pub(crate) fn problem_type(problem: ProblemType) -> [Self; 4] {
        let operation = Self::OperationIdentifierEqual { value: Shard::of(problem).operation() };
        let [types, accumulation] = Self::precision(problem.precision);
        [operation, types, accumulation, Self::strided(problem.batching)]
    }
}
