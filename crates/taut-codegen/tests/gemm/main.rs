//! Whole kernels, run on the strict emulator against a reference. `TAUT_TEST_ROUNDS=N` draws N times as many cases, and
//! `TAUT_TEST_TARGETS="gfx904 gfx11-generic"` takes other targets.

mod atoms;
mod cases;
mod conflicts;
mod grids;
mod mutants;
mod passes;
mod paths;
#[path = "../../../taut-isa/tests/random/mod.rs"]
mod random;
mod relatives;
mod subject;

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use taut_catalog::Convention;
use taut_check::Case;
use taut_codegen::{Unfit, generate};
use taut_emu::Settings;
use taut_gemm::Transpose::{Plain, Transposed};
use taut_gemm::{
    Accumulation, DataType, Features, Geometry, KernelSpec, OperandPath, Precision, ProblemType, Reach, Side, SplitK,
    Unit,
};
use taut_isa::{Target, WaveSize};

use crate::cases::{
    best_unit, distinct_targets, geometry, plain, precisions, random_case, random_settings, random_subject, rounds,
    target,
};
use crate::subject::Subject;

fn check(subject: &Subject, case: &Case, rng: &mut SmallRng) {
    let settings = random_settings(rng);
    if let Err(failure) = subject.run(case, settings) {
        panic!("{} on {}: {failure}\n{case:?}\n{settings:?}", subject.name(), subject.target.name);
    }
}

fn check_at_random(subject: &Subject, rng: &mut SmallRng) {
    check(subject, &random_case(rng, subject), rng);
}

/// Calls `visit` for every precision on every distinct target, in a few of its layouts.
fn everywhere(mut visit: impl FnMut(&mut SmallRng, &'static Target, ProblemType)) {
    for mut rng in rounds() {
        for target in distinct_targets() {
            for precision in precisions(target) {
                let layouts = if Precision::ALL.contains(&precision) { 2 } else { 1 };
                let problems = ProblemType::of(precision).sample(&mut rng, layouts);
                problems.into_iter().for_each(|problem| visit(&mut rng, target, problem));
            }
        }
    }
}

#[test]
fn any_geometry_is_right_or_refused() {
    everywhere(|rng, target, problem| {
        for unit in [Unit::Vector, best_unit(problem.precision, target), best_unit(problem.precision, target)] {
            check_at_random(&random_subject(rng, target, problem, unit), rng);
        }
    });
}

#[test]
fn the_largest_tiles_are_right() {
    everywhere(|rng, target, problem| {
        let unit = best_unit(problem.precision, target);
        let threads = if target.wave_size() == WaveSize::Wave64 { 256 } else { 128 };
        let tiles = [[256, 256], [256, 128], [128, 128], [128, 64], [64, 64]];
        let attempt = |geometry| Some((geometry, Subject::tiled(target, problem, geometry).ok()?));
        let (largest, subject) =
            tiles.map(|[m, n]| geometry(m, n, 64, threads, unit)).into_iter().find_map(attempt).unwrap();
        let (area, result_bytes) = (u32::from(largest.m) * u32::from(largest.n), problem.precision.sum().bytes());
        let least_bytes = if Precision::ALL.contains(&problem.precision) { 512 } else { 256 };
        assert!(
            area * result_bytes / u32::from(threads) >= least_bytes,
            "only {largest} fits {problem:?} on {}",
            target.name
        );
        if rng.random() {
            check_at_random(&subject, rng);
        }
    });
}

#[test]
fn a_staggered_walk_takes_each_step_once() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for (a, b) in [(Transposed, Plain), (Transposed, Transposed), (Plain, Plain)] {
        let problem = ProblemType { a, b, ..plain(Precision::S) };
        let subject = Subject::tiled(target("gfx1030"), problem, geometry(8, 8, 16, 32, Unit::Vector)).unwrap();
        for k in [16, 35, 48, 100, 512, 1000] {
            // Lines along K are 4 KiB apart, which is what starts each row of tiles at another step.
            let (sizes, padding) = ([150, 7, 1, k], [1024 - k, 1024 - k, 0, 0]);
            check(&subject, &Case { sizes, padding, alpha: [1.0, 0.0], ..random_case(rng, &subject) }, rng);
        }
    }
}

#[test]
fn the_direct_kernel_is_right() {
    everywhere(|rng, target, problem| check_at_random(&Subject::direct(target, problem).unwrap(), rng));
}

