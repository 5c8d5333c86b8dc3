//! The predicates that keep a TensileLite kernel to the calls that it serves, and what they mean.

use super::entry::type_name;
use super::{Activations, Lite, Scales};
use crate::Predicate::{self, *};
use crate::predicate::XF32;
use crate::{Call, Precision, Rounding};

impl Lite {
    /// What leads to its shard.
    pub(crate) fn shard_guards(self, precision: Precision) -> Vec<Predicate> {
        let math = if precision.rounding == Rounding::Xf32 { XF32 } else { "Float" };
        let mut guards = vec![
            TypesEqual { value: precision.lite_type_names().map(String::from).into() },
            HighPrecisionAccumulate { value: precision.accumulates_wider() },
            F32XdlMathOp { value: math.into() },
            Sparse { value: self.sparse_number() },
            GroupedGemm { value: self.grouped },
            UseGradient { value: self.gradient.is_some() },
            UseE { value: self.aux.is_some() },
            AmaxDCheck { value: self.amax },
            UseScaleAB { value: self.scale_ab },
            UseScaleCD { value: self.scale_cd },
            UseScaleAlphaVec { value: self.alpha_vector },
            UseBias { value: self.bias },
            Activation { value: self.activations },
        ];
        guards.extend(self.aux.map(|kind| DataTypeE { value: type_name(kind).into() }));
        guards.extend(self.bias.is_some().then(|| BiasSrcWhiteList { value: vec![self.bias_source()] }));
        guards
    }

    /// Those and the rest. When it finds too few solutions, the host asks each without regard to the rows above it.
    pub(crate) fn guards(self, precision: Precision) -> Vec<Predicate> {
        let mut guards = self.shard_guards(precision);
        guards.extend([
            StridedBatched { value: true },
            SwizzleTensorA { value: false },
            SwizzleTensorB { value: false },
        ]);
        if self.bias.is_some() {
            guards.push(BiasDataTypeWhiteList { value: Self::bias_type_names(precision) });
        }
        if self.activations != Activations::None {
            guards.push(ActivationEnumWhiteList { value: self.offered(precision).to_vec() });
        }
        guards
    }
}

impl Predicate {
    /// `None` if it is not one that only TensileLite has.
    #[inline]
    pub(crate) fn lite_truth(&self, call: &Call) -> Option<bool> {
        let (uses, extras, precision) = (call.problem.lite.unwrap_or_default(), &call.extras, call.problem.precision);
        let is_active = uses.activations != Activations::None;
        Some(match self {
            Sparse { value } => *value == uses.sparse_number(),
            GroupedGemm { value } => *value == uses.grouped,
            UseGradient { value } => *value == uses.gradient.is_some(),
            UseE { value } => *value == uses.aux.is_some(),
            DataTypeE { value } => uses.aux.is_none_or(|kind| type_name(kind) == value),
            AmaxDCheck { value } => *value == uses.amax,
            UseScaleAB { value } => uses.scale_ab == Scales::None || uses.scale_ab == *value,
            UseScaleCD { value } => !uses.scale_cd || *value,
            UseScaleAlphaVec { value } => !uses.alpha_vector.is_some() || uses.alpha_vector as u8 & *value as u8 != 0,
            UseBias { value } => !uses.bias.is_some() || value.is_some(),
            BiasSrcWhiteList { value } => !uses.bias.is_some() || value.contains(&uses.bias_source()),
            BiasDataTypeWhiteList { value } => {
                let name = type_name(extras.bias_type.unwrap_or(precision.scalar));
                !uses.bias.is_some() || value.iter().any(|listed| listed == name)
            }
            Activation { value } => !is_active || [uses.activations, Activations::All].contains(value),
            ActivationEnumWhiteList { value } => !is_active || value.contains(&extras.activation),
            ActivationComputeType { value } => !is_active || value == type_name(precision.scalar),
            ActivationNoGuard { value } | SwizzleTensorA { value } | SwizzleTensorB { value } => !value,
            WorkgroupNumberCheck { value: [m, n, ways], .. } => {
                let tiles = |size: u32, tile: i32| u64::from(size.div_ceil(tile.max(1).cast_unsigned()));
                let [rows, columns, batch, _] = call.sizes;
                let each = u64::from(batch) * u64::from(ways.unsigned_abs());
                (tiles(rows, *m) * tiles(columns, *n)).saturating_mul(each) <= 1 << 24
            }
            SupportDeviceUserArguments { value } => !uses.grouped || *value,
            WorkgroupMappingXCCCheck {} | SynchronizerSizeCheck {} | RangeMatching | FreeSizeMatching => true,
            GridBasedMatching | PredictionMatching => true,
            _ => return None,
        })
    }
}
