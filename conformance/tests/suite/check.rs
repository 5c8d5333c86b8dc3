//! `taut check` launches kernels as the real rocBLAS does, and passes AMD's own.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::Value;
use taut_catalog::{
    Catalog, Dimension, Invocation, Launch, Node, Predicate, ProblemType, Row, Solution, SolutionIndex,
};
use taut_conformance::{Gemm, Release, Rocblas, Sysroot, full_sweep, hollow_library, output_of, taut};
use taut_isa::Target;

/// rocBLAS hands none of this target's calls to gemv.
const TARGET: &str = "gfx1201";

#[test]
fn a_sample_of_amds_kernels_passes() {
    let samples = [
        (Release::Rocm72, "gfx900,gfx906,gfx908,gfx942,gfx1010", if full_sweep() { 300 } else { 8 }),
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

/// With no `s_mul_hi_u32`, Tensile maps workgroups on the vector unit, in two registers that hold its first offsets.
#[test]
fn amds_assembly_for_gfx803_is_wrong_where_it_maps_workgroups_and_only_there() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let options = ["--json", "--arch", "gfx803", "--sample", if full_sweep() { "300" } else { "100" }];
    let output = taut().arg("check").arg(sysroot.shipped_library()).args(options).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let findings = report["targets"][0]["findings"].as_array().unwrap();
    let maps = |name: &str| name.contains("_KLA_") && !name.ends_with("_WGM1");
    assert!(!findings.is_empty() && findings.iter().all(|one| one["kernel"].as_str().is_some_and(maps)), "{report:#}");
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
            .map(|(gemm, solution)| solution.invocations(&gemm.call(target, noise)).unwrap())
            .collect()
    };
    // The bytes in which these two differ are addresses, or strides that mean nothing.
    let (expected, noisy) = (predict(0), predict(u64::MAX));
    let rows = solutions.iter().map(|solution| Row::always(Node::Single { index: solution.index })).collect();
    let catalog = Catalog { solutions: solutions.clone(), library: Node::Problem { rows } };
    let library = hollow_library(target, &catalog.to_bytes(), expected.iter().flatten().map(|launch| &*launch.kernel));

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
    mapping.global_split_u = pick(&[1, 1, 1, 3, 16, 60, 64, 128, 256]) as i16;
    mapping.global_accumulation = if mapping.global_split_u == 1 { 0 } else { pick(&[0, 1, 2, 2]) as u8 };
    mapping.workspace_size_per_elem_c = mapping.global_accumulation.into();
    mapping.work_group_mapping = *[0, 1, 4, 8, -1, -4].choose(rng).unwrap();
    mapping.persistent().groups = *[0, 0, 0, 1, 8, -1].choose(rng).unwrap();
    mapping.persistent().along_batch = mapping.persistent().groups != 0 && rng.random();
    mapping.source_kernel = rng.random_ratio(1, 3);
    (gemm, solution)
}
