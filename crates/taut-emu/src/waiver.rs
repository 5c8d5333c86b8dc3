//! Faults that AMD's shipped kernels have, and that a launch may be let off.
//!
//! A waiver turns off no check. It covers one narrow kind of fault, each instruction that needs it is noted, and the
//! launch goes on under every rule. So any other fault, at that instruction or elsewhere, still stops it.

use std::collections::BTreeSet;

/// A kind of fault that can be waived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waiver {
    /// A load reads near an allocation, and outside it. Those bytes read as NaN, and
    /// [`Report::over_reads`](crate::Report::over_reads) tells how far it went.
    OverRead,
    /// What comes from an SGPR that nothing has set decides EXEC, for arithmetic alone. It may still reach no address,
    /// branch or store.
    UnsetRegister,
    /// Half a register is used while a load into its other half is in flight. That half counts as undefined.
    HalfWait,
    /// A wave stores to LDS that waves before it have only loaded, with no barrier between.
    WaveOrder,
    /// A kernel with no AGPRs uses a VGPR of its allocation past `accum_offset`.
    SpareRegister,
}

/// The kinds of fault that a launch is let off. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waivers(u8);

impl Waivers {
    pub fn of(waivers: &[Waiver]) -> Self {
        Self(waivers.iter().fold(0, |bits, &waiver| bits | 1 << waiver as u8))
    }

    pub fn contains(self, waiver: Waiver) -> bool {
        self.0 >> waiver as u8 & 1 != 0
    }
}

/// Each waiver that was used, with the address of an instruction that needed it.
pub type WaivedSites = BTreeSet<(Waiver, u64)>;
