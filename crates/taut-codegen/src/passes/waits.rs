//! Inserts the waits for loads.
//!
//! Vector memory loads finish in order, as do LDS accesses, so each has a queue of what is in flight, and a wait says
//! how many of the newest entries may remain. Scalar loads finish in any order. An instruction waits for every load
//! into a register that it reads or writes; a barrier waits for the wave's LDS accesses and its loads straight into LDS,
//! which it does not do by itself.
//! Where paths meet, queues are merged from their newest ends.
//!
//! Before RDNA, stores join the queue of the loads. The rules are those of LLVM's `SIInsertWaitcnts`.

use taut_isa::{Target, WaitCounters};

use super::assignment::Assignment;
use super::counters::{COUNTERS, LDS, NO_WAIT, SCALAR, VECTOR, Wait, limits};
use super::flow::{self, Tracker};
use super::register_set::{RegisterSet, Span};
use crate::ir::{Access, Arg, Instr, Node, Path, Program};

pub fn insert(program: &mut Program, registers: &Assignment) {
    let (target, any) = (program.target, RegisterSet::default());
    let queues = limits(target).map(Queue::new);
    let start = InFlight { registers, target, queues, any, may_overlap: false, has_flat: false, awaited: None };
    flow::insert_where_needed(program, start);
}

#[derive(Clone)]
struct InFlight<'a> {
    registers: &'a Assignment,
    target: &'a Target,
    queues: [Queue; COUNTERS],
    /// Every register in the queues. Most operands miss it, and cost one test.
    any: RegisterSet,
    /// Whether a register may be in the queues twice, and so stay in `any` when one of its loads ends.
    may_overlap: bool,
    /// Whether a flat access is in flight. It is in two queues, and in the order of neither.
    has_flat: bool,
    /// The register of a [`Node::Await`], until the next wait for LDS.
    awaited: Option<Span>,
}

impl Tracker for InFlight<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        self.any |= &other.any;
        self.may_overlap = true;
        let brings_flat = other.has_flat && !self.has_flat;
        self.has_flat |= other.has_flat;
        let queues = self.queues.iter_mut().zip(&other.queues);
        queues.fold(brings_flat, |is_news, (ours, theirs)| ours.merge(theirs) | is_news)
    }

    #[inline(always)]
    fn step(&mut self, node: &Node, insert: impl FnMut(Instr)) {
        match node {
            Node::Instr(instr) => {
                if self.mentions_any(instr) {
                    self.wait(self.needed_before(instr), insert);
                }
                if let Some(access) = instr.memory() {
                    self.issue(instr, access);
                }
            }
            Node::Barrier => self.wait(self.needed_before_barrier(), insert),
            Node::Drain => self.wait(Wait::for_all(|counter| counter != SCALAR), insert),
            Node::Await(reg) => self.awaited = Some(self.registers.span_of(*reg)),
            Node::Label(_) | Node::Branch(..) => {}
        }
    }
}

