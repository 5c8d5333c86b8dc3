//! The limits of a split of K for rocBLAS, whose helper kernels have a thread for each element of D.

use rand::SeedableRng;
use rand::rngs::SmallRng;
use taut_catalog::{Call, Solution};
use taut_gemm::{Dialect, Host, Sizes};

use crate::build::lite::extreme_call;
use crate::build::{LOGIC, Sandbox};

/// The sample logic for f32, with its split in D, in the workspace and in partials.
fn with_each_split() -> Sandbox {
    let (sandbox, single) = (Sandbox::new(), LOGIC.replace("DataType: 4", "DataType: 0"));
    for (nth, how) in ["null", "SingleBuffer", "MultipleBuffer"].into_iter().enumerate() {
        let logic = single.replace("GlobalSplitUAlgorithm: MultipleBuffer", &format!("_GlobalAccumulation: {how}"));
        sandbox.write(&format!("in/{nth}.yaml"), &logic.replace("  HighPrecisionAccumulate: true\n", ""));
    }
    sandbox
}

fn splits(sandbox: &Sandbox, library: &str) -> Vec<Solution> {
    sandbox.solutions(library).into_iter().filter(|solution| solution.size_mapping.splits() > 1).collect()
}

fn with_atomics(solution: &Solution, sizes: Sizes) -> Call {
    Call { allows_atomics: true, ..Call::dense(Host::Rocblas, solution.problem().unwrap(), sizes, 64) }
}

#[test]
fn no_split_takes_a_problem_whose_grids_do_not_fit_however_large_the_workspace() {
    let (sandbox, rng) = (with_each_split(), &mut SmallRng::seed_from_u64(0));
    sandbox.build("in --from gfx1100 --arch gfx906 --rocm 5.7 -o early");
    sandbox.build("in --arch gfx1100 -o logic");
    crate::copy_built("--arch gfx1100", &sandbox.path("recipe"));
    for library in ["early", "logic", "recipe"] {
        let splits = splits(&sandbox, library);
        assert!(splits.len() >= 3);
        for solution in splits.iter().cycle().take(30_000) {
            let call = extreme_call(Dialect::Tensile, solution.problem().unwrap(), rng);
            let [m, n, batch, _] = call.sizes;
            // A short K keeps the operands within their own limits.
            let call = with_atomics(solution, [m, n, batch, 1024]);
            if !solution.accepts(&call) {
                continue;
            }
            for launch in solution.invocations(&call).unwrap() {
                let fits = launch.groups[0].checked_mul(launch.threads).is_some();
                assert!(fits, "{} has {:?} for {call:?}", launch.kernel, launch.groups);
            }
        }
    }
    sandbox.report("check logic");
}

#[test]
fn a_split_from_logic_takes_large_problems_of_every_shape() {
    let sandbox = with_each_split();
    sandbox.build("in --arch gfx1100 -o out");
    for solution in splits(&sandbox, "out") {
        for [m, n, batch] in [[65_535, 65_535, 1], [8192, 8192, 32], [1024, 1024, 2048], [256, 128, 65_535]]
            .into_iter()
            .chain([[500_000, 1024, 4], [1024, 500_000, 4]])
        {
            let call = with_atomics(&solution, [m, n, batch, 4096]);
            assert!(solution.accepts(&call), "{} refuses {call:?}", solution.name);
        }
    }
}
