//! Moves a finished kernel between GPUs of one design, which is far cheaper than to generate it again.
//!
//! Of a GPU's size, a kernel knows only the width of its workgroup mapping's band.

use taut_gemm::KernelSpec;
use taut_isa::Target;

use crate::kernel::Kernel;
use crate::kernels::tiled::{band_width, with_band_width};

impl Kernel {
    /// What [`generate`](crate::generate) gives for `target`, if this is what it gave for a GPU of which
    /// [`Target::has_compute_units_of`] holds.
    pub fn moved_to(mut self, spec: &KernelSpec, target: &Target) -> Self {
        if let KernelSpec::Tiled(_, geometry) = spec {
            let width = band_width([geometry.m, geometry.n].map(u32::from), target);
            for &at in &self.band_words {
                self.code[at] = with_band_width(self.code[at], width, target);
            }
        }
        self
    }
}
