//! Lays tuning results over a copy of an existing library, whose own solutions keep their indices and their files.
//!
//! Our winners get shards of their own, and the master a first row that leads to those. A winner among the library's own
//! solutions gets a first row in its shard. Whatever those rows do not take goes on to the tree that was there.

mod edits;
mod listing;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use taut_catalog::{Abi, Catalog, Node, Predicate, Release, Row, Shard, shard_file};
use taut_gemm::{Geometry, Host, Precision, ProblemType, SplitK};
use taut_library::{Destination, Folder, Library};
use taut_logic::results::{Kernel, Method};
use taut_support::{FileError, Progress};

use crate::format::on_gpus_of;
use crate::kept::KeptKernels;
use crate::plan::TargetPlan;
use crate::scope::{self, Scope};
use crate::shard::{self, Built};
use crate::{Error, Plan, Report, TargetReport, advance, code};
use edits::Edits;
use listing::Listing;

/// The earliest release that a library's catalogs suit, if all that they suit take the same kernels.
pub fn release_of(library: &Library) -> Result<Release, Error> {
    let (host, fits) = (library.host(), library.sampled_releases().into_iter().reduce(|all, one| all & one));
    let unsettled = || Error::UnsettledRelease {
        folder: library.root().into(),
        found: fits.filter(|fits| fits.first().is_some()).map_or("no one fits all".into(), |fits| fits.to_string()),
    };
    // A catalog does not show that it will be too old for later hosts.
    let first = fits.and_then(|fits| fits.first()).ok_or_else(unsettled)?;
    let known =
        fits.iter().flat_map(|fits| fits.iter()).filter(|&one| first > Release::NEWEST || one <= Release::NEWEST);
    let mut served = known.filter(|&one| Abi::of(host, one).convention.is_some());
    let earliest = served.next().ok_or_else(unsettled)?;
    served.all(|one| Abi::of(host, one).is_like(Abi::of(host, earliest))).then_some(earliest).ok_or_else(unsettled)
}

/// Whether a kernel is right with another library's helpers, which the host takes wherever they have the same name.
///
/// rocBLAS gives one name to the kernels that sum a split for f16 scalars and for f32 ones, and AMD's is for f32.
pub fn suits_any_helpers(host: Host, problem: ProblemType, geometry: Geometry) -> bool {
    host.has_features() || problem.precision != Precision::H || geometry.split_k == SplitK::None
}

impl Plan {
    /// Copies what the plan's targets reach of `base`, with the plan's tuning results in front. On an error the
    /// destination is as it was. The copy must verify for the release of its host, where that is `known`.
    pub fn write_over(
        &self,
        (base, known): (&Library, Option<Release>),
        destination: &Destination,
        progress: &dyn Progress,
    ) -> Result<Report, Error> {
        if self.has_logic() {
            return Err(Error::LogicOverLibrary);
        } else if base.host() == Host::Hipsparselt {
            return Err(Error::NoOverlay(base.host()));
        }
        let mut plans = self.target_plans();
        plans.iter_mut().for_each(TargetPlan::drop_winners_that_need_own_helpers);
        let names = Vec::from_iter(plans.iter().map(|plan| plan.target.name));
        let folders = base.choose(Some(&Vec::from_iter(names.iter().map(|&name| name.into()))))?;
        progress.begin(plans.len() + 1);
        let (mut edits, mut targets) = (Edits::default(), Vec::new());
        for (plan, folder) in plans.iter().zip(&folders) {
            targets.push(Layer { whole: self, plan, folder }.lay(&mut edits)?);
            advance(progress)?;
        }
        if self.settings.strict {
            targets.iter().try_for_each(TargetReport::require_no_shortfall)?;
        }
        let staging = destination.stage(&names)?;
        let reached: BTreeSet<_> = folders.iter().flat_map(|folder| folder.reach().0).map(|file| file.path).collect();
        edits.write(base.root(), &reached, &staging)?;
        self.first_fault(&staging, known).map_or(Ok(()), |fault| Err(Error::UnsoundCopy(fault)))?;
        advance(progress)?;
        let ((files, bytes), over) = (staging.totals(), Some(base.root().display().to_string()));
        Ok(Report { over, files, bytes, replaced_library: staging.commit()?, ..self.report(destination, targets) })
    }
}

/// One target's results, and the files that they are laid over.
struct Layer<'a> {
    whole: &'a Plan,
    plan: &'a TargetPlan<'a>,
    folder: &'a Folder,
}

