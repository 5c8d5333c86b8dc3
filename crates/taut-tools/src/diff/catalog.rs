//! Compares two catalogs, or two of hipBLASLt's side tables.
//!
//! Solutions are matched by name before index. So a library that was only numbered anew gives one difference for each
//! catalog, and not one for each row of its tables. It is a difference, since applications store indices.

use std::fmt::{self, Display};
use std::path::Path;

use foldhash::HashMap;
use taut_catalog::{CatalogFile, RawCatalog, RawSolution, Unreadable, Value};

use super::report::{Changes, Harmless, Level, ONLY_IN};
use super::sides::{Pairing, both, is_reordered, items, match_by_key, match_rest, paired};
use super::tree;
use super::values::{Key, changed_fields, normalise};
use crate::Error;

pub(super) fn compare(paths: [&Path; 2], changes: &mut Changes) -> Result<(), Error> {
    let files = both(paths, paths, CatalogFile::read)?;
    let before = changes.found();
    match files.each_ref().map(|file| RawCatalog::compact(file.messagepack())) {
        [Err(Unreadable::Lacks(_)), Err(Unreadable::Lacks(_))] => {
            compare_side_tables(both(paths, files.each_ref(), CatalogFile::value)?, changes);
        }
        catalogs => compare_catalogs(both(paths, catalogs, |catalog| catalog)?, changes),
    }
    let is_same_inside = files[0].messagepack() == files[1].messagepack();
    changes.note_if(changes.found() == before && !is_same_inside, Harmless::KeyOrder);
    let is_recompressed =
        is_same_inside && paths[0].metadata().ok().map(|a| a.len()) != paths[1].metadata().ok().map(|b| b.len());
    changes.note_if(files[0].is_zlib() != files[1].is_zlib() || is_recompressed, Harmless::Packing);
    Ok(())
}

fn compare_side_tables(mut tables: [Value; 2], changes: &mut Changes) {
    tables.iter_mut().for_each(normalise);
    tables.iter_mut().for_each(sort_lists);
    for found in paired(tables.each_ref().map(Value::entries), |(key, _)| Key(key)) {
        match found {
            Pairing::Both((_, a), (_, b)) if a == b => {}
            Pairing::Both((key, a), (_, b)) => {
                changes.add_with(Level::Row, format!("entry {key}"), || ("changed".into(), changed_fields(a, b)));
            }
            Pairing::Only(side, (key, _)) => changes.add(Level::Row, format!("entry {key}"), ONLY_IN[side]),
        }
    }
}

/// Sorts a side table's lists, since the host picks among their entries by their limits, wherever they stand.
fn sort_lists(value: &mut Value) {
    match value {
        Value::List(entries) => entries.sort_by_cached_key(Value::to_bytes),
        other => other.visit_children(sort_lists),
    }
}

fn compare_catalogs([a, b]: [RawCatalog; 2], changes: &mut Changes) {
    changes.note_if(a.is_indexed != b.is_indexed, Harmless::Packing);
    changes.note_if(a.version != b.version, Harmless::Version);
    let index_in_a = match a.solutions == b.solutions {
        true => HashMap::default(),
        false => compare_solutions([&a.solutions, &b.solutions], changes),
    };
    tree::compare([a.tree, b.tree], &index_in_a, changes);
}

/// A solution, and what tells it from the others.
struct Identity<'a> {
    solution: &'a RawSolution<'a>,
    name: String,
    index: Option<i128>,
}

impl<'a> Identity<'a> {
    fn of(solution: &'a RawSolution) -> Self {
        let name = solution.field("name").and_then(|name| name.text().map(String::from));
        Self { solution, name: name.unwrap_or_default(), index: solution.index() }
    }
}

impl Display for Identity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let index = self.index.map_or("without an index".into(), |index| index.to_string());
        write!(f, "solution {index} {}", self.name)
    }
}

/// Gives A's index for each solution that B has under another.
fn compare_solutions(lists: [&[RawSolution]; 2], changes: &mut Changes) -> HashMap<i128, i128> {
    let ids = lists.map(|list| list.iter().map(Identity::of).collect::<Vec<_>>());
    let [a, b] = ids.each_ref().map(|ids| ids.iter().map(|id| (&id.name, id.index)));
    let mut matches = match_by_key(a, b);
    match_rest(&mut matches, |side, at| &ids[side][at].name);
    match_rest(&mut matches, |side, at| ids[side][at].index);
    changes.note_if(is_reordered(&matches), Harmless::SolutionOrder);

    let mut renumbered = Vec::new();
    for found in items([&ids[0], &ids[1]], matches) {
        match found {
            Pairing::Both(a, b) => {
                renumbered.extend(b.index.zip(a.index).filter(|(new, old)| new != old));
                compare_solution(a, b, changes);
            }
            Pairing::Only(side, id) => changes.add(Level::Solution, id, ONLY_IN[side]),
        }
    }
    if let Some((new, old)) = renumbered.first() {
        let change = format!("{} have other indices, such as {old} in A and {new} in B", renumbered.len());
        changes.add(Level::Solution, "solutions", change);
    }
    renumbered.into_iter().collect()
}

fn compare_solution(id: &Identity, other: &Identity, changes: &mut Changes) {
    let normalised = || {
        [id.solution, other.solution].map(|solution| {
            let mut value = solution.value();
            if let Value::Map(entries) = &mut value {
                entries.retain(|(key, _)| key.text() != Some("index"));
            }
            normalise(&mut value);
            value
        })
    };
    if id.solution != other.solution && (id.name != other.name || matches!(normalised(), [ref a, ref b] if a != b)) {
        changes.add_with(Level::Solution, id, || {
            let [a, b] = normalised();
            ("changed".into(), changed_fields(&a, &b))
        });
    }
}
