//! The reader against `saphyr-parser`, on written documents, random ones, and random damage to both.

use std::cell::Cell;
use std::collections::HashMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};
use saphyr_parser::{Event, Parser, ScalarStyle};
use taut_logic::yaml::{NodeKind, Reader, Result};

/// A document as a flat list of brackets and quoted scalars, with aliases written out.
type Outline = Vec<String>;

fn walk(reader: &mut Reader, outline: &mut Outline) -> Result<()> {
    match reader.kind()? {
        NodeKind::Empty => reader.skip().map(|()| outline.push("empty".into())),
        NodeKind::Scalar => reader.scalar().map(|text| outline.push(format!("{text:?}"))),
        NodeKind::List => {
            outline.push("[".into());
            reader.list(|reader| walk(reader, outline)).map(|()| outline.push("end".into()))
        }
        NodeKind::Mapping => {
            outline.push("{".into());
            let entries = reader.mapping(|reader, key| {
                outline.push(format!("{key:?}"));
                walk(reader, outline)
            });
            entries.map(|()| outline.push("end".into()))
        }
    }
}

fn ours(text: &str) -> std::result::Result<Outline, (usize, String)> {
    let mut outline = Vec::new();
    let walked = Reader::document(text, |reader| walk(reader, &mut outline));
    assert_eq!(Reader::document(text, Reader::skip).is_ok(), walked.is_ok(), "skipping differs on {text:?}");
    walked.map(|()| outline).map_err(|fault| fault.locate(text))
}

fn theirs(text: &str) -> Option<Outline> {
    let (mut outline, mut open, mut anchors) = (Outline::new(), Vec::new(), HashMap::new());
    for event in Parser::new_from_str(text) {
        let start = outline.len();
        let (mark, finished) = match event.ok()?.0 {
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if text.is_empty() || text == "~" => {
                ("empty".into(), Some((anchor, start)))
            }
            Event::Scalar(text, _, anchor, _) => (format!("{text:?}"), Some((anchor, start))),
            Event::SequenceStart(anchor, _) => (open.push((anchor, start)), ("[".into(), None)).1,
            Event::MappingStart(anchor, _) => (open.push((anchor, start)), ("{".into(), None)).1,
            Event::SequenceEnd | Event::MappingEnd => ("end".into(), open.pop()),
            Event::Alias(anchor) => {
                outline.extend_from_within(anchors.get(&anchor).cloned()?);
                continue;
            }
            _ => continue,
        };
        outline.push(mark);
        anchors.extend(finished.map(|(anchor, start)| (anchor, start..outline.len())));
    }
    Some(if outline.is_empty() { vec!["empty".into()] } else { outline })
}

const WRITTEN: [&str; 7] = [
    "- {Version: 4.33.0}\n- [Device 73a2, Device\n    7400]\n- - 1Key: 0\n    _Other: {0: 1}\n  - K: []\n- null\n",
    "---\n# comment\nLibrary:\n- region:\n  - {index: 0,\n    t: T}\n  k: -1  # why\n\nEmpty:\nLast: .inf \n...\n",
    "- Tile: &id001 [4, 4]\n  Group: &id002\n  - 16\n  - 8\n- Tile: *id001\n  Group: *id002\n- &id001 x\n- [*id001]\n",
    "a: ''\nb: \"\"\n'c d': 'it''s # here'\ne: \"x\\\"y\n\n  z\"\nf: one\n  two\n\n  three\ng: a#b:c\n",
    "{\"Solutions\": [{\"DepthU\":8, \"Name\": null}, {}], \"table\": [[[1, 2], [0, 9.2e-05]],]}",
    "- - - [64, 64, 1, 64]\n    - [0, 0.5]\n  -\n    - é\n-\n- x\n",
    "- ActivationArgs:\n  - [Enum: relu]\n  - [a, 'b c': [1, d: 2], e: {f: g}, 3]\n",
];

