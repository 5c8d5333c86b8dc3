//! Everything that a kernel needs of a problem. The host checks nothing by itself, and cuts what does not fit its arguments.

use std::collections::BTreeSet;

use taut_catalog::{Dimension, GridShape, Predicate};
use taut_gemm::{Along, Dialect, DirectGrid, Geometry, Gradient, KernelSpec, ProblemType, Reach, Side, SplitK};
use taut_isa::Target;

/// rocBLAS takes sizes as `int`.
const MAX_SIZE: u64 = i32::MAX as u64;
/// hipBLASLt takes larger ones. Our tiled kernels round a size up to whole tiles, and divide it, in 31 bits.
const MAX_LITE_SIZE: u64 = MAX_SIZE - 1024;
/// The direct kernel rounds it up in 32, which is all that the host passes.
const MAX_DIRECT_SIZE: u64 = (1 << 32) - (1 << 16);

/// The tiles of a joined split. Each of up to 32 waves has one of the synchronizer's 409,600 words.
const MOST_JOINED_TILES: i32 = 1 << 13;

/// The most rows and columns of D in each range of sizes that a split for rocBLAS takes. Each has as long a batch as fits.
const SPLIT_SHAPES: [[u64; 2]; 6] =
    [[1 << 8; 2], [1 << 13; 2], [(1 << 16) - 1; 2], [1 << 10; 2], [1 << 19, 1 << 10], [1 << 10, 1 << 19]];
/// The recipe splits only what has few tiles, and has many such solutions. So they make do with the first few.
const RECIPE_SPLIT_SHAPES: usize = 3;

/// The limits of a tiled kernel.
pub(crate) fn tiled(
    problem: ProblemType,
    geometry: Geometry,
    shape: GridShape,
    dialect: Dialect,
    target: &Target,
) -> Vec<Predicate> {
    let extent = |is_k_major, side| if is_k_major { side } else { geometry.depth };
    let extents = [extent(problem.is_k_major(Side::A), geometry.m), extent(problem.is_k_major(Side::B), geometry.n)];
    // HIP counts a grid's threads along each axis in 32 bits.
    let (groups_x, groups_yz) = (u64::from(u32::MAX / u32::from(geometry.threads)), groups_along_y_or_z(target));
    let splits = u64::from(geometry.split_k.splits());
    let [down, across, batches] = match shape {
        GridShape::Tiles => [groups_x, groups_yz / splits, groups_yz],
        GridShape::Flat => {
            let side = (u64::from(GridShape::LONGEST_FLAT) / splits).isqrt();
            [side, side, groups_yz]
        }
        GridShape::Persistent { .. } => [MAX_SIZE; 3],
    };
    let largest = [
        (Dimension::M, down * u64::from(geometry.m)),
        (Dimension::N, across * u64::from(geometry.n)),
        (Dimension::Batch, batches),
    ];
    let is_lite = dialect == Dialect::TensileLite;
    let most = if is_lite { MAX_LITE_SIZE } else { MAX_SIZE };
    let reachable = largest.into_iter().chain([(Dimension::K, most)]).filter(|&(_, size)| is_lite || size < most);
    let grid = reachable.map(|(dimension, size)| Predicate::at_most(dimension, size.min(most)));
    let counts_all_tiles = geometry.split_k == SplitK::StreamK || problem.features.grouped || problem.features.amax;
    let few_tiles = counts_all_tiles.then(|| threads_fit_a_word([geometry.m, geometry.n], geometry.threads));
    // Unless the splits are joined, a helper kernel scales D or sums the partials, with a thread for each element.
    let few_elements = (splits > 1).then(|| match geometry.split_k {
        SplitK::Joined { .. } => tiles_at_most([geometry.m, geometry.n], MOST_JOINED_TILES),
        _ if is_lite => threads_fit_a_word([16, 16], KernelSpec::HELPER_THREADS),
        _ => {
            let count = if shape == GridShape::Flat { RECIPE_SPLIT_SHAPES } else { SPLIT_SHAPES.len() };
            elements_fit_a_word(&SPLIT_SHAPES[..count], [largest[0].1, largest[1].1])
        }
    });
    let slack = if is_lite { KernelSpec::UNREACHABLE_BYTES.into() } else { 0 };
    let strides = match geometry.reach {
        Reach::Near => Some(Predicate::spans_below(KernelSpec::TILE_SPAN_LIMIT_BYTES, extents, slack)),
        Reach::Far | Reach::Folded => is_lite.then(|| Predicate::leading_dimensions_fit(problem)),
    };
    grid.chain(of_features(problem)).chain(few_tiles).chain(few_elements).chain(strides).collect()
}

