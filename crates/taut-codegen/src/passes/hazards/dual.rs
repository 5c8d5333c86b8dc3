//! gfx11's erratum of dual issue: a pair whose first sources, or whose second ones, are VGPRs of the same parity can read
//! one of them stale (llvm-project 220348). Such a pair is issued as two instructions.
//!
//! Kernels lay out their registers so that the pairs of a main loop stay whole.

use taut_isa::{Operand, Target};

use crate::ir::{Node, Program};
use crate::passes::registers::Assignment;

pub fn resolve(program: &mut Program, registers: &Assignment, target: &Target) {
    if !target.errata.dual_source_parity {
        return;
    }
    let parity = |arg| if let Operand::Vgpr(number) = registers.operand(arg) { Some(number % 2) } else { None };
    for at in 1..program.nodes.len() {
        if let [Node::Instr(first), Node::Instr(second)] = &mut program.nodes[at - 1..=at]
            && first.dual
        {
            let mut sources = first.src[..2].iter().zip(&second.src).map(|(&x, &y)| (parity(x), parity(y)));
            first.dual = sources.all(|(x, y)| x.is_none() || x != y);
        }
    }
}
