//! Works around the errata of [`taut_isa::Errata`] that depend on the order of instructions.
//!
//! The cures are those of LLVM's `GCNHazardRecognizer` and `AMDGPUWaitSGPRHazards`. Their triggers are widened until
//! nothing needs tracking across a branch: whatever is outstanding at a branch or a label is settled there.

use taut_isa::{Class, Errata, Op, Target};

use super::register_set::{RegisterSet, Span};
use super::registers::Assignment;
use crate::ir::{Instr, Node, Program};

/// `s_waitcnt_depctr` immediates, each with one field zeroed. They combine by `&`.
const NO_DEPENDENCY: u16 = 0xff9f;
const VECTOR_WROTE_VGPR: u16 = 0x0f9f;
const SCALAR_WROTE_SGPR: u16 = 0xff9e;
const VECTOR_WROTE_SGPR: u16 = 0xf19f;
const VECTOR_WROTE_VCC: u16 = 0xff9d;

pub fn resolve(program: &mut Program, registers: &Assignment, target: &Target) {
    let Errata { transcendental_use, matrix_operand_use, sgpr_pair_rewrite, .. } = target.errata;
    if !(transcendental_use || matrix_operand_use || sgpr_pair_rewrite) {
        return;
    }
    let mut state = Outstanding::default();
    if sgpr_pair_rewrite {
        state.watched_pairs = pairs_read_by_vector_unit(program, registers);
    }
    let mut cures = Vec::new();
    for (point, node) in program.with_insertion_points() {
        let (wait, separate) = match node {
            Node::Instr(instr) => state.needs(instr, registers),
            Node::Label(_) | Node::Branch(..) => state.needs_to_settle(),
            Node::Barrier | Node::Await(_) => continue,
        };
        if wait != NO_DEPENDENCY {
            cures.push((point, Instr::control(Op::SWaitcntDepctr, wait.into())));
            state.wait(wait);
        }
        if separate {
            cures.push((point, Instr::control(Op::VNop, 0)));
            state.written_by_matrix = None;
        }
        if let Node::Instr(instr) = node {
            state.record(instr, registers, target.errata);
        }
    }
    program.insert(&cures);
}

fn is_vector_alu(op: Op) -> bool {
    matches!(op.class(), Class::VectorAlu | Class::Packed)
}

fn pairs_read_by_vector_unit(program: &Program, registers: &Assignment) -> RegisterSet {
    let mut pairs = RegisterSet::default();
    for node in &program.nodes {
        if let Node::Instr(instr) = node
            && is_vector_alu(instr.op)
        {
            let scalars = instr.src.iter().filter(|arg| arg.is_uniform()).filter_map(|&arg| registers.span(arg));
            scalars.for_each(|span| pairs.insert(span.pairs()));
        }
    }
    pairs
}

/// Writes that a later read could miss.
#[derive(Default)]
struct Outstanding {
    watched_pairs: RegisterSet,
    /// The registers behind each wait in [`Self::WAITS`].
    written: [RegisterSet; 4],
    /// All of the above, which is nearly always nothing.
    any_written: bool,
    /// The result of the last vector instruction, if that was a matrix instruction.
    written_by_matrix: Option<Span>,
}

impl Outstanding {
    const WAITS: [u16; 4] = [VECTOR_WROTE_VGPR, SCALAR_WROTE_SGPR, VECTOR_WROTE_SGPR, VECTOR_WROTE_VCC];

    fn wait_for(&self, matters: impl Fn(&RegisterSet) -> bool) -> u16 {
        if !self.any_written {
            return NO_DEPENDENCY;
        }
        let due = self.written.iter().zip(Self::WAITS).filter(|(written, _)| matters(written));
        due.fold(NO_DEPENDENCY, |all, (_, wait)| all & wait)
    }

    /// The wait that must precede `instr`, and whether a vector no-op must.
    fn needs(&self, instr: &Instr, registers: &Assignment) -> (u16, bool) {
        let sources = |count| instr.src.iter().take(count).filter_map(|&arg| registers.span(arg));
        let accumulator = || registers.span(instr.dst[0]).filter(|_| instr.op.reads_dst());
        let wait = self.wait_for(|written| sources(4).chain(accumulator()).any(|span| written.overlaps(span)));
        let feeds_factor =
            |result| instr.op.is_matrix() && sources(2).any(|span| RegisterSet::from(result).overlaps(span));
        (wait, self.written_by_matrix.is_some_and(feeds_factor))
    }

    fn needs_to_settle(&self) -> (u16, bool) {
        (self.wait_for(|written| !written.is_empty()), self.written_by_matrix.is_some())
    }

    fn wait(&mut self, wait: u16) {
        for (written, field) in self.written.iter_mut().zip(Self::WAITS) {
            if wait & field == wait {
                *written = RegisterSet::default();
            }
        }
        self.any_written = self.written.iter().any(|written| !written.is_empty());
    }

    fn record(&mut self, instr: &Instr, registers: &Assignment, errata: Errata) {
        let on_vector_unit = is_vector_alu(instr.op);
        if on_vector_unit {
            self.written_by_matrix =
                registers.span(instr.dst[0]).filter(|_| errata.matrix_operand_use && instr.op.is_matrix());
        }
        for span in instr.dst.iter().filter_map(|&arg| registers.span(arg)) {
            let watched = span.is_scalar() && self.watched_pairs.overlaps(span);
            let wait = match instr.op.class() {
                _ if errata.transcendental_use && instr.op == Op::VRcpIflagF32 => VECTOR_WROTE_VGPR,
                Class::ScalarAlu if watched => SCALAR_WROTE_SGPR,
                _ if watched && on_vector_unit && span == Span::VCC => VECTOR_WROTE_VCC,
                _ if watched && on_vector_unit => VECTOR_WROTE_SGPR,
                _ => continue,
            };
            let slot = self.written.iter_mut().zip(Self::WAITS).find(|&(_, field)| field == wait);
            slot.into_iter().for_each(|(written, _)| written.insert(span));
            self.any_written = true;
        }
    }
}
