//! AMD's compiled kernels break gfx11's rule for dual issue, and keep it once `taut retarget` has moved them.

use std::path::Path;

use serde_json::Value;
use taut_conformance::{Release, Sysroot, output_of, taut};
use tempfile::TempDir;

#[test]
fn amds_kernels_are_right_and_keep_the_rule_on_the_new_gpu() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let (shipped, moved) = (sysroot.shipped_library(), TempDir::new().unwrap());
    output_of(
        taut().arg("retarget").arg(&shipped).args(["--from", "gfx1151", "--to", "gfx1150", "-o"]).arg(moved.path()),
    );
    let breaks_the_rule = |library: &Path, arch| {
        let output = taut().arg("check").arg(library).args(["--arch", arch, "--sample", "20", "--json"]).output();
        let report = &serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()["targets"][0];
        assert_eq!(report["failed"], 0, "{report}");
        report["errata"].get("dual-source-parity").is_some()
    };
    assert!(breaks_the_rule(&shipped, "gfx1151") && !breaks_the_rule(moved.path(), "gfx1150"));
}

/// librocblas's gemv kernel for bf16 has such a pair.
#[test]
fn a_strict_run_warns_of_a_programs_own_pairs_and_goes_on() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let mut bench = taut();
    bench.args(["run", "--arch", "gfx1100", "--strict", "--"]).arg(sysroot.launcher());
    let words = "rocblas-bench -f gemv_batched -m 70 -n 70 --lda 70 --batch_count 1 --a_type bf16_r --b_type bf16_r \
        --c_type bf16_r --d_type bf16_r --compute_type f32_r -i 1 -j 0";
    let output = bench.args(words.split_whitespace()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.matches("[dual-source-parity]").count() == 1, "{said}");
}
