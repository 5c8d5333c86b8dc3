//! Turns a finished program into machine words, and points its branches at their labels.

use taut_isa::{Inst, Op, Operand, Target};

use super::registers::Assignment;
use crate::Unfit;
use crate::ir::{Instr, Label, Node, Program};

pub fn encode(program: &Program, registers: &Assignment, target: &Target) -> Result<Vec<u32>, Unfit> {
    let mut code = Vec::with_capacity(2 * program.nodes.len());
    let (mut labels, mut branches) = (vec![0; program.labels], Vec::new());
    let mut first_of_pair = None;
    for node in &program.nodes {
        match *node {
            Node::Instr(ref instr) if instr.dual => first_of_pair = Some(lower(instr, registers)),
            Node::Instr(ref instr) => append(&mut code, first_of_pair.take(), lower(instr, registers), target),
            Node::Label(label) => labels[label.0] = code.len(),
            Node::Branch(op, label) => {
                append(&mut code, None, Inst::new(op), target);
                branches.push((code.len(), label));
            }
            Node::Barrier => barrier(target).for_each(|inst| append(&mut code, None, inst, target)),
            Node::Await(_) | Node::Drain => {}
        }
    }
    if target.errata.rdna1 {
        pad_faulty_branches(&mut code, &mut labels, &mut branches, target);
    }
    for (next, label) in branches {
        let words = i16::try_from(labels[label.0] as isize - next as isize)
            .map_err(|_| Unfit::Shape("its code is too long for a branch to cross"))?;
        code[next - 1] |= u32::from(words.cast_unsigned());
    }
    Ok(code)
}

/// RDNA1 takes a branch wrongly if it skips exactly 0x3f words. A no-op after it makes that 0x40, and may in turn give
/// the distance to another. `branches` holds the word after each.
fn pad_faulty_branches(code: &mut Vec<u32>, labels: &mut [usize], branches: &mut [(usize, Label)], target: &Target) {
    const FAULTY_WORDS: usize = 0x3f;
    while let Some(&(gap, _)) = branches.iter().find(|&&(next, label)| labels[label.0] == next + FAULTY_WORDS) {
        append(code, None, Inst::new(Op::SNop), target);
        code[gap..].rotate_right(1);
        labels.iter_mut().filter(|at| **at >= gap).for_each(|at| *at += 1);
        branches.iter_mut().filter(|(next, _)| *next > gap).for_each(|(next, _)| *next += 1);
    }
}

fn lower(instr: &Instr, registers: &Assignment) -> Inst {
    let Instr { op, dst, src, imm, mods, .. } = *instr;
    Inst { op, dst: dst.map(|arg| registers.operand(arg)), src: src.map(|arg| registers.operand(arg)), imm, mods }
}

fn append(code: &mut Vec<u32>, first_of_pair: Option<Inst>, inst: Inst, target: &Target) {
    let encoded = match first_of_pair {
        Some(first) => taut_isa::encode_dual(&first, &inst, target, code),
        None => taut_isa::encode(&inst, target, code),
    };
    encoded.unwrap_or_else(|error| panic!("generated an instruction that {} cannot encode: {error}", target.name));
}

fn barrier(target: &Target) -> impl Iterator<Item = Inst> {
    const WORKGROUP: i8 = -1;
    let mut signal = Inst::new(Op::SBarrierSignal);
    signal.src[0] = Operand::Int(WORKGROUP);
    let wait = Inst { imm: WORKGROUP.into(), ..Inst::new(Op::SBarrierWait) };
    [Inst::new(Op::SBarrier), signal, wait].into_iter().filter(|inst| inst.op.exists_on(target))
}
