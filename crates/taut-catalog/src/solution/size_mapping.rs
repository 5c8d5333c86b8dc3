//! A solution's `sizeMapping`, and how one of our launches is put in its terms.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{Accumulation, LiteMapping, ProblemType, Sizes, Split};

/// What the host must know to work out a kernel's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Rows and columns of D per workgroup.
    pub tile: [u16; 2],
    pub depth: u16,
    pub threads: u16,
    pub split: Option<Split>,
    /// If not 0, the grid is one row of at most this many workgroups per multiprocessor, for the whole batch.
    pub persistent_groups: u16,
}

/// What the host works out the grid and the last arguments from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SizeMapping {
    pub work_group: [u16; 3],
    pub thread_tile: [u16; 2],
    pub macro_tile: [u16; 3],
    pub depth_u: u16,
    pub stagger_u: u16,
    pub stagger_stride_shift: u16,
    /// -1 leaves it to the host.
    pub global_split_u: i16,
    pub work_group_mapping: i16,
    #[serde(flatten)]
    pub persistence: Option<Persistence>,
    pub source_kernel: bool,
    pub global_accumulation: u8,
    pub workspace_size_per_elem_c: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stream_k: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub preload_kernargs: u32,
    /// With 1, the rows of all batches are counted together.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pack_batch_dims: u32,
    #[serde(flatten)]
    pub lite: Option<LiteMapping>,
}

/// Only Tensile has this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Persistence {
    /// Workgroups for each multiprocessor, if not 0. With -1 the host chooses.
    #[serde(rename = "persistentKernel")]
    pub groups: i32,
    #[serde(rename = "persistentKernelAlongBatch")]
    pub along_batch: bool,
}

impl SizeMapping {
    /// The workgroups that share K, unless the host chooses.
    pub fn ways(&self) -> u32 {
        self.global_split_u.max(1).unsigned_abs().into()
    }

    /// Along a grid's x, y and z, before any split of K.
    pub fn tiles(&self, [m, n, batch, _]: Sizes) -> [u32; 3] {
        let [tile_m, tile_n, _] = self.macro_tile.map(|side| u32::from(side.max(1)));
        let (packed, apart) = if self.pack_batch_dims == 1 { (batch, 1) } else { (1, batch) };
        let down = (u64::from(m) * u64::from(packed)).div_ceil(tile_m.into());
        [down.try_into().unwrap_or(u32::MAX), n.div_ceil(tile_n), apart]
    }

    pub fn persistent(&self) -> Persistence {
        self.persistence.unwrap_or_default()
    }

    /// The constants here make the host send exactly the buffers that [`crate::Arguments`] describes.
    pub(super) fn new(problem: ProblemType, launch: Launch) -> Self {
        let (global_accumulation, workspace_slices) = match launch.split {
            // Each workgroup may have a part of two tiles.
            Some(Split::STREAM_K) => (4, 2),
            // The caller may ask for a split, and the host multiplies by the ways.
            _ if problem.lite.is_some() => (2, 1),
            None | Some(Split { accumulation: Accumulation::AtomicInD, .. }) => (0, 0),
            Some(Split { accumulation: Accumulation::AtomicInWorkspace, .. }) => (1, 1),
            Some(Split { accumulation: Accumulation::Slices, ways }) => (2, u32::from(ways)),
        };
        let persistence =
            Persistence { groups: launch.persistent_groups.into(), along_batch: launch.persistent_groups > 0 };
        Self {
            work_group: [launch.threads, 1, 1],
            thread_tile: [1, 1],
            macro_tile: [launch.tile[0], launch.tile[1], 1],
            depth_u: launch.depth,
            stagger_u: 0,
            stagger_stride_shift: 0,
            global_split_u: launch
                .split
                .map_or(1, |split| if split == Split::HOSTS_CHOICE { -1 } else { split.ways.cast_signed() }),
            work_group_mapping: 1,
            persistence: problem.lite.is_none().then_some(persistence),
            source_kernel: false,
            global_accumulation,
            workspace_size_per_elem_c: workspace_slices * problem.precision.sum().bytes(),
            stream_k: if launch.split == Some(Split::STREAM_K) { 3 } else { 0 },
            preload_kernargs: 0,
            pack_batch_dims: 0,
            lite: problem.lite.map(|lite| LiteMapping::new(problem.precision, lite, launch)),
        }
    }
}
