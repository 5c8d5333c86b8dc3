//! What becomes of an erratum once it is found.

use std::collections::BTreeMap;

use crate::fault::{Point, Violation};
use crate::{Cause, ErrataMode, Erratum, Settings};

pub struct Tally {
    mode: ErrataMode,
    counts_like_sources: bool,
    pub counts: BTreeMap<&'static str, u64>,
}

impl Tally {
    pub fn new(settings: &Settings) -> Self {
        Self { mode: settings.errata, counts_like_sources: settings.counts_like_sources, counts: BTreeMap::new() }
    }

    #[cold]
    pub fn note(&mut self, erratum: Erratum, trigger: Option<Point>) -> Result<(), Violation> {
        let is_excused = self.counts_like_sources && matches!(erratum, Erratum::DualSourceParity(..));
        match self.mode {
            ErrataMode::Ignored => {}
            ErrataMode::Fatal if !is_excused => return Err(Violation::new(Cause::Erratum(erratum), trigger)),
            ErrataMode::Counted | ErrataMode::Fatal => *self.counts.entry(erratum.rule()).or_default() += 1,
        }
        Ok(())
    }
}
