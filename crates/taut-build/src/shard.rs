//! One shard's catalog and kernels.
//!
//! For each problem type the host tries the sizes that `taut tune` has results for, the tables and trees of logic, then
//! the recipe's, and last the direct kernel, which takes any problem. A row whose solution refuses the problem
//! passes it on to the next, and the last to the next shard.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use taut_catalog::{Catalog, Dimension, Distance, Helper, Node, Predicate, Row, Shard, SolutionIndex, Tree};
use taut_gemm::{Dialect, DirectGrid, Geometry, ProblemType, Reach};
use taut_logic::{Region, Tuning};

use crate::code::NamedKernel;
use crate::kept::KeptKernels;
use crate::limits::Wanted;
use crate::plan::{Part, TargetPlan, Winner};
use crate::recipe::Table;
use crate::scope::{self, Scope};
use crate::solutions::Solutions;
use crate::{Error, Substitution};

pub(crate) struct Built {
    pub catalog: Catalog,
    pub kernels: Vec<NamedKernel>,
    pub helpers: Vec<Helper>,
    pub substitutions: Vec<Substitution>,
}

pub(crate) fn build(plan: &TargetPlan, shard: Shard, kept: &KeptKernels) -> Result<Built, Error> {
    assemble(plan, shard, kept, |_, part, solutions| match shard.dialect {
        Dialect::Tensile => tensile_rows(part, solutions),
        Dialect::TensileLite => lite_rows(part, solutions),
    })
}

/// A shard with nothing but its tuning results.
pub(crate) fn build_front(plan: &TargetPlan, shard: Shard) -> Result<Built, Error> {
    assemble(plan, shard, &KeptKernels::default(), |problem, part, solutions| {
        front_rows(plan, problem, part, solutions)
    })
}

fn assemble(
    plan: &TargetPlan,
    shard: Shard,
    kept: &KeptKernels,
    rows_of: impl Fn(ProblemType, &Part, &mut Solutions) -> Result<Vec<Row>, Error>,
) -> Result<Built, Error> {
    let (mut rows, mut listed, mut kernels, mut substitutions) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut helpers = Vec::new();
    for (problem, part) in plan.parts_of(shard) {
        let mut solutions = Solutions::new(problem, plan.target, plan.abi, kept, part.first_position);
        solutions.guards = plan.absent.iter().map(|feature| feature.guard()).collect();
        let own = rows_of(problem, part, &mut solutions)?;
        match shard.dialect {
            Dialect::Tensile => {
                rows.push(Row { predicate: Predicate::strided(problem.batching), library: Node::Problem { rows: own } })
            }
            // The same solutions serve hipBLASLt's arrays of pointers, so a shard has one problem type.
            Dialect::TensileLite => rows = own,
        }
        helpers.extend(solutions.helpers());
        listed.append(&mut solutions.listed);
        kernels.append(&mut solutions.kernels);
        substitutions.extend(solutions.substitutions.into_values());
    }
    Ok(Built {
        catalog: Catalog { solutions: listed, library: Node::Problem { rows } },
        kernels,
        helpers,
        substitutions,
    })
}

/// Solutions are numbered as they are added, so those that do not depend on the logic are added first.
fn tensile_rows(part: &Part, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let untuned = if part.has_direct { untuned_rows(part.recipe.as_ref(), solutions)? } else { Vec::new() };
    let tuned = tuned_rows(part, solutions)?;
    Ok(winner_rows(part, solutions, |_| Vec::new())?.into_iter().chain(tuned).chain(untuned).collect())
}

fn lite_rows(part: &Part, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let mut recipe = part.recipe.as_ref().map_or(Ok(Vec::new()), |table| lite_recipe_rows(table, solutions))?;
    let indices = add_tuned(part, solutions)?;
    let (mut tables, mut free) = (BTreeMap::<Distance, Vec<_>>::new(), BTreeSet::new());
    let mut ranges = BTreeSet::new();
    for tuning in &part.tunings {
        let index = |position: usize| indices.get(&tuning.solutions[position]).copied();
        let rows = tuning.table.iter().enumerate();
        let rows = rows.filter_map(|(nth, row)| Some((nth, (row.sizes, index(row.solution)?, row.speed))));
        tables.entry(tuning.distance).or_default().extend(rows);
        ranges.extend(tuning.ranges.iter().filter_map(|range| Some((range.sizes, index(range.solution)?))));
        free.extend((0..tuning.solutions.len()).filter(|_| tuning.is_free).filter_map(index));
    }
    let mut tuned = tables
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(distance, mut rows)| {
            rows.sort_by_key(|&(nth, (sizes, index, _))| (sizes, nth, index));
            // The host reports a solution under `EqualityMatching` as tuned for the very size.
            let predicate = if distance == Distance::Equality { Predicate::EqualityMatching } else { Predicate::True };
            Row { predicate, library: Node::lite_table(distance, rows.into_iter().map(|(_, row)| row)) }
        })
        .peekable();
    let exact = tuned.next_if(|row| row.predicate == Predicate::EqualityMatching);
    let tuned = exact.into_iter().chain(ranges.into_iter().map(range_row)).chain(tuned);
    let winners = winner_rows(part, solutions, |_| Vec::new())?.into_iter();
    let free = (!free.is_empty()).then(|| Row::always(Node::lite_choice(free)));
    let last_resort = lite_last_resort(part, solutions, &mut recipe)?;
    Ok(winners.chain(tuned).chain(recipe).chain(free).chain(last_resort).collect())
}

