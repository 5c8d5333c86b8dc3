//! A few instructions in, and the finished code beside them.

mod effects;
mod encodings;
mod errata;
mod force_waits;
mod listing;
mod switches;
mod validate;
mod wait_states;
mod waits;

use expect_test::{Expect, expect};
use taut_codegen::internals::*;
use taut_codegen::{DebugSwitches, Unfit, debug_switches};
use taut_isa::{Op, Target};

const VALIDATE: DebugSwitches = DebugSwitches { print: false, validate: true, force_waits: false };

fn build(target: &str, write: impl Fn(&Builder)) -> Program {
    let b = Builder::new(Target::named(target).unwrap(), 64);
    write(&b);
    b.finish()
}

/// Compares the disassembled machine code.
fn check(target: &str, write: impl Fn(&Builder), expected: Expect) {
    let mut program = build(target, write);
    let (code, _) = run_passes(&mut program, VALIDATE).unwrap();
    let (mut rest, mut text) = (&code.words[..], String::new());
    while !rest.is_empty() {
        let decoded = taut_isa::decode(rest, program.target).unwrap();
        text += &format!("{}\n", decoded.display(program.target));
        rest = &rest[decoded.words..];
    }
    expected.assert_eq(&text);
}

/// Compares the listing after the last pass, which shows where branches go.
fn check_listing(target: &str, write: impl Fn(&Builder), expected: Expect) {
    let mut program = build(target, write);
    let (_, registers) = run_passes(&mut program, VALIDATE).unwrap();
    expected.assert_eq(&Listing::new(&program, Some(&registers)).to_string());
}

/// Vector registers that hold a value from the start.
fn given(b: &Builder, first: u8, len: u32) -> Reg {
    b.input(File::Vector, len, first)
}

/// A buffer descriptor that is in `s[0:3]` from the start.
fn descriptor(b: &Builder) -> Reg {
    b.input(File::Scalar, 4, 0)
}

fn read_lds(b: &Builder) -> Reg {
    let word = b.vgprs(1);
    b.load(Data::whole(word), Place::lds(b.thread()));
    word
}

fn write_lds(b: &Builder, word: Reg) {
    b.store(Data::whole(word), Place::lds(b.thread()));
}

/// Loads a word through the descriptor, at the thread's index.
fn read_buffer(b: &Builder, descriptor: Reg) -> Reg {
    let word = b.vgprs(1);
    b.load(Data::whole(word), Place::buffer(descriptor, b.thread(), None));
    word
}

#[test]
fn a_large_workgroup_has_fewer_registers() {
    let attempt = |threads| {
        let b = Builder::new(Target::named("gfx1030").unwrap(), threads);
        let words: Vec<_> = (0..200).map(|_| b.zeros(1)).collect();
        words.into_iter().for_each(|word| write_lds(&b, word));
        compile(b, 0, |_| false).map(|kernel| kernel.vgprs)
    };
    assert_eq!(attempt(512), Ok(201));
    assert_eq!(attempt(1024), Err(Unfit::Resource { resource: "vector registers", needed: 201, available: 128 }));
}
