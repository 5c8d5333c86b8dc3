//! The kernels that a library gets, and the rows that lead to them.

use std::collections::BTreeMap;
use std::fs;

use taut_build::{Plan, Settings, neighbours};
use taut_catalog::{Catalog, Node, Predicate, Release, Row, Shard, SolutionIndex};
use taut_gemm::{Dialect, Geometry, Host, OperandPath, ProblemType, SplitK, Unit};
use taut_isa::Target;
use taut_library::{Destination, Layout};

#[test]
fn the_launch_changes_late_and_a_large_tile_loses_the_matrix_unit_last() {
    let wanted = Geometry {
        m: 96,
        n: 256,
        depth: 24,
        threads: 192,
        local_split: 2,
        unit: Unit::Matrix,
        paths: [OperandPath::ViaLds; 2],
        is_a_non_temporal: false,
        reach: taut_gemm::Reach::Near,
        split_k: SplitK::None,
    };
    let order: Vec<_> = neighbours(wanted).collect();
    assert_eq!(order[0], Geometry { depth: 32, ..wanted });
    assert!(order.is_sorted_by_key(|other| (
        other.unit != Unit::Matrix,
        (other.m, other.n) != (96, 256),
        (other.m, other.n, other.threads) != (96, 256, 192)
    )));
    let small = Geometry { m: 4, n: 64, ..wanted };
    let mut same_launch = neighbours(small).take_while(|other| (other.m, other.n, other.threads) == (4, 64, 192));
    assert!(same_launch.any(|other| other.unit == Unit::Vector));
}

/// These types borrow tables whose largest tiles need too many registers for them.
#[test]
fn borrowed_tables_keep_the_matrix_unit() {
    for (arch, kind) in [("gfx950", "F8BS_NN"), ("gfx950", "F8BS_NT"), ("gfx1100", "SSS_asB")] {
        let (folder, target) = (tempfile::tempdir().unwrap(), Target::named(arch).unwrap());
        let plan = Plan::new(Settings::built_in(Host::Hipblaslt, target, Release::default()), &()).unwrap();
        let destination = Destination::new(&folder.path().join("library"), Layout::Flat, false).unwrap();
        let files =
            fs::read_dir(plan.write(&destination, &()).unwrap().folder).unwrap().map(|file| file.unwrap().path());
        let shards =
            files.filter(|file| file.to_str().is_some_and(|name| name.contains(kind) && name.ends_with(".dat")));
        let solutions = shards.flat_map(|file| Catalog::from_bytes(&fs::read(file).unwrap()).unwrap().solutions);
        let tiled: Vec<_> = solutions.map(|solution| solution.name).filter(|name| !name.contains("_direct")).collect();
        assert!(!tiled.is_empty() && tiled.iter().all(|name| name.contains("_mma")), "{arch}: {tiled:?}");
    }
}

#[test]
fn every_solution_of_the_recipe_can_be_listed_at_any_size() {
    let (problem, target) = (ProblemType::all().next().unwrap(), &Target::all()[0]);
    let folder = tempfile::tempdir().unwrap();
    let plan = Plan::new(Settings::built_in(Host::Rocblas, target, Release::default()), &()).unwrap();
    let report =
        plan.write(&Destination::new(&folder.path().join("library"), Layout::Flat, false).unwrap(), &()).unwrap();
    let file = report.folder.join(Shard::of(Dialect::Tensile, problem).placeholder(target.name) + ".dat");
    let Catalog { solutions, library } = Catalog::from_bytes(&fs::read(file).unwrap()).unwrap();
    let Node::Problem { rows } = library else { panic!("a shard has a row for each way of batching") };
    let own = rows.into_iter().find(|row| row.predicate == Predicate::strided(problem.batching)).unwrap();
    let Node::Problem { rows } = own.library else { panic!("a problem type has rows of its own") };
    let count = solutions.iter().filter(|solution| solution.problem() == Some(problem)).count();
    assert!(count > 1);
    for position in 0..count as u16 {
        let index = SolutionIndex::new(target.elf_machine, problem, position);
        assert!(rows.contains(&Row::always(Node::Single { index })), "solution {position}");
    }
}

/// The last takes kernels from the first, past a GPU of another design.
#[test]
fn a_target_gets_the_same_code_after_a_relative_as_alone() {
    let build = |host, names: &[&str]| {
        let (folder, targets) = (tempfile::tempdir().unwrap(), names.iter().map(|name| Target::named(name).unwrap()));
        let settings = Settings { host: Some(host), targets: targets.map(Into::into).collect(), ..Settings::default() };
        let destination = Destination::new(&folder.path().join("library"), Layout::Flat, false).unwrap();
        let report = Plan::new(settings, &()).unwrap().write(&destination, &()).unwrap();
        let files = fs::read_dir(report.folder).unwrap().map(Result::unwrap);
        let named = files.map(|file| (file.file_name().into_string().unwrap(), file.path()));
        let code = named.filter(|(name, _)| name.ends_with("gfx909.co") || name.ends_with("gfx909.hsaco"));
        BTreeMap::from_iter(code.map(|(name, path)| (name, fs::read(path).unwrap())))
    };
    for host in [Host::Rocblas, Host::Hipblaslt] {
        let alone = build(host, &["gfx909"]);
        assert!(alone.len() > 10 && alone == build(host, &["gfx900", "gfx904", "gfx909"]), "{host:?}");
    }
}
