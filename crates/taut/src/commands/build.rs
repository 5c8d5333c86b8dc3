//! `taut build`: writes a kernel library.

use super::Outcome;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: Arguments) -> Outcome {
    Err("`taut build` is not written yet".into())
}
