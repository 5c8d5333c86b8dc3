//! What the host calls files, operations and types.

use std::sync::LazyLock;

use crate::{DataType, Lite, Metric, Niche, Precision, ProblemType, Rounding, Transpose};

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

/// The code object of a library that is not lazy. The host loads every file that matches `*ARCH*co`.
pub fn whole_code_file(architecture: &str) -> String {
    format!("TensileLibrary_{architecture}.co")
}

/// Whether a solution or a kernel of this name was made by Taut.
pub fn is_our_name(name: &str) -> bool {
    name.starts_with("Taut_")
}

/// The part of a library that the host loads on first use: one precision, layout and niche, batched either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub precision: Precision,
    pub a: Transpose,
    pub b: Transpose,
    pub niche: Niche,
    pub lite: Option<Lite>,
}

impl Shard {
    /// The one for any GPU and any caller.
    pub fn of(ProblemType { precision, a, b, lite, .. }: ProblemType) -> Self {
        Self { precision, a, b, niche: Niche::default(), lite }
    }

    pub fn catalog_file(self, architecture: &str) -> String {
        self.placeholder(architecture) + ".dat"
    }

    /// `rocblas_initialize` loads ahead only what is named `TensileLibrary_*_ARCH`.
    pub fn placeholder(self, architecture: &str) -> String {
        format!("TensileLibrary_{}_{architecture}", self.label())
    }

    /// As Tensile names it. Where Tensile has one shard for several of ours, B's type or the rounding is added.
    pub fn tensile_placeholder(self, architecture: &str) -> String {
        if self.lite.is_some() {
            return self.placeholder(architecture);
        }
        let Precision { input, input_b, output, rounding, .. } = self.precision;
        let types = [input.letter(), if input_b == input { "" } else { input_b.letter() }, output.letter()].concat();
        let wider = if self.precision.accumulates_wider() { "_HPA" } else { "" };
        let rounding = match rounding {
            Rounding::Usual | Rounding::Inputs(_) => "",
            Rounding::Xf32 => "_XF32",
            Rounding::Bf16Truncated => "_Fp16Alt",
            Rounding::Bf16Nearest => "_Fp16AltRnz_Fp16Alt",
            Rounding::Stochastic => "_SR",
        };
        let metric = Niche { metric: self.niche.metric, ..Niche::default() };
        let hardware = Niche { metric: Metric::default(), ..self.niche };
        format!("TensileLibrary_Type_{types}{wider}{rounding}{metric}_{}{hardware}_{architecture}", self.operation())
    }

    /// The types of input, output and scalar, then the layout, any features and any niche, as in `HHS_TN_CU104`.
    pub fn label(self) -> String {
        let lite = self.lite.map_or_else(String::new, |lite| lite.to_string());
        format!("{}_{}{}{lite}{}", self.precision, self.a.letter(), self.b.letter(), self.niche)
    }

    /// The layout, in the host's notation for tensor contractions.
    pub(crate) fn operation(self) -> &'static str {
        static ALL: LazyLock<[[String; 3]; 3]> = LazyLock::new(|| {
            ["ilk", "lik", "likC"].map(|a| ["ljk", "jlk", "jlkC"].map(|b| format!("Contraction_l_A{a}_B{b}_Cijk_Dijk")))
        });
        &ALL[self.a as usize][self.b as usize]
    }
}

/// The types of A, B, C and D.
pub(crate) fn matrix_types(precision: Precision) -> [&'static str; 4] {
    [precision.input, precision.input_b, precision.output, precision.output].map(type_name)
}

pub(crate) fn type_name(kind: DataType) -> &'static str {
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
        DataType::E4M3 | DataType::OcpE4M3 => "Float8",
        DataType::E5M2 | DataType::OcpE5M2 => "BFloat8",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn an_operation_names_the_indices_fastest_first() {
        let operation = |a, b| Shard { precision: Precision::C, a, b, niche: Niche::default(), lite: None }.operation();
        assert_eq!(operation(Transpose::Plain, Transpose::Plain), "Contraction_l_Ailk_Bljk_Cijk_Dijk");
        assert_eq!(operation(Transpose::Conjugated, Transpose::Transposed), "Contraction_l_AlikC_Bjlk_Cijk_Dijk");
    }

    #[test]
    fn shards_have_distinct_files_where_letter_case_is_ignored() {
        let shards: BTreeSet<_> = ProblemType::known().map(Shard::of).collect();
        for name in [Shard::placeholder, Shard::tensile_placeholder] {
            let names: BTreeSet<_> = shards.iter().map(|&shard| name(shard, "gfx942").to_lowercase()).collect();
            assert_eq!(names.len(), shards.len());
        }
    }
}