#[test]
fn leading_dimensions_reach_past_32_bits_of_address() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for target in distinct_targets() {
        let direct = Subject::direct(target, plain(Precision::S)).unwrap();
        let scaled = Case { alpha: [2.0, 0.0], beta: [1.0, 0.0], d_is_c: false, ..random_case(rng, &direct) };
        check(&direct, &Case { sizes: [5, 4, 1, 4], padding: [1 << 29; 4], ..scaled }, rng);

        // A and B are just within the limit, and K is long enough for the descriptor's base to carry.
        let tiled = Subject::tiled(target, direct.problem, geometry(16, 16, 8, 64, Unit::Vector)).unwrap();
        let most = |lines: u64| (KernelSpec::TILE_SPAN_LIMIT_BYTES / 4 / lines) as u32 - 32;
        check(&tiled, &Case { sizes: [5, 16, 1, 29], padding: [most(8), most(16), 1 << 29, 1 << 29], ..scaled }, rng);
        // A whole tile with no beta is stored through 32-bit offsets, unless its columns are this far apart.
        check(&tiled, &Case { sizes: [16, 16, 1, 8], padding: [0, 0, 0, 1 << 27], beta: [0.0; 2], ..scaled }, rng);
    }
}

#[test]
fn sixteen_bit_results_round_to_nearest_even_and_keep_nan() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for (target, precision) in distinct_targets().into_iter().flat_map(|t| [(t, Precision::HHS), (t, Precision::BBS)]) {
        let tile = geometry(32, 32, 16, 64, best_unit(precision, target));
        let subject = Subject::tiled(target, plain(precision), tile).unwrap();
        let bench = subject.bench(&subject.gemm, Settings::strict());
        let half_ulp = if precision.output == DataType::F16 { 2f64.powi(-11) } else { 2f64.powi(-8) };
        for alpha in
            [1.0 + half_ulp, 1.0 + 3.0 * half_ulp, 1.0 + 1.5 * half_ulp, f64::INFINITY, -f64::NAN, f32::MAX.into()]
        {
            let case = Case { sizes: [5, 3, 1, 1], alpha: [alpha, 0.0], beta: [0.0; 2], ..random_case(rng, &subject) };
            bench.run_on_ones(&case).unwrap_or_else(|failure| panic!("{}: {failure}\n{case}", subject.name()));
        }
    }
}

#[test]
fn eight_bit_results_saturate_unless_they_are_infinite() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for precision in Precision::extra().filter(|precision| precision.output.is_fp8()) {
        let subject =
            Subject::tiled(target("gfx942"), plain(precision), geometry(32, 32, 32, 64, Unit::Matrix)).unwrap();
        let bench = subject.bench(&subject.gemm, Settings::strict());
        for alpha in [1e6, -1e6, f64::INFINITY, f64::NAN] {
            let case = Case { sizes: [5, 3, 1, 1], alpha: [alpha, 0.0], beta: [0.0; 2], ..random_case(rng, &subject) };
            bench.run_on_ones(&case).unwrap_or_else(|failure| panic!("{}: {failure}\n{case}", subject.name()));
        }
    }
}

#[test]
fn a_kernel_that_cannot_be_says_why() {
    let refusal = |name, precision, geometry| {
        generate(&Convention::Tensile.declare(KernelSpec::Tiled(plain(precision), geometry)), target(name)).unwrap_err()
    };
    assert_eq!(
        refusal("gfx1100", Precision::S, geometry(256, 256, 8, 256, Unit::Vector)).to_string(),
        "it needs 312 vector registers, and there are 256"
    );
    let impossible = [
        ("gfx1030", Precision::HHS, geometry(32, 32, 16, 128, Unit::Matrix)),
        ("gfx1100", Precision::S, geometry(32, 32, 16, 128, Unit::Matrix)),
        ("gfx1100", Precision::S, geometry(7, 9, 16, 64, Unit::Vector)),
        ("gfx1100", Precision::S, geometry(32, 32, 0, 64, Unit::Vector)),
        (
            "gfx1100",
            Precision::HHS,
            Geometry { paths: OperandPath::direct(Some(Side::A)), ..geometry(64, 16, 32, 128, Unit::Matrix) },
        ),
        (
            "gfx1201",
            Precision::HHS,
            Geometry { paths: OperandPath::direct(Some(Side::B)), ..geometry(64, 16, 32, 128, Unit::Matrix) },
        ),
        (
            "gfx1201",
            Precision::S,
            Geometry { paths: OperandPath::direct(Some(Side::B)), ..geometry(32, 32, 16, 64, Unit::Vector) },
        ),
        ("gfx908", Precision::D, geometry(32, 32, 16, 64, Unit::Matrix)),
        ("gfx906", Precision::S, geometry(32, 32, 16, 96, Unit::Vector)),
        ("gfx1100", Precision::I8II, geometry(2, 64, 16, 64, Unit::Vector)),
    ];
    for (name, precision, geometry) in impossible {
        assert!(matches!(refusal(name, precision, geometry), Unfit::Shape(_)), "{geometry}");
    }
    let amax = ProblemType { features: Features { amax: true, ..Features::NONE }, ..plain(Precision::S) };
    let static_grid = Convention::Tensile.declare(KernelSpec::Direct(amax));
    assert_eq!(generate(&static_grid, target("gfx942")), Err(Unfit::Shape("features need a dynamic grid")));
}

