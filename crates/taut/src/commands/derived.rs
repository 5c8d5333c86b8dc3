//! What the commands share that write a new library from an existing one.

use std::error::Error;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;
use taut_library::{Destination, Library};

use crate::print;
use crate::progress::{Bar, interruptibly};

#[derive(clap::Args)]
pub struct Output {
    /// The folder to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write into a folder that holds other files, and replace those of the same name
    #[arg(long)]
    force: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Output {
    /// Runs `write` on the library in `folder`, and prints its report.
    pub fn derive<Report: Display + Serialize, Failure: Error + 'static>(
        &self,
        folder: &Path,
        activity: &'static str,
        write: impl FnOnce(&Library, &Destination, &Bar) -> Result<Report, Failure>,
    ) -> Result<Report, Box<dyn Error>> {
        let library = Library::open(folder)?;
        let destination = Destination::new(&self.output, library.layout(), self.force)?;
        let report = interruptibly(activity, |bar| write(&library, &destination, bar))?;
        print::receipt(print::report(&report, self.json));
        Ok(report)
    }
}
