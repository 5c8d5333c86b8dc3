//! What can be asked about an operation.

use crate::table::{Flag, Format, ROWS, Row};
use crate::{Condition, Family, Op, Target, Type, Update};

/// The kind of an operation. Unlike its encoding, this is the same on every family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    ScalarAlu,
    /// Branches, jumps, waits, barriers and hints.
    ScalarControl,
    /// Also the scalar stores and atomics of GCN.
    ScalarLoad,
    VectorAlu,
    /// Whatever has `op_sel_hi`: packed arithmetic, mixed precision, three-source dot products and WMMA. Also
    /// MFMA, which shares their format.
    Packed,
    Lds,
    Buffer,
    Global,
    Flat,
    Scratch,
}

impl Class {
    pub(crate) const fn of(op: Op, format: Format) -> Self {
        use Op::*;
        match format {
            Format::Sopp => Self::ScalarControl,
            Format::Sop1 if matches!(op, SGetpcB64 | SSetpcB64 | SSwappcB64 | SBarrierSignal) => Self::ScalarControl,
            Format::Sop1 if matches!(op, SSleepVar | SSendmsgRtnB32 | SSendmsgRtnB64) => Self::ScalarControl,
            Format::Sopk if matches!(op, SWaitcntVscnt | SWaitcntVmcnt | SWaitcntLgkmcnt) => Self::ScalarControl,
            _ if matches!(op, SSetregB32 | SSetregImm32B32 | SGetregB32 | SSetGprIdxOn) => Self::ScalarControl,
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => Self::ScalarAlu,
            Format::Smem => Self::ScalarLoad,
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vopd => Self::VectorAlu,
            Format::Vop3p => Self::Packed,
            Format::Lds => Self::Lds,
            Format::Buffer => Self::Buffer,
            Format::Global => Self::Global,
            Format::Flat => Self::Flat,
            Format::Scratch => Self::Scratch,
        }
    }
}

impl Op {
    /// Every operation of every family.
    pub fn all() -> impl ExactSizeIterator<Item = Op> {
        ROWS.iter().map(|row| row.op)
    }

    #[inline]
    pub(crate) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    #[inline]
    pub fn class(self) -> Class {
        self.row().class
    }

    /// Whether the target has this as an instruction of its own, and not only as half of a pair.
    #[inline]
    pub fn exists_on(self, target: &Target) -> bool {
        let (row, family) = (self.row(), target.family);
        row.code(family).is_some() && row.needs[family as usize].is_none_or(|feature| target.has(feature))
    }

    /// LLVM's name for it, without an encoding suffix.
    pub fn mnemonic(self, family: Family) -> &'static str {
        self.row().mnemonics[family as usize]
    }

    /// The type of each slot of [`Inst::dst`](crate::Inst::dst).
    #[inline]
    pub fn dst_types(self) -> [Type; 2] {
        self.row().dst
    }

    /// The type of each slot of [`Inst::src`](crate::Inst::src).
    #[inline]
    pub fn src_types(self) -> [Type; 4] {
        self.row().src
    }

    /// What a scalar or vector compare tests. It compares values of its first source's type.
    #[inline]
    pub fn condition(self) -> Option<Condition> {
        self.row().condition
    }

    /// Whether this is a `v_cmpx`, which writes its mask to EXEC.
    #[inline]
    pub fn writes_exec(self) -> bool {
        self.row().has(Flag::WritesExec)
    }

    /// Whether the destination is also read: it accumulates in place, or only part of it is replaced.
    #[inline]
    pub fn reads_dst(self) -> bool {
        self.row().has(Flag::Accumulates)
    }

    /// Whether `imm` is a distance in words from the next instruction.
    #[inline]
    pub fn is_branch(self) -> bool {
        self.row().has(Flag::Branch)
    }

    /// Whether this runs on the unit for exponentials, roots and their like, whose results come late.
    #[inline]
    pub fn is_transcendental(self) -> bool {
        use Op::*;
        matches!(self, VExpF32 | VLogF32 | VRcpF32 | VRcpIflagF32 | VRsqF32 | VSqrtF32 | VSinF32 | VCosF32)
            || matches!(self, VRcpF64 | VRsqF64 | VSqrtF64 | VRcpF16 | VSqrtF16)
            || matches!(self, VExpF16 | VLogF16 | VRsqF16 | VSinF16 | VCosF16)
    }

    /// Whether this is an atomic on device memory.
    #[inline]
    pub fn is_atomic(self) -> bool {
        self.row().has(Flag::Atomic)
    }

    /// What this does to memory, if it is an atomic on device memory or on LDS.
    #[inline]
    pub fn update(self) -> Option<Update> {
        self.row().update
    }

    /// Whether this is one of CDNA's matrix multiplies, dense or sparse.
    #[inline]
    pub fn is_mfma(self) -> bool {
        self.row().has(Flag::Mfma)
    }

    /// Whether this converts from or to 8-bit floats.
    pub(crate) fn converts_fp8(self) -> bool {
        self.row().has(Flag::FromFp8) || self.row().has(Flag::ToFp8)
    }

    /// Whether this is a `v_cmpx` that writes nothing but EXEC. Before gfx10 it writes a mask as well.
    #[inline]
    pub(crate) fn hides_mask(self, family: Family) -> bool {
        self.writes_exec() && family.is_rdna()
    }

    /// Whether this is one of RDNA's matrix multiplies.
    #[inline]
    pub fn is_wmma(self) -> bool {
        matches!(self.row().dst[0], Type::WmmaAcc16 | Type::WmmaAcc32)
    }
}
