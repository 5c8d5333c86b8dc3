//! The output folder: whether it may be written, and how a library gets there whole or not at all.

mod contents;
mod staging;
mod whole_file;

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use contents::Contents;
pub(crate) use contents::MANIFEST;
use serde::Serialize;
pub use staging::Staging;
pub use whole_file::WholeFile;

use crate::manifest::LIBRARY;
use crate::real_path;
use crate::remedy::{cannot_read, with_remedy};

/// Why the output cannot be written. The folder is then as it was.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("{0} is not a folder; name another place")]
    NotAFolder(PathBuf),
    #[error(
        "{folder} holds files that Taut did not write, such as {example}; name another folder, or add --force to write \
         among them and replace any of the same name"
    )]
    ForeignFiles { folder: PathBuf, example: PathBuf },
    #[error("rocBLAS would read {0} and not a library beside it; add --layout per-arch")]
    Shadowed(PathBuf),
    #[error("{}", cannot_read(path, cause))]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write {path}: {}", with_remedy(cause))]
    Unwritable { path: PathBuf, cause: io::Error },
}

/// Where in the folder a target's files go. rocBLAS finds them either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    Flat,
    /// In a subfolder named for the target.
    PerArch,
}

/// A folder that a library may be written to. It need not exist yet.
#[derive(Debug)]
pub struct Destination {
    folder: PathBuf,
    layout: Layout,
    force: bool,
    /// The subfolder that holds the library, if the folder itself does not.
    within: Option<&'static str>,
}

impl Destination {
    /// Accepts a folder that is absent, empty or Taut's earlier output. With `force` it may hold other files too, and
    /// those that share a name with one of the library's are replaced.
    pub fn new(path: &Path, layout: Layout, force: bool) -> Result<Self, OutputError> {
        let destination = Self { folder: resolve(path)?, layout, force, within: None };
        destination.contents()?;
        Ok(destination)
    }

    /// Tensile's output folder, which has the library in a subfolder, and may hold anything else.
    pub fn for_tensile(path: &Path, layout: Layout) -> Result<Self, OutputError> {
        Ok(Self { within: Some(LIBRARY), ..Self::new(path, layout, true)? })
    }

    /// The folder to show the host.
    pub fn library(&self) -> PathBuf {
        self.folder.iter().chain(self.within.map(OsStr::new)).collect()
    }

    /// Where one of a GPU's files goes, relative to the folder.
    pub fn path_for(&self, arch: &str, file: &str) -> String {
        let own = (self.layout == Layout::PerArch).then_some(arch);
        self.within.into_iter().chain(own).chain([file]).collect::<Vec<_>>().join("/")
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Starts on the output, which will hold a library for `targets` in the layout that was asked for.
    pub fn stage(&self, targets: &[&str]) -> Result<Staging<'_>, OutputError> {
        let contents = self.contents()?;
        let has_subfolder =
            |target: &&&str| contents.foreign.iter().any(|name| name.starts_with(self.path_for("", target)));
        match targets.iter().find(has_subfolder) {
            Some(target) if self.layout == Layout::Flat => Err(OutputError::Shadowed(self.library().join(target))),
            _ => Staging::new(self, &contents).map_err(|cause| self.unwritable(cause)),
        }
    }

    fn contents(&self) -> Result<Contents, OutputError> {
        let contents = Contents::of(&self.folder).map_err(|cause| self.unwritable(cause))?;
        match contents.foreign.first() {
            Some(name) if !self.force => {
                Err(OutputError::ForeignFiles { folder: self.folder.clone(), example: name.clone() })
            }
            _ => Ok(contents),
        }
    }

    fn unwritable(&self, cause: io::Error) -> OutputError {
        OutputError::Unwritable { path: self.folder.clone(), cause }
    }
}

/// The absolute path with no links in it, so that a link to a library still leads to it after a build.
fn resolve(path: &Path) -> Result<PathBuf, OutputError> {
    let unwritable = |cause| OutputError::Unwritable { path: path.into(), cause };
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).map_err(unwritable)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        match real_path(&resolved) {
            Ok(real) if real.is_dir() => resolved = real,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(error)),
            Err(_) if !resolved.is_symlink() => {}
            _ => return Err(OutputError::NotAFolder(resolved)),
        }
    }
    Ok(resolved)
}
