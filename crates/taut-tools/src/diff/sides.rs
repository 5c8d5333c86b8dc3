//! Works on the two sides of a comparison at once: reads from each, and matches their items by a key.

use std::hash::Hash;
use std::path::Path;

use foldhash::{HashMap, HashMapExt};
use taut_support::{AnyError, ReadError};

/// Reads something from each side, and blames a failure on that side's file.
pub(super) fn both<I, T, E: Into<AnyError>>(
    paths: [&Path; 2],
    [a, b]: [I; 2],
    read: impl Fn(I) -> Result<T, E>,
) -> Result<[T; 2], ReadError> {
    Ok([read(a).map_err(ReadError::at(paths[0]))?, read(b).map_err(ReadError::at(paths[1]))?])
}

/// An item of A and its match in B, by position. One of them may have no match.
pub(super) type Match = [Option<usize>; 2];

/// Matches items of equal key, the first with the first. A's come in their order, then those that only B has.
pub(super) fn match_by_key<K: Eq + Hash>(a: impl IntoIterator<Item = K>, b: impl IntoIterator<Item = K>) -> Vec<Match> {
    // Each key leads to B's first item with it that is still free, and each item to the next with its key.
    let b: Vec<_> = b.into_iter().collect();
    let (mut first, mut next, mut is_free) =
        (HashMap::with_capacity(b.len()), vec![None; b.len()], vec![true; b.len()]);
    for (at, key) in b.into_iter().enumerate().rev() {
        next[at] = first.insert(key, Some(at)).flatten();
    }
    let mut take = |key| {
        let first = first.get_mut(&key)?;
        let at = (*first)?;
        (*first, is_free[at]) = (next[at], false);
        Some(at)
    };
    let mut matches: Vec<_> = a.into_iter().enumerate().map(|(at, key)| [Some(at), take(key)]).collect();
    matches.extend((0..is_free.len()).filter(|&at| is_free[at]).map(|at| [None, Some(at)]));
    matches
}

/// An item of A with its match in B, or an item with no match and the index of its side.
pub(super) enum Pairing<T> {
    Both(T, T),
    Only(usize, T),
}

/// The items that `matches` stand for.
pub(super) fn items<T>(lists: [&[T]; 2], matches: Vec<Match>) -> impl Iterator<Item = Pairing<&T>> {
    matches.into_iter().filter_map(move |found| match [0, 1].map(|side| found[side].map(|at| &lists[side][at])) {
        [Some(a), Some(b)] => Some(Pairing::Both(a, b)),
        [a, b] => Some(Pairing::Only(usize::from(a.is_none()), a.or(b)?)),
    })
}

/// The items of two lists, matched as by [`match_by_key`].
pub(super) fn paired<'a, T, K: Eq + Hash>(
    lists: [&'a [T]; 2],
    key: impl Fn(&'a T) -> K,
) -> impl Iterator<Item = Pairing<&'a T>> {
    items(lists, match_by_key(lists[0].iter().map(&key), lists[1].iter().map(&key)))
}

/// Gives the items without a match another chance, under a looser key. It is told the side and the position.
pub(super) fn match_rest<K: Eq + Hash>(matches: &mut Vec<Match>, key: impl Fn(usize, usize) -> K) {
    let lone = |side: usize| matches.iter().filter(|one| one[1 - side].is_none()).filter_map(|one| one[side]).collect();
    let lone: [Vec<usize>; 2] = [0, 1].map(lone);
    let [a, b] = [0, 1].map(|side| lone[side].iter().map(|&at| key(side, at)).collect::<Vec<_>>());
    matches.retain(|one| one.iter().all(Option::is_some));
    matches.extend(match_by_key(a, b).into_iter().map(|one| [0, 1].map(|side| Some(lone[side][one[side]?]))));
    matches.sort_unstable_by_key(|&[a, b]| (a.is_none(), a, b));
}

/// Whether the items that both lists have come in different orders.
pub(super) fn is_reordered(matches: &[Match]) -> bool {
    !matches.iter().filter_map(|&[a, b]| a.and(b)).is_sorted()
}