const LEAVES: [&str; 9] =
    ["", "7", "-1.5", "two words", "'it''s'", "[]", "[1, [a b, {k: v}], \"q\"]", "{0: 1, k: []}", "x # note"];

/// A node, and how it is laid out.
#[derive(Clone, Debug)]
enum Node {
    Leaf(&'static str),
    /// A tight block starts on the line of its `-`, or if it is a list stands level with its key.
    Block {
        is_list: bool,
        is_tight: bool,
        more_indent: usize,
        items: Vec<Node>,
    },
}

impl Node {
    /// Writes it after `-` or `key:`, in a block whose lines start at `indent`.
    fn write(&self, text: &mut String, indent: usize) {
        let (is_list, is_tight, more_indent, items) = match self {
            Self::Leaf(leaf) => return text.push_str(&format!(" {leaf}\n")),
            Self::Block { is_list, is_tight, more_indent, items } => (*is_list, *is_tight, more_indent, items),
        };
        let compact = is_tight && text.ends_with('-');
        let column = if compact { indent + 1 } else { indent + more_indent };
        let column = if is_tight && is_list && text.ends_with(':') { indent - 1 } else { column };
        text.push(if compact { ' ' } else { '\n' });
        for (position, item) in items.iter().enumerate() {
            if position > 0 || !compact {
                text.push_str(&" ".repeat(column));
            }
            text.push_str(&if is_list { "-".into() } else { format!("key{position}:") });
            item.write(text, column + 1);
        }
    }
}

fn documents() -> BoxedStrategy<String> {
    let block = |node| {
        let parts = (any::<[bool; 2]>(), 0..3_usize, vec(node, 1..4));
        parts.prop_map(|([is_list, is_tight], more_indent, items)| Node::Block {
            is_list,
            is_tight,
            more_indent,
            items,
        })
    };
    let text = |root: Node| {
        let mut text = String::new();
        root.write(&mut text, 0);
        text
    };
    block(select(&LEAVES[..]).prop_map(Node::Leaf).prop_recursive(6, 64, 2, block).boxed()).prop_map(text).boxed()
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })
}

#[test]
fn documents_read_as_the_oracle_reads_them_with_any_line_ending() {
    let check = |document: String| {
        let expected = theirs(&document).unwrap_or_else(|| panic!("the oracle refuses {document:?}"));
        for ending in ["\n", "\r\n", "\r"] {
            prop_assert_eq!(ours(&document.replace('\n', ending)), Ok(expected.clone()), "{}", document);
        }
        Ok(())
    };
    WRITTEN.into_iter().for_each(|document| check(document.into()).unwrap());
    runner(300).run(&documents(), check).unwrap();
}

/// We refuse some YAML that logic never uses, and like AMD's own reader we let a flow's lines have any indentation.
/// What both accept must mean the same.
#[test]
fn damaged_documents_are_refused_or_read_as_the_oracle_reads_them() {
    let (agreed, refused) = (Cell::new(0), Cell::new(0));
    let damage = |document: &str, (at, way, stray): (Index, u8, u8)| {
        let mut characters: Vec<char> = document.chars().collect();
        let at = at.index(characters.len());
        match way {
            0 => characters.truncate(at),
            1 => drop(characters.remove(at)),
            _ => characters.insert(at, stray.into()),
        }
        String::from_iter(characters)
    };
    let check = |text: String| {
        match (ours(&text), theirs(&text)) {
            (Ok(ours), Some(theirs)) => {
                prop_assert_eq!(ours, theirs, "{:?}", text);
                agreed.update(|count| count + 1);
            }
            (Ok(_), None) => prop_assert!(text.contains(['[', '{', '\'', '"', '\t']), "accepted {:?}", text),
            (Err(_), _) => refused.update(|count| count + 1),
        }
        Ok(())
    };
    for (cases, documents) in [(525, select(&WRITTEN[..]).prop_map(String::from).boxed()), (300, documents())] {
        let ways = vec((any::<Index>(), 0..3_u8, select(&b" \n\t-:,[]{}#'\"x"[..])), 40);
        let check_each =
            |(document, ways): (String, Vec<_>)| ways.into_iter().try_for_each(|way| check(damage(&document, way)));
        runner(cases).run(&(documents, ways), check_each).unwrap();
    }
    assert!(agreed.get() > 5000 && refused.get() > 5000, "{agreed:?} agreed, {refused:?} refused");
}

