//! An instruction that is checked and encoded once, and then written with many choices of vector registers.
//!
//! Few rules concern a vector register's number: a tuple must end within the file, some targets align tuples, and from
//! gfx11 a short format reaches only the lower half of the file for a 16-bit operand. All other bits of the number just
//! pass into its field.

use super::{Encoding, ROOMY_VGPRS, assemble, assemble_dual};
use crate::extension::SOURCE;
use crate::layout::{Holds, Words};
use crate::{EncodeError, Extension, Family, Inst, Operand, Slot, Target};

/// The words of an instruction, without the [`OpenBits`] of its vector registers' numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Template {
    words: Words,
    len: u8,
    /// Whether the vector registers' fields lie in the last two of three words. Otherwise they lie in the first two.
    skips_word: bool,
    /// For each of [`Template::SLOTS`], the bit of those two words at which its field starts.
    fields: [u8; 4],
}

/// The bits of a vector register's number on which no rule of a target depends.
#[derive(Clone, Copy, Debug)]
pub struct OpenBits(u8);

impl OpenBits {
    pub fn on(target: &Target) -> Self {
        let (odd, upper_half) = (target.caps.aligns_vgpr_tuples, target.family.is_at_least(Family::Gfx11));
        Self(!(u8::from(odd) | u8::from(upper_half) << 7))
    }

    /// Those that are set in a number.
    #[inline]
    pub fn of(self, number: u8) -> u8 {
        if number < ROOMY_VGPRS { number & self.0 } else { 0 }
    }
}

impl Template {
    /// The slots whose vector registers are left open.
    pub const SLOTS: [Slot; 4] = [Slot::Dst(0), Slot::Src(0), Slot::Src(1), Slot::Src(2)];

    /// The template of every instruction that differs from this one only in open bits, and that has its destination as
    /// its third source only if this one does. `None` if some rule ties one of its registers to another.
    pub fn of(inst: &Inst, target: &Target) -> Result<Option<Self>, EncodeError> {
        let encoding =
            assemble(inst, target, target.wave_size()).map_err(|fault| EncodeError::new(inst.op, target, fault))?;
        Ok(Self::opened(inst, &encoding, OpenBits::on(target)))
    }

    /// A dual-issue pair. The halves' banks must differ, so nothing is left open.
    pub fn of_pair(x: &Inst, y: &Inst, target: &Target) -> Result<Self, EncodeError> {
        Ok(Self::closed(&assemble_dual(x, y, target)?))
    }

    /// Appends the words, given the open bits of each of [`Template::SLOTS`]. Any but a vector register has none.
    #[inline(always)]
    pub fn append_to(&self, code: &mut Vec<u32>, open: [u8; 4]) {
        let (end, [first, second, third]) = (code.len() + usize::from(self.len), self.words);
        let [low, high] = self.placed(open);
        let words =
            if self.skips_word { [first, second | low, third | high] } else { [first | low, second | high, third] };
        // A copy of fixed size is faster than one of just the right size.
        code.extend_from_slice(&words);
        code.truncate(end);
    }

    #[inline(always)]
    fn placed(&self, open: [u8; 4]) -> [u32; 2] {
        let bits = (0..4).fold(0, |bits, nth| bits | u64::from(open[nth]) << self.fields[nth]);
        [bits as u32, (bits >> 32) as u32]
    }

    /// An instruction of three words has no literal.
    fn closed(encoding: &Encoding) -> Self {
        let (mut words, len) = (encoding.words, encoding.length + usize::from(encoding.literal.is_some()));
        if let Some(literal) = encoding.literal {
            words[encoding.length] = literal;
        }
        Self { words, len: len as u8, skips_word: encoding.length == 3, fields: [0; 4] }
    }

    fn opened(inst: &Inst, encoding: &Encoding, open: OpenBits) -> Option<Self> {
        let number = |slot| if let Operand::Vgpr(n) | Operand::Agpr(n) = inst[slot] { Some(n) } else { None };
        // An MFMA's C must not overlap its D in part, and a buffer atomic returns into its data.
        let may_overlap = inst.op.is_mfma() && !inst.op.reads_dst() && number(Slot::Src(2)).is_some();
        let returns = inst.op.is_atomic() && inst.dst[0] != Operand::None;
        if may_overlap && inst.src[2] != inst.dst[0] || returns {
            return None;
        }
        let mut template = Self::closed(encoding);
        for (start, slot) in template.fields.iter_mut().zip(Self::SLOTS) {
            let Some(number) = number(slot) else { continue };
            let holds_it = |holds| match holds {
                Holds::Operand(held) | Holds::Short(held) => inst.op.row().slot_in_field(held) == slot,
                _ => false,
            };
            let first = match inst.mods.extension {
                Extension::Dpp(_) | Extension::Dpp8 { .. } => return None,
                Extension::Sdwa(_) if slot == Slot::Src(0) => SOURCE.first,
                _ => encoding.fields.iter().find(|&&(_, holds)| holds_it(holds))?.0.first,
            };
            template.words[usize::from(first / 32)] &= !(u32::from(open.of(number)) << (first % 32));
            *start = first.checked_sub(32 * u8::from(template.skips_word))?;
        }
        Some(template)
    }
}
