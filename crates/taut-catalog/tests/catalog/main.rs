//! Catalogs, as they are written, read, walked and launched from.

mod convention;
mod raw;
mod release;
mod schema;
mod select;
mod series;
mod shard;
mod solution;
mod typed;

use taut_catalog::{Convention, Launch, Predicate, Releases, Solution};
use taut_gemm::{ProblemType, SplitK};

/// A solution for rocBLAS with a tile of 8x8x4.
fn small_solution(index: i32, problem: ProblemType, split_k: SplitK, condition: Option<Predicate>) -> Solution {
    let launch = Launch { tile: [8, 8], depth: 4, threads: 64, split_k, shape: taut_catalog::GridShape::Tiles };
    Solution::new(Convention::Tensile, format!("kernel{index}"), index.into(), problem, launch, condition)
}
