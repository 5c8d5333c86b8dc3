//! The kernels that hipBLASLt and hipSPARSELt launch after one of ours, under names that they fix.

use super::{Along, Gradient, Lite};
use crate::{Batching, DataType, Helper, HelperRole, Precision};

impl Lite {
    /// Every helper that the host may launch, whatever the call and the split that its caller asks for.
    pub fn helpers(self, precision: Precision) -> Vec<Helper> {
        // No helper looks at the factors.
        let sums = if precision.input == DataType::I8 { DataType::I8 } else { precision.scalar };
        let precision = Precision::new(sums, precision.output, precision.scalar);
        let helper = |(name, role)| Helper { name, precision, batching: Batching::Strided, role };
        let bias_types = Self::bias_types(precision).iter().copied();
        if self.gradient == Some(Gradient::Result) && self.bias.is_some() {
            bias_types.flat_map(|bias| row_sums(bias, precision.scalar)).map(helper).collect()
        } else if self.can_split() {
            let lite = Self { sparse: None, ..self };
            let finish =
                |bias, width| (lite.finish_name(precision, bias, width), HelperRole::Finish { lite, bias, width });
            let bias_types = bias_types.take(if self.bias.is_some() { usize::MAX } else { 1 });
            bias_types.flat_map(|bias| [1, 2, 4].map(|width| finish(bias, width))).map(helper).collect()
        } else {
            Vec::new()
        }
    }

    fn finish_name(self, precision: Precision, bias: DataType, width: u8) -> String {
        let letter = DataType::lite_letter;
        let activations = ["", "_HA", "_A"][self.activations as usize];
        [
            format!("Cijk_{}{}", letter(precision.accumulator()), letter(precision.output)),
            if self.bias.is_some() { format!("_Bias{}", letter(bias)) } else { String::new() },
            match self.bias.max(self.alpha_vector) {
                Along::Columns => "_FDN".into(),
                Along::Either => "_FDMN".into(),
                Along::None | Along::Rows => String::new(),
            },
            self.aux.map_or_else(String::new, |kind| format!("_Aux{}", letter(kind))),
            if activations.is_empty() { String::new() } else { format!("{activations}{}", letter(precision.scalar)) },
            ["", "_ScaleAB", "_ScaleABVec"][self.scale_ab as usize].into(),
            if self.scale_cd { "_ScaleCD" } else { "" }.into(),
            if self.alpha_vector.is_some() { "_ScaleAlphaVec" } else { "" }.into(),
            format!("_PostGSU1_VW{width}"),
        ]
        .concat()
    }
}

/// The host shapes the workgroup by N.
fn row_sums(bias: DataType, scalar: DataType) -> impl Iterator<Item = (String, HelperRole)> {
    let narrow = [1].into_iter().chain((2..=32).step_by(2)).map(|across| (256, across, 1));
    narrow.chain([(1024, 32, 4)]).map(move |(threads, across, width): (u16, u16, u16)| {
        let down = threads / across;
        let name = format!("Dijk_{}{}_MT{down}x{across}_VW{width}_Reduction", bias.lite_letter(), scalar.lite_letter());
        (name, HelperRole::SumRows { bias, rows: down * width, threads })
    })
}

impl DataType {
    /// As TensileLite abbreviates it.
    pub(crate) fn lite_letter(self) -> &'static str {
        match self {
            Self::E4M3 => "F8N",
            Self::E5M2 => "B8N",
            other => other.letter(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Activations;
    use super::*;

    #[test]
    fn names_follow_the_hosts_rules() {
        let has = |lite: Lite, name| lite.helpers(Precision::HHS).iter().any(|helper| helper.name == name);
        let lite = Lite {
            bias: Along::Rows,
            alpha_vector: Along::Rows,
            activations: Activations::Hipblaslt,
            ..Lite::default()
        };
        assert!(has(lite, "Cijk_SH_BiasH_HAS_ScaleAlphaVec_PostGSU1_VW4"));
        assert!(has(Lite { gradient: Some(Gradient::Result), ..lite }, "Dijk_HS_MT8x32_VW1_Reduction"));
    }
}
