//! An install whose binaries' headers and folder's names are read, and whose release is settled.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use taut_catalog::{Abi, Absent, Release, Releases};
use taut_gemm::Host;
use taut_isa::TargetId;
use taut_library::host::{HostLibrary, Identity};
use taut_library::{Folder, Library, Signs, verify};
use taut_object::fat_binary::FatBinary;
use taut_object::{HostFormat, fat_binary, processor_of};

use super::release::{self, Doubt};
use crate::cause::Clue;
use crate::gpu::are_related;
use crate::install::Install;

pub(crate) struct Opened<'a> {
    pub install: &'a Install,
    /// The host's binaries that the folder is for.
    pub binaries: Vec<HostLibrary>,
    /// The binaries of another release, which an update has left behind.
    pub(super) leftovers: Vec<HostLibrary>,
    /// The release that the user has named.
    pub stated: Option<Release>,
    /// The earliest release that the binaries are of.
    pub release: Result<Release, Doubt>,
    pub(super) unreadable: Vec<(&'a Path, fat_binary::Error)>,
    /// The releases that each target's catalogs suit. They are read only where no binary settles the release.
    pub(super) samples: Vec<Releases>,
    /// What AMD's files show of a hipBLASLt or hipSPARSELt after ROCm 7.2.
    signs: Option<Signs>,
    /// The folder, or `None` if it does not exist.
    pub library: Option<Library>,
    /// All the app's installs, which tell whether it can do without this one.
    pub siblings: &'a [Install],
    /// The clues in the folder for each target so far, since verifying takes a second.
    pub(super) verified: RefCell<BTreeMap<String, Vec<Clue>>>,
    /// The targets whose compressed code was not inflated, as nobody asked about them.
    pub(super) glanced_at: RefCell<Vec<String>>,
}

impl<'a> Opened<'a> {
    pub fn new(install: &'a Install, siblings: &'a [Install], stated: Option<Release>) -> Self {
        let (mut binaries, mut unreadable) = (Vec::new(), Vec::new());
        for path in &install.binaries {
            HostLibrary::open(path)
                .map_or_else(|error| unreadable.push((&**path, error)), |binary| binaries.push(binary));
        }
        let library = Library::open(&install.folder).ok();
        let settled = release::by_versions(install.host, &binaries, stated);
        let sampled = library.as_ref().filter(|_| settled.is_none() || binaries.is_empty());
        let samples = sampled.map(Library::sampled_releases).unwrap_or_default();
        let release = settled.unwrap_or_else(|| release::by_catalogs(install.host, &binaries, &samples));
        let is_served =
            |binary: &HostLibrary| release.as_ref().ok().is_none_or(|&one| binary.identity().may_be_of(one));
        let (binaries, leftovers) = binaries.into_iter().partition(is_served);
        let is_later = install.host.has_features() && release.as_ref().is_ok_and(|&release| release > Release::NEWEST);
        let signs = library.as_ref().filter(|_| is_later).and_then(Library::signs);
        let shown = signs.as_ref().and_then(|signs| Abi::release_by_keys(install.host, |key| signs.names(key)));
        // The catalogs of another release than the host's are a fault, and tell nothing of it.
        let is_alike =
            |own, other| [own, other].map(|release| Abi::of(install.host, release).shares_side_files) == [false; 2];
        let release =
            release.map(|own| shown.filter(|&shown| is_alike(own, shown)).map_or(own, |shown| own.max(shown)));
        let (verified, glanced_at) = Default::default();
        Self {
            install,
            binaries,
            leftovers,
            stated,
            release,
            unreadable,
            samples,
            signs,
            library,
            siblings,
            verified,
            glanced_at,
        }
    }

    pub fn all(installs: &'a [Install], stated: Option<Release>) -> Vec<Self> {
        installs.iter().map(|install| Self::new(install, installs, stated)).collect()
    }

    /// Apps use hipBLASLt and hipSPARSELt on the GPUs that those serve, and rocBLAS on all others.
    pub fn is_optional(&self) -> bool {
        self.install.host != Host::Rocblas && self.siblings.iter().any(|other| other.host == Host::Rocblas)
    }

    /// The host's binaries that start as a library does, and cannot be read.
    pub fn damaged(&self) -> impl Iterator<Item = &(&'a Path, fat_binary::Error)> {
        self.unreadable.iter().filter(|(path, _)| FatBinary::is_one(path))
    }

    /// The targets that the folder has files for.
    pub fn targets(&self) -> &[String] {
        self.library.as_ref().map_or(&[], Library::targets)
    }

