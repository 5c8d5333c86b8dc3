//! One shard's catalog and kernels.
//!
//! For each problem type the host tries the tuned tables, then the recipe's, and last the direct kernel, which
//! takes any problem. A row whose solution refuses the problem passes it on to the next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use taut_catalog::{Catalog, Distance, Node, Predicate, Row, Shard, SolutionIndex};
use taut_codegen::{Geometry, Unit};
use taut_logic::Tuning;

use crate::code::NamedKernel;
use crate::plan::TargetPlan;
use crate::recipe::Table;
use crate::solutions::Solutions;
use crate::{Error, Substitution};

pub(crate) struct Built {
    pub catalog: Catalog,
    pub kernels: Vec<NamedKernel>,
    pub substitutions: Vec<Substitution>,
}

pub(crate) fn build(plan: &TargetPlan, shard: Shard) -> Result<Built, Error> {
    let (mut rows, mut listed, mut kernels, mut substitutions) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for problem in plan.problem_types().filter(|&problem| Shard::of(problem) == shard) {
        // Solutions are numbered as they are added, so those that do not depend on the logic come first.
        let mut solutions = Solutions::new(problem, plan.target, plan.release.convention());
        let untuned = untuned_rows(plan.recipe.iter().find(|table| table.scope.contains(problem)), &mut solutions)?;
        let tunings: Vec<_> = plan.tunings.iter().copied().filter(|tuning| tuning.problem == problem).collect();
        let choices = [tuned_rows(&tunings, &mut solutions)?, untuned].concat();
        rows.push(Row { predicate: Predicate::strided(problem.batching), library: Node::Problem { rows: choices } });
        listed.append(&mut solutions.listed);
        kernels.append(&mut solutions.kernels);
        substitutions.append(&mut solutions.substitutions);
    }
    Ok(Built { catalog: Catalog { solutions: listed, library: Node::Problem { rows } }, kernels, substitutions })
}

/// The recipe's tree, each of its solutions with no condition, and the direct kernel.
///
/// A problem past the limits of the kernels that suit it may be within those of another. And a user may list solutions
/// or name one by its index, while the host knows the code object of only those that its walk of the tree has met.
fn untuned_rows(table: Option<&Table>, solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    let direct = solutions.add_direct()?;
    let geometries = table.iter().flat_map(|table| &table.geometries);
    let tiled: Vec<_> = geometries.map(|&geometry| solutions.add(geometry, &[])).collect::<Result<_, _>>()?;
    let suited = table.map(|table| table.tree.node(&tiled));
    let every = tiled.into_iter().chain([direct]).map(|index| Node::Single { index });
    Ok(suited.into_iter().chain(every).map(Row::always).collect())
}

/// One table for all the files that share a multiprocessor count and a distance. Tables for a particular count come
/// first, and within a count exact sizes come before the nearest.
fn tuned_rows(tunings: &[&Tuning], solutions: &mut Solutions) -> Result<Vec<Row>, Error> {
    // Added in sorted order, so that the numbers do not depend on the order of the files.
    let used: BTreeSet<_> = tunings.iter().flat_map(|tuning| used_solutions(tuning)).collect();
    let add = |solution| Ok((solution, solutions.add(geometry_of(solution), &solution.conditions)?));
    let indices: BTreeMap<_, SolutionIndex> = used.into_iter().map(add).collect::<Result<_, Error>>()?;

    let mut tables = BTreeMap::<(Reverse<Option<u32>>, Distance), Vec<_>>::new();
    for tuning in tunings.iter().filter(|tuning| !tuning.table.is_empty()) {
        let by_position: Vec<_> = tuning.solutions.iter().map(|solution| indices.get(solution)).collect();
        let rows = tuning.table.iter().filter_map(|row| Some((row.sizes, *by_position[row.solution]?, row.speed)));
        tables.entry((Reverse(tuning.multiprocessors), tuning.distance)).or_default().extend(rows);
    }
    let row = |((Reverse(count), distance), rows)| Row::always(for_multiprocessors(count, Node::table(distance, rows)));
    Ok(tables.into_iter().map(row).collect())
}

fn used_solutions(tuning: &Tuning) -> impl Iterator<Item = &taut_logic::Solution> {
    let mut used = vec![false; tuning.solutions.len()];
    for row in &tuning.table {
        used[row.solution] = true;
    }
    tuning.solutions.iter().zip(used).filter_map(|(solution, used)| used.then_some(solution))
}

fn for_multiprocessors(count: Option<u32>, library: Node) -> Node {
    let Some(value) = count else { return library };
    let predicate = Predicate::Gpu { value: Box::new(Predicate::CuCount { value }) };
    Node::Hardware { rows: vec![Row { predicate, library }] }
}

fn geometry_of(solution: &taut_logic::Solution) -> Geometry {
    let &taut_logic::Solution { tile: [m, n], depth, threads, teams, split, .. } = solution;
    let unit = if solution.uses_matrix_unit { Unit::Matrix } else { Unit::Vector };
    Geometry { m, n, depth, threads, teams, unit, streamed: None, split }
}

#[cfg(test)]
mod tests {
    use taut_catalog::ProblemType;
    use taut_isa::Target;

    use super::*;

    #[test]
    fn every_solution_of_the_recipe_can_be_listed_at_any_size() {
        let (problem, target) = (ProblemType::all().next().unwrap(), &Target::all()[0]);
        let mut solutions = Solutions::new(problem, target, Default::default());
        let table = Table::all(target).into_iter().find(|table| table.scope.contains(problem));
        let rows = untuned_rows(table.as_ref(), &mut solutions).unwrap();
        for position in 0..solutions.listed.len() as u16 {
            let index = SolutionIndex::new(target.elf_machine, problem, position);
            assert!(rows.contains(&Row::always(Node::Single { index })), "solution {position}");
        }
    }
}
