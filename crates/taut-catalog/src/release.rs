//! The ROCm releases whose rocBLAS can load what we write, and how they differ.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::Predicate;

/// A release of ROCm, without its patch level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    major: u32,
    minor: u32,
}

/// How a host calls its kernels, and what it reads in a solution. Both changed in the same release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// Up to ROCm 6.0. Every argument is sent whether the kernel needs it or not, offsets are never applied by the
    /// host, each type has one reducing kernel, and a solution has no task predicate.
    Early,
    #[default]
    Current,
}

/// Tensile's source after 7.2 has the catalog and the arguments of 7.2.
const SUPPORTED: [RangeInclusive<Release>; 3] = [
    Release::new(5, 5)..=Release::new(5, 7),
    Release::new(6, 0)..=Release::new(6, 4),
    Release::new(7, 0)..=Release::new(u32::MAX, u32::MAX),
];

/// The GPUs that a catalog can name, with the first release that tells each from the others.
const PROCESSORS: [(Release, &[&str]); 5] = [
    (Release::new(5, 5), &["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx1010", "gfx1011", "gfx1012"]),
    (Release::new(5, 5), &["gfx1030", "gfx1100", "gfx1101", "gfx1102"]),
    (Release::new(5, 7), &["gfx942"]),
    (Release::new(7, 0), &["gfx950", "gfx1151", "gfx1200", "gfx1201"]),
    (Release::new(7, 2), &["gfx1103", "gfx1150"]),
];

/// Debian's rocBLAS 5.5 looks for the files of each of these GPUs under the name before them, and never under their own.
/// The first one's code suits the rest. Source: its patch `0012-expand-isa-compatibility`, and the files that it opens.
const DEBIAN_FAMILIES: [&[&str]; 3] = [
    &["gfx900", "gfx902", "gfx909", "gfx90c"],
    &["gfx1010", "gfx1011", "gfx1012", "gfx1013"],
    &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"],
];

/// The GPUs whose files Debian's rocBLAS 5.5 looks for under the same name as this one's. That name comes first.
pub fn debian_family(gpu: &str) -> Option<&'static [&'static str]> {
    DEBIAN_FAMILIES.into_iter().find(|family| family.contains(&gpu))
}

/// The name under which Debian's rocBLAS 5.5 looks for a GPU's files, if that is not the GPU's own.
pub fn debian_alias(gpu: &str) -> Option<&'static str> {
    debian_family(gpu).map(|family| family[0]).filter(|&alias| alias != gpu)
}

impl Release {
    /// The release of Debian 13 and Ubuntu 24.04, which knows some GPUs by a [`debian_alias`].
    pub const WITH_ALIASES: Self = Release::new(5, 5);

    /// The first release whose hipBLASLt is known to need other catalogs than that of 7.2.
    pub const AFTER_OUR_LITE: Self = Release::new(7, 13);

    /// The releases whose real rocBLAS the conformance suite runs, newest first.
    pub const TESTED: [Self; 3] = [Release::new(7, 2), Release::new(6, 4), Release::new(5, 5)];

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// Any release, supported or not. Takes `7.2`, `7.2.4` and the name of an installation's folder, `rocm-7.2.4`.
    pub fn named(text: &str) -> Result<Self, UnknownRelease> {
        let text = text.trim().to_ascii_lowercase();
        let numbers: Result<Vec<u32>, _> = text.trim_start_matches("rocm-").split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major, minor] | &[major, minor, _]) => Ok(Self::new(major, minor)),
            _ => Err(UnknownRelease::Malformed),
        }
    }

    pub fn is_supported(self) -> bool {
        SUPPORTED.iter().any(|range| range.contains(&self))
    }

    pub fn convention(self) -> Convention {
        if self < Self::new(6, 1) { Convention::Early } else { Convention::Current }
    }

    /// Whether its HIP reads compressed bundles.
    pub fn inflates_bundles(self) -> bool {
        self >= Self::new(6, 2)
    }

    /// The code object versions that its loader takes, of those that we write.
    pub fn code_object_versions(self) -> RangeInclusive<u8> {
        4..=if self < Self::new(6, 2) { 5 } else { 6 }
    }

    pub fn usual_code_object_version(self) -> u8 {
        if self.convention() == Convention::Early { 4 } else { 5 }
    }

    /// Whether its hipBLASLt and hipSPARSELt read our catalogs. Earlier and later ones demand other keys.
    pub fn reads_our_lite(self) -> bool {
        (Self::new(7, 1)..=Self::new(7, 2)).contains(&self)
    }

    /// Whether its rocBLAS can ask for int8 packed in fours.
    pub fn packs_int8(self) -> bool {
        self.major < 6
    }

    /// Whether its rocBLAS can parse and test this predicate. One that it cannot parse costs the whole catalog.
    pub fn knows(self, predicate: &Predicate) -> bool {
        use Predicate::*;
        match predicate {
            And { value } | Or { value } => value.iter().all(|part| self.knows(part)),
            Not { value } | Gpu { value } => self.knows(value),
            Fp16AltImplRound | ExperimentalGrid | ExperimentalDTree => self >= Self::new(5, 6),
            F32XdlMathOp { .. } | StochasticRounding { .. } => self >= Self::new(5, 7),
            TypesEqual { value } if value.iter().any(|name| name.ends_with("Float8")) => self >= Self::new(5, 7),
            AIGreaterThanEqual { .. } | AILessThanEqual { .. } | IsAPU { .. } => self >= Self::new(6, 1),
            Processor { value } => PROCESSORS.iter().any(|(first, names)| self >= *first && names.contains(&&**value)),
            _ => true,
        }
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::TESTED[0]
    }
}

/// Text that names no supported release.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownRelease {
    #[error("expected a ROCm release, such as 6.4 or 7.2.4")]
    Malformed,
    #[error("Taut builds for ROCm 5.5 to 5.7, 6.0 to 6.4, and 7.0 or later")]
    Unsupported,
}

impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        Some(Self::named(text)?).filter(|named| named.is_supported()).ok_or(UnknownRelease::Unsupported)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl Serialize for Release {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_read_as_people_write_them() {
        assert_eq!("7.2.4".parse(), Ok(Release::new(7, 2)));
        assert_eq!("ROCm-5.5".parse(), Ok(Release::new(5, 5)));
        assert_eq!("7.10".parse(), Ok(Release::new(7, 10)));
        assert_eq!("5.4.3".parse::<Release>(), Err(UnknownRelease::Unsupported));
        assert_eq!("6.5".parse::<Release>(), Err(UnknownRelease::Unsupported));
        assert_eq!("7".parse::<Release>(), Err(UnknownRelease::Malformed));
    }

    #[test]
    fn a_release_knows_a_predicate_only_if_it_knows_every_part() {
        let on_an_apu =
            Predicate::all([Predicate::True, Predicate::Gpu { value: Predicate::IsAPU { value: 1 }.into() }]);
        assert_eq!([(6, 0), (6, 1)].map(|(major, minor)| Release::new(major, minor).knows(&on_an_apu)), [false, true]);
    }
}
