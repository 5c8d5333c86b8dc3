//! A reader for the YAML that AMD writes, many times faster than a general one.
//!
//! The caller walks the document, asking at each node for the list, mapping or scalar that it expects, and no tree is
//! built. What it skips is still checked. Block and flow styles, comments, anchors and aliases are read; tags, block
//! scalars, complex keys and further documents are errors.
//!
//! `cursor` finds tokens, `scalar` reads them, and `reader` gives them structure. `values` and `names` tell what
//! values and keys mean, in any letter case.

mod cursor;
mod names;
mod reader;
mod scalar;
#[cfg(test)]
mod tests;
mod values;

pub(crate) use names::Names;
pub(crate) use reader::{Kind, Reader};
pub(crate) use values::quoted;

/// What is wrong, and at which byte of the text. It is boxed to keep every `Result` small.
#[derive(Debug)]
pub(crate) struct Fault(Box<(usize, String)>);

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self(Box::new((offset, cause.into())))
    }

    /// Adds a likely reason that someone looking at the line would not see.
    pub(crate) fn with_hint(mut self, text: &str) -> Self {
        let (offset, cause) = &mut *self.0;
        let rest = &text[*offset..];
        let line = rest.split(['\n', '\r']).next().unwrap_or(rest);
        if line.contains('\u{a0}') {
            cause.push_str("; this line has a no-break space");
        } else if text.bytes().take(2).any(|byte| byte == 0) {
            cause.push_str("; if the file is UTF-16 without a byte-order mark, save it as UTF-8");
        } else if *offset > 0 && line == rest && !cause.contains("cut short") {
            cause.push_str("; the file ends in this line, so it may be cut short");
        }
        self
    }

    /// The line, counted from 1, and the cause.
    pub(crate) fn locate(self, text: &str) -> (usize, String) {
        let (offset, cause) = *self.0;
        // A fault at the very end belongs to the last line that has anything on it.
        let before = &text.as_bytes()[..offset.min(text.trim_end().len())];
        let lone_returns = before.windows(2).filter(|pair| pair[0] == b'\r' && pair[1] != b'\n').count();
        let breaks = before.iter().filter(|&&byte| byte == b'\n').count() + lone_returns;
        (1 + breaks + usize::from(before.ends_with(b"\r")), cause)
    }
}
