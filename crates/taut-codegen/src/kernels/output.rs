//! The epilogue that every kernel ends with: scale the sums, add beta C, round, and write.
//!
//! It works through a thread's columns a few at a time, so that loads of C overlap and few registers are needed. C and
//! D are reached by 64-bit addresses under lane masks, so no size or leading dimension is too large.

use taut_catalog::{Batching, DataType, Field, Precision};

use super::inputs::{self, Inputs, Matrix};
use super::{atomic, numeric};
use crate::ir::{Builder, Data, Long, Place, Reg, Test, Value};

/// The elements of D that one thread writes: some runs of consecutive rows, in each of some columns.
pub struct Patch<'b> {
    pub batch: Value<'b>,
    /// The thread's first element.
    pub row: Value<'b>,
    pub column: Value<'b>,
    /// The rows and columns of D from that element on. With none, the thread writes nothing.
    pub rows_left: Value<'b>,
    pub columns_left: Value<'b>,
    pub run: u32,
    /// Where each run starts, rising, from the first element.
    pub run_starts: Vec<u32>,
    pub columns: Vec<u32>,
    /// A uniform test of whether D ends within some thread's run. Runs are then moved an element at a time.
    pub ragged: Option<Test>,
}

impl<'b> Patch<'b> {
    /// One run, in one column, that is all inside D or all outside.
    pub fn single(inputs: &Inputs<'b>, [row, column, batch]: [Value<'b>; 3], run: u32) -> Self {
        let rows_left = inputs.word(Field::M).saturating_sub(row);
        let columns_left = inputs.word(Field::N).saturating_sub(column);
        Self { batch, row, column, rows_left, columns_left, run, run_starts: vec![0], columns: vec![0], ragged: None }
    }
}

/// What to do with the sums.
pub struct Output<'b> {
    pub to: Matrix<'b>,
    /// The type that sums are scaled in.
    pub sum: DataType,
    pub alpha: Option<Reg>,
    pub addend: Option<Addend<'b>>,
    /// Add to what is there, in the presence of other workgroups that do the same.
    pub atomic: bool,
}

/// Beta C. C may be null or hold NaN if beta is zero, so it is then not read.
pub struct Addend<'b> {
    c: Matrix<'b>,
    beta: Reg,
    is_wanted: Test,
}

impl<'b> Addend<'b> {
    pub fn new(inputs: &Inputs<'b>, precision: Precision, batching: Batching) -> Self {
        Self {
            c: inputs.matrix(inputs::C, precision.output, batching),
            beta: inputs.scalar(Field::Beta, precision.scalar),
            is_wanted: inputs.is_not_zero(Field::Beta, precision.scalar),
        }
    }
}

/// Where a thread's sums are: given the index of a row and of a column within its patch, the number and its type.
pub type Sums<'a> = &'a dyn Fn(u32, u32) -> (Data, DataType);

/// The runs of one column, as tuples.
struct Column {
    offset: u32,
    runs: Vec<Reg>,
}

impl<'b> Output<'b> {
    /// `D = alpha sums + beta C`.
    pub fn gemm(inputs: &Inputs<'b>, precision: Precision, batching: Batching) -> Self {
        Self {
            alpha: Some(inputs.scalar(Field::Alpha, precision.scalar)),
            addend: Some(Addend::new(inputs, precision, batching)),
            ..Self::plain(inputs.matrix(inputs::D, precision.output, batching), precision)
        }
    }

    /// `to = sums`.
    pub fn plain(to: Matrix<'b>, precision: Precision) -> Self {
        Self { to, sum: precision.sum(), alpha: None, addend: None, atomic: false }
    }

    pub fn write(&self, b: &'b Builder, patch: &Patch<'b>, sums: Sums<'_>) {
        const WORDS_AT_A_TIME: u32 = 16;
        const MOST_COLUMNS_AT_A_TIME: u32 = 4;
        let mover = Mover { b, patch, lanes: b.active_lanes() };
        let first = |matrix: Matrix<'b>| matrix.element(patch.batch, patch.row, patch.column);
        let d = first(self.to);
        let addend = self.addend.as_ref().map(|addend| {
            let mut c = None;
            b.when(addend.is_wanted, || c = Some(first(addend.c)));
            (addend, c.expect("the branch's body was generated"))
        });

        let column_words = patch.run * patch.run_starts.len() as u32 * numeric::words(self.sum);
        let at_a_time = (WORDS_AT_A_TIME / column_words).clamp(1, MOST_COLUMNS_AT_A_TIME) as usize;
        let indices: Vec<_> = (0..patch.columns.len() as u32).collect();
        for indices in indices.chunks(at_a_time) {
            let mut columns: Vec<_> = indices.iter().map(|&index| self.scaled(b, patch, sums, index)).collect();
            if let Some((addend, c)) = addend {
                b.when(addend.is_wanted, || self.add_beta_c(&mover, addend, c, &columns));
            }
            if self.atomic {
                mover.add_atomically(self.to, d, &columns);
            } else {
                let runs = columns.iter_mut().flat_map(|column| &mut column.runs);
                runs.for_each(|run| *run = numeric::narrow(b, *run, self.to.kind));
                mover.transfer(self.to, d, &columns, |data, place| b.store(data, place));
            }
        }
    }

