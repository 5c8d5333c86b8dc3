//! The rows that `build.rs` makes from `table/`, and the index that finds a row by its opcode.

use std::sync::LazyLock;

use crate::{Condition, Family, Type};

include!(concat!(env!("OUT_DIR"), "/ops.rs"));

/// The table's columns.
const FAMILIES: usize = 3;

/// A layout of instruction words, by AMD's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Lds,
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
    /// The same operation in VOP3, where each short vector format has a block of opcodes.
    pub fn long(self) -> Option<Code> {
        let first = match self.format {
            Format::Vopc | Format::Vop3 => 0,
            Format::Vop2 => 0x100,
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
    ScalarResult,
    ScalarFloat,
    OneScalar,
    ReadsVcc,
    Lanes,
    Signed,
    Branch,
    Bits,
    TwoOffsets,
    Atomic,
    WritesExec,
}

/// All that is known about one operation.
pub(crate) struct Row {
    pub op: Op,
    pub format: Format,
    pub dst: [Type; 2],
    pub src: [Type; 4],
    pub condition: Option<Condition>,
    /// The opcode as half of a VOPD pair.
    pub dual: Option<u8>,
    /// The source that has no field because it is always the literal.
    pub literal: Option<u8>,
    flags: u16,
    codes: [Option<Code>; FAMILIES],
    mnemonics: [&'static str; FAMILIES],
}

impl Row {
    const fn new(
        op: Op,
        mnemonic: &'static str,
        format: Format,
        dst: [Type; 2],
        src: [Type; 4],
        codes: [Option<Code>; FAMILIES],
    ) -> Self {
        let src = match (format, dst[0], src[0]) {
            (_, Type::None, Type::None) => src,
            (Format::Buffer, _, data) => [Type::U32, data, Type::B128, Type::U32],
            (Format::Global, _, data) => [Type::U64, data, Type::U64, Type::None],
            (Format::Flat, _, data) => [Type::U64, data, Type::None, Type::None],
            (Format::Scratch, _, data) => [Type::U32, data, Type::U32, Type::None],
            _ => src,
        };
        let mnemonics = [mnemonic; FAMILIES];
        Self { op, format, dst, src, condition: None, dual: None, literal: None, flags: 0, codes, mnemonics }
    }

    const fn renamed(mut self, family: Family, mnemonic: &'static str) -> Self {
        self.mnemonics[family as usize] = mnemonic;
        self
    }

    const fn flag(self, flag: Flag) -> Self {
        Self { flags: self.flags | 1 << flag as u16, ..self }
    }

    const fn condition(self, condition: Condition) -> Self {
        Self { condition: Some(condition), ..self }
    }

    const fn dual(self, number: u8) -> Self {
        Self { dual: Some(number), ..self }
    }

    const fn literal(self, slot: u8) -> Self {
        Self { literal: Some(slot), ..self }
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u16 != 0
    }

    pub fn code(&self, family: Family) -> Option<Code> {
        self.codes[family as usize]
    }

    pub fn mnemonic(&self, family: Family) -> &'static str {
        self.mnemonics[family as usize]
    }
}

/// The operation that `code` stands for on `family`.
pub(crate) fn find(family: Family, code: Code) -> Option<Op> {
    static INDEX: LazyLock<[Vec<Option<Op>>; FAMILIES]> = LazyLock::new(|| std::array::from_fn(index_column));
    *INDEX[family as usize].get(index_key(code))?
}

fn index_key(code: Code) -> usize {
    (code.format as usize) << 10 | usize::from(code.number)
}

fn index_column(column: usize) -> Vec<Option<Op>> {
    let mut ops = Vec::new();
    for row in &ROWS {
        let shortest = row.codes[column];
        let long = shortest.and_then(Code::long).filter(|_| !row.has(Flag::Short));
        let dual = row.dual.map(|number| Code { format: Format::Vopd, number: number.into() });
        for key in [shortest, long, dual].into_iter().flatten().map(index_key) {
            ops.resize(ops.len().max(key + 1), None);
            ops[key] = Some(row.op);
        }
    }
    ops
}
