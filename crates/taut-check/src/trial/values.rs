//! The operands' values, and the reference.
//!
//! Values are multiples of one small unit, and short enough that no sum rounds, in whatever order it is taken. So the
//! only rounding is the last, to D's type, and the bound on the error is zero. Within that, one factor's values are as
//! long as they can be, so that the low bits of each type count too. None is zero, so every term counts.

use rand::rngs::SmallRng;
use rand::{RngCore, SeedableRng};
use taut_catalog::{DataType, Number};

use super::{Case, Operand};

/// A batch of column-major matrices, after `op`.
pub struct Values {
    rows: usize,
    columns: usize,
    /// All the real parts, then for a complex type all the imaginary ones.
    planes: Vec<Vec<f64>>,
}

impl Values {
    pub fn new(case: &Case, operand: Operand, mut part: impl FnMut() -> f64) -> Self {
        let ([rows, columns], _) = case.shape(operand);
        let plane = |_| (0..rows * columns * case.sizes[2] as usize).map(|_| part()).collect();
        Self {
            rows,
            columns,
            planes: (0..1 + u8::from(case.problem.precision.input.is_complex())).map(plane).collect(),
        }
    }

    #[inline]
    pub fn at(&self, row: usize, column: usize, batch: usize) -> Number {
        let index = (batch * self.columns + column) * self.rows + row;
        [self.planes[0][index], self.planes.get(1).map_or(0.0, |plane| plane[index])]
    }

    /// Adds `scalar` times `other`.
    fn add_scaled(&mut self, scalar: Number, other: &Self) {
        for (left, right, result, sign) in self.partial_products() {
            add_multiple(&mut self.planes[result], sign * scalar[left], &other.planes[right]);
        }
    }

    /// Adds `a` times `b`.
    fn add_product(&mut self, a: &Self, b: &Self) {
        let (m, n, k) = (self.rows, self.columns, a.columns);
        for (left, right, result, sign) in self.partial_products() {
            let columns = self.planes[result].chunks_mut(m).zip(b.planes[right].chunks(k));
            for (index, (sums, factors)) in columns.enumerate() {
                let a_columns = a.planes[left][index / n * m * k..].chunks(m);
                factors.iter().zip(a_columns).for_each(|(factor, column)| add_multiple(sums, sign * factor, column));
            }
        }
    }

    /// A product in terms of planes: the two that are multiplied, the one that gets the result, and with what sign.
    fn partial_products(&self) -> impl Iterator<Item = (usize, usize, usize, f64)> + use<> {
        [(0, 0, 0, 1.0), (1, 1, 0, -1.0), (0, 1, 1, 1.0), (1, 0, 1, 1.0)].into_iter().take(self.planes.len().pow(2))
    }
}

fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// D, before it is rounded. An input is `None` if its scalar is zero.
pub fn reference(case: &Case, [a, b, c]: &[Option<Values>; 3]) -> Values {
    let zeros = || Values::new(case, Operand::D, || 0.0);
    let mut d = zeros();
    if let (Some(a), Some(b)) = (a, b) {
        let mut product = zeros();
        product.add_product(a, b);
        d.add_scaled(case.alpha, &product);
    }
    if let Some(c) = c {
        d.add_scaled(case.beta, c);
    }
    d
}

/// Draws the parts of A, B and C.
pub struct Source {
    random: SmallRng,
    formats: [Format; 3],
}

/// Whole numbers of `unit`, of `bits` bits and a sign, with `spare` in place of zero.
#[derive(Clone, Copy)]
struct Format {
    bits: u32,
    unit: f64,
    spare: i64,
}

impl Source {
    pub fn new(case: &Case) -> Self {
        let precision = case.problem.precision;
        let [input, output, sum] = [precision.input, precision.output, precision.scalar].map(significant_bits);
        let formats = if precision.input == DataType::I8 {
            // Sums that wrap are exact too.
            [input, input, output].map(|bits| Format { bits, unit: 1.0, spare: 1 })
        } else {
            // With random signs, a sum of k terms stays far below 8 sqrt(k) times the largest. Four more bits go to the
            // short factor, the scalars and a complex product's second term.
            let k = case.sizes[3].max(1);
            let growth = k.min(8 * k.isqrt()).next_power_of_two().ilog2() + 4;
            let bits = sum.saturating_sub(growth).clamp(1, input);
            let (long, short) = ((bits, 0.5_f64.powi(bits as i32 - 1)), (1, 1.0));
            let [a, b] = if case.seed.is_multiple_of(2) { [long, short] } else { [short, long] };
            // This spare makes the mean zero.
            [a, b, (output.min(sum - 5), long.1)].map(|(bits, unit)| Format { bits, unit, spare: 1 << bits })
        };
        Self { random: SmallRng::seed_from_u64(case.seed), formats }
    }

    #[inline]
    pub fn draw(&mut self, operand: Operand) -> f64 {
        let Format { bits, unit, spare } = self.formats[operand as usize];
        let random = self.random.next_u64().cast_signed();
        let whole = random >> (63 - bits);
        (if whole == 0 { spare } else { whole }) as f64 * unit
    }
}

fn significant_bits(kind: DataType) -> u32 {
    match kind {
        DataType::F32 | DataType::ComplexF32 => 24,
        DataType::F64 | DataType::ComplexF64 => 53,
        DataType::F16 => 11,
        DataType::Bf16 => 8,
        DataType::E4M3 => 4,
        DataType::E5M2 => 3,
        DataType::I8 | DataType::I8x4 => 7,
        DataType::I32 => 31,
    }
}

#[cfg(test)]
mod tests {
    use taut_catalog::{Precision, ProblemType};

    use super::*;

    fn case(precision: Precision, sizes: [u32; 4]) -> Case {
        let problem = ProblemType::all().find(|problem| problem.precision == precision).unwrap();
        Case {
            problem,
            sizes,
            padding: [0; 4],
            alpha: [2.0, -1.0],
            beta: [0.0, 1.0],
            d_is_c: false,
            null_unread: false,
            seed: 0,
        }
    }

    #[test]
    fn the_reference_multiplies_complex_numbers() {
        let case = case(Precision::Z, [1, 1, 1, 2]);
        let mut parts = (1..).map(f64::from);
        let inputs =
            [Operand::A, Operand::B, Operand::C].map(|one| Some(Values::new(&case, one, || parts.next().unwrap())));
        // (2 - i) ((1 + 3i) (5 + 7i) + (2 + 4i) (6 + 8i)) + i (9 + 10i)
        assert_eq!(reference(&case, &inputs).at(0, 0, 0), [-20.0, 169.0]);
    }

    #[test]
    fn values_and_running_sums_are_exact_in_their_types() {
        let survives = |kind: DataType, value: f64| {
            let mut bytes = Vec::new();
            kind.encode([value, 0.0], &mut bytes);
            kind.decode(&bytes)[0] == value
        };
        for (precision, k) in Precision::ALL.into_iter().flat_map(|precision| [1, 100, 1 << 16].map(|k| (precision, k)))
        {
            let (mut source, mut sum) = (Source::new(&case(precision, [1, 1, 1, k])), 0.0);
            for _ in 0..k {
                let [a, b, c] = [Operand::A, Operand::B, Operand::C].map(|operand| source.draw(operand));
                sum += a * b;
                assert!(a * b * c != 0.0 && survives(precision.output, c));
                assert!(
                    survives(precision.input, a) && survives(precision.input, b) && survives(precision.scalar, sum)
                );
            }
        }
    }
}
