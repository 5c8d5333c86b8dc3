//! Solutions as tables and trees name them: by position, in a list that may come later in the file.

use crate::yaml::{Fault, Reader, Result};

/// The highest position named so far, and where.
#[derive(Default)]
pub(crate) struct Mentions(Option<(usize, usize)>);

impl Mentions {
    pub(crate) fn read(&mut self, reader: &mut Reader, what: &str) -> Result<usize> {
        let solution = reader.integer(what, 0..=i32::MAX as usize)?;
        if self.0.is_none_or(|(highest, _)| solution > highest) {
            self.0 = Some((solution, reader.offset()));
        }
        Ok(solution)
    }

    pub(crate) fn check(&self, solutions: usize) -> Result<()> {
        self.0.filter(|&(solution, _)| solution >= solutions).map_or(Ok(()), |(solution, offset)| {
            Err(Fault::new(offset, format!("this line names solution {solution}, but there are {solutions}, from 0")))
        })
    }
}
