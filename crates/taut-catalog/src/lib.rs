//! What a host library asks for, and what it expects to find: problem types, kernel arguments and catalogs.

mod arguments;
mod call;
mod catalog;
mod data_type;
mod fp8;
mod gemv;
mod geometry;
mod helper;
mod invocation;
mod lite;
mod names;
mod niche;
mod number;
mod precision;
mod predicate;
mod problem;
mod read;
mod release;
mod select;
mod solution;
mod split;
mod table;

pub use arguments::{Argument, Arguments, Field};
pub use call::{Call, Matrix};
pub use catalog::{Catalog, Node, Property, Row, Sizes};
pub use data_type::DataType;
pub use geometry::{Geometry, NotAGeometry, Unit};
pub use helper::{Helper, HelperRole};
pub use invocation::{Invocation, Records, SYNCHRONIZER_BYTES, Unlaunchable};
pub use lite::{
    Activation, Activations, Along, DirectGrid, EXT_OPS_FILE, EXT_OPS_VARIABLE, ExtOp, ExtOpEntry, ExtOpTable, Extras,
    Gradient, InternalArguments, Lite, LiteMapping, LiteSignature, Scales, SideKernel, Transform, USER_RECORD_BYTES,
};
pub use names::{SHARED_MASTER_FILE, Shard, helpers_file, is_our_name, master_file, master_files, whole_code_file};
pub use niche::{Metric, Niche};
pub use number::Number;
pub use precision::{Precision, Rounding};
pub use predicate::{Dimension, LeastDepth, LoadExtents, Predicate, Real, ScalarValue, SizeRange};
pub use problem::{Batching, ProblemType, Side, Transpose};
pub use read::{Reach, ReadError};
pub use release::{Convention, Release, UnknownRelease, debian_alias, debian_family};
pub use select::{
    Branch, Fallback, Feature, FeatureScales, MAX_SHARD_DEPTH, Pick, Query, SelectError, Shelf, Step, Tree,
    default_workspace_bytes,
};
pub use solution::{Launch, Persistence, Signature, SizeMapping, Solution, SolutionIndex};
pub use split::{Accumulation, Split};
pub use table::{Distance, Table};
