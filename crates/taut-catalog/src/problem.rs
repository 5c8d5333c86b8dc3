//! The kinds of GEMM that a host poses: column-major `D = alpha op(A) op(B) + beta C`.

use std::fmt;

use crate::Lite;

/// The type of one matrix element or scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DataType {
    F32,
    F64,
    ComplexF32,
    ComplexF64,
    F16,
    Bf16,
    I8,
    I32,
    /// Four `I8` that follow one another along K, as one element. The product of two is their dot product.
    I8x4,
    /// An 8-bit float with 4 bits of exponent and 3 of mantissa. It is in gfx942's FNUZ format.
    E4M3,
    /// Likewise, with 5 and 2.
    E5M2,
    /// The same two in the OCP formats of later GPUs.
    OcpE4M3,
    OcpE5M2,
}

const NAMES: [(DataType, &str); 11] = {
    use DataType::*;
    [
        (F32, "f32"),
        (F64, "f64"),
        (ComplexF32, "f32_c"),
        (ComplexF64, "f64_c"),
        (F16, "f16"),
        (Bf16, "bf16"),
        (I8, "i8"),
        (I32, "i32"),
        (I8x4, "i8x4"),
        (E4M3, "f8"),
        (E5M2, "bf8"),
    ]
};

impl DataType {
    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 | Self::E4M3 | Self::E5M2 | Self::OcpE4M3 | Self::OcpE5M2 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 | Self::I8x4 => 4,
            Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
        }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::ComplexF32 | Self::ComplexF64)
    }

    pub fn is_fp8(self) -> bool {
        matches!(self.fnuz(), Self::E4M3 | Self::E5M2)
    }

    /// The FNUZ format in place of an OCP one. An instruction takes whichever its GPU has.
    pub fn fnuz(self) -> Self {
        match self {
            Self::OcpE4M3 => Self::E4M3,
            Self::OcpE5M2 => Self::E5M2,
            other => other,
        }
    }

    /// The other way round.
    pub fn ocp(self) -> Self {
        match self {
            Self::E4M3 => Self::OcpE4M3,
            Self::E5M2 => Self::OcpE5M2,
            other => other,
        }
    }

    /// The type of a complex number's two parts; any other type itself.
    pub fn real(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            real => real,
        }
    }

    /// As users write it. An 8-bit float has one name in both families, since a GPU has only one of them.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|&&(kind, _)| kind == self.fnuz()).expect("every type is listed").1
    }

    /// The other way round, with the FNUZ family.
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|&&(_, known)| known == name).map(|&(kind, _)| kind)
    }

    /// Tensile's abbreviation, as it appears in the names of kernels and files.
    pub fn letter(self) -> &'static str {
        match self {
            Self::F32 => "S",
            Self::F64 => "D",
            Self::ComplexF32 => "C",
            Self::ComplexF64 => "Z",
            Self::F16 => "H",
            Self::Bf16 => "B",
            Self::I8 => "I8",
            Self::I32 => "I",
            Self::I8x4 => "4xi8",
            Self::E4M3 | Self::OcpE4M3 => "F8",
            Self::E5M2 | Self::OcpE5M2 => "B8",
        }
    }
}

/// Where a GEMM rounds, beyond what its types imply. A caller asks for it with a flag or a mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rounding {
    /// The inputs are multiplied as they are, and D is rounded to nearest even.
    #[default]
    Usual,
    /// f32 inputs may lose all but 10 bits of their mantissas.
    Xf32,
    /// f16 inputs become bf16, towards zero, since gfx90a's matrix unit takes small f16 for zero.
    Bf16Truncated,
    /// f16 inputs become the nearest bf16, and a tie goes towards zero.
    Bf16Nearest,
    /// An 8-bit D is rounded up or down by chance, from a seed among the kernel's arguments.
    Stochastic,
    /// A and B become the nearest numbers of these types.
    Inputs([DataType; 2]),
}

/// The types in one GEMM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Precision {
    /// Of A.
    pub input: DataType,
    /// Of B. For rocBLAS it is A's type, unless the two are different 8-bit floats.
    pub input_b: DataType,
    /// Of C and D.
    pub output: DataType,
    /// Of alpha and beta.
    pub scalar: DataType,
    pub rounding: Rounding,
}

