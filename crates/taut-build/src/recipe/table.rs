//! A table of the recipe: a few geometries, and a tree that picks among them by size.

use taut_catalog::{Dimension, Node, Predicate, Row};
use taut_gemm::{DataType, Geometry, Precision, ProblemType, Side, Sizes};

/// The problem types that share a table, however they are batched or conjugated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub precisions: Vec<Precision>,
    /// Whether A is transposed, and whether B is.
    pub layouts: Vec<[bool; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub scope: Scope,
    /// The geometric mean of the modelled times of its picks, over the sizes that it was made for.
    pub typical_us: f64,
    /// Those for the largest sizes come first. A folded one, which is in no leaf, comes last.
    pub geometries: Vec<Geometry>,
    pub tree: Tree,
    /// Up to this many rows and columns, a long batch of shallow products goes to the direct kernel.
    pub tiny_side: u32,
}

impl Table {
    /// The longest K of a tiny product, as a multiple of [`Table::tiny_side`].
    pub const TINY_DEPTH: u32 = 2;
    /// The shortest batch whose tiny products have elements enough to fill a GPU.
    const TINY_BATCH: u32 = 1024;

    /// The table with only the geometries that its tree names, in their order.
    pub fn renumbered(mut self) -> Self {
        let (mut used, mut pending) = (Vec::new(), vec![&mut self.tree]);
        while let Some(tree) = pending.pop() {
            match tree {
                Tree::Fork { sides, .. } => pending.extend(sides.iter_mut()),
                Tree::Leaf(choices) => choices.iter_mut().for_each(|at| *at = place(&mut used, self.geometries[*at])),
            }
        }
        Self { geometries: used, ..self }
    }

    pub(crate) fn is_tiny(&self, [m, n, batch, k]: Sizes) -> bool {
        m.max(n) <= self.tiny_side && k <= Self::TINY_DEPTH * self.tiny_side && batch >= Self::TINY_BATCH
    }

    /// The same as a predicate, if any size passes.
    pub(crate) fn tiny(&self) -> Option<Predicate> {
        let most = [(Dimension::M, 1), (Dimension::N, 1), (Dimension::K, Self::TINY_DEPTH)]
            .map(|(dimension, times)| Predicate::at_most(dimension, (times * self.tiny_side).into()));
        let is_long = Predicate::at_least(Dimension::Batch, Self::TINY_BATCH.into());
        (self.tiny_side > 0).then(|| Predicate::all(most.into_iter().chain([is_long])))
    }
}

/// The position of a geometry in a list, which gains it if it is new.
pub(super) fn place(list: &mut Vec<Geometry>, geometry: Geometry) -> usize {
    list.iter().position(|&known| known == geometry).unwrap_or_else(|| {
        list.push(geometry);
        list.len() - 1
    })
}

/// Which geometries serve which sizes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tree {
    /// Positions in [`Table::geometries`], in the order to try them.
    Leaf(Vec<usize>),
    /// The first side takes sizes up to `most`, and the second the rest.
    Fork { dimension: Dimension, most: u32, sides: Box<[Tree; 2]> },
}

impl Scope {
    /// The precision that stands for all of FP8.
    pub const FP8: Precision = Precision::new(DataType::E4M3, DataType::Bf16, DataType::F32);

    pub fn contains(&self, problem: ProblemType) -> bool {
        let layout = [problem.is_k_major(Side::A), !problem.is_k_major(Side::B)];
        self.precisions.contains(&problem.precision) && self.layouts.contains(&layout)
    }
}

impl Tree {
    /// The choices for these sizes.
    pub fn leaf(&self, sizes: Sizes) -> &[usize] {
        match self {
            Self::Leaf(choices) => choices,
            Self::Fork { dimension, most, sides } => sides[usize::from(sizes[*dimension as usize] > *most)].leaf(sizes),
        }
    }

    /// `leaf` gives the rows that try some geometries.
    pub(crate) fn node(&self, leaf: &dyn Fn(&[usize]) -> Vec<Row>) -> Node {
        let (mut rows, mut rest) = (Vec::new(), self);
        loop {
            match rest {
                Self::Fork { dimension, most, sides } => {
                    let predicate = Predicate::at_most(*dimension, (*most).into());
                    rows.push(Row { predicate, library: sides[0].node(leaf) });
                    rest = &sides[1];
                }
                Self::Leaf(choices) if rows.is_empty() => break rows = leaf(choices),
                Self::Leaf(choices) => break rows.append(&mut leaf(choices)),
            }
        }
        if rows.len() == 1 { rows.remove(0).library } else { Node::Problem { rows } }
    }
}
