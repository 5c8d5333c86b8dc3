//! The C library. `include/taut.h` says what each function does, and what it asks of its caller.
//!
//! A pointer that may be null is an `Option` here, and a handle is a `Box`.

mod gemm;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::{ptr, slice};

use crate::error::failed;
use crate::{Device, Error, ErrorKind, Gpu, Launch, Library, Result, Selection};
use gemm::CGemm;

/// `TAUT_ERROR_INTERNAL`. The other statuses are the numbers of [`ErrorKind`].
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

fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| Error::new(ErrorKind::Invalid, "an argument is null"))
}

/// The handle is null unless it is made.
fn make<T>(out: Out<Option<Box<T>>>, body: impl FnOnce() -> Result<T>) -> c_int {
    status(|| {
        let out = given(out)?.write(None);
        body().map(|made| *out = Some(made.into()))
    })
}

/// # Safety
/// `text` must be null, or a C string that outlives the result.
unsafe fn text_at<'a>(text: *const c_char) -> Result<&'a str> {
    // SAFETY: as the caller promises.
    let text = given((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))?;
    text.to_str().map_err(|_| Error::new(ErrorKind::Invalid, format!("{text:?} is not UTF-8")))
}

#[unsafe(no_mangle)]
extern "C" fn taut_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_device_open(ordinal: u32, stream: *mut c_void, out: Out<Option<Box<Device>>>) -> c_int {
    // SAFETY: the header asks the same of the caller.
    make(out, || unsafe { Device::open_on_stream(ordinal, stream) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_device_emulated(target: *const c_char, out: Out<Option<Box<Device>>>) -> c_int {
    // SAFETY: the caller passes a C string.
    make(out, || Device::emulated(unsafe { text_at(target) }?))
}

#[unsafe(no_mangle)]
extern "C" fn taut_device_close(_: Option<Box<Device>>) {}

#[unsafe(no_mangle)]
extern "C" fn taut_allocate(device: Option<&Device>, bytes: usize, out: Out<u64>) -> c_int {
    status(|| {
        let out = given(out)?.write(0);
        given(device)?.inner.allocate(bytes as u64).map(|address| *out = address).map_err(failed)
    })
}

#[unsafe(no_mangle)]
extern "C" fn taut_free(device: Option<&Device>, address: u64) -> c_int {
    status(|| given(device)?.release(address).map_err(failed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_upload(device: Option<&Device>, address: u64, from: *const u8, bytes: usize) -> c_int {
    // SAFETY: the caller passes so many bytes.
    let from = (!from.is_null()).then(|| unsafe { slice::from_raw_parts(from, bytes) });
    status(|| given(device)?.inner.write(address, given(from)?).map_err(failed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_download(device: Option<&Device>, into: *mut u8, address: u64, bytes: usize) -> c_int {
    // SAFETY: the caller passes room for so many bytes. They are set before they are borrowed.
    let into = (!into.is_null()).then(|| unsafe {
        into.write_bytes(0, bytes);
        slice::from_raw_parts_mut(into, bytes)
    });
    status(|| given(device)?.inner.read(address, given(into)?).map_err(failed))
}

#[unsafe(no_mangle)]
extern "C" fn taut_finish(device: Option<&Device>) -> c_int {
    status(|| given(device)?.finish())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_run_gemm(device: Option<&Device>, gemm: *const CGemm) -> c_int {
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe { given(device)?.gemm(&gemm::read(gemm)?) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_library_open(
    folder: *const c_char,
    device: Option<&Device>,
    out: Out<Option<Box<Library>>>,
) -> c_int {
    // SAFETY: the caller passes a C string.
    make(out, || Library::open(unsafe { text_at(folder) }?, given(device)?.gpu()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_library_open_for(
    folder: *const c_char,
    target: *const c_char,
    multiprocessors: u32,
    is_apu: c_int,
    out: Out<Option<Box<Library>>>,
) -> c_int {
    make(out, || {
        // SAFETY: the caller passes C strings.
        let (folder, mut gpu) = unsafe { (text_at(folder)?, Gpu::named(text_at(target)?)) };
        (gpu.multiprocessors, gpu.is_apu) =
            (if multiprocessors > 0 { multiprocessors } else { gpu.multiprocessors }, is_apu != 0);
        Library::open(folder, &gpu)
    })
}

#[unsafe(no_mangle)]
extern "C" fn taut_library_close(_: Option<Box<Library>>) {}

/// With all that pointers have been given out to.
struct CSelection<'a> {
    selection: Selection<'a>,
    kernel: CString,
    launches: Vec<CLaunch>,
    kept: Vec<Kept>,
}

/// A launch's name, its files, the pointers to those, and its arguments.
type Kept = (CString, Vec<CString>, Vec<*const c_char>, Vec<u8>);

#[repr(C)]
struct CLaunch {
    kernel: *const c_char,
    files: *const *const c_char,
    grid: [u32; 3],
    threads: u32,
    arguments: *const u8,
    argument_bytes: usize,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_select<'a>(
    library: Option<&'a Library>,
    gemm: *const CGemm,
    out: Out<Option<Box<CSelection<'a>>>>,
) -> c_int {
    make(out, || {
        // SAFETY: the caller passes a `taut_gemm`.
        let selection = given(library)?.select(&unsafe { gemm::read(gemm) }?)?;
        Ok(CSelection { kernel: c_text(selection.kernel()), selection, launches: Vec::new(), kept: Vec::new() })
    })
}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_free(_: Option<Box<CSelection>>) {}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_kernel(selection: Option<&CSelection>) -> *const c_char {
    selection.map_or(c"", |selection| &selection.kernel).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_is_fallback(selection: Option<&CSelection>) -> c_int {
    selection.is_some_and(|it| it.selection.is_fallback()).into()
}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_workspace_bytes(selection: Option<&CSelection>) -> u64 {
    selection.map_or(0, |it| it.selection.workspace_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_zeros_bytes(selection: Option<&CSelection>) -> u64 {
    selection.map_or(0, |it| it.selection.zeros_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn taut_selection_launches(
    selection: Option<&mut CSelection>,
    workspace: u64,
    zeros: u64,
    launches: Out<*const CLaunch>,
    count: Out<usize>,
) -> c_int {
    status(|| {
        let (it, launches, count) = (given(selection)?, given(launches)?.write(ptr::null()), given(count)?.write(0));
        let lend = |Launch { kernel, files, grid, threads, arguments }| {
            let files: Vec<_> =
                files.into_iter().map(|file| c_text(file.into_os_string().into_encoded_bytes())).collect();
            let (kernel, list): (_, Vec<_>) =
                (c_text(kernel), files.iter().map(|file| file.as_ptr()).chain([ptr::null()]).collect());
            let lent = CLaunch {
                kernel: kernel.as_ptr(),
                files: list.as_ptr(),
                grid,
                threads,
                arguments: arguments.as_ptr(),
                argument_bytes: arguments.len(),
            };
            (lent, (kernel, files, list, arguments))
        };
        (it.launches, it.kept) = it.selection.launches(workspace, zeros)?.into_iter().map(lend).unzip();
        (*launches, *count) = (it.launches.as_ptr(), it.launches.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn taut_run(device: Option<&Device>, selection: Option<&CSelection>) -> c_int {
    // SAFETY: the header asks the same of the caller.
    status(|| unsafe { given(device)?.run(&given(selection)?.selection) })
}
