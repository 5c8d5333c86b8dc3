//! Two waves may not use the same LDS byte between one barrier and the next, unless both only read it or both use
//! atomics.
//!
//! The bytes that earlier waves used in this interval are kept as bit maps, and each access is checked against them.
//! A barrier waits for no access. So one that is still in flight when its wave signals, or that comes between the
//! signal and the wait, is counted again in the next interval.

use std::collections::VecDeque;

use crate::Cause;
use crate::access::{Direction, LdsRequest, Transfer};
use crate::wave::enabled_lanes;
use crate::workgroup::Blame;

/// The counter's limit: an older operation has finished, or this one could not have issued.
const MAX_IN_FLIGHT: u64 = 64;

/// An aligned request within the declared size.
#[derive(Clone, Copy)]
pub struct Access {
    pub request: LdsRequest,
    pub transfer: Transfer,
    /// Its instruction's number among the wave's LDS operations.
    pub number: u64,
    /// Its instruction's.
    pub address: u64,
}

/// A bit for each of 64 bytes: whether it was loaded, stored, and changed by an atomic.
type Line = [u64; 3];

#[derive(Clone, Default)]
struct History {
    in_flight: VecDeque<Access>,
    /// Once the wave has signalled the barrier, the accesses that the barrier does not order.
    carried: Option<Vec<Access>>,
}

pub struct Races {
    /// By the waves that have had their turn in this interval.
    earlier: Vec<Line>,
    /// By the wave whose turn it is.
    current: Vec<Line>,
    waves: Vec<History>,
}

impl Races {
    pub fn new(waves: usize, lds_bytes: usize) -> Self {
        let lines = vec![Line::default(); lds_bytes.div_ceil(64)];
        Self { earlier: lines.clone(), current: lines, waves: vec![History::default(); waves] }
    }

    pub fn begin_turn(&mut self, wave: usize) -> Result<(), Blame> {
        for (earlier, current) in self.earlier.as_flattened_mut().iter_mut().zip(self.current.as_flattened_mut()) {
            *earlier |= std::mem::take(current);
        }
        for access in self.waves[wave].carried.take().unwrap_or_default() {
            self.mark(&access).map_err(|address| (access.address, Cause::LdsRaceAcrossBarrier { address }))?;
        }
        Ok(())
    }

    pub fn record(&mut self, wave: usize, access: Access) -> Result<(), Cause> {
        if self.waves.len() == 1 {
            return Ok(());
        }
        self.mark(&access).map_err(|address| Cause::LdsRace { address })?;
        self.retire(wave, access.number.saturating_sub(MAX_IN_FLIGHT));
        let history = &mut self.waves[wave];
        history.in_flight.push_back(access);
        history.carried.iter_mut().for_each(|carried| carried.push(access));
        Ok(())
    }

    /// The wave's LDS operations up to this number have finished.
    pub fn retire(&mut self, wave: usize, number: u64) {
        let in_flight = &mut self.waves[wave].in_flight;
        while in_flight.front().is_some_and(|access| access.number <= number) {
            in_flight.pop_front();
        }
    }

    pub fn signal_barrier(&mut self, wave: usize) {
        let history = &mut self.waves[wave];
        history.carried = Some(history.in_flight.iter().copied().collect());
    }

    pub fn release_barrier(&mut self) {
        self.earlier.fill(Line::default());
        self.current.fill(Line::default());
    }

    /// Fails with the first LDS address that an earlier wave's use conflicts with.
    fn mark(&mut self, access: &Access) -> Result<(), u32> {
        // A store also conflicts with its own kind.
        let (kind, conflicts) = match access.transfer.direction {
            Direction::Load => (0, [0, !0, !0]),
            Direction::Store => (1, [!0, !0, !0]),
            Direction::Atomic(_) => (2, [!0, !0, 0]),
        };
        let span = (1u64 << access.transfer.bytes) - 1;
        for lane in enabled_lanes(access.request.exec) {
            let address = access.request.addresses[lane];
            let (line, bytes) = (address as usize / 64, span << (address % 64));
            let clash = self.earlier[line].iter().zip(conflicts).fold(0, |all, (used, on)| all | used & on) & bytes;
            if clash != 0 {
                return Err(address & !63 | clash.trailing_zeros());
            }
            self.current[line][kind] |= bytes;
        }
        Ok(())
    }
}
