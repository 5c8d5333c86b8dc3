//! Loading one factor's fragments from memory straight into the registers that the matrix unit takes them from.
//!
//! Where each wave has rows of its own, LDS would share nothing. A factor that does not run along K takes a transposing
//! load: each of eight lanes fetches one k of eight rows, and receives eight k of one row.

use super::fragments::Fragments;
use super::plan::Plan;
use super::seat::Seat;
use super::source::Source;
use crate::ir::{Builder, Data, Value};

/// The side of the square of 16-bit elements that a transposing load turns.
pub const TRANSPOSED_SIDE: u32 = 8;

pub struct Streamer<'a, 'b> {
    b: &'b Builder,
    plan: &'a Plan,
    pub side: usize,
    source: Source<'b>,
    /// For each slice and fragment. Along K the first slice's serve all, with a constant added.
    offsets: Vec<Vec<Value<'b>>>,
}

impl<'a, 'b> Streamer<'a, 'b> {
    pub fn new(b: &'b Builder, plan: &'a Plan, side: usize, source: Source<'b>, seat: &Seat<Value<'b>>) -> Self {
        let (axis, first_row) = (plan.axes[side], seat.reads[side]);
        let rows = (0..axis.count).map(|nth| first_row + axis.offset(nth));
        let offsets = if plan.runs_along_k(side) {
            vec![rows.map(|row| source.offset_inside(seat.first_k[side], row, 1)).collect()]
        } else {
            let k = seat.first_k[side] + first_row % TRANSPOSED_SIDE;
            let first: Vec<_> =
                rows.map(|row| source.offset_inside(row.round_down(TRANSPOSED_SIDE), k, TRANSPOSED_SIDE)).collect();
            let of_slice = |slice| {
                let further_bytes = source.line_bytes * (slice * plan.slice_stride());
                first.iter().map(|&offset| offset + further_bytes).collect()
            };
            (0..plan.slices()).map(of_slice).collect()
        };
        Self { b, plan, side, source, offsets }
    }

    /// Loads one fragment of a slice of the step that the walk is at.
    pub fn load(&self, fragments: &Fragments<'_>, nth: usize, slice: u32) {
        let (b, plan, to) = (self.b, self.plan, fragments.tuples[nth]);
        if !plan.runs_along_k(self.side) {
            return b.load_transposed(to, self.source.in_step_unchecked(self.offsets[slice as usize][nth]));
        }
        let first =
            self.source.in_step(self.offsets[0][nth]).plus(slice * plan.slice_stride() * plan.math.staged.bytes());
        for (index, chunk) in (0..).zip(to.chunks(plan.chunk_bytes(self.side) / 4)) {
            b.load(Data::whole(chunk), first.plus(index * chunk.bytes()));
        }
    }

    pub fn load_all(&self, fragments: &Fragments<'_>, slice: u32) {
        (0..fragments.tuples.len()).for_each(|nth| self.load(fragments, nth, slice));
    }
}
