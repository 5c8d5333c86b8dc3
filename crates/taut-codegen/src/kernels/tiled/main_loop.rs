//! The software pipeline over whole steps of K.
//!
//! While step t is multiplied out of one LDS buffer, step t + 1 goes from registers into the other, and step t + 2 is
//! prefetched into the registers that this frees. Fragments are read a slice or more ahead, across steps too, so the step's
//! one barrier comes before its last slices. The loop holds two steps, which makes every LDS address a constant offset.
//! With a single buffer, the writes stand between two barriers, after the step's last reads.
//! Loads straight to LDS have no stop in registers: step t + 2 follows step t into its buffer, once the barrier has passed.
//! A direct-to-VGPR operand has registers for two whole steps, and each fragment is replaced as soon as it has been used.
//!
//! The last two steps load through an empty descriptor, so they need no code of their own.

use taut_gemm::Side;

use super::filler_queue::FillerQueue;
use super::fragments::Fragments;
use super::metadata::Metadata;
use super::operands::Operands;
use super::schedule::{self, Stage};
use super::source::Walk;
use crate::ir::{Builder, Node, Reg, Value};

struct Pipeline<'t, 'a, 'b> {
    b: &'b Builder,
    operands: &'t Operands<'a, 'b>,
    walk: &'t Walk<'b>,
    /// For each stager and block, the vectors on their way to LDS.
    in_transit: Vec<Vec<Vec<Reg>>>,
    /// For each operand, the sets that its slices take in turn.
    fragments: [Vec<Fragments<'a>>; 2],
    /// For each slice of two steps, a sparse operand's metadata.
    metadata: Vec<Vec<Reg>>,
    /// The math of the first few slices, if the others only repeat it as the sets come round.
    repeated_math: Vec<Vec<Node>>,
    /// The step that was loaded last: one more than those that have been begun.
    loaded: Value<'b>,
}

/// Multiplies the walk's `steps` steps, of which there is at least one.
pub fn run<'b>(b: &'b Builder, operands: &Operands<'_, 'b>, walk: &Walk<'b>, steps: Value<'b>) {
    let plan = operands.plan;
    let in_transit = operands.stagers.iter().map(|stager| stager.registers()).collect();
    let sets = |side| (0..plan.fragment_sets(side)).map(|_| Fragments::new(b, plan, side)).collect();
    let fragments = Side::BOTH.map(sets);
    let of_slice = |_| operands.metadata.iter().flat_map(Metadata::registers).collect();
    let metadata = (0..2 * plan.slices()).map(of_slice).collect();
    let (repeated_math, loaded) = (repeated_math(b, operands, &fragments), b.value(1).variable());
    let pipeline = Pipeline { b, operands, walk, in_transit, fragments, metadata, repeated_math, loaded };
    let (stages, is_unfinished) = (schedule::of_step(operands), steps.at_least(pipeline.loaded));
    pipeline.fill();
    b.repeat(|exit| {
        pipeline.step(0, &stages);
        b.leave_unless(is_unfinished, exit);
        pipeline.step(1, &stages);
        is_unfinished
    });
    // What was fetched for steps that never came is still on its way, into registers that are about to be reused.
    b.push(Node::Drain);
}

