//! A position in the text, and the way from one token to the next.

use super::{Fault, Result};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    line_start: usize,
    /// Whether only indentation precedes `at` on its line. The end of the text counts as a line of its own.
    pub leads_line: bool,
}

/// Stands for the byte after the last.
pub(super) const END: u8 = 0;

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | END)
}

pub(super) const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

impl<'a> Cursor<'a> {
    /// A cursor at the first token.
    pub fn new(text: &'a str) -> Result<Self> {
        let mut cursor = Self { text, at: 0, line_start: 0, leads_line: true };
        cursor.skip_space()?;
        Ok(cursor)
    }

    pub fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    pub fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Whether the token is `indicator` with a blank after it, as in `- item` and `key: value`.
    pub fn is_at(&self, indicator: u8) -> bool {
        self.byte() == indicator && is_blank(self.byte_at(self.at + 1))
    }

    /// Whether the token is `---` or `...` at the start of a line.
    pub fn is_at_marker(&self, marker: &str) -> bool {
        self.at == self.line_start && self.text[self.at..].starts_with(marker) && is_blank(self.byte_at(self.at + 3))
    }

    /// The token's column, or `None` where the document ends, which closes every block.
    #[inline(always)]
    pub fn column(&self) -> Option<usize> {
        let column = self.at - self.line_start;
        let ended = self.is_at_end() || column == 0 && (self.is_at_marker("---") || self.is_at_marker("..."));
        (!ended).then_some(column)
    }

    /// The next eight bytes, the first in the lowest bits, so that they can be tested at once.
    pub fn word_at(&self, at: usize) -> Option<u64> {
        self.text.as_bytes().get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
    }

    /// Leaves a token that ends at `end` for the next one.
    #[inline(always)]
    pub fn pass(&mut self, end: usize) -> Result<()> {
        // Nearly every gap is at most a line break and a few spaces, and those are taken without a loop.
        let breaks = self.byte_at(end) == b'\n';
        let spaces_start = end + usize::from(breaks);
        let spaces = self.word_at(spaces_start).map_or(0, |word| (word ^ repeated(b' ')).trailing_zeros() / 8);
        (self.at, self.leads_line) = (spaces_start + spaces as usize, breaks);
        if breaks {
            self.line_start = spaces_start;
        }
        if self.byte() > b'#' { Ok(()) } else { self.skip_space() }
    }

    /// Moves so many bytes on, to a token that leads its line at `column`.
    pub fn leap(&mut self, bytes: usize, column: usize) {
        self.at += bytes;
        (self.line_start, self.leads_line) = (self.at - column, true);
    }

    /// Leaves a token of one byte.
    #[inline(always)]
    pub fn step(&mut self) -> Result<()> {
        self.pass(self.at + 1)
    }

    fn skip_space(&mut self) -> Result<()> {
        let mut at = self.at;
        let mut tab_in_indentation = false;
        loop {
            match self.byte_at(at) {
                b' ' => {}
                b'\n' | b'\r' => (self.line_start, self.leads_line, tab_in_indentation) = (at + 1, true, false),
                b'\t' => tab_in_indentation |= self.leads_line,
                b'#' if at == 0 || is_blank(self.byte_at(at - 1)) => {
                    at = self.text[at..].find(['\n', '\r']).map_or(self.text.len(), |length| at + length) - 1;
                }
                _ => break,
            }
            at += 1;
        }
        self.at = at;
        if self.is_at_end() {
            self.leads_line = true;
        } else if tab_in_indentation {
            return Err(self.fault("a tab indents this line, and YAML allows only spaces"));
        }
        Ok(())
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.at, cause)
    }

    #[cold]
    pub fn unexpected(&self, expected: &str) -> Fault {
        match self.text[self.at..].chars().next() {
            Some(found) => self.fault(format!("expected {expected}, found {found:?}")),
            None => Fault::cut_short(self.at, format_args!("where {expected} should be")),
        }
    }
}
