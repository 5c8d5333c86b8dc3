//! Changes a few bytes of a compressed bundle's one code object where they lie, so that no second copy of it is made.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Bundle;
use super::compressed::Header;
use super::md5::digests;
use crate::{Error, Patch};

/// The unit in which the old bytes are kept.
const PAGE_BYTES: usize = 4096;

/// A compressed bundle that was changed, and is yet to be packed again.
pub struct Patched {
    header: Header,
    bytes: Vec<u8>,
    /// What the changed pages held, by their offsets.
    old_pages: BTreeMap<usize, Vec<u8>>,
}

impl<'a> Bundle<'a> {
    /// Patches its code object, and names `target` for it. It gives the bundle back unless that is compressed, has just
    /// one code object, keeps its layout, and changes in under a sixteenth of its bytes.
    pub fn patched(mut self, target: &str, patches: &[Patch]) -> Result<Patched, Box<Self>> {
        let (id, limit) = (self.table.id_for(target), self.bytes.len() / 16);
        let is_slight = patches.iter().map(|patch| patch.bytes.len() + PAGE_BYTES).sum::<usize>() <= limit;
        let mut codes = self.table.entries.iter_mut().filter(|entry| entry.target().is_some());
        let start = match (codes.next(), codes.next()) {
            (Some(entry), None) if self.header.is_some() && is_slight && entry.id.len() == id.len() => {
                entry.id = id;
                entry.range().start
            }
            _ => return Err(Box::new(self)),
        };
        let header = self.header.expect("it is compressed");
        let mut patched = Patched { header, bytes: self.bytes.into_owned(), old_pages: BTreeMap::new() };
        patched.write(0, &self.table.to_bytes());
        patches.iter().for_each(|patch| patched.write(start + patch.at, &patch.bytes));
        Ok(patched)
    }
}

impl Patched {
    fn write(&mut self, at: usize, bytes: &[u8]) {
        for page in (at - at % PAGE_BYTES..at + bytes.len()).step_by(PAGE_BYTES) {
            self.old_pages.entry(page).or_insert_with(|| self.bytes[page..].iter().take(PAGE_BYTES).copied().collect());
        }
        self.bytes[at..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The bundle as it was, in pieces.
    fn old(&self) -> Vec<&[u8]> {
        let (mut pieces, mut at) = (Vec::new(), 0);
        for (&start, page) in &self.old_pages {
            pieces.extend([&self.bytes[at..start], page]);
            at = start + page.len();
        }
        pieces.push(&self.bytes[at..]);
        pieces
    }

    /// Packs each as it was packed. Like [`Bundle::with_codes`], it refuses one that did not match its hash.
    pub fn pack_all(all: &[Self]) -> Vec<Result<Vec<u8>, Error>> {
        let messages: Vec<_> = all.iter().flat_map(|one| [one.old(), vec![&one.bytes]]).collect();
        let deflate = || all.par_iter().map(|one| one.header.deflate(&[&one.bytes])).collect::<Vec<_>>();
        let (digests, streams) = rayon::join(|| digests(&messages), deflate);
        let parts = all.iter().zip(streams).zip(digests.as_chunks().0);
        parts.map(|((one, stream), &[old, new])| one.header.check(old).and(Ok(one.header.seal(stream?, new)))).collect()
    }
}
