//! Rows of 16-bit floats, to f32 and back.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::wave::{ROW_LANES, Row};

/// Makes an f32 of the f16 in the low half of each lane.
#[inline(always)]
pub fn widen(row: &mut Row) {
    let mut halves = [f16::ZERO; ROW_LANES];
    let mut singles = [0.0; ROW_LANES];
    (0..ROW_LANES).for_each(|lane| halves[lane] = f16::from_bits(row[lane] as u16));
    halves.convert_to_f32_slice(&mut singles);
    (0..ROW_LANES).for_each(|lane| row[lane] = singles[lane].to_bits());
}

/// Rounds each lane's f32 to an f16 in its low half.
#[inline(always)]
pub fn narrow(row: &mut Row) {
    let mut halves = [f16::ZERO; ROW_LANES];
    let mut singles = [0.0; ROW_LANES];
    (0..ROW_LANES).for_each(|lane| singles[lane] = f32::from_bits(row[lane]));
    halves.convert_from_f32_slice(&singles);
    (0..ROW_LANES).for_each(|lane| row[lane] = halves[lane].to_bits().into());
}

/// Rounds each lane's f32 to a bf16 in its low half.
#[inline(always)]
pub fn narrow_to_bf16(row: &mut Row) {
    row.iter_mut().for_each(|word| *word = bf16::from_f32(f32::from_bits(*word)).to_bits().into());
}
