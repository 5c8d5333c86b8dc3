//! What the host calls files, operations and types.

use crate::{DataType, Niche, Precision, ProblemType, Transpose};

/// The catalog that the host opens first.
pub fn master_file(architecture: &str) -> String {
    format!("TensileLibrary_lazy_{architecture}.dat")
}

/// The one master that may serve several architectures.
pub const SHARED_MASTER_FILE: &str = "TensileLibrary.dat";

/// Every name under which the host looks for a master, in the order that it tries them.
pub fn master_files(architecture: &str) -> [String; 3] {
    [master_file(architecture), format!("TensileLibrary_{architecture}.dat"), SHARED_MASTER_FILE.into()]
}

/// The code object that the host loads at its start, and so the place for helper kernels.
pub fn helpers_file(architecture: &str) -> String {
    format!("Kernels.so-000-{architecture}.hsaco")
}

/// The part of a library that the host loads on first use: one precision, layout and niche, batched either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub precision: Precision,
    pub a: Transpose,
    pub b: Transpose,
    pub niche: Niche,
}

impl Shard {
    /// The one for any GPU and any caller.
    pub fn of(ProblemType { precision, a, b, .. }: ProblemType) -> Self {
        Self { precision, a, b, niche: Niche::default() }
    }

    pub fn catalog_file(self, architecture: &str) -> String {
        self.placeholder(architecture) + ".dat"
    }

    pub fn code_file(self, architecture: &str) -> String {
        self.placeholder(architecture) + ".co"
    }

    /// `rocblas_initialize` loads ahead only what is named `TensileLibrary_*_ARCH`.
    pub(crate) fn placeholder(self, architecture: &str) -> String {
        format!("TensileLibrary_{}_{architecture}", self.label())
    }

    /// The types of input, output and scalar, then the layout and any niche, as in `HHS_TN_CU104`.
    pub fn label(self) -> String {
        format!("{}_{}{}{}", self.precision, self.a.letter(), self.b.letter(), self.niche)
    }

    /// The layout, in the host's notation for tensor contractions.
    pub(crate) fn operation(self) -> String {
        let indices = |transpose, plain, transposed| match transpose {
            Transpose::Plain => String::from(plain),
            Transpose::Transposed => String::from(transposed),
            Transpose::Conjugated => format!("{transposed}C"),
        };
        format!("Contraction_l_A{}_B{}_Cijk_Dijk", indices(self.a, "ilk", "lik"), indices(self.b, "ljk", "jlk"))
    }
}

/// The types of A, B, C and D.
pub(crate) fn matrix_types(precision: Precision) -> [String; 4] {
    [precision.input, precision.input_b, precision.output, precision.output].map(type_name).map(String::from)
}

fn type_name(kind: DataType) -> &'static str {
    match kind {
        DataType::F32 => "Float",
        DataType::F64 => "Double",
        DataType::ComplexF32 => "ComplexFloat",
        DataType::ComplexF64 => "ComplexDouble",
        DataType::F16 => "Half",
        DataType::Bf16 => "BFloat16",
        DataType::I8 => "Int8",
        DataType::I32 => "Int32",
        DataType::I8x4 => "Int8x4",
        DataType::E4M3 => "Float8",
        DataType::E5M2 => "BFloat8",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn an_operation_names_the_indices_fastest_first() {
        let operation = |a, b| Shard { precision: Precision::C, a, b, niche: Niche::default() }.operation();
        assert_eq!(operation(Transpose::Plain, Transpose::Plain), "Contraction_l_Ailk_Bljk_Cijk_Dijk");
        assert_eq!(operation(Transpose::Conjugated, Transpose::Transposed), "Contraction_l_AlikC_Bjlk_Cijk_Dijk");
    }

    #[test]
    fn shards_have_distinct_files_where_letter_case_is_ignored() {
        let file = |problem| Shard::of(problem).catalog_file("gfx1100").to_lowercase();
        assert_eq!(ProblemType::known().map(file).collect::<BTreeSet<_>>().len(), ProblemType::known().count() / 2);
    }
}
