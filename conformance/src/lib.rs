//! What the conformance tests share: ways to reach the programs that judge Taut, and to drive them.
//!
//! Everything here serves a test, so a failure is a panic that says what went wrong.

mod gemm;
mod outside;
mod rocblas;
mod taut;

pub use gemm::{Gemm, Reply};
pub use outside::{Release, Sysroot, full_sweep, llvm_tool, missing, output_of};
pub use rocblas::{Call, Launch, Rocblas};
pub use taut::{built_in_library, taut};
