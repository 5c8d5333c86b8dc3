//! The functions of HIP 5, 6 and 7 that Taut calls, found in the user's own runtime.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use libloading::Library;

use super::search::{VARIABLE, find};
use crate::{Error, Result};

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
            unsafe { Api::of(find()?) }.map_err(|error| {
                format!("the HIP runtime is not one that Taut knows: {error}; set {VARIABLE} to one of HIP 5, 6 or 7")
            })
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
