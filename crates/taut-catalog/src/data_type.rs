//! The types of elements and scalars, and their names.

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
