//! gfx11's erratum of dual issue: a pair whose first sources, or whose second ones, are VGPRs of the same parity can read
//! one of them stale (llvm-project 220348). Such a pair is issued as two instructions.
//!
//! Kernels lay out their registers so that the pairs of a main loop stay whole.

use taut_isa::Operand;

use crate::ir::{Arg, File, Node, Program};
use crate::passes::assignment::Assignment;

pub fn resolve(program: &mut Program, registers: &Assignment) {
    if !program.target.errata.dual_source_parity {
        return;
    }
    let parity = |arg: Arg| match arg {
        Arg::Reg(reg) if reg.file == File::Vector => Some(registers.number(reg) % 2),
        Arg::Fixed(Operand::Vgpr(number)) => Some(number % 2),
        _ => None,
    };
    for at in 1..program.nodes.len() {
        if let [Node::Instr(first), Node::Instr(second)] = &mut program.nodes[at - 1..=at]
            && first.dual
        {
            let clashes = |slot: usize| parity(first.src[slot]).is_some_and(|x| Some(x) == parity(second.src[slot]));
            first.dual = !clashes(0) && !clashes(1);
        }
    }
}
