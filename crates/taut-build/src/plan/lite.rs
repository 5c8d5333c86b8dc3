//! The problem types that the built-in libraries of hipBLASLt and hipSPARSELt serve on a target.

use std::collections::BTreeMap;

use taut_catalog::{Abi, Revision};
use taut_codegen::{has_matrix_instruction, with_own_fp8};
use taut_gemm::DataType::{self, *};
use taut_gemm::{
    Activations, Along, Dialect, Features, Gradient, Host, Precision, ProblemType, Rounding, Scales, Side,
};
use taut_isa::{Feature, Target};

use crate::fit::joining_obstacle;
use crate::recipe::{Scope, Table};

const FLOATS: [Precision; 5] = [Precision::HHS, Precision::HSS, Precision::BBS, Precision::BSS, Precision::S];
const FP8_PAIRS: [[DataType; 2]; 4] = [[E4M3, E4M3], [E4M3, E5M2], [E5M2, E4M3], [E5M2, E5M2]];

/// What every kernel with f32 scalars offers. A call pays only for what it uses.
const USUAL: Features = Features {
    scale_ab: Scales::Scalar,
    scale_cd: true,
    alpha_vector: Along::Rows,
    bias: Along::Rows,
    activations: Activations::Hipblaslt,
    ..Features::NONE
};

/// The problem types, each with its table. Those that programs use most get the whole of one, and the rest a few of its kernels.
pub fn built_in(abi: &Abi, target: &'static Target) -> Vec<(ProblemType, Table)> {
    let host = abi.host;
    let mut kinds = if host == Host::Hipsparselt { sparse() } else { dense(target) };
    kinds.extend([Precision::C, Precision::Z].map(|precision| (precision, Features::NONE)));
    let own = kinds.into_iter().filter_map(|(precision, features)| Some((with_own_fp8(precision, target)?, features)));
    let problems =
        own.flat_map(|(precision, features)| ProblemType::with_features(precision, with_own_aux(features, target)));
    let tables = Table::all(target, Dialect::TensileLite);
    // Hundreds of problem types share a few dozen condensed tables.
    let mut condensed = BTreeMap::new();
    let with_table = |problem| {
        if is_common(problem) {
            return Some((problem, table_for(problem, &tables)?.with_any_reach(problem)));
        }
        // Only a joined split serves these.
        let joins = !problem.features.can_split() && joining_obstacle(problem, target, abi).is_none();
        let source @ (position, sparsity) = source_of(problem, &tables)?;
        let condense = || deepened(&tables[position], sparsity).condensed(joins);
        Some((problem, condensed.entry((source, joins)).or_insert_with(condense).clone()))
    };
    problems
        .filter_map(|problem| as_asked_by(abi, problem).ok())
        .filter(|&problem| host != Host::Hipsparselt || has_matrix_instruction(problem, target))
        .filter_map(with_table)
        .collect()
}

pub fn with_own_aux(features: Features, target: &Target) -> Features {
    let own = |kind| with_own_fp8(Precision::new(kind, kind, F32), target).map_or(kind, |own| own.output);
    Features { aux: features.aux.map(own), ..features }
}

/// A problem type as one release of the host asks for it, or why Taut builds none.
pub fn as_asked_by(abi: &Abi, mut problem: ProblemType) -> Result<ProblemType, &'static str> {
    let (ProblemType { precision, features, .. }, revision) = (problem, abi.served_convention().revision());
    let is_early = revision < Some(Revision::Strided);
    let kinds = [[precision.input, precision.input_b], precision.multiplied(), [precision.output; 2]].concat();
    let is_unnamed = |kind: &DataType| kind.is_fp8() && (*kind == kind.fnuz() || revision == Some(Revision::Rocm63));
    if precision.input.is_complex() && !abi.has_complex {
        return Err("complex types, for which this release never asks");
    } else if is_early && features.aux.is_some_and(|kind| kind != precision.output) {
        return Err("an E of another type than D, for which this release never asks");
    } else if is_early && kinds.iter().any(is_unnamed) {
        return Err("FP8, which before ROCm 7.1 Taut builds only for gfx12 and 6.4");
    }
    if revision == Some(Revision::Rocm63) && features.activations == Activations::Hipblaslt {
        problem.features.activations = Activations::All;
    }
    Ok(problem)
}

/// The table of a type whose operands are as wide in LDS. A sparse operand leaves room for steps twice as deep.
pub fn table_for(problem: ProblemType, tables: &[Table]) -> Option<Table> {
    source_of(problem, tables).map(|(position, sparsity)| deepened(&tables[position], sparsity))
}

/// The position of the table that a problem type borrows, and how many times as deep its steps are.
fn source_of(problem: ProblemType, tables: &[Table]) -> Option<(usize, u16)> {
    let find = |precision| tables.iter().position(|table| table.scope.contains(ProblemType { precision, ..problem }));
    let precision = match problem.precision.multiplied()[0] {
        kind if kind.is_fp8() && find(Scope::FP8).is_some() => Scope::FP8,
        F16 => Precision::HHS,
        Bf16 => Precision::BBS,
        F32 => Precision::S,
        F64 => Precision::D,
        ComplexF32 => Precision::C,
        ComplexF64 => Precision::Z,
        _ => Precision::I8II,
    };
    Some((find(precision)?, (problem.sparsity_ratio(Side::A) * problem.sparsity_ratio(Side::B)) as u16))
}

