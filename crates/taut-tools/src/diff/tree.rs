//! Compares the trees by which two catalogs pick a solution.
//!
//! A host tries rows in order, so two may change places only if no problem passes both. It sorts a table by key and
//! speed when it loads it, so there only the order of exact ties counts.

use std::fmt::{self, Display};

use foldhash::HashMap;
use taut_catalog::{Value, renumber};

use super::exclusive::are_exclusive;
use super::report::{Changes, Harmless, Level, ONLY_IN};
use super::sides::{Match, Pairing, is_reordered, items, match_by_key, match_rest, paired};
use super::table::{Size, TableRow, expanded};
use super::values::{Key, changed_fields, normalise, shown};

/// The limit on the predicates of a node whose rows have moved, as proving an order harmless is quadratic in them.
/// That is some 400 rows of hipBLASLt's.
const MAX_PREDICATE_BYTES: usize = 256 << 10;

/// Compares two trees. `index_in_a` gives A's index for each solution that B has under another.
pub(super) fn compare(mut trees: [Value; 2], index_in_a: &HashMap<i128, i128>, changes: &mut Changes) {
    if !index_in_a.is_empty() {
        renumber(&mut trees[1], &|index| index_in_a.get(&index).copied().unwrap_or(index));
    }
    if trees[0] != trees[1] {
        trees.iter_mut().for_each(normalise);
        Walk { changes, steps: Vec::new() }.node(&trees[0], &trees[1]);
    }
}

struct Walk<'c> {
    changes: &'c mut Changes,
    /// The conditions that lead to the node at hand.
    steps: Vec<String>,
}

impl Walk<'_> {
    fn node(&mut self, a: &Value, b: &Value) {
        if a == b {
            return;
        }
        let parts = match a.tag() {
            _ if a.tag() != b.tag() => None,
            "Hardware" | "Problem" => Some("rows"),
            "ProblemMap" => Some("map"),
            "Matching" => Some("table"),
            _ => None,
        };
        let [rest_a, rest_b] = [a, b].map(|node| without(node, parts));
        if rest_a != rest_b {
            self.report(a.tag(), "changed", || changed_fields(&rest_a, &rest_b));
        }
        match parts {
            Some("rows") => self.rows([a, b].map(|node| node["rows"].list())),
            Some("map") => self.map([a, b].map(|node| node["map"].entries())),
            Some(_) => match [&a["table"], &b["table"]] {
                [Value::Table(a), Value::Table(b)] => self.table([a, b]),
                [a, b] => self.table([&expanded(a), &expanded(b)]),
            },
            None => {}
        }
    }

    fn below(&mut self, step: String, a: &Value, b: &Value) {
        self.steps.push(step);
        self.node(a, b);
        self.steps.pop();
    }

    fn report(&mut self, last: impl Display, change: &str, lines: impl FnOnce() -> Vec<String>) {
        self.changes.add_with(Level::Row, Place(&self.steps, last), || (change.into(), lines()));
    }

    fn map(&mut self, maps: [&[(Value, Value)]; 2]) {
        for found in paired(maps, |(key, _)| key.text().unwrap_or_default()) {
            match found {
                Pairing::Both((key, a), (_, b)) => self.below(shown(&key.text().unwrap_or_default()), a, b),
                Pairing::Only(side, (key, _)) => self.report(key.text().unwrap_or_default(), ONLY_IN[side], Vec::new),
            }
        }
    }

    fn rows(&mut self, rows: [&[Value]; 2]) {
        // Two lone rows match whatever they hold, and may hold most of the tree.
        let [a, b] = rows.map(|rows| rows.iter().map(Key));
        let mut matches = if rows.map(<[_]>::len) == [1, 1] { vec![[Some(0); 2]] } else { match_by_key(a, b) };
        match_rest(&mut matches, |side, at| Key(&rows[side][at]["predicate"]));
        match_rest(&mut matches, |side, at| Key(&rows[side][at]["library"]));
        match_rest(&mut matches, |_, at| at);
        self.order(rows[0], &matches);
        for found in items(rows, matches) {
            match found {
                Pairing::Both(a, b) if a == b => {}
                Pairing::Both(a, b) => {
                    let (old, new) = (&a["predicate"], &b["predicate"]);
                    if old != new {
                        self.report(condition(old), "the condition changed", || changed_fields(old, new));
                    }
                    self.below(condition(old), &a["library"], &b["library"]);
                }
                Pairing::Only(side, row) => {
                    self.report(condition(&row["predicate"]), ONLY_IN[side], || vec![signed(side, &row["library"])]);
                }
            }
        }
    }

    /// Reports rows that have changed places. `rows` are A's.
    fn order(&mut self, rows: &[Value], matches: &[Match]) {
        if !is_reordered(matches) {
            return;
        }
        let kept: Vec<_> = matches.iter().filter_map(|&[a, b]| Some((&rows[a?], b?))).collect();
        if kept.iter().map(|(row, _)| row["predicate"].to_bytes().len()).sum::<usize>() > MAX_PREDICATE_BYTES {
            return self.report("", "the rows are in another order, and too many to prove that harmless", Vec::new);
        }
        let pairs =
            kept.iter().enumerate().flat_map(|(at, first)| kept[at + 1..].iter().map(move |next| (first, next)));
        let mut swapped = pairs.filter(|(first, next)| first.1 > next.1).map(|(first, next)| [first.0, next.0]);
        match swapped.find(|[a, b]| a["library"] != b["library"] && !are_exclusive(&a["predicate"], &b["predicate"])) {
            Some(rows) => self.report("", "two rows that can both hold have changed places", || {
                let conditions = rows.map(|row| Some(condition(&row["predicate"])).filter(|text| !text.is_empty()));
                let line =
                    |side: usize| signed(side, &format!("first: {}", conditions[side].as_deref().unwrap_or("always")));
                vec![line(0), line(1)]
            }),
            None => self.changes.note(Harmless::RowOrder),
        }
    }

    fn table<R: TableRow>(&mut self, tables: [&[R]; 2]) {
        let sorted = tables.map(|table| {
            let mut rows: Vec<_> = table.iter().map(|row| (row.speed(), row)).collect();
            rows.sort_by(|a, b| b.0.total_cmp(&a.0));
            Vec::from_iter(rows.into_iter().map(|(_, row)| row))
        });
        let mut is_same = true;
        for found in paired([&sorted[0], &sorted[1]], |row| row.key()) {
            match found {
                Pairing::Both(a, b) if a == b => continue,
                Pairing::Both(a, b) => self.report(Size(*a), "changed", || changed_fields(&a.value(), &b.value())),
                Pairing::Only(side, row) => {
                    self.report(Size(*row), ONLY_IN[side], || vec![signed(side, &without(&row.value(), Some("key")))]);
                }
            }
            is_same = false;
        }
        self.changes.note_if(is_same && tables[0] != tables[1], Harmless::RowOrder);
    }
}

