//! How many wait states must lie between two instructions that share a register, on each generation.

use std::ops::RangeInclusive;

use taut_isa::{Family, Feature, Target};

use self::Cause::*;
use self::Generation::*;
use self::Use::*;

/// GPUs with the same rules. A generic target takes its newest member's, which are the strictest in its family.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gcn,
    Cdna1,
    Cdna2,
    Cdna3,
    Cdna4,
}

impl Generation {
    /// `None` for RDNA, whose hardware waits by itself.
    pub fn of(target: &Target) -> Option<Self> {
        let of_gpu = |gpu: &Target| match gpu.family {
            _ if gpu.has(Feature::Cdna4) => Cdna4,
            Family::Gfx94 => Cdna3,
            _ if gpu.has(Feature::Cdna2) => Cdna2,
            _ if gpu.has(Feature::Mfma) => Cdna1,
            _ => Gcn,
        };
        if target.family < Family::Gfx10 { target.gpus().map(of_gpu).max() } else { None }
    }
}

/// What the first instruction did with the register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// Vector arithmetic wrote an SGPR or VCC.
    ScalarResult,
    ExecResult,
    /// Vector arithmetic other than a matrix instruction wrote it. The next five come with this one.
    VectorResult,
    Transcendental,
    /// It was written in parts.
    PartialResult,
    DotResult,
    FromAccumulator,
    /// A copy from or to an accumulation register came straight after.
    BeforeCopy,
    /// A matrix instruction on doubles came straight after.
    BeforeDoubles,
    ToAccumulator,
    /// The D of a matrix instruction on inputs narrower than 32 bits. States count from the end of its passes.
    NarrowSums,
    /// Its C, likewise.
    NarrowAddend,
    /// The same two for inputs of 32 bits.
    SingleSums,
    SingleAddend,
    /// The D of the 16x16 matrix instruction on doubles.
    DoubleSums,
    /// The D of the 4x4 one.
    SmallDoubleSums,
    /// Either of the two ran, whatever its registers.
    Doubles,
    /// A store of more than 64 bits has yet to read it.
    WideStore,
}

/// What the second instruction does with the register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Vector arithmetic other than a matrix instruction reads it, or writes it.
    Read,
    Write,
    /// A vector memory or LDS access reads it, or loads into it.
    Access,
    Load,
    /// A matrix instruction's A, B or EXEC; its C; its D.
    Factor,
    Addend,
    Sums,
    /// The same dot product or matrix instruction adds to exactly the same registers.
    Chain,
    /// The source or EXEC of `v_readfirstlane`.
    Lane,
    /// The source or EXEC of a copy to an accumulation register.
    Copied,
    /// The result of a fused multiply-add of doubles.
    DoubleFma,
}

const CAUSES: usize = WideStore as usize + 1;
const USES: usize = DoubleFma as usize + 1;

type Rule = (RangeInclusive<Generation>, &'static [Cause], &'static [Use], i8);

