//! Plain and quoted scalars. Their text is borrowed from the file unless it has escapes or spans lines.

use std::borrow::Cow;

use super::Result;
use super::cursor::{Cursor, is_blank};

/// Bytes that may end a plain scalar. Everything else is passed without a second look.
const STOPS: [bool; 256] = {
    let mut stops = [false; 256];
    let mut byte = 0;
    while byte < stops.len() {
        stops[byte] = matches!(byte as u8, 0..=b' ' | b':' | b',' | b'[' | b']' | b'{' | b'}');
        byte += 1;
    }
    stops
};

pub(super) fn is_flow_indicator(byte: u8) -> bool {
    matches!(byte, b',' | b'[' | b']' | b'{' | b'}')
}

impl<'a> Cursor<'a> {
    pub(super) fn is_at_quote(&self) -> bool {
        matches!(self.byte(), b'\'' | b'"')
    }

    /// Reads a quoted scalar, or one line of a plain one.
    pub(super) fn token(&mut self, in_flow: bool, expected: &str) -> Result<Cow<'a, str>> {
        match self.byte() {
            b'\'' | b'"' => return self.quoted().map(Cow::Owned),
            b'-' | b'?' | b':' if is_blank(self.byte_at(self.at + 1)) => return Err(self.unexpected(expected)),
            b'!' | b'|' | b'>' => return Err(self.fault("tags and block scalars are not used in logic files")),
            0..=b' ' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'%' | b'@' | b'`' => {
                return Err(self.unexpected(expected));
            }
            _ => {}
        }
        let (start, end) = (self.at, self.plain_end(in_flow));
        if start == end {
            return Err(self.unexpected(expected));
        }
        self.pass(end)?;
        Ok(Cow::Borrowed(&self.text[start..end]))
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
    fn plain_end(&self, in_flow: bool) -> usize {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        loop {
            at += bytes[at..].iter().position(|&byte| STOPS[usize::from(byte)]).unwrap_or(bytes.len() - at);
            let spaces = bytes[at..].iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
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
                [b'\\', ..] => return Err(self.fault("of the escapes, logic files use only \\\\, \\\" and \\/")),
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
