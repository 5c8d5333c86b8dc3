//! Listings, `taut diff` and `taut retarget` on AMD's own files.

mod diff;
mod listing;
mod retarget;

use std::path::PathBuf;

use taut_conformance::{Release, Sysroot};

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

/// The kernel library of hipBLASLt or hipSPARSELt.
fn lite_library(part: &str) -> Option<PathBuf> {
    Some(Sysroot::with_part(Release::Rocm72, part)?.root().join(LIBRARIES).join(part).join("library"))
}

fn librocblas(sysroot: &Sysroot) -> PathBuf {
    sysroot.root().join(LIBRARIES).join(sysroot.rocblas_soname())
}
