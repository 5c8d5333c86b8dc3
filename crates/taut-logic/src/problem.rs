//! A `ProblemType` mapping, as one of the problem types that rocBLAS asks for.

use taut_catalog::{Batching, DataType, Precision, ProblemType, Transpose};

use crate::Unsupported;
use crate::yaml::{Fault, Reader, Result};

/// A sound problem type, which Taut may yet be unable to build.
pub(crate) type Problem = std::result::Result<ProblemType, Unsupported>;

/// Tensile's numbers for the types are the positions here.
const DATA_TYPES: [std::result::Result<DataType, Unsupported>; 14] = {
    use DataType::*;
    let packed = Err(Unsupported("packed 4 x int8, which rocBLAS never asks for"));
    let (xf32, fp8) = (Err(XF32), Err(Unsupported("FP8")));
    [
        Ok(F32),
        Ok(F64),
        Ok(ComplexF32),
        Ok(ComplexF64),
        Ok(F16),
        packed,
        Ok(I32),
        Ok(Bf16),
        Ok(I8),
        xf32,
        fp8,
        fp8,
        fp8,
        fp8,
    ]
};
const NOT_ASKED_FOR: Unsupported = Unsupported("a problem type that rocBLAS never asks for");
const XF32: Unsupported = Unsupported("xf32");
pub(crate) const ALTERNATE_F16: Unsupported = Unsupported("the alternate f16 of gfx90a");

/// Every TensileLite file has some of these keys, and no classic one has any.
const LITE_KEYS: [&str; 5] = ["Activation", "ActivationType", "DataTypeA", "GroupedGemm", "UseBias"];
const LITE: &str = "this is TensileLite logic, for hipBLASLt or hipSPARSELt; Taut builds only for rocBLAS so far";

/// Flags that, when set, make the problem something other than a plain GEMM.
const UNSUPPORTED_FLAGS: [(&str, Unsupported); 5] = [
    ("Fp16AltImpl", ALTERNATE_F16),
    ("Fp16AltImplRound", ALTERNATE_F16),
    ("StochasticRounding", Unsupported("stochastic rounding")),
    ("UseInitialStridesAB", Unsupported("tensor contractions")),
    ("UseInitialStridesCD", Unsupported("tensor contractions")),
];

#[derive(Default)]
struct Keys {
    input: Option<usize>,
    output: Option<usize>,
    scalar: Option<usize>,
    accumulates_wider: Option<bool>,
    transposed: [Option<bool>; 2],
    conjugated: [Option<bool>; 2],
    strided: Option<bool>,
    unsupported: Option<Unsupported>,
}

pub(crate) fn read(reader: &mut Reader) -> Result<Problem> {
    reader.kind()?;
    let (start, mut keys) = (reader.offset(), Keys::default());
    reader.mapping(|reader, key| keys.read(reader, key))?;
    let missing = |key| reader.lacks(start, "problem type", key);
    let input = keys.input.ok_or_else(|| missing("DataType"))?;
    let a = keys.transposed[0].ok_or_else(|| missing("TransposeA"))?;
    let b = keys.transposed[1].ok_or_else(|| missing("TransposeB"))?;
    Ok(keys.problem(input, [a, b]))
}

impl Keys {
    fn read(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let data_type = |reader: &mut Reader| reader.integer(key, 0..=usize::from(u8::MAX));
        let flag = |reader: &mut Reader| reader.flag(key);
        match key {
            "DataType" => reader.once(key, &mut self.input, data_type),
            "DestDataType" => reader.once(key, &mut self.output, data_type),
            "ComputeDataType" => reader.once(key, &mut self.scalar, data_type),
            "HighPrecisionAccumulate" => reader.once(key, &mut self.accumulates_wider, flag),
            "TransposeA" => reader.once(key, &mut self.transposed[0], flag),
            "TransposeB" => reader.once(key, &mut self.transposed[1], flag),
            "ComplexConjugateA" => reader.once(key, &mut self.conjugated[0], flag),
            "ComplexConjugateB" => reader.once(key, &mut self.conjugated[1], flag),
            "StridedBatched" => reader.once(key, &mut self.strided, flag),
            "Batched" => flag(reader).map(|batched| self.refuse_if(!batched, NOT_ASKED_FOR)),
            "F32XdlMathOp" => data_type(reader).map(|number| self.refuse_if(number != 0, XF32)),
            _ if LITE_KEYS.contains(&key) => Err(Fault::new(reader.offset(), LITE)),
            _ => match UNSUPPORTED_FLAGS.iter().find(|(name, _)| *name == key) {
                Some(&(_, feature)) => flag(reader).map(|set| self.refuse_if(set, feature)),
                None => reader.skip(),
            },
        }
    }

    fn refuse_if(&mut self, asked_for: bool, feature: Unsupported) {
        self.unsupported = self.unsupported.or(asked_for.then_some(feature));
    }

    fn problem(&self, input: usize, transposed: [bool; 2]) -> Problem {
        let data_type = |number: usize| DATA_TYPES.get(number).copied().unwrap_or(Err(NOT_ASKED_FOR));
        let (input, output) = (data_type(input)?, data_type(self.output.unwrap_or(input))?);
        let accumulates_wider = self.accumulates_wider.unwrap_or(false);
        let scalar = match self.scalar.map_or(Ok(output), data_type)? {
            DataType::F16 | DataType::Bf16 if accumulates_wider => DataType::F32,
            stated => stated,
        };
        let transpose =
            |side: usize| match (transposed[side], self.conjugated[side] == Some(true) && input.is_complex()) {
                (false, false) => Ok(Transpose::Plain),
                (true, false) => Ok(Transpose::Transposed),
                (true, true) => Ok(Transpose::Conjugated),
                (false, true) => Err(NOT_ASKED_FOR),
            };
        let precision = Precision::new(input, output, scalar);
        let batching = if self.strided == Some(false) { Batching::Pointers } else { Batching::Strided };
        match self.unsupported {
            Some(feature) => Err(feature),
            None if !Precision::ALL.contains(&precision) => Err(NOT_ASKED_FOR),
            None => Ok(ProblemType { precision, a: transpose(0)?, b: transpose(1)?, batching }),
        }
    }
}
