//! What can modify an instruction, and which operations take what.

use crate::slot::DST_HALF;
use crate::table::{Flag, Format};
use crate::{Class, Family, Op, Target, Type};

/// Everything about an instruction besides its operands. All zero means "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
// In this order the fields before the extension can be read as one word.
#[repr(C)]
pub struct Modifiers {
    /// Bit i negates source i. In a packed instruction it is `neg_lo`, and in an MFMA `blgp`.
    pub neg: u8,
    /// Bit i takes the absolute value of source i. In a packed instruction it is `neg_hi`, and in an MFMA `cbsz`.
    pub abs: u8,
    /// Bit i picks the high half of 16-bit source i, and bit 3 of the destination: `v0.h`, in any encoding.
    /// In an MFMA it is `abid`, and in a conversion of one 8-bit float it picks the byte.
    pub op_sel: u8,
    /// As encoded, so an ordinary packed instruction has `0b111`.
    pub op_sel_hi: u8,
    /// A memory instruction's cache bits as encoded: glc, slc, dlc from bit 0; on gfx94 sc0, nt, sc1; on gfx12
    /// th in 2:0 and scope in 4:3.
    pub cache: u8,
    pub clamp: bool,
    /// Scales the result: 1 doubles it, 2 quadruples it and 3 halves it.
    pub omod: u8,
    /// Asks for VOP3 although a short encoding would do, or on GCN for a scalar access's immediate offset of 0.
    pub long: bool,
    pub extension: Extension,
}

/// An extra word that changes where a vector instruction finds its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Extension {
    #[default]
    None,
    Sdwa(Sdwa),
    Dpp(Dpp),
    /// Lane i of every eight reads source 0 from the lane that bits 3i + 2 to 3i name.
    Dpp8 {
        lanes: u32,
        fetch_inactive: bool,
    },
}

/// Operands that are parts of registers. gfx11 dropped these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sdwa {
    pub dst: Part,
    pub unused: UnusedBits,
    pub src: [Part; 2],
    pub sign_extend: [bool; 2],
}

/// A part of a register, in order of encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Part {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}

impl Part {
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What becomes of a destination's other bits when a part of it is written, in order of encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UnusedBits {
    #[default]
    Zero,
    SignExtend,
    Preserve,
}

impl UnusedBits {
    pub const ALL: [Self; 3] = [Self::Zero, Self::SignExtend, Self::Preserve];
}

/// Source 0 comes from another lane of the same row of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// As encoded: up to 0xff a permutation of each four lanes; 0x10n, 0x11n and 0x12n shift left, shift right and
    /// rotate right by n; 0x140 and 0x141 mirror a row and a half row; 0x15n reads lane n, and 0x16n lane xor n.
    /// GCN lacks the last two, and has 0x130 to 0x13c, which move the whole wave, and the broadcasts 0x142 and 0x143.
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no source reads zero, instead of being skipped.
    pub bound_control: bool,
    pub fetch_inactive: bool,
}

impl Modifiers {
    /// Every modifier bit that means something to `op`, apart from `long` and the extension.
    pub(crate) fn allowed(op: Op, target: &Target) -> Self {
        let (none, family) = (Self::default(), target.family);
        match (op.class(), family) {
            (Class::ScalarAlu | Class::ScalarControl | Class::Lds, _) => none,
            (Class::VectorAlu, _) => Self::allowed_in_vop3(op, family),
            (Class::Packed, _) => Self::allowed_in_packed(op, family),
            (Class::ScalarLoad, _) if op.src_types()[0] == Type::None => none,
            (Class::ScalarLoad, Family::Gfx12) => Self { cache: 0b11_011, ..none },
            (Class::ScalarLoad, _) if family.is_gcn() => Self { cache: 1, ..none },
            (Class::ScalarLoad, _) => Self { cache: 0b101, ..none },
            (_, Family::Gfx12) if !op.row().has_operands() => Self { cache: 0b11_000, ..none },
            (_, Family::Gfx12) => Self { cache: if op.is_atomic() { 0b11_011 } else { 0b11_111 }, ..none },
            (_, Family::Gfx94) => Self { cache: if op.row().has_operands() { 0b111 } else { 0b101 }, ..none },
            _ if !op.row().has_operands() => none,
            (_, Family::Gfx8 | Family::Gfx9) => Self { cache: 0b011, ..none },
            _ => Self { cache: if op.is_atomic() { 0b011 } else { 0b111 }, ..none },
        }
    }

