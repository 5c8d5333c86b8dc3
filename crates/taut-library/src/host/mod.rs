//! Host libraries such as `librocblas.so` and `rocblas.dll`: which one a file is, and the GPU code that is its own.
//!
//! That code is in units, one for each source file, and a unit has a code object for each target. The units are bundles
//! inside the file, or entries of kpack archives near it. Only one unit is in memory at a time.

mod check;
mod identity;
mod kpack;
mod locate;
mod rewrite;
mod search;
mod summary;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;
use taut_isa::TargetId;
pub use taut_object::HostFormat;
use taut_object::{Bundle, Code, FatBinaries, HostImage, Outline, processor_of};

pub use identity::{Identity, LATER_LITE_KEY, release_of_version};
pub use kpack::KpackFile;
pub use locate::{hosts_above, kind_by_name, shared_libraries_in};
pub use rewrite::Written;
use search::Archives;
pub(crate) use search::PLACEHOLDER;
pub use summary::{HostSummary, KpackSummary};

use crate::words::shown;
use crate::{Fault, Finding, cannot_read, printable, read_file, with_remedy};

/// Code that HIP compiles as it loads it, for any GPU.
const SPIRV: &str = "amdgcnspirv";

/// In one library, as in one kpack. rocBLAS has about a thousand.
const MAX_CODE_OBJECTS: usize = 1 << 20;

/// Why a host library or a kpack cannot be read or rewritten.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", cannot_read(file, cause))]
    Unreadable { file: PathBuf, cause: String },
    #[error("cannot write {}: {}", shown(file), with_remedy(cause))]
    Unwritable { file: PathBuf, cause: io::Error },
    #[error(
        "cannot rewrite {}: {}. Leave the host library out, or use another build of it",
        shown(file),
        printable(cause)
    )]
    Unfit { file: PathBuf, cause: String },
    #[error("{} has no code for {wanted}; it has {}. `taut fix` can add a related GPU's", shown(file), listed(present))]
    NoTarget { file: PathBuf, wanted: String, present: Vec<TargetCode> },
}

impl Error {
    fn unreadable(file: &Path, cause: impl ToString) -> Self {
        Self::Unreadable { file: file.into(), cause: cause.to_string() }
    }

    fn in_unit(file: &Path, unit: usize, cause: taut_object::Error) -> Self {
        Self::unreadable(file, format!("in fat binary {unit}, {cause}"))
    }

    /// The same as a fault of the file.
    pub(crate) fn into_finding(self) -> Finding {
        match self {
            Self::Unreadable { file, cause } | Self::Unfit { file, cause } => Finding::new(Fault::BadHost, file, cause),
            Self::Unwritable { file, cause } => Finding::new(Fault::BadHost, file, cause),
            Self::NoTarget { file, wanted, present } => {
                let cause = format!("it has no code for {wanted}; it has {}", listed(&present));
                Finding::new(Fault::HostLacksTarget, file, cause).on(processor_of(&wanted))
            }
        }
    }
}

fn listed(targets: &[TargetCode]) -> String {
    let names: Vec<_> = targets.iter().map(|code| printable(&code.target)).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// All the code for one target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TargetCode {
    /// As the file spells it, such as `gfx90a:xnack-`.
    pub target: String,
    /// How many units have code for it.
    pub units: usize,
    /// Once inflated.
    pub bytes: u64,
}

/// Adds up code objects by target, oldest first.
fn tally<'a>(sizes: impl Iterator<Item = (&'a str, u64)>) -> Vec<TargetCode> {
    let mut totals = BTreeMap::new();
    for (target, bytes) in sizes {
        let empty = || TargetCode { target: target.into(), units: 0, bytes: 0 };
        let total = totals.entry((processor_of(target).len(), target)).or_insert_with(empty);
        total.units += 1;
        total.bytes = total.bytes.saturating_add(bytes);
    }
    totals.into_values().collect()
}

/// Whether HIP would take code with this label on a GPU. Of one that we do not know, only the name can be compared.
pub(crate) fn fits(label: &str, gpu: &str) -> bool {
    match (label.parse::<TargetId>(), gpu.parse::<TargetId>()) {
        (Ok(code), Ok(gpu)) => code.runs_on(gpu),
        _ => label == SPIRV || processor_of(label) == processor_of(gpu),
    }
}

