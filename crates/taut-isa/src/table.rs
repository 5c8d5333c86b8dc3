//! The rows that `build.rs` makes from `table/`, and the index that finds a row by its opcode.

use std::sync::LazyLock;

use crate::operand::Kinds;
use crate::target::FAMILIES;
use crate::{Class, Condition, Family, Feature, Slot, Target, Type, Update};

include!(concat!(env!("OUT_DIR"), "/ops.rs"));

/// A layout of instruction words, by AMD's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Sop1,
    Sopc,
    Sopp,
    Sopk,
    Sop2,
    Vop1,
    Vopc,
    Vop2,
    Vop3p,
    Vop3,
    Lds,
    Smem,
    Buffer,
    Global,
    Flat,
    Scratch,
    Vopd,
}

/// An operation's shortest format on one family, and its opcode in that format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Code {
    pub format: Format,
    pub number: u16,
}

impl Code {
    /// The code of the same operation in VOP3, where each short vector format has a block of opcodes.
    pub fn long(self, family: Family) -> Option<Code> {
        let first = match self.format {
            Format::Vopc | Format::Vop3 => 0,
            Format::Vop2 => 0x100,
            Format::Vop1 if family.is_gcn() => 0x140,
            Format::Vop1 => 0x180,
            _ => return None,
        };
        Some(Code { format: Format::Vop3, number: first + self.number })
    }
}

/// The flags that `table/README.md` explains.
#[derive(Clone, Copy)]
pub(crate) enum Flag {
    Accumulates,
    Short,
    ShortOnRdna,
    Saturates,
    EitherSign,
    OneScalar,
    ReadsVcc,
    Branch,
    Bits,
    TwoOffsets,
    Atomic,
    WritesExec,
    Mfma,
    TruthTable,
    FromFp8,
    ToFp8,
    NoOpSel,
    Message,
    Gds,
}

/// All that is known about one operation.
pub(crate) struct Row {
    pub op: Op,
    pub format: Format,
    pub class: Class,
    pub dst: [Type; 2],
    pub src: [Type; 4],
    pub condition: Option<Condition>,
    pub update: Option<Update>,
    /// The opcode as half of a VOPD pair.
    pub dual: Option<u8>,
    /// The source that has no field because it is always the literal.
    pub literal: Option<u8>,
    /// What each slot may hold, by [`Slot::index`].
    pub accepts: [Kinds; 6],
    flags: u32,
    codes: [Option<Code>; FAMILIES],
    pub mnemonics: [&'static str; FAMILIES],
    pub needs: [Option<Feature>; FAMILIES],
}

impl Row {
    const fn new(
        op: Op,
        mnemonic: &'static str,
        format: Format,
        dst: [Type; 2],
        src: [Type; 4],
        mut codes: [Option<Code>; FAMILIES],
    ) -> Self {
        // These share their rows with flat, which is all that gfx8 has.
        if matches!(format, Format::Global | Format::Scratch) {
            codes[Family::Gfx8 as usize] = None;
        }
        let src = match (format, dst[0], src[0]) {
            (_, Type::None, Type::None) => src,
            (Format::Buffer, _, data) => [Type::U32, data, Type::B128, Type::U32],
            (Format::Global, _, data) => [Type::U64, data, Type::U64, Type::None],
            (Format::Flat, _, data) => [Type::U64, data, Type::None, Type::None],
            (Format::Scratch, _, data) => [Type::U32, data, Type::U32, Type::None],
            _ => src,
        };
        let (mnemonics, accepts) = ([mnemonic; FAMILIES], usual_kinds(format, dst, src));
        let (condition, dual, literal, needs) = (None, None, None, [None; FAMILIES]);
        Self {
            op,
            format,
            class: Class::of(op, format),
            dst,
            src,
            condition,
            update: None,
            dual,
            literal,
            accepts,
            flags: 0,
            codes,
            mnemonics,
            needs,
        }
    }

    /// A name from before gfx11 holds for the older families too.
    const fn renamed(mut self, family: Family, mnemonic: &'static str) -> Self {
        let mut column = if matches!(family, Family::Gfx12) { family as usize } else { 0 };
        while column <= family as usize {
            self.mnemonics[column] = mnemonic;
            column += 1;
        }
        self
    }

    const fn needs(self, feature: Feature) -> Self {
        Self { needs: [Some(feature); FAMILIES], ..self }
    }

    const fn needs_on(mut self, family: Family, feature: Feature) -> Self {
        self.needs[family as usize] = Some(feature);
        self
    }

    const fn only(mut self, slot: Slot, kinds: Kinds) -> Self {
        self.accepts[slot.index()] = kinds;
        self
    }

    const fn flag(mut self, flag: Flag) -> Self {
        match flag {
            Flag::Atomic => self.accepts[0] = self.accepts[0].or(Kinds::ABSENT),
            Flag::Mfma => {
                // A sparse multiply accumulates in place, and has its indices in C's place.
                let third = if self.has(Flag::Accumulates) { Kinds::VGPR } else { Kinds::VECTOR.or(Kinds::INTEGER) };
                self.accepts = [Kinds::VECTOR, Kinds::ABSENT, Kinds::VECTOR, Kinds::VECTOR, third, Kinds::ABSENT];
            }
            _ => {}
        }
        Self { flags: self.flags | 1 << flag as u16, ..self }
    }

