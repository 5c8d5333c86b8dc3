//! One GEMM as the host holds it: what predicates are asked about, and what arguments are made from.

use crate::{Dimension, Extras, Number, ProblemType, Sizes};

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

impl Matrix {
    /// Along a column, along a row, and along the batch.
    pub(crate) fn strides(self) -> [u64; 3] {
        [1, self.ld.into(), self.stride]
    }
}

/// `D = alpha op(A) op(B) + beta C`, with the host's default modes.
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
    /// By default rocBLAS 6.4 does, and 7.2 does not.
    pub allows_atomics: bool,
    /// On gfx12, hipBLASLt does not flatten its grids.
    pub keeps_grid_apart: bool,
    pub extras: Extras,
}

impl Call {
    /// `C = op(A) op(B)` with no padding and no atomics. Its addresses are made up, and lie far apart.
    pub fn dense(problem: ProblemType, sizes: Sizes, multiprocessors: u32) -> Self {
        let (shapes, k) = (stored_shapes(problem, sizes), sizes[3]);
        let matrix = |place: u64, [rows, columns]: [u32; 2]| {
            let ld = rows.max(1);
            Matrix { address: place << 44, offset: 0, ld, stride: u64::from(ld) * u64::from(columns) }
        };
        let [a, b, c] = [0, 1, 2].map(|nth| matrix(1 + nth as u64, shapes[nth]));
        let sparse = problem.lite.and_then(|lite| lite.sparse);
        let metadata = sparse.map_or_else(Matrix::default, |side| matrix(5, [k / 8, sizes[side as usize]]));
        let (workspace, extras) = (4 << 44, Extras { metadata, ..Extras::default() });
        let (alpha, beta) = ([1.0, 0.0], [0.0; 2]);
        Self {
            problem,
            sizes,
            a,
            b,
            c,
            d: c,
            alpha,
            beta,
            workspace,
            multiprocessors,
            allows_atomics: false,
            keeps_grid_apart: false,
            extras,
        }
    }

    /// The rows and columns of A, B and D, as they lie in memory.
    pub fn stored_shapes(&self) -> [[u32; 2]; 3] {
        stored_shapes(self.problem, self.sizes)
    }

    /// Real multiplications and additions.
    pub fn operations(&self) -> f64 {
        let each = if self.problem.precision.input.is_complex() { 8.0 } else { 2.0 };
        if self.alpha == [0.0; 2] { 0.0 } else { each * self.sizes.map(f64::from).iter().product::<f64>() }
    }

    pub(crate) fn size(&self, dimension: Dimension) -> u64 {
        self.sizes[dimension as usize].into()
    }

    /// The elements of D in all batches.
    pub fn outputs(&self) -> u64 {
        (self.size(Dimension::M) * self.size(Dimension::N)).saturating_mul(self.size(Dimension::Batch))
    }

    /// Before it chooses a solution, rocBLAS makes both k and alpha zero if either is.
    pub fn as_posed(&self) -> Self {
        let [m, n, batch, k] = self.sizes;
        if self.problem.lite.is_none() && (k == 0 || self.alpha == [0.0; 2]) {
            Self { sizes: [m, n, batch, 0], alpha: [0.0; 2], ..*self }
        } else {
            *self
        }
    }
}

fn stored_shapes(problem: ProblemType, [m, n, _, k]: Sizes) -> [[u32; 2]; 3] {
    let [k_a, k_b] = [0, 1].map(|side| k / problem.thinning(side));
    let a = if problem.a_runs_along_k() { [k_a, m] } else { [m, k_a] };
    [a, if problem.b_runs_along_k() { [k_b, n] } else { [n, k_b] }, [m, n]]
}
