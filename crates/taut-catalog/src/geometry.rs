//! The parameters that tell one of our tiled kernels from another, and the name that spells them out.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Accumulation, Side, Split};

/// Of a tile's sides, its depth, its threads and the ways of a split, in a name.
const MOST: u16 = 1024;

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
        let how = match accumulation {
            Accumulation::AtomicInD => "atomic",
            Accumulation::AtomicInWorkspace => "atomicws",
            Accumulation::Slices => "slices",
        };
        write!(f, "_{how}{ways}")
    }
}

/// Text that is not the name of a geometry.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a kernel's parameters, as in 128x128x32_t128_mma_slices4")]
pub struct NotAGeometry;

/// The only split that it reads is one into slices.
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
                split: number("slices").map(|ways| Split { ways, accumulation: Accumulation::Slices }),
            })
        };
        let is_sound =
            |geometry: &Self| geometry.threads.is_multiple_of(geometry.teams) && geometry.to_string() == name;
        read().filter(is_sound).ok_or(NotAGeometry)
    }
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
