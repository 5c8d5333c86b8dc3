//! The GPU code of a program or a shared library, such as `librocblas.so` or `rocblas.dll`.
//!
//! That code is in units, one for each source file, and a unit has a code object for each target. The units are bundles
//! inside the file, or entries of kpack archives near it. Only one unit is in memory at a time.

mod check;
mod create;
mod error;
mod file;
mod kpack;
mod rewrite;
mod search;
mod spool;
mod targets;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use taut_isa::TargetId;
use taut_support::{ReadError, read_program};

use self::search::Archives;
use self::targets::tally;
use crate::{Bundle, Code, FatBinaries, HostFormat, HostImage, KpackMarker, Links, Outline};

pub use error::{Error, Flaw};
pub use file::GpuFile;
pub use kpack::KpackFile;
pub use rewrite::Written;
pub use search::PLACEHOLDER;
pub use targets::{TargetCode, fits};

/// The limit on code objects in one file, as in one kpack. rocBLAS has about a thousand.
const MAX_CODE_OBJECTS: usize = 1 << 20;

/// A bundle inside the file.
struct Embedded {
    /// The part of the file that it starts. It may end sooner.
    room: Range<u64>,
    outline: Outline,
}

enum Store {
    Embedded(Vec<Embedded>),
    Packed(Archives),
}

/// What a program's headers, and the tables of its bundles or kpacks, tell.
pub struct FatBinary {
    path: PathBuf,
    bytes: u64,
    format: HostFormat,
    is_signed: bool,
    store: Store,
}

impl FatBinary {
    /// Whether a file starts as a library or a program does.
    pub fn is_one(path: &Path) -> bool {
        read_program(path).is_ok_and(|file| HostFormat::of(&file).is_some())
    }

    /// Opens a file, and also gives what `look` finds in its headers.
    pub fn open_and<T>(path: &Path, look: impl FnOnce(&HostImage) -> T) -> Result<(Self, T), Error> {
        let file = read_program(path).map_err(ReadError::at(path))?;
        let image = HostImage::read(&file).map_err(ReadError::at(path))?;
        let store = match image.fat_binaries().map_err(ReadError::at(path))? {
            FatBinaries::Bundles(rooms) => Store::Embedded(outline_all(path, &file, rooms)?),
            FatBinaries::Kpack(marker, indices) => Store::Packed(Archives::find(path, marker, &indices)),
        };
        let (bytes, format, is_signed) = (file.len() as u64, image.format(), image.is_signed());
        Ok((Self { path: path.into(), bytes, format, is_signed, store }, look(&image)))
    }

    /// What the file takes from other libraries, and what it offers them.
    pub fn links(path: &Path) -> Result<Links, Error> {
        let file = read_program(path).map_err(ReadError::at(path))?;
        Ok(HostImage::read(&file).and_then(|image| image.links()).map_err(ReadError::at(path))?)
    }

