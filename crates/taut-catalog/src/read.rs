//! Reads a `.dat` file, ours or Tensile's, and finds what its tree leads to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::select::Exact;
use crate::table::Entry;
use crate::{Catalog, Distance, Feature, Node, Property, Row, Solution, SolutionIndex, Table, Tree};

/// Of MessagePack maps and arrays. A node or a predicate takes two or three levels, and real catalogs stay below 30.
const MAX_NESTING: usize = 128;

/// Why the host could not use a catalog.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a catalog that the host reads: {0}")]
    Malformed(#[from] rmp_serde::decode::Error),
    #[error("it refers to solution {0}, which it does not hold")]
    NoSuchSolution(i32),
}

/// Everything that a catalog's tree can yield on one architecture.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reach<'a> {
    pub solutions: BTreeSet<SolutionIndex>,
    pub placeholders: BTreeSet<&'a str>,
}

pub(crate) fn from_bytes<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, ReadError> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(MAX_NESTING);
    Ok(T::deserialize(&mut reader)?)
}

/// The keys of every kind of node. Serde would copy a whole table aside to find a node's `type`, which takes five times
/// as long as this.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NodeKeys {
    r#type: NodeType,
    index: Option<SolutionIndex>,
    rows: Option<Vec<Row>>,
    property: Option<Property>,
    map: Option<BTreeMap<String, Node>>,
    value: Option<String>,
    properties: Option<Vec<Property>>,
    distance: Option<Distance>,
    table: Option<Vec<Listed>>,
    features: Option<Vec<Feature>>,
    trees: Option<Vec<Tree>>,
    null_value: Option<Box<Node>>,
    indices: Option<Vec<SolutionIndex>>,
    exact: Option<Vec<Exact>>,
}

#[derive(Deserialize)]
enum NodeType {
    Single,
    Problem,
    Hardware,
    ProblemMap,
    Placeholder,
    Matching,
    DecisionTree,
    GranularitySelection,
    Prediction,
    /// The other lies behind a row that is off by default.
    #[serde(alias = "MLPClassification")]
    FreeSize,
}

impl TryFrom<NodeKeys> for Node {
    type Error = String;

    fn try_from(keys: NodeKeys) -> Result<Self, String> {
        fn need<T>(value: Option<T>, key: &str) -> Result<T, String> {
            value.ok_or_else(|| format!("missing field `{key}`"))
        }
        let entries = || need(keys.table, "table").map(|table| table.into_iter().map(|Listed(entry)| entry));
        Ok(match keys.r#type {
            NodeType::Single => Self::Single { index: need(keys.index, "index")? },
            NodeType::Problem => Self::Problem { rows: need(keys.rows, "rows")? },
            NodeType::Hardware => Self::Hardware { rows: need(keys.rows, "rows")? },
            NodeType::ProblemMap => {
                Self::ProblemMap { property: need(keys.property, "property")?, map: need(keys.map, "map")? }
            }
            NodeType::Placeholder => Self::Placeholder { value: need(keys.value, "value")? },
            NodeType::Matching => Self::Matching {
                properties: need(keys.properties, "properties")?,
                distance: need(keys.distance, "distance")?,
                table: Table::in_host_order(entries()?.collect()),
            },
            NodeType::DecisionTree => Self::DecisionTree {
                features: need(keys.features, "features")?,
                trees: need(keys.trees, "trees")?,
                null_value: keys.null_value,
            },
            NodeType::GranularitySelection => Self::GranularitySelection {
                indices: need(keys.indices, "indices")?,
                exact: need(keys.exact, "exact")?,
            },
            NodeType::Prediction => Self::Prediction { indices: entries()?.filter_map(|entry| entry.index).collect() },
            NodeType::FreeSize => Self::FreeSize,
        })
    }
}

/// An item of a `table`: an entry, or just a solution's index.
struct Listed(Entry);

