//! The kernels that the host launches around a GEMM whose K is split. Their grid is a flat list of D's elements.

use taut_catalog::{Batching, Field, Precision};

use super::inputs::{self, Inputs};
use super::numeric;
use super::output::{Addend, Output, Sums};
use super::patch::Patch;
use crate::ir::{Builder, Data, Place, Value};
use crate::spec::HELPER_THREADS;

/// Sets D, or the workspace, to beta C.
pub fn scale<'b>(b: &'b Builder, inputs: &Inputs<'b>, precision: Precision, batching: Batching, into_workspace: bool) {
    let (_, patch) = claim_elements(b, inputs, 1);
    let sum = precision.sum();
    let to =
        if into_workspace { inputs.workspace_as_d(sum) } else { inputs.matrix(inputs::D, precision.output, batching) };
    let output = Output { addend: Some(Addend::new(inputs, precision, batching)), ..Output::plain(to, precision) };
    let zero = b.zeros(numeric::words(sum));
    output.write(b, &patch, Sums { kind: sum, at: &|_, _| Data::whole(zero) });
}

/// Adds up the workspace's slices, always in the same order, and finishes the GEMM.
pub fn reduce<'b>(b: &'b Builder, inputs: &Inputs<'b>, precision: Precision, batching: Batching, width: u32) {
    let (index, patch) = claim_elements(b, inputs, width);
    let kind = precision.sum();
    let words = numeric::words(kind);
    let total = b.zeros(width * words);
    let cursor = inputs.long(Field::Workspace).plus_product(index, kind.bytes());
    let slice_elements = inputs.word(Field::M) * inputs.word(Field::N) * inputs.word(Field::Batch);
    let slice_bytes = slice_elements.widening_mul(kind.bytes());
    let left = inputs.word(Field::Splits).variable();
    let load = |_| {
        let (part, piece_words) = (b.vgprs(width * words), (width * words).min(Data::MAX_BYTES / 4));
        for (index, piece) in (0..).zip(part.chunks(piece_words)) {
            b.load(Data::whole(piece), Place::memory(cursor).plus(index * piece.bytes()));
        }
        cursor.increase(slice_bytes);
        part
    };
    // Several loads share one trip to memory.
    for at_a_time in [8, 4, 2, 1] {
        b.repeat_while(left.at_least(at_a_time), || {
            let parts: Vec<_> = (0..at_a_time).map(load).collect();
            parts.into_iter().for_each(|part| numeric::add(b, kind, total, total, part));
            left.decrease(at_a_time);
        });
    }
    let output = Output::gemm(inputs, precision, batching);
    output.write(b, &patch, Sums { kind, at: &|row, _| Data::whole(total.slice(row * words, words)) });
}

/// The flat index and the place of a thread's `width` elements. Threads past the last element are switched off.
fn claim_elements<'b>(b: &'b Builder, inputs: &Inputs<'b>, width: u32) -> (Value<'b>, Patch<'b>) {
    let [workgroup, _, _] = b.workgroup();
    let index = (workgroup * u32::from(HELPER_THREADS) + b.thread()) * width;
    let (columns, row) = index.div_rem(inputs.word(Field::M));
    let (batch, column) = columns.div_rem(inputs.word(Field::N));
    b.restrict(batch.below(inputs.word(Field::Batch)));
    (index, Patch::single(b, inputs, [row, column, batch], width))
}
