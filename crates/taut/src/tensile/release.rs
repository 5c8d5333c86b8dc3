//! Finds the release of the host that is being built. Tensile has no flag for it, as each serves only its own.

use std::path::Path;
use std::{env, fs};

use taut_catalog::Release;
use taut_library::Kind;

use super::flags::Flags;

const VARIABLE: &str = "TAUT_ROCM";

/// The minor versions of Tensile 4, and the first release of each.
const TENSILE_VERSIONS: [(u32, Release); 11] = [
    (36, Release::new(5, 5)),
    (37, Release::new(5, 6)),
    (38, Release::new(5, 7)),
    (39, Release::new(6, 0)),
    (40, Release::new(6, 1)),
    (41, Release::new(6, 2)),
    (42, Release::new(6, 3)),
    (43, Release::new(6, 4)),
    (44, Release::new(7, 0)),
    (45, Release::new(7, 2)),
    (46, Release::new(7, 3)),
];

/// The guess for flags of ROCm 5.5 to 6.2. A later host refuses its catalogs, whereas an earlier host would accept a later
/// library, and hand its kernels the wrong arguments.
const OLD_GUESS: Release = Release::new(5, 7);
const FIRST_WITH_NEW_FLAGS: Release = Release::new(6, 3);

/// The release, if anything tells it.
pub fn told(flags: &Flags) -> Result<Option<Release>, String> {
    let from_variable = || {
        let text = env::var(VARIABLE).ok().filter(|text| !text.is_empty())?;
        Some(text.parse().map_err(|error| format!("{VARIABLE} is `{}`: {error}", text.escape_debug())))
    };
    let suits_flags = |release: &Release| !flags.are_before_rocm_63() || *release < FIRST_WITH_NEW_FLAGS;
    let found = || of_source_above(&flags.logic).filter(suits_flags).or_else(|| installed().filter(suits_flags));
    Ok(flags.rocm.map(Ok).or_else(from_variable).transpose()?.or_else(found))
}

/// The release where nothing tells it, and a warning if the flags leave room for doubt.
pub fn guess(flags: &Flags, host: Kind) -> (Release, Option<String>) {
    if !flags.are_before_rocm_63() {
        return (Release::default(), None);
    } else if host != Kind::Rocblas {
        let doubt =
            format!("the flags are those of an older {host}, but only that of ROCm 7.1 or 7.2 can load the result");
        return (Release::default(), Some(doubt));
    }
    let doubt = format!(
        "the flags are those of ROCm 5.5 to 6.2, and {OLD_GUESS} is assumed; rocBLAS of ROCm 6.1 or 6.2 cannot load the \
         result, so set {VARIABLE} to the release"
    );
    (OLD_GUESS, Some(doubt))
}

/// The logic lies within rocBLAS's source, whose CMake has demanded one version of Tensile since ROCm 5.7.
fn of_source_above(logic: &Path) -> Option<Release> {
    let logic = std::path::absolute(logic).ok()?;
    logic.ancestors().find_map(|folder| of_cmake(&fs::read_to_string(folder.join("CMakeLists.txt")).ok()?))
}

fn of_cmake(text: &str) -> Option<Release> {
    let minor = text.lines().find_map(|line| {
        let mut words = line.split(['(', ')', '"', ' ', '\t']).filter(|word| !word.is_empty());
        let sets_version = words.next()?.eq_ignore_ascii_case("set") && words.next()? == "TENSILE_VERSION";
        words.next().filter(|_| sets_version)?.strip_prefix("4.")?.split('.').next()?.parse::<u32>().ok()
    })?;
    TENSILE_VERSIONS.iter().rfind(|(first, _)| *first <= minor).map(|&(_, release)| release)
}

/// AMD's installations hold text such as `6.1.2-119`.
fn installed() -> Option<Release> {
    let text = fs::read_to_string(Path::new(&env::var_os("ROCM_PATH")?).join(".info/version")).ok()?;
    text.split('-').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tensiles_version_gives_the_release() {
        let release = |text| of_cmake(text).map(|release| release.to_string());
        assert_eq!(release("if(X)\r\n  set( TENSILE_VERSION 4.39.0 CACHE STRING \"\")\r\n").unwrap(), "6.0");
        assert_eq!(release("SET(TENSILE_VERSION \"4.47.0\")").unwrap(), "7.3");
        assert_eq!(release("# set(TENSILE_VERSION 4.38.0)\nfind_package(Tensile ${TENSILE_VERSION})"), None);
    }
}
