//! Plain and quoted scalars. Their text is borrowed from the file unless it has escapes or spans lines.

use std::borrow::Cow;

use super::Result;
use super::cursor::{Cursor, is_blank, repeated};

pub(super) fn is_flow_indicator(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}

impl<'a> Cursor<'a> {
    pub(super) fn is_at_quote(&self) -> bool {
        matches!(self.byte(), b'\'' | b'"')
    }

    /// Reads a quoted scalar, or one line of a plain one.
    #[inline(always)]
    pub(super) fn token(&mut self, in_flow: bool, expected: &str) -> Result<Cow<'a, str>> {
        if !self.byte().is_ascii_alphanumeric() {
            if self.is_at_quote() {
                return self.quoted().map(Cow::Owned);
            }
            self.check_plain_start(in_flow, expected)?;
        }
        let (start, end) = (self.at, self.plain_end(in_flow));
        self.pass(end)?;
        Ok(Cow::Borrowed(&self.text[start..end]))
    }

    fn check_plain_start(&self, in_flow: bool, expected: &str) -> Result<()> {
        let is_indicator = match self.byte() {
            b'!' | b'|' | b'>' => {
                return Err(self.fault("Taut reads no YAML tags or block scalars; put the value in quotes"));
            }
            b'-' | b'?' => is_blank(self.byte_at(self.at + 1)),
            b':' => self.plain_end(in_flow) == self.at,
            byte => byte <= b' ' || is_flow_indicator(byte) || b"#&*%@`".contains(&byte),
        };
        if is_indicator { Err(self.unexpected(expected)) } else { Ok(()) }
    }

    /// Adds to `text`, a plain scalar that began at `start`, the lines that go on with it from column `indent` on.
    #[cold]
    pub(super) fn fold(&mut self, start: usize, text: &mut String, in_flow: bool, indent: usize) -> Result<()> {
        let mut end = start + text.len();
        while self.leads_line && self.column().is_some_and(|column| column >= indent) {
            let (gap, line_end) = (&self.text[end..self.at], self.plain_end(in_flow));
            if gap.contains('#') || line_end == self.at {
                break;
            }
            push_folded(text, gap);
            text.push_str(&self.text[self.at..line_end]);
            end = line_end;
            self.pass(end)?;
        }
        Ok(())
    }

    /// Where the plain text at the cursor ends on its line, not counting trailing spaces.
    #[inline(always)]
    fn plain_end(&self, in_flow: bool) -> usize {
        let mut at = self.at;
        loop {
            at = self.skip_ordinary(at, in_flow);
            let mut spaces = 0;
            while matches!(self.byte_at(at + spaces), b' ' | b'\t') {
                spaces += 1;
            }
            let after = self.byte_at(at + spaces + 1);
            let ends = match self.byte_at(at + spaces) {
                0..b' ' => true,
                b'#' => spaces > 0,
                b':' => is_blank(after) || in_flow && is_flow_indicator(after),
                next => in_flow && is_flow_indicator(next),
            };
            if ends {
                return at;
            }
            at += spaces + 1;
        }
    }

    /// Passes bytes that cannot end a plain scalar, eight at a time. It may stop early.
    #[inline(always)]
    fn skip_ordinary(&self, mut at: usize, in_flow: bool) -> usize {
        // Sets the top bit of the first byte that is less than `limit`, and of none before it.
        let below = |word: u64, limit| word.wrapping_sub(repeated(limit)) & !word & repeated(0x80);
        let equal = |word: u64, byte| below(word ^ repeated(byte), 1);
        while let Some(word) = self.word_at(at) {
            let mut stops = below(word, b',' + 1) | equal(word, b':');
            if in_flow {
                // Square brackets differ from curly ones in this bit alone.
                stops |= equal(word | repeated(0x20), b'{') | equal(word | repeated(0x20), b'}');
            }
            if stops != 0 {
                return at + stops.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at
    }

    fn quoted(&mut self) -> Result<String> {
        let quote = char::from(self.byte());
        let mut rest = &self.text[self.at + 1..];
        let mut text = String::new();
        loop {
            let special = rest.find(|next| [quote, '\n', '\r'].contains(&next) || (next, quote) == ('\\', '"'));
            let run;
            (run, rest) = rest.split_at(special.ok_or_else(|| self.fault("this quotation is never closed"))?);
            if rest.starts_with(['\n', '\r']) {
                text.push_str(run.trim_end_matches([' ', '\t']));
                let next_line = rest.trim_ascii_start();
                push_folded(&mut text, &rest[..rest.len() - next_line.len()]);
                rest = next_line;
                continue;
            }
            text.push_str(run);
            let (meaning, length) = match rest.as_bytes() {
                [b'\'', b'\'', ..] => ('\'', 2),
                [b'\\', byte @ (b'\\' | b'"' | b'/'), ..] => (char::from(*byte), 2),
                [b'\\', ..] => {
                    return Err(self.fault("of the escapes, Taut reads only \\\\, \\\" and \\/; use single quotes"));
                }
                _ => break,
            };
            text.push(meaning);
            rest = &rest[length..];
        }
        self.pass(self.text.len() - rest.len() + 1)?;
        Ok(text)
    }
}

/// One line break between two parts of a scalar reads as a space, and each further one as itself.
fn push_folded(text: &mut String, gap: &str) {
    match gap.matches(['\n', '\r']).count() - gap.matches("\r\n").count() {
        1 => text.push(' '),
        breaks => text.extend(std::iter::repeat_n('\n', breaks - 1)),
    }
}
