//! `taut analyze`: the kernels that a library picks for some sizes, and their modelled time.

use std::path::PathBuf;
use std::process::ExitCode;

use taut_analyze::{PageFile, Request};

use super::Outcome;
use crate::gpu::ModelOptions;
use crate::problems::ProblemOptions;
use crate::progress::Bar;
use crate::{print, targets};

#[derive(clap::Args)]
#[command(
    after_help = "With no sizes and no file, it takes 60 shapes of real models, or those of the given type and transposes."
)]
pub struct Arguments {
    /// The library's folder, as ROCBLAS_TENSILE_LIBPATH or its like would name it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Another library to compare it with, such as AMD's
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// The GPUs to model: names such as gfx1201 joined by commas, `all`, or `native` [default: all in DIR]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    #[command(flatten)]
    problems: ProblemOptions,
    #[command(flatten)]
    model: ModelOptions,
    /// Also write a page with heat maps over M and N, a roofline and the table
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the report as JSON, with the kernels' names and where their time goes
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (targets, problems) = (targets::parse_filter(&arguments.arch)?, arguments.problems.or_real_shapes()?);
    let page = arguments.html.as_deref().map(PageFile::new).transpose()?;
    let request = Request {
        library: &arguments.folder,
        against: arguments.against.as_deref(),
        targets: targets.as_deref(),
        problems: &problems,
        model: &|target| arguments.model.of(target),
        with_maps: page.is_some(),
    };
    let report = taut_analyze::analyze(request, &Bar::new("Modelling", None))?;
    page.map(|page| page.write(&report)).transpose()?;
    print::report(&report, arguments.json)?;
    Ok(if report.is_whole() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