impl Layer<'_> {
    fn lay(&self, edits: &mut Edits) -> Result<TargetReport, Error> {
        let named = self.named_solutions();
        let listing = Listing::of(self.folder, &named.iter().map(|one| one.index).collect())?;
        let mut report = TargetReport { recipe_types: 0, ..self.plan.report.clone() };
        self.promote(&named, &listing, edits, &mut report)?;
        self.add_front(&listing, edits, &mut report)?;
        Ok(report)
    }

    /// The results that name a library's own solutions.
    fn named_solutions(&self) -> Vec<Named<'_>> {
        let mut named = Vec::new();
        for (_, results) in self.whole.results_for(self.plan.target) {
            for (call, winner) in results.winners.iter().filter(|(call, _)| call.host == self.plan.abi.host) {
                if let Kernel::Listed { index, name } = &winner.kernel {
                    let (scope, has_won) =
                        (Scope::new(call.sizes, winner.ranges.as_ref()), winner.over_us != Some(winner.us));
                    named.push(Named { index: *index, name, scope, has_won, method: results.method });
                }
            }
        }
        named
    }

    /// Gives each of the library's own winners a row in front of the others of its catalog.
    fn promote(
        &self,
        named: &[Named],
        listing: &Listing,
        edits: &mut Edits,
        report: &mut TargetReport,
    ) -> Result<(), Error> {
        let mut by_catalog = BTreeMap::<&Path, Vec<_>>::new();
        for one in named {
            let Some(catalog) = listing.catalog_with(one.index, one.name) else { continue };
            report.foreign_results -= 1;
            report.tuning_results += 1;
            report.modelled_results += usize::from(one.method != Method::Measured);
            by_catalog.entry(catalog).or_default().extend(one.has_won.then_some((&one.scope, one.index.into())));
        }
        for (catalog, served) in
            by_catalog.into_iter().filter(|(catalog, served)| !served.is_empty() && Folder::is_own(catalog))
        {
            let rows = scope::nodes(self.plan.convention.dialect(), served).into_iter().map(Row::always).collect();
            edits.put_in_front(catalog, rows, |rows| Node::Problem { rows })?;
        }
        Ok(())
    }

    /// Writes a shard for each problem type that has winners of ours, numbered on from the library's last index.
    fn add_front(&self, listing: &Listing, edits: &mut Edits, report: &mut TargetReport) -> Result<(), Error> {
        let Self { plan, folder, .. } = self;
        let mut shards = Vec::from_iter(plan.shards());
        shards.retain(|&shard| plan.parts_of(shard).any(|(_, part)| !part.winners.is_empty()));
        if shards.is_empty() {
            return Ok(());
        }
        let built: Vec<_> =
            shards.par_iter().map(|&shard| shard::build_front(plan, shard)).collect::<Result<_, _>>()?;
        let mapping = Some(folder.mapping()).filter(|path| plan.abi.has_mapping && path.exists());
        let mapped_end = mapping.as_ref().map_or(Ok(0), |path| edits.mapped_end(path))?;
        let (mut next, mut leads) = (listing.end.max(mapped_end), Vec::new());
        for (shard, Built { mut catalog, mut kernels, helpers, substitutions }) in shards.into_iter().zip(built) {
            let ends = [next, next + catalog.solutions.len() as i128].map(i32::try_from);
            let [Ok(first), Ok(end)] = ends else {
                return Err(FileError::new(folder.master(), "it leaves too few solution indices").into());
            };
            let name = self.unused_name(shard);
            catalog.number_from(first);
            next = end.into();
            // The host takes a helper from the library's own file, if that has one of the name.
            kernels.extend(code::helper_kernels(&helpers, plan.target, plan.convention, &KeptKernels::default())?);
            (report.solutions, report.kernels) =
                (report.solutions + catalog.solutions.len(), report.kernels + kernels.len());
            report.substitutions.extend(substitutions);
            edits.add(folder.path().join(shard_file(&name)), catalog.to_bytes());
            edits.add(folder.path().join(format!("{name}.co")), self.whole.settings.code(plan.target, &kernels)?);
            mapping.iter().for_each(|path| edits.map(path, &(first..end), &name));
            leads.push((shard, Catalog { solutions: Vec::new(), library: Node::Placeholder { value: name } }));
        }
        let (master, front) = (folder.master(), Catalog::master(plan.convention, leads).library);
        let predicate = if Folder::is_shared(&master) { on_gpus_of(plan.target) } else { Predicate::True };
        Ok(edits.put_in_front(&master, vec![Row { predicate, library: front }], |rows| Node::Hardware { rows })?)
    }

    /// A library may have been tuned before.
    fn unused_name(&self, shard: Shard) -> String {
        let names =
            (1..).map(|round: u32| format!("TensileLibrary_Tuned{round}_{}_{}", shard.label(), self.folder.arch()));
        names.into_iter().find(|name| !self.folder.shard(name).exists()).expect("a folder has only so many files")
    }
}

/// A result whose winner is a solution of the library that it was tuned over.
struct Named<'a> {
    index: i32,
    name: &'a str,
    scope: Scope,
    /// Whether it is another than the library's own pick.
    has_won: bool,
    method: Method,
}
