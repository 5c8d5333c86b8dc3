//! One target's shards, and what goes into each. No kernel is built yet.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use taut_catalog::{Abi, Absent, Convention, Metric, Revision, Shard, Variant};
use taut_codegen::{has_matrix_instruction, unfit_features, with_own_fp8};
use taut_gemm::{Batching, Dialect, Geometry, ProblemType};
use taut_isa::Target;
use taut_logic::results::{Method, Results};
use taut_logic::{Logic, Solution, Tuning};

use super::{extras, lite};
use crate::recipe::Table;
use crate::scope::Scope;
use crate::{Omission, Substitution, TargetReport};

/// What one target's library is made of.
pub(crate) struct TargetPlan<'a> {
    pub target: &'static Target,
    pub abi: &'static Abi,
    pub convention: Convention,
    /// The features that every solution says it lacks.
    pub absent: &'a [Absent],
    pub(super) parts: BTreeMap<(ProblemType, Variant), Part<'a>>,
    /// The part of the report that is known before any kernel is built.
    pub report: TargetReport,
}

/// What serves one problem type in one variant, in the order that the host tries it.
#[derive(Default)]
pub(crate) struct Part<'a> {
    pub tunings: Vec<&'a Tuning>,
    /// The distinct solutions that those can lead to, each with the first file that has it.
    pub solutions: BTreeMap<&'a Solution, &'a Path>,
    /// By the multiprocessors of the GPU that they were found on, and by their sizes.
    pub winners: BTreeMap<(u32, Scope), Winner<'a>>,
    pub recipe: Option<Table>,
    pub has_direct: bool,
    /// For TensileLite, without a recipe: a few of its kernels, for the problems that the logic has none for.
    pub spare: Option<Table>,
    /// The types that the host tries later, whose calls the spare and direct kernels leave to them.
    pub yields_to: Vec<ProblemType>,
    /// Where its solutions start among those of its problem type.
    pub first_position: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Winner<'a> {
    pub geometry: Geometry,
    pub file: &'a Path,
    /// Of several for one size, the least is kept: the most telling, then one for the part's very type, then the fastest.
    pub rank: (Reverse<Method>, bool, u64, Geometry),
}

impl<'a> TargetPlan<'a> {
    pub fn new(
        abi: &'static Abi,
        target: &'static Target,
        files: impl Iterator<Item = &'a (PathBuf, Logic)>,
        has_recipe: bool,
        results: &[&'a (PathBuf, Results)],
    ) -> Self {
        let convention = abi.served_convention();
        let report = TargetReport { arch: target.name, ..TargetReport::default() };
        let mut plan = Self { target, abi, convention, absent: abi.absent, parts: BTreeMap::new(), report };
        for (file, logic) in files {
            let admitted = |tuning: &'a Tuning| {
                let problem =
                    tuning.variants().try_fold(tuning.problem, |_, variant| plan.admit(tuning.problem, variant))?;
                Ok((problem, tuning))
            };
            match logic.tuning.as_ref().map_err(|feature| feature.0).and_then(admitted) {
                Ok((problem, tuning)) => plan.add_tuning(file, problem, tuning),
                Err(feature) => plan.report.omissions.push(Omission { file: file.clone(), feature }),
            }
        }
        plan.report.tuned_types = plan.problems().len();
        match convention.dialect() {
            Dialect::Tensile => {
                plan.add_untuned(has_recipe);
                plan.add_results(results);
                plan.number_parts();
            }
            Dialect::TensileLite => {
                plan.add_lite_recipes(has_recipe);
                plan.add_results(results);
                plan.add_lite_last_resorts();
            }
        }
        plan
    }

