//! What a build is asked for.

use std::path::PathBuf;

use taut_catalog::Release;
use taut_isa::{Target, TargetId};

use taut_library::Kind;

use crate::Format;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Logic files and folders. With none, every target gets the built-in recipe.
    pub logic: Vec<PathBuf>,
    /// A target may come several times, in different modes.
    pub targets: Vec<TargetId>,
    /// Names, by architecture or code name, the logic to build in place of each target's own.
    pub from: Option<String>,
    /// By default the one that the logic is for, and with none rocBLAS.
    pub host: Option<Kind>,
    /// Whether it is no error that all the logic is for other GPUs.
    pub takes_recipe_alone: bool,
    /// Of the host that will load the library.
    pub release: Release,
    /// Fail if a logic file would be left out, or a solution would get another kernel than it asks for.
    pub strict: bool,
    pub format: Format,
}

impl Settings {
    /// For one target's built-in library.
    pub fn built_in(host: Kind, target: &Target, release: Release) -> Self {
        Self { host: Some(host), targets: vec![target.into()], release, ..Self::default() }
    }
}
