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
