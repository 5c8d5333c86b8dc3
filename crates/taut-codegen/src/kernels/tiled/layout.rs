//! Where the elements of a factor's tile lie in LDS, and the blocks in which threads carry them there.
//!
//! The layout is the same whichever way the factor lies in memory: a plane for each chunk of k, holding that chunk of
//! every row. A fragment is thus always read whole, and a factor that runs the other way is transposed in registers,
//! once, on its way in.

use std::ops::{Add, Div, Mul, Rem};

use taut_catalog::DataType;

use super::axis::Axis;
use super::math::Math;
use super::power_of_two_factor;
use crate::Unfit;
use crate::ir::{Builder, Data};

/// The widest access, and the unit in which banks conflict.
const CELL_BYTES: u32 = Data::MAX_BYTES;
/// All the banks together.
const BANK_CELLS: u32 = 8;

/// A number that is known now, or one that the kernel computes.
pub trait Index:
    Copy + Add<Output = Self> + Mul<u32, Output = Self> + Div<u32, Output = Self> + Rem<u32, Output = Self>
{
}
impl<T: Copy + Add<Output = T> + Mul<u32, Output = T> + Div<u32, Output = T> + Rem<u32, Output = T>> Index for T {}

/// What one thread loads at a time: `lines` vectors of `width` elements, from neighbouring lines of memory.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub width: u32,
    pub lines: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub rows: u32,
    pub depth: u32,
    /// A line of memory is a row. Otherwise it is one k of all rows.
    pub runs_along_k: bool,
    pub input: DataType,
    pub staged: DataType,
    pub chunk_bytes: u32,
    pub block: Block,
    /// Where lanes would access every `ways`th cell and meet in a few banks, a plane's cells are dealt into that many
    /// strips, each starting in a different bank.
    ways: u32,
    strip_bytes: u32,
    plane_bytes: u32,
}

impl Layout {
    pub fn new(
        axis: Axis,
        depth: u32,
        threads: u32,
        runs_along_k: bool,
        input: DataType,
        math: Math,
    ) -> Result<Self, Unfit> {
        let (rows, chunk_bytes, staged) = (axis.extent(), math.chunk_bytes(), math.staged);
        let per_thread = rows * depth / threads;
        let widest = Data::MAX_BYTES / input.bytes();
        let block = if runs_along_k {
            Block { width: fit(per_thread, in_a_word(input), widest.min(power_of_two_factor(depth)))?, lines: 1 }
        } else {
            // A block's rows must not span more strips than there are, nor straddle two of a lane's runs.
            let span_bytes =
                power_of_two_factor(axis.positions * axis.run * chunk_bytes).clamp(CELL_BYTES, BANK_CELLS * CELL_BYTES);
            let widest = widest.min(power_of_two_factor(rows)).min(span_bytes / chunk_bytes);
            let chunk_depth = chunk_bytes / staged.bytes();
            let fewest_lines = in_a_word(staged).min(chunk_depth);
            let width = fit(per_thread / fewest_lines, in_a_word(input), widest)?;
            Block { width, lines: fit(per_thread / width, fewest_lines, chunk_depth)? }
        };

        let rows_per_lane = axis.run.max(if runs_along_k { 1 } else { block.width });
        let ways = (rows_per_lane * chunk_bytes).div_ceil(CELL_BYTES);
        let mut strip_cells = (rows * chunk_bytes).div_ceil(CELL_BYTES * ways);
        if ways > 1 {
            let step = BANK_CELLS / ways;
            strip_cells = (strip_cells + step).next_multiple_of(2 * step) - step;
        }
        let strip_bytes = strip_cells * CELL_BYTES;
        let padded = |cells| {
            let plane_bytes = ways * strip_bytes + cells * CELL_BYTES;
            Self { rows, depth, runs_along_k, input, staged, chunk_bytes, block, ways, strip_bytes, plane_bytes }
        };
        let best = (0..BANK_CELLS).map(padded).min_by_key(|layout| std::cmp::Reverse(layout.banks_written_at_once()));
        Ok(best.expect("there are paddings to try"))
    }

