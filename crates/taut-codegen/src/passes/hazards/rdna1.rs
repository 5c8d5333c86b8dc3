//! The errata of RDNA1, in which an instruction overtakes an earlier one of another unit.
//!
//! | After | Comes | Workaround | In LLVM |
//! |---|---|---|---|
//! | a vector memory or LDS access reads an SGPR or EXEC | a scalar write to it | any vector instruction, or `vm_vsrc` | `fixVMEMtoScalarWriteHazards` |
//! | a scalar load reads an SGPR | a vector write to it | any scalar arithmetic | `fixSMEMtoVectorWriteHazards` |
//! | anything but vector arithmetic reads EXEC | `v_cmpx` | a vector write of a mask, or `sa_sdst` | `fixVcmpxExecWARHazard` |
//! | an LDS access and a branch | a vector memory access, or the reverse | a wait for stores | `fixLdsBranchVmemWARHazard` |

use taut_isa::{Class, Op, Type};

use crate::ir::{Arg, Instr, Node, Program};
use crate::passes::assignment::Assignment;
use crate::passes::flow::{self, Tracker};
use crate::passes::register_set::RegisterSet;

/// The `s_waitcnt_depctr` that waits until vector memory accesses have read their sources.
const VM_VSRC: i32 = 0xff03;
/// The `s_waitcnt_depctr` that waits for the scalar unit's writes to SGPRs.
const SA_SDST: i32 = 0xff1e;
/// The field of `s_waitcnt` that counts scalar loads.
const LGKMCNT: i32 = 0x3f00;

/// The kinds of access, as bits.
const LDS: u8 = 1;
const MEMORY: u8 = 2;

pub fn resolve(program: &mut Program, registers: &Assignment) {
    if program.target.errata.rdna1 {
        flow::insert_where_needed(program, Hazards { registers, pending: Pending::default() });
    }
}

#[derive(Clone)]
struct Hazards<'a> {
    registers: &'a Assignment,
    pending: Pending,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Pending {
    read_by_vector_access: Option<RegisterSet>,
    read_by_scalar_load: Option<RegisterSet>,
    exec_was_read: bool,
    /// The kind of the last access.
    last_access: u8,
    /// The kind of the last access, if a branch has come since.
    access_before_branch: u8,
}

impl Tracker for Hazards<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let (before, ours, theirs) = (self.pending, &mut self.pending, other.pending);
        theirs.read_by_vector_access.inspect(|set| *ours.read_by_vector_access.get_or_insert_default() |= set);
        theirs.read_by_scalar_load.inspect(|set| *ours.read_by_scalar_load.get_or_insert_default() |= set);
        ours.exec_was_read |= theirs.exec_was_read;
        ours.last_access |= theirs.last_access;
        ours.access_before_branch |= theirs.access_before_branch;
        *ours != before
    }

    #[inline(always)]
    fn step(&mut self, node: &Node, insert: impl FnMut(Instr)) {
        match node {
            Node::Instr(instr) => match instr.op.class() {
                Class::VectorAlu | Class::Packed => self.vector_arithmetic(instr, insert),
                Class::ScalarAlu | Class::ScalarLoad => self.scalar(instr, insert),
                Class::ScalarControl if instr.op == Op::SWaitcnt && instr.imm & LGKMCNT == 0 => {
                    self.pending.read_by_scalar_load = None;
                }
                Class::ScalarControl => {}
                _ => self.vector_access(instr, insert),
            },
            Node::Branch(op, _) => {
                self.pending.access_before_branch |= self.pending.last_access;
                self.pending.exec_was_read |= reads_exec(&Instr::control(*op, 0));
            }
            Node::Label(_) | Node::Barrier | Node::Await(_) | Node::Drain => {}
        }
    }
}

impl Hazards<'_> {
    fn overwrites(&self, instr: &Instr, read: &Option<RegisterSet>) -> bool {
        read.as_ref().is_some_and(|read| self.registers.writes(instr).any(|span| read.overlaps(span)))
    }

    fn vector_arithmetic(&mut self, instr: &Instr, mut insert: impl FnMut(Instr)) {
        if self.overwrites(instr, &self.pending.read_by_scalar_load) {
            insert(Instr::new(Op::SMovB32, Arg::NULL, [0]));
            self.pending.read_by_scalar_load = None;
        }
        if self.pending.exec_was_read && instr.op.writes_exec() {
            insert(Instr::control(Op::SWaitcntDepctr, SA_SDST));
        }
        let is_kept_mask = |slot: usize| instr.op.dst_types()[slot] == Type::Mask && instr.dst[slot] != Arg::NULL;
        self.pending.exec_was_read &= !is_kept_mask(0) && !is_kept_mask(1);
        self.pending.read_by_vector_access = None;
    }

    fn scalar(&mut self, instr: &Instr, mut insert: impl FnMut(Instr)) {
        if self.overwrites(instr, &self.pending.read_by_vector_access) {
            insert(Instr::control(Op::SWaitcntDepctr, VM_VSRC));
            self.pending.read_by_vector_access = None;
        }
        self.pending.exec_was_read |= reads_exec(instr);
        if instr.op.class() == Class::ScalarLoad {
            add_scalar_sources(&mut self.pending.read_by_scalar_load, instr, self.registers);
        } else {
            self.pending.read_by_scalar_load = None;
        }
    }

    fn vector_access(&mut self, instr: &Instr, mut insert: impl FnMut(Instr)) {
        let kind = if instr.is_vector_memory() { MEMORY } else { LDS };
        if self.pending.access_before_branch & !kind != 0 {
            insert(Instr::new(Op::SWaitcntVscnt, Arg::NONE, [Arg::NULL]));
        }
        (self.pending.last_access, self.pending.access_before_branch) = (kind, 0);
        add_scalar_sources(&mut self.pending.read_by_vector_access, instr, self.registers);
        self.pending.exec_was_read = true;
    }
}

fn add_scalar_sources(read: &mut Option<RegisterSet>, instr: &Instr, registers: &Assignment) {
    let read = read.get_or_insert_default();
    registers.each_read(instr, |span| {
        if span.is_scalar() {
            read.insert(span);
        }
    });
}

fn reads_exec(instr: &Instr) -> bool {
    instr.read_parts().iter().any(|args| args.iter().any(|arg| matches!(*arg, Arg::EXEC)))
}
