//! The GEMMs to analyze, and the words in which users give them.

mod file;

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use taut_catalog::{Batching, Call, DataType, Lite, Precision, ProblemType, Side, Sizes, Transpose};
use taut_isa::{Family, Feature, Target};
use taut_library::Kind as Host;

pub use file::read_problems;

/// rocBLAS takes sizes as `int`.
const MAX_SIZE: u32 = i32::MAX as u32;

/// The short name of each of [`precisions`].
const TYPE_NAMES: [&str; 11] = ["s", "d", "c", "z", "h", "hpa", "hss", "bf16", "bss", "i8", "f8"];

fn precisions() -> impl Iterator<Item = Precision> {
    Precision::ALL.into_iter().chain([Precision::new(DataType::E4M3, DataType::Bf16, DataType::F32)])
}

/// One call of `rocblas_gemm_strided_batched_ex` or of `rocblas_gemm_batched_ex`, or what stands for it in another host.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub name: Option<String>,
    /// The only architecture that it is for, if it is not for all.
    pub architecture: Option<String>,
    /// Whether it is one of the fixed list.
    pub(crate) is_built_in: bool,
    /// It is on no GPU yet.
    pub(crate) call: Call,
}

/// What a problem has unless it says otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kind {
    pub precision: Option<Precision>,
    pub transposes: Option<[Transpose; 2]>,
}

impl Kind {
    /// SGEMM with no transposes fills the gaps, as in `rocblas-bench`.
    fn problem_type(self, batching: Batching) -> ProblemType {
        let precision = self.precision.unwrap_or(Precision::S);
        let posed = |transpose| match transpose {
            Transpose::Conjugated if !precision.input.is_complex() => Transpose::Transposed,
            other => other,
        };
        let [a, b] = self.transposes.unwrap_or([Transpose::Plain; 2]).map(posed);
        ProblemType { precision, a, b, batching, lite: None }
    }
}

impl Problem {
    /// `C = op(A) op(B)` with no padding.
    pub fn dense(kind: Kind, sizes: Sizes) -> Self {
        Self {
            name: None,
            architecture: None,
            is_built_in: false,
            call: Call::dense(kind.problem_type(Batching::Strided), sizes, 0),
        }
    }

    /// Those of the fixed list of real shapes that are of this kind.
    pub fn real_shapes(kind: Kind) -> Vec<Self> {
        let mut shapes = file::parse(include_str!("shapes.csv"), Kind::default()).expect("the list is sound");
        shapes.retain(|Self { call: Call { problem, .. }, .. }| {
            kind.precision.is_none_or(|precision| precision == problem.precision)
                && kind.transposes.is_none_or(|transposes| transposes == [problem.a, problem.b])
        });
        shapes.into_iter().map(|shape| Self { is_built_in: true, ..shape }).collect()
    }

    /// Whether hipSPARSELt has its type and its K.
    pub(crate) fn can_be_sparse(&self) -> bool {
        [Precision::H, Precision::HHS, Precision::BBS, Precision::I8II].contains(&self.call.problem.precision)
            && self.sizes()[3].is_multiple_of(8)
    }

    /// hipBLASLt and hipSPARSELt have no f16 scalars and no arrays of pointers. The latter has a sparse A, and writes
    /// int8 where the others write i32.
    pub(crate) fn call_of(&self, host: Host, target: &Target) -> Call {
        let (call, is_sparse) = (self.call, host == Host::Hipsparselt);
        let precision = match call.problem.precision {
            _ if host == Host::Rocblas => return call,
            Precision::H => Precision::HHS,
            Precision::I8II if is_sparse => Precision::new(DataType::I8, DataType::I8, DataType::F32),
            fnuz if target.family == Family::Gfx94 && !target.has(Feature::Cdna4) => fnuz,
            other => other.map(DataType::ocp),
        };
        let lite = Some(Lite { sparse: is_sparse.then_some(Side::A), ..Lite::default() });
        let problem = ProblemType { precision, batching: Batching::Strided, lite, ..call.problem };
        let dense = Call::dense(problem, call.sizes, 0);
        let (a, keeps_grid_apart) = (if is_sparse { dense.a } else { call.a }, target.family == Family::Gfx12);
        Call { problem, a, keeps_grid_apart, extras: dense.extras, ..call }
    }

    pub(crate) fn sizes(&self) -> Sizes {
        self.call.sizes
    }

    pub(crate) fn kind(&self) -> Kind {
        let ProblemType { precision, a, b, .. } = self.call.problem;
        Kind { precision: Some(precision), transposes: Some([a, b]) }
    }

