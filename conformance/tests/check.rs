//! `taut check` launches kernels as the real rocBLAS does, and passes AMD's own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::Value;
use taut_catalog::{
    Batching, Call, Catalog, Dimension, Invocation, Launch, Matrix, Node, Predicate, ProblemType, Row, Solution,
    SolutionIndex, helpers_file, master_file,
};
use taut_conformance::{Gemm, Release, Rocblas, Sysroot, full_sweep, output_of, taut};
use taut_isa::Target;
use taut_object::NewKernel;
use tempfile::TempDir;

/// rocBLAS hands none of this target's calls to gemv.
const TARGET: &str = "gfx1201";

#[test]
fn a_sample_of_amds_kernels_passes() {
    let samples = [
        (Release::Rocm72, "gfx1030,gfx1100,gfx1151,gfx1201", if full_sweep() { 300 } else { 16 }),
        (Release::Rocm64, "gfx1030,gfx1100", if full_sweep() { 300 } else { 8 }),
    ];
    for (release, targets, count) in samples {
        let Some(sysroot) = Sysroot::find(release) else { continue };
        let options = ["--json", "--arch", targets, "--sample", &count.to_string()];
        let report = output_of(taut().arg("check").arg(sysroot.shipped_library()).args(options));
        let report: Value = serde_json::from_str(&report).unwrap();
        for (index, target) in targets.split(',').enumerate() {
            let report = &report["targets"][index];
            assert_eq!(report["passed"], count, "{target} of ROCm {}", release.name());
            // Only assembly kernels break this rule, so the sample holds some, and errata are counted.
            assert_eq!(report["errata"]["initial-sgprs"].is_number(), target == "gfx1100", "{report}");
        }
    }
}

#[test]
fn launches_match_the_hosts_byte_for_byte() {
    let (target, rng) = (Target::named(TARGET).unwrap(), &mut SmallRng::seed_from_u64(0));
    let problems = ProblemType::all().flat_map(|problem| [problem; 12]);
    let (gemms, solutions): (Vec<_>, Vec<_>) =
        problems.zip(0..).map(|(problem, number)| draw(rng, problem, number)).unzip();
    let predict = |noise| -> Vec<_> {
        gemms
            .iter()
            .zip(&solutions)
            .map(|(gemm, solution)| solution.invocations(&call(gemm, target, noise)).unwrap())
            .collect()
    };
    // The bytes in which these two differ are addresses, or strides that mean nothing.
    let (expected, noisy) = (predict(0), predict(u64::MAX));
    let library = TempDir::new().unwrap();
    write_library(library.path(), target, &solutions, expected.iter().flatten());

    for sysroot in Release::ALL.into_iter().filter_map(Sysroot::find) {
        let calls = Rocblas { sysroot: &sysroot, target, library: library.path() }.ask(&gemms);
        for (index, call) in calls.iter().enumerate() {
            let context = format!("{} with {:?}", call.gemm, solutions[index].size_mapping);
            assert_eq!((&*call.reply.status, call.launches.len()), ("success", expected[index].len()), "{context}");
            for ((launch, expected), noisy) in call.launches.iter().zip(&expected[index]).zip(&noisy[index]) {
                let mut arguments = launch.arguments.clone();
                let noise = expected.arguments.iter().zip(&noisy.arguments).map(|(plain, noisy)| plain ^ noisy);
                arguments.iter_mut().zip(noise).for_each(|(byte, noise)| *byte &= !noise);
                let sent = Invocation {
                    kernel: launch.kernel.clone(),
                    groups: launch.grid,
                    threads: launch.block[0],
                    arguments,
                };
                assert_eq!(&sent, expected, "{context}");
            }
        }
    }
}

