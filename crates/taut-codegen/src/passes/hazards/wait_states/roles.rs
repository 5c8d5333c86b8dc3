//! What an instruction does with each of its registers, in the words of the rules.

use taut_isa::Op::{self, *};
use taut_isa::{Class, Extension, Operand, Type};

use super::rules::Cause::{self, *};
use super::rules::RuleSet;
use super::rules::Use::{self, *};
use crate::ir::{Arg, Instr, OldValue};
use crate::passes::assignment::Assignment;
use crate::passes::register_set::{FIRST_SGPR, Span};

/// The slot of a matrix instruction's C.
const SRC_C: usize = 2;

/// Whether the rules know all of the instruction's hazards. They leave out what no kernel uses.
pub fn is_covered(instr: &Instr) -> bool {
    let is_plain = matches!(instr.mods.extension, Extension::None | Extension::Sdwa(_));
    is_plain && !matches!(instr.op, VReadlaneB32 | VWritelaneB32 | VDivFmasF32 | VDivFmasF64 | SSetregB32)
}

/// Calls `visit` with each operand that the instruction uses, how, and whether it accumulates there.
#[inline(always)]
pub fn uses(instr: &Instr, mut visit: impl FnMut(&Arg, Use, bool)) {
    let op = instr.op;
    let (read, write) = match op.class() {
        Class::ScalarAlu | Class::ScalarControl | Class::ScalarLoad => return,
        Class::Packed if op.is_mfma() => (SrcAb, MfmaDst),
        Class::VectorAlu | Class::Packed => (Read, Write),
        _ => (Access, Load),
    };
    let accumulates = op.is_mfma() || is_dot(op);
    // A sparse instruction adds in place, and has its metadata there.
    let ([a, b, c, d], result, has_src_c) = (&instr.src, &instr.dst[0], !op.reads_dst());
    visit(a, read, false);
    visit(b, read, false);
    visit(c, if op.is_mfma() && has_src_c { SrcC } else { read }, accumulates && has_src_c);
    visit(d, read, false);
    visit(result, write, accumulates);
    if instr.old_value() != OldValue::Replaced {
        visit(result, if op.is_mfma() { SrcC } else { read }, accumulates);
    }
    if instr.loads_to_lds() {
        visit(&Arg::Fixed(Operand::M0), read, false);
    }
    // Every vector instruction reads EXEC, but only these have a hazard there.
    match op {
        VReadfirstlaneB32 => [a, &Arg::EXEC].into_iter().for_each(|arg| visit(arg, Lane, false)),
        VAccvgprWriteB32 => [a, &Arg::EXEC].into_iter().for_each(|arg| visit(arg, Copied, false)),
        VFmaF64 | VFmacF64 => visit(result, DoubleFma, false),
        _ if op.is_mfma() || instr.is_vector_memory() => visit(&Arg::EXEC, read, false),
        _ => {}
    }
}

/// Calls `visit` with each hazard that the instruction starts, and the passes that go by before its states count.
#[inline(always)]
pub fn causes(instr: &Instr, registers: &Assignment, rule_set: RuleSet, mut visit: impl FnMut(Span, Cause, i8)) {
    match instr.op.class() {
        Class::Packed if instr.op.is_mfma() => matrix_causes(instr, registers, rule_set, visit),
        Class::VectorAlu | Class::Packed => {
            registers.each_write(
                instr,
                #[inline(always)]
                |span| result_causes(instr, span, |cause| visit(span, cause, 0)),
            );
        }
        Class::ScalarAlu if instr.dst[0] == Arg::Fixed(Operand::M0) => visit(Span::M0, M0Result, 0),
        // A buffer store that has an offset register takes long enough by itself (LLVM's `createsVALUHazard`).
        _ if instr.is_vector_memory() && registers.span(instr.src[3]).is_none() => {
            let data = registers.span(instr.src[1]).filter(|data| data.len > 2);
            data.into_iter().for_each(|data| visit(data, WideStore, 0));
        }
        _ => {}
    }
}

/// The hazard that the instruction adds to a [`VectorResult`] of the one just before it.
pub fn cause_for_previous(op: Op) -> Option<Cause> {
    match op {
        VAccvgprReadB32 | VAccvgprWriteB32 => Some(BeforeCopy),
        VMfmaF6416x16x4F64 | VMfmaF644x4x44bF64 => Some(BeforeDoubles),
        _ => None,
    }
}

#[inline(always)]
fn result_causes(instr: &Instr, result: Span, mut visit: impl FnMut(Cause)) {
    match instr.op {
        _ if result == Span::EXEC => return visit(ExecResult),
        _ if result.is_scalar() => return visit(ScalarResult),
        VAccvgprWriteB32 => return visit(ToAccumulator),
        VAccvgprReadB32 => visit(FromAccumulator),
        op if op.is_transcendental() => visit(Transcendental),
        op if is_dot(op) => visit(DotResult),
        _ => {}
    }
    visit(VectorResult);
    if instr.selects_destination() || counts_as_partial(instr) {
        visit(PartialResult);
    }
}

/// The hazards of an MFMA. Kernels use the forms of one block, in which the size of the result tells 16x16 from 32x32.
fn matrix_causes(instr: &Instr, registers: &Assignment, rule_set: RuleSet, mut visit: impl FnMut(Span, Cause, i8)) {
    let Some(dst) = registers.span(instr.dst[0]) else { return };
    let passes = if dst.len > 4 { 16 } else { 8 };
    let (of_dst, of_src_c, passes) = match instr.op {
        VMfmaF6416x16x4F64 | VMfmaF644x4x44bF64 => {
            visit(Span { start: 0, len: FIRST_SGPR }, Doubles, 0);
            return visit(dst, if instr.op == VMfmaF6416x16x4F64 { DoubleDst } else { SmallDoubleDst }, 0);
        }
        VMfmaF3216x16x4F32 | VMfmaF3232x32x2F32 => (SingleDst, SingleSrcC, passes),
        VMfmaF3216x16x128F8f6f4 | VMfmaF3232x32x64F8f6f4 => (NarrowDst, NarrowSrcC, passes),
        _ => (NarrowDst, NarrowSrcC, if rule_set >= RuleSet::Cdna3 { passes / 2 } else { passes }),
    };
    visit(dst, of_dst, passes);
    // Whatever must wait for C must wait longer for D.
    if let Some(src_c) = registers.span(instr.src[SRC_C]).filter(|&src_c| src_c != dst && !instr.op.reads_dst()) {
        visit(src_c, of_src_c, passes);
    }
}

fn is_dot(op: Op) -> bool {
    matches!(op, VDot2F32F16 | VDot2F32Bf16 | VDot2accF32F16 | VDot4I32I8 | VDot4U32U8 | VDot4cI32I8)
}

/// LLVM takes the first bit of a packed instruction's `op_sel_hi` for the choice of a half of its result. Nothing shows
/// that the hardware does not.
fn counts_as_partial(instr: &Instr) -> bool {
    let is_copy = instr.op.src_types()[1] == Type::None;
    instr.op.class() == Class::Packed && !is_copy && instr.mods.op_sel_hi & 1 != 0
}
