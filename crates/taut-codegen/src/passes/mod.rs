//! From a program over virtual registers to machine code. Code that builds a kernel never picks a register number,
//! counts a wait or adds a no-op: these passes do.

mod encode;
mod flow;
mod hazards;
mod register_set;
mod registers;
#[cfg(test)]
mod tests;
mod waits;

use crate::ir::Builder;
use crate::{Kernel, Unfit};

pub use registers::{agpr_limit, vgpr_limit};
pub use waits::can_back_off_barrier;

/// `suits_cu_mode` is told how many vector registers the kernel has.
pub fn compile(builder: Builder, lds_bytes: u32, suits_cu_mode: impl FnOnce(u16) -> bool) -> Result<Kernel, Unfit> {
    let (target, threads, user_sgprs) = (builder.target, builder.threads, builder.user_sgprs());
    let mut program = builder.finish();
    let registers = registers::assign(&program, target, threads)?;
    waits::insert(&mut program, &registers, target);
    hazards::resolve(&mut program, &registers, target);
    let code = encode::encode(&program, &registers, target)?;
    let sgprs = registers.sgprs.max((user_sgprs + Builder::WORKGROUP_IDS).into());
    let (vgprs, agprs) = (registers.vgprs, registers.agprs);
    Ok(Kernel { code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode: suits_cu_mode(vgprs) })
}
