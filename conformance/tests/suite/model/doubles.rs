//! On the GPUs that are bought for f64, the built-in library is no slower at it than AMD's, by the model.

use serde_json::Value;
use taut_conformance::{Release, Sysroot, built_in_library, output_of, taut};
use taut_isa::Target;

/// Squares, and the shallow updates of a factorization.
const SIZES: &str = "1024x1024x1024,2048x2048x2048,4096x4096x4096,8192x8192x8192,8192x8192x256,16384x8192x512";
/// The least ratio of any one problem. It is within the model's error of 1.
const WORST_RATIO: f64 = 0.95;

#[test]
fn doubles_are_no_slower_than_amds() {
    let Some(sysroot) = Sysroot::find(Release::Rocm72) else { return };
    for name in ["gfx90a", "gfx942"] {
        let library = built_in_library(Target::named(name).unwrap());
        for layout in ["NT", "NN", "TN"] {
            let mut analyze = taut();
            analyze.arg("analyze").arg(library.path()).arg("--against").arg(sysroot.shipped_library());
            analyze.args(["--type", "d", "--trans", layout, "--size", SIZES, "--json"]);
            let report: Value = serde_json::from_str(&output_of(&mut analyze)).unwrap();
            let rows = report["targets"][0]["problems"].as_array().unwrap();
            let ratios: Vec<_> = rows.iter().map(|row| row["ratio"].as_f64().unwrap()).collect();
            let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
            println!("{name} {layout}: {mean:.3}, of {ratios:.3?}");
            assert!(mean >= 1.0 && ratios.iter().all(|&ratio| ratio >= WORST_RATIO), "{name} {layout}: {ratios:.3?}");
        }
    }
}