    /// The distance in bytes from the tile's start to an element.
    ///
    /// The kernel splits a position into a part per lane and a constant part, and adds their offsets. That is exact,
    /// since the constant part is a whole number of strips, or else stays within the lane's own run or block.
    pub fn offset<T: Index>(&self, row: T, k: T) -> T {
        let chunk_depth = self.chunk_bytes / self.staged.bytes();
        let along_k = k / chunk_depth * self.plane_bytes + k % chunk_depth * self.staged.bytes();
        if self.ways == 1 {
            return along_k + row * self.chunk_bytes;
        }
        let rows_per_cell = CELL_BYTES / self.chunk_bytes;
        let cell = row / rows_per_cell;
        along_k
            + cell % self.ways * self.strip_bytes
            + cell / self.ways * CELL_BYTES
            + row % rows_per_cell * self.chunk_bytes
    }

    /// [`Layout::offset`] for a place along a line of memory, in a given line.
    pub fn offset_in_line<T: Index>(&self, along: T, line: T) -> T {
        if self.runs_along_k { self.offset(line, along) } else { self.offset(along, line) }
    }

    pub fn bytes(&self) -> u32 {
        self.depth * self.staged.bytes() / self.chunk_bytes * self.plane_bytes
    }

    pub fn blocks(&self) -> u32 {
        self.rows * self.depth / (self.block.width * self.block.lines)
    }

    /// A block's place along its first line, and that line. Neighbouring blocks are neighbours in memory.
    pub fn block_start<T: Index>(&self, index: T) -> (T, T) {
        let per_line = (if self.runs_along_k { self.depth } else { self.rows }) / self.block.width;
        (index % per_line * self.block.width, index / per_line * self.block.lines)
    }

    /// How many k must follow a step for its whole vectors to be sure to stay inside the matrix. A vector that starts in
    /// the last rows runs on into what comes next, and each k is at least one element further on.
    pub fn overrun(&self) -> u32 {
        if self.runs_along_k { 0 } else { self.block.width - 1 }
    }

    /// The registers that one of a block's vectors is loaded into.
    pub fn vector_words(&self) -> u32 {
        self.block.width * self.input.bytes() / 4
    }

    /// The size of each LDS write: as much of a block as is contiguous there.
    pub fn write_bytes(&self) -> u32 {
        let Block { width, lines } = self.block;
        let (of_one_row, element_bytes) = (if self.runs_along_k { width } else { lines }, self.staged.bytes());
        if self.runs_along_k || of_one_row * element_bytes < self.chunk_bytes {
            (of_one_row * element_bytes).min(self.chunk_bytes)
        } else {
            (width * self.chunk_bytes).min(CELL_BYTES)
        }
    }

    /// How well the lanes that LDS serves in one cycle are spread over the banks.
    fn banks_written_at_once(&self) -> u32 {
        let all_banks = BANK_CELLS * CELL_BYTES;
        let bank = |lane: u32| {
            let (along, line) = self.block_start(lane);
            1u32 << (self.offset_in_line(along, line) % all_banks / 4)
        };
        (0..Builder::LANES.min(all_banks / self.write_bytes())).map(bank).fold(0, |all, one| all | one).count_ones()
    }
}

fn in_a_word(kind: DataType) -> u32 {
    (4 / kind.bytes()).max(1)
}

/// The largest power of two up to `wanted`, kept within bounds.
fn fit(wanted: u32, least: u32, most: u32) -> Result<u32, Unfit> {
    if least > most {
        return Err(Unfit::Shape("its tile is not a whole number of 4-byte words wide"));
    }
    Ok((1 << wanted.max(1).ilog2()).clamp(least, most))
}
