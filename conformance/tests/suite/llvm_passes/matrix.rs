//! After every MFMA of every target, the emulator asks for just as many wait states as LLVM.

use taut_conformance::sample;
use taut_isa::{Feature, Inst, Op, Operand, Target};

use super::sequence::{Judgement, judge};
use super::{GCN, targets};

/// Where the first instruction has its result and its addend, and the second its result.
const RESULT: u8 = 32;
const ADDEND: u8 = 64;
const SECOND_RESULT: u8 = 96;

/// One of each kind that the rules tell apart as the second instruction.
const FOLLOWERS: [Op; 5] = [
    Op::VMfmaF3216x16x4F32,
    Op::VMfmaF3216x16x16F16,
    Op::VSmfmacF3216x16x32F16,
    Op::VMfmaF644x4x44bF64,
    Op::VMfmaF6416x16x4F64,
];

fn sum_register(number: u8, target: &Target) -> Operand {
    if target.has(Feature::Cdna2) { Operand::Vgpr(number) } else { Operand::Agpr(number) }
}

/// A sparse instruction has no addend but its result.
fn mfma(op: Op, result: u8, a: Operand, addend: u8, target: &Target) -> String {
    let [result, addend] = [result, addend].map(|number| sum_register(number, target));
    let (result, third) = if op.reads_dst() { (addend, Operand::Vgpr(0)) } else { (result, addend) };
    let (dst, src) = ([result, Operand::None], [a, Operand::Vgpr(16), third, Operand::None]);
    Inst { dst, src, ..Inst::new(op) }.display(target).to_string()
}

/// Each way to read or overwrite the registers of `first`.
fn sequences(first: Op, target: &Target) -> Vec<String> {
    let a = Operand::Vgpr(8);
    let mut seconds = Vec::new();
    for number in [RESULT, ADDEND] {
        seconds.extend(match sum_register(number, target) {
            Operand::Agpr(_) => {
                vec![format!("v_accvgpr_read_b32 v4, a{number}"), format!("v_accvgpr_write_b32 a{number}, 0")]
            }
            _ => vec![
                format!("v_mov_b32 v4, v{number}"),
                format!("v_mov_b32 v{number}, 0"),
                format!("ds_write_b32 v0, v{number}"),
                format!("ds_read_b32 v{number}, v0"),
            ],
        });
    }
    for op in FOLLOWERS.into_iter().filter(|op| op.exists_on(target)).chain([first]) {
        seconds.push(mfma(op, SECOND_RESULT, sum_register(RESULT, target), SECOND_RESULT, target));
        seconds.extend([RESULT, RESULT - 2].map(|addend| mfma(op, SECOND_RESULT, a, addend, target)));
    }
    let first = mfma(first, RESULT, a, if first.reads_dst() { RESULT } else { ADDEND }, target);
    seconds.iter().map(|second| format!("{first}; {second}")).collect()
}

#[test]
fn the_emulator_wants_as_many_states_after_an_mfma_as_llvm() {
    let (mut wrong, mut guarded) = (Vec::new(), 0);
    for (turn, target) in targets(&GCN).into_iter().filter(|target| target.has(Feature::Mfma)).enumerate() {
        let all = Op::all().filter(|op| op.is_mfma() && op.exists_on(target)).flat_map(|op| sequences(op, target));
        let sequences: Vec<_> = sample(all, 7, turn).collect();
        let Some(judgements) = judge(&Vec::from_iter(sequences.iter().map(String::as_str)), target) else { return };
        for (sequence, Judgement { verdict, added }) in sequences.iter().zip(judgements) {
            match verdict {
                Ok('x') => guarded += 1,
                Ok('.') => {}
                _ => wrong.push(format!("{}: {verdict:?}: {sequence}; LLVM adds {added:?}", target.name)),
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("{guarded} pairs need wait states");
    assert!(guarded > 200);
}
