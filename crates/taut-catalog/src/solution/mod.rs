//! A catalog's entry for one kernel: how the host launches it, and when it may.

mod signature;
mod size_mapping;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use signature::Signature;
pub use size_mapping::{Launch, Persistence, SizeMapping};

use crate::select::Depth;
use crate::{Accumulation, Convention, InternalArguments, Predicate, ProblemType, Real, Rounding, is_our_name};

/// The number by which tables, and users, refer to a solution. It is unique within a target's library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct SolutionIndex(pub(crate) i32);

impl SolutionIndex {
    /// What a node holds in place of a solution.
    pub const NONE: Self = Self(-1);

    /// How many solutions one problem type can have.
    pub const POSITIONS: u16 = 1 << 15;

    /// Each target and problem type has a range of its own, so a change to one never renumbers another.
    pub fn new(elf_machine: u8, problem: ProblemType, position: u16) -> Self {
        let ordinal = ProblemType::known().take_while(|&other| other != problem).count();
        Self(i32::from(elf_machine & 0x7f) << 24 | (ordinal as i32 * i32::from(Self::POSITIONS) + i32::from(position)))
    }

    /// How many shards a target of hipBLASLt can have, and how many solutions each of them.
    pub const LITE_SHARDS: u16 = 1 << 11;
    pub const LITE_POSITIONS: u16 = 1 << 13;

    /// hipBLASLt finds a solution's shard by the range that it is in, among those of all targets.
    pub fn lite(elf_machine: u8, shard: u16, position: u16) -> Self {
        Self(
            i32::from(elf_machine & 0x7f) << 24
                | (i32::from(shard) * i32::from(Self::LITE_POSITIONS) + i32::from(position)),
        )
    }

    pub fn number(self) -> i32 {
        self.0
    }
}

impl From<i32> for SolutionIndex {
    fn from(number: i32) -> Self {
        Self(number)
    }
}

/// One kernel, as the host reads it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Solution {
    pub name: String,
    /// Tensile's kernels have their solution's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel_name: Option<String>,
    pub index: SolutionIndex,
    pub debug_kernel: bool,
    pub hardware_predicate: Predicate,
    pub problem_predicate: Predicate,
    /// Early hosts have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_predicate: Option<Predicate>,
    pub problem_type: Signature,
    pub size_mapping: SizeMapping,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub internal_args_support: Option<InternalArguments>,
    /// Its speed with whole tiles on a full GPU, at some lengths of K.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ideals: BTreeMap<Depth, Real>,
}

impl Solution {
    /// The host will launch the kernel `name` only for `problem`, and only where `conditions` hold.
    pub fn new(
        name: String,
        index: SolutionIndex,
        problem: ProblemType,
        launch: Launch,
        conditions: impl IntoIterator<Item = Predicate>,
    ) -> Self {
        let size_mapping = SizeMapping::new(problem, launch);
        let atomic = launch.split.filter(|split| split.accumulation != Accumulation::Slices);
        let atomics_allowed = atomic.map(|_| Predicate::DeterministicMode { value: false });
        // The host shapes the arguments by `problem_type`, but never compares it with the problem.
        let guards = Predicate::problem_type(problem).into_iter().chain(atomics_allowed);
        let has_workspace = size_mapping.workspace_size_per_elem_c > 0;
        let on_any_gpu = Predicate::Gpu { value: Predicate::True.into() };
        Self {
            kernel_name: problem.lite.map(|_| name.clone()),
            internal_args_support: problem.lite.map(|lite| InternalArguments::new(lite, launch)),
            name,
            index,
            debug_kernel: false,
            // hipBLASLt crashes on any other kind.
            hardware_predicate: if problem.lite.is_some() { on_any_gpu } else { Predicate::True },
            problem_predicate: Predicate::all(guards.chain(conditions)),
            task_predicate: Some(if has_workspace {
                Predicate::WorkspaceCheck { index: None, value: None }
            } else {
                Predicate::True
            }),
            problem_type: Signature::new(problem),
            size_mapping,
            ideals: BTreeMap::new(),
        }
    }

