//! Lists, mappings and aliases, by recursive descent. Between nodes, the cursor is always at the next token.
//!
//! An alias is read by going back to its anchor's text, so nothing is stored but positions.

use std::borrow::Cow;
use std::collections::HashMap;

use super::cursor::{Cursor, is_blank};
use super::ignored::Ignored;
use super::scalar::is_flow_indicator;
use super::{Fault, Result};

/// AMD's files nest under 10 deep.
const MAX_DEPTH: u32 = 64;
/// Aliases may repeat this many times the file's length. In AMD's files they repeat only a few short lists.
const MAX_ALIAS_GROWTH: usize = 16;
const MAX_ALIAS_BYTES: usize = 64 << 20;
/// AMD's files have at most two anchors for a solution.
const MAX_ANCHORS: usize = 200_000;
/// AMD's lines have a few hundred bytes, but a file that was saved as JSON may be a single one.
const MAX_LINE_BYTES: usize = 16 << 20;
/// The longest value that is read. The longest in AMD's files are the names of kernels.
const MAX_VALUE_BYTES: usize = 2048;
/// The rows, branches, sizes and the like that a file may fill memory with. AMD's have some 10,000 to a megabyte.
const MAX_KEPT: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// Nothing at all, which YAML takes for null.
    Empty,
    Scalar,
    List,
    Mapping,
}

/// What surrounds the next node.
#[derive(Clone, Copy)]
enum Context {
    /// Within brackets. An item of a list may be a lone `key: value`.
    Flow { is_item: bool },
    /// The whole document, or what follows `- `. Its lines start at column `indent` or later.
    Item { indent: usize },
    /// What follows `key:`. Its lines start at `indent` or later too, but a list may also stand level with the key.
    Value { indent: usize },
}

pub struct Reader<'a> {
    cursor: Cursor<'a>,
    context: Context,
    /// Where the latest node or key began, which is where a caller's fault is reported.
    latest: usize,
    depth: u32,
    /// Every definition of each anchor, in the order of the text.
    anchors: HashMap<&'a str, Vec<(Cursor<'a>, Context)>>,
    anchor_count: usize,
    alias_budget_bytes: usize,
    kept: usize,
    /// For each kind of [`Reader::recurring_mapping`], what the last one had that meant nothing.
    ignored: Vec<(&'static str, Ignored<'a>)>,
    /// Where the value that was last given to [`Reader::ignore`] began.
    ignored_at: Option<usize>,
}

impl<'a> Reader<'a> {
    /// Reads the one document in `text` with `root`.
    pub fn document<T>(text: &'a str, root: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        check_line_lengths(text)?;
        let mut reader = Self {
            cursor: Cursor::new(text)?,
            context: Context::Item { indent: 0 },
            latest: 0,
            depth: 0,
            anchors: HashMap::new(),
            anchor_count: 0,
            alias_budget_bytes: text.len().saturating_mul(MAX_ALIAS_GROWTH).min(MAX_ALIAS_BYTES),
            kept: 0,
            ignored: Vec::new(),
            ignored_at: None,
        };
        reader.skip_marker("---")?;
        let value = root(&mut reader)?;
        reader.skip_marker("...")?;
        if reader.cursor.is_at_end() { Ok(value) } else { Err(reader.cursor.unexpected("the end of the file")) }
    }

    /// Where the latest node or key began.
    pub fn offset(&self) -> usize {
        self.latest
    }

    /// Where the next node begins.
    pub fn start(&mut self) -> Result<usize> {
        self.kind().map(|_| self.latest)
    }

    /// Counts what a caller stores for each item of a list or mapping.
    pub fn keep(&mut self, count: usize) -> Result<()> {
        self.kept += count;
        match self.kept <= MAX_KEPT {
            true => Ok(()),
            false => Err(self.fault(format!("the file has more than {MAX_KEPT} rows, sizes and the like; split it"))),
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.cursor.is_at_end()
    }

    /// A fault in the latest node or key.
    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault::new(self.latest, cause)
    }

