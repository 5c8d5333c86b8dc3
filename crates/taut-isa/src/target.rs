//! What each GPU is and can do. Code elsewhere asks these rows, never a target's name.

/// Targets that share instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    /// RDNA2.
    Gfx10,
    /// RDNA3 and RDNA3.5.
    Gfx11,
    /// RDNA4.
    Gfx12,
}

impl Family {
    /// The name and ELF number of the generic target, whose code every member of the family loads.
    pub fn generic_target(self) -> (&'static str, u8) {
        match self {
            Self::Gfx10 => ("gfx10-3-generic", 0x53),
            Self::Gfx11 => ("gfx11-generic", 0x54),
            Self::Gfx12 => ("gfx12-generic", 0x59),
        }
    }
}

/// Hardware faults that code must work around. Each is one that LLVM works around for the same target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errata {
    /// A transcendental's result can be read stale by one of the next few vector instructions.
    pub transcendental_use: bool,
    /// `v_mad_u64_u32` is wrong if its destination overlaps a factor.
    pub mad_64_overlap: bool,
    /// A matrix instruction reads a stale A or B if the matrix instruction just before wrote it.
    pub matrix_operand_use: bool,
    /// Once a vector instruction has read an SGPR pair, later writes to the pair can be missed.
    pub sgpr_pair_rewrite: bool,
    /// A wave32 kernel starts wrongly unless its user and system SGPRs total 16.
    pub initial_sgprs_16: bool,
}

const NO_ERRATA: Errata = Errata {
    transcendental_use: false,
    mad_64_overlap: false,
    matrix_operand_use: false,
    sgpr_pair_rewrite: false,
    initial_sgprs_16: false,
};
const GFX115X: Errata = Errata { matrix_operand_use: true, ..NO_ERRATA };
const GFX110X: Errata = Errata { transcendental_use: true, mad_64_overlap: true, ..GFX115X };
const GFX1100: Errata = Errata { initial_sgprs_16: true, ..GFX110X };
const GFX120X: Errata = Errata { matrix_operand_use: true, sgpr_pair_rewrite: true, ..NO_ERRATA };

/// One GPU architecture.
#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    /// The name that ROCm and LLVM use, such as `gfx1201`.
    pub name: &'static str,
    pub family: Family,
    /// The processor's number in the low byte of an ELF header's flags.
    pub elf_machine: u8,
    /// Compute units of the largest product. HIP reports half as many on RDNA, where it counts pairs.
    pub compute_units: u16,
    /// Wave32 vector registers in one SIMD.
    pub vgprs_per_simd: u16,
    /// The most LDS that one workgroup can have.
    pub lds_bytes: u32,
    /// Whether the scalar unit has floating-point instructions.
    pub scalar_float: bool,
    pub errata: Errata,
}

const fn rdna(
    name: &'static str,
    family: Family,
    elf_machine: u8,
    compute_units: u16,
    vgprs_per_simd: u16,
    errata: Errata,
) -> Target {
    let (lds_bytes, scalar_float) = (64 << 10, matches!(family, Family::Gfx12));
    Target { name, family, elf_machine, compute_units, vgprs_per_simd, lds_bytes, scalar_float, errata }
}

/// RDNA3.5 keeps the encodings of RDNA3 and gains scalar floating point.
const fn rdna35(name: &'static str, elf_machine: u8, compute_units: u16, vgprs: u16) -> Target {
    Target { scalar_float: true, ..rdna(name, Family::Gfx11, elf_machine, compute_units, vgprs, GFX115X) }
}

static TARGETS: [Target; 17] = {
    use Family::*;
    [
        rdna("gfx1030", Gfx10, 0x36, 80, 1024, NO_ERRATA), // RX 6800, 6900, 6950
        rdna("gfx1031", Gfx10, 0x37, 40, 1024, NO_ERRATA), // RX 6700, 6750
        rdna("gfx1032", Gfx10, 0x38, 32, 1024, NO_ERRATA), // RX 6600, 6650
        rdna("gfx1033", Gfx10, 0x39, 8, 1024, NO_ERRATA),  // Steam Deck
        rdna("gfx1034", Gfx10, 0x3e, 16, 1024, NO_ERRATA), // RX 6400, 6500
        rdna("gfx1035", Gfx10, 0x3d, 12, 1024, NO_ERRATA), // Radeon 680M
        rdna("gfx1036", Gfx10, 0x45, 2, 1024, NO_ERRATA),  // desktop Ryzen graphics
        rdna("gfx1100", Gfx11, 0x41, 96, 1536, GFX1100),   // RX 7900
        rdna("gfx1101", Gfx11, 0x46, 60, 1536, GFX110X),   // RX 7700, 7800
        rdna("gfx1102", Gfx11, 0x47, 32, 1024, GFX1100),   // RX 7600
        rdna("gfx1103", Gfx11, 0x44, 12, 1024, GFX110X),   // Radeon 760M, 780M
        rdna35("gfx1150", 0x43, 16, 1024),                 // Radeon 880M, 890M
        rdna35("gfx1151", 0x4a, 40, 1536),                 // Radeon 8050S, 8060S
        rdna35("gfx1152", 0x55, 8, 1024),                  // Radeon 860M
        rdna35("gfx1153", 0x58, 4, 1024),                  // Radeon 820M
        rdna("gfx1200", Gfx12, 0x48, 32, 1536, GFX120X),   // RX 9060
        rdna("gfx1201", Gfx12, 0x4e, 64, 1536, GFX120X),   // RX 9070
    ]
};

/// A name that is no known target.
#[derive(Debug, thiserror::Error)]
#[error("unknown target `{name}`; the nearest known ones are {}", nearest.join(", "))]
pub struct UnknownTarget {
    pub name: String,
    pub nearest: Vec<&'static str>,
}

impl Target {
    /// Every target, in order of name.
    pub fn all() -> &'static [Target] {
        &TARGETS
    }

    /// Finds a target by its name in any letter case.
    pub fn named(name: &str) -> Result<&'static Target, UnknownTarget> {
        let lower = name.to_ascii_lowercase();
        TARGETS.iter().find(|target| target.name == lower).ok_or_else(|| {
            let mut nearest: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
            let distance = |known: &str| strsim::damerau_levenshtein(known, &lower);
            let shared_prefix = |known: &str| known.bytes().zip(lower.bytes()).take_while(|(a, b)| a == b).count();
            nearest.sort_by_key(|known| (distance(known), std::cmp::Reverse(shared_prefix(known))));
            nearest.truncate(4);
            UnknownTarget { name: name.to_owned(), nearest }
        })
    }

    /// Whether there are WMMA matrix instructions.
    pub fn has_matrix_unit(&self) -> bool {
        self.family >= Family::Gfx11
    }

    /// Whether two vector instructions can issue as one (VOPD).
    pub fn has_dual_issue(&self) -> bool {
        self.family >= Family::Gfx11
    }

    /// The most workgroups along a grid's y or z that a kernel can tell apart, where that is limited.
    pub fn grid_yz_limit(&self) -> Option<u32> {
        (self.family == Family::Gfx12).then_some(1 << 16)
    }
}
