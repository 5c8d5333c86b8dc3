//! A few instructions in, and the finished code beside them.

mod errata;
mod wait_states;
mod waits;

use expect_test::Expect;
use taut_isa::Target;

use super::compile;
use crate::Unfit;
use crate::ir::{Builder, Data, Place, Reg};

fn check(target: &str, write: impl Fn(&Builder), expected: Expect) {
    let target = Target::named(target).unwrap();
    let b = Builder::new(target, 64);
    write(&b);
    let code = compile(b, 0, |_| false).unwrap().code;
    let (mut rest, mut text) = (&code[..], String::new());
    while !rest.is_empty() {
        let decoded = taut_isa::decode(rest, target).unwrap();
        text += &format!("{}\n", decoded.display(target));
        rest = &rest[decoded.words..];
    }
    expected.assert_eq(&text);
}

fn read_lds(b: &Builder) -> Reg {
    let word = b.vgprs(1);
    b.load(Data::whole(word), Place::lds(b.thread()));
    word
}

fn write_lds(b: &Builder, word: Reg) {
    b.store(Data::whole(word), Place::lds(b.thread()));
}

/// Through the descriptor, at the thread's index.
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
