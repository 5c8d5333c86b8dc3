//! Opens code objects by the rules of ROCm's loader, and keeps only their kernels' names and limits.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use taut_catalog::{Abi, Release, Xnack};
use taut_gemm::Host;
use taut_isa::{Mode, TargetId};
use taut_object::{Bundle, CodeObject, Error, Header, Outline, Packing};
use taut_support::{Bytes, read_file};

use crate::{Fault, Finding};

/// Each kernel's name, and the most threads that it can be launched with.
pub(super) type Kernels = BTreeMap<String, u64>;

/// The loader of one GPU.
pub(super) struct Loader {
    device: TargetId,
    release: Option<Release>,
}

/// A file that the loader has unpacked.
enum Opened<'a> {
    Bare(&'a [u8]),
    Bundled(Bundle<'a>),
}

impl Loader {
    pub fn new(device: TargetId, release: Option<Release>) -> Self {
        Self { device, release }
    }

    /// The kernels in a file, which must load in each of `modes`, or if there are none, in some mode.
    pub fn load(&self, path: &Path, modes: &[Xnack]) -> Result<Kernels, Finding> {
        self.load_batch(&[(path, modes)]).remove(0)
    }

    /// Does as [`Self::load`] for each of the files in one of [`taut_object::batches`].
    pub fn load_batch(&self, files: &[(&Path, &[Xnack])]) -> Vec<Result<Kernels, Finding>> {
        let images: Vec<_> = files.iter().map(|(path, _)| read(path)).collect();
        let each = || files.par_iter().with_max_len(1);
        let opened: Vec<_> = each()
            .zip(&images)
            .map(|((path, _), image)| self.open(image.as_ref().map_err(Clone::clone)?).map_err(|why| why.of(path)))
            .collect();
        let bundles: Vec<_> = opened.iter().flatten().filter_map(Opened::bundle).collect();
        let kernels = |(&(path, modes), opened): (&(&Path, &[Xnack]), &Result<Opened, Finding>)| {
            let kernels = match opened.as_ref().map_err(Clone::clone)? {
                Opened::Bare(elf) => self.kernels(elf, &self.devices(modes)),
                Opened::Bundled(bundle) => self.bundled_kernels(bundle, &self.devices(modes)),
            };
            kernels.map_err(|why| why.of(path))
        };
        // HIP never looks at the hash, and would run the damaged code.
        let (hashes, mut outcomes): (_, Vec<_>) =
            rayon::join(|| Bundle::check_hashes(&bundles), || each().zip(&opened).map(kernels).collect());
        let bundled = (0..files.len()).filter(|&at| matches!(opened[at], Ok(Opened::Bundled(_))));
        for (at, hash) in bundled.zip(hashes) {
            if let Err(error) = hash {
                outcomes[at] = Err(Refusal::from(error).of(files[at].0));
            }
        }
        outcomes
    }

    /// Holds a compressed bundle to the rules that need no more than its header and its table of entries.
    pub fn glance(&self, path: &Path, modes: &[Xnack]) -> Result<(), Finding> {
        let image = read(path)?;
        let check = || {
            let Outline { stored_bytes, codes, .. } = self.outline(&image)?;
            if stored_bytes > Some(image.len() as u64) {
                return Err(Error::Truncated.into());
            }
            let targets: Vec<_> = codes.into_iter().map(|(target, _)| target).collect();
            let is_served =
                |&device: &TargetId| targets.iter().flat_map(|id| id.parse()).any(|id: TargetId| id.runs_on(device));
            let unserved = self.devices(modes).into_iter().find(|device| !is_served(device));
            unserved.map_or(Ok(()), |device| Err(wrong_targets(&targets, device)))
        };
        check().map_err(|why| why.of(path))
    }

    fn devices(&self, modes: &[Xnack]) -> Vec<TargetId> {
        let in_mode =
            |mode: &Xnack| TargetId { xnack: if *mode == Xnack::On { Mode::On } else { Mode::Off }, ..self.device };
        if modes.is_empty() { vec![self.device] } else { modes.iter().map(in_mode).collect() }
    }

    /// The release, if it is known and `holds` is true of its loader. All its hosts share that, and only rocBLAS has a
    /// row for every release.
    fn release_if(&self, holds: impl Fn(&Abi) -> bool) -> Option<Release> {
        self.release.filter(|&release| holds(Abi::of(Host::Rocblas, release)))
    }

    fn open<'a>(&self, image: &'a [u8]) -> Result<Opened<'a>, Refusal> {
        if image.starts_with(b"\x7fELF") {
            return Ok(Opened::Bare(image));
        } else if !Bundle::is_one(image) {
            return Err(Error::UnknownFormat.into());
        }
        self.outline(image)?;
        let bundle = Bundle::read(image)?;
        bundle.check_loadable()?;
        Ok(Opened::Bundled(bundle))
    }

    fn outline(&self, bundle: &[u8]) -> Result<Outline, Refusal> {
        let outline = Outline::read(bundle)?;
        match self.release_if(|abi| outline.packing != Packing::Plain && !abi.inflates_bundles) {
            Some(release) => {
                Err(Refusal(Fault::BadCode, format!("it is a compressed bundle, which ROCm {release} cannot read")))
            }
            None => Ok(outline),
        }
    }

    /// The kernels that every device gets.
    fn bundled_kernels(&self, bundle: &Bundle, devices: &[TargetId]) -> Result<Kernels, Refusal> {
        let pick = |&device: &TargetId| {
            bundle.code_for(device).map(|elf| (elf, device)).ok_or_else(|| {
                wrong_targets(&Vec::from_iter(bundle.codes().into_iter().map(|code| code.target)), device)
            })
        };
        let picks = devices.iter().map(pick).collect::<Result<Vec<_>, _>>()?;
        // The two xnack modes mostly share a code object, which is then read once.
        let mut each = picks
            .chunk_by(|a, b| std::ptr::eq(a.0, b.0))
            .map(|alike| self.kernels(alike[0].0, &Vec::from_iter(alike.iter().map(|&(_, device)| device))));
        let first = each.next().transpose()?.unwrap_or_default();
        each.try_fold(first, |mut shared, other| {
            let other = other?;
            shared.retain(|name, _| other.contains_key(name));
            Ok(shared)
        })
    }

    fn kernels(&self, elf: &[u8], devices: &[TargetId]) -> Result<Kernels, Refusal> {
        let object = CodeObject::view(elf)?;
        let Header { id, version, .. } = object.header();
        if let Some(release) = self.release_if(|abi| version > *abi.code_object_versions().end()) {
            let cause = format!("it is of version {version}, which ROCm {release} cannot load");
            return Err(Refusal(Fault::BadCode, cause));
        }
        if let Some(&device) = devices.iter().find(|&&device| !id.runs_on(device)) {
            return Err(wrong_target(&id.to_string(), device));
        }
        let lds_bytes = devices[0].target.lds_bytes;
        let mut needs = object.kernels().iter().map(|kernel| (&kernel.name, kernel.descriptor.lds_bytes));
        if let Some((name, needed)) = needs.find(|&(_, needed)| needed > lds_bytes) {
            let cause = format!("`{name}` needs {needed} bytes of LDS, and the GPU has {lds_bytes}");
            return Err(Refusal(Fault::BadLaunch, cause));
        }
        Ok(object.kernels().iter().map(|kernel| (kernel.name.clone(), kernel.max_threads.into())).collect())
    }
}

impl<'a> Opened<'a> {
    fn bundle(&self) -> Option<&Bundle<'a>> {
        if let Self::Bundled(bundle) = self { Some(bundle) } else { None }
    }
}

fn read(path: &Path) -> Result<Bytes, Finding> {
    read_file(path).map_err(|error| Finding::unreadable([Fault::MissingCode, Fault::BadCode], path, &error))
}

struct Refusal(Fault, String);

impl Refusal {
    fn of(self, file: &Path) -> Finding {
        Finding::new(self.0, file, self.1)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(Fault::BadCode, error.to_string())
    }
}

fn wrong_targets(held: &[String], device: TargetId) -> Refusal {
    wrong_target(&if held.is_empty() { "no GPU".into() } else { held.join(", ") }, device)
}

fn wrong_target(held: &str, device: TargetId) -> Refusal {
    Refusal(Fault::WrongTarget, format!("it holds code for {held}, which does not load on {device}"))
}
