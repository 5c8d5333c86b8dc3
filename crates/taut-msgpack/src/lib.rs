//! A catalog's MessagePack, read within limits and written back without loss. `taut-catalog` knows what it means.

#![forbid(unsafe_code)]

mod catalog;
mod decode;
mod encoded;
mod error;
mod row;
mod series;
mod value;
mod yaml;

pub use catalog::{RawCatalog, RawSolution};
pub use encoded::Encoded;
pub use error::{MAX_NESTING, Unreadable};
pub use row::SizeRow;
pub use series::Series;
pub use value::Value;
