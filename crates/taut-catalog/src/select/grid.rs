//! The search of a table whose keys form a grid over m, n and k.
//!
//! The host takes the cell with the least m, and then the least n, that is not below the problem's, and the nearest k
//! within it. If no entry there yields a solution it moves on to later cells, and at last goes back through the table.

use smallvec::SmallVec;

use crate::table::Entry;

/// Most cells have no more entries.
type Cell<'a> = SmallVec<[&'a Entry; 16]>;

/// Every key has three sizes. `solve` gives what an entry yields.
pub fn enclosing<'a, T, E>(
    table: &'a [Entry],
    problem: [i64; 3],
    mut solve: impl FnMut(&'a Entry) -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let (mut start, mut end) = (0, 0);
    while end < table.len() {
        let (skipped, column) = least_run(&table[end..], 0, problem[0]);
        let (passed, cell) = least_run(column, 1, problem[1]);
        start = end + skipped + passed;
        end = start + cell.len();
        let mut nearest_first: Cell = cell.iter().collect();
        nearest_first.sort_by(|a, b| distance(problem[2], a).total_cmp(&distance(problem[2], b)));
        if let Some(found) = nearest_first.into_iter().find_map(|entry| solve(entry).transpose()) {
            return found.map(Some);
        }
    }
    table[..start].iter().rev().find_map(|entry| solve(entry).transpose()).transpose()
}

/// The same for TensileLite, whose keys have the batch before k. A batch for which the first cell has no entry of its own
/// counts as more rows or columns.
pub fn enclosing_with_batch<'a, T, E>(
    table: &'a [Entry],
    mut problem: [i64; 4],
    mut solve: impl FnMut(&'a Entry) -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let (mut start, mut end) = (0, 0);
    while end < table.len() {
        let (skipped, column) = least_run(&table[end..], 0, problem[0]);
        let (passed, batches) = least_run(column, 1, problem[1]);
        start = end + skipped + passed;
        end = start + batches.len();
        let mut nearest_first: Cell = least_run(batches, 2, problem[2]).1.iter().rev().collect();
        nearest_first.sort_by_key(|entry| problem[3].abs_diff(entry.key[3]));
        let found = nearest_first.into_iter().find_map(|entry| Some((solve(entry).transpose()?, entry.key[2])));
        let batch = std::mem::replace(&mut problem[2], 1);
        let side = &mut problem[usize::from(problem[0] <= problem[1])];
        *side = side.saturating_mul(batch);
        match found {
            Some((_, 1)) if batch > 1 => end = 0,
            Some((found, _)) => return found.map(Some),
            None => {}
        }
    }
    table[..start].iter().rev().find_map(|entry| solve(entry).transpose()).transpose()
}

/// The entries with the least size along `axis` that reaches `wanted`, or else the greatest, and where they start.
fn least_run(entries: &[Entry], axis: usize, wanted: i64) -> (usize, &[Entry]) {
    let size = |entry: &Entry| entry.key[axis];
    let wanted = wanted.min(entries.last().map_or(0, size));
    let start = entries.partition_point(|entry| size(entry) < wanted);
    let rest = &entries[start..];
    (start, &rest[..rest.partition_point(|entry| size(entry) == size(&rest[0]))])
}

/// The host adds a term for m and n, which is the same throughout a cell.
fn distance(k: i64, entry: &Entry) -> f64 {
    let (k, tuned) = (k as f64, entry.key[2] as f64);
    (tuned - k).abs() / (tuned + 8.0 * k)
}
