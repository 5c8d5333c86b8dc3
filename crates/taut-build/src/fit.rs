//! Finds the geometry nearest to the one asked for that a target can run.
//!
//! The host sees the tile and the thread count, so the operands' paths, the depth and the local split change before them.
//! So does the unit of a small tile. A large one keeps the matrix unit at any price, being many times slower without.

use std::iter;

use taut_catalog::{Abi, Revision};
use taut_codegen::has_matrix_instruction;
use taut_gemm::{Geometry, KernelSpec, OperandPath, ProblemType, Side, Sizes, SplitK, Unit};
use taut_isa::{Feature, Target};

use crate::Error;
use crate::code::NamedKernel;
use crate::kept::KeptKernels;

const SIDES: [u16; 4] = [16, 32, 64, 128];
const THREADS: [u16; 3] = [64, 128, 256];
const DEPTHS: [u16; 4] = [8, 16, 32, 64];
const LOCAL_SPLITS: [u16; 3] = [1, 2, 4];
const SMALL_TILE_AREA: u32 = 64 * 64;

pub(crate) struct Fitted {
    pub geometry: Geometry,
    pub kernel: NamedKernel,
    /// Why `geometry` is not the one asked for, if it is not.
    pub reason: Option<String>,
}

pub(crate) fn nearest(
    problem: ProblemType,
    asked: Geometry,
    target: &'static Target,
    abi: &Abi,
    kept: &KeptKernels,
) -> Result<Fitted, Error> {
    let (convention, (wanted, reason)) = (abi.served_convention(), available(problem, asked, target));
    let attempt =
        |geometry| NamedKernel::generate(convention.declare(KernelSpec::Tiled(problem, geometry)), target, kept);
    let cause = match attempt(wanted) {
        Err(Error::NoKernel { cause, .. }) => cause,
        built => return Ok(Fitted { geometry: wanted, kernel: built?, reason: reason.map(String::from) }),
    };
    let reason = Some(reason.map_or_else(|| cause.to_string(), String::from));
    let found = neighbours(wanted).find_map(|geometry| Some((geometry, attempt(geometry).ok()?)));
    let kernel = || convention.name(KernelSpec::Tiled(problem, asked));
    let failure = || Error::NoKernel { kernel: kernel(), target: target.name, cause };
    found.map(|(geometry, kernel)| Fitted { geometry, kernel, reason }).ok_or_else(failure)
}

/// The kernel of this very geometry, if there is one.
pub(crate) fn exact(
    problem: ProblemType,
    geometry: Geometry,
    target: &'static Target,
    abi: &Abi,
    kept: &KeptKernels,
) -> Option<NamedKernel> {
    let declared = abi.served_convention().declare(KernelSpec::Tiled(problem, geometry));
    let has_split = available_split(problem, geometry.split_k, target, abi).0 == geometry.split_k;
    (has_split && available(problem, geometry, target).0 == geometry)
        .then(|| NamedKernel::generate(declared, target, kept).ok())?
}

/// A geometry of AMD's logic with steps twice as deep, if our kernel is the faster for it at the sizes that it was tuned
/// for.
///
/// With narrow types a small tile then has more bytes in flight, and one with K-major rows takes half a cache line of
/// each. With any type, a workgroup that has a compute unit to itself has nothing else to hide its latency behind.
pub(crate) fn deeper(problem: ProblemType, geometry: Geometry, sizes: &[Sizes], target: &Target) -> Option<Geometry> {
    const LEAST_STEPS: u32 = 8;
    let (Geometry { m, n, depth, unit, split_k, .. }, bytes) = (geometry, problem.precision.input.bytes());
    let is_alone = |&[rows, columns, batch, k]: &Sizes| {
        let factors = [rows.div_ceil(m.into()), columns.div_ceil(n.into()), batch, split_k.splits().into()];
        factors.into_iter().fold(1, u32::saturating_mul) <= target.compute_units.into()
            && k / u32::from(split_k.splits()) >= LEAST_STEPS * u32::from(depth)
    };
    let least_step_bytes = match u32::from(m) * u32::from(n) {
        _ if unit != Unit::Matrix => 0,
        ..=4096 if 2 * sizes.iter().filter(|sizes| is_alone(sizes)).count() > sizes.len() => 1024,
        _ if bytes > 2 => 0,
        ..4096 => 256,
        _ if Side::BOTH.iter().any(|&side| problem.is_k_major(side)) => 64,
        _ => 0,
    };
    (u32::from(depth) * bytes < least_step_bytes).then(|| Geometry { depth: 2 * depth, ..geometry })
}

