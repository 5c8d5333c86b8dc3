//! What `verify`, `inspect`, `diff` and `select` do with catalogs. The input is a master, then the bytes `c1 c1`, then a
//! file that is both its shard `s` and hipBLASLt's side tables.
#![no_main]

use taut_catalog::{Call, Query, RawCatalog, Series};
use taut_gemm::ProblemType;
use taut_library::{Library, Selector, verify};
use taut_tools::diff::diff;
use taut_tools::inspect::inspect;

const OTHERS: [&str; 3] = ["s.dat", "TensileLiteLibrary_lazy_Mapping.dat", "hipblasltExtOpLibrary.dat"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(at) = bytes.windows(2).position(|pair| pair == [0xc1; 2]) else { return };
    let root = tempfile::tempdir().unwrap();
    let (master, others) = (root.path().join("TensileLibrary_gfx1100.dat"), OTHERS.map(|name| root.path().join(name)));
    std::fs::write(&master, &bytes[..at]).unwrap();
    others.iter().for_each(|path| std::fs::write(path, &bytes[at + 2..]).unwrap());

    let (solutions, mut series) = (RawCatalog::pieces(&bytes[..at]).map(|all| all.solutions), Series::default());
    for solution in solutions.iter().flatten() {
        series.advance(solution);
        assert_eq!(series.value().to_bytes(), solution.value().to_bytes());
    }

    let library = Library::open(root.path()).unwrap();
    verify(&library, &Default::default(), &());
    for path in [root.path(), &others[0]] {
        _ = inspect(path, None, &()).map(|summary| summary.to_string());
    }
    _ = diff(&master, &others[0], &()).map(|report| report.to_string());
    if let Ok(selector) = Selector::new(library.folder("gfx1100")) {
        let call = Call::dense(taut_gemm::Host::Rocblas, ProblemType::all().next().unwrap(), [64, 64, 1, 64], 48);
        _ = selector.select(&Query::new(call, "gfx1100"), None);
    }
});
