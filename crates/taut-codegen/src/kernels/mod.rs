//! The kernels, and the parts that they share.

mod atomic;
mod convert;
pub mod direct;
mod epilogue;
pub mod ext_ops;
mod group;
pub mod helpers;
mod inputs;
mod numeric;
mod output;
mod patch;
mod reduction;
pub mod tiled;
pub mod transform;

pub use inputs::Inputs;
