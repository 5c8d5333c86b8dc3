//! A k-d tree over a table's keys, which finds the nearest in a few dozen steps where the host scans thousands.

use std::ops::Range;

use smallvec::SmallVec;

use crate::table::Entry;

/// So few points are cheaper to measure than to part.
const LEAF_POINTS: usize = 8;

type Place = [f64; 3];

/// A distinct key, and the entries that have it.
#[derive(Clone, Debug)]
struct Point {
    place: Place,
    entries: Range<u32>,
}

/// Where a node parts its points: those before its middle lie at or below `low`, and the rest at or above `high`.
#[derive(Clone, Copy, Debug, Default)]
struct Cut {
    axis: usize,
    low: f64,
    high: f64,
}

#[derive(Clone, Debug)]
pub struct Space {
    points: Vec<Point>,
    /// The root is 1, and the halves of `n` are `2 n` and `2 n + 1`.
    cuts: Vec<Cut>,
    /// The least and the most along each axis.
    bounds: [[f64; 2]; 3],
}

impl Space {
    /// The entries are sorted, and each has three sizes.
    pub fn new(entries: &[Entry]) -> Self {
        let mut end = 0;
        let point = |alike: &[Entry]| {
            let start = end;
            end += alike.len() as u32;
            Point { place: [0, 1, 2].map(|axis| alike[0].key[axis] as f64), entries: start..end }
        };
        let mut points: Vec<_> = entries.chunk_by(|a, b| a.key == b.key).map(point).collect();
        let mut cuts = vec![Cut::default(); points.len().div_ceil(LEAF_POINTS).next_power_of_two()];
        part(&mut points, &mut cuts, 1);
        Self { bounds: bounds(&points), points, cuts }
    }

    /// The positions, in rising order, of the entries at the least distance at which `serves` holds of any.
    pub fn nearest<E>(
        &self,
        place: Place,
        serves: impl FnMut(Range<usize>) -> Result<bool, E>,
    ) -> Result<SmallVec<[usize; 8]>, E> {
        let mut search = Search { cuts: &self.cuts, place, serves, least: f64::MAX, found: SmallVec::new() };
        let gap = |axis: usize| (self.bounds[axis][0] - place[axis]).max(place[axis] - self.bounds[axis][1]).max(0.0);
        search.visit(&self.points, 1, [0, 1, 2].map(gap))?;
        search.found.sort_unstable();
        Ok(search.found)
    }
}

fn bounds(points: &[Point]) -> [[f64; 2]; 3] {
    let widen = |[least, most]: [f64; 2], size: f64| [least.min(size), most.max(size)];
    [0, 1, 2].map(|axis| points.iter().map(|point| point.place[axis]).fold([f64::MAX, f64::MIN], widen))
}

fn part(points: &mut [Point], cuts: &mut [Cut], node: usize) {
    if points.len() <= LEAF_POINTS {
        return;
    }
    // A few huge sizes would make one axis the widest at every level, so the spread is that of a sample's middle half.
    let spread = |axis: usize| {
        let mut sample: [_; 8] = std::array::from_fn(|nth| points[nth * points.len() / 8].place[axis] as i64);
        sample.sort_unstable();
        (sample[5].abs_diff(sample[2]), sample[7].abs_diff(sample[0]))
    };
    let (axis, middle) = ((0..3).max_by_key(|&axis| spread(axis)).unwrap_or(0), points.len() / 2);
    points.select_nth_unstable_by(middle, |a, b| a.place[axis].total_cmp(&b.place[axis]));
    let (below, above) = points.split_at_mut(middle);
    let low = below.iter().map(|point| point.place[axis]).fold(f64::MIN, f64::max);
    cuts[node] = Cut { axis, low, high: above[0].place[axis] };
    part(below, cuts, 2 * node);
    part(above, cuts, 2 * node + 1);
}

struct Search<'a, F> {
    cuts: &'a [Cut],
    place: Place,
    serves: F,
    least: f64,
    found: SmallVec<[usize; 8]>,
}

impl<E, F: FnMut(Range<usize>) -> Result<bool, E>> Search<'_, F> {
    /// Along each axis, none of the points is nearer than its gap.
    fn visit(&mut self, points: &[Point], node: usize, gaps: Place) -> Result<(), E> {
        if squared(gaps) > self.least {
            return Ok(());
        } else if points.len() <= LEAF_POINTS {
            return self.measure(points);
        }
        let (Cut { axis, low, high }, (below, above)) = (self.cuts[node], points.split_at(points.len() / 2));
        let mut halves = [(below, 2 * node, self.place[axis] - low), (above, 2 * node + 1, high - self.place[axis])];
        if halves[0].2 > halves[1].2 {
            halves.reverse();
        }
        halves.into_iter().try_for_each(|(points, node, gap)| {
            let mut gaps = gaps;
            gaps[axis] = gaps[axis].max(gap);
            self.visit(points, node, gaps)
        })
    }

    /// Nearest first, since to ask `serves` costs more than to measure.
    fn measure(&mut self, points: &[Point]) -> Result<(), E> {
        let mut distances = [f64::INFINITY; LEAF_POINTS];
        for (distance, point) in distances.iter_mut().zip(points) {
            *distance = squared([0, 1, 2].map(|axis| self.place[axis] - point.place[axis]));
        }
        loop {
            let nth = (1..LEAF_POINTS).fold(0, |best, nth| if distances[nth] < distances[best] { nth } else { best });
            let distance = std::mem::replace(&mut distances[nth], f64::INFINITY);
            if distance > self.least {
                return Ok(());
            }
            let entries = points[nth].entries.start as usize..points[nth].entries.end as usize;
            if (self.serves)(entries.clone())? {
                if distance < self.least {
                    self.found.clear();
                }
                self.least = distance;
                self.found.extend(entries);
            }
        }
    }
}

/// Summed in the host's order, so that the same distances tie.
fn squared([m, n, k]: Place) -> f64 {
    m * m + n * n + k * k
}
