//! The rules an instruction must keep, whichever of its formats it takes. LLVM's assembler lets some of them pass in
//! silence: before gfx12 it writes a buffer offset of 4096 as 0.

use super::ROOMY_VGPRS;
use crate::layout::Immediate;
use crate::operand::Kinds;
use crate::table::{Flag, Format};
use crate::{Class, Extension, Family, Fault, Feature, Inst, Modifiers, Op, Operand, Slot, Target, Type, WaveSize};

/// Operands that have passed the checks.
pub(super) struct Checked {
    /// Each operand's code, by [`Slot::index`] of the field that holds it.
    pub codes: [u32; 6],
    pub literal: Option<u32>,
}

/// Checks the operands and the modifiers.
#[inline(always)]
pub(super) fn instruction(inst: &Inst, target: &Target, wave: WaveSize) -> Result<Checked, Fault> {
    let (row, family) = (inst.op.row(), target.family);
    let (mut codes, mut seen) = ([0; 6], Kinds::ABSENT);
    let operands = [&inst.dst[0], &inst.dst[1], &inst.src[0], &inst.src[1], &inst.src[2], &inst.src[3]];
    for (index, operand) in operands.into_iter().enumerate() {
        // Nearly every slot takes one of the first two arms.
        codes[index] = match *operand {
            Operand::None if row.accepts[index].includes(Kinds::ABSENT) => 0,
            Operand::Vgpr(..ROOMY_VGPRS) if row.accepts[index].includes(Kinds::VGPR) => operand.code(family),
            _ => {
                seen = seen.or(operand.kind());
                any_operand(inst, Slot::ALL[index], family, wave)?
            }
        };
    }
    codes[Slot::Src(1).index()] = codes[row.slot_in_field(Slot::Src(1)).index()];
    if inst.mods != Modifiers::default() && inst.mods != Inst::new(inst.op).mods {
        modifiers(inst, target)?;
    }
    related_operands(inst, target)?;
    if seen.includes(Kinds::ON_BUS) && matches!(inst.op.class(), Class::VectorAlu | Class::Packed) {
        constant_bus(&[inst], target, wave)?;
    }
    Ok(Checked { codes, literal: if seen.includes(Kinds::LITERAL) { literal(&inst.src)? } else { None } })
}

/// Checks one operand, and returns its code.
fn any_operand(inst: &Inst, slot: Slot, family: Family, wave: WaveSize) -> Result<u32, Fault> {
    let operand = inst[slot];
    if !inst.op.row().accepts[slot.index()].includes(operand.kind()) {
        return Err(Fault::Operand(slot, operand));
    }
    if !operand.can_span(inst.type_of(slot).registers(family, wave), family) {
        return Err(Fault::Range(slot, operand));
    }
    Ok(operand.code(family))
}

/// The rules that depend on another operand or on the family.
#[inline(always)]
fn related_operands(inst: &Inst, target: &Target) -> Result<(), Fault> {
    let family = target.family;
    let returns = inst.op.is_atomic() && inst.dst[0] != Operand::None;
    let slot = match inst.op.class() {
        Class::VectorAlu if inst.op.hides_mask(family) && inst.dst[0] != Operand::ExecLo => Slot::Dst(0),
        // One field names both the data and the returned value.
        Class::Buffer if returns && inst.dst[0] != inst.src[1] => Slot::Dst(0),
        Class::ScalarLoad if returns && inst.dst[0] != inst.src[2] => Slot::Dst(0),
        Class::Buffer if family.is_rdna() && inst.loads_to_lds() => Slot::Dst(0),
        Class::Buffer if family == Family::Gfx12 && matches!(inst.src[3], Operand::Int(_)) => Slot::Src(3),
        Class::Scratch if matches!(family, Family::Gfx9 | Family::Gfx10) => match (inst.src[0], inst.src[2]) {
            (Operand::None, Operand::None) if !target.has(Feature::Rdna2) => Slot::Src(0),
            (Operand::None, _) | (_, Operand::None) => return Ok(()),
            _ => Slot::Src(2),
        },
        _ => return Ok(()),
    };
    Err(Fault::Operand(slot, inst[slot]))
}

