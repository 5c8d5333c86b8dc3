//! Finds the file of the user's HIP runtime.

use std::env;
use std::path::{Path, PathBuf};

use libloading::Library;

/// Names the runtime's file, in place of the search.
pub const VARIABLE: &str = "TAUT_HIP_LIBRARY";

/// Newest first.
#[cfg(windows)]
const NAMES: &[&str] = &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"];
#[cfg(not(windows))]
const NAMES: &[&str] = &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

/// One that the program has loaded comes first, since its pointers and streams mean nothing to another.
pub fn find() -> Result<Library, String> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return open(path.as_ref()).map_err(|cause| format!("{VARIABLE} names a file that does not load: {cause}"));
    }
    if let Some(library) = NAMES.iter().find_map(|name| already_loaded(name)) {
        return Ok(library);
    }
    let mut broken = None;
    for folder in folders() {
        for name in NAMES {
            match open(&folder.join(name)) {
                Ok(library) => return Ok(library),
                Err(cause) if is_there(name, &cause) => broken = broken.or(Some(cause)),
                Err(_) => {}
            }
        }
    }
    Err(match broken {
        Some(cause) => format!("the HIP runtime does not load: {cause}; repair it, or set {VARIABLE} to another"),
        None => format!("no HIP runtime was found; install one, or set {VARIABLE} to your {}", NAMES[NAMES.len() - 1]),
    })
}

/// The first is empty, and leaves the search to the loader.
fn folders() -> impl Iterator<Item = PathBuf> {
    let roots = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let roots = roots.chain(cfg!(unix).then(|| "/opt/rocm".into())).filter(|root| root.is_absolute());
    std::iter::once(PathBuf::new()).chain(roots.map(|root| root.join(if cfg!(windows) { "bin" } else { "lib" })))
}

fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: loading HIP runs only its own initialisers.
    unsafe { Library::new(path) }.map_err(|error| error.to_string())
}

/// Whether a library that does not load exists. Only the loader of Unix names the file that it lacks.
fn is_there(name: &str, cause: &str) -> bool {
    cfg!(unix) && !cause.contains(&format!("{name}: cannot open"))
}

#[cfg(unix)]
fn already_loaded(name: &str) -> Option<Library> {
    // SAFETY: with this flag nothing is loaded.
    unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_NOLOAD | libc::RTLD_LAZY) }
        .ok()
        .map(Library::from)
}

#[cfg(windows)]
fn already_loaded(name: &str) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(name).ok().map(Library::from)
}
