//! Applies a function of one lane's values to whole rows.

use multiversion::multiversion;

use super::eight_bit::Float8;
use crate::wave::{ROW_LANES, Row};

/// A two-element dot product has the most: four factors and a sum.
pub const MAX_SOURCES: usize = 5;

/// The arithmetic of an instruction, free of registers and modifiers.
pub type Formula = fn(&mut Operands);

pub struct Operands<'a> {
    /// One row each, or a low and a high one.
    pub sources: [&'a [Row]; MAX_SOURCES],
    pub results: &'a mut Results,
}

#[derive(Default)]
#[repr(align(64))]
pub struct Results {
    /// The low and the high word.
    pub words: [Row; 2],
    /// 1 or 0, for a compare's outcome or a carry.
    pub flags: Row,
}

/// A lane's value as a formula reads it.
pub trait Input {
    fn join(low: u32, high: u32) -> Self;
}

/// A lane's value as a formula makes it.
pub trait Output {
    fn store(self, results: &mut Results, lane: usize);
}

macro_rules! lane_values {
    ($($ty:ty: $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Input for $ty {
            #[inline(always)]
            fn join(low: u32, high: u32) -> Self {
                $from_bits(if size_of::<Self>() == 8 { u64::from(high) << 32 | u64::from(low) } else { low.into() } as _)
            }
        }

        impl Output for $ty {
            #[inline(always)]
            fn store(self, results: &mut Results, lane: usize) {
                let bits = u64::from($to_bits(self));
                results.words[0][lane] = bits as u32;
                if size_of::<Self>() == 8 {
                    results.words[1][lane] = (bits >> 32) as u32;
                }
            }
        }
    )*};
}

lane_values! {
    u32: std::convert::identity::<u32>, std::convert::identity;
    u64: std::convert::identity::<u64>, std::convert::identity;
    i32: u32::cast_signed, i32::cast_unsigned;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: f32::from_bits, f32::to_bits;
    f64: f64::from_bits, f64::to_bits;
}

impl Input for bool {
    #[inline(always)]
    fn join(low: u32, _: u32) -> Self {
        low != 0
    }
}

impl Input for Float8 {
    #[inline(always)]
    fn join(low: u32, _: u32) -> Self {
        Self::numbered(low)
    }
}

impl Output for bool {
    #[inline(always)]
    fn store(self, results: &mut Results, lane: usize) {
        results.flags[lane] = self.into();
    }
}

impl<T: Output> Output for (T, bool) {
    #[inline(always)]
    fn store(self, results: &mut Results, lane: usize) {
        self.0.store(results, lane);
        self.1.store(results, lane);
    }
}

#[multiversion(targets("x86_64+avx2+fma+f16c"))]
fn each_lane<R: Output, F: Fn(usize) -> R>(results: &mut Results, value: F) {
    for lane in 0..ROW_LANES {
        value(lane).store(results, lane);
    }
}

/// The values of one source.
#[derive(Clone, Copy)]
pub struct Column<'a>(&'a Row, &'a Row);

impl Column<'_> {
    #[inline(always)]
    pub fn at<T: Input>(self, lane: usize) -> T {
        T::join(self.0[lane], self.1[lane])
    }
}

impl<'a> Operands<'a> {
    #[inline(always)]
    pub fn columns<const N: usize>(&self) -> [Column<'a>; N] {
        std::array::from_fn(|slot| {
            let rows = self.sources[slot];
            Column(&rows[0], &rows[rows.len() - 1])
        })
    }

    #[inline(always)]
    pub fn each_lane<R: Output>(&mut self, value: impl Fn(usize) -> R) {
        each_lane(self.results, value);
    }

    #[inline(always)]
    pub fn unary<A: Input, R: Output>(&mut self, f: impl Fn(A) -> R) {
        let [a] = self.columns();
        self.each_lane(
            #[inline(always)]
            move |lane| f(a.at(lane)),
        );
    }

    #[inline(always)]
    pub fn binary<A: Input, B: Input, R: Output>(&mut self, f: impl Fn(A, B) -> R) {
        let [a, b] = self.columns();
        self.each_lane(
            #[inline(always)]
            move |lane| f(a.at(lane), b.at(lane)),
        );
    }

    #[inline(always)]
    pub fn ternary<A: Input, B: Input, C: Input, R: Output>(&mut self, f: impl Fn(A, B, C) -> R) {
        let [a, b, c] = self.columns();
        self.each_lane(
            #[inline(always)]
            move |lane| f(a.at(lane), b.at(lane), c.at(lane)),
        );
    }
}