/// The keys that start with `x` mean nothing, and recur. Each is damaged in turn, in every way.
#[test]
fn passing_over_what_recurs_changes_no_value_and_no_fault() {
    const ITEM: &str =
        "- xa: 1\n  k: 2\n  xb:\n  - [3]\n  xc: two\n    lines # why\n  xd:\n  xe: &n 4\n  m: *n\n  xf: 5\n";
    let read = |text: &str, recurs: bool| {
        let (mut outline, mut ignored) = (Outline::new(), 0);
        let mut entry = |reader: &mut Reader, key: &str| {
            if key.starts_with('x') {
                ignored += 1;
                return reader.ignore();
            }
            outline.push(key.into());
            walk(reader, &mut outline)
        };
        let item = |reader: &mut Reader| match recurs {
            true => reader.recurring_mapping("item", &mut entry),
            false => reader.mapping(&mut entry),
        };
        let outcome = Reader::document(text, |reader| reader.list(item));
        (outcome.map(|()| outline).map_err(|fault| fault.locate(text)), ignored)
    };
    let sound = ITEM.repeat(3);
    assert_eq!([true, false].map(|recurs| read(&sound, recurs).1), [10, 18]);
    for at in 0..sound.len() {
        let (before, after) = sound.split_at(at);
        let strays = " \n\t-:[#'*k".chars().map(|stray| format!("{before}{stray}{after}"));
        for text in strays.chain([before.into(), format!("{before}{}", &after[1..])]) {
            assert_eq!(read(&text, true).0, read(&text, false).0, "{text:?}");
        }
    }
}

#[test]
fn an_anchor_before_a_key_is_the_keys() {
    for text in ["- &a x: 1\n- *a\n", "[&a x: 1, *a]"] {
        assert_eq!(ours(text).ok(), theirs(text), "{text}");
    }
}

#[test]
fn a_fault_has_its_line_and_cause() {
    let faults = [
        ("a: 1\nb: [1, 2\n\n", 2, "the file is cut short: it ends where ',' or ']' should be"),
        ("a: 1\r\nb: 2\r\nAsser", 3, "the file is cut short: it ends where ':' should be"),
        ("a:\r  b: 1\r c: 2\r", 3, "this line's indentation fits nothing above it"),
        ("a:\n\tb: 1\n", 2, "a tab indents this line, and YAML allows only spaces"),
        ("a: 1\nb: 'x\nc: 2\n", 2, "this quotation is never closed"),
        ("a: 1\nb: *x\n", 2, "this alias has no anchor"),
        ("- a\n- b\0\0", 2, "expected the end of the line, found '\\0'"),
        ("- a\n---\n- b\n", 2, "expected the end of the file, found '-'"),
    ];
    for (text, line, cause) in faults {
        assert_eq!(ours(text), Err((line, cause.into())), "{text:?}");
    }
}

#[test]
fn nesting_and_alias_growth_are_bounded() {
    let cause = |text: &str| ours(text).unwrap_err().1;
    assert_eq!(cause(&"[".repeat(100_000)), "lists and mappings nest more than 64 deep");
    assert_eq!(cause(&"- ".repeat(100_000)), "lists and mappings nest more than 64 deep");
    assert_eq!(cause("&a [*a]"), "lists and mappings nest more than 64 deep");
    let doublings: String = (0..50).map(|level| format!("- &a{} [*a{level}, *a{level}]\n", level + 1)).collect();
    assert_eq!(cause(&format!("- &a0 x\n{doublings}")), "aliases make the file over 16 times as long");
}
