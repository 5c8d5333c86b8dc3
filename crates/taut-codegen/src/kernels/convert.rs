//! Conversions between the types of matrices and the types in which products are summed.

use taut_catalog::{DataType, Precision, Rounding};
use taut_isa::{Modifiers, Op};

use crate::ir::{Arg, Builder, Data, Instr, Reg, Value};

/// `v_perm_b32` selectors that join the low or the high halves of two words. Source 1's goes in the low half.
pub const LOW_HALVES: u32 = 0x0504_0100;
pub const HIGH_HALVES: u32 = 0x0706_0302;

/// Sets `to` to the bytes of two words that a selector picks. It counts those of `low` first.
pub fn permute(b: &Builder, to: Reg, [low, high]: [Reg; 2], selector: u32) {
    b.op(Op::VPermB32, to, (high, low, b.constant(selector)));
}

/// A number in the type of its sums: narrow floats become f32, and anything else is returned as it is. An int8 must have
/// been loaded alone, which extends its sign.
pub fn widen(b: &Builder, number: Data, kind: DataType) -> Reg {
    if kind.bytes() != 2 && !kind.is_fp8() {
        return number.reg;
    }
    let wide = b.vgprs(1);
    widen_into(b, wide, number, kind);
    wide
}

pub fn widen_into(b: &Builder, wide: Reg, number: Data, kind: DataType) {
    let skipped_bits = 8 * number.skipped_bytes;
    let lowest = || [b.value(number.reg) / (1 << skipped_bits)];
    match kind {
        DataType::Bf16 if number.is_high() => b.op(Op::VAndB32, wide, (0xffff_0000, number.reg)),
        DataType::Bf16 => b.op(Op::VLshlrevB32, wide, (16, number.reg)),
        DataType::F16 => b.op(Op::VCvtF32F16, wide, lowest()),
        DataType::E4M3 => b.op(Op::VCvtF32Fp8, wide, lowest()),
        DataType::E5M2 => b.op(Op::VCvtF32Bf8, wide, lowest()),
        DataType::I8 => b.op(Op::VBfeI32, wide, (number.reg, skipped_bits, 8)),
        _ => b.copy_tuple(wide, number.reg),
    }
}

/// The type of A or B in memory, and what becomes of its elements before they are multiplied.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub kind: DataType,
    rounding: Rounding,
}

impl Input {
    /// Of A (0) or B (1).
    pub fn of(precision: Precision, side: usize) -> Self {
        Self { kind: [precision.input, precision.input_b][side], rounding: precision.rounding }
    }

    pub fn becomes_bf16(self) -> bool {
        matches!(self.rounding, Rounding::Bf16Truncated | Rounding::Bf16Nearest)
    }

    /// As [`widen`], with the value that is multiplied.
    pub fn widen(self, b: &Builder, element: Data) -> Reg {
        if !self.becomes_bf16() {
            return widen(b, element, self.kind);
        }
        b.vector(Op::VAndB32, (0xffff_0000, self.in_high_half(b, element)))
    }

    pub fn widen_into(self, b: &Builder, wide: Reg, element: Data) {
        if self.becomes_bf16() {
            b.op(Op::VAndB32, wide, (0xffff_0000, self.in_high_half(b, element)));
        } else {
            widen_into(b, wide, element, self.kind);
        }
    }

    /// A vector of f16 as one of bf16.
    pub fn to_bf16(self, b: &Builder, vector: Reg) -> Reg {
        let converted = b.vgprs(vector.len.into());
        for (to, from) in converted.chunks(1).zip(vector.chunks(1)) {
            permute(b, to, [0, 2].map(|at| self.in_high_half(b, Data::within(from, at, 2))), HIGH_HALVES);
        }
        converted
    }

    /// An f16 as a bf16, with anything in the word's low half.
    fn in_high_half(self, b: &Builder, element: Data) -> Reg {
        const SIGN_AND_EXPONENT: u32 = 0xff80_0000;
        /// Just under half of a bf16's last place, as a share of its leading bit. Adding that to the bits themselves
        /// would carry a NaN's payload into its sign.
        const UNDER_HALF: f32 = 0x7fff as f32 / (1 << 23) as f32;
        let wide = widen(b, element, DataType::F16);
        if self.rounding == Rounding::Bf16Truncated {
            return wide;
        }
        let leading_bit = b.vector(Op::VAndB32, (SIGN_AND_EXPONENT, wide));
        b.vector(Op::VFmaF32, (b.constant(UNDER_HALF.to_bits()), leading_bit, wide))
    }
}

/// The inverse of [`widen`] for a tuple of numbers. It packs the results, and rounds to nearest even unless there is
/// `noise`: a variable that differs from lane to lane, by which 8-bit floats are rounded up or down.
pub fn narrow(b: &Builder, numbers: Reg, kind: DataType, noise: Option<Value<'_>>) -> Reg {
    if kind.is_fp8() {
        return round_to_8_bits(b, numbers, kind, noise);
    } else if kind.bytes() != 2 {
        return numbers;
    }
    let rounded = round_to_16_bits(b, numbers, kind);
    let packed = b.vgprs(u32::from(numbers.len).div_ceil(2));
    for (word, pair) in packed.chunks(1).zip(rounded.chunks(2)) {
        permute(b, word, [pair[0], pair[pair.len() - 1]], if kind == DataType::F16 { LOW_HALVES } else { HIGH_HALVES });
    }
    packed
}

