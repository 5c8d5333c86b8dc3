//! The solutions of one problem type on one target. Each distinct kernel is generated once, and listed once for each
//! distinct set of conditions, together with the kernel's own limits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use taut_catalog::{Abi, Convention, Helper, Launch, Predicate, Shard, Solution, SolutionIndex};
use taut_gemm::{Dialect, DirectGrid, Geometry, GridMap, KernelSpec, Precision, ProblemType, Sizes, SplitK, Unit};
use taut_isa::Target;
use taut_logic::Special;

use crate::code::NamedKernel;
use crate::kept::KeptKernels;
use crate::limits::Wanted;
use crate::{Error, Substitution, fit, limits};

/// The direct kernel has no steps, but `taut check` draws K from the depth that a solution declares.
const LITE_DIRECT_DEPTH: u16 = 8;

/// What is built for a geometry that was asked for.
pub(crate) struct Served {
    pub geometry: Geometry,
    /// That of its kernel, which may serve other numbers of splits too.
    kernel: Geometry,
    /// Why `geometry` is not the one asked for, if it is not.
    reason: Option<String>,
}

pub(crate) struct Solutions<'a> {
    problem: ProblemType,
    target: &'static Target,
    abi: &'static Abi,
    kept: &'a KeptKernels,
    pub convention: Convention,
    /// The position of the first solution listed. Other shards have those before it.
    first_position: usize,
    /// What was built for each geometry that was asked for, and why if that differs.
    fitted: BTreeMap<Geometry, (Geometry, Option<String>)>,
    /// What every solution tests beyond its problem type.
    pub guards: Vec<Predicate>,
    /// By a solution's geometry, its kernel's, and its conditions.
    indices: BTreeMap<(Geometry, Geometry, Vec<Predicate>), SolutionIndex>,
    pub listed: Vec<Solution>,
    pub kernels: Vec<NamedKernel>,
    /// By the name of what was asked for.
    pub substitutions: BTreeMap<String, Substitution>,
}

impl<'a> Solutions<'a> {
    pub fn new(
        problem: ProblemType,
        target: &'static Target,
        abi: &'static Abi,
        kept: &'a KeptKernels,
        first_position: usize,
    ) -> Self {
        Self {
            problem,
            target,
            abi,
            kept,
            convention: abi.served_convention(),
            first_position,
            fitted: BTreeMap::new(),
            guards: Vec::new(),
            indices: BTreeMap::new(),
            listed: Vec::new(),
            kernels: Vec::new(),
            substitutions: BTreeMap::new(),
        }
    }

    /// Adds rocBLAS's direct kernel.
    pub fn add_direct(&mut self) -> Result<SolutionIndex, Error> {
        let spec = self.direct_kernel()?;
        self.list(spec, self.launch(spec, KernelSpec::DIRECT_TILE, 1, SplitK::None), Vec::new())
    }

    /// Adds the direct kernel of hipBLASLt or hipSPARSELt, for the problems that `wanted` says.
    pub fn add_lite_direct(&mut self, grid: DirectGrid, wanted: Wanted) -> Result<SolutionIndex, Error> {
        let spec = self.direct_kernel()?;
        self.list_with_any_grid(spec, LITE_DIRECT_DEPTH, grid, wanted)
    }

    /// Adds a folded kernel of hipBLASLt or hipSPARSELt, in the same way.
    pub fn add_lite_folded(
        &mut self,
        asked: Geometry,
        grid: DirectGrid,
        wanted: Wanted,
    ) -> Result<SolutionIndex, Error> {
        let (geometry, _) = self.fit(asked)?;
        self.list_with_any_grid(KernelSpec::Tiled(self.problem, geometry), geometry.depth, grid, wanted)
    }

    fn list_with_any_grid(
        &mut self,
        spec: KernelSpec,
        depth: u16,
        grid: DirectGrid,
        wanted: Wanted,
    ) -> Result<SolutionIndex, Error> {
        let limits = limits::any_grid(self.problem, spec, grid, wanted, self.target);
        let index = self.list(spec, self.launch(spec, grid.tile(), depth, SplitK::None), limits)?;
        self.listed.last_mut().expect("it was just listed").make_direct(grid);
        Ok(index)
    }

