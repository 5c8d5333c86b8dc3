//! Walks a program along its control flow, for passes that insert instructions according to what came before.
//!
//! Where paths meet, their states are merged. A loop is walked again until its backward branch brings nothing new.

use taut_isa::Op;

use crate::ir::{Instr, Node, Program};

/// What a pass remembers of the path so far.
pub trait Tracker: Clone {
    /// Takes in what another path brings, and says whether any of it was new.
    fn merge(&mut self, other: &Self) -> bool;

    /// Passes over a node other than a label, after calling `insert` with whatever must precede it.
    fn step(&mut self, node: &Node, insert: impl FnMut(Instr));
}

pub fn insert_where_needed<T: Tracker>(program: &mut Program, start: T) {
    let nodes = &program.nodes;
    let (mut at_labels, mut positions) = (vec![start.clone(); program.labels], vec![None; program.labels]);
    let (mut state, mut additions, mut at) = (start.clone(), Vec::new(), 0);
    loop {
        // Nearly every node is an instruction, and in a loop of their own they need no further test.
        while let Some(node @ Node::Instr(_)) = nodes.get(at) {
            let is_second_of_pair = || at > 0 && matches!(nodes[at - 1], Node::Instr(Instr { dual: true, .. }));
            state.step(node, |instr| additions.push((at - usize::from(is_second_of_pair()), instr)));
            at += 1;
        }
        let Some(node) = nodes.get(at) else { break };
        match *node {
            Node::Label(label) => {
                at_labels[label.0].merge(&state);
                state.clone_from(&at_labels[label.0]);
                positions[label.0] = Some(at);
            }
            Node::Branch(op, label) => {
                state.step(node, |instr| additions.push((at, instr)));
                let is_news = at_labels[label.0].merge(&state);
                if let Some(loop_start) = positions[label.0].filter(|&position| is_news && position < at) {
                    additions.truncate(additions.partition_point(|&(before, _)| before < loop_start));
                    at = loop_start;
                    continue;
                }
                if op == Op::SBranch {
                    state.clone_from(&start);
                }
            }
            _ => state.step(node, |instr| additions.push((at, instr))),
        }
        at += 1;
    }
    program.insert(&additions);
}
