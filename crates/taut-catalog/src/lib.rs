//! What a host library asks for, and what it expects to find: problem types, kernel arguments and catalogs.

mod arguments;
mod problem;
mod split;

pub use arguments::{Argument, Arguments, Field};
pub use problem::{Batching, DataType, Precision, ProblemType, Transpose};
pub use split::{Accumulation, Split};
