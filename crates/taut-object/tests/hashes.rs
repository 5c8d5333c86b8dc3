//! The hashes of compressed bundles. One alone is summed by the `md-5` crate, which so judges the sums of several at once.

use proptest::collection::vec;
use proptest::prelude::{any, prop_assert, prop_assert_eq};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use taut_isa::Target;
use taut_object::{Bundle, Code, Error, Patch, Patched};

/// Where the hash lies in a header of version 2.
const HASH_AT: usize = 16;

fn compressed(code: &[u8]) -> Vec<u8> {
    Bundle::compress(Target::named("gfx1030").unwrap().into(), code).unwrap()
}

fn runner() -> TestRunner {
    TestRunner::new(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

#[test]
fn among_many_bundles_just_those_with_a_wrong_hash_are_refused() {
    let cases = vec((vec(any::<u8>(), 0..300), any::<bool>()), 2..20);
    let check = |cases: Vec<(Vec<u8>, bool)>| {
        let mut images = Vec::from_iter(cases.iter().map(|(code, _)| compressed(code)));
        images.iter_mut().zip(&cases).for_each(|(image, &(_, is_wrong))| image[HASH_AT] ^= u8::from(is_wrong));
        let bundles = Vec::from_iter(images.iter().map(|image| Bundle::read(image).unwrap()));
        let refused = Bundle::check_hashes(&Vec::from_iter(&bundles)).into_iter().map(|outcome| outcome.is_err());
        prop_assert!(refused.eq(cases.iter().map(|&(_, is_wrong)| is_wrong)));
        Ok(())
    };
    runner().run(&cases, check).unwrap();
}

#[test]
fn a_repacked_bundle_has_its_hash_however_its_pieces_end() {
    let check = |sizes: Vec<usize>| {
        let code = |(at, &size)| Code { target: format!("gfx110{at}"), bytes: vec![at as u8 + 1; size].into() };
        let codes = Vec::from_iter(sizes.iter().enumerate().map(code));
        let image = Bundle::read(&compressed(b"old")).unwrap().with_codes(&codes).unwrap();
        let bundle = Bundle::read(&image).unwrap();
        prop_assert_eq!(bundle.codes(), codes);
        prop_assert!(bundle.check_hash().is_ok());
        Ok(())
    };
    runner().run(&vec(1..200_usize, 1..4), check).unwrap();
}

#[test]
fn a_patched_bundle_has_the_patches_and_its_hash_unless_it_was_damaged() {
    let old = Vec::from_iter((0..300_000_u32).map(|at| (at % 251) as u8));
    let patches = [(3, 4), (4090, 20), (old.len() - 2, 2)].map(|(at, bytes)| Patch { at, bytes: vec![0xee; bytes] });
    let (sound, mut damaged) = (compressed(&old), compressed(&old));
    damaged[HASH_AT] ^= 1;
    let patched = [&sound, &damaged].map(|image| Bundle::read(image).unwrap().patched("gfx1031", &patches).unwrap());
    let [Ok(image), Err(Error::WrongHash)] = &Patched::pack_all(&patched)[..] else {
        panic!("only the first is sound")
    };
    let bundle = Bundle::read(image).unwrap();
    assert!(bundle.codes() == [Code { target: "gfx1031".into(), bytes: Patch::apply_all(&patches, &old).into() }]);
    bundle.check_hash().unwrap();
    assert!(Bundle::read(&sound).unwrap().patched("gfx906", &patches).is_err(), "a shorter name moves the code");
}
