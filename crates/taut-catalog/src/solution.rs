//! A catalog's entry for one kernel: how the host launches it, and when it may.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::names::matrix_types;
use crate::predicate::XF32;
use crate::select::Depth;
use crate::{
    Accumulation, Batching, Convention, InternalArguments, LiteMapping, LiteSignature, Precision, Predicate,
    ProblemType, Real, Rounding, Shard, Split,
};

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
        self.name.starts_with("Taut_")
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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

    /// `None` for types that no host asks for. Only [`Solution::problem`] knows of the alternate f16.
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

/// What the host works out the grid and the last arguments from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeMapping {
    pub work_group: [u16; 3],
    pub thread_tile: [u16; 2],
    pub macro_tile: [u16; 3],
    pub depth_u: u16,
    pub stagger_u: u16,
    pub stagger_stride_shift: u16,
    /// -1 leaves it to the host.
    pub global_split_u: i16,
    pub work_group_mapping: i16,
    #[serde(flatten)]
    pub persistence: Option<Persistence>,
    pub source_kernel: bool,
    pub global_accumulation: u8,
    pub workspace_size_per_elem_c: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stream_k: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub preload_kernargs: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pack_batch_dims: u32,
    #[serde(flatten)]
    pub lite: Option<LiteMapping>,
}

/// Only Tensile has this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Persistence {
    /// Workgroups for each multiprocessor, if not 0. With -1 the host chooses.
    #[serde(rename = "persistentKernel")]
    pub groups: i32,
    #[serde(rename = "persistentKernelAlongBatch")]
    pub along_batch: bool,
}

impl SizeMapping {
    /// The workgroups that share K, unless the host chooses.
    pub fn ways(&self) -> u32 {
        self.global_split_u.max(1).unsigned_abs().into()
    }

    pub fn persistent(&self) -> Persistence {
        self.persistence.unwrap_or_default()
    }

    /// The constants here make the host send exactly the buffers that [`crate::Arguments`] describes.
    fn new(problem: ProblemType, launch: Launch) -> Self {
        let (global_accumulation, workspace_slices) = match launch.split {
            // Each workgroup may have a part of two tiles.
            Some(Split::STREAM_K) => (4, 2),
            // The caller may ask for a split, and the host multiplies by the ways.
            _ if problem.lite.is_some() => (2, 1),
            None | Some(Split { accumulation: Accumulation::AtomicInD, .. }) => (0, 0),
            Some(Split { accumulation: Accumulation::AtomicInWorkspace, .. }) => (1, 1),
            Some(Split { accumulation: Accumulation::Slices, ways }) => (2, u32::from(ways)),
        };
        let persistence =
            Persistence { groups: launch.persistent_groups.into(), along_batch: launch.persistent_groups > 0 };
        Self {
            work_group: [launch.threads, 1, 1],
            thread_tile: [1, 1],
            macro_tile: [launch.tile[0], launch.tile[1], 1],
            depth_u: launch.depth,
            stagger_u: 0,
            stagger_stride_shift: 0,
            global_split_u: launch
                .split
                .map_or(1, |split| if split == Split::HOSTS_CHOICE { -1 } else { split.ways.cast_signed() }),
            work_group_mapping: 1,
            persistence: problem.lite.is_none().then_some(persistence),
            source_kernel: false,
            global_accumulation,
            workspace_size_per_elem_c: workspace_slices * problem.precision.sum().bytes(),
            stream_k: if launch.split == Some(Split::STREAM_K) { 3 } else { 0 },
            preload_kernargs: 0,
            pack_batch_dims: 0,
            lite: problem.lite.map(|lite| LiteMapping::new(problem.precision, lite, launch)),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Transpose;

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
