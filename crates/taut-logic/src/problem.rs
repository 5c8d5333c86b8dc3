//! A `ProblemType` mapping, as one of the problem types that rocBLAS asks for.

use taut_catalog::{Batching, DataType, Precision, ProblemType, Rounding, Transpose};

use crate::Unsupported;
use crate::yaml::{Fault, Reader, Result};

/// A sound problem type, which rocBLAS may yet never ask for.
pub(crate) type Problem = std::result::Result<ProblemType, Unsupported>;

/// Tensile's letters for the types, and what they make A and B. Its numbers for them are the positions here.
const DATA_TYPES: [(&str, Option<[DataType; 2]>); 14] = {
    use DataType::*;
    [
        ("S", Some([F32; 2])),
        ("D", Some([F64; 2])),
        ("C", Some([ComplexF32; 2])),
        ("Z", Some([ComplexF64; 2])),
        ("H", Some([F16; 2])),
        ("4xi8", Some([I8x4; 2])),
        ("I", Some([I32; 2])),
        ("B", Some([Bf16; 2])),
        ("I8", Some([I8; 2])),
        // No matrix is stored as xf32.
        (XF32, None),
        ("F8", Some([E4M3; 2])),
        ("B8", Some([E5M2; 2])),
        ("F8B8", Some([E4M3, E5M2])),
        ("B8F8", Some([E5M2, E4M3])),
    ]
};
const XF32: &str = "X";
const NOT_ASKED_FOR: Unsupported = Unsupported("a problem type that rocBLAS never asks for");
const NOT_A_GEMM: Unsupported = Unsupported("a tensor contraction that is no GEMM");

/// The indices of A and of B, fastest first, when plain and when transposed. 0 is M, 1 N, 2 the batch and 3 K.
const GEMM_INDICES: [[[u8; 3]; 2]; 2] = [[[0, 3, 2], [3, 0, 2]], [[3, 1, 2], [1, 3, 2]]];

/// Every TensileLite file has some of these keys, and no classic one has any.
const LITE_KEYS: [&str; 5] = ["Activation", "ActivationType", "DataTypeA", "GroupedGemm", "UseBias"];
const LITE: &str = "this is TensileLite logic, for hipBLASLt or hipSPARSELt; Taut builds only for rocBLAS so far";

/// Whether f16 is to be multiplied as bf16, and whether it is then rounded. A file says so twice, and not always alike.
#[derive(Clone, Copy, Default)]
pub(crate) struct Alternate {
    pub is_on: bool,
    pub rounds: bool,
}

impl Alternate {
    pub(crate) fn apply(self, problem: ProblemType) -> Problem {
        let rounding = match (self.is_on, self.rounds || problem.precision.rounding == Rounding::Bf16Nearest) {
            (false, _) => problem.precision.rounding,
            (true, false) => Rounding::Bf16Truncated,
            (true, true) => Rounding::Bf16Nearest,
        };
        let precision = problem.precision.with(rounding);
        let is_known = Precision::ALL.into_iter().chain(Precision::extra()).any(|known| known == precision);
        if is_known { Ok(ProblemType { precision, ..problem }) } else { Err(NOT_ASKED_FOR) }
    }
}

/// Data types are positions in [`DATA_TYPES`].
#[derive(Default)]
struct Keys {
    input: Option<usize>,
    output: Option<usize>,
    scalar: Option<usize>,
    accumulates_wider: Option<bool>,
    transposed: [Option<bool>; 2],
    conjugated: [Option<bool>; 2],
    strided: Option<bool>,
    is_contraction: bool,
    /// For each factor, whether its indices are a transposed matrix's, if they are a matrix's at all.
    indices_transposed: [Option<bool>; 2],
    rounding: Rounding,
    alternate: Alternate,
    unsupported: Option<Unsupported>,
}

pub(crate) fn read(reader: &mut Reader) -> Result<Problem> {
    reader.kind()?;
    let (start, mut keys) = (reader.offset(), Keys::default());
    reader.mapping(|reader, key| keys.read(reader, key))?;
    let missing = |key| reader.lacks(start, "problem type", key);
    let input = keys.input.ok_or_else(|| missing("DataType"))?;
    // A GEMM's indices follow from its transposes, and a contraction's transposes from its indices.
    let transposed = match (keys.is_contraction, keys.indices_transposed, keys.transposed) {
        (true, [Some(a), Some(b)], _) | (false, _, [Some(a), Some(b)]) => [a, b],
        (true, ..) => return Ok(Err(NOT_A_GEMM)),
        (false, _, [a, _]) => return Err(missing(if a.is_none() { "TransposeA" } else { "TransposeB" })),
    };
    Ok(keys.unsupported.map_or_else(|| keys.problem(input, transposed), Err))
}

