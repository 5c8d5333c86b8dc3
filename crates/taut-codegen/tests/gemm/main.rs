//! Whole kernels, run on the strict emulator against a reference. `TAUT_TEST_ROUNDS=N` draws N times as many cases.

mod host;
mod matrix;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use taut_catalog::{Accumulation, Batching, DataType, Precision, ProblemType, Split, Transpose};
use taut_codegen::{Geometry, KernelSpec, Unfit, Unit, generate};
use taut_emu::{RangeCheck, Settings};
use taut_isa::Target;

use host::Case;

fn target(name: &str) -> &'static Target {
    Target::named(name).unwrap()
}

/// One target for each instruction set and each set of errata.
fn distinct_targets() -> [&'static Target; 4] {
    ["gfx1030", "gfx1100", "gfx1151", "gfx1201"].map(target)
}

fn geometry(m: u16, n: u16, depth: u16, threads: u16, unit: Unit) -> Geometry {
    Geometry { m, n, depth, threads, teams: 1, unit, split: None }
}

fn best_unit(precision: Precision, target: &Target) -> Unit {
    if target.has_matrix_unit() && precision.input.bytes() <= 2 { Unit::Matrix } else { Unit::Vector }
}

fn plain(precision: Precision) -> ProblemType {
    ProblemType { precision, a: Transpose::Plain, b: Transpose::Plain, batching: Batching::Strided }
}

/// Sizes around the tile's edges, any scalars, and any reading of what the hardware leaves in doubt.
fn random_case(rng: &mut SmallRng, target: &'static Target, problem: ProblemType, geometry: Option<Geometry>) -> Case {
    let (m, n, depth) =
        geometry.map_or((32, 8, 4), |g| (g.m, g.n, g.depth * g.split.map_or(1, |split| split.ways.min(3))));
    let mut around = |unit: u16, most: u32| match rng.random_range(0..5) {
        0 => rng.random_range(1..=9),
        1 => u32::from(unit) * rng.random_range(1..=most),
        _ => rng.random_range(1..=u32::from(unit) * most),
    };
    let (m, n, k) = (around(m, 2), around(n, 2), around(depth.min(48), 6));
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
    Case { target, problem, geometry, m, n, k, batch, padding, alpha, beta, d_is_c: rng.random(), settings }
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

fn check(case: &Case, rng: &mut SmallRng) {
    if let Err(failure) = case.run(rng) {
        panic!("{failure}\n{case:?}");
    }
}

fn rounds() -> impl Iterator<Item = SmallRng> {
    (0..std::env::var("TAUT_TEST_ROUNDS").map_or(1, |count| count.parse().unwrap())).map(SmallRng::seed_from_u64)
}

/// Calls `visit` for every problem type on every distinct target.
fn everywhere(mut visit: impl FnMut(&mut SmallRng, &'static Target, ProblemType)) {
    for mut rng in rounds() {
        for target in distinct_targets() {
            ProblemType::all().for_each(|problem| visit(&mut rng, target, problem));
        }
    }
}

#[test]
fn any_geometry_is_right_or_refused() {
    everywhere(|rng, target, problem| {
        for unit in [Unit::Vector, best_unit(problem.precision, target), best_unit(problem.precision, target)] {
            let fits = |geometry: &Geometry| generate(&KernelSpec::Tiled(problem, *geometry), target).is_ok();
            let geometry = (0..200).map(|_| random_geometry(rng, unit)).find(fits).expect("some geometry fits");
            check(&random_case(rng, target, problem, Some(geometry)), rng);
        }
    });
}

#[test]
fn the_largest_tiles_are_right() {
    everywhere(|rng, target, problem| {
        let unit = best_unit(problem.precision, target);
        let geometry = match problem.precision {
            _ if problem.batching == Batching::Pointers => return,
            Precision::Z => geometry(64, 64, 8, 128, unit),
            Precision::D | Precision::C => geometry(128, 64, 16, 128, unit),
            Precision::H if unit == Unit::Vector => geometry(256, 128, 16, 128, unit),
            _ => geometry(128, 128, 32, 128, unit),
        };
        check(&Case { batch: 1, ..random_case(rng, target, problem, Some(geometry)) }, rng);
    });
}

#[test]
fn the_direct_kernel_is_right() {
    everywhere(|rng, target, problem| check(&random_case(rng, target, problem, None), rng));
}

#[test]
fn leading_dimensions_reach_past_32_bits_of_address() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for target in distinct_targets() {
        let (problem, tiled) = (plain(Precision::S), Some(geometry(16, 16, 8, 64, Unit::Vector)));
        let scalars = Case { alpha: [2.0, 0.0], beta: [1.0, 0.0], ..random_case(rng, target, problem, None) };
        let direct = Case { m: 5, n: 4, k: 4, batch: 1, d_is_c: false, padding: [1 << 29; 4], ..scalars };
        check(&direct, rng);
        // A and B are just within the limit, and K is long enough for the descriptor's base to carry.
        let most = |lines: u64| (KernelSpec::TILE_SPAN_LIMIT_BYTES / 4 / lines) as u32 - 32;
        check(&Case { geometry: tiled, k: 29, padding: [most(8), most(16), 1 << 29, 1 << 29], ..direct }, rng);
    }
}

#[test]
fn sixteen_bit_results_round_to_nearest_even_and_keep_nan() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for (target, precision) in distinct_targets().into_iter().flat_map(|t| [(t, Precision::HHS), (t, Precision::BBS)]) {
        let tile = geometry(32, 32, 16, 64, best_unit(precision, target));
        let case = random_case(rng, target, plain(precision), Some(tile));
        let half_ulp = if precision.output == DataType::F16 { 2f64.powi(-11) } else { 2f64.powi(-8) };
        for alpha in
            [1.0 + half_ulp, 1.0 + 3.0 * half_ulp, 1.0 + 1.5 * half_ulp, f64::INFINITY, -f64::NAN, f32::MAX.into()]
        {
            let case = Case { k: 1, alpha: [alpha, 0.0], beta: [0.0; 2], ..case.clone() };
            assert_eq!(case.run_on(|_| [1.0, 0.0]), Ok(()), "{case:?}");
        }
    }
}

