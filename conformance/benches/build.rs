//! What it costs to build AMD's logic: for gfx1100, for every GPU at once, and ten times over. See docs/figures.md.
//!
//!     cargo bench -p taut-conformance --bench build [-- --tensile PATH/TO/TensileCreateLibrary] [--sets FOLDER]
//!
//! It exits 1 if a goal is missed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use clap::Parser;
use taut_conformance::{Usage, amd_logic, bytes_in, kernels_in, median_by, taut};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ARCH: &str = "gfx1100";
const LITE_ARCHS: &str = "gfx90a,gfx1100,gfx1201";
const SETS: [&str; 2] = ["navi31", "hip"];
/// Tensile of March 2025 with clang 22, on a machine where PyYAML's C loader reads the hip set in 2.1 s.
const RECORDED_TENSILE_CPU_SECONDS: f64 = 2765.0;
const TIMES_THE_LOGIC: u32 = 10;

#[derive(Parser)]
struct Options {
    /// A TensileCreateLibrary to time on the same files, in place of the recorded figure
    #[arg(long, value_name = "PATH")]
    tensile: Option<PathBuf>,
    /// The logic to build all at once [default: all of rocBLAS 6.4's]
    #[arg(long, value_name = "FOLDER")]
    sets: Option<PathBuf>,
    /// The targets to build it for
    #[arg(long, value_name = "LIST", default_value = "gfx906,gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1102")]
    arch: String,
    /// How many times to build; the run with the median CPU time is reported
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Build {
    cost: Usage,
    kernels: u64,
    /// Written, and neither in the library nor in the report.
    stray_bytes: u64,
}

impl Build {
    fn ms_per_kernel(&self) -> f64 {
        1000.0 * self.cost.cpu_seconds / self.kernels as f64
    }
}

enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

fn main() -> ExitCode {
    compare(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn compare(options: &Options) -> Result<ExitCode> {
    use Goal::*;
    let (scratch, source) = (tempfile::tempdir()?, amd_logic().ok_or("AMD's logic is not to be had")?);
    let scratch = scratch.path();
    let median = |source: &[&OsStr], arch: &str| -> Result<Build> {
        let runs: Vec<_> = (0..options.runs).map(|_| run_taut(source, arch, scratch)).collect::<Result<_>>()?;
        Ok(median_by(runs, |run| run.cost.cpu_seconds))
    };
    let from_logic = |what: &str, logic: &Path, arch| -> Result<Build> {
        let build = median(&[logic.as_os_str()], arch)?;
        println!("{what}, {} MB of logic, {} kernels: {}", bytes_in(logic) / 1_000_000, build.kernels, build.cost);
        Ok(build)
    };
    let logic = gather(&source, scratch)?;
    let one = from_logic(&format!("{} for {ARCH}", SETS.join(" + ")), &logic, ARCH)?;
    let all = from_logic("all sets", options.sets.as_ref().unwrap_or(&source), &options.arch)?;
    let once = from_logic(SETS[0], &repeat(&source, 1, scratch)?, ARCH)?;
    let tenfold = from_logic("ten times that", &repeat(&source, TIMES_THE_LOGIC, scratch)?, ARCH)?;

    let built_in = |host: &OsStr, arch| -> Result<Build> {
        let build = median(&["--for".as_ref(), host], arch)?;
        println!("built in for {} and {arch}, {} kernels: {}", host.display(), build.kernels, build.cost);
        Ok(build)
    };
    let classic = built_in("rocblas".as_ref(), LITE_ARCHS)?;
    let lite = built_in("hipblaslt".as_ref(), LITE_ARCHS)?;

    let tensile = options.tensile.as_deref().map(|program| run_tensile(program, &logic, scratch)).transpose()?;
    match &tensile {
        Some(cost) => println!("Tensile: {cost}"),
        None => println!("Tensile: {RECORDED_TENSILE_CPU_SECONDS:.2} CPU s, recorded on another machine"),
    }
    let tensile_seconds = tensile.map_or(RECORDED_TENSILE_CPU_SECONDS, |cost| cost.cpu_seconds);
    let goals = [
        ("Tensile's CPU time / ours", tensile_seconds / one.cost.cpu_seconds, AtLeast(1000.0)),
        ("peak memory, MB", one.cost.peak_mb, AtMost(200.0)),
        ("CPU ms per distinct kernel", one.ms_per_kernel(), AtMost(1.0)),
        ("all sets: CPU ms per distinct kernel", all.ms_per_kernel(), AtMost(1.0)),
        ("all sets: that / gfx1100's", all.ms_per_kernel() / one.ms_per_kernel(), AtMost(1.0)),
        ("all sets: peak memory, MB", all.cost.peak_mb, AtMost(500.0)),
        ("all sets: other bytes written", all.stray_bytes as f64, AtMost(0.0)),
        ("CPU time for ten times / for once", tenfold.cost.cpu_seconds / once.cost.cpu_seconds, AtMost(11.0)),
        ("memory for ten times / for once", tenfold.cost.peak_mb / once.cost.peak_mb, AtMost(11.0)),
        ("hipBLASLt: CPU per kernel / rocBLAS's", lite.ms_per_kernel() / classic.ms_per_kernel(), AtMost(2.0)),
        ("hipBLASLt: peak memory, MB", lite.cost.peak_mb, AtMost(500.0)),
    ];
    let met = goals.map(|(what, figure, goal)| {
        let (bound, is_met) = match goal {
            AtLeast(bound) => (bound, figure >= bound),
            AtMost(bound) => (bound, figure <= bound),
        };
        println!("{what:<37} {figure:>8.2}   goal {bound:<5} {}", if is_met { "met" } else { "MISSED" });
        is_met
    });
    Ok(if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn files_of(source: &Path, set: &str) -> Result<Vec<fs::DirEntry>> {
    let entries = fs::read_dir(source.join(set)).and_then(Iterator::collect);
    Ok(entries.map_err(|error| format!("cannot read the set {set}: {error}"))?)
}

/// Puts the two sets in one folder, which is all that Tensile can be given.
fn gather(source: &Path, scratch: &Path) -> Result<PathBuf> {
    let logic = scratch.join("logic");
    fs::create_dir(&logic)?;
    for set in SETS {
        for entry in files_of(source, set)? {
            fs::copy(entry.path(), logic.join(entry.file_name()))?;
        }
    }
    Ok(logic)
}

/// Copies of the tuned set, each for another count of compute units, so that none shares a table or a kernel's place.
fn repeat(source: &Path, copies: u32, scratch: &Path) -> Result<PathBuf> {
    let logic = scratch.join(format!("times-{copies}"));
    fs::create_dir(&logic)?;
    for entry in files_of(source, SETS[0])? {
        let text = fs::read_to_string(entry.path())?;
        let (head, rest) = text.split_once(&format!("\n- {ARCH}\n")).ok_or("a logic file names no architecture")?;
        for count in 1..=copies {
            let name = format!("{count}-{}", entry.file_name().display());
            fs::write(logic.join(name), format!("{head}\n- {{Architecture: {ARCH}, CUCount: {count}}}\n{rest}"))?;
        }
    }
    Ok(logic)
}

fn run_taut(source: &[&OsStr], arch: &str, scratch: &Path) -> Result<Build> {
    let (output, report) = (tempfile::tempdir_in(scratch)?, scratch.join("report.json"));
    let mut taut = taut();
    taut.arg("build").args(source).args(["--arch", arch, "--json", "-o"]).arg(output.path());
    let written_before = written_bytes()?;
    let cost = Usage::of(taut.stdout(fs::File::create(&report)?), 0);
    let stray_bytes = (written_bytes()? - written_before).abs_diff(bytes_in(output.path()) + bytes_in(&report));
    Ok(Build {
        cost,
        kernels: kernels_in(&fs::read(report)?).ok_or("the report has no count of kernels")?,
        stray_bytes,
    })
}

/// With the flags that rocBLAS's build passes by default.
fn run_tensile(program: &Path, logic: &Path, scratch: &Path) -> Result<Usage> {
    let output = scratch.join("tensile");
    let mut tensile = Command::new(program);
    tensile.args(["--merge-files", "--separate-architectures", "--lazy-library-loading", "--no-short-file-names"]);
    tensile.args(["--code-object-version=default", "--cxx-compiler=amdclang++", "--library-format=msgpack"]);
    tensile.arg(format!("--architecture={ARCH}")).args([logic, &output]).arg("HIP");
    let cost = Usage::of(tensile.stdout(io::stderr()), 0);
    let master = output.join("library").join(taut_catalog::master_file(ARCH));
    if master.exists() { Ok(cost) } else { Err(format!("{} wrote no {}", program.display(), master.display()).into()) }
}

/// By this process and the children that it has waited for, to any file or pipe. Only Linux counts it.
fn written_bytes() -> Result<u64> {
    let counts = fs::read_to_string("/proc/self/io").map_err(|error| format!("cannot read /proc/self/io: {error}"))?;
    Ok(counts.lines().find_map(|line| line.strip_prefix("wchar: ")).ok_or("Linux gave no count of bytes")?.parse()?)
}
