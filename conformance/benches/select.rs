//! What it costs to open one of AMD's libraries and pick kernels from it: Taut's runtime against the real hosts.
//!
//!     cargo bench -p taut-conformance --bench select
//!
//! Each side runs in a process of its own, on the same sizes. The hosts' HIP loads and launches nothing, so that only
//! their own work is timed. It exits 1 if a goal is missed.

use std::env;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use taut_conformance::{Costs, Matmul, Release, Rocblas, Sysroot, driver, median_by, output_of};
use taut_gemm::ProblemType;
use taut_isa::Target;
use taut_runtime::{Gemm, Gpu, Library, Transpose, Type};

const RUNS: usize = 7;
const SIZES: usize = 1500;

/// The first is a large square. The rest are spread evenly over the logarithms.
fn sizes() -> Vec<[u32; 3]> {
    let rng = &mut SmallRng::seed_from_u64(0);
    let draw = |_| [(); 3].map(|()| 2_f64.powf(rng.random_range(1.0..14.0)) as u32);
    [[4096; 3]].into_iter().chain((0..SIZES).map(draw)).collect()
}

/// Our side, in its own process. rocBLAS gets SGEMM, and hipBLASLt f16 with A transposed.
fn ours(folder: &str, target: &str, is_lite: bool) -> Costs {
    let (sizes, mut library) = (sizes(), None);
    Costs::of(sizes, |[m, n, k]| {
        let start = Instant::now();
        let mut gemm = Gemm::new(if is_lite { Type::F16 } else { Type::F32 }, m, n, k);
        gemm.transpose_a = if is_lite { Transpose::Transposed } else { Transpose::None };
        let library = library.get_or_insert_with(|| Library::open(folder, &Gpu::named(target)).unwrap());
        std::hint::black_box(library.select(&gemm).unwrap().kernel());
        start.elapsed()
    })
}

fn main() -> ExitCode {
    if let [_, folder, target, host] = &env::args().collect::<Vec<_>>()[..] {
        println!("{}", serde_json::to_string(&ours(folder, target, host == "hipBLASLt")).unwrap());
        return ExitCode::SUCCESS;
    }
    let Some(sysroot) = Sysroot::with_part(Release::Rocm72, "hipblaslt") else { return ExitCode::from(2) };
    let folder = tempfile::tempdir().unwrap();
    let (source, hollow) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/hollow.c"), folder.path().join("hollow.so"));
    output_of(Command::new("cc").args(["-shared", "-fPIC", "-O2", "-o"]).args([&hollow, &source]));

    let sgemm = |sizes| serde_json::json!(taut_conformance::Gemm::new(ProblemType::all().next().unwrap(), sizes));
    let matmul =
        |[m, n, k]: [u32; 3]| serde_json::json!(Matmul::new(["f16", "f16", "f16", "f32"], [true, false], [m, n, k, 1]));
    let rocblas = (
        "rocBLAS",
        "gfx1030",
        sysroot.shipped_library(),
        ["time", "librocblas.so.5"],
        sizes().into_iter().map(sgemm).collect::<Vec<_>>(),
    );
    let hipblaslt = (
        "hipBLASLt",
        "gfx1200",
        sysroot.shipped_for("hipblaslt"),
        ["matmul-time", "libhipblaslt.so.1"],
        sizes().into_iter().map(matmul).collect(),
    );
    let mut is_met = true;
    for (host, target, library, words, calls) in [rocblas, hipblaslt] {
        let mut input = tempfile::tempfile().unwrap();
        calls.iter().for_each(|call| writeln!(input, "{call}").unwrap());
        let runs = [(); RUNS].map(|()| {
            input.rewind().unwrap();
            let mut theirs =
                Rocblas { sysroot: &sysroot, target: Target::named(target).unwrap(), library: &library }.command(&[]);
            theirs.arg(driver()).args(words).env("LD_PRELOAD", &hollow).stdin(input.try_clone().unwrap());
            let mut ours = Command::new(env::current_exe().unwrap());
            [ours.arg(&library).args([target, host]), &mut theirs]
                .map(|side| serde_json::from_str(&output_of(side)).unwrap())
        });
        println!("{host}, {target}");
        is_met &= compare("ms to open and pick", runs, |costs| costs.first_call_ms, Some(0.2));
        is_met &= compare("MB at the peak by then", runs, |costs| costs.peak_mb, Some(0.25));
        is_met &= compare("µs for a new size, median", runs, |costs| costs.median_us, Some(0.1));
        compare("µs for a new size, mean", runs, |costs| costs.mean_us, None);
    }
    ExitCode::from(u8::from(!is_met))
}

/// In the run with the median ratio.
fn compare(unit: &str, runs: [[Costs; 2]; RUNS], figure: fn(Costs) -> f64, goal: Option<f64>) -> bool {
    let [ours, theirs] = median_by(runs.map(|both| both.map(figure)), |[ours, theirs]| ours / theirs);
    let aim = goal.map_or_else(String::new, |goal| format!(", and the goal is {goal}"));
    println!("  {unit}: {ours:.2} against {theirs:.2}, which is {:.3} of it{aim}", ours / theirs);
    goal.is_none_or(|goal| ours / theirs <= goal)
}
