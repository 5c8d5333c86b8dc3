//! The pairs of instructions that need wait states between them. Figures are those of LLVM's `GCNHazardRecognizer`.

use taut_isa::{Family, Feature, Inst, Op, Operand, Target};

use self::States::{Fixed, UpTo};
use super::matrix::{self, LONGEST, is_double, passes};
use super::part::Part::{self, *};
use super::part::*;

#[derive(Clone, Copy)]
pub enum Level {
    Fault,
    /// AMD's own kernels break the rule.
    Erratum,
}

/// Two instructions that meet a rule, in some register.
pub struct Pair<'a> {
    pub first: &'a Inst,
    /// The one just before the second, unless that ended a block.
    pub previous: Option<&'a Inst>,
    pub second: &'a Inst,
    pub target: &'a Target,
}

#[derive(Clone, Copy)]
pub enum States {
    Fixed(u8),
    UpTo(u8, fn(&Pair) -> u8),
}

impl States {
    pub fn most(self) -> u8 {
        let (Fixed(states) | UpTo(states, _)) = self;
        states
    }

    pub fn between(self, pair: &Pair) -> u8 {
        match self {
            Fixed(states) => states,
            UpTo(_, states) => states(pair),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    pub first: Role,
    pub second: Role,
    pub states: States,
    pub level: Level,
}

const fn rule(name: &'static str, first: Role, second: Role, states: States) -> Rule {
    Rule { name, first, second, states, level: Level::Fault }
}

impl Rule {
    const fn erratum(self) -> Self {
        Self { level: Level::Erratum, ..self }
    }
}

pub fn of(target: &Target) -> Vec<&'static Rule> {
    let (is_cdna2, is_gfx94) = (target.has(Feature::Cdna2), target.family == Family::Gfx94);
    let groups = [
        (GCN, target.family < Family::Gfx10),
        (GFX9, target.family == Family::Gfx9 || is_gfx94),
        (CDNA1_ONLY, target.has(Feature::Mfma) && !is_cdna2),
        (CDNA2, is_cdna2),
        (CDNA2_ONLY, is_cdna2 && !is_gfx94),
        (CDNA3, is_gfx94),
        (CDNA4, target.has(Feature::Cdna4)),
    ];
    groups.into_iter().filter(|&(_, applies)| applies).flat_map(|(rules, _)| rules).collect()
}

const EXEC: Part = Implied(Operand::ExecLo, 2);
const VCC: Part = Implied(Operand::VccLo, 2);
const M0: Part = Implied(Operand::M0, 1);

const SCALAR_WRITE: Role = Role(is_alu, ScalarResult);
const VECTOR_WRITE: Role = Role(is_alu, VectorResult);
const ACCESS_READ: Role = Role(is_memory_or_lds, VectorSource);
const MATRIX_WRITE: Role = Role(is_matrix, VectorResult);
const MATRIX_FACTOR: Role = Role(is_matrix, Factor);
const MATRIX_ADDEND: Role = Role(is_matrix, Addend);

/// `states` if the condition holds, and otherwise none.
fn only_if(condition: bool, states: u8) -> u8 {
    if condition { states } else { 0 }
}

const GCN: &[Rule] = &[
    rule("sgpr-to-memory", SCALAR_WRITE, Role(is_memory, ScalarSource), Fixed(5)),
    rule("exec-to-memory", SCALAR_WRITE, Role(is_memory, EXEC), Fixed(5)).erratum(),
    rule("sgpr-to-lane-select", SCALAR_WRITE, Role(selects_lane, Source(1)), Fixed(4)),
    rule(
        "vcc-to-div-fmas",
        SCALAR_WRITE,
        Role(|inst| matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64), VCC),
        Fixed(4),
    ),
    rule("vgpr-to-dpp", VECTOR_WRITE, Role(is_dpp, VectorSource), Fixed(2)),
    rule("exec-to-dpp", SCALAR_WRITE, Role(is_dpp, EXEC), Fixed(5)),
    rule(
        "store-data-overwrite",
        Role(is_wide_store, Source(1)),
        Role(is_vector, VectorResult),
        UpTo(2, |pair| if pair.target.family == Family::Gfx94 { 2 } else { 1 }),
    ),
    rule("m0-use", Role(is_scalar_alu, ScalarResult), Role(|inst| inst.op == Op::SSendmsg, M0), Fixed(1)),
    rule(
        "hardware-register",
        Role(sets_hardware_register, Itself),
        Role(|inst| inst.op == Op::SGetregB32 || sets_hardware_register(inst), Itself),
        // The low six bits say which register.
        UpTo(2, |pair| only_if((pair.first.imm ^ pair.second.imm) & 0x3f == 0, 2)),
    ),
];

const GFX9: &[Rule] =
    &[rule("m0-to-direct-load", Role(is_scalar_alu, ScalarResult), Role(Inst::loads_to_lds, M0), Fixed(1)).erratum()];

const AGPR_READ: Role = Role(reads_agpr, VectorSource);
const AGPR_WRITE: Role = Role(writes_agpr, VectorResult);

fn feeds_matrix_core(inst: &Inst) -> bool {
    is_matrix(inst) || writes_agpr(inst)
}

fn moves_agpr(inst: &Inst) -> bool {
    reads_agpr(inst) || writes_agpr(inst)
}

