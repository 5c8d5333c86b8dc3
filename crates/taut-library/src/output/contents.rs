//! Tells the files of Taut's earlier output from anyone else's, by a list that it leaves in each folder.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::staging::is_staging;
use crate::file::read_list;
use crate::is_architecture;

pub(crate) const MANIFEST: &str = "taut-files.txt";
const MANIFEST_HEADER: &str = "# Written by `taut`, which may replace or remove the files below.";

/// What a folder holds, as sorted paths relative to it.
#[derive(Default)]
pub(super) struct Contents {
    pub ours: Vec<PathBuf>,
    pub foreign: Vec<PathBuf>,
    /// Those whose contents are listed too.
    pub subfolders: Vec<PathBuf>,
}

pub(super) fn manifest<'a>(names: impl Iterator<Item = &'a String>) -> String {
    names.fold(format!("{MANIFEST_HEADER}\n"), |text, name| text + name + "\n")
}

impl Contents {
    /// The manifest's lines are only compared with what is there, so one that was edited can name nothing outside.
    pub fn of(folder: &Path) -> io::Result<Self> {
        let text = read_list(&folder.join(MANIFEST)).unwrap_or_default();
        let is_manifest = text.starts_with(MANIFEST_HEADER);
        let listed: BTreeSet<_> = text.lines().chain([MANIFEST]).filter(|_| is_manifest).map(Path::new).collect();
        let mut contents = Self::default();
        match contents.list(folder, Path::new(""), &listed) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            outcome => outcome.map(|()| contents),
        }
    }

    /// Goes into only the subfolders that are named for a target, or in which the manifest lists files.
    fn list(&mut self, root: &Path, within: &Path, listed: &BTreeSet<&Path>) -> io::Result<()> {
        let mut entries = fs::read_dir(root.join(within))?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(DirEntry::file_name);
        for entry in entries.iter().filter(|entry| !is_staging(entry)) {
            let name = within.join(entry.file_name());
            let holds_ours = || listed.iter().any(|file| *file != name && file.starts_with(&name));
            if entry.file_type()?.is_dir() && (name.to_str().is_some_and(is_architecture) || holds_ours()) {
                self.subfolders.push(name.clone());
                self.list(root, &name, listed)?;
            } else if listed.contains(&*name) && !entry.path().is_dir() {
                self.ours.push(name);
            } else {
                self.foreign.push(name);
            }
        }
        Ok(())
    }
}
