//! Runs of ROCm releases whose hosts take the same catalogs.

use std::fmt;
use std::ops::{BitAnd, Not};

use serde::{Serialize, Serializer};
use taut_catalog::Release;

/// Observed in 5.5, 6.4, 7.1 and 7.2. The rest is read from AMD's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Era {
    To55,
    To56,
    To60,
    To63,
    To64,
    To70,
    To71,
    To72,
    Later,
}

/// The first and last release of each era but the last.
const SPANS: [[Release; 2]; 8] = [
    [Release::new(5, 5), Release::new(5, 5)],
    [Release::new(5, 6), Release::new(5, 6)],
    [Release::new(5, 7), Release::new(6, 0)],
    [Release::new(6, 1), Release::new(6, 3)],
    [Release::new(6, 4), Release::new(6, 4)],
    [Release::new(7, 0), Release::new(7, 0)],
    [Release::new(7, 1), Release::new(7, 1)],
    [Release::new(7, 2), Release::new(7, 2)],
];

impl Era {
    pub const ALL: [Self; 9] =
        [Self::To55, Self::To56, Self::To60, Self::To63, Self::To64, Self::To70, Self::To71, Self::To72, Self::Later];

    pub fn of(release: Release) -> Self {
        Self::ALL[SPANS.iter().take_while(|[_, last]| *last < release).count()]
    }
}

/// A set of releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eras(u16);

impl Eras {
    pub(crate) const ALL: Self = Self::since(Era::To55);
    pub(crate) const NONE: Self = Self(0);

    /// Both ends are included.
    pub(crate) const fn between(first: Era, last: Era) -> Self {
        Self((2 << last as u8) - (1 << first as u8))
    }

    pub(crate) const fn since(first: Era) -> Self {
        Self::between(first, Era::Later)
    }

    pub(crate) const fn until(last: Era) -> Self {
        Self::between(Era::To55, last)
    }

    pub fn includes(self, release: Release) -> bool {
        self.contains(Era::of(release))
    }

    /// The first release among them. Of those after 7.2, it is the first that is known to differ.
    pub fn first(self) -> Option<Release> {
        self.iter().next().map(|era| SPANS.get(era as usize).map_or(Release::AFTER_OUR_LITE, |[first, _]| *first))
    }

    pub(crate) fn contains(self, era: Era) -> bool {
        self.0 >> era as u8 & 1 == 1
    }

    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = Era> {
        Era::ALL.into_iter().filter(move |&era| self.contains(era))
    }
}

impl FromIterator<Era> for Eras {
    fn from_iter<I: IntoIterator<Item = Era>>(eras: I) -> Self {
        Self(eras.into_iter().fold(0, |bits, era| bits | 1 << era as u8))
    }
}

impl BitAnd for Eras {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Eras {
    type Output = Self;

    fn not(self) -> Self {
        Self(Self::ALL.0 & !self.0)
    }
}

/// From the first release to the last, as in "ROCm 6.1 to 7.2".
impl fmt::Display for Eras {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, last)) = self.iter().next().zip(self.iter().next_back()) else {
            return f.write_str("no release");
        };
        match (SPANS.get(first as usize), SPANS.get(last as usize)) {
            (None, _) => write!(f, "ROCm after {}", SPANS[SPANS.len() - 1][1]),
            (Some([from, _]), None) => write!(f, "ROCm {from} or later"),
            (Some([from, _]), Some([_, to])) if from == to => write!(f, "ROCm {from}"),
            (Some([from, _]), Some([_, to])) => write!(f, "ROCm {from} to {to}"),
        }
    }
}

impl Serialize for Eras {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_has_an_era_and_every_run_a_name() {
        let eras = [(4, 5), (5, 7), (6, 1), (7, 2), (7, 10)].map(|(major, minor)| Era::of(Release::new(major, minor)));
        assert_eq!(eras, [Era::To55, Era::To60, Era::To63, Era::To72, Era::Later]);
        let runs = [
            Eras::until(Era::To55),
            Eras::between(Era::To63, Era::To72),
            Eras::since(Era::To70),
            !Eras::until(Era::To72),
        ];
        assert_eq!(
            runs.map(|run| run.to_string()),
            ["ROCm 5.5", "ROCm 6.1 to 7.2", "ROCm 7.0 or later", "ROCm after 7.2"]
        );
    }
}