fn modifiers(inst: &Inst, target: &Target) -> Result<(), Fault> {
    let (mods, family, allowed) = (&inst.mods, target.family, Modifiers::allowed(inst.op, target));
    let bits =
        |m: &Modifiers| u64::from_le_bytes([m.neg, m.abs, m.op_sel, m.op_sel_hi, m.cache, m.clamp.into(), m.omod, 0]);
    let returns_nowhere = inst.op.is_atomic() && inst.dst[0] == Operand::None && mods.cache & 1 != 0;
    let reserved_load_hint = family == Family::Gfx12 && inst.dst[0] != Operand::None && mods.cache & 7 == 7;
    let lacks_form = match inst.op.class() {
        Class::VectorAlu => false,
        Class::ScalarLoad if family.is_gcn() && inst.src[1].kind().includes(Kinds::SGPR.or(Kinds::M0)) => {
            mods.extension != Extension::None
        }
        _ => mods.long || mods.extension != Extension::None,
    };
    let refused = bits(mods) & !bits(&allowed) != 0 || lacks_form;
    if refused || returns_nowhere || reserved_load_hint { Err(Fault::Modifier) } else { Ok(()) }
}

/// The one literal among `sources`, which may be read several times.
pub(super) fn literal(sources: &[Operand]) -> Result<Option<u32>, Fault> {
    sources.iter().try_fold(None, |found, operand| match *operand {
        Operand::Literal(bits) if found.is_some_and(|other| other != bits) => Err(Fault::Literals),
        Operand::Literal(bits) => Ok(Some(bits)),
        _ => Ok(found),
    })
}

/// Counts the distinct scalar values that an instruction, or a pair, reads. As in LLVM, one register read at two widths
/// counts twice, but a source such as SCC or `src_shared_base` once, and VCC is a whole pair wherever it has no field.
pub(super) fn constant_bus(insts: &[&Inst], target: &Target, wave: WaveSize) -> Result<(), Fault> {
    const IMPLIED_VCC: (Operand, u8) = (Operand::VccLo, 2);
    let (row, family) = (insts[0].op.row(), target.family);
    let limit = if row.has(Flag::OneScalar) { 1 } else { target.caps.constant_bus_limit.into() };
    let (mut values, mut count) = ([(Operand::None, 0); 2], 0);
    let mut read = |value| {
        if !values.contains(&value) {
            *values[..limit].get_mut(count).ok_or(Fault::ConstantBus { limit })? = value;
            count += 1;
        }
        Ok(())
    };
    if row.has(Flag::ReadsVcc) {
        read(IMPLIED_VCC)?;
    }
    for inst in insts {
        // Before gfx10, M0 reaches a lane's selector by a path of its own.
        let has_own_path = family.is_gcn() && inst.op == Op::VWritelaneB32 && inst.src[1] == Operand::M0;
        let mask_has_field = insts.len() == 1 && inst.mods.extension == Extension::None;
        for slot in (0..if has_own_path { 1 } else { 3 }).filter(|&slot| Kinds::ON_BUS.includes(inst.src[slot].kind()))
        {
            read(match inst.src_type(slot) {
                Type::Mask if !mask_has_field => IMPLIED_VCC,
                _ if Kinds::READ_ONLY.includes(inst.src[slot].kind()) => (inst.src[slot], 1),
                ty => (inst.src[slot], ty.registers(family, wave)),
            })?;
        }
    }
    Ok(())
}

#[inline]
pub(super) fn immediate(inst: &Inst, immediate: Immediate) -> Result<(), Fault> {
    if inst.imm == 0 {
        return Ok(());
    }
    let row = inst.op.row();
    let (min, max) = match immediate {
        _ if row.has(Flag::Bits) => (i16::MIN.into(), u16::MAX.into()),
        _ if !row.has_operands() && !row.has(Flag::Branch) => (0, 0),
        Immediate::None => (0, 0),
        _ if row.format == Format::Smem && row.src[0] == Type::None => (0, 0),
        // A scalar buffer load reaches nothing before its buffer.
        Immediate::Signed(field) if row.format == Format::Smem && row.src[0] == Type::B128 => {
            (0, (field.max() / 2) as i32)
        }
        Immediate::Signed(field) => (-1 << (field.width - 1), (field.max() / 2) as i32),
        Immediate::Unsigned(field) => (0, field.max() as i32),
    };
    if (min..=max).contains(&inst.imm) { Ok(()) } else { Err(Fault::Immediate { value: inst.imm, min, max }) }
}
