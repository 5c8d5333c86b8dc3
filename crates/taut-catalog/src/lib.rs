//! What a host library asks for, and what it expects to find: problem types, kernel arguments and catalogs.

mod arguments;
mod catalog;
mod helper;
mod names;
mod predicate;
mod problem;
mod release;
mod solution;
mod split;

pub use arguments::{Argument, Arguments, Field};
pub use catalog::{Catalog, Distance, Entry, Node, Property, Row, Sizes};
pub use helper::{Helper, HelperRole};
pub use names::{Shard, helpers_file, master_file};
pub use predicate::{Dimension, LoadExtents, Predicate};
pub use problem::{Batching, DataType, Precision, ProblemType, Transpose};
pub use release::{Release, UnknownRelease};
pub use solution::{Launch, Solution, SolutionIndex};
pub use split::{Accumulation, Split};
