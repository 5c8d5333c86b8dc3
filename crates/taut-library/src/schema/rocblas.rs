//! What rocBLAS reads, by release.

use super::common::CHILD;
use super::era::Era::*;
use super::era::Eras;
use super::shape::Class::{Gpu, Hardware, Node, Problem, Task};
use super::shape::Shape::*;
use super::shape::{Keys, Schema, Tags, optional, required, tags, value};

const PROBLEM_TYPE: &[Keys] = &[
    required(&["operationIdentifier"], Text),
    required(&["aType", "bType", "cType", "dType"], DataType),
    required(&["useBeta", "highPrecisionAccumulate"], Flag),
    optional(&["stridedBatched", "useInitialStridesAB", "useInitialStridesCD", "stochasticRounding"], Flag),
    optional(&["f32XdlMathOp"], DataType),
];

const SIZE_MAPPING: &[Keys] = &[
    required(&["workGroup", "macroTile"], Array(3, &Count)),
    required(&["threadTile"], Array(2, &Count)),
    required(&["depthU", "staggerU", "staggerStrideShift", "globalSplitU"], Count),
    required(&["globalAccumulation", "workspaceSizePerElemC"], Count),
    required(&["workGroupMapping", "persistentKernel"], Integer),
    required(&["persistentKernelAlongBatch", "sourceKernel"], Flag),
    optional(&["streamK", "streamKAtomic", "preloadKernargs", "magicDivAlg", "packBatchDims"], Integer),
];

const SOLUTION: &[Keys] = &[
    required(&["name"], Text),
    required(&["index"], Integer),
    required(&["debugKernel"], Flag),
    required(&["hardwarePredicate"], Tagged(Hardware)),
    required(&["problemPredicate"], Tagged(Problem)),
    // The kernels' arguments changed in the release that brought it.
    required(&["taskPredicate"], Tagged(Task)).only_in(Eras::since(To63)).absent_before(To63),
    required(&["problemType"], Record(PROBLEM_TYPE)),
    required(&["sizeMapping"], Record(SIZE_MAPPING)),
];

const BRANCH: &[Keys] =
    &[required(&["featureIdx", "nextIdxLTE", "nextIdxGT"], Integer), required(&["threshold"], Number)];
const DECISION_TREE: &[Keys] = &[
    required(&["features"], List(&Anything)),
    required(&["trees"], List(&Record(&[required(&["tree"], List(&Record(BRANCH))), value(CHILD)]))),
    required(&["nullValue"], CHILD).only_in(Eras::since(To56)),
];

/// What each of these added is read from the tags of Tensile's source.
const SINCE_56: Eras = Eras::since(To56);
const SINCE_57: Eras = Eras::since(To60);
const SINCE_61: Eras = Eras::since(To63);

const TAGS: &[Tags] = &[
    tags(Problem, &["TypesEqual"], &[value(Array(4, &DataType))]),
    tags(Problem, &["ArithmeticUnitCompatible"], &[value(OneOf(&["VALU", "MFMA", "Any"]))]),
    tags(Problem, &["GlobalSplitUCheckMinK"], &[value(Count)]),
    tags(Problem, &["Fp16AltImpl", "WorkspaceCheck"], &[]),
    tags(Problem, &["Experimental"], &[]).known_in(Eras::until(To55)),
    tags(Problem, &["Fp16AltImplRound", "ExperimentalGrid", "ExperimentalDTree"], &[]).known_in(SINCE_56),
    tags(Problem, &["F32XdlMathOp"], &[value(DataType)]).known_in(SINCE_57),
    tags(Problem, &["StochasticRounding"], &[value(Flag)]).known_in(SINCE_57),
    tags(Problem, &["AIGreaterThanEqual", "AILessThanEqual"], &[value(Number)]).known_in(SINCE_61),
    tags(Gpu, &["IsAPU"], &[value(Integer)]).known_in(SINCE_61),
    tags(Node, &["DecisionTree"], DECISION_TREE),
];

const UNMATCHED: &[&str] = &["gfx1031", "gfx1032", "gfx1034", "gfx1035"];

pub(super) const SCHEMA: Schema = Schema {
    solution: SOLUTION,
    tags: TAGS,
    data_types: &[
        (
            &["Float", "Double", "Half", "BFloat16", "Int8", "Int32", "ComplexFloat", "ComplexDouble", "Int8x4"],
            Eras::ALL,
        ),
        (&["XFloat32", "Float8", "BFloat8"], SINCE_57),
    ],
    processors: &[
        (&["gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx1010", "gfx1011", "gfx1012"], Eras::ALL),
        (&["gfx1030", "gfx1100", "gfx1101", "gfx1102"], Eras::ALL),
        (UNMATCHED, Eras::ALL),
        (&["gfx940", "gfx941"], Eras::between(To60, To64)),
        (&["gfx942"], SINCE_57),
        (&["gfx1150", "gfx1151"], Eras::since(To64)),
        (&["gfx950", "gfx1103", "gfx1200", "gfx1201"], Eras::since(To70)),
    ],
    unmatched: UNMATCHED,
    uncharted: Eras::NONE,
};
