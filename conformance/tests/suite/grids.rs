//! gfx12 runs 65,536 workgroups along y or z, and AMD's catalogs accept problems that need more. No command takes
//! such a launch for a sound one.

use std::process::{Command, Output};

use serde_json::Value;
use taut_conformance::{Release, Sysroot, output_of, taut};
use taut_runtime::{ErrorKind, Gemm, Gpu, Library, Type};

/// hipBLASLt gives it a tile of 8 x 8.
const SIZE: &str = "4x700000x4";
const CAUSE: &str = "87500 workgroups along y, and this GPU runs at most 65536";

/// A command that starts a program on an emulated gfx1201.
fn on_gfx1201(options: &[&str]) -> Command {
    let mut command = taut();
    command.args(["run", "--arch", "gfx1201"]).args(options).arg("--");
    command
}

#[track_caller]
fn assert_reports(command: &mut Command, cause: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(status.code() == Some(1) && text.contains(cause), "{command:?} ended with {status}: {text}");
}

#[test]
fn every_command_reports_the_grid_that_the_real_hipblaslt_launches() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    let library = sysroot.shipped_for("hipblaslt");
    let mut host = on_gfx1201(&[]);
    host.arg(sysroot.launcher()).args("hipblaslt-bench -m 4 -n 700000 -k 4 -r f32_r -i 1 -j 0".split(' '));
    assert_reports(host.env("HIPBLASLT_TENSILE_LIBPATH", &library), CAUSE);

    let ask = |name: &str, size: &str| {
        let mut command = taut();
        command.arg(name).arg(&library).args(["--arch", "gfx1201", "--size", size]);
        command
    };
    assert_reports(&mut ask("select", SIZE), CAUSE);
    assert_reports(&mut ask("analyze", SIZE), CAUSE);
    assert_reports(&mut ask("select", "4x4x4x65537"), "65537 workgroups along z");
    output_of(&mut ask("select", "4x524288x4,4x4x4x65536"));
    assert_reports(on_gfx1201(&[]).arg(taut().get_program()).arg("bench").arg(&library).args(["--size", SIZE]), CAUSE);

    let picked: Value = serde_json::from_slice(&ask("select", SIZE).arg("--json").output().unwrap().stdout).unwrap();
    let (kernel, mut check) = (picked["problems"][0]["picked"].as_str().unwrap(), taut());
    check.arg("check").arg(&library).args(["--arch", "gfx1201", "--kernel", kernel]);
    assert_reports(&mut check, "65537 workgroups along y, and this GPU runs at most 65536");

    let (library, mut gemm) =
        (Library::open(library, &Gpu::named("gfx1201")).unwrap(), Gemm::new(Type::F32, 4, 700_000, 4));
    [gemm.a.address, gemm.b.address, gemm.d.address] = [1 << 32, 2 << 32, 3 << 32];
    let error = library.select(&gemm).unwrap().launches(4 << 32, 5 << 32).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(CAUSE), "{error}");
}

#[test]
fn a_long_batch_is_no_fault_where_the_real_rocblas_cuts_it() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let words = "rocblas-bench -f gemm_strided_batched -r s -m 4 -n 4 -k 4 --batch_count 70000 -i 1 -j 0";
    let mut host = on_gfx1201(&["--no-execute", "--log", "/dev/stdout"]);
    host.arg(sysroot.launcher()).args(words.split(' '));
    let log = output_of(host.args(["a", "b", "c", "d"].map(|name| [format!("--stride_{name}"), "16".into()]).concat()));
    assert!(log.contains(r#""grid":[1,1,65536]"#) && log.contains(r#""grid":[1,1,4464]"#), "{log}");

    let select = |size| {
        let mut command = taut();
        command.arg("select").arg(sysroot.shipped_library()).args(["--arch", "gfx1201", "--size", size]);
        command
    };
    output_of(&mut select("4x4x4x70000"));
    assert_reports(&mut select("4x9000000x4"), "workgroups along y");
}
