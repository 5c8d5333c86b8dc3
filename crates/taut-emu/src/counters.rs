//! What a wait instruction asks for.

use taut_isa::{Family, Inst, Op, Operand};

/// The most operations of each kind that may still be outstanding, where the wait sets a limit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    /// Before gfx10 this counts stores too, in one queue with the loads.
    pub loads: Option<u8>,
    pub stores: Option<u8>,
    pub lds: Option<u8>,
    pub scalar: Option<u8>,
}

impl Counts {
    #[inline]
    pub fn of(inst: &Inst, family: Family) -> Option<Self> {
        let bits = |shift: u32, bits: u32| (inst.imm as u16 >> shift & ((1 << bits) - 1)) as u8;
        let (count, none) = (|shift| Some(bits(shift, 6)), Self::default());
        // Before gfx12, LDS and scalar loads share a counter.
        let shared = |shift| Self { lds: count(shift), scalar: count(shift), ..none };
        let split_loads = Some(bits(0, 4) | bits(14, 2) << 4);
        // The forms that take a register add it to the count, and nothing is known to use that.
        let has_no_register = inst.src[0] == Operand::Null;
        Some(match (inst.op, family) {
            (Op::SWaitcnt, Family::Gfx8 | Family::Gfx9 | Family::Gfx94) => {
                let (loads, shared) =
                    (if family == Family::Gfx8 { Some(bits(0, 4)) } else { split_loads }, Some(bits(8, 4)));
                Self { loads, lds: shared, scalar: shared, ..none }
            }
            (Op::SWaitcnt, Family::Gfx10) => Self { loads: split_loads, ..shared(8) },
            (Op::SWaitcnt, _) => Self { loads: count(10), ..shared(4) },
            (Op::SWaitcntVmcnt, _) if has_no_register => Self { loads: count(0), ..none },
            (Op::SWaitcntVscnt, _) if has_no_register => Self { stores: count(0), ..none },
            (Op::SWaitcntLgkmcnt, _) if has_no_register => shared(0),
            (Op::SWaitLoadcnt, _) => Self { loads: count(0), ..none },
            (Op::SWaitStorecnt, _) => Self { stores: count(0), ..none },
            (Op::SWaitDscnt, _) => Self { lds: count(0), ..none },
            (Op::SWaitLoadcntDscnt, _) => Self { loads: count(8), lds: count(0), ..none },
            (Op::SWaitStorecntDscnt, _) => Self { stores: count(8), lds: count(0), ..none },
            (Op::SWaitKmcnt, _) => Self { scalar: Some(bits(0, 5)), ..none },
            _ => return None,
        })
    }
}

/// A field of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.
#[derive(Clone, Copy)]
pub enum Dependency {
    SaSdst = 0x0001,
    VaVcc = 0x0002,
    VmVsrc = 0x001c,
    VaSdst = 0x0e00,
    VaVdst = 0xf000,
}

impl Dependency {
    /// Whether the instruction waits until none of this kind is outstanding.
    #[inline]
    pub fn is_awaited_by(self, inst: &Inst) -> bool {
        inst.op == Op::SWaitcntDepctr && inst.imm & self as i32 == 0
    }
}
