//! Breaks the runs of memory accesses that could not be repeated.
//!
//! With XNACK on, a page fault replays a whole run of scalar accesses, or of vector accesses. So none in a run may
//! overwrite a register that the run reads, and no store may follow a load, which might have read the same address.
//! Our code runs in either mode.

use taut_isa::{Class, Feature, Op, Target};

use super::is_vector_memory;
use crate::ir::{Arg, Instr, Node, Program};
use crate::passes::flow::{self, Tracker};
use crate::passes::register_set::RegisterSet;
use crate::passes::registers::Assignment;

pub fn resolve(program: &mut Program, registers: &Assignment, target: &Target) {
    if target.has(Feature::Xnack) {
        flow::insert_where_needed(program, Clauses { registers, scalar: None, vector: None });
    }
}

/// The runs that the next access would continue. Only where paths meet can there be both.
#[derive(Clone)]
struct Clauses<'a> {
    registers: &'a Assignment,
    scalar: Option<Clause>,
    vector: Option<Clause>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Clause {
    read: RegisterSet,
    written: RegisterSet,
}

impl Clause {
    fn of(instr: &Instr, registers: &Assignment) -> Self {
        let mut clause = Self::default();
        let sources = instr.src.into_iter().chain(instr.op.reads_dst().then_some(instr.dst[0]));
        sources.filter_map(|arg| registers.span(arg)).for_each(|span| clause.read.insert(span));
        registers.span(instr.dst[0]).into_iter().for_each(|span| clause.written.insert(span));
        clause
    }

    fn joined(mut self, other: Self) -> Self {
        self.read |= other.read;
        self.written |= other.written;
        self
    }
}

impl Tracker for Clauses<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let merge = |ours: &mut Option<Clause>, theirs: Option<Clause>| {
            let both = ours.iter().copied().chain(theirs).reduce(Clause::joined);
            std::mem::replace(ours, both) != both
        };
        merge(&mut self.scalar, other.scalar) | merge(&mut self.vector, other.vector)
    }

    fn step(&mut self, node: &Node, mut insert: impl FnMut(Instr)) {
        let (instr, run, other_run) = match node {
            Node::Instr(instr) if is_vector_memory(instr.op) => (instr, &mut self.vector, &mut self.scalar),
            Node::Instr(instr) if instr.op.class() == Class::ScalarLoad => (instr, &mut self.scalar, &mut self.vector),
            Node::Instr(_) | Node::Branch(..) | Node::Barrier => return (self.scalar, self.vector) = (None, None),
            Node::Label(_) | Node::Await(_) | Node::Drain => return,
        };
        let stores = instr.dst[0] == Arg::NONE || instr.op.is_atomic();
        let alone = Clause::of(instr, self.registers);
        let longer = run.filter(|run| !stores || run.written.is_empty()).map(|run| run.joined(alone));
        let longer = longer.filter(|run| !run.read.intersects(&run.written));
        if run.is_some() && longer.is_none() {
            insert(Instr::control(Op::SNop, 0));
        }
        (*run, *other_run) = (Some(longer.unwrap_or(alone)), None);
    }
}
