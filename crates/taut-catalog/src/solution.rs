//! A catalog's entry for one kernel: how the host launches it, and when it may.

use serde::Serialize;

use crate::names::matrix_types;
use crate::{Accumulation, Batching, Predicate, ProblemType, Shard, Split};

/// The number by which tables, and users, refer to a solution. It is unique within a target's library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SolutionIndex(i32);

impl SolutionIndex {
    /// Each target and problem type has a range of its own, so a change to one never renumbers another.
    pub fn new(elf_machine: u8, problem: ProblemType, position: u16) -> Self {
        let ordinal = ProblemType::all().take_while(|&other| other != problem).count();
        Self(i32::from(elf_machine & 0x7f) << 24 | (ordinal as i32) << 16 | i32::from(position))
    }
}

/// What the host must know to work out a kernel's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Rows and columns of D per workgroup.
    pub tile: [u16; 2],
    pub depth: u16,
    pub threads: u16,
    pub split: Option<Split>,
    /// If not 0, the grid is one row of at most this many workgroups per multiprocessor, for the whole batch.
    pub persistent_groups: u16,
}

/// One kernel, as the host reads it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Solution {
    name: String,
    index: SolutionIndex,
    debug_kernel: bool,
    hardware_predicate: Predicate,
    problem_predicate: Predicate,
    task_predicate: Predicate,
    problem_type: Signature,
    size_mapping: SizeMapping,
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
        Self {
            name,
            index,
            debug_kernel: false,
            hardware_predicate: Predicate::True,
            problem_predicate: Predicate::all(guards.chain(conditions)),
            task_predicate: if has_workspace { Predicate::WorkspaceCheck } else { Predicate::True },
            problem_type: Signature::new(problem),
            size_mapping,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Signature {
    operation_identifier: String,
    a_type: &'static str,
    b_type: &'static str,
    c_type: &'static str,
    d_type: &'static str,
    use_beta: bool,
    high_precision_accumulate: bool,
    strided_batched: bool,
}

impl Signature {
    fn new(problem: ProblemType) -> Self {
        let [a_type, b_type, c_type, d_type] = matrix_types(problem.precision);
        Self {
            operation_identifier: Shard::of(problem).operation(),
            a_type,
            b_type,
            c_type,
            d_type,
            use_beta: true,
            high_precision_accumulate: problem.precision.accumulates_wider(),
            strided_batched: problem.batching == Batching::Strided,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
struct SizeMapping {
    work_group: [u16; 3],
    thread_tile: [u16; 2],
    macro_tile: [u16; 3],
    depth_u: u16,
    stagger_u: u16,
    stagger_stride_shift: u16,
    global_split_u: u16,
    work_group_mapping: u16,
    persistent_kernel: u16,
    persistent_kernel_along_batch: bool,
    source_kernel: bool,
    global_accumulation: u8,
    workspace_size_per_elem_c: u32,
}

impl SizeMapping {
    /// The constants here make the host send exactly the buffers that [`crate::Arguments`] describes.
    fn new(problem: ProblemType, launch: Launch) -> Self {
        let (global_accumulation, workspace_slices) = match launch.split {
            None | Some(Split { accumulation: Accumulation::AtomicInD, .. }) => (0, 0),
            Some(Split { accumulation: Accumulation::AtomicInWorkspace, .. }) => (1, 1),
            Some(Split { accumulation: Accumulation::Slices, ways }) => (2, u32::from(ways)),
        };
        Self {
            work_group: [launch.threads, 1, 1],
            thread_tile: [1, 1],
            macro_tile: [launch.tile[0], launch.tile[1], 1],
            depth_u: launch.depth,
            stagger_u: 0,
            stagger_stride_shift: 0,
            global_split_u: launch.split.map_or(1, |split| split.ways),
            work_group_mapping: 1,
            persistent_kernel: launch.persistent_groups,
            persistent_kernel_along_batch: launch.persistent_groups > 0,
            source_kernel: false,
            global_accumulation,
            workspace_size_per_elem_c: workspace_slices * problem.precision.sum().bytes(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::{Value, json};

    use super::*;
    use crate::{Precision, Transpose};

    fn split_half_solution(accumulation: Accumulation) -> Value {
        let (a, b) = (Transpose::Transposed, Transpose::Plain);
        let problem = ProblemType { precision: Precision::H, a, b, batching: Batching::Pointers };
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
        let ends = |problem| [0, u16::MAX].map(|position| SolutionIndex::new(0x5f, problem, position).0);
        let indices: Vec<_> = ProblemType::all().flat_map(ends).collect();
        assert!(indices[0] > 0 && indices.is_sorted());
        assert_eq!(indices.iter().collect::<BTreeSet<_>>().len(), 200);
    }
}
