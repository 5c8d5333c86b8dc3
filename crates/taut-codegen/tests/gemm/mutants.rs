//! Takes single waits, barriers and hazard cures out of good kernels. The strict emulator must notice, which shows both
//! that it would catch a missing one and that the generator writes none that it does not need.

use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use taut_catalog::ProblemType;
use taut_codegen::{Geometry, Kernel, KernelSpec, generate};
use taut_isa::{Inst, Op, Target};

use crate::cases::{best_unit, distinct_targets, fitting_geometry, random_case, rounds};
use crate::host::Case;

const KERNELS_PER_TARGET: usize = 4;
/// Enough to take every path through a kernel.
const CASES_PER_KERNEL: usize = 150;

/// The position and text of each instruction that is there only to keep order. All are one word long.
fn guards(code: &[u32], target: &Target) -> Vec<(usize, String)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < code.len() {
        let decoded = taut_isa::decode(&code[at..], target).unwrap();
        let text = decoded.display(target).to_string();
        if ["s_wait", "s_barrier", "v_nop"].iter().any(|prefix| text.starts_with(prefix)) {
            found.push((at, text));
        }
        at += decoded.words;
    }
    found
}

/// The number of a kernel's mutants, and those that no case exposes.
fn survivors(
    rng: &mut SmallRng,
    target: &'static Target,
    problem: ProblemType,
    geometry: Geometry,
) -> (usize, Vec<String>) {
    let spec = KernelSpec::Tiled(problem, geometry);
    let kernel = generate(&spec, target).unwrap();
    let code = &kernel.code;
    let mut no_op = Vec::new();
    taut_isa::encode(&Inst::new(Op::SNop), target, &mut no_op).unwrap();
    let mut draw = |_| Case { batch: 1, ..random_case(rng, target, problem, Some(geometry)) };
    let mut cases: Vec<_> = (0..CASES_PER_KERNEL).map(&mut draw).collect();
    cases.sort_by_key(|case| case.m * case.n);

    let guards = guards(code, target);
    let mut survives = |&&(at, _): &&(usize, String)| {
        let mutant = Kernel { code: [&code[..at], &no_op, &code[at + 1..]].concat(), ..kernel };
        let mut faults = |case: &Case| Case { replacement: Some(mutant.clone()), ..case.clone() }.run(rng).is_err();
        // Neighbouring instructions are mostly on the same path, so the case that worked is tried first next time.
        cases.iter().position(&mut faults).map(|exposer| cases[..=exposer].rotate_right(1)).is_none()
    };
    let survivors =
        guards.iter().filter(&mut survives).map(|(at, text)| format!("{} {spec} word {at}: {text}", target.name));
    (guards.len(), survivors.collect())
}

#[test]
fn the_checker_catches_99_percent() {
    let (mut mutants, mut survived) = (0, Vec::new());
    for mut rng in rounds() {
        for target in distinct_targets() {
            for problem in ProblemType::all().choose_multiple(&mut rng, KERNELS_PER_TARGET) {
                let geometry = fitting_geometry(&mut rng, target, problem, best_unit(problem.precision, target));
                let (count, survivors) = survivors(&mut rng, target, problem, geometry);
                mutants += count;
                survived.extend(survivors);
            }
        }
    }
    println!("{} of {mutants} mutants survived\n{}", survived.len(), survived.join("\n"));
    assert!(mutants > 500 && survived.len() * 100 <= mutants);
}
