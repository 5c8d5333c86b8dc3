//! Reaches Taut as a user does: through its binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use taut_isa::Target;
use tempfile::TempDir;

use crate::output_of;

/// Cargo builds a test only its own package's binaries, so this one is asked for here.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--package", "taut", "--bin", "taut", "--message-format", "json-render-diagnostics"]);
    let messages = output_of(cargo.args(["--profile", profile]).current_dir(env!("CARGO_MANIFEST_DIR")));
    let executable = |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().find_map(executable).expect("cargo names the binary")
});

/// A command that starts `taut`, built from the sources as they are now.
pub fn taut() -> Command {
    Command::new(&*BINARY)
}

/// The default build for one target, in a folder that goes when it is dropped.
pub fn built_in_library(target: &Target) -> TempDir {
    let folder = TempDir::new().unwrap();
    output_of(taut().args(["build", "--arch", target.name, "-o"]).arg(folder.path()));
    folder
}

/// A library's code objects for one target, in order of name.
pub fn code_object_files(library: &Path, target: &Target) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().contains(target.name))
            && path.extension().is_some_and(|extension| extension == "co" || extension == "hsaco")
    };
    let mut paths: Vec<_> = library.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(is_wanted).collect();
    paths.sort();
    paths
}
