//! Keeps apart the instructions that the hardware lets interfere. Each kind of hazard has a walk of its own, which only
//! the targets that have it pay for.
//!
//! Triggers and cures are those of LLVM's `GCNHazardRecognizer` and `AMDGPUWaitSGPRHazards`.

mod clauses;
mod dual;
mod rdna1;
mod rdna3;
mod wait_states;

use taut_isa::{Class, Op, Target};

use super::register_set::Span;
use super::registers::Assignment;
use crate::ir::{Arg, Program};

pub fn resolve(program: &mut Program, registers: &Assignment, target: &Target) {
    dual::resolve(program, registers, target);
    rdna1::resolve(program, registers, target);
    rdna3::resolve(program, registers, target);
    clauses::resolve(program, registers, target);
    // Last, since whatever the others insert is a wait state too.
    wait_states::resolve(program, registers, target);
}

/// The registers behind an operand, EXEC included.
fn span_or_exec(registers: &Assignment, arg: Arg) -> Option<Span> {
    if arg == Arg::EXEC { Some(Span::EXEC) } else { registers.span(arg) }
}

/// Whether the vector unit accesses device memory.
fn is_vector_memory(op: Op) -> bool {
    matches!(op.class(), Class::Buffer | Class::Global | Class::Flat | Class::Scratch)
}
