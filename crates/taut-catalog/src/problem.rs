//! The kinds of GEMM that a host poses: column-major `D = alpha op(A) op(B) + beta C`.

use crate::{Lite, Precision};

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
