//! Loads, stores and atomics.
//!
//! A [`Transfer`] says what moves, whatever the address space. A [`Space`] knows each lane's address and bounds.

mod buffer;
mod direct;
mod flat;
mod gather;
mod global;
mod lds;
mod places;
mod scalar;
mod scratch;
mod space;
mod transfer;

pub use buffer::{SCRATCH_DESCRIPTOR, leads_to_scratch};
pub use direct::direct_request;
pub use flat::{LDS_APERTURE, SCRATCH_APERTURE};
pub use lds::{FAR_OUTSIDE_LDS, LdsRequest, is_limited_by_m0, lds_offsets, lds_reach};
pub use places::{Place, Places, places};
pub use scalar::scalar_address;
pub use space::{Data, Space, move_data};
pub use transfer::{Atomic, Direction, Transfer};

use taut_isa::{Class, Inst};

use crate::Cause;
use crate::memory::View;
use crate::program::Program;
use crate::wave::Wave;

/// An instruction, and what it can reach beyond its wave's own state.
pub struct Context<'a> {
    pub inst: &'a Inst,
    pub transfer: Transfer,
    pub memory: &'a View,
    pub lds: &'a mut [u8],
    pub program: &'a Program<'a>,
}

pub fn execute(wave: &mut Wave, mut context: Context) -> Result<(), Cause> {
    let execute_half = match context.inst.op.class() {
        Class::ScalarLoad => return scalar::execute(wave, context.inst, context.transfer, context.memory),
        Class::Lds => lds::execute,
        Class::Buffer if context.transfer.to_lds => direct::execute,
        Class::Buffer => buffer::execute,
        Class::Scratch => scratch::execute,
        Class::Flat => flat::execute,
        _ => global::execute,
    };
    for half in 0..wave.halves() {
        if wave.exec_of(half) != 0 {
            execute_half(wave, half, &mut context)?;
        }
    }
    Ok(())
}