    pub fn kernel(&self) -> &str {
        self.kernel_name.as_ref().unwrap_or(&self.name)
    }

    pub fn is_ours(&self) -> bool {
        is_our_name(&self.name)
    }

    /// Whether it is for hipBLASLt or hipSPARSELt.
    pub fn is_lite(&self) -> bool {
        self.kernel_name.is_some()
    }

    /// That of the hosts which it was written for.
    pub fn convention(&self) -> Convention {
        if self.task_predicate.is_some() { Convention::Current } else { Convention::Early }
    }

    /// Rewrites a new solution for early hosts.
    pub fn make_early(&mut self) {
        self.task_predicate = None;
        if let (bytes @ 1.., Predicate::And { value }) =
            (self.size_mapping.workspace_size_per_elem_c, &mut self.problem_predicate)
        {
            value.push(Predicate::WorkspaceCheck { index: Some(0), value: Some(bytes) });
        }
    }

    /// What it computes, if that is a problem which some host asks for.
    pub fn problem(&self) -> Option<ProblemType> {
        let problem = self.problem_type.problem().filter(|problem| problem.lite.is_some() == self.is_lite())?;
        let demands = |flag| matches!(&self.problem_predicate, Predicate::And { value } if value.contains(&flag));
        let rounding = match [Predicate::Fp16AltImpl, Predicate::Fp16AltImplRound].map(demands) {
            [true, true] => Rounding::Bf16Nearest,
            [true, false] => Rounding::Bf16Truncated,
            // Some of AMD's leave that to the row above them, and show it only in the kernel's name.
            [false, _] if self.name.contains("S_BHRZ_") => Rounding::Bf16Nearest,
            [false, _] if self.name.contains("S_BHR_") => Rounding::Bf16Truncated,
            [false, _] => return Some(problem),
        };
        Some(ProblemType { precision: problem.precision.with(rounding), ..problem })
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{Batching, Precision, Split, Transpose};

    fn split_half_solution(accumulation: Accumulation) -> Value {
        let (a, b) = (Transpose::Transposed, Transpose::Plain);
        let problem = ProblemType { precision: Precision::H, a, b, batching: Batching::Pointers, lite: None };
        let split = Some(Split { ways: 3, accumulation });
        let launch = Launch { tile: [64, 32], depth: 16, threads: 128, split, persistent_groups: 0 };
        json!(Solution::new("kernel".into(), SolutionIndex(7), problem, launch, []))
    }

    #[test]
    fn a_solution_is_guarded_by_its_whole_problem_type() {
        let guards = json!([
            {"type": "OperationIdentifierEqual", "value": "Contraction_l_Alik_Bljk_Cijk_Dijk"},
            {"type": "TypesEqual", "value": ["Half", "Half", "Half", "Half"]},
            {"type": "HighPrecisionAccumulate", "value": false},
            {"type": "StridedBatched", "value": false},
        ]);
        assert_eq!(split_half_solution(Accumulation::Slices)["problemPredicate"]["value"], guards);
    }

    #[test]
    fn slices_of_half_sums_take_four_bytes_each_and_need_a_workspace() {
        let solution = split_half_solution(Accumulation::Slices);
        assert_eq!(solution["sizeMapping"]["workspaceSizePerElemC"], 12);
        assert_eq!(solution["taskPredicate"]["type"], "WorkspaceCheck");
    }

    #[test]
    fn atomics_need_the_callers_leave() {
        for accumulation in [Accumulation::AtomicInD, Accumulation::AtomicInWorkspace] {
            let guard = &split_half_solution(accumulation)["problemPredicate"]["value"][4];
            assert_eq!(guard, &json!({"type": "DeterministicMode", "value": false}));
        }
    }

    #[test]
    fn index_ranges_are_positive_and_never_meet() {
        let ends =
            |problem| [0, SolutionIndex::POSITIONS - 1].map(|position| SolutionIndex::new(0x5f, problem, position).0);
        let indices: Vec<_> = ProblemType::known().flat_map(ends).collect();
        assert!(indices.iter().all(|index| index >> 24 == 0x5f));
        assert!(indices.is_sorted_by(|earlier, later| earlier < later));
    }
}
