//! The functions that a kernel can apply to its results.

use serde::{Deserialize, Serialize};

use super::Lite;
use crate::{DataType, Precision};

/// The variants have the host's names, and its codes as their numbers. `p` and `q` are the call's two parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Activation {
    #[default]
    None,
    Abs,
    /// The lesser of `q` and of `x` if it is above `p`, or else of zero.
    Clippedrelu,
    /// In its tanh form.
    Gelu,
    /// `p x` below zero.
    Leakyrelu,
    Relu,
    Sigmoid,
    /// `q tanh(p x)`.
    Tanh,
    /// The derivative of `Gelu`.
    Dgelu,
    /// `p Gelu(x)`.
    Geluscaling,
    Silu,
    /// `x Sigmoid(p x)`.
    Swish,
    /// Between `p` and `q`.
    Clamp,
}

/// Those that one kernel chooses among.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum Activations {
    #[default]
    None,
    #[serde(rename = "Hipblaslt_all")]
    Hipblaslt,
    All,
}

impl Lite {
    /// What our kernels have of their set, for this type of scalars.
    pub fn offered(self, precision: Precision) -> &'static [Activation] {
        use Activation::*;
        match (self.activations, precision.scalar) {
            (Activations::None, _) | (_, DataType::F64) => &[None],
            (_, DataType::I32) => &[None, Relu, Clamp],
            _ if self.gradient.is_some() && self.aux.is_some() => &[None, Dgelu],
            _ if self.gradient.is_some() => &[None],
            (Activations::Hipblaslt, _) => &[None, Gelu, Relu, Sigmoid, Silu, Clamp],
            (Activations::All, _) => {
                &[None, Abs, Clippedrelu, Gelu, Leakyrelu, Relu, Sigmoid, Tanh, Geluscaling, Silu, Swish, Clamp]
            }
        }
    }
}