/// The steps to a difference, and the last of them. Most differences are only counted, and never put into words.
struct Place<'a, Last>(&'a [String], Last);

impl<Last: Display> Display for Place<'_, Last> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let last = self.1.to_string();
        let steps = self.0.iter().chain([&last]).map(String::as_str).filter(|step| !step.is_empty());
        f.write_str(&steps.collect::<Vec<_>>().join(" > "))
    }
}

fn without<'a>(node: &Value<'a>, key: Option<&str>) -> Value<'a> {
    let is_kept = |(name, _): &&(Value, Value)| key.is_none() || name.text() != key;
    match node {
        Value::Map(entries) => Value::Map(entries.iter().filter(is_kept).cloned().collect()),
        other => other.clone(),
    }
}

fn signed(side: usize, value: &impl ToString) -> String {
    format!("{} {}", ['-', '+'][side], shown(value))
}

/// A predicate in few words. It is empty if it always holds, and leaves out the features that are switched off.
fn condition(predicate: &Value) -> String {
    let (tag, value) = (predicate.tag(), &predicate["value"]);
    let parts = || value.list().iter().map(condition).filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let index = predicate.get("index").map(|index| format!("[{index}]")).unwrap_or_default();
    shown(&match (tag, value) {
        ("TruePred", _) | (_, Value::Bool(false)) => String::new(),
        ("AMDGPU", _) => condition(value),
        ("And", _) => parts().join(", "),
        ("Or", _) => parts().join(" or "),
        (_, Value::Nil | Value::Bool(true)) => tag.into(),
        _ => format!("{tag}{index} {}", value.to_string().replace('"', "")),
    })
}
