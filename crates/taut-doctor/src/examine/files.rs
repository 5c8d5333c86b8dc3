//! What one install's own files say: whether its hosts have code for a GPU, and whether its kernels would load.

use std::path::Path;

use taut_catalog::{FALLBACK, Xnack, hands_over_to_hipblaslt};
use taut_gemm::{Dialect, Host};
use taut_library::host::{HostLibrary, host_by_name};
use taut_library::verify::{Options, verify};
use taut_library::{Fault, Finding, Library};
use taut_object::fat_binary::{FatBinary, fits};
use taut_object::processor_of;
use taut_support::{Progress, file_name};

use super::opened::Opened;
use super::release;
use crate::cause::{Cause, Clue};
use crate::gpu::XNACK_VARIABLE;

const REINSTALL: &str = "Reinstall the app: the library itself is damaged.";

/// How much code is inflated for each target when no GPU is asked about. AMD's libraries hold gigabytes.
const MAX_UNASKED_BYTES: u64 = 32 << 20;

impl Opened<'_> {
    /// The faults of the host's own binaries.
    pub fn binary_clues(&self, targets: &[String]) -> Vec<Clue> {
        let damaged = self
            .damaged()
            .map(|(_, error)| self.clue(Cause::CodeObjectRejected, None, error.to_string()).advising(REINSTALL));
        let targets = if targets.is_empty() && self.targets().len() == 1 { self.targets() } else { targets };
        let lacking =
            targets.iter().flat_map(|target| self.binaries_without(target).map(|binary| self.lacks(binary, target)));
        let conflict = self.release.as_ref().err().filter(|doubt| doubt.is_conflict).map(|doubt| {
            self.clue(Cause::VersionMismatch, None, doubt.evidence.clone()).advising(format!(
                "Remove any library that the app no longer uses. Or give `taut fix` the release of the one that it \
                 does use, {}.",
                release::example()
            ))
        });
        damaged.chain(lacking).chain(conflict).collect()
    }

    fn lacks(&self, binary: &HostLibrary, target: &str) -> Clue {
        let present: Vec<_> = binary.targets().into_iter().map(|code| code.target).collect();
        let clue = lack_of_code(Cause::HostLibraryLacksArch, &binary.path().to_string_lossy(), &present, target);
        Clue { host: Some(self.install.host), ..clue }
    }

    /// The faults of the folder for these targets, or with none for all that it has.
    pub fn kernel_clues(&self, targets: &[String], progress: &dyn Progress) -> Vec<Clue> {
        let Some(library) = self.library.as_ref().filter(|library| !library.targets().is_empty()) else {
            let evidence = format!("there are no kernels in {}", self.install.folder.display());
            let cause = if self.library.is_some() { Cause::ArchMissing } else { Cause::LibraryDirMissing };
            return vec![self.clue(cause, targets.first().map(String::as_str), evidence)];
        };
        let is_asked = !targets.is_empty() || library.targets().len() == 1;
        let mut clues = Vec::new();
        for target in if targets.is_empty() { library.targets() } else { targets } {
            let known = self.verified.borrow().get(target).cloned();
            let found = known.unwrap_or_else(|| self.target_clues(library, target, is_asked, progress));
            let slow = (found.is_empty() && is_asked).then(|| self.fallback_only(library, target)).flatten();
            clues.extend(found.into_iter().chain(slow));
        }
        clues
    }

    /// What [`Self::kernel_clues`] has left unchecked.
    pub fn unchecked_note(&self) -> Option<String> {
        let targets = self.glanced_at.borrow();
        Some(format!(
            "In {}, the compressed kernels for {} were not unpacked, so damage inside them would not show. \
             `taut verify` checks them all, and so does `doctor` for a GPU that --arch names or this machine has.",
            self.install.folder.display(),
            (!targets.is_empty()).then(|| targets.join(", "))?
        ))
    }

    fn target_clues(&self, library: &Library, target: &String, is_asked: bool, progress: &dyn Progress) -> Vec<Clue> {
        if self.is_unused_on(target) {
            return Vec::new();
        }
        let (root, name) = (library.root().display(), self.name_of(target));
        if !self.has(target) {
            let present: Vec<_> = library.targets().iter().filter(|arch| self.has(arch)).cloned().collect();
            let evidence = format!("{root} has catalogs for {}, and none for {name}", listed(&present));
            return vec![Clue { others: present, ..self.clue(Cause::ArchMissing, Some(target), evidence) }];
        }
        let modes: Option<Vec<_>> = code_names(library, name).map(|file| other_mode(&file, target)).collect();
        if let Some(&built) = modes.as_ref().and_then(|modes| modes.first()) {
            let evidence = format!("all the code in {root} for {} is for {}", processor_of(target), built.name());
            return vec![in_other_mode(self.clue(Cause::XnackMismatch, Some(target), evidence), built)];
        }
        let max_inflated_bytes = (!is_asked).then_some(MAX_UNASKED_BYTES);
        let options = Options { max_inflated_bytes, ..self.verify_options(std::slice::from_ref(target)) };
        let report = verify(library, &options, progress);
        let clue = |Finding { file, fault, cause, .. }| {
            // Under an alias, sound code for the GPU of that name is no damage.
            let lacks_own = fault == Fault::WrongTarget && name != processor_of(target);
            let found = if lacks_own { Cause::ArchMissing } else { cause_of(fault)? };
            Some(self.clue(found, Some(target), format!("{}: {cause}", Path::display(&file))))
        };
        let clues: Vec<_> = report.findings.into_iter().filter_map(clue).collect();
        match report.targets.iter().any(|one| one.uninflated > 0) {
            true => self.glanced_at.borrow_mut().push(target.clone()),
            false => _ = self.verified.borrow_mut().insert(target.clone(), clues.clone()),
        }
        clues
    }

    fn fallback_only(&self, library: &Library, target: &str) -> Option<Clue> {
        let evidence =
            format!("{} has no tuned code object (.co) for {}", library.root().display(), processor_of(target));
        (self.is_untuned(target) && !self.hands_over(target))
            .then(|| self.clue(Cause::FallbackOnly, Some(target), evidence))
    }

    /// Whether rocBLAS's folder has only fallback kernels for a target.
    pub fn is_untuned(&self, target: &str) -> bool {
        let names: Vec<_> = self.library.iter().flat_map(|library| code_names(library, self.name_of(target))).collect();
        let is_slow =
            names.iter().any(|name| name.contains(FALLBACK)) && !names.iter().any(|name| name.ends_with(".co"));
        is_slow && self.install.host.dialect() == Dialect::Tensile
    }

    /// Whether rocBLAS gives its GEMMs on this GPU to a hipBLASLt. If the app has its own, that must have kernels.
    pub fn hands_over(&self, target: &str) -> bool {
        let is_hipblaslt = |name: &String| host_by_name(name) == Some(Host::Hipblaslt);
        let links_it = |path| FatBinary::links(path).is_ok_and(|links| links.needed.iter().any(is_hipblaslt));
        let mut bundled = self.siblings.iter().filter(|other| other.host == Host::Hipblaslt);
        hands_over_to_hipblaslt(processor_of(target))
            && self.binaries.iter().any(|binary| links_it(binary.path()))
            && bundled.all(|other| Opened::new(other, &[], self.stated).has(target))
    }

    fn clue(&self, cause: Cause, target: Option<&str>, evidence: String) -> Clue {
        let arch = target.map(|target| processor_of(target).into());
        Clue { host: Some(self.install.host), arch, ..Clue::new(cause, [evidence]) }
    }
}

