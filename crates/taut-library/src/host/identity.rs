//! Which library a file is, and of which release. Its name is no guide: bundlers rename it, and a DLL's has no version.
//!
//! The library is told by a function that it exports, and the version by what its version function would return. One
//! version may span several releases, so the keys of a catalog that the library has among its strings count too.

use serde::Serialize;
use taut_catalog::{Convention, Release, debian_alias};
use taut_object::HostImage;

use crate::Kind;
use crate::schema::TELLING_KEYS;

/// How much of a version function is searched. Each is a few instructions.
const FUNCTION_BYTES: usize = 96;

type Rocm = (u32, u32);

/// Every host reads this key, so one that lacks the string shows nothing by lacking others.
const ANY_KEY: &str = "problemPredicate";
/// rocBLAS reads it from ROCm 6.1 on.
const CURRENT_KEY: &str = "taskPredicate";
/// The last key to join the catalogs of hipBLASLt and hipSPARSELt that we write.
const OUR_LITE_KEY: &str = "nonTemporalA";
const FIRST_WITH_OUR_LITE_KEY: Release = Release::new(7, 1);
/// A key that only a hipBLASLt or hipSPARSELt reads which is too late for our catalogs.
pub const LATER_LITE_KEY: &str = "computeInputTypeA";
/// Where Debian's rocBLAS 5.5 has its kernels.
const DEBIAN_FOLDER: &str = "/rocblas/2.47.0/library";

/// Versions and the first ROCm release that shipped each. Those of 5.5, 6.4 and 7.2 were seen in real files, and those
/// after 7.2 are from AMD's changelogs and issues.
const ROCBLAS: &[(&str, Rocm)] = &[
    ("2.46", (5, 4)),
    ("2.47", (5, 5)),
    ("3.0", (5, 6)),
    ("3.1", (5, 7)),
    ("4.0", (6, 0)),
    ("4.1", (6, 1)),
    ("4.2", (6, 2)),
    ("4.3", (6, 3)),
    ("4.4", (6, 4)),
    ("5.0", (7, 0)),
    ("5.1", (7, 1)),
    ("5.2", (7, 2)),
    ("5.4", (7, 13)),
    ("5.5", (7, 14)),
    ("5.6", (10, 0)),
    ("5.7", (10, 1)),
];
const HIPBLASLT: &[(&str, Rocm)] = &[
    ("0.6", (6, 0)),
    ("0.7", (6, 1)),
    ("0.8", (6, 2)),
    ("0.10", (6, 3)),
    ("0.12", (6, 4)),
    ("1.0", (7, 0)),
    ("1.1", (7, 1)),
    ("1.2", (7, 2)),
    ("1.3", (7, 13)),
    ("1.4", (7, 14)),
    ("1.5", (10, 1)),
];
const HIPSPARSELT: &[(&str, Rocm)] =
    &[("0.2.2", (6, 3)), ("0.2.3", (6, 4)), ("0.2.4", (7, 0)), ("0.2.5", (7, 1)), ("0.2.6", (7, 2))];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Identity {
    /// `None` for any other library or program.
    pub kind: Option<Kind>,
    /// The library's own, as far as it tells releases apart: `5.2`.
    pub version: Option<String>,
    /// The ROCm release with that version, if we know it.
    pub rocm: Option<Release>,
    /// Those of the strings above that it has.
    #[serde(skip)]
    strings: Vec<&'static str>,
}

/// The first release that shipped a library of this version, such as `5.2.0`, if we know it.
pub fn release_of_version(kind: Kind, version: &str) -> Option<Release> {
    let releases = match kind {
        Kind::Rocblas => ROCBLAS,
        Kind::Hipblaslt => HIPBLASLT,
        Kind::Hipsparselt => HIPSPARSELT,
    };
    let is_it = |known: &str| version.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    releases.iter().find(|(known, _)| is_it(known)).map(|&(_, (major, minor))| Release::new(major, minor))
}

impl Kind {
    /// Whether two releases of this library take the same kernels of ours, or are both too early or both too late for any.
    pub fn is_alike_in(self, one: Release, other: Release) -> bool {
        let class = |release: Release| match self {
            Self::Rocblas => (release.is_supported(), release.convention() == Convention::Current),
            Self::Hipblaslt | Self::Hipsparselt => (release.reads_our_lite(), release >= FIRST_WITH_OUR_LITE_KEY),
        };
        class(one) == class(other)
    }
}

impl Identity {
    /// The release whose catalogs it reads, if its version or its strings tell.
    pub fn release(&self) -> Option<Release> {
        self.rocm.max(self.names(LATER_LITE_KEY).then_some(Release::AFTER_OUR_LITE))
    }

    /// Whether nothing in the file speaks against giving it the kernels of this release.
    pub fn may_be_of(&self, release: Release) -> bool {
        match (self.kind, self.release()) {
            (Some(kind), Some(own)) => kind.is_alike_in(own, release),
            _ if !self.names(ANY_KEY) => true,
            (Some(Kind::Rocblas), None) => self.names(CURRENT_KEY) == (release.convention() == Convention::Current),
            _ => self.names(OUR_LITE_KEY) == (release >= FIRST_WITH_OUR_LITE_KEY),
        }
    }

