//! The output folder: whether it may be written, and how a library gets there whole or not at all.

mod contents;
mod staging;

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use contents::Contents;
pub(crate) use staging::Staging;
use taut_isa::Target;

use crate::Error;

/// Where in the folder a target's files go. rocBLAS finds them either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Destination {
    /// Accepts a folder that is absent, empty or an earlier build's. With `force` it may hold other files too, and
    /// those that share a name with one of the library's are replaced.
    pub fn new(path: &Path, layout: Layout, force: bool) -> Result<Self, Error> {
        let destination = Self { folder: resolve(path)?, layout, force };
        destination.contents()?;
        Ok(destination)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn stage(&self, targets: &[&Target]) -> Result<Staging<'_>, Error> {
        let contents = self.contents()?;
        let has_subfolder = |target: &&&Target| contents.foreign.iter().any(|name| name.starts_with(target.name));
        match targets.iter().find(has_subfolder) {
            Some(target) if self.layout == Layout::Flat => Err(Error::Shadowed(self.folder.join(target.name))),
            _ => Staging::new(self, &contents).map_err(|cause| self.unwritable(cause)),
        }
    }

    fn contents(&self) -> Result<Contents, Error> {
        let contents = Contents::of(&self.folder).map_err(|cause| self.unwritable(cause))?;
        match contents.foreign.first() {
            Some(name) if !self.force => {
                Err(Error::ForeignFiles { folder: self.folder.clone(), example: name.clone() })
            }
            _ => Ok(contents),
        }
    }

    fn unwritable(&self, cause: io::Error) -> Error {
        Error::Unwritable { path: self.folder.clone(), cause }
    }
}

/// The absolute path with no links in it, so that a link to a library still leads to it after a build.
fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let unwritable = |cause| Error::Unwritable { path: path.into(), cause };
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).map_err(unwritable)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        match resolved.canonicalize() {
            Ok(real) if real.is_dir() => resolved = real,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(unwritable(error)),
            Err(_) if !resolved.is_symlink() => {}
            _ => return Err(Error::NotAFolder(resolved)),
        }
    }
    Ok(resolved)
}
