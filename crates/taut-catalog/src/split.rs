//! Splitting K across workgroups.

/// How workgroups that share a tile of D bring their sums together. The host launches the helper kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Accumulation {
    /// A scaling kernel sets D to beta C, then each workgroup adds to D atomically.
    AtomicInD,
    /// The same in the workspace, which a reducing kernel then converts into D.
    AtomicInWorkspace,
    /// Each workgroup fills its own slice of the workspace; a reducing kernel adds them and applies alpha and beta.
    Slices,
}

/// K is shared among `ways` workgroups, at least two, or as the constants say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Split {
    pub ways: u16,
    pub accumulation: Accumulation,
}

impl Split {
    /// hipBLASLt splits as far as fills the GPU.
    pub const HOSTS_CHOICE: Self = Self { ways: 0, accumulation: Accumulation::Slices };
    /// hipBLASLt chooses a grid, whose workgroups share the steps of all tiles evenly.
    pub const STREAM_K: Self = Self { ways: 1, accumulation: Accumulation::Slices };

    /// Whether hipBLASLt and hipSPARSELt can launch Stream-K on a GPU. They choose its grid by a model of the GPU, and
    /// hipBLASLt 7.2 crashes on one that it has no model of.
    pub fn has_stream_k(architecture: &str) -> bool {
        matches!(architecture, "gfx90a" | "gfx942" | "gfx950" | "gfx1100" | "gfx1151" | "gfx1201")
    }
}
