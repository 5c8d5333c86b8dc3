//! What `taut verify` costs on Debian's rocBLAS 7.2, against the real `rocblas_initialize`. See docs/figures.md.
//!
//!     cargo bench -p taut-conformance --bench verify
//!
//! rocBLAS runs on a HIP runtime that loads no code object, so its figures leave out what a real one would add.
//! It exits 1 if a goal is missed.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use taut_conformance::{Release, Rocblas, Sysroot, Usage, median_by, output_of, taut};
use taut_isa::Target;

/// The target with the most solutions, as an MI210 reports it.
const GPU: &str = "gfx90a:sramecc+:xnack-";
const RUNS: usize = 5;

fn main() -> ExitCode {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "headers") else { return ExitCode::from(2) };
    let (library, scratch) = (sysroot.shipped_library(), tempfile::tempdir().unwrap());
    let mut initialize = Rocblas { sysroot: &sysroot, target: &Target::all()[0], library: &library }.command(&[]);
    initialize.arg(initializer(&sysroot, scratch.path())).arg(sysroot.rocblas_soname());
    let verify = |targets| {
        let mut command = taut();
        command.arg("verify").arg(&library).args(["--arch", targets]);
        command
    };
    let mut commands = [initialize, verify("gfx90a"), verify("all")];
    // In turns, so that all meet the same load and the same cache.
    let runs = [(); RUNS].map(|()| commands.each_mut().map(|command| Usage::of(command.stdout(Stdio::null()), 0)));
    let [real, one, all] = [0, 1, 2].map(|which| median_by(runs.map(|run| run[which]), |run| run.wall_seconds));

    println!("the median of {RUNS} runs");
    for (who, cost) in [("rocblas_initialize, gfx90a", real), ("verify, gfx90a", one), ("verify, all targets", all)] {
        println!("{who:<28}{cost}");
    }
    let goals = [
        ("time / rocBLAS's", one.wall_seconds / real.wall_seconds, 1.0),
        ("memory / rocBLAS's", one.peak_mb / real.peak_mb, 0.5),
        ("memory, all targets / one", all.peak_mb / one.peak_mb, 1.15),
    ];
    for (what, ratio, goal) in goals {
        println!("{what:<28}{ratio:6.2}   goal {goal:<5} {}", if ratio <= goal { "met" } else { "MISSED" });
    }
    ExitCode::from(u8::from(goals.iter().any(|(_, ratio, goal)| ratio > goal)))
}

fn initializer(sysroot: &Sysroot, folder: &Path) -> PathBuf {
    let (source, program) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/initialize.c"), folder.join("initialize"));
    let mut cc = Command::new("cc");
    cc.args(["-rdynamic", &format!("-DARCH=\"{GPU}\""), "-idirafter"]).arg(sysroot.root().join("usr/include"));
    output_of(cc.arg(source).arg("-o").arg(&program));
    program
}
