//! The solutions of one problem type on one target. Each distinct kernel is generated once, and listed once for each
//! distinct set of conditions, together with the kernel's own limits.

use std::collections::BTreeMap;

use taut_catalog::{Convention, Dimension, Launch, Predicate, ProblemType, Shard, Solution, SolutionIndex};
use taut_codegen::{Geometry, KernelSpec};
use taut_isa::Target;

use crate::code::NamedKernel;
use crate::{Error, Substitution, fit};

/// Workgroups of the direct kernel per multiprocessor: enough to keep each SIMD busy.
const DIRECT_GROUPS: u16 = 8;
/// rocBLAS takes sizes as `int`.
const MAX_SIZE: u64 = i32::MAX as u64;

pub(crate) struct Solutions {
    problem: ProblemType,
    target: &'static Target,
    convention: Convention,
    /// What was built for each geometry that was asked for.
    fitted: BTreeMap<Geometry, Geometry>,
    indices: BTreeMap<(Geometry, Vec<Predicate>), SolutionIndex>,
    pub listed: Vec<Solution>,
    pub kernels: Vec<NamedKernel>,
    pub substitutions: Vec<Substitution>,
}

impl Solutions {
    pub fn new(problem: ProblemType, target: &'static Target, convention: Convention) -> Self {
        let (fitted, indices) = (BTreeMap::new(), BTreeMap::new());
        Self {
            problem,
            target,
            convention,
            fitted,
            indices,
            listed: Vec::new(),
            kernels: Vec::new(),
            substitutions: Vec::new(),
        }
    }

    pub fn add_direct(&mut self) -> Result<SolutionIndex, Error> {
        let spec = KernelSpec::Direct(self.problem);
        self.kernels.push(NamedKernel::generate(spec, vec![spec.to_string()], self.target, self.convention)?);
        let (tile, threads) = (KernelSpec::DIRECT_TILE, spec.threads());
        self.list(spec, Launch { tile, depth: 1, threads, split: None, persistent_groups: DIRECT_GROUPS }, Vec::new())
    }

    /// Adds a tiled kernel of this geometry, or of the nearest that can be built, for use where `conditions` hold.
    pub fn add(&mut self, asked: Geometry, conditions: &[Predicate]) -> Result<SolutionIndex, Error> {
        let geometry = self.kernel_for(asked)?;
        let key = (geometry, conditions.to_vec());
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        let Geometry { m, n, depth, threads, split, .. } = geometry;
        let launch = Launch { tile: [m, n], depth, threads, split, persistent_groups: 0 };
        let conditions = [conditions, &limits(self.problem, geometry, self.target)].concat();
        let index = self.list(KernelSpec::Tiled(self.problem, geometry), launch, conditions)?;
        self.indices.insert(key, index);
        Ok(index)
    }

    fn kernel_for(&mut self, asked: Geometry) -> Result<Geometry, Error> {
        if let Some(&geometry) = self.fitted.get(&asked) {
            return Ok(geometry);
        }
        let fit::Fitted { geometry, kernel, reason } = fit::nearest(self.problem, asked, self.target, self.convention)?;
        let spec = KernelSpec::Tiled(self.problem, geometry);
        if self.fitted.insert(geometry, geometry).is_none() {
            self.kernels.push(NamedKernel { spec, convention: self.convention, names: vec![spec.to_string()], kernel });
        }
        if let Some(reason) = reason {
            self.fitted.insert(asked, geometry);
            let asked = KernelSpec::Tiled(self.problem, asked).to_string();
            self.substitutions.push(Substitution { asked, built: spec.to_string(), reason });
        }
        Ok(geometry)
    }

    fn list(&mut self, spec: KernelSpec, launch: Launch, conditions: Vec<Predicate>) -> Result<SolutionIndex, Error> {
        let position = u16::try_from(self.listed.len()).ok().filter(|&position| position < SolutionIndex::POSITIONS);
        let position = position.ok_or_else(|| Error::TooManySolutions(Shard::of(self.problem).label()))?;
        let index = SolutionIndex::new(self.target.elf_machine, self.problem, position);
        self.listed.push(Solution::new(spec.to_string(), index, self.problem, launch, conditions));
        Ok(index)
    }
}

/// Everything that a tiled kernel needs of a problem. The host checks nothing by itself.
fn limits(problem: ProblemType, geometry: Geometry, target: &Target) -> Vec<Predicate> {
    let extent = |runs_along_k, side| if runs_along_k { side } else { geometry.depth };
    let extents = [extent(problem.a_runs_along_k(), geometry.m), extent(problem.b_runs_along_k(), geometry.n)];
    // HIP counts a grid's threads along each axis in 32 bits.
    let groups_x = u64::from(u32::MAX / u32::from(geometry.threads));
    let groups_yz = u64::from(target.grid_yz_limit().unwrap_or(u32::MAX));
    let ways = geometry.split.map_or(1, |split| u64::from(split.ways));
    let largest = [
        (Dimension::M, groups_x * u64::from(geometry.m)),
        (Dimension::N, groups_yz / ways * u64::from(geometry.n)),
        (Dimension::Batch, groups_yz),
    ];
    let reachable = largest.into_iter().filter(|&(_, size)| size < MAX_SIZE);
    let grid = reachable.map(|(dimension, size)| Predicate::at_most(dimension, size));
    grid.chain([Predicate::spans_below(KernelSpec::TILE_SPAN_LIMIT_BYTES, extents)]).collect()
}