fn deepened(table: &Table, times: u16) -> Table {
    let mut table = table.clone();
    table.geometries.iter_mut().for_each(|geometry| geometry.depth *= times);
    table
}

fn is_common(problem: ProblemType) -> bool {
    let (precision, features) = (problem.precision, problem.features);
    let is_plain = features.can_split() && features.aux.is_none();
    match precision.multiplied()[0] {
        _ if matches!(precision.rounding, Rounding::Inputs(_)) && precision.input == precision.input_b => false,
        kind if kind.is_complex() => false,
        // Programs have FP8 in this layout, since NVIDIA's library takes no other.
        kind if kind.is_fp8() => is_plain && problem.is_k_major(Side::A) && problem.is_k_major(Side::B),
        _ => is_plain && features.scale_ab != Scales::Vector,
    }
}

fn dense(target: &Target) -> Vec<(Precision, Features)> {
    let bare = Features { alpha_vector: Along::Rows, activations: Activations::Hipblaslt, ..Features::NONE };
    let mut kinds = vec![(Precision::D, Features::NONE), (Precision::I8II, bare), (Precision::new(I8, I8, I32), bare)];
    let gradient = |of| Features { gradient: Some(of), activations: Activations::None, ..USUAL };
    let vectors = Features { scale_ab: Scales::Vector, ..USUAL };
    let amax = Features { amax: true, ..USUAL };
    let grouped = Features { grouped: true, ..USUAL };
    for precision in FLOATS {
        let aux = Features { aux: Some(precision.output), ..USUAL };
        let [of_a, of_b] = [Side::A, Side::B].map(|side| gradient(Gradient::Operand(side)));
        let all =
            [USUAL, vectors, amax, grouped, aux, Features { gradient: Some(Gradient::Result), ..aux }, of_a, of_b];
        kinds.extend(all.map(|features| (precision, features)));
    }
    let fp8 = FP8_PAIRS.into_iter().flat_map(|pair| [F32, F16, Bf16, E4M3, E5M2].map(|output| (pair, output)));
    for ([input, input_b], output) in fp8 {
        let is_usual_pair = [input, input_b] == FP8_PAIRS[0];
        let all = [
            (USUAL, true),
            (vectors, matches!(output, F16 | Bf16) && (is_usual_pair || output == Bf16)),
            (amax, output.is_fp8() || is_usual_pair),
            (grouped, is_usual_pair && !output.is_fp8()),
            (gradient(Gradient::Operand(Side::B)), output == F32),
            (Features { aux: Some(output), ..USUAL }, is_usual_pair && output != E5M2),
            (Features { aux: Some(F16), ..USUAL }, is_usual_pair && output == E4M3),
        ];
        let precision = Precision { input_b, ..Precision::new(input, output, F32) };
        kinds.extend(all.into_iter().filter_map(|(features, is_wanted)| is_wanted.then_some((precision, features))));
    }
    if target.has(Feature::Xf32) {
        kinds.extend([USUAL, grouped].map(|features| (Precision::S.with(Rounding::Xf32), features)));
    }
    kinds.extend(converted(target));
    kinds
}

/// Where an operand changes its type on the way to the matrix unit.
fn converted(target: &Target) -> impl Iterator<Item = (Precision, Features)> {
    let pairs = [[E4M3, F16], [F16, E4M3]].into_iter().flat_map(|pair| [F16, F32, E4M3].map(|output| (pair, output)));
    let mixed = pairs.map(|([input, input_b], output)| {
        Precision { input_b, ..Precision::new(input, output, F32) }.multiplying([F16; 2])
    });
    let faster = [(Precision::S, F16), (Precision::S, Bf16), (Precision::HHS, Bf16)]
        .map(|(usual, to)| usual.multiplying([to; 2]));
    let to_fp8 = FP8_PAIRS.map(|pair| (Precision::HHS.multiplying(pair), Features { scale_ab: Scales::None, ..USUAL }));
    let all = mixed.chain(faster).map(|precision| (precision, USUAL)).chain(to_fp8);
    all.filter(move |_| target.has_matrix_unit())
}

fn sparse() -> Vec<(Precision, Features)> {
    let integers = [I8, F16, Bf16].map(|output| Precision::new(I8, output, F32));
    let fp8 = [E4M3, E5M2].map(|input| Precision::new(input, F32, F32));
    let precisions = [Precision::HHS, Precision::BBS].into_iter().chain(integers).chain(fp8);
    let either =
        Features { bias: Along::Either, alpha_vector: Along::Either, activations: Activations::All, ..Features::NONE };
    precisions
        .flat_map(|precision| [Side::A, Side::B].map(|side| (precision, Features { sparse: Some(side), ..either })))
        .collect()
}
