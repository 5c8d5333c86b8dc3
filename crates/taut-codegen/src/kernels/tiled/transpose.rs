//! Rearranging a loaded block into the pieces that are written to LDS.

use super::layout::Layout;
use crate::ir::{Builder, Data, Place, Reg};
use crate::kernels::convert::{HIGH_HALVES, LOW_HALVES, permute};

/// `v_perm_b32` selectors that interleave the two low bytes, or the two high bytes, of two words.
const INTERLEAVE_BYTES: [u32; 2] = [0x0501_0400, 0x0703_0602];

/// Writes a block, given its vectors as loaded and the place of its first element.
pub fn write_block(b: &Builder, layout: &Layout, vectors: &[Reg], to: Place) {
    if layout.input.is_converted() && !layout.widens() {
        write_staged(b, layout, &vectors.iter().map(|&vector| layout.input.convert(b, vector)).collect::<Vec<_>>(), to);
    } else {
        write_staged(b, layout, vectors, to);
    }
}

/// One element, loaded alone, as LDS holds it.
pub fn staged_element(b: &Builder, layout: &Layout, element: Data) -> Data {
    match (layout.widens(), layout.input.is_converted()) {
        (true, _) => Data::whole(layout.input.widen(b, element)),
        (false, true) => layout.input.convert_one(b, element),
        (false, false) => element,
    }
}

/// The vectors are in the staged type, unless that is wider: they are then widened a piece at a time.
fn write_staged(b: &Builder, layout: &Layout, vectors: &[Reg], to: Place) {
    let (piece_bytes, element_bytes) = (layout.write_bytes(), layout.staged.bytes());
    let place = |along: u32| to.plus(layout.offset_in_line(along, 0));
    if let [vector] = *vectors {
        for along in (0..layout.block.width).step_by((piece_bytes / element_bytes) as usize) {
            b.store(staged_piece(b, layout, vector, along), place(along));
        }
        return;
    }

    let words_per_row = layout.block.lines * element_bytes / 4;
    let mut rows = Rows { b, vectors, element_bytes, pairs: Vec::new() };
    for first_word in (0..layout.block.width * words_per_row).step_by(piece_bytes as usize / 4) {
        let piece = b.vgprs(piece_bytes / 4);
        for (index, word) in (first_word..).zip(piece.chunks(1)) {
            rows.gather(word, index / words_per_row, index % words_per_row);
        }
        b.store(Data::whole(piece), place(first_word / words_per_row));
    }
}

/// One write's worth of a vector, from element `first` on, in the staged type.
fn staged_piece(b: &Builder, layout: &Layout, vector: Reg, first: u32) -> Data {
    let (bytes, piece_bytes) = (layout.input.kind.bytes(), layout.write_bytes());
    if !layout.widens() {
        return Data::within(vector, first * layout.staged.bytes(), piece_bytes);
    }
    let piece = b.vgprs(piece_bytes / 4);
    for (index, word) in (first..).zip(piece.chunks(1)) {
        layout.input.widen_into(b, word, Data::within(vector, index * bytes, bytes));
    }
    Data::whole(piece)
}

/// Vectors of elements of up to 32 bits, one for each k, read the other way: a row at a time, in rising order.
struct Rows<'a> {
    b: &'a Builder,
    vectors: &'a [Reg],
    element_bytes: u32,
    /// For bytes: the current two rows of each two vectors, as 16-bit pairs.
    pairs: Vec<Reg>,
}

impl Rows<'_> {
    /// Sets `to` to the `word`th word of a row's consecutive k.
    fn gather(&mut self, to: Reg, row: u32, word: u32) {
        if self.element_bytes == 4 {
            return self.b.copy(to, self.vectors[word as usize].word(row));
        } else if self.element_bytes == 1 && row.is_multiple_of(2) && word == 0 {
            let selector = INTERLEAVE_BYTES[(row / 2 % 2) as usize];
            let pair = |two: &[Reg]| {
                let pair = self.b.vgprs(1);
                permute(self.b, pair, [two[0], two[1]].map(|vector| vector.word(row / 4)), selector);
                pair
            };
            self.pairs = self.vectors.chunks(2).map(pair).collect();
        }
        let source = |index: u32| {
            if self.element_bytes == 2 {
                self.vectors[index as usize].word(row / 2)
            } else {
                self.pairs[index as usize]
            }
        };
        let halves = if row.is_multiple_of(2) { LOW_HALVES } else { HIGH_HALVES };
        permute(self.b, to, [source(2 * word), source(2 * word + 1)], halves);
    }
}
