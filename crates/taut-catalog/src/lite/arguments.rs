//! The argument buffers that hipBLASLt and hipSPARSELt pass to our kernels. Nothing in them is padded.
//!
//! Our solutions ask for version 0 of the header, whose grid is the same on every GPU and in every release.

use super::{Activations, Gradient, Lite, Scales};
use crate::Field::{self, *};
use crate::{Arguments, Precision};

/// The size of hipBLASLt's public `UserArguments`: one GEMM of a group, as the caller lays it out.
pub const USER_RECORD_BYTES: u32 = 196;

impl Arguments {
    /// For a GEMM kernel.
    pub(crate) fn lite_gemm(precision: Precision, lite: Lite) -> Self {
        match lite.grouped {
            true => Self::default().packed(4, &[Count, Tuning]).packed(8, &[Records, Unused, Unused]),
            false => Self::default().packed(4, &[Unused, Tuning]).with_record(precision, lite, false),
        }
    }

    pub fn stream_k(precision: Precision, lite: Lite) -> Self {
        Self::default().packed(4, &[Unused, Unused]).with_record(precision, lite, true)
    }

    /// One GEMM of a group, as the host lays it out.
    pub fn record(precision: Precision, lite: Lite) -> Self {
        Self::default().with_record(precision, lite, false)
    }

    /// The same as the caller does.
    pub fn user_record() -> Self {
        Self::default()
            .packed(4, &[M, N, Batch, K])
            .packed(8, &[D, C, A, B])
            .packed(4, &[Ldd, StrideD, Ldc, StrideC, Lda, StrideA, Ldb, StrideB])
            .packed(16, &[Alpha, Beta])
            .packed(8, &[ScaleA, ScaleB, ScaleC, ScaleD, AlphaVector, Bias])
            .packed(4, &[BiasType, StrideBias])
            .packed(8, &[E])
            .packed(4, &[Lde, StrideE, Parameter0, Parameter1, Activation])
    }

    /// For the kernel that sums the workspace's slices and applies the epilogue.
    pub fn finish(precision: Precision, lite: Lite) -> Self {
        Self::default()
            .packed(8, only(lite.aux.is_some(), &[E]))
            .packed(8, &[D, Workspace, C])
            .packed(8, only(lite.bias.is_some(), &[Bias]))
            .with_scales(lite)
            .packed(precision.scalar.bytes(), &[Alpha, Beta])
            .with_activation(precision, lite)
            .packed(4, only(lite.aux.is_some(), &[Lde, StrideE]))
            .packed(4, &[Ldd, StrideD, Unused, Unused, Ldc, StrideC])
            .packed(4, only(lite.bias.is_some(), &[StrideBias]))
            .packed(4, &[M, N, Batch, Splits])
            .packed(4, only(lite.has_direction(), &[Direction]))
    }

    /// For the kernel that sums the rows of the workspace into the bias.
    pub fn row_sums() -> Self {
        Self::default().packed(8, &[Workspace, Bias]).packed(4, &[M, N, Ldd])
    }

    fn with_record(self, precision: Precision, lite: Lite, is_stream_k: bool) -> Self {
        let has_typed_bias = lite.bias.is_some() && lite.gradient != Some(Gradient::Result);
        self.packed(4, &[M, N, Batch, K])
            .packed(8, &[D, C, A, B])
            .packed(8, only(lite.sparse.is_some(), &[Metadata]))
            .packed(8, only(is_stream_k, &[Workspace, Synchronizer]))
            .packed(4, &[Ldd, StrideD, Ldc, StrideC, Lda, StrideA, Ldb, StrideB])
            .packed(4, only(lite.sparse.is_some(), &[LdMetadata, StrideMetadata]))
            .packed(precision.scalar.bytes(), &[Alpha, Beta])
            .packed(4, only(is_stream_k, &[StepsPerTile, Unused, Unused, Unused, StepsEach, Grid, SharedTiles]))
            .with_scales(lite)
            .packed(8, only(lite.bias.is_some(), &[Bias]))
            .packed(4, only(has_typed_bias, &[BiasType, StrideBias]))
            .packed(4, only(lite.has_direction(), &[Direction]))
            .packed(8, only(lite.aux.is_some(), &[E]))
            .packed(4, only(lite.aux.is_some(), &[Lde, StrideE]))
            .with_activation(precision, lite)
            .packed(8, only(lite.amax, &[Amax, Unused, Synchronizer]))
    }

    fn with_scales(self, lite: Lite) -> Self {
        self.packed(8, only(lite.scale_ab != Scales::None, &[ScaleA, ScaleB]))
            .packed(8, only(lite.scale_cd, &[ScaleC, ScaleD]))
            .packed(8, only(lite.alpha_vector.is_some(), &[AlphaVector]))
    }

    fn with_activation(self, precision: Precision, lite: Lite) -> Self {
        match lite.activations {
            Activations::None => self,
            _ => self.packed(precision.scalar.bytes(), &[Parameter0, Parameter1]).packed(4, &[Activation]),
        }
    }

    pub(super) fn packed(self, bytes: u32, fields: &[Field]) -> Self {
        fields.iter().fold(self, |list, &field| list.push(field, bytes, 1))
    }
}

fn only(is_sent: bool, fields: &[Field]) -> &[Field] {
    if is_sent { fields } else { &[] }
}

#[cfg(test)]
mod tests {
    use super::super::Along;
    use super::*;

    #[test]
    fn fields_lie_where_hipblaslt_puts_them() {
        let lite = Lite {
            bias: Along::Rows,
            alpha_vector: Along::Rows,
            activations: Activations::Hipblaslt,
            ..Lite::default()
        };
        let arguments = Arguments::lite_gemm(Precision::HHS, lite);
        let offsets = [M, D, Ldd, Alpha, Bias, Activation].map(|field| arguments.find(field).unwrap().offset);
        assert_eq!(offsets, [8, 24, 56, 88, 104, 128]);
        assert_eq!(Arguments::user_record().bytes(), USER_RECORD_BYTES);
    }
}
