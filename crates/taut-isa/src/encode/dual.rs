//! VOPD: two vector instructions that issue as one.

use super::{Encoding, check, fill};
use crate::layout::{DUAL_X, DUAL_Y, DUAL_Y_DST, Layout, Words};
use crate::{EncodeError, Family, Fault, Inst, Modifiers, Op, Operand, Slot, Target, Type, WaveSize};

/// Appends `x` and `y` as one instruction, which only wave32 has. Both read their sources before either writes.
/// An error names `y` unless `x` alone is at fault, and leaves `code` as it was.
pub fn encode_dual(x: &Inst, y: &Inst, target: &Target, code: &mut Vec<u32>) -> Result<(), EncodeError> {
    assemble_dual(x, y, target)?.append_to(code);
    Ok(())
}

pub(crate) fn assemble_dual(x: &Inst, y: &Inst, target: &Target) -> Result<Encoding, EncodeError> {
    let blame = |inst: &Inst| {
        let op = inst.op;
        move |fault| EncodeError::new(op, target, fault)
    };
    let of_x = fill_half(x, &DUAL_X, target).map_err(blame(x))?;
    let of_y = fill_half(y, &DUAL_Y, target).map_err(blame(y))?;
    let literal = check_pair(x, y, target).map_err(blame(y))?;
    let mut words = std::array::from_fn(|index| of_x[index] | of_y[index]);
    DUAL_Y_DST.put(&mut words, y.dst[0].code(target.family) >> 1);
    Ok(Encoding { words, length: DUAL_X.words, literal, fields: &[] })
}

fn fill_half(inst: &Inst, layout: &Layout, target: &Target) -> Result<Words, Fault> {
    let row = inst.op.row();
    let fits = |opcode: &u8| target.has_dual_issue() && u32::from(*opcode) <= layout.opcode.max();
    let opcode = row.dual.filter(fits).ok_or(Fault::NotDual)?;
    let codes = check::instruction(inst, target, WaveSize::Wave32)?.codes;
    let second = row.slot_in_field(Slot::Src(1));
    if !matches!(inst[second], Operand::None | Operand::Vgpr(_)) {
        return Err(Fault::Operand(second, inst[second]));
    }
    if row.src[2] == Type::Mask && inst.src[2] != Operand::VccLo {
        return Err(Fault::Operand(Slot::Src(2), inst.src[2]));
    }
    if inst.mods != Modifiers::default() {
        return Err(Fault::Modifier);
    }
    fill(inst, &codes, layout, opcode.into(), target.family)
}

/// Checks what the halves share, and returns their literal.
fn check_pair(x: &Inst, y: &Inst, target: &Target) -> Result<Option<u32>, Fault> {
    let apart = |slot, of_x, of_y, banks: u8| match (of_x, of_y) {
        (Operand::Vgpr(a), Operand::Vgpr(b)) if a % banks == b % banks => Err(Fault::Bank(slot)),
        _ => Ok(()),
    };
    apart(Slot::Dst(0), x.dst[0], y.dst[0], 2)?;
    // gfx12 feeds the second of two moves through the third source's port.
    if !(target.family == Family::Gfx12 && x.op == Op::VMovB32 && y.op == Op::VMovB32) {
        apart(Slot::Src(0), x.src[0], y.src[0], 4)?;
    }
    apart(Slot::Src(1), x.src[1], y.src[1], 4)?;
    let third = |inst: &Inst| if inst.op.reads_dst() { inst.dst[0] } else { inst.src[2] };
    apart(Slot::Src(2), third(x), third(y), 2)?;
    let literal = check::literal([x.src, y.src].as_flattened())?;
    check::constant_bus(&[x, y], target, WaveSize::Wave32)?;
    Ok(literal)
}