/// Why a problem type has no Stream-K on a target, if it has none.
pub(crate) fn stream_k_obstacle(problem: ProblemType, target: &Target, abi: &Abi) -> Option<&'static str> {
    if !abi.host.has_features() || !problem.splits_in_tensilelite() {
        Some("Taut has no Stream-K for rocBLAS, a group, a gradient, amax or a complex type")
    } else if abi.stream_k_gpus.is_empty() {
        Some("Taut has no Stream-K for this release, whose arguments for it differ or are not known")
    } else {
        (!abi.stream_k_gpus.contains(&target.name))
            .then_some("hipBLASLt crashes on Stream-K with a GPU that it has no model of")
    }
}

/// Why a problem type has no joined split on a target, if it has none.
///
/// Its counters belong to the handle, so two streams that share one must not run such kernels at once. Programs can be
/// relied on for that only where AMD's own kernels use the counters too: on Instincts, and for amax.
pub fn joining_obstacle(problem: ProblemType, target: &Target, abi: &Abi) -> Option<&'static str> {
    let obstacles = [
        (
            abi.served_convention().revision() != Some(Revision::Strided),
            "this host's arguments for a joined split differ or are not known",
        ),
        (!problem.features.can_join(), "a group or a gradient of D has no joined split"),
        (
            !target.has(Feature::Cdna2) && !problem.features.amax,
            "on this GPU a joined split would tie a handle to one stream",
        ),
    ];
    obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why))
}

/// The nearest split of K that exists for this problem type, target and host, and why if that is another.
pub(crate) fn available_split(
    problem: ProblemType,
    asked: SplitK,
    target: &Target,
    abi: &Abi,
) -> (SplitK, Option<&'static str>) {
    let (precision, convention, splits) = (problem.precision, abi.served_convention(), asked.splits());
    let (is_lite, none) = (abi.host.has_features(), SplitK::None);
    let (nearest, why) = match asked {
        SplitK::None => (none, None),
        SplitK::StreamK => (none, stream_k_obstacle(problem, target, abi)),
        SplitK::Joined { .. } => {
            (available_split(problem, SplitK::partials(splits), target, abi).0, joining_obstacle(problem, target, abi))
        }
        _ if is_lite && !problem.splits_in_tensilelite() => {
            (none, Some("Taut has no partials for a group, a gradient, amax or a complex type"))
        }
        SplitK::HostChosen if !is_lite => (none, Some("rocBLAS cannot choose a split of K")),
        SplitK::HostChosen if convention.revision() < Some(Revision::Strided) => {
            (none, Some("hipBLASLt before ROCm 7.1 cannot choose a split of K"))
        }
        _ if is_lite && splits > SplitK::MAX_DYNAMIC => {
            (SplitK::partials(SplitK::MAX_DYNAMIC), Some("K is split 255 ways at most"))
        }
        _ if is_lite => {
            (SplitK::partials(splits), asked.is_atomic().then_some("for this host Taut splits K only into slices"))
        }
        _ if precision.output.is_fp8() => (none, Some("Taut does not split K for 8-bit results")),
        _ if !convention.can_split(precision) => {
            (none, Some("rocBLAS before ROCm 6.1 has no helper kernel to spare for a split with f16 scalars"))
        }
        _ if asked.accumulation().is_some_and(|how| !how.suits(precision)) => {
            (SplitK::partials(splits), Some("16-bit results are summed in workspace slices, not atomically"))
        }
        _ => (asked, None),
    };
    (if why.is_some() { nearest } else { asked }, why)
}

