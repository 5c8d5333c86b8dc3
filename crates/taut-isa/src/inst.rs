//! One machine instruction, in the same shape for every format and family.

use crate::{Class, Family, InlineFloat, Op, Type, WaveSize};

/// A register or a constant. A register operand names the first of a tuple; the instruction gives the width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    /// An unused slot, or `off`.
    #[default]
    None,
    Vgpr(u8),
    Sgpr(u8),
    Ttmp(u8),
    VccLo,
    VccHi,
    ExecLo,
    ExecHi,
    M0,
    Null,
    Scc,
    Vccz,
    Execz,
    /// The bounds of the flat addresses that lead to LDS and to scratch. Each is 64 bits wide.
    SharedBase,
    SharedLimit,
    PrivateBase,
    PrivateLimit,
    /// An inline integer, from -16 to 64.
    Int(i8),
    Float(InlineFloat),
    /// A 32-bit literal that follows the instruction.
    Literal(u32),
}

impl Operand {
    /// The integer `bits`: inline if it is small enough, else a literal.
    pub fn constant(bits: u32) -> Self {
        match bits as i32 {
            small @ -16..=64 => Self::Int(small as i8),
            _ => Self::Literal(bits),
        }
    }

    /// What a slot of type `ty` reads, if this is a constant. A narrow slot takes the low bits.
    #[inline]
    pub fn constant_bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Int(value), _) => Some(i64::from(value) as u64),
            (Self::Float(value), _) => Some(value.bits(ty)),
            (Self::Literal(bits), Type::F64) => Some(u64::from(bits) << 32),
            (Self::Literal(bits), Type::I64) => Some(i64::from(bits as i32) as u64),
            (Self::Literal(bits), _) => Some(bits.into()),
            _ => None,
        }
    }
}

/// Everything about an instruction besides its operands. All zero means "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// Bit i negates source i. In a packed instruction it is `neg_lo`.
    pub neg: u8,
    /// Bit i takes the absolute value of source i. In a packed instruction it is `neg_hi`.
    pub abs: u8,
    /// Bit i picks the high half of 16-bit source i, and bit 3 of the destination: `v0.h`, in any encoding.
    pub op_sel: u8,
    /// As encoded, so an ordinary packed instruction has `0b111`.
    pub op_sel_hi: u8,
    /// A memory instruction's cache bits as encoded: glc, slc, dlc from bit 0; on gfx12 th in 2:0 and scope in 4:3.
    pub cache: u8,
    pub clamp: bool,
    /// Scales the result: 1 doubles it, 2 quadruples it and 3 halves it.
    pub omod: u8,
    /// Asks for VOP3 although a short encoding would do.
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

/// Operands that are parts of registers. Only gfx10 has these.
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

/// What becomes of a destination's other bits when a part of it is written, in order of encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UnusedBits {
    #[default]
    Zero,
    SignExtend,
    Preserve,
}

/// Source 0 comes from another lane of the same row of 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp {
    /// As encoded: up to 0xff a permutation of each four lanes; 0x10n, 0x11n and 0x12n shift left, shift right and
    /// rotate right by n; 0x140 and 0x141 mirror a row and a half row; 0x15n reads lane n, and 0x16n lane xor n.
    pub control: u16,
    pub row_mask: u8,
    pub bank_mask: u8,
    /// A lane with no source reads zero, instead of being skipped.
    pub bound_control: bool,
    pub fetch_inactive: bool,
}

/// An instruction. The slots by format:
///
/// | Format | `dst` | `src` | `imm` |
/// |---|---|---|---|
/// | scalar ALU | result | sources | the 16-bit field, sign-extended; a branch's is in words |
/// | vector ALU | result or compare mask; carry out | sources, a carry in or select mask last | |
/// | scalar load | data | base, offset register | byte offset |
/// | LDS | data | address, data, second data | byte offset; two-address forms: offset0, offset1 << 8 |
/// | buffer | loaded or returned data | offset VGPR, stored data, descriptor, offset SGPR | byte offset |
/// | global, flat, scratch | loaded or returned data | address VGPR, stored data, base SGPR | byte offset |
///
/// VCC appears in its slot even where a short encoding implies it. An instruction that accumulates in place, such as
/// `v_fmac_f32`, does not repeat its destination among its sources. A `v_cmpx` has EXEC as its destination, and the
/// constant of `v_fmamk_f32` or `v_fmaak_f32` is a literal in its place in `src[0] * src[1] + src[2]`. An atomic returns
/// the old value if it has a destination. An offset register that is not wanted is `Null`, and a base or an address
/// that is not wanted is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub dst: [Operand; 2],
    pub src: [Operand; 4],
    pub imm: i32,
    pub mods: Modifiers,
}

impl Inst {
    /// An instruction with no operands yet, and the modifiers that leave `op` as it is.
    pub fn new(op: Op) -> Self {
        let reads_both_halves = op.class() == Class::Packed && op.src_types()[0] != Type::Mixed;
        let mods = Modifiers { op_sel_hi: if reads_both_halves { 0b111 } else { 0 }, ..Modifiers::default() };
        Self { op, dst: [Operand::None; 2], src: [Operand::None; 4], imm: 0, mods }
    }

    /// The type of a source. A global access that has a base takes a 32-bit offset in place of its 64-bit address.
    #[inline]
    pub fn src_type(&self, slot: usize) -> Type {
        let is_offset = slot == 0 && self.op.class() == Class::Global && self.src[2] != Operand::None;
        if is_offset { Type::U32 } else { self.op.src_types()[slot] }
    }

    /// How many registers a source spans, if it is a register.
    #[inline]
    pub fn src_registers(&self, slot: usize, family: Family, wave: WaveSize) -> u8 {
        self.src_type(slot).registers(family, wave)
    }

    /// How many registers a destination spans.
    #[inline]
    pub fn dst_registers(&self, slot: usize, family: Family, wave: WaveSize) -> u8 {
        self.op.dst_types()[slot].registers(family, wave)
    }
}
