//! Remembers the templates of the instructions that were encoded last.
//!
//! Nearly every instruction has come before, in its own kernel or in an earlier one, but for the numbers of its vector
//! registers. Filling those into a [`Template`] takes a fraction of the time of checking and encoding it. A key holds all
//! else that the encoder is given, so no result depends on what is remembered.

use taut_isa::{EncodeError, Extension, Modifiers, OpenBits, Operand, Sdwa, Target, Template};

use super::assignment::Assignment;
use super::register_set::{FILE_SIZE, FIRST_SGPR};
use crate::ir::{Arg, Instr};

pub struct Encodings {
    target: &'static Target,
    opened: Box<RegisterCodes>,
    whole: Box<RegisterCodes>,
    singles: Table<1, { 1 << 13 }>,
    pairs: Table<2, { 1 << 11 }>,
}

impl Encodings {
    pub fn new(target: &'static Target) -> Self {
        let open = OpenBits::on(target);
        let (opened, whole) = (register_codes(|number| open.of(number)), register_codes(|_| 0));
        Self { target, opened, whole, singles: Table::new(), pairs: Table::new() }
    }

    pub fn is_for(&self, target: &Target) -> bool {
        std::ptr::eq(self.target, target)
    }

    /// Does as [`taut_isa::encode`].
    #[inline(never)]
    pub fn append(&mut self, instr: &Instr, registers: &Assignment, code: &mut Vec<u32>) -> Result<(), EncodeError> {
        if let Some((key, open)) = Key::of(instr, registers, &self.opened)
            && let Some(template) = self.singles.get([key])
        {
            template.append_to(code, open);
            return Ok(());
        }
        self.append_unknown(instr, registers, code)
    }

    #[cold]
    #[inline(never)]
    fn append_unknown(
        &mut self,
        instr: &Instr,
        registers: &Assignment,
        code: &mut Vec<u32>,
    ) -> Result<(), EncodeError> {
        let inst = registers.lower(instr);
        if let Some((key, open)) = Key::of(instr, registers, &self.opened)
            && let Some(template) = Template::of(&inst, self.target)?
        {
            self.singles.insert([key], template);
            template.append_to(code, open);
            return Ok(());
        }
        taut_isa::encode(&inst, self.target, code)
    }

    /// Does as [`taut_isa::encode_dual`].
    pub fn append_pair(
        &mut self,
        [x, y]: [&Instr; 2],
        registers: &Assignment,
        code: &mut Vec<u32>,
    ) -> Result<(), EncodeError> {
        let [of_x, of_y] = [Key::of(x, registers, &self.whole), Key::of(y, registers, &self.whole)];
        let keys = of_x.zip(of_y).map(|((of_x, _), (of_y, _))| [of_x, of_y]);
        let template = match keys.and_then(|keys| self.pairs.get(keys)) {
            Some(&known) => known,
            None => {
                let new = Template::of_pair(&registers.lower(x), &registers.lower(y), self.target)?;
                keys.into_iter().for_each(|keys| self.pairs.insert(keys, new));
                new
            }
        };
        template.append_to(code, [0; 4]);
        Ok(())
    }
}

/// Templates of `HALVES` instructions each. Keys have one place, and take it from whatever was there.
struct Table<const HALVES: usize, const PLACES: usize>(Box<[([Key; HALVES], Template); PLACES]>);

impl<const HALVES: usize, const PLACES: usize> Table<HALVES, PLACES> {
    fn new() -> Self {
        let places = vec![([Key::NONE; HALVES], Template::default()); PLACES];
        Self(places.try_into().expect("it has that length"))
    }

    #[inline(always)]
    fn get(&self, keys: [Key; HALVES]) -> Option<&Template> {
        let (known, template) = &self.0[Self::place(keys)];
        known.iter().zip(&keys).all(|(known, key)| known == key).then_some(template)
    }

    fn insert(&mut self, keys: [Key; HALVES], template: Template) {
        self.0[Self::place(keys)] = (keys, template);
    }

    #[inline(always)]
    fn place(keys: [Key; HALVES]) -> usize {
        let hash = keys.iter().fold(0_u64, |hash, key| hash.rotate_left(29).wrapping_add(key.hash()));
        (hash >> (64 - PLACES.ilog2())) as usize
    }
}

/// An instruction with its physical registers, less their open bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key {
    /// The code of each operand, and whether the destination is also the third source.
    operands: u64,
    /// The operation, its extension, and the immediate field or the literal.
    numbers: u64,
    modifiers: u64,
}

