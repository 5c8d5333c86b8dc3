//! Keeps the memory of a comparison the same on any number of threads.

use std::path::Path;
use std::sync::{Condvar, Mutex, PoisonError};

use taut_catalog::{ZLIB_SUFFIX, is_catalog};
use taut_object::inflated_bytes;
use taut_support::{file_name, read_file};

/// The memory for the files that are open at one time. A larger pair is compared alone.
const BUDGET_BYTES: u64 = 96 << 20;
/// How many times its size a catalog takes once its tables are decoded, and how much zlib shrinks it.
const DECODED_GROWTH: u64 = 4;
const ZLIB_GROWTH: u64 = 20;

#[derive(Default)]
pub(super) struct Budget {
    taken_bytes: Mutex<u64>,
    returned: Condvar,
}

/// The part of the budget that one pair of files has, until this is dropped.
pub(super) struct Share<'a>(&'a Budget, u64);

impl Budget {
    /// Waits until there is room to compare these files.
    pub fn take(&self, paths: [&Path; 2]) -> Share<'_> {
        let bytes = paths.into_iter().map(memory_bytes).sum::<u64>().min(BUDGET_BYTES);
        let taken = self.taken_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        let is_short = |taken: &mut u64| *taken + bytes > BUDGET_BYTES;
        *self.returned.wait_while(taken, is_short).unwrap_or_else(PoisonError::into_inner) += bytes;
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.taken_bytes.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.returned.notify_all();
    }
}

/// About how much memory an open file takes.
fn memory_bytes(path: &Path) -> u64 {
    let (Ok(image), name) = (read_file(path), file_name(path)) else { return 0 };
    match (is_catalog(&name), image.len() as u64) {
        (true, stored) => stored * DECODED_GROWTH * if name.ends_with(ZLIB_SUFFIX) { ZLIB_GROWTH } else { 1 },
        (false, stored) => inflated_bytes(&image).unwrap_or(stored),
    }
}
