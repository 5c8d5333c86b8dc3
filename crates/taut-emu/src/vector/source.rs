//! How a formula's input is made from a register or a constant.

use multiversion::multiversion;
use taut_isa::{Operand, Part, Type};
use taut_object::Denormals;

use super::halves::widen;
use crate::wave::{ROW_LANES, Row, Wave};

/// What the bits of an operand mean, as far as reading and writing them goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Bits16,
    Bits32,
    Bits64,
    F16,
    Bf16,
    F32,
    F64,
    /// A bit for each lane.
    Mask,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::B16 | Type::I16 | Type::U16 | Type::B16x2 => Self::Bits16,
            Type::B64 | Type::I64 | Type::U64 => Self::Bits64,
            Type::F16 | Type::F16x2 => Self::F16,
            Type::Bf16x2 => Self::Bf16,
            Type::F32 | Type::Mixed => Self::F32,
            Type::F64 => Self::F64,
            Type::Mask => Self::Mask,
            _ => Self::Bits32,
        }
    }

    /// The same width, without the conversions that a float undergoes.
    pub fn raw(self) -> Self {
        match self.rows() {
            2 => Self::Bits64,
            _ if self.is_half() => Self::Bits16,
            _ => Self::Bits32,
        }
    }

    #[inline]
    pub fn rows(self) -> usize {
        if matches!(self, Self::Bits64 | Self::F64) { 2 } else { 1 }
    }

    #[inline]
    pub fn is_half(self) -> bool {
        matches!(self, Self::Bits16 | Self::F16 | Self::Bf16)
    }

    /// The wave's mode for this format.
    #[inline]
    pub fn denormals(self, wave: &Wave) -> Denormals {
        match self {
            Self::F32 => wave.f32_denormals,
            Self::F16 | Self::F64 => wave.f16_f64_denormals,
            _ => Denormals { keep_inputs: true, keep_results: true },
        }
    }

    /// The sign bit, in the last row.
    #[inline]
    fn sign(self) -> u32 {
        if self.is_half() { 1 << 15 } else { 1 << 31 }
    }

    /// Replaces denormals with zeros of the same sign.
    pub fn flush(self, rows: &mut [Row; 2]) {
        let (last, exponent) = match self {
            Self::F16 => (0, 0x7c00),
            Self::F64 => (1, 0x7ff0_0000),
            _ => (0, 0x7f80_0000),
        };
        for lane in 0..ROW_LANES {
            if rows[last][lane] & exponent == 0 {
                let sign = rows[last][lane] & self.sign();
                rows[0][lane] = 0;
                rows[last][lane] = sign;
            }
        }
    }
}

/// Some adjacent bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub shift: u8,
    pub bits: u8,
}

impl Field {
    pub const WHOLE: Self = Self { shift: 0, bits: 32 };

    pub fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16 }
    }

    pub fn of(part: Part) -> Self {
        match part {
            Part::Dword => Self::WHOLE,
            Part::Word0 | Part::Word1 => Self::half(part == Part::Word1),
            byte => Self { shift: 8 * byte as u8, bits: 8 },
        }
    }

    #[inline(always)]
    pub fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits) << self.shift
    }

    #[inline(always)]
    pub fn extract(self, word: u32, signed: bool) -> u32 {
        let (top, unused) = (word << (32 - self.bits - self.shift), 32 - self.bits);
        if signed { (top as i32 >> unused) as u32 } else { top >> unused }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    /// Decides the value of an inline constant.
    pub ty: Type,
    pub format: Format,
    pub field: Field,
    pub sign_extend: bool,
    pub absolute: bool,
    pub negate: bool,
}

impl Source {
    /// The operand without modifiers. Of a 16-bit type it takes the low half.
    pub fn new(operand: Operand, ty: Type) -> Self {
        let format = Format::of(ty);
        let field = if format.is_half() { Field::half(false) } else { Field::WHOLE };
        Self { operand, ty, format, field, sign_extend: ty == Type::I16, absolute: false, negate: false }
    }

    /// The register that a formula can read in place, if the mode keeps denormals.
    pub fn plain_vgpr(&self) -> Option<u8> {
        let is_plain = self.field == Field::WHOLE && !self.absolute && !self.negate;
        match self.operand {
            Operand::Vgpr(number) if is_plain => Some(number),
            _ => None,
        }
    }
}

/// Fills `rows` with the values that a formula reads. 16-bit ones are widened to 32 bits.
#[multiversion(targets("x86_64+avx2+fma+f16c"))]
pub fn fetch(source: &Source, wave: &Wave, half: usize, rows: &mut [Row; 2]) {
    let &Source { operand, ty, format, field, sign_extend, absolute, negate } = source;
    let last = format.rows() - 1;
    if let Operand::Vgpr(number) = operand {
        let registers = &wave.vgprs(half)[number.into()..];
        (0..=last).for_each(|row| rows[row] = registers[row]);
    } else if format == Format::Mask {
        let mask = (wave.scalar(operand, ty) >> (half * ROW_LANES)) as u32;
        (0..ROW_LANES).for_each(|lane| rows[0][lane] = mask >> lane & 1);
    } else {
        let value = wave.scalar(operand, ty);
        (0..=last).for_each(|row| rows[row] = [(value >> (32 * row)) as u32; ROW_LANES]);
    }
    if field != Field::WHOLE {
        rows[0].iter_mut().for_each(|word| *word = field.extract(*word, sign_extend));
    }
    if absolute || negate {
        let [cleared, flipped] = [absolute, negate].map(|on| if on { format.sign() } else { 0 });
        rows[last].iter_mut().for_each(|word| *word = *word & !cleared ^ flipped);
    }
    if !format.denormals(wave).keep_inputs {
        format.flush(rows);
    }
    match format {
        Format::F16 => widen(&mut rows[0]),
        Format::Bf16 => rows[0].iter_mut().for_each(|word| *word <<= 16),
        _ => {}
    }
}
