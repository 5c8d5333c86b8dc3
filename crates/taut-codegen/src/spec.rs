//! What to generate: everything that tells one kernel from another, and nothing else.

use std::fmt;

use taut_catalog::{
    Arguments, Batching, Convention, DataType, Geometry, Helper, HelperRole, Lite, Precision, ProblemType, SideKernel,
    Split,
};

/// The host fixes the workgroup size of the kernels that it launches around a split GEMM.
pub const HELPER_THREADS: u16 = 256;

/// One kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KernelSpec {
    /// The fast GEMM. It needs a tile's span of A and of B to lie within [`KernelSpec::TILE_SPAN_LIMIT_BYTES`].
    Tiled(ProblemType, Geometry),
    /// A slow GEMM that has no limit on sizes or leading dimensions. For rocBLAS its grid is persistent, along the
    /// batch too. For the other hosts it is a [`taut_catalog::DirectGrid`].
    Direct(ProblemType),
    /// Sets D, or the workspace if `into_workspace`, to beta C, ahead of atomic accumulation.
    Scale {
        precision: Precision,
        batching: Batching,
        into_workspace: bool,
    },
    /// Sums slices of the workspace into D, whatever their number. The host launches a thread for every `width`
    /// elements (1 or 2), or more.
    Reduce {
        precision: Precision,
        batching: Batching,
        width: u8,
    },
    /// The same for hipBLASLt and hipSPARSELt, with their epilogue, and a width of up to 4.
    Finish {
        precision: Precision,
        lite: Lite,
        bias: DataType,
        width: u8,
    },
    /// Sums each row of an f32 matrix into a bias. A workgroup takes `rows` of them.
    SumRows {
        bias: DataType,
        rows: u16,
        threads: u16,
    },
    Side(SideKernel),
}

impl KernelSpec {
    /// A tiled kernel reaches A and B by 32-bit offsets from its tile's corner, and marks what it must not touch with
    /// far larger ones. So `leading dimension x (tile extent along it) x element bytes` must be below this.
    pub const TILE_SPAN_LIMIT_BYTES: u64 = 1 << 31;

    /// A matrix of so few columns that all of it lies within 2^32 bytes is reached too, unless it ends in the last so many.
    pub const UNREACHABLE_BYTES: u32 = 1 << 16;

    /// The tile by which rocBLAS counts the direct kernel's workgroups. It has an element for each thread.
    pub const DIRECT_TILE: [u16; 2] = [32, 8];

    pub(crate) fn precision(&self) -> Option<Precision> {
        match *self {
            Self::Tiled(problem, _) | Self::Direct(problem) => Some(problem.precision),
            Self::Scale { precision, .. } | Self::Reduce { precision, .. } | Self::Finish { precision, .. } => {
                Some(precision)
            }
            Self::SumRows { .. } | Self::Side(_) => None,
        }
    }

    /// Threads per workgroup.
    pub fn threads(&self) -> u16 {
        match self {
            Self::Tiled(_, geometry) => geometry.threads,
            Self::Direct(_) => Self::DIRECT_TILE[0] * Self::DIRECT_TILE[1],
            Self::Scale { .. } | Self::Reduce { .. } | Self::Finish { .. } => HELPER_THREADS,
            Self::SumRows { threads, .. } => *threads,
            Self::Side(kernel) => kernel.threads(),
        }
    }

    pub fn arguments(&self, convention: Convention) -> Arguments {
        match *self {
            Self::Tiled(
                ProblemType { precision, lite: Some(lite), .. },
                Geometry { split: Some(Split::STREAM_K), .. },
            ) => Arguments::stream_k(precision, lite),
            Self::Direct(problem) if problem.lite.is_none() => Arguments::persistent_gemm(problem, convention),
            Self::Tiled(problem, _) | Self::Direct(problem) => Arguments::gemm(problem, convention),
            Self::Scale { precision, batching, .. } => Arguments::scale(precision.scalar, batching, convention),
            Self::Reduce { precision, batching, .. } => Arguments::reduce(precision.scalar, batching, convention),
            Self::Finish { precision, lite, .. } => Arguments::finish(precision, lite),
            Self::SumRows { .. } => Arguments::row_sums(),
            Self::Side(kernel) => kernel.arguments(),
        }
    }
}

impl From<&Helper> for KernelSpec {
    fn from(&Helper { precision, batching, role, .. }: &Helper) -> Self {
        match role {
            HelperRole::Scale { into_workspace } => Self::Scale { precision, batching, into_workspace },
            HelperRole::Reduce { width } => Self::Reduce { precision, batching, width },
            HelperRole::Finish { lite, bias, width } => Self::Finish { precision, lite, bias, width },
            HelperRole::SumRows { bias, rows, threads } => Self::SumRows { bias, rows, threads },
        }
    }
}

/// A name that no other spec has, such as `Taut_HHS_TN_128x128x32_t128_mma`. The host asks for
/// its helper kernels by names of its own.
impl fmt::Display for KernelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pointers = |batching| if batching == Batching::Pointers { "_ptr" } else { "" };
        let mut gemm = |ProblemType { precision, a, b, batching, lite }, kind: &dyn fmt::Display| {
            write!(f, "Taut_{precision}_{}{}_{kind}{}", a.letter(), b.letter(), pointers(batching))?;
            lite.map_or(Ok(()), |lite| write!(f, "{lite}"))
        };
        match *self {
            Self::Tiled(problem, geometry) => gemm(problem, &geometry),
            Self::Direct(problem) => gemm(problem, &"direct"),
            Self::Scale { precision, batching, into_workspace } => {
                write!(f, "Taut_{precision}_scale{}{}", if into_workspace { "_ws" } else { "" }, pointers(batching))
            }
            Self::Reduce { precision, batching, width } => {
                write!(f, "Taut_{precision}_reduce_w{width}{}", pointers(batching))
            }
            Self::Finish { precision, lite, bias, width } => {
                write!(f, "Taut_{precision}_finish_{}_w{width}{lite}", bias.letter())
            }
            Self::SumRows { bias, rows, threads } => write!(f, "Taut_sum_rows_{}_{rows}_t{threads}", bias.letter()),
            Self::Side(kernel) => write!(f, "{kernel}"),
        }
    }
}
