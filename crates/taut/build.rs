//! Shows maturin where the stand-in for HIP goes in a wheel.
//!
//! maturin packs only a crate's binaries and the files in its `OUT_DIR`. Cargo has not linked the stand-in when this
//! runs, so `OUT_DIR` gets a link to where it will be.

use std::io;

#[cfg(unix)]
fn main() -> io::Result<()> {
    use std::path::Path;
    use std::{env, fs};

    const STAND_IN: &str = "libtaut_hip_emu.so";

    println!("cargo::rerun-if-changed=build.rs");
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    let folder = Path::new(&out).join(concat!("taut-", env!("CARGO_PKG_VERSION"), ".data/data/lib/taut"));
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") && !folder.join(STAND_IN).is_symlink() {
        fs::create_dir_all(&folder)?;
        // `OUT_DIR` is PROFILE/build/PACKAGE/out.
        std::os::unix::fs::symlink(Path::new(&out).join("../../../deps").join(STAND_IN), folder.join(STAND_IN))?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn main() -> io::Result<()> {
    Ok(())
}
