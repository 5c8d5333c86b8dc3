//! A library is written to a hidden folder beside its destination, then put in place by one rename or exchange.
//!
//! Some folders must stay where they are: a mount point, the working directory, one that holds other files, or any on a
//! system without an atomic exchange. There the files are renamed one by one, and renamed back on a failure.
//!
//! A job holds a lock on its hidden folder. One that is killed leaves it unlocked, and the next removes it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use taut_catalog::master_file;
use tempfile::TempDir;

use super::contents::{Contents, MANIFEST, manifest};
use super::{Destination, OutputError};
use crate::names::file_name;
use crate::{Bytes, architectures_in, read_file, real_path, stays_inside};

pub(super) const PREFIX: &str = ".taut-partial-";
const LOCK: &str = "lock";

/// The output while it is being written. If it is dropped without a commit, it leaves nothing.
pub struct Staging<'a> {
    destination: &'a Destination,
    /// The name and length of each file so far.
    written: Mutex<BTreeMap<String, u64>>,
    /// Dropped before `hidden`, since Windows cannot remove an open file.
    _lock: File,
    hidden: TempDir,
}

pub(super) fn is_staging(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
}

impl<'a> Staging<'a> {
    pub(super) fn new(destination: &'a Destination, contents: &Contents) -> io::Result<Self> {
        let folder = destination.folder();
        let beside = folder.ancestors().skip(1).find(|ancestor| ancestor.is_dir()).unwrap_or(folder);
        remove_abandoned(beside);
        remove_abandoned(folder);
        let is_working_directory = real_path(Path::new(".")).is_ok_and(|here| here.starts_with(folder));
        let may_move = contents.foreign.is_empty() && !is_working_directory;
        let hidden = match may_move.then(|| hide_in(beside)) {
            Some(hidden) if !folder.exists() => hidden?,
            Some(Ok(hidden)) if share_a_mount(hidden.path(), folder) => hidden,
            _ => hide_in(folder)?,
        };
        let lock = File::create(hidden.path().join(LOCK))?;
        // Where a file system has no locks, no other build can take this one either, so the folder is still safe.
        let _ = lock.lock();
        let staging = Self { destination, written: Mutex::default(), _lock: lock, hidden };
        fs::create_dir(staging.library())?;
        Ok(staging)
    }

    /// The library as it is so far.
    pub fn open(&self) -> Result<crate::Library, crate::OpenError> {
        crate::Library::open(&self.library().join(self.destination.within.unwrap_or_default()))
    }

    /// Writes one of a target's files, where the layout puts it.
    pub fn write_for(&self, arch: &str, file: &str, bytes: &[u8]) -> Result<(), OutputError> {
        self.write(self.destination.path_for(arch, file), bytes)
    }

    /// `name` is relative to the folder.
    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<(), OutputError> {
        self.write_with(name, |file| file.write_all(bytes))
    }

    /// Copies a file's contents, so that the copy does not depend on its permissions or on where a link leads.
    pub fn copy(&self, name: impl AsRef<Path>, from: &Path) -> Result<(), OutputError> {
        let unreadable = |cause| OutputError::Unreadable { path: from.into(), cause };
        self.write(name, &read_file(from).map_err(unreadable)?)
    }

    /// Has `fill` write a file, such as an archive that is too large to hold in memory.
    pub fn write_with(
        &self,
        name: impl AsRef<Path>,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let name = name.as_ref();
        let create = || {
            let parts: Option<Vec<_>> = name.iter().map(OsStr::to_str).collect();
            let listed = parts.map(|parts| parts.join("/")).filter(|name| stays_inside(name) && !name.contains('\n'));
            let listed = listed.ok_or_else(|| io::Error::other("its name is not a plain relative path"))?;
            let path = self.library().join(name);
            let mut file = make_parent(&path).and_then(|()| File::create(&path))?;
            fill(&mut file)?;
            self.written().insert(listed, file.metadata()?.len());
            Ok(())
        };
        create().map_err(|cause| OutputError::Unwritable { path: self.destination.folder().join(name), cause })
    }

    /// Reads back a file that has been written.
    pub fn read(&self, name: &str) -> Result<Bytes, OutputError> {
        let path = self.library().join(name);
        read_file(&path).map_err(|cause| OutputError::Unreadable { path, cause })
    }