/// Replaces a unit or a path that does not exist for this precision and target.
fn available(problem: ProblemType, mut geometry: Geometry, target: &Target) -> (Geometry, Option<&'static str>) {
    let (precision, is_sparse) = (problem.precision, problem.features.sparse.is_some());
    let stored = [precision.input, precision.input_b];
    // A table that is borrowed from other types may ask for a path that an operand cannot take.
    for side in Side::BOTH.into_iter().filter(|&side| is_sparse || precision.multiplied()[side] != stored[side]) {
        geometry.paths = OperandPath::direct(geometry.direct_to_vgpr().filter(|&direct| direct != side));
    }
    if geometry.unit == Unit::Matrix && !has_matrix_instruction(problem, target) {
        return (
            Geometry { unit: Unit::Vector, ..geometry },
            Some("the target has no matrix instruction for the type"),
        );
    }
    (geometry, None)
}

/// Geometries that keep some of `wanted` and take common values for the rest, nearest first.
pub fn neighbours(wanted: Geometry) -> impl Iterator<Item = Geometry> {
    fn vary<T: Copy>(all: &mut Vec<Geometry>, values: &[T], with: impl Fn(Geometry, T) -> Geometry) {
        let varied = all.iter().flat_map(|&geometry| values.iter().map(move |&value| (geometry, value)));
        let varied: Vec<_> = varied.map(|(geometry, value)| with(geometry, value)).collect();
        all.extend(varied);
    }
    let by_distance = move |all: &[Geometry]| {
        let mut all = all.to_vec();
        all.sort_by_cached_key(|&geometry| (distance(wanted, geometry), geometry));
        all.dedup();
        all
    };
    let mut all = vec![wanted];
    vary(&mut all, &DEPTHS, |geometry, depth| Geometry { depth, ..geometry });
    vary(&mut all, &LOCAL_SPLITS, |geometry, most| Geometry {
        local_split: geometry.local_split.min(most),
        ..geometry
    });
    vary(&mut all, &[OperandPath::direct(None)], |geometry, paths| Geometry { paths, ..geometry });
    vary(&mut all, &[Unit::Vector], |geometry, unit| Geometry { unit, ..geometry });
    let mut all = by_distance(&all);
    let close: Vec<_> = all.iter().copied().filter(|&geometry| !is_much_slower(wanted, geometry)).collect();
    let close_count = close.len();
    // These are thousands, and seldom needed.
    let rest = iter::once_with(move || {
        vary(&mut all, &SIDES, |geometry, m| Geometry { m, ..geometry });
        vary(&mut all, &SIDES, |geometry, n| Geometry { n, ..geometry });
        vary(&mut all, &THREADS, |geometry, threads| Geometry { threads, ..geometry });
        by_distance(&all).into_iter().skip(close_count)
    });
    close.into_iter().chain(rest.flatten()).filter(move |&geometry| geometry != wanted)
}

fn is_much_slower(wanted: Geometry, other: Geometry) -> bool {
    other.unit != wanted.unit && u32::from(wanted.m) * u32::from(wanted.n) > SMALL_TILE_AREA
}

/// What differs, in falling order of weight.
fn distance(a: Geometry, b: Geometry) -> impl Ord {
    let percent_apart = |x: u16, y: u16| 100 * u32::from(x.abs_diff(y)) / u32::from(x.min(y));
    let tile = percent_apart(a.m, b.m) + percent_apart(a.n, b.n);
    let local_split = a.local_split.abs_diff(b.local_split);
    let unseen = (a.unit != b.unit, local_split, percent_apart(a.depth, b.depth), a.paths != b.paths);
    (is_much_slower(a, b), tile, percent_apart(a.threads, b.threads), unseen)
}
