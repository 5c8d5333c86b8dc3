//! The functions of HIP 5, 6 and 7 that Taut calls, found in the user's own runtime.

use std::env;
use std::ffi::{CStr, OsString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result};

/// Names the runtime's file, in place of the search.
const VARIABLE: &str = "TAUT_HIP_LIBRARY";

/// Newest first.
#[cfg(windows)]
const NAMES: &[&str] = &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"];
#[cfg(not(windows))]
const NAMES: &[&str] = &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"];

/// `hipError_t`.
pub type Status = c_int;
/// Any of HIP's handles, or a pointer that only HIP follows.
pub type Handle = usize;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        #[expect(non_snake_case, reason = "they have HIP's names")]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            /// The one of the two that it has, with whether that is the one of HIP 6 and later.
            pub properties: (unsafe extern "C" fn(*mut c_void, c_int) -> Status, bool),
            _library: Library,
        }

        impl Api {
            /// # Safety
            /// The library must be HIP.
            unsafe fn of(library: Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the types are those of `hip_runtime_api.h`, and the library is kept.
                unsafe {
                    let properties = match library.get(b"hipGetDevicePropertiesR0600") {
                        Ok(function) => (*function, true),
                        Err(_) => (*library.get(b"hipGetDeviceProperties")?, false),
                    };
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* properties, _library: library })
                }
            }
        }
    };
}

functions! {
    hipRuntimeGetVersion(*mut c_int) -> Status;
    hipGetErrorName(Status) -> *const c_char;
    hipGetLastError() -> Status;
    hipGetDeviceCount(*mut c_int) -> Status;
    hipGetDevice(*mut c_int) -> Status;
    hipSetDevice(c_int) -> Status;
    hipMalloc(*mut Handle, usize) -> Status;
    hipFree(Handle) -> Status;
    hipMemcpyAsync(Handle, Handle, usize, c_int, Handle) -> Status;
    hipStreamSynchronize(Handle) -> Status;
    hipModuleLoadData(*mut Handle, *const u8) -> Status;
    hipModuleUnload(Handle) -> Status;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    hipModuleLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, Handle, *const Handle) -> Status;
    hipEventCreate(*mut Handle) -> Status;
    hipEventDestroy(Handle) -> Status;
    hipEventRecord(Handle, Handle) -> Status;
    hipEventSynchronize(Handle) -> Status;
    hipEventElapsedTime(*mut f32, Handle, Handle) -> Status;
}

impl Api {
    /// It is loaded once, and stays: HIP does not survive being unloaded.
    pub fn get() -> Result<&'static Self> {
        static API: LazyLock<std::result::Result<Api, String>> = LazyLock::new(|| {
            // SAFETY: a library of one of HIP's names is HIP.
            unsafe { Api::of(find()?) }.map_err(|error| format!("the HIP runtime is not one that Taut knows: {error}"))
        });
        API.as_ref().map_err(|cause| Error::NoGpu(cause.clone()))
    }

    /// HIP also remembers an error for the thread, where the program's own next check would find it. This forgets it.
    pub fn name_of(&self, status: Status) -> String {
        // SAFETY: the name is a constant, for any number.
        unsafe {
            (self.hipGetLastError)();
            CStr::from_ptr((self.hipGetErrorName)(status)).to_string_lossy().into()
        }
    }
}

/// One that the program has loaded comes first, since its pointers and streams mean nothing to another.
fn find() -> std::result::Result<Library, String> {
    // SAFETY: loading HIP runs only its own initialisers.
    let open = |path: &OsString| unsafe { Library::new(path) };
    if let Some(path) = env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        return open(&path).map_err(|error| format!("{VARIABLE} names a file that does not load: {error}"));
    } else if let Some(library) = NAMES.iter().find_map(|name| already_loaded(name)) {
        return Ok(library);
    }
    let roots = ["ROCM_PATH", "HIP_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let roots = roots.chain(cfg!(unix).then(|| "/opt/rocm".into())).filter(|root| root.is_absolute());
    let folders =
        [PathBuf::new()].into_iter().chain(roots.map(|root| root.join(if cfg!(windows) { "bin" } else { "lib" })));
    let mut broken = None;
    for (path, name) in
        folders.flat_map(|folder| NAMES.iter().map(move |name| (folder.join(name).into_os_string(), name)))
    {
        match open(&path) {
            Ok(library) => return Ok(library),
            // The loader names the file that it lacks.
            Err(error) => {
                broken = broken.or(Some(error.to_string())
                    .filter(|cause| cfg!(unix) && !cause.contains(&format!("{name}: cannot open"))))
            }
        }
    }
    Err(broken.map_or_else(
        || format!("no HIP runtime was found; install one, or set {VARIABLE} to your {}", NAMES[NAMES.len() - 1]),
        |cause| format!("the HIP runtime does not load: {cause}"),
    ))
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