impl Key {
    /// No instruction has this one.
    const NONE: Self = Self { operands: u64::MAX, numbers: 0, modifiers: 0 };

    /// The key, and the open bits of [`Template::SLOTS`]. `None` if there is something rare, for which a key has no room.
    #[inline(always)]
    fn of(instr: &Instr, registers: &Assignment, table: &RegisterCodes) -> Option<(Self, [u8; 4])> {
        let Instr { op, dst: [result, carry], src: [a, b, c, offset], imm, mods, dual: _, is_marked: _ } = instr;
        let Modifiers { neg, abs, op_sel, op_sel_hi, cache, clamp, omod, long, ref extension } = *mods;
        let modifiers = u64::from_le_bytes([neg, abs, op_sel, op_sel_hi, cache, clamp.into(), omod, long.into()]);
        let extension = match *extension {
            Extension::None => 0,
            Extension::Sdwa(Sdwa { dst, unused, src: [x, y], sign_extend: [signed_x, signed_y] }) => {
                let parts = (dst as u64) << 6 | (x as u64) << 3 | y as u64;
                1 << 15 | parts << 4 | (unused as u64) << 2 | u64::from(signed_x) << 1 | u64::from(signed_y)
            }
            Extension::Dpp(_) | Extension::Dpp8 { .. } => return None,
        };
        let mut codes = Codes { registers, table, packed: 0, literal: None };
        let bits = [codes.add(result)?, codes.add(a)?, codes.add(b)?, codes.add(c)?];
        if codes.add(carry)? | codes.add(offset)? != 0 {
            return None;
        }
        let is_in_place = bits[0] == bits[3];
        let number = codes.literal.map_or(Some(imm.cast_unsigned()), |literal| (*imm == 0).then_some(literal))?;
        let numbers = u64::from(number) << 32 | extension << 16 | *op as u64;
        Some((Self { operands: codes.packed << 1 | u64::from(is_in_place), numbers, modifiers }, bits))
    }

    /// Its high bits depend on all of the key. The factors are odd, and otherwise arbitrary.
    #[inline(always)]
    fn hash(self) -> u64 {
        let mixed = self.numbers.rotate_left(32) ^ self.modifiers.wrapping_mul(0xa076_1d64_78bd_642f);
        self.operands.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(mixed.wrapping_mul(0xd6e8_feb8_6659_fd93))
    }
}

/// How many codes there are for operands. The constants and special registers come first, and then the three files.
const CODES: usize = 4 * FILE_SIZE as usize;

/// For each physical register, its code and the open bits that this leaves out.
type RegisterCodes = [(u16, u8); CODES];

fn register_codes(open_bits: impl Fn(u8) -> u8) -> Box<RegisterCodes> {
    Box::new(std::array::from_fn(|register| {
        let register = register as u16;
        let bits = if register < FIRST_SGPR { open_bits((register % FILE_SIZE) as u8) } else { 0 };
        (FILE_SIZE + register - u16::from(bits), bits)
    }))
}

/// Packs a code for each operand that tells it from any other, except one literal from another.
struct Codes<'a> {
    registers: &'a Assignment,
    table: &'a RegisterCodes,
    packed: u64,
    literal: Option<u32>,
}

impl Codes<'_> {
    /// Adds an operand's code, and gives the open bits that it leaves out.
    #[inline(always)]
    fn add(&mut self, arg: &Arg) -> Option<u8> {
        let (code, bits) = match *arg {
            Arg::Reg(reg) => self.table[usize::from(self.registers.span_of(reg).start) % CODES],
            Arg::Fixed(Operand::None) => (0, 0),
            Arg::Fixed(operand) => (self.of_fixed(operand)?, 0),
        };
        self.packed = self.packed << CODES.ilog2() | u64::from(code);
        Some(bits)
    }

    #[inline(always)]
    fn of_fixed(&mut self, operand: Operand) -> Option<u16> {
        Some(match operand {
            Operand::Literal(bits) if self.literal.replace(bits).is_none() => 1,
            Operand::VccLo => 2,
            Operand::ExecLo => 3,
            Operand::Null => 4,
            Operand::M0 => 5,
            Operand::Float(value) => 32 + value as u16,
            Operand::Int(value @ -16..=64) => (128 + i16::from(value)).cast_unsigned(),
            _ => return None,
        })
    }
}
