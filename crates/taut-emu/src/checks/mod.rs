//! Rules that hardware relies on, and that running one instruction at a time would forgive.
//!
//! Each check watches instructions just before they run and changes nothing. Their verdicts do not depend on the order
//! in which waves take their turns.

mod errata;
mod lds_bounds;
mod races;
mod rdna1;
mod sgpr_rewrite;
mod tally;
mod undefined;
mod wait_states;
mod waits;

pub use errata::{check_descriptor, is_transcendental, may_trigger_erratum};
pub use tally::Tally;
pub use wait_states::Verdicts;

use multiversion::multiversion;
use taut_isa::{Class, Family};

use self::errata::Errata;
use self::races::{Access, Races};
use self::undefined::Undefined;
use self::wait_states::WaitStates;
use self::waits::Waits;
use crate::access::{LdsRequest, Transfer, lds_offsets, lds_reach};
use crate::action::Action;
use crate::dispatch::Dispatch;
use crate::fault::{Point, Violation};
use crate::program::Step;
use crate::stretch::Stretch;
use crate::vector::Workspace;
use crate::wave::Wave;
use crate::workgroup::Blame;
use crate::{ErrataMode, Erratum};

/// The checks of one workgroup.
pub struct Checks<'a> {
    /// The wave whose turn it is.
    turn: usize,
    ordering: Option<Ordering>,
    wait_states: Option<WaitStates<'a>>,
    /// For each wave, if asked for.
    errata: Vec<Errata>,
    undefined: Option<Undefined<'a>>,
    pub tally: Tally,
}

/// What [`Settings::checks`](crate::Settings::checks) turns on.
struct Ordering {
    waits: Vec<Waits>,
    races: Races,
    lds_bytes: usize,
    family: Family,
}

impl<'a> Checks<'a> {
    /// `None` if the settings ask for no check.
    pub fn new(dispatch: &'a Dispatch<'a>, waves: &[Wave]) -> Option<Self> {
        let (program, lds_bytes, settings) = (&dispatch.program, dispatch.lds_bytes, dispatch.program.settings);
        let undefined = settings.undefined_values.then(|| Undefined::new(dispatch, waves));
        let waves = waves.len();
        let ordering = settings.checks.then(|| Ordering {
            waits: vec![Waits::new(program.target.family); waves],
            races: Races::new(waves, lds_bytes),
            lds_bytes,
            family: program.target.family,
        });
        let wants_errata = settings.errata != ErrataMode::Ignored;
        let errata = if wants_errata { vec![Errata::new(program); waves] } else { Vec::new() };
        (settings.checks || settings.undefined_values || wants_errata).then(|| Self {
            turn: 0,
            ordering,
            wait_states: WaitStates::new(program, waves).filter(|_| settings.checks),
            errata,
            undefined,
            tally: Tally::new(settings.errata),
        })
    }

    pub fn begin_turn(&mut self, wave: usize) -> Result<(), Blame> {
        self.turn = wave;
        self.ordering.as_mut().map_or(Ok(()), |ordering| ordering.races.begin_turn(wave))
    }

    /// The wave is about to run this block.
    #[inline]
    pub fn enter(&mut self, block: &[Step]) -> Result<(), Blame> {
        self.wait_states.as_mut().map_or(Ok(()), |states| states.enter(self.turn, block, &mut self.tally))
    }

    /// The wave and the workspace serve for trial runs, and the wave is left as it was.
    #[inline]
    pub fn before(&mut self, wave: &mut Wave, step: &Step, workspace: &mut Workspace) -> Result<(), Violation> {
        let here = Point { wave: self.turn, address: step.address };
        if let Some(errata) = self.errata.get_mut(self.turn) {
            errata.observe(step, here, &mut self.tally)?;
        }
        if let Some(ordering) = &mut self.ordering {
            ordering.waits[self.turn].observe(wave, step, here)?;
        }
        if let Some(undefined) = &mut self.undefined {
            undefined.observe(wave, step, here, workspace)?;
        }
        self.ordering.as_mut().map_or(Ok(()), |ordering| ordering.follow_lds(wave, step, here, &mut self.tally))
    }

    /// Whether the stretch may run unwatched. If not, each of its steps must be.
    #[inline]
    pub fn clears(&mut self, stretch: &Stretch, exec: u64) -> bool {
        self.ordering.as_mut().is_none_or(|ordering| ordering.waits[self.turn].have_arrived(&stretch.registers))
            && self.undefined.as_ref().is_none_or(|shadows| shadows.are_defined(self.turn, &stretch.registers, exec))
            && self.errata.get_mut(self.turn).is_none_or(Errata::pass_stretch)
    }

    pub fn signal_barrier(&mut self) {
        self.ordering.iter_mut().for_each(|ordering| ordering.races.signal_barrier());
    }

    /// All waves that have not ended are at a barrier. `missing` is where one ended instead.
    pub fn release_barrier(&mut self, missing: Option<Point>) -> Result<(), Violation> {
        self.ordering.iter_mut().for_each(|ordering| ordering.races.release_barrier());
        missing.map_or(Ok(()), |end| self.tally.note(Erratum::BarrierMissed { ended_wave: end.wave }, Some(end)))
    }
}

impl Ordering {
    #[inline]
    fn follow_lds(&mut self, wave: &Wave, step: &Step, here: Point, tally: &mut Tally) -> Result<(), Violation> {
        match step.action {
            Action::Nothing => self.races.retire(self.waits[here.wave].lds_retired()),
            Action::Access(transfer) if step.inst.op.class() == Class::Lds => {
                return lds_access(self, wave, step, transfer, here, tally);
            }
            _ => {}
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx2+fma+f16c"))]
fn lds_access(
    ordering: &mut Ordering,
    wave: &Wave,
    step: &Step,
    transfer: Transfer,
    point: Point,
    tally: &mut Tally,
) -> Result<(), Violation> {
    let number = ordering.waits[point.wave].lds_issued();
    let reach = lds_reach(wave, &step.inst, ordering.family, ordering.lds_bytes);
    let (offset, second_offset) = lds_offsets(&step.inst, transfer);
    for offset in std::iter::once(offset).chain(second_offset) {
        for half in (0..wave.halves()).filter(|&half| wave.exec_of(half) != 0) {
            let request = LdsRequest::new(wave, half, &step.inst, offset);
            let extent = lds_bounds::check(&request, transfer.bytes.into(), reach, tally)?;
            ordering.races.record(Access { request, transfer, extent, number, point })?;
        }
    }
    Ok(())
}