    const fn condition(self, condition: Condition) -> Self {
        Self { condition: Some(condition), ..self }
    }

    const fn update(self, update: Update) -> Self {
        Self { update: Some(update), ..self }
    }

    const fn dual(self, number: u8) -> Self {
        Self { dual: Some(number), ..self }
    }

    const fn literal(self, slot: u8) -> Self {
        Self { literal: Some(slot), ..self }.only(Slot::Src(slot), Kinds::LITERAL)
    }

    #[inline]
    pub const fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u16 != 0
    }

    /// Whether the operation lacks a VOP3 form.
    pub fn is_short(&self, family: Family) -> bool {
        self.has(Flag::Short) || (self.has(Flag::ShortOnRdna) && family.is_rdna())
    }

    pub fn has_operands(&self) -> bool {
        self.dst[0] != Type::None || self.src[0] != Type::None
    }

    /// The slot that a field meant for `slot` really holds: a literal that has no field gives way to the next source.
    pub fn slot_in_field(&self, slot: Slot) -> Slot {
        if slot == Slot::Src(1) && self.literal == Some(1) { Slot::Src(2) } else { slot }
    }

    #[inline]
    pub fn code(&self, family: Family) -> Option<Code> {
        self.codes[family as usize]
    }
}

/// What the slots of a format may hold, unless a row says otherwise.
const fn usual_kinds(format: Format, dst: [Type; 2], src: [Type; 4]) -> [Kinds; 6] {
    use Kinds as K;
    let (optional_vgpr, optional_base) = (K::VGPR.or(K::ABSENT), K::SGPR.or(K::ABSENT));
    let (result, [a, b, c, d]) = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => (K::SCALAR, [K::UNIFORM; 4]),
        Format::Sopk | Format::Sopp => (K::SCALAR, [K::SCALAR; 4]),
        Format::Smem => (K::SGPR, [K::SGPR, K::OFFSET, K::SGPR, K::ABSENT]),
        Format::Lds | Format::Flat => (K::VECTOR, [K::VGPR, K::VECTOR, K::VECTOR, K::ABSENT]),
        Format::Buffer => (K::VECTOR.or(K::ABSENT), [optional_vgpr, K::VECTOR, K::SGPR, K::OFFSET.or(K::INTEGER)]),
        Format::Global => (K::VECTOR, [K::VGPR, K::VECTOR, optional_base, K::ABSENT]),
        Format::Scratch => (K::VECTOR, [optional_vgpr, K::VECTOR, optional_base, K::ABSENT]),
        _ => (K::VGPR, [K::VGPR.or(K::UNIFORM); 4]),
    };
    const fn narrowed(kinds: Kinds, ty: Type) -> Kinds {
        match ty {
            Type::None => K::ABSENT,
            Type::Mask => K::SGPR.or(K::NULL).or(K::EXEC),
            Type::WmmaAb8 | Type::WmmaAb16 => K::VGPR,
            // For the reason given at `Kinds::NO_FLOAT`.
            Type::B16 | Type::I16 | Type::U16 => kinds.without(K::FLOAT),
            _ => kinds,
        }
    }
    let c = if matches!(src[2], Type::WmmaAcc16 | Type::WmmaAcc32) { K::VGPR.or(K::INTEGER) } else { c };
    [
        narrowed(result, dst[0]),
        narrowed(result, dst[1]),
        narrowed(a, src[0]),
        narrowed(b, src[1]),
        narrowed(c, src[2]),
        narrowed(d, src[3]),
    ]
}

/// The operations that have one opcode in one family. There are two where targets differ on what it means.
type Candidates = [Option<Op>; 2];

/// The operation that `code` stands for on `target`.
#[inline]
pub(crate) fn find(target: &Target, code: Code) -> Option<Op> {
    use Family::*;
    static INDEX: LazyLock<[Vec<Candidates>; FAMILIES]> =
        LazyLock::new(|| [Gfx8, Gfx9, Gfx94, Gfx10, Gfx11, Gfx12].map(index_column));
    let candidates = INDEX[target.family as usize].get(index_key(code))?;
    // Half of a pair may be an operation that has no form of its own.
    candidates.iter().flatten().copied().find(|op| code.format == Format::Vopd || op.exists_on(target))
}

fn index_key(code: Code) -> usize {
    (code.format as usize) << 10 | usize::from(code.number)
}

fn index_column(family: Family) -> Vec<Candidates> {
    let mut ops: Vec<Candidates> = Vec::new();
    for row in &ROWS {
        let shortest = row.code(family);
        let long = shortest.and_then(|code| code.long(family)).filter(|&long| Some(long) != shortest);
        let dual = row.dual.map(|number| Code { format: Format::Vopd, number: number.into() });
        for key in [shortest, long.filter(|_| !row.is_short(family)), dual].into_iter().flatten().map(index_key) {
            ops.resize(ops.len().max(key + 1), [None; 2]);
            let free = ops[key].iter_mut().find(|candidate| candidate.is_none());
            *free.expect("at most two rows share an opcode") = Some(row.op);
        }
    }
    ops
}