/// One row of a `Range` table, in a form that every release reads.
fn range_row((sizes, index): ([(u32, Option<u32>); 4], SolutionIndex)) -> Row {
    let bounds = Dimension::ALL.into_iter().zip(sizes).flat_map(|(dimension, (least, most))| {
        [
            Some(Predicate::at_least(dimension, least.into())),
            most.map(|most| Predicate::at_most(dimension, most.into())),
        ]
    });
    Row { predicate: Predicate::all(bounds.flatten()), library: Node::lite_choice([index]) }
}

/// The recipe's tree, and then each of its solutions.
fn lite_recipe_rows(table: &Table, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let usual = table.geometries.iter().filter(|geometry| geometry.reach != Reach::Folded);
    let tiled: Vec<_> = usual.map(|&geometry| solutions.add(geometry, None)).collect::<Result<_, _>>()?;
    let leaf = |choices: &[usize]| vec![Row::always(Node::lite_choice(choices.iter().map(|&at| tiled[at])))];
    Ok([table.tree.node(&leaf), Node::lite_choice(BTreeSet::from_iter(tiled.iter().copied()))].map(Row::always).into())
}

/// The spare tiled kernels, if any, and those that take any grid. They are numbered last, after all that users may have
/// stored. The direct kernel also goes in front of the `recipe`, for tiny products.
fn lite_last_resort(part: &Part, solutions: &mut Solutions, recipe: &mut Vec<Row>) -> Result<Option<Row>, Error> {
    let Some(table) = part.spare.as_ref().or(part.recipe.as_ref()).filter(|_| part.has_direct) else { return Ok(None) };
    let mut rows = if part.spare.is_some() { lite_recipe_rows(table, solutions)? } else { Vec::new() };
    let unsplit = table.geometries.iter().find(|geometry| geometry.split_k.splits() == 1);
    let instead = unsplit.map(|&asked| solutions.serve(asked, true)).transpose()?.map(|served| served.geometry);
    let (wanted, tiny, mut indices) = (Wanted { instead, also: None }, table.tiny(), Vec::new());
    for &folded in table.geometries.iter().filter(|geometry| geometry.reach == Reach::Folded) {
        for grid in DirectGrid::ALL {
            indices.push(solutions.add_lite_folded(folded, grid, wanted)?);
        }
    }
    let fine = solutions.add_lite_direct(DirectGrid::Fine, Wanted { also: tiny.as_ref(), ..wanted })?;
    indices.extend([fine, solutions.add_lite_direct(DirectGrid::Coarse, wanted)?]);
    rows.push(Row::always(Node::lite_choice(indices)));
    recipe.splice(0..0, tiny.map(|predicate| Row { predicate, library: Node::lite_choice([fine]) }));
    let later =
        part.yields_to.iter().map(|&problem| Predicate::all(Predicate::problem_type(solutions.convention, problem)));
    let predicate = if part.yields_to.is_empty() { Predicate::True } else { Predicate::any(later).negated() };
    Ok(Some(Row { predicate, library: Node::Problem { rows } }))
}

/// The tuning results, for any GPU. If they are from GPUs of several sizes, each first has rows of its own. A solution
/// gets the `conditions` of its geometry.
fn winner_rows(
    part: &Part,
    solutions: &mut Solutions,
    conditions: impl Fn(Geometry) -> Vec<Predicate>,
) -> Result<Vec<Row>, Error> {
    let (dialect, mut own, mut indices) =
        (solutions.convention.dialect(), BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for ((multiprocessors, scope), &Winner { geometry, file, rank }) in &part.winners {
        let index = match indices.entry(geometry) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(solutions.add_where(geometry, Some(file), conditions(geometry))?),
        };
        own.entry(*multiprocessors).or_default().push((rank.0, scope, index));
    }
    // Where ranges overlap, the most telling comes first.
    own.values_mut().for_each(|served| served.sort());
    let nodes = |served: &mut dyn Iterator<Item = &(_, &Scope, _)>| {
        scope::nodes(dialect, served.map(|&(_, scope, index)| (scope, index)))
    };
    // The largest GPU's results are those for any.
    let for_any = nodes(&mut own.values().rev().flatten());
    own.pop_last();
    let for_one = |(&value, served): (_, &Vec<_>)| {
        let row = |library| Row { predicate: Predicate::CuCount { value }.on_gpu(), library };
        Node::Hardware { rows: nodes(&mut served.iter()).into_iter().map(row).collect() }
    };
    // The host reports a solution under `EqualityMatching` as tuned for the very size.
    let predicate = if dialect == Dialect::Tensile { Predicate::True } else { Predicate::EqualityMatching };
    Ok(own.iter().map(for_one).chain(for_any).map(|library| Row { predicate: predicate.clone(), library }).collect())
}

