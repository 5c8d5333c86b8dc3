//! What no tiled kernel can be, which is known before anything is planned.

use taut_catalog::{Accumulation, DataType, Helper, Lite, Precision, ProblemType, Scales, Split};
use taut_isa::Target;

use crate::ir::lanes;
use crate::kernels::convert::Input;
use crate::{Geometry, Unfit, Unit};

/// In a workgroup, on every target.
const MOST_THREADS: u32 = 1024;
/// All of a thread's 256 registers, with two 16-bit sums in each.
const MOST_RESULTS: u32 = 512;

pub fn check(problem: ProblemType, geometry: Geometry, target: &Target) -> Result<(), Unfit> {
    let Geometry { m, n, depth, threads, teams, unit, streamed, mut split } = geometry;
    let is_stream_k = split.take_if(|split| *split == Split::STREAM_K).is_some();
    let adds_narrow_sums_to_d = |split: Split| {
        split.accumulation == Accumulation::AtomicInD && !Helper::allows(problem.precision, split.accumulation)
    };
    if let Some(why) = problem.lite.and_then(|lite| unfit_features(problem.precision, lite)) {
        return Err(Unfit::Shape(why));
    }
    within("threads", threads.into(), MOST_THREADS)?;
    if [m, n, depth, threads, teams, split.map_or(1, |split| split.ways)].contains(&0) {
        Err(Unfit::Shape("one of its sizes is zero"))
    } else if !threads.is_multiple_of(teams) || !u32::from(threads).is_multiple_of(lanes(target)) {
        Err(Unfit::Shape("its threads are not a whole number of waves and of teams"))
    } else if streamed.is_some() && unit != Unit::Matrix {
        Err(Unfit::Shape("only matrix instructions can take a streamed factor"))
    } else if streamed.is_some() && problem.thinning(0) != problem.thinning(1) {
        Err(Unfit::Shape("a sparse product streams no factor"))
    } else if is_stream_k && (teams > 1 || !problem.lite.is_some_and(Lite::can_split)) {
        Err(Unfit::Shape("Stream-K is for one team, and for no group, gradient or amax"))
    } else if split.is_some() && problem.lite.is_some() {
        Err(Unfit::Shape("its host, and not the kernel, says how K is split"))
    } else if split.is_some() && problem.precision.output.is_fp8() {
        Err(Unfit::Shape("8-bit results cannot be split"))
    } else if split.is_some_and(adds_narrow_sums_to_d) {
        Err(Unfit::Shape("16-bit results cannot be added atomically"))
    } else {
        within("results per thread", u32::from(m) * u32::from(n) / u32::from(threads / teams), MOST_RESULTS)
    }
}

/// What of these features no kernel can have with these types, if anything.
pub fn unfit_features(precision: Precision, lite: Lite) -> Option<&'static str> {
    let is_special = lite.gradient.is_some() || lite.amax;
    let becomes_fp8 = |input: Input| input.multiplied.is_fp8() && input.is_converted();
    let is_converted = |side| becomes_fp8(Input::of(precision, side));
    let obstacles = [
        (lite.grouped && is_special, "a gradient or amax in a group"),
        (
            lite.sparse.is_some() && (lite.grouped || lite.gradient.is_some()),
            "a sparse factor in a group or a gradient",
        ),
        (is_special && precision.accumulator() != DataType::F32, "a gradient or amax of sums that are not f32"),
        (lite.scale_ab != Scales::None && (0..2).any(is_converted), "a factor that is scaled and then becomes FP8"),
    ];
    obstacles.into_iter().find_map(|(applies, feature)| applies.then_some(feature))
}

pub fn within(resource: &'static str, needed: u32, available: u32) -> Result<(), Unfit> {
    if needed <= available { Ok(()) } else { Err(Unfit::Resource { resource, needed, available }) }
}
