//! What the one device says about itself.

use std::ffi::c_int;

use taut_isa::{Feature, Target, WaveSize};

use super::{Error, Out, Status, put, status};
use crate::machine::MACHINE;

/// HIP 7.2.0.
const VERSION: c_int = 70_200_000;

pub const MEMORY_BYTES: usize = 16 << 30;
pub const MAX_THREADS: u32 = 1024;

/// `hipDeviceProp_t`, which has had this layout since ROCm 6.0. Fields that we do not set are 0.
#[repr(C, align(8))]
struct Properties([u8; 1472]);

const NAME_OFFSET: usize = 0;
const MEMORY_BYTES_OFFSET: usize = 288;
const ARCH_NAME_OFFSET: usize = 1160;

/// A number that a program may read from the properties, or ask for as an attribute.
struct Fact {
    /// In `hipDeviceProp_t`. A field wider than an `int` has its low half there.
    offset: usize,
    /// In `hipDeviceAttribute_t`.
    attribute: c_int,
    value: c_int,
}

/// Each row is named as its field is. Clocks and sizes that nothing here models are a mid-range card's.
fn facts(target: &Target) -> impl Iterator<Item = Fact> {
    let lds_bytes = target.lds_bytes as c_int;
    let threads = MAX_THREADS as c_int;
    // A name ends with the minor version and the stepping, one hexadecimal digit each.
    let (major, rest) = target.name["gfx".len()..].split_at(target.name.len() - "gfx".len() - 2);
    let [major, minor] = [(major, 10), (&rest[..1], 16)].map(|(digits, radix)| c_int::from_str_radix(digits, radix));
    // On RDNA, HIP counts pairs of compute units.
    let (lanes, units, resident_threads) = match target.wave_size() {
        WaveSize::Wave32 => (32, target.compute_units / 2, 2048),
        WaveSize::Wave64 => (64, target.compute_units, if target.has(Feature::Cdna2) { 2048 } else { 2560 }),
    };
    let rows = [
        (296, 74, lds_bytes),                       // sharedMemPerBlock
        (308, 87, lanes),                           // warpSize
        (320, 56, threads),                         // maxThreadsPerBlock
        (324, 26, threads),                         // maxThreadsDim[0]
        (328, 27, threads),                         // maxThreadsDim[1]
        (332, 28, threads),                         // maxThreadsDim[2]
        (336, 29, c_int::MAX),                      // maxGridSize[0]
        (340, 30, 1 << 16),                         // maxGridSize[1]
        (344, 31, 1 << 16),                         // maxGridSize[2]
        (348, 5, 2_000_000),                        // clockRate
        (360, 23, major.expect("a target's name")), // major
        (364, 61, minor.expect("a target's name")), // minor
        (388, 63, units.into()),                    // multiProcessorCount
        (608, 60, 1_200_000),                       // memoryClockRate
        (612, 59, 256),                             // memoryBusWidth
        (616, 19, 4 << 20),                         // l2CacheSize
        (624, 57, resident_threads),                // maxThreadsPerMultiProcessor
        (652, 24, 1),                               // managedMemory
        (744, 88, 1),                               // memoryPoolsSupported
        (1416, 10002, lds_bytes),                   // maxSharedMemoryPerMultiProcessor
    ];
    rows.into_iter().map(|(offset, attribute, value)| Fact { offset, attribute, value })
}

fn check_device(device: c_int) -> Result<(), Error> {
    if device == 0 { Ok(()) } else { Err(Error::InvalidDevice) }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevicePropertiesR0600(out: Out<Properties>, device: c_int) -> Status {
    let target = MACHINE.gpu.target();
    let mut properties = Properties([0; size_of::<Properties>()]);
    let mut set = |offset: usize, bytes: &[u8]| properties.0[offset..][..bytes.len()].copy_from_slice(bytes);
    set(NAME_OFFSET, format!("Emulated {}", target.name).as_bytes());
    set(ARCH_NAME_OFFSET, MACHINE.gpu.id().to_string().as_bytes());
    set(MEMORY_BYTES_OFFSET, &MEMORY_BYTES.to_le_bytes());
    facts(target).for_each(|fact| set(fact.offset, &fact.value.to_le_bytes()));
    status(|| check_device(device).and_then(|()| put(out, properties)))
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceGetAttribute(out: Out<c_int>, attribute: c_int, device: c_int) -> Status {
    const MULTIPROCESSORS: c_int = 63;
    const PHYSICAL_MULTIPROCESSORS: c_int = 10015;
    let attribute = if attribute == PHYSICAL_MULTIPROCESSORS { MULTIPROCESSORS } else { attribute };
    let value = facts(MACHINE.gpu.target()).find(|fact| fact.attribute == attribute).map_or(0, |fact| fact.value);
    status(|| check_device(device).and_then(|()| put(out, value)))
}

#[unsafe(no_mangle)]
extern "C" fn hipInit(flags: u32) -> Status {
    status(|| if flags == 0 { Ok(()) } else { Err(Error::InvalidValue) })
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: Out<c_int>) -> Status {
    status(|| put(version, VERSION))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: Out<c_int>) -> Status {
    status(|| put(count, 1))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: Out<c_int>) -> Status {
    status(|| put(device, 0))
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(device: c_int) -> Status {
    status(|| check_device(device))
}
