//! SDWA and DPP. A special code in a short instruction's first source says that a second word follows, which holds that
//! source and the modifiers that the short format lacks. From gfx11 VOP3 has DPP too, in a third word.

use crate::layout::{Field, SHORT_SRC0, Words, bit, bits};
use crate::operand::{FIRST_VGPR, Kinds};
use crate::short::implied_mask;
use crate::table::Flag;
use crate::{
    Dpp, Extension, Family, Fault, Feature, Inst, Modifiers, Op, Operand, Part, Sdwa, Slot, Target, Type, UnusedBits,
    WaveSize,
};

const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP: u32 = 250;

pub(crate) const SOURCE: Field = bits(39, 32);

const DPP8_LANES: Field = bits(63, 40);

const DPP_CONTROL: Field = bits(48, 40);
const DPP_FETCH_INACTIVE: Field = bit(50);
const DPP_BOUND_CONTROL: Field = bit(51);
const DPP_NEG: [Field; 2] = [bit(52), bit(54)];
const DPP_ABS: [Field; 2] = [bit(53), bit(55)];
const DPP_BANK_MASK: Field = bits(59, 56);
const DPP_ROW_MASK: Field = bits(63, 60);

const SDWA_DST: Field = bits(42, 40);
const SDWA_UNUSED: Field = bits(44, 43);
const SDWA_CLAMP: Field = bit(45);
const SDWA_OMOD: Field = bits(47, 46);
/// A compare has these two in place of the four above.
const SDWA_MASK: Field = bits(46, 40);
const SDWA_NAMES_MASK: Field = bit(47);
const SDWA_SRC: [Field; 2] = [bits(50, 48), bits(58, 56)];
const SDWA_SIGN_EXTEND: [Field; 2] = [bit(51), bit(59)];
const SDWA_NEG: [Field; 2] = [bit(52), bit(60)];
const SDWA_ABS: [Field; 2] = [bit(53), bit(61)];
const SDWA_IS_SCALAR: [Field; 2] = [bit(55), bit(63)];

/// Whether the first word of a short vector instruction announces a second.
pub(crate) fn follows(words: &Words) -> bool {
    matches!(SHORT_SRC0.0.get(words), DPP8 | DPP8_FETCH_INACTIVE | SDWA | DPP)
}

/// Writes the second word and the code that announces it. Returns what is left for the first word to say.
pub(crate) fn pack(inst: &Inst, target: &Target, words: &mut Words) -> Result<Inst, Fault> {
    let (family, row) = (target.family, inst.op.row());
    let is_wide = |slot| inst.type_of(slot).registers(family, WaveSize::Wave32) > 1;
    let picks_fp8 = row.has(Flag::FromFp8) && matches!(inst.mods.extension, Extension::Sdwa(_));
    if row.is_short(family) || (Slot::ALL.into_iter().any(is_wide) && !picks_fp8) {
        return Err(Fault::Modifier);
    }
    let mut plain = *inst;
    let announcement = match inst.mods.extension {
        Extension::Sdwa(sdwa) if family.is_before(Family::Gfx11) => pack_sdwa(&mut plain, sdwa, target, words)?,
        Extension::Dpp(dpp) if dpp.is_valid(family) => pack_dpp(&mut plain, dpp, words),
        Extension::Dpp8 { lanes, fetch_inactive } if family.is_rdna() && lanes <= DPP8_LANES.max() => {
            DPP8_LANES.put(words, lanes);
            if fetch_inactive { DPP8_FETCH_INACTIVE } else { DPP8 }
        }
        _ => return Err(Fault::Modifier),
    };
    // Compares across lanes came with gfx11.
    if announcement != SDWA && family.is_before(Family::Gfx11) && inst.op.dst_types()[0] == Type::Mask {
        return Err(Fault::Modifier);
    }
    let is_high = plain.mods.op_sel & u8::from(inst.src_type(0).is_half());
    match plain.src[0] {
        Operand::Vgpr(128..) if family.is_at_least(Family::Gfx11) && inst.src_type(0).is_half() => {
            return Err(Fault::NeedsLong);
        }
        Operand::Vgpr(number) => SOURCE.put(words, number | is_high << 7),
        other => return Err(Fault::Operand(Slot::Src(0), other)),
    }
    SHORT_SRC0.0.put(words, announcement);
    plain.src[0] = Operand::None;
    plain.mods.op_sel &= !is_high;
    Ok(plain)
}

/// Whether the second word of a VOP3 instruction announces a third.
pub(crate) fn follows_long(words: &Words, family: Family) -> bool {
    family.is_at_least(Family::Gfx11) && matches!(SHORT_SRC0.0.get(&[words[1], 0, 0]), DPP8 | DPP8_FETCH_INACTIVE | DPP)
}

