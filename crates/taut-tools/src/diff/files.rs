//! Tells what kind a file is, and hands a pair to the comparison for that kind.

use std::path::Path;

use taut_catalog::is_catalog;
use taut_object::fat_binary::{FatBinary, KpackFile};
use taut_object::{Bundle, Header};
use taut_support::{ReadError, file_name, have_same_bytes, read_file};

use super::budget::Budget;
use super::report::{Changes, Harmless, Level};
use super::{catalog, code, host};
use crate::Error;
use crate::archive::Unpacked;

#[derive(Clone, Copy, PartialEq)]
enum FileKind {
    Catalog,
    Code,
    Host,
    Kpack,
    Other,
}

impl FileKind {
    /// The name goes first, so that a damaged file is still taken for what it was.
    fn of(path: &Path) -> Self {
        let name = file_name(path);
        let is_code = || read_file(path).is_ok_and(|bytes| Bundle::is_one(&bytes) || Header::read(&bytes).is_ok());
        match () {
            () if is_catalog(&name) => Self::Catalog,
            () if name.ends_with(".co") || name.ends_with(".hsaco") || is_code() => Self::Code,
            () if name.ends_with(".kpack") || KpackFile::is_one(path) => Self::Kpack,
            () if FatBinary::is_one(path) => Self::Host,
            () => Self::Other,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Catalog => "a catalog",
            Self::Code => "GPU code",
            Self::Host => "a host library",
            Self::Kpack => "a kpack",
            Self::Other => "some other file",
        }
    }
}

pub(super) fn is_read_by_hosts(path: &Path) -> bool {
    FileKind::of(path) != FileKind::Other
}

/// Compares two files that the user named. Both must be sound, even if they are the same.
pub(super) fn compare_alone(paths: [&Path; 2]) -> Result<Changes, Error> {
    for path in paths {
        path.metadata().map_err(ReadError::at(path))?;
    }
    let describe = |path: &Path| match () {
        () if path.is_dir() => "a folder",
        () if Unpacked::is_one(path) => "an archive",
        () => FileKind::of(path).name(),
    };
    let [a, b] = paths.map(|path| (path.to_owned(), describe(path)));
    // A catalog has no magic number, and a copy may have any name.
    let is_renamed_catalog = |name| [FileKind::Catalog, FileKind::Other].map(FileKind::name).contains(&name);
    match FileKind::of(paths[0]) {
        _ if is_renamed_catalog(a.1) && is_renamed_catalog(b.1) => compare(FileKind::Catalog, paths),
        kind if a.1 == b.1 => compare(kind, paths),
        _ => Err(Error::Unlike { a, b }),
    }
}

pub(super) fn compare_in_folder(paths: [&Path; 2], budget: &Budget) -> Changes {
    let mut changes = Changes::default();
    if paths[0].extension() == paths[1].extension() && have_same_bytes(paths[0], paths[1]) {
        return changes;
    }
    let _share = budget.take(paths);
    let kind = paths.map(FileKind::of).into_iter().find(|&kind| kind != FileKind::Other).unwrap_or(FileKind::Other);
    compare(kind, paths).unwrap_or_else(|error| {
        let change = match error {
            Error::Unreadable(ReadError { file, cause }) => {
                format!("{}'s cannot be read: {cause}", if file == paths[0] { "A" } else { "B" })
            }
            other => other.to_string(),
        };
        changes.add(Level::File, "", change);
        changes
    })
}

fn compare(kind: FileKind, paths: [&Path; 2]) -> Result<Changes, Error> {
    let mut changes = Changes::default();
    match kind {
        FileKind::Catalog => catalog::compare(paths, &mut changes)?,
        FileKind::Code => code::compare_files(paths, &mut changes)?,
        FileKind::Host => host::compare_libraries(paths, &mut changes)?,
        FileKind::Kpack => host::compare_kpacks(paths, &mut changes)?,
        FileKind::Other => changes.note(Harmless::OtherFile),
    }
    changes.note_if(changes.found() == 0 && !have_same_bytes(paths[0], paths[1]), Harmless::Unread);
    Ok(changes)
}
