//! `taut man`: a manual page for each command.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use taut_library::{OutputError, WholeFile};

use super::Outcome;
use crate::{CommandLine, tensile};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to put them in, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Arguments { folder }: Arguments) -> Outcome {
    fs::create_dir_all(&folder).map_err(|cause| OutputError::Unwritable { path: folder.clone(), cause })?;
    let mut taut = CommandLine::command().disable_help_subcommand(true);
    taut.build();
    let commands = taut.get_subcommands().filter(|command| !command.is_hide_set());
    commands.chain([&taut, &tensile::Flags::command()]).try_for_each(|command| write(command, &folder))?;
    Ok(ExitCode::SUCCESS)
}

fn write(command: &Command, folder: &Path) -> Result<(), Box<dyn Error>> {
    let (page, mut text) = (Man::new(command.clone()).source(concat!("Taut ", env!("CARGO_PKG_VERSION"))), Vec::new());
    page.render(&mut text)?;
    Ok(WholeFile::new(&folder.join(page.get_filename()))?.write(&text)?)
}
