//! `taut bench`: times a library's kernels on this machine's GPU.

use std::path::PathBuf;
use std::process::ExitCode;

use taut_tune::Protocol;

use super::Outcome;
use crate::gpu::GpuOptions;
use crate::print;
use crate::problems::ProblemOptions;
use crate::progress::Bar;

#[derive(clap::Args)]
#[command(
    after_help = "With no sizes and no file, it takes 60 shapes of real models, or those of the given type and transposes."
)]
pub struct Arguments {
    /// The library's folder, as ROCBLAS_TENSILE_LIBPATH or its like would name it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Another library to time beside it, such as AMD's
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    #[command(flatten)]
    problems: ProblemOptions,
    #[command(flatten)]
    timing: TimingOptions,
    #[command(flatten)]
    gpu: GpuOptions,
    /// Print the report as JSON, with the kernels' names
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct TimingOptions {
    /// The samples that each median is taken over [default: 9]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    samples: Option<u16>,
    /// The MiB of copies that the operands rotate through; with 0 they stay in the caches [default: 512]
    #[arg(long, value_name = "MIB")]
    rotate: Option<u32>,
}

impl TimingOptions {
    pub fn on(&self, device: &taut_device::About) -> Protocol {
        let usual = Protocol::suiting(device);
        let rotation_bytes = self.rotate.map_or(usual.rotation_bytes, |mebibytes| u64::from(mebibytes) << 20);
        Protocol { samples: self.samples.map_or(usual.samples, usize::from), rotation_bytes, ..usual }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (problems, device) = (arguments.problems.or_real_shapes()?, arguments.gpu.start()?);
    let folders: Vec<_> = [&*arguments.folder].into_iter().chain(arguments.against.as_deref()).collect();
    let protocol = arguments.timing.on(device.about());
    let report = taut_tune::bench(
        &folders,
        &problems,
        protocol,
        (device, &|| arguments.gpu.start()),
        &Bar::new("Timing", None),
    )?;
    print::report(&report, arguments.json)?;
    Ok(if report.is_whole() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
