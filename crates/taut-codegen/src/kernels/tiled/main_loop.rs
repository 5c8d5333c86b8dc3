//! The software pipeline over whole steps of K.
//!
//! While step t is multiplied out of one LDS buffer, step t + 1 goes from registers into the other, and step t + 2 is
//! loaded into the registers that this frees. Fragments are read a slice ahead, across steps too, so the step's one
//! barrier comes before its last slice. The loop holds two steps, which makes every LDS address a constant offset.
//!
//! The last two steps load through an empty descriptor, so they need no code of their own.

use super::Tile;
use super::fragments::Fragments;
use super::plan::Plan;
use crate::ir::{Builder, Node, Place, Reg, Value};

/// What is done between the math instructions of a step.
#[derive(Clone, Copy)]
enum Chore {
    /// Moves both descriptors on.
    Advance,
    /// Writes a block to the other buffer, and loads its successor.
    Restage {
        side: usize,
        block: usize,
    },
    Barrier,
    /// Asks for one wait for all of a slice's fragments.
    AwaitSlice(u32),
    /// Reads a tuple of fragments. The slice after the last is the next step's first.
    Read {
        slice: u32,
        side: usize,
        tuple: usize,
    },
}

struct Pipeline<'t, 'a, 'b> {
    b: &'b Builder,
    tile: &'t Tile<'a, 'b>,
    /// For each factor and block, the vectors on their way to LDS.
    in_transit: [Vec<Vec<Reg>>; 2],
    fragments: Vec<[Fragments<'a>; 2]>,
    /// Steps not yet finished.
    left: Value<'b>,
}

/// Multiplies the first `steps` steps, of which there is at least one.
pub fn run<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, steps: Value<'b>) {
    let pipeline = Pipeline {
        b,
        tile,
        in_transit: tile.stagers.each_ref().map(|stager| stager.registers()),
        fragments: (0..tile.plan.fragment_sets).map(|_| Fragments::both(b, tile.plan)).collect(),
        left: steps.variable(),
    };
    let chores = timetable(tile, &pipeline.fragments[0]);
    pipeline.fill();
    b.repeat(|exit| {
        pipeline.step(0, &chores);
        b.leave_unless(pipeline.left.is_not_zero(), exit);
        pipeline.step(1, &chores);
        pipeline.left.is_not_zero()
    });
    // What was fetched for steps that never came is still on its way, into registers that are about to be reused.
    b.push(Node::Drain);
}

