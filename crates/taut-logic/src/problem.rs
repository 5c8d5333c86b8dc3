//! A `ProblemType` mapping, as one of the problem types that a host asks for.

use taut_gemm::{Batching, DataType, Dialect, Features, Host, Precision, ProblemType, Rounding, Side, Transpose};

use crate::Unsupported;
use crate::data_types::{FileType, Stated, XF32};
use crate::features::{self, FeatureKeys};
use crate::other_keys::{self, NOT_A_GEMM};
use crate::yaml::{Fault, Reader, Result, match_key};

/// A sound problem type, which its host may yet never ask for.
pub(crate) type Problem = std::result::Result<ProblemType, Unsupported>;

const NOT_ASKED_FOR: Unsupported = Unsupported("a problem type that rocBLAS never asks for");
const UNCLIPPED: Unsupported = Unsupported("an 8-bit result that does not saturate (Fp32toFp8SWClip)");

/// The words for `OperationType`, and whether each is a contraction.
const OPERATIONS: [(&str, bool); 2] = [("gemm", false), ("tensorcontraction", true)];

/// The indices of A and of B, fastest first, when plain and when transposed. 0 is M, 1 N, 2 the batch and 3 K.
const GEMM_INDICES: [[[u8; 3]; 2]; 2] = [[[0, 3, 2], [3, 0, 2]], [[3, 1, 2], [1, 3, 2]]];

/// Whether f16 is to be multiplied as bf16, and whether it is then rounded. A file says so twice, and not always alike.
#[derive(Clone, Copy, Default)]
pub(crate) struct Alternate {
    pub is_on: bool,
    pub rounds: bool,
}

impl Alternate {
    pub(crate) fn apply(self, dialect: Dialect, problem: ProblemType) -> Problem {
        // No host of TensileLite can ask for it.
        if dialect == Dialect::TensileLite {
            return if self.is_on { Err(Unsupported("the alternate f16 (Fp16AltImpl)")) } else { Ok(problem) };
        }
        let rounding = match (self.is_on, self.rounds || problem.precision.rounding == Rounding::Bf16Nearest) {
            (false, _) => problem.precision.rounding,
            (true, false) => Rounding::Bf16Truncated,
            (true, true) => Rounding::Bf16Nearest,
        };
        let precision = problem.precision.with(rounding);
        if dialect.has(precision) { Ok(ProblemType { precision, ..problem }) } else { Err(NOT_ASKED_FOR) }
    }
}

#[derive(Default)]
struct ProblemKeys {
    input: Option<Stated>,
    output: Option<Stated>,
    scalar: Option<Stated>,
    math: Option<(Stated, usize)>,
    features: FeatureKeys,
    accumulates_wider: Option<bool>,
    transposed: [Option<bool>; 2],
    conjugated: [Option<bool>; 2],
    strided: Option<bool>,
    is_contraction: bool,
    /// For each operand, whether its indices are a transposed matrix's, if they are a matrix's at all.
    indices_transposed: [Option<bool>; 2],
    /// The indices of C, which in a GEMM are M, N and the batch.
    result_indices: Option<u8>,
    is_unclipped: bool,
    rounding: Rounding,
    alternate: Alternate,
    unsupported: Option<Unsupported>,
}

/// Reads a `ProblemType`. A tuning config may leave out the transposes, and the batch from its sizes.
pub(crate) fn read(reader: &mut Reader, is_config: bool) -> Result<(Host, Problem)> {
    read_noting(reader, is_config, &mut false)
}

/// The same, and notes whether its kernels can take alpha from the device, which is no part of a [`ProblemType`].
pub(crate) fn read_noting(
    reader: &mut Reader,
    is_config: bool,
    has_device_alpha: &mut bool,
) -> Result<(Host, Problem)> {
    let (start, mut keys) = (reader.start()?, ProblemKeys::default());
    reader.recurring_mapping("problem type", |reader, key| keys.read(reader, key, is_config))?;
    *has_device_alpha = keys.features.has_device_alpha;
    if is_config {
        keys.transposed = [keys.transposed[Side::A].or(Some(false)), keys.transposed[Side::B].or(Some(true))];
    }
    let missing = |key| reader.lacks(start, "problem type", key);
    let dialect = keys.dialect();
    let host = Host::of(dialect, keys.features.is_sparse());
    let settle = |stated: &mut Option<Stated>| stated.take().map(|stated| stated.in_dialect(dialect)).transpose();
    let input = settle(&mut keys.input)?.ok_or_else(|| missing("DataType"))?;
    let [output, scalar] = [settle(&mut keys.output)?, settle(&mut keys.scalar)?];
    if let Some((math, offset)) = keys.math.take() {
        match math.in_dialect(dialect)? {
            math @ (FileType::One(DataType::F32) | XF32) => keys.round_if(math == XF32, Rounding::Xf32),
            _ => return Err(Fault::new(offset, "F32XdlMathOp must be the number of f32 or of xf32")),
        }
    }
    // A GEMM's indices follow from its transposes, and a contraction's transposes from its indices.
    let transposed = match (keys.is_contraction, keys.indices_transposed, keys.transposed) {
        (true, ..) if keys.result_indices.is_some_and(|count| count != 3) => return Ok((host, Err(NOT_A_GEMM))),
        (true, [Some(a), Some(b)], _) | (false, _, [Some(a), Some(b)]) => [a, b],
        (true, ..) => return Ok((host, Err(NOT_A_GEMM))),
        (false, _, [a, _]) => return Err(missing(if a.is_none() { "TransposeA" } else { "TransposeB" })),
    };
    let problem = keys.unsupported.map_or_else(|| keys.problem(input, [output, scalar], transposed), Err);
    if !host.has_features() {
        return Ok((host, problem));
    }
    let with_features = |problem: ProblemType| {
        let (precision, features) = keys.features.meaning(problem.precision)?;
        let is_strided = problem.batching == Batching::Strided;
        is_strided.then_some(ProblemType { precision, features, ..problem }).ok_or(Unsupported("arrays of pointers"))
    };
    Ok((host, problem.and_then(with_features)))
}