/// Where several rules apply, the longest holds.
static RULES: &[Rule] = &[
    (Gcn..=Cdna4, &[ScalarResult, ExecResult], &[Access], 5),
    (Gcn..=Cdna2, &[WideStore], &[Write, Sums], 1),
    (Cdna3..=Cdna4, &[WideStore], &[Write, Sums], 2),
    (Cdna3..=Cdna4, &[ScalarResult, ExecResult], &[Read], 2),
    (Cdna3..=Cdna4, &[ExecResult], &[Lane], 4),
    (Cdna3..=Cdna4, &[VectorResult], &[Lane], 1),
    (Cdna3..=Cdna4, &[Transcendental], &[Read], 1),
    (Cdna3..=Cdna4, &[PartialResult], &[Read, Write, Sums, Chain], 1),
    (Cdna2..=Cdna4, &[DotResult], &[Read, Write, Access, Load, Factor, Addend], 3),
    // Into the matrix unit.
    (Cdna1..=Cdna4, &[ExecResult], &[Factor], 4),
    (Cdna1..=Cdna4, &[VectorResult], &[Factor, Addend], 2),
    (Cdna2..=Cdna4, &[ToAccumulator], &[Factor, Addend], 2),
    // CDNA1's accumulation registers, which only copies and matrix instructions can touch.
    (Cdna1..=Cdna1, &[ExecResult], &[Copied], 4),
    (Cdna1..=Cdna1, &[VectorResult], &[Copied], 2),
    (Cdna1..=Cdna1, &[ToAccumulator], &[Addend], 1),
    (Cdna1..=Cdna1, &[ToAccumulator], &[Read, Factor], 3),
    (Cdna1..=Cdna1, &[FromAccumulator, BeforeCopy], &[Access], 2),
    (Cdna1..=Cdna1, &[NarrowSums, SingleSums], &[Read, Factor, Addend], 2),
    (Cdna1..=Cdna1, &[NarrowSums, SingleSums], &[Write], -1),
    (Cdna1..=Cdna1, &[NarrowAddend, SingleAddend], &[Write], -3),
    // Out of the matrix unit.
    (Cdna2..=Cdna2, &[SingleSums], &[Read, Write, Access, Load, Factor], 3),
    (Cdna2..=Cdna2, &[SingleSums], &[Addend], 1),
    (Cdna2..=Cdna2, &[SingleAddend], &[Write, Load], -1),
    (Cdna3..=Cdna4, &[SingleSums], &[Read, Write, Access, Load, Factor], 2),
    (Cdna3..=Cdna4, &[SingleSums], &[Addend], 0),
    (Cdna2..=Cdna3, &[NarrowSums], &[Read, Write, Access, Load, Factor], 3),
    (Cdna2..=Cdna3, &[NarrowSums], &[Addend], 1),
    (Cdna4..=Cdna4, &[NarrowSums], &[Read, Write, Access, Load, Factor], 4),
    (Cdna4..=Cdna4, &[NarrowSums], &[Addend], 2),
    (Cdna2..=Cdna4, &[NarrowAddend], &[Write, Load], -1),
    // Doubles.
    (Cdna2..=Cdna4, &[DoubleSums], &[Read, Write, Load, Factor], 11),
    (Cdna2..=Cdna4, &[DoubleSums], &[Access], 18),
    (Cdna2..=Cdna4, &[DoubleSums], &[Addend], 9),
    (Cdna4..=Cdna4, &[DoubleSums], &[Read, Factor], 19),
    (Cdna4..=Cdna4, &[DoubleSums], &[Addend], 17),
    (Cdna2..=Cdna4, &[SmallDoubleSums], &[Read, Write, Load, Factor], 6),
    (Cdna2..=Cdna4, &[SmallDoubleSums], &[Access], 9),
    (Cdna2..=Cdna4, &[SmallDoubleSums], &[Addend, Chain], 4),
    (Cdna2..=Cdna4, &[Doubles], &[DoubleFma], 2),
    (Cdna2..=Cdna2, &[BeforeDoubles], &[Access], 2),
];

/// The rules of one generation, as a table.
pub struct Rules {
    pub generation: Generation,
    states: [[i8; USES]; CAUSES],
    longest: [i8; CAUSES],
}

impl Rules {
    /// Fewer states than have passed even when the longest matrix instruction has just begun.
    const FREE: i8 = -64;

    pub fn new(generation: Generation) -> Self {
        let mut states = [[Self::FREE; USES]; CAUSES];
        for &(_, causes, uses, needed) in RULES.iter().filter(|rule| rule.0.contains(&generation)) {
            for (&cause, &use_) in causes.iter().flat_map(|cause| uses.iter().map(move |use_| (cause, use_))) {
                let cell = &mut states[cause as usize][use_ as usize];
                *cell = needed.max(*cell);
            }
        }
        Self { generation, states, longest: states.map(|row| row.into_iter().fold(Self::FREE, i8::max)) }
    }

    pub fn between(&self, cause: Cause, use_: Use) -> i8 {
        self.states[cause as usize][use_ as usize]
    }

    /// After this many states the cause no longer matters.
    pub fn longest(&self, cause: Cause) -> i8 {
        self.longest[cause as usize]
    }
}
