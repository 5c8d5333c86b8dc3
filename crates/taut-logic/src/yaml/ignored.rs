//! Passes over the entries that one mapping after another repeats, and that mean nothing to the caller.
//!
//! Most of a logic file is such lines: each solution has some 200 keys in the same order, and few of them are read. Text
//! that was sound once is sound again at the same place, so comparing it is as good as reading it.

/// The most entries of a mapping that are remembered.
const MOST_ENTRIES: usize = 1024;

/// What was ignored in the last mapping of one kind.
#[derive(Default)]
pub(super) struct Ignored<'a> {
    /// The mapping's depth, and its column.
    place: (u32, usize),
    /// For each entry that was ignored, its text up to the next key. For any other, nothing.
    entries: Vec<&'a str>,
}

impl<'a> Ignored<'a> {
    /// Starts on a block mapping.
    pub fn enter(&mut self, depth: u32, column: usize) {
        if std::mem::replace(&mut self.place, (depth, column)) != (depth, column) {
            self.entries.clear();
        }
    }

    /// How many entries from the `nth` on start `text` as they were ignored, each with another key after it, and their
    /// length in bytes.
    #[inline]
    pub fn repeated(&self, nth: usize, text: &str) -> (usize, usize) {
        let (mut count, mut rest) = (0, text.as_bytes());
        for known in self.entries.iter().skip(nth).take_while(|known| !known.is_empty()) {
            match rest.strip_prefix(known.as_bytes()) {
                Some(after @ [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', ..]) => {
                    (count, rest) = (count + 1, after)
                }
                _ => break,
            }
        }
        (count, text.len() - rest.len())
    }

    /// Notes the text of an entry that was ignored, up to the next key. An anchor or an alias must be read each time.
    pub fn note(&mut self, nth: usize, text: &'a str) {
        if nth < MOST_ENTRIES && !text.bytes().fold(false, |found, byte| found | matches!(byte, b'&' | b'*')) {
            self.entries.resize(self.entries.len().max(nth + 1), "");
            self.entries[nth] = text;
        }
    }
}
