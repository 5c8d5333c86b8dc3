//! The built-in library with no files: each kernel is generated when a call first needs it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use taut_catalog::{Abi, Call, Convention, Query, Shard, Solution};
use taut_gemm::{DirectGrid, Geometry, Host, ProblemType, Reach};
use taut_isa::Target;
use taut_object::Header;

use super::Table;
use crate::Error;
use crate::code::{helper_kernels, link};
use crate::kept::KeptKernels;
use crate::limits::Wanted;
use crate::plan::TargetPlan;
use crate::solutions::Solutions;

/// The solution that a build would list for a geometry, and a code object with every kernel that it launches.
pub struct CompiledSolution {
    /// The nearest that can be built. The direct kernel has none.
    pub geometry: Option<Geometry>,
    pub solution: Solution,
    pub code: Vec<u8>,
}

impl CompiledSolution {
    pub fn new(
        host: Host,
        problem: ProblemType,
        asked: Option<Geometry>,
        target: &'static Target,
    ) -> Result<Self, Error> {
        Self::of(host, (problem, asked, DirectGrid::Fine), target)
    }

    fn of(host: Host, (problem, asked, grid): Key, target: &'static Target) -> Result<Self, Error> {
        let (convention, is_lite) = (Convention::of(host), host.has_features());
        let none_kept = KeptKernels::default();
        let mut solutions = Solutions::new(problem, target, Abi::usual(host), &none_kept, 0);
        let geometry = asked.map(|asked| solutions.serve(asked, true)).transpose()?.map(|served| served.geometry);
        match asked {
            Some(asked) if is_lite && asked.reach == Reach::Folded => {
                solutions.add_lite_folded(asked, grid, Wanted::default())?
            }
            Some(asked) => solutions.add(asked, None)?,
            None if is_lite => solutions.add_lite_direct(grid, Wanted::default())?,
            None => solutions.add_direct()?,
        };
        let helpers = helper_kernels(&solutions.helpers(), target, convention, &none_kept)?;
        solutions.kernels.extend(helpers);
        let code = link(Header::new(target.into(), Abi::usual(host).usual_code_object), &solutions.kernels)?;
        Ok(Self { geometry, solution: solutions.listed.remove(0), code })
    }
}

/// The grid matters only to the direct kernel and folded ones, and only for hipBLASLt or hipSPARSELt.
type Key = (ProblemType, Option<Geometry>, DirectGrid);

/// One host's built-in library for one target. It keeps what it has generated.
pub struct OnDemand {
    host: Host,
    target: &'static Target,
    /// In the order that the host tries them.
    tables: Vec<(ProblemType, Option<Table>)>,
    compiled: Mutex<BTreeMap<Key, Arc<CompiledSolution>>>,
}

impl OnDemand {
    pub fn new(host: Host, target: &'static Target) -> Self {
        let mut tables = TargetPlan::new(Abi::usual(host), target, std::iter::empty(), true, &[]).into_recipes();
        tables.sort_by_key(|&(problem, _)| Shard::of(host.dialect(), problem).rank());
        Self { host, target, tables, compiled: Mutex::default() }
    }

    /// The problem type of the kernels that serve a call. They may offer more than it uses.
    pub fn serving(&self, call: &Call) -> Option<ProblemType> {
        self.table_for(call).map(|&(problem, _)| problem)
    }

    /// What the host would pick from the built library.
    pub fn pick(&self, query: &Query) -> Result<Option<Arc<CompiledSolution>>, Error> {
        let query = Query { call: query.call.as_posed(), ..*query };
        let Some((problem, table)) = self.table_for(&query.call) else { return Ok(None) };
        let tiled = table.iter().filter(|table| !table.is_tiny(query.call.sizes)).flat_map(
            |Table { geometries, tree, .. }| {
                tree.leaf(query.call.sizes).iter().map(|&at| geometries[at]).chain(geometries.iter().copied())
            },
        );
        let with_grids = |geometry: Option<Geometry>| {
            let takes_any = geometry.is_none_or(|geometry| geometry.reach == Reach::Folded);
            DirectGrid::ALL.map(|grid| (*problem, geometry, grid)).into_iter().take(1 + usize::from(takes_any))
        };
        for key in tiled.map(Some).chain([None]).flat_map(with_grids) {
            let compiled = self.kept(key)?;
            if query.fits(&compiled.solution) {
                return Ok(Some(compiled));
            }
        }
        Ok(None)
    }

    pub fn compiled(&self, problem: ProblemType, geometry: Option<Geometry>) -> Result<Arc<CompiledSolution>, Error> {
        self.kept((problem, geometry, DirectGrid::Fine))
    }

    fn kept(&self, key: Key) -> Result<Arc<CompiledSolution>, Error> {
        let all = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = all().get(&key) {
            return Ok(known.clone());
        }
        let compiled = CompiledSolution::of(self.host, key, self.target)?;
        Ok(all().entry(key).or_insert(compiled.into()).clone())
    }

    fn table_for(&self, call: &Call) -> Option<&(ProblemType, Option<Table>)> {
        self.tables.iter().find(|&&(problem, _)| call.host == self.host && call.reaches(problem))
    }
}
