//! Everything that is decided about a tiled kernel before any instruction is written.

use taut_catalog::{Accumulation, Helper, ProblemType, Split};
use taut_isa::Target;

use super::axis::{self, Axis};
use super::layout::Layout;
use super::math::{Form, Math, MatrixShape};
use crate::ir::{Builder, Data};
use crate::kernels::numeric::{self, Term};
use crate::passes::vgpr_limit;
use crate::{Geometry, Unfit};

/// One math instruction of a slice: the index of its row and of its column among a lane's.
#[derive(Clone, Copy)]
pub struct Product {
    pub index: [u32; 2],
    pub term: Term,
    /// It issues together with the next.
    pub dual: bool,
}

/// Arrays of two are for A and M, then B and N.
pub struct Plan {
    pub problem: ProblemType,
    pub split: Option<Split>,
    pub threads: u32,
    pub teams: u32,
    pub math: Math,
    pub axes: [Axis; 2],
    /// The length of K in each of the two LDS buffers: a step.
    pub depth: u32,
    pub layouts: [Layout; 2],
    /// With two sets of fragments a slice is read while the one before is multiplied. With one, each fragment is
    /// replaced as soon as it has been used.
    pub fragment_sets: u32,
    pub products: Vec<Product>,
}

/// The loop holds two steps, and should leave room in a 32 KiB instruction cache.
const STEP_MATH_BYTES: u32 = 8 << 10;
/// For addresses, and for data on its way from one form to another.
const SPARE_VGPRS: u32 = 12;
/// What the epilogue needs besides the accumulators.
const EPILOGUE_VGPRS: u32 = 56;

impl Plan {
    /// The deepest steps that fit, up to the geometry's depth. The host cannot tell how deep they are.
    pub fn new(problem: ProblemType, geometry: Geometry, target: &Target) -> Result<Self, Unfit> {
        check(problem, geometry)?;
        let [m, n, depth, threads, teams] =
            [geometry.m, geometry.n, geometry.depth, geometry.threads, geometry.teams].map(u32::from);
        let arrange = |rows_pair_up| {
            let math = Math::choose(problem.precision, geometry.unit, rows_pair_up, target)?;
            Ok((math, axis::divide([m, n], threads / teams, math)?))
        };
        let (math, axes) = arrange(true).or_else(|_: Unfit| arrange(false))?;
        let vgprs = u32::from(vgpr_limit(target, threads));
        within("vector registers", sum_words(math, axes) + EPILOGUE_VGPRS, vgprs)?;

        let input = problem.precision.input;
        let shallowest = math.slice_depth().max(4 / input.bytes()) * teams;
        let layouts = |depth| -> Result<_, Unfit> {
            let layout = |axis, runs_along_k| Layout::new(axis, depth, threads, runs_along_k, input, math);
            Ok([layout(axes[0], problem.a_runs_along_k())?, layout(axes[1], problem.b_runs_along_k())?])
        };
        let (depth, products) = (depth.next_multiple_of(shallowest), products(problem, math, axes, target));
        let split = geometry.split;
        let mut plan = Self {
            problem,
            split,
            threads,
            teams,
            math,
            axes,
            depth,
            layouts: layouts(depth)?,
            fragment_sets: 2,
            products,
        };
        loop {
            let is_shallowest = plan.depth == shallowest;
            let math_bytes = plan.slices() * plan.products.len() as u32 * math.instr_bytes();
            let fit = within("bytes of LDS", plan.lds_bytes(), target.lds_bytes).and(within(
                "vector registers",
                plan.loop_vgprs(),
                vgprs,
            ));
            // A matrix instruction lasts long enough to hide the reading of a fragment that has just been used.
            let one_set_will_do = is_shallowest || math.matrix_shape().is_some();
            match fit {
                Ok(()) if is_shallowest || math_bytes <= STEP_MATH_BYTES => return Ok(plan),
                _ if plan.fragment_sets == 2 && one_set_will_do => plan.fragment_sets = 1,
                Err(unfit) if is_shallowest => return Err(unfit),
                _ => {
                    plan.depth = (plan.depth / 2).next_multiple_of(shallowest);
                    (plan.layouts, plan.fragment_sets) = (layouts(plan.depth)?, 2);
                }
            }
        }
    }

    /// The slices of a step that one team multiplies.
    pub fn slices(&self) -> u32 {
        self.depth / self.slice_stride()
    }