    /// Whether the two differ at most in the GPUs that they have code for, so that either can take the other's.
    pub fn is_same_build(&self, other: &Self) -> Result<bool, Error> {
        let read = |path| read_program(path).map_err(ReadError::at(path));
        let files = [read(&self.path)?, read(&other.path)?];
        let image = |nth: usize, path| HostImage::read(&files[nth]).map_err(ReadError::at(path));
        let (ours, theirs) = (image(0, &self.path)?, image(1, &other.path)?);
        Ok(self.units() == other.units()
            && ours.machine_code() == theirs.machine_code()
            && ours.constants() == theirs.constants())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn format(&self) -> HostFormat {
        self.format
    }

    /// Whether it has a signature that a copy with other code would lose. One whose code is in kpacks keeps it.
    pub fn would_lose_signature(&self) -> bool {
        self.is_signed && self.archives().is_none()
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The forms in which its units are stored.
    pub fn packings(&self) -> BTreeSet<String> {
        match &self.store {
            Store::Embedded(bundles) => bundles.iter().map(|bundle| bundle.outline.packing.to_string()).collect(),
            Store::Packed(_) => ["kpack".into()].into(),
        }
    }

    /// How many units it has. hipBLASLt has none, and so needs no code for a new GPU.
    pub fn units(&self) -> usize {
        match &self.store {
            Store::Embedded(bundles) => bundles.len(),
            Store::Packed(archives) => archives.keys.len(),
        }
    }

    pub fn targets(&self) -> Vec<TargetCode> {
        tally((0..self.units()).flat_map(|unit| self.sizes(unit)))
    }

    /// Whether every unit has code that HIP would load on this GPU.
    pub fn serves(&self, gpu: impl Into<TargetId>) -> bool {
        self.units_for(&gpu.into().to_string()) == self.units()
    }

    /// The archives on its search path that can be read.
    pub fn kpacks(&self) -> Vec<&Path> {
        self.archives().map_or_else(Vec::new, |archives| archives.files().map(KpackFile::path).collect())
    }

    /// What its kpacks call it and where it looks for them, if its code is in any.
    pub fn kpack_marker(&self) -> Option<&KpackMarker> {
        Some(&self.archives()?.marker)
    }

    pub fn kpack_key(&self, unit: usize) -> Option<&str> {
        Some(&self.archives()?.keys[unit])
    }

    /// Shows `look` the code objects of one unit.
    pub fn read_unit<T>(&self, unit: usize, look: impl FnOnce(Vec<Code>) -> T) -> Result<T, Error> {
        match &self.store {
            Store::Embedded(bundles) => self.read_bundle(bundles, unit, |bundle, _| look(bundle.codes())),
            Store::Packed(archives) => archives.codes(unit).map(look),
        }
    }

    /// The code object that HIP takes from the kpacks for a GPU, for the unit whose wrapper holds `index`.
    pub fn packed_code(&self, index: u64, gpu: TargetId) -> Result<Code<'_>, Error> {
        let (wanted, mut present) = (gpu.target.name.into(), Vec::new());
        if let Some(archives) = self.archives() {
            let key = archives.marker.key(index);
            let unit = archives.keys.iter().position(|other| *other == key);
            let entries = Vec::from_iter(unit.into_iter().flat_map(|unit| archives.entries(unit)));
            let labelled = entries.iter().filter_map(|entry| Some((entry.1.parse::<TargetId>().ok()?, entry)));
            let best = labelled.filter(|(id, _)| id.runs_on(gpu)).min_by_key(|(id, _)| id.target.is_generic());
            if let Some((_, (file, target, _))) = best {
                return file.code(&key, target);
            } else if let Some(Flaw { file, cause, .. }) = archives.unreadable.first() {
                return Err(ReadError::new(file, cause.clone()).into());
            }
            present = tally(entries.iter().map(|&(_, target, bytes)| (target, bytes)));
        }
        Err(Error::NoTarget { file: self.path.clone(), wanted, present })
    }

    /// Shows `look` a bundle, inflated and as stored. The file is mapped anew, so that its pages go when `look` ends.
    fn read_bundle<T>(
        &self,
        bundles: &[Embedded],
        unit: usize,
        look: impl FnOnce(&Bundle, &[u8]) -> T,
    ) -> Result<T, Error> {
        let Embedded { room, outline } = &bundles[unit];
        let next = || bundles.iter().map(|other| other.room.start).filter(|start| *start > room.start).min();
        let end = outline.stored_bytes.map(|bytes| room.start + bytes).or_else(next).unwrap_or(room.end);
        let file = read_program(&self.path).map_err(ReadError::at(&self.path))?;
        let stored = file.get(room.start as usize..end as usize).unwrap_or_default();
        let bundle = Bundle::read(stored).map_err(|cause| Error::in_unit(&self.path, unit, cause))?;
        file.release();
        Ok(look(&bundle, stored))
    }

    /// Refuses a GPU for which no unit has code, unless there are no units.
    pub fn require(&self, gpu: &str) -> Result<(), Error> {
        if self.units() > 0 && self.units_for(gpu) == 0 {
            return Err(Error::NoTarget { file: self.path.clone(), wanted: gpu.into(), present: self.targets() });
        }
        Ok(())
    }

    /// How many of its units have code that HIP would load on this GPU.
    pub fn units_for(&self, gpu: &str) -> usize {
        (0..self.units()).filter(|&unit| self.sizes(unit).iter().any(|(label, _)| fits(label, gpu))).count()
    }

    fn sizes(&self, unit: usize) -> Vec<(&str, u64)> {
        match &self.store {
            Store::Embedded(bundles) => bundles[unit].outline.codes.iter().map(|(id, bytes)| (&**id, *bytes)).collect(),
            Store::Packed(archives) => archives.entries(unit).map(|(_, target, bytes)| (target, bytes)).collect(),
        }
    }

    fn archives(&self) -> Option<&Archives> {
        if let Store::Packed(archives) = &self.store { Some(archives) } else { None }
    }
}

fn outline_all(path: &Path, file: &[u8], rooms: Vec<Range<u64>>) -> Result<Vec<Embedded>, Error> {
    let (mut bundles, mut codes) = (Vec::new(), 0);
    for (unit, room) in rooms.into_iter().enumerate() {
        let stored = &file[room.start as usize..room.end as usize];
        let outline = Outline::read(stored).map_err(|cause| Error::in_unit(path, unit, cause))?;
        codes += outline.codes.len();
        if outline.stored_bytes > Some(stored.len() as u64) {
            return Err(Error::in_unit(path, unit, crate::Error::Truncated));
        } else if codes > MAX_CODE_OBJECTS {
            return Err(ReadError::new(path, format!("it has more than {MAX_CODE_OBJECTS} code objects")).into());
        }
        bundles.push(Embedded { room, outline });
    }
    Ok(bundles)
}
