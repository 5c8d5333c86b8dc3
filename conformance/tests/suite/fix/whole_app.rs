//! One `taut fix` makes a whole app run, or changes nothing.

use std::process::Output;

use taut_conformance::{App, Ggml, Release, Sysroot, full_sweep, output_of};

use super::ended;

/// The default has the one relative that the GPU needs, and the full run all of Debian's targets.
fn llama_runs_once_it_is_fixed(gpu: &str, relative: &str, kind: &str) {
    let Some((ggml, words)) = Ggml::find("llama").zip(Ggml::completion(kind)) else { return };
    let app = App::ollama(&ggml.sysroot, (!full_sweep()).then_some(relative));
    let llama = || -> Output {
        let mut command = app.launcher(gpu, &["--require-kernels"]);
        ggml.on_gpu(&mut command).env("GGML_BACKEND_PATH", app.backend()).args(&words).output().unwrap()
    };
    let before = app.contents();
    assert!(!llama().status.success());
    assert!(ended(1, app.try_taut(None, &format!("doctor --arch {gpu}"))).contains("[app-lacks-arch]"));
    let refusal = ended(1, app.try_taut(None, "fix --arch gfx1201 --yes"));
    assert!(refusal.contains("libggml-hip.so has code for") && app.contents() == before, "{refusal}");

    app.taut(&["fix", "--arch", gpu, "--yes"]);
    let output = llama();
    assert_eq!(String::from_utf8_lossy(&output.stdout), output_of(ggml.on_cpu().args(&words)));
    ended(0, output);
    app.taut(&["fix", "--undo"]);
    assert!(app.contents() == before);
}

#[test]
fn llama_in_ollamas_folder_runs_on_gfx1031() {
    llama_runs_once_it_is_fixed("gfx1031", "gfx1030", "f16");
}

#[test]
fn llama_in_ollamas_folder_runs_on_gfx1103() {
    // By default, the test of the pairs stands for this.
    if full_sweep() {
        llama_runs_once_it_is_fixed("gfx1103", "gfx1102", "Q4_K_M");
    }
}

#[test]
fn rocsolver_is_mended_with_rocblas() {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "rocsolver") else { return };
    let app = App::with_rocblas(&sysroot, Some("gfx1030"));
    app.add("librocsolver.so.0", "librocsolver.so.0", Some("gfx1030"));
    let getrf = || {
        let mut command = app.launcher("gfx1031", &["--require-kernels"]);
        command.args("rocsolver-bench -r d -v 1 -i 1 -f getrf -m 150".split(' ')).env("OPENBLAS_NUM_THREADS", "1");
        command.output().unwrap()
    };
    assert!(!getrf().status.success());
    app.taut(&["fix", "--arch", "gfx1031", "--yes"]);
    let output = getrf();
    let error: f64 = String::from_utf8_lossy(&output.stdout).split_whitespace().last().unwrap().parse().unwrap();
    assert!(error < 100.0 * f64::EPSILON, "{error}");
    ended(0, output);
}
