//! Follows docs/install.md from an empty folder, then uses what it installed with an empty environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use taut_conformance::{in_repository, output_of, program, taut};
use tempfile::TempDir;

use super::Page;

/// Runs the page's block that has `word` in it, beside a copy of `dist`.
fn follow(word: &str) -> TempDir {
    let blocks = Page::at(&in_repository("docs/install.md")).blocks("sh install");
    let (block, folder) = (blocks.iter().find(|block| block.contains(word)).unwrap(), TempDir::new().unwrap());
    for entry in in_repository("dist").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    let mut shell = Command::new("bash");
    shell.args(["-exc", block]).current_dir(&folder).env("CARGO_INSTALL_ROOT", folder.path());
    output_of(shell.env("URL", format!("file://{}", in_repository("").display())));
    folder
}

fn bare(program: &Path, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir(folder);
    command
}

/// `create` starts `TensileCreateLibrary` in one of its ways.
fn assert_works(bin: &Path, create: &[&Path]) {
    let (folder, taut) = (TempDir::new().unwrap(), bin.join("taut"));
    for line in ["build --arch gfx1201 -o out", "verify out", "check out --sample 5"] {
        output_of(bare(&taut, &folder).args(line.split(' ')));
    }
    let logic = in_repository("crates/taut-logic/tests/list.yaml");
    output_of(bare(create[0], &folder).args(&create[1..]).arg(logic).args(["made", "HIP", "--architecture=gfx1100"]));
    output_of(bare(&taut, &folder).args(["verify", "made/library"]));
}

/// A program finds HIP under `taut run`, and no file under the prefix could be taken for HIP otherwise.
fn assert_runs_hip(prefix: &Path, python: &Path) {
    let script =
        "import ctypes as c; n = c.c_int(); c.CDLL('libamdhip64.so.7').hipGetDeviceCount(c.byref(n)); print(n.value)";
    let folder = TempDir::new().unwrap();
    let mut run = bare(&prefix.join("bin/taut"), &folder);
    assert_eq!(output_of(run.args(["run", "--arch", "gfx1201", "--"]).arg(python).args(["-c", script])), "1\n");
    assert_eq!(output_of(Command::new("find").arg(prefix).args(["-name", "*amdhip*"])), "");
}

fn assert_is_whole(prefix: &Path) {
    let Some(python) = program("python3") else { return };
    // The one on the PATH may be a script that needs the environment.
    let python = output_of(Command::new(python).args(["-c", "import sys; print(sys.executable, end='')"]));
    let python = Path::new(&python);
    assert_works(&prefix.join("bin"), &[python, &prefix.join("share/taut/Tensile/bin/TensileCreateLibrary")]);
    assert_runs_hip(prefix, python);
    assert!(prefix.join("lib/libtaut_runtime.so").is_file() && prefix.join("include/taut.h").is_file());
    assert!(fs::read_to_string(prefix.join("share/man/man1/taut-build.1")).unwrap().contains(r"\-\-arch"));
    let complete = r#". "$0"; COMP_WORDS=(taut build --ar) COMP_CWORD=2; _taut taut --ar build; echo "$COMPREPLY""#;
    let script = prefix.join("share/bash-completion/completions/taut");
    assert_eq!(output_of(Command::new("bash").args(["-c", complete]).arg(script)), "--arch\n");
}

#[test]
fn the_script_installs_a_prefix_that_can_be_moved() {
    let (folder, built) = (TempDir::new().unwrap(), PathBuf::from(taut().get_program()).with_file_name(""));
    let [first, moved] = ["first", "then moved"].map(|name| folder.path().join(name));
    output_of(Command::new(in_repository("tools/install")).args([&first, &built]));
    fs::rename(first, &moved).unwrap();
    assert_is_whole(&moved);
}

#[test]
#[ignore = "needs tools/release linux"]
fn the_archive_works() {
    let folder = follow("tar -x");
    assert_is_whole(&folder.path().join(concat!("taut-", env!("CARGO_PKG_VERSION"), "-x86_64-linux")));
}

#[test]
#[ignore = "needs tools/release linux, and uv"]
fn the_wheel_works() {
    let folder = follow("pip install");
    let (bin, python) = (folder.path().join("venv/bin"), folder.path().join("venv/bin/python"));
    assert_works(&bin, &[&bin.join("TensileCreateLibrary")]);
    assert_works(&bin, &[&python, Path::new("-m"), Path::new("Tensile.TensileCreateLibrary")]);
    assert_runs_hip(&folder.path().join("venv"), &python);
    follow("uvx");
}

#[test]
#[ignore = "builds the last commit from nothing"]
fn cargo_installs_it() {
    let folder = follow("cargo install");
    let bin = folder.path().join("bin");
    assert_works(&bin, &[&bin.join("TensileCreateLibrary")]);
    let output = bare(&bin.join("taut"), &folder).args(["run", "--arch", "gfx1201", "--", "true"]).output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("install Taut's wheel")
    );
}
