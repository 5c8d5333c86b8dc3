//! Decision trees, each of which says whether its solution suits a problem. The host works in `f32` here.

use serde::{Deserialize, Serialize};

use crate::{Call, Node};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Tree {
    /// The root comes first.
    #[serde(rename = "tree")]
    pub branches: Vec<Branch>,
    pub value: Node,
}

/// Compares one of the features with a threshold, and leads to the position of another branch or to an answer.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Branch {
    #[serde(rename = "featureIdx")]
    pub feature: u32,
    pub threshold: f32,
    #[serde(rename = "nextIdxLTE")]
    pub at_most: i32,
    #[serde(rename = "nextIdxGT")]
    pub above: i32,
}

impl Branch {
    pub const NO: i32 = -1;
    pub const YES: i32 = -2;
}

/// A number that trees compare. A granularity is the share of its last round that some work fills.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type")]
pub enum Feature {
    FreeSizeA { index: u8 },
    FreeSizeB { index: u8 },
    BatchSize { index: u8 },
    BoundSize { index: u8 },
    Tile0Granularity { value: f32 },
    Tile1Granularity { value: f32 },
    CUGranularity { value: FeatureScales },
    WavesPerSIMD { value: FeatureScales },
    ProblemScaleMeasure,
}

/// The reciprocals of a tile's sides and of the multiprocessors, and the waves that one tile gives each SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct FeatureScales {
    pub mt0: f32,
    pub mt1: f32,
    pub cus: f32,
    #[serde(default)]
    pub ws: f32,
}

/// The values of the trees that say yes, in order. `None` if a tree is broken.
pub fn willing<'a>(trees: &'a [Tree], features: &[Feature], call: &Call) -> Option<Vec<&'a Node>> {
    let values: Vec<_> = features.iter().map(|feature| feature.of(call)).collect();
    let answers: Vec<_> = trees.iter().map(|tree| tree.says_yes(&values)).collect::<Option<_>>()?;
    Some(trees.iter().zip(answers).filter_map(|(tree, is_yes)| is_yes.then_some(&tree.value)).collect())
}

impl Tree {
    fn says_yes(&self, values: &[f32]) -> Option<bool> {
        let mut position = 0;
        for _ in &self.branches {
            let branch = self.branches.get(position)?;
            match if *values.get(branch.feature as usize)? <= branch.threshold { branch.at_most } else { branch.above }
            {
                Branch::NO => return Some(false),
                Branch::YES => return Some(true),
                next => position = next.try_into().ok()?,
            }
        }
        None
    }
}

impl Feature {
    fn of(self, call: &Call) -> f32 {
        let [m, n, batch, k] = call.sizes.map(|size| size as f32);
        let granularity = |rounds: f32| rounds / rounds.ceil();
        let rounds = |scales: FeatureScales| (m * scales.mt0).ceil() * (n * scales.mt1).ceil() * scales.cus;
        match self {
            Self::FreeSizeA { .. } => m,
            Self::FreeSizeB { .. } => n,
            Self::BatchSize { .. } => batch,
            Self::BoundSize { .. } => k,
            Self::Tile0Granularity { value } => granularity(m * value),
            Self::Tile1Granularity { value } => granularity(n * value),
            Self::CUGranularity { value } => granularity(rounds(value)),
            Self::WavesPerSIMD { value } => rounds(value).ceil() * value.ws,
            // The host takes N twice, and M not at all.
            Self::ProblemScaleMeasure => n * n * batch,
        }
    }
}