/// Leaves each number as an f16 in a word's low half, or a bf16 in its high half. Each stage is done for all before the
/// next, so that no instruction waits for the one before.
fn round_to_16_bits(b: &Builder, numbers: Reg, kind: DataType) -> Vec<Reg> {
    const QUIET_NAN: u32 = 0x7fc0_0000;
    if kind == DataType::F16 {
        return numbers.chunks(1).map(|number| b.vector(Op::VCvtF16F32, [number])).collect();
    }
    let rounded: Vec<_> = numbers.chunks(1).map(|number| b.vector(Op::VBfeU32, (number, 16, 1))).collect();
    let pairs = || numbers.chunks(1).zip(rounded.iter().copied());
    pairs().for_each(|(number, is_odd)| b.op(Op::VAdd3U32, is_odd, (number, is_odd, b.constant(0x7fff))));
    // Rounding could carry a NaN's payload into its sign, or leave it an infinity.
    let nan = b.constant_beside_mask(QUIET_NAN);
    for (number, word) in pairs() {
        b.op(Op::VCmpOF32, Arg::VCC, (number, number));
        b.op(Op::VCndmaskB32, word, (nan, word, Arg::VCC));
    }
    rounded
}

fn round_to_8_bits(b: &Builder, numbers: Reg, kind: DataType, noise: Option<Value<'_>>) -> Reg {
    /// The bits of `op_sel` that say which byte, or from which byte on, a conversion writes.
    const FIRST_BYTE_SHIFT: usize = 2;
    let (largest, nearest, by_chance) = match kind {
        DataType::E4M3 => (240.0, Op::VCvtPkFp8F32, Op::VCvtSrFp8F32),
        _ => (57344.0, Op::VCvtPkBf8F32, Op::VCvtSrBf8F32),
    };
    let numbers: Vec<_> = numbers.chunks(1).map(|number| saturate(b, number, largest)).collect();
    let packed = b.zeros((numbers.len() as u32).div_ceil(4));
    for (index, &number) in numbers.iter().enumerate().step_by(if noise.is_some() { 1 } else { 2 }) {
        let word = packed.word(index as u32 / 4);
        let instr = match noise {
            Some(noise) => Instr::new(by_chance, word, (number, stir(b, noise, 1))),
            None => Instr::new(nearest, word, (number, *numbers.get(index + 1).unwrap_or(&number))),
        };
        b.emit(instr.with_mods(|mods| mods.op_sel = ((index % 4) << FIRST_BYTE_SHIFT) as u8));
    }
    packed
}

/// Keeps a finite f32 within plus and minus `largest`, and leaves any other as it is.
fn saturate(b: &Builder, number: Reg, largest: f32) -> Reg {
    const NAN_OR_INFINITE: u32 = 0b10_0000_0111;
    let (within, largest) = (b.vgprs(1), b.constant(largest.to_bits()));
    b.op(Op::VCmpClassF32, Arg::VCC, (number, b.constant(NAN_OR_INFINITE)));
    b.emit(Instr::new(Op::VMed3F32, within, (number, largest, largest)).with_mods(|mods| mods.neg = 0b10));
    b.vector(Op::VCndmaskB32, (within, number, Arg::VCC))
}

/// Mixes a word into the noise. The conversions use the upper bits, which a multiplication mixes best.
pub fn stir<'b>(b: &'b Builder, noise: Value<'b>, word: impl Into<Arg>) -> Value<'b> {
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    noise.set_to_product(noise + word + noise / (1 << 15), b.value(b.constant(GOLDEN_RATIO)));
    noise
}

/// Whether [`multiply_to_f16`] can be used.
pub fn multiplies_to_f16(b: &Builder) -> bool {
    Op::VFmaMixloF16.exists_on(b.target)
}

/// `factor` times each f32, rounded to f16 and packed, in one instruction a number.
pub fn multiply_to_f16(b: &Builder, factor: Reg, numbers: impl Iterator<Item = Data>) -> Reg {
    /// Adding minus zero leaves every product as it is, even a zero's sign.
    const NEGATE_ADDEND: u8 = 0b100;
    let numbers: Vec<_> = numbers.map(|number| number.reg).collect();
    let packed = b.vgprs((numbers.len() as u32).div_ceil(2));
    for (half, op) in [Op::VFmaMixloF16, Op::VFmaMixhiF16].into_iter().enumerate() {
        for (word, &number) in packed.chunks(1).zip(numbers.iter().skip(half).step_by(2)) {
            let all_f32 = |mods: &mut Modifiers| (mods.neg, mods.op_sel_hi) = (NEGATE_ADDEND, 0);
            b.emit(Instr::new(op, word, (factor, number, 0)).with_mods(all_f32));
        }
    }
    packed
}