impl ProblemKeys {
    fn dialect(&self) -> Dialect {
        if self.features.is_seen { Dialect::TensileLite } else { Dialect::Tensile }
    }

    fn read(&mut self, reader: &mut Reader, key: &str, is_config: bool) -> Result<()> {
        match_key!(key {
            "OperationType" => {
                reader.one_of(key, "GEMM or TensorContraction", &OPERATIONS).map(|is| self.is_contraction = is)
            },
            "DataType" => reader.once(key, &mut self.input, |reader| Stated::read(reader, key)),
            "DestDataType" => reader.once(key, &mut self.output, |reader| Stated::read(reader, key)),
            "ComputeDataType" => reader.once(key, &mut self.scalar, |reader| Stated::read(reader, key)),
            "HighPrecisionAccumulate" => reader.once(key, &mut self.accumulates_wider, |reader| reader.flag(key)),
            "TransposeA" => reader.once(key, &mut self.transposed[Side::A], |reader| reader.flag(key)),
            "TransposeB" => reader.once(key, &mut self.transposed[Side::B], |reader| reader.flag(key)),
            "ComplexConjugateA" => reader.once(key, &mut self.conjugated[Side::A], |reader| reader.flag(key)),
            "ComplexConjugateB" => reader.once(key, &mut self.conjugated[Side::B], |reader| reader.flag(key)),
            "IndexAssignmentsA" => self.read_indices(reader, key, Side::A),
            "IndexAssignmentsB" => self.read_indices(reader, key, Side::B),
            "StridedBatched" => reader.once(key, &mut self.strided, |reader| reader.flag(key)),
            "Batched" if is_config => reader.skip(),
            "Batched" => reader.flag(key).map(|batched| self.refuse_if(!batched, NOT_ASKED_FOR)),
            "NumIndicesC" => reader.once(key, &mut self.result_indices, |reader| reader.integer(key, 0..=u8::MAX)),
            "Fp32toFp8SWClip" => reader.flag(key).map(|clips| self.is_unclipped = !clips),
            "F32XdlMathOp" => Stated::read(reader, key).map(|stated| self.math = Some((stated, reader.offset()))),
            "StochasticRounding" => reader.flag(key).map(|is| self.round_if(is, Rounding::Stochastic)),
            "Fp16AltImpl" => reader.flag(key).map(|is_on| self.alternate.is_on = is_on),
            "Fp16AltImplRound" => reader.flag(key).map(|rounds| self.alternate.rounds = rounds),
            _ if self.features.read(reader, key)? => Ok(()),
            _ => other_keys::read(reader, key).map(|feature| self.unsupported = self.unsupported.or(feature)),
        })
    }

    fn read_indices(&mut self, reader: &mut Reader, key: &str, side: Side) -> Result<()> {
        let mut indices = Vec::new();
        reader.list_or_null(key, |reader| {
            indices.push(reader.integer(key, 0..=u8::MAX)?);
            // One past a GEMM's three is enough to tell that it is none.
            indices.truncate(4);
            Ok(())
        })?;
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

    fn problem(&self, inputs: FileType, [output, scalar]: [Option<FileType>; 2], transposed: [bool; 2]) -> Problem {
        let unknown = if self.features.is_seen { features::UNKNOWN_TYPES } else { NOT_ASKED_FOR };
        let pair = |stated: FileType| stated.pair().ok_or(unknown);
        let single = |stated| pair(stated).and_then(|[a, b]| if a == b { Ok(a) } else { Err(unknown) });
        let ([input, input_b], output) = (pair(inputs)?, single(output.unwrap_or(inputs))?);
        if self.is_unclipped && output.is_fp8() {
            return Err(UNCLIPPED);
        }
        let scalar = match scalar.map_or(Ok(output), single)? {
            DataType::F16 | DataType::Bf16 if self.accumulates_wider == Some(true) => DataType::F32,
            stated => stated,
        };
        let transpose = |side: Side| match (transposed[side], self.conjugated[side] == Some(true) && input.is_complex())
        {
            (false, false) => Ok(Transpose::Plain),
            (true, false) => Ok(Transpose::Transposed),
            (true, true) => Ok(Transpose::Conjugated),
            (false, true) => Err(unknown),
        };
        let precision = Precision { input, input_b, output, scalar, rounding: self.rounding };
        let batching = if self.strided == Some(false) { Batching::Pointers } else { Batching::Strided };
        let [a, b] = Side::BOTH.map(transpose);
        self.alternate
            .apply(self.dialect(), ProblemType { precision, a: a?, b: b?, batching, features: Features::NONE })
    }
}
