//! Turns an instruction into words: checks it, picks its shortest format, and fills that format's fields.

mod check;
mod dual;
mod gcn;
mod template;

pub use dual::encode_dual;
pub use template::{OpenBits, Template};

use check::Checked;

use crate::layout::{Entry, Field, Holds, Immediate, Layout, Words};
use crate::operand::AGPR_BIT;
use crate::short::{fits_short, is_long};
use crate::table::Code;
use crate::{EncodeError, Extension, Family, Fault, Inst, Modifiers, Op, Operand, Slot, Target, WaveSize, extension};

pub(crate) use dual::assemble_dual;

/// Below this number, the widest tuple of vector registers fits.
const ROOMY_VGPRS: u8 = 224;

/// Appends the words of `inst` for a kernel of the target's narrowest wave. After an error, `code` is as it was.
#[inline]
pub fn encode(inst: &Inst, target: &Target, code: &mut Vec<u32>) -> Result<(), EncodeError> {
    let encoding =
        assemble(inst, target, target.wave_size()).map_err(|fault| EncodeError::new(inst.op, target, fault))?;
    encoding.append_to(code);
    Ok(())
}

/// An instruction's words.
pub(crate) struct Encoding {
    words: Words,
    length: usize,
    literal: Option<u32>,
    /// The fields of its layout. A pair, or an instruction of three words with DPP, lists none.
    fields: &'static [Entry],
}

impl Encoding {
    #[inline]
    fn append_to(&self, code: &mut Vec<u32>) {
        // A copy of fixed size is faster than one of just the right size.
        let end = code.len() + self.length;
        code.extend_from_slice(&self.words);
        code.truncate(end);
        if let Some(literal) = self.literal {
            code.push(literal);
        }
    }
}

#[inline]
pub(crate) fn assemble(inst: &Inst, target: &Target, wave: WaveSize) -> Result<Encoding, Fault> {
    let family = target.family;
    let shortest = inst.op.row().code(family).filter(|_| inst.op.exists_on(target)).ok_or(Fault::Missing)?;
    let Checked { codes, literal } = check::instruction(inst, target, wave)?;
    if family.is_gcn() {
        gcn::check(inst, target)?;
    }
    if inst.mods.extension != Extension::None {
        return assemble_extended(inst, shortest, target);
    }
    let code = if is_long(inst, family) { long_code(inst.op, shortest, family)? } else { shortest };
    let layout = Layout::of(inst.op, code.format, family);
    let mut words = fill(inst, &codes, layout, code.number, family)?;
    if family.is_gcn() {
        gcn::finish(inst, target, &mut words);
    }
    Ok(Encoding { words, length: layout.words, literal, fields: layout.fields })
}

#[cold]
fn assemble_extended(inst: &Inst, code: Code, target: &Target) -> Result<Encoding, Fault> {
    let (mut words, family) = (Words::default(), target.family);
    if is_long(inst, family) {
        let [announcement, last] = extension::pack_long(inst, target)?;
        let (code, mut codes) = (long_code(inst.op, code, family)?, Slot::ALL.map(|slot| inst[slot].code(family)));
        codes[Slot::Src(0).index()] = announcement;
        let [first, second, _] = fill(inst, &codes, Layout::of(inst.op, code.format, family), code.number, family)?;
        return Ok(Encoding { words: [first, second, last], length: 3, literal: None, fields: &[] });
    }
    let plain = extension::pack(inst, target, &mut words)?;
    if !fits_short(&plain, family) {
        return Err(Fault::NeedsLong);
    }
    let codes = Slot::ALL.map(|slot| plain[slot].code(family));
    let layout = Layout::of(inst.op, code.format, family);
    words[0] |= fill(&plain, &codes, layout, code.number, family)?[0];
    Ok(Encoding { words, length: 2, literal: None, fields: layout.fields })
}

fn long_code(op: Op, shortest: Code, family: Family) -> Result<Code, Fault> {
    shortest.long(family).filter(|_| !op.row().is_short(family)).ok_or(Fault::NeedsLong)
}

#[inline(always)]
fn fill(inst: &Inst, codes: &[u32; 6], layout: &Layout, opcode: u16, family: Family) -> Result<Words, Fault> {
    let mut words = [layout.signature, 0, 0];
    layout.opcode.put(&mut words, opcode);
    check::immediate(inst, layout.immediate)?;
    if let Immediate::Signed(field) | Immediate::Unsigned(field) = layout.immediate {
        field.put(&mut words, inst.imm as u32);
    }
    for &(field, holds) in layout.fields {
        field.put(&mut words, value(inst, codes, field, holds, family));
    }
    Ok(words)
}

/// The code in a base's field that says there is none.
pub(crate) fn no_base(family: Family) -> u32 {
    if family.is_gcn() { 0x7f } else { Operand::Null.code(family) }
}

#[inline(always)]
fn value(inst: &Inst, codes: &[u32; 6], field: Field, holds: Holds, family: Family) -> u32 {
    let mods = &inst.mods;
    match holds {
        Holds::Operand(slot) => codes[slot.index()],
        Holds::Short(slot) if mods.op_sel == 0 => codes[slot.index()],
        Holds::Short(slot) => {
            let is_high = mods.op_sel & inst.op.row().slot_in_field(slot).half_bit() != 0;
            codes[slot.index()] | u32::from(is_high) << 7
        }
        Holds::Aligned(slot, dropped) => codes[slot.index()] >> dropped,
        Holds::BufferOffset if inst.src[3] == Operand::Null => Operand::Int(0).code(family),
        Holds::BufferOffset => inst.src[3].code(family),
        Holds::ScratchBase if inst.src[0] == Operand::None && inst.src[2] == Operand::None => field.max(),
        Holds::Base | Holds::ScratchBase if inst.src[2] == Operand::None => no_base(family),
        Holds::Base | Holds::ScratchBase => inst.src[2].code(family),
        Holds::HasAddress => inst.src[0].is_vgpr().into(),
        Holds::IsAgpr(slot) => codes[slot.index()] >> AGPR_BIT,
        Holds::ToLds => inst.loads_to_lds().into(),
        Holds::OffsetForm => (!gcn::has_lone_register(inst)).into(),
        Holds::Neg => mods.neg.into(),
        Holds::Abs => mods.abs.into(),
        Holds::OpSel => mods.op_sel.into(),
        Holds::OpSelHi(low) => (op_sel_hi(inst) >> low).into(),
        Holds::Cache(low) => (cache(inst) >> low).into(),
        Holds::Clamp => mods.clamp.into(),
        Holds::Omod => mods.omod.into(),
        Holds::Filler(value) => value,
    }
}

/// The bits of `op_sel_hi` that select nothing are set.
pub(crate) fn op_sel_hi(inst: &Inst) -> u8 {
    (inst.mods.op_sel_hi | !Modifiers::selectable_halves(inst.op)) & 0b111
}

/// Bit 0 of the cache bits asks an atomic for the old value.
pub(crate) fn cache(inst: &Inst) -> u8 {
    inst.mods.cache | u8::from(inst.op.is_atomic() && inst.dst[0] != Operand::None)
}
