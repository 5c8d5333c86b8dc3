//! Reads an app's files for clues. What to do about them is settled elsewhere.

mod files;
mod notes;
pub(crate) mod opened;
pub(crate) mod own_code;
pub(crate) mod release;
pub(crate) mod undone;
mod variables;

use taut_gemm::Host;
use taut_support::{Progress, real};

use crate::cause::{Cause, Clue};
use crate::diagnosis::Diagnosis;
use crate::gpu::{self, VISIBLE_VARIABLE};
use crate::install::Install;
use crate::machine::Machine;
use opened::Opened;

/// The clues in an install's binaries, and in the folder that they would really read.
pub(crate) fn examine(
    machine: &Machine,
    own: &Opened,
    targets: &[String],
    diagnosis: &mut Diagnosis,
    progress: &dyn Progress,
) -> Vec<Clue> {
    let mut clues = own.binary_clues(targets);
    own.notes(targets).into_iter().for_each(|note| diagnosis.note(note));
    let named = machine.path(own.install.host.variable()).filter(|named| own.install.is_sent_to(named));
    let misdirection = named.and_then(|named| variables::misdirection(own, named, targets));
    let elsewhere = named.filter(|_| misdirection.is_none()).map(real).filter(|folder| *folder != own.install.folder);
    // A borrowed folder hides the app's own only while all else is well.
    if elsewhere.is_none() || !clues.is_empty() {
        diagnosis.folders.push(own.install.folder.clone());
        clues.extend(own.kernel_clues(targets, progress));
        own.unchecked_note().into_iter().for_each(|note| diagnosis.note(note));
    }
    if let Some(folder) = elsewhere {
        let borrowed = Install { folder: folder.clone(), ..own.install.clone() };
        let borrowed = Opened::new(&borrowed, own.siblings, own.stated);
        let found = borrowed.kernel_clues(targets, progress);
        borrowed.unchecked_note().into_iter().for_each(|note| diagnosis.note(note));
        clues.extend(found.into_iter().map(|clue| variables::blame(clue, own, &folder)));
        diagnosis.folders.extend(Some(folder).filter(|folder| !diagnosis.folders.contains(folder)));
    }
    let needs_release = clues.iter().any(|clue| clue.cause.is_lack_of_code());
    if let Some(doubt) = own.release.as_ref().err().filter(|doubt| needs_release && !doubt.is_conflict) {
        diagnosis.note(format!("`taut fix` needs the release, {}, because {}.", release::example(), doubt.evidence));
    }
    clues.extend(misdirection);
    clues
}

/// rocBLAS aborts on the first GPU that it has no files for, though the app wanted another.
pub(crate) fn igpu_in_the_way(machine: &Machine, opened: &Opened) -> Option<Clue> {
    let card = machine.gpus.iter().find(|one| !gpu::is_integrated(&one.arch))?;
    let is_unserved = |arch: &str| opened.install.host == Host::Rocblas && opened.has(&card.arch) && !opened.has(arch);
    let integrated = machine.gpus.iter().find(|one| gpu::is_integrated(&one.arch) && is_unserved(&one.arch))?;
    let evidence =
        [format!("{} has no catalog for {}", opened.install.folder.display(), integrated.arch), card.to_string()];
    let clue = Clue { arch: Some(integrated.arch.clone()), ..Clue::new(Cause::IgpuSelected, evidence) };
    Some(clue.cured_by(VISIBLE_VARIABLE, card.index?))
}
