//! How time and memory grow when an input is ten times its usual size. See docs/figures.md.
//!
//!     cargo bench -p taut-conformance --bench growth
//!
//! It exits 1 if either grows faster than the input.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use taut_conformance::{Usage, bytes_in, in_repository, median_by};
use taut_isa::Target;
use tempfile::TempDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What two runs of the same command can differ by.
const NOISE: f64 = 1.1;
const RUNS: usize = 7;

/// Makes `input` in a folder, so many times the usual size.
type Maker = fn(&Path, usize) -> Result<()>;

/// Each with the command that reads it, and the status that it ends with.
const CASES: [(&str, Maker, &str, i32); 11] = [
    ("A CSV file of 5,000 problems", table, "select library --problems input", 0),
    ("A log of 100,000 calls", calls, "select library --problems input", 0),
    ("A paste of 20,000 lines", paste, "doctor input", 1),
    ("An app of 10,000 files", app, "doctor input --arch gfx1030", 1),
    ("A library for 3 targets", library, "verify input", 0),
    ("The same", library, "inspect input", 0),
    ("The same", library, "diff input input", 0),
    ("The same", library, "doctor input", 0),
    ("The same", library, "prune input --arch all -o out", 0),
    ("The same", library, "pack input --format tar -o out/all.tar.gz", 0),
    ("Its tarball", tarball, "verify input", 0),
];

fn main() -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for (what, make, line, expected) in CASES {
        let [(small, few), (big, many)] = [prepare(make, 1)?, prepare(make, 10)?];
        // They take turns, so that a drift in the machine's speed meets both alike.
        let pair = |_| (taut(small.path(), line, expected), taut(big.path(), line, expected));
        let (usual, large) = median_by((0..RUNS).map(pair), |(usual, large)| large.cpu_seconds / usual.cpu_seconds);
        let [input, time, memory] = [many / few, large.cpu_seconds / usual.cpu_seconds, large.peak_mb / usual.peak_mb];
        let is_met = time.max(memory) <= NOISE * input;
        println!("{what}, {line}\n  {usual}; then {large}");
        println!(
            "  input x{input:.1}, time x{time:.1}, memory x{memory:.1}: {}",
            if is_met { "met" } else { "MISSED" }
        );
        if !is_met {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// A folder with the input and a library, and the input's bytes.
fn prepare(make: Maker, times: usize) -> Result<(TempDir, f64)> {
    let folder = TempDir::new()?;
    taut(folder.path(), "build --arch gfx1100 -o library", 0);
    make(folder.path(), times)?;
    let bytes = bytes_in(&folder.path().join("input"));
    Ok((folder, bytes as f64))
}

/// What the command writes to `out` is removed.
fn taut(folder: &Path, line: &str, status: i32) -> Usage {
    let mut taut = taut_conformance::taut();
    let usage = Usage::of(taut.args(line.split(' ')).current_dir(folder).stdout(Stdio::null()), status);
    _ = fs::remove_dir_all(folder.join("out"));
    usage
}

/// Line by line, since a child's peak memory counts from its parent's.
fn write_lines(folder: &Path, count: usize, line: impl Fn(usize) -> String) -> Result<()> {
    let mut file = BufWriter::new(File::create(folder.join("input"))?);
    (0..count).try_for_each(|index| writeln!(file, "{}", line(index)))?;
    Ok(file.flush()?)
}

/// Each differs from all the others.
fn size(index: usize) -> [usize; 3] {
    [1000 + index % 250 * 17, 1000 + index / 250 * 13, 1024]
}

fn table(folder: &Path, times: usize) -> Result<()> {
    write_lines(folder, 5_000 * times, |index| match (index, size(index)) {
        (0, _) => "m,n,k".into(),
        (_, [m, n, k]) => format!("{m},{n},{k}"),
    })
}

fn calls(folder: &Path, times: usize) -> Result<()> {
    write_lines(folder, 100_000 * times, |index| {
        let [m, n, k] = size(index % (1000 * times));
        format!("./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m {m} -n {n} -k {k}")
    })
}

fn paste(folder: &Path, times: usize) -> Result<()> {
    write_lines(folder, 20_000 * times, |index| match index % 100 {
        0 => format!("rocBLAS error: Cannot read /{index:06}/TensileLibrary.dat: No error for GPU arch : gfx1034"),
        1..10 => format!("/app/rocblas/library/TensileLibrary_Type_{index:06}_gfx1030.dat"),
        _ => format!("time=2025-03-01T10:00:00Z level=INFO source=server.go:624 msg=\"loading tensor {index:06}\""),
    })
}

fn app(folder: &Path, times: usize) -> Result<()> {
    for package in 0..100 * times {
        let package = folder.join(format!("input/package{package}"));
        fs::create_dir_all(&package)?;
        (0..100).try_for_each(|module| fs::write(package.join(format!("{module}.py")), [b'#'; 1000]))?;
    }
    let logic = in_repository("crates/taut-logic/tests/list.yaml");
    fs::copy(logic, folder.join("logic.yaml"))?;
    taut(folder, "build logic.yaml --arch gfx1100 -o input/rocblas/library", 0);
    Ok(())
}

fn library(folder: &Path, times: usize) -> Result<()> {
    let gpus = Target::all().iter().map(|target| target.name).take(30);
    let chosen: Vec<_> = gpus.step_by(10 / times).collect();
    taut(folder, &format!("build --arch {} -o input", chosen.join(",")), 0);
    Ok(())
}

fn tarball(folder: &Path, times: usize) -> Result<()> {
    library(folder, times)?;
    fs::rename(folder.join("input"), folder.join("plain"))?;
    Usage::of(Command::new("tar").args(["-czf", "input", "plain"]).current_dir(folder), 0);
    Ok(())
}
