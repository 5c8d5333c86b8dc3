//! A `.dat` file: solutions, and the tree that picks one. Variants and fields carry the host's own names.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use crate::select::{Exact, Feature, Tree};
use crate::{Dimension, Predicate, Release, Rounding, Shard, Solution, SolutionIndex};

/// A problem's m, n, batch count and k, in the order of [`Dimension`].
pub type Sizes = [u32; 4];

const MNK: [Dimension; 3] = [Dimension::M, Dimension::N, Dimension::K];

/// The contents of one `.dat` file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Catalog {
    pub solutions: Vec<Solution>,
    pub library: Node,
}

impl Catalog {
    /// The catalog that leads the host to each shard's own, which may be just a placeholder.
    pub fn master(mut shards: Vec<(Shard, Self)>) -> Self {
        shards.sort_by_key(|&(shard, _)| shard.rank());
        let is_lite = shards.iter().any(|(shard, _)| shard.lite.is_some());
        let (mut solutions, mut rows) = (Vec::new(), BTreeMap::<String, Vec<Row>>::new());
        for (shard, Self { solutions: own, library }) in shards {
            solutions.extend(own);
            rows.entry(shard.operation()).or_default().push(shard.row(library));
        }
        let map = rows.into_iter().map(|(operation, rows)| (operation, Node::Problem { rows })).collect();
        let library = Node::ProblemMap { property: Property::OperationIdentifier, map };
        Self { solutions, library: if is_lite { Node::Hardware { rows: vec![Row::always(library)] } } else { library } }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("MessagePack has a form for every part of a catalog")
    }
}

impl Shard {
    /// Whether a release can read the row that leads to it.
    pub fn is_known_to(self, release: Release) -> bool {
        self.niche.hardware().into_iter().chain([self.guard()]).all(|predicate| release.knows(&predicate))
    }

    /// Of the shards that take a call, the host tries those for particular GPUs first, then those for a particular
    /// metric, then those for the alternate f16. Only xf32 goes before all that, as AMD's f32 solutions refuse it until
    /// a retry.
    fn rank(self) -> impl Ord {
        let rounding = self.precision.rounding;
        (rounding != Rounding::Xf32, self.niche, Reverse(rounding), self)
    }

    fn row(self, mut library: Node) -> Row {
        if let Some(predicate) = self.niche.hardware() {
            library = Node::Hardware { rows: vec![Row { predicate, library }] };
        }
        Row { predicate: self.guard(), library }
    }

    fn guard(self) -> Predicate {
        if let Some(lite) = self.lite {
            return Predicate::all(lite.shard_guards(self.precision));
        }
        let modes = Predicate::rounding(self.precision).into_iter().chain(self.niche.metric.predicate());
        Predicate::all(Predicate::precision(self.precision).into_iter().chain(modes))
    }
}

/// A step in choosing a solution. It may yield none.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type")]
pub enum Node {
    /// That solution, if its own predicates hold.
    Single {
        index: SolutionIndex,
    },
    /// The first row that holds of the problem and yields a solution.
    Problem {
        rows: Vec<Row>,
    },
    /// The first row that holds of the GPU and yields a solution.
    Hardware {
        rows: Vec<Row>,
    },
    ProblemMap {
        property: Property,
        map: BTreeMap<String, Node>,
    },
    /// The root of another file.
    Placeholder {
        value: String,
    },
    /// The nearest entry that yields a solution; of equally near ones, the fastest.
    Matching {
        properties: Vec<Property>,
        distance: Distance,
        #[serde(deserialize_with = "in_host_order")]
        table: Vec<Entry>,
    },
    /// The first tree that says yes and yields a solution.
    #[serde(rename_all = "camelCase")]
    DecisionTree {
        features: Vec<Feature>,
        trees: Vec<Tree>,
        null_value: Option<Box<Node>>,
    },
    /// The solution whose tiles fit best. It cannot be written back.
    #[serde(skip_serializing)]
    GranularitySelection {
        indices: Vec<SolutionIndex>,
        exact: Vec<Exact>,
    },
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Row {
    pub predicate: Predicate,
    pub library: Node,
}

impl Row {
    pub fn always(library: Node) -> Self {
        Self { predicate: Predicate::True, library }
    }
}

/// Something that the host can read off a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "type")]
pub enum Property {
    OperationIdentifier,
    FreeSizeA { index: u8 },
    FreeSizeB { index: u8 },
    BatchSize { index: u8 },
    BoundSize { index: u8 },
    AStride { index: u8 },
    BStride { index: u8 },
    CStride { index: u8 },
    DStride { index: u8 },
}

/// How a table's keys are compared with a problem. Tables that match exactly sort first, as they are asked first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Distance {
    /// All four sizes must be the same.
    Equality,
    /// Over m, n and k.
    Euclidean,
    Manhattan,
    #[serde(rename = "JSD")]
    JensenShannon,
    Ratio,
    Random,
    GridBased,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Entry {
    pub(crate) key: Vec<u32>,
    #[serde(default)]
    pub(crate) speed: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) index: Option<SolutionIndex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) value: Option<Box<Node>>,
}

