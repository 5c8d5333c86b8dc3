//! The steps at the end of K that the main loop cannot take: a short one, or one whose vectors would leave the matrix.
//!
//! Both factors are padded with zeros, since zero times whatever lies beyond could be NaN. Nothing is pipelined and the
//! math is a loop over slices, which keeps the code small and stops where K does.

use super::Tile;
use super::fragments::Fragments;
use super::layout::Layout;
use crate::ir::{Builder, Place, Value};

/// Multiplies from `start` to `end`, both counted from the workgroup's first k.
pub fn run<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, start: Value<'b>, end: Value<'b>) {
    let k = start.variable();
    let step = || {
        let depth = (end - k).min(tile.plan.depth);
        stage(b, tile, k, depth);
        multiply(b, tile, depth);
    };
    let overrun = tile.plan.layouts.iter().map(Layout::overrun).fold(0, u32::max);
    let most_left_over = tile.plan.depth - 1 + overrun;
    match most_left_over.div_ceil(tile.plan.depth) {
        0 => {}
        1 => b.when(k.below(end), step),
        _ => b.repeat_while(k.below(end), || {
            step();
            k.increase(tile.plan.depth);
        }),
    }
}

fn stage<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, k: Value<'b>, depth: Value<'b>) {
    let stagers = &tile.stagers;
    let vectors = stagers.each_ref().map(|stager| stager.registers());
    stagers.iter().for_each(|stager| stager.seek(k));
    tile.blocks().for_each(|(side, block)| stagers[side].load_whole_vectors(block, &vectors[side][block], depth));
    b.barrier();
    tile.blocks().for_each(|(side, block)| stagers[side].write(block, &vectors[side][block], 0));
    let line_ends = stagers.each_ref().map(|stager| stager.line_end(depth));
    b.when((line_ends[0] | line_ends[1]).is_not_zero(), || {
        // Other waves wrote the zeros that this replaces.
        b.barrier();
        for (stager, line_end) in stagers.iter().zip(line_ends) {
            b.when(line_end.is_not_zero(), || stager.mend_line_ends(depth));
        }
    });
    b.barrier();
}

fn multiply<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, depth: Value<'b>) {
    let plan = tile.plan;
    let addresses = tile.fragment_addresses.map(Value::variable);
    let k = b.value(0).variable();
    b.repeat(|_| {
        let fragments = Fragments::both(b, plan);
        for (side, address) in addresses.into_iter().enumerate() {
            fragments[side].read_all(b, Place::lds(address).plus(plan.tile_start_bytes(side)), 0);
            address.increase(plan.layouts[side].offset(0, plan.slice_stride()));
        }
        plan.products.iter().for_each(|product| tile.sums.accumulate(b, product, &fragments));
        k.increase(plan.slice_stride());
        k.below(depth)
    });
}
