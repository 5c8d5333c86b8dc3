//! The keys of a `ProblemType` that are no part of a [`ProblemType`](taut_gemm::ProblemType): those that ask for
//! something that Taut does not build, and those that change nothing.
//!
//! The lists are from `defaultProblemType` and the keys derived from it, in Tensile's `Common.py` and TensileLite's
//! `SolutionStructs/Problem.py`. A key on neither list may change what is computed, so it is a fault unless it is off.

use crate::Unsupported;
use crate::yaml::{Names, Reader, Result, quoted};

pub(crate) const NOT_A_GEMM: Unsupported = Unsupported("a tensor contraction that is no GEMM");
pub(crate) const BLOCK_SCALES: Unsupported = Unsupported("block scales");
const CONSTANT_STRIDES: Unsupported = Unsupported("constant strides (SetConstStride)");

/// Each key, and what it asks for when it is on.
const UNBUILT: [(&str, Unsupported); 22] = [
    ("ActivationNoGuard", Unsupported("an activation without its guard against NaN (ActivationNoGuard)")),
    ("ConvolutionConfig", NOT_A_GEMM),
    ("FusedA2A", Unsupported("a fused all-to-all exchange (FusedA2A)")),
    ("FusedGemmA2A", Unsupported("a fused all-to-all exchange (FusedGemmA2A)")),
    ("MetadataLayout", Unsupported("transposed metadata for the sparse factor (MetadataLayout)")),
    ("MirrorDimsA", NOT_A_GEMM),
    ("MirrorDimsB", NOT_A_GEMM),
    ("MirrorDimsMXSA", NOT_A_GEMM),
    ("MirrorDimsMXSB", NOT_A_GEMM),
    ("MirrorDimsMetadata", NOT_A_GEMM),
    ("OutputPeerD", Unsupported("a copy of D on another GPU (OutputPeerD)")),
    ("ScaleBlockSizeA", BLOCK_SCALES),
    ("ScaleBlockSizesA", BLOCK_SCALES),
    ("ScaleZeroPointA", BLOCK_SCALES),
    ("SetConstStrideA", CONSTANT_STRIDES),
    ("SetConstStrideB", CONSTANT_STRIDES),
    ("SetConstStrideBias", CONSTANT_STRIDES),
    ("SetConstStrideGate", CONSTANT_STRIDES),
    ("UseGateResidual", Unsupported("a gate residual (UseGateResidual)")),
    ("UseScaleDVec", Unsupported("a vector of scales for D (UseScaleDVec)")),
    ("ZeroPadA", NOT_A_GEMM),
    ("ZeroPadB", NOT_A_GEMM),
];

/// The keys of [`UNBUILT`].
static UNBUILT_KEYS: Names = Names::new(
    &const {
        let (mut keys, mut nth) = ([""; UNBUILT.len()], 0);
        while nth < keys.len() {
            keys[nth] = UNBUILT[nth].0;
            nth += 1;
        }
        keys
    },
);

#[rustfmt::skip]
static HARMLESS_KEYS: Names = Names::new(&[
    // Tensile works these out from the indices, the types and the features.
    "AllowNoFreeDims", "AssignedDerivedParameters", "BetaOnlyUseBias", "DataTypeMetadata", "isMixMode",
    "Index0", "Index1", "Index01A", "Index01B", "Index01MXSA", "Index01MXSB", "Index01Metadata",
    "IndexAssignmentLDA", "IndexAssignmentLDB", "IndexAssignmentLDC", "IndexAssignmentsLD",
    "IndexAssignmentsMXSA", "IndexAssignmentsMXSB", "IndexAssignmentsMetadata",
    "IndexUnroll", "IndexUnrollA", "IndexUnrollB", "IndexUnrollM", "IndexUnrollMXSA", "IndexUnrollMXSB",
    "IndicesBatch", "IndicesFree", "IndicesSummation", "TotalIndices",
    "NumIndicesBatch", "NumIndicesFree", "NumIndicesLD", "NumIndicesSummation",
    "TLUA", "TLUB", "TLUMXSA", "TLUMXSB", "TLUMetadata", "Tensor0", "Tensor1", "TileA", "TileB",
    // These say how a kernel is named, written or chosen.
    "ActivationFuncCall", "Fp8NoPackUpConversion", "SilentHighPrecisionAccumulate", "TileAwareSelection",
    // These say which calls AMD's kernels take. Our catalogs say which ours do, and no host passes a first stride but 1.
    "BiasDataTypeList", "SupportUserArgs", "UseBeta", "UseInitialStrides", "UseInitialStridesAB", "UseInitialStridesCD",
    // These only qualify a feature that leaves the file out.
    "DataTypeMXSA", "DataTypeMXSB", "GateResidualDataTypeList", "Int4EncodingA",
]);

/// Whether a file is left out for one of the keys here.
pub(crate) fn is_unbuilt(feature: Unsupported) -> bool {
    UNBUILT.iter().any(|&(_, unbuilt)| unbuilt == feature)
}

/// Reads the value of any key, and gives the feature that Taut does not build if it switches one on.
pub(crate) fn read_unbuilt(reader: &mut Reader, key: &str) -> Result<Option<Unsupported>> {
    match UNBUILT_KEYS.find(key).and_then(|key| UNBUILT.iter().find(|(name, _)| *name == key)) {
        Some(&(_, feature)) => Ok(reader.is_on()?.then_some(feature)),
        None => reader.ignore().map(|()| None),
    }
}

/// Reads a key of a `ProblemType` as [`read_unbuilt`] does, but there an unknown key that is on is a fault.
pub(crate) fn read(reader: &mut Reader, key: &str) -> Result<Option<Unsupported>> {
    if UNBUILT_KEYS.find(key).is_some() || HARMLESS_KEYS.find(key).is_some() {
        read_unbuilt(reader, key)
    } else if reader.is_on()? {
        Err(reader.fault(format!(
            "Taut does not know {} in a ProblemType, which may be newer than Taut and change what is computed; leave this file out",
            quoted(key)
        )))
    } else {
        Ok(None)
    }
}
