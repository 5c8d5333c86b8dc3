//! The rules that only GCN and CDNA have: on accumulation registers, alignment, literals and offsets.

use crate::layout::Words;
use crate::layout::gcn::{HAS_BOTH, LONE_REGISTER, SECOND_REGISTER, SUMS_IN_AGPRS};
use crate::operand::{GCN_SGPRS, Kinds};
use crate::short::is_long;
use crate::table::Flag;
use crate::{Class, Extension, Family, Fault, Feature, Inst, Op, Operand, Slot, Target, Type, WaveSize};

const XNACK_MASK: u8 = GCN_SGPRS + 2;

pub(super) fn check(inst: &Inst, target: &Target) -> Result<(), Fault> {
    use Op::*;
    let has_modifier_too_many = match inst.op {
        VMovreldB32 | VMovrelsB32 | VPermlane16SwapB32 | VPermlane32SwapB32 => inst.mods.extension != Extension::None,
        VMfmaF3216x16x128F8f6f4 | VMfmaF3232x32x64F8f6f4 => {
            inst.mods.op_sel != 0 || inst.mods.abs.max(inst.mods.neg) > 4
        }
        VMfmaLdScaleB32 => inst.mods.clamp,
        VDot2F32F16 | VDot2F32Bf16 => {
            target.family == Family::Gfx94 && (inst.mods.op_sel, inst.mods.op_sel_hi) != (0, 7)
        }
        _ => false,
    };
    if has_modifier_too_many {
        return Err(Fault::Modifier);
    }
    // The rules are about memory, MFMA, and operands that are no VGPR. Most instructions have none of those.
    let is_plain = matches!(inst.op.class(), Class::VectorAlu | Class::ScalarAlu | Class::Packed) && !inst.op.is_mfma();
    for (&slot, &operand) in Slot::ALL.iter().zip(inst.dst.iter().chain(&inst.src)) {
        let is_odd = matches!(operand, Operand::Vgpr(first) | Operand::Agpr(first) if first % 2 == 1);
        // The global data share reads a pair, whatever its operand.
        let is_tuple =
            || inst.type_of(slot).registers(target.family, WaveSize::Wave64) > 1 || inst.op.row().has(Flag::Gds);
        if target.caps.aligns_vgpr_tuples && is_odd && is_tuple() {
            return Err(Fault::Range(slot, operand));
        }
        let is_trivial = is_plain && matches!(operand, Operand::None | Operand::Vgpr(_));
        if !is_trivial && !suits(inst, slot, target) {
            return Err(Fault::Operand(slot, operand));
        }
    }
    Ok(())
}

/// Writes the bits that no single field of a layout accounts for.
pub(super) fn finish(inst: &Inst, target: &Target, words: &mut Words) {
    if has_lone_register(inst) {
        LONE_REGISTER.put(words, inst.src[1].code(target.family));
    } else if inst.op.class() == Class::ScalarLoad && !matches!(inst.src[1], Operand::Null | Operand::None) {
        HAS_BOTH.put(words, true);
        SECOND_REGISTER.put(words, inst.src[1].code(target.family));
    } else if inst.op.is_mfma() && !target.has(Feature::Cdna2) {
        // gfx908 has no choice, and no bit for it.
        SUMS_IN_AGPRS.clear(words);
    }
}

/// Whether this is a scalar access that has no immediate offset.
pub(super) fn has_lone_register(inst: &Inst) -> bool {
    inst.op.class() == Class::ScalarLoad && inst.src[1] != Operand::Null && inst.imm == 0 && !inst.mods.long
}

#[inline(never)]
fn suits(inst: &Inst, slot: Slot, target: &Target) -> bool {
    let (class, family) = (inst.op.class(), target.family);
    let adds_floats =
        inst.op.is_atomic() && matches!(inst.op.dst_types()[0], Type::F32 | Type::F64 | Type::F16x2 | Type::Bf16x2);
    match inst[slot] {
        // It stands for no offset, and is no register here.
        Operand::Null => matches!((class, slot), (Class::Buffer, Slot::Src(3)) | (Class::ScalarLoad, Slot::Src(1))),
        Operand::Sgpr(XNACK_MASK..) if !target.has(Feature::Xnack) => false,
        // gfx908 adds floats, but cannot return the old value. LLVM returns none to an AGPR.
        Operand::Vgpr(_) | Operand::Agpr(_) if slot == Slot::Dst(0) && adds_floats => {
            target.has(Feature::Cdna2) && inst.dst[0].is_vgpr() && inst.src[1].is_vgpr()
        }
        Operand::Literal(_) => class != Class::Packed && !is_long(inst, family) && inst.op != Op::VMovreldB32,
        _ if inst.op.is_mfma() => suits_mfma(inst, slot, target),
        Operand::Vgpr(_) | Operand::Agpr(_) if is_data(inst, slot) => suits_data(inst, slot, target),
        _ if class == Class::ScalarLoad && slot == Slot::Src(1) => {
            family.is_at_least(Family::Gfx9) || (inst.imm == 0 && !inst.mods.long)
        }
        Operand::None if class == Class::Buffer && slot == Slot::Dst(0) && inst.loads_to_lds() => {
            let is_wide = matches!(inst.op, Op::BufferLoadB96 | Op::BufferLoadB128);
            !inst.op.reads_dst() && (inst.op.dst_types()[0] == Type::B32 || (is_wide && target.has(Feature::Cdna4)))
        }
        // M0 is on the constant bus already; gfx908 has no path from it to the AGPRs.
        operand if operand.kind().includes(Kinds::ON_BUS) => match inst.op {
            Op::VMovreldB32 => operand == Operand::M0,
            Op::VAccvgprWriteB32 => target.has(Feature::Cdna2),
            _ => true,
        },
        _ => true,
    }
}

/// One bit says of both C and D which kind of register they are. gfx908 keeps both in accumulation registers.
fn suits_mfma(inst: &Inst, slot: Slot, target: &Target) -> bool {
    let is_sum = slot == Slot::Dst(0) || (slot == Slot::Src(2) && !inst.op.reads_dst());
    if !is_sum {
        return true;
    }
    let width = inst.op.dst_types()[0].registers(target.family, WaveSize::Wave64);
    let overlaps_partly = |first: u8| matches!(inst.dst[0], Operand::Vgpr(d) | Operand::Agpr(d) if (1..width).contains(&d.abs_diff(first)));
    match inst[slot] {
        // A large D is written while C is still being read.
        Operand::Vgpr(first) | Operand::Agpr(first) if width > 4 && overlaps_partly(first) => false,
        Operand::Agpr(_) => inst.dst[0].is_agpr(),
        Operand::Vgpr(_) => inst.dst[0].is_vgpr() && target.has(Feature::Cdna2),
        _ => target.has(Feature::Cdna2),
    }
}

/// Whether a slot holds what a memory instruction loads or stores.
fn is_data(inst: &Inst, slot: Slot) -> bool {
    let is_memory =
        matches!(inst.op.class(), Class::Lds | Class::Buffer | Class::Global | Class::Flat | Class::Scratch);
    is_memory && slot != Slot::Src(0)
}

/// One bit says of all the data which kind of register it is in.
fn suits_data(inst: &Inst, slot: Slot, target: &Target) -> bool {
    let has_agprs = Slot::ALL.into_iter().any(|slot| inst[slot].is_agpr());
    !has_agprs || (inst[slot].is_agpr() && target.has(Feature::Cdna2))
}