/// The clue that `file`, which has code with these labels, has too little or none for a target.
pub(super) fn lack_of_code(cause: Cause, file: &str, present: &[String], target: &str) -> Clue {
    let gap = if present.iter().any(|label| fits(label, target)) { "some of it" } else { "it" };
    let evidence = format!("{file} has code for {}, but lacks {gap} for {target}", listed(present));
    let clue = Clue { arch: Some(processor_of(target).into()), ..Clue::new(cause, [evidence]) };
    let mut own = present.iter().filter(|label| processor_of(label) == processor_of(target));
    match own.find_map(|label| other_mode(label, target)) {
        Some(built) => in_other_mode(clue, built),
        None => Clue { others: present.iter().map(|label| processor_of(label).into()).collect(), ..clue },
    }
}

fn in_other_mode(clue: Clue, built: Xnack) -> Clue {
    Clue { cause: Cause::XnackMismatch, ..clue }.cured_by(XNACK_VARIABLE, u8::from(built == Xnack::On))
}

fn listed(targets: &[String]) -> String {
    if targets.is_empty() { "no GPU".into() } else { targets.join(", ") }
}

/// The xnack mode that code is named for, if that is not the one that the target is in.
fn other_mode(name: &str, target: &str) -> Option<Xnack> {
    let mode = Xnack::named_in(target)?;
    Xnack::named_in(name).filter(|&built| built != mode)
}

fn code_names(library: &Library, target: &str) -> impl Iterator<Item = String> {
    let names = library.files().iter().map(|file| file_name(file).into_owned());
    names.filter(|name| name.ends_with("co") && name.contains(processor_of(target)))
}

fn cause_of(fault: Fault) -> Option<Cause> {
    Some(match fault {
        Fault::Uncovered => Cause::TypeMissing,
        _ if fault.is_warning() => return None,
        Fault::NoFolder => Cause::LibraryDirMissing,
        Fault::NoMaster => Cause::ArchMissing,
        Fault::OtherRelease | Fault::StaleTwin => Cause::VersionMismatch,
        Fault::MissingShard | Fault::MissingCode | Fault::MissingHelpers | Fault::NoNamedCode => Cause::ShardMissing,
        Fault::BadCode | Fault::WrongTarget | Fault::MissingKernel | Fault::BadTransform => Cause::CodeObjectRejected,
        Fault::LongPath => Cause::PathTooLong,
        _ => Cause::CatalogCorrupt,
    })
}
