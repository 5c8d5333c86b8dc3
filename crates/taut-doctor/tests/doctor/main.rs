//! `doctor` and `fix`, on text that is written here and on mock machines.

mod machine;
mod mock;
mod release;
mod repair;
mod text;
mod wrappings;
