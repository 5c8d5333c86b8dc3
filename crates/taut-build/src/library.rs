//! Writes a plan's files: for each target its shards, the helper kernels that they need, and the master catalog.
//!
//! A lazy library's shards are written as they are built, so only a few are in memory at a time. TensileLite's catalogs
//! wait for the rest of their target: programs walk its solutions by index, from 0 until one is missing.

use std::collections::BTreeSet;
use std::mem;

use rayon::prelude::*;
use taut_catalog::{Abi, Catalog, Helper, Node, Release, Row, Shard, SolutionIndex};
use taut_gemm::{Dialect, Host};
use taut_isa::Target;
use taut_library::verify::{Options, verify};
use taut_library::{Destination, Fault, Staging};
use taut_support::{Progress, file_name};

use crate::code;
use crate::files::{Files, Paths};
use crate::format::on_gpus_of;
use crate::kept::{Handover, KeptKernels};
use crate::plan::TargetPlan;
use crate::shard::{self, Built};
use crate::side_files::SideFiles;
use crate::{Catalogs, Error, Plan, Report, TargetReport, advance};

impl Plan {
    /// The files that [`Plan::write`] will make, relative to the destination.
    pub fn files(&self, destination: &Destination) -> Result<BTreeSet<String>, Error> {
        self.settings.check_format()?;
        let plans = self.plans_with_aliases(destination);
        Ok(plans.iter().flat_map(|plan| self.files_of(plan, destination).all(&plan.shards())).collect())
    }

    /// Builds the library and puts it in place. On an error the destination is as it was.
    pub fn write(&self, destination: &Destination, progress: &dyn Progress) -> Result<Report, Error> {
        self.write_and(destination, progress, |_| Ok(()))
    }

    /// Builds the library and puts it in place, with whatever `finish` adds once the library's own files are written.
    pub fn write_and(
        &self,
        destination: &Destination,
        progress: &dyn Progress,
        finish: impl FnOnce(&Staging) -> Result<(), taut_library::OutputError>,
    ) -> Result<Report, Error> {
        self.settings.check_format()?;
        let plans = self.plans_with_aliases(destination);
        progress.begin(plans.iter().map(|plan| plan.shards().len() + 1).sum());
        let gpus = plans.iter().flat_map(|plan| self.files_of(plan, destination).gpus());
        let staging = destination.stage(&gpus.collect::<Vec<_>>())?;
        let (mut targets, mut merged, mut side_files) = (Vec::<TargetReport>::new(), Vec::new(), SideFiles::default());
        let mut handover = Handover::among(plans.iter().map(|plan| plan.target));
        for plan in plans {
            let writer = Writer { files: self.files_of(&plan, destination), staging: &staging, progress };
            let taken = targets.iter().filter(|_| writer.files.shares_indices()).map(|report| report.solutions).sum();
            let (report, master) = handover.next_turn(|kept| writer.target(plan, taken, kept, &mut side_files))?;
            targets.push(report);
            match self.settings.format.catalogs {
                Catalogs::Merged => merged.push((writer, master)),
                Catalogs::Lazy | Catalogs::Separate => writer.master(master)?,
            }
        }
        if self.settings.strict {
            targets.iter().try_for_each(TargetReport::require_no_shortfall)?;
        }
        write_merged(merged)?;
        side_files.write(&staging)?;
        self.verify(&staging)?;
        let (files, bytes) = staging.totals();
        finish(&staging)?;
        let replaced_library = staging.commit()?;
        Ok(Report { replaced_library, files, bytes, ..self.report(destination, targets) })
    }

    /// The report, but for what only the finished folder tells.
    pub(crate) fn report(&self, destination: &Destination, targets: Vec<TargetReport>) -> Report {
        let (&Abi { host, since, is_tested, .. }, rocm) = (self.settings.abi(), self.settings.release);
        let (folder, untried) = (destination.library(), !is_tested || since != rocm);
        Report { folder, host, rocm, untried, over: None, replaced_library: false, files: 0, bytes: 0, targets }
    }

