//! Checks, mends and relabels code objects: bare or in a bundle.

use std::path::Path;

use rayon::prelude::*;
use taut_isa::{Feature, Inst, Mode, Op, TargetId, encode};
use taut_object::{Bundle, Code, CodeObject, Extras, Patch, Patched, relabelling};

use super::dual;
use super::fit::ABORT_TRAP;
use super::pair::Retarget;
use super::refusal::{Misfit, Reason, Tally};
use crate::listing::Instructions;

type Checked<T> = Result<T, taut_object::Error>;

/// What was found in a kernel, or in the functions that kernels call.
#[derive(Default)]
struct Examined<'a> {
    kernel: Option<&'a str>,
    misfits: Vec<Misfit>,
    /// Its offset in the code object.
    start: usize,
    /// Its new words, if it has to change.
    mended: Option<Vec<u32>>,
}

/// A `.co` or `.hsaco` file for the new GPU alone.
pub(super) enum Image {
    Packed(Vec<u8>),
    /// Many of these are packed at once.
    Patched(Patched),
}

impl Retarget {
    /// The new file is packed as the old one was.
    pub(super) fn image(&self, image: &[u8], file: &Path, tally: &mut Tally) -> Checked<Image> {
        if !Bundle::is_one(image) {
            return Ok(Image::Packed(Patch::apply_all(&self.patches(image, file, tally)?, image)));
        }
        let bundle = Bundle::read(image)?;
        let (own, others): (Vec<_>, Vec<_>) = bundle.codes().into_iter().partition(|code| self.loads_already(code));
        let codes = match (&own[..], &others[..]) {
            ([], [code]) if code.processor() == self.from.name => {
                let (target, patches) = (self.new_label(code), self.patches(&code.bytes, file, tally));
                let patches = patches.or_else(|error| bundle.check_hash().and(Err(error)))?;
                return bundle.patched(&target, &patches).map(Image::Patched).or_else(|bundle| {
                    let bytes = Patch::apply_all(&patches, &bundle.codes()[0].bytes).into();
                    bundle.with_codes(&[Code { target, bytes }]).map(Image::Packed)
                });
            }
            ([], _) => self.converted(&others, file, tally)?,
            _ => own,
        };
        if codes.is_empty() {
            return bundle.check_hash().and(Err(taut_object::Error::NoCodeFor(self.from.name)));
        }
        bundle.with_codes(&codes).map(Image::Packed)
    }

    fn new_label(&self, code: &Code) -> String {
        code.target.replacen(self.from.name, self.to.name, 1)
    }

    pub(super) fn loads_already(&self, code: &Code) -> bool {
        code.target.parse::<TargetId>().is_ok_and(|id| id.runs_on(self.to))
    }

    /// The new GPU's code objects: one for each mode that the old GPU has code for.
    pub(super) fn converted(&self, codes: &[Code], file: &Path, tally: &mut Tally) -> Checked<Vec<Code<'static>>> {
        let convert = |code: &Code| {
            let bytes = Patch::apply_all(&self.patches(&code.bytes, file, tally)?, &code.bytes).into();
            Ok(Code { target: self.new_label(code), bytes })
        };
        codes.iter().filter(|code| code.processor() == self.from.name).map(convert).collect()
    }

    /// What makes a code object the new GPU's, unless `tally` gains an objection.
    fn patches(&self, elf: &[u8], file: &Path, tally: &mut Tally) -> Checked<Vec<Patch>> {
        let object = CodeObject::view(elf)?;
        let id = object.header().id;
        tally.kernels += object.kernels().len();
        if id.runs_on(self.to) {
            return Ok(Vec::new());
        } else if id.target != self.from {
            return Err(taut_object::Error::NoCodeFor(self.from.name));
        } else if id.sramecc != Mode::Any && !self.to.has(Feature::Sramecc) {
            tally.object(file, None, (Reason::Mode, format!("the code is for {id}")));
            return Ok(Vec::new());
        }
        let mut patches = relabelling(elf, TargetId { target: self.to, ..id })?;
        for Examined { kernel, mut misfits, start, mut mended } in self.examine(elf, &object)? {
            if let Some(name) = kernel.filter(|_| self.leaves_kernels_out() && !misfits.is_empty()) {
                tally.left_out.insert(name.into());
                (misfits, mended) = (Vec::new(), Some(self.trap()));
            }
            misfits.into_iter().for_each(|misfit| tally.object(file, kernel, misfit));
            if let Some(words) = mended {
                let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
                elf.get(start..).and_then(|rest| rest.get(..bytes.len())).ok_or(taut_object::Error::Truncated)?;
                patches.push(Patch { at: start, bytes });
            }
        }
        Ok(patches)
    }

    /// The start of a kernel that aborts its program, as a failed assertion does.
    fn trap(&self) -> Vec<u32> {
        let mut words = Vec::new();
        for inst in [Inst { imm: ABORT_TRAP, ..Inst::new(Op::STrap) }, Inst::new(Op::SEndpgm)] {
            encode(&inst, self.to, &mut words).expect("every GPU has both");
        }
        words
    }

    fn examine<'a>(&self, elf: &[u8], object: &'a CodeObject<&[u8]>) -> Checked<Vec<Examined<'a>>> {
        let reads_code = self.must_read_code() || self.to.errata.dual_source_parity;
        let offset = |code: &[u8]| code.as_ptr().addr().wrapping_sub(elf.as_ptr().addr());
        let of_kernels = object.kernels().par_iter().map(|kernel| {
            let code = reads_code.then(|| Instructions::of_kernel(object, kernel));
            let found = code.map(|code| self.examine_code(&code, offset(object.code(kernel)))).unwrap_or_default();
            let misfits = [self.resource_misfits(kernel), found.misfits].concat();
            Examined { kernel: Some(&kernel.name), misfits, ..found }
        });
        let mut all: Vec<_> = of_kernels.collect();
        if reads_code {
            let functions = Extras::read(elf, object)?.other_code.into_iter();
            all.extend(functions.map(|code| self.examine_code(&Instructions::new(code, self.from), offset(code))));
        }
        Ok(all)
    }

    /// Checks and mends code that lies at `start` in its code object.
    fn examine_code(&self, code: &Instructions, start: usize) -> Examined<'static> {
        let mut misfits = if self.must_read_code() { self.code_misfits(code) } else { Vec::new() };
        let apart = if self.to.errata.dual_source_parity { dual::taken_apart(code) } else { Ok(None) };
        let mended = apart.map_err(|misfit| misfits.push(misfit)).ok().flatten();
        Examined { kernel: None, misfits, start, mended }
    }
}
