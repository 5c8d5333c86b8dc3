//! AMD GPU targets as data, and their machine instructions.

mod target;

pub use target::{Errata, Family, Target, UnknownTarget};
