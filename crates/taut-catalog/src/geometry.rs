//! The parameters that tell one of our tiled kernels from another, and the name that spells them out.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Accumulation, Side, Split};

/// Of a tile's sides, its depth and its threads, in a name.
const MOST: u16 = 1024;
/// Of the ways of a split. Logic may ask for as many.
const MOST_WAYS: u16 = 4096;

/// What stands before the ways of a split in a name.
const fn word_for(accumulation: Accumulation) -> &'static str {
    match accumulation {
        Accumulation::AtomicInD => "atomic",
        Accumulation::AtomicInWorkspace => "atomicws",
        Accumulation::Slices => "slices",
    }
}

/// The unit that multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    /// FMA, packed or dot instructions: each lane has its own tile.
    Vector,
    /// Matrix instructions: each wave has its own tile.
    Matrix,
}

/// How a tiled GEMM divides its work. The generator chooses everything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Geometry {
    /// Rows of D per workgroup.
    pub m: u16,
    /// Columns of D per workgroup.
    pub n: u16,
    /// The length of K that one step stages in LDS.
    pub depth: u16,
    /// Threads per workgroup, in all.
    pub threads: u16,
    /// The threads form this many teams. Each takes a share of every step's depth, for the whole tile.
    pub teams: u16,
    pub unit: Unit,
    /// A factor that goes from memory straight to registers. It needs matrix instructions, and must run along K unless
    /// the target has transposing loads for it.
    pub streamed: Option<Side>,
    /// A kernel for hipBLASLt or hipSPARSELt has none of its own but Stream-K: an argument gives the ways.
    pub split: Option<Split>,
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}_t{}", self.m, self.n, self.depth, self.threads)?;
        if self.teams > 1 {
            write!(f, "_teams{}", self.teams)?;
        }
        if self.unit == Unit::Matrix {
            f.write_str("_mma")?;
        }
        if let Some(side) = self.streamed {
            write!(f, "_stream{side:?}")?;
        }
        if self.split == Some(Split::STREAM_K) {
            return f.write_str("_streamk");
        }
        let Some(Split { ways, accumulation }) = self.split else { return Ok(()) };
        write!(f, "_{}{ways}", word_for(accumulation))
    }
}

/// Text that is not the name of a geometry.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a kernel's parameters, as in 128x128x32_t128_mma_slices4")]
pub struct NotAGeometry;

impl FromStr for Geometry {
    type Err = NotAGeometry;

    fn from_str(name: &str) -> Result<Self, NotAGeometry> {
        let parse = |digits: &str| digits.parse().ok().filter(|number| (1..=MOST).contains(number));
        let number = |prefix| name.split('_').find_map(|part| parse(part.strip_prefix(prefix)?));
        let read = || {
            let mut sizes = name.split(['x', '_']).map(parse);
            Some(Self {
                m: sizes.next()??,
                n: sizes.next()??,
                depth: sizes.next()??,
                threads: number("t")?,
                teams: number("teams").unwrap_or(1),
                unit: if name.contains("_mma") { Unit::Matrix } else { Unit::Vector },
                streamed: [Side::A, Side::B].into_iter().find(|side| name.contains(&format!("_stream{side:?}"))),
                split: name.rsplit('_').next().and_then(split_named),
            })
        };
        let is_sound =
            |geometry: &Self| geometry.threads.is_multiple_of(geometry.teams) && geometry.to_string() == name;
        read().filter(is_sound).ok_or(NotAGeometry)
    }
}

fn split_named(word: &str) -> Option<Split> {
    if word == "streamk" {
        return Some(Split::STREAM_K);
    }
    let (how, ways) = word.split_at(word.find(|letter: char| letter.is_ascii_digit())?);
    let all = [Accumulation::AtomicInD, Accumulation::AtomicInWorkspace, Accumulation::Slices];
    let split = Split { ways: ways.parse().ok()?, accumulation: all.into_iter().find(|&one| word_for(one) == how)? };
    Some(split).filter(|&split| split == Split::HOSTS_CHOICE || (2..=MOST_WAYS).contains(&split.ways))
}

impl Serialize for Geometry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Geometry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_geometry_is_read_back_from_its_name() {
        let rng = &mut SmallRng::seed_from_u64(0);
        for _ in 0..2000 {
            let [m, n, depth] = [(); 3].map(|()| rng.random_range(1..=MOST));
            let (teams, ways) = (rng.random_range(1..=8), rng.random_range(2..=MOST_WAYS));
            let ordinary = [Accumulation::AtomicInD, Accumulation::AtomicInWorkspace, Accumulation::Slices]
                .map(|accumulation| Some(Split { ways, accumulation }));
            let geometry = Geometry {
                m,
                n,
                depth,
                threads: teams * rng.random_range(1..=MOST / teams),
                teams,
                unit: *[Unit::Vector, Unit::Matrix].choose(rng).unwrap(),
                streamed: *[None, Some(Side::A), Some(Side::B)].choose(rng).unwrap(),
                split: *[ordinary, [None, Some(Split::STREAM_K), Some(Split::HOSTS_CHOICE)]]
                    .concat()
                    .choose(rng)
                    .unwrap(),
            };
            assert_eq!(geometry.to_string().parse(), Ok(geometry), "{geometry}");
        }
    }

    #[test]
    fn a_split_that_no_kernel_has_is_not_read() {
        for split in ["slices1", "slices04", "slices4097", "atomic0", "atomicws1", "streamk2", "slices2_streamk"] {
            assert_eq!(format!("64x64x32_t128_{split}").parse::<Geometry>(), Err(NotAGeometry), "{split}");
        }
    }
}