#[test]
fn a_kernel_that_cannot_be_says_why() {
    let refusal =
        |name, precision, geometry| generate(&KernelSpec::Tiled(plain(precision), geometry), target(name)).unwrap_err();
    assert_eq!(
        refusal("gfx1100", Precision::S, geometry(256, 256, 8, 256, Unit::Vector)).to_string(),
        "it needs 312 vector registers, and there are 256"
    );
    let impossible = [
        ("gfx1030", Precision::HHS, geometry(32, 32, 16, 128, Unit::Matrix)),
        ("gfx1100", Precision::S, geometry(32, 32, 16, 128, Unit::Matrix)),
        ("gfx1100", Precision::S, geometry(7, 9, 16, 64, Unit::Vector)),
        ("gfx1100", Precision::S, geometry(32, 32, 0, 64, Unit::Vector)),
        ("gfx1100", Precision::I8II, geometry(2, 64, 16, 64, Unit::Vector)),
    ];
    for (name, precision, geometry) in impossible {
        assert!(matches!(refusal(name, precision, geometry), Unfit::Shape(_)), "{geometry}");
    }
}

#[test]
fn absurd_geometries_never_panic() {
    let sizes = [0, 1, 2, 3, 16, 32, 64, 100, 256, 1024, 4096, 32768, u16::MAX];
    let problems: Vec<_> = ProblemType::all().collect();
    let mut built = 0;
    for mut rng in rounds() {
        for _ in 0..20_000 {
            let [m, n, depth, threads, teams, ways] = [(); 6].map(|()| *sizes.choose(&mut rng).unwrap());
            let split = rng.random::<bool>().then_some(Split { ways, accumulation: Accumulation::Slices });
            let unit = *[Unit::Vector, Unit::Matrix].choose(&mut rng).unwrap();
            let spec = KernelSpec::Tiled(
                *problems.choose(&mut rng).unwrap(),
                Geometry { m, n, depth, threads, teams, unit, split },
            );
            if let Ok(kernel) = generate(&spec, Target::all().choose(&mut rng).unwrap()) {
                assert!(kernel.vgprs <= 256 && kernel.lds_bytes <= 64 << 10, "{spec}");
                built += 1;
            }
        }
    }
    assert!(built > 50, "only {built} were built");
}
