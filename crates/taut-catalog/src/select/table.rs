//! The search of a table of sizes.
//!
//! From where the problem would sort, the host scans up and then down. It gives up each scan early, on a test of the
//! first coordinate alone, so the entry that it ends with is not always the nearest and fastest.

use super::{Found, SelectError, grid};
use crate::{Call, Dimension, Distance, Entry, Property};

/// `solve` gives what an entry yields.
pub fn nearest<E>(
    table: &[Entry],
    key: &[u64],
    distance: Distance,
    mut solve: impl FnMut(&Entry) -> Found<E>,
) -> Found<E> {
    let order = |entry: &Entry| entry.key.iter().map(|&size| u64::from(size)).cmp(key.iter().copied());
    let (below, above) = table.split_at(table.partition_point(|entry| order(entry).is_lt()));
    let term: fn(f64, f64) -> f64 = match distance {
        Distance::Equality => return above.first().filter(|entry| order(entry).is_eq()).map_or(Ok(None), solve),
        Distance::Euclidean => |a, b| (a - b) * (a - b),
        Distance::Manhattan => |a, b| (a - b).abs(),
        Distance::Ratio => |a, b| (a / b).ln().abs(),
        Distance::GridBased if key.len() == 3 && table.iter().all(|entry| entry.key.len() == 3) => {
            return grid::enclosing(table, [key[0], key[1], key[2]], solve);
        }
        Distance::GridBased if key.len() == 4 && table.iter().all(|entry| entry.key.len() == 4) => {
            return grid::enclosing_with_batch(table, [key[0], key[1], key[2], key[3]], solve);
        }
        Distance::JensenShannon | Distance::Random | Distance::GridBased => {
            return Err(SelectError::Distance(distance));
        }
    };
    let origin = f64::from(distance == Distance::Ratio);

    let (mut best, mut least, mut fastest) = (None, f64::MAX, 0.0);
    for scan in [&mut above.iter() as &mut dyn Iterator<Item = &Entry>, &mut below.iter().rev()] {
        for entry in scan {
            let terms = || key.iter().zip(&entry.key).map(|(&size, &other)| term(size as f64, other.into()));
            let is_past = distance != Distance::Ratio && terms().next() >= Some(least) && order(entry).is_ne();
            if best.is_some() && is_past {
                break;
            }
            let apart = terms().fold(origin, |sum, term| sum + term);
            if (apart < least || apart == least && entry.speed > fastest)
                && let Some(pick) = solve(entry)?
            {
                (best, least, fastest) = (Some(pick), apart, entry.speed);
            }
        }
    }
    Ok(best)
}

impl Property {
    /// Its value as part of a table's key.
    pub(super) fn of(self, call: &Call) -> u64 {
        let (matrix, index) = match self {
            Self::OperationIdentifier => return 0,
            Self::FreeSizeA { .. } => return call.size(Dimension::M),
            Self::FreeSizeB { .. } => return call.size(Dimension::N),
            Self::BatchSize { .. } => return call.size(Dimension::Batch),
            Self::BoundSize { .. } => return call.size(Dimension::K),
            Self::AStride { index } => (call.a, index),
            Self::BStride { index } => (call.b, index),
            Self::CStride { index } => (call.c, index),
            Self::DStride { index } => (call.d, index),
        };
        matrix.strides().get(usize::from(index)).copied().unwrap_or(0)
    }
}
