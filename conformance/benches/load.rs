//! The size of the built-in libraries, and the time that the real rocBLAS and hipBLASLt take to start on them, against AMD's.
//!
//!     cargo bench -p taut-conformance --bench load
//!
//! The time includes the loading of code objects by Taut's stand-in for HIP. It exits 1 if a goal is missed.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use taut_conformance::{
    Hipblaslt, Release, Rocblas, Sysroot, built_in_for, built_in_library, code_object_files, median_by,
};
use taut_isa::Target;

const RUNS: usize = 5;
const GOAL_SIZE_RATIO: f64 = 0.1;

fn main() -> ExitCode {
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return ExitCode::from(2) };
    let sysroot = &sysroot;
    let target = Target::named("gfx1100").unwrap();
    let (ours, amds) = (built_in_library(target), sysroot.shipped_library());
    let libraries = [ours.path(), &amds];
    let rocblas = [
        compare(
            "rocBLAS, gfx1100: MB uncompressed",
            libraries.map(|one| uncompressed_bytes(one, target) as f64 / 1e6),
            GOAL_SIZE_RATIO,
        ),
        compare(
            "ms to initialize",
            median(libraries, |library| Rocblas { sysroot, target, library }.initialize_seconds()),
            0.25,
        ),
    ];

    let target = Target::named("gfx1201").unwrap();
    let (ours, amds) = (built_in_for("hipblaslt", target), sysroot.shipped_for("hipblaslt"));
    let libraries = [ours.path(), &amds];
    let first_call = |library: &Path| Hipblaslt(Rocblas { sysroot, target, library }).first_call_seconds();
    let hipblaslt = [
        compare(
            "hipBLASLt, gfx1201: MB on disk",
            libraries.map(|one| stored_bytes(one, target) as f64 / 1e6),
            GOAL_SIZE_RATIO,
        ),
        compare("ms to the end of a first matmul", median(libraries, first_call), 0.5),
    ];
    ExitCode::from(u8::from([rocblas, hipblaslt].concat().contains(&false)))
}

/// The milliseconds of both libraries, in the run with the median ratio.
fn median(libraries: [&Path; 2], seconds: impl Fn(&Path) -> f64) -> [f64; 2] {
    median_by((0..RUNS).map(|_| libraries.map(|library| 1e3 * seconds(library))), |[ours, amds]| ours / amds)
}

fn compare(unit: &str, [ours, amds]: [f64; 2], goal: f64) -> bool {
    println!("{unit}: {ours:.1} against AMD's {amds:.1}, which is {:.3} of it, and the goal is {goal}", ours / amds);
    ours / amds <= goal
}

/// Of the files that are named for the target or for none.
fn stored_bytes(library: &Path, target: &Target) -> u64 {
    let is_used = |name: &str| name.contains(target.name) || !name.contains("gfx");
    let entries = library.read_dir().unwrap().map(Result::unwrap);
    entries
        .filter(|entry| is_used(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.metadata().unwrap().len())
        .sum()
}

/// Of the code objects and catalogs that are named for the target.
fn uncompressed_bytes(library: &Path, target: &Target) -> u64 {
    let code = code_object_files(library, target).into_iter();
    let code = code.map(|path| taut_object::extract(&fs::read(path).unwrap(), target).unwrap().len() as u64);
    let files = library.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let catalogs = files.filter(|path| path.to_string_lossy().ends_with(&format!("{}.dat", target.name)));
    code.chain(catalogs.map(|path| path.metadata().unwrap().len())).sum()
}