    /// The problem types that the host tries before `problem`, and that may take some of the same calls.
    pub fn ahead_of(&self, problem: ProblemType) -> impl Iterator<Item = ProblemType> {
        let outline = |ProblemType { precision, a, b, batching, .. }: ProblemType| {
            (precision.input, precision.input_b, precision.output, a, b, batching)
        };
        let rank = |problem| Shard::of(self.convention.dialect(), problem).rank();
        let is_ahead = move |&other: &ProblemType| outline(other) == outline(problem) && rank(other) < rank(problem);
        self.problems().into_iter().filter(is_ahead)
    }

    pub fn into_recipes(self) -> Vec<(ProblemType, Option<Table>)> {
        self.parts.into_iter().map(|((problem, _), part)| (problem, part.recipe)).collect()
    }

    pub fn shards(&self) -> BTreeSet<Shard> {
        let dialect = self.convention.dialect();
        self.parts.keys().map(|&(problem, variant)| Shard { variant, ..Shard::of(dialect, problem) }).collect()
    }

    pub fn parts_of(&self, shard: Shard) -> impl Iterator<Item = (ProblemType, &Part<'a>)> {
        let problems = [Batching::Strided, Batching::Pointers].map(|batching| shard.problem(batching)).into_iter();
        problems.filter_map(move |problem| Some((problem, self.parts.get(&(problem, shard.variant))?)))
    }

