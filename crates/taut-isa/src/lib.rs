//! AMD GPU targets as data, and their machine instructions.
//!
//! The files in `table/` list the operations, and `layout` says which bits of each format hold what. [`encode`] and
//! [`decode`] both work from those two, and [`Inst::display`] prints LLVM's syntax. [`split`] finds the bounds of
//! instructions, known or not.

#![forbid(unsafe_code)]

mod decode;
mod encode;
mod extension;
mod fault;
mod inst;
mod layout;
mod modifiers;
mod op;
mod operand;
mod print;
mod product;
mod short;
mod slot;
mod split;
mod table;
mod target;
mod types;

pub use decode::{DecodeError, Decoded, decode};
pub use encode::{OpenBits, Template, encode, encode_dual};
pub use fault::{EncodeError, Fault};
pub use inst::Inst;
pub use modifiers::{Dpp, Extension, Modifiers, Part, Sdwa, UnusedBits};
pub use op::Class;
pub use operand::Operand;
pub use print::Text;
pub use product::{Product, UnknownProduct};
pub use slot::Slot;
pub use split::split;
pub use table::Op;
pub use target::{
    Agprs, Caps, DeviceScope, Errata, Family, Feature, Fp8Format, Generation, MatrixUnit, Mode, Target, TargetId,
    UnknownTarget, WaitCounters, WorkgroupIds,
};
pub use types::{Condition, InlineFloat, Type, Update, WaveSize};
