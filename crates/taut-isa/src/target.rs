//! What each GPU is and can do. Code elsewhere asks these rows, never a target's name.

mod caps;
mod family;
mod find;
mod id;
mod rows;

pub use caps::{Agprs, Caps, DeviceScope, Fp8Format, MatrixUnit, WaitCounters, WorkgroupIds};
pub(crate) use family::FAMILIES;
pub use family::{Family, Generation};
pub use find::UnknownTarget;
pub use id::{Mode, TargetId};

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::WaveSize;

/// Something that only some targets of a family have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// A mode in which a memory access that faults is tried again.
    Xnack,
    /// A mode in which registers have error correction, so that a load of half a register zeroes the other half.
    Sramecc,
    /// Unfused multiply-add: `v_mad_f32` and its short forms.
    Mad,
    /// `v_mad_mix`, whose opcodes went to `v_fma_mix`.
    MadMix,
    /// The short form of `v_mul_legacy_f32` on gfx9, whose opcode went to `v_fmac_f64`.
    LegacyMul,
    /// `v_fma_mix`.
    FmaMix,
    /// `v_fmac_f32` and `v_xnor_b32`.
    Fmac,
    /// Dot products with three sources.
    Dot,
    /// Dot products that accumulate in place.
    Dotc,
    /// Accumulation registers and MFMA.
    Mfma,
    /// The instructions that CDNA2 added, such as packed f32 and f64 matrices (`gfx90a-insts`).
    Cdna2,
    /// MFMA on f32 inputs of reduced precision.
    Xf32,
    /// The 8-bit floats of CDNA3 and CDNA4. Their generic target has none, since their formats differ.
    Fp8,
    /// The instructions that CDNA4 added (`gfx950-insts`).
    Cdna4,
    /// The instructions that RDNA2 added, and the counter `hold_cnt` (`gfx10-3-insts`).
    Rdna2,
    /// Floating-point instructions in the scalar unit.
    ScalarFloat,
}

/// Hardware faults that code must work around. Each is one that LLVM works around for the same target, by the
/// feature, function or pass that is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errata {
    /// A transcendental's result can be read stale by one of the next few vector instructions
    /// (`valu-trans-use-hazard`).
    pub transcendental_use: bool,
    /// `v_mad_u64_u32` is wrong if its destination overlaps a factor (`mad-intra-fwd-bug`).
    pub mad_64_overlap: bool,
    /// A WMMA reads a stale A or B if the WMMA just before wrote it (`GCNHazardRecognizer::fixWMMAHazards`).
    pub matrix_operand_use: bool,
    /// Once a vector instruction has read an SGPR pair, later writes to the pair can be missed
    /// (`AMDGPUWaitSGPRHazards`).
    pub sgpr_pair_rewrite: bool,
    /// A wave32 kernel starts wrongly unless its user and system SGPRs total 16 (`user-sgpr-init16-bug`).
    pub initial_sgprs_16: bool,
    /// `v_cvt_f32_fp8` and `v_cvt_f32_bf8` are reliable only in their SDWA form (`cvt-fp8-vop1-bug`).
    pub fp8_conversion: bool,
    /// A dual-issue pair can read a stale source if its halves' first sources, or their second ones, are VGPRs of the
    /// same parity. LLVM has avoided such pairs only since llvm-project 220348, which is later than LLVM 22.
    pub dual_source_parity: bool,
    /// `v_permlane*` goes wrong straight after a `v_cmpx` (`vcmpx-permlane-hazard`).
    pub permute_after_compare: bool,
    /// `s_trap 2`, with which a kernel aborts, can do nothing (`priv-enabled-trap2-nop-bug`).
    pub ignored_trap: bool,
    /// The faults of RDNA1, which come together: an SGPR rewritten while a memory instruction still reads it
    /// (`vmem-to-scalar-write-hazard`, `smem-to-vector-write-hazard`), `v_cmpx` after a scalar read of EXEC
    /// (`vcmpx-exec-war-hazard`), LDS and memory accesses either side of a branch (`lds-branch-vmem-war-hazard`), and a
    /// branch offset of 0x3f (`offset-3f-bug`).
    pub rdna1: bool,
}

/// One GPU architecture, or a generic target: what several architectures have in common.
#[derive(Debug)]
pub struct Target {
    pub family: Family,
    /// A generic target has that of its oldest member, and the capabilities that go with it.
    pub generation: Generation,
    pub caps: Caps,
    /// The name that ROCm and LLVM use, such as `gfx1201`.
    pub name: &'static str,
    /// The generic target whose code this one loads besides its own.
    pub generic: Option<&'static Target>,
    /// The processor's number in the low byte of an ELF header's flags.
    pub elf_machine: u8,
    /// Compute units of the largest product; 0 for a generic target. HIP reports half as many on RDNA, where it
    /// counts pairs.
    pub compute_units: u16,
    /// Vector registers in one SIMD, each as wide as [`Target::wave_size`].
    pub vgprs_per_simd: u16,
    /// The most LDS that one workgroup can have.
    pub lds_bytes: u32,
    /// Whether the GPU is part of a processor, and shares its memory.
    pub is_integrated: bool,
    pub errata: Errata,
    features: u32,
}

/// No two targets have the same name.
impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Target {}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// Targets sort by family, oldest first, and then by name.
impl Ord for Target {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.family as u8, self.name).cmp(&(other.family as u8, other.name))
    }
}

impl PartialOrd for Target {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Target {
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features >> feature as u32 & 1 != 0
    }

    /// Whether every instruction of `other` is here too, in the same encoding.
    pub fn has_instructions_of(&self, other: &Target) -> bool {
        self.family == other.family && other.features_beyond(self) == 0
    }

    /// Whether both are GPUs that differ in no more than their names, their numbers of compute units and their memory.
    pub fn has_compute_units_of(&self, other: &Target) -> bool {
        let design = |target: &Target| {
            #[rustfmt::skip]
            let Target {
                family, generation, caps, vgprs_per_simd, lds_bytes, errata, features,
                name: _, generic: _, elf_machine: _, compute_units: _, is_integrated: _,
            } = *target;
            (family, generation, caps, vgprs_per_simd, lds_bytes, errata, features)
        };
        design(self) == design(other) && !self.is_generic() && !other.is_generic()
    }

    /// How many features it has that `other` lacks.
    pub fn features_beyond(&self, other: &Target) -> u32 {
        (self.features & !other.features).count_ones()
    }

    /// The narrowest wave. RDNA also runs wave64.
    #[inline]
    pub fn wave_size(&self) -> WaveSize {
        if self.family.is_gcn() { WaveSize::Wave64 } else { WaveSize::Wave32 }
    }

    /// The compute units that HIP counts as one multiprocessor.
    pub fn units_per_multiprocessor(&self) -> u32 {
        if self.caps.has_wgps { 2 } else { 1 }
    }

    /// Whether there are matrix instructions: WMMA or MFMA.
    pub fn has_matrix_unit(&self) -> bool {
        self.caps.matrix_unit != MatrixUnit::Absent
    }

    /// Whether two vector instructions can issue as one (VOPD).
    #[inline]
    pub fn has_dual_issue(&self) -> bool {
        self.family.is_at_least(Family::Gfx11)
    }

    /// The most workgroups along a grid's y or z that a kernel can tell apart, where that is limited.
    pub fn grid_yz_limit(&self) -> Option<u32> {
        (self.caps.workgroup_ids == WorkgroupIds::Ttmps).then_some(1 << 16)
    }
}
