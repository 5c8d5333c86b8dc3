//! Calls of the unmodified hipBLASLt on an emulated GPU.

use serde::{Deserialize, Serialize};

use crate::rocblas::driver;
use crate::{Launch, Reply, Rocblas, output_of};

const SONAME: &str = "libhipblaslt.so.1";

/// One `hipblasLtMatmul` with the first algorithm that the heuristic offers.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Matmul {
    pub transposes: [bool; 2],
    /// M, N, K and the batch.
    pub sizes: [u32; 4],
    /// Of A, of B, of C and D, and of the sums: `f16`, `bf16`, `f32`, `f64`, `i8`, `i32`, `f8` or `bf8`.
    pub types: [String; 4],
    /// As the API numbers it: the sum of [`Self::RELU`], [`Self::BIAS`], 32 for GELU and [`Self::AUX`], or 1 for none.
    pub epilogue: u32,
    pub workspace_limit: u64,
    /// The elements between the columns of A, of B, and of C and D.
    #[serde(default)]
    pub padding: [u64; 3],
}

impl Matmul {
    pub const RELU: u32 = 2;
    pub const BIAS: u32 = 4;
    pub const AUX: u32 = 128;

    pub fn new(types: [&str; 4], transposes: [bool; 2], sizes: [u32; 4]) -> Self {
        Self {
            transposes,
            sizes,
            types: types.map(String::from),
            epilogue: 1,
            workspace_limit: 32 << 20,
            padding: [0; 3],
        }
    }
}

/// hipBLASLt of the same release, on the same GPU, with a library of its own kind.
#[derive(Clone, Copy)]
pub struct Hipblaslt<'a>(pub Rocblas<'a>);

impl Hipblaslt<'_> {
    /// What it launches for each call. Nothing executes, so any size is cheap.
    pub fn ask(&self, options: &[&str], calls: &[Matmul]) -> Vec<(Reply, Vec<Launch>)> {
        self.ask_with(options, &[], calls)
    }

    /// The same, with these variables in the environment.
    pub fn ask_with(
        &self,
        options: &[&str],
        variables: &[(&str, &str)],
        calls: &[Matmul],
    ) -> Vec<(Reply, Vec<Launch>)> {
        self.0.exchange(["matmul-ask", SONAME], &[options, &["--no-execute"]].concat(), variables, calls)
    }

    /// Makes each call on the strict emulator, and compares D with an exact reference.
    pub fn compute(&self, calls: &[Matmul]) -> Vec<(Reply, Vec<Launch>)> {
        self.0.exchange(["matmul-compute", SONAME], &["--strict"], &[], calls)
    }

    /// From `hipblasLtCreate` to the end of a first call, in a new process.
    pub fn first_call_seconds(&self) -> f64 {
        let mut command = self.0.command(&["--no-execute"]);
        output_of(command.arg(driver()).args(["matmul-first", SONAME])).trim().parse().unwrap()
    }
}
