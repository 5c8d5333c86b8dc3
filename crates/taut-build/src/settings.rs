//! What a build is asked for.

use std::path::PathBuf;

use taut_catalog::{Release, debian_alias, debian_family};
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
    /// Leaves out the files that only Debian's rocBLAS 5.5 reads, for a host that is known to be another.
    pub without_aliases: bool,
}

impl Settings {
    /// For one target's built-in library.
    pub fn built_in(host: Kind, target: &Target, release: Release) -> Self {
        Self { host: Some(host), targets: vec![target.into()], release, ..Self::default() }
    }

    /// The further name under which the library must serve a target, for Debian's rocBLAS 5.5.
    pub(crate) fn alias_of(&self, target: &Target) -> Option<&'static Target> {
        let alias =
            debian_alias(target.name).filter(|_| self.release == Release::WITH_ALIASES && !self.without_aliases);
        alias.map(|name| Target::find(name).expect("an alias is a target"))
    }

    /// The GPUs that must be able to load a target's code objects, if there are others than its own.
    pub(crate) fn family_of(&self, target: &Target) -> Option<impl Iterator<Item = &'static Target> + use<>> {
        let is_alias = self.targets.iter().any(|id| self.alias_of(id.target) == Some(target));
        let names = debian_family(target.name).filter(|_| is_alias)?;
        Some(names.iter().map(|name| Target::find(name).expect("a family's members are targets")))
    }
}
