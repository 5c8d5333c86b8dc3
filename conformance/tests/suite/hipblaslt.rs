//! The real hipBLASLt computes right on our libraries, and `taut check` agrees with the kernels that AMD ships for it.

use std::fs;

use serde_json::Value;
use taut_conformance::{
    Hipblaslt, Launch, Matmul, Release, Reply, Rocblas, Sysroot, built_in_for, full_sweep, output_of, taut,
};
use taut_isa::Target;
use tempfile::TempDir;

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

const STREAM_K_LOGIC: &str = "\
- {MinimumRequiredVersion: 4.33.0}
- sample
- gfx1100
- [Device 0001]
- {DataType: 4, DestDataType: 4, ComputeDataType: 0, HighPrecisionAccumulate: true, TransposeA: true, TransposeB: false,
   UseBias: 1, UseScaleAlphaVec: 1, Activation: true, ActivationType: hipblaslt_all}
- - {StreamK: 3, MacroTile0: 32, MacroTile1: 32, DepthU: 32, MatrixInstruction: [16, 16, 16, 1], WorkGroup: [32, 4, 1]}
- [2, 3, 0, 1]
- - [[256, 256, 1, 256], [0, 1]]
- null
- null
- DeviceEfficiency
- GridBased
";

#[test]
fn it_computes_right_with_stream_k() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    let sizes = [[1, 1, 1, 1], [67, 35, 41, 3], [24, 16, 4100, 1], [200, 130, 900, 1], [450, 330, 170, 3]];
    let mut calls = Vec::new();
    for (sizes, workspace_limit) in sizes.into_iter().flat_map(|sizes| [(sizes, 32 << 20), (sizes, 0)]) {
        let call = Matmul::new(TYPES[0], [true, false], sizes);
        calls.push(Matmul { epilogue: Matmul::BIAS + Matmul::RELU, workspace_limit, ..call });
    }
    for name in ["gfx1100", "gfx1201", "gfx90a", "gfx942"] {
        let (target, folder) = (Target::named(name).unwrap(), TempDir::new().unwrap());
        let [logic, library] = ["logic.yaml", "library"].map(|name| folder.path().join(name));
        fs::write(&logic, STREAM_K_LOGIC).unwrap();
        output_of(taut().arg("build").arg(logic).args(["--from", "gfx1100", "--arch", name, "-o"]).arg(&library));
        let outcomes = Hipblaslt(Rocblas { sysroot: &sysroot, target, library: &library }).compute(&calls);
        for (call, (reply, launches)) in calls.iter().zip(&outcomes) {
            assert!(reply.status == "success" && reply.wrong.is_none(), "{name}: {reply:?} for {call:?}");
            assert!(launches[0].kernel.contains("_streamk"), "{launches:?}");
        }
        let shares_a_tile = |(call, (_, launches)): (&Matmul, &(Reply, Vec<Launch>))| {
            let [m, n, _, batch] = call.sizes;
            launches.len() == 1 && !(m.div_ceil(32) * n.div_ceil(32) * batch).is_multiple_of(launches[0].grid[0])
        };
        assert!(calls.iter().zip(&outcomes).any(shares_a_tile), "no tile was shared on {name}");
        assert!(outcomes.iter().any(|(_, launches)| launches.len() > 1), "no call asked for slices on {name}");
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
