//! Machine code cut into basic blocks, so that instructions can be added and removed.

use std::collections::{BTreeSet, HashMap};

use taut_isa::{Decoded, Family, Inst, Op, Target, decode};

/// One line of a [`Listing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// The start of the block with this number.
    Block(i32),
    /// An instruction that is there only to keep others apart: a wait, or an instruction that changes nothing.
    Guard(Inst),
    /// Any other instruction. A branch's `imm` is the number of a block.
    Work(Decoded),
}

/// A kernel's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing(pub Vec<Line>);

impl Listing {
    pub fn decode(code: &[u32], target: &Target) -> Self {
        let (mut placed, mut block_starts, mut next) = (Vec::new(), BTreeSet::from([0]), 0);
        while next < code.len() {
            let mut decoded = decode(&code[next..], target).unwrap_or_else(|error| panic!("{}: {error}", target.name));
            let start = next as i32;
            next += decoded.words;
            if decoded.inst.op.is_branch() {
                decoded.inst.imm += next as i32;
                block_starts.insert(decoded.inst.imm);
            }
            if decoded.inst.op.is_branch() || decoded.inst.op == Op::SEndpgm {
                block_starts.insert(next as i32);
            }
            placed
                .push((start, if is_guard(decoded.inst.op) { Line::Guard(decoded.inst) } else { Line::Work(decoded) }));
        }
        let with_label =
            |(start, line)| block_starts.contains(&start).then_some(Line::Block(start)).into_iter().chain([line]);
        Self(placed.into_iter().flat_map(with_label).collect())
    }

    /// The machine code, and the word at which each line starts.
    pub fn encode(&self, target: &Target) -> (Vec<u32>, Vec<usize>) {
        let (mut code, mut starts, mut blocks, mut branches) = (Vec::new(), Vec::new(), HashMap::new(), Vec::new());
        for line in &self.0 {
            starts.push(code.len());
            match *line {
                Line::Block(number) => _ = blocks.insert(number, code.len()),
                Line::Guard(inst) => taut_isa::encode(&inst, target, &mut code).unwrap(),
                Line::Work(Decoded { inst, .. }) if inst.op.is_branch() => {
                    taut_isa::encode(&Inst::new(inst.op), target, &mut code).unwrap();
                    branches.push((code.len(), inst.imm));
                }
                Line::Work(decoded) => code.extend(decoded.encode(target).unwrap()),
            }
        }
        for (next, block) in branches {
            code[next - 1] |= u32::from(blocks[&block].wrapping_sub(next) as u16);
        }
        (code, starts)
    }

    /// Each line that is no guard, by its index, with the guards just ahead of it.
    pub fn guarded(&self) -> impl Iterator<Item = (usize, &[Line])> {
        let mut start = 0;
        let unguarded = self.0.iter().enumerate().filter(|(_, line)| !matches!(line, Line::Guard(_)));
        unguarded.map(move |(index, _)| (index, &self.0[std::mem::replace(&mut start, index + 1)..index]))
    }
}

impl Line {
    pub fn text(&self, target: &Target) -> String {
        match self {
            Self::Block(number) => format!("bb.{number}:"),
            Self::Guard(inst) => inst.display(target).to_string(),
            Self::Work(decoded) => decoded.display(target).to_string(),
        }
    }
}

pub(super) fn is_guard(op: Op) -> bool {
    matches!(op, Op::SNop | Op::VNop) || op.mnemonic(Family::Gfx12).starts_with("s_wait")
}