    /// The targets' plans, then one for each alias that is no target itself. That has the tuning of the first target that
    /// needs it. An alias replaces no library of that name that would stay. One catalog for all GPUs gets none, as it
    /// cannot tell an alias's GPUs apart.
    fn plans_with_aliases(&self, destination: &Destination) -> Vec<TargetPlan<'_>> {
        let (settings, mut plans) = (&self.settings, self.target_plans());
        let has_aliases = settings.targets.iter().any(|id| settings.alias_of(id.target).is_some());
        if !has_aliases || settings.format.catalogs == Catalogs::Merged {
            return plans;
        }
        for (at, mut plan) in self.target_plans().into_iter().enumerate() {
            let is_absent = |alias: &&Target| plans.iter().all(|other| other.target != *alias);
            let Some(alias) = settings.alias_of(plan.target).filter(is_absent) else { continue };
            if destination.keeps(alias.name) {
                plans[at].report.hidden_by = Some(alias.name);
            } else {
                (plan.report.alias_of, plan.report.arch, plan.target) = (Some(plan.target.name), alias.name, alias);
                plans.push(plan);
            }
        }
        plans
    }

    /// hipBLASLt and hipSPARSELt crash without a word on any fault in a catalog.
    fn verify(&self, staging: &Staging) -> Result<(), Error> {
        if self.settings.abi().host == Host::Rocblas || self.settings.format.yaml {
            return Ok(());
        }
        self.first_fault(staging, Some(self.settings.release)).map_or(Ok(()), |fault| Err(Error::Unsound(fault)))
    }

    /// What the host would stumble over first in the library so far.
    pub(crate) fn first_fault(&self, staging: &Staging, release: Option<Release>) -> Option<String> {
        let library = match staging.open() {
            Ok(library) => library,
            Err(error) => return Some(error.to_string()),
        };
        let report = verify(&library, &Options { release, ..Options::default() }, &());
        // A long path is only the hidden folder's.
        let fault = report.findings.iter().find(|one| !one.fault.is_warning() && one.fault != Fault::LongPath)?;
        Some(format!("{}: {}", file_name(&fault.file), fault.cause))
    }

    fn files_of<'a>(&'a self, plan: &TargetPlan, destination: &'a Destination) -> Files<'a> {
        Files { settings: &self.settings, destination, convention: plan.convention, target: plan.target }
    }
}

/// Joins the targets' masters under a row for each, with generic targets last. A lone one needs no row.
fn write_merged(mut masters: Vec<(Writer, Catalog)>) -> Result<(), Error> {
    let Some(&(writer, _)) = masters.first() else { return Ok(()) };
    if masters.len() == 1 {
        return writer.master(masters.remove(0).1);
    }
    masters.sort_by_key(|(writer, _)| writer.files.target.is_generic());
    let (mut solutions, mut rows) = (Vec::new(), Vec::new());
    for (Writer { files, .. }, master) in masters {
        solutions.extend(master.solutions);
        rows.push(Row { predicate: on_gpus_of(files.target), library: master.library });
    }
    writer.master(Catalog { solutions, library: Node::Hardware { rows } })
}

/// What is left of a shard once its own files, if it has any, are written.
struct Remainder {
    shard: Shard,
    solutions: usize,
    first_index: Option<SolutionIndex>,
    kernels: usize,
    helpers: Vec<Helper>,
    /// A lazy shard's catalog is only a placeholder, and its kernels are gone.
    built: Built,
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    files: Files<'a>,
    staging: &'a Staging<'a>,
    progress: &'a dyn Progress,
}