impl Entry {
    /// By key, then by falling speed, as the host sorts a table on loading it.
    fn host_order(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key).then(other.speed.total_cmp(&self.speed))
    }
}

fn in_host_order<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Entry>, D::Error> {
    let mut table = Vec::<Entry>::deserialize(deserializer)?;
    table.sort_by(Entry::host_order);
    Ok(table)
}

impl Node {
    /// A table of the solutions that ran at some sizes, each with its speed. The order of `rows` does not matter.
    pub fn table(distance: Distance, rows: impl IntoIterator<Item = (Sizes, SolutionIndex, f64)>) -> Self {
        let mut node =
            Self::unsorted(distance, if distance == Distance::Equality { &Dimension::ALL } else { &MNK }, rows);
        let Self::Matching { table, .. } = &mut node else { unreachable!("it is a table") };
        settle(table);
        if distance == Distance::Equality {
            // The host reads past the end of such a table when the problem sorts after its last key.
            let nothing = Some(Box::new(Self::Problem { rows: Vec::new() }));
            table.push(Entry { key: vec![u32::MAX; 4], speed: 0.0, index: None, value: nothing });
        }
        node
    }

    /// The same for TensileLite, whose grids go by the batch too, and not by speed. There the order of rows with one key
    /// does matter.
    pub fn lite_table(distance: Distance, rows: impl IntoIterator<Item = (Sizes, SolutionIndex, f64)>) -> Self {
        let mut rows: Vec<_> = rows.into_iter().collect();
        match distance {
            Distance::GridBased => {
                rows.sort_by_key(|&(sizes, ..)| sizes);
                Self::unsorted(distance, &Dimension::ALL, rows.into_iter().map(|(sizes, index, _)| (sizes, index, 0.0)))
            }
            Distance::Equality => {
                let Self::Matching { properties, mut table, .. } = Self::table(distance, rows) else {
                    unreachable!("it is a table")
                };
                // An entry can only name a solution here. No problem is as large as this one.
                let last = table.len() - 1;
                (table[last].index, table[last].value) = (table[0].index, None);
                Self::Matching { properties, distance, table }
            }
            _ => Self::table(distance, rows),
        }
    }

    /// The first of some solutions that takes the problem. hipBLASLt's ranked search sees only those in tables.
    pub fn lite_choice(indices: impl IntoIterator<Item = SolutionIndex>) -> Self {
        // The keys lie above any M that a kernel takes, so each is nearer than the next.
        let rows = indices.into_iter().zip(1_u32 << 31..).map(|(index, key)| ([key; 4], index, 0.0));
        Self::unsorted(Distance::Euclidean, &[Dimension::M], rows)
    }

    fn unsorted(
        distance: Distance,
        dimensions: &[Dimension],
        rows: impl IntoIterator<Item = (Sizes, SolutionIndex, f64)>,
    ) -> Self {
        let key = |sizes: Sizes| dimensions.iter().map(|&dimension| sizes[dimension as usize]).collect();
        let entry = |(sizes, index, speed)| Entry { key: key(sizes), speed, index: Some(index), value: None };
        let table = rows.into_iter().map(entry).collect();
        Self::Matching { properties: dimensions.iter().map(|&dimension| dimension.into()).collect(), distance, table }
    }
}

