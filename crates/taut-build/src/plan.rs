//! Which logic serves which target.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;
use taut_catalog::{ProblemType, Release, Shard};
use taut_isa::Target;
use taut_logic::{Logic, Tuning};

use crate::recipe::Table;
use crate::{Error, Omission, Progress, Settings, TargetReport, advance};

/// The logic for a build, read and checked.
pub struct Plan {
    pub(crate) settings: Settings,
    files: Vec<(PathBuf, Logic)>,
    targets: Vec<&'static Target>,
    /// The architecture whose logic every target takes, in place of its own.
    from: Option<String>,
}

/// What one target's library is made of.
pub(crate) struct TargetPlan<'a> {
    pub target: &'static Target,
    pub release: Release,
    pub tunings: Vec<&'a Tuning>,
    /// What comes after the tuned tables: the built-in ones, for every problem type, or none.
    pub recipe: Vec<Table>,
    /// The part of the report that is known before any kernel is built.
    pub report: TargetReport,
}

impl Plan {
    /// Reads the logic, and checks that it gives every target something.
    pub fn new(settings: Settings, progress: &dyn Progress) -> Result<Self, Error> {
        let mut targets: Vec<_> = settings.targets.iter().map(|id| id.target).collect();
        targets.sort_by_key(|target| target.name);
        targets.dedup();
        let mut plan = Self { files: read_all(&settings.logic, progress)?, targets, from: None, settings };
        plan.from = plan.settings.from.as_deref().map(|name| plan.architecture_named(name)).transpose()?;
        plan.check_coverage()?;
        Ok(plan)
    }

    /// In order of name.
    pub(crate) fn target_plans(&self) -> Vec<TargetPlan<'_>> {
        self.targets.iter().map(|target| self.for_target(target)).collect()
    }

    fn architectures(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.files.iter().filter_map(|(_, logic)| logic.architecture.as_ref()).collect();
        names.into_iter().cloned().collect()
    }

    fn has_fallback(&self) -> bool {
        self.files.iter().any(|(_, logic)| logic.architecture.is_none())
    }

    fn architecture_named(&self, name: &str) -> Result<String, Error> {
        let bare = name.split(':').next().unwrap_or(name).trim().to_lowercase();
        let found = self.architectures();
        let by_code_name = self.files.iter().filter(|(_, logic)| logic.code_name == bare);
        let by_code_name = by_code_name.filter_map(|(_, logic)| logic.architecture.as_ref()).min();
        found.iter().find(|&architecture| *architecture == bare).or(by_code_name).cloned().ok_or_else(|| {
            let found = if found.is_empty() { "no particular GPU".into() } else { found.join(", ") };
            Error::NoSuchLogic { from: name.into(), found }
        })
    }

    /// The fallback logic is for every target. Without it, some target must have logic, and that must yield something.
    fn check_coverage(&self) -> Result<(), Error> {
        let plans = self.target_plans();
        if !self.files.is_empty() && !self.has_fallback() && plans.iter().all(|plan| plan.report.logic_for.is_none()) {
            let asked = self.targets.iter().map(|target| target.name).collect();
            return Err(Error::LogicForOthers { found: self.architectures(), asked });
        }
        plans.iter().find(|plan| plan.shards().is_empty()).map_or(Ok(()), |plan| {
            let omission = plan.report.omissions.first();
            let reason = omission.map(|Omission { file, feature }| format!("{} has {feature}", file.display()));
            let reason = reason.unwrap_or_else(|| "its tables are empty".into());
            Err(Error::NothingToBuild { target: plan.target.name, reason })
        })
    }

    fn for_target(&self, target: &'static Target) -> TargetPlan<'_> {
        let source = self.from.as_deref().unwrap_or(target.name);
        let (mut tunings, mut omissions) = (Vec::new(), Vec::new());
        for (file, logic) in self.files.iter().filter(|(_, logic)| logic.architecture.as_deref() == Some(source)) {
            match &logic.tuning {
                Ok(tuning) => tunings.push(tuning),
                Err(feature) => omissions.push(Omission { file: file.clone(), feature: feature.0 }),
            }
        }
        let (own, other_logic): (Vec<_>, _) = self.architectures().into_iter().partition(|name| name == source);
        let recipe = if own.is_empty() || self.has_fallback() { Table::all(target) } else { Vec::new() };
        let report = TargetReport { logic_for: own.into_iter().next(), other_logic, omissions, ..Default::default() };
        TargetPlan { target, release: self.settings.release, tunings, recipe, report }.counted()
    }
}

impl TargetPlan<'_> {
    /// The problem types that the library serves.
    pub fn problem_types(&self) -> impl Iterator<Item = ProblemType> {
        ProblemType::all().filter(|&problem| !self.recipe.is_empty() || self.is_tuned(problem))
    }

    pub fn shards(&self) -> BTreeSet<Shard> {
        self.problem_types().map(Shard::of).collect()
    }

    fn is_tuned(&self, problem: ProblemType) -> bool {
        self.tunings.iter().any(|tuning| tuning.problem == problem && !tuning.table.is_empty())
    }

    fn counted(self) -> Self {
        let solutions = || self.tunings.iter().flat_map(|tuning| &tuning.solutions);
        let covered = self.problem_types().count();
        let report = TargetReport {
            arch: self.target.name,
            logic_files: self.tunings.len(),
            logic_solutions: solutions().count(),
            tuned_types: ProblemType::all().filter(|&problem| self.is_tuned(problem)).count(),
            recipe_types: if self.recipe.is_empty() { 0 } else { covered },
            uncovered_types: ProblemType::all().count() - covered,
            persistent_solutions: solutions().filter(|solution| solution.is_persistent).count(),
            relaxed_solutions: solutions().filter(|solution| solution.asserts_more).count(),
            ..self.report
        };
        Self { report, ..self }
    }
}

/// Of several bad files, the first in order of path is reported, whichever thread meets it.
fn read_all(inputs: &[PathBuf], progress: &dyn Progress) -> Result<Vec<(PathBuf, Logic)>, Error> {
    let paths = taut_logic::find(inputs)?;
    progress.begin(paths.len());
    let read = |path: PathBuf| {
        let logic = Logic::read(&path)?;
        advance(progress).map(|()| (path, logic))
    };
    paths.into_par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}
