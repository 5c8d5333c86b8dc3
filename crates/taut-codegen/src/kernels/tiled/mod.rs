//! The fast GEMM: each workgroup computes one tile of D. One generator serves every data type, layout and target, which
//! differ only in the [`Plan`].

// Planning, which writes no instruction.
mod atoms;
mod axis;
mod banks;
mod bit_layout;
mod lane_coords;
mod layout;
mod limits;
mod line_layout;
mod math;
mod mma;
mod order;
mod pace;
mod plan;
mod planner;
mod products;
mod resources;

// Bringing A and B to the registers.
mod direct_to_lds;
mod direct_to_vgpr;
mod fragments;
mod metadata;
mod operands;
mod source;
mod staging;
mod transpose;

// The loops over K, and what surrounds them.
mod accumulators;
mod assignment;
mod bias_gradient;
mod filler_queue;
mod join;
mod main_loop;
mod schedule;
mod stream_k;
mod tail;
mod tile;

use taut_gemm::{Field, Gradient, GridMap, KernelDecl, Reach, Side, SplitK};

use self::accumulators::Accumulators;
use self::assignment::WorkAssignment;
use self::plan::Plan;
use self::tile::Tile;
use super::epilogue::Amax;
use super::inputs::Inputs;
use super::{group, persistent};
use crate::ir::{Builder, Value};

pub use atoms::MMA_ATOMS;
pub use bit_layout::BitLayout;
pub use limits::unfit_features;
pub use mma::has_matrix_instruction;
pub use order::{Dies, Stagger, band_width, with_band_width};
pub use planner::plan;

pub fn write<'b>(b: &'b Builder, inputs: &Inputs<'b>, decl: &KernelDecl, plan: &Plan) {
    // First, as it needs no arguments and they are still on their way.
    let accumulators = &Accumulators::zeros(b, plan);
    if plan.split_k == SplitK::StreamK {
        return stream_k::write(Tile { b, inputs, plan, accumulators });
    } else if plan.reach == Reach::Folded {
        return take_tiles_in_turn(Tile { b, inputs, plan, accumulators });
    }
    let tuning = (plan.grid == GridMap::Dynamic).then(|| inputs.word(Field::Tuning));
    let compute = |inputs: &Inputs<'b>, workgroup| {
        compute(Tile { b, inputs, plan, accumulators }, &WorkAssignment::find(inputs, plan, workgroup, tuning));
    };
    let Some(records) = &decl.records else { return compute(inputs, b.workgroup()) };
    let [down, across] = plan.axes.map(|axis| axis.extent());
    let tiles = |[m, n, batch]: [Value<'b>; 3]| m.div_ceil(down) * n.div_ceil(across) * batch;
    group::with_own_gemm(b, inputs, records, b.workgroup()[0], tiles, |inputs, nth| {
        compute(inputs, nth.place_in(WorkAssignment::tiles(inputs, plan)).map(Value::uniform));
    });
}

/// The work of a workgroup in a folded grid.
fn take_tiles_in_turn(tile: Tile<'_, '_>) {
    let Tile { b, inputs, plan, accumulators } = tile;
    let (tiles @ [down, across], batches) = (WorkAssignment::tiles(inputs, plan), inputs.word(Field::Batch));
    let [place, step] = persistent::position(inputs, plan.grid).map(|nth| nth.place_in(tiles).map(Value::uniform));
    let all_lanes = b.active_lanes();
    b.repeat_while(place[2].below(batches), || {
        compute(tile, &WorkAssignment::of_tile(inputs, plan, place, tiles, inputs.depth(plan.problem)));
        b.activate(all_lanes);
        persistent::advance(place, step, [down, across, batches]);
        accumulators.clear(b);
        // The next tile overwrites LDS.
        b.barrier();
    });
}

/// All that a workgroup does once it knows its work.
fn compute<'b>(tile: Tile<'_, 'b>, work: &WorkAssignment<'b>) {
    let Tile { b, inputs, plan, accumulators } = tile;
    let features = plan.problem.features;
    if let Some(Gradient::Operand(side)) = features.gradient.filter(|_| features.bias.is_some()) {
        bias_gradient::write(b, inputs, plan, work, side);
    }
    tile.multiply(work);
    let amax = features.amax.then(|| Amax::new(b));
    let joining_wave = plan.split_k.is_joined().then(|| (b.thread() / b.lanes()).uniform());
    accumulators.reduce_local_split(b);
    match joining_wave.map(|wave| join::splits(tile, work, wave)) {
        None => tile.write_results(work, amax.as_ref()),
        Some(has_sum) => {
            b.when(has_sum.is_not_zero(), || tile.write_results(&work.unsplit(inputs, plan), amax.as_ref()))
        }
    }
    if let Some(amax) = &amax {
        amax.finish(b, inputs, work.tiles[Side::A] * work.tiles[Side::B] * work.splits * inputs.word(Field::Batch));
    }
}