/// A step's chores, each with the number of math instructions that go before it.
fn timetable(tile: &Tile<'_, '_>, fragments: &[Fragments<'_>; 2]) -> Vec<(usize, Chore)> {
    let Plan { ref products, fragment_sets, .. } = *tile.plan;
    let (slices, per_slice) = (tile.plan.slices(), products.len());
    let tuples = || (0..2).flat_map(|side| (0..fragments[side].tuples.len()).map(move |tuple| (side, tuple)));
    let read_time = |(order, (side, tuple)): (usize, (usize, usize))| {
        let last_use = || products.iter().rposition(|product| fragments[side].tuple_of(product.index[side]) == tuple);
        let time = if fragment_sets == 2 { order.min(per_slice) } else { last_use().map_or(0, |at| at + 1) };
        (time, side, tuple)
    };
    let reads: Vec<_> = tuples().enumerate().map(read_time).collect();

    // A step of one slice has to find time for its writes before the barrier, too.
    let first_read = reads.iter().map(|read| read.0).min().unwrap_or(0);
    let barrier = (slices as usize - 1) * per_slice + first_read.max(if slices == 1 { per_slice / 2 } else { 0 });
    let blocks: Vec<_> = tile.blocks().collect();
    let restage_time = |order: usize| barrier / 4 + order * barrier / (2 * blocks.len());

    let mut chores = vec![(0, Chore::Advance)];
    if fragment_sets == 2 {
        chores.extend((0..slices).map(|slice| (slice as usize * per_slice, Chore::AwaitSlice(slice))));
    }
    let read_next = |slice: u32| {
        let (start, earliest) = (slice as usize * per_slice, if slice + 1 == slices { barrier } else { 0 });
        reads.iter().map(move |&(time, side, tuple)| {
            ((start + time).max(earliest), Chore::Read { slice: slice + 1, side, tuple })
        })
    };
    chores.extend((0..slices - 1).flat_map(read_next));
    chores.extend(
        blocks.iter().enumerate().map(|(order, &(side, block))| (restage_time(order), Chore::Restage { side, block })),
    );
    chores.push((barrier, Chore::Barrier));
    chores.extend(read_next(slices - 1));
    chores.sort_by_key(|&(time, _)| time);
    chores
}

impl<'a> Pipeline<'_, 'a, '_> {
    /// Reaches the state that a step starts in.
    fn fill(&self) {
        let tile = self.tile;
        tile.stagers.iter().for_each(|stager| stager.seek(self.b.value(0)));
        tile.blocks().for_each(|(side, block)| tile.stagers[side].load(block, &self.in_transit[side][block]));
        self.advance(1);
        tile.blocks().for_each(|(side, block)| self.restage(side, block, 0));
        self.b.barrier();
        (0..2).for_each(|side| self.fragments[0][side].read_all(self.b, self.first_fragment(side, 0), 0));
    }

    fn step(&self, buffer: u32, chores: &[(usize, Chore)]) {
        let plan = self.tile.plan;
        let mut chores = chores.iter().peekable();
        let (mut time, mut inside_pair) = (0, false);
        for slice in 0..plan.slices() {
            let fragments = self.fragments_of(buffer, slice);
            for product in &plan.products {
                while let Some(&(_, chore)) = chores.next_if(|&&(due, _)| due <= time && !inside_pair) {
                    self.perform(chore, buffer);
                }
                self.tile.sums.accumulate(self.b, product, fragments);
                (time, inside_pair) = (time + 1, product.dual);
            }
        }
        chores.for_each(|&(_, chore)| self.perform(chore, buffer));
        self.left.decrease(1);
    }

    fn perform(&self, chore: Chore, buffer: u32) {
        match chore {
            Chore::Advance => self.advance(2),
            Chore::Restage { side, block } => self.restage(side, block, 1 - buffer),
            Chore::Barrier => self.b.barrier(),
            Chore::AwaitSlice(slice) => {
                let [_, read_last] = self.fragments_of(buffer, slice);
                self.b.push(Node::Await(read_last.tuples[read_last.tuples.len() - 1]));
            }
            Chore::Read { slice, side, tuple } => {
                let slices = self.tile.plan.slices();
                let first = self.first_fragment(side, (buffer + slice / slices) % 2);
                self.fragments_of(buffer, slice)[side].read(self.b, tuple, first, slice % slices);
            }
        }
    }

    /// Points at the step that is `ahead` steps after the current one.
    fn advance(&self, ahead: u32) {
        self.tile.stagers.iter().for_each(|stager| stager.advance(self.left.above(ahead)));
    }

    fn restage(&self, side: usize, block: usize, buffer: u32) {
        let (stager, vectors) = (&self.tile.stagers[side], &self.in_transit[side][block]);
        stager.write(block, vectors, buffer * self.tile.plan.buffer_bytes());
        stager.load(block, vectors);
    }

    fn fragments_of(&self, buffer: u32, slice: u32) -> &[Fragments<'a>; 2] {
        &self.fragments[(buffer * self.tile.plan.slices() + slice) as usize % self.fragments.len()]
    }

    fn first_fragment(&self, side: usize, buffer: u32) -> Place {
        let plan = self.tile.plan;
        Place::lds(self.tile.fragment_addresses[side]).plus(buffer * plan.buffer_bytes() + plan.tile_start_bytes(side))
    }
}