impl From<Dimension> for Property {
    fn from(dimension: Dimension) -> Self {
        match dimension {
            Dimension::M => Self::FreeSizeA { index: 0 },
            Dimension::N => Self::FreeSizeB { index: 0 },
            Dimension::Batch => Self::BatchSize { index: 0 },
            Dimension::K => Self::BoundSize { index: 0 },
        }
    }
}

/// Sorts a table and leaves no ties: the host's sort is unstable, so a tie would go by the C++ library that the host
/// was built with. A key's slower entries stay, since the host's downward scan can stop at the first that it meets.
fn settle(table: &mut Vec<Entry>) {
    table.sort_unstable_by(|a, b| a.host_order(b).then(a.index.cmp(&b.index)));
    table.dedup();
    for same_key in table.chunk_by_mut(|a, b| a.key == b.key) {
        for later in 1..same_key.len() {
            same_key[later].speed = same_key[later].speed.min(same_key[later - 1].speed.next_down());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Metric, Niche, Precision, ProblemType};

    fn index(position: u16) -> SolutionIndex {
        SolutionIndex::new(0, ProblemType::all().next().unwrap(), position)
    }

    fn entries(distance: Distance, rows: &[(Sizes, u16, f64)]) -> Vec<(Vec<u32>, Option<SolutionIndex>, f64)> {
        let rows = rows.iter().map(|&(sizes, position, speed)| (sizes, index(position), speed));
        let Node::Matching { table, .. } = Node::table(distance, rows) else { panic!("not a table") };
        table.into_iter().map(|entry| (entry.key, entry.index, entry.speed)).collect()
    }

    #[test]
    fn a_table_is_sorted_and_has_no_repeats_or_ties() {
        let mut rows = [([8, 8, 1, 8], 2, 5.0), ([8, 8, 9, 8], 1, 5.0), ([8, 8, 3, 8], 2, 5.0), ([4, 9, 1, 7], 3, 1.0)];
        let settled = [
            (vec![4, 9, 7], Some(index(3)), 1.0),
            (vec![8, 8, 8], Some(index(1)), 5.0),
            (vec![8, 8, 8], Some(index(2)), 5.0_f64.next_down()),
        ];
        assert_eq!(entries(Distance::Euclidean, &rows), settled);
        rows.reverse();
        assert_eq!(entries(Distance::Euclidean, &rows), settled);
    }

    #[test]
    fn the_most_particular_shard_is_tried_first() {
        let plain = Shard::of(ProblemType::of(Precision::HHS).next().unwrap());
        let rounded = |precision: Precision, rounding| Shard { precision: precision.with(rounding), ..plain };
        let within =
            |is_apu, multiprocessors, metric| Shard { niche: Niche { is_apu, multiprocessors, metric }, ..plain };
        let order = [
            rounded(Precision::S, Rounding::Xf32),
            within(Some(true), None, Metric::DeviceEfficiency),
            within(Some(false), Some(80), Metric::DeviceEfficiency),
            within(Some(false), None, Metric::DeviceEfficiency),
            within(None, Some(110), Metric::DeviceEfficiency),
            within(None, Some(104), Metric::ExperimentalGrid),
            within(None, Some(104), Metric::DeviceEfficiency),
            within(None, None, Metric::CUEfficiency),
            rounded(Precision::HHS, Rounding::Bf16Nearest),
            rounded(Precision::HHS, Rounding::Bf16Truncated),
            plain,
        ];
        assert!(order.is_sorted_by(|first, next| first.rank() < next.rank()));
    }

    #[test]
    fn no_problem_sorts_after_an_exact_table() {
        let table = entries(Distance::Equality, &[([1, 2, 3, 4], 0, 1.0)]);
        assert_eq!(table, [(vec![1, 2, 3, 4], Some(index(0)), 1.0), (vec![u32::MAX; 4], None, 0.0)]);
    }
}
