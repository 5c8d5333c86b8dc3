//! Adding to memory that other workgroups add to as well.
//!
//! Floats use compare-and-swap, as AMD's kernels for these targets do. RDNA2 has no float add, and the one that later
//! targets have does nothing to fine-grained host memory.

use taut_catalog::DataType;
use taut_isa::Op;

use super::numeric;
use crate::ir::{Arg, Builder, Data, Place, Reg, Test, Value};

/// One real number to add, in the lanes that pass the tests.
#[derive(Clone, Copy)]
pub struct Addition {
    pub amount: Reg,
    pub to: Place,
    pub inside: [Test; 2],
}

/// `lanes` are active before and after.
pub fn add(b: &Builder, kind: DataType, additions: &[Addition], lanes: Value<'_>) {
    const WORDS_IN_FLIGHT: u32 = 8;
    if kind == DataType::I32 {
        for addition in additions {
            b.masked(&addition.inside, || b.atomic(Op::GlobalAtomicAddU32, Arg::NONE, addition.to, addition.amount));
        }
    } else {
        let together = (WORDS_IN_FLIGHT / numeric::words(kind)) as usize;
        additions.chunks(together).for_each(|additions| swap_until_added(b, kind, additions, lanes));
    }
}

/// One addition's progress.
struct Attempt<'b> {
    addition: Addition,
    /// The new value, then the value that memory is believed to hold.
    exchange: Reg,
    /// The lanes that have not succeeded yet.
    pending: Value<'b>,
}

fn swap_until_added(b: &Builder, kind: DataType, additions: &[Addition], lanes: Value<'_>) {
    let words = numeric::words(kind);
    let (swap, keep_if_different) = match words {
        1 => (Op::GlobalAtomicCmpswapB32, Op::VCmpxNeU32),
        _ => (Op::GlobalAtomicCmpswapB64, Op::VCmpxNeU64),
    };
    let believed = |exchange: Reg| exchange.slice(words, words);
    let begin = |&addition| {
        let Addition { to, inside, .. } = addition;
        let exchange = b.vgprs(2 * words);
        inside.iter().for_each(|&test| b.restrict(test));
        // A stale value from a cache only costs another round.
        b.load(Data::whole(believed(exchange)), to);
        let pending = b.active_lanes();
        b.activate(lanes);
        Attempt { addition, exchange, pending }
    };
    let attempts: Vec<_> = additions.iter().map(begin).collect();

    b.repeat(|_| {
        let try_swap = |&Attempt { addition, exchange, pending }: &Attempt<'_>| {
            let found = b.vgprs(words);
            b.activate(pending);
            numeric::add(b, kind, exchange.slice(0, words), believed(exchange), addition.amount);
            b.atomic(swap, found.into(), addition.to, exchange);
            found
        };
        let found: Vec<_> = attempts.iter().map(try_swap).collect();
        for (attempt, found) in attempts.iter().zip(found) {
            b.activate(attempt.pending);
            b.op(keep_if_different, Arg::EXEC, (found, believed(attempt.exchange)));
            numeric::widen_into(b, believed(attempt.exchange), Data::whole(found), kind);
            attempt.pending.set(Arg::EXEC);
        }
        let pending = attempts.iter().map(|attempt| attempt.pending);
        pending.reduce(|any, more| any | more).expect("a chunk is not empty").is_not_zero()
    });
    b.activate(lanes);
}
