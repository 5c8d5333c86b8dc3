//! The libraries of hipBLASLt and hipSPARSELt.

use std::process::Command;

use serde_json::Value;

use crate::{LOGIC, Sandbox, names_in};

/// The sample logic, with these lines in its problem type.
fn lite_logic(features: &[&str]) -> String {
    let lines: String = features.iter().map(|line| format!("  {line}\n")).collect();
    LOGIC.replacen("  TransposeA", &format!("{lines}  TransposeA"), 1) + "- null\n- DeviceEfficiency\n- GridBased\n"
}

impl Sandbox {
    /// Runs another command of Taut's, which must succeed, and gives its report.
    #[track_caller]
    fn report(&self, arguments: &str) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_taut"));
        let output = command.current_dir(&self.0).args(arguments.split(' ')).arg("--json").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

#[test]
fn the_built_in_kernels_and_ext_ops_pass_check() {
    for (host, arch) in [("hipblaslt", "gfx1201"), ("hipblaslt", "gfx906"), ("hipsparselt", "gfx942")] {
        let sandbox = Sandbox::new();
        sandbox.build(&format!("--for {host} --arch {arch} -o out"));
        let report = &sandbox.report("check out --sample 25")["targets"][0];
        assert_eq!(report["passed"], 25, "{report}");
        assert_eq!(report["side_kernels_passed"], if host == "hipblaslt" { 110 } else { 0 }, "{report}");
    }
}

#[test]
fn each_feature_of_logic_gives_kernels_that_pass_check() {
    let features: [&[&str]; 8] = [
        &["UseBias: 1", "Activation: true", "ActivationType: hipblaslt_all", "UseScaleAlphaVec: 1"],
        &["UseBias: 3", "Activation: true", "ActivationType: all", "UseScaleAlphaVec: 3"],
        &["UseScaleAB: Vector", "UseScaleCD: true", "OutputAmaxD: true"],
        &["UseE: true", "UseBias: 1", "Activation: true", "ActivationType: hipblaslt_all"],
        &["UseE: true", "Gradient: true", "UseBias: 1", "BiasSrc: D", "Activation: true", "ActivationType: all"],
        &["Gradient: true", "UseBias: 1", "BiasSrc: A"],
        &["Gradient: true", "UseBias: 1", "BiasSrc: B"],
        &["GroupedGemm: true", "UseBias: 1"],
    ];
    let sandbox = Sandbox::new();
    for (nth, features) in features.into_iter().enumerate() {
        sandbox.write(&format!("lite/{nth}.yaml"), &lite_logic(features));
    }
    for arch in ["gfx1100", "gfx1201", "gfx1010", "gfx803", "gfx90a"] {
        assert!(sandbox.build(&format!("lite --from gfx1100 --arch {arch} -o {arch}")).contains("for hipBLASLt"));
        let report = &sandbox.report(&format!("check {arch}"))["targets"][0];
        assert!(report["passed"].as_u64() >= Some(2 * features.len() as u64), "{report}");
    }
}

#[test]
fn stream_k_kernels_pass_check() {
    let sandbox = Sandbox::new();
    let logic = lite_logic(&["UseBias: 1", "Activation: true", "ActivationType: hipblaslt_all"]);
    let logic = logic.replace("    MacroTile0", "    StreamK: 3\n    MacroTile0").replace("[8, 8, 2]", "[8, 8, 1]");
    sandbox.write("lite.yaml", &logic);
    for arch in ["gfx803", "gfx90a", "gfx942", "gfx1010", "gfx1100", "gfx1201"] {
        let substitutions =
            &sandbox.targets(&format!("lite.yaml --from gfx1100 --arch {arch} -o {arch}"))[0]["substitutions"];
        assert!(substitutions.as_array().unwrap().iter().all(|one| one["built"].to_string().contains("_streamk")));
        assert_eq!(sandbox.report(&format!("check {arch}"))["targets"][0]["passed"], 2, "{arch}");
    }
    sandbox.build("lite.yaml --arch gfx1100 --strict -o strict");
}

#[test]
fn a_deep_problem_is_split_and_a_skinny_one_gets_a_small_tile() {
    let sandbox = Sandbox::new();
    sandbox.build("--for hipblaslt --arch gfx1031 -o out");
    let report = sandbox.report("analyze out --type s --size 24x16x4100");
    let pick = &report["targets"][0]["problems"][0]["library"];
    assert!(pick["split"].as_u64() > Some(1) && pick["tile"][0].as_u64() < Some(64), "{pick}");
}

#[test]
fn builds_are_the_same_bit_for_bit() {
    let sandbox = Sandbox::new();
    sandbox.build("--for hipsparselt --arch gfx942,gfx950 -o one -j 1");
    sandbox.build("--for hipsparselt --arch gfx950,gfx942 -o two");
    assert!(sandbox.tree("one") == sandbox.tree("two"));
}

#[test]
fn the_other_dialect_and_what_a_host_cannot_load_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("lite.yaml", &lite_logic(&["UseBias: 1"]));
    let cases = [
        ("logic.yaml --for hipblaslt --arch gfx1100", "logic.yaml is logic for rocBLAS"),
        ("lite.yaml --for rocblas --arch gfx1100", "lite.yaml is logic for hipBLASLt"),
        ("lite.yaml --for hipsparselt --arch gfx1100", "lite.yaml is logic for hipBLASLt"),
        ("--for hipsparselt --arch gfx1100", "gfx1100 has no sparse matrix instructions"),
        ("--for hipblaslt --rocm 6.4 --arch gfx1100", "ROCm 7.1 and 7.2"),
    ];
    cases.into_iter().for_each(|(arguments, cause)| sandbox.assert_refused(&format!("{arguments} -o out"), cause));
}

/// The flags are those of a Nix build. No logic here is for gfx908, which gets the recipe.
#[test]
fn tensile_create_library_gives_each_target_its_own_ext_ops() {
    let sandbox = Sandbox::new();
    sandbox.write("lite/navi31.yaml", &lite_logic(&["UseBias: 1"]));
    let flags = "--merge-files --separate-architectures --lazy-library-loading --no-short-file-names \
        --no-library-print-debug --code-object-version=V5 --cxx-compiler=amdclang++ --library-format=msgpack \
        --architecture=gfx908:xnack-_gfx1100 --build-id=sha1 lite out HIP";
    let mut command = Command::new(env!("CARGO_BIN_EXE_TensileCreateLibrary"));
    let output = command.current_dir(&sandbox.0).env_remove("TAUT_ROCM").args(flags.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(names_in(&sandbox.path("out/library")).contains(&"extop_gfx908.co".into()));
    let report = sandbox.report("check out/library --sample 2");
    assert_eq!([0, 1].map(|nth| &report["targets"][nth]["side_kernels_passed"]), [110; 2]);
}
