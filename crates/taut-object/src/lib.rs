//! AMD GPU code objects: a writer that needs no linker, and a reader for whatever a HIP runtime is handed,
//! the fat binaries of any program among it.
//!
//! The formats are those of LLVM's `AMDGPUUsage` and `ClangOffloadBundler` pages.

#![forbid(unsafe_code)]

mod bundle;
mod container;
mod descriptor;
mod extras;
pub mod fat_binary;
mod fields;
mod header;
mod host;
mod inflate;
mod kpack;
mod metadata;
mod new_kernel;
mod parameter;
mod read;
mod relabel;
mod write;

pub use bundle::{Bundle, Code, Outline, Packing, Patched, batches, inflated_bytes, processor_of};
pub use container::{extract, image_length};
pub use descriptor::{Denormals, Descriptor, UserSgpr};
pub use extras::Extras;
pub use header::Header;
pub use host::{FatBinaries, HostFormat, HostImage, KpackMarker, Links};
pub use inflate::Method;
pub use kpack::{Kpack, is_kpack};
pub use new_kernel::NewKernel;
pub use parameter::{Parameter, ParameterKind};
pub use read::{CodeObject, Kernel, Segment, Variable, argument_names};
pub use relabel::{Patch, relabelling};
pub use write::{PADDING, write};

/// The most that a bundle may inflate to, and the most memory that a code object may ask for.
const SIZE_LIMIT_BYTES: u64 = 2 << 30;

const OS_ABI_HSA: object::elf::OsAbi = object::elf::OsAbi(64);

/// Why an image cannot be read, or a code object written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a code object, an offload bundle or a compressed bundle")]
    UnknownFormat,
    #[error("it holds no code for {0}")]
    NoCodeFor(&'static str),
    #[error("it is for processor {0:#x}, which Taut does not know")]
    UnknownProcessor(u8),
    #[error("it is cut short")]
    Truncated,
    #[error("it has no {0}, which the loader needs")]
    Lacks(&'static str),
    #[error("it needs {0} bytes of memory, and the limit is {SIZE_LIMIT_BYTES}")]
    TooLarge(u64),
    #[error("it has {what} {value}, which is not supported")]
    Unsupported { what: &'static str, value: u32 },
    #[error("it does not decompress: {0}")]
    Compression(#[source] std::io::Error),
    #[error("it does not inflate to the {0} bytes that its header gives")]
    WrongSize(u64),
    #[error("its contents do not match the hash in its header")]
    WrongHash,
    #[error("it inflates from {stored} bytes to {inflated}, and the limit for that size is {limit}")]
    TooCompressed { stored: u64, inflated: u64, limit: u64 },
    #[error("there is no memory for the {0} bytes that it inflates to")]
    OutOfMemory(u64),
    #[error("it has {count} {what}, and the limit is {limit}")]
    TooMany { what: &'static str, count: u64, limit: u64 },
    #[error("it is malformed: {0}")]
    Malformed(&'static str),
    #[error("its {what} is malformed: {source}")]
    Record { what: &'static str, source: rmp_serde::decode::Error },
    #[error("it would hold two code objects for {0}")]
    DuplicateTarget(String),
    #[error("it is a malformed ELF file: {0}")]
    Elf(#[from] object::read::Error),
    #[error("it is a malformed PE file: {0}")]
    Pe(#[source] object::read::Error),
    #[error("it is not a library or program for Linux or Windows")]
    NotAHost,
    #[error("{0} lies outside its segments")]
    OutsideSegments(String),
    #[error("its segments overlap or are out of order")]
    SegmentOrder,
    #[error("the symbol `{0}` is not defined")]
    UndefinedSymbol(String),
    #[error("the symbol `{0}` is defined twice")]
    DuplicateSymbol(String),
    #[error("its metadata notes are of different versions")]
    MixedMetadata,
    #[error("two kernels are named `{0}`")]
    DuplicateKernel(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Compression(error) }
    }
}
