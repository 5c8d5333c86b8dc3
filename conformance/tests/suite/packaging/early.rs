//! rocBLAS 5.5, which sends other arguments and reads another schema, on a library built with `--rocm 5.5`.

use taut_catalog::ProblemType;
use taut_conformance::{Gemm, Release, Rocblas, Sysroot, assert_all_right, full_sweep, is_helper, output_of, taut};
use taut_isa::Target;
use tempfile::TempDir;

const STRICT: &[&str] = &["--strict"];

fn on_each_target(test: impl Fn(Rocblas)) {
    let Some(sysroot) = Sysroot::find(Release::Rocm55) else { return };
    let more = ["gfx803", "gfx900", "gfx906", "gfx908", "gfx1010", "gfx1100"].into_iter().filter(|_| full_sweep());
    for name in ["gfx1030"].into_iter().chain(more) {
        let library = TempDir::new().unwrap();
        output_of(taut().args(["build", "--rocm", "5.5", "--arch", name, "-o"]).arg(library.path()));
        test(Rocblas { sysroot: &sysroot, target: Target::named(name).unwrap(), library: library.path() });
    }
}

#[test]
fn every_problem_type_is_right_whole_split_and_direct() {
    let sized = |problem| {
        let [whole, deep, lone] = [[67, 45, 83], [9, 7, 3000], [1, 1, 1]].map(|sizes| Gemm::ragged(problem, sizes));
        [whole, deep, Gemm { batch: 1, lda: i32::MAX as u32, ..lone }, Gemm { k: 0, null_unread: true, ..whole }]
    };
    let gemms: Vec<_> = ProblemType::all().flat_map(sized).collect();
    on_each_target(|rocblas| {
        let calls = rocblas.compute(STRICT, &gemms);
        assert_all_right(rocblas.target, &calls);
        let kernels = || calls.iter().flat_map(|call| &call.launches).map(|launch| &*launch.kernel);
        assert!(kernels().any(|name| name.contains("direct")));
        assert!(
            [false, true]
                .into_iter()
                .all(|listed| kernels().any(|name| is_helper(name) && name.contains("_GB") == listed))
        );
    });
}

/// It multiplies parts of its matrices, and so has strided kernels apply offsets.
#[test]
fn syrk_is_right() {
    on_each_target(|rocblas| {
        let words =
            "-f syrk -r s -n 150 -k 600 --lda 600 --ldc 151 --transposeA T --initialization rand_int -v 1 -i 1 -j 0";
        assert_eq!(rocblas.bench_error(&[], words), 0.0);
    });
}
