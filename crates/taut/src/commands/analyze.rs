//! `taut analyze`: the kernels that a library picks for some sizes, and their modelled time.

use std::path::PathBuf;
use std::process::ExitCode;

use taut_analyze::{Kind, PageFile, Problem, Request};
use taut_catalog::{Precision, Sizes, Transpose};

use super::Outcome;
use crate::progress::Bar;
use crate::{print, targets};

#[derive(clap::Args)]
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
    /// A size, or several joined by commas [default: 60 shapes of real models]
    #[arg(long, value_name = "MxNxK[xBATCH]", value_delimiter = ',', value_parser = taut_analyze::parse_sizes)]
    size: Vec<Sizes>,
    /// A CSV file of problems, with the columns m, n and k, and if need be batch, type, trans_a, trans_b and more
    #[arg(long, value_name = "FILE")]
    problems: Option<PathBuf>,
    /// The type of sizes that give none: s (the default), d, c, z, h, hpa, hss, bf16, bss, i8 or f8. With no sizes, it
    /// keeps the shapes of that type
    #[arg(long = "type", value_name = "TYPE", value_parser = taut_analyze::parse_type)]
    precision: Option<Precision>,
    /// The same for the transposes of A and B: NN (the default), TN and so on
    #[arg(long, value_name = "AB", value_parser = taut_analyze::parse_transposes)]
    trans: Option<[Transpose; 2]>,
    /// The GPU's compute units [default: those of the target's largest product]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1024))]
    compute_units: Option<u32>,
    /// The GPU's memory bandwidth in GB/s [default: that of the target's largest product]
    #[arg(long, value_name = "GB/S", value_parser = parse_bandwidth)]
    bandwidth: Option<f64>,
    /// Also write a page with heat maps over M and N, a roofline and the table
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the report as JSON, with the kernels' names and where their time goes
    #[arg(long)]
    json: bool,
}

fn parse_bandwidth(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (1.0..=100_000.0).contains(rate)).ok_or("expected a number from 1 to 100000")
}

pub fn run(arguments: Arguments) -> Outcome {
    let (targets, problems) = (targets::parse_filter(&arguments.arch)?, arguments.problems()?);
    let page = arguments.html.as_deref().map(PageFile::new).transpose()?;
    let request = Request {
        library: &arguments.folder,
        against: arguments.against.as_deref(),
        targets: targets.as_deref(),
        problems: &problems,
        compute_units: arguments.compute_units,
        bandwidth_gb_s: arguments.bandwidth,
        with_maps: page.is_some(),
    };
    let report = taut_analyze::analyze(request, &Bar::new("Modelling", None))?;
    page.map(|page| page.write(&report)).transpose()?;
    print::report(&report, arguments.json)?;
    Ok(if report.is_whole() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Arguments {
    fn problems(&self) -> Result<Vec<Problem>, Box<dyn std::error::Error>> {
        let kind = Kind { precision: self.precision, transposes: self.trans };
        let mut problems: Vec<_> = self.size.iter().map(|&sizes| Problem::dense(kind, sizes)).collect();
        match &self.problems {
            Some(file) => problems.extend(taut_analyze::read_problems(file, kind)?),
            None if problems.is_empty() => problems = Problem::real_shapes(kind),
            None => {}
        }
        if problems.is_empty() {
            return Err("none of the built-in shapes has that type and those transposes; give a --size".into());
        }
        Ok(problems)
    }
}