/// A call, and a solution of any kind that only this call selects: its problem type has no other with its M.
fn draw(rng: &mut SmallRng, problem: ProblemType, number: u16) -> (Gemm, Solution) {
    let mut pick = |choices: &[u16]| *choices.choose(rng).unwrap();
    let m = u32::from(pick(&[1, 37, 301, 997]) + number % 12);
    let sizes = [m, pick(&[1, 7, 64, 333]).into(), pick(&[0, 1, 100, 777, 5000, 60_000]).into()];
    let (batch, alpha) = (pick(&[1, 2, 5]).into(), [pick(&[0, 2, 2, 2, 2, 2]).into(), 0]);
    let gemm = Gemm { batch, alpha, atomics: Some(true), ..Gemm::ragged(problem, sizes) };

    let (tile, depth) = ([pick(&[8, 48, 128]), pick(&[4, 16, 96])], pick(&[4, 12, 32]));
    let launch = Launch { tile, depth, threads: pick(&[64, 256]), split: None, persistent_groups: 0 };
    let (index, only) =
        (SolutionIndex::new(0, problem, number), Predicate::SizeEqual { index: Dimension::M, value: m.into() });
    let mut solution = Solution::new(format!("kernel{number}"), index, problem, launch, [only]);
    let mapping = &mut solution.size_mapping;
    (mapping.stagger_u, mapping.stagger_stride_shift) = (pick(&[0, 1, 4, 32]), pick(&[0, 2, 5]));
    mapping.global_split_u = pick(&[1, 1, 1, 3, 16, 60, 64, 128, 256]);
    mapping.global_accumulation = if mapping.global_split_u == 1 { 0 } else { pick(&[0, 1, 2, 2]) as u8 };
    mapping.workspace_size_per_elem_c = mapping.global_accumulation.into();
    mapping.work_group_mapping = *[0, 1, 4, 8, -1, -4].choose(rng).unwrap();
    mapping.persistent_kernel = *[0, 0, 0, 1, 8, -1].choose(rng).unwrap();
    mapping.persistent_kernel_along_batch = mapping.persistent_kernel != 0 && rng.random();
    mapping.source_kernel = rng.random_ratio(1, 3);
    (gemm, solution)
}

/// What the driver asks of rocBLAS, with `noise` for what a test cannot know.
fn call(gemm: &Gemm, target: &Target, noise: u64) -> Call {
    let Gemm { problem, m, n, k, batch, .. } = *gemm;
    let matrix = |ld: u32, columns: u32| {
        let stride = if problem.batching == Batching::Strided { (gemm.lead + ld * columns).into() } else { noise };
        Matrix { address: noise, offset: 0, ld, stride }
    };
    let scalar = |[real, imaginary]: [i32; 2]| {
        [real, imaginary * i32::from(problem.precision.scalar.is_complex())].map(f64::from)
    };
    Call {
        problem,
        sizes: [m, n, batch, k],
        a: matrix(gemm.lda, if problem.a_runs_along_k() { m } else { k }),
        b: matrix(gemm.ldb, if problem.b_runs_along_k() { n } else { k }),
        c: matrix(gemm.ldc, n),
        d: matrix(gemm.ldd.unwrap(), n),
        alpha: scalar(gemm.alpha),
        beta: scalar(gemm.beta),
        workspace: noise,
        multiprocessors: u32::from(target.compute_units) / 2,
    }
}

/// The kernels never run, so they share one empty body.
fn write_library<'a>(
    folder: &Path,
    target: &Target,
    solutions: &[Solution],
    launches: impl Iterator<Item = &'a Invocation>,
) {
    let rows = solutions.iter().map(|solution| Row::always(Node::Single { index: solution.index })).collect();
    let catalog = Catalog { solutions: solutions.to_vec(), library: Node::Problem { rows } };
    fs::write(folder.join(master_file(TARGET)), catalog.to_bytes()).unwrap();
    let names = launches.map(|launch| &*launch.kernel).collect::<BTreeSet<_>>().into_iter().collect();
    let kernel = NewKernel {
        names,
        code: &[0],
        vgprs: 1,
        sgprs: 2,
        user_sgprs: 2,
        lds_bytes: 0,
        threads: 256,
        parameters: Vec::new(),
    };
    fs::write(folder.join(helpers_file(TARGET)), taut_object::write(target, &[kernel]).unwrap()).unwrap();
}
