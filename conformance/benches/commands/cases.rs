//! The command lines that are timed, and the folder in which they run.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use taut_conformance::{App, Ggml, Release, Sysroot, amd_logic, in_repository};

/// Each case's lines run in turn, with an empty folder `out`. A line begins with the status that it must end with.
/// The first case of a command is a small one.
pub const CASES: &[&[&str]] = &[
    &["0 taut doctor lib --arch gfx1100"],
    &["0 taut doctor lib"],
    &["1 taut doctor ollama --arch gfx1103", "0 taut fix ollama --yes --arch gfx1103", "0 taut fix ollama --undo"],
    &["0 taut fix app --yes --arch gfx1031", "0 taut fix app --undo"],
    &["0 taut build --arch gfx1100 --json -o out"],
    &["0 taut build --arch all --json -o out"],
    &["0 taut build --for hipblaslt --arch all --json -o out"],
    &["0 taut build logic/navi31 logic/hip --arch gfx1100 --json -o out"],
    &[
        "0 TensileCreateLibrary --architecture=gfx1102 --separate-architectures --lazy-library-loading logic/navi33 out HIP",
    ],
    &[
        "0 TensileCreateLibrary --architecture=gfx90a --separate-architectures --lazy-library-loading logic/aldebaran out HIP",
    ],
    &["0 taut inspect rocblas --arch gfx1030"],
    &["0 taut inspect hipblaslt"],
    &["0 taut verify rocblas --arch gfx1030"],
    &["0 taut verify rocblas"],
    &["0 taut verify hipblaslt"],
    &["1 taut diff rocblas-6.4/TensileLibrary_lazy_gfx1030.dat rocblas/TensileLibrary_lazy_gfx1030.dat"],
    &["1 taut diff rocblas-6.4 rocblas"],
    &["0 taut prune rocblas --arch gfx1030 -o out"],
    &["0 taut prune rocblas --arch gfx90a,gfx942 --host lib/librocblas.so.5 -o out"],
    &["0 taut retarget rocblas --from gfx1030 --to gfx1031 -o out"],
    &["0 taut retarget hipblaslt --from gfx1200 --to gfx1201 -o out"],
    &["0 taut pack rocblas --arch gfx1030 --format tar -o out/kernels.tar.gz"],
    &["0 taut pack rocblas --format wheel -o out"],
    &["0 taut check rocblas --arch gfx1030 --sample 5"],
    &["0 taut check rocblas --arch gfx1100 --sample 100"],
    &["0 taut select rocblas --arch gfx1100 --size 4096x4096x4096"],
    &["0 taut select hipblaslt --arch gfx1201 --problems shapes.csv"],
    &["0 taut analyze rocblas --arch gfx1100 --size 4096x4096x4096"],
    &["0 taut analyze rocblas --arch gfx90a"],
    &["0 taut tune --model --arch gfx1100 --size 256x256x256 -o out/results.yaml"],
    &[
        "0 taut tune --model --arch gfx1201 --type hpa --size 4096x512x4096,4096x1x14336,8192x8192x8192 -o out/results.yaml",
    ],
    &["0 taut run --arch gfx1100 -- ./run rocblas-bench -f gemm -r s -m 64 -n 64 -k 64"],
    &["0 taut run --arch gfx1100 -- ./run rocblas-bench -f gemm -r s -m 512 -n 512 -k 512"],
    &["0 taut run --arch gfx1100 -- taut bench rocblas --size 64x64x64 --samples 3 --rotate 0"],
    &["0 taut run --arch gfx1100 -- taut bench rocblas --size 512x512x512 --samples 3 --rotate 0"],
    &["0 taut run --arch gfx1100 -- taut log -o out/calls.log ./run rocblas-bench -f gemm -r s -m 8 -n 8 -k 8"],
    &["0 taut run --arch gfx1100 -- taut log -o out/calls.log ./run rocblas-bench -f gemm -r s -m 8 -n 8 -k 8 -i 5000"],
    &["0 taut run --arch gfx1100 -- taut report --sample 5 -o out/report.json"],
    &["0 taut completions bash", "0 taut man out"],
    &["0 gemm"],
    &["0 gemm rocblas"],
    &["0 gemm-in-c"],
    &["0 gemm-in-c rocblas"],
];

/// Links into `folder` what the cases name: Debian's ROCm 7.2, AMD's logic, and two apps. `look` runs while they exist.
pub fn with_inputs<T>(folder: &Path, look: impl FnOnce() -> T) -> Option<T> {
    let (new, ggml) = (Sysroot::with_part(Release::Rocm72, "hipblaslt")?, Ggml::find("ggml")?);
    let (app, ollama) = (App::with_rocblas(&new, None), App::ollama(&ggml.sysroot, None));
    let inputs = [
        ("lib", new.library("")),
        ("run", new.launcher()),
        ("rocblas", new.shipped_library()),
        ("hipblaslt", new.shipped_for("hipblaslt")),
        ("rocblas-6.4", ggml.sysroot.shipped_library()),
        ("logic", amd_logic()?),
        ("shapes.csv", in_repository("conformance/data/held-out-shapes.csv")),
        ("app", app.path("")),
        ("ollama", ollama.path("")),
    ];
    for (name, path) in inputs {
        symlink(fs::canonicalize(path).unwrap(), folder.join(name)).unwrap();
    }
    Some(look())
}
