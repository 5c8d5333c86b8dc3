//! An LDS access must be naturally aligned, and inside the declared size even if it only reads.

use crate::Cause;
use crate::access::LdsRequest;
use crate::wave::enabled_lanes;

pub fn check(request: &LdsRequest, bytes: usize, declared: usize) -> Result<(), Cause> {
    let misalignment = bytes.next_power_of_two() as u32 - 1;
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
