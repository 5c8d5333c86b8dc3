//! Turns an instruction's operands and modifiers into sources and destinations for its formula.

use taut_isa::{Extension, Inst, Op, Operand, Part, Type};

use super::destination::Destination;
use super::formula::Formula;
use super::lane_wise::Computation;
use super::source::{Format, Source};
use super::{compare, float, integer};
use crate::action::NO_SEMANTICS;
use crate::field::Field;
use crate::{Cause, Settings};

/// The bit of `op_sel` that is for the destination.
const DESTINATION_BIT: usize = 3;

pub fn lower(inst: &Inst, settings: &Settings) -> Result<Vec<Computation>, Cause> {
    let formula = formula(inst)?;
    let computation = |(sources, destination)| Computation { formula, sources, destination };
    Ok(match (inst.op.dst_types()[0], inst.src_type(0)) {
        (_, Type::Mixed) => vec![computation(mixed(inst))],
        (Type::F16x2 | Type::B16x2, _) => [false, true].map(|high| computation(packed(inst, high))).into(),
        (_, Type::F16x2 | Type::Bf16x2) => vec![computation(dot2(inst))],
        _ => vec![computation(ordinary(inst, settings))],
    })
}

fn formula(inst: &Inst) -> Result<Formula, Cause> {
    let op = inst.op;
    if let Some(formula) = float::formula(op).or_else(|| compare::formula(op)) {
        return Ok(formula);
    }
    if inst.mods.clamp {
        return integer::saturating_formula(op).ok_or(Cause::Unsupported("clamp on this instruction"));
    }
    integer::formula(op).ok_or(NO_SEMANTICS)
}

type Wiring = (Vec<Source>, Option<Destination>);

fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 != 0
}

fn source_slots(inst: &Inst) -> impl Iterator<Item = usize> {
    (0..inst.src.len()).filter(|&slot| inst.src_type(slot) != Type::None)
}

/// The destination as a last source, for an instruction that accumulates in place.
fn accumulator(inst: &Inst, destination: &Destination) -> Option<Source> {
    let source = Source { field: destination.field, ..Source::new(inst.dst[0], inst.op.dst_types()[0]) };
    inst.op.reads_dst().then_some(source)
}

fn destination(inst: &Inst, ty: Type) -> Destination {
    let plain = Destination::new(inst.dst[0], ty);
    if !matches!(plain.format, Format::F16 | Format::F32 | Format::F64) {
        return plain;
    }
    Destination { clamp: inst.mods.clamp, scale: [1.0, 2.0, 4.0, 0.5][usize::from(inst.mods.omod & 3)], ..plain }
}

fn ordinary(inst: &Inst, settings: &Settings) -> Wiring {
    let mut sources: Vec<_> = source_slots(inst).map(|slot| ordinary_source(inst, slot)).collect();
    let mut result = destination(inst, inst.op.dst_types()[0]);
    if let Extension::Sdwa(sdwa) = inst.mods.extension {
        (result.field, result.unused) = (Field::of(sdwa.dst), sdwa.unused);
    } else if result.format.is_half() {
        result.field = Field::half(bit(inst.mods.op_sel, DESTINATION_BIT));
    }
    sources.extend(accumulator(inst, &result));
    sources.extend(parameter(inst, settings).map(|value| Source::new(Operand::Literal(value), Type::B32)));
    (sources, Some(result).filter(|result| result.format != Format::Mask))
}

/// What a formula must know besides its operands. It arrives as one more source.
fn parameter(inst: &Inst, settings: &Settings) -> Option<u32> {
    match inst.op {
        Op::VRcpF32 | Op::VRcpIflagF32 | Op::VSRcpF32 => Some(settings.reciprocal_error_ulps as u32),
        Op::VDot4I32Iu8 => Some(inst.mods.neg.into()),
        Op::VDot4I32I8 | Op::VDot4cI32I8 => Some(0b11),
        op => op.condition().map(|condition| condition as u32),
    }
}

fn ordinary_source(inst: &Inst, slot: usize) -> Source {
    let mods = &inst.mods;
    let mut source = Source::new(inst.src[slot], inst.src_type(slot));
    // In an integer dot product the negation bits tell which factors are signed.
    if inst.op != Op::VDot4I32Iu8 {
        (source.negate, source.absolute) = (bit(mods.neg, slot), bit(mods.abs, slot));
    }
    if source.format.is_half() {
        source.field = Field::half(bit(mods.op_sel, slot));
    }
    if let Extension::Sdwa(sdwa) = mods.extension
        && let Some(&part) = sdwa.src.get(slot).filter(|&&part| part != Part::Dword)
    {
        let field = Field::of(part);
        if field.bits < source.field.bits {
            source.sign_extend = sdwa.sign_extend[slot];
        }
        source.field = field;
    }
    if inst.op == Op::VPackB32F16 || compare::is_class_test(inst.op) {
        source.format = source.format.raw();
    }
    source
}

/// What the low or the high half of a packed operation reads from a source.
fn packed_source(inst: &Inst, slot: usize, high: bool) -> Source {
    let mods = &inst.mods;
    // The short encodings have no selects.
    let op_sel_hi = if inst.op.class() == taut_isa::Class::Packed { mods.op_sel_hi } else { !0 };
    let (select, negate) = if high { (op_sel_hi, mods.abs) } else { (mods.op_sel, mods.neg) };
    let source = Source::new(inst.src[slot], inst.src_type(slot));
    Source { field: Field::half(bit(select, slot)), negate: bit(negate, slot), ..source }
}

fn packed(inst: &Inst, high: bool) -> Wiring {
    let result = Destination { field: Field::half(high), ..destination(inst, inst.op.dst_types()[0]) };
    let sources = source_slots(inst).map(|slot| packed_source(inst, slot, high));
    (sources.chain(accumulator(inst, &result)).collect(), Some(result))
}

/// The two low factors, the two high factors, and the sum.
fn dot2(inst: &Inst) -> Wiring {
    let result = destination(inst, Type::F32);
    let factors = [(0, false), (1, false), (0, true), (1, true)].map(|(slot, high)| packed_source(inst, slot, high));
    let sum = accumulator(inst, &result).unwrap_or_else(|| ordinary_source(inst, 2));
    (factors.into_iter().chain([sum]).collect(), Some(result))
}

/// `op_sel_hi` makes a source an f16, and `op_sel` then picks its half.
fn mixed(inst: &Inst) -> Wiring {
    let mods = &inst.mods;
    let source = |slot| {
        let mut source = Source::new(inst.src[slot], if bit(mods.op_sel_hi, slot) { Type::F16 } else { Type::F32 });
        if source.format.is_half() {
            source.field = Field::half(bit(mods.op_sel, slot));
        }
        Source { negate: bit(mods.neg, slot), absolute: bit(mods.abs, slot), ..source }
    };
    let mut result = destination(inst, inst.op.dst_types()[0]);
    if inst.op == Op::VFmaMixhiF16 {
        result.field = Field::half(true);
    }
    (source_slots(inst).map(source).collect(), Some(result))
}