    /// How many files and bytes have been written.
    pub fn totals(&self) -> (usize, u64) {
        let written = self.written();
        (written.len(), written.values().sum())
    }

    /// Puts the library in place, and says whether it replaced an earlier one.
    pub fn commit(self) -> Result<bool, OutputError> {
        // Looked at afresh, since files may have arrived during the build.
        let contents = self.destination.contents()?;
        self.place(&contents).map_err(|cause| self.destination.unwritable(cause))?;
        Ok(!contents.ours.is_empty())
    }

    fn written(&self) -> MutexGuard<'_, BTreeMap<String, u64>> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Inside the hidden folder, so that it has the usual permissions and not a temporary folder's.
    fn library(&self) -> PathBuf {
        self.hidden.path().join("library")
    }

    fn place(&self, contents: &Contents) -> io::Result<()> {
        let (library, folder) = (self.library(), self.destination.folder());
        fs::write(library.join(MANIFEST), manifest(self.written().keys()))?;
        if !folder.exists() {
            return make_parent(folder).and_then(|()| fs::rename(&library, folder));
        }
        if contents.foreign.is_empty() && !self.hidden.path().starts_with(folder) {
            fs::set_permissions(&library, folder.metadata()?.permissions())?;
            if exchange(&library, folder).is_ok() {
                return Ok(());
            }
        }
        self.place_each_file(contents)
    }

    /// The host never sees a mix of two builds, as the old files all leave, masters first, before the new ones come,
    /// masters last. The manifests move in between, so the folder's always lists every file of ours that is there.
    fn place_each_file(&self, contents: &Contents) -> io::Result<()> {
        let (library, folder, earlier) =
            (self.library(), self.destination.folder(), self.hidden.path().join("earlier"));
        let mut arriving: Vec<PathBuf> = self.written().keys().map(PathBuf::from).chain([MANIFEST.into()]).collect();
        let in_the_way = contents.foreign.iter().filter(|name| arriving.contains(name) && !folder.join(name).is_dir());
        let mut leaving: Vec<_> = contents.ours.iter().chain(in_the_way).collect();
        arriving.sort_by_cached_key(|name| arrival_order(name));
        leaving.sort_by_cached_key(|name| arrival_order(name));
        let out = leaving.iter().rev().map(|name| (folder.join(name), earlier.join(name)));
        let into = arriving.iter().map(|name| (library.join(name), folder.join(name)));
        let renamed = rename_all(&out.chain(into).collect::<Vec<_>>());
        // An empty subfolder would hide a flat library from the host. Removal fails on any that is in use.
        let made = arriving.iter().filter_map(|name| name.parent()).filter(|parent| *parent != Path::new(""));
        for subfolder in made.chain(contents.subfolders.iter().rev().map(PathBuf::as_path)) {
            let _ = fs::remove_dir(folder.join(subfolder));
        }
        renamed
    }
}

fn arrival_order(name: &Path) -> (bool, bool) {
    let file = file_name(name);
    (name != Path::new(MANIFEST), architectures_in(&file).any(|arch| file.starts_with(&master_file(arch))))
}

/// Makes every move, or undoes those made before the first that fails.
fn rename_all(moves: &[(PathBuf, PathBuf)]) -> io::Result<()> {
    for (done, (from, to)) in moves.iter().enumerate() {
        if let Err(error) = make_parent(to).and_then(|()| fs::rename(from, to)) {
            moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            return Err(error);
        }
    }
    Ok(())
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().filter(|parent| !parent.is_dir()).map_or(Ok(()), fs::create_dir_all)
}

fn hide_in(folder: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(folder)
}

/// A rename across mounts is refused before the file is looked for, so one of a file that is not there tells.
fn share_a_mount(empty_folder: &Path, other: &Path) -> bool {
    fs::rename(empty_folder.join(LOCK), other.join(LOCK)).is_err_and(|error| error.kind() != ErrorKind::CrossesDevices)
}

/// Litter that cannot be removed, such as another user's, is no reason to fail a build.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(is_staging) {
        let lock = File::options().append(true).create(true).open(entry.path().join(LOCK));
        if lock.is_ok_and(|lock| lock.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}