impl InFlight<'_> {
    #[inline]
    fn mentions_any(&self, instr: &Instr) -> bool {
        let mut does = false;
        instr.each_register(
            #[inline(always)]
            |reg| does |= self.any.overlaps(self.registers.span_of(reg)),
        );
        does
    }

    #[inline(never)]
    fn needed_before(&self, instr: &Instr) -> Wait {
        let mut wait = Wait::NONE;
        instr.each_register(|reg| {
            let span = self.registers.span_of(reg);
            if self.any.overlaps(span) {
                for (counter, queue) in self.queues.iter().enumerate() {
                    let newer = queue.newer_than(span);
                    if newer < wait.0[counter] && (counter != VECTOR || !self.follows(instr, reg.into())) {
                        wait.0[counter] = newer;
                    }
                }
            }
        });
        wait
    }

    /// Whether the instruction only loads into `arg`, and is sure to do so after the vector loads in flight.
    fn follows(&self, instr: &Instr, arg: Arg) -> bool {
        self.target.caps.wait_counters != WaitCounters::Split
            && instr.memory().is_some_and(|access| access.path == Path::Vector)
            && instr.reads().all(|read| read != arg)
    }

    fn needed_before_barrier(&self) -> Wait {
        let drains = !self.target.caps.backs_off_barrier;
        let mut wait = Wait::for_all(|counter| (drains || counter == LDS) && self.queues[counter].is_busy);
        wait.0[VECTOR] = wait.0[VECTOR].min(self.queues[VECTOR].newer_than(Span::LDS));
        wait
    }

    fn wait(&mut self, Wait(mut counts): Wait, insert: impl FnMut(Instr)) {
        if Wait(counts) == Wait::NONE {
            return;
        }
        if let Some(awaited) = self.awaited.take_if(|_| counts[LDS] != NO_WAIT) {
            counts[LDS] = counts[LDS].min(self.queues[LDS].newer_than(awaited));
        }
        if std::mem::take(&mut self.has_flat) {
            (counts[VECTOR], counts[LDS]) = (0, 0);
        }
        // Where scalar loads share LDS's counter, its value says nothing until it is zero.
        let is_shared = self.target.caps.wait_counters != WaitCounters::Split;
        if is_shared && self.queues[SCALAR].is_busy && counts[LDS].min(counts[SCALAR]) != NO_WAIT {
            (counts[LDS], counts[SCALAR]) = (0, 0);
        }
        Wait(counts).instructions(self.target).for_each(insert);

        for (queue, count) in self.queues.iter_mut().zip(counts).filter(|&(_, count)| count != NO_WAIT) {
            queue.retire(count).for_each(|span| self.any.remove(span));
        }
        if std::mem::take(&mut self.may_overlap) {
            self.any = RegisterSet::default();
            for result in self.queues.iter().flat_map(|queue| &queue.results) {
                self.may_overlap |= self.any.overlaps(result.span);
                self.any.insert(result.span);
            }
        }
    }

    #[inline]
    fn issue(&mut self, instr: &Instr, access: Access) {
        let counters: &[usize] = match access.path {
            Path::Scalar => &[SCALAR],
            Path::Lds => &[LDS],
            // Such a store has a counter of its own, which nothing here needs.
            Path::Vector if !access.returns && self.target.caps.wait_counters != WaitCounters::Shared => return,
            Path::Vector => &[VECTOR],
            Path::Flat => &[VECTOR, LDS],
        };
        for &counter in counters {
            let queue = &mut self.queues[counter];
            (queue.newest, queue.is_busy) = (queue.newest + 1, true);
            let mut record = |span| {
                queue.results.push(Pending { span, number: queue.newest });
                self.may_overlap |= self.any.overlaps(span);
                self.any.insert(span);
            };
            self.registers.each_write(instr, &mut record);
            if instr.loads_to_lds() {
                record(Span::LDS);
            }
        }
        self.has_flat |= access.path == Path::Flat;
    }
}

/// The operations in flight on one counter.
#[derive(Clone)]
struct Queue {
    /// What they will write, oldest first.
    results: Vec<Pending>,
    /// The number of the newest. Only the differences between numbers mean anything.
    newest: i32,
    /// Whether there is any, with a result or without.
    is_busy: bool,
    /// The most operations that a wait can tell apart. Older ones count as the oldest of those.
    limit: usize,
}

#[derive(Clone, Copy)]
struct Pending {
    span: Span,
    /// The number of the operation that writes it.
    number: i32,
}

impl Queue {
    fn new(limit: usize) -> Self {
        Self { results: Vec::new(), newest: 0, is_busy: false, limit }
    }

    /// How many operations are newer than that of a result.
    #[inline]
    fn age(&self, result: &Pending) -> usize {
        ((self.newest - result.number) as usize).min(self.limit - 1)
    }

    /// How many operations are newer than the newest that writes `span`.
    #[inline]
    fn newer_than(&self, span: Span) -> usize {
        self.results.iter().rfind(|result| result.span.overlaps(span)).map_or(NO_WAIT, |result| self.age(result))
    }

    /// Leaves only the newest `count` operations, and gives what the others wrote.
    fn retire(&mut self, count: usize) -> impl Iterator<Item = Span> {
        self.is_busy &= count > 0;
        let done = self.results.iter().take_while(|result| self.age(result) >= count).count();
        self.results.drain(..done).map(|result| result.span)
    }

    /// Takes in another path's queue, and says whether any of it was new. Only a register's newest write counts:
    /// leaving out the older ones lets a loop that never waits settle at once.
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = other.is_busy && !self.is_busy;
        self.is_busy |= other.is_busy;
        let (mut as_new, mut unseen) = (RegisterSet::default(), self.results.len());
        let mut news = Vec::new();
        for theirs in other.results.iter().rev() {
            let age = other.age(theirs);
            while let Some(ours) = self.results[..unseen].last().filter(|ours| self.age(ours) <= age) {
                as_new.insert(ours.span);
                unseen -= 1;
            }
            if !as_new.contains(theirs.span) {
                as_new.insert(theirs.span);
                news.push(Pending { span: theirs.span, number: self.newest - age as i32 });
                changed = true;
            }
        }
        if !news.is_empty() {
            self.results.extend(news.into_iter().rev());
            self.results.sort_by_key(|result| result.number);
        }
        changed
    }
}
