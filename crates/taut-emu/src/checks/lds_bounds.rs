//! An LDS access must be naturally aligned, and inside the declared size even if it only reads.

use crate::Cause;
use crate::access::LdsRequest;
use crate::wave::enabled_lanes;

pub fn check(request: &LdsRequest, bytes: usize, declared: usize) -> Result<(), Cause> {
    let misalignment = bytes.next_power_of_two() as u32 - 1;
    // One pass without branches clears most requests, in which even the disabled lanes are in order.
    let last_start = declared.saturating_sub(bytes) as u32;
    let is_bad = |address: u32| (address > last_start) | (address & misalignment != 0);
    if bytes <= declared && !request.addresses.iter().fold(false, |any, &address| any | is_bad(address)) {
        return Ok(());
    }
    for address in enabled_lanes(request.exec).map(|lane| request.addresses[lane]) {
        if address as usize + bytes > declared {
            return Err(Cause::LdsOutOfRange { address, bytes, declared });
        }
        if address & misalignment != 0 {
            return Err(Cause::LdsMisaligned { address, bytes });
        }
    }
    Ok(())
}
