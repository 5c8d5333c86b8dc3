//! What the conformance tests share: ways to reach the programs that judge Taut, and to drive them.
//!
//! Everything here serves a test, so a failure is a panic that says what went wrong.

mod app;
mod bench;
mod costs;
mod gemm;
mod ggml;
mod llvm;
mod matmul;
mod mir;
mod outside;
mod rocblas;
mod taut;
mod usage;

pub use app::{App, contents};
pub use bench::largest_error;
pub use costs::Costs;
pub use gemm::{Gemm, Reply};
pub use ggml::Ggml;
pub use llvm::{Llvm, Reading, is_same_text, words};
pub use matmul::{Hipblaslt, Matmul};
pub use mir::{Line, Listing, Passes};
pub use outside::{
    Release, Sysroot, amd_logic, full_sweep, in_repository, llvm_tool, missing, output_of, program, sample,
};
pub use rocblas::{Call, Launch, Rocblas, assert_all_right, driver, is_helper};
pub use taut::{
    built_in_code, built_in_for, built_in_library, code_object_files, hollow_library, taut, tensile_create_library,
};
pub use usage::{Usage, bytes_in, kernels_in, median_by};
