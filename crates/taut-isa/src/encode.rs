//! Turns an instruction into words: checks it, picks its shortest format, and fills that format's fields.

mod check;
mod dual;

pub use dual::encode_dual;

use crate::layout::{Field, Holds, Immediate, Layout, Words};
use crate::table::{Code, Flag, Format};
use crate::{Class, Extension, Family, Inst, Modifiers, Op, Operand, Slot, Target, Type, WaveSize, extension};

pub(crate) use dual::assemble_dual;

/// An instruction that the target has no words for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode {mnemonic} for {target}: {fault}")]
pub struct EncodeError {
    pub op: Op,
    pub fault: Fault,
    mnemonic: &'static str,
    target: &'static str,
}

/// The rule that an instruction breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the target has no such instruction")]
    Missing,
    #[error("{0} cannot be {1:?}")]
    Operand(Slot, Operand),
    #[error("{0} is {1:?}, which is out of range or misaligned at its width")]
    Range(Slot, Operand),
    #[error("the immediate {value} is outside {min} to {max}")]
    Immediate { value: i32, min: i32, max: i32 },
    #[error("it has a modifier that the operation does not take")]
    Modifier,
    #[error("it has two different literals")]
    Literals,
    #[error("it reads more scalar values than the {limit} that the constant bus carries")]
    ConstantBus { limit: usize },
    #[error("its operands or modifiers need a long encoding, which it cannot have")]
    NeedsLong,
    #[error("it cannot be this half of a dual-issue pair")]
    NotDual,
    #[error("{0} is in the same register bank in both halves of the pair")]
    Bank(Slot),
}

/// Appends the words of `inst` for a wave32 kernel. After an error, `code` is as it was.
#[inline]
pub fn encode(inst: &Inst, target: &Target, code: &mut Vec<u32>) -> Result<(), EncodeError> {
    let encoding =
        assemble(inst, target, WaveSize::Wave32).map_err(|fault| EncodeError::new(inst.op, target, fault))?;
    encoding.append_to(code);
    Ok(())
}

impl EncodeError {
    fn new(op: Op, target: &Target, fault: Fault) -> Self {
        Self { op, mnemonic: op.mnemonic(target.family), target: target.name, fault }
    }
}

/// An instruction's words.
pub(crate) struct Encoding {
    words: Words,
    length: usize,
    literal: Option<u32>,
}

impl Encoding {
    fn append_to(&self, code: &mut Vec<u32>) {
        code.extend(self.words.into_iter().take(self.length));
        code.extend(self.literal);
    }
}

pub(crate) fn assemble(inst: &Inst, target: &Target, wave: WaveSize) -> Result<Encoding, Fault> {
    let family = target.family;
    let shortest = inst.op.row().code(family).filter(|_| inst.op.exists_on(target)).ok_or(Fault::Missing)?;
    let literal = check::instruction(inst, family, wave)?;
    let mut words = Words::default();
    if inst.mods.extension != Extension::None {
        let plain = extension::pack(inst, family, &mut words)?;
        if !fits_short(&plain, family) {
            return Err(Fault::NeedsLong);
        }
        fill(&plain, Layout::of(inst.op, shortest.format, family), shortest.number, family, &mut words)?;
        return Ok(Encoding { words, length: 2, literal });
    }
    let code = if is_long(inst, family) { long_code(inst.op, shortest)? } else { shortest };
    let layout = Layout::of(inst.op, code.format, family);
    fill(inst, layout, code.number, family, &mut words)?;
    Ok(Encoding { words, length: layout.words, literal })
}

fn long_code(op: Op, shortest: Code) -> Result<Code, Fault> {
    shortest.long().filter(|_| !op.row().has(Flag::Short)).ok_or(Fault::NeedsLong)
}

/// Whether `inst` is a vector instruction that takes VOP3.
pub(crate) fn is_long(inst: &Inst, family: Family) -> bool {
    inst.op.class() == Class::VectorAlu && !fits_short(inst, family)
}

