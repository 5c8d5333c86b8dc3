//! Names another processor in a code object. The code stays as it is, so the caller must know that it suits.

use std::mem::offset_of;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use taut_isa::TargetId;

use crate::{Error, Header};

/// New bytes for a place in a file.
#[derive(Clone, Debug)]
pub struct Patch {
    pub at: usize,
    pub bytes: Vec<u8>,
}

impl Patch {
    /// A copy of the file that the patches were made for, with them in it.
    pub fn apply_all(patches: &[Self], file: &[u8]) -> Vec<u8> {
        let mut copy = file.to_vec();
        patches.iter().for_each(|Self { at, bytes }| copy[*at..][..bytes.len()].copy_from_slice(bytes));
        copy
    }
}

/// The patches that make a bare ELF file's header and metadata say `id`. Nothing moves, so the new name, with its
/// modes, must be as long as the old.
pub fn relabelling(file: &[u8], id: TargetId) -> Result<Vec<Patch>, Error> {
    let header = Header::read(file)?;
    let [old, new] = [header.id, id].map(|id| format!("amdgcn-amd-amdhsa--{id}").into_bytes());
    if old.len() != new.len() {
        return Err(Error::Unsupported { what: "a target whose name has length", value: old.len() as u32 });
    }
    let elf = FileHeader64::<LE>::parse(file)?;
    let flags = match header.version {
        // Its modes have other bits, which stay.
        3 => elf.e_flags(LE).0 & !0xff | u32::from(id.target.elf_machine),
        _ => id.elf_flags(),
    };
    let mut patches = vec![Patch { at: offset_of!(FileHeader64<LE>, e_flags), bytes: flags.to_le_bytes().into() }];
    for section in elf.section_headers(LE, file)?.iter().filter(|section| section.sh_type(LE) == elf::SHT_NOTE) {
        let places = memchr::memmem::find_iter(section.data(LE, file)?, &old);
        patches.extend(places.map(|at| Patch { at: section.sh_offset(LE) as usize + at, bytes: new.clone() }));
    }
    Ok(patches)
}
