//! When, among a step's math instructions, everything else is done.

use super::Tile;
use super::plan::Plan;

#[derive(Clone, Copy)]
pub enum Chore {
    /// Moves the walk on.
    Advance,
    /// Writes one of a stager's blocks to the other buffer.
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
    // Where a barrier waits for loads, they start just after one and are wanted as late as can be before the next.
    let loads_cross_barrier = !plan.barrier_waits_for_loads();
    let first_write = if loads_cross_barrier { barrier / 4 } else { barrier / 2 };
    let restage = |(order, &(stager, block)): (usize, _)| {
        let time = first_write + order * barrier / (2 * blocks.len());
        let load = loads_cross_barrier.then_some((time, Chore::Load { stager, block }));
        [(time, Chore::Write { stager, block })].into_iter().chain(load)
    };
    let read_next = |slice: u32| {
        let earliest = if slice + ahead >= slices { barrier } else { 0 };
        reads.iter().map(move |&(time, stager, tuple)| {
            ((start(slice) + time).max(earliest), Chore::Read { slice: slice + ahead, stager, tuple })
        })
    };

    let mut chores = vec![(0, Chore::Advance)];
    if plan.lead > 0 {
        chores.extend((0..slices).map(|slice| (start(slice), Chore::AwaitSlice(slice))));
    }
    chores.extend((0..slices - ahead).flat_map(read_next));
    chores.extend(blocks.iter().enumerate().flat_map(restage));
    for (tuple, used) in plan.streamed.into_iter().flat_map(|side| last_uses(plan, side)).enumerate() {
        chores.extend((0..slices).map(|slice| (start(slice) + used, Chore::Stream { slice, tuple })));
    }
    chores.push((barrier, Chore::Barrier));
    if !loads_cross_barrier {
        chores.extend(blocks.iter().map(|&(stager, block)| (barrier, Chore::Load { stager, block })));
    }
    chores.extend((slices - ahead..slices).flat_map(read_next));
    chores.sort_by_key(|&(time, _)| time);
    chores
}

/// For each tuple of a factor's fragments, the number of a slice's math instructions after which it is free.
fn last_uses(plan: &Plan, side: usize) -> Vec<usize> {
    let per_tuple = plan.fragments_per_tuple(side);
    let mut uses = vec![0; (plan.axes[side].count / per_tuple) as usize];
    for (done, product) in (1..).zip(&plan.products) {
        uses[(product.index[side] / per_tuple) as usize] = done;
    }
    uses
}
