//! `doctor` on a machine and on a folder.

use std::fs;

use taut_doctor::{Error, Shell, diagnose_files};
use taut_isa::Target;
use taut_object::Bundle;

use crate::mock::Mock;
use crate::text::verdict;

const RX_6800: u32 = 100300;
const RX_6700: u32 = 100301;
const OLLAMA: &str = "usr/local/lib/ollama/rocm_v7_2";

fn command(mock: &Mock) -> String {
    mock.diagnose().findings.remove(0).command.unwrap()
}

#[test]
fn an_app_in_a_usual_place_is_examined_for_the_gpu() {
    let mut mock = Mock::with_gpus(&[RX_6700]);
    let app = mock.app(OLLAMA).parent().unwrap().to_owned();
    assert_eq!(verdict(&mock.diagnose()), "gfx1031 host-library-lacks-arch arch-missing");
    assert_eq!(command(&mock), format!("taut fix {} --arch gfx1031", app.display()));
    mock.set("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    assert_eq!(verdict(&mock.diagnose()), "gfx1030");
}

#[test]
fn on_windows_another_releases_folder_does_not_hide_a_dll_without_the_gpu() {
    let mut mock = Mock::with_gpus(&[120001]);
    mock.shell = Shell::PowerShell;
    mock.app("Local/Programs/Ollama/lib/ollama/rocm");
    mock.write("sdk/TensileLibrary_lazy_gfx1201.dat", b"");
    mock.set("LOCALAPPDATA", mock.path("Local"));
    mock.set("ROCBLAS_TENSILE_LIBPATH", mock.path("sdk"));
    let diagnosis = mock.diagnose();
    assert!(verdict(&diagnosis).starts_with("gfx1201 host-library-lacks-arch arch-missing"), "{diagnosis}");
    assert!(diagnosis.findings[0].command.is_none() && diagnosis.findings[0].evidence[0].contains("rocblas.dll"));
}

#[test]
fn an_integrated_gpu_is_in_the_way_until_it_is_hidden() {
    let mut mock = Mock::with_gpus(&[100306, RX_6800]);
    mock.app("venv/lib/python3.13/site-packages/torch/lib");
    mock.set("VIRTUAL_ENV", mock.path("venv"));
    assert_eq!(verdict(&mock.diagnose()), "gfx1030 igpu-selected");
    assert_eq!(command(&mock), "export HIP_VISIBLE_DEVICES=1");
    mock.set("HIP_VISIBLE_DEVICES", "1");
    assert_eq!(verdict(&mock.diagnose()), "gfx1030");
}

#[test]
fn each_way_in_which_a_variable_misleads_is_told_apart() {
    let mut mock = Mock::with_gpus(&[RX_6800]);
    let library = mock.app("opt/rocm-7.2.0/lib").join("rocblas/library");
    for (value, cause) in [("opt/rocm-7.2.0", "libpath-wrong-level"), ("opt/gone", "library-dir-missing")] {
        mock.set("ROCBLAS_TENSILE_LIBPATH", mock.path(value));
        assert_eq!(verdict(&mock.diagnose()), format!("gfx1030 {cause}"));
    }
    mock.set("ROCBLAS_TENSILE_LIBPATH", format!("\"{}\"", library.display()));
    assert_eq!(command(&mock), format!("export ROCBLAS_TENSILE_LIBPATH={}", library.display()));
    mock.set("ROCBLAS_TENSILE_LIBPATH", &library);
    mock.set("HIPBLASLT_TENSILE_LIBPATH", &library);
    assert_eq!(verdict(&mock.diagnose()), "gfx1030 libpath-wrong-library");
    assert_eq!(command(&mock), "unset HIPBLASLT_TENSILE_LIBPATH");
}

#[test]
fn hipblaslt_does_not_enter_a_targets_folder_from_its_variable() {
    let mut mock = Mock::with_gpus(&[110501]);
    mock.write("ai/hipblaslt/library/gfx1151/TensileLibrary_lazy_gfx1151.dat", b"");
    mock.set("HIPBLASLT_TENSILE_LIBPATH", mock.path("ai/hipblaslt/library"));
    let wanted = mock.path("ai/hipblaslt/library/gfx1151");
    assert_eq!(command(&mock), format!("export HIPBLASLT_TENSILE_LIBPATH={}", wanted.display()));
}

#[test]
fn the_gpus_xnack_mode_must_be_the_hosts() {
    let mut mock = Mock::with_gpus(&[90010]);
    mock.app(OLLAMA);
    mock.set("HSA_XNACK", "1");
    assert_eq!(command(&mock), "export HSA_XNACK=0");
}

#[test]
fn a_gpu_that_cannot_be_reached_is_not_tensiles_fault() {
    assert_eq!(verdict(&Mock::with_gpus(&[]).diagnose()), "- not-tensile");
    let container = Mock::with_gpus(&[RX_6800]);
    fs::remove_file(container.path("dev/kfd")).unwrap();
    assert!(container.diagnose().findings[0].evidence[0].contains("dev/kfd"));
}

#[test]
fn each_damage_in_a_folder_is_named_with_its_file() {
    let mock = Mock::with_gpus(&[]);
    let app = mock.app("app/bin");
    let diagnose = || diagnose_files(&mock.machine(), Some(&mock.path("app")), None, &());
    assert_eq!(verdict(&diagnose().unwrap()), "gfx1030");
    for (name, kept_bytes, cause) in [
        ("rocblas/library/TensileLibrary_HHS_TN_gfx1030.dat", None, "shard-missing"),
        ("rocblas/library/TensileLibrary_HHS_TN_gfx1030.co", Some(900), "code-object-rejected"),
        ("rocblas/library/TensileLibrary_lazy_gfx1030.dat", Some(900), "catalog-corrupt"),
        ("librocblas.so.5", Some(900), "code-object-rejected"),
    ] {
        let (path, whole) = (app.join(name), fs::read(app.join(name)).unwrap());
        kept_bytes.map_or_else(|| fs::remove_file(&path), |kept| fs::write(&path, &whole[..kept])).unwrap();
        let diagnosis = diagnose().unwrap();
        assert_eq!(verdict(&diagnosis), format!("gfx1030 {cause}"));
        assert!(diagnosis.findings[0].evidence[0].contains(path.to_str().unwrap()), "{diagnosis}");
        fs::write(path, whole).unwrap();
    }
    fs::remove_dir_all(app.join("rocblas")).unwrap();
    assert_eq!(verdict(&diagnose().unwrap()), "- library-dir-missing");
    fs::remove_dir_all(app).unwrap();
    assert!(matches!(diagnose(), Err(Error::NoLibrary(_))));
}

#[cfg(unix)]
#[test]
fn with_no_gpu_to_ask_about_large_code_stays_packed_and_the_report_says_so() {
    let mock = Mock::with_gpus(&[]);
    let (app, folder) = (mock.app("app"), mock.library_for("gfx1100", "app/rocblas/library"));
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let shard = files.filter(|path| path.to_string_lossy().ends_with("gfx1030.co")).min().unwrap();
    let target = Target::named("gfx1030").unwrap();
    let mut code = taut_object::extract(&fs::read(&shard).unwrap(), target).unwrap().into_owned();
    // Counting keeps it from shrinking more than a bundle may.
    code.extend((0..50_000_u32).flat_map(u32::to_le_bytes));
    code.resize(33 << 20, 0);
    let mut image = Bundle::compress(target.into(), &code).unwrap();
    image[16] ^= 1;
    fs::write(&shard, &image).unwrap();

    let report = mock.examine(&app).to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(report.contains("kernels for gfx1030 were not unpacked") && !report.contains("hash"), "{report}");
    let asked = diagnose_files(&mock.machine(), Some(&app), Some(vec!["gfx1030".into()]), &()).unwrap().to_string();
    assert!(asked.contains("hash") && !asked.contains("unpacked"), "{asked}");
    fs::write(&shard, &image[..image.len() - 1]).unwrap();
    assert!(mock.examine(&app).to_string().contains(&*shard.to_string_lossy()), "a cut file shows even so");
}

#[test]
fn a_search_ends_at_its_depth_and_follows_no_link_to_a_folder() {
    let mock = Mock::with_gpus(&[]);
    let [deepest, too_deep] = [24, 25].map(|depth| format!("app/{}", "a/".repeat(depth)));
    for folder in [&*deepest, &too_deep, "app/.taut-partial-1/library/", "outside/"] {
        mock.write(&format!("{folder}TensileLibrary_lazy_gfx1030.dat"), b"");
    }
    for (target, link) in [("outside", "app/out"), ("app", "app/a/loop"), ("app", "link")] {
        std::os::unix::fs::symlink(mock.path(target), mock.path(link)).unwrap();
    }
    let diagnosis = diagnose_files(&mock.machine(), Some(&mock.path("link")), None, &()).unwrap();
    assert_eq!(diagnosis.folders, [mock.path(&deepest)]);
}

#[test]
fn under_wsl_a_missing_gpu_is_not_blamed_on_kfd() {
    let mock = Mock::with_gpus(&[]);
    assert!(mock.diagnose().to_string().contains("/dev/kfd"));
    mock.write("dev/dxg", b"");
    let report = mock.diagnose().to_string();
    assert!(report.contains("librocdxg") && !report.contains("kfd"), "{report}");
}
