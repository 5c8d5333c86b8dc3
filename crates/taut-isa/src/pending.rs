//! Signatures that the encoder, decoder and printer are about to fill.
use crate::{Inst, Target};
#[derive(Debug, thiserror::Error)]
#[error("not written yet")]
pub struct EncodeError;
#[derive(Debug, Clone, thiserror::Error)]
#[error("not written yet")]
pub struct DecodeError;
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub inst: Inst,
    pub partner: Option<Inst>,
    pub words: usize,
}
pub fn encode(_: &Inst, _: &Target, _: &mut Vec<u32>) -> Result<(), EncodeError> {
    Err(EncodeError)
}
pub fn encode_dual(_: &Inst, _: &Inst, _: &Target, _: &mut Vec<u32>) -> Result<(), EncodeError> {
    Err(EncodeError)
}
pub fn decode(_: &[u32], _: &Target) -> Result<Decoded, DecodeError> {
    Err(DecodeError)
}
impl Decoded {
    pub fn display(&self, _: &Target) -> String {
        format!("{self:?}")
    }
}
impl Inst {
    pub fn display(&self, _: &Target) -> String {
        format!("{self:?}")
    }
}