/// For each set of fragments, an instruction for each product. It is empty unless that is all the math of a slice.
fn repeated_math(b: &Builder, operands: &Operands<'_, '_>, [of_a, of_b]: &[Vec<Fragments<'_>>; 2]) -> Vec<Vec<Node>> {
    let Operands { plan, accumulators, .. } = operands;
    if !plan.math.is_plain() || of_a.len() != of_b.len() {
        return Vec::new();
    }
    let write = |sets| plan.products.iter().for_each(|product| accumulators.accumulate(b, product, sets, &[]));
    of_a.iter().zip(of_b).map(|sets| b.record(|| write(sets.into()))).collect()
}

impl<'a> Pipeline<'_, 'a, '_> {
    /// Reaches the state that a step starts in.
    fn fill(&self) {
        let (b, operands) = (self.b, self.operands);
        self.walk.go_to(b.value(0));
        let load_all = |buffer| {
            let stage = if operands.plan.loads_to_lds() { Stage::LoadToLds } else { Stage::Load };
            operands.blocks().for_each(|(operand, block)| self.perform(stage(operand, block), buffer));
        };
        load_all(0);
        self.load_past_lds(0);
        self.walk.go_to(self.loaded);
        let loads_cross_barrier = !operands.plan.barrier_waits_for_loads();
        for (stager, block) in operands.blocks().filter(|_| !operands.plan.loads_to_lds()) {
            self.write(stager, block, 0);
            if loads_cross_barrier {
                self.load(stager, block);
            }
        }
        self.load_past_lds(1);
        b.barrier();
        if !loads_cross_barrier {
            load_all(1);
        }
        for slice in 0..operands.plan.prefetch.max(1) {
            for &(side, first) in &operands.in_lds {
                self.fragments_of(side, 0, slice).read_all(b, first, slice);
            }
        }
    }

    /// Loads what a step has that does not go through LDS.
    fn load_past_lds(&self, buffer: u32) {
        for slice in 0..self.operands.plan.slices() {
            if let Some(loader) = &self.operands.direct {
                let tuples = 0..self.fragments[loader.side][0].tuples.len();
                tuples.for_each(|tuple| self.perform(Stage::LoadDirect { slice, tuple }, buffer));
            }
            (0..self.metadata[0].len()).for_each(|nth| self.perform(Stage::LoadMetadata { slice, nth }, buffer));
        }
    }

    fn step(&self, buffer: u32, stages: &[(usize, Stage)]) {
        let plan = self.operands.plan;
        let (mut stages, mut fillers) = (stages.iter().peekable(), FillerQueue::new(self.b, plan));
        let mut take_due = |fillers: &mut FillerQueue<'_>, time| {
            while let Some(&(_, stage)) = stages.next_if(|&&(due, _)| due <= time) {
                fillers.add(time, || self.perform(stage, buffer));
            }
        };
        let (mut time, mut inside_pair) = (0, false);
        for slice in 0..plan.slices() {
            let fragments = Side::BOTH.map(|side| self.fragments_of(side, buffer, slice));
            let turn = ((buffer * plan.slices() + slice) as usize).checked_rem(self.repeated_math.len());
            let (repeated, metadata) = (turn.map(|turn| &self.repeated_math[turn]), self.metadata_of(buffer, slice));
            for (nth, product) in plan.products.iter().enumerate() {
                if !inside_pair {
                    take_due(&mut fillers, time);
                    fillers.advance_to(time);
                }
                match repeated {
                    Some(math) => self.b.push(math[nth]),
                    None => self.operands.accumulators.accumulate(self.b, product, fragments, metadata),
                }
                (time, inside_pair) = (time + 1, product.dual);
            }
            take_due(&mut fillers, time);
            fillers.finish();
        }
    }

    fn perform(&self, stage: Stage, buffer: u32) {
        let (b, Operands { plan, lds_loaders, in_lds, direct, .. }) = (self.b, self.operands);
        match stage {
            Stage::Advance => {
                self.loaded.increase(1);
                self.walk.go_to(self.loaded);
            }
            Stage::Write(stager, block) => self.write(stager, block, 1 - buffer),
            Stage::Load(stager, block) => self.load(stager, block),
            Stage::LoadToLds(operand, block) => lds_loaders[operand].load(block, plan.buffer_start_bytes(buffer)),
            Stage::Barrier => b.barrier(),
            Stage::AwaitSlice(slice) => {
                let read_last = self.fragments_of(in_lds[in_lds.len() - 1].0, buffer, slice);
                b.push(Node::Await(read_last.tuples[read_last.tuples.len() - 1]));
            }
            Stage::Read { slice, operand, tuple } => {
                let ((side, first), slices) = (in_lds[operand], plan.slices());
                let first = first.plus(plan.buffer_start_bytes(buffer + slice / slices));
                self.fragments_of(side, buffer, slice).read(b, tuple, first, slice % slices);
            }
            Stage::LoadDirect { slice, tuple } => {
                let loader = direct.as_ref().expect("only a direct-to-VGPR operand has such stages");
                loader.load(self.fragments_of(loader.side, buffer, slice), tuple, slice);
            }
            Stage::LoadMetadata { slice, nth } => {
                let metadata = self.operands.metadata.as_ref().expect("only a sparse operand has such stages");
                metadata.load(self.metadata_of(buffer, slice), nth, slice);
            }
        }
    }

    fn load(&self, stager: usize, block: usize) {
        self.operands.stagers[stager].load(block, &self.in_transit[stager][block]);
    }

    fn write(&self, stager: usize, block: usize, buffer: u32) {
        let start_bytes = self.operands.plan.buffer_start_bytes(buffer);
        self.operands.stagers[stager].write(block, &self.in_transit[stager][block], start_bytes);
    }

    fn metadata_of(&self, buffer: u32, slice: u32) -> &[Reg] {
        &self.metadata[(buffer * self.operands.plan.slices() + slice) as usize]
    }

    fn fragments_of(&self, side: Side, buffer: u32, slice: u32) -> &Fragments<'a> {
        let sets = &self.fragments[side];
        &sets[(buffer * self.operands.plan.slices() + slice) as usize % sets.len()]
    }
}