    /// Whether the folder has a catalog for this target.
    pub fn has(&self, target: &str) -> bool {
        let is_named = |folder: &Folder| self.targets().iter().any(|arch| arch == folder.arch());
        let folder = self.library.as_ref().map(|library| library.folder_for(target, self.identity()));
        folder.is_some_and(|folder| is_named(&folder) && folder.master().exists())
    }

    /// The GPUs for which the folder has a catalog, and the host has code.
    pub fn served(&self) -> impl Iterator<Item = &String> {
        let has_code = |target: &str| self.binaries.iter().all(|binary| binary.units_for(target) == binary.units());
        self.targets().iter().filter(move |target| self.has(target) && has_code(target))
    }

    /// The identity of the latest binary. One of an unknown version counts as the latest.
    pub fn identity(&self) -> Option<&Identity> {
        let identities = self.binaries.iter().map(HostLibrary::identity).filter(|identity| identity.kind.is_some());
        identities.max_by_key(|identity| (identity.release().is_none(), identity.release()))
    }

    /// What the host expects. Where the release is in doubt, that of the default release.
    pub fn abi(&self) -> &'static Abi {
        Abi::of(self.install.host, self.release.as_ref().copied().unwrap_or_default())
    }

    /// What shows that the host sends other arguments than the row of its release says.
    pub fn misfit(&self) -> Option<String> {
        let host = self.install.host;
        let by_host =
            || format!("this {host} reads the catalogs of ROCm 7.13, and does not show which arguments it sends");
        let by_kernel =
            |name| format!("AMD's kernels for this {host} take the argument `{name}`, which is newer than Taut");
        let unknown = self.signs.as_ref().and_then(Signs::unknown_argument);
        unknown.map(by_kernel).or_else(|| self.identity().filter(|it| it.is_between_rows()).map(|_| by_host()))
    }

    /// The features whose predicates the host has, if its strings or AMD's catalogs show any.
    pub fn absent(&self) -> Option<Vec<Absent>> {
        let is_named = |tag| {
            self.identity().is_some_and(|it| it.names(tag)) || self.signs.as_ref().is_some_and(|it| it.names(tag))
        };
        let named = Vec::from_iter(Absent::ALL.into_iter().filter(|feature| is_named(feature.tag())));
        (!named.is_empty()).then_some(named)
    }

    /// Whether Taut knows how the host launches its kernels.
    pub fn is_understood(&self) -> bool {
        self.abi().convention.is_some() && !self.identity().is_some_and(Identity::is_unknown) && self.misfit().is_none()
    }

    /// Whether its release is no later than one that Taut's kernels were tested with.
    pub fn is_tested(&self) -> bool {
        let is_covered =
            |&release: &Release| Abi::rows(self.install.host).any(|row| row.is_tested && row.since >= release);
        self.release.as_ref().is_ok_and(is_covered) && self.is_understood()
    }

    /// The name under which the host looks for a target's files.
    pub fn name_of<'b>(&self, target: &'b str) -> &'b str {
        let gpu = processor_of(target);
        self.identity().and_then(|identity| identity.alias_of(gpu)).unwrap_or(gpu)
    }

    pub fn verify_options<'b>(&'b self, targets: &'b [String]) -> verify::Options<'b> {
        let is_for_windows = self.binaries.iter().any(|binary| binary.format() == HostFormat::Pe);
        let release = self.identity().and_then(Identity::release).or(self.stated);
        let release = release.max(self.signs.as_ref().and(self.release.as_ref().ok().copied()));
        verify::Options {
            targets: Some(targets),
            release,
            host: self.identity(),
            is_for_windows,
            max_inflated_bytes: None,
        }
    }

    /// Whether the app does without this library on a GPU, as it was never made for that family.
    pub fn is_unused_on(&self, target: &str) -> bool {
        let arch = processor_of(target);
        let is_related = |other: &String| other == arch || are_related(other, arch);
        self.is_optional() && !self.targets().is_empty() && !self.targets().iter().any(is_related)
    }

    /// Whether it is a hipBLASLt that the app does without on a GPU, and that a repair adds nonetheless: the apps of
    /// these releases go through it where they can, and a GPU's files there touch no other's.
    pub fn is_extra_on(&self, target: &str) -> bool {
        self.install.host == Host::Hipblaslt && !self.abi().shares_side_files && self.is_unused_on(target)
    }

    /// The binaries that lack code for a target that they are used on.
    pub fn binaries_without(&self, target: &str) -> impl Iterator<Item = &HostLibrary> {
        let id = target.parse::<TargetId>().ok().filter(|_| !self.is_unused_on(target));
        self.binaries.iter().filter(move |binary| id.is_some_and(|id| !binary.serves(id)))
    }
}