    fn launch(&self, kernel: KernelSpec, tile: [u16; 2], depth: u16, split_k: SplitK) -> Launch {
        Launch { tile, depth, threads: kernel.threads(), split_k, shape: self.convention.grid_shape(kernel) }
    }

    /// The helpers that the host may launch around these solutions' kernels.
    pub fn helpers(&self) -> Vec<Helper> {
        let splits: BTreeSet<_> = match self.convention.dialect() {
            Dialect::Tensile => self.indices.keys().map(|(geometry, ..)| geometry.split_k).collect(),
            Dialect::TensileLite => self.listed.iter().map(|_| SplitK::None).collect(),
        };
        splits.into_iter().flat_map(|split_k| self.convention.helpers(self.problem, split_k)).collect()
    }

    fn direct_kernel(&mut self) -> Result<KernelSpec, Error> {
        let spec = KernelSpec::Direct(self.problem);
        if self.kernels.iter().all(|kernel| kernel.decl.spec != spec) {
            self.kernels.push(NamedKernel::generate(self.convention.declare(spec), self.target, self.kept)?);
        }
        Ok(spec)
    }

    /// Adds a tiled kernel, or the nearest that can be built. The tuning results in `file` ask for it, or else the recipe.
    pub fn add(&mut self, asked: Geometry, file: Option<&Path>) -> Result<SolutionIndex, Error> {
        self.add_where(asked, file, Vec::new())
    }

    /// The same, for use only where `conditions` hold.
    pub fn add_where(
        &mut self,
        asked: Geometry,
        file: Option<&Path>,
        conditions: Vec<Predicate>,
    ) -> Result<SolutionIndex, Error> {
        // For rocBLAS a shared kernel takes few tiles only, and a tuning result may be for any size.
        let served = self.serve(asked, file.is_none())?;
        // The other precisions borrow their recipe's geometries, which only say roughly what is wanted.
        let has_own_recipe =
            self.convention.dialect() == Dialect::Tensile && Precision::ALL.contains(&self.problem.precision);
        if let Some(reason) = served.reason.clone().filter(|_| file.is_some() || has_own_recipe) {
            self.report(self.name(asked), served.geometry, reason, file);
        }
        self.list_tiled(&served, conditions)
    }

    /// Adds the kernel that is nearest to a solution in `file`, for use where that solution's conditions hold. It
    /// was tuned for `sizes`.
    pub fn add_tuned(
        &mut self,
        solution: &taut_logic::Solution,
        sizes: &[Sizes],
        file: &Path,
    ) -> Result<SolutionIndex, Error> {
        let &taut_logic::Solution { tile: [m, n], depth, threads, local_split, split_k, .. } = solution;
        let unit = if solution.uses_matrix_unit { Unit::Matrix } else { Unit::Vector };
        let obstacle = fit::stream_k_obstacle(self.problem, self.target, self.abi);
        let is_stream_k = solution.special == Some(Special::StreamK) && obstacle.is_none();
        let split_k = if is_stream_k { SplitK::StreamK } else { split_k };
        let asked = Geometry { local_split, split_k, ..Geometry::new([m, n, depth], threads, unit) };
        let deeper = fit::deeper(self.problem, asked, sizes, self.target)
            .filter(|&deeper| !self.abi.host.has_features() && self.builds(deeper));
        let served @ Served { geometry, .. } = self.serve(deeper.unwrap_or(asked), false)?;
        let shortfall = match &solution.special {
            Some(Special::CustomKernel(name)) => Some((name.clone(), "it is a hand-written custom kernel".into())),
            Some(Special::StreamK) if !is_stream_k => obstacle.map(|why| (self.name(asked) + "_streamk", why.into())),
            _ => served.reason.clone().map(|reason| (self.name(asked), reason)),
        };
        if let Some((asked, reason)) = shortfall {
            self.report(asked, geometry, reason, Some(file));
        }
        // A caller who forbids atomics passes AMD's solution by, and so must pass by one that stands in for it.
        let as_amds = (asked.split_k.is_atomic() && !geometry.split_k.is_atomic())
            .then_some(Predicate::DeterministicMode { value: false });
        self.list_tiled(&served, solution.conditions.iter().cloned().chain(as_amds).collect())
    }

