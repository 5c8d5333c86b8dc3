//! Draws targets, geometries and problems.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use taut_catalog::{Accumulation, Batching, Precision, ProblemType, Split, Transpose};
use taut_codegen::{Geometry, KernelSpec, Unit, generate};
use taut_emu::{RangeCheck, Settings};
use taut_isa::Target;

use crate::host::Case;

pub fn target(name: &str) -> &'static Target {
    Target::named(name).unwrap()
}

/// One target for each instruction set and each set of errata.
pub fn distinct_targets() -> [&'static Target; 4] {
    ["gfx1030", "gfx1100", "gfx1151", "gfx1201"].map(target)
}

pub fn geometry(m: u16, n: u16, depth: u16, threads: u16, unit: Unit) -> Geometry {
    Geometry { m, n, depth, threads, teams: 1, unit, split: None }
}

pub fn best_unit(precision: Precision, target: &Target) -> Unit {
    if target.has_matrix_unit() && precision.input.bytes() <= 2 { Unit::Matrix } else { Unit::Vector }
}

pub fn plain(precision: Precision) -> ProblemType {
    ProblemType { precision, a: Transpose::Plain, b: Transpose::Plain, batching: Batching::Strided }
}

/// Sizes around the tile's edges, any scalars, and any reading of what the hardware leaves in doubt.
pub fn random_case(
    rng: &mut SmallRng,
    target: &'static Target,
    problem: ProblemType,
    geometry: Option<Geometry>,
) -> Case {
    // The generator deepens a step until each team has a slice of it.
    let step = |g: Geometry| g.depth.min(32).max(g.teams * if g.unit == Unit::Matrix { 16 } else { 4 });
    let ways = |g: Geometry| g.split.map_or(1, |split| split.ways.min(2));
    let (m, n, depth) = geometry.map_or((32, 8, 4), |g| (g.m, g.n, step(g) * ways(g)));
    let mut around = |unit: u16, most: u32| match rng.random_range(0..5) {
        0 => rng.random_range(1..=9),
        1 => u32::from(unit) * rng.random_range(1..=most),
        _ => rng.random_range(1..=u32::from(unit) * most),
    };
    let (m, n, k) = (around(m, 2), around(n, 2), around(depth, 5));
    let mut scalar = || {
        let parts = [0.0, -0.0, 1.0, 2.0, -3.0, 1.0, 2.0];
        [
            *parts.choose(rng).unwrap(),
            if problem.precision.scalar.is_complex() { *parts.choose(rng).unwrap() } else { 0.0 },
        ]
    };
    let (alpha, beta) = (scalar(), scalar());
    let settings = Settings {
        range_check: *[RangeCheck::PerDword, RangeCheck::FirstByte, RangeCheck::AllOrNothing].choose(rng).unwrap(),
        reciprocal_error_ulps: rng.random_range(-1..=1),
        ..Settings::strict()
    };
    let k = if rng.random_ratio(1, 20) { 0 } else { k };
    let (batch, padding) = (rng.random_range(1..=2), [(); 4].map(|()| rng.random_range(0..3)));
    Case {
        target,
        problem,
        geometry,
        m,
        n,
        k,
        batch,
        padding,
        alpha,
        beta,
        d_is_c: rng.random(),
        settings,
        replacement: None,
    }
}

fn random_geometry(rng: &mut SmallRng, unit: Unit) -> Geometry {
    let sides: &[u16] =
        if unit == Unit::Matrix { &[16, 32, 48, 64, 96, 128] } else { &[4, 8, 16, 24, 32, 48, 64, 128] };
    let mut pick = |choices: &[u16]| *choices.choose(rng).unwrap();
    let (m, n, depth) = (pick(sides), pick(sides), pick(&[4, 8, 12, 16, 24, 32, 64]));
    let (threads, teams, ways) = (pick(&[32, 64, 96, 128, 192, 256]), pick(&[1, 1, 1, 2, 4, 8]), pick(&[2, 3, 4, 7]));
    let accumulations = [Accumulation::AtomicInD, Accumulation::AtomicInWorkspace, Accumulation::Slices];
    let split = accumulations.get(rng.random_range(0..8)).map(|&accumulation| Split { ways, accumulation });
    Geometry { m, n, depth, threads, teams, unit, split }
}

pub fn rounds() -> impl Iterator<Item = SmallRng> {
    (0..std::env::var("TAUT_TEST_ROUNDS").map_or(1, |count| count.parse().unwrap())).map(SmallRng::seed_from_u64)
}

/// A random geometry that the generator accepts.
pub fn fitting_geometry(rng: &mut SmallRng, target: &'static Target, problem: ProblemType, unit: Unit) -> Geometry {
    let fits = |geometry: &Geometry| generate(&KernelSpec::Tiled(problem, *geometry), target).is_ok();
    (0..1000).map(|_| random_geometry(rng, unit)).find(fits).expect("some geometry fits")
}
