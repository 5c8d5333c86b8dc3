//! The C library. `include/taut.h` says what each function does, and what it asks of its caller.
//!
//! A pointer that may be null is an `Option` here, and a handle is a `Box`.

mod gemm;
mod selection;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::slice;

use crate::error::failed;
use crate::{Device, Error, Gpu, Library, Result};
use gemm::CGemm;

/// `TAUT_ERROR_INTERNAL`. The other statuses are the numbers of [`ErrorKind`](crate::ErrorKind).
const INTERNAL: c_int = 255;

type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    let (status, message) = match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => (error.kind() as c_int, error.to_string()),
        Err(_) => (INTERNAL, "Taut met a fault of its own; please report it".into()),
    };
    _ = LAST_ERROR.try_with(|last| last.replace(c_text(message)));
    status
}

fn c_text(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}

fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::invalid(format!("the argument `{name}` is null")))
}

/// The handle is null unless it is made.
fn make<T>(out: Out<Option<Box<T>>>, name: &str, body: impl FnOnce() -> Result<T>) -> c_int {
    status(|| {
        let out = given(out, name)?.write(None);
        body().map(|made| *out = Some(made.into()))
    })
}

/// # Safety
/// `text` must be null, or a C string that outlives the result.
unsafe fn text_at<'a>(text: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: as the caller promises.
    let text = given((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }), name)?;
    text.to_str().map_err(|_| Error::invalid(format!("{text:?} is not UTF-8")))
}

#[unsafe(no_mangle)]
extern "C" fn taut_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_device_open(ordinal: u32, stream: *mut c_void, out: Out<Option<Box<Device>>>) -> c_int {
    // SAFETY: the header asks the same of the caller.
    make(out, "device", || unsafe { Device::open_on_stream(ordinal, stream) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_device_emulated(target: *const c_char, out: Out<Option<Box<Device>>>) -> c_int {
    // SAFETY: the caller passes a C string.
    make(out, "device", || Device::emulated(unsafe { text_at(target, "target") }?))
}

#[unsafe(no_mangle)]
extern "C" fn taut_device_close(_: Option<Box<Device>>) {}

#[unsafe(no_mangle)]
extern "C" fn taut_allocate(device: Option<&Device>, bytes: usize, out: Out<u64>) -> c_int {
    status(|| {
        let out = given(out, "address")?.write(0);
        given(device, "device")?.inner.allocate(bytes as u64).map(|address| *out = address).map_err(failed)
    })
}

#[unsafe(no_mangle)]
extern "C" fn taut_free(device: Option<&Device>, address: u64) -> c_int {
    status(|| given(device, "device")?.release(address).map_err(failed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_upload(device: Option<&Device>, address: u64, from: *const u8, bytes: usize) -> c_int {
    // SAFETY: the caller passes so many bytes.
    let from = (!from.is_null()).then(|| unsafe { slice::from_raw_parts(from, bytes) });
    status(|| given(device, "device")?.inner.write(address, given(from, "from")?).map_err(failed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_download(device: Option<&Device>, into: *mut u8, address: u64, bytes: usize) -> c_int {
    // SAFETY: the caller passes room for so many bytes. They are set before they are borrowed.
    let into = (!into.is_null()).then(|| unsafe {
        into.write_bytes(0, bytes);
        slice::from_raw_parts_mut(into, bytes)
    });
    status(|| given(device, "device")?.inner.read(address, given(into, "to")?).map_err(failed))
}

#[unsafe(no_mangle)]
extern "C" fn taut_finish(device: Option<&Device>) -> c_int {
    status(|| given(device, "device")?.finish())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_run_gemm(device: Option<&Device>, gemm: *const CGemm) -> c_int {
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe { given(device, "device")?.gemm(&gemm::read(gemm)?) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_library_open(
    folder: *const c_char,
    device: Option<&Device>,
    out: Out<Option<Box<Library>>>,
) -> c_int {
    // SAFETY: the caller passes a C string.
    make(out, "library", || Library::open(unsafe { text_at(folder, "folder") }?, given(device, "device")?.gpu()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_library_open_for(
    folder: *const c_char,
    target: *const c_char,
    multiprocessors: u32,
    is_apu: c_int,
    out: Out<Option<Box<Library>>>,
) -> c_int {
    make(out, "library", || {
        // SAFETY: the caller passes C strings.
        let (folder, mut gpu) = unsafe { (text_at(folder, "folder")?, Gpu::named(text_at(target, "target")?)) };
        gpu.is_apu = is_apu != 0;
        if multiprocessors > 0 {
            gpu.multiprocessors = multiprocessors;
        }
        Library::open(folder, &gpu)
    })
}

#[unsafe(no_mangle)]
extern "C" fn taut_library_close(_: Option<Box<Library>>) {}
