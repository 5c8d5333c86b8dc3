//! The CPU time and peak memory of every command and of the runtime, beside an earlier build's. See docs/figures.md.
//!
//!     cargo bench -p taut-conformance --bench commands -- EARLIER/target/release [WORDS...]
//!
//! The earlier build is made with `cargo build --release -p taut -p taut-runtime --lib --bins --examples`.

mod cases;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use clap::Parser;
use taut_conformance::{Usage, in_repository, kernels_in, median_by, output_of, taut};

use self::cases::{CASES, with_inputs};

#[derive(Parser)]
struct Options {
    /// The folder in which cargo left the earlier build, by its full path
    earlier: PathBuf,
    /// Run only the cases that contain one of these
    words: Vec<String>,
    /// How many times the two builds take turns; the turn with the median ratio is reported
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// What one line took.
#[derive(Clone, Copy)]
struct Run {
    usage: Usage,
    /// How many it built, if it is a build.
    kernels: Option<u64>,
}

impl Run {
    /// The CPU time, which for a build is that of one kernel.
    fn cost(&self) -> f64 {
        self.usage.cpu_seconds / self.kernels.unwrap_or(1) as f64
    }
}

fn main() -> ExitCode {
    let Options { earlier, words, runs, .. } = Options::parse();
    let (scratch, present) =
        (tempfile::tempdir().unwrap(), Path::new(taut().get_program()).parent().unwrap().to_owned());
    let folder = scratch.path();
    compile_c_example(&present, &folder.join("gemm-in-c"));
    let is_wanted = |case: &&&[&str]| words.is_empty() || words.iter().any(|word| case.concat().contains(word));
    let compare_all = || {
        println!("| Command | CPU s before | Now | Ratio | MB before | Now |\n|---|---|---|---|---|---|");
        let mut has_failed = false;
        for case in CASES.iter().filter(is_wanted) {
            let turns = Vec::from_iter((0..runs).map(|_| [&earlier, &present].map(|build| run(case, build, folder))));
            for (at, line) in case.iter().enumerate() {
                let pairs = turns.iter().map(|[before, now]| Some((before[at], now[at]?))).collect::<Option<Vec<_>>>();
                has_failed |= pairs.is_none();
                println!("| `{}` | {} |", &line[2..], pairs.map_or("failed".into(), figures));
            }
        }
        u8::from(has_failed)
    };
    ExitCode::from(with_inputs(folder, compare_all).unwrap_or(2))
}

/// The program finds either build's library by `LD_LIBRARY_PATH`.
fn compile_c_example(build: &Path, program: &Path) {
    let runtime = in_repository("crates/taut-runtime");
    let mut cc = Command::new("cc");
    cc.arg(runtime.join("examples/gemm.c")).arg("-I").arg(runtime.join("include")).arg("-L").arg(build);
    output_of(cc.args(["-O2", "-ltaut_runtime", "-o"]).arg(program));
}

/// Runs a case's lines with one build. A line that ends with another status gives nothing: that build may lack its command.
fn run(case: &[&str], build: &Path, folder: &Path) -> Vec<Option<Run>> {
    let (out, report) = (folder.join("out"), folder.join("report"));
    let own = [build.to_owned(), build.join("examples"), folder.to_owned()];
    let path = env::join_paths(own.into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let run_line = |line: &&str| {
        let words = Vec::from_iter(line.split(' '));
        let mut command = Command::new(words[1]);
        command.args(&words[2..]).current_dir(folder).env("PATH", &path).env("LD_LIBRARY_PATH", build);
        command.stdout(fs::File::create(&report).unwrap()).stderr(Stdio::null());
        let (usage, status) = Usage::with_status(&mut command);
        (status.code() == words[0].parse().ok())
            .then(|| Run { usage, kernels: kernels_in(&fs::read(&report).unwrap()) })
    };
    fs::create_dir(&out).unwrap();
    let runs = case.iter().map(run_line).collect();
    fs::remove_dir_all(out).unwrap();
    runs
}

/// The cells of one row, from each turn's earlier and present run.
fn figures(pairs: Vec<(Option<Run>, Run)>) -> String {
    let ratio = |&(before, now): &(Option<Run>, Run)| now.cost() / before.map_or(1.0, |before| before.cost());
    let pair @ (before, now) = median_by(pairs, ratio);
    let cells = |Run { usage, .. }: Run| [format!("{:.2}", usage.cpu_seconds), format!("{:.0}", usage.peak_mb)];
    let ([old_seconds, old_mb], [seconds, mb]) = (before.map(cells).unwrap_or_default(), cells(now));
    let unit = if now.kernels.is_some() { " for each kernel" } else { "" };
    let ratio = before.map(|_| format!("{:.2}{unit}", ratio(&pair))).unwrap_or_default();
    [old_seconds, seconds, ratio, old_mb, mb].join(" | ")
}
