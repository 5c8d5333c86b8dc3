//! The conditions that the host can test. Variants and fields carry the host's own names.
//!
//! Our catalogs never test alpha, beta or whether C is D. The host caches its choice under a key that leaves those out,
//! and would fail a later call that differs in them. They do not name the processor either, since the host rejects a
//! catalog that names one which it does not know.

use serde::{Deserialize, Serialize};

use crate::names::matrix_types;
use crate::{Activation, Activations, Along, Batching, Precision, ProblemType, Rounding, Scales, Shard};

/// One of a problem's four sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(into = "u8", try_from = "u8")]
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

impl TryFrom<u8> for Dimension {
    type Error = &'static str;

    fn try_from(index: u8) -> Result<Self, Self::Error> {
        Self::ALL.get(usize::from(index)).copied().ok_or("a GEMM has only the sizes 0 to 3")
    }
}

/// A condition on a problem, or where noted on the GPU or the workspace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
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
    /// Of A, B, C and D. TensileLite adds what the factors are multiplied as.
    TypesEqual {
        value: Vec<String>,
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
    /// Early hosts test it with the problem, and read the bytes for each element of D from `value`.
    WorkspaceCheck {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        index: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<u32>,
    },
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

    // The rest come from logic, or are met only in catalogs that Tensile wrote.
    #[serde(rename = "FalsePred")]
    False,
    SizeInRange {
        index: Dimension,
        value: SizeRange,
    },
    Free0SizeMultiple {
        value: u64,
    },
    Free1SizeMultiple {
        value: u64,
    },
    BoundSizeMultiple {
        value: u64,
    },
    BatchSizeMultiple {
        value: u64,
    },
    BatchSizeEqual {
        value: u64,
    },
    LeadingFree0SizesGreaterOrEqual {
        value: u64,
    },
    LeadingFree1SizesGreaterOrEqual {
        value: u64,
    },
    GlobalSplitUCheckMinK {
        value: LeastDepth,
    },
    MaxProblemSizeGreaterThan {
        value: u64,
    },
    /// In operations per byte moved.
    AIGreaterThanEqual {
        value: Real,
    },
    AILessThanEqual {
        value: Real,
    },
    StrideAEqual {
        index: usize,
        value: u64,
    },
    StrideBEqual {
        index: usize,
        value: u64,
    },
    StrideCEqual {
        index: usize,
        value: u64,
    },
    StrideDEqual {
        index: usize,
        value: u64,
    },
    /// `ldd x value x element bytes` is below 2^32.
    BufferStoreOffsetLimitCheck {
        value: u64,
    },
    LDCEqualsLDD,
    CDStridesEqual,
    CEqualsD,
    AlphaValue {
        value: ScalarValue,
    },
    BetaValue {
        value: ScalarValue,
    },
    BetaZero,
    BetaOne,
    F32XdlMathOp {
        value: String,
    },
    StochasticRounding {
        value: bool,
    },
    KernelLanguageCompatible {
        value: String,
    },
    ArithmeticUnitCompatible {
        value: String,
    },
    Fp16AltImpl,
    Fp16AltImplRound,
    CUEfficiency,
    #[serde(alias = "Experimental")]
    ExperimentalGrid,
    ExperimentalDTree,
    EqualityMatching,
    PersistentKernelCheck,
    /// Within `Gpu`.
    #[serde(alias = "TargetProcessor")]
    Processor {
        value: String,
    },
    /// Within `Gpu`.
    IsAPU {
        value: i32,
    },

    // TensileLite's own.
    Sparse {
        value: u8,
    },
    GroupedGemm {
        value: bool,
    },
    UseGradient {
        value: bool,
    },
    UseE {
        value: bool,
    },
    DataTypeE {
        value: String,
    },
    AmaxDCheck {
        value: bool,
    },
    UseScaleAB {
        value: Scales,
    },
    UseScaleCD {
        value: bool,
    },
    UseScaleAlphaVec {
        value: Along,
    },
    UseBias {
        value: Along,
    },
    BiasSrcWhiteList {
        value: Vec<u8>,
    },
    BiasDataTypeWhiteList {
        value: Vec<String>,
    },
    Activation {
        value: Activations,
    },
    ActivationEnumWhiteList {
        value: Vec<Activation>,
    },
    ActivationComputeType {
        value: String,
    },
    ActivationNoGuard {
        value: bool,
    },
    SwizzleTensorA {
        value: bool,
    },
    SwizzleTensorB {
        value: bool,
    },
    SupportDeviceUserArguments {
        value: bool,
    },
    /// The tile's sides, and the ways.
    WorkgroupNumberCheck {
        /// The host demands it, and never reads it.
        #[serde(default)]
        index: u32,
        value: [i32; 3],
    },
    /// As `BufferStoreOffsetLimitCheck`, for a C that is read.
    #[serde(rename = "BufferLoadOffsetLimitCheck_Beta")]
    BufferLoadOffsetLimitCheckBeta {
        value: u64,
    },
    WorkgroupMappingXCCCheck {},
    SynchronizerSizeCheck {},
    RangeMatching,
    FreeSizeMatching,
    GridBasedMatching,
    PredictionMatching,
    ExperimentalMLP,
    ExperimentalStreamK,
}

/// The least K for a split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(untagged)]
pub enum LeastDepth {
    InAll(u64),
    /// TensileLite gives it for each way, and then the ways.
    EachWay(u32, i32),
}

impl From<LeastDepth> for u64 {
    fn from(least: LeastDepth) -> Self {
        match least {
            LeastDepth::InAll(k) => k,
            LeastDepth::EachWay(k, ways @ 2..) => Self::from(k) * Self::from(ways.cast_unsigned()),
            LeastDepth::EachWay(..) => 0,
        }
    }
}

/// `max` is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct SizeRange {
    #[serde(default)]
    pub min: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum ScalarValue {
    #[serde(rename = "1")]
    One,
    #[serde(rename = "-1")]
    MinusOne,
    Any,
}

/// A number kept as its bits, so that what holds it can be compared and sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "f64", into = "f64")]
pub struct Real(u64);

impl From<f64> for Real {
    fn from(value: f64) -> Self {
        Self(value.to_bits())
    }
}

impl From<Real> for f64 {
    fn from(real: Real) -> Self {
        Self::from_bits(real.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct LoadExtents {
    #[serde(rename = "DUorMT0")]
    pub(crate) a: u64,
    #[serde(rename = "DUorMT1")]
    pub(crate) b: u64,
    #[serde(rename = "ShiftPtrElemA")]
    pub(crate) a_slack: u64,
    #[serde(rename = "ShiftPtrElemB")]
    pub(crate) b_slack: u64,
}

/// The host's name for xf32.
pub(crate) const XF32: &str = "XFloat32";

/// The bound that the host's offset check has built in.
pub(crate) const HOST_SPAN_LIMIT_BYTES: u64 = 1 << 32;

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
