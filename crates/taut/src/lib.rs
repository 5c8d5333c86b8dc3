//! The `taut` command line, and Tensile's over the same code. Each command has one thin file in `commands`.

mod commands;
mod gpu;
mod print;
mod problems;
mod progress;
mod shell;
mod summary;
mod targets;
mod tensile;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use commands::{Command, Outcome};

/// The exit status for bad usage or unusable input, which clap uses too.
const UNUSABLE: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

/// Runs `taut` on the process's arguments.
pub fn main() -> ExitCode {
    status(CommandLine::parse().command.run())
}

/// Runs `TensileCreateLibrary` on the process's arguments.
pub fn tensile_create_library() -> ExitCode {
    status(tensile::run())
}

fn status(outcome: Outcome) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        // With standard error closed, the status is all that is left to say it.
        let _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::from(UNUSABLE)
    })
}
