//! What becomes of an erratum once it is found.

use std::collections::BTreeMap;

use crate::fault::{Point, Violation};
use crate::{Cause, ErrataMode, Erratum};

pub struct Tally {
    mode: ErrataMode,
    pub counts: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn new(mode: ErrataMode) -> Self {
        Self { mode, counts: BTreeMap::new() }
    }

    #[cold]
    pub fn note(&mut self, erratum: Erratum, trigger: Option<Point>) -> Result<(), Violation> {
        match self.mode {
            ErrataMode::Ignored => {}
            ErrataMode::Counted => *self.counts.entry(erratum.rule()).or_default() += 1,
            ErrataMode::Fatal => return Err(Violation::new(Cause::Erratum(erratum), trigger)),
        }
        Ok(())
    }
}
