//! The remembered templates against the plain encoder, on random instructions.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use taut_codegen::internals::{Arg, Assignment, Encodings, File, Instr, Reg};
use taut_isa::{Decoded, Inst, Operand};

use crate::random::{samples, targets};

/// Each file is one tuple, so an offset is a physical register's number.
fn whole_files() -> Assignment {
    Assignment { starts: vec![0, 256, 512], vgprs: 256, agprs: 256, sgprs: 106 }
}

fn in_whole_files(Inst { op, dst, src, imm, mods }: Inst) -> Instr {
    let arg = |operand| match operand {
        Operand::Vgpr(offset) => Reg { file: File::Vector, tuple: 0, offset, len: 1 }.into(),
        Operand::Agpr(offset) => Reg { file: File::Accumulator, tuple: 1, offset, len: 1 }.into(),
        Operand::Sgpr(offset) => Reg { file: File::Scalar, tuple: 2, offset, len: 1 }.into(),
        fixed => Arg::Fixed(fixed),
    };
    Instr { dst: dst.map(arg), src: src.map(arg), imm, mods, ..Instr::control(op, 0) }
}

/// The instruction with some of its vector registers moved, all by one distance.
fn renumbered(mut inst: Inst, rng: &mut SmallRng) -> Inst {
    let distance = 1 << rng.random_range(0..8);
    for operand in inst.dst.iter_mut().chain(&mut inst.src) {
        if let Operand::Vgpr(number) | Operand::Agpr(number) = operand
            && rng.random()
        {
            *number = number.wrapping_add(distance);
        }
    }
    inst
}

/// A sample differs from the one before it in one thing, so a key that left that out would give the wrong words.
#[test]
fn what_is_remembered_changes_no_word_and_hides_no_fault() {
    let (rng, registers) = (&mut SmallRng::seed_from_u64(0), whole_files());
    for target in targets() {
        let mut encodings = Encodings::new(target);
        for sample in samples(target, 30) {
            for inst in [sample.inst, renumbered(sample.inst, rng), renumbered(sample.inst, rng), sample.inst] {
                let (instr, mut words) = (in_whole_files(inst), Vec::new());
                let outcome = match sample.partner.map(in_whole_files) {
                    Some(partner) => encodings.append_pair([&instr, &partner], &registers, &mut words),
                    None => encodings.append(&instr, &registers, &mut words),
                };
                let plain = Decoded { inst, partner: sample.partner, words: 0 }.encode(target);
                assert_eq!(outcome.map(|()| words), plain, "{inst:?} on {}", target.name);
            }
        }
    }
}