/// A bundle inside the file.
struct Embedded {
    /// It starts here, and may end sooner.
    room: Range<u64>,
    outline: Outline,
}

enum Store {
    Embedded(Vec<Embedded>),
    Packed(Archives),
}

/// What a host library's headers, and the tables of its bundles or kpacks, tell.
pub struct HostLibrary {
    path: PathBuf,
    bytes: u64,
    format: HostFormat,
    identity: Identity,
    store: Store,
}

impl HostLibrary {
    /// Whether a file starts as a library or a program does.
    pub fn is_one(path: &Path) -> bool {
        read_file(path).is_ok_and(|file| HostFormat::of(&file).is_some())
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let file = read_file(path).map_err(|cause| Error::unreadable(path, cause))?;
        let image = HostImage::read(&file).map_err(|cause| Error::unreadable(path, cause))?;
        let store = match image.fat_binaries().map_err(|cause| Error::unreadable(path, cause))? {
            FatBinaries::Bundles(rooms) => Store::Embedded(outline_all(path, &file, rooms)?),
            FatBinaries::Kpack(marker, indices) => Store::Packed(Archives::find(path, marker, &indices)),
        };
        let (bytes, format) = (file.len() as u64, image.format());
        Ok(Self { path: path.into(), bytes, format, identity: Identity::of(&image), store })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn format(&self) -> HostFormat {
        self.format
    }

    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// hipBLASLt has none, and so needs no code for a new GPU.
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

    /// Empty unless its code is in kpacks.
    pub fn kpack_search_paths(&self) -> &[String] {
        self.archives().map_or(&[], |archives| &archives.marker.search_paths)
    }

    /// What its kpacks call it, if its code is in any.
    pub(crate) fn kpack_name(&self) -> Option<&str> {
        Some(&self.archives()?.marker.name)
    }

    pub(crate) fn kpack_key(&self, unit: usize) -> Option<&str> {
        Some(&self.archives()?.keys[unit])
    }

    /// Shows `look` the code objects of one unit.
    pub fn read_unit<T>(&self, unit: usize, look: impl FnOnce(Vec<Code>) -> T) -> Result<T, Error> {
        match &self.store {
            Store::Embedded(bundles) => self.read_bundle(bundles, unit, |bundle, _| look(bundle.codes())),
            Store::Packed(archives) => archives.codes(unit).map(look),
        }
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
        let file = read_file(&self.path).map_err(|cause| Error::unreadable(&self.path, cause))?;
        let stored = file.get(room.start as usize..end as usize).unwrap_or_default();
        let bundle = Bundle::read(stored).map_err(|cause| Error::in_unit(&self.path, unit, cause))?;
        Ok(look(&bundle, stored))
    }

    /// Refuses a GPU for which no unit has code, unless there are no units.
    pub(crate) fn require(&self, gpu: &str) -> Result<(), Error> {
        if self.units() > 0 && self.units_for(gpu) == 0 {
            return Err(Error::NoTarget { file: self.path.clone(), wanted: gpu.into(), present: self.targets() });
        }
        Ok(())
    }

    fn units_for(&self, gpu: &str) -> usize {
        (0..self.units()).filter(|&unit| self.sizes(unit).iter().any(|(label, _)| fits(label, gpu))).count()
    }

    fn sizes(&self, unit: usize) -> Vec<(&str, u64)> {
        match &self.store {
            Store::Embedded(bundles) => bundles[unit].outline.codes.iter().map(|(id, bytes)| (&**id, *bytes)).collect(),
            Store::Packed(archives) => archives.sizes(unit),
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
            return Err(Error::in_unit(path, unit, taut_object::Error::Truncated));
        } else if codes > MAX_CODE_OBJECTS {
            return Err(Error::unreadable(path, format!("it has more than {MAX_CODE_OBJECTS} code objects")));
        }
        bundles.push(Embedded { room, outline });
    }
    Ok(bundles)
}
