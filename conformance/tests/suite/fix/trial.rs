//! `taut check --host` and the trial in `taut fix`, with the real hosts on the emulated GPU.

use std::fs;
use std::path::Path;

use taut_conformance::{App, Release, Sysroot, built_in_for, code_object_files, full_sweep, output_of, taut};
use taut_isa::Target;
use taut_object::CodeObject;

use super::ended;

/// The first words of a kernel that does nothing, and of one that never ends.
const END: u32 = 0xbf81_0000;
const BRANCH_TO_ITSELF: u32 = 0xbf82_ffff;

/// Overwrites the start of kernels of gfx1030 in the first file whose name has `part`: of all, or of its last alone.
fn spoil(library: &Path, part: &str, word: u32, are_all: bool) {
    let files = code_object_files(library, Target::named("gfx1030").unwrap());
    let path = files.iter().find(|path| path.to_string_lossy().contains(part)).unwrap();
    let mut bytes =
        taut_object::extract(&fs::read(path).unwrap(), Target::named("gfx1030").unwrap()).unwrap().into_owned();
    let object = CodeObject::view(&bytes).unwrap();
    let starts =
        object.kernels().iter().rev().map(|kernel| object.code(kernel).as_ptr().addr() - bytes.as_ptr().addr());
    for start in Vec::from_iter(starts.take(if are_all { usize::MAX } else { 1 })) {
        bytes[start..][..4].copy_from_slice(&word.to_le_bytes());
    }
    fs::write(path, bytes).unwrap();
}

/// Puts Taut's kernels for gfx1030 in place of AMD's.
fn build_over(library: &Path) {
    output_of(taut().args(["build", "--arch", "gfx1030", "--force", "-o"]).arg(library));
}

fn check(sysroot: &Sysroot, gpu: &str, library: &Path, host: &str, status: i32) -> String {
    ended(
        status,
        sysroot.taut_on(gpu).arg("check").arg(library).arg("--host").arg(sysroot.library(host)).output().unwrap(),
    )
}

#[test]
fn each_host_is_right_on_our_library_and_on_amds() {
    for release in [Release::Rocm72, Release::Rocm64, Release::Rocm55] {
        let Some(sysroot) = Sysroot::find(release) else { return };
        let report = check(&sysroot, "gfx1030", &sysroot.shipped_library(), sysroot.rocblas_soname(), 0);
        assert!(report.contains("Of 24 calls, 24 were right"), "{report}");
    }
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return };
    let ours = |host| built_in_for(host, Target::named("gfx1201").unwrap());
    assert!(check(&sysroot, "gfx1201", ours("rocblas").path(), "librocblas.so.5", 0).contains("24 were right"));
    for library in [ours("hipblaslt").path(), &sysroot.shipped_for("hipblaslt")] {
        assert!(check(&sysroot, "gfx1201", library, "libhipblaslt.so.1", 0).contains("Of 20 calls, 20 were right"));
    }
    assert!(check(&sysroot, "gfx1201", ours("rocblas").path(), "libhipblaslt.so.1", 2).contains("is for rocBLAS"));
}

#[test]
fn wrong_kernels_a_missing_gpu_and_another_release_fail_the_check() {
    let (Some(new), Some(old)) = (Sysroot::find(Release::Rocm72), Sysroot::find(Release::Rocm55)) else { return };
    let ours = |gpu| built_in_for("rocblas", Target::named(gpu).unwrap());
    let library = ours("gfx1030");
    assert!(check(&old, "gfx1030", library.path(), old.rocblas_soname(), 1).contains("0 were right"));
    spoil(library.path(), "HHS_TN", END, true);
    assert!(check(&new, "gfx1030", library.path(), "librocblas.so.5", 1).contains("23 were right and 1 failed"));
    assert!(check(&new, "gfx1031", ours("gfx1031").path(), "librocblas.so.5", 1).contains("FAILED trsm"));
}

#[test]
fn a_library_with_one_spoilt_kernel_is_not_installed() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let app = App::with_rocblas(&sysroot, Some("gfx1030"));
    let library = app.path("rocblas/5/library");
    // AMD has seven times as many kernels to get through.
    if full_sweep() {
        spoil(&library, "Type_HH_HPA_Contraction_l_Alik_Bljk_Cijk_Dijk_gfx", END, false);
    } else {
        build_over(&library);
        spoil(&library, "HHS_NN", END, false);
    }
    let before = app.contents();
    let refusal = ended(1, app.try_taut(Some("gfx1031"), "fix --yes --kernels amd"));
    assert!(refusal.contains("would not do: in kernel") && app.contents() == before, "{refusal}");

    let report = ended(0, app.try_taut(Some("gfx1031"), "fix --yes"));
    assert!(report.contains("Added rocBLAS's kernels for gfx1031, built by Taut"), "{report}");
    assert!(report.contains("passed 24 calls") && report.contains("on Emulated gfx1031"), "{report}");
}

#[test]
fn a_kernel_that_hangs_is_a_refusal() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    let app = App::with_rocblas(&sysroot, Some("gfx1030"));
    let library = app.path("rocblas/5/library");
    build_over(&library);
    spoil(&library, "SSS_TN", BRANCH_TO_ITSELF, true);
    let before = app.contents();
    let refusal = ended(1, app.try_taut(Some("gfx1031"), "fix --yes --kernels amd --partial --time-limit 5s"));
    assert!(refusal.contains("The GPU hung") && app.contents() == before, "{refusal}");
}

#[test]
fn amds_sound_kernels_pass_on_a_relative() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72).filter(|_| full_sweep()) else { return };
    let app = App::with_rocblas(&sysroot, Some("gfx1030"));
    assert!(ended(0, app.try_taut(Some("gfx1031"), "fix --yes --kernels amd")).contains("passed 24 calls"));
}