impl Keys {
    fn read(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let data_type = |reader: &mut Reader| reader.word(key, "one of Tensile's data types, 0 to 13", data_type);
        let flag = |reader: &mut Reader| reader.flag(key);
        match key {
            "OperationType" => {
                reader.word(key, "GEMM or TensorContraction", is_contraction).map(|is| self.is_contraction = is)
            }
            "DataType" => reader.once(key, &mut self.input, data_type),
            "DestDataType" => reader.once(key, &mut self.output, data_type),
            "ComputeDataType" => reader.once(key, &mut self.scalar, data_type),
            "HighPrecisionAccumulate" => reader.once(key, &mut self.accumulates_wider, flag),
            "TransposeA" => reader.once(key, &mut self.transposed[0], flag),
            "TransposeB" => reader.once(key, &mut self.transposed[1], flag),
            "ComplexConjugateA" => reader.once(key, &mut self.conjugated[0], flag),
            "ComplexConjugateB" => reader.once(key, &mut self.conjugated[1], flag),
            "IndexAssignmentsA" => self.read_indices(reader, key, 0),
            "IndexAssignmentsB" => self.read_indices(reader, key, 1),
            "StridedBatched" => reader.once(key, &mut self.strided, flag),
            "Batched" => flag(reader).map(|batched| self.refuse_if(!batched, NOT_ASKED_FOR)),
            "MirrorDimsA" | "MirrorDimsB" | "ZeroPadA" | "ZeroPadB" => reader.list_or_null(key, |reader| {
                self.refuse_if(true, NOT_A_GEMM);
                reader.skip()
            }),
            "F32XdlMathOp" => {
                reader.word(key, "0 for f32 or 9 for xf32", is_xf32).map(|is| self.round_if(is, Rounding::Xf32))
            }
            "StochasticRounding" => flag(reader).map(|is| self.round_if(is, Rounding::Stochastic)),
            "Fp16AltImpl" => flag(reader).map(|is_on| self.alternate.is_on = is_on),
            "Fp16AltImplRound" => flag(reader).map(|rounds| self.alternate.rounds = rounds),
            _ if LITE_KEYS.contains(&key) => Err(Fault::new(reader.offset(), LITE)),
            // That includes `UseInitialStrides*`: those strides are 1 in every call of rocBLAS.
            _ => reader.skip(),
        }
    }

    fn read_indices(&mut self, reader: &mut Reader, key: &str, side: usize) -> Result<()> {
        let mut indices = Vec::new();
        reader.list_or_null(key, |reader| reader.integer(key, 0..=u8::MAX).map(|index| indices.push(index)))?;
        self.indices_transposed[side] = GEMM_INDICES[side].iter().position(|form| indices == form).map(|at| at == 1);
        Ok(())
    }

    fn refuse_if(&mut self, asked_for: bool, feature: Unsupported) {
        self.unsupported = self.unsupported.or(asked_for.then_some(feature));
    }

    fn round_if(&mut self, asked_for: bool, rounding: Rounding) {
        if asked_for {
            self.refuse_if(self.rounding != Rounding::Usual, NOT_ASKED_FOR);
            self.rounding = rounding;
        }
    }

    fn problem(&self, inputs: usize, transposed: [bool; 2]) -> Problem {
        let pair = |number: usize| DATA_TYPES[number].1.ok_or(NOT_ASKED_FOR);
        let single = |number| pair(number).and_then(|[a, b]| if a == b { Ok(a) } else { Err(NOT_ASKED_FOR) });
        let ([input, input_b], output) = (pair(inputs)?, single(self.output.unwrap_or(inputs))?);
        let scalar = match self.scalar.map_or(Ok(output), single)? {
            DataType::F16 | DataType::Bf16 if self.accumulates_wider == Some(true) => DataType::F32,
            stated => stated,
        };
        let transpose =
            |side: usize| match (transposed[side], self.conjugated[side] == Some(true) && input.is_complex()) {
                (false, false) => Ok(Transpose::Plain),
                (true, false) => Ok(Transpose::Transposed),
                (true, true) => Ok(Transpose::Conjugated),
                (false, true) => Err(NOT_ASKED_FOR),
            };
        let precision = Precision { input, input_b, output, scalar, rounding: self.rounding };
        let batching = if self.strided == Some(false) { Batching::Pointers } else { Batching::Strided };
        self.alternate.apply(ProblemType { precision, a: transpose(0)?, b: transpose(1)?, batching })
    }
}

/// Logic gives the number, and files made from a tuning config may give the letters.
fn data_type(word: Option<&str>) -> Option<usize> {
    let word = word?;
    let by_letters = || DATA_TYPES.iter().position(|(letters, _)| letters.eq_ignore_ascii_case(word));
    word.parse().ok().filter(|&number| number < DATA_TYPES.len()).or_else(by_letters)
}

fn is_xf32(word: Option<&str>) -> Option<bool> {
    ["S", XF32]
        .iter()
        .zip([false, true])
        .find(|(letters, _)| data_type(Some(letters)) == data_type(word))
        .map(|(_, is)| is)
}

fn is_contraction(word: Option<&str>) -> Option<bool> {
    match word? {
        "GEMM" => Some(false),
        "TensorContraction" => Some(true),
        _ => None,
    }
}
