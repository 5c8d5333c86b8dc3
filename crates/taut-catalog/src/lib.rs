//! The hosts' side: what each release of rocBLAS, hipBLASLt and hipSPARSELt expects, the catalogs that it loads, what it
//! picks from them, and the launches that it makes.
//!
//! A catalog has two forms. [`Catalog`] is typed, for writing and selecting. [`RawCatalog`] keeps whatever a file holds,
//! for describing a damaged one and for rewriting one without loss.

#![forbid(unsafe_code)]

mod abi;
mod aliases;
mod call;
mod catalog;
mod convention;
mod ext_op_table;
mod files;
mod gemv;
mod invocation;
mod names;
mod node;
mod predicate;
mod raw;
mod release;
mod schema;
mod select;
mod shard;
mod solution;
mod typed;
mod variant;

pub use abi::{Abi, hands_over_to_hipblaslt};
pub use aliases::{debian_alias, debian_family};
pub use call::{Call, Dimension, Extras, Matrix};
pub use catalog::Catalog;
pub use convention::{Convention, Helper, Revision};
pub use ext_op_table::{EXT_OPS_VARIABLE, ExtOpEntry, ExtOpTable};
pub use files::{
    CATALOG_START, EXT_OP_CODE, EXT_OPS_FILE, FALLBACK, MAPPING_FILE, SHARED_MASTER_FILE, TRANSFORMS_FILE, Xnack,
    ZLIB_SUFFIX, architectures_in, helpers_file, is_architecture, is_catalog, is_side_file, is_tensiles, master_file,
    master_files, own_file, plain_twin, shard_file, whole_code_file, zlib_twin,
};
pub use invocation::{Invocation, Records, SYNCHRONIZER_BYTES, Unlaunchable};
pub use names::is_our_name;
pub use node::{Branch, Distance, Feature, FeatureScales, Node, Property, Row, SolutionIndex, Table, Tree};
pub use predicate::{Absent, LeastDepth, LoadExtents, Predicate, Real, ScalarValue, SizeRange, WorkspaceNeed};
pub use raw::{CatalogFile, Guards, Leads, admits, is_source_kernel, kernel_name, renumber, types};
pub use release::{Release, Releases, UnknownRelease};
pub use schema::{Objections, TELLING_KEYS, Verdict};
pub use select::{
    CatalogSource, Fallback, MAX_SHARD_DEPTH, Pick, Query, SelectError, Step, default_workspace_bytes, rough_cost,
};
pub use shard::Shard;
pub use solution::{
    GridShape, InternalArguments, Launch, LiteMapping, LiteSignature, Persistence, Signature, SizeMapping, Solution,
};
pub use taut_msgpack::{Encoded, RawCatalog, RawSolution, Series, SizeRow, Unreadable, Value};
pub use typed::Malformed;
pub use variant::{Metric, USUAL_CHIP, Variant};
