//! Sets of physical registers, numbered in one space: vector, then accumulation, then scalar registers.

use std::ops::BitOrAssign;

/// The registers of one file that an instruction can name.
pub const FILE_SIZE: u16 = 256;
/// The number of `a0`.
pub const FIRST_AGPR: u16 = FILE_SIZE;
/// The number of `s0`.
pub const FIRST_SGPR: u16 = FIRST_AGPR + FILE_SIZE;

/// Consecutive physical registers, fewer than 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u16,
    pub len: u16,
}

impl Span {
    /// The special registers follow the SGPRs. In a wave of 64 the low half of VCC or EXEC stands for both.
    pub const VCC: Self = Self { start: FIRST_SGPR + 106, len: 1 };
    pub const EXEC: Self = Self { start: FIRST_SGPR + 108, len: 1 };
    pub const M0: Self = Self { start: FIRST_SGPR + 110, len: 1 };
    pub const SCC: Self = Self { start: FIRST_SGPR + 111, len: 1 };
    /// No register: it stands for what a load straight into LDS writes.
    pub const LDS: Self = Self { start: FIRST_SGPR + 112, len: 1 };

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.start + other.len && other.start < self.start + self.len
    }

    pub fn is_scalar(self) -> bool {
        self.start >= FIRST_SGPR
    }

    pub fn is_sgpr_or_vcc(self) -> bool {
        (FIRST_SGPR..Self::EXEC.start).contains(&self.start)
    }

    /// The span, grown to whole even-odd pairs.
    pub fn pairs(self) -> Self {
        let start = self.start & !1;
        Self { start, len: (self.start + self.len).next_multiple_of(2) - start }
    }

    /// The first word of a set that it touches, and its bits in that word and the next.
    #[inline]
    fn bits(self) -> (usize, u64, u64) {
        let (ones, shift) = ((1u64 << self.len) - 1, self.start % 64);
        (usize::from(self.start / 64), ones << shift, ones >> 1 >> (63 - shift))
    }
}

/// A bit for each physical register. The last word is always empty, so that any span has a next word to look at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; 11]);

impl RegisterSet {
    #[inline]
    pub fn insert(&mut self, span: Span) {
        let (word, low, high) = span.bits();
        self.0[word] |= low;
        self.0[word + 1] |= high;
    }

    #[inline]
    pub fn remove(&mut self, span: Span) {
        let (word, low, high) = span.bits();
        self.0[word] &= !low;
        self.0[word + 1] &= !high;
    }

    #[inline(always)]
    pub fn overlaps(&self, span: Span) -> bool {
        if span.len == 1 {
            return self.0[usize::from(span.start / 64)] >> (span.start % 64) & 1 != 0;
        }
        let (word, low, high) = span.bits();
        self.0[word] & low != 0 || self.0[word + 1] & high != 0
    }

    /// Whether it has every register of the span.
    #[inline]
    pub fn contains(&self, span: Span) -> bool {
        let (word, low, high) = span.bits();
        low & !self.0[word] | high & !self.0[word + 1] == 0
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |any, (ours, theirs)| any | ours & theirs) != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// Adds the other's registers, and says whether any was new.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let news = self.0.iter().zip(&other.0).fold(0, |any, (ours, theirs)| any | theirs & !ours);
        *self |= other;
        news != 0
    }

    /// The lowest span, a whole number of strides from `from`, that has no register in the set and ends by `end`.
    /// The stride is 1, 2 or 4.
    #[inline]
    pub fn first_gap(&self, from: u16, end: u16, len: u16, stride: u16) -> Option<Span> {
        const EVERY: [u64; 3] = [u64::MAX, u64::MAX / 0b11, u64::MAX / 0b1111];
        let aligned = EVERY[stride.ilog2() as usize] << (from & (stride - 1));
        let (mut word, mut allowed) = (usize::from(from / 64), aligned & u64::MAX << (from % 64));
        while 64 * word < end.into() {
            // Bit i says that `run` registers from the word's ith on are free.
            let (mut free, mut run) = (!(u128::from(self.0[word + 1]) << 64 | u128::from(self.0[word])), 1);
            while run < len {
                let step = run.min(len - run);
                (free, run) = (free & free >> step, run + step);
            }
            if let starts @ 1.. = free as u64 & allowed {
                let start = 64 * word as u16 + starts.trailing_zeros() as u16;
                return (start + len <= end).then_some(Span { start, len });
            }
            (word, allowed) = (word + 1, aligned);
        }
        None
    }
}

impl FromIterator<Span> for RegisterSet {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut set = Self::default();
        spans.into_iter().for_each(|span| set.insert(span));
        set
    }
}

impl BitOrAssign<&Self> for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, bits)| *word |= bits);
    }
}
