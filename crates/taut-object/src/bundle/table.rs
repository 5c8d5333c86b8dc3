//! The table that opens a plain bundle: a count, then each entry's offset, size and id.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use crate::Error;
use crate::fields::{array, check_size, integer, within};

pub(super) const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Where a bundle's payloads start, and where bundles start in a host library.
pub(crate) const ALIGNMENT_BYTES: u64 = 4096;
const ENTRY_LIMIT: u64 = 1024;
/// The limit on an entry's id. Clang's longest has 48 bytes.
const ID_LIMIT_BYTES: u64 = 128;

/// What clang puts before a target's name, whatever the version of the code object.
const USUAL_PREFIX: &str = "hipv4-amdgcn-amd-amdhsa--";

#[derive(Debug)]
pub(super) struct Table {
    pub entries: Vec<Entry>,
}

#[derive(Debug)]
pub(super) struct Entry {
    /// Its id, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub id: String,
    pub start: u64,
    pub end: u64,
}

impl Entry {
    /// The target in its id. `None` for the host's entry, which is empty.
    pub fn target(&self) -> Option<&str> {
        let start = self.id.find("-gfx").map(|at| at + 1).or_else(|| self.id.rfind('-').map(|at| at + 1));
        (!self.id.starts_with("host-")).then(|| &self.id[start.unwrap_or(0)..])
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Table {
    pub fn read(source: &mut impl Read) -> Result<Self, Error> {
        if array(source)? != *MAGIC {
            return Err(Error::UnknownFormat);
        }
        let count = within(integer(source, 8)?, ENTRY_LIMIT, "entries")?;
        let entry = |_| {
            let (start, bytes) = (integer(source, 8)?, integer(source, 8)?);
            let mut id = vec![0; within(integer(source, 8)?, ID_LIMIT_BYTES, "bytes in an entry's id")?];
            source.read_exact(&mut id)?;
            let end = check_size(start.saturating_add(bytes))? as u64;
            Ok(Entry { id: String::from_utf8_lossy(&id).into(), start, end })
        };
        Ok(Self { entries: (0..count).map(entry).collect::<Result<_, Error>>()? })
    }

    /// Places payloads of these sizes in order, each on a page as clang's bundler does.
    pub fn lay_out(ids: Vec<String>, sizes: impl Iterator<Item = u64>) -> Self {
        let mut table = Self { entries: ids.into_iter().map(|id| Entry { id, start: 0, end: 0 }).collect() };
        let mut end = table.own_bytes();
        for (entry, bytes) in table.entries.iter_mut().zip(sizes) {
            entry.start = end.next_multiple_of(ALIGNMENT_BYTES);
            end = entry.start + bytes;
            entry.end = end;
        }
        table
    }

    /// The whole bundle that `lay_out` planned, in pieces, so that no payload is copied.
    pub fn pieces<'a>(&self, payloads: &[&'a [u8]]) -> Vec<Cow<'a, [u8]>> {
        let (mut pieces, mut at) = (vec![self.to_bytes().into()], self.own_bytes());
        for (entry, &payload) in self.entries.iter().zip(payloads) {
            pieces.extend([vec![0; (entry.start - at) as usize].into(), payload.into()]);
            at = entry.end;
        }
        pieces
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut table = [MAGIC.as_slice(), &(self.entries.len() as u64).to_le_bytes()].concat();
        for Entry { id, start, end } in &self.entries {
            table.extend([*start, end - start, id.len() as u64].map(u64::to_le_bytes).as_flattened());
            table.extend(id.as_bytes());
        }
        table
    }

    /// The id that a target has here, or would have if it were spelt as the others are.
    pub fn id_for(&self, target: &str) -> String {
        let prefix_if = |fits: &dyn Fn(&str) -> bool| {
            self.entries.iter().find_map(|entry| entry.id.strip_suffix(entry.target().filter(|name| fits(name))?))
        };
        let prefix = prefix_if(&|name| name == target).or_else(|| prefix_if(&|name| name.starts_with("gfx")));
        format!("{}{target}", prefix.unwrap_or(USUAL_PREFIX))
    }

    pub fn own_bytes(&self) -> u64 {
        (MAGIC.len() + 8 + self.entries.iter().map(|entry| 24 + entry.id.len()).sum::<usize>()) as u64
    }

    /// Where the last entry ends, since a bundle records no length of its own.
    pub fn bundle_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.end).fold(self.own_bytes(), u64::max)
    }
}
