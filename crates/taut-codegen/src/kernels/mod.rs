//! The kernels, and the parts that they share.

mod atomic;
mod convert;
pub mod direct;
pub mod helpers;
mod inputs;
mod numeric;
mod output;
mod patch;
pub mod tiled;

pub use inputs::Inputs;
