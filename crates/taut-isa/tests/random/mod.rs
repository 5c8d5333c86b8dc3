//! Random instructions, for the tests of this crate, of the generator and of the conformance suite.
//!
//! A walk starts from any form of an operation that encodes, then changes one thing at a time and keeps what still
//! encodes. So it knows no rule of its own, and it meets each rule from both sides.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use taut_isa::{
    Decoded, Dpp, Extension, Fault, InlineFloat, Inst, Op, Operand, Part, Sdwa, Slot, Target, Type, UnusedBits,
};

/// One target for each distinct set of instructions.
pub fn targets() -> [&'static Target; 11] {
    ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201"]
        .map(|name| Target::find(name).unwrap())
}

/// An instruction or a pair, and what the encoder made of it.
pub struct Sample {
    pub inst: Inst,
    pub partner: Option<Inst>,
    pub words: Result<Vec<u32>, Fault>,
}

impl Sample {
    fn new(inst: Inst, partner: Option<Inst>, target: &Target) -> Self {
        let words = Decoded { inst, partner, words: 0 }.encode(target).map_err(|error| error.fault);
        Self { inst, partner, words }
    }
}

/// A walk of `steps` for every operation that the target has, and for every pair that it can issue as one.
pub fn samples(target: &Target, steps: usize) -> Vec<Sample> {
    let rng = &mut SmallRng::seed_from_u64(target.elf_machine.into());
    let (mut samples, mut like) = (Vec::new(), Inst::new(Op::SNop));
    for op in Op::all().filter(|op| op.exists_on(target)) {
        // Neighbouring rows mostly take the same operands, which spares the search for any that encode.
        let first = Sample::new(Inst { dst: like.dst, src: like.src, ..Inst::new(op) }, None, target);
        let first = if first.words.is_ok() { first } else { search(op, None, target, rng) };
        like = first.inst;
        samples.extend(walk(first, target, steps, rng));
    }
    let mut mov = Inst::new(Op::VMovB32);
    (mov.dst[0], mov.src[0]) = (Operand::Vgpr(0), Operand::Int(0));
    let may_pair = |x, y| Sample::new(x, Some(y), target).words != Err(Fault::NotDual);
    for y in Op::all().filter(|&y| may_pair(mov, Inst::new(y))) {
        for x in Op::all().filter(|&x| may_pair(Inst::new(x), mov)) {
            samples.extend(walk(search(x, Some(y), target, rng), target, steps / 4, rng));
        }
    }
    samples
}

fn search(op: Op, partner: Option<Op>, target: &Target, rng: &mut SmallRng) -> Sample {
    let start = |rng: &mut _| Sample::new(guess(op, rng), partner.map(|op| guess(op, rng)), target);
    let first = (0..1_000_000).map(|_| start(rng)).find(|sample| sample.words.is_ok());
    first.unwrap_or_else(|| panic!("no form of {op:?} {partner:?} encodes for {}", target.name))
}

fn walk(first: Sample, target: &Target, steps: usize, rng: &mut SmallRng) -> Vec<Sample> {
    let (mut inst, mut partner) = (first.inst, first.partner);
    let mut samples = vec![first];
    for _ in 0..steps {
        let (mut x, mut y) = (inst, partner);
        change(y.as_mut().filter(|_| rng.random()).unwrap_or(&mut x), rng);
        let sample = Sample::new(x, y, target);
        if sample.words.is_ok() {
            (inst, partner) = (x, y);
        }
        samples.push(sample);
    }
    samples
}

fn guess(op: Op, rng: &mut SmallRng) -> Inst {
    use Operand::*;
    let mut inst = Inst::new(op);
    for (slot, ty) in Slot::ALL.into_iter().zip(op.dst_types().into_iter().chain(op.src_types())) {
        let (vgpr, agpr) = (Vgpr(rng.random_range(0..64)), Agpr(rng.random_range(0..64)));
        inst[slot] = match ty {
            Type::None => None,
            Type::Mask => *[VccLo, ExecLo].choose(rng).unwrap(),
            _ => *[vgpr, vgpr, agpr, Sgpr(8), Literal(0x1234), Int(1), None, Null].choose(rng).unwrap(),
        };
    }
    inst
}

fn change(inst: &mut Inst, rng: &mut SmallRng) {
    let bit = 1 << rng.random_range(0..4);
    let mods = &mut inst.mods;
    match rng.random_range(0..32) {
        0 => mods.neg ^= bit,
        1 => mods.abs ^= bit,
        2 | 3 => mods.op_sel ^= bit,
        4 => mods.op_sel_hi ^= bit,
        5 | 6 => mods.cache ^= 1 << rng.random_range(0..6),
        7 => mods.clamp ^= true,
        8 => mods.omod = rng.random_range(0..5),
        9 => mods.long ^= true,
        10 | 11 => mods.extension = extension(rng),
        12 | 13 => *mods = Inst::new(inst.op).mods,
        14..=16 => inst.imm = immediate(rng),
        17 => inst.dst[0] = inst.src[1],
        _ => inst[*Slot::ALL.choose(rng).unwrap()] = operand(rng),
    }
}

/// Any number, or one at the edge of some field.
fn immediate(rng: &mut SmallRng) -> i32 {
    let edge = 1 << rng.random_range(0..25);
    *[0, edge, edge - 1, -edge, -edge - 1, rng.random_range(0..edge)].choose(rng).unwrap()
}

fn operand(rng: &mut SmallRng) -> Operand {
    use Operand::*;
    match rng.random_range(0..16) {
        0..=3 => Vgpr(rng.random()),
        4 => *[Vgpr(rng.random()), Agpr(rng.random())].choose(rng).unwrap(),
        5 | 6 => Sgpr(rng.random_range(0..108)),
        7 => Sgpr(4 * rng.random_range(0..28)),
        8 => Ttmp(rng.random_range(0..17)),
        9 => Int(rng.random_range(-17..=65)),
        10 => Float(*InlineFloat::ALL.choose(rng).unwrap()),
        11 => Literal(*[0x1234, 5, 0x3f80_0000, rng.random::<u16>().into(), rng.random()].choose(rng).unwrap()),
        12 => *[None, Null].choose(rng).unwrap(),
        13 => VccLo,
        14 => *[VccHi, ExecLo, ExecHi, M0].choose(rng).unwrap(),
        _ => *[Scc, Vccz, Execz, SharedBase, SharedLimit, PrivateBase, PrivateLimit].choose(rng).unwrap(),
    }
}

fn extension(rng: &mut SmallRng) -> Extension {
    let part = |rng: &mut SmallRng| if rng.random() { Part::Dword } else { *Part::ALL.choose(rng).unwrap() };
    match rng.random_range(0..4) {
        0 => Extension::Dpp8 { lanes: rng.random_range(0..1 << 24), fetch_inactive: rng.random() },
        1 => Extension::Dpp(Dpp {
            control: rng.random_range(0xe0..0x178),
            row_mask: rng.random_range(0..16),
            bank_mask: rng.random_range(0..16),
            bound_control: rng.random(),
            fetch_inactive: rng.random(),
        }),
        _ => Extension::Sdwa(Sdwa {
            dst: part(rng),
            unused: if rng.random() { UnusedBits::Zero } else { *UnusedBits::ALL.choose(rng).unwrap() },
            src: [part(rng), part(rng)],
            sign_extend: [rng.random_ratio(1, 4), rng.random_ratio(1, 4)],
        }),
    }
}
