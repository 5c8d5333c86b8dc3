//! Adds packages to a folder, all of them or none.
//!
//! Unlike a library, a package does not own its folder: those of earlier runs stay, as they do in any `dist/`.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use indicatif::DecimalBytes;
use serde::Serialize;
use taut_library::{Inputs, Layout, OutputError};
use taut_support::{Hidden, Progress, Turn, have_same_bytes, printable, remove_abandoned};

use crate::Error;

/// The usual level, 6, makes AMD's files 5% larger, and 9 takes half as long again for 2% less.
pub(super) const DEFLATE_LEVEL: u32 = 7;

/// What every format needs to know.
pub struct Job<'a> {
    /// The targets to pack. With `None`, all that there are.
    pub targets: Option<&'a [String]>,
    /// The layout in a package. With `None`, the library's own, unless that would make wheels share a file.
    pub layout: Option<Layout>,
    /// The folder for the packages. It may hold other files.
    pub output: &'a Path,
    /// Whether to replace a different file of a package's name.
    pub force: bool,
    /// The files that are read, which no package may replace.
    pub inputs: &'a Inputs,
    pub progress: &'a dyn Progress,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub packages: Vec<Package>,
    /// What the user should know before handing them on.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Package {
    /// Its name in the output folder.
    pub file: String,
    pub targets: Vec<String>,
    pub bytes: u64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Package { file, bytes, .. } in &self.packages {
            writeln!(f, "Wrote {} ({})", printable(file), DecimalBytes(*bytes))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {}", printable(note)))
    }
}

pub(super) struct Output<'a> {
    job: &'a Job<'a>,
    /// Where the packages wait: in the folder or the nearest above it that exists, so that a rename puts each in place.
    hidden: Hidden,
    packages: Vec<Package>,
}

impl<'a> Output<'a> {
    pub fn new(job: &'a Job) -> Result<Self, Error> {
        let absolute = std::path::absolute(job.output).map_err(Error::unwritable(job.output))?;
        let nearest = absolute.ancestors().find(|folder| folder.symlink_metadata().is_ok()).unwrap_or(&absolute);
        if !nearest.is_dir() {
            return Err(OutputError::NotAFolder(nearest.into()).into());
        }
        remove_abandoned(nearest);
        let hidden = Hidden::new(nearest).map_err(Error::unwritable(job.output))?;
        Ok(Self { job, hidden, packages: Vec::new() })
    }

    pub fn add(
        &mut self,
        name: String,
        targets: Vec<String>,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let write = || -> io::Result<_> {
            let mut out = BufWriter::new(File::create_new(self.hidden.output().join(&name))?);
            fill(&mut out)?;
            out.flush()?;
            Ok(out.get_ref().metadata()?.len())
        };
        let bytes = write()
            .map_err(|cause| cause.downcast().unwrap_or_else(Error::unwritable(&self.job.output.join(&name))))?;
        self.packages.push(Package { file: name, targets, bytes });
        Ok(())
    }

    pub fn commit(self) -> Result<Vec<Package>, Error> {
        let _turn = Turn::take(self.job.output).map_err(Error::unwritable(self.job.output))?;
        let staged = self.hidden.output();
        let places = |package: &Package| [&*staged, self.job.output].map(|folder| folder.join(&package.file));
        for [new, old] in self.packages.iter().map(places).filter(|[_, old]| old.symlink_metadata().is_ok()) {
            self.job.inputs.spare(&old)?;
            if old.is_dir() {
                return Err(Error::unwritable(&old)(io::ErrorKind::IsADirectory.into()));
            } else if !self.job.force && !have_same_bytes(&new, &old) {
                return Err(Error::InTheWay(old));
            }
        }
        for [new, place] in self.packages.iter().map(places) {
            fs::rename(new, &place).map_err(Error::unwritable(&place))?;
        }
        Ok(self.packages)
    }
}
