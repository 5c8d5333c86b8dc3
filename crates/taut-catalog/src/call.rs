//! One GEMM as the host holds it: what predicates are asked about, and what arguments are made from.

use crate::{Dimension, Number, ProblemType, Sizes};

/// Where a batch of matrices lies. All but `address` count elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Matrix {
    /// Of the first matrix, or of the array of pointers. It may be 0 if the matrix is not to be read.
    pub address: u64,
    /// From `address`, or from each pointer, to the first element.
    pub offset: u64,
    pub ld: u32,
    /// From one matrix to the next. It means nothing with arrays of pointers.
    pub stride: u64,
}

/// `D = alpha op(A) op(B) + beta C`, with rocBLAS's default modes and with atomics allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub problem: ProblemType,
    pub sizes: Sizes,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub d: Matrix,
    pub alpha: Number,
    pub beta: Number,
    /// The address of as many bytes as [`Solution::workspace_bytes`](crate::Solution::workspace_bytes) asks for.
    pub workspace: u64,
    /// HIP's `multiProcessorCount`.
    pub multiprocessors: u32,
}

impl Call {
    pub(crate) fn size(&self, dimension: Dimension) -> u64 {
        self.sizes[dimension as usize].into()
    }

    /// The elements of D in all batches.
    pub(crate) fn outputs(&self) -> u64 {
        (self.size(Dimension::M) * self.size(Dimension::N)).saturating_mul(self.size(Dimension::Batch))
    }

    /// Before it chooses a solution, rocBLAS makes both k and alpha zero if either is.
    pub(crate) fn as_posed(&self) -> Self {
        let [m, n, batch, k] = self.sizes;
        if k == 0 || self.alpha == [0.0; 2] {
            Self { sizes: [m, n, batch, 0], alpha: [0.0; 2], ..*self }
        } else {
            *self
        }
    }
}
