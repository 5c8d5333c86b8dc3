//! The solution that the host picks for a call: a walk down the catalog's tree, and on into the shards that it names.

mod forest;
mod granularity;
mod grid;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Call, Catalog, Distance, Node, Predicate, Shard, Solution, SolutionIndex};

pub use forest::{Branch, Feature, FeatureScales, Tree};
pub use granularity::{Depth, Exact};

/// Of shards that name shards. Libraries in use have one level.
pub const MAX_SHARD_DEPTH: usize = 8;

/// The workspace that a rocBLAS handle has, unless its owner sets another.
pub fn default_workspace_bytes(architecture: &str) -> u64 {
    if matches!(architecture, "gfx942" | "gfx950") { 128 << 20 } else { 32 << 20 }
}

/// A call, and what else the host knows when it chooses. The GPU is never an APU: only gfx942 has rows for those.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub call: Call,
    pub architecture: &'a str,
    pub workspace_bytes: u64,
}

impl<'a> Query<'a> {
    /// With the default workspace.
    pub fn new(call: Call, architecture: &'a str) -> Self {
        Self { call, architecture, workspace_bytes: default_workspace_bytes(architecture) }
    }
}

/// A solution, and where it was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Pick {
    pub solution: Solution,
    /// The outermost placeholder above it, which names its code object.
    pub placeholder: Option<String>,
}

/// Why the walk has no answer. That no solution fits is an answer.
#[derive(Debug, thiserror::Error)]
pub enum SelectError<E> {
    #[error(transparent)]
    Shard(E),
    #[error("its placeholders lead back to `{0}`, or lie more than {MAX_SHARD_DEPTH} deep")]
    Endless(String),
    #[error("it refers to solution {0}, which it does not hold")]
    NoSuchSolution(i32),
    #[error("one of its decision trees leads out of itself, or names a feature that is not there")]
    BrokenTree,
    #[error("Taut cannot tell what the host picks from a table with the distance {0:?}")]
    Distance(Distance),
}

type Found<E> = Result<Option<Pick>, SelectError<E>>;

impl Catalog {
    /// `open` gives the shard that a placeholder names.
    pub fn select<E>(&self, query: Query, open: &dyn Fn(&str) -> Result<Arc<Catalog>, E>) -> Found<E> {
        let query = Query { call: query.call.as_posed(), ..query };
        let walk = |ignores_tables| {
            Walk { query, open, ignores_tables, trail: Vec::new(), answers: BTreeMap::new() }.node(self, &self.library)
        };
        match walk(false)? {
            None if query.call.problem.lite.is_some() => walk(true),
            found => Ok(found),
        }
    }
}

struct Walk<'a, E> {
    query: Query<'a>,
    open: &'a dyn Fn(&str) -> Result<Arc<Catalog>, E>,
    /// Where its tables yield nothing, hipBLASLt takes any solution that fits. Which one varies, and here it is the first.
    ignores_tables: bool,
    /// The placeholders that led here.
    trail: Vec<String>,
    /// Each shard is asked once, however many ways lead to it.
    answers: BTreeMap<String, Option<Pick>>,
}

impl<E> Walk<'_, E> {
    fn node(&mut self, catalog: &Catalog, node: &Node) -> Found<E> {
        let query = self.query;
        match node {
            Node::Single { index } => self.solution(catalog, *index),
            Node::Problem { rows } => {
                self.first(catalog, rows.iter().filter(|row| row.predicate.holds(&query.call)).map(|row| &row.library))
            }
            Node::Hardware { rows } => {
                self.first(catalog, rows.iter().filter(|row| query.has_gpu(&row.predicate)).map(|row| &row.library))
            }
            Node::ProblemMap { map, .. } => self.first(catalog, map.get(&Shard::of(query.call.problem).operation())),
            Node::Placeholder { value } => self.shard(value),
            Node::Matching { .. } if self.ignores_tables => {
                Ok(catalog.solutions.iter().find_map(|one| query.pick(one)))
            }
            Node::Matching { properties, distance, table } => {
                let key: Vec<_> = properties.iter().map(|property| property.of(&query.call)).collect();
                table::nearest(table, &key, *distance, |entry| match entry.index {
                    Some(index) => self.solution(catalog, index),
                    None => self.first(catalog, entry.value.as_deref()),
                })
            }
            Node::DecisionTree { features, trees, null_value } => {
                let willing = forest::willing(trees, features, &query.call).ok_or(SelectError::BrokenTree)?;
                self.first(catalog, willing.into_iter().chain(null_value.as_deref()))
            }
            Node::GranularitySelection { indices, exact } => {
                let solutions = indices.iter().map(|&index| held(catalog, index)).collect::<Result<Vec<_>, _>>()?;
                let ranked = granularity::ranked(&solutions, exact, &query.call);
                Ok(ranked.into_iter().find_map(|solution| query.pick(solution)))
            }
        }
    }

    fn first<'n>(&mut self, catalog: &Catalog, nodes: impl IntoIterator<Item = &'n Node>) -> Found<E> {
        nodes.into_iter().find_map(|node| self.node(catalog, node).transpose()).transpose()
    }

    fn solution(&self, catalog: &Catalog, index: SolutionIndex) -> Found<E> {
        Ok(if index == SolutionIndex::NONE { None } else { self.query.pick(held(catalog, index)?) })
    }

    fn shard(&mut self, placeholder: &str) -> Found<E> {
        if let Some(answer) = self.answers.get(placeholder) {
            return Ok(answer.clone());
        }
        if self.trail.len() > MAX_SHARD_DEPTH || self.trail.iter().any(|above| above == placeholder) {
            return Err(SelectError::Endless(placeholder.into()));
        }
        let shard = (self.open)(placeholder).map_err(SelectError::Shard)?;
        self.trail.push(placeholder.into());
        let found = self.node(&shard, &shard.library)?;
        let answer = found.map(|pick| Pick { placeholder: Some(placeholder.into()), ..pick });
        self.trail.pop();
        self.answers.insert(placeholder.into(), answer.clone());
        Ok(answer)
    }
}

