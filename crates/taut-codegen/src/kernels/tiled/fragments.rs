//! Reading a slice of one factor from LDS into the registers that the math takes it from.

use super::plan::Plan;
use crate::ir::{Builder, Data, Place, Reg};

/// One lane's fragments of one slice of one factor. They are read a tuple at a time.
pub struct Fragments<'a> {
    plan: &'a Plan,
    side: usize,
    per_tuple: u32,
    pub tuples: Vec<Reg>,
}

impl<'a> Fragments<'a> {
    pub fn both(b: &Builder, plan: &'a Plan) -> [Self; 2] {
        [0, 1].map(|side| {
            let (axis, bytes) = (plan.axes[side], plan.math.fragment_bytes());
            let per_tuple = axis.run.min(Data::MAX_BYTES / plan.math.chunk_bytes());
            let tuples = (0..axis.count / per_tuple).map(|_| b.vgprs((per_tuple * bytes).div_ceil(4))).collect();
            Self { plan, side, per_tuple, tuples }
        })
    }

    /// The tuple that holds a fragment.
    pub fn tuple_of(&self, index: u32) -> usize {
        (index / self.per_tuple) as usize
    }

    pub fn get(&self, index: u32) -> Data {
        let bytes = self.plan.math.fragment_bytes();
        Data::within(self.tuples[self.tuple_of(index)], index % self.per_tuple * bytes, bytes)
    }

    /// `first` is where the lane's first fragment of the step's first slice lies.
    pub fn read(&self, b: &Builder, tuple: usize, first: Place, slice: u32) {
        let Plan { math, axes, layouts, .. } = self.plan;
        let row = axes[self.side].offset(tuple as u32 * self.per_tuple);
        let read_bytes = self.per_tuple * math.chunk_bytes();
        for chunk in 0..math.fragment_bytes() / math.chunk_bytes() {
            let k = slice * self.plan.slice_stride() + chunk * math.chunk_bytes() / math.staged.bytes();
            let to = Data::within(self.tuples[tuple], chunk * read_bytes, read_bytes);
            b.load(to, first.plus(layouts[self.side].offset(row, k)));
        }
    }

    pub fn read_all(&self, b: &Builder, first: Place, slice: u32) {
        (0..self.tuples.len()).for_each(|tuple| self.read(b, tuple, first, slice));
    }
}
