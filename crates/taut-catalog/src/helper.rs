//! The kernels that the host launches around a split GEMM, under names that it fixes.
//!
//! A name gives D's type but not the scalar's, while the arguments depend on both. Of the precisions that write f16,
//! one has f16 scalars and one f32, and only the names that go with [`Accumulation::Slices`] tell them apart, and
//! only since ROCm 6.1.

use crate::{Accumulation, Batching, Convention, DataType, Lite, Precision, Split};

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
    /// Runs last, and sums the workspace into D. It has at least one thread for every `width` elements.
    Reduce { width: u8 },
    /// The same with an epilogue, whose bias has this type.
    Finish { lite: Lite, bias: DataType, width: u8 },
    /// Runs last, and sums each row of the workspace into a bias. A workgroup takes `rows` of them.
    SumRows { bias: DataType, rows: u16, threads: u16 },
}

impl Convention {
    /// Early hosts have one name for the kernel that sums into f16, whatever the scalars. Those in f32 get it.
    pub fn can_split(self, precision: Precision) -> bool {
        self == Self::Current || precision.scalar != DataType::F16
    }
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
    pub fn all_for(precision: Precision, batching: Batching, split: Split, convention: Convention) -> Vec<Self> {
        let alike = |other: &Precision| (other.output, other.scalar) == (precision.output, precision.scalar);
        let precision = Precision::ALL.into_iter().find(alike).unwrap_or(precision);
        let pointers = if batching == Batching::Pointers { "_GB" } else { "" };
        let stem = format!("Cijk_{}{pointers}", precision.output.letter());
        let helper = |(suffix, role): (String, _)| Self { name: format!("{stem}{suffix}"), precision, batching, role };
        let scale = |suffix: &str, into_workspace| (suffix.to_owned(), HelperRole::Scale { into_workspace });
        let reductions = |slices| match convention {
            Convention::Early => vec![("_PostGSU".into(), HelperRole::Reduce { width: 1 })],
            Convention::Current => reductions(precision.scalar, slices),
        };
        let variants = match split.accumulation {
            Accumulation::AtomicInD => vec![scale("", false)],
            Accumulation::AtomicInWorkspace => [vec![scale("_GA", true)], reductions(None)].concat(),
            Accumulation::Slices => reductions(Some(split.ways)),
        };
        variants.into_iter().map(helper).collect()
    }
}

/// Each reducing kernel that the host may choose, with the end of its name. AMD's are unrolled over the slices, so the
/// names count those too.
fn reductions(scalar: DataType, slices: Option<u16>) -> Vec<(String, HelperRole)> {
    let variant = |count: String, tag: &str, width| (format!("_PostGSU{count}{tag}"), HelperRole::Reduce { width });
    let threads_per_element: &[u16] = match scalar {
        DataType::F32 => &[4],
        DataType::F64 => &[2, 4],
        _ => return vec![variant(String::new(), "", 1)],
    };
    let count = |unrolled: u16| match slices {
        None => String::new(),
        Some(slices) if slices <= unrolled => slices.to_string(),
        Some(slices) => format!("{}_mod{unrolled}", (slices - 1) % unrolled + 1),
    };
    // Several threads per element are for small outputs and two elements per thread for large ones, so they never meet.
    let possible = |&&threads: &&u16| slices.is_some_and(|slices| slices.is_power_of_two() && slices / 32 >= threads);
    let shared = threads_per_element.iter().filter(possible);
    let shared = shared.map(|threads| variant(count(16 * threads), &format!("_R{threads}"), 1));
    [variant(count(16), "", 1), variant(count(16), "_VW2", 2)].into_iter().chain(shared).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::Accumulation::*;
    use crate::ProblemType;

    fn names(precision: Precision, batching: Batching, ways: u16, accumulation: Accumulation) -> String {
        let helpers = Helper::all_for(precision, batching, Split { ways, accumulation }, Convention::Current);
        helpers.into_iter().map(|helper| helper.name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_follow_the_hosts_rules() {
        use Batching::*;
        assert_eq!(names(Precision::HSS, Pointers, 4, AtomicInD), "Cijk_S_GB");
        assert_eq!(names(Precision::BBS, Strided, 4, AtomicInWorkspace), "Cijk_B_GA Cijk_B_PostGSU Cijk_B_PostGSU_VW2");
        assert_eq!(names(Precision::HHS, Strided, 16, Slices), "Cijk_H_PostGSU16 Cijk_H_PostGSU16_VW2");
        assert_eq!(names(Precision::S, Strided, 60, Slices), "Cijk_S_PostGSU12_mod16 Cijk_S_PostGSU12_mod16_VW2");
        assert_eq!(names(Precision::I8II, Pointers, 128, Slices), "Cijk_I_GB_PostGSU");
        assert!(names(Precision::D, Strided, 128, Slices).ends_with("32_mod32_R2 Cijk_D_PostGSU64_mod64_R4"));
    }

    #[test]
    fn no_name_stands_for_two_kernels() {
        [Convention::Early, Convention::Current].into_iter().for_each(assert_names_are_distinct);
    }

    fn assert_names_are_distinct(convention: Convention) {
        let mut meanings = BTreeMap::new();
        for ProblemType { precision, batching, .. } in ProblemType::all() {
            if !convention.can_split(precision) {
                continue;
            }
            let allowed =
                [AtomicInD, AtomicInWorkspace, Slices].into_iter().filter(|&how| Helper::allows(precision, how));
            for split in allowed.flat_map(|accumulation| (2..=256).map(move |ways| Split { ways, accumulation })) {
                for helper in Helper::all_for(precision, batching, split, convention) {
                    assert_eq!(meanings.entry(helper.name.clone()).or_insert_with(|| helper.clone()), &helper);
                }
            }
        }
    }
}
