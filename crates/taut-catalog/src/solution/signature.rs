//! A solution's `problemType`, and the problem that it stands for.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::names::matrix_types;
use crate::predicate::XF32;
use crate::{Batching, LiteSignature, Precision, ProblemType, Rounding, Shard};

/// The problem type by which the host shapes the arguments.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Signature {
    pub operation_identifier: String,
    pub a_type: String,
    pub b_type: String,
    pub c_type: String,
    pub d_type: String,
    pub use_beta: bool,
    pub high_precision_accumulate: bool,
    #[serde(default = "yes")]
    pub strided_batched: bool,
    #[serde(default, skip_serializing_if = "is_default", rename = "useInitialStridesAB")]
    pub use_initial_strides_ab: bool,
    #[serde(default, skip_serializing_if = "is_default", rename = "useInitialStridesCD")]
    pub use_initial_strides_cd: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stochastic_rounding: bool,
    /// `XFloat32` for xf32. Tensile writes `Float` for everything else, and we write nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub f32_xdl_math_op: String,
    #[serde(flatten)]
    pub lite: Option<LiteSignature>,
}

fn yes() -> bool {
    true
}

impl Signature {
    pub fn new(problem: ProblemType) -> Self {
        let lite_types = |_| std::array::from_fn(|nth| problem.precision.lite_type_names()[nth]);
        let types = problem.lite.map_or_else(|| matrix_types(problem.precision), lite_types);
        let [a_type, b_type, c_type, d_type] = types.map(String::from);
        let rounding = problem.precision.rounding;
        Self {
            operation_identifier: Shard::of(problem).operation().into(),
            a_type,
            b_type,
            c_type,
            d_type,
            use_beta: true,
            high_precision_accumulate: problem.precision.accumulates_wider(),
            strided_batched: problem.batching == Batching::Strided,
            use_initial_strides_ab: false,
            use_initial_strides_cd: false,
            stochastic_rounding: rounding == Rounding::Stochastic,
            f32_xdl_math_op: if rounding == Rounding::Xf32 { XF32.into() } else { String::new() },
            lite: problem.lite.map(|lite| LiteSignature::new(problem, lite)),
        }
    }

    /// `None` for types that no host asks for. Only [`Solution::problem`](crate::Solution::problem) knows of the alternate f16.
    pub fn problem(&self) -> Option<ProblemType> {
        let types = [&self.a_type, &self.b_type, &self.c_type, &self.d_type];
        if let Some(signature) = &self.lite {
            let (precision, lite) = signature.meaning(types.map(String::as_str), self.f32_xdl_math_op == XF32)?;
            let has_layout = |&problem: &_| Shard::of(problem).operation() == self.operation_identifier;
            return ProblemType::of_lite(precision, lite).find(has_layout);
        }
        let rounding = match (self.stochastic_rounding, self.f32_xdl_math_op == XF32) {
            (true, _) => Rounding::Stochastic,
            (_, true) => Rounding::Xf32,
            _ => Rounding::Usual,
        };
        let precision = Precision::ALL.into_iter().chain(Precision::extra()).find(|&precision| {
            precision.rounding == rounding
                && precision.accumulates_wider() == self.high_precision_accumulate
                && matrix_types(precision) == types
        })?;
        ProblemType::of(precision).find(|&problem| {
            (problem.batching == Batching::Strided) == self.strided_batched
                && Shard::of(problem).operation() == self.operation_identifier
        })
    }
}
