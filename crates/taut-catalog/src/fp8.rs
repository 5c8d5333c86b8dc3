//! The 8-bit floats of gfx942, the only ones that rocBLAS knows.
//!
//! They are called FNUZ: they have no infinity and no minus zero, whose code is the one NaN. Their bias is one more than
//! IEEE's rule gives.

const SIGN: u8 = 0x80;
const NAN: u8 = SIGN;
const LARGEST: u8 = 0x7f;

#[derive(Clone, Copy)]
pub struct Format {
    mantissa_bits: u8,
    bias: i32,
}

pub const E4M3: Format = Format { mantissa_bits: 3, bias: 8 };
pub const E5M2: Format = Format { mantissa_bits: 2, bias: 16 };

impl Format {
    pub fn decode(self, code: u8) -> f64 {
        if code == NAN {
            return f64::NAN;
        }
        let one = 1 << self.mantissa_bits;
        let (exponent, mantissa) = ((code & LARGEST) / one, code % one);
        let units = if exponent == 0 { mantissa } else { one + mantissa };
        let magnitude = f64::from(units) * self.unit(exponent.max(1).into());
        if code & SIGN == 0 { magnitude } else { -magnitude }
    }

    /// Rounds to nearest even. A finite number that is too large becomes the largest, as in AMD's kernels.
    pub fn encode(self, number: f64) -> u8 {
        if !number.is_finite() {
            return NAN;
        }
        let magnitude = number.abs().min(self.decode(LARGEST));
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023 + self.bias).max(1);
        // The leading one, and any carry out of the mantissa, add to the exponent.
        let units = (magnitude / self.unit(exponent)).round_ties_even() as u8;
        let code = ((exponent as u8 - 1) << self.mantissa_bits) + units;
        if number < 0.0 && code != 0 { code | SIGN } else { code }
    }

    /// The distance between neighbours with this biased exponent.
    fn unit(self, exponent: i32) -> f64 {
        2_f64.powi(exponent - self.bias - i32::from(self.mantissa_bits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranges_are_those_of_amds_manual() {
        assert_eq!([1, 0x40, 0x7f, 0xff].map(|code| E4M3.decode(code)), [1.0 / 1024.0, 1.0, 240.0, -240.0]);
        assert_eq!([1, 0x40, 0x7f].map(|code| E5M2.decode(code)), [1.0 / 131_072.0, 1.0, 57344.0]);
    }

    #[test]
    fn every_code_survives_and_ties_go_to_the_even_one() {
        for format in [E4M3, E5M2] {
            assert!((0..=u8::MAX).all(|code| format.encode(format.decode(code)) == code));
            let halfway = |code| (format.decode(code) + format.decode(code + 1)) / 2.0;
            assert!((0..LARGEST).all(|code| format.encode(halfway(code)) == code.next_multiple_of(2)));
            assert_eq!([1e9, -1e9, -1e-9, f64::INFINITY].map(|number| format.encode(number)), [0x7f, 0xff, 0, NAN]);
        }
    }
}
