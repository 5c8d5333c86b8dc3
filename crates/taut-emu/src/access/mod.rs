//! Loads, stores and atomics.
//!
//! A [`Transfer`] says what moves, whatever the address space. A [`Space`] knows each lane's address and bounds.

mod buffer;
mod flat;
mod gather;
mod global;
mod lds;
mod places;
mod scratch;
mod space;
mod transfer;

pub use buffer::{SCRATCH_DESCRIPTOR, leads_to_scratch};
pub use flat::{LDS_APERTURE, SCRATCH_APERTURE};
pub use global::scalar_address;
pub use lds::{LdsRequest, lds_offsets};
pub use places::{Place, Places, places};
pub use space::{Data, Space, move_data};
pub use transfer::{Atomic, Direction, Transfer};

use taut_isa::{Class, Inst};

use crate::memory::View;
use crate::wave::Wave;
use crate::{Cause, Settings};

/// An instruction, and what it can reach beyond its wave's own state.
pub struct Context<'a> {
    pub inst: &'a Inst,
    pub transfer: Transfer,
    pub memory: &'a View,
    pub lds: &'a mut [u8],
    pub settings: &'a Settings,
}

pub fn execute(wave: &mut Wave, mut context: Context) -> Result<(), Cause> {
    let execute_half = match context.inst.op.class() {
        Class::ScalarLoad => return global::load_scalars(wave, context.inst, context.transfer, context.memory),
        Class::Lds => lds::execute,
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