    /// The problem type as this target has it, or why it cannot be built.
    pub(super) fn admit(&self, asked: ProblemType, variant: Variant) -> Result<ProblemType, &'static str> {
        const NO_SUCH_TYPE: &str = "a type that this GPU cannot multiply";
        if self.convention.dialect() == Dialect::TensileLite {
            let features = asked.features;
            let precision = with_own_fp8(asked.precision, self.target).ok_or(NO_SUCH_TYPE)?;
            let problem = ProblemType { precision, features: lite::with_own_aux(features, self.target), ..asked };
            let problem = lite::as_asked_by(self.abi, problem)?;
            let lacks_instruction = features.sparse.is_some() && !has_matrix_instruction(problem, self.target);
            let has_known_metric = matches!(variant.metric, Metric::DeviceEfficiency | Metric::ExperimentalStreamK);
            let shard = Shard { variant, ..Shard::of(Dialect::TensileLite, problem) };
            let obstacles = [
                (lacks_instruction, NO_SUCH_TYPE),
                (
                    variant.is_apu.is_some() || !has_known_metric,
                    "a metric or an IsAPU, which Taut builds only for rocBLAS",
                ),
                (
                    variant.metric == Metric::ExperimentalStreamK
                        && self.convention.revision() < Some(Revision::Strided),
                    "a metric for Stream-K, which Taut does not build for this release",
                ),
                (
                    variant.chip.is_some() && !shard.is_known_to(self.abi),
                    "tuning for a device id, which this release cannot test",
                ),
            ];
            let obstacle = obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why));
            return obstacle.or(unfit_features(precision, features)).map_or(Ok(problem), Err);
        }
        if !(Shard { variant, ..Shard::of(Dialect::Tensile, asked) }).is_known_to(self.abi) {
            return Err("a type, mode or metric that this release of rocBLAS does not know");
        }
        extras::can_build(asked, self.target).then_some(asked).ok_or(NO_SUCH_TYPE)
    }

    fn problems(&self) -> BTreeSet<ProblemType> {
        self.parts.keys().map(|&(problem, _)| problem).collect()
    }

    fn add_tuning(&mut self, file: &'a Path, problem: ProblemType, tuning: &'a Tuning) {
        let count = |has: fn(&Solution) -> bool| tuning.solutions.iter().filter(|solution| has(solution)).count();
        self.report.logic_files += 1;
        self.report.logic_solutions += tuning.solutions.len();
        self.report.persistent_solutions += count(|solution| solution.is_persistent);
        self.report.relaxed_solutions += count(|solution| solution.asserts_more);
        self.report.unreachable_solutions += count(|solution| !solution.is_reachable());

        if tuning.has_device_alpha {
            let built = Shard::of(self.convention.dialect(), problem).label();
            let (asked, reason) =
                (format!("{built}_device_alpha"), "Taut's kernels take no scalar alpha from the device".into());
            self.report.substitutions.push(Substitution { asked, built, reason, file: Some(file.into()) });
        }
        let reachable = Vec::from_iter(tuning.used_solutions().filter(|solution| solution.is_reachable()));
        for variant in tuning.variants().filter(|_| !reachable.is_empty()) {
            let part = self.parts.entry((problem, variant)).or_default();
            part.tunings.push(tuning);
            reachable.iter().for_each(|&solution| _ = part.solutions.entry(solution).or_insert(file));
        }
    }

    /// Gives each problem type that is served at all a last resort, on every GPU and for every caller.
    fn add_untuned(&mut self, has_recipe: bool) {
        let mut served = self.problems();
        served.retain(|&problem| !extras::is_optional(problem));
        let mut tables = Vec::new();
        if has_recipe {
            served.extend(ProblemType::all().chain(extras::built_in(self.target, self.abi)));
            tables = Table::all(self.target, Dialect::Tensile);
            self.report.recipe_types = served.len();
        }
        for &problem in &served {
            let part = self.parts.entry((problem, Variant::default())).or_default();
            let table = tables.iter().find(|table| table.scope.contains(extras::proxy_type(problem)));
            part.recipe = table.map(|table| match extras::is_rare(problem) {
                true => table.condensed(false),
                false => table.clone().with_any_reach(problem),
            });
            part.has_direct = true;
        }
        self.report.uncovered_types = ProblemType::all().filter(|problem| !served.contains(problem)).count();
    }

    /// Logic that has no table gets the recipe's. A table of exact sizes gets none: its other sizes go to later shards.
    fn add_lite_recipes(&mut self, has_recipe: bool) {
        let is_free = |part: &Part| part.tunings.iter().any(|tuning| tuning.is_free);
        let tables =
            if self.parts.values().any(is_free) { Table::all(self.target, Dialect::TensileLite) } else { Vec::new() };
        for (&(problem, _), part) in self.parts.iter_mut().filter(|(_, part)| is_free(part)) {
            part.recipe = lite::table_for(problem, &tables);
        }
        for (problem, table) in if has_recipe { lite::built_in(self.abi, self.target) } else { Vec::new() } {
            self.parts.entry((problem, Variant::default())).or_default().recipe = Some(table);
            self.report.recipe_types += 1;
        }
    }

    /// Gives each problem type a last resort, on every GPU. Without a recipe, it serves only calls that no later shard does.
    fn add_lite_last_resorts(&mut self) {
        let served = self.problems();
        let target = self.target;
        let tables = LazyCell::new(|| Table::all(target, Dialect::TensileLite));
        let rank = |problem| Shard::of(Dialect::TensileLite, problem).rank();
        for &problem in &served {
            let part = self.parts.entry((problem, Variant::default())).or_default();
            part.has_direct = true;
            if part.recipe.is_none() {
                part.spare = lite::table_for(problem, &tables).map(|table| table.condensed(false));
                let is_later = |&other: &ProblemType| {
                    ProblemType { features: problem.features, ..other } == problem && rank(other) > rank(problem)
                };
                part.yields_to = served.iter().copied().filter(is_later).collect();
            }
        }
    }

    /// The default variant sorts last and is numbered first, so that the recipe's numbers do not depend on the logic.
    fn number_parts(&mut self) {
        let mut taken = BTreeMap::<ProblemType, usize>::new();
        for ((problem, _), part) in self.parts.iter_mut().rev() {
            let taken = taken.entry(*problem).or_default();
            part.first_position = *taken;
            let in_recipe = part.recipe.as_ref().map_or(0, |table| table.geometries.len());
            *taken += usize::from(part.has_direct)
                + in_recipe
                + part.solutions.len()
                + part.winners.values().map(|winner| winner.geometry).collect::<BTreeSet<_>>().len();
        }
    }
}
