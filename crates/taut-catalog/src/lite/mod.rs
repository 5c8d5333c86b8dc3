//! What hipBLASLt and hipSPARSELt ask for beyond a GEMM. Both load the files of TensileLite, a fork of Tensile.
//!
//! `v = alpha alpha_vector scale_a scale_b op(A) op(B) + beta scale_c C + bias` goes to E, and `scale_d activation(v)`
//! to D. A gradient multiplies `v` by the activation's derivative at E instead, and has its bias as an output.

mod activation;
mod arguments;
mod direct;
mod entry;
mod ext_op_table;
mod guards;
mod helper;
mod side_kernel;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use activation::{Activation, Activations};
pub use arguments::USER_RECORD_BYTES;
pub use direct::DirectGrid;
pub(crate) use entry::SYNCHRONIZER_WORDS;
pub use entry::{InternalArguments, LiteMapping, LiteSignature};
pub use ext_op_table::{EXT_OPS_FILE, EXT_OPS_VARIABLE, ExtOpEntry, ExtOpTable};
pub use side_kernel::{ExtOp, SideKernel, Transform};

use crate::{DataType, Matrix, Precision, Side};

/// The features that a kernel offers, or that a call uses. A kernel serves calls that leave out its vectors, scales or
/// activation. All else must agree. Of two kernels that serve a call, the one that offers less sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lite {
    /// The factor of which only two in every four elements along K are stored.
    pub sparse: Option<Side>,
    /// One launch takes several GEMMs of different sizes.
    pub grouped: bool,
    pub gradient: Option<Gradient>,
    /// The type of E.
    pub aux: Option<DataType>,
    /// The largest magnitude, before `scale_d`, is an output too.
    pub amax: bool,
    pub scale_ab: Scales,
    pub scale_cd: bool,
    pub alpha_vector: Along,
    pub bias: Along,
    pub activations: Activations,
}

/// What the bias is the sum of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Gradient {
    /// A factor, along K.
    Factor(Side),
    /// D, along N.
    Result,
}

/// How many scales A and B each have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum Scales {
    #[default]
    #[serde(rename = "")]
    None,
    Scalar,
    /// One for each row of D, and one for each column.
    Vector,
}

/// What a vector has an element for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(into = "u8", try_from = "u8")]
pub enum Along {
    #[default]
    None,
    Rows,
    Columns,
    /// An argument says which.
    Either,
}

impl From<Along> for u8 {
    fn from(along: Along) -> Self {
        along as u8
    }
}

impl TryFrom<u8> for Along {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        let all = [Self::None, Self::Rows, Self::Columns, Self::Either];
        all.get(usize::from(number)).copied().ok_or("a vector's direction is 0 to 3")
    }
}

impl Along {
    pub fn is_some(self) -> bool {
        self != Self::None
    }
}

impl Lite {
    /// The most ways that the arguments of our kernels can split K.
    pub const MOST_WAYS: u16 = 255;

    /// Whether our kernel shares K among as many workgroups as an argument says.
    pub fn can_split(self) -> bool {
        !self.grouped && !self.amax && self.gradient.is_none()
    }

    /// The types that our kernels take a bias in. It has the first if none is given.
    pub fn bias_types(precision: Precision) -> &'static [DataType] {
        match precision.scalar {
            DataType::F64 => &[DataType::F64],
            DataType::I32 => &[DataType::I32],
            _ => &[DataType::F32, DataType::F16, DataType::Bf16],
        }
    }

    /// Whether an argument says which way the vectors run.
    pub fn has_direction(self) -> bool {
        [self.bias, self.alpha_vector].contains(&Along::Either)
    }
}

/// The end of a kernel's or a file's name, mostly in Tensile's words: `_Lt_Bias_HA_SAB_SAV`.
impl fmt::Display for Lite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let vector = |f: &mut fmt::Formatter<'_>, name, along: Along| match along {
            Along::None => Ok(()),
            _ => write!(f, "_{name}{}", ["", "N", "MN"][along as usize - 1]),
        };
        f.write_str("_Lt")?;
        vector(f, "Bias", self.bias)?;
        f.write_str(["", "_HA", "_A"][self.activations as usize])?;
        f.write_str(["", "_SAB", "_SABV"][self.scale_ab as usize])?;
        f.write_str(if self.scale_cd { "_SCD" } else { "" })?;
        vector(f, "SAV", self.alpha_vector)?;
        self.aux.map_or(Ok(()), |kind| write!(f, "_Aux{}", kind.letter()))?;
        match self.gradient {
            Some(Gradient::Factor(side)) => write!(f, "_Grad{side:?}")?,
            Some(Gradient::Result) => f.write_str("_GradD")?,
            None => {}
        }
        f.write_str(if self.amax { "_Amax" } else { "" })?;
        f.write_str(if self.grouped { "_GG" } else { "" })?;
        self.sparse.map_or(Ok(()), |side| write!(f, "_SP{side:?}"))
    }
}

/// A call's operands for these features. An address is 0 where there is no such operand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extras {
    /// The positions of a sparse factor's values: four in each byte, along K.
    pub metadata: Matrix,
    /// Of A, B, C and D.
    pub scales: [u64; 4],
    pub alpha_vector: u64,
    pub bias: Matrix,
    /// By default that of alpha.
    pub bias_type: Option<DataType>,
    /// Where the kernel leaves the choice.
    pub vectors_along_columns: bool,
    pub e: Matrix,
    pub activation: Activation,
    pub parameters: [f64; 2],
    pub amax: u64,
    /// Memory that holds zeros between launches.
    pub synchronizer: u64,
    /// The caller's split of K, in place of the solution's.
    pub ways: Option<u16>,
}

impl DataType {
    /// How an argument names the type of a bias.
    pub fn lite_code(self) -> u32 {
        match self {
            Self::F64 => 1,
            Self::F16 => 4,
            Self::I32 => 6,
            Self::Bf16 => 7,
            _ => 0,
        }
    }
}