    /// Says what the next node is, and leaves it to be read.
    pub fn kind(&mut self) -> Result<NodeKind> {
        let start = (self.cursor, self.context);
        let kind = self.node(|_, kind| Ok(kind));
        (self.cursor, self.context) = start;
        kind
    }

    /// Reads a list. `item` must read exactly one node.
    pub fn list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.node(|reader, kind| reader.expect(kind, NodeKind::List).and_then(|()| reader.items(item)))
    }

    /// Reads a mapping. `entry` gets each key, and must read exactly one node.
    pub fn mapping(&mut self, entry: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.node(|reader, kind| reader.expect(kind, NodeKind::Mapping).and_then(|()| reader.entries(None, entry)))
    }

    /// Reads one of many mappings of a kind. `entry` may not get a key whose value it has once given to [`Reader::ignore`].
    pub fn recurring_mapping(
        &mut self,
        kind: &'static str,
        entry: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let known = self.ignored.iter().position(|&(known, _)| known == kind);
        let mut ignored = known.map(|at| self.ignored.swap_remove(at).1).unwrap_or_default();
        self.node(|reader, found| {
            reader.expect(found, NodeKind::Mapping).and_then(|()| reader.entries(Some(&mut ignored), entry))
        })?;
        self.ignored.push((kind, ignored));
        Ok(())
    }

    /// Skips the value of a key that means nothing in any mapping of this kind.
    pub fn ignore(&mut self) -> Result<()> {
        self.ignored_at = Some(self.cursor.at);
        self.skip()
    }

    pub fn scalar(&mut self) -> Result<Cow<'a, str>> {
        let text = self.node(|reader, kind| reader.expect(kind, NodeKind::Scalar).and_then(|()| reader.text()))?;
        if text.len() > MAX_VALUE_BYTES {
            return Err(self.fault(format!("this value is over {MAX_VALUE_BYTES} bytes long")));
        }
        Ok(text)
    }

    pub fn skip(&mut self) -> Result<()> {
        self.node(|reader, kind| match kind {
            NodeKind::Empty => Ok(()),
            NodeKind::Scalar => reader.text().map(drop),
            NodeKind::List => reader.items(Self::skip),
            NodeKind::Mapping => reader.entries(None, |reader, _| reader.skip()),
        })
    }

    fn skip_marker(&mut self, marker: &str) -> Result<()> {
        if self.cursor.is_at_marker(marker) { self.cursor.pass(self.cursor.at + marker.len()) } else { Ok(()) }
    }

    fn expect(&self, found: NodeKind, expected: NodeKind) -> Result<()> {
        let name = |kind| match kind {
            NodeKind::Empty => "nothing",
            NodeKind::Scalar => "a single value",
            NodeKind::List => "a list",
            NodeKind::Mapping => "a mapping",
        };
        match found {
            _ if found == expected => Ok(()),
            NodeKind::Empty if self.cursor.is_at_end() => Err(self.cursor.unexpected(name(expected))),
            _ => Err(self.fault(format!("expected {}, found {}", name(expected), name(found)))),
        }
    }

    /// Gets past any anchor or alias, and has `read` read the node itself.
    fn node<T>(&mut self, read: impl FnOnce(&mut Self, NodeKind) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.cursor.fault(format!("lists and mappings nest more than {MAX_DEPTH} deep")));
        }
        let resume = if matches!(self.cursor.byte(), b'&' | b'*') { self.anchor_or_alias()? } else { None };
        let (start, kind) = (self.cursor.at, self.classify()?);
        self.depth += 1;
        let value = read(self, kind)?;
        self.depth -= 1;
        if let Some(resume) = resume {
            let left = self.alias_budget_bytes.checked_sub(self.cursor.at - start);
            self.alias_budget_bytes = left.ok_or_else(|| too_many_aliases(resume))?;
            self.cursor = resume;
        }
        Ok(value)
    }

    /// Notes an anchor, or moves to an alias's anchor and returns where to go on afterwards.
    #[cold]
    fn anchor_or_alias(&mut self) -> Result<Option<Cursor<'a>>> {
        if self.is_empty() {
            return Ok(None);
        }
        let (start, is_anchor) = (self.cursor.at, self.cursor.byte() == b'&');
        let rest = &self.cursor.text[start + 1..];
        let name = &rest[..rest.bytes().take_while(|&byte| !is_blank(byte) && !is_flow_indicator(byte)).count()];
        if name.is_empty() {
            return Err(self.cursor.fault("an anchor or alias needs a name"));
        }
        self.cursor.pass(start + 1 + name.len())?;
        let definitions = self.anchors.entry(name).or_default();
        if is_anchor {
            if !self.cursor.leads_line && matches!(self.context, Context::Item { .. }) && self.cursor.is_at(b'-') {
                return Err(self.cursor.unexpected("a line break"));
            }
            if definitions.last().is_none_or(|(last, _)| last.at < self.cursor.at) {
                // In `&a key: value` the anchor is the key's, so its alias must not find a mapping there.
                let context = match self.context {
                    Context::Item { indent } if !self.cursor.leads_line => Context::Value { indent },
                    Context::Flow { .. } => Context::Flow { is_item: false },
                    other => other,
                };
                definitions.push((self.cursor, context));
                self.anchor_count += 1;
            }
            if self.anchor_count > MAX_ANCHORS {
                return Err(Fault::new(start, format!("the file has more than {MAX_ANCHORS} anchors")));
            }
            return Ok(None);
        }
        let earlier = &definitions[..definitions.partition_point(|(anchor, _)| anchor.at <= start)];
        let resume = self.cursor;
        (self.cursor, self.context) = *earlier.last().ok_or_else(|| Fault::new(start, "this alias has no anchor"))?;
        Ok(Some(resume))
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        let indent = match self.context {
            Context::Flow { .. } => return matches!(self.cursor.byte(), b',' | b']' | b'}'),
            _ if !self.cursor.leads_line => return false,
            Context::Value { indent } if self.cursor.is_at(b'-') => indent - 1,
            Context::Item { indent } | Context::Value { indent } => indent,
        };
        self.cursor.column().is_none_or(|column| column < indent)
    }

    #[inline(always)]
    fn classify(&mut self) -> Result<NodeKind> {
        if self.is_empty() {
            return Ok(NodeKind::Empty);
        }
        self.latest = self.cursor.at;
        let (in_flow, may_have_key) = match self.context {
            // Tables are lists of numbers, and to look past each would slow them.
            Context::Flow { is_item } => (true, is_item && !matches!(self.cursor.byte(), b'0'..=b'9' | b'-')),
            Context::Item { .. } => (false, true),
            Context::Value { .. } => (false, self.cursor.leads_line),
        };
        Ok(match self.cursor.byte() {
            b'[' => NodeKind::List,
            b'{' => NodeKind::Mapping,
            _ if !may_have_key => NodeKind::Scalar,
            _ if self.cursor.is_at(b'-') => NodeKind::List,
            _ => {
                let mut ahead = self.cursor;
                ahead.token(in_flow, "a value")?;
                if !ahead.leads_line && ahead.is_at(b':') { NodeKind::Mapping } else { NodeKind::Scalar }
            }
        })
    }

    #[inline(always)]
    fn text(&mut self) -> Result<Cow<'a, str>> {
        let (in_flow, indent) = match self.context {
            Context::Flow { .. } => (true, 0),
            Context::Item { indent } | Context::Value { indent } => (false, indent),
        };
        let (start, plain) = (self.cursor.at, !self.cursor.is_at_quote());
        let mut text = self.cursor.token(in_flow, "a value")?;
        if plain && self.cursor.leads_line && self.cursor.column().is_some_and(|column| column >= indent) {
            self.cursor.fold(start, text.to_mut(), in_flow, indent)?;
        }
        Ok(text)
    }

    fn items(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.cursor.byte() == b'[' {
            return self.flow(b']', item);
        }
        let column = self.cursor.column().unwrap_or_default();
        loop {
            self.latest = self.cursor.at;
            self.cursor.step()?;
            self.context = Context::Item { indent: column + 1 };
            item(self)?;
            if !(self.block_goes_on(column)? && self.cursor.is_at(b'-')) {
                return Ok(());
            }
        }
    }

    fn entries(
        &mut self,
        mut ignored: Option<&mut Ignored<'a>>,
        mut entry: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        if self.cursor.byte() == b'{' {
            return self.flow(b'}', |reader| reader.key(true).and_then(|key| entry(reader, &key)));
        } else if let Context::Flow { .. } = self.context {
            self.context = Context::Flow { is_item: false };
            return self.key(true).and_then(|key| entry(self, &key));
        }
        let column = self.cursor.column().unwrap_or_default();
        ignored.iter_mut().for_each(|ignored| ignored.enter(self.depth, column));
        let (text, mut nth) = (self.cursor.text, 0);
        loop {
            if let Some(ignored) = &ignored
                && let (count @ 1.., bytes) = ignored.repeated(nth, &text[self.cursor.at..])
            {
                self.cursor.leap(bytes, column);
                nth += count;
            }
            let (start, key) = (self.cursor.at, self.key(false)?);
            let value_start = self.cursor.at;
            (self.context, self.ignored_at) = (Context::Value { indent: column + 1 }, None);
            entry(self, &key)?;
            if !self.block_goes_on(column)? {
                return Ok(());
            }
            if let Some(ignored) = ignored.as_mut().filter(|_| self.ignored_at == Some(value_start)) {
                ignored.note(nth, &text[start..self.cursor.at]);
            }
            nth += 1;
        }
    }

    #[inline(always)]
    fn key(&mut self, in_flow: bool) -> Result<Cow<'a, str>> {
        self.latest = self.cursor.at;
        let key = self.cursor.token(in_flow, "a key")?;
        if self.cursor.is_at_end() {
            return Err(self.cursor.unexpected("':'"));
        }
        if !(self.cursor.byte() == b':' && (in_flow || !self.cursor.leads_line && self.cursor.is_at(b':'))) {
            return Err(self.fault("expected a key, then ':' and a space"));
        }
        self.cursor.step()?;
        Ok(key)
    }

    /// Whether the block at `column` has another line.
    #[inline(always)]
    fn block_goes_on(&self, column: usize) -> Result<bool> {
        match self.cursor.column() {
            _ if !self.cursor.leads_line => Err(self.cursor.unexpected("the end of the line")),
            Some(next) if next > column => Err(self.cursor.fault("this line's indentation fits nothing above it")),
            next => Ok(next == Some(column)),
        }
    }

    fn flow(&mut self, close: u8, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.cursor.step()?;
        while self.cursor.byte() != close {
            if self.cursor.byte() == b',' {
                return Err(self.cursor.unexpected("a value"));
            }
            self.context = Context::Flow { is_item: close == b']' };
            element(self)?;
            match self.cursor.byte() {
                b',' => self.cursor.step()?,
                byte if byte == close => {}
                _ => return Err(self.cursor.unexpected(if close == b']' { "',' or ']'" } else { "',' or '}'" })),
            }
        }
        self.cursor.step()
    }
}

#[cold]
fn too_many_aliases(cursor: Cursor) -> Fault {
    cursor.fault(match cursor.text.len() <= MAX_ALIAS_BYTES / MAX_ALIAS_GROWTH {
        true => format!("aliases make the file over {MAX_ALIAS_GROWTH} times as long"),
        false => format!("aliases make the file over {} MiB longer", MAX_ALIAS_BYTES >> 20),
    })
}

/// Leaps to the last line break within the limit, so that it looks at next to nothing.
fn check_line_lengths(text: &str) -> Result<()> {
    let mut start = 0;
    while let Some(window) = text.as_bytes().get(start..=start + MAX_LINE_BYTES) {
        let last_break = window.iter().rposition(|byte| b"\n\r".contains(byte));
        let too_long = || Fault::new(start, format!("this line is over {} MiB long", MAX_LINE_BYTES >> 20));
        start += last_break.ok_or_else(too_long)? + 1;
    }
    Ok(())
}