    /// The k from one of a team's slices to its next.
    pub fn slice_stride(&self) -> u32 {
        self.math.slice_depth() * self.teams
    }

    pub fn team_threads(&self) -> u32 {
        self.threads / self.teams
    }

    /// Where a factor's tile starts within a buffer.
    pub fn tile_start_bytes(&self, side: usize) -> u32 {
        self.layouts[..side].iter().map(Layout::bytes).sum()
    }

    pub fn buffer_bytes(&self) -> u32 {
        self.tile_start_bytes(2)
    }

    /// Two buffers, which teams then reuse to add up their sums.
    pub fn lds_bytes(&self) -> u32 {
        (2 * self.buffer_bytes()).max(if self.teams > 1 { self.threads * Data::MAX_BYTES } else { 0 })
    }

    fn loop_vgprs(&self) -> u32 {
        let fragments = |axis: &Axis| axis.runs() * (axis.run * self.math.fragment_bytes()).div_ceil(4);
        // Each vector has an offset in memory, and each block an address in LDS.
        let staging = |layout: &Layout| {
            layout.blocks().div_ceil(self.threads) * (layout.block.lines * (layout.vector_words() + 1) + 1)
        };
        let fragments = self.fragment_sets * self.axes.iter().map(fragments).sum::<u32>();
        sum_words(self.math, self.axes) + fragments + self.layouts.iter().map(staging).sum::<u32>() + SPARE_VGPRS
    }
}

fn check(problem: ProblemType, geometry: Geometry) -> Result<(), Unfit> {
    let Geometry { m, n, depth, threads, teams, split, .. } = geometry;
    let adds_narrow_sums_to_d = |split: Split| {
        split.accumulation == Accumulation::AtomicInD && !Helper::allows(problem.precision, split.accumulation)
    };
    within("threads", threads.into(), 1024)?;
    if [m, n, depth, threads, teams, split.map_or(1, |split| split.ways)].contains(&0) {
        Err(Unfit::Shape("one of its sizes is zero"))
    } else if !threads.is_multiple_of(teams) || !u32::from(threads).is_multiple_of(Builder::LANES) {
        Err(Unfit::Shape("its threads are not a whole number of waves and of teams"))
    } else if split.is_some_and(adds_narrow_sums_to_d) {
        Err(Unfit::Shape("16-bit results cannot be added atomically"))
    } else {
        within("results per thread", u32::from(m) * u32::from(n) / u32::from(threads / teams), 512)
    }
}

fn within(resource: &'static str, needed: u32, available: u32) -> Result<(), Unfit> {
    if needed <= available { Ok(()) } else { Err(Unfit::Resource { resource, needed, available }) }
}

fn sum_words(math: Math, [m, n]: [Axis; 2]) -> u32 {
    m.count * n.count * math.sum.bytes() / 4 * math.matrix_shape().map_or(1, |_| MatrixShape::REGISTERS)
}

/// A slice's math, column by column, so that a column's fragment is finished with early.
fn products(problem: ProblemType, math: Math, [m, n]: [Axis; 2], target: &Target) -> Vec<Product> {
    let terms = numeric::terms(math.sum, numeric::conjugation(problem));
    let is_plain_f32 = matches!(math.form, Form::Fma) && math.sum == taut_catalog::DataType::F32;
    let in_pairs = target.has_dual_issue() && is_plain_f32 && m.run > 1 && n.run > 1;
    // The two halves of a pair must differ in the bank of each source, and in the parity of their result. The
    // diagonals of a 2 x 2 square do, since neighbours in a run are neighbours in the register file.
    let (square, steps): (&[[u32; 2]], _) = if in_pairs {
        (&[[0, 0], [1, 1], [1, 0], [0, 1]], [2, 2])
    } else {
        (&[[0, 0]], [math.rows_per_instr() as usize, 1])
    };
    let mut products = Vec::new();
    for (column, term) in
        (0..n.count).step_by(steps[1]).flat_map(|column| terms.clone().map(move |term| (column, term)))
    {
        for row in (0..m.count).step_by(steps[0]) {
            let product = |&[down, across]: &[u32; 2]| Product {
                index: [row + down, column + across],
                term,
                dual: in_pairs && across == 0,
            };
            products.extend(square.iter().map(product));
        }
    }
    products
}
