//! The kinds of GEMM that rocBLAS poses: column-major `D = alpha op(A) op(B) + beta C`.

use std::fmt;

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
}

impl DataType {
    pub fn bytes(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::ComplexF32 => 8,
            Self::ComplexF64 => 16,
        }
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::ComplexF32 | Self::ComplexF64)
    }

    /// The type of a complex number's two parts; any other type itself.
    pub fn real(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            real => real,
        }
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
        }
    }
}

/// The types in one GEMM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Precision {
    /// Of A and B.
    pub input: DataType,
    /// Of C and D.
    pub output: DataType,
    /// Of alpha and beta.
    pub scalar: DataType,
}

impl Precision {
    pub const S: Self = Self::uniform(DataType::F32);
    pub const D: Self = Self::uniform(DataType::F64);
    pub const C: Self = Self::uniform(DataType::ComplexF32);
    pub const Z: Self = Self::uniform(DataType::ComplexF64);
    pub const H: Self = Self::uniform(DataType::F16);
    pub const HHS: Self = Self { scalar: DataType::F32, ..Self::H };
    pub const HSS: Self = Self { input: DataType::F16, ..Self::S };
    pub const BBS: Self = Self { scalar: DataType::F32, ..Self::uniform(DataType::Bf16) };
    pub const BSS: Self = Self { input: DataType::Bf16, ..Self::S };
    pub const I8II: Self = Self { input: DataType::I8, ..Self::uniform(DataType::I32) };

    /// Every precision that rocBLAS asks for.
    pub const ALL: [Self; 10] =
        [Self::S, Self::D, Self::C, Self::Z, Self::H, Self::HHS, Self::HSS, Self::BBS, Self::BSS, Self::I8II];

    const fn uniform(all: DataType) -> Self {
        Self { input: all, output: all, scalar: all }
    }

    /// The host's `HighPrecisionAccumulate`: sums are wider than the inputs.
    pub fn accumulates_wider(self) -> bool {
        self.scalar != self.input
    }

    /// The type in which our kernels scale their sums and keep partial ones in the workspace.
    pub fn sum(self) -> DataType {
        if self.scalar == DataType::F16 { DataType::F32 } else { self.scalar }
    }
}

/// The letters of the input, the output and the scalar, as in `HHS`.
impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.input.letter(), self.output.letter(), self.scalar.letter())
    }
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
}

impl ProblemType {
    /// The 100 problem types that rocBLAS asks for.
    pub fn all() -> impl Iterator<Item = Self> {
        Precision::ALL.into_iter().flat_map(|precision| {
            let every = &[Transpose::Plain, Transpose::Transposed, Transpose::Conjugated];
            let forms = &every[..if precision.input.is_complex() { 3 } else { 2 }];
            let layouts = forms.iter().flat_map(move |&a| forms.iter().map(move |&b| (a, b)));
            layouts.flat_map(move |(a, b)| {
                [Batching::Strided, Batching::Pointers].map(|batching| Self { precision, a, b, batching })
            })
        })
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
