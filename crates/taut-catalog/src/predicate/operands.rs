//! What predicates compare a problem with.

use serde::{Deserialize, Serialize};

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
