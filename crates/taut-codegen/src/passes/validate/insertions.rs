//! A pass that inserts waits, or islands for branches, changes nothing else.

use std::iter::successors;

use taut_isa::Op::*;

use super::paths::Fault;
use crate::ir::{Arg, Instr, Label, Node, Program};

pub fn only_waits(before: &[Node], after: &[Node]) -> Result<(), Fault> {
    let (mut kept, mut is_inside_pair) = (0, false);
    for (at, node) in after.iter().enumerate() {
        let is_kept = match (before.get(kept), node) {
            (Some(Node::Instr(old)), Node::Instr(new)) => is_same(old, new) && (old.dual || !new.dual),
            (old, new) => old == Some(new),
        };
        let problem = match node {
            _ if is_kept => None,
            Node::Instr(instr) if is_wait(instr) => is_inside_pair.then_some("this stands inside a dual-issue pair"),
            _ => Some("this is neither a wait nor what the pass was given here"),
        };
        if let Some(problem) = problem {
            return Err(Fault { at, message: problem.into() });
        }
        kept += usize::from(is_kept);
        is_inside_pair = matches!(node, Node::Instr(Instr { dual: true, .. }));
    }
    all_kept(kept, before, after)
}

/// Equality but for pairing. It is spelt out, since the derived one calls a function for each array and for each operand.
#[inline]
fn is_same(old: &Instr, new: &Instr) -> bool {
    #[inline(always)]
    fn same(old: &Arg, new: &Arg) -> bool {
        match (old, new) {
            (Arg::Reg(old), Arg::Reg(new)) => old == new,
            (&Arg::NONE, &Arg::NONE) => true,
            _ => old == new,
        }
    }
    let Instr { op, dst: [a, b], src: [c, d, e, f], imm, mods, dual: _, is_marked: _ } = old;
    let ([g, h], [i, j, k, l]) = (&new.dst, &new.src);
    (op, imm, mods) == (&new.op, &new.imm, &new.mods)
        && same(a, g)
        && same(b, h)
        && same(c, i)
        && same(d, j)
        && same(e, k)
        && same(f, l)
}

pub fn only_relays(before: &[Node], program: &Program) -> Result<(), Fault> {
    let after = &program.nodes;
    let places = |nodes: &[Node]| {
        let mut places = vec![None; program.labels];
        for (at, node) in nodes.iter().enumerate() {
            if let Node::Label(label) = node {
                places[label.0] = Some(at);
            }
        }
        places
    };
    let (old_places, places) = (places(before), places(after));
    let hop = |label: &Label| match after.get(places[label.0].filter(|_| old_places[label.0].is_none())? + 1) {
        Some(&Node::Branch(SBranch, next)) => Some(next),
        _ => None,
    };
    let starts_island = |at| matches!(after.get(at), Some(Node::Label(label)) if old_places[label.0].is_none());
    let (mut kept, mut at) = (0, 0);
    while let Some(&node) = after.get(at) {
        match (before.get(kept), node) {
            // The jump over an island, which starts with a new label.
            (_, Node::Branch(SBranch, past)) if starts_island(at + 1) && places[past.0] > Some(at) => {
                at = places[past.0].unwrap_or(at);
            }
            (Some(&old), _) if old == node => kept += 1,
            (Some(&Node::Branch(old_op, goal)), Node::Branch(op, label))
                if op == old_op && successors(Some(label), hop).take(program.labels).last() == Some(goal) =>
            {
                kept += 1;
            }
            _ => {
                return Err(Fault { at, message: "this is neither an island nor what the pass was given here".into() });
            }
        }
        at += 1;
    }
    all_kept(kept, before, after)
}

fn all_kept(kept: usize, before: &[Node], after: &[Node]) -> Result<(), Fault> {
    let lost = || Fault { at: after.len().saturating_sub(1), message: "the end of the program is lost".into() };
    if kept == before.len() { Ok(()) } else { Err(lost()) }
}

/// Whether the instruction does nothing but take time.
fn is_wait(instr: &Instr) -> bool {
    match instr.op {
        SNop | VNop | SWaitcnt | SWaitcntDepctr | SWaitcntVscnt => true,
        SWaitLoadcnt | SWaitStorecnt | SWaitDscnt | SWaitKmcnt | SWaitLoadcntDscnt => true,
        op => op == SMovB32 && instr.dst[0] == Arg::NULL,
    }
}
