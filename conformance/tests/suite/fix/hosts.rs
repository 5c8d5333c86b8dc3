//! A rocBLAS that has no code of the GPU's family gets it from a donor, or kernel by kernel, and then solves triangles.

use std::fs;

use taut_conformance::{App, Release, Sysroot, largest_error};

use super::ended;

/// Whether `rocblas-bench` gets a right trsm, by substitution and by blocks.
fn solves(app: &App, gpu: &str) -> bool {
    ["-m 24 -n 9", "-m 140 -n 140"].into_iter().all(|sizes| {
        let words = format!("rocblas-bench -f trsm -r s --side L --uplo L {sizes} --lda 140 --ldb 140 -i 1 -j 0 -v 1");
        let output = app.launcher(gpu, &["--require-kernels"]).args(words.split(' ')).output().unwrap();
        output.status.success() && largest_error(&String::from_utf8_lossy(&output.stdout)) < 1e-4
    })
}

#[test]
fn a_donor_gives_trsm_on_gfx1201_and_gfx1030_keeps_it() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let (app, donor) =
        (App::with_rocblas(&sysroot, Some("gfx1030")), App::with_rocblas(&sysroot, Some("gfx1030,gfx1201")));
    let (before, fix) = (app.contents(), format!("fix --arch gfx1201 --yes --donor {}", donor.path("").display()));
    assert!(!solves(&app, "gfx1201"));
    ended(1, app.try_taut(None, "fix --arch gfx1201 --yes"));
    for sentence in ["Added the code that", "Added a copy of"] {
        assert!(ended(0, app.try_taut(None, &fix)).contains(sentence));
        assert!(solves(&app, "gfx1201") && solves(&app, "gfx1030"), "{sentence}");
        app.taut(&["fix", "--undo"]);
        assert!(app.contents() == before);

        // With one message changed, it is another build.
        let (host, word) = (donor.path(sysroot.rocblas_soname()), b"rocBLAS error");
        let mut bytes = fs::read(&host).unwrap();
        let at = bytes.windows(word.len()).position(|text| text == word).unwrap();
        bytes[at] = b'R';
        fs::write(host, bytes).unwrap();
    }
}

#[test]
fn the_mi50_takes_the_mi100s_kernels_but_for_those_that_then_abort() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let app = App::with_rocblas(&sysroot, Some("gfx908"));
    let refusal = ended(1, app.try_taut(None, "fix --arch gfx906 --yes"));
    assert!(refusal.contains("kernels that gfx906 cannot run") && !solves(&app, "gfx906"), "{refusal}");
    ended(1, app.try_taut(None, "fix --arch gfx906 --yes --partial"));
    assert!(solves(&app, "gfx906"));
    assert!(ended(0, app.try_taut(None, "doctor --arch gfx906")).contains("has its code for gfx906 from gfx908"));
    let trmm = "rocblas-bench -f trmm -r d -m 32 -n 32 --lda 32 --ldb 32 --ldc 32 --outofplace -i 1 -j 0";
    assert!(ended(1, app.launcher("gfx906", &[]).args(trmm.split(' ')).output().unwrap()).contains("s_trap"));
}
