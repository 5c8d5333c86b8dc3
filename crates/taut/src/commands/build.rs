//! `taut build`: writes a kernel library.

use std::io::{self, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use taut_build::{Plan, Report, Settings};
use taut_catalog::Release;
use taut_library::{Destination, Layout};

use super::Outcome;
use crate::progress::{Bar, HeldSignals};
use crate::{summary, targets};

#[derive(clap::Args)]
pub struct Arguments {
    /// AMD's logic files, or folders of them [default: the built-in recipe]
    logic: Vec<PathBuf>,
    /// The GPUs to build for: names such as gfx1201 joined by commas, `all`, or `native` for this machine's
    #[arg(long, value_name = "LIST", required = true)]
    arch: Vec<String>,
    /// The folder to write, which ROCBLAS_TENSILE_LIBPATH will name
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The library that will load it
    #[arg(long = "for", value_name = "HOST", default_value = "rocblas", ignore_case = true)]
    host: Host,
    /// The ROCm release that will load it
    #[arg(long, value_name = "RELEASE", default_value = "7.2")]
    rocm: Release,
    /// Where in DIR each target's files go
    #[arg(long, default_value = "flat", ignore_case = true)]
    layout: LayoutName,
    /// Build this target's logic for every GPU in --arch
    #[arg(long, value_name = "ARCH", requires = "logic")]
    from: Option<String>,
    /// The most threads to use [default: one for each CPU]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write into a folder that holds other files, and replace any of the same name
    #[arg(long)]
    force: bool,
    /// Fail if a solution would get another kernel than it asks for, or a logic file would be left out
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Host {
    Rocblas,
    /// Not supported yet
    Hipblaslt,
    /// Not supported yet
    Hipsparselt,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum LayoutName {
    /// In DIR itself
    Flat,
    /// In DIR/ARCH
    PerArch,
}

impl From<LayoutName> for Layout {
    fn from(name: LayoutName) -> Self {
        match name {
            LayoutName::Flat => Self::Flat,
            LayoutName::PerArch => Self::PerArch,
        }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    if arguments.host != Host::Rocblas {
        return Err("Taut cannot build for hipBLASLt or hipSPARSELt yet, only --for rocblas".into());
    }
    let targets = targets::parse_list(&arguments.arch.join(","))?;
    let destination = Destination::new(&arguments.output, arguments.layout.into(), arguments.force)?;
    let cpus = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let threads = arguments.jobs.map_or(cpus, |jobs| jobs.min(cpus));
    rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;

    let targets = targets.into_iter().map(Into::into).collect();
    let settings = Settings {
        logic: arguments.logic,
        targets,
        from: arguments.from,
        release: arguments.rocm,
        strict: arguments.strict,
    };
    let plan = Plan::new(settings, &Bar::new("Reading logic", None))?;
    let signals = HeldSignals::hold()?;
    let report = plan.write(&destination, &Bar::new("Building kernels", Some(&signals)));
    if matches!(report, Err(taut_build::Error::Interrupted)) {
        signals.deliver()?;
    }
    // The library is in place, so a report that cannot be printed does not fail the build.
    if let Err(error) = print(&report?, arguments.json)
        && error.kind() != ErrorKind::BrokenPipe
    {
        let _ = writeln!(io::stderr(), "warning: the library is built, but its report cannot be printed: {error}");
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: &Report, json: bool) -> io::Result<()> {
    let out = &mut io::stdout().lock();
    if json {
        serde_json::to_writer_pretty(&mut *out, report)?;
        writeln!(out)
    } else {
        summary::write(out, report)
    }
}