/// Whether a vector instruction can be written in VOP1, VOP2 or VOPC.
pub(crate) fn fits_short(inst: &Inst, family: Family) -> bool {
    let row = inst.op.row();
    let Modifiers { neg, abs, omod, clamp, long, op_sel, .. } = inst.mods;
    let second = inst[row.slot_in_field(Slot::Src(1))];
    let slot_fits = |slot: Slot| match (inst.type_of(slot), inst[slot]) {
        (Type::Mask, mask) => mask == implied_mask(inst.op),
        // The top bit of the register's number picks the half.
        (ty, Operand::Vgpr(number)) if ty.is_half() && family >= Family::Gfx11 => number < 128,
        (Type::None, _) => true,
        _ => op_sel & slot.half_bit() == 0,
    };
    row.code(family).is_some_and(|code| matches!(code.format, Format::Vop1 | Format::Vop2 | Format::Vopc))
        && (neg | abs | omod == 0 && !clamp && !long)
        && matches!(second, Operand::None | Operand::Vgpr(_))
        && Slot::ALL.into_iter().all(slot_fits)
}

/// The mask register that a short encoding reads and writes without naming it.
pub(crate) fn implied_mask(op: Op) -> Operand {
    if op.writes_exec() { Operand::ExecLo } else { Operand::VccLo }
}

fn fill(inst: &Inst, layout: &Layout, opcode: u16, family: Family, words: &mut Words) -> Result<(), Fault> {
    words[0] |= layout.signature;
    layout.opcode.put(words, opcode);
    check::immediate(inst, layout.immediate)?;
    if let Immediate::Signed(field) | Immediate::Unsigned(field) = layout.immediate {
        field.put(words, inst.imm as u32);
    }
    for &(field, holds) in layout.fields {
        field.put(words, value(inst, field, holds, family));
    }
    Ok(())
}

#[inline]
fn value(inst: &Inst, field: Field, holds: Holds, family: Family) -> u32 {
    let mods = &inst.mods;
    match holds {
        Holds::Operand(slot) => inst[inst.op.row().slot_in_field(slot)].code(family),
        Holds::Short(slot) => {
            let slot = inst.op.row().slot_in_field(slot);
            inst[slot].code(family) | u32::from(mods.op_sel & slot.half_bit() != 0) << 7
        }
        Holds::Aligned(slot, dropped) => inst[slot].code(family) >> dropped,
        Holds::BufferOffset if inst.src[3] == Operand::Null => Operand::Int(0).code(family),
        Holds::BufferOffset => inst.src[3].code(family),
        Holds::ScratchBase if inst.src[0] == Operand::None && inst.src[2] == Operand::None => field.max(),
        Holds::Base | Holds::ScratchBase if inst.src[2] == Operand::None => Operand::Null.code(family),
        Holds::Base | Holds::ScratchBase => inst.src[2].code(family),
        Holds::HasAddress => inst.src[0].is_vgpr().into(),
        Holds::Neg => mods.neg.into(),
        Holds::Abs => mods.abs.into(),
        Holds::OpSel => mods.op_sel.into(),
        Holds::OpSelHi(low) => (op_sel_hi(inst) >> low).into(),
        Holds::Cache(low) => (cache(inst) >> low).into(),
        Holds::Clamp => mods.clamp.into(),
        Holds::Omod => mods.omod.into(),
        Holds::Filler(value) => value,
    }
}

/// The bits of `op_sel_hi` that select nothing are set.
pub(crate) fn op_sel_hi(inst: &Inst) -> u8 {
    (inst.mods.op_sel_hi | !Modifiers::selectable_halves(inst.op)) & 0b111
}

/// Bit 0 of the cache bits asks an atomic for the old value.
pub(crate) fn cache(inst: &Inst) -> u8 {
    inst.mods.cache | u8::from(inst.op.is_atomic() && inst.dst[0] != Operand::None)
}