    fn name(&self, geometry: Geometry) -> String {
        self.convention.name(KernelSpec::Tiled(self.problem, geometry))
    }

    fn report(&mut self, asked: String, built: Geometry, reason: String, file: Option<&Path>) {
        let new = Substitution { asked: asked.clone(), built: self.name(built), reason, file: None };
        let known = self.substitutions.entry(asked).or_insert(new);
        known.file = known.file.take().or(file.map(Path::to_owned));
    }

    fn list_tiled(&mut self, served: &Served, conditions: Vec<Predicate>) -> Result<SolutionIndex, Error> {
        let (&Served { geometry, kernel, .. }, problem) = (served, self.problem);
        let key = (geometry, kernel, conditions);
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let spec = KernelSpec::Tiled(problem, kernel);
        let launch = self.launch(spec, [geometry.m, geometry.n], geometry.depth, geometry.split_k);
        let limits = limits::tiled(problem, geometry, launch.shape, self.convention.dialect(), self.target);
        let (index, name) = (self.list(spec, launch, [&key.2[..], &limits].concat())?, self.name(geometry));
        // Only TensileLite tells a solution's name from its kernel's.
        if let Some(solution) = self.listed.last_mut().filter(|solution| solution.kernel_name.is_some()) {
            solution.name = name;
        }
        self.indices.insert(key, index);
        Ok(index)
    }

    /// Builds the nearest kernel that can be. For TensileLite every number of splits shares one, and for rocBLAS it does
    /// if `may_share`.
    pub fn serve(&mut self, asked: Geometry, may_share: bool) -> Result<Served, Error> {
        let (split_k, obstacle) = fit::available_split(self.problem, asked.split_k, self.target, self.abi);
        let shares = may_share || self.convention.grid() == GridMap::Dynamic;
        let wanted = asked.with_split(split_k);
        let (kernel, reason) = self.fit(if shares { self.convention.shared_kernel(wanted) } else { wanted })?;
        Ok(Served { geometry: kernel.with_split(split_k), kernel, reason: obstacle.map(String::from).or(reason) })
    }

    /// Whether this very geometry can be built. If so, its kernel is kept.
    fn builds(&mut self, geometry: Geometry) -> bool {
        if !self.fitted.contains_key(&geometry)
            && let Some(kernel) = fit::exact(self.problem, geometry, self.target, self.abi, self.kept)
        {
            self.fitted.insert(geometry, (geometry, None));
            self.kernels.push(kernel);
        }
        self.fitted.get(&geometry) == Some(&(geometry, None))
    }

    fn fit(&mut self, asked: Geometry) -> Result<(Geometry, Option<String>), Error> {
        if let Some(known) = self.fitted.get(&asked) {
            return Ok(known.clone());
        }
        let fit::Fitted { geometry, kernel, reason } =
            fit::nearest(self.problem, asked, self.target, self.abi, self.kept)?;
        if self.fitted.insert(geometry, (geometry, None)).is_none() {
            self.kernels.push(kernel);
        }
        self.fitted.insert(asked, (geometry, reason.clone()));
        Ok((geometry, reason))
    }

    fn list(&mut self, spec: KernelSpec, launch: Launch, conditions: Vec<Predicate>) -> Result<SolutionIndex, Error> {
        let (machine, dialect) = (self.target.elf_machine, self.convention.dialect());
        let is_lite = dialect == Dialect::TensileLite;
        let most = if is_lite { SolutionIndex::LITE_POSITIONS } else { SolutionIndex::POSITIONS };
        let position = u16::try_from(self.first_position + self.listed.len()).ok().filter(|&position| position < most);
        let position = position
            .ok_or_else(|| Error::TooManySolutions { shard: Shard::of(dialect, self.problem).label(), most })?;
        // TensileLite's shards are moved up behind one another once all are built.
        let index =
            if is_lite { i32::from(position).into() } else { SolutionIndex::new(machine, self.problem, position) };
        let (name, conditions) = (self.convention.name(spec), self.guards.iter().cloned().chain(conditions));
        self.listed.push(Solution::new(self.convention, name, index, self.problem, launch, conditions));
        Ok(index)
    }
}
