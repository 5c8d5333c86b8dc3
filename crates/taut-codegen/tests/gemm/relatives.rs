//! A kernel that is moved to another GPU of its design, against one that is generated there.

use taut_codegen::generate;
use taut_gemm::{Features, Precision, ProblemType, SplitK, Unit};
use taut_isa::Target;

use crate::cases::{best_unit, geometry, plain, random_subject, rounds, target};
use crate::subject::{Named, Subject};

#[test]
fn a_moved_kernel_is_the_one_that_would_be_generated() {
    let mut changed = 0;
    for mut rng in rounds() {
        let pairs = Target::all().iter().flat_map(|from| Target::all().iter().map(move |to| (from, to)));
        for (from, to) in pairs.filter(|(from, to)| from != to && from.has_compute_units_of(to)) {
            let (single, half) = (plain(Precision::S), plain(Precision::HHS));
            let scaled = ProblemType { features: Features { scale_cd: true, ..Features::NONE }, ..half };
            let stream_k = geometry(64, 32, 16, 64, Unit::Vector).with_split(SplitK::StreamK);
            let subjects = [
                random_subject(&mut rng, from, single, Unit::Vector),
                random_subject(&mut rng, from, half, best_unit(half.precision, from)),
                Subject::tiled(from, scaled, geometry(32, 64, 16, 64, Unit::Vector)).unwrap(),
                Subject::tiled(from, scaled, stream_k).unwrap(),
                Subject::direct(from, single).unwrap(),
            ];
            for Named { decl, kernel } in subjects.map(|subject| subject.gemm) {
                let moved = kernel.clone().moved_to(&decl.spec, to);
                assert!(generate(&decl, to).as_ref() == Ok(&moved), "{} from {} to {}", decl.name, from.name, to.name);
                changed += usize::from(moved != kernel);
            }
        }
    }
    assert!(changed > 100, "only {changed} had another band");
}

#[test]
fn registers_errata_and_instructions_tell_designs_apart() {
    assert!(target("gfx1030").has_compute_units_of(target("gfx1035")));
    for [one, other] in [["gfx1100", "gfx1102"], ["gfx1100", "gfx1101"], ["gfx1010", "gfx1011"]] {
        assert!(!target(one).has_compute_units_of(target(other)), "{one} and {other}");
    }
    assert!(!target("gfx1030").has_compute_units_of(target("gfx10-3-generic")));
}