impl Precision {
    pub const S: Self = Self::uniform(DataType::F32);
    pub const D: Self = Self::uniform(DataType::F64);
    pub const C: Self = Self::uniform(DataType::ComplexF32);
    pub const Z: Self = Self::uniform(DataType::ComplexF64);
    pub const H: Self = Self::uniform(DataType::F16);
    pub const HHS: Self = Self::new(DataType::F16, DataType::F16, DataType::F32);
    pub const HSS: Self = Self::new(DataType::F16, DataType::F32, DataType::F32);
    pub const BBS: Self = Self::new(DataType::Bf16, DataType::Bf16, DataType::F32);
    pub const BSS: Self = Self::new(DataType::Bf16, DataType::F32, DataType::F32);
    pub const I8II: Self = Self::new(DataType::I8, DataType::I32, DataType::I32);
    pub const PACKED_I8II: Self = Self::new(DataType::I8x4, DataType::I32, DataType::I32);

    /// The precisions that every rocBLAS asks for, on every GPU.
    pub const ALL: [Self; 10] =
        [Self::S, Self::D, Self::C, Self::Z, Self::H, Self::HHS, Self::HSS, Self::BBS, Self::BSS, Self::I8II];

    /// The rest of Tensile's precisions, which only some releases ask for, or only on some GPUs.
    pub fn extra() -> impl Iterator<Item = Self> {
        use DataType::{E4M3, E5M2, F16, F32};
        use Rounding::*;
        let alternate = [Self::HHS, Self::HSS].map(|usual| [usual.with(Bf16Truncated), usual.with(Bf16Nearest)]);
        let fp8 = [[E4M3, E4M3], [E4M3, E5M2], [E5M2, E4M3], [E5M2, E5M2]].map(|[input, input_b]| {
            let into = |output| Self { input_b, ..Self::new(input, output, F32) };
            let narrow = into(if input == input_b { input } else { E5M2 });
            [into(F32), into(F16), narrow, narrow.with(Stochastic)]
        });
        let lone = [Self::PACKED_I8II, Self::S.with(Xf32)];
        lone.into_iter().chain(alternate.into_iter().flatten()).chain(fp8.into_iter().flatten())
    }

    /// Whether it is one of those, or of [`Precision::ALL`].
    pub fn is_rocblas(self) -> bool {
        Self::ALL.contains(&self) || Self::extra().any(|known| known == self)
    }

    /// With one type for A and B, and the usual rounding.
    pub const fn new(input: DataType, output: DataType, scalar: DataType) -> Self {
        Self { input, input_b: input, output, scalar, rounding: Rounding::Usual }
    }

    const fn uniform(all: DataType) -> Self {
        Self::new(all, all, all)
    }

    pub const fn with(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// With A and B converted to these types, if they are not those already.
    pub fn multiplying(self, types: [DataType; 2]) -> Self {
        if types == [self.input, self.input_b] { self } else { self.with(Rounding::Inputs(types)) }
    }

    /// Of an 8-bit float and a wider factor, the first is converted.
    pub fn widened(self) -> Self {
        match [self.input, self.input_b] {
            [narrow, wide] | [wide, narrow] if narrow.is_fp8() && !wide.is_fp8() => self.multiplying([wide; 2]),
            _ => self,
        }
    }

    /// The types that A and B are converted to, or else their own.
    pub fn multiplied(self) -> [DataType; 2] {
        if let Rounding::Inputs(types) = self.rounding { types } else { [self.input, self.input_b] }
    }

    /// With `change` made to each of its types.
    pub fn map(self, change: impl Fn(DataType) -> DataType) -> Self {
        let [input, input_b, output] = [self.input, self.input_b, self.output].map(&change);
        let rounding = if let Rounding::Inputs(types) = self.rounding {
            Rounding::Inputs(types.map(change))
        } else {
            self.rounding
        };
        Self { input, input_b, output, rounding, ..self }
    }

    /// The type in which our kernels add products, and keep partial sums in the workspace.
    pub fn accumulator(self) -> DataType {
        if self.input == DataType::I8 { DataType::I32 } else { self.sum() }
    }

    /// The host's `HighPrecisionAccumulate`: sums are wider than the inputs.
    pub fn accumulates_wider(self) -> bool {
        self.scalar != self.input
    }

    /// The type in which our kernels scale their sums.
    pub fn sum(self) -> DataType {
        if self.scalar == DataType::F16 { DataType::F32 } else { self.scalar }
    }
}

/// The letters of the inputs, the output and the scalar, then any unusual rounding: `HHS`, `F8B8B8S_sr`.
impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let b = if self.input_b == self.input { "" } else { self.input_b.letter() };
        let rounding = match self.rounding {
            Rounding::Usual => "",
            Rounding::Xf32 => "_xf32",
            Rounding::Bf16Truncated => "_alt",
            Rounding::Bf16Nearest => "_altrnz",
            Rounding::Stochastic => "_sr",
            Rounding::Inputs([a, b]) => &format!("_as{}{}", a.letter(), if a == b { "" } else { b.letter() }),
        };
        write!(f, "{}{b}{}{}{rounding}", self.input.letter(), self.output.letter(), self.scalar.letter())
    }
}