impl<'de> Deserialize<'de> for Listed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Entry;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an entry of a table")
            }

            fn visit_u64<E: de::Error>(self, index: u64) -> Result<Entry, E> {
                Ok(Entry { index: Some(SolutionIndex(index.try_into().map_err(E::custom)?)), ..Entry::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Entry, A::Error> {
                Entry::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}

impl Node {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        from_bytes(bytes)
    }
}

impl Solution {
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        from_bytes(bytes)
    }
}

impl Catalog {
    /// Keys that nothing here needs are passed over, as the host passes over those that it does not know.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        from_bytes(bytes)
    }

    pub fn reach(&self, architecture: &str) -> Result<Reach<'_>, ReadError> {
        let mut reach = Reach::default();
        reach.follow(&self.library, architecture);
        reach.solutions.remove(&SolutionIndex::NONE);
        let held = self.solutions.iter().map(|solution| solution.index).collect();
        match reach.solutions.difference(&held).next() {
            Some(index) => Err(ReadError::NoSuchSolution(index.0)),
            None => Ok(reach),
        }
    }
}

impl<'a> Reach<'a> {
    fn follow(&mut self, node: &'a Node, architecture: &str) {
        let mut children = Vec::new();
        match node {
            Node::Single { index } => self.solutions.extend([index]),
            Node::GranularitySelection { indices, .. } | Node::Prediction { indices } => self.solutions.extend(indices),
            Node::FreeSize => {}
            Node::Placeholder { value } => self.placeholders.extend([value.as_str()]),
            Node::Problem { rows } | Node::Hardware { rows } => {
                children.extend(rows.iter().filter(|row| row.predicate.admits(architecture)).map(|row| &row.library));
            }
            Node::ProblemMap { map, .. } => children.extend(map.values()),
            Node::Matching { table, .. } => {
                self.solutions.extend(table.entries.iter().filter_map(|entry| entry.index));
                children.extend(table.entries.iter().filter_map(|entry| entry.value.as_deref()));
            }
            Node::DecisionTree { trees, null_value, .. } => {
                children.extend(trees.iter().map(|tree| &tree.value).chain(null_value.as_deref()));
            }
        }
        children.into_iter().for_each(|child| self.follow(child, architecture));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dimension, Launch, Predicate, ProblemType};

    fn catalog(library: Node) -> Catalog {
        let launch = Launch { tile: [8, 8], depth: 4, threads: 64, split: None, persistent_groups: 0 };
        let (problem, conditions) = (ProblemType::all().last().unwrap(), [Predicate::at_most(Dimension::K, 9)]);
        Catalog {
            solutions: vec![Solution::new("kernel".into(), SolutionIndex(7), problem, launch, conditions)],
            library,
        }
    }

    #[test]
    fn what_is_written_reads_back_and_no_prefix_of_it_does() {
        let written = catalog(Node::table(Distance::Equality, [([1, 2, 3, 4], SolutionIndex(7), 1.5)]));
        let bytes = written.to_bytes();
        assert_eq!(Catalog::from_bytes(&bytes).unwrap(), written);
        assert!((0..bytes.len()).all(|length| Catalog::from_bytes(&bytes[..length]).is_err()));
    }

    #[test]
    fn nesting_is_bounded() {
        let nested = |levels| {
            let wrap = |inner, _| Node::Problem { rows: vec![Row::always(inner)] };
            Catalog::from_bytes(&catalog((0..levels).fold(Node::Single { index: SolutionIndex(7) }, wrap)).to_bytes())
        };
        assert!(nested(30).is_ok());
        assert!(nested(50).unwrap_err().to_string().contains("depth limit"));
    }

    #[test]
    fn rows_for_other_processors_lead_nowhere() {
        let row = |processor: &str, index| Row {
            predicate: Predicate::Gpu { value: Box::new(Predicate::Processor { value: processor.into() }) },
            library: Node::Single { index: SolutionIndex(index) },
        };
        let catalog = catalog(Node::Hardware { rows: vec![row("gfx1030", 7), row("gfx1100", 8), row("gfx1201", -1)] });
        assert_eq!(catalog.reach("gfx1030").unwrap().solutions, [SolutionIndex(7)].into());
        assert!(matches!(catalog.reach("gfx1100"), Err(ReadError::NoSuchSolution(8))));
        assert_eq!(catalog.reach("gfx1201").unwrap(), Reach::default());
    }
}
