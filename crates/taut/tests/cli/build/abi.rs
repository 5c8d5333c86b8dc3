//! What `build` writes for each row of the table of hosts and releases, and what `verify` makes of it for every row.

use taut_catalog::{Abi, Release};
use taut_gemm::Host;

use super::lite::lite_logic;
use super::{LOGIC, Sandbox};

/// The runs of releases whose hosts call kernels alike, and for which Taut builds. It is written apart from the table.
fn runs(host: Host) -> &'static [[(u32, u32); 2]] {
    static LITE: [[(u32, u32); 2]; 5] =
        [[(6, 3); 2], [(6, 4); 2], [(7, 1), (7, 12)], [(7, 13), (10, 0)], [(10, 1), (10, 2)]];
    match host {
        Host::Rocblas => &[[(5, 5), (6, 0)], [(6, 1), (u32::MAX, 0)]],
        Host::Hipblaslt => &LITE,
        Host::Hipsparselt => &LITE[2..],
    }
}

#[test]
fn a_build_verifies_for_its_own_row_and_fails_for_each_that_could_not_use_it() {
    let sandbox = Sandbox::new();
    let sparse = lite_logic(&["Sparse: 1"]).replace("MatrixInstruction: []", "MatrixInstruction: [16, 16, 32, 1]");
    for (host, logic) in Host::ALL.into_iter().zip([LOGIC.into(), lite_logic(&["UseBias: 1"]), sparse]) {
        sandbox.write("logic.yaml", &logic);
        let run_of = |abi: &Abi| {
            let within = |run: &[(u32, u32); 2]| {
                let [first, last] = run.map(|(major, minor)| Release::new(major, minor));
                (first..=last).contains(&abi.since)
            };
            runs(host).iter().position(within)
        };
        // Builds that came out the same need verifying only once.
        let mut verified = Vec::new();
        for abi in Abi::rows(host) {
            let arguments = format!("logic.yaml --from gfx1100 --arch gfx942 --rocm {} -o out", abi.since);
            let Some(run) = run_of(abi) else {
                sandbox.assert_refused(&arguments, "Taut builds for");
                continue;
            };
            assert!(sandbox.build(&arguments).contains(&format!("for {host}")), "{abi}");
            let built = (run, sandbox.tree("out"));
            for reader in Abi::rows(host).filter(|_| !verified.contains(&built)) {
                let output = sandbox.taut(&format!("verify out --rocm {}", reader.since)).output().unwrap();
                let is_usable = run_of(reader) == Some(run) && (reader.inflates_bundles || !abi.inflates_bundles);
                let (expected, report) = (i32::from(!is_usable), String::from_utf8_lossy(&output.stdout));
                assert_eq!(output.status.code(), Some(expected), "built for {abi}, verified for {reader}: {report}");
            }
            verified.push(built);
        }
    }
}
