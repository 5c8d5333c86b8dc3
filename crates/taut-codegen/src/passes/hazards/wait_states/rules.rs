//! How many wait states must lie between two instructions that share a register, on each generation.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use taut_isa::{Generation, Target};

use self::Cause::*;
use self::RuleSet::*;
use self::Use::*;

/// GPUs with the same rules. A generic target takes its newest member's, which are the strictest in its family.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RuleSet {
    Gcn,
    Cdna1,
    Cdna2,
    Cdna3,
    Cdna4,
}

impl RuleSet {
    /// The target's rules. `None` for RDNA, whose hardware waits by itself.
    pub fn of(target: &Target) -> Option<Self> {
        let of_gpu = |gpu: &Target| match gpu.generation {
            Generation::Gcn3 | Generation::Vega | Generation::Vega20 => Some(Gcn),
            Generation::Cdna1 => Some(Cdna1),
            Generation::Cdna2 => Some(Cdna2),
            Generation::Cdna3 => Some(Cdna3),
            Generation::Cdna4 => Some(Cdna4),
            Generation::Rdna1 | Generation::Rdna2 | Generation::Rdna3 | Generation::Rdna4 => None,
        };
        of_gpu(target).and_then(|_| target.gpus().filter_map(of_gpu).max())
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
    /// Only a part of it was written.
    PartialResult,
    DotResult,
    FromAccumulator,
    /// A copy from or to an accumulation register came straight after.
    BeforeCopy,
    /// A matrix instruction on doubles came straight after.
    BeforeDoubles,
    ToAccumulator,
    /// The D of a matrix instruction on inputs narrower than 32 bits. States count from the end of its passes.
    NarrowDst,
    /// The C of a matrix instruction on inputs narrower than 32 bits.
    NarrowSrcC,
    /// The D of a matrix instruction on inputs of 32 bits.
    SingleDst,
    /// The C of a matrix instruction on inputs of 32 bits.
    SingleSrcC,
    /// The D of the 16x16 matrix instruction on doubles.
    DoubleDst,
    /// The D of the 4x4 matrix instruction on doubles.
    SmallDoubleDst,
    /// A matrix instruction on doubles ran, whatever its registers.
    Doubles,
    /// Scalar arithmetic wrote M0.
    M0Result,
    /// A store of more than 64 bits has yet to read it.
    WideStore,
}

/// What the second instruction does with the register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Vector arithmetic other than a matrix instruction reads it.
    Read,
    /// Vector arithmetic other than a matrix instruction writes it.
    Write,
    /// A vector memory or LDS access reads it.
    Access,
    /// A vector memory or LDS access loads into it.
    Load,
    /// A matrix instruction's A, B or EXEC.
    SrcAb,
    /// A matrix instruction's C.
    SrcC,
    /// A matrix instruction's D.
    MfmaDst,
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

/// A set of [`Use`]s.
#[derive(Clone, Copy, Default)]
pub struct Uses(u16);

impl Uses {
    pub fn has(self, use_: Use) -> bool {
        self.0 >> use_ as u16 & 1 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

type Rule = (RangeInclusive<RuleSet>, &'static [Cause], &'static [Use], i8);

/// Where several rules apply, the longest holds. Each comment names the source in LLVM's `GCNHazardRecognizer`.
static RULES: &[Rule] = &[
    // `checkVMEMHazards`.
    (Gcn..=Cdna4, &[ScalarResult, ExecResult], &[Access], 5),
    // `checkReadM0Hazards`, under `hasReadM0LdsDmaHazard`.
    (Gcn..=Cdna4, &[M0Result], &[Access], 1),
    // `checkVALUHazardsHelper`.
    (Gcn..=Cdna2, &[WideStore], &[Write, MfmaDst], 1),
    (Cdna3..=Cdna4, &[WideStore], &[Write, MfmaDst], 2),
    // `checkVALUHazards`, under `hasVDecCoExecHazard`, `hasTransForwardingHazard` and `hasDstSelForwardingHazard`.
    (Cdna3..=Cdna4, &[ScalarResult, ExecResult], &[Read], 2),
    (Cdna3..=Cdna4, &[ExecResult], &[Lane], 4),
    (Cdna3..=Cdna4, &[VectorResult], &[Lane], 1),
    (Cdna3..=Cdna4, &[Transcendental], &[Read], 1),
    (Cdna3..=Cdna4, &[PartialResult], &[Read, Write, MfmaDst, Chain], 1),
    // `checkMAIVALUHazards`.
    (Cdna2..=Cdna4, &[DotResult], &[Read, Write, Access, Load, SrcAb, SrcC], 3),
    // Into the matrix unit: `checkMAIHazards908` and `checkMAIHazards90A`.
    (Cdna1..=Cdna4, &[ExecResult], &[SrcAb], 4),
    (Cdna1..=Cdna4, &[VectorResult], &[SrcAb, SrcC], 2),
    (Cdna2..=Cdna4, &[ToAccumulator], &[SrcAb, SrcC], 2),
    // CDNA1's accumulation registers: `checkMAIHazards908`, and for an access `checkMAILdStHazards`.
    (Cdna1..=Cdna1, &[ExecResult], &[Copied], 4),
    (Cdna1..=Cdna1, &[VectorResult], &[Copied], 2),
    (Cdna1..=Cdna1, &[ToAccumulator], &[SrcC], 1),
    (Cdna1..=Cdna1, &[ToAccumulator], &[Read, SrcAb], 3),
    (Cdna1..=Cdna1, &[FromAccumulator, BeforeCopy], &[Access], 2),
    (Cdna1..=Cdna1, &[NarrowDst, SingleDst], &[Read, SrcAb, SrcC], 2),
    (Cdna1..=Cdna1, &[NarrowDst, SingleDst], &[Write], -1),
    (Cdna1..=Cdna1, &[NarrowSrcC, SingleSrcC], &[Write], -3),
    // Out of the matrix unit: `checkMAIHazards90A` for the next MFMA, and `checkMAIVALUHazards` for all else.
    (Cdna2..=Cdna2, &[SingleDst], &[Read, Write, Access, Load, SrcAb], 3),
    (Cdna2..=Cdna2, &[SingleDst], &[SrcC], 1),
    (Cdna2..=Cdna2, &[SingleSrcC], &[Write, Load], -1),
    (Cdna3..=Cdna4, &[SingleDst], &[Read, Write, Access, Load, SrcAb], 2),
    (Cdna3..=Cdna4, &[SingleDst], &[SrcC], 0),
    (Cdna2..=Cdna3, &[NarrowDst], &[Read, Write, Access, Load, SrcAb], 3),
    (Cdna2..=Cdna3, &[NarrowDst], &[SrcC], 1),
    (Cdna4..=Cdna4, &[NarrowDst], &[Read, Write, Access, Load, SrcAb], 4),
    (Cdna4..=Cdna4, &[NarrowDst], &[SrcC], 2),
    (Cdna2..=Cdna4, &[NarrowSrcC], &[Write, Load], -1),
    // Doubles (DGEMM): `checkMAIHazards90A` and `checkMAIVALUHazards`.
    (Cdna2..=Cdna4, &[DoubleDst], &[Read, Write, Load, SrcAb], 11),
    (Cdna2..=Cdna4, &[DoubleDst], &[Access], 18),
    (Cdna2..=Cdna4, &[DoubleDst], &[SrcC], 9),
    (Cdna4..=Cdna4, &[DoubleDst], &[Read, SrcAb], 19),
    (Cdna4..=Cdna4, &[DoubleDst], &[SrcC], 17),
    (Cdna2..=Cdna4, &[SmallDoubleDst], &[Read, Write, Load, SrcAb], 6),
    (Cdna2..=Cdna4, &[SmallDoubleDst], &[Access], 9),
    (Cdna2..=Cdna4, &[SmallDoubleDst], &[SrcC, Chain], 4),
    (Cdna2..=Cdna4, &[Doubles], &[DoubleFma], 2),
    (Cdna2..=Cdna2, &[BeforeDoubles], &[Access], 2),
];

/// The rules of one generation, as a table.
pub struct Rules {
    pub rule_set: RuleSet,
    states: [[i8; USES]; CAUSES],
    longest: [i8; CAUSES],
    delayed: [Uses; CAUSES],
}

impl Rules {
    /// Fewer states than have passed even when the longest matrix instruction has just begun.
    const FREE: i8 = -64;

    pub fn of(rule_set: RuleSet) -> &'static Self {
        static ALL: LazyLock<[Rules; 5]> = LazyLock::new(|| [Gcn, Cdna1, Cdna2, Cdna3, Cdna4].map(Rules::new));
        &ALL[rule_set as usize]
    }

    fn new(rule_set: RuleSet) -> Self {
        let (mut states, mut delayed) = ([[Self::FREE; USES]; CAUSES], [Uses::default(); CAUSES]);
        for &(_, causes, uses, needed) in RULES.iter().filter(|rule| rule.0.contains(&rule_set)) {
            for (&cause, &use_) in causes.iter().flat_map(|cause| uses.iter().map(move |use_| (cause, use_))) {
                let cell = &mut states[cause as usize][use_ as usize];
                *cell = needed.max(*cell);
                delayed[cause as usize].0 |= 1 << use_ as u16;
            }
        }
        Self { rule_set, states, delayed, longest: states.map(|row| row.into_iter().fold(Self::FREE, i8::max)) }
    }

    pub fn between(&self, cause: Cause, use_: Use) -> i8 {
        self.states[cause as usize][use_ as usize]
    }

    /// The uses for which the cause has a rule.
    pub fn delayed(&self, cause: Cause) -> Uses {
        self.delayed[cause as usize]
    }

    /// After this many states the cause no longer matters.
    pub fn longest(&self, cause: Cause) -> i8 {
        self.longest[cause as usize]
    }
}