/// The code that announces the third word of a VOP3 instruction, and that word.
pub(crate) fn pack_long(inst: &Inst, target: &Target) -> Result<[u32; 2], Fault> {
    use Op::*;
    let row = inst.op.row();
    let has_no_dpp = matches!(inst.op, VMulLoU32 | VMulHiU32 | VMulHiI32 | VDivScaleF32 | VDivFmasF32 | VDivFixupF32)
        || matches!(inst.op, VWritelaneB32 | VPermlane16B32 | VPermlanex16B32 | VPermlane16VarB32 | VPermlanex16VarB32)
        || matches!(inst.op, VMovreldB32 | VMovrelsB32)
        || inst.op.converts_fp8()
        || (row.dst[0] != Type::Mask && !inst.dst[0].is_vgpr());
    if has_no_dpp {
        return Err(Fault::Modifier);
    }
    // RDNA3.5 let the second source be a scalar (`dpp-src1-sgpr`), along with scalar floats.
    let is_refused = |slot: usize| match inst.src[slot] {
        Operand::None | Operand::Vgpr(_) => false,
        Operand::Literal(_) => true,
        _ => slot == 1 && !target.has(Feature::ScalarFloat),
    };
    if let Some(slot) = (1..3).find(|&slot| is_refused(slot)) {
        return Err(Fault::Operand(Slot::Src(slot as u8), inst.src[slot]));
    }
    // VOP3 has its own fields for the modifiers.
    let (mut words, mods) = (Words::default(), Modifiers { extension: inst.mods.extension, ..Modifiers::default() });
    let Operand::Vgpr(source) = inst.src[0] else { return Err(Fault::Operand(Slot::Src(0), inst.src[0])) };
    pack(&Inst { mods, src: [Operand::Vgpr(0), inst.src[1], inst.src[2], inst.src[3]], ..*inst }, target, &mut words)?;
    SOURCE.put(&mut words, source);
    Ok([words[0], words[1]])
}

fn pack_dpp(inst: &mut Inst, dpp: Dpp, words: &mut Words) -> u32 {
    DPP_CONTROL.put(words, dpp.control);
    DPP_FETCH_INACTIVE.put(words, dpp.fetch_inactive);
    DPP_BOUND_CONTROL.put(words, dpp.bound_control);
    DPP_BANK_MASK.put(words, dpp.bank_mask);
    DPP_ROW_MASK.put(words, dpp.row_mask);
    move_source_bits(&mut inst.mods.neg, DPP_NEG, words);
    move_source_bits(&mut inst.mods.abs, DPP_ABS, words);
    DPP
}

fn pack_sdwa(inst: &mut Inst, sdwa: Sdwa, target: &Target, words: &mut Words) -> Result<u32, Fault> {
    let family = target.family;
    if !sdwa.suits(inst, target) {
        return Err(Fault::Modifier);
    }
    if inst.op.dst_types()[0] != Type::Mask {
        SDWA_DST.put(words, sdwa.dst as u8);
        SDWA_UNUSED.put(words, sdwa.unused as u8);
        SDWA_CLAMP.put(words, std::mem::take(&mut inst.mods.clamp));
        SDWA_OMOD.put(words, std::mem::take(&mut inst.mods.omod));
    } else if inst.dst[0] != implied_mask(inst.op, family) && family.is_at_least(Family::Gfx9) {
        SDWA_NAMES_MASK.put(words, true);
        SDWA_MASK.put(words, inst.dst[0].code(family));
        inst.dst[0] = implied_mask(inst.op, family);
    }
    move_source_bits(&mut inst.mods.neg, SDWA_NEG, words);
    move_source_bits(&mut inst.mods.abs, SDWA_ABS, words);
    for (index, source) in inst.src.iter_mut().enumerate().take(2).filter(|(_, source)| **source != Operand::None) {
        if Kinds::LITERAL.includes(source.kind()) || (family == Family::Gfx8 && !source.is_vgpr()) {
            return Err(Fault::Operand(Slot::Src(index as u8), *source));
        }
        SDWA_SRC[index].put(words, sdwa.src[index] as u8);
        SDWA_SIGN_EXTEND[index].put(words, sdwa.sign_extend[index]);
        SDWA_IS_SCALAR[index].put(words, !source.is_vgpr());
        // A scalar's code goes where a VGPR's number would.
        *source = Operand::Vgpr(source.code(family) as u8);
    }
    Ok(SDWA)
}

fn move_source_bits(modifier: &mut u8, fields: [Field; 2], words: &mut Words) {
    fields[0].put(words, *modifier);
    fields[1].put(words, *modifier >> 1);
    *modifier = 0;
}

