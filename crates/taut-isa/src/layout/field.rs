//! The words in which layouts are written: fields, and what they hold.

use crate::Slot;
use crate::table::Format;

/// The words of an instruction, without its literal.
pub(crate) type Words = [u32; 3];

/// A run of bits within one word, counted from the start of the instruction.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub first: u8,
    pub width: u8,
}

/// Bits `last` down to `first`, as AMD's manuals write them.
pub(crate) const fn bits(last: u8, first: u8) -> Field {
    Field { first, width: last - first + 1 }
}

pub(crate) const fn bit(position: u8) -> Field {
    bits(position, position)
}

impl Field {
    #[inline]
    pub fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    #[inline]
    pub fn get(self, words: &Words) -> u32 {
        words[usize::from(self.first / 32)] >> (self.first % 32) & self.max()
    }

    pub fn clear(self, words: &mut Words) {
        words[usize::from(self.first / 32)] &= !(self.max() << (self.first % 32));
    }

    /// Sets the bits that are set in the low bits of `value`.
    #[inline]
    pub fn put(self, words: &mut Words, value: impl Into<u32>) {
        words[usize::from(self.first / 32)] |= (value.into() & self.max()) << (self.first % 32);
    }
}

/// What a field holds. A modifier's number is the lowest of its bits that the field holds.
#[derive(Clone, Copy)]
pub(crate) enum Holds {
    /// An operand's code; in eight bits, just a VGPR's number.
    Operand(Slot),
    /// An operand's code in a short vector format, where from gfx11 the top bit of a 16-bit VGPR's number picks its
    /// half.
    Short(Slot),
    /// A scalar tuple's code without this many low bits.
    Aligned(Slot, u8),
    /// A buffer's scalar offset where that may be a constant. No offset is the constant 0, as LLVM has it.
    BufferOffset,
    /// A scalar base, or null for none.
    Base,
    /// The scratch base of gfx9 and gfx10, which also says whether there is an address register.
    ScratchBase,
    /// Whether there is an address register.
    HasAddress,
    /// Whether a vector register is an AGPR.
    IsAgpr(Slot),
    /// Whether a load writes LDS.
    ToLds,
    /// Which form a scalar access's offset has on GCN, and that offset's register.
    OffsetForm,
    Neg,
    Abs,
    OpSel,
    OpSelHi(u8),
    Cache(u8),
    Clamp,
    Omod,
    /// A value that LLVM always writes, and that tells the decoder nothing.
    Filler(u32),
}

pub(crate) type Entry = (Field, Holds);

/// The field that holds `imm`.
#[derive(Clone, Copy)]
pub(crate) enum Immediate {
    None,
    Signed(Field),
    Unsigned(Field),
}

/// One format of one family.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub format: Format,
    pub words: usize,
    /// The bits of the first word that tell this format from others, and their value.
    pub mask: u32,
    pub signature: u32,
    pub opcode: Field,
    pub immediate: Immediate,
    pub fields: &'static [Entry],
}

/// A format that starts with the `width` bits of `prefix`.
pub(super) const fn layout(format: Format, words: usize, prefix: (u32, u32), opcode: Field) -> Layout {
    Layout { format, words, mask: 0, signature: 0, opcode, immediate: Immediate::None, fields: &[] }.prefix(prefix)
}

impl Layout {
    pub(super) const fn prefix(self, (prefix, width): (u32, u32)) -> Self {
        Self { mask: u32::MAX << (32 - width), signature: prefix << (32 - width), ..self }
    }

    pub(super) const fn with(self, fields: &'static [Entry]) -> Self {
        Self { fields, ..self }
    }

    pub(super) const fn signed(self, field: Field) -> Self {
        Self { immediate: Immediate::Signed(field), ..self }
    }

    pub(super) const fn unsigned(self, field: Field) -> Self {
        Self { immediate: Immediate::Unsigned(field), ..self }
    }

    /// Flat, scratch and global share a layout, in which two bits from `first` tell them apart.
    pub(super) const fn segment(self, format: Format, first: u32) -> Self {
        let number = match format {
            Format::Scratch => 1,
            Format::Global => 2,
            _ => 0,
        };
        Self { format, mask: self.mask | 3 << first, signature: self.signature | number << first, ..self }
    }
}
