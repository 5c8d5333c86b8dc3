//! Rules that some of AMD's shipped kernels break, and that a careful kernel keeps all the same.

use crate::Register;

/// A hardware fault that the kernel does not work around, or a liberty that hardware is only believed to allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Erratum {
    #[error("a wave32 kernel needs 16 initial SGPRs on this target, and has {0}")]
    InitialSgprs(u32),
    #[error("{0} is read too soon after a transcendental wrote it, with no wait on va_vdst")]
    TranscendentalUse(Register),
    #[error("the destination of a 64-bit multiply-add overlaps a factor")]
    Mad64Overlap,
    #[error("{0} is a factor here, and the result of the matrix instruction just before")]
    MatrixOperandUse(Register),
    #[error("a lane permute follows v_cmpx with no vector instruction between")]
    PermuteAfterCompare,
    #[error("{register} was rewritten after a vector instruction read its pair, and is read with no wait on {counter}")]
    SgprRewrite { register: Register, counter: &'static str },
    /// LLVM emits these for RDNA2 and later. They work only in the alignment mode that the driver sets.
    #[error("{bytes} bytes at LDS address {address} are misaligned")]
    LdsMisaligned { address: u32, bytes: usize },
    /// Hardware stops counting a wave that has ended, so nothing hangs. If the wave needed the barrier, it also races.
    #[error("wave {ended_wave} ended without reaching this barrier")]
    BarrierMissed { ended_wave: usize },
}

impl Erratum {
    /// The name of the rule that is broken.
    pub fn rule(self) -> &'static str {
        match self {
            Self::InitialSgprs(_) => "initial-sgprs",
            Self::TranscendentalUse(_) => "transcendental-use",
            Self::Mad64Overlap => "mad64-overlap",
            Self::MatrixOperandUse(_) => "matrix-operand-use",
            Self::PermuteAfterCompare => "permute-after-compare",
            Self::SgprRewrite { .. } => "sgpr-rewrite",
            Self::LdsMisaligned { .. } => "lds-alignment",
            Self::BarrierMissed { .. } => "barrier-missed",
        }
    }
}
