//! What gets built, and what the report says of it.

use crate::TAUT;
use std::collections::BTreeSet;
use std::process::Command;

use serde_json::json;
use taut_catalog::Catalog;

use crate::build::{LOGIC, Sandbox, names_in};

#[test]
fn logic_alone_builds_its_own_problem_types_and_says_what_is_missing() {
    let sandbox = Sandbox::new();
    let summary = sandbox.build("logic.yaml --arch gfx1100 -o out");
    let files = [
        "Kernels.so-000-gfx1100.hsaco",
        "TensileLibrary_HHS_NN_gfx1100.co",
        "TensileLibrary_HHS_NN_gfx1100.dat",
        "TensileLibrary_lazy_gfx1100.dat",
        "taut-files.txt",
    ];
    assert_eq!(names_in(&sandbox.path("out")), files);
    // Two tiled kernels, the direct one, and two that sum slices.
    assert!(summary.contains("gfx1100: 5 kernels from 3 solutions of gfx1100's logic"), "{summary}");
    for words in
        ["scheduling knobs", "99 of the 100 problem types are not covered", "`hip`", "non-GEMM", "single-column"]
    {
        assert!(summary.contains(words), "{summary}");
    }
    assert!(!summary.contains("HIPBLASLT"));
}

#[test]
fn the_recipe_covers_every_problem_type_as_written() {
    let targets = Sandbox::new().targets("--arch gfx1201,gfx1031 -o out");
    for (position, arch) in ["gfx1031", "gfx1201"].into_iter().enumerate() {
        let report = &targets[position];
        assert_eq!(
            [&report["arch"], &report["recipe_types"], &report["substitutions"]],
            [&json!(arch), &json!(100), &json!([])]
        );
    }
}

#[test]
fn the_recipe_stands_in_for_fallback_logic() {
    let sandbox = Sandbox::new();
    sandbox.write("hip.yaml", &LOGIC.replace("gfx1100", "fallback"));
    let report = &sandbox.targets("logic.yaml hip.yaml --arch gfx1100 -o out")[0];
    assert_eq!([&report["tuned_types"], &report["recipe_types"], &report["uncovered_types"]], [1, 100, 0]);
}

#[test]
fn a_target_without_logic_gets_the_recipe_and_a_hint() {
    let summary = Sandbox::new().build("logic.yaml --arch gfx1100 --arch gfx1101 -o out");
    assert!(summary.contains("built-in recipe") && summary.contains("is for gfx1101; --from gfx1100"), "{summary}");
}

#[test]
fn bytes_depend_on_no_path_name_order_or_thread_count() {
    let sandbox = Sandbox::new();
    // The second file merges into the first one's table, and ties with it on every row.
    let texts = [LOGIC.into(), LOGIC.replace("MacroTile1: 64", "MacroTile1: 32"), LOGIC.replace("A: false", "A: true")];
    for (position, text) in texts.iter().enumerate() {
        sandbox.write(&format!("first/{position}.yaml"), text);
        sandbox.write(&format!("second/{}/other.yml", 9 - position), &text.replace('\n', "\r\n"));
    }
    sandbox.build("first --from gfx1100 --arch gfx1100,gfx1201 -o a -j1");
    sandbox
        .build("second logic.yaml second --from gfx1100 --arch 'GFX1201;gfx1100;gfx1201' -o deep/er/b -j8 --rocm 6.1");
    assert!(sandbox.tree("a") == sandbox.tree("deep/er/b"));
}

#[test]
fn code_is_compressed_for_a_named_release_that_reads_that() {
    let sandbox = Sandbox::new();
    for (options, magic) in
        [("", b"\x7fELF"), ("--rocm 6.1", b"\x7fELF"), ("--rocm 6.2", b"CCOB"), ("--rocm 7.2", b"CCOB")]
    {
        sandbox.build(&format!("logic.yaml --arch gfx1100 -o out {options}"));
        let code = std::fs::read(sandbox.path("out/TensileLibrary_HHS_NN_gfx1100.co")).unwrap();
        assert!(code.starts_with(magic), "{options}");
    }
}

#[test]
fn from_builds_for_a_sibling_and_reports_each_substitution() {
    let sandbox = Sandbox::new();
    let substitution = json!([{
        "asked": "Taut_HHS_NN_128x64x16_t128_mma",
        "built": "Taut_HHS_NN_128x64x16_t128",
        "reason": "the target has no matrix instruction for the type",
        "file": "logic.yaml",
    }]);
    assert_eq!(sandbox.targets("logic.yaml --from Sample --arch gfx1031 -o out")[0]["substitutions"], substitution);
    assert!(sandbox.build("logic.yaml --from gfx1100 --arch gfx1031 -o out").contains("1 kernel substituted"));
}

#[test]
fn a_tile_that_cannot_fit_gets_the_nearest_that_does() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logic.yaml", &LOGIC.replace("MacroTile0: 128", "MacroTile0: 1024").replace("Tile1: 64", "Tile1: 1024"));
    let substitutions = &sandbox.targets("logic.yaml --arch gfx1100 -o out")[0]["substitutions"];
    assert_eq!(substitutions[0]["asked"], "Taut_HHS_NN_1024x1024x16_t128_mma");
    assert_eq!(substitutions[0]["built"], "Taut_HHS_NN_128x128x16_t128_mma");
}

