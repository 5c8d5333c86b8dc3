//! Writes a copy of a host library in which a caller's function has dropped, relabelled or added code objects.
//!
//! A bundle is packed as it was, and copied byte for byte if nothing in it changed. A library whose code is in kpacks
//! stays as it is, and its archives change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use taut_support::{AnyError, Bytes, ReadError, file_name, read_program, real, stays_inside_here};

use super::create::create;
use super::error::{Error, Within};
use super::kpack::KpackFile;
use super::search::{Archives, PLACEHOLDER, beside};
use super::spool::Spool;
use super::targets::fits;
use super::{Embedded, FatBinary, Store};
use crate::{Code, HostImage, Kpack, processor_of};

/// The kpacks of the copy, by their names from the library's folder.
type Drafts = BTreeMap<String, Kpack<Bytes>>;

/// One file of the copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// Where it is, inside the folder that was given.
    pub path: PathBuf,
    /// The file of the installation that it stands for, behind any link. A new kpack's does not exist yet.
    pub place: PathBuf,
    pub changed: bool,
}

impl FatBinary {
    /// Writes the copy into `folder`, the library first. `edit` is given each unit's code objects in turn.
    pub fn rewrite<E: From<Error>>(
        &self,
        folder: &Path,
        edit: impl FnMut(&mut Vec<Code>) -> Result<(), E>,
    ) -> Result<Vec<Written>, E> {
        match &self.store {
            Store::Embedded(bundles) => Ok(vec![self.rewrite_bundles(bundles, folder, edit)?]),
            Store::Packed(archives) => Ok(self.write_drafts(archives, self.draft(archives, edit)?, folder)?),
        }
    }

    /// Writes a copy with only the code that these GPUs load. It must have some for each.
    pub fn prune(&self, folder: &Path, gpus: &[String]) -> Result<Vec<Written>, Error> {
        gpus.iter().try_for_each(|gpu| self.require(gpu))?;
        self.rewrite(folder, |codes| {
            codes.retain(|code| gpus.iter().any(|gpu| fits(&code.target, gpu)));
            Ok(())
        })
    }

    fn rewrite_bundles<E: From<Error>>(
        &self,
        bundles: &[Embedded],
        folder: &Path,
        mut edit: impl FnMut(&mut Vec<Code>) -> Result<(), E>,
    ) -> Result<Written, E> {
        let path = folder.join(&*file_name(&self.path));
        let unwritable = |source| Error::Unwritable { file: path.clone(), source };
        let old = File::open(&self.path).map_err(ReadError::at(&self.path)).map_err(Error::from)?;
        let mut spool = Spool::new(old, folder).map_err(unwritable)?;
        let (mut lengths, mut changed) = (Vec::new(), false);
        for unit in 0..bundles.len() {
            self.read_bundle(bundles, unit, |bundle, stored| -> Result<(), E> {
                let mut codes = bundle.codes();
                edit(&mut codes)?;
                let new = (codes != bundle.codes()).then(|| bundle.pieces_with(&codes)).transpose();
                let new = new.map_err(|cause| self.unfit(Within::unit(unit, cause)))?;
                changed |= new.is_some();
                let pieces = new.unwrap_or_else(|| vec![stored.into()]);
                lengths.push(pieces.iter().map(|piece| piece.len() as u64).sum());
                let start = bundles[unit].room.start;
                Ok(pieces.iter().try_for_each(|piece| spool.add(piece, stored, start)).map_err(unwritable)?)
            })??;
        }
        if !changed {
            return Ok(copy(&self.path, path)?);
        }
        create(&path, Some(&self.path), |out| self.with_image(|image| image.write_with(&lengths, spool, out)))?;
        Ok(Written { path, place: real(&self.path), changed })
    }

    pub fn with_image(&self, write: impl FnOnce(&HostImage) -> io::Result<()>) -> io::Result<()> {
        write(&HostImage::read(&read_program(&self.path)?).map_err(io::Error::other)?)
    }