    fn scaled(&self, b: &Builder, patch: &Patch<'_>, sums: Sums<'_>, column: u32) -> Column {
        let words = numeric::words(self.sum);
        let run = |first_row: u32| {
            let run = b.vgprs(patch.run * words);
            for (row, number) in (first_row..).zip(run.chunks(words)) {
                let (sum, kind) = sums(row, column);
                match self.alpha {
                    Some(alpha) => numeric::multiply(b, self.sum, number, alpha, numeric::widen(b, sum, kind)),
                    None => numeric::widen_into(b, number, sum, kind),
                }
            }
            run
        };
        let runs = (0..patch.run_starts.len() as u32).map(|index| run(index * patch.run)).collect();
        Column { offset: patch.columns[column as usize], runs }
    }

    fn add_beta_c(&self, mover: &Mover<'_, 'b>, addend: &Addend<'b>, c: Long<'b>, columns: &[Column]) {
        let (b, kind) = (mover.b, addend.c.kind);
        let fresh = |_: &Reg| b.vgprs((mover.patch.run * kind.bytes()).div_ceil(4));
        let like = |column: &Column| Column { offset: column.offset, runs: column.runs.iter().map(fresh).collect() };
        let loaded: Vec<_> = columns.iter().map(like).collect();
        mover.transfer(addend.c, c, &loaded, |data, place| b.load(data, place));
        for (run, &of_c) in columns.iter().zip(&loaded).flat_map(|(ours, of_c)| ours.runs.iter().zip(&of_c.runs)) {
            for (row, number) in (0..).zip(run.chunks(numeric::words(self.sum))) {
                let element = numeric::widen(b, Data::within(of_c, row * kind.bytes(), kind.bytes()), kind);
                numeric::multiply_add(b, self.sum, number, addend.beta, element, [false; 2]);
            }
        }
    }
}

/// Moves columns between registers and a matrix, in only the lanes that are inside it.
struct Mover<'a, 'b> {
    b: &'b Builder,
    patch: &'a Patch<'b>,
    lanes: Value<'b>,
}

impl<'b> Mover<'_, 'b> {
    fn places(&self, matrix: Matrix<'b>, first: Long<'b>, columns: &[Column]) -> Vec<Place> {
        let place = |column: &Column| first.plus_product(self.b.value(column.offset * matrix.kind.bytes()), matrix.ld);
        columns.iter().map(place).map(Place::memory).collect()
    }

    /// A column in pieces of `bytes`, each with its first row and its distance from the column's start.
    fn pieces(&self, column: &Column, kind: DataType, bytes: u32) -> impl Iterator<Item = (Data, u32, u32)> {
        let (element_bytes, run_bytes) = (kind.bytes(), self.patch.run * kind.bytes());
        column.runs.iter().zip(&self.patch.run_starts).flat_map(move |(&run, &start)| {
            (0..run_bytes)
                .step_by(bytes as usize)
                .map(move |at| (Data::within(run, at, bytes), start + at / element_bytes, start * element_bytes + at))
        })
    }

    fn transfer(&self, matrix: Matrix<'b>, first: Long<'b>, columns: &[Column], access: impl Fn(Data, Place)) {
        let (b, patch, kind) = (self.b, self.patch, matrix.kind);
        let places = self.places(matrix, first, columns);
        // Rows rise, so each mask narrows the last. Low halves go first, as loading a high half waits for its low half.
        let in_pieces_of = |bytes: u32| {
            for high in [false, true] {
                for (column, place) in columns.iter().zip(&places) {
                    let mut pieces = self.pieces(column, kind, bytes).filter(|piece| piece.0.high == high).peekable();
                    if pieces.peek().is_some() {
                        b.restrict(patch.columns_left.above(column.offset));
                        for (data, row, distance) in pieces {
                            b.restrict(patch.rows_left.above(row));
                            access(data, place.plus(distance));
                        }
                        b.activate(self.lanes);
                    }
                }
            }
        };
        let widest = (patch.run * kind.bytes()).min(Data::MAX_BYTES);
        match patch.ragged.filter(|_| widest > kind.bytes()) {
            Some(ragged) => b.either(ragged, || in_pieces_of(kind.bytes()), || in_pieces_of(widest)),
            None => in_pieces_of(widest),
        }
    }

    fn add_atomically(&self, matrix: Matrix<'b>, first: Long<'b>, columns: &[Column]) {
        let (patch, real) = (self.patch, matrix.kind.real());
        let mut additions = Vec::new();
        for (column, place) in columns.iter().zip(self.places(matrix, first, columns)) {
            additions.extend(self.pieces(column, matrix.kind, real.bytes()).map(|(data, row, distance)| {
                let inside = [patch.columns_left.above(column.offset), patch.rows_left.above(row)];
                atomic::Addition { amount: data.reg, to: place.plus(distance), inside }
            }));
        }
        atomic::add(self.b, real, &additions, self.lanes);
    }
}