/// The problems for which hipBLASLt or hipSPARSELt should list a kernel that could take any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted<'a> {
    /// It leaves alone what this tiled kernel takes.
    pub instead: Option<Geometry>,
    /// It takes these all the same.
    pub also: Option<&'a Predicate>,
}

/// The limits of the direct kernel, or a folded one, for hipBLASLt or hipSPARSELt.
///
/// Programs time every solution that takes their problem, and on a large one such a kernel could outlast a watchdog. So it
/// takes only what is `wanted`, and its coarse grid leaves alone what its fine one takes. Both take tiny problems all the
/// same, on which `taut check` tries them.
pub(crate) fn any_grid(
    problem: ProblemType,
    kernel: KernelSpec,
    grid: DirectGrid,
    wanted: Wanted,
    target: &Target,
) -> Vec<Predicate> {
    const TINY_ELEMENTS: i32 = 1 << 15;
    const TINY_K: u64 = 256;
    let fine_tile @ [_, columns] = DirectGrid::Fine.tile();
    let fine_fits = Predicate::all([
        threads_fit_a_word(fine_tile, kernel.threads()),
        Predicate::at_most(Dimension::N, groups_along_y_or_z(target) * u64::from(columns)),
    ]);
    let most = if matches!(kernel, KernelSpec::Direct(_)) { MAX_DIRECT_SIZE } else { MAX_LITE_SIZE };
    let mut limits = Dimension::ALL.map(|dimension| Predicate::at_most(dimension, most)).to_vec();
    limits.extend(of_features(problem).chain([Predicate::leading_dimensions_fit(problem)]));
    let takes = |geometry| Predicate::all(tiled(problem, geometry, GridShape::Tiles, Dialect::TensileLite, target));
    let mut better = Vec::from_iter(wanted.instead.map(takes));
    match grid {
        DirectGrid::Fine => limits.push(fine_fits),
        DirectGrid::Coarse => better.push(fine_fits),
    }
    let is_tiny = Predicate::all([tiles_at_most([1, 1], TINY_ELEMENTS), Predicate::at_most(Dimension::K, TINY_K)]);
    limits.push(Predicate::any([is_tiny, Predicate::any(better).negated()].into_iter().chain(wanted.also.cloned())));
    limits
}

/// What any kernel with the problem type's features needs.
fn of_features(problem: ProblemType) -> impl Iterator<Item = Predicate> {
    let features = problem.features;
    // A byte of positions covers 8 k.
    let whole_bytes = features.sparse.map(|_| Predicate::SizeMultiple { index: Dimension::K, value: 8 });
    // The host launches up to 37 threads for each row, and about one for each element, to sum a bias's gradient.
    let few_rows = (features.gradient == Some(Gradient::Result) && features.bias.is_some()).then(|| {
        let has_no_bias = Predicate::UseBias { value: Along::None };
        Predicate::any([has_no_bias, Predicate::at_most(Dimension::M, 1 << 26), threads_fit_a_word([256, 1], 256)])
    });
    whole_bytes.into_iter().chain(few_rows)
}

fn groups_along_y_or_z(target: &Target) -> u64 {
    target.grid_yz_limit().unwrap_or(u32::MAX).into()
}

/// Holds if a workgroup for each tile of each batch makes fewer than 2^32 threads.
fn threads_fit_a_word(tile: [u16; 2], threads: u16) -> Predicate {
    tiles_at_most(tile, 1 << (31 - threads.next_power_of_two().ilog2()))
}

/// Holds only if whole workgroups with a thread for each element of D make fewer than 2^32 threads. rocBLAS can test no
/// product of sizes, so D must lie within one of some `shapes`. Other predicates keep its sides to the `longest`.
fn elements_fit_a_word(shapes: &[[u64; 2]], longest: [u64; 2]) -> Predicate {
    const MOST_ELEMENTS: u64 = (1 << 32) - KernelSpec::HELPER_THREADS as u64;
    let shapes = BTreeSet::from_iter(shapes.iter().map(|&[m, n]| [m.min(longest[0]), n.min(longest[1])]));
    Predicate::any(shapes.into_iter().map(|[m, n]| {
        let sides = [(Dimension::M, m, longest[0]), (Dimension::N, n, longest[1])].into_iter();
        let sides = sides.filter(|&(_, most, longest)| most < longest);
        let batch = Predicate::at_most(Dimension::Batch, MOST_ELEMENTS / (m * n));
        Predicate::all(sides.map(|(dimension, most, _)| Predicate::at_most(dimension, most)).chain([batch]))
    }))
}

/// The host has no such test, but one of whether the tiles of all batches, times a split, are at most 2^24.
fn tiles_at_most([m, n]: [u16; 2], most: i32) -> Predicate {
    Predicate::WorkgroupNumberCheck { index: 0, value: [m.into(), n.into(), ((1 << 24) / most).max(1)] }
}
