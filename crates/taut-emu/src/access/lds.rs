//! The local data share.
//!
//! A write past the declared size is a fault. A read there harms nothing if its result is dropped, so it gives junk,
//! and only the checks object to it.

use taut_isa::Inst;

use super::space::{Data, Space, move_data};
use super::{Surroundings, Transfer};
use crate::Cause;
use crate::wave::{JUNK, Row, Wave, vgpr_number};

/// The addresses that one half of a wave uses. An instruction with two offsets makes two requests.
#[derive(Clone, Copy)]
pub struct LdsRequest {
    pub addresses: Row,
    pub exec: u32,
}

#[inline]
pub fn lds_requests(
    wave: &Wave,
    half: usize,
    inst: &Inst,
    transfer: Transfer,
) -> impl Iterator<Item = LdsRequest> + use<> {
    let (bases, exec, field) = (wave.row(inst.src[0], half), wave.exec_of(half), u32::from(inst.imm as u16));
    let (offsets, count) = match transfer.pair_unit_bytes.map(u32::from) {
        Some(unit) => ([(field & 0xff) * unit, (field >> 8) * unit], 2),
        None => ([field, 0], 1),
    };
    (0..count).map(move |index| {
        let mut addresses = bases;
        addresses.iter_mut().for_each(|address| *address = address.wrapping_add(offsets[index]));
        LdsRequest { addresses, exec }
    })
}

pub struct Lds<'a> {
    pub bytes: &'a mut [u8],
    pub addresses: &'a Row,
}

impl Space for Lds<'_> {
    #[inline(always)]
    fn read(&mut self, lane: usize, into: &mut [u8]) -> Result<(), Cause> {
        let start = self.addresses[lane] as usize;
        match self.bytes.get(start..start + into.len()) {
            Some(from) => into.copy_from_slice(from),
            None => read_past_end(self.bytes, start, into),
        }
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, lane: usize, from: &[u8]) -> Result<(), Cause> {
        let (address, bytes, declared) = (self.addresses[lane], from.len(), self.bytes.len());
        match self.bytes.get_mut(address as usize..address as usize + bytes) {
            Some(into) => into.copy_from_slice(from),
            None => return Err(Cause::LdsOutOfRange { address, bytes, declared }),
        }
        Ok(())
    }
}

#[inline(always)]
fn read_past_end(lds: &[u8], start: usize, into: &mut [u8]) {
    for (address, byte) in (start..).zip(into) {
        *byte = lds.get(address).copied().unwrap_or(JUNK.to_le_bytes()[address % 4]);
    }
}

pub fn execute(
    wave: &mut Wave,
    half: usize,
    inst: &Inst,
    transfer: Transfer,
    around: &mut Surroundings,
) -> Result<(), Cause> {
    for (index, request) in lds_requests(wave, half, inst, transfer).enumerate() {
        let data = Data {
            vgprs: wave.vgprs_mut(half),
            exec: request.exec,
            sent: vgpr_number(inst.src[1 + index]),
            received: vgpr_number(inst.dst[0]).map(|first| first + index * usize::from(transfer.bytes / 4)),
        };
        move_data(&mut Lds { bytes: around.lds, addresses: &request.addresses }, data, transfer)?;
    }
    Ok(())
}
