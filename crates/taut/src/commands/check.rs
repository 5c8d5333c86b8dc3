//! `taut check`: runs a library's kernels on the strict emulator, against a reference.

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use taut_check::{Finding, Plan, Report, Selection, TargetReport};
use taut_library::Progress;

use super::Outcome;
use crate::progress::Bar;
use crate::{shell, targets};

/// For each target. The JSON report has every one.
const MAX_FINDINGS: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The library's folder, as ROCBLAS_TENSILE_LIBPATH or its like would name it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The GPUs to check for: names such as gfx1201 joined by commas, `all`, or `native` [default: all in DIR]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// Run only N kernels for each GPU, spread evenly and the same every time
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Run only the kernel of this name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let targets = targets::parse_filter(&arguments.arch)?;
    let selection =
        Selection { targets: targets.as_deref(), sample: arguments.sample, kernel: arguments.kernel.as_deref() };
    let mut report = check(Plan::new(&arguments.folder, selection)?);

    let folder = path::absolute(&arguments.folder)?;
    for TargetReport { arch, findings, .. } in &mut report.targets {
        findings.iter_mut().for_each(|finding| finding.reproduce = reproduction(&folder, arch, finding));
    }
    match print(&mut io::stdout().lock(), &report, arguments.json) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print the report: {error}").into()),
        _ => Ok(if report.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
    }
}

fn check(plan: Plan) -> Report {
    let bar = Bar::new("Checking kernels", None);
    bar.begin(plan.kernels());
    plan.run(&|| _ = bar.advance())
}

/// `None` if the folder or the name cannot be written as text in a command.
fn reproduction(folder: &Path, arch: &str, finding: &Finding) -> Option<String> {
    // Every catalog is read whatever the sample.
    let (option, value) = finding.kernel.as_ref().map_or(("--sample", "1"), |name| ("--kernel", name));
    let quote = |word: &str| String::from_utf8(shell::quote(word.as_ref()).ok()?).ok();
    Some(format!("taut check {} --arch {arch} {option}={}", quote(folder.to_str()?)?, quote(value)?))
}

fn print(out: &mut impl Write, report: &Report, json: bool) -> io::Result<()> {
    if json {
        serde_json::to_writer_pretty(&mut *out, report)?;
        return writeln!(out);
    }
    for TargetReport { arch, findings, .. } in &report.targets {
        findings.iter().take(MAX_FINDINGS).try_for_each(|finding| print_finding(out, finding))?;
        if findings.len() > MAX_FINDINGS {
            writeln!(out, "and {} more for {arch}, which --json lists\n", findings.len() - MAX_FINDINGS)?;
        }
    }
    report.targets.iter().try_for_each(|target| print_totals(out, target))?;
    if !report.skipped_targets.is_empty() {
        writeln!(out, "skipped, as Taut cannot emulate them: {}", report.skipped_targets.join(", "))?;
    }
    Ok(())
}

fn print_finding(out: &mut impl Write, Finding { file, kernel, case, cause, reproduce }: &Finding) -> io::Result<()> {
    writeln!(out, "fault: {}: {cause}", file.display())?;
    let unnamed = kernel.as_ref().filter(|name| !cause.contains(*name));
    for (label, text) in [("in kernel", unnamed), ("with", case.as_ref()), ("to reproduce:", reproduce.as_ref())] {
        text.map_or(Ok(()), |text| writeln!(out, "  {label} {text}"))?;
    }
    writeln!(out)
}

fn print_totals(out: &mut impl Write, target: &TargetReport) -> io::Result<()> {
    let TargetReport {
        arch,
        kernels,
        passed,
        failed,
        side_kernels,
        side_kernels_passed,
        cases,
        skipped,
        errata,
        findings,
    } = target;
    let verdict = if findings.is_empty() { "ok" } else { "FAILED" };
    writeln!(
        out,
        "{arch}: {verdict}. Of {kernels} kernels, {passed} passed and {failed} failed; {cases} cases were right"
    )?;
    if *side_kernels > 0 {
        writeln!(out, "  and {side_kernels_passed} of its {side_kernels} ExtOps and transforms passed")?;
    }
    skipped.iter().try_for_each(|(reason, count)| writeln!(out, "  {count} more skipped: {reason}"))?;
    errata
        .iter()
        .try_for_each(|(rule, count)| writeln!(out, "  {count} of Tensile's kernels ignore an erratum: {rule}"))
}
