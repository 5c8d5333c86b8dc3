//! A reader for the YAML that AMD writes, many times faster than a general one.
//!
//! The caller walks the document, asking at each node for the list, mapping or scalar that it expects, and no tree is
//! built. What it skips is still checked. Block and flow styles, comments, anchors and aliases are read; tags, block
//! scalars, complex keys and further documents are errors.
//!
//! `cursor` finds tokens, `scalar` reads them, and `reader` gives them structure. `ignored` spares it what recurs.
//! `values` and `names` tell what values and keys mean, in any letter case.

mod cursor;
mod ignored;
mod names;
mod reader;
mod scalar;
mod values;

use std::fmt::Arguments;

pub(crate) use names::{Names, match_key};
pub use reader::{NodeKind, Reader};
pub(crate) use values::quoted;

/// What is wrong, and at which byte of the text. It is boxed to keep every `Result` small.
#[derive(Debug)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    offset: usize,
    cause: String,
    /// Whether the cause already says that the file is, or may be, cut short.
    blames_a_cut: bool,
}

pub type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { offset, cause: cause.into(), blames_a_cut: false }))
    }

    /// The file ends too early. `how` follows "it ends".
    pub(crate) fn cut_short(offset: usize, how: Arguments) -> Self {
        Self::new(offset, format!("the file is cut short: it ends {how}")).blaming_a_cut()
    }

    /// The whole file, which ends at `end`, has no `key`.
    pub(crate) fn file_lacks(end: usize, key: &str) -> Self {
        Self::new(end, format!("the file has no {key}, so it may be cut short")).blaming_a_cut()
    }

    /// For a word that is none of those that Taut knows.
    pub(crate) fn perhaps_newer(mut self) -> Self {
        self.0.cause += "; it may be newer than Taut";
        self
    }

    pub(crate) fn blaming_a_cut(mut self) -> Self {
        self.0.blames_a_cut = true;
        self
    }

    /// Adds a likely reason that someone looking at the line would not see.
    pub(crate) fn with_hint(mut self, text: &str) -> Self {
        let Details { offset, cause, blames_a_cut } = &mut *self.0;
        let rest = &text[*offset..];
        let line = rest.split(['\n', '\r']).next().unwrap_or(rest);
        if line.contains('\u{a0}') {
            cause.push_str("; this line has a no-break space");
        } else if text.bytes().take(2).any(|byte| byte == 0) {
            cause.push_str("; if the file is UTF-16 without a byte-order mark, save it as UTF-8");
        } else if *offset > 0 && line == rest && !*blames_a_cut {
            cause.push_str("; the file ends in this line, so it may be cut short");
        }
        self
    }

    /// The line, counted from 1, and the cause.
    pub fn locate(self, text: &str) -> (usize, String) {
        let Details { offset, cause, .. } = *self.0;
        // A fault at the very end belongs to the last line that has anything on it.
        let before = &text.as_bytes()[..offset.min(text.trim_end().len())];
        let lone_returns = before.windows(2).filter(|pair| pair[0] == b'\r' && pair[1] != b'\n').count();
        let breaks = before.iter().filter(|&&byte| byte == b'\n').count() + lone_returns;
        (1 + breaks + usize::from(before.ends_with(b"\r")), cause)
    }
}
