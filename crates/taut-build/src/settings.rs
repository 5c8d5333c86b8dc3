//! What a build is asked for.

use std::path::PathBuf;

use taut_catalog::Release;
use taut_isa::{Target, TargetId};

use crate::Format;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Logic files and folders. With none, every target gets the built-in recipe.
    pub logic: Vec<PathBuf>,
    /// A target may come several times, in different modes.
    pub targets: Vec<TargetId>,
    /// Names, by architecture or code name, the logic to build in place of each target's own.
    pub from: Option<String>,
    /// Of the rocBLAS that will load the library.
    pub release: Release,
    /// Fail if a logic file would be left out, or a solution would get another kernel than it asks for.
    pub strict: bool,
    pub format: Format,
}

impl Settings {
    /// For one target's built-in library.
    pub fn built_in(target: &Target, release: Release) -> Self {
        Self { targets: vec![target.into()], release, ..Self::default() }
    }
}