    /// The archives after `edit`.
    fn draft<E: From<Error>>(
        &self,
        archives: &Archives,
        mut edit: impl FnMut(&mut Vec<Code>) -> Result<(), E>,
    ) -> Result<Drafts, E> {
        let mut drafts = Drafts::new();
        for found in &archives.found {
            drafts.insert(found.name.clone(), KpackFile::open(found.file.path())?.archive);
        }
        let group = archives.files().next().map_or("", KpackFile::group);
        for (unit, key) in archives.keys.iter().enumerate() {
            let old = archives.codes(unit)?;
            let mut new =
                old.iter().map(|code| Code { target: code.target.clone(), bytes: (*code.bytes).into() }).collect();
            edit(&mut new)?;
            for gone in old.iter().filter(|code| !new.iter().any(|other| other.target == code.target)) {
                drafts.values_mut().for_each(|draft| draft.remove(key, &gone.target));
            }
            for code in new.iter().filter(|code| !old.contains(code)) {
                let empty = || Kpack::new(group, code.processor());
                let draft = drafts.entry(self.archive_for(archives, &code.target)?).or_insert_with(empty);
                draft.insert(key, code).map_err(|cause| self.unfit(cause))?;
            }
        }
        Ok(drafts)
    }

    /// The archive in which the loader will look for a target.
    fn archive_for(&self, archives: &Archives, target: &str) -> Result<String, Error> {
        let patterns = &archives.marker.search_paths;
        let in_use = patterns.iter().find(|pattern| {
            let head = pattern.split(PLACEHOLDER).next().unwrap_or_default();
            archives.found.iter().any(|found| found.name.starts_with(head))
        });
        let filled = in_use.or(patterns.first()).map(|pattern| pattern.replacen(PLACEHOLDER, processor_of(target), 1));
        let name = archives.home_of(target).map(|found| found.name.clone()).or(filled);
        name.ok_or_else(|| self.unfit("its kpack marker has no search path"))
    }

    /// The library goes as many folders down as its search paths go up, so that the copy finds its own archives.
    fn write_drafts(&self, archives: &Archives, mut drafts: Drafts, folder: &Path) -> Result<Vec<Written>, Error> {
        let ours: BTreeSet<_> = archives.keys.iter().map(String::as_str).collect();
        drafts.retain(|_, draft| draft.keys().any(|key| ours.contains(key)));
        let mut depth = 0;
        for name in drafts.keys() {
            let inward = name.trim_start_matches("../");
            if !(stays_inside_here(inward) && inward.ends_with(".kpack")) {
                return Err(self.unfit(format!("its search path {name} does not lead to a kpack near it")));
            }
            depth = depth.max((name.len() - inward.len()) / "../".len());
        }
        let own_folder = real(&beside(&self.path, "."));
        let above = own_folder.ancestors().nth(depth).and_then(|top| own_folder.strip_prefix(top).ok());
        let above = above.ok_or_else(|| self.unfit("its search path leads above the root"))?;
        let home = folder.join(above);
        let mut written = vec![copy(&self.path, home.join(&*file_name(&self.path)))?];
        for (name, draft) in drafts {
            let (path, place) = (join(&home, &name), join(&own_folder, &name));
            written.push(if draft.is_changed {
                create(&path, None, |out| draft.write(out))?;
                Written { path, place: real(&place), changed: true }
            } else {
                copy(&place, path)?
            });
        }
        Ok(written)
    }

    fn unfit(&self, cause: impl Into<AnyError>) -> Error {
        Error::Unfit { file: self.path.clone(), source: cause.into() }
    }
}

/// Joins a name that may start by going up.
fn join(folder: &Path, name: &str) -> PathBuf {
    match name.strip_prefix("../") {
        Some(rest) => join(folder.parent().unwrap_or(folder), rest),
        None => folder.join(name),
    }
}

fn copy(from: &Path, path: PathBuf) -> Result<Written, Error> {
    let mut source = File::open(from).map_err(ReadError::at(from))?;
    create(&path, Some(from), |out| io::copy(&mut source, out).map(drop))?;
    Ok(Written { path, place: real(from), changed: false })
}
