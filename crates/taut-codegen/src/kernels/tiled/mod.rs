//! The fast GEMM: each workgroup computes one tile of D, staging A and B through LDS.
//!
//! One generator serves every data type, layout and target. They differ only in the [`Plan`].

mod axis;
mod fragments;
mod layout;
mod main_loop;
mod math;
mod plan;
mod seat;
mod staging;
mod sums;
mod tail;
mod transpose;

use taut_catalog::{Accumulation, Field, Split};

use super::inputs::{self, Factor, Inputs};
use super::output::Output;
use super::patch::Patch;
use crate::ir::{Builder, Value};
use seat::Seat;
use staging::Stager;
use sums::Sums;

pub use plan::Plan;

pub fn write<'b>(b: &'b Builder, inputs: &Inputs<'b>, plan: &Plan) {
    // First, as it needs no arguments and they are still on their way.
    let sums = Sums::zeros(b, plan);
    let share = Share::find(b, inputs, plan);
    b.when(share.depth.is_not_zero(), || {
        let tile = Tile::new(b, inputs, plan, &share, &sums);
        let [a_overrun, b_overrun] = tile.stagers.each_ref().map(Stager::overrun);
        // Each overrun is one less than a power of two, so `|` gives the larger.
        let steps = share.depth.saturating_sub(a_overrun | b_overrun) / plan.depth;
        b.when(steps.is_not_zero(), || main_loop::run(b, &tile, steps));
        tail::run(b, &tile, steps * plan.depth, share.depth);
    });
    if plan.teams > 1 {
        sums.gather_teams(b);
    }
    output(inputs, plan).write(b, &patch(b, inputs, plan, &share, &sums), &|row, column| sums.get(row, column));
}

/// A workgroup's part of the problem.
struct Share<'b> {
    batch: Value<'b>,
    /// The tile's first row and column, and how many of its rows and columns are inside D.
    corner: [Value<'b>; 2],
    inside: [Value<'b>; 2],
    /// Which of the workgroups that split this tile's K it is, and the k that it takes.
    way: Value<'b>,
    first_k: Value<'b>,
    depth: Value<'b>,
}

impl<'b> Share<'b> {
    fn find(b: &'b Builder, inputs: &Inputs<'b>, plan: &Plan) -> Self {
        let ways = plan.split.map_or(1, |split| u32::from(split.ways));
        let [x, y, batch] = b.workgroup();
        let extents = plan.axes.map(|axis| axis.extent());
        let corner = [x * extents[0], y / ways * extents[1]];
        let inside =
            [(0, Field::M), (1, Field::N)].map(|(side, size)| (inputs.word(size) - corner[side]).min(extents[side]));
        let (way, k) = (y % ways, inputs.depth(plan.problem.precision.scalar));
        let (first_k, depth) = if ways == 1 {
            (b.value(0), k)
        } else {
            let each = ((k.saturating_sub(1) / (plan.depth * ways)) + 1) * plan.depth;
            let first_k = (way * each).min(k);
            (first_k, (k - first_k).min(each))
        };
        Self { batch, corner, inside, way, first_k, depth }
    }
}

/// What the main loop and the tail both work with.
struct Tile<'a, 'b> {
    plan: &'a Plan,
    sums: &'a Sums<'a>,
    stagers: [Stager<'a, 'b>; 2],
    /// The lane's first fragment of A and of B, from the start of that factor's tile in LDS.
    fragment_addresses: [Value<'b>; 2],
}

impl<'a, 'b> Tile<'a, 'b> {
    fn new(b: &'b Builder, inputs: &Inputs<'b>, plan: &'a Plan, share: &Share<'b>, sums: &'a Sums<'a>) -> Self {
        let factors = Factor::both(inputs, plan.problem);
        let corners = [0, 1].map(|side| factors[side].element(share.batch, share.corner[side], share.first_k));
        let stagers = [0, 1].map(|side| Stager::new(b, plan, side, factors[side], corners[side], share.inside[side]));
        let seat = Seat::find(b, plan);
        let fragment_addresses =
            [0, 1].map(|side| plan.layouts[side].offset(seat.reads[side], seat.first_k).per_lane());
        Self { plan, sums, stagers, fragment_addresses }
    }

    /// The side and index of each block that a thread stages.
    fn blocks(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..2).flat_map(|side| (0..self.stagers[side].blocks()).map(move |block| (side, block)))
    }
}

fn output<'b>(inputs: &Inputs<'b>, plan: &Plan) -> Output<'b> {
    let (precision, batching) = (plan.problem.precision, plan.problem.batching);
    let Some(Split { accumulation, .. }) = plan.split else { return Output::gemm(inputs, precision, batching) };
    let to = match accumulation {
        Accumulation::AtomicInD => inputs.matrix(inputs::D, precision.output, batching),
        Accumulation::AtomicInWorkspace | Accumulation::Slices => inputs.workspace_as_d(precision.sum()),
    };
    let atomic = accumulation != Accumulation::Slices;
    let alpha = atomic.then(|| inputs.scalar(Field::Alpha, precision.scalar));
    Output { alpha, atomic, ..Output::plain(to, precision) }
}

fn patch<'b>(b: &'b Builder, inputs: &Inputs<'b>, plan: &Plan, share: &Share<'b>, sums: &Sums<'_>) -> Patch<'b> {
    let (seat, m) = (Seat::find(b, plan), plan.axes[0]);
    let [mut rows_left, columns_left] =
        [0, 1].map(|side| share.inside[side].saturating_sub(seat.holds[side]).per_lane());
    if plan.teams > 1 {
        rows_left = b.select(seat.team.is_not_zero(), 0, rows_left);
    }
    // The workspace's slices follow one another as if they were further batches.
    let has_slices = plan.split.is_some_and(|split| split.accumulation == Accumulation::Slices);
    Patch {
        batch: if has_slices { share.way * inputs.word(Field::Batch) + share.batch } else { share.batch },
        row: (share.corner[0] + seat.holds[0]).per_lane(),
        column: share.corner[1] + seat.holds[1],
        rows_left,
        columns_left,
        run: m.run,
        run_starts: (0..m.runs()).map(|index| m.offset(index * m.run)).collect(),
        columns: sums.column_offsets(),
        ragged: Some((share.inside[0] % m.run).is_not_zero()),
    }
}

fn power_of_two_factor(number: u32) -> u32 {
    1 << number.trailing_zeros()
}
