//! hipBLASLt's kernels that are no GEMM: its ExtOps, which a table lists, and its transforms, whose names it fixes.

use std::fmt;

use crate::Field::*;
use crate::{Arguments, DataType};

/// Matrices are dense and row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExtOp {
    /// Of f32 rows that are this long, or over half of it. The host gives a workgroup as many rows as fill it.
    Softmax { columns: u16 },
    /// Of f32 rows, one to a workgroup.
    LayerNorm,
    /// The largest magnitude in an array, by one workgroup.
    Amax { input: DataType, output: DataType },
}

/// `C = alpha op(A) + beta op(B)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Transform {
    pub kind: DataType,
    pub scalar: DataType,
    /// Of A, B and C.
    pub is_row_major: [bool; 3],
    /// A workgroup's tile is this many squares long, in the direction that C is contiguous in.
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SideKernel {
    ExtOp(ExtOp),
    Transform(Transform),
}

impl ExtOp {
    const LONGEST_SOFTMAX: u16 = 256;

    pub fn all() -> impl Iterator<Item = Self> {
        let softmax = (0..=Self::LONGEST_SOFTMAX.ilog2()).map(|bits| Self::Softmax { columns: 1 << bits });
        let types = [DataType::F32, DataType::F16];
        let amax = types.into_iter().flat_map(move |input| types.map(|output| Self::Amax { input, output }));
        softmax.chain([Self::LayerNorm]).chain(amax)
    }
}

impl Transform {
    /// Of a square.
    pub const SIDE: u32 = 16;

    pub fn all() -> impl Iterator<Item = Self> {
        use DataType::*;
        [(F32, F32), (F16, F16), (F16, F32), (Bf16, F32), (I8, F32), (I32, F32)].into_iter().flat_map(
            |(kind, scalar)| {
                let orders = (0..8).map(|bits| [4, 2, 1].map(|bit| bits & bit != 0));
                orders.flat_map(move |is_row_major| [1, 4].map(|width| Self { kind, scalar, is_row_major, width }))
            },
        )
    }
}

impl SideKernel {
    /// In a workgroup. The host takes the number from the table for layer norm and amax.
    pub fn threads(self) -> u16 {
        if matches!(self, Self::ExtOp(ExtOp::Amax { .. })) { 1024 } else { 256 }
    }

    /// A is the input and D the output. Layer norm's gamma and beta are `AlphaVector` and `Bias`.
    pub fn arguments(self) -> Arguments {
        let none = Arguments::default();
        match self {
            Self::ExtOp(ExtOp::Softmax { .. }) => none.packed(8, &[A, D]).packed(4, &[M, N]),
            Self::ExtOp(ExtOp::LayerNorm) => {
                none.packed(8, &[D, Mean, InverseDeviation, A, AlphaVector, Bias]).packed(4, &[M, N, Epsilon])
            }
            Self::ExtOp(ExtOp::Amax { .. }) => none.packed(8, &[D, A]).packed(4, &[N]),
            Self::Transform(Transform { scalar, .. }) => {
                let head = none.packed(8, &[D, A, B]).push(Alpha, scalar.bytes(), 1).push(ScaleA, 8, 8);
                let scalars = head.push(Beta, scalar.bytes(), 1).push(ScaleB, 8, 8);
                scalars.packed(4, &[M, N, Lda, Ldb, Ldd, StrideD]).packed(2, &[Transposes])
            }
        }
    }
}

impl fmt::Display for SideKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ExtOp(ExtOp::Softmax { columns }) => write!(f, "Taut_softmax_{columns}"),
            Self::ExtOp(ExtOp::LayerNorm) => f.write_str("Taut_layer_norm"),
            Self::ExtOp(ExtOp::Amax { input, output }) => write!(f, "Taut_amax_{}{}", input.letter(), output.letter()),
            Self::Transform(Transform { kind, scalar, is_row_major, width }) => {
                let name = match kind {
                    DataType::Bf16 => "BF16",
                    DataType::I32 => "I32",
                    other => other.letter(),
                };
                let [a, b, c] = is_row_major.map(u8::from);
                write!(f, "Transform_{name}_{}_{a}{b}{c}_16_16_VW_{width}", scalar.letter())
            }
        }
    }
}
