//! Turns a finished program into machine words, and points its branches at their labels.

use std::cell::RefCell;

use taut_isa::{Inst, Op, Operand, Target};

use super::assignment::Assignment;
use super::encodings::Encodings;
use super::listing::Listing;
use crate::ir::{Instr, Label, Node, Program};
use crate::kernel::Unfit;

thread_local! {
    static ENCODINGS: RefCell<Option<Encodings>> = const { RefCell::new(None) };
}

/// A program's machine code.
#[derive(Debug)]
pub struct Code {
    pub words: Vec<u32>,
    /// Where each marked instruction starts.
    pub marks: Vec<usize>,
}

pub fn encode(program: &Program, registers: &Assignment) -> Result<Code, Unfit> {
    let target = program.target;
    let mut code = Vec::with_capacity(2 * program.nodes.len());
    let (mut labels, mut branches, mut marks) = (vec![0; program.labels], Vec::new(), Vec::new());
    ENCODINGS.with_borrow_mut(|encodings| {
        encodings.take_if(|known| !known.is_for(target));
        let encodings = encodings.get_or_insert_with(|| Encodings::new(target));
        let mut nodes = program.nodes.iter().enumerate();
        while let Some((at, node)) = nodes.next() {
            let outcome = match *node {
                Node::Instr(ref first) if first.dual => {
                    let Some((_, Node::Instr(second))) = nodes.next() else { panic!("a pair has two instructions") };
                    encodings.append_pair([first, second], registers, &mut code)
                }
                Node::Instr(ref instr) => {
                    if instr.is_marked {
                        marks.push(code.len());
                    }
                    encodings.append(instr, registers, &mut code)
                }
                Node::Label(label) => {
                    labels[label.0] = code.len();
                    continue;
                }
                Node::Branch(op, label) => {
                    let outcome = encodings.append(&Instr::control(op, 0), registers, &mut code);
                    branches.push((code.len(), label));
                    outcome
                }
                Node::Barrier => barrier(target).try_for_each(|inst| taut_isa::encode(&inst, target, &mut code)),
                Node::Await(_) | Node::Drain => continue,
            };
            if let Err(error) = outcome {
                let last = at + usize::from(matches!(node, Node::Instr(Instr { dual: true, .. })));
                panic!("{}", Listing::new(program, None).blame("encode", last, &error));
            }
        }
    });
    if target.errata.rdna1 {
        pad_faulty_branches(&mut code, &mut labels, &mut marks, &mut branches, target);
    }
    for (next, label) in branches {
        let words = i16::try_from(labels[label.0] as isize - next as isize)
            .map_err(|_| Unfit::Shape("its code is too long for a branch to cross"))?;
        code[next - 1] |= u32::from(words.cast_unsigned());
    }
    Ok(Code { words: code, marks })
}

/// RDNA1 takes a branch wrongly if it skips exactly 0x3f words (LLVM's `offset-3f-bug`). A no-op after it makes that
/// 0x40, and may in turn give the distance to another. `branches` holds the word after each.
fn pad_faulty_branches(
    code: &mut Vec<u32>,
    labels: &mut [usize],
    marks: &mut [usize],
    branches: &mut [(usize, Label)],
    target: &Target,
) {
    const FAULTY_WORDS: usize = 0x3f;
    while let Some(&(gap, _)) = branches.iter().find(|&&(next, label)| labels[label.0] == next + FAULTY_WORDS) {
        taut_isa::encode(&Inst::new(Op::SNop), target, code).expect("every target has `s_nop`");
        code[gap..].rotate_right(1);
        labels.iter_mut().chain(&mut *marks).filter(|at| **at >= gap).for_each(|at| *at += 1);
        branches.iter_mut().filter(|(next, _)| *next > gap).for_each(|(next, _)| *next += 1);
    }
}

fn barrier(target: &Target) -> impl Iterator<Item = Inst> {
    const WORKGROUP: i8 = -1;
    let mut signal = Inst::new(Op::SBarrierSignal);
    signal.src[0] = Operand::Int(WORKGROUP);
    let wait = Inst { imm: WORKGROUP.into(), ..Inst::new(Op::SBarrierWait) };
    [Inst::new(Op::SBarrier), signal, wait].into_iter().filter(|inst| inst.op.exists_on(target))
}
