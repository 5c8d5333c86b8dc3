//! AMD's kernels, retargeted, serve the real libraries on a GPU that they were not built for.

use std::fs;
use std::path::Path;

use taut_catalog::{Value, helpers_file, master_file};
use taut_conformance::{Gemm, Release, Rocblas, Sysroot, assert_all_right, full_sweep, output_of, sample, taut};
use taut_gemm::ProblemType;
use taut_isa::Target;
use taut_object::{Patch, relabelling};
use tempfile::TempDir;

use super::{librocblas, lite_library};

fn retarget(library: &Path, from: &str, to: &str, out: &Path) -> std::process::Command {
    let mut command = taut();
    command.arg("retarget").arg(library).args(["--from", from, "--to", to, "-o"]).arg(out);
    command
}

#[test]
fn gemm_is_right_on_the_new_gpu_by_the_same_kernels() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    for (turn, (from, to)) in [("gfx1030", "gfx1031"), ("gfx1102", "gfx1103")].into_iter().enumerate() {
        let (out, shipped) = (TempDir::new().unwrap(), sysroot.shipped_library());
        output_of(&mut retarget(&shipped, from, to, out.path()));
        output_of(taut().arg("check").arg(out.path()).args(["--sample", if full_sweep() { "200" } else { "4" }]));

        let gemms: Vec<_> = sample(ProblemType::all(), 7, turn).map(|one| Gemm::ragged(one, [67, 45, 83])).collect();
        let new = Rocblas { sysroot: &sysroot, target: Target::named(to).unwrap(), library: out.path() };
        let calls = new.compute(&["--strict", "--allow-errata"], &gemms);
        assert_all_right(new.target, &calls);
        let old = Rocblas { target: Target::named(from).unwrap(), library: &shipped, ..new };
        for (new, old) in calls.iter().zip(old.ask(&gemms)) {
            assert_eq!(new.main_launch().unwrap().kernel, old.main_launch().unwrap().kernel, "{}", new.gemm);
        }
    }
}

#[test]
fn kernels_for_rdna35_are_refused_on_rdna3() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let scratch = TempDir::new().unwrap();
    let out = scratch.path().join("out");
    let output = retarget(&sysroot.shipped_library(), "gfx1151", "gfx1100", &out).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.code() == Some(1) && !out.exists(), "{text}");
    assert!(text.contains("too few initial SGPRs") && text.contains("transcendental"), "{text}");
}

/// The bench has kernels of its own, so it stands in for a host library too.
#[test]
fn the_real_hipblaslt_is_right_on_the_new_gpu() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    let (library, out) = (lite_library("hipblaslt").unwrap(), TempDir::new().unwrap());
    let bench = sysroot.root().join("usr/libexec/rocm/libhipblaslt1-bench/hipblaslt-bench");
    output_of(retarget(&library, "gfx1102", "gfx1103", out.path()).arg("--host").arg(bench));

    let mut command = taut();
    command.args(["run", "--arch", "gfx1103", "--"]).arg(sysroot.launcher()).arg(out.path().join("hipblaslt-bench"));
    command.args("-m 67 -n 45 -k 83 -r f16_r -v -i 1 -j 0".split(' ')).env("HIPBLASLT_TENSILE_LIBPATH", out.path());
    let output = output_of(&mut command);
    let mut table = output.lines().skip_while(|line| !line.contains("norm_error")).map(|line| line.split(','));
    let mut figures = table.next().unwrap().zip(table.next().unwrap());
    let (_, error) = figures.find(|(head, _)| *head == "norm_error").unwrap();
    assert!(error.parse::<f64>().unwrap() < 1e-3, "{output}");
}

/// LLVM works around every erratum, so its code for gfx1100 must pass as if it came from a GPU that has none.
#[test]
fn llvms_code_for_gfx1100_trips_no_check() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let (source, out, gfx1151) = (TempDir::new().unwrap(), TempDir::new().unwrap(), Target::named("gfx1151").unwrap());
    let compiled = fs::read(sysroot.shipped_library().join(helpers_file("gfx1100"))).unwrap();
    fs::write(
        source.path().join(helpers_file("gfx1151")),
        Patch::apply_all(&relabelling(&compiled, gfx1151.into()).unwrap(), &compiled),
    )
    .unwrap();
    let empty = taut_catalog::RawCatalog { solutions: Vec::new(), tree: Value::Nil, version: None, is_indexed: false };
    fs::write(source.path().join(master_file("gfx1151")), empty.to_bytes()).unwrap();
    assert!(!output_of(&mut retarget(source.path(), "gfx1151", "gfx1100", out.path())).contains("Checked 0 "));
}

#[test]
fn axpy_and_trsm_work_with_the_hosts_copy_and_not_without() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let out = TempDir::new().unwrap();
    let mut command = retarget(&sysroot.shipped_library(), "gfx1030", "gfx1031", out.path());
    output_of(command.arg("--host").arg(librocblas(&sysroot)));
    let rocblas = Rocblas { sysroot: &sysroot, target: Target::named("gfx1031").unwrap(), library: out.path() };
    for words in ["-f axpy -r s -n 1000", "-f trsm -r s -m 200 -n 40 --lda 200 --ldb 200"] {
        let bench = || {
            let mut command = rocblas.command(&[]);
            command.arg("rocblas-bench").args(words.split(' ')).args(["-v", "1", "-t", "1", "-i", "1", "-j", "0"]);
            command
        };
        // The bench reports a failure in words, and exits with 0.
        let with_copy = output_of(bench().env("LD_LIBRARY_PATH", out.path()));
        assert!(with_copy.contains("norm_error") && !with_copy.contains("Failure"), "{with_copy}");
        let without = String::from_utf8(bench().output().unwrap().stderr).unwrap();
        assert!(without.contains("hipErrorInvalidDeviceFunction"), "{without}");
    }
}
