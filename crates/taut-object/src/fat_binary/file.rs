//! Any file that holds GPU code: a program, a code object or bundle that lies loose, or a kpack.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::elf::{ELFMAG, ET_DYN, ET_EXEC, FileType};
use taut_support::{Bytes, ReadError, file_name, read_program, real};

use super::FatBinary;
use super::create::create;
use super::error::Error;
use super::kpack::KpackFile;
use super::rewrite::Written;
use super::targets::{TargetCode, fits, tally};
use crate::{Bundle, Code, Header, HostFormat, Kpack, Outline, is_kpack};

/// What a program with GPU code imports. Its name lies before that code, and so is there in a file that is cut short.
const REGISTRATION: &[u8] = b"__hipRegisterFatBinary\0";
const SEARCHED_BYTES: usize = 128 << 20;

/// Enough of a file's start to tell its kind.
const START_BYTES: u64 = 20;
/// Where an ELF header has its `e_type`.
const ELF_TYPE_AT: usize = 16;

pub enum GpuFile {
    Program(FatBinary),
    /// A code object or a bundle, as `hipModuleLoad` takes them.
    Loose(PathBuf, Vec<TargetCode>),
    Kpack(KpackFile),
}

impl GpuFile {
    /// Reads no more than the headers. `None` if the file has no code for an AMD GPU.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
            .map_err(ReadError::at(path))?;
        let is_elf = start.starts_with(&ELFMAG);
        let is_of_type = |kind: FileType| start[ELF_TYPE_AT..].starts_with(&kind.0.to_le_bytes());
        // An object that is not linked never loads.
        if (start.len() as u64) < START_BYTES || is_elf && !is_of_type(ET_DYN) && !is_of_type(ET_EXEC) {
            return Ok(None);
        } else if HostFormat::of(&start).is_some() {
            return match FatBinary::open_and(path, |_| ()) {
                Ok((program, ())) => Ok((program.units() > 0).then_some(Self::Program(program))),
                Err(error) if registers_code(path) => Err(error),
                Err(_) => Ok(None),
            };
        } else if is_kpack(&start) {
            return KpackFile::open(path).map(|kpack| Some(Self::Kpack(kpack)));
        }
        if !is_elf && !Bundle::is_one(&start) {
            return Ok(None);
        }
        let image = read_program(path).map_err(ReadError::at(path))?;
        let sizes = match is_elf {
            true => Vec::from_iter(Header::read(&image).map(|header| (header.id.to_string(), image.len() as u64))),
            false => match Outline::read(&*image) {
                Err(crate::Error::UnknownFormat) => Vec::new(),
                outline => outline.map_err(ReadError::at(path))?.codes,
            },
        };
        let targets = tally(sizes.iter().map(|(target, bytes)| (&**target, *bytes)));
        Ok((!targets.is_empty()).then(|| Self::Loose(path.into(), targets)))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Program(program) => program.path(),
            Self::Loose(path, _) => path,
            Self::Kpack(kpack) => kpack.path(),
        }
    }

    pub fn program(&self) -> Option<&FatBinary> {
        if let Self::Program(program) = self { Some(program) } else { None }
    }

    pub fn targets(&self) -> Vec<TargetCode> {
        match self {
            Self::Program(program) => program.targets(),
            Self::Loose(_, targets) => targets.clone(),
            Self::Kpack(kpack) => kpack.targets(),
        }
    }

    /// How many times [`GpuFile::rewrite`] calls its `edit`.
    pub fn units(&self) -> usize {
        match self {
            Self::Program(program) => program.units(),
            Self::Loose(..) => 1,
            Self::Kpack(kpack) => kpack.keys().count(),
        }
    }

    /// How many of its units have code that HIP would load on this GPU.
    pub fn units_for(&self, gpu: &str) -> usize {
        match self {
            Self::Program(program) => program.units_for(gpu),
            Self::Loose(_, targets) => targets.iter().any(|code| fits(&code.target, gpu)).into(),
            Self::Kpack(KpackFile { archive, .. }) => {
                archive.keys().filter(|key| archive.sizes(key).any(|(label, _)| fits(label, gpu))).count()
            }
        }
    }

    /// Shows `look` the code objects of each unit in turn.
    pub fn read_units<E: From<Error>>(&self, mut look: impl FnMut(Vec<Code>) -> Result<(), E>) -> Result<(), E> {
        match self {
            Self::Program(program) => (0..program.units()).try_for_each(|unit| program.read_unit(unit, &mut look)?),
            Self::Loose(path, _) => with_loose(path, |_, codes| look(codes))?,
            Self::Kpack(kpack) => kpack.keys().try_for_each(|key| look(kpack.codes(key)?)),
        }
    }

    /// Does as [`FatBinary::rewrite`]. A bare code object that gains a second target becomes a bundle.
    pub fn rewrite<E: From<Error>>(
        &self,
        folder: &Path,
        mut edit: impl FnMut(&mut Vec<Code>) -> Result<(), E>,
    ) -> Result<Vec<Written>, E> {
        let path = folder.join(&*file_name(self.path()));
        let unfit = |cause: crate::Error| Error::Unfit { file: self.path().into(), source: cause.into() };
        match self {
            Self::Program(program) => return program.rewrite(folder, edit),
            Self::Loose(old, _) => with_loose(old, |bundle, mut codes| -> Result<(), E> {
                edit(&mut codes)?;
                let image = match (bundle, &codes[..]) {
                    (Some(bundle), _) => bundle.with_codes(&codes),
                    (None, [code]) => Ok(code.bytes.to_vec()),
                    (None, _) => Bundle::plain(&codes),
                };
                let image = image.map_err(unfit)?;
                Ok(create(&path, Some(old), |out| out.write_all(&image))?)
            })??,
            Self::Kpack(old) => {
                let mut new = None;
                for key in old.keys() {
                    let mut codes = old.codes(key)?;
                    edit(&mut codes)?;
                    for code in &codes {
                        let new = new.get_or_insert_with(|| Kpack::<Bytes>::new(old.group(), code.processor()));
                        new.insert(key, code).map_err(unfit)?;
                    }
                }
                create(&path, Some(old.path()), |out| new.as_ref().unwrap_or(&old.archive).write(out))?;
            }
        }
        Ok(vec![Written { path, place: real(self.path()), changed: true }])
    }
}

fn registers_code(path: &Path) -> bool {
    read_program(path).is_ok_and(|file| memmem::find(&file[..file.len().min(SEARCHED_BYTES)], REGISTRATION).is_some())
}

/// Shows `look` a loose file's bundle, if it is one, and its code objects.
fn with_loose<T>(path: &Path, look: impl FnOnce(Option<&Bundle>, Vec<Code>) -> T) -> Result<T, Error> {
    let image = read_program(path).map_err(ReadError::at(path))?;
    if Bundle::is_one(&image) {
        let bundle = Bundle::read(&image).map_err(ReadError::at(path))?;
        return Ok(look(Some(&bundle), bundle.codes()));
    }
    let target = Header::read(&image).map_err(ReadError::at(path))?.id.to_string();
    Ok(look(None, vec![Code { target, bytes: (*image).into() }]))
}