#[test]
fn logic_that_the_gpu_or_the_release_has_no_use_for_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("fp8.yaml", &LOGIC.replace("  DataType: 4", "  DataType: 10"));
    let summary = sandbox.build("logic.yaml fp8.yaml --arch gfx1100 -o out");
    assert!(summary.contains("1 logic file left out, for a type that this GPU cannot multiply (first: fp8.yaml)"));
    sandbox.assert_refused("fp8.yaml --arch gfx1100 -o other", "fp8.yaml has a type that this GPU cannot multiply");
    sandbox.assert_refused("logic.yaml fp8.yaml --arch gfx1100 -o other --strict", "fp8.yaml: it has a type");

    sandbox.write("apu.yaml", &LOGIC.replace("gfx1100", "{Architecture: gfx1100, IsAPU: 1}"));
    let omissions = |release| {
        sandbox.targets(&format!("logic.yaml apu.yaml --arch gfx1100 --rocm {release} -o out"))[0]["omissions"].take()
    };
    assert_eq!((&omissions("5.5")[0]["file"], omissions("7.2")), (&json!("apu.yaml"), json!([])));
}

#[test]
fn a_custom_kernel_gets_ours_and_a_line_or_fails_a_strict_build() {
    let sandbox = Sandbox::new();
    sandbox.write("custom.yaml", &LOGIC.replace("PrefetchGlobalRead: 1", "CustomKernelName: By_hand"));
    let line = "1 kernel substituted, as it is a hand-written custom kernel (first: Taut_HHS_NN_128x64x32_t128_mma for By_hand)";
    let summary = sandbox.build("custom.yaml --arch gfx1100 -o out");
    assert!(summary.contains(line), "{summary}");
    sandbox.assert_refused("custom.yaml --arch gfx1100 -o out --strict", "custom.yaml: By_hand would become Taut_HHS");
    sandbox.assert_refused("logic.yaml --from gfx1100 --arch gfx1030 -o out --strict", "no matrix instruction");
}

#[test]
fn scheduling_and_persistence_are_ours_to_choose_even_in_a_strict_build() {
    let sandbox = Sandbox::new();
    sandbox.write("logic.yaml", &LOGIC.replace("PrefetchGlobalRead: 1", "PersistentKernel: 2"));
    let summary = sandbox.build("logic.yaml --arch gfx1100 -o out --strict");
    assert!(summary.contains("replaces the persistent grid of 1 solution"), "{summary}");
}

#[test]
fn each_niche_and_rounding_has_a_shard_and_indices_of_its_own() {
    let sandbox = Sandbox::new();
    let plain = LOGIC.replace("gfx1100", "gfx90a");
    sandbox.write("set/plain.yaml", &plain);
    sandbox.write("set/small.yaml", &LOGIC.replace("gfx1100", "{Architecture: gfx90a, CUCount: 104}"));
    sandbox.write("set/alt.yaml", &format!("{plain}- null\n- DeviceEfficiency\n- Fp16AltImpl\n"));
    sandbox.write("set/trees.yaml", include_str!("../../../../taut-logic/tests/trees.yaml"));
    sandbox.build("set --arch gfx90a -o out");
    let mut indices = Vec::new();
    for shard in ["HHS_NN", "HHS_NN_CU104", "HHS_alt_NN", "DDD_NN", "DDD_NN_ExperimentalDTree_CU104"] {
        let bytes = std::fs::read(sandbox.path(&format!("out/TensileLibrary_{shard}_gfx90a.dat"))).unwrap();
        indices.extend(Catalog::from_bytes(&bytes).unwrap().solutions.iter().map(|solution| solution.index));
    }
    assert_eq!((indices.len(), BTreeSet::from_iter(indices).len()), (10, 10));
    for command in ["verify", "check"] {
        let output = Command::new(TAUT).arg(command).arg(sandbox.path("out")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

#[cfg(unix)]
#[test]
fn the_settings_can_be_pasted_into_a_shell() {
    let (sandbox, name) = (Sandbox::new(), "it's $HOME; `my` library");
    let summary =
        sandbox.build(&format!("logic.yaml --from gfx1100 --arch gfx1201 -o {}", shlex::try_quote(name).unwrap()));
    let mut script: Vec<_> = summary.lines().filter(|line| line.starts_with("  export ")).collect();
    script.push(r#"printf %s "$ROCBLAS_USE_HIPBLASLT $ROCBLAS_TENSILE_LIBPATH""#);
    let printed = Command::new("sh").args(["-c", &script.join("\n")]).output().unwrap().stdout;
    assert_eq!(
        String::from_utf8(printed).unwrap(),
        format!("0 {}", sandbox.path(name).canonicalize().unwrap().display())
    );
}

#[test]
fn a_closed_standard_output_is_no_failure() {
    let sandbox = Sandbox::new();
    for format in ["", "--json"] {
        let (_, unread) = std::io::pipe().unwrap();
        let output =
            sandbox.command(&format!("logic.yaml --arch gfx1100 -o out {format}")).stdout(unread).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}
