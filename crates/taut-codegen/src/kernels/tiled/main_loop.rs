//! The software pipeline over whole steps of K.
//!
//! While step t is multiplied out of one LDS buffer, step t + 1 goes from registers into the other, and step t + 2 is
//! loaded into the registers that this frees. Fragments are read a slice or more ahead, across steps too, so the step's
//! one barrier comes before its last slices. The loop holds two steps, which makes every LDS address a constant offset.
//! With a single buffer, the writes stand between two barriers, after the step's last reads.
//! A streamed factor has registers for two whole steps, and each fragment is replaced as soon as it has been used.
//!
//! The last two steps load through an empty descriptor, so they need no code of their own.

use super::Tile;
use super::backlog::Backlog;
use super::fragments::Fragments;
use super::positions::Positions;
use super::source::Walk;
use super::timetable::{self, Chore};
use crate::ir::{Builder, Node, Reg, Value};

struct Pipeline<'t, 'a, 'b> {
    b: &'b Builder,
    tile: &'t Tile<'a, 'b>,
    walk: &'t Walk<'b>,
    /// For each stager and block, the vectors on their way to LDS.
    in_transit: Vec<Vec<Vec<Reg>>>,
    /// For each factor, the sets that its slices take in turn.
    fragments: [Vec<Fragments<'a>>; 2],
    /// For each slice of two steps, a sparse factor's positions.
    positions: Vec<Vec<Reg>>,
    /// The step that was loaded last: one more than those that have been begun.
    loaded: Value<'b>,
}

/// Multiplies the walk's `steps` steps, of which there is at least one.
pub fn run<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, walk: &Walk<'b>, steps: Value<'b>) {
    let plan = tile.plan;
    let pipeline = Pipeline {
        b,
        tile,
        walk,
        in_transit: tile.stagers.iter().map(|stager| stager.registers()).collect(),
        fragments: [0, 1].map(|side| (0..plan.fragment_sets(side)).map(|_| Fragments::new(b, plan, side)).collect()),
        positions: (0..2 * plan.slices())
            .map(|_| tile.positions.as_ref().map_or(Vec::new(), Positions::registers))
            .collect(),
        loaded: b.value(1).variable(),
    };
    let (chores, is_unfinished) = (timetable::of_step(tile), steps.at_least(pipeline.loaded));
    pipeline.fill();
    b.repeat(|exit| {
        pipeline.step(0, &chores);
        b.leave_unless(is_unfinished, exit);
        pipeline.step(1, &chores);
        is_unfinished
    });
    // What was fetched for steps that never came is still on its way, into registers that are about to be reused.
    b.push(Node::Drain);
}

impl<'a> Pipeline<'_, 'a, '_> {
    /// Reaches the state that a step starts in.
    fn fill(&self) {
        let (b, tile) = (self.b, self.tile);
        self.walk.go_to(b.value(0));
        let load_all = || tile.blocks().for_each(|(stager, block)| self.load(stager, block));
        load_all();
        self.stream_step(0);
        self.walk.go_to(self.loaded);
        let loads_cross_barrier = !tile.plan.barrier_waits_for_loads();
        for (stager, block) in tile.blocks() {
            self.write(stager, block, 0);
            if loads_cross_barrier {
                self.load(stager, block);
            }
        }
        self.stream_step(1);
        b.barrier();
        if !loads_cross_barrier {
            load_all();
        }
        for slice in 0..tile.plan.lead.max(1) {
            for stager in &tile.stagers {
                self.fragments_of(stager.side, 0, slice).read_all(b, stager.first_fragment, slice);
            }
        }
    }

    fn stream_step(&self, buffer: u32) {
        for slice in 0..self.tile.plan.slices() {
            if let Some(streamer) = &self.tile.streamer {
                streamer.load_all(self.fragments_of(streamer.side, buffer, slice), slice);
            }
            (0..self.positions[0].len()).for_each(|fragment| self.perform(Chore::Position { slice, fragment }, buffer));
        }
    }

    fn step(&self, buffer: u32, chores: &[(usize, Chore)]) {
        let plan = self.tile.plan;
        let (mut chores, mut backlog) = (chores.iter().peekable(), Backlog::new(self.b, plan));
        let mut take_due = |backlog: &mut Backlog<'_>, time| {
            while let Some(&(_, chore)) = chores.next_if(|&&(due, _)| due <= time) {
                backlog.add(time, || self.perform(chore, buffer));
            }
        };
        let (mut time, mut inside_pair) = (0, false);
        for slice in 0..plan.slices() {
            let fragments = [0, 1].map(|side| self.fragments_of(side, buffer, slice));
            for product in &plan.products {
                if !inside_pair {
                    take_due(&mut backlog, time);
                    backlog.advance_to(time);
                }
                self.tile.sums.accumulate(self.b, product, fragments, self.positions_of(buffer, slice));
                (time, inside_pair) = (time + 1, product.dual);
            }
            take_due(&mut backlog, time);
            backlog.finish();
        }
    }

    fn perform(&self, chore: Chore, buffer: u32) {
        let (b, Tile { plan, stagers, streamer, .. }) = (self.b, self.tile);
        match chore {
            Chore::Advance => {
                self.loaded.increase(1);
                self.walk.go_to(self.loaded);
            }
            Chore::Write { stager, block } => self.write(stager, block, 1 - buffer),
            Chore::Load { stager, block } => self.load(stager, block),
            Chore::Barrier => b.barrier(),
            Chore::AwaitSlice(slice) => {
                let read_last = self.fragments_of(stagers[stagers.len() - 1].side, buffer, slice);
                b.push(Node::Await(read_last.tuples[read_last.tuples.len() - 1]));
            }
            Chore::Read { slice, stager, tuple } => {
                let (stager, slices) = (&stagers[stager], plan.slices());
                let first = stager.first_fragment.plus(plan.buffer_start_bytes(buffer + slice / slices));
                self.fragments_of(stager.side, buffer, slice).read(b, tuple, first, slice % slices);
            }
            Chore::Stream { slice, tuple } => {
                let streamer = streamer.as_ref().expect("only a streamed factor has such chores");
                streamer.load(self.fragments_of(streamer.side, buffer, slice), tuple, slice);
            }
            Chore::Position { slice, fragment } => {
                let positions = self.tile.positions.as_ref().expect("only a sparse factor has such chores");
                positions.load(self.positions_of(buffer, slice), fragment, slice);
            }
        }
    }

    fn load(&self, stager: usize, block: usize) {
        self.tile.stagers[stager].load(block, &self.in_transit[stager][block]);
    }

    fn write(&self, stager: usize, block: usize, buffer: u32) {
        self.tile.stagers[stager].write(
            block,
            &self.in_transit[stager][block],
            self.tile.plan.buffer_start_bytes(buffer),
        );
    }

    fn positions_of(&self, buffer: u32, slice: u32) -> &[Reg] {
        &self.positions[(buffer * self.tile.plan.slices() + slice) as usize]
    }

    fn fragments_of(&self, side: usize, buffer: u32, slice: u32) -> &Fragments<'a> {
        let sets = &self.fragments[side];
        &sets[(buffer * self.tile.plan.slices() + slice) as usize % sets.len()]
    }
}
