//! `taut check`: runs a library's kernels on the strict emulator or on a GPU, against a reference.

use std::env::consts;
use std::error::Error;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use taut_check::{DeviceReport, Finding, Plan, Report, Selection, TargetReport};
use taut_library::{Progress, printable};

use super::Outcome;
use crate::gpu::{self, GpuOptions};
use crate::progress::Bar;
use crate::{print, shell, targets};

/// For each target. The JSON report has every one.
const MAX_FINDINGS: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("gpu", |option| option.requires("device")), mut_arg("time_limit", |option| option.requires("device")))]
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
    /// Run them on this machine's GPU, the smallest cases first, in a process of their own
    #[arg(long)]
    device: bool,
    #[command(flatten)]
    gpu: GpuOptions,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let targets = targets::parse_filter(&arguments.arch)?;
    let selection =
        Selection { targets: targets.as_deref(), sample: arguments.sample, kernel: arguments.kernel.as_deref() };
    let mut report = check(&arguments, selection)?;

    let folder = path::absolute(&arguments.folder)?;
    let place = |arch: &str| {
        if arguments.device { format!("--device --gpu {}", arguments.gpu.gpu) } else { format!("--arch {arch}") }
    };
    for TargetReport { arch, findings, .. } in &mut report.targets {
        findings.iter_mut().for_each(|finding| finding.reproduce = reproduction(&folder, &place(arch), finding));
    }
    print::report_with(&report, arguments.json, |out| in_words(out, &report))?;
    Ok(if report.is_clean() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(arguments: &Arguments, selection: Selection) -> Result<Report, Box<dyn Error>> {
    let bar = Bar::new("Checking kernels", None);
    let begin = |selection| Plan::new(&arguments.folder, selection).inspect(|plan| bar.begin(plan.kernels()));
    if !arguments.device {
        return Ok(begin(selection)?.run(&|| _ = bar.advance()));
    }
    let device = arguments.gpu.start()?;
    let own = [gpu::target_of(device.about(), selection.targets)?];
    let plan = begin(Selection { targets: Some(&own), ..selection })?;
    Ok(plan.run_on(device, &|| arguments.gpu.start(), &|| _ = bar.advance()))
}

/// `None` if the folder or the name cannot be written as text in a command.
fn reproduction(folder: &Path, place: &str, finding: &Finding) -> Option<String> {
    // Every catalog is read whatever the sample.
    let (option, value) = finding.kernel.as_ref().map_or(("--sample", "1"), |name| ("--kernel", name));
    let quote = |word: &str| String::from_utf8(shell::quote(word.as_ref()).ok()?).ok();
    Some(format!("taut check {} {place} {option}={}", quote(folder.to_str()?)?, quote(value)?))
}

fn in_words(out: &mut impl Write, report: &Report) -> io::Result<()> {
    if let Some(DeviceReport { about, .. }) = &report.device {
        writeln!(out, "Taut {} on {} {}", env!("CARGO_PKG_VERSION"), consts::OS, consts::ARCH)?;
        writeln!(out, "{}\n", printable(&about.to_string()))?;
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
    if let Some(DeviceReport { stopped, .. }) = report.device.as_ref().filter(|_| !report.is_clean()) {
        stopped.iter().try_for_each(|why| writeln!(out, "The check stopped early: {why}."))?;
        writeln!(out, "Please paste all of this into a bug report.")?;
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
