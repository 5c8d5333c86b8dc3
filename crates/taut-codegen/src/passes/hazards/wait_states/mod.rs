//! Inserts the no-ops that GCN and CDNA need between an instruction and one that depends on it.
//!
//! Every instruction is one wait state, and `s_nop n` is n + 1. The walk keeps the few results that are still young
//! enough to matter. Where paths meet, each keeps its lowest age.

mod roles;
mod rules;

use taut_isa::Op;

use self::rules::{Cause, RuleSet, Rules, Use, Uses};
use crate::ir::{Instr, Node, Program};
use crate::passes::assignment::Assignment;
use crate::passes::flow::{self, Tracker};
use crate::passes::register_set::Span;

/// The most states in one `s_nop` on which all descriptions of the hardware agree.
const LONGEST_NOP: i8 = 8;

pub fn resolve(program: &mut Program, registers: &Assignment) {
    if let Some(rule_set) = RuleSet::of(program.target) {
        let start = Recent { registers, rules: Rules::of(rule_set), hazards: Vec::new(), delayed: Uses::default() };
        flow::insert_where_needed(program, start);
    }
}

#[derive(Clone, Copy)]
struct Hazard {
    span: Span,
    cause: Cause,
    op: Op,
    /// The wait states since the instruction, which are negative during a matrix instruction's passes.
    age: i8,
}

#[derive(Clone)]
struct Recent<'a> {
    registers: &'a Assignment,
    rules: &'a Rules,
    hazards: Vec<Hazard>,
    /// The uses that some hazard has a rule for. Most operands have another, and cost one test.
    delayed: Uses,
}

impl Tracker for Recent<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let known = self.hazards.len();
        self.delayed = self.delayed.or(other.delayed);
        for theirs in &other.hazards {
            let is_same = |ours: &&Hazard| (ours.span, ours.cause, ours.op) == (theirs.span, theirs.cause, theirs.op);
            if self.hazards.iter().filter(is_same).all(|ours| ours.age > theirs.age) {
                self.hazards.push(*theirs);
            }
        }
        self.hazards.len() > known
    }

    #[inline(always)]
    fn step(&mut self, node: &Node, mut insert: impl FnMut(Instr)) {
        match node {
            Node::Instr(instr) => {
                assert!(roles::is_covered(instr), "the wait states of {instr:?} are not known");
                let states = self.needed_before(instr);
                let mut left = states;
                while left > 0 {
                    insert(Instr::control(Op::SNop, i32::from(left.min(LONGEST_NOP)) - 1));
                    left -= LONGEST_NOP;
                }
                self.pass(states + 1);
                self.record(instr);
            }
            Node::Branch(..) | Node::Barrier => self.pass(1),
            Node::Label(_) | Node::Await(_) | Node::Drain => {}
        }
    }
}

impl Recent<'_> {
    #[inline(always)]
    fn needed_before(&self, instr: &Instr) -> i8 {
        let mut states = 0;
        if !self.delayed.is_empty() {
            roles::uses(
                instr,
                #[inline(always)]
                |arg, use_, accumulates| {
                    let may_wait = self.delayed.has(use_) || accumulates && self.delayed.has(Use::Chain);
                    let Some(span) = may_wait.then(|| self.registers.span(*arg)).flatten() else { return };
                    for hazard in self.hazards.iter().filter(|hazard| hazard.span.overlaps(span)) {
                        let is_chain = accumulates && (hazard.op, hazard.span) == (instr.op, span);
                        let needed = self.rules.between(hazard.cause, if is_chain { Use::Chain } else { use_ });
                        states = states.max(needed - hazard.age);
                    }
                },
            );
        }
        states
    }

    #[inline]
    fn pass(&mut self, states: i8) {
        let (mut kept, mut delayed) = (0, Uses::default());
        for index in 0..self.hazards.len() {
            let hazard = Hazard { age: self.hazards[index].age + states, ..self.hazards[index] };
            if hazard.age < self.rules.longest(hazard.cause) {
                (self.hazards[kept], delayed) = (hazard, delayed.or(self.rules.delayed(hazard.cause)));
                kept += 1;
            }
        }
        self.hazards.truncate(kept);
        self.delayed = delayed;
    }

    #[inline(always)]
    fn record(&mut self, instr: &Instr) {
        if let Some(cause) = roles::cause_for_previous(instr.op) {
            for index in 0..self.hazards.len() {
                if let previous @ Hazard { cause: Cause::VectorResult, age: 1, .. } = self.hazards[index] {
                    self.add(Hazard { cause, ..previous });
                }
            }
        }
        roles::causes(instr, self.registers, self.rules.rule_set, |span, cause, passes| {
            self.add(Hazard { span, cause, op: instr.op, age: -passes });
        });
    }

    #[inline(always)]
    fn add(&mut self, hazard: Hazard) {
        if hazard.age < self.rules.longest(hazard.cause) {
            self.hazards.push(hazard);
            self.delayed = self.delayed.or(self.rules.delayed(hazard.cause));
        }
    }
}