/// gfx908 keeps sums in AGPRs, which only matrix instructions and two moves can reach.
const CDNA1_ONLY: &[Rule] = &[
    rule(
        "vgpr-to-matrix",
        Role(|inst| is_alu(inst) && !writes_agpr(inst), VectorResult),
        Role(feeds_matrix_core, VectorSource),
        Fixed(2),
    )
    .erratum(),
    rule("exec-to-matrix", SCALAR_WRITE, Role(feeds_matrix_core, EXEC), Fixed(4)),
    rule("matrix-result-read", MATRIX_WRITE, MATRIX_FACTOR, Fixed(4)),
    rule("matrix-result-read", MATRIX_WRITE, AGPR_READ, UpTo(LONGEST, |pair| passes(pair.first, pair.target) + 2)),
    rule("matrix-result-write", MATRIX_WRITE, AGPR_WRITE, UpTo(LONGEST, |pair| passes(pair.first, pair.target) - 1)),
    rule("matrix-result-as-addend", MATRIX_WRITE, MATRIX_ADDEND, UpTo(2, |pair| only_if(!matrix::chains(pair), 2))),
    rule(
        "matrix-addend-overwrite",
        MATRIX_ADDEND,
        AGPR_WRITE,
        UpTo(LONGEST, |pair| passes(pair.first, pair.target).saturating_sub(3)),
    ),
    rule("agpr-write", AGPR_WRITE, MATRIX_ADDEND, Fixed(1)),
    rule("agpr-write", AGPR_WRITE, MATRIX_FACTOR, Fixed(3)),
    rule("agpr-write", AGPR_WRITE, AGPR_READ, Fixed(3)),
    rule("agpr-to-memory", Role(reads_agpr, VectorResult), ACCESS_READ, Fixed(2)),
    // Such a move does not count as the state that hardware would otherwise insert by itself.
    rule(
        "vgpr-to-memory",
        Role(|inst| is_alu(inst) && !moves_agpr(inst), VectorResult),
        ACCESS_READ,
        UpTo(2, |pair| only_if(pair.previous.is_some_and(moves_agpr), 2)),
    ),
];

const DOT_WRITE: Role = Role(is_dot, VectorResult);

/// Only the same dot product may follow at once, and only to add to the result or to replace it.
fn unless_repeated(pair: &Pair) -> u8 {
    only_if(pair.first.op != pair.second.op, 3)
}

const CDNA2: &[Rule] = &[
    rule("dot-result", DOT_WRITE, Role(is_dot, Factor), Fixed(3)),
    rule("dot-result", DOT_WRITE, Role(is_alu_or_access, VectorSource), UpTo(3, unless_repeated)),
    rule("dot-result", DOT_WRITE, Role(is_alu_or_access, VectorResult), UpTo(3, unless_repeated)),
    rule("vgpr-to-matrix", VECTOR_WRITE, Role(is_matrix, VectorSource), Fixed(2)).erratum(),
    rule("exec-to-matrix", SCALAR_WRITE, Role(is_matrix, EXEC), Fixed(4)),
    rule("matrix-result-read", MATRIX_WRITE, Role(is_alu, VectorSource), UpTo(LONGEST, matrix::result)),
    rule("matrix-result-read", MATRIX_WRITE, MATRIX_FACTOR, UpTo(LONGEST, matrix::result)),
    rule("matrix-result-read", MATRIX_WRITE, ACCESS_READ, UpTo(LONGEST, matrix::stored_result)),
    rule("double-result-to-memory", Role(is_double, VectorResult), ACCESS_READ, UpTo(LONGEST, matrix::stored_double))
        .erratum(),
    rule(
        "matrix-result-write",
        MATRIX_WRITE,
        Role(is_alu_or_access, VectorResult),
        UpTo(LONGEST, matrix::result_overwrite),
    ),
    rule("matrix-result-as-addend", MATRIX_WRITE, MATRIX_ADDEND, UpTo(LONGEST, matrix::result_as_addend)),
    rule("matrix-addend-overwrite", MATRIX_ADDEND, Role(is_alu_or_access, VectorResult), UpTo(LONGEST, matrix::addend)),
    rule(
        "matrix-to-fma64",
        Role(is_double, Itself),
        Role(|inst| matches!(inst.op, Op::VFmaF64 | Op::VFmacF64), Itself),
        Fixed(2),
    ),
];

/// An f64 matrix instruction makes gfx90a forget the states that it would otherwise insert by itself.
const CDNA2_ONLY: &[Rule] = &[rule(
    "vgpr-to-memory",
    VECTOR_WRITE,
    ACCESS_READ,
    UpTo(2, |pair| only_if(pair.previous.is_some_and(is_double), 2)),
)];

const CDNA3: &[Rule] = &[
    rule("sgpr-to-alu", SCALAR_WRITE, Role(is_vector, ScalarSource), Fixed(2)).erratum(),
    rule("vgpr-to-lane", VECTOR_WRITE, Role(reads_lane, VectorSource), Fixed(1)),
    rule("exec-to-lane", SCALAR_WRITE, Role(|inst| reads_lane(inst) || selects_lane(inst), EXEC), Fixed(4)).erratum(),
    rule(
        "transcendental-result",
        Role(is_transcendental, VectorResult),
        Role(|inst| is_vector(inst) && !is_transcendental(inst), VectorSource),
        Fixed(1),
    ),
    rule("partial-result", Role(writes_part, VectorResult), Role(is_vector, VectorSource), Fixed(1)),
    rule("partial-result", Role(writes_part, VectorResult), Role(is_vector, VectorResult), Fixed(1)),
];

const CDNA4: &[Rule] = &[
    rule("vgpr-to-lane", VECTOR_WRITE, Role(swaps_lanes, VectorSource), Fixed(2)),
    rule("exec-to-lane", SCALAR_WRITE, Role(swaps_lanes, EXEC), Fixed(4)),
];
