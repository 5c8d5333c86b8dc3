//! Loads, stores and atomics.
//!
//! A [`Transfer`] says what moves, whatever the address space. A [`Space`] knows each lane's address and bounds.

mod buffer;
mod flat;
mod global;
mod lds;
mod scratch;
mod space;
mod transfer;

pub use buffer::SCRATCH_DESCRIPTOR;
pub use flat::{LDS_APERTURE, SCRATCH_APERTURE};
pub use lds::{LdsRequest, lds_requests};
pub use transfer::{Direction, Transfer};

use taut_isa::{Class, Inst};

use crate::memory::View;
use crate::wave::Wave;
use crate::{Cause, Settings};

/// What a wave can reach beyond its own state.
pub struct Surroundings<'a> {
    pub memory: &'a View,
    pub lds: &'a mut [u8],
    pub settings: &'a Settings,
}

pub fn execute(wave: &mut Wave, inst: &Inst, transfer: Transfer, mut around: Surroundings) -> Result<(), Cause> {
    let execute_half = match inst.op.class() {
        Class::ScalarLoad => return global::load_scalars(wave, inst, transfer, around.memory),
        Class::Lds => lds::execute,
        Class::Buffer => buffer::execute,
        Class::Scratch => scratch::execute,
        Class::Flat => flat::execute,
        _ => global::execute,
    };
    for half in 0..wave.halves() {
        if wave.exec_of(half) != 0 {
            execute_half(wave, half, inst, transfer, &mut around)?;
        }
    }
    Ok(())
}
