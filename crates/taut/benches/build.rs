//! What it costs to build AMD's navi31 and hip logic for gfx1100. See docs/build.md.
//!
//!     cargo bench -p taut --bench build [-- --tensile PATH/TO/TensileCreateLibrary]
//!
//! It exits 1 if a goal is missed.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;
use std::{fs, io};

use clap::Parser;
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ARCH: &str = "gfx1100";
const SETS: [&str; 2] = ["navi31", "hip"];
/// Tensile of March 2025 with clang 22, on a machine where PyYAML's C loader reads the hip set in 2.1 s.
const RECORDED_TENSILE_CPU_SECONDS: f64 = 2765.0;
const GOAL_TIMES_CHEAPER: f64 = 1000.0;
const GOAL_PEAK_MB: f64 = 200.0;
const GOAL_MS_PER_KERNEL: f64 = 1.0;

#[derive(Parser)]
struct Options {
    /// A TensileCreateLibrary to time on the same files, in place of the recorded figure
    #[arg(long, value_name = "PATH")]
    tensile: Option<PathBuf>,
    /// How many times to build; the run with the median CPU time is reported
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Of a process and the children that it waited for.
struct Cost {
    cpu_seconds: f64,
    wall_seconds: f64,
    /// Of the largest single process.
    peak_mb: f64,
}

fn main() -> ExitCode {
    compare(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn compare(options: &Options) -> Result<ExitCode> {
    let scratch = tempfile::tempdir()?;
    let logic = copy_logic(scratch.path())?;
    let mut runs: Vec<_> = (0..options.runs).map(|_| run_taut(&logic, scratch.path())).collect::<Result<_>>()?;
    runs.sort_by(|(a, _), (b, _)| a.cpu_seconds.total_cmp(&b.cpu_seconds));
    let (ours, kernels) = &runs[runs.len() / 2];
    println!("{} for {ARCH}: {kernels} distinct kernels, median of {} runs", SETS.join(" + "), runs.len());
    show("Taut", ours);

    let tensile = options.tensile.as_deref().map(|program| run_tensile(program, &logic, scratch.path())).transpose()?;
    match &tensile {
        Some(cost) => show("Tensile", cost),
        None => println!("Tensile  {RECORDED_TENSILE_CPU_SECONDS:.2} CPU s, recorded on another machine"),
    }
    let times_cheaper = tensile.map_or(RECORDED_TENSILE_CPU_SECONDS, |cost| cost.cpu_seconds) / ours.cpu_seconds;
    let ms_per_kernel = 1000.0 * ours.cpu_seconds / *kernels as f64;
    let goals = [
        ("Tensile's CPU time / ours", times_cheaper, GOAL_TIMES_CHEAPER, times_cheaper >= GOAL_TIMES_CHEAPER),
        ("peak memory, MB", ours.peak_mb, GOAL_PEAK_MB, ours.peak_mb < GOAL_PEAK_MB),
        ("CPU ms per distinct kernel", ms_per_kernel, GOAL_MS_PER_KERNEL, ms_per_kernel <= GOAL_MS_PER_KERNEL),
    ];
    for (what, figure, goal, met) in goals {
        println!("{what:<27} {figure:>8.2}   goal {goal:<5} {}", if met { "met" } else { "MISSED" });
    }
    Ok(if goals.iter().all(|&(.., met)| met) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn show(who: &str, Cost { cpu_seconds, wall_seconds, peak_mb }: &Cost) {
    println!("{who:<8} {cpu_seconds:.2} CPU s, {wall_seconds:.2} s elapsed, {peak_mb:.0} MB");
}

/// Gathers the two sets in one folder, which is all that Tensile can be given.
fn copy_logic(scratch: &Path) -> Result<PathBuf> {
    let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/rocblas-logic");
    let found = Command::new(tool).stderr(Stdio::inherit()).output()?;
    if !found.status.success() {
        return Err("AMD's logic is not to be had".into());
    }
    let (source, logic) = (PathBuf::from(String::from_utf8(found.stdout)?.trim_end()), scratch.join("logic"));
    fs::create_dir(&logic)?;
    for set in SETS {
        for entry in fs::read_dir(source.join(set)).map_err(|error| format!("cannot read the set {set}: {error}"))? {
            let entry = entry?;
            fs::copy(entry.path(), logic.join(entry.file_name()))?;
        }
    }
    Ok(logic)
}

/// Also returns the number of distinct kernels.
fn run_taut(logic: &Path, scratch: &Path) -> Result<(Cost, u64)> {
    let (output, report) = (tempfile::tempdir_in(scratch)?, scratch.join("report.json"));
    let mut taut = Command::new(env!("CARGO_BIN_EXE_taut"));
    taut.arg("build").arg(logic).args(["--arch", ARCH, "--json", "-o"]).arg(output.path());
    let cost = measure(taut.stdout(fs::File::create(&report)?))?;
    let report: serde_json::Value = serde_json::from_slice(&fs::read(report)?)?;
    Ok((cost, report["targets"][0]["kernels"].as_u64().ok_or("the report has no count of kernels")?))
}

/// With the flags that rocBLAS's build passes by default.
fn run_tensile(program: &Path, logic: &Path, scratch: &Path) -> Result<Cost> {
    let output = scratch.join("tensile");
    let mut tensile = Command::new(program);
    tensile.args(["--merge-files", "--separate-architectures", "--lazy-library-loading", "--no-short-file-names"]);
    tensile.args(["--code-object-version=default", "--cxx-compiler=amdclang++", "--library-format=msgpack"]);
    let cost =
        measure(tensile.arg(format!("--architecture={ARCH}")).args([logic, &output]).arg("HIP").stdout(io::stderr()))?;
    let master = output.join("library").join(taut_catalog::master_file(ARCH));
    if master.exists() { Ok(cost) } else { Err(format!("{} wrote no {}", program.display(), master.display()).into()) }
}

fn measure(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let used = command.spawn().map_err(|error| format!("cannot start {command:?}: {error}"))?.wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?} ended with {}", used.status).into());
    }
    let cpu_seconds = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    Ok(Cost { cpu_seconds, wall_seconds: start.elapsed().as_secs_f64(), peak_mb: used.rusage.maxrss as f64 / 1e6 })
}
