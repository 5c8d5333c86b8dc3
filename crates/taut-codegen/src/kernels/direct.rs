//! The GEMM of last resort: a thread per element, no LDS, and 64-bit addresses throughout.
//!
//! Its workgroups walk over the tiles of all batches, so neither a leading dimension nor a grid can be too large for it.

use taut_catalog::{DataType, Field, ProblemType};

use super::convert::Input;
use super::inputs::{Factor, Inputs};
use super::numeric;
use super::output::{Output, Sums};
use super::patch::Patch;
use crate::KernelSpec;
use crate::ir::{Builder, Data, Place, Reg, Value};

pub fn write(b: &Builder, inputs: &Inputs<'_>, problem: ProblemType) {
    let [tile_m, tile_n] = KernelSpec::DIRECT_TILE.map(u32::from);
    let [workgroup, _, _] = b.workgroup();
    let tiles_m = inputs.word(Field::M).div_ceil(tile_m);
    let tiles = tiles_m * inputs.word(Field::N).div_ceil(tile_n);
    let (tile, batch) = (workgroup.variable(), b.value(0).variable());
    let carry_into_batch = || {
        let (batches, rest) = tile.div_rem(tiles);
        batch.increase(batches.uniform());
        tile.set(rest.uniform());
    };

    carry_into_batch();
    b.repeat_while(batch.below(inputs.word(Field::Batch)), || {
        let (along_n, along_m) = tile.div_rem(tiles_m);
        let (row, column) = (along_m * tile_m + b.thread() % tile_m, along_n * tile_n + b.thread() / tile_m);
        let sum = inner_product(b, inputs, problem, [row, column, batch]);
        let patch = Patch::single(b, inputs, [row, column, batch], 1);
        let output = Output::gemm(inputs, problem.precision, problem.batching);
        output.write(b, &patch, Sums { kind: output.sum, at: &|_, _| Data::whole(sum) });
        tile.increase(inputs.word(Field::Grid));
        carry_into_batch();
    });
}

fn inner_product<'b>(
    b: &'b Builder,
    inputs: &Inputs<'b>,
    problem: ProblemType,
    [row, column, batch]: [Value<'b>; 3],
) -> Reg {
    let (input, sum_kind) = (problem.precision.input, problem.precision.sum());
    let sum = b.zeros(numeric::words(sum_kind));
    let left = inputs.depth(problem);
    b.when(left.is_not_zero(), || {
        let [a, b_factor] = Factor::both(inputs, problem);
        // Threads outside D read the last row or column, and their sums are dropped.
        let cursors = [(a, row, Field::M), (b_factor, column, Field::N)].map(|(factor, index, size)| {
            let first = factor.element(batch, index.min(inputs.word(size) - 1), b.value(0));
            (first, factor.k_stride(b).widening_mul(input.bytes()))
        });
        b.repeat(|_| {
            let loaded = cursors.map(|(cursor, step)| {
                let element = Data::within(b.vgprs(numeric::words(input)), 0, input.bytes());
                b.load(element, Place::memory(cursor));
                cursor.increase(step);
                element
            });
            let [x, y] = [0, 1].map(|side| Input::of(problem.precision, side).widen(b, loaded[side]));
            match input {
                DataType::I8x4 => numeric::add_dot_of_bytes(b, sum, x, y),
                _ => numeric::multiply_add(b, sum_kind, sum, x, y, numeric::conjugation(problem)),
            }
            left.decrease(1);
            left.is_not_zero()
        });
    });
    sum
}
