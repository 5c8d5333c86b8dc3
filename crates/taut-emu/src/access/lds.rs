//! The local data share.
//!
//! A write past the declared size is a fault. A read there harms nothing if its result is dropped, so it gives junk,
//! and only the checks object to it.

use taut_isa::Inst;

use super::space::{Data, Space, move_data};
use super::{Context, Transfer};
use crate::Cause;
use crate::wave::{JUNK, Row, Wave, vgpr_number};

/// The addresses that one half of a wave uses. An instruction with two offsets makes two requests.
#[derive(Clone, Copy)]
pub struct LdsRequest {
    pub addresses: Row,
    pub exec: u32,
}

impl LdsRequest {
    #[inline(always)]
    pub fn new(wave: &Wave, half: usize, inst: &Inst, offset: u32) -> Self {
        let mut addresses = wave.row(inst.src[0], half);
        addresses.iter_mut().for_each(|address| *address = address.wrapping_add(offset));
        Self { addresses, exec: wave.exec_of(half) }
    }
}

/// An instruction's offset in bytes, and its second if it has two.
#[inline]
pub fn lds_offsets(inst: &Inst, transfer: Transfer) -> (u32, Option<u32>) {
    let field = u32::from(inst.imm as u16);
    match transfer.pair_unit_bytes.map(u32::from) {
        Some(unit) => ((field & 0xff) * unit, Some((field >> 8) * unit)),
        None => (field, None),
    }
}

pub struct Lds<'a> {
    pub bytes: &'a mut [u8],
    pub addresses: &'a Row,
}

impl Space for Lds<'_> {
    #[inline(always)]
    fn read(&mut self, lane: usize, into: &mut [u8]) -> Result<(), Cause> {
        let start = self.addresses[lane] as usize;
        let spare;
        let from = match self.bytes.get(start..start.wrapping_add(into.len())) {
            Some(from) => from,
            None => {
                spare = read_past_end(self.bytes, start);
                &spare[..into.len()]
            }
        };
        into.copy_from_slice(from);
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

/// As many bytes as the widest access takes.
#[cold]
fn read_past_end(lds: &[u8], start: usize) -> [u8; 16] {
    std::array::from_fn(|index| lds.get(start + index).copied().unwrap_or(JUNK.to_le_bytes()[(start + index) % 4]))
}

pub fn execute(wave: &mut Wave, half: usize, context: &mut Context) -> Result<(), Cause> {
    let Context { inst, transfer, .. } = *context;
    let (offset, second_offset) = lds_offsets(inst, transfer);
    let mut serve = |wave: &mut Wave, index: usize, request: &LdsRequest| {
        let data = Data {
            vgprs: wave.vgprs_mut(half),
            exec: request.exec,
            sent: vgpr_number(inst.src[1 + index]),
            received: vgpr_number(inst.dst[0]).map(|first| first + index * usize::from(transfer.bytes / 4)),
        };
        move_data(&mut Lds { bytes: context.lds, addresses: &request.addresses }, data, transfer)
    };
    let first = LdsRequest::new(wave, half, inst, offset);
    let Some(second_offset) = second_offset else { return serve(wave, 0, &first) };
    // The first load may overwrite the address.
    let second = LdsRequest::new(wave, half, inst, second_offset);
    serve(wave, 0, &first)?;
    serve(wave, 1, &second)
}
