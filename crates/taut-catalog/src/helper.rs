//! The kernels that the host launches around a split GEMM, under names that it fixes.
//!
//! A name gives D's type but not the scalar's, while the arguments depend on both. Of the precisions that write f16, one
//! has f16 scalars and one f32, and only the names that go with [`Accumulation::Slices`] tell them apart.

use crate::{Accumulation, Batching, DataType, Precision, Split};

/// A kernel that the host may ask for by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Helper {
    pub name: String,
    /// Precisions that differ only in their input share helpers; this is the first of them.
    pub precision: Precision,
    pub batching: Batching,
    pub role: HelperRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HelperRole {
    /// Runs first, and sets D or the workspace to beta C.
    Scale { into_workspace: bool },
    /// Runs last, and sums the workspace into D. It has a thread for every `width` elements, or `surplus` times as many.
    Reduce { width: u8, surplus: u8 },
}

impl Helper {
    /// Whether a GEMM of this precision can be split in this way. Slices always serve.
    pub fn allows(precision: Precision, accumulation: Accumulation) -> bool {
        match accumulation {
            // Adding into a narrower D would round once for every share.
            Accumulation::AtomicInD => precision.output == precision.sum(),
            Accumulation::AtomicInWorkspace => precision.output != DataType::F16,
            Accumulation::Slices => true,
        }
    }

    /// Every helper that the host may launch for an allowed split, whatever the problem's size and the GPU's.
    pub fn all_for(precision: Precision, batching: Batching, split: Split) -> Vec<Self> {
        let alike = |other: &Precision| (other.output, other.scalar) == (precision.output, precision.scalar);
        let precision = Precision::ALL.into_iter().find(alike).unwrap_or(precision);
        let pointers = if batching == Batching::Pointers { "_GB" } else { "" };
        let helper = |role| {
            let name = format!("Cijk_{}{pointers}{}", precision.output.letter(), suffix(role, precision, split));
            Self { name, precision, batching, role }
        };
        roles(precision, split).into_iter().map(helper).collect()
    }
}

/// The host has variants of the reduction for these scalars only.
fn has_variants(precision: Precision) -> bool {
    matches!(precision.scalar, DataType::F32 | DataType::F64)
}

fn roles(precision: Precision, Split { ways, accumulation }: Split) -> Vec<HelperRole> {
    let widths = if has_variants(precision) { 1..=2 } else { 1..=1 };
    let reductions = widths.map(|width| HelperRole::Reduce { width, surplus: 1 });
    match accumulation {
        Accumulation::AtomicInD => vec![HelperRole::Scale { into_workspace: false }],
        Accumulation::AtomicInWorkspace => reductions.chain([HelperRole::Scale { into_workspace: true }]).collect(),
        Accumulation::Slices => {
            // Surplus threads are for small outputs and width for large ones, so the two never meet.
            let surpluses: &[u8] = match precision.scalar {
                DataType::F32 => &[4],
                DataType::F64 => &[2, 4],
                _ => &[],
            };
            let possible = surpluses.iter().filter(|&&surplus| ways.is_power_of_two() && ways / 32 >= surplus.into());
            reductions.chain(possible.map(|&surplus| HelperRole::Reduce { width: 1, surplus })).collect()
        }
    }
}

fn suffix(role: HelperRole, precision: Precision, Split { ways, accumulation }: Split) -> String {
    let (width, surplus) = match role {
        HelperRole::Scale { into_workspace } => return String::from(if into_workspace { "_GA" } else { "" }),
        HelperRole::Reduce { width, surplus } => (width, surplus),
    };
    let unrolled = 16 * u16::from(surplus);
    let slices = if accumulation != Accumulation::Slices || !has_variants(precision) {
        String::new()
    } else if ways <= unrolled {
        ways.to_string()
    } else {
        format!("{}_mod{unrolled}", (ways - 1) % unrolled + 1)
    };
    let above_one = |tag, count: u8| if count > 1 { format!("{tag}{count}") } else { String::new() };
    format!("_PostGSU{slices}{}{}", above_one("_VW", width), above_one("_R", surplus))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Accumulation::*;
    use crate::ProblemType;

    fn names(precision: Precision, batching: Batching, ways: u16, accumulation: Accumulation) -> String {
        let helpers = Helper::all_for(precision, batching, Split { ways, accumulation });
        helpers.into_iter().map(|helper| helper.name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_follow_the_hosts_rules() {
        use Batching::*;
        assert_eq!(names(Precision::HSS, Pointers, 4, AtomicInD), "Cijk_S_GB");
        assert_eq!(names(Precision::BBS, Strided, 4, AtomicInWorkspace), "Cijk_B_PostGSU Cijk_B_PostGSU_VW2 Cijk_B_GA");
        assert_eq!(names(Precision::HHS, Strided, 16, Slices), "Cijk_H_PostGSU16 Cijk_H_PostGSU16_VW2");
        assert_eq!(names(Precision::S, Strided, 60, Slices), "Cijk_S_PostGSU12_mod16 Cijk_S_PostGSU12_mod16_VW2");
        assert_eq!(names(Precision::I8II, Pointers, 128, Slices), "Cijk_I_GB_PostGSU");
        assert!(names(Precision::D, Strided, 128, Slices).ends_with("32_mod32_R2 Cijk_D_PostGSU64_mod64_R4"));
    }

    #[test]
    fn no_name_stands_for_two_kernels() {
        let mut meanings = BTreeMap::new();
        for ProblemType { precision, batching, .. } in ProblemType::all() {
            let allowed =
                [AtomicInD, AtomicInWorkspace, Slices].into_iter().filter(|&how| Helper::allows(precision, how));
            for split in allowed.flat_map(|accumulation| (2..=256).map(move |ways| Split { ways, accumulation })) {
                for helper in Helper::all_for(precision, batching, split) {
                    assert_eq!(meanings.entry(helper.name.clone()).or_insert_with(|| helper.clone()), &helper);
                }
            }
        }
    }
}
