//! Finds why an app cannot load its GEMM kernels, and repairs it.
//!
//! Pasted text ([`diagnose_text`]) and the files on a [`Machine`] are read by separate code, and both yield clues to
//! the same closed list of [`Cause`]s. A [`Diagnosis`] puts those into words, with one fix to copy. A [`Repair`] makes
//! the fixes that concern files, in a way that [`undo`] can take back at any point.

mod advice;
mod cause;
mod diagnosis;
mod error;
mod examine;
mod file;
mod fix;
mod gpu;
mod install;
mod machine;
mod paste;
mod path;
mod shell;

pub use cause::Cause;
pub use diagnosis::{Diagnosis, Explanation};
pub use error::Error;
pub use examine::diagnose_files;
pub use fix::{Repair, Repaired, Restored, Undone, undo};
pub use gpu::Gpu;
pub use install::{app_folder, unquoted};
pub use machine::Machine;
pub use paste::{MAX_TEXT_BYTES, diagnose_text};
pub use shell::Shell;
