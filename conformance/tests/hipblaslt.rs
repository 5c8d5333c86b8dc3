//! The real hipBLASLt computes right on our libraries, and `taut check` agrees with the kernels that AMD ships for it.

use serde_json::Value;
use taut_conformance::{Hipblaslt, Matmul, Release, Rocblas, Sysroot, built_in_for, full_sweep, output_of, taut};
use taut_isa::Target;

const TYPES: [[&str; 4]; 6] = [
    ["f16", "f16", "f16", "f32"],
    ["f16", "f16", "f32", "f32"],
    ["bf16", "bf16", "bf16", "f32"],
    ["f32", "f32", "f32", "f32"],
    ["f64", "f64", "f64", "f64"],
    ["i8", "i8", "i32", "i32"],
];
/// The last is deep enough for a split of K.
const SIZES: [[u32; 4]; 4] = [[1, 1, 1, 1], [67, 35, 41, 3], [200, 130, 70, 1], [24, 16, 4100, 1]];

/// AMD ships nothing for these, and its bench and tests have no code for the first.
#[test]
fn it_computes_right_on_gpus_without_matrix_instructions() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    let mut calls = Vec::new();
    for (types, sizes) in TYPES.into_iter().flat_map(|types| SIZES.map(|sizes| (types, sizes))) {
        for transposes in [[false, false], [false, true], [true, false], [true, true]] {
            let epilogues = if types[3] == "f32" { &[1, Matmul::BIAS, Matmul::BIAS + Matmul::RELU][..] } else { &[1] };
            let epilogue = epilogues[calls.len() % epilogues.len()];
            calls.push(Matmul { epilogue, ..Matmul::new(types, transposes, sizes) });
        }
    }
    for name in ["gfx1031", "gfx906"] {
        let target = Target::named(name).unwrap();
        let library = built_in_for("hipblaslt", target);
        let outcomes = Hipblaslt(Rocblas { sysroot: &sysroot, target, library: library.path() }).compute(&calls);
        for (call, (reply, launches)) in calls.iter().zip(&outcomes) {
            assert!(reply.status == "success" && reply.wrong.is_none(), "{name}: {reply:?} for {call:?}");
            assert!(launches[0].kernel.starts_with("Taut_"), "{launches:?}");
        }
        assert!(outcomes.iter().any(|(_, launches)| launches.len() > 1), "no call split K on {name}");
    }
}

#[test]
fn amds_kernels_pass_check() {
    let libraries = [("hipblaslt", &["gfx1100", "gfx1201", "gfx90a"][..]), ("hipsparselt", &["gfx942", "gfx950"])];
    for (host, targets) in libraries {
        let Some(sysroot) = Sysroot::with_part(Release::Rocm72, host) else { return };
        let count = if full_sweep() { 40 } else { 8 };
        for arch in targets {
            let mut check = taut();
            check.arg("check").arg(sysroot.shipped_for(host)).args(["--json", "--arch", arch]);
            let output = check.args(["--sample", &count.to_string()]).output().unwrap();
            let report = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["targets"][0];
            assert_eq!(report["passed"], count, "{report}");
            // Where a row spans several waves, AMD's softmax overwrites its maximum before all have read it.
            let findings = report["findings"].as_array().unwrap();
            assert!(findings.iter().all(|one| one["kernel"].as_str().unwrap().starts_with("Softmax")), "{report}");
        }
    }
}

#[test]
fn the_built_in_library_is_level_with_amds_by_the_model() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    for name in ["gfx1100", "gfx1151", "gfx1201"] {
        let (library, mut analyze) = (built_in_for("hipblaslt", Target::named(name).unwrap()), taut());
        analyze.arg("analyze").arg(library.path()).arg("--against").arg(sysroot.shipped_for("hipblaslt"));
        let text = output_of(analyze.args(["--arch", name]));
        let mean = text.rsplit("geometric mean ").next().and_then(|rest| rest.split_once(" over 60"));
        assert!(mean.is_some_and(|(mean, _)| mean.parse::<f64>().unwrap() >= 1.0), "{text}");
    }
}
