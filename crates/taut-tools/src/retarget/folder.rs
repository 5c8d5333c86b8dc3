//! Writes every file that the old GPU reaches, under its new name.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use rayon::prelude::*;
use taut_catalog::CatalogFile;
use taut_library::{Fault, Folder, Library, Part, Reached, Role, Staging};
use taut_object::{Patched, batches};
use taut_support::{Progress, read_file};

use super::code::Image;
use super::pair::Retarget;
use super::refusal::Tally;
use crate::Error;
use crate::error::advance;

/// The memory for the bundles that are open at one time. It holds three of hipBLASLt's usual ones.
const BATCH_BYTES: u64 = 220 << 20;

impl Retarget {
    /// Writes a library for the new GPU alone, and gives the number of kernels checked. The caller commits it.
    pub fn library(&self, library: &Library, staging: &Staging, progress: &dyn Progress) -> Result<usize, Error> {
        let folder = library.choose(Some(&[self.from.name.into()]))?.remove(0);
        let (files, findings) = folder.reach();
        if let Some(first) = findings.into_iter().next() {
            return Err(Error::Damaged(first));
        }
        let job = Job { pair: self, folder: &folder, staging };
        let is_code =
            |file: &&Reached| matches!(file.role, Role::Code | Role::Helpers | Role::ExtOpCode | Role::Transform);
        let code: Vec<_> = files.iter().filter(is_code).collect();
        progress.begin(code.len());
        let mut tally = Tally::default();
        for batch in batches(code, BATCH_BYTES, |file| &file.path) {
            tally = tally.merge(job.code(&batch)?);
            batch.iter().try_for_each(|_| advance(progress))?;
        }
        self.conclude(&tally)?;

        let shards = folder.walk(|part| job.catalog(part)).0.into_iter().collect::<Result<Vec<_>, _>>()?;
        let shards = shards.iter().flatten().map(String::as_str).collect();
        files.iter().try_for_each(|file| job.side_table(file, &shards))?;
        Ok(tally.kernels)
    }
}

struct Job<'a> {
    pair: &'a Retarget,
    folder: &'a Folder,
    staging: &'a Staging<'a>,
}

impl Job<'_> {
    fn code(&self, batch: &[&Reached]) -> Result<Tally, Error> {
        let outcomes = batch.par_iter().with_max_len(1).map(|file| self.code_file(file));
        let (tallies, patched): (Vec<_>, Vec<_>) = outcomes.collect::<Result<_, _>>()?;
        let (files, patched): (Vec<&Reached>, Vec<_>) =
            batch.iter().zip(patched).filter_map(|(file, patched)| Some((*file, patched?))).unzip();
        for (Reached { path, role }, packed) in files.into_iter().zip(Patched::pack_all(&patched)) {
            self.write(path, *role, &packed.map_err(damaged(path))?)?;
        }
        Ok(tallies.into_iter().fold(Tally::default(), Tally::merge))
    }

    /// Writes one file, or gives what is still to be packed.
    fn code_file(&self, Reached { path, role }: &Reached) -> Result<(Tally, Option<Patched>), Error> {
        let mut tally = Tally::default();
        let old = read_file(path).map_err(damaged(path))?;
        match self.pair.image(&old, path, &mut tally) {
            // All targets share this bundle, and the old one did without it too.
            Err(taut_object::Error::NoCodeFor(_)) if *role == Role::Transform => {}
            Err(cause) => return Err(damaged(path)(cause)),
            Ok(Image::Packed(new)) => self.write(path, *role, &new)?,
            Ok(Image::Patched(patched)) => return Ok((tally, Some(patched))),
        }
        Ok((tally, None))
    }

    /// Writes a catalog, and gives its placeholder.
    fn catalog(&self, part: &Part) -> Result<Option<String>, Error> {
        match self.pair.catalog(part, part.file.catalog().map_err(damaged(part.path))?) {
            Some(new) => self.write(part.path, Role::Shard, &CatalogFile::pack(part.path, new)),
            None => self.write(part.path, Role::Shard, &read_file(part.path).map_err(damaged(part.path))?),
        }?;
        Ok(part.placeholder.map(String::from))
    }

    fn side_table(&self, Reached { path, role }: &Reached, shards: &BTreeSet<&str>) -> Result<(), Error> {
        if !matches!(role, Role::Mapping | Role::ExtOps) {
            return Ok(());
        }
        let file = CatalogFile::read(path).map_err(damaged(path))?;
        let old = file.value().map_err(damaged(path))?;
        let new = if *role == Role::Mapping { self.pair.mapping(&old, shards) } else { self.pair.ext_ops(&old) };
        self.write(path, *role, &CatalogFile::pack(path, new.to_bytes()))
    }

    fn write(&self, old: &Path, role: Role, bytes: &[u8]) -> Result<(), Error> {
        let Retarget { from, to, .. } = self.pair;
        let own = old.strip_prefix(self.folder.path());
        let name = own.clone().or(old.strip_prefix(self.folder.root())).unwrap_or(old).to_string_lossy();
        let name = match role {
            // The host knows these by names that may be the same for every target.
            Role::Mapping | Role::ExtOps | Role::Transform => name.replace(from.name, to.name),
            _ => self.pair.renamed(&name),
        };
        Ok(if own.is_ok() { self.staging.write_for(to.name, &name, bytes) } else { self.staging.write(name, bytes) }?)
    }
}

fn damaged<E: Display>(file: &Path) -> impl Fn(E) -> Error {
    Error::damaged(Fault::BadCode, file)
}