    /// Whether it may know predicates and types that we do not, as its version is unknown or it is later than that says.
    pub fn is_uncharted(&self) -> bool {
        self.release().is_none() || TELLING_KEYS.iter().any(|key| self.names(key))
    }

    /// The name under which it looks for a GPU's files, if that is not the GPU's own.
    pub fn alias_of(&self, gpu: &str) -> Option<&'static str> {
        debian_alias(gpu).filter(|_| self.names(DEBIAN_FOLDER))
    }

    pub(crate) fn names(&self, string: &str) -> bool {
        self.strings.contains(&string)
    }

    pub(super) fn of(image: &HostImage) -> Self {
        Kind::ALL.into_iter().find_map(|kind| Self::if_kind(kind, image)).unwrap_or_default()
    }

    fn if_kind(kind: Kind, image: &HostImage) -> Option<Self> {
        let function = |name| image.export(name).map(|code| &code[..code.len().min(FUNCTION_BYTES)]);
        let version = match kind {
            Kind::Rocblas => {
                // A short string is stored from the instructions themselves, and a longer one copied from a constant.
                let code = function("rocblas_get_version_string")?;
                spelt_in_code(code).or_else(|| spelt_in_constants(image.constants()))
            }
            Kind::Hipblaslt => {
                let version = stored_number(function("hipblasLtGetVersion")?);
                version.map(|[major, minor, _]| format!("{major}.{minor}"))
            }
            Kind::Hipsparselt => {
                let version = stored_number(function("hipsparseLtGetVersion")?);
                version.map(|[major, minor, patch]| format!("{major}.{minor}.{patch}"))
            }
        };
        let rocm = version.as_deref().and_then(|version| release_of_version(kind, version));
        let sought = [&[ANY_KEY, CURRENT_KEY, OUR_LITE_KEY, LATER_LITE_KEY, DEBIAN_FOLDER][..], &TELLING_KEYS].concat();
        let find = |text: &[u8]| sought.iter().copied().find(|string| string.as_bytes() == text);
        let strings = image.constants().split(|&byte| byte == 0).filter_map(find).collect();
        Some(Self { kind: Some(kind), version, rocm, strings })
    }
}

/// The first two parts of text such as `5.2.0.`, which has at least `dots` dots and only digits before them.
fn major_and_minor(text: &[u8], dots: usize) -> Option<String> {
    let parts: Vec<_> = text.splitn(dots + 1, |&byte| byte == b'.').collect();
    let is_number = |part: &&[u8]| (1..=2).contains(&part.len()) && part.iter().all(u8::is_ascii_digit);
    let is_version = parts.len() > dots && parts[..dots].iter().all(is_number) && parts[0].len() == 1;
    is_version.then(|| String::from_utf8_lossy(&parts[..2].join(&b'.')).into())
}

/// The string is stored in overlapping pieces, the one with its start last.
fn spelt_in_code(code: &[u8]) -> Option<String> {
    let starts = (1..code.len()).rev().filter(|&at| !matches!(code[at - 1], b'.' | b'0'..=b'9'));
    starts.filter(|&at| code[at].is_ascii_digit()).find_map(|at| major_and_minor(&code[at..], 2))
}

/// The fourth part is a commit's hash, or nothing.
fn spelt_in_constants(constants: &[u8]) -> Option<String> {
    let strings = constants.split(|&byte| byte == 0).filter(|text| text.get(1) == Some(&b'.'));
    strings.filter(|text| text[0] >= b'2').find_map(|text| major_and_minor(text, 3))
}

/// Reads `mov dword [second argument], number`, with that argument in `rsi` on Linux and `rdx` on Windows.
fn stored_number(code: &[u8]) -> Option<[u32; 3]> {
    let number = code.windows(6).find_map(|bytes| match *bytes {
        [0xc7, 0x06 | 0x02, a, b, c, 0] => Some(u32::from_le_bytes([a, b, c, 0])),
        _ => None,
    })?;
    Some([number / 100_000, number / 100 % 1000, number % 100])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_however_the_compiler_stored_it() {
        assert_eq!(spelt_in_code(b"\xc7\x47\x03.0.\0\xc7\x075.2.\x31\xc0\xc3").as_deref(), Some("5.2"));
        assert_eq!(spelt_in_code(b"\x48\xb8.47.0.a\0\x48\xb82.47.0.a\x48\x89").as_deref(), Some("2.47"));
        assert_eq!(spelt_in_code(b"\x0f\x10\x05\x01\x02\x03\0\xc3"), None);
        assert_eq!(spelt_in_constants(b"1.0\x005.2.1\x004.3.0.8ebd6c11-dirty\0").as_deref(), Some("4.3"));
        assert_eq!(stored_number(b"\x48\x85\xc9\x74\x09\xc7\x02\x6a\x87\x01\x00"), Some([1, 2, 2]));
    }
}
