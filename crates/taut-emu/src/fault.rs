//! Why a launch stopped, and where.

use std::fmt;
use std::ops::Range;

use crate::Register;

/// A launch that could not start or finish. If several workgroups fail, it is that of the first in grid order.
#[derive(Debug)]
pub struct Fault {
    pub kernel: String,
    /// `None` if nothing ran.
    pub site: Option<Box<Site>>,
    pub cause: Cause,
}

/// An instruction, and the wave that was executing it.
#[derive(Debug)]
pub struct Site {
    pub workgroup: [u32; 3],
    pub wave: usize,
    /// Within the code object, as a disassembler shows it.
    pub address: u64,
    pub instruction: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n  in kernel {}", self.cause, self.kernel)?;
        let Some(Site { workgroup: [x, y, z], wave, address, instruction }) = self.site.as_deref() else {
            return Ok(());
        };
        write!(f, "\n  in wave {wave} of workgroup ({x}, {y}, {z})\n  at {address:#x}: {instruction}")
    }
}

impl std::error::Error for Fault {}

/// What went wrong. The causes from [`Cause::StepLimit`] on are reported only if [`Settings`](crate::Settings) asks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("cannot launch: {0}")]
    BadLaunch(String),
    #[error("unknown instruction: {0}")]
    UnknownInstruction(String),
    #[error("the emulator does not model {0}")]
    Unsupported(&'static str),
    #[error("execution left the code")]
    OutsideCode,
    #[error("the kernel trapped")]
    Trap,
    #[error("{register} is used, but only {declared} such registers are declared")]
    UndeclaredRegister { register: Register, declared: u32 },
    #[error("{bytes} bytes at {address:#x} are outside every allocation{}", placed(*address, below))]
    OutOfBounds { address: u64, bytes: usize, below: Option<Range<u64>> },
    #[error("an atomic on {bytes} bytes at {address:#x} is misaligned")]
    MisalignedAtomic { address: u64, bytes: usize },
    #[error("the buffer descriptor {0:08x?} is not a plain range of bytes")]
    BadDescriptor([u32; 4]),
    #[error("{bytes} bytes at LDS address {address} pass the {declared} declared")]
    LdsOutOfRange { address: u32, bytes: usize, declared: usize },
    #[error("{bytes} bytes at scratch address {address} pass the {declared} declared")]
    ScratchOutOfRange { address: u32, bytes: usize, declared: usize },
    #[error("a matrix instruction needs every lane enabled")]
    MatrixLanesOff,
    #[error("lane {lane} of {register} must repeat lane {}, as a matrix factor", lane % 16)]
    MatrixCopiesDiffer { register: Register, lane: usize },
    #[error("the wave waits for a barrier that it has not signalled")]
    BarrierNotSignalled,
    #[error("the wave has not ended after {0} instructions")]
    StepLimit(u64),
    #[error("{register} is used before a wait covers the load at {load_address:#x}")]
    MissingWait { register: Register, load_address: u64 },
    #[error("{bytes} bytes at LDS address {address} are misaligned")]
    LdsMisaligned { address: u32, bytes: usize },
    #[error("another wave uses LDS address {address} with no barrier between, and one of the two writes it")]
    LdsRace { address: u32 },
    #[error("this access is not waited for before the barrier, and races with another wave's to LDS address {address}")]
    LdsRaceAcrossBarrier { address: u32 },
    #[error("wave {ended_wave} ended without reaching this barrier")]
    BarrierMissed { ended_wave: usize },
    #[error("erratum: {0}")]
    Erratum(Erratum),
}

/// A hardware fault that the kernel does not work around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Erratum {
    #[error("a wave32 kernel needs 16 initial SGPRs on this target, and has {0}")]
    InitialSgprs(u32),
    #[error("{0} is read too soon after a transcendental wrote it, with no wait on va_vdst")]
    TranscendentalUse(Register),
    #[error("the destination of a 64-bit multiply-add overlaps a factor")]
    Mad64Overlap,
    #[error("{0} is a factor here, and the result of the matrix instruction just before")]
    MatrixOperandUse(Register),
    #[error("a lane permute follows v_cmpx with no vector instruction between")]
    PermuteAfterCompare,
    #[error("{register} was rewritten after a vector instruction read its pair, and is read with no wait on {counter}")]
    SgprRewrite { register: Register, counter: &'static str },
}

fn placed(address: u64, below: &Option<Range<u64>>) -> String {
    below.as_ref().map_or_else(String::new, |Range { start, end }| {
        format!(" (offset {} from the nearest below, which has {} bytes)", address - start, end - start)
    })
}
