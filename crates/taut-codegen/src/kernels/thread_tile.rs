//! The thread tile: the elements of C and D that belong to one thread, and how to reach them.
//!
//! Addresses have 64 bits and edges are lane masks, so no size or leading dimension is too large.

use taut_gemm::{DataType, Side};

use super::inputs::{Inputs, Matrix};
use super::{convert, numeric};
use crate::ir::{Arg, Builder, Condition, Data, Lanes, Place, Reg, Value, Value64};

/// The elements of D that one thread writes: some runs of consecutive rows, in each of some columns.
#[derive(Clone)]
pub struct ThreadTile<'b> {
    pub batch: Value<'b>,
    /// The row and column of the thread's first element are the sum of these: its workgroup's corner, and its own place from there.
    pub corner: [Value<'b>; 2],
    pub coords: [Value<'b>; 2],
    /// The rows and columns of D from that element on. With none, the thread writes nothing.
    pub left: [Value<'b>; 2],
    /// The rows in a run.
    pub run: u32,
    /// Where each run starts and each column is, rising, from the first element.
    pub run_starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub edge: Edge,
}

/// How a thread tile may meet the edge of D.
#[derive(Clone, Copy)]
pub enum Edge {
    /// It is all inside, and within 32 bits of its workgroup's corner.
    Never,
    /// Each run is all inside or all outside.
    BetweenRuns,
    /// Uniform conditions say whether it is anything but [`Edge::Never`] for some thread, and whether D ends within a run.
    /// Runs are then moved an element at a time.
    Anywhere { is_met: Condition, is_ragged: Condition },
}

impl<'b> ThreadTile<'b> {
    /// One run, in one column, that is all inside D or all outside.
    pub fn single(b: &'b Builder, inputs: &Inputs<'b>, [row, column, batch]: [Value<'b>; 3], run: u32) -> Self {
        let (corner, coords) = ([b.value(0); 2], [row, column]);
        let left = Side::BOTH.map(|side| inputs.extent(side).saturating_sub(coords[side]));
        Self { batch, corner, coords, left, run, run_starts: vec![0], columns: vec![0], edge: Edge::BetweenRuns }
    }

    /// The rows in each column.
    pub fn rows(&self) -> u32 {
        self.run * self.run_starts.len() as u32
    }

    /// The tile moved down (A) or across (B).
    pub fn moved(&self, side: Side, by: Value<'b>) -> Self {
        let mut moved = self.clone();
        moved.coords[side] = self.coords[side] + by;
        if Arg::from(by).constant() != Some(0) {
            moved.left[side] = self.left[side].saturating_sub(by);
        }
        moved
    }

    /// The address of the first element.
    pub fn locate(&self, matrix: Matrix<'b>) -> Origin<'b> {
        let ([top, left], [row, column]) = (self.corner, self.coords);
        if matches!(self.edge, Edge::Never) {
            let offset = (column * matrix.ld + row) * matrix.kind.bytes();
            return Origin { matrix, address: matrix.element(self.batch, top, left), offset: Some(offset.per_lane()) };
        }
        Origin { matrix, address: matrix.element(self.batch, (top + row).per_lane(), left + column), offset: None }
    }
}

/// Where a thread tile starts in a matrix: an address for each lane, or a uniform one and an offset for each lane, which
/// is cheaper to move from column to column.
#[derive(Clone, Copy)]
pub struct Origin<'b> {
    matrix: Matrix<'b>,
    address: Value64<'b>,
    offset: Option<Value<'b>>,
}

/// The part of a run that one access moves.
pub struct Piece {
    /// Which of a strip's runs, counted down each column in turn, and which bytes of it.
    pub run: usize,
    pub start_bytes: u32,
    pub bytes: u32,
    pub place: Place,
    /// Its first element, from the tile's.
    row: u32,
    column: u32,
}

impl Piece {
    pub fn of(&self, runs: &[Reg]) -> Data {
        Data::within(runs[self.run], self.start_bytes, self.bytes)
    }
}

/// A few of a thread tile's columns.
pub struct Strip<'a, 'b> {
    pub b: &'b Builder,
    pub tile: &'a ThreadTile<'b>,
    pub columns: &'a [u32],
    /// The lanes that are active between accesses.
    pub lanes: Lanes,
}

impl<'b> Strip<'_, 'b> {
    /// Where each column starts, given where the tile does.
    pub fn places(&self, first: Origin<'b>) -> Vec<Place> {
        let place = |column| {
            let address = first.address.plus_product(self.b.value(column * first.matrix.kind.bytes()), first.matrix.ld);
            first.offset.map_or(Place::memory(address), |offset| Place::memory_from(address, offset))
        };
        self.columns.iter().map(place).collect()
    }

    pub fn pieces(&self, kind: DataType, places: &[Place], bytes: u32) -> Vec<Piece> {
        let starts = &self.tile.run_starts;
        let runs = self.columns.iter().zip(places).flat_map(|column| starts.iter().map(move |start| (column, start)));
        let per_run = (self.tile.run * kind.bytes()).div_ceil(bytes) as usize;
        let mut pieces = Vec::with_capacity(self.columns.len() * starts.len() * per_run);
        for (run, ((&column, top), start)) in runs.enumerate() {
            pieces.extend((0..self.tile.run * kind.bytes()).step_by(bytes as usize).map(|start_bytes| {
                let (row, place) = (start + start_bytes / kind.bytes(), top.plus(start * kind.bytes() + start_bytes));
                Piece { run, start_bytes, bytes, place, row, column }
            }));
        }
        pieces
    }

    /// Generates `body` for pieces as wide as an access can be, and for single elements if the edge may be ragged.
    fn in_widest_pieces(&self, first: Origin<'b>, body: impl Fn(&[Piece])) {
        let (kind, places) = (first.matrix.kind, self.places(first));
        let with = |bytes| body(&self.pieces(kind, &places, bytes));
        let widest = (self.tile.run * kind.bytes()).min(Data::MAX_BYTES);
        match self.tile.edge {
            Edge::Anywhere { is_ragged, .. } if widest > kind.bytes() => {
                self.b.either(is_ragged, || with(kind.bytes()), || with(widest));
            }
            _ => with(widest),
        }
    }

    /// Loads the strip of a matrix, and calls `apply` with each number of `runs` and its element, both of type `sum`.
    pub fn combine(&self, first: Origin<'b>, sum: DataType, runs: &[Reg], apply: impl Fn(Reg, Reg)) {
        let (b, kind, words) = (self.b, first.matrix.kind, numeric::words(sum));
        self.in_widest_pieces(first, |pieces| {
            let mut loaded = Vec::new();
            self.visit(pieces, |piece| loaded.push(b.fetch(piece.bytes, piece.place).reg));
            for (piece, elements) in pieces.iter().zip(loaded) {
                for at in (0..piece.bytes).step_by(kind.bytes() as usize) {
                    let number = runs[piece.run].slice((piece.start_bytes + at) / kind.bytes() * words, words);
                    apply(number, convert::to_sum(b, Data::within(elements, at, kind.bytes()), kind, sum));
                }
            }
        });
    }

    /// Stores runs that are in the matrix's type.
    pub fn store(&self, first: Origin<'b>, runs: &[Reg]) {
        let store = |piece: &Piece| self.b.store(piece.of(runs), piece.place);
        self.in_widest_pieces(first, |pieces| self.visit(pieces, store));
    }

    /// Whether a piece's column, and its first row, are inside the matrix.
    pub fn inside(&self, piece: &Piece) -> [Condition; 2] {
        [self.tile.left[Side::B].above(piece.column), self.tile.left[Side::A].above(piece.row)]
    }

    /// Calls `access` for each piece, with only the lanes active in which it is inside the matrix.
    pub fn visit(&self, pieces: &[Piece], mut access: impl FnMut(&Piece)) {
        if matches!(self.tile.edge, Edge::Never) {
            return pieces.iter().for_each(access);
        }
        for column in pieces.chunk_by(|one, next| one.column == next.column) {
            self.b.restrict(self.inside(&column[0])[0]);
            // Rows rise, so each mask narrows the last.
            for piece in column {
                self.b.restrict(self.inside(piece)[1]);
                access(piece);
            }
            self.b.activate(self.lanes);
        }
    }
}
