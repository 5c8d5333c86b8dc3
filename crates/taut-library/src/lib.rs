//! A kernel library on disk, AMD's or ours, for rocBLAS, hipBLASLt or hipSPARSELt.
//!
//! [`Library::open`] lists a folder, and [`Library::folder`] finds one target's files as the host would.
//! [`Folder::walk`] streams that target's catalogs, and everything else builds on it. No file is trusted: what is wrong
//! with one becomes a [`Finding`]. Output goes through a [`Destination`], whole or not at all.

pub mod archive;
mod catalog;
mod columns;
pub mod diff;
mod emulated;
mod file;
mod finding;
pub mod fix_record;
mod folder;
pub mod host;
pub mod inspect;
mod kind;
mod library;
pub mod listing;
pub mod manifest;
mod names;
mod output;
pub mod pack;
mod progress;
pub mod prune;
mod reach;
mod real_path;
mod remedy;
pub mod retarget;
mod schema;
mod selector;
mod types;
pub mod verify;
mod walk;
mod words;

pub use catalog::{Catalog, CatalogFile, Solution, Unreadable, Value, kernel_name};
use catalog::{Guards, is_source_kernel};
pub use columns::Column;
pub use file::{Bytes, FileError, have_same_bytes, read_file};
pub use finding::{Fault, Finding};
pub use folder::Folder;
pub use kind::Kind;
pub use library::{Library, OpenError};
pub use names::{Xnack, architectures_in, is_architecture, printable, stays_inside};
pub use output::{
    Destination, Inputs, Layout, MAPPING_FILE, MergeError, OutputError, Staging, TRANSFORMS_FILE, WholeFile,
    merge_shared_files,
};
pub use progress::Progress;
pub use reach::{Reached, Role};
pub use real_path::{real_path, without_verbatim_prefix};
pub use remedy::{cannot_read, with_remedy};
pub use schema::Eras;
pub use selector::Selector;
pub use verify::verify;
pub use walk::Part;
pub use words::{counted, lossy_all};
