//! Runs each page's `sh` blocks in order, on an emulated GPU and among the files that they speak of.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use taut_conformance::{Release, Sysroot, amd_logic, in_repository, output_of, taut};
use tempfile::TempDir;

use super::Page;

/// The reader's part: to agree to a fix, and to read on after a fault or a difference is reported.
const READER: &str = r#"
taut() {
  case $1 in
    fix) [[ $* == *--yes* ]] || set -- "$@" --yes; command taut "$@" ;;
    doctor | diff) command taut "$@" || [ $? = 1 ] ;;
    *) command taut "$@" ;;
  esac
}
cargo() { [ "$1 $2 $3" = "run --release --" ] && shift 3 && taut "$@"; }
"#;

/// Small stand-ins for an installed ROCm, an app and its logs, made in the working directory.
const FILES: &str = r#"
mkdir -p rocm/lib/rocblas path/to/app asm_full/navi21 asm_full/navi31
taut build --arch gfx1030,gfx1100 -o rocm/lib/rocblas/library
cp "$CRATES/taut-object/tests/hosts/host.so" rocm/lib/librocblas.so.5
cp rocm/lib/librocblas.so.5 path/to/app
for set in navi21 navi31; do cp "$LOGIC/$set/${set}_Cijk_Alik_Bljk_HHS_BH.yaml" asm_full/$set; done
cp -r "$LOGIC/hip" asm_full
ln -s asm_full/* .
taut build "$CRATES/taut-logic/tests/list.yaml" --arch gfx1100 -o library
taut build --arch gfx1100 -o out
taut tune --size 96x64x32 --arch gfx1100 --candidates 1 -o tuned.yaml
printf 'm,n,k\n512,64,1024\n' > sizes.csv
echo './rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 64 -n 48 -k 32' > app.log
echo 'rocBLAS error: Cannot read /a/TensileLibrary.dat: No error for GPU arch : gfx1034' > server.log
"#;

fn write_program(path: &Path, line: &str) {
    fs::write(path, format!("#!/bin/sh\n{line}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn every_command_runs() {
    let (Some(sysroot), Some(logic)) = (Sysroot::find(Release::Rocm72), amd_logic()) else { return };
    let folder = TempDir::new().unwrap();
    let [programs, files] = ["bin", "files"].map(|name| folder.path().join(name));
    [&programs, &files].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    for name in ["taut", "TensileCreateLibrary"] {
        symlink(Path::new(taut().get_program()).with_file_name(name), programs.join(name)).unwrap();
    }
    write_program(&programs.join("rocblas-bench"), r#"exec "$LAUNCHER" rocblas-bench "$@""#);
    // It keeps its GPU where a page sets LD_LIBRARY_PATH, and its rocBLAS where that leads to the stand-in above.
    write_program(
        &programs.join("your-app"),
        "LD_LIBRARY_PATH= exec taut run --arch gfx1100 --no-execute -- \
         env -u ROCBLAS_TENSILE_LIBPATH rocblas-bench -f gemm -r s -m 64 -n 48 -k 32 -i 1",
    );
    let run = |script: &str, place: &Path| {
        let mut shell = taut();
        shell.args(["run", "--arch", "gfx1100", "--", "bash", "-exc", script]).current_dir(place).env_clear();
        shell.env("PATH", format!("{}:/usr/bin:/bin", programs.display())).env("LAUNCHER", sysroot.launcher());
        output_of(shell.env("CRATES", in_repository("crates")).env("LOGIC", &logic));
    };
    run(FILES, &files);
    let scripts: Vec<_> =
        Page::all().iter().map(|page| page.blocks("sh").concat()).filter(|all| !all.is_empty()).collect();
    assert!(scripts.len() > 10);
    for script in scripts {
        let place = TempDir::new_in(&folder).unwrap();
        output_of(Command::new("cp").arg("-a").arg(files.join(".")).arg(place.path()));
        run(&format!("{READER}{}", script.replace("/opt/rocm", "rocm")), place.path());
    }
}