fn source_bits(fields: [Field; 2], words: &Words) -> u8 {
    (fields[0].get(words) | fields[1].get(words) << 1) as u8
}

/// The first word as it would be if it held the first source itself, taking that for a VGPR.
pub(crate) fn inline_source(words: &Words) -> Words {
    let mut plain = [words[0] & !SHORT_SRC0.0.max(), 0, 0];
    SHORT_SRC0.0.put(&mut plain, FIRST_VGPR + SOURCE.get(words));
    plain
}

/// Adds what the second word says to an instruction read from [`inline_source`].
pub(crate) fn unpack(inst: &mut Inst, family: Family, words: &Words) -> Option<()> {
    inst.mods.extension = match SHORT_SRC0.0.get(words) {
        SDWA => Extension::Sdwa(unpack_sdwa(inst, family, words)?),
        DPP => Extension::Dpp(unpack_dpp(&mut inst.mods, words)),
        code => Extension::Dpp8 { lanes: DPP8_LANES.get(words), fetch_inactive: code == DPP8_FETCH_INACTIVE },
    };
    Some(())
}

fn unpack_dpp(mods: &mut Modifiers, words: &Words) -> Dpp {
    (mods.neg, mods.abs) = (source_bits(DPP_NEG, words), source_bits(DPP_ABS, words));
    Dpp {
        control: DPP_CONTROL.get(words) as u16,
        row_mask: DPP_ROW_MASK.get(words) as u8,
        bank_mask: DPP_BANK_MASK.get(words) as u8,
        bound_control: DPP_BOUND_CONTROL.get(words) != 0,
        fetch_inactive: DPP_FETCH_INACTIVE.get(words) != 0,
    }
}

fn unpack_sdwa(inst: &mut Inst, family: Family, words: &Words) -> Option<Sdwa> {
    let part = |field: Field| Part::ALL.get(field.get(words) as usize).copied();
    let mut sdwa = Sdwa::default();
    if inst.op.dst_types()[0] != Type::Mask {
        sdwa.dst = part(SDWA_DST)?;
        sdwa.unused = *UnusedBits::ALL.get(SDWA_UNUSED.get(words) as usize)?;
        inst.mods.clamp = SDWA_CLAMP.get(words) != 0;
        inst.mods.omod = SDWA_OMOD.get(words) as u8;
    } else if SDWA_NAMES_MASK.get(words) != 0 {
        inst.dst[0] = Operand::from_code(SDWA_MASK.get(words), family)?;
    }
    (inst.mods.neg, inst.mods.abs) = (source_bits(SDWA_NEG, words), source_bits(SDWA_ABS, words));
    for (index, source) in inst.src.iter_mut().enumerate().take(2) {
        let Operand::Vgpr(number) = *source else { continue };
        sdwa.src[index] = part(SDWA_SRC[index])?;
        sdwa.sign_extend[index] = SDWA_SIGN_EXTEND[index].get(words) != 0;
        if SDWA_IS_SCALAR[index].get(words) != 0 {
            *source = Operand::from_code(number.into(), family)?;
        }
    }
    Some(sdwa)
}

impl Sdwa {
    /// Whether `op` can write a part of its destination.
    pub(crate) fn picks_dst(op: Op) -> bool {
        op.dst_types()[0] != Type::Mask && !op.row().has(Flag::FromFp8)
    }

    /// Whether every choice applies to an operand that `inst` has. Only integers are sign-extended.
    fn suits(self, inst: &Inst, target: &Target) -> bool {
        let (plain, types) = (Sdwa::default(), inst.op.src_types());
        let floats = Modifiers::allowed(inst.op, target).neg;
        let source_suits = |index: usize| match types[index] {
            Type::None => self.src[index] == Part::Dword && !self.sign_extend[index],
            _ if inst.op.converts_fp8() => !self.sign_extend[index],
            _ => floats >> index & 1 == 0 || !self.sign_extend[index],
        };
        let dst_suits = Self::picks_dst(inst.op) || (self.dst, self.unused) == (plain.dst, plain.unused);
        let gfx8_suits = inst.mods.omod == 0 && (!inst.op.reads_dst() || self.dst == Part::Dword);
        let family_suits = if target.family == Family::Gfx8 { gfx8_suits } else { !inst.op.reads_dst() };
        family_suits && dst_suits && source_suits(0) && source_suits(1)
    }
}

impl Dpp {
    fn is_valid(self, family: Family) -> bool {
        let is_pattern = match self.control {
            0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
            0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => family.is_gcn(),
            0x150..=0x16f => family.is_rdna(),
            _ => false,
        };
        is_pattern && self.row_mask < 16 && self.bank_mask < 16 && (family.is_rdna() || !self.fetch_inactive)
    }
}