/// One of the two factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    A,
    B,
}

/// What `op` does to A or B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Transpose {
    Plain,
    Transposed,
    /// Transposed and conjugated. The host asks for it with complex types only.
    Conjugated,
}

impl Transpose {
    /// By its letter, in either case.
    pub fn named(letter: &str) -> Option<Self> {
        [Self::Plain, Self::Transposed, Self::Conjugated]
            .into_iter()
            .find(|one| letter.eq_ignore_ascii_case(&one.letter().to_string()))
    }

    /// Those of A and of B, as in `TN`.
    pub fn pair_named(letters: &str) -> Option<[Self; 2]> {
        letters.split_at_checked(1).and_then(|(a, b)| Some([Self::named(a)?, Self::named(b)?]))
    }

    /// The BLAS letter.
    pub fn letter(self) -> char {
        match self {
            Self::Plain => 'N',
            Self::Transposed => 'T',
            Self::Conjugated => 'C',
        }
    }
}

/// How the matrices of a batch are found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Batching {
    /// At a constant distance from one another.
    Strided,
    /// Through arrays of pointers.
    Pointers,
}

/// Everything about a GEMM but its sizes and values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProblemType {
    pub precision: Precision,
    pub a: Transpose,
    pub b: Transpose,
    pub batching: Batching,
    /// `None` for rocBLAS.
    pub lite: Option<Lite>,
}

impl ProblemType {
    /// The 100 problem types that every rocBLAS asks for.
    pub fn all() -> impl Iterator<Item = Self> {
        Precision::ALL.into_iter().flat_map(Self::of)
    }

    /// Those, then the problem types of [`Precision::extra`].
    pub fn known() -> impl Iterator<Item = Self> {
        Self::all().chain(Precision::extra().flat_map(Self::of))
    }

    /// One precision in each layout, batched either way.
    pub fn of(precision: Precision) -> impl Iterator<Item = Self> {
        let every = &[Transpose::Plain, Transpose::Transposed, Transpose::Conjugated];
        let forms = &every[..if precision.input.is_complex() { 3 } else { 2 }];
        let layouts = forms.iter().flat_map(move |&a| forms.iter().map(move |&b| (a, b)));
        layouts.flat_map(move |(a, b)| {
            [Batching::Strided, Batching::Pointers].map(|batching| Self { precision, a, b, batching, lite: None })
        })
    }

    /// One precision in each layout, for hipBLASLt or hipSPARSELt.
    pub fn of_lite(precision: Precision, lite: Lite) -> impl Iterator<Item = Self> {
        let strided = Self::of(precision).filter(|problem| problem.batching == Batching::Strided);
        strided.map(move |problem| Self { lite: Some(lite), ..problem })
    }

    /// Whether some host can pose it.
    pub fn is_asked_for(self) -> bool {
        let Some(lite) = self.lite else { return Self::known().any(|known| known == self) };
        self.precision.is_lites()
            && lite.aux.is_none_or(|output| Precision { output, ..self.precision }.is_lites())
            && Self::of_lite(self.precision, lite).any(|known| known == self)
    }

    /// The k that one stored element of A (0) or B (1) stands for.
    pub fn thinning(self, side: usize) -> u32 {
        1 + u32::from(self.lite.and_then(|lite| lite.sparse).is_some_and(|sparse| sparse as usize == side))
    }

    /// Whether neighbours in A's memory are neighbours along K, rather than along M.
    pub fn a_runs_along_k(self) -> bool {
        self.a != Transpose::Plain
    }

    /// Whether neighbours in B's memory are neighbours along K, rather than along N.
    pub fn b_runs_along_k(self) -> bool {
        self.b == Transpose::Plain
    }
}
