//! Stand-ins for a kernel that spoil one thing each.

use taut_catalog::{Launch, ProblemType, Solution, SolutionIndex};
use taut_check::{Case, Failure};
use taut_emu::Memory;

/// Where the pointers are among the arguments.
const D: usize = 16;
const A: usize = 32;

/// Runs a 2 x 2 SGEMM whose result is zero. The "kernel" clears D, then writes 1 at this element from this pointer.
fn outcome(stray: Option<(usize, i64)>) -> Result<(), String> {
    let (problem, memory, zero) = (ProblemType::all().next().unwrap(), Memory::default(), [0.0; 2]);
    let launch = Launch { tile: [8, 8], depth: 4, threads: 64, split: None, persistent_groups: 0 };
    let solution = Solution::new("kernel".into(), SolutionIndex::new(0, problem, 0), problem, launch, []);
    let case = Case {
        problem,
        sizes: [2, 2, 1, 2],
        padding: [0, 0, 0, 98],
        alpha: zero,
        beta: zero,
        d_is_c: false,
        null_unread: false,
        seed: 0,
    };
    let result = case.run(&solution, &memory, |_, launch| {
        let write = |(pointer, element): (usize, i64), value: f32| {
            let start = u64::from_le_bytes(*launch.arguments[pointer..].first_chunk().unwrap());
            memory.write(start.wrapping_add_signed(4 * element), &value.to_le_bytes()).map_err(Failure::from)
        };
        [0, 1, 100, 101].into_iter().try_for_each(|element| write((D, element), -0.0))?;
        stray.map_or(Ok(()), |place| write(place, 1.0))
    });
    result.map_err(|failure| failure.to_string())
}

#[test]
fn every_stray_write_is_seen() {
    assert_eq!(outcome(None), Ok(()));
    let strays = [
        ((D, 100), "row 0, column 1 of batch 0 is 1, not 0"),
        ((D, -1), "outside D, next to column 0"),
        ((D, 2), "outside D, next to column 0"),
        ((D, 99), "outside D, next to column 1"),
        ((D, 102), "not inside one allocation"),
        ((A, 3), "wrote to A"),
    ];
    for (place, message) in strays {
        let failure = outcome(Some(place)).unwrap_err();
        assert!(failure.contains(message), "{failure}");
    }
}