#[test]
fn absurd_geometries_never_panic() {
    let sizes = [0, 1, 2, 3, 16, 32, 64, 100, 256, 1024, 4096, 32768, u16::MAX];
    let problems: Vec<_> = ProblemType::known().collect();
    let mut built = 0;
    for mut rng in rounds() {
        for _ in 0..30_000 {
            let [m, n, depth, threads, local_split, splits] = [(); 6].map(|()| *sizes.choose(&mut rng).unwrap());
            let others = [SplitK::Fixed { splits, accumulation: Accumulation::Partials }, SplitK::HostChosen];
            let split_k = others.get(rng.random_range(0..4)).copied().unwrap_or(SplitK::None);
            let unit = *[Unit::Vector, Unit::Matrix].choose(&mut rng).unwrap();
            let direct = *[None, None, Some(Side::A), Some(Side::B)].choose(&mut rng).unwrap();
            let paths =
                if rng.random_ratio(1, 4) { [OperandPath::DirectToLds; 2] } else { OperandPath::direct(direct) };
            let reach = if rng.random() { Reach::Near } else { *Reach::ALL.choose(&mut rng).unwrap() };
            let spec = KernelSpec::Tiled(
                *problems.choose(&mut rng).unwrap(),
                Geometry { local_split, paths, reach, split_k, ..geometry(m, n, depth, threads, unit) },
            );
            let target = Target::all().choose(&mut rng).unwrap();
            if let Ok(kernel) = generate(&Convention::Tensile.declare(spec), target) {
                assert!(kernel.vgprs <= 256 && kernel.agprs <= 256 && kernel.lds_bytes <= target.lds_bytes, "{spec:?}");
                built += 1;
            }
        }
    }
    assert!(built > 50, "only {built} were built");
}

/// hipBLASLt's test of a span counts only the columns that a matrix has, and lets such matrices through.
#[test]
fn an_operand_of_few_columns_may_span_almost_4_gib() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for target in distinct_targets() {
        for (problem, side) in
            [Precision::S, Precision::HHS].into_iter().flat_map(|kind| [(plain(kind), 0), (plain(kind), 1)])
        {
            let (precision, columns) = (problem.precision, rng.random_range(2..32));
            let subject =
                Subject::tiled(target, problem, geometry(32, 32, 16, 64, best_unit(precision, target))).unwrap();
            let sizes = if side == 0 { [37, 5, 1, columns] } else { [5, columns, 1, 37] };
            let mut padding = [0; 4];
            padding[side] = (u32::MAX - KernelSpec::UNREACHABLE_BYTES) / precision.input.bytes() / columns - 37;
            check(&subject, &Case { sizes, padding, alpha: [1.0, 0.0], ..random_case(rng, &subject) }, rng);
        }
    }
}

/// The child process of the next test: a large tile on each target, with the matrix unit where there is one.
#[test]
fn a_large_half_tile_is_right_on_every_target() {
    let rng = &mut SmallRng::seed_from_u64(0);
    for target in distinct_targets() {
        let unit = best_unit(Precision::HHS, target);
        let subject = Subject::tiled(target, plain(Precision::HHS), geometry(128, 128, 16, 256, unit)).unwrap();
        let case = Case { sizes: [127, 125, 1, 53], alpha: [1.0, 0.0], beta: [2.0, 0.0], ..random_case(rng, &subject) };
        check(&subject, &case, rng);
    }
}

/// `TAUT_DEBUG` is read once, so this takes a process of its own.
#[test]
fn forced_waits_are_enough_for_the_strict_emulator() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.arg("a_large_half_tile_is_right_on_every_target").env("TAUT_DEBUG", "force-waits");
    let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}
