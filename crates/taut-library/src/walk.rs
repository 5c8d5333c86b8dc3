//! Visits the catalogs of one target, from its master down. Each is dropped before its thread opens the next.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use taut_catalog::{
    CatalogFile, Guards, Leads, MAX_SHARD_DEPTH, RawCatalog, RawSolution, Series, Unreadable, Value, admits,
};
use taut_support::stays_inside;

use crate::{Fault, Finding, Folder};

/// The limit on one target's shards, each counted once for every route to it. AMD's largest has under 300.
const MAX_SHARDS: usize = 20_000;
/// The limit on the problem types that lead to one shard. In libraries in use it is one.
const MAX_ROUTES: usize = 1_000;

/// One catalog of a target.
pub struct Part<'a> {
    pub folder: &'a Folder,
    pub path: &'a Path,
    /// The master's name for it, or for the shard above it, which also names the code objects. `None` for the master.
    pub placeholder: Option<&'a str>,
    pub file: &'a CatalogFile,
    /// The catalog with its tables thinned. The whole of it is `file.catalog()`.
    pub outline: &'a RawCatalog<'a>,
    /// What is known of the problems that get here, for each route.
    pub routes: &'a BTreeSet<Guards>,
    pub leads: &'a Leads<'a>,
    /// The indices that the tree leads to, if it is a master that all targets share.
    reached: Option<BTreeSet<i128>>,
}

impl<'a> Part<'a> {
    /// Shows `look` the solutions that serve this target. One that no table names still counts, since a caller can ask
    /// for it by index, unless it lies in a master that all targets share.
    pub fn for_each_solution(&self, mut look: impl FnMut(&Value<'a>)) {
        let mut series = Series::default();
        for solution in self.outline.solutions.iter().filter(|one| self.reaches(one.index())) {
            series.advance(solution);
            if self.is_served_by(series.value()) {
                look(series.value());
            }
        }
    }

    /// Whether a solution of this catalog is one of those that [`Self::for_each_solution`] shows.
    pub fn serves(&self, solution: &RawSolution) -> bool {
        let is_admitted = |predicate| admits(&predicate, self.folder.arch());
        self.reaches(solution.index()) && solution.field("hardwarePredicate").is_none_or(is_admitted)
    }

    /// [`Self::serves`], for a solution that is already decoded.
    pub(crate) fn is_served_by(&self, solution: &Value) -> bool {
        self.reaches(solution["index"].integer()) && admits(&solution["hardwarePredicate"], self.folder.arch())
    }

    fn reaches(&self, index: Option<i128>) -> bool {
        self.reached.as_ref().is_none_or(|reached| index.is_some_and(|index| reached.contains(&index)))
    }

    /// Where the host looks for the kernels of this catalog's source or assembly solutions.
    pub fn code(&self, is_source: bool) -> Vec<PathBuf> {
        self.folder.code_of(self.placeholder, is_source)
    }
}

/// A catalog that is still to be opened.
struct Stop {
    path: PathBuf,
    /// The placeholders that lead here, outermost first.
    trail: Vec<String>,
    routes: BTreeSet<Guards>,
}

impl Folder {
    /// Calls `visit` on rayon's pool. The results are in an order that depends only on the files, the master's first.
    /// The findings are about catalogs that could not be reached or read.
    pub fn walk<T: Send>(&self, visit: impl Fn(&Part) -> T + Sync) -> (Vec<T>, Vec<Finding>) {
        let (mut results, mut findings, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut level = vec![Stop { path: self.master(), trail: Vec::new(), routes: [Guards::default()].into() }];
        let shards = AtomicUsize::new(0);
        while !level.is_empty() {
            let open = |stop| (shards.load(Relaxed) <= MAX_SHARDS).then(|| self.open(stop, &shards, &visit));
            let visited: Vec<_> = level.par_iter().with_max_len(1).filter_map(open).collect();
            // Which of this level were opened then depends on the threads, so none counts.
            if shards.load(Relaxed) > MAX_SHARDS {
                let cause = format!("it leads to over {MAX_SHARDS} shards");
                findings.push(Finding::new(Fault::BadMaster, self.master(), cause));
                break;
            }
            level.clear();
            for outcome in visited {
                match outcome {
                    Ok((result, below)) => {
                        results.push(result);
                        for next in below {
                            next.map_or_else(|bad| findings.push(bad), |stop| level.push(stop));
                        }
                    }
                    Err(finding) => findings.push(finding),
                }
            }
            level.retain(|stop| seen.insert((stop.trail[0].clone(), stop.path.clone())));
        }
        (results, findings.into_iter().map(|finding| finding.on(self.gpu())).collect())
    }

    /// Visits one catalog. It adds the shards that it names to `shards`, and leaves out those past the limit.
    fn open<T>(
        &self,
        stop: &Stop,
        shards: &AtomicUsize,
        visit: impl Fn(&Part) -> T,
    ) -> Result<(T, Vec<Result<Stop, Finding>>), Finding> {
        let file = CatalogFile::read(&stop.path).map_err(|error| stop.unreadable(error))?;
        let catalog = RawCatalog::outline(file.messagepack()).map_err(|error| stop.unreadable(error))?;
        let leads = Leads::of(&catalog.tree, Some(self.arch()));
        let below = leads.placeholders.iter().map_while(|(name, guards)| {
            let next = self.next(stop, name, guards);
            let routes = next.as_ref().map_or(1, |next| next.routes.len().max(1));
            (shards.fetch_add(routes, Relaxed) < MAX_SHARDS).then_some(next)
        });
        let (path, placeholder, routes) = (&stop.path, stop.trail.first().map(String::as_str), &stop.routes);
        let reached = Folder::is_shared(path).then(|| leads.indices());
        let part =
            Part { path, placeholder, file: &file, outline: &catalog, routes, leads: &leads, reached, folder: self };
        Ok((visit(&part), below.collect()))
    }

    fn next(&self, from: &Stop, placeholder: &str, guards: &BTreeSet<Guards>) -> Result<Stop, Finding> {
        let refuse = |fault, cause: String| Err(Finding::new(fault, &from.path, cause));
        if !stays_inside(placeholder) {
            return refuse(Fault::OutsideName, format!("its placeholder `{placeholder}` leads outside the folder"));
        }
        let path = self.shard(placeholder);
        if path == self.master() || from.trail.iter().any(|above| self.shard(above) == path) {
            return Err(Finding::new(Fault::Cycle, path, "its placeholders lead back to it"));
        }
        if from.trail.len() == MAX_SHARD_DEPTH {
            return Err(Finding::new(Fault::BadShard, path, format!("it lies below {MAX_SHARD_DEPTH} other shards")));
        }
        if from.routes.len() * guards.len() > MAX_ROUTES {
            return refuse(from.fault(), format!("it sends over {MAX_ROUTES} problem types to `{placeholder}`"));
        }
        let routes = from.routes.iter().flat_map(|route| guards.iter().filter_map(|more| route.clone().and(more)));
        Ok(Stop { path, trail: [&from.trail[..], &[placeholder.to_owned()]].concat(), routes: routes.collect() })
    }
}

impl Stop {
    fn fault(&self) -> Fault {
        if self.trail.is_empty() { Fault::BadMaster } else { Fault::BadShard }
    }

    fn unreadable(&self, error: Unreadable) -> Finding {
        let absent = if self.trail.is_empty() { Fault::NoMaster } else { Fault::MissingShard };
        match error {
            Unreadable::File(error) => Finding::unreadable([absent, self.fault()], &self.path, &error),
            error => Finding::new(self.fault(), &self.path, error),
        }
    }
}
