//! The libraries of hipBLASLt and hipSPARSELt.

use crate::TAUT;
use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use taut_gemm::Dialect;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;
use taut_catalog::{Call, Catalog, Query, Records, Solution};
use taut_gemm::{Gradient, Host, ProblemType};
use taut_isa::Target;
use taut_library::{Library, Selector};

use crate::build::{LOGIC, Sandbox, names_in};

/// The sample logic, with these lines in its problem type.
pub(super) fn lite_logic(features: &[&str]) -> String {
    let lines: String = features.iter().map(|line| format!("  {line}\n")).collect();
    LOGIC.replacen("  TransposeA", &format!("{lines}  TransposeA"), 1) + "- null\n- DeviceEfficiency\n- GridBased\n"
}

impl Sandbox {
    /// Runs another command of Taut's, which must succeed, and gives its report.
    #[track_caller]
    pub(super) fn report(&self, arguments: &str) -> Value {
        let mut command = Command::new(TAUT);
        let output = command.current_dir(&self.0).args(arguments.split(' ')).arg("--json").output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Those of all the shards in a folder.
    pub(super) fn solutions(&self, folder: &str) -> Vec<Solution> {
        let names = names_in(&self.path(folder)).into_iter();
        let shards = names.filter(|name| name.starts_with("TensileLibrary_") && name.ends_with(".dat"));
        shards
            .flat_map(|name| Catalog::from_bytes(&fs::read(self.path(folder).join(name)).unwrap()).unwrap().solutions)
            .collect()
    }
}

#[test]
fn the_built_in_kernels_and_ext_ops_pass_check() {
    for (host, arch) in [("hipblaslt", "gfx1201"), ("hipblaslt", "gfx906"), ("hipsparselt", "gfx942")] {
        let sandbox = Sandbox::new();
        crate::copy_built(&format!("--for {host} --arch {arch}"), &sandbox.path("out"));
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
    for arch in ["gfx90a", "gfx942", "gfx1100", "gfx1201"] {
        let substitutions =
            &sandbox.targets(&format!("lite.yaml --from gfx1100 --arch {arch} -o {arch}"))[0]["substitutions"];
        assert!(substitutions.as_array().unwrap().iter().all(|one| one["built"].to_string().contains("_streamk")));
        let kernels = sandbox.solutions(arch).into_iter().map(|solution| solution.name);
        let kernels = BTreeSet::from_iter(kernels.filter(|name| name.contains("_streamk")));
        assert_eq!(kernels.len(), 2, "{arch}");
        kernels.iter().for_each(|name| _ = sandbox.report(&format!("check {arch} --kernel {name}")));
    }
    sandbox.build("lite.yaml --arch gfx1100 --strict -o strict");
}

/// Results for one call of a host, with this kernel.
fn results(host: &str, arch: &str, kernel: &str) -> String {
    format!(
        "taut_tuning: 1\narchitecture: {arch}\ndevice: any\nmultiprocessors: 48\nmethod: modelled\nresults: [{{for: {host}, \
         a: f16, b: f16, d: f16, compute: f32, trans: TN, m: 300, n: 200, k: 1000, batch: 1, kernel: {kernel}, us: 9.5}}]\n"
    )
}

#[test]
fn a_tuning_result_with_any_split_is_built_or_its_substitute_explained() {
    let rows = [
        ("hipblaslt", "gfx1100", "streamk", "_mma_streamk_Lt", ""),
        ("hipblaslt", "gfx1100", "slices0", "_mma_slices0_Lt", ""),
        ("hipblaslt", "gfx1100", "atomic4", "_mma_slices4_Lt", "only into slices"),
        ("hipblaslt", "gfx1101", "streamk", "_mma_Lt", "hipBLASLt crashes on Stream-K"),
        ("rocblas", "gfx1100", "streamk", "_mma", "no Stream-K for rocBLAS"),
        ("rocblas", "gfx1100", "slices0", "_mma", "rocBLAS cannot choose a split"),
    ];
    for (host, arch, split, built, reason) in rows {
        let sandbox = Sandbox::new();
        // With logic beside the results, the build leaves out the recipe and is quick.
        let logic = if host == "rocblas" { LOGIC.into() } else { lite_logic(&["UseBias: 1"]) };
        sandbox.write("in/logic.yaml", &logic.replace("gfx1100", arch));
        sandbox.write("in/tuned.yaml", &results(host, arch, &format!("64x64x32_t128_mma_{split}")));
        let substitutions = sandbox.targets(&format!("in --arch {arch} -o out"))[0]["substitutions"].to_string();
        assert!(
            substitutions.contains(reason) && substitutions.contains("tuned.yaml") != reason.is_empty(),
            "{substitutions}"
        );
        let solutions = sandbox.solutions("out");
        let solution =
            solutions.iter().find(|one| one.name.contains(&format!("TN_64x64x32_t128{built}"))).expect(built);
        sandbox.report(&format!("check out --kernel {}", solution.kernel()));
    }
}

/// One with a size or a leading dimension at the edge of what the host passes on, and no more of D than a GPU could hold.
pub(super) fn extreme_call(dialect: Dialect, problem: ProblemType, rng: &mut SmallRng) -> Call {
    let size = |rng: &mut SmallRng, bits: u32| {
        let power = 1_u64 << rng.random_range(0..=bits.min(32));
        [power, power + 1, rng.random_range(power.div_ceil(2)..=power)]
            .choose(rng)
            .map_or(1, |&size| size.min(0xffff_0000) as u32)
    };
    // The host sums a bias's gradient by a grid that no catalog can shape.
    let mut bits = if problem.features.gradient == Some(Gradient::Result) { 25 } else { 35 };
    let (mut sizes, first) = ([1, 1, 1, size(rng, 32).next_multiple_of(8)], rng.random_range(0..3));
    for nth in first..first + 3 {
        sizes[nth % 3] = size(rng, bits);
        bits -= sizes[nth % 3].ilog2().min(bits);
    }
    let mut call = Call::dense(Host::of(dialect, problem.features.sparse.is_some()), problem, sizes, 64);
    for matrix in [&mut call.a, &mut call.b, &mut call.d] {
        matrix.ld = if rng.random_ratio(1, 4) { size(rng, 32).max(matrix.ld) } else { matrix.ld };
    }
    call
}

#[test]
fn extreme_problems_of_every_served_type_get_a_kernel_whose_grid_fits() {
    let (sandbox, rng) = (Sandbox::new(), &mut SmallRng::seed_from_u64(0));
    sandbox.write("in/exact.yaml", &lite_logic(&["UseBias: 1"]).replace("GridBased", "Equality"));
    sandbox.write("in/group.yaml", &lite_logic(&["GroupedGemm: true"]));
    sandbox.write(
        "in/variant.yaml",
        &lite_logic(&["OutputAmaxD: true"]).replace("- gfx1100", "- {Architecture: gfx1100, CUCount: 7}"),
    );
    sandbox.write("in/tuned.yaml", &results("hipblaslt", "gfx1100", "16x16x32_t32_mma_slices4"));
    crate::copy_built("--for hipblaslt --arch gfx1201", &sandbox.path("gfx1201"));
    crate::copy_built("--for hipsparselt --arch gfx942", &sandbox.path("gfx942"));
    sandbox.build("in --from gfx1100 --arch gfx1200 -o gfx1200");
    for arch in ["gfx1201", "gfx942", "gfx1200"] {
        let selector = Selector::new(Library::open(&sandbox.path(arch)).unwrap().folder(arch)).unwrap();
        let most_yz = Target::named(arch).unwrap().grid_yz_limit().unwrap_or(u32::MAX);
        let served = BTreeSet::from_iter(sandbox.solutions(arch).iter().map(|solution| solution.problem().unwrap()));
        assert!(served.len() >= 4);
        for problem in served.iter().flat_map(|&problem| vec![problem; 20_000 / served.len()]) {
            let (features, call) = (problem.features, extreme_call(Dialect::TensileLite, problem, rng));
            let needs_workspace = features.amax || features.gradient == Some(Gradient::Result);
            let workspace_bytes = if needs_workspace || rng.random() { 1 << 40 } else { 0 };
            let pick = selector.select(&Query { workspace_bytes, ..Query::new(call, arch) }, None).unwrap();
            let solution = pick.unwrap_or_else(|| panic!("{arch} has nothing for {call:?}")).solution;
            let launches = match features.grouped {
                true => vec![solution.grouped_invocation(&[call], Records::Host, 0).unwrap().0],
                false => solution.invocations(&call).unwrap(),
            };
            for launch in launches {
                let [x, y, z] = launch.groups;
                let fits = x > 0 && x.checked_mul(launch.threads).is_some() && y.max(z) <= most_yz;
                assert!(fits, "{} has {:?} on {arch} for {call:?}", launch.kernel, launch.groups);
            }
        }
    }
}

#[test]
fn a_last_resort_leaves_ordinary_problems_to_better_kernels() {
    let sandbox = Sandbox::new();
    sandbox.write("in/exact.yaml", &lite_logic(&["UseBias: 1"]).replace("GridBased", "Equality"));
    sandbox.write("in/near.yaml", &lite_logic(&["UseBias: 1", "UseScaleAlphaVec: 1"]));
    sandbox.build("in --arch gfx1100 -o out");
    let selector = Selector::new(Library::open(&sandbox.path("out")).unwrap().folder("gfx1100")).unwrap();
    let solutions = sandbox.solutions("out");
    let plain = ProblemType { features: Default::default(), ..solutions[0].problem().unwrap() };
    let query = Query::new(Call::dense(Host::Hipblaslt, plain, [4000, 2000, 1, 1000], 48), "gfx1100");
    let pick = selector.select(&query, None).unwrap().unwrap();
    assert!(pick.solution.name.ends_with("128x64x16_t128_mma_Lt_Bias_SAV"), "{}", pick.solution.name);
    let direct: Vec<_> = solutions.iter().filter(|solution| solution.name.contains("_direct")).collect();
    assert!(direct.len() == 4 && !direct.iter().any(|solution| query.fits(solution)));
}

#[test]
fn a_deep_problem_is_split_and_a_skinny_one_gets_a_small_tile() {
    let sandbox = Sandbox::new();
    sandbox.build("--for hipblaslt --arch gfx1031 -o out");
    let report = sandbox.report("analyze out --type s --size 24x16x41000");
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
        ("--for hipblaslt --rocm 7.0 --arch gfx1100", "ROCm 6.3 to 6.4 and 7.1 to 10.2"),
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
    command.current_dir(&sandbox.0).env_remove("TAUT_ROCM").env_remove("ROCM_PATH").args(flags.split(' '));
    sandbox.assert_stops(&mut command, "TAUT_ROCM=7.2");
    let output = command.env("TAUT_ROCM", "7.2").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(names_in(&sandbox.path("out/library")).contains(&"extop_gfx908.co".into()));
    let report = sandbox.report("check out/library --sample 2");
    assert_eq!([0, 1].map(|nth| &report["targets"][nth]["side_kernels_passed"]), [110; 2]);
}
