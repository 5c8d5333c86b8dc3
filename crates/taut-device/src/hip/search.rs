//! Finds the user's HIP runtime.

use std::env;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use libloading::Library;

use super::api::Api;

/// Names the runtime's file, in place of the search.
const VARIABLE: &str = "TAUT_HIP_LIBRARY";

/// Newest first. An old one can misname a new GPU.
#[cfg(windows)]
const NAMES: &[&str] = &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"];
#[cfg(not(windows))]
const NAMES: &[&str] = &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

/// The one that the program has loaded, since its pointers and streams mean nothing to another. Otherwise the first
/// that sees a GPU: on Windows an RX 6800 XT shows to HIP 6 and not to HIP 7 (ROCm/hip issue 3899). If none sees one,
/// the first that loads, which can say why.
pub fn find() -> Result<Api, String> {
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        let unloadable = |cause| format!("{VARIABLE} names a file that does not load: {cause}");
        return bind(open(path.as_ref()).map_err(unloadable)?);
    }
    if let Some(library) = NAMES.iter().find_map(|name| already_loaded(name)) {
        return bind(library);
    }
    let (mut without_gpu, mut broken) = (None, None);
    for path in folders().flat_map(|folder| NAMES.iter().map(move |name| folder.join(name))) {
        let api = match open(&path) {
            Ok(library) => bind(library),
            Err(cause) if is_there(&path, &cause.to_string()) => {
                Err(format!("the HIP runtime does not load: {cause}; repair it, or set {VARIABLE} to another"))
            }
            Err(_) => continue,
        };
        match api {
            Ok(api) if api.sees_a_gpu() => return Ok(api),
            Ok(api) => without_gpu = without_gpu.or(Some(api)),
            Err(cause) => broken = broken.or(Some(cause)),
        }
    }
    let absent =
        || format!("no HIP runtime was found; install one, or set {VARIABLE} to your {}", NAMES[NAMES.len() - 1]);
    without_gpu.ok_or_else(|| broken.unwrap_or_else(absent))
}

/// The library is never unloaded, even if it is passed over: HIP starts threads, and does not survive that.
fn bind(library: Library) -> Result<Api, String> {
    // SAFETY: a library of one of HIP's names is HIP, and it stays loaded.
    unsafe { Api::of(&ManuallyDrop::new(library)) }.map_err(|error| {
        format!("the HIP runtime is not one that Taut knows: {error}; set {VARIABLE} to one of HIP 5, 6 or 7")
    })
}

/// The first is empty, and leaves the search to the loader.
fn folders() -> impl Iterator<Item = PathBuf> {
    let roots = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let roots = roots.chain(cfg!(unix).then(|| "/opt/rocm".into())).filter(|root| root.is_absolute());
    std::iter::once(PathBuf::new()).chain(roots.map(|root| root.join(if cfg!(windows) { "bin" } else { "lib" })))
}

/// Whether a library that does not load exists. Of a bare name, only the loader of Unix tells that.
fn is_there(path: &Path, cause: &str) -> bool {
    if path.is_absolute() {
        path.exists()
    } else {
        cfg!(unix) && !cause.contains(&format!("{}: cannot open", path.display()))
    }
}

#[cfg(unix)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: loading HIP runs only its own initialisers.
    unsafe { Library::new(path) }
}

/// Windows looks for a DLL's imports beside the program, unless a flag sends it to the DLL's own folder, where
/// TheRock's HIP keeps `rocm_kpack.dll`. The flag needs a full path with backslashes.
#[cfg(windows)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows::{self, LOAD_WITH_ALTERED_SEARCH_PATH};
    let full = std::path::absolute(path).ok().filter(|_| path.components().count() > 1);
    let (path, flags) = full.as_deref().map_or((path, 0), |full| (full, LOAD_WITH_ALTERED_SEARCH_PATH));
    // SAFETY: loading HIP runs only its own initialisers.
    unsafe { windows::Library::load_with_flags(path, flags) }.map(Library::from)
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
