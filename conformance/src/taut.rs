//! Reaches Taut as a user does: through its binary.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use taut_catalog::{helpers_file, master_file};
use taut_isa::Target;
use taut_object::{CodeObject, NewKernel};
use tempfile::TempDir;

use crate::{in_repository, output_of, words};

/// Cargo builds a test only its own package's binaries, so these are asked for here.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    // With a test among them the crates get the features that they have under `cargo test`, and are not compiled again.
    // The benchmarks time the runtime's examples too.
    let choice =
        if cfg!(debug_assertions) { "--test cli" } else { "--release -p taut -p taut-runtime --lib --examples" };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--bins", "--message-format", "json-render-diagnostics"]).args(choice.split(' '));
    let messages = output_of(cargo.arg("--manifest-path").arg(in_repository("Cargo.toml")));
    let executable = |line| {
        let message = serde_json::from_str::<serde_json::Value>(line).ok()?;
        message["executable"].as_str().filter(|_| message["target"]["name"] == "taut").map(PathBuf::from)
    };
    messages.lines().find_map(executable).expect("cargo names the binary")
});

/// A command that starts `taut`, built from the sources as they are now.
pub fn taut() -> Command {
    Command::new(BINARY.with_file_name("taut"))
}

/// The same for the second binary.
pub fn tensile_create_library() -> Command {
    Command::new(BINARY.with_file_name("TensileCreateLibrary"))
}

/// The default build for one target, in a folder that goes when it is dropped.
pub fn built_in_library(target: &Target) -> TempDir {
    built_in_for("rocblas", target)
}

/// The default build of any host, as `--for` names it. Each is built once, and each caller gets a copy.
pub fn built_in_for(host: &str, target: &Target) -> TempDir {
    type Files = Vec<(OsString, Vec<u8>)>;
    type Build = Arc<OnceLock<Files>>;
    static BUILT: Mutex<BTreeMap<(String, &str), Build>> = Mutex::new(BTreeMap::new());
    let (folder, once) =
        (TempDir::new().unwrap(), BUILT.lock().unwrap().entry((host.into(), target.name)).or_default().clone());
    let files = once.get_or_init(|| {
        output_of(taut().args(["build", "--for", host, "--arch", target.name, "-o"]).arg(folder.path()));
        let entries = folder.path().read_dir().unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
    });
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

/// A library of one catalog, for a runtime that executes nothing. Its kernels share one empty body.
pub fn hollow_library<'a>(target: &Target, catalog: &[u8], kernels: impl Iterator<Item = &'a str>) -> TempDir {
    let (folder, names) = (TempDir::new().unwrap(), kernels.collect::<BTreeSet<_>>().into_iter().collect());
    let kernel = NewKernel {
        names,
        code: &[0],
        vgprs: 1,
        agprs: 0,
        sgprs: 2,
        user_sgprs: 2,
        lds_bytes: 0,
        cu_mode: false,
        threads: 256,
        parameters: Vec::new(),
    };
    fs::write(folder.path().join(master_file(target.name)), catalog).unwrap();
    fs::write(folder.path().join(helpers_file(target.name)), taut_object::write(target, &[kernel]).unwrap()).unwrap();
    folder
}

/// The name and code of each distinct kernel in a host's default build.
pub fn built_in_code(host: &str, target: &Target) -> Vec<(String, Vec<u32>)> {
    let (library, mut kernels) = (built_in_for(host, target), Vec::new());
    for path in code_object_files(library.path(), target) {
        let object = CodeObject::read(&fs::read(path).unwrap(), target).unwrap();
        let (image, mut entries) = (object.load_at(0), HashSet::new());
        let distinct = object.kernels().iter().filter(|kernel| entries.insert(kernel.entry));
        kernels.extend(
            distinct.map(|kernel| {
                (kernel.name.clone(), words(&image[kernel.entry as usize..][..kernel.code_bytes as usize]))
            }),
        );
    }
    kernels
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
