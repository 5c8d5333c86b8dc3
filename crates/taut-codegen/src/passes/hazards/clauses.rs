//! Breaks the soft clauses that could not be replayed (LLVM's `checkSoftClauseHazards`).
//!
//! With XNACK on, a page fault replays a whole clause: a run of scalar accesses, or of vector ones. So none in a run may
//! overwrite a register that the run reads, and no store may follow a load, which might have read the same address.
//! Our code runs in either mode.

use taut_isa::{Feature, Op};

use crate::ir::{Access, Instr, Node, Path, Program};
use crate::passes::assignment::Assignment;
use crate::passes::flow::{self, Tracker};
use crate::passes::register_set::RegisterSet;

pub fn resolve(program: &mut Program, registers: &Assignment) {
    if program.target.has(Feature::Xnack) {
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

#[derive(Clone, Copy, Default)]
struct Clause {
    read: RegisterSet,
    written: RegisterSet,
}

impl Clause {
    /// Takes in another's registers, and says whether any was new.
    fn absorb(&mut self, other: &Self) -> bool {
        self.read.absorb(&other.read) | self.written.absorb(&other.written)
    }

    fn add(&mut self, instr: &Instr, registers: &Assignment) {
        registers.each_read(instr, |span| self.read.insert(span));
        registers.each_write(instr, |span| self.written.insert(span));
    }
}

impl Tracker for Clauses<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let merge = |ours: &mut Option<Clause>, theirs: &Option<Clause>| {
            theirs.as_ref().is_some_and(|theirs| ours.is_none() | ours.get_or_insert_default().absorb(theirs))
        };
        merge(&mut self.scalar, &other.scalar) | merge(&mut self.vector, &other.vector)
    }

    #[inline(always)]
    fn step(&mut self, node: &Node, insert: impl FnMut(Instr)) {
        match node {
            Node::Instr(instr) => match instr.memory() {
                Some(access) if access.path != Path::Lds => self.access(instr, access, insert),
                _ => (self.scalar, self.vector) = (None, None),
            },
            Node::Branch(..) | Node::Barrier => (self.scalar, self.vector) = (None, None),
            Node::Label(_) | Node::Await(_) | Node::Drain => {}
        }
    }
}

impl Clauses<'_> {
    #[inline(never)]
    fn access(&mut self, instr: &Instr, access: Access, mut insert: impl FnMut(Instr)) {
        let (run, other_run) = match access.path {
            Path::Scalar => (&mut self.scalar, &mut self.vector),
            _ => (&mut self.vector, &mut self.scalar),
        };
        *other_run = None;
        if let Some(run) = run {
            let stores_after_load = access.writes.is_some() && !run.written.is_empty();
            run.add(instr, self.registers);
            if !stores_after_load && !run.read.intersects(&run.written) {
                return;
            }
            insert(Instr::control(Op::SNop, 0));
        }
        run.insert(Clause::default()).add(instr, self.registers);
    }
}