fn held<E>(catalog: &Catalog, index: SolutionIndex) -> Result<&Solution, SelectError<E>> {
    catalog.solutions.iter().rfind(|solution| solution.index == index).ok_or(SelectError::NoSuchSolution(index.0))
}

impl Query<'_> {
    fn pick(&self, solution: &Solution) -> Option<Pick> {
        let has_room = solution.workspace_bytes(&self.call) <= self.workspace_bytes;
        let passes = |test: &Predicate| matches!(test, Predicate::WorkspaceCheck { .. }) && has_room;
        let fits = solution.task_predicate.as_ref().map_or(has_room, |task| task.combine(&passes))
            && solution.problem_predicate.holds(&self.call)
            && self.has_gpu(&solution.hardware_predicate);
        fits.then(|| Pick { solution: solution.clone(), placeholder: None })
    }

    fn has_gpu(&self, predicate: &Predicate) -> bool {
        predicate.combine(&|test| match test {
            Predicate::Gpu { value } => self.has_gpu(value),
            Predicate::Processor { value } => value == self.architecture,
            Predicate::CuCount { value } => *value == self.call.multiprocessors,
            Predicate::IsAPU { value } => *value == 0,
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Accumulation, Launch, ProblemType, Row, Split};

    fn query(workspace_bytes: u64) -> Query<'static> {
        let call = Call::dense(ProblemType::all().next().unwrap(), [8, 8, 1, 8], 20);
        Query { call, architecture: "gfx1100", workspace_bytes }
    }

    fn rows(nodes: impl IntoIterator<Item = Node>) -> Node {
        Node::Problem { rows: nodes.into_iter().map(Row::always).collect() }
    }

    fn naming(placeholder: &str) -> Catalog {
        Catalog {
            solutions: Vec::new(),
            library: rows([(); 50].map(|()| Node::Placeholder { value: placeholder.into() })),
        }
    }

    #[test]
    fn a_solution_without_its_workspace_passes_the_call_on() {
        let solution = |index, split| {
            let launch = Launch { tile: [8, 8], depth: 4, threads: 64, split, persistent_groups: 0 };
            Solution::new(format!("kernel{index}"), SolutionIndex(index), query(0).call.problem, launch, [])
        };
        let solutions =
            vec![solution(0, Some(Split { ways: 2, accumulation: Accumulation::Slices })), solution(1, None)];
        let library = rows([-1, 0, 1].map(|index| Node::Single { index: SolutionIndex(index) }));
        let shard = Arc::new(Catalog { solutions, library });
        let open = |name: &str| Ok::<_, ()>(if name == "outer" { Arc::new(naming("inner")) } else { shard.clone() });
        for (bytes, name) in [(512, "kernel0"), (511, "kernel1")] {
            let pick = naming("outer").select(query(bytes), &open).unwrap().unwrap();
            assert_eq!((&*pick.solution.name, pick.placeholder.as_deref()), (name, Some("outer")));
        }
    }

    #[test]
    fn a_web_of_shards_ends() {
        let with_last = |last: usize| {
            let open = |name: &str| {
                let empty = Catalog { solutions: Vec::new(), library: rows([]) };
                Ok::<_, ()>(Arc::new(if name.len() == last { empty } else { naming(&format!("{name}x")) }))
            };
            naming("x").select(query(0), &open)
        };
        assert!(matches!(with_last(8), Ok(None)));
        assert!(matches!(with_last(99), Err(SelectError::Endless(_))));
        let circle = naming("x").select(query(0), &|_| Ok::<_, ()>(Arc::new(naming("x"))));
        assert!(matches!(circle, Err(SelectError::Endless(_))));
    }
}
