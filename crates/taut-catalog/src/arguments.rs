//! The argument buffers that rocBLAS passes to our kernels.
//!
//! The host shapes a GEMM's buffer by its solution. Ours always say "assembly kernel, no stagger, no workgroup
//! mapping", so the layout depends only on its convention, the problem type, and whether the grid is persistent.

use crate::{Batching, Convention, DataType, ProblemType, Rounding};

/// The meaning of one argument. Offsets, leading dimensions and strides count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    D,
    C,
    A,
    B,
    Workspace,
    OffsetD,
    OffsetC,
    OffsetA,
    OffsetB,
    Alpha,
    Beta,
    Ldd,
    StrideD,
    Ldc,
    StrideC,
    Lda,
    StrideA,
    Ldb,
    StrideB,
    M,
    N,
    Batch,
    K,
    /// Tiles along M.
    TilesM,
    /// Tiles along N.
    TilesN,
    /// Workgroups in a persistent grid.
    Grid,
    /// Slices of the workspace.
    Splits,
    /// For stochastic rounding: a new random word in each call.
    Seed,
    /// Of the GEMMs in a group, with who laid them out in the top two bits.
    Count,
    /// The ways that K is split in the low byte, and the caller's choice of a workgroup mapping in the next.
    Tuning,
    /// The address of a group's GEMMs.
    Records,
    Metadata,
    LdMetadata,
    StrideMetadata,
    /// A transform has the addresses of its alpha and beta in the first two.
    ScaleA,
    ScaleB,
    ScaleC,
    ScaleD,
    AlphaVector,
    Bias,
    BiasType,
    StrideBias,
    /// Not zero if vectors have an element for each column.
    Direction,
    E,
    Lde,
    StrideE,
    Activation,
    Parameter0,
    Parameter1,
    Amax,
    Synchronizer,
    /// For Stream-K: the steps along K of a tile, and the least that a workgroup takes of those that are shared.
    StepsPerTile,
    StepsEach,
    /// How many tiles have their steps shared. Without a synchronizer, it is the slices of each tile.
    SharedTiles,
    Mean,
    InverseDeviation,
    Epsilon,
    /// A byte for A and one for B.
    Transposes,
    /// Sent by the host, and of no use to us.
    Unused,
}

/// One argument's place in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub field: Field,
    pub offset: u32,
    pub bytes: u32,
}

impl Argument {
    pub fn is_pointer(self) -> bool {
        use Field::*;
        matches!(self.field, D | C | A | B | E | Workspace | Records | Metadata | AlphaVector | Bias | Amax)
            || matches!(self.field, ScaleA | ScaleB | ScaleC | ScaleD | Synchronizer | Mean | InverseDeviation)
    }
}

/// A kernel's arguments, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments(Vec<Argument>);

impl Arguments {
    /// For a GEMM kernel with one workgroup per tile.
    pub fn gemm(problem: ProblemType, convention: Convention) -> Self {
        match problem.lite {
            Some(lite) => Self::lite_gemm(problem.precision, lite),
            None => Self::gemm_head(problem, convention).gemm_tail(problem, convention),
        }
    }

    /// For a GEMM kernel whose one-dimensional grid walks over all tiles of all batches.
    pub fn persistent_gemm(problem: ProblemType, convention: Convention) -> Self {
        use Field::*;
        let head = Self::gemm_head(problem, convention);
        head.words(&[Unused, Unused, Grid, Unused, Unused, Unused]).gemm_tail(problem, convention)
    }

    /// For the kernel that sets D, or the workspace in D's place, to beta C.
    pub fn scale(scalar: DataType, batching: Batching, convention: Convention) -> Self {
        use Field::*;
        let head = Self::default().longs(&[D, C]).offsets(batching, convention, &[OffsetD, OffsetC]);
        head.words(&[Ldd, StrideD, Ldc, StrideC, M, N, Batch]).scalar(Beta, scalar)
    }

    /// For the kernel that sums the workspace's slices into D.
    pub fn reduce(scalar: DataType, batching: Batching, convention: Convention) -> Self {
        use Field::*;
        let head = Self::default().longs(&[D, Workspace, C]).offsets(batching, convention, &[OffsetD, OffsetC]);
        let scaled = head.scalar(Alpha, scalar).scalar(Beta, scalar);
        scaled.words(&[Ldd, StrideD, Unused, Unused, Ldc, StrideC, M, N, Batch, Splits])
    }

    fn gemm_head(problem: ProblemType, convention: Convention) -> Self {
        use Field::*;
        // The host writes an f16 scalar twice over, filling a word.
        let scalar = if problem.precision.scalar.bytes() < 4 { DataType::F32 } else { problem.precision.scalar };
        Self::default()
            .longs(idle(convention, &[Unused]))
            .longs(&[Unused, Unused, D, C, A, B])
            .offsets(problem.batching, convention, &[OffsetD, OffsetC, OffsetA, OffsetB])
            .scalar(Alpha, scalar)
            .scalar(Beta, scalar)
            .words(&[Ldd, StrideD, Ldc, StrideC, Lda, StrideA, Ldb, StrideB, M, N, Batch, K])
            .words(idle(convention, &[Unused]))
            .words(&[TilesM, TilesN])
    }

    fn gemm_tail(self, problem: ProblemType, convention: Convention) -> Self {
        let seeded = problem.precision.rounding == Rounding::Stochastic;
        self.words(idle(convention, &[Field::Unused; 3])).words(if seeded {
            &[Field::Seed, Field::Unused]
        } else {
            &[Field::Unused]
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Argument> + '_ {
        self.0.iter().copied()
    }

    pub fn find(&self, field: Field) -> Option<Argument> {
        self.iter().find(|argument| argument.field == field)
    }

    /// The length of the whole buffer.
    pub fn bytes(&self) -> u32 {
        self.0.last().map_or(0, |last| last.offset + last.bytes)
    }

    pub(crate) fn push(mut self, field: Field, bytes: u32, align: u32) -> Self {
        let offset = self.bytes().next_multiple_of(align);
        self.0.push(Argument { field, offset, bytes });
        self
    }

    fn words(self, fields: &[Field]) -> Self {
        fields.iter().fold(self, |list, &field| list.push(field, 4, 4))
    }

    fn longs(self, fields: &[Field]) -> Self {
        fields.iter().fold(self, |list, &field| list.push(field, 8, 8))
    }

    /// Since ROCm 6.1, strided pointers arrive with their offset applied.
    fn offsets(self, batching: Batching, convention: Convention, fields: &[Field]) -> Self {
        if batching == Batching::Pointers || convention == Convention::Early { self.longs(fields) } else { self }
    }

    fn scalar(self, field: Field, kind: DataType) -> Self {
        self.push(field, kind.bytes(), kind.real().bytes())
    }
}

/// What only early hosts send to our kernels: C's extent, the stagger mask, and the words of the workgroup mapping.
fn idle(convention: Convention, fields: &[Field]) -> &[Field] {
    if convention == Convention::Early { fields } else { &[] }
}
