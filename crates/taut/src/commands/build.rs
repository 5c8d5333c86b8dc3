//! `taut build`: writes a kernel library.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use taut_build::{Format, Plan, Settings};
use taut_catalog::{Abi, Release};
use taut_gemm::Host;
use taut_library::{Destination, Layout, Library};
use taut_logic::results::Results;
use taut_support::shown;

use super::derived::files_of;
use crate::outcome::Outcome;
use crate::progress::{Bar, interruptibly, limit_threads};
use crate::{print, summary, targets};

#[derive(clap::Args)]
pub struct Arguments {
    /// AMD's logic files and the results of `taut tune`, or folders of them [default: the built-in recipe]
    logic: Vec<PathBuf>,
    /// The GPUs to build for: names such as gfx1201, gfx90a:xnack- or gfx11-generic joined by commas, `all`, or `native` for this machine's [with --over, default: those of the results]
    #[arg(long, value_name = "LIST", required_unless_present = "over")]
    arch: Vec<String>,
    /// The folder to write, which ROCBLAS_TENSILE_LIBPATH or its like will name
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write a copy of this library, such as AMD's, with the results of `taut tune` in front
    #[arg(long, value_name = "DIR", requires = "logic", conflicts_with = "layout")]
    over: Option<PathBuf>,
    /// The library that will load it [default: the one that the logic is for, or else rocblas]
    #[arg(long = "for", value_name = "HOST", value_parser = targets::host_parser(), ignore_case = true)]
    host: Option<Host>,
    /// The ROCm release that will load it, from 5.5 on [default: 7.2, or the one that --over's catalogs are for]
    #[arg(long, value_name = "RELEASE")]
    rocm: Option<Release>,
    /// Where in DIR each target's files go
    #[arg(long, default_value = "flat", ignore_case = true)]
    layout: LayoutName,
    /// Build this target's logic for every GPU in --arch
    #[arg(long, value_name = "ARCH", requires = "logic")]
    from: Option<String>,
    /// The most threads to use [default: one for each CPU]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write among the files in DIR, and replace only those of the GPUs that are built
    #[arg(long)]
    force: bool,
    /// Fail if a solution would get another kernel than it asks for, or a logic file would be left out
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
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
    if let Some(base) = &arguments.over {
        return lay_over(&Library::open(base)?, &arguments);
    }
    let mut targets = targets::parse_buildable(&arguments.arch.join(","), arguments.strict)?;
    if let Some(host) = arguments.host
        && targets::has_all(&arguments.arch.join(","))
    {
        targets.retain(|id| Abi::usual(host).serves(id.target));
    }
    let destination = Destination::new(&arguments.output, arguments.layout.into(), arguments.force)?;
    let logic = taut_build::find_logic(&arguments.logic)?;
    let destination = destination.sparing(logic.iter().collect());
    limit_threads(arguments.jobs)?;
    let Arguments { from, host, rocm, strict, .. } = arguments;
    let release = rocm.unwrap_or_default();
    // With no release named, a library for rocBLAS must serve ROCm 6.1 too. All the hosts of a release share one HIP.
    let compressed = rocm.is_some_and(|release| Abi::of(Host::Rocblas, release).inflates_bundles).then_some(true);
    let format = Format { compressed, ..Format::default() };
    let settings = Settings { logic, targets, from, host, release, strict, format, ..Settings::default() };
    let plan = Plan::new(settings, &Bar::new("Reading logic", None))?;
    let report = interruptibly("Building kernels", |progress| plan.write(&destination, progress))?;
    print::receipt(print::report_with(&report, arguments.json, |out| summary::write(out, &report)));
    Ok(ExitCode::SUCCESS)
}

fn lay_over(base: &Library, arguments: &Arguments) -> Outcome {
    let (host, logic) = (base.host(), taut_build::find_logic(&arguments.logic)?);
    base.choose(None)?;
    if let Some(other) = arguments.host.filter(|&asked| asked != host) {
        return Err(format!("{} is for {host}, and not for {other}; see --for", shown(base.root())).into());
    }
    let names = match arguments.arch.join(",") {
        list if targets::has_all(&list) => {
            Vec::from_iter(base.emulated_targets(None)?.iter().map(|one| one.name)).join(",")
        }
        list if list.is_empty() => {
            let tuned = logic.iter().map(|file| Results::read(file).map(|results| results.architecture));
            tuned.collect::<Result<Vec<_>, _>>()?.join(",")
        }
        list => list,
    };
    let targets = targets::parse_buildable(&names, arguments.strict)?;
    let inputs = files_of(base).chain(logic.iter().cloned()).collect();
    let destination = Destination::new(&arguments.output, base.layout(), arguments.force)?.sparing(inputs);
    limit_threads(arguments.jobs)?;
    let release = arguments.rocm.map_or_else(|| taut_build::release_of(base), Ok)?;
    let (from, strict) = (arguments.from.clone(), arguments.strict);
    let settings = Settings { logic, targets, from, host: Some(host), release, strict, ..Settings::default() };
    let plan = Plan::new(settings, &())?;
    let report = interruptibly("Copying", |progress| plan.write_over((base, arguments.rocm), &destination, progress))?;
    print::receipt(print::report_with(&report, arguments.json, |out| summary::write(out, &report)));
    Ok(ExitCode::SUCCESS)
}
