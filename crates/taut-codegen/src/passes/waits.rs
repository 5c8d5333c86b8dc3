//! Inserts the waits for loads.
//!
//! Vector memory loads finish in order, as do LDS accesses, so each has a queue of what is in flight, and a wait says
//! how many of the newest entries may remain. Scalar loads finish in any order. An instruction waits for every load
//! into a register that it reads or writes; a barrier waits for the wave's LDS accesses, which it does not do by itself.
//! Where paths meet, queues are merged from their newest ends.
//!
//! Before RDNA, stores join the queue of the loads, and the counters are shorter.

use std::collections::VecDeque;

use taut_isa::{Class, Family, Feature, Op, Target};

use super::flow::{self, Tracker};
use super::register_set::{RegisterSet, Span};
use super::registers::Assignment;
use crate::ir::{Instr, Node, Program};

/// A counter's largest value means "do not wait". None has more bits than this one.
const NO_WAIT: usize = 63;
/// The same for a counter of four bits.
const SHORT_NO_WAIT: usize = 15;

pub fn insert(program: &mut Program, registers: &Assignment, target: &Target) {
    let ([memory, lds], none) = (counter_limits(target.family).map(Queue::new), RegisterSet::default());
    let start = InFlight { registers, target, memory, lds, scalar: none, any: none, has_flat: false, awaited: None };
    flow::insert_where_needed(program, start);
}

/// The largest values of the counters for vector memory and for LDS.
fn counter_limits(family: Family) -> [usize; 2] {
    match family {
        Family::Gfx8 => [SHORT_NO_WAIT, SHORT_NO_WAIT],
        Family::Gfx9 | Family::Gfx94 => [NO_WAIT, SHORT_NO_WAIT],
        Family::Gfx10 | Family::Gfx11 | Family::Gfx12 => [NO_WAIT, NO_WAIT],
    }
}

/// Whether a wave can leave a barrier to handle a fault of an access in flight. Where it cannot, LLVM leaves none.
pub fn can_back_off_barrier(target: &Target) -> bool {
    target.family >= Family::Gfx10 || target.has(Feature::Cdna2)
}

/// How many operations of each kind may still be in flight afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Wait {
    memory: usize,
    lds: usize,
    scalar: usize,
}

impl Wait {
    const NONE: Self = Self { memory: NO_WAIT, lds: NO_WAIT, scalar: NO_WAIT };

    fn instructions(self, family: Family) -> impl Iterator<Item = Instr> {
        const NO_EXPORT_WAIT: usize = 7;
        let [memory_limit, lds_limit] = counter_limits(family);
        let (memory, lds) = (self.memory.min(memory_limit), self.lds.min(lds_limit));
        let vector = match family {
            Family::Gfx8 | Family::Gfx9 | Family::Gfx94 | Family::Gfx10 => {
                Some((Op::SWaitcnt, (memory >> 4) << 14 | lds << 8 | NO_EXPORT_WAIT << 4 | memory & 15))
            }
            Family::Gfx11 => Some((Op::SWaitcnt, memory << 10 | lds << 4 | NO_EXPORT_WAIT)),
            Family::Gfx12 => match (memory, lds) {
                (NO_WAIT, NO_WAIT) => None,
                (_, NO_WAIT) => Some((Op::SWaitLoadcnt, memory)),
                (NO_WAIT, _) => Some((Op::SWaitDscnt, lds)),
                _ => Some((Op::SWaitLoadcntDscnt, memory << 8 | lds)),
            },
        };
        let scalar = (family == Family::Gfx12 && self.scalar == 0).then_some((Op::SWaitKmcnt, 0));
        vector.into_iter().chain(scalar).map(|(op, bits)| Instr::control(op, bits as i32))
    }
}

#[derive(Clone)]
struct InFlight<'a> {
    registers: &'a Assignment,
    target: &'a Target,
    memory: Queue,
    lds: Queue,
    scalar: RegisterSet,
    /// Every register above. Most operands miss it, and cost one test.
    any: RegisterSet,
    /// A flat access is in both queues, and in the order of neither.
    has_flat: bool,
    /// From a [`Node::Await`], until the next wait for LDS.
    awaited: Option<Span>,
}

impl Tracker for InFlight<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        self.any |= other.any;
        let brings_flat = other.has_flat && !self.has_flat;
        self.has_flat |= other.has_flat;
        self.memory.merge(&other.memory) | self.lds.merge(&other.lds) | self.scalar.absorb(&other.scalar) | brings_flat
    }

    fn step(&mut self, node: &Node, insert: impl FnMut(Instr)) {
        match node {
            Node::Instr(instr) => {
                self.wait(self.needed_before(instr), insert);
                self.issue(instr);
            }
            Node::Barrier => self.wait(self.needed_before_barrier(), insert),
            Node::Drain => self.wait(Wait { memory: 0, lds: 0, ..Wait::NONE }, insert),
            Node::Await(reg) => self.awaited = Some(self.registers.span_of(*reg)),
            Node::Label(_) | Node::Branch(..) => {}
        }
    }
}

