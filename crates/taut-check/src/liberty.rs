//! What some of Tensile's kernels take for granted, though nothing promises it.
//!
//! A case that fails for want of one of these runs again with it granted. If it then passes, the liberty is counted
//! as an erratum is. Our own kernels are granted none.

use taut_catalog::Rounding;
use taut_emu::Cause;

use crate::{Case, Failure};

/// The default grants none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Liberties {
    /// Matrices start on 256 bytes, have even strides, and can be read a little past both ends.
    pub room: bool,
    /// Factors stay f16 where the caller allows them to become bf16.
    pub exact_halves: bool,
    /// The firmware can preload arguments.
    pub preloading: bool,
}

impl Liberties {
    /// With one more, whose lack may be why a case failed. `None` if there is no such liberty left.
    pub(crate) fn after(self, failure: &Failure, case: &Case, skipped_preload: bool) -> Option<Self> {
        let rounds = matches!(case.problem.precision.rounding, Rounding::Bf16Truncated | Rounding::Bf16Nearest);
        let more = match failure {
            Failure::Fault(fault) => match fault.cause {
                Cause::Undefined { .. } => Self { preloading: self.preloading || skipped_preload, ..self },
                Cause::OutOfBounds { .. } | Cause::MisalignedAtomic { .. } => Self { room: true, ..self },
                _ => self,
            },
            Failure::Wrong { .. } => Self { exact_halves: rounds, ..self },
            _ => self,
        };
        (more != self).then_some(more)
    }

    /// As a report names those that are granted.
    pub(crate) fn rules(self) -> impl Iterator<Item = &'static str> {
        let all = [(self.room, "needs-room"), (self.exact_halves, "keeps-f16"), (self.preloading, "needs-preload")];
        all.into_iter().filter_map(|(is_granted, rule)| is_granted.then_some(rule))
    }
}
