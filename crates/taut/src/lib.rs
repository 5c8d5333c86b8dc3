//! The `taut` command line, and Tensile's over the same code. Each command has one thin file in `commands`.
//!
//! This library serves only the two binaries. Programs use `taut-runtime`.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod ask;
mod child;
mod commands;
mod gpu;
mod next_step;
mod outcome;
mod print;
mod problems;
mod progress;
mod shell;
mod summary;
mod targets;
mod tensile;
mod trial;

use std::ffi::c_long;
use std::process::ExitCode;
#[cfg(unix)]
use std::sync::atomic::AtomicBool;

use clap::Parser;

use commands::Command;
use outcome::{Outcome, UNUSABLE};

/// The system's allocator takes a fifth of the time of reading catalogs.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FIRST_STEPS: &str = "\
If an app fails with a message about Tensile, rocBLAS or hipBLASLt, start with `taut doctor APP_DIR`.

The exit status is 0 if all is well, 1 if a fault or a difference was found, and 2 for bad usage or unusable input.";

#[derive(Parser)]
#[command(name = "taut", version, about, after_help = FIRST_STEPS)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

/// Runs `taut` on the process's arguments.
pub fn main() -> ExitCode {
    status(|| CommandLine::parse().command.run())
}

/// Runs `TensileCreateLibrary` on the process's arguments.
pub fn tensile_create_library() -> ExitCode {
    status(tensile::run)
}

fn status(run: impl FnOnce() -> Outcome) -> ExitCode {
    return_memory_early();
    // Once caught, the signal for a file past `ulimit -f` becomes an error of the write, as on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::<AtomicBool>::default());
    taut_codegen::debug_switches().map_err(Into::into).and_then(|_| run()).unwrap_or_else(|error| {
        print::error(error);
        ExitCode::from(UNUSABLE)
    })
}

/// By default mimalloc keeps freed memory for seconds, in which a command opens dozens of large files.
fn return_memory_early() {
    use mimalloc::{option_set, sys};
    const DELAY_MS: c_long = 5;
    const LARGEST_DELAYED_KIB: c_long = 2 << 10;
    const LARGEST_POOLED_KIB: c_long = 8 << 10;
    option_set(sys::mi_option_purge_delay, DELAY_MS);
    option_set(sys::mi_option_arena_purge_immediate_size, LARGEST_DELAYED_KIB);
    option_set(sys::mi_option_arena_max_object_size, LARGEST_POOLED_KIB);
}
