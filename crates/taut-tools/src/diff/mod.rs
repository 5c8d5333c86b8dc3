//! Compares libraries, archives and files by what a host would do with them.
//!
//! `pairs` matches the files of the two sides. A pair with the same bytes is not parsed. Any other is compared by its
//! kind, and what differs is either a [`Difference`] or a [`Harmless`] reason for the bytes to differ.

mod budget;
mod catalog;
mod code;
mod exclusive;
mod files;
mod host;
mod instructions;
mod pairs;
mod report;
mod sides;
mod table;
mod text;
mod tree;
mod values;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use taut_library::{Library, OpenError};
use taut_support::{Progress, ReadError};

use self::budget::Budget;
use self::pairs::Side;
use self::report::Changes;
use crate::Error;
use crate::archive::Unpacked;

pub use report::{Difference, Harmless, Level, Note, Report};

/// Compares two paths. Each is a library's folder or an archive, or both are files of one kind.
pub fn diff(a: &Path, b: &Path, progress: &dyn Progress) -> Result<Report, Error> {
    let holds_files = |path: &Path| path.is_dir() || Unpacked::is_one(path);
    if !holds_files(a) || !holds_files(b) {
        let name = b.file_name().unwrap_or_default();
        return Ok(Report::of([(name.into(), files::compare_alone([a, b])?)]));
    }
    let unpacked = |path: &Path| (!path.is_dir()).then(|| Unpacked::open(path, progress)).transpose();
    let (archive_a, archive_b) = (unpacked(a)?, unpacked(b)?);
    if let Some(fault) = archive_a.iter().chain(&archive_b).find_map(|archive| archive.faults().first()) {
        return Err(ReadError::new(&fault.file, &*fault.cause).into());
    }
    let sides = match (&archive_a, &archive_b) {
        (Some(a), Some(b)) => [a, b].map(|one| Side::new(one.root(), one.files().iter().map(PathBuf::from))),
        (None, None) => [Library::open(a)?, Library::open(b)?].map(|library| Side::of(&library)),
        (Some(archive), None) => sides_beside(archive, a, b)?,
        (None, Some(archive)) => sides_beside(archive, b, a).map(|[b, a]| [a, b])?,
    };
    if archive_a.is_none() && sides.iter().all(|side| side.targets.is_empty()) {
        return Err(OpenError::NoLibrary(a.into()).into());
    }
    Ok(compare_sides(&sides, progress))
}

/// The archive's library for the same host as the folder's, and the folder's.
fn sides_beside(archive: &Unpacked, path: &Path, folder: &Path) -> Result<[Side; 2], Error> {
    let library = Library::open(folder)?;
    let packed = archive.library_folders().into_iter().map(|folder| Library::open(&folder));
    let packed = packed.collect::<Result<Vec<_>, _>>()?.into_iter().find(|one| one.host() == library.host());
    let packed = packed.ok_or_else(|| ReadError::new(path, format!("it has no library for {}", library.host())))?;
    Ok([Side::of(&packed), Side::of(&library)])
}

fn compare_sides([a, b]: &[Side; 2], progress: &dyn Progress) -> Report {
    let (pairs, unpaired) = pairs::match_files(a, b);
    let budget = Budget::default();
    progress.begin(pairs.len());
    let compared = pairs.par_iter().with_max_len(1).map(|&(in_a, in_b)| {
        let mut changes = files::compare_in_folder([&a.root.join(in_a), &b.root.join(in_b)], &budget);
        changes.note_if(in_a.parent() != in_b.parent(), Harmless::Layout);
        _ = progress.advance();
        (in_b.to_owned(), changes)
    });
    let compared: Vec<(PathBuf, Changes)> = compared.collect();
    Report { files: pairs.len(), ..Report::of(unpaired.into_iter().chain(compared)) }
}