    pub(crate) fn type_name(&self) -> &'static str {
        let position = precisions().position(|known| known == self.call.problem.precision);
        TYPE_NAMES[position.expect("no other can be named")]
    }

    /// The type and the transposes, as in `hpa TN`.
    pub(crate) fn type_label(&self) -> String {
        format!("{} {}{}", self.type_name(), self.call.problem.a.letter(), self.call.problem.b.letter())
    }

    /// Real multiplications and additions.
    pub(crate) fn operations(&self) -> f64 {
        let each = if self.call.problem.precision.input.is_complex() { 8.0 } else { 2.0 };
        let is_idle = self.call.alpha == [0.0; 2];
        if is_idle { 0.0 } else { each * self.call.sizes.map(f64::from).iter().product::<f64>() }
    }

    /// With each element of A, B, C and D moved once.
    pub(crate) fn least_bytes(&self) -> f64 {
        let ([m, n, batch, k], precision) = (self.call.sizes.map(f64::from), self.call.problem.precision);
        let outputs = m * n * if self.call.beta == [0.0; 2] { 1.0 } else { 2.0 };
        batch * ((m + n) * k * f64::from(precision.input.bytes()) + outputs * f64::from(precision.output.bytes()))
    }
}

/// As in `hpa TN 4096x512x4096`, with the batch last if there is one.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [m, n, batch, k] = self.call.sizes;
        write!(f, "{} {m}x{n}x{k}", self.type_label())?;
        if batch == 1 { Ok(()) } else { write!(f, "x{batch}") }
    }
}

/// The fields are named as the columns of a file are.
impl Serialize for Problem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Call { problem, sizes: [m, n, batch, k], .. }, mut fields) =
            (self.call, serializer.serialize_struct("Problem", 9)?);
        fields.serialize_field("name", &self.name)?;
        fields.serialize_field("api", if problem.batching == Batching::Strided { "strided" } else { "pointers" })?;
        fields.serialize_field("type", self.type_name())?;
        fields.serialize_field("trans_a", &problem.a.letter())?;
        fields.serialize_field("trans_b", &problem.b.letter())?;
        let sizes = [("m", m), ("n", n), ("k", k), ("batch", batch)];
        sizes.into_iter().try_for_each(|(name, size)| fields.serialize_field(name, &size))?;
        fields.end()
    }
}

/// Takes a short name such as `hpa`, or the letters in a kernel's name, such as `HHS`.
pub fn parse_type(text: &str) -> Result<Precision, String> {
    let is_named = |(precision, name): &(Precision, &str)| {
        text.eq_ignore_ascii_case(name) || text.eq_ignore_ascii_case(&precision.to_string())
    };
    let found = precisions().zip(TYPE_NAMES).find(is_named);
    found.map(|(precision, _)| precision).ok_or_else(|| format!("expected one of {}", TYPE_NAMES.join(", ")))
}

fn parse_transpose(text: &str) -> Result<Transpose, String> {
    let mut all = [Transpose::Plain, Transpose::Transposed, Transpose::Conjugated].into_iter();
    all.find(|one| text.eq_ignore_ascii_case(&one.letter().to_string())).ok_or_else(|| "expected N, T or C".into())
}

/// Takes the letters for A and for B, as in `TN`.
pub fn parse_transposes(text: &str) -> Result<[Transpose; 2], String> {
    let both = text.split_at_checked(1).and_then(|(a, b)| Some([parse_transpose(a).ok()?, parse_transpose(b).ok()?]));
    both.ok_or_else(|| "expected two of the letters N, T and C, as in TN".into())
}

/// Spreadsheets write `4096.0` and `4.096E+03` too. But `4.000` may be 4 or 4000.
fn parse_size(text: &str) -> Result<u32, String> {
    let may_be_grouped = text.split_once('.').is_some_and(|(_, after)| after.len() == 3);
    let number = text.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && !may_be_grouped);
    let size = number.filter(|number| (0.0..=MAX_SIZE.into()).contains(number));
    size.map(|size| size as u32).ok_or_else(|| format!("expected a whole number up to {MAX_SIZE}, in plain digits"))
}

fn with_results(sizes: Sizes) -> Result<Sizes, String> {
    if sizes[..3].contains(&0) { Err("nothing is launched when m, n or the batch is 0".into()) } else { Ok(sizes) }
}

/// Takes `MxNxK` or `MxNxKxBATCH`.
pub fn parse_sizes(text: &str) -> Result<Sizes, String> {
    let sizes: Result<Vec<_>, _> = text.split(['x', 'X', '×']).map(|size| parse_size(size.trim())).collect();
    match sizes.as_deref() {
        Ok(&[m, n, k]) => with_results([m, n, 1, k]),
        Ok(&[m, n, k, batch]) => with_results([m, n, batch, k]),
        _ => Err(format!("expected MxNxK or MxNxKxBATCH, as in 4096x512x4096, with sizes up to {MAX_SIZE}")),
    }
}