impl InFlight<'_> {
    fn needed_before(&self, instr: &Instr) -> Wait {
        let mut wait = Wait::NONE;
        for (slot, arg) in instr.args().enumerate() {
            let Some(span) = self.registers.span(arg).filter(|&span| self.any.overlaps(span)) else { continue };
            // Before gfx12 loads also write their registers in order, so one may overwrite another's.
            let is_load = matches!(instr.op.class(), Class::Buffer | Class::Global);
            if !(slot == 0 && is_load && self.target.family < Family::Gfx12) {
                wait.memory = wait.memory.min(self.memory.newer_than(span));
            }
            wait.lds = wait.lds.min(self.lds.newer_than(span));
            if self.scalar.overlaps(span) {
                wait.scalar = 0;
            }
        }
        wait
    }

    fn needed_before_barrier(&self) -> Wait {
        let drains = !can_back_off_barrier(self.target);
        let zero_if = |is_needed| if is_needed { 0 } else { NO_WAIT };
        Wait {
            memory: zero_if(drains && !self.memory.entries.is_empty()),
            lds: zero_if(!self.lds.entries.is_empty()),
            scalar: zero_if(drains && !self.scalar.is_empty()),
        }
    }

    fn wait(&mut self, mut wait: Wait, insert: impl FnMut(Instr)) {
        if wait == Wait::NONE {
            return;
        }
        if let Some(awaited) = self.awaited.take_if(|_| wait.lds != NO_WAIT) {
            wait.lds = wait.lds.min(self.lds.newer_than(awaited));
        }
        if std::mem::take(&mut self.has_flat) {
            (wait.memory, wait.lds) = (0, 0);
        }
        // Before gfx12 scalar loads share LDS's counter, whose value then says nothing until it is zero.
        if self.target.family < Family::Gfx12 && !self.scalar.is_empty() && wait.lds.min(wait.scalar) != NO_WAIT {
            (wait.lds, wait.scalar) = (0, 0);
        }
        wait.instructions(self.target.family).for_each(insert);

        self.memory.entries.truncate(wait.memory);
        self.lds.entries.truncate(wait.lds);
        if wait.scalar == 0 {
            self.scalar = RegisterSet::default();
        }
        self.any = self.scalar;
        self.memory.entries.iter().chain(&self.lds.entries).for_each(|&entry| self.any |= entry);
    }

    fn issue(&mut self, instr: &Instr) {
        let written = || self.registers.span(instr.dst[0]).map(RegisterSet::from);
        match instr.op.class() {
            Class::Lds => self.lds.push(written().unwrap_or_default()),
            Class::ScalarLoad => self.scalar |= written().unwrap_or_default(),
            // On RDNA stores have a counter of their own, which nothing here needs.
            Class::Buffer | Class::Global if written().is_none() && self.target.family >= Family::Gfx10 => return,
            Class::Buffer | Class::Global => self.memory.push(written().unwrap_or_default()),
            Class::Flat => {
                self.memory.push(written().unwrap_or_default());
                self.lds.push(written().unwrap_or_default());
                self.has_flat = true;
            }
            _ => return,
        }
        self.any |= written().unwrap_or_default();
    }
}

/// The registers that each operation in flight will write, newest first.
#[derive(Clone)]
struct Queue {
    entries: VecDeque<RegisterSet>,
    /// The counter's largest value.
    limit: usize,
}

impl Queue {
    fn new(limit: usize) -> Self {
        Self { entries: VecDeque::new(), limit }
    }

    /// What is older than a wait can count joins the oldest entry that it can.
    fn push(&mut self, written: RegisterSet) {
        self.entries.push_front(written);
        if self.entries.len() > self.limit {
            let oldest = self.entries[self.limit];
            self.entries[self.limit - 1] |= oldest;
            self.entries.truncate(self.limit);
        }
    }

    /// How many entries are newer than the newest that writes `span`.
    fn newer_than(&self, span: Span) -> usize {
        self.entries.iter().position(|entry| entry.overlaps(span)).unwrap_or(NO_WAIT)
    }

    /// Only a register's newest entry counts. Leaving out the older ones lets a loop that never waits settle at once.
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = self.entries.is_empty() && !other.entries.is_empty();
        if changed {
            self.entries.push_back(RegisterSet::default());
        }
        let mut as_new = RegisterSet::default();
        for (age, written) in other.entries.iter().enumerate() {
            as_new |= self.entries.get(age).copied().unwrap_or_default();
            let news = written.without(&as_new);
            if !news.is_empty() {
                self.entries.resize(self.entries.len().max(age + 1), RegisterSet::default());
                self.entries[age] |= news;
                changed = true;
            }
        }
        changed
    }
}
