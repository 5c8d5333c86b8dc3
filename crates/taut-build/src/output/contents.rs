//! Tells the files of an earlier build from anyone else's, by a list that each build leaves in its folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use taut_isa::Target;

use super::staging::is_staging;

pub(super) const MANIFEST: &str = "taut-files.txt";
const MANIFEST_HEADER: &str = "# Written by `taut build`, which may replace or remove the files below.\n";

/// What a folder holds, as sorted paths relative to it.
#[derive(Default)]
pub(super) struct Contents {
    pub ours: Vec<PathBuf>,
    pub foreign: Vec<PathBuf>,
}

pub(super) fn manifest<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.fold(MANIFEST_HEADER.into(), |text, name| text + name + "\n")
}

impl Contents {
    /// The manifest's lines are only compared with what is there, so one that was edited can name nothing outside.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let mut present = BTreeSet::new();
        match list(folder, Path::new(""), &mut present) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            listed => listed?,
        }
        let text = fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default();
        let is_manifest = text.lines().next() == MANIFEST_HEADER.lines().next();
        let listed: BTreeSet<_> = text.lines().chain([MANIFEST]).filter(|_| is_manifest).map(Path::new).collect();
        let is_ours = |name: &PathBuf| listed.contains(name.as_path()) && !folder.join(name).is_dir();
        let (ours, foreign) = present.into_iter().partition(is_ours);
        Ok(Self { ours, foreign })
    }
}

/// Lists a folder, going into only the subfolders that a build could have made.
fn list(root: &Path, within: &Path, present: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(within))? {
        let entry = entry?;
        let name = within.join(entry.file_name());
        if entry.file_type()?.is_dir() && Target::all().iter().any(|target| name == Path::new(target.name)) {
            list(root, &name, present)?;
        } else if !is_staging(&entry) {
            present.insert(name);
        }
    }
    Ok(())
}
