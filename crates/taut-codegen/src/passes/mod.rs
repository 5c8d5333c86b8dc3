//! From a program over virtual registers to machine code. Code that builds a kernel never picks a register number,
//! counts a wait or adds a no-op: these passes do.

mod assignment;
mod counters;
mod encode;
mod encodings;
mod flow;
mod force_waits;
mod hazards;
mod inspector;
mod listing;
mod long_branches;
mod register_set;
mod registers;
mod switches;
mod validate;
mod waits;

use self::encode::Code;
use self::inspector::Inspector;
use self::validate::Promise::{Allocation, AwaitsLoads, OnlyAddsWaits, OnlyRelays, WellFormed};
use crate::ir::{Builder, Program};
use crate::kernel::{Kernel, Unfit};

pub use assignment::Assignment;
pub use encodings::Encodings;
pub use listing::Listing;
pub use registers::{agpr_limit, vgpr_limit};
pub use switches::{DebugSwitches, UnknownSwitch, debug_switches};
pub use validate::{Promise, Validator};

/// Finishes a kernel. `suits_cu_mode` is told how many vector registers it has.
pub fn compile(builder: Builder, lds_bytes: u32, suits_cu_mode: impl FnOnce(u16) -> bool) -> Result<Kernel, Unfit> {
    let switches = debug_switches().map_err(|UnknownSwitch(message)| Unfit::Shape(message))?;
    let user_sgprs = builder.user_sgprs();
    let mut program = builder.finish();
    if switches.force_waits {
        // What is refused without the switch is refused with it, so that a library has the same kernels either way.
        run_passes(&mut program.clone(), DebugSwitches::default())?;
    }
    let (Code { words: code, marks: band_words }, Assignment { vgprs, agprs, sgprs, .. }) =
        run_passes(&mut program, switches)?;
    Builder::recycle(program);
    let sgprs = sgprs.max((user_sgprs + Builder::WORKGROUP_IDS).into());
    Ok(Kernel { code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode: suits_cu_mode(vgprs), band_words })
}

/// The pipeline. Each pass comes with its name, and with what it promises of its result.
pub fn run_passes(program: &mut Program, switches: DebugSwitches) -> Result<(Code, Assignment), Unfit> {
    let mut inspector = Inspector::new(switches);
    inspector.inspect("builder", program, None, &[WellFormed]);
    let registers = registers::assign(program)?;
    inspector.inspect("registers", program, Some(&registers), &[Allocation]);
    let mut run = |name, pass, promises| inspector.run(name, pass, program, &registers, promises);
    if switches.force_waits {
        run("force-waits", force_waits::insert, &[OnlyAddsWaits, AwaitsLoads]);
        run("long-branches", long_branches::relay, &[OnlyRelays]);
    } else {
        run("waits", waits::insert, &[OnlyAddsWaits, AwaitsLoads]);
        run("hazards", hazards::resolve, &[OnlyAddsWaits]);
    }
    Ok((encode::encode(program, &registers)?, registers))
}
