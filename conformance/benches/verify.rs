//! What `taut verify` costs on Debian's rocBLAS 7.2, against the real `rocblas_initialize`. See docs/figures.md.
//!
//!     cargo bench -p taut-conformance --bench verify
//!
//! rocBLAS runs on a HIP runtime that loads no code object, so its figures leave out what a real one would add.
//! It exits 1 if a goal is missed.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use taut_conformance::{Release, Rocblas, Sysroot, output_of, taut};
use taut_isa::Target;
use wait4::Wait4;

/// The target with the most solutions, as an MI210 reports it.
const GPU: &str = "gfx90a:sramecc+:xnack-";
const RUNS: usize = 5;

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    peak_mb: f64,
}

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
    let runs = [(); RUNS].map(|()| commands.each_mut().map(measure));
    let [real, one, all] = [0, 1, 2].map(|which| median(runs.map(|run| run[which])));

    println!("the median of {RUNS} runs");
    for (who, cost) in [("rocblas_initialize, gfx90a", real), ("verify, gfx90a", one), ("verify, all targets", all)] {
        println!("{who:<28}{:6.2} s elapsed {:6.2} CPU s {:5.0} MB", cost.seconds, cost.cpu_seconds, cost.peak_mb);
    }
    let goals = [
        ("time / rocBLAS's", one.seconds / real.seconds, 1.0),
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

/// Of a process and the children that it waited for.
fn measure(command: &mut Command) -> Cost {
    let start = Instant::now();
    let used = command.stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(used.status.success(), "{command:?} ended with {}", used.status);
    let cpu_seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Cost { seconds: start.elapsed().as_secs_f64(), cpu_seconds, peak_mb: used.rusage.maxrss as f64 / 1e6 }
}

fn median(costs: [Cost; RUNS]) -> Cost {
    let middle = |figure: fn(Cost) -> f64| {
        let mut figures = costs.map(figure);
        figures.sort_by(f64::total_cmp);
        figures[RUNS / 2]
    };
    Cost {
        seconds: middle(|one| one.seconds),
        cpu_seconds: middle(|one| one.cpu_seconds),
        peak_mb: middle(|one| one.peak_mb),
    }
}
