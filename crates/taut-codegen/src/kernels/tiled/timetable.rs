//! When, among a step's math instructions, everything else is done.

use std::ops::Range;

use super::Tile;
use super::plan::Plan;

#[derive(Clone, Copy)]
pub enum Chore {
    /// Moves the walk on.
    Advance,
    /// Writes one of a stager's blocks to the next step's buffer.
    Write {
        stager: usize,
        block: usize,
    },
    /// Loads the successor of a block that has been written.
    Load {
        stager: usize,
        block: usize,
    },
    Barrier,
    /// Asks for one wait for all of a slice's fragments.
    AwaitSlice(u32),
    /// Reads a tuple of a stager's fragments. The slices after the last are the next step's.
    Read {
        slice: u32,
        stager: usize,
        tuple: usize,
    },
    /// Replaces a streamed fragment that has been used with that of two steps on.
    Stream {
        slice: u32,
        tuple: usize,
    },
    /// The same for a sparse fragment's positions.
    Position {
        slice: u32,
        fragment: usize,
    },
}

/// A step's chores, each with the number of math instructions that go before it.
pub fn of_step(tile: &Tile<'_, '_>) -> Vec<(usize, Chore)> {
    let plan = tile.plan;
    let (slices, per_slice) = (plan.slices(), plan.products.len());
    let ahead = plan.lead.max(1);
    let start = |slice: u32| slice as usize * per_slice;
    let mut reads = Vec::new();
    for (stager, side) in plan.staged_sides().enumerate() {
        for (tuple, used) in last_uses(plan, side).into_iter().enumerate() {
            reads.push((if plan.lead > 0 { reads.len().min(per_slice) } else { used }, stager, tuple));
        }
    }

    // A step of one slice has to find time for its writes before the barrier, too.
    let first_read = reads.iter().map(|read| read.0).min().unwrap_or(0);
    let barrier = start(slices - ahead) + first_read.max(if slices == 1 { per_slice / 2 } else { 0 });
    let blocks: Vec<_> = tile.blocks().collect();
    let last_read =
        (slices > ahead).then(|| start(slices - ahead - 1) + reads.iter().map(|read| read.0).max().unwrap_or(0));
    let writes = time_to_write(plan, last_read.unwrap_or(0), barrier);
    let loads_cross_barrier = !plan.barrier_waits_for_loads();
    let restage = |(order, &(stager, block)): (usize, _)| {
        let time = writes.start + order * writes.len() / blocks.len();
        let load = loads_cross_barrier.then_some((time, Chore::Load { stager, block }));
        [(time, Chore::Write { stager, block })].into_iter().chain(load)
    };
    let read_next = |slice: u32| {
        let earliest = if slice + ahead >= slices { barrier } else { 0 };
        reads.iter().map(move |&(time, stager, tuple)| {
            ((start(slice) + time).max(earliest), Chore::Read { slice: slice + ahead, stager, tuple })
        })
    };

    let awaits = (0..slices).filter(|_| plan.lead > 0).map(|slice| (start(slice), Chore::AwaitSlice(slice)));
    let mut chores: Vec<_> = awaits.chain([(0, Chore::Advance)]).collect();
    chores.extend((0..slices - ahead).flat_map(read_next));
    if plan.buffers == 1 {
        chores.push((writes.start, Chore::Barrier));
    }
    chores.extend(blocks.iter().enumerate().flat_map(restage));
    for (tuple, used) in plan.streamed.into_iter().flat_map(|side| last_uses(plan, side)).enumerate() {
        chores.extend((0..slices).map(|slice| (start(slice) + used, Chore::Stream { slice, tuple })));
    }
    for (fragment, used) in plan.sparse_side().into_iter().flat_map(|side| last_uses_by(plan, side, 1)).enumerate() {
        chores.extend((0..slices).map(|slice| (start(slice) + used, Chore::Position { slice, fragment })));
    }
    chores.push((barrier, Chore::Barrier));
    if !loads_cross_barrier {
        chores.extend(blocks.iter().map(|&(stager, block)| (barrier, Chore::Load { stager, block })));
    }
    chores.extend((slices - ahead..slices).flat_map(read_next));
    chores.sort_by_key(|&(time, _)| time);
    chores
}

/// When the next step is written to LDS, given when this one's last read from it is and when the barrier.
fn time_to_write(plan: &Plan, last_read: usize, barrier: usize) -> Range<usize> {
    if plan.buffers == 1 {
        // The last read has time to arrive, and so has the last write.
        let margin = (barrier - last_read) / 4;
        last_read + margin..barrier - margin
    } else if plan.barrier_waits_for_loads() {
        // Loads start just after a barrier, so they are wanted as late as can be before the next.
        barrier / 2..barrier
    } else {
        barrier / 4..barrier / 4 + barrier / 2
    }
}

/// For each tuple of a factor's fragments, the number of a slice's math instructions after which it is free.
fn last_uses(plan: &Plan, side: usize) -> Vec<usize> {
    last_uses_by(plan, side, plan.fragments_per_tuple(side))
}

fn last_uses_by(plan: &Plan, side: usize, per_tuple: u32) -> Vec<usize> {
    let mut uses = vec![0; (plan.axes[side].count / per_tuple) as usize];
    for (done, product) in (1..).zip(&plan.products) {
        uses[(product.index[side] / per_tuple) as usize] = done;
    }
    uses
}