impl Writer<'_> {
    /// Writes all but the master, which it returns. Earlier targets have `taken` so many of TensileLite's indices.
    fn target(
        self,
        plan: TargetPlan,
        taken: usize,
        kept: &KeptKernels,
        side_files: &mut SideFiles,
    ) -> Result<(TargetReport, Catalog), Error> {
        let mut shards: Vec<_> =
            plan.shards().par_iter().map(|&shard| self.shard(&plan, shard, kept)).collect::<Result<_, _>>()?;
        if plan.convention.dialect() == Dialect::TensileLite {
            let firsts = shards.iter().scan(taken, |next, one| Some(mem::replace(next, *next + one.solutions) as i32));
            let firsts = Vec::from_iter(firsts);
            shards.par_iter_mut().zip(firsts).try_for_each(|(one, first)| self.number_from(first, one))?;
        }
        let helpers: BTreeSet<_> = shards.iter().flat_map(|shard| &shard.helpers).collect();
        let helpers = code::helper_kernels(helpers, plan.target, plan.convention, kept)?;
        for (id, paths) in self.files.helpers() {
            self.put(paths, &self.files.settings.hsaco(id, &helpers)?)?;
        }

        let ranges = shards.iter().filter_map(|one| Some((one.first_index?, self.files.placeholder(one.shard))));
        let side_kernels = side_files.add(self.files, &ranges.collect::<Vec<_>>(), kept, self.staging)?;

        let mut report = TargetReport { kernels: helpers.len() + side_kernels, ..plan.report };
        let (mut catalogs, mut kernels) = (Vec::new(), Vec::new());
        for Remainder { shard, built, solutions, kernels: count, .. } in shards {
            report.solutions += solutions;
            report.kernels += count;
            report.substitutions.extend(built.substitutions);
            catalogs.push((shard, built.catalog));
            kernels.extend(built.kernels);
        }
        if self.files.settings.format.catalogs != Catalogs::Lazy {
            // Shards for different variants can hold the same kernel.
            let mut seen = BTreeSet::new();
            kernels.retain(|kernel| seen.insert(kernel.decl.spec));
            self.put(self.files.whole_code(), &self.files.settings.code(plan.target, &kernels)?)?;
        }
        advance(self.progress)?;
        Ok((report, Catalog::master(plan.convention, catalogs)))
    }

    fn shard(self, plan: &TargetPlan, shard: Shard, kept: &KeptKernels) -> Result<Remainder, Error> {
        let (settings, mut built) = (self.files.settings, shard::build(plan, shard, kept)?);
        let (solutions, kernels) = (built.catalog.solutions.len(), built.kernels.len());
        let helpers = mem::take(&mut built.helpers);
        if settings.format.catalogs == Catalogs::Lazy {
            self.put(self.files.shard_code(shard), &settings.code(plan.target, &mem::take(&mut built.kernels))?)?;
        }
        if shard.dialect == Dialect::Tensile {
            self.shard_catalog(shard, &mut built.catalog)?;
        }
        advance(self.progress)?;
        Ok(Remainder { shard, solutions, first_index: None, kernels, helpers, built })
    }

    /// A walk by index meets every target that shares the indices. So each solution names its GPU, if the host knows that.
    fn number_from(self, first: i32, Remainder { shard, built, first_index, .. }: &mut Remainder) -> Result<(), Error> {
        built.catalog.number_from(first);
        *first_index = built.catalog.solutions.first().map(|solution| solution.index);
        let (abi, target) = (self.files.settings.abi(), self.files.target);
        if self.files.shares_indices() && target.gpus().all(|gpu| abi.tells_apart(gpu.name)) {
            built.catalog.solutions.iter_mut().for_each(|solution| solution.hardware_predicate = on_gpus_of(target));
        }
        self.shard_catalog(*shard, &mut built.catalog)
    }

    /// If the library is lazy, writes a shard's catalog and leaves a placeholder for it.
    fn shard_catalog(self, shard: Shard, catalog: &mut Catalog) -> Result<(), Error> {
        let format = &self.files.settings.format;
        if format.catalogs == Catalogs::Lazy {
            self.put(self.files.shard_catalog(shard), &format.encode(catalog, None))?;
            *catalog =
                Catalog { solutions: Vec::new(), library: Node::Placeholder { value: self.files.placeholder(shard) } };
        }
        Ok(())
    }

    fn master(self, catalog: Catalog) -> Result<(), Error> {
        let format = &self.files.settings.format;
        let closed = catalog.closed_to_earlier_hosts(self.files.convention);
        self.put(self.files.master(), &format.encode(&closed, format.version.as_deref()))
    }

    fn put(self, paths: Paths, bytes: &[u8]) -> Result<(), Error> {
        Ok(paths.iter().try_for_each(|path| self.staging.write(path, bytes))?)
    }
}
