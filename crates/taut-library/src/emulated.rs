//! The targets of a library whose kernels Taut can run.

use taut_isa::Target;

use crate::{Library, OpenError};

impl Library {
    /// The `wanted` ones, all of which must be there, or else all. There is at least one.
    pub fn emulated_targets(&self, wanted: Option<&[&Target]>) -> Result<Vec<&'static Target>, OpenError> {
        let names = wanted.map(|list| list.iter().map(|target| target.name.to_owned()).collect::<Vec<_>>());
        let folders = self.choose(names.as_deref())?;
        let is_chosen = |target: &&Target| folders.iter().any(|folder| folder.arch() == target.name);
        let targets: Vec<_> =
            Target::all().iter().chain(Target::generics().iter().copied()).filter(is_chosen).collect();
        if targets.is_empty() { Err(self.lacks("a GPU that Taut can emulate")) } else { Ok(targets) }
    }
}