    /// The sources of a packed instruction whose halves `op_sel` and `op_sel_hi` choose between.
    pub(crate) fn selectable_halves(op: Op) -> u8 {
        let has_halves =
            matches!(op.src_types()[0], Type::B16x2 | Type::F16x2 | Type::Bf16x2 | Type::F32x2 | Type::Mixed);
        if has_halves { sources(op, |ty| ty != Type::None) } else { 0 }
    }

    fn allowed_in_vop3(op: Op, family: Family) -> Self {
        let row = op.row();
        let neg = if matches!(op, Op::VCndmaskB32 | Op::VCndmaskB16) { 0b11 } else { sources(op, Type::is_float) };
        let has_short_form = row.code(family).is_some_and(|code| code.format != Format::Vop3);
        let op_sel = match op {
            // These two bits are its `fetch_inactive` and `bound_control`.
            Op::VPermlane16B32 | Op::VPermlanex16B32 | Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => 0b11,
            _ if row.has(Flag::NoOpSel) => 0,
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 if family == Family::Gfx12 => 0b0011,
            Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 => 0b1100,
            _ if family == Family::Gfx8 || (family.is_before(Family::Gfx11) && has_short_form) => 0,
            _ => sources(op, Type::is_half) | if row.dst[0].is_half() { DST_HALF } else { 0 },
        };
        if row.has(Flag::TruthTable) {
            return Self { neg: 0b111, abs: 0b111, omod: 0b11, op_sel, ..Self::default() };
        } else if op.converts_fp8() {
            return Self { neg, abs: neg, op_sel, ..Self::default() };
        }
        let is_float = row.dst[0].is_float() || (row.src[0].is_float() && row.dst[0] != Type::Mask);
        Self {
            neg,
            // A carry out takes the place of `abs`.
            abs: if row.dst[1] == Type::None { neg } else { 0 },
            op_sel,
            clamp: is_float || row.has(Flag::Saturates),
            omod: if row.dst[0].is_float() { 0b11 } else { 0 },
            ..Self::default()
        }
    }

    fn allowed_in_packed(op: Op, family: Family) -> Self {
        let row = op.row();
        let all = sources(op, |ty| ty != Type::None);
        let plain = Self { op_sel_hi: 0b111, clamp: row.has(Flag::Saturates), ..Self::default() };
        match row.src[0] {
            _ if op.is_mfma() => {
                Self { neg: if op.reads_dst() { 0 } else { 0b111 }, abs: 0b111, op_sel: 0b1111, ..plain }
            }
            Type::WmmaAb8 if !row.has(Flag::EitherSign) => Self { neg: 0b100, abs: 0b100, ..plain },
            // AMD's gfx11 kernels set the third bit too, although a sum has no unsigned form.
            _ if row.has(Flag::EitherSign) => Self { neg: if family == Family::Gfx11 { all } else { 0b11 }, ..plain },
            Type::B32 => plain,
            Type::WmmaAb16 => {
                let op_sel = if family == Family::Gfx11 && row.dst[0] == Type::WmmaAcc16 { 0b100 } else { 0 };
                Self { neg: all, abs: all, op_sel, ..plain }
            }
            Type::B16x2 => Self { op_sel: all, clamp: true, ..plain },
            _ => Self { neg: all, abs: all, op_sel: all, clamp: true, ..plain },
        }
    }

    /// The truth table of a `v_bitop3`, which has the bits of `neg`, `abs` and `omod`.
    pub fn truth_table(self) -> u8 {
        self.neg | self.abs << 3 | self.omod << 6
    }
}

/// One bit for each source whose type passes the test.
fn sources(op: Op, test: impl Fn(Type) -> bool) -> u8 {
    op.row().src.iter().rev().fold(0, |bits, &ty| bits << 1 | u8::from(test(ty)))
}
