//! The unmodified rocBLAS on an emulated GPU.

use std::fmt::Debug;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use taut_isa::Target;

use crate::{Gemm, Reply, Sysroot, output_of, taut};

/// One kernel launch, as `taut run --log` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Launch {
    pub kernel: String,
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: Vec<u8>,
    /// The file that the kernel was loaded from, if it was.
    #[serde(default)]
    pub module: Option<PathBuf>,
}

/// Whether a kernel scales C or adds up split sums. rocBLAS names those `Cijk_`, a type's letter, and perhaps more.
pub fn is_helper(kernel: &str) -> bool {
    let mut words = kernel.split('_');
    words.next() == Some("Cijk") && words.next().is_some_and(|letter| letter.len() == 1)
}

impl Launch {
    /// Whether it has these arguments, but for the bytes in which the two differ.
    pub fn has_arguments(&self, plain: &[u8], noisy: &[u8]) -> bool {
        let agrees = |((found, plain), noisy): ((&u8, &u8), &u8)| found == plain || plain != noisy;
        self.arguments.len() == plain.len() && self.arguments.iter().zip(plain).zip(noisy).all(agrees)
    }
}

/// What came of one [`Gemm`].
#[derive(Debug)]
pub struct Call {
    pub gemm: Gemm,
    pub reply: Reply,
    pub launches: Vec<Launch>,
}

impl Call {
    /// The launch that multiplies.
    pub fn main_launch(&self) -> Option<&Launch> {
        self.launches.iter().find(|launch| !is_helper(&launch.kernel))
    }

    /// What went wrong, if anything.
    pub fn failure(&self) -> Option<String> {
        let Reply { status, wrong } = &self.reply;
        let cause = if status == "success" { wrong.as_ref()? } else { status };
        let kernels: Vec<_> = self.launches.iter().map(|launch| launch.kernel.as_str()).collect();
        Some(format!("{cause}\n  in {}\n  by {}", self.gemm, kernels.join(", ")))
    }
}

/// Fails with the first few calls that went wrong, if any did.
#[track_caller]
pub fn assert_all_right(target: &Target, calls: &[Call]) {
    let failures: Vec<_> = calls.iter().filter_map(Call::failure).collect();
    let first = failures[..failures.len().min(5)].join("\n");
    assert!(failures.is_empty(), "on {}, {} of {} calls failed:\n{first}", target.name, failures.len(), calls.len());
}

/// A release of rocBLAS, a GPU and a kernel library.
#[derive(Clone, Copy)]
pub struct Rocblas<'a> {
    pub sysroot: &'a Sysroot,
    pub target: &'a Target,
    pub library: &'a Path,
}

impl Rocblas<'_> {
    /// `taut run` with these options, up to the program's name.
    pub fn command(&self, options: &[&str]) -> Command {
        let mut command = taut();
        command.args(["run", "--arch", self.target.name, "--library"]).arg(self.library);
        command.args(options).arg("--").arg(self.sysroot.launcher());
        command
    }

    /// What rocBLAS launches for each call. Nothing executes, so any size is cheap.
    pub fn ask(&self, gemms: &[Gemm]) -> Vec<Call> {
        self.ask_with(&[], &[], gemms)
    }

    /// The same, with these options of `taut run` and these variables in the environment.
    pub fn ask_with(&self, options: &[&str], variables: &[(&str, &str)], gemms: &[Gemm]) -> Vec<Call> {
        self.drive("ask", &[options, &["--no-execute"]].concat(), variables, gemms)
    }

    /// Makes each call for real, with these options of `taut run`, and compares all memory with an exact reference.
    pub fn compute(&self, options: &[&str], gemms: &[Gemm]) -> Vec<Call> {
        self.drive("compute", options, &[], gemms)
    }

    /// How long `rocblas_initialize` takes in a new process.
    pub fn initialize_seconds(&self) -> f64 {
        let mut command = self.command(&["--no-execute"]);
        output_of(command.arg(driver()).args(["initialize", self.sysroot.rocblas_soname()])).trim().parse().unwrap()
    }

    fn drive(&self, mode: &str, options: &[&str], variables: &[(&str, &str)], gemms: &[Gemm]) -> Vec<Call> {
        let outcomes = self.exchange([mode, self.sysroot.rocblas_soname()], options, variables, gemms);
        gemms.iter().zip(outcomes).map(|(&gemm, (reply, launches))| Call { gemm, reply, launches }).collect()
    }

    /// Puts each request to the driver, which is started with these `words`.
    pub(crate) fn exchange(
        &self,
        words: [&str; 2],
        options: &[&str],
        variables: &[(&str, &str)],
        requests: &[impl Serialize + Debug],
    ) -> Vec<(Reply, Vec<Launch>)> {
        let mut input = tempfile::tempfile().unwrap();
        requests.iter().for_each(|one| writeln!(input, "{}", serde_json::to_string(one).unwrap()).unwrap());
        input.rewind().unwrap();
        // Sharing one stream puts each call's launches just before its reply.
        let mut command = self.command(&[options, &["--log", "/dev/stdout"]].concat());
        command.envs(variables.iter().copied());
        let output = command.arg(driver()).args(words).stdin(input).output().unwrap();

        let (mut calls, mut launches) = (Vec::new(), Vec::new());
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            match serde_json::from_str(line).unwrap_or_else(|_| panic!("the driver printed `{line}`")) {
                Line::Launch(launch) => launches.push(launch),
                Line::Reply(reply) => calls.push((reply, std::mem::take(&mut launches))),
            }
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        if let Some(request) = requests.get(calls.len()) {
            panic!("on {}, the driver ended with {} in {request:?}\n{stderr}", self.target.name, output.status);
        }
        assert!(output.status.success(), "the driver ended with {}\n{stderr}", output.status);
        calls
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Launch(Launch),
    Reply(Reply),
}

/// Cargo puts this package's binaries one folder above its tests.
pub fn driver() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name("gemm-driver")
}
