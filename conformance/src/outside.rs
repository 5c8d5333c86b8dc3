//! Finds LLVM 22 and Debian's rocBLAS, which `tools/conformance` fetches.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::{NamedTempFile, TempPath};

use crate::taut;

/// Says that the calling test cannot run, and returns `None` for it to give up with. Under `CI` the test fails.
pub fn missing<T>(what: &str) -> Option<T> {
    assert!(env::var_os("CI").is_none(), "{what} is missing, and CI must run every test");
    let thread = std::thread::current();
    // The harness would swallow `eprintln!` from a test that passes.
    let notice = format!("SKIPPED {}: {what} is missing; see CONTRIBUTING.md\n", thread.name().unwrap_or("a test"));
    io::stderr().write_all(notice.as_bytes()).unwrap();
    None
}

/// Whether to try every case, as `tools/conformance --full` asks, rather than a sample that takes minutes.
pub fn full_sweep() -> bool {
    env::var_os("TAUT_FULL_SWEEP").is_some()
}

/// Every case in a full sweep. Otherwise one in `period`, such that `period` turns in a row take each case once.
pub fn sample<T>(cases: impl IntoIterator<Item = T>, period: usize, turn: usize) -> impl Iterator<Item = T> {
    let period = if full_sweep() { 1 } else { period };
    cases.into_iter().skip(turn % period).step_by(period)
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// The path of a program of LLVM 22, given its plain name such as `llvm-mc`.
pub fn llvm_tool(name: &str) -> Option<PathBuf> {
    program(&format!("{name}-22"))
}

/// The path of a program on the `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let search = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&search).map(|folder| folder.join(name)).find(|path| path.is_file());
    found.or_else(|| missing(name))
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}{stderr}", output.status);
    stdout
}

/// The folder of AMD's logic sets, which `tools/rocblas-logic` unpacks.
pub fn amd_logic() -> Option<PathBuf> {
    found_by("tools/rocblas-logic", &[], "AMD's logic")
}

/// The folder that one of the tools that fetch has made before.
pub(crate) fn found_by(tool: &str, words: &[&str], what: &str) -> Option<PathBuf> {
    let answer = Command::new(in_repository(tool)).arg("--find").args(words).output();
    let answer = answer.ok().filter(|answer| answer.status.success());
    answer.map(|answer| String::from_utf8(answer.stdout).unwrap().trim_end().into()).or_else(|| missing(what))
}

/// A release of ROCm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// It needs a library of its own.
    Rocm55,
    Rocm64,
    Rocm72,
}

impl Release {
    /// Those that load the default build.
    pub const ALL: [Self; 2] = [Self::Rocm72, Self::Rocm64];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rocm55 => "5.5",
            Self::Rocm64 => "6.4",
            Self::Rocm72 => "7.2",
        }
    }
}

/// Debian's packages of one release, unpacked by `tools/rocm-sysroot`.
#[derive(Clone, Debug)]
pub struct Sysroot {
    release: Release,
    root: PathBuf,
}

impl Sysroot {
    pub fn find(release: Release) -> Option<Self> {
        Self::with_part(release, "rocblas")
    }

    /// Finds it only if it has this part too, as `tools/rocm-sysroot` names parts.
    pub fn with_part(release: Release, part: &str) -> Option<Self> {
        let what = format!("{part} of ROCm {}", release.name());
        Some(Self { release, root: found_by("tools/rocm-sysroot", &[release.name(), "rocblas", part], &what)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A file or folder among its libraries.
    pub fn library(&self, name: &str) -> PathBuf {
        self.root.join("usr/lib/x86_64-linux-gnu").join(name)
    }

    /// Builds a C file of the suite against its headers and these of its libraries.
    pub fn compile(&self, source: &str, libraries: &[&str]) -> TempPath {
        self.compile_with(&mut Command::new("cc"), source, libraries)
    }

    /// Linked to the real libraries, the program asks for the real symbol versions.
    pub fn compile_with(&self, compiler: &mut Command, source: &str, libraries: &[&str]) -> TempPath {
        let program = NamedTempFile::new().unwrap().into_temp_path();
        compiler.args(["-D__HIP_PLATFORM_AMD__", "-Wl,--allow-shlib-undefined", "-idirafter"]);
        compiler.arg(self.root.join("usr/include")).arg(in_repository("conformance/tests/suite").join(source));
        compiler.args(["-x", "none"]).args(libraries.iter().map(|name| self.library(name)));
        output_of(compiler.arg("-o").arg(&program));
        program
    }

    /// The script that starts a program with the sysroot's libraries.
    pub fn launcher(&self) -> PathBuf {
        self.root.join("run")
    }

    /// A command that starts `taut` on a machine with this emulated GPU, such that it can load the sysroot's libraries.
    pub fn taut_on(&self, gpu: &str) -> Command {
        let mut command = taut();
        command.args(["run", "--arch", gpu, "--"]).arg(self.launcher()).arg(taut().get_program());
        command
    }

    pub fn hip_soname(&self) -> &'static str {
        match self.release {
            Release::Rocm55 => "libamdhip64.so.5",
            Release::Rocm64 => "libamdhip64.so.6",
            Release::Rocm72 => "libamdhip64.so.7",
        }
    }

    pub fn rocblas_soname(&self) -> &'static str {
        match self.release {
            Release::Rocm55 => "librocblas.so.0",
            Release::Rocm64 => "librocblas.so.4",
            Release::Rocm72 => "librocblas.so.5",
        }
    }

    /// AMD's own kernel library for `hipblaslt` or `hipsparselt`.
    pub fn shipped_for(&self, host: &str) -> PathBuf {
        self.library(host).join("library")
    }

    /// AMD's own kernel library for rocBLAS.
    pub fn shipped_library(&self) -> PathBuf {
        let version = match self.release {
            Release::Rocm55 => "2.47.0",
            Release::Rocm64 => "4.4.1",
            Release::Rocm72 => "5",
        };
        self.library("rocblas").join(version).join("library")
    }
}
