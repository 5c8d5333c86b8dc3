//! A `.dat` file: solutions, and the tree that picks one. Variants and fields carry the host's own names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::read::NodeKeys;
use crate::select::{Exact, Feature, Tree};
use crate::{
    Call, Dimension, Distance, Predicate, ProblemType, Release, Rounding, Shard, Solution, SolutionIndex, Table,
};

/// A problem's m, n, batch count and k, in the order of [`Dimension`].
pub type Sizes = [u32; 4];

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
            rows.entry(shard.operation().into()).or_default().push(shard.row(library));
        }
        let map = rows.into_iter().map(|(operation, rows)| (operation, Node::Problem { rows })).collect();
        let library = Node::ProblemMap { property: Property::OperationIdentifier, map };
        Self { solutions, library: if is_lite { Node::Hardware { rows: vec![Row::always(library)] } } else { library } }
    }

    /// Makes a master unreadable to earlier releases, which then stop with `Could not load`. They would otherwise take it,
    /// and send the kernels arguments that make them store anywhere.
    ///
    /// The whole tree goes under one row that always holds, and names a predicate which those releases cannot parse.
    pub fn closed_to_earlier_hosts(self, is_lite: bool) -> Self {
        let rows = |newer| vec![Row { predicate: Predicate::any([Predicate::True, newer]), library: self.library }];
        let library = match is_lite {
            // The source of hipBLASLt 6.4 lacks it, and demands no key that we do not write.
            true => Node::Problem { rows: rows(Predicate::RangeMatching) },
            // Tensile gained it in ROCm 6.1, with the current convention.
            false => Node::Hardware { rows: rows(Predicate::Gpu { value: Predicate::IsAPU { value: 1 }.into() }) },
        };
        Self { solutions: self.solutions, library }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("MessagePack has a form for every part of a catalog")
    }
}

impl ProblemType {
    /// Whether the host comes to its solutions with this call, in a catalog of ours.
    pub fn serves(self, call: &Call) -> bool {
        let outline =
            |problem: Self| (problem.a, problem.b, problem.batching, problem.precision.input, problem.lite.is_some());
        outline(self) == outline(call.problem) && Shard::of(self).guard().holds(call)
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
    pub fn rank(self) -> impl Ord {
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
#[serde(tag = "type", try_from = "NodeKeys")]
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
        table: Table,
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
    /// The solution that a model within hipBLASLt ranks first. It cannot be written back.
    #[serde(skip_serializing)]
    Prediction {
        indices: Vec<SolutionIndex>,
    },
    /// Solutions that hipBLASLt meets only in its last resort. It cannot be written back.
    #[serde(skip_serializing)]
    FreeSize,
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Metric, Niche, Precision};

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
}
