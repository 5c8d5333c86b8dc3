//! What some of Tensile's kernels take for granted, though nothing promises it.
//!
//! A case that fails for want of one of these runs again with it granted. If it then passes, the liberty is counted
//! as an erratum is. Our own kernels are granted none.

use taut_catalog::{DataType, Rounding};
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
    /// What is computed from a register that nothing has set does no harm. On gfx12 TensileLite divides the SGPR that
    /// held the workgroup's number on earlier GPUs, and then discards the result.
    pub unset_registers: bool,
    /// The low half of a register can be read while a load into its high half is in flight.
    pub half_waits: bool,
    /// The activation sees a sum that was nudged as it was rounded for E.
    pub nudged_sums: bool,
}

impl Liberties {
    /// With one more, whose lack may be why a case failed. `None` if there is no such liberty left.
    pub(crate) fn after(self, failure: &Failure, case: &Case, skipped_preload: bool) -> Option<Self> {
        let rounds = matches!(case.problem.precision.rounding, Rounding::Bf16Truncated | Rounding::Bf16Nearest);
        let (is_lite, lite) = (case.problem.lite.is_some(), case.problem.lite.unwrap_or_default());
        let more = match failure {
            Failure::Fault(fault) => match fault.cause {
                Cause::Undefined { .. } if is_lite && (self.preloading || !skipped_preload) => {
                    Self { unset_registers: true, ..self }
                }
                Cause::MissingWait { .. } if is_lite && fault.to_string().contains("d16_hi") => {
                    Self { half_waits: true, ..self }
                }
                Cause::Undefined { .. } => Self { preloading: self.preloading || skipped_preload, ..self },
                Cause::OutOfBounds { .. } | Cause::MisalignedAtomic { .. } => Self { room: true, ..self },
                _ => self,
            },
            Failure::Wrong { .. } if lite.sparse.is_some() => Self { room: true, ..self },
            Failure::Wrong { .. } if lite.aux == Some(DataType::Bf16) => Self { nudged_sums: true, ..self },
            Failure::Wrong { .. } => Self { exact_halves: rounds, ..self },
            _ => self,
        };
        (more != self).then_some(more)
    }

    /// As a report names those that are granted.
    pub(crate) fn rules(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.room, "needs-room"),
            (self.exact_halves, "keeps-f16"),
            (self.preloading, "needs-preload"),
            (self.unset_registers, "reads-unset-registers"),
            (self.half_waits, "needs-half-waits"),
            (self.nudged_sums, "nudges-sums"),
        ];
        all.into_iter().filter_map(|(is_granted, rule)| is_granted.then_some(rule))
    }
}