/// The rows of a shard that lies in front of another library. Its solutions take only what they were tuned for: hipBLASLt
/// disregards rows in its last resort, and a call that an earlier shard of ours would serve is for that library.
fn front_rows(
    plan: &TargetPlan,
    problem: ProblemType,
    part: &Part,
    solutions: &mut Solutions,
) -> Result<Vec<Row>, Error> {
    let ahead = plan.ahead_of(problem).map(|other| Predicate::all(Predicate::problem_type(plan.convention, other)));
    let not_ahead = Vec::from_iter(ahead.map(Predicate::negated));
    winner_rows(part, solutions, |geometry| {
        let won = part.winners.iter().filter(|(_, winner)| winner.geometry == geometry);
        not_ahead.iter().cloned().chain([Predicate::any(won.map(|((_, scope), _)| scope.predicate()))]).collect()
    })
}

/// In sorted order, so that the numbers do not depend on the order of the files.
fn add_tuned<'a>(
    part: &Part<'a>,
    solutions: &mut Solutions,
) -> Result<BTreeMap<&'a taut_logic::Solution, SolutionIndex>, Error> {
    let mut sizes = BTreeMap::<_, Vec<_>>::new();
    for tuning in &part.tunings {
        let mut by_position = vec![Vec::new(); tuning.solutions.len()];
        tuning.table.iter().for_each(|row| by_position[row.solution].push(row.sizes));
        tuning
            .solutions
            .iter()
            .zip(by_position)
            .for_each(|(solution, own)| sizes.entry(solution).or_default().extend(own));
    }
    part.solutions
        .iter()
        .map(|(&solution, &file)| Ok((solution, solutions.add_tuned(solution, &sizes[solution], file)?)))
        .collect()
}

/// The recipe's tree, each of its solutions with no condition, and the direct kernel.
///
/// A problem past the limits of the kernels that suit it may be within those of another. And a user may list solutions
/// or name one by its index, while the host knows the code object of only those that its walk of the tree has met.
fn untuned_rows(table: Option<&Table>, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let direct = solutions.add_direct()?;
    let geometries = table.iter().flat_map(|table| &table.geometries);
    let tiled: Vec<_> = geometries.map(|&geometry| solutions.add(geometry, None)).collect::<Result<_, _>>()?;
    let leaf = |choices: &[usize]| choices.iter().map(|&at| Row::always(Node::Single { index: tiled[at] })).collect();
    let suited = table.map(|table| table.tree.node(&leaf));
    let every = tiled.into_iter().chain([direct]).map(|index| Node::Single { index });
    let tiny = table.and_then(Table::tiny).map(|predicate| Row { predicate, library: Node::Single { index: direct } });
    Ok(tiny.into_iter().chain(suited.into_iter().chain(every).map(Row::always)).collect())
}

/// In Tensile's order: the regions that have trees, then exact sizes, then the nearest. The files that share a distance
/// make one table.
fn tuned_rows(part: &Part, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let indices = add_tuned(part, solutions)?;
    let (mut forests, mut tables) = (Vec::new(), BTreeMap::<Distance, Vec<_>>::new());
    for Tuning { solutions, distance, table, regions, .. } in &part.tunings {
        let by_position: Vec<_> = solutions.iter().map(|solution| indices.get(solution).copied()).collect();
        if regions.is_empty() {
            let rows = table.iter().filter_map(|row| Some((row.sizes, by_position[row.solution]?, row.speed)));
            tables.entry(*distance).or_default().extend(rows);
        } else {
            forests.push(regions.iter().map(|region| forest_row(region, &by_position)).collect::<Vec<_>>());
        }
    }
    forests.sort_by_cached_key(|rows| rows.iter().map(|row| row.predicate.clone()).collect::<Vec<_>>());
    let tables = tables.into_iter().map(|(distance, rows)| Row::always(Node::table(distance, rows)));
    Ok(forests.into_iter().flatten().chain(tables).collect())
}

fn forest_row(Region { bounds, features, trees, fallback }: &Region, indices: &[Option<SolutionIndex>]) -> Row {
    let single = |position: Option<usize>| Node::Single {
        index: position.and_then(|position| indices[position]).unwrap_or(SolutionIndex::NONE),
    };
    let tree = |(branches, position): &(Vec<_>, _)| Tree { branches: branches.clone(), value: single(Some(*position)) };
    let (features, null_value) = (features.clone(), Some(Box::new(single(*fallback))));
    let library = Node::DecisionTree { features, trees: trees.iter().map(tree).collect(), null_value };
    Row { predicate: Predicate::all(bounds.iter().cloned()), library }
}
