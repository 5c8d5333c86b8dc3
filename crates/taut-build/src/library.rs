//! One target's files: its shards, the helper kernels that they need, and the master catalog.

use std::collections::BTreeSet;

use rayon::prelude::*;
use taut_catalog::{Catalog, Convention, Helper, Shard, helpers_file, master_file};
use taut_library::Staging;

use crate::plan::TargetPlan;
use crate::{Destination, Error, Plan, Progress, Report, Substitution, TargetReport, advance, code, shard};

/// What is remembered of a shard once its files are written.
struct Written {
    solutions: usize,
    kernels: usize,
    helpers: Vec<Helper>,
    substitutions: Vec<Substitution>,
}

impl Plan {
    /// Builds the library and puts it in place. On an error the destination is as it was.
    pub fn write(&self, destination: &Destination, progress: &dyn Progress) -> Result<Report, Error> {
        let plans = self.target_plans();
        progress.begin(plans.iter().map(|plan| plan.shards().len() + 1).sum());
        let staging = destination.stage(&plans.iter().map(|plan| plan.target.name).collect::<Vec<_>>())?;
        let targets = plans.into_iter().map(|plan| write(plan, &staging, progress));
        let targets: Vec<_> = targets.collect::<Result<_, _>>()?;
        if self.settings.strict {
            targets.iter().try_for_each(TargetReport::require_no_shortfall)?;
        }
        let (files, bytes) = staging.totals();
        let replaced_library = staging.commit()?;
        let rocm = self.settings.release;
        let untried = !taut_catalog::Release::TESTED.contains(&rocm);
        Ok(Report { folder: destination.folder().into(), rocm, untried, replaced_library, files, bytes, targets })
    }
}

fn write(plan: TargetPlan, staging: &Staging, progress: &dyn Progress) -> Result<TargetReport, Error> {
    let (target, shards) = (plan.target, plan.shards());
    let write = |&shard| write_shard(&plan, shard, staging).and_then(|written| advance(progress).map(|()| written));
    let written: Vec<Written> = shards.par_iter().map(write).collect::<Result<_, _>>()?;

    let helpers: BTreeSet<_> = written.iter().flat_map(|shard| &shard.helpers).collect();
    let helpers = code::helper_kernels(helpers, target, plan.release.convention())?;
    staging.write_for(target.name, &helpers_file(target.name), &code::link(target, &helpers)?)?;
    staging.write_for(target.name, &master_file(target.name), &Catalog::master(target.name, shards).to_bytes())?;
    advance(progress)?;

    Ok(TargetReport {
        solutions: written.iter().map(|shard| shard.solutions).sum(),
        kernels: written.iter().map(|shard| shard.kernels).sum::<usize>() + helpers.len(),
        substitutions: written.into_iter().flat_map(|shard| shard.substitutions).collect(),
        ..plan.report
    })
}

fn write_shard(plan: &TargetPlan, shard: Shard, staging: &Staging) -> Result<Written, Error> {
    let (target, mut built) = (plan.target, shard::build(plan, shard)?);
    if plan.release.convention() == Convention::Early {
        built.catalog.solutions.iter_mut().for_each(taut_catalog::Solution::make_early);
    }
    staging.write_for(target.name, &shard.catalog_file(target.name), &built.catalog.to_bytes())?;
    staging.write_for(target.name, &shard.code_file(target.name), &code::link(target, &built.kernels)?)?;
    Ok(Written {
        solutions: built.catalog.solutions.len(),
        kernels: built.kernels.len(),
        helpers: built.kernels.iter().flat_map(code::NamedKernel::helpers).collect(),
        substitutions: built.substitutions,
    })
}
