//! Rules that hardware relies on, and that running one instruction at a time would forgive.
//!
//! Each check watches instructions just before they run and changes nothing. Their verdicts do not depend on the order
//! in which waves take their turns.

mod errata;
mod lds_bounds;
mod races;
mod sgpr_rewrite;
mod waits;

pub use errata::check_descriptor;

use taut_isa::Class;

use self::errata::Errata;
use self::races::{Access, Races};
use self::waits::Waits;
use crate::Cause;
use crate::access::{LdsRequest, lds_offsets};
use crate::action::Action;
use crate::program::{Program, Step};
use crate::wave::Wave;
use crate::workgroup::Blame;

/// The checks of one workgroup.
pub struct Checks {
    /// The wave whose turn it is.
    turn: usize,
    ordering: Option<Ordering>,
    /// For each wave, if asked for.
    errata: Vec<Errata>,
}

/// What [`Settings::checks`](crate::Settings::checks) turns on.
struct Ordering {
    waits: Vec<Waits>,
    races: Races,
    lds_bytes: usize,
}

impl Checks {
    /// `None` if the settings ask for no check.
    pub fn new(program: &Program, waves: usize, lds_bytes: usize) -> Option<Self> {
        let settings = program.settings;
        let ordering = settings.checks.then(|| Ordering {
            waits: vec![Waits::new(program.target.family); waves],
            races: Races::new(waves, lds_bytes),
            lds_bytes,
        });
        let errata = if settings.errata { vec![Errata::new(program); waves] } else { Vec::new() };
        (settings.checks || settings.errata).then_some(Self { turn: 0, ordering, errata })
    }

    pub fn begin_turn(&mut self, wave: usize) -> Result<(), Blame> {
        self.turn = wave;
        self.ordering.as_mut().map_or(Ok(()), |ordering| ordering.races.begin_turn(wave))
    }

    pub fn before(&mut self, wave: &Wave, step: &Step) -> Result<(), Cause> {
        if let Some(errata) = self.errata.get_mut(self.turn) {
            errata.observe(step).map_err(Cause::Erratum)?;
        }
        self.ordering.as_mut().map_or(Ok(()), |ordering| ordering.before(self.turn, wave, step))
    }

    pub fn signal_barrier(&mut self) {
        if let Some(ordering) = &mut self.ordering {
            ordering.races.signal_barrier(self.turn);
        }
    }

    /// All waves that have not ended are at a barrier. `missing` is one that ended instead.
    pub fn release_barrier(&mut self, missing: Option<usize>) -> Result<(), Cause> {
        let Some(ordering) = &mut self.ordering else { return Ok(()) };
        ordering.races.release_barrier();
        missing.map_or(Ok(()), |ended_wave| Err(Cause::BarrierMissed { ended_wave }))
    }
}

impl Ordering {
    fn before(&mut self, turn: usize, wave: &Wave, step: &Step) -> Result<(), Cause> {
        let waits = &mut self.waits[turn];
        waits.observe(step)?;
        match step.action {
            Action::Nothing => self.races.retire(turn, waits.lds_retired()),
            Action::Access(transfer) if step.inst.op.class() == Class::Lds => {
                let (offset, second_offset) = lds_offsets(&step.inst, transfer);
                for offset in std::iter::once(offset).chain(second_offset) {
                    for half in 0..wave.halves() {
                        let request = LdsRequest::new(wave, half, &step.inst, offset);
                        lds_bounds::check(&request, transfer.bytes.into(), self.lds_bytes)?;
                        let access = Access { request, transfer, number: waits.lds_issued(), address: step.address };
                        self.races.record(turn, access)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
