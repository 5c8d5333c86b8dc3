//! How much faster llama.cpp runs under this `taut` than under an earlier one, in one run.
//!
//!     cargo bench -p taut-conformance --bench apps -- EARLIER_TAUT
//!
//! The two take turns. It exits 1 if either gives other tokens than the CPU.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use taut_conformance::{Ggml, Usage, built_in_library, median_by, output_of, taut};
use taut_isa::Target;

/// The emulator was profiled on the first two.
const CASES: [(&str, &str); 4] = [("gfx1030", "f16"), ("gfx1100", "Q4_K_M"), ("gfx1100", "f16"), ("gfx906", "Q4_K_M")];
const RUNS: usize = 3;

fn main() -> ExitCode {
    let Some(earlier) = std::env::args().skip(1).find(|word| word != "--bench") else {
        eprintln!("name an earlier taut, by its full path");
        return ExitCode::from(2);
    };
    let Some(ggml) = Ggml::find("llama") else { return ExitCode::from(2) };
    println!("SmolLM2-135M, four tokens after 21, the median of {RUNS} runs");
    for (name, kind) in CASES {
        let Some(words) = Ggml::completion(kind) else { return ExitCode::from(2) };
        let (expected, library) =
            (output_of(ggml.on_cpu().args(&words)), built_in_library(Target::named(name).unwrap()));
        let measure = |taut: &Path| {
            let mut command = Command::new(taut);
            command.args(["run", "--arch", name, "--library"]).arg(library.path()).arg("--");
            measure(ggml.on_gpu(&mut command).arg(ggml.sysroot.launcher()).args(&words), &expected)
        };
        let runs = [(); RUNS].map(|()| measure(earlier.as_ref()).zip(measure(taut().get_program().as_ref())));
        let Some(runs) = runs.into_iter().collect::<Option<Vec<_>>>() else { return ExitCode::FAILURE };
        print!("{name} {kind}:");
        for (index, unit) in ["CPU s", "s", "MB"].into_iter().enumerate() {
            let figures = runs.iter().map(|(before, now)| (before[index], now[index]));
            let (before, now) = median_by(figures, |(before, now)| before / now);
            print!("  {before:.1} to {now:.1} {unit} ({:.2} times)", before / now);
        }
        println!();
    }
    ExitCode::SUCCESS
}

/// The CPU seconds, the seconds and the peak megabytes of a run that prints what is expected.
fn measure(command: &mut Command, expected: &str) -> Option<[f64; 3]> {
    let printed = tempfile::NamedTempFile::new().unwrap();
    let usage =
        Usage::with_status(command.stdin(Stdio::null()).stdout(printed.reopen().unwrap()).stderr(Stdio::null())).0;
    let text = fs::read_to_string(printed).unwrap();
    if text != expected {
        eprintln!("{command:?} printed `{text}`, not `{expected}`");
        return None;
    }
    Some([usage.cpu_seconds, usage.wall_seconds, usage.peak_mb])
}
