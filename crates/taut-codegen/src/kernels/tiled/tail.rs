//! The steps at the end of K that the main loop cannot take: a short one, or one whose vectors would leave the matrix.
//!
//! Both factors are padded with zeros, since zero times whatever lies beyond could be NaN. Nothing is pipelined and the
//! math is a loop over slices, which keeps the code small and stops where K does.

use std::ops::Range;

use super::Tile;
use super::fragments::Fragments;
use crate::ir::{Builder, Value};

/// Multiplies a range of k, counted from the workgroup's first. It is not empty, and at most `longest` long. The tile
/// stages both factors.
pub fn run<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, range: Range<Value<'b>>, longest: u32) {
    let k = range.start.variable();
    let step = || {
        let depth = (range.end - k).min(tile.plan.depth);
        stage(b, tile, k, depth);
        multiply(b, tile, depth);
    };
    if longest <= tile.plan.depth {
        return step();
    }
    b.repeat(|_| {
        step();
        k.increase(tile.plan.depth);
        k.below(range.end)
    });
}

fn stage<'b>(b: &'b Builder, tile: &Tile<'_, 'b>, k: Value<'b>, depth: Value<'b>) {
    let stagers = [&tile.stagers[0], &tile.stagers[1]];
    let vectors = stagers.map(|stager| stager.registers());
    stagers.iter().for_each(|stager| stager.source.seek(k));
    tile.positions.iter().for_each(|positions| positions.source.seek(k));
    tile.blocks().for_each(|(side, block)| stagers[side].load_whole_vectors(block, &vectors[side][block], depth));
    b.barrier();
    tile.blocks().for_each(|(side, block)| stagers[side].write(block, &vectors[side][block], 0));
    let line_ends = stagers.map(|stager| stager.line_end(depth));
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
    let k = b.value(0).variable();
    b.repeat(|_| {
        let fragments = [0, 1].map(|side| Fragments::new(b, plan, side));
        tile.stagers.iter().for_each(|stager| fragments[stager.side].read_all(b, stager.fragment_from(k), 0));
        let positions = tile.positions.as_ref().map_or(Vec::new(), |positions| positions.load_short(k, depth));
        plan.products.iter().for_each(|product| tile.sums.accumulate(b, product, fragments.each_ref(), &positions));
        k.increase(plan.slice_stride());
        k.below(depth)
    });
}
