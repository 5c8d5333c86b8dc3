//! The default build gives right results under the real rocBLAS, on every target and in the emulator's strict mode.

use std::collections::HashSet;

use taut_catalog::ProblemType;
use taut_conformance::{Gemm, Release, Rocblas, Sysroot, assert_all_right, built_in_library, sample};
use taut_isa::Target;

const STRICT: &[&str] = &["--strict"];
const SIZES: [u32; 3] = [67, 45, 83];

/// Calls `test` with each target's default build, and the target's number as a turn for [`sample`].
fn on_each_target(release: Release, test: impl Fn(usize, Rocblas)) {
    let Some(sysroot) = Sysroot::find(release) else { return };
    for (turn, target) in Target::all().iter().enumerate() {
        test(turn, Rocblas { sysroot: &sysroot, target, library: built_in_library(target).path() });
    }
}

#[test]
fn both_releases_launch_a_kernel_for_every_problem_type() {
    let sizes = [[1, 1, 1], SIZES, [4096, 2, 4096], [32, 32, 100_000], [4096, 4096, 4096]];
    // A separate D keeps rocBLAS from taking a single column to its own gemv.
    let gemms: Vec<_> =
        ProblemType::all().flat_map(|problem| sizes.map(|sizes| Gemm::ragged(problem, sizes))).collect();
    assert_eq!(gemms.len(), 100 * sizes.len());
    for release in Release::ALL {
        on_each_target(release, |_, rocblas| {
            let calls = rocblas.ask(&gemms);
            assert_all_right(rocblas.target, &calls);
            let idle = calls.iter().find(|call| call.main_launch().is_none());
            assert!(idle.is_none(), "{release:?} on {} launched no GEMM kernel: {idle:?}", rocblas.target.name);
        });
    }
}

#[test]
fn every_problem_type_is_right_at_ragged_sizes() {
    let gemms: Vec<_> = ProblemType::all().map(|problem| Gemm::ragged(problem, SIZES)).collect();
    for release in Release::ALL {
        on_each_target(release, |_, rocblas| assert_all_right(rocblas.target, &rocblas.compute(STRICT, &gemms)));
    }
}

/// The calls that rocBLAS passes on although they are degenerate, or that forbid reading an operand.
fn edges(problem: ProblemType) -> Vec<Gemm> {
    let sized = |sizes| Gemm::ragged(problem, sizes);
    let plain = sized([19, 13, 21]);
    let in_place = Gemm { ldd: None, ..plain };
    let unread = [
        sized([19, 13, 0]),
        Gemm { alpha: [0, 0], ..plain },
        Gemm { beta: [0, 0], ..plain },
        Gemm { alpha: [0, 0], beta: [0, 0], ..plain },
        Gemm { alpha: [0, 0], beta: [1, 0], ..in_place },
    ];
    let mut edges = vec![
        in_place,
        Gemm { beta: [0, 0], ..in_place },
        Gemm { alpha: [0, 1], beta: [0, 1], ..plain },
        Gemm { shared_a: true, batch: 3, ..plain },
        Gemm { batch: 0, ..plain },
        Gemm::new(problem, [32, 32, 32]),
        Gemm::new(problem, [19, 13, 21]),
    ];
    edges.extend([[0, 13, 21], [19, 0, 21], [1, 1, 1], [1, 13, 21], [19, 1, 21], [19, 13, 1]].map(sized));
    edges.extend(unread.iter().flat_map(|&gemm| [gemm, Gemm { null_unread: true, ..gemm }]));
    edges
}

#[test]
fn the_edge_cases_are_right() {
    on_each_target(Release::Rocm72, |turn, rocblas| {
        let gemms: Vec<_> = sample(ProblemType::all(), 3, turn).flat_map(edges).collect();
        assert_all_right(rocblas.target, &rocblas.compute(STRICT, &gemms));
    });
}

/// For each set of kernels that some ragged size launches, the cheapest such size.
fn one_call_for_each_selection(rocblas: Rocblas, problems: impl Iterator<Item = ProblemType>) -> Vec<Gemm> {
    let sides = [3, 13, 29, 61, 125, 253, 509, 1021, 2045];
    let shapes = sides.iter().flat_map(|&m| sides.iter().map(move |&n| (m, n + 2)));
    let mut sizes: Vec<_> = shapes.flat_map(|(m, n)| [147, 1043, 8339].map(|k| [m, n, k])).collect();
    sizes.sort_by_key(|sizes| sizes.iter().copied().map(u64::from).product::<u64>());
    let gemms =
        problems.flat_map(|problem| sizes.iter().map(move |&sizes| Gemm { batch: 1, ..Gemm::ragged(problem, sizes) }));
    let mut seen = HashSet::new();
    let mut calls = rocblas.ask(&gemms.collect::<Vec<_>>());
    calls.retain(|call| seen.insert(call.launches.iter().map(|launch| launch.kernel.clone()).collect::<Vec<_>>()));
    calls.iter().map(|call| call.gemm).collect()
}

#[test]
fn each_tile_and_split_is_right_at_a_size_that_selects_it() {
    on_each_target(Release::Rocm72, |turn, rocblas| {
        let gemms = one_call_for_each_selection(rocblas, sample(ProblemType::all(), 51, 3 * turn));
        assert_all_right(rocblas.target, &rocblas.compute(STRICT, &gemms));
    });
}

#[test]
fn the_bench_finds_it_right() {
    for (release, period) in [(Release::Rocm72, 17), (Release::Rocm64, 91)] {
        on_each_target(release, |turn, rocblas| {
            for gemm in
                sample(ProblemType::all(), period, turn * period / 17).map(|problem| Gemm::ragged(problem, SIZES))
            {
                assert_eq!(rocblas.bench(STRICT, &gemm), 0.0, "{release:?} on {}: {gemm}", rocblas.target.name);
            }
        });
    }
}
