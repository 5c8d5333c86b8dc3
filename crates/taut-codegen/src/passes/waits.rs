//! Inserts the waits for loads.
//!
//! Vector memory loads finish in order, as do LDS accesses, so each has a queue of what is in flight, and a wait says
//! how many of the newest entries may remain. Scalar loads finish in any order. An instruction waits for every load
//! into a register that it reads or writes; a barrier waits for the wave's LDS accesses, which it does not do by itself.
//!
//! Where paths meet, queues are merged from their newest ends. The walk repeats until no loop's start learns more.

use std::collections::VecDeque;

use taut_isa::{Class, Family, Op, Target};

use super::register_set::{RegisterSet, Span};
use super::registers::Assignment;
use crate::ir::{Instr, Node, Program};

/// A counter's largest value means "do not wait".
const NO_WAIT: usize = 63;

pub fn insert(program: &mut Program, registers: &Assignment, target: &Target) {
    let mut at_labels = vec![InFlight::default(); program.labels];
    let waits = loop {
        if let Some(waits) = walk(program, registers, target, &mut at_labels) {
            break waits;
        }
    };
    program.insert(&waits);
}

/// The waits that the program needs, or `None` if a backward branch brought something new to its label.
fn walk(
    program: &Program,
    registers: &Assignment,
    target: &Target,
    at_labels: &mut [InFlight],
) -> Option<Vec<(usize, Instr)>> {
    let (mut waits, mut state) = (Vec::new(), InFlight::default());
    let (mut passed, mut settled) = (vec![false; at_labels.len()], true);
    for (point, node) in program.with_insertion_points() {
        let mut wait = Wait::NONE;
        match *node {
            Node::Instr(ref instr) => {
                instr.args().filter_map(|arg| registers.span(arg)).for_each(|span| state.require(span, &mut wait));
            }
            Node::Await(reg) => state.require(registers.span_of(reg), &mut wait),
            Node::Barrier if !state.lds.entries.is_empty() => wait.lds = 0,
            Node::Barrier => {}
            Node::Label(label) => {
                at_labels[label.0].merge(&state);
                state.clone_from(&at_labels[label.0]);
                passed[label.0] = true;
            }
            Node::Branch(op, label) => {
                settled &= !(at_labels[label.0].merge(&state) && passed[label.0]);
                if op == Op::SBranch {
                    state = InFlight::default();
                }
            }
        }
        if wait != Wait::NONE {
            state.retire(&mut wait, target);
            waits.extend(wait.instructions(target.family).map(|instr| (point, instr)));
        }
        if let Node::Instr(instr) = node {
            state.issue(instr, registers);
        }
    }
    settled.then_some(waits)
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
        let Self { memory, lds, scalar } = self;
        let vector = match family {
            Family::Gfx10 => Some((Op::SWaitcnt, (memory >> 4) << 14 | lds << 8 | NO_EXPORT_WAIT << 4 | memory & 15)),
            Family::Gfx11 => Some((Op::SWaitcnt, memory << 10 | lds << 4 | NO_EXPORT_WAIT)),
            Family::Gfx12 => match (memory, lds) {
                (NO_WAIT, NO_WAIT) => None,
                (_, NO_WAIT) => Some((Op::SWaitLoadcnt, memory)),
                (NO_WAIT, _) => Some((Op::SWaitDscnt, lds)),
                _ => Some((Op::SWaitLoadcntDscnt, memory << 8 | lds)),
            },
        };
        let scalar = (family == Family::Gfx12 && scalar == 0).then_some((Op::SWaitKmcnt, 0));
        vector.into_iter().chain(scalar).map(|(op, bits)| Instr::control(op, bits as i32))
    }
}

#[derive(Clone, Default)]
struct InFlight {
    memory: Queue,
    lds: Queue,
    scalar: RegisterSet,
    /// Every register above. Most operands miss it, and cost one test.
    any: RegisterSet,
}

impl InFlight {
    fn require(&self, span: Span, wait: &mut Wait) {
        if self.any.overlaps(span) {
            wait.memory = wait.memory.min(self.memory.newer_than(span));
            wait.lds = wait.lds.min(self.lds.newer_than(span));
            if self.scalar.overlaps(span) {
                wait.scalar = 0;
            }
        }
    }

    fn retire(&mut self, wait: &mut Wait, target: &Target) {
        // Before gfx12 scalar loads share LDS's counter, whose value then says nothing until it is zero.
        if target.family < Family::Gfx12 && !self.scalar.is_empty() && wait.lds.min(wait.scalar) != NO_WAIT {
            (wait.lds, wait.scalar) = (0, 0);
        }
        self.memory.entries.truncate(wait.memory);
        self.lds.entries.truncate(wait.lds);
        if wait.scalar == 0 {
            self.scalar = RegisterSet::default();
        }
        self.any = self.scalar;
        self.memory.entries.iter().chain(&self.lds.entries).for_each(|&entry| self.any |= entry);
    }

    fn issue(&mut self, instr: &Instr, registers: &Assignment) {
        let written = || registers.span(instr.dst[0]).map(RegisterSet::from);
        match instr.op.class() {
            Class::Lds => self.lds.push(written().unwrap_or_default()),
            Class::ScalarLoad => self.scalar |= written().unwrap_or_default(),
            // Stores have a counter of their own, which nothing here needs.
            Class::Buffer | Class::Global => written().into_iter().for_each(|set| self.memory.push(set)),
            _ => return,
        }
        self.any |= written().unwrap_or_default();
    }

    /// Whether anything was new.
    fn merge(&mut self, other: &Self) -> bool {
        let scalar_before = self.scalar;
        self.scalar |= other.scalar;
        self.any |= other.any;
        self.memory.merge(&other.memory) | self.lds.merge(&other.lds) | (self.scalar != scalar_before)
    }
}

/// The registers that each operation in flight will write, newest first.
#[derive(Clone, Default)]
struct Queue {
    entries: VecDeque<RegisterSet>,
}

impl Queue {
    /// What is older than a wait can count joins the oldest entry that it can.
    fn push(&mut self, written: RegisterSet) {
        self.entries.push_front(written);
        if self.entries.len() > NO_WAIT {
            let oldest = self.entries[NO_WAIT];
            self.entries[NO_WAIT - 1] |= oldest;
            self.entries.truncate(NO_WAIT);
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
