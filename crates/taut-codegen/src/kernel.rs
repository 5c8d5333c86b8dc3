//! What generation gives: a finished kernel, or the reason that there is none.

/// A finished kernel. It runs in the target's narrowest waves, and starts with the argument buffer's address in
/// `s[0:1]`, all three workgroup ids enabled, and the thread's x id in `v0`. It uses no scratch memory, keeps denormals,
/// and is right in either xnack or sramecc mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub code: Vec<u32>,
    pub vgprs: u16,
    /// Accumulation registers.
    pub agprs: u16,
    pub sgprs: u16,
    /// The count to declare; the workgroup ids follow them.
    pub user_sgprs: u8,
    pub lds_bytes: u32,
    /// A workgroup keeps to one compute unit, and does not spread over a pair.
    pub cu_mode: bool,
    /// The words of the code that hold the width of the workgroup mapping's band.
    pub(crate) band_words: Vec<usize>,
}

/// Why a spec has no kernel on a target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it needs {needed} {resource}, and there are {available}")]
    Resource { resource: &'static str, needed: u32, available: u32 },
    #[error("{0}")]
    Shape(&'static str),
}
