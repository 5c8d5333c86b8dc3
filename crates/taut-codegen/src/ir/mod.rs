//! The machine IR: real instructions over virtual registers, in one list with labels.
//!
//! Registers are not single-assignment. The one rule is that a register whose value must survive a loop's backward
//! branch is first mentioned before that loop.

mod address;
mod builder;
mod control;
mod gcn;
mod memory;
mod value;

use taut_isa::{Inst, Modifiers, Op, Operand};

pub use address::Long;
pub use builder::{Builder, lanes};
pub use control::{Lanes, Test};
pub use memory::{Data, LDS_OFFSET_BYTES, Place};
pub use value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    /// CDNA's registers for the sums of matrix instructions. Anything else takes a copy.
    Accumulator,
}

/// Consecutive registers of one virtual tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    /// An index into [`Program::tuples`].
    pub tuple: u32,
    pub file: File,
    pub offset: u8,
    pub len: u8,
}

impl Reg {
    pub fn slice(self, start: u32, len: u32) -> Self {
        assert!(start + len <= self.len.into(), "{start} + {len} is outside {self:?}");
        Self { offset: self.offset + start as u8, len: len as u8, ..self }
    }

    pub fn word(self, index: u32) -> Self {
        self.slice(index, 1)
    }

    /// Splits into pieces of `len` registers.
    pub fn chunks(self, len: u32) -> impl Iterator<Item = Self> {
        (0..u32::from(self.len) / len).map(move |index| self.slice(index * len, len))
    }

    pub fn bytes(self) -> u32 {
        u32::from(self.len) * 4
    }
}

/// An operand: a virtual register, or a constant or special register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Reg(Reg),
    Fixed(Operand),
}

impl Arg {
    pub const NONE: Self = Self::Fixed(Operand::None);
    pub const NULL: Self = Self::Fixed(Operand::Null);
    pub const VCC: Self = Self::Fixed(Operand::VccLo);
    pub const EXEC: Self = Self::Fixed(Operand::ExecLo);

    pub fn constant(self) -> Option<u32> {
        match self {
            Self::Fixed(Operand::Int(value)) => Some(i32::from(value).cast_unsigned()),
            Self::Fixed(Operand::Literal(bits)) => Some(bits),
            _ => None,
        }
    }

    /// Whether all lanes see the same value.
    pub fn is_uniform(self) -> bool {
        !matches!(self, Self::Reg(Reg { file: File::Vector | File::Accumulator, .. }))
    }
}

impl From<Reg> for Arg {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl From<u32> for Arg {
    fn from(bits: u32) -> Self {
        Self::Fixed(Operand::constant(bits))
    }
}

/// No source operands, one, or a tuple of them.
pub trait Sources {
    fn slots(self) -> [Arg; 4];
}

impl Sources for () {
    fn slots(self) -> [Arg; 4] {
        [Arg::NONE; 4]
    }
}

impl<A: Into<Arg>> Sources for [A; 1] {
    fn slots(self) -> [Arg; 4] {
        let [only] = self;
        [only.into(), Arg::NONE, Arg::NONE, Arg::NONE]
    }
}

impl<A: Into<Arg>, B: Into<Arg>> Sources for (A, B) {
    fn slots(self) -> [Arg; 4] {
        [self.0.into(), self.1.into(), Arg::NONE, Arg::NONE]
    }
}

impl<A: Into<Arg>, B: Into<Arg>, C: Into<Arg>> Sources for (A, B, C) {
    fn slots(self) -> [Arg; 4] {
        [self.0.into(), self.1.into(), self.2.into(), Arg::NONE]
    }
}

/// An [`Inst`] before its registers are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instr {
    pub op: Op,
    pub dst: [Arg; 2],
    pub src: [Arg; 4],
    pub imm: i32,
    pub mods: Modifiers,
    /// It issues together with the next instruction, so nothing may come between them.
    pub dual: bool,
}

impl Instr {
    pub fn new(op: Op, dst: impl Into<Arg>, src: impl Sources) -> Self {
        Self { op, dst: [dst.into(), Arg::NONE], src: src.slots(), imm: 0, mods: Inst::new(op).mods, dual: false }
    }

    /// An instruction whose only operand is its immediate field.
    pub fn control(op: Op, imm: i32) -> Self {
        Self { imm, ..Self::new(op, Arg::NONE, ()) }
    }

    pub fn with_carry_out(self, carry: Arg) -> Self {
        Self { dst: [self.dst[0], carry], ..self }
    }

    pub fn with_mods(mut self, change: impl FnOnce(&mut Modifiers)) -> Self {
        change(&mut self.mods);
        self
    }

    pub fn args(&self) -> impl Iterator<Item = Arg> + '_ {
        self.dst.iter().chain(&self.src).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Instr(Instr),
    Label(Label),
    Branch(Op, Label),
    /// All of the workgroup's LDS accesses before this happen before all of those after it.
    Barrier,
    /// The next wait for LDS should cover the read into this register too, and so the earlier ones: one wait, not many.
    Await(Reg),
    /// Waits for every vector load and LDS access in flight.
    Drain,
}

/// A run of registers that is assigned as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Tuple {
    pub file: File,
    pub len: u8,
    /// Where the hardware leaves it when the kernel starts, if it is an input.
    pub input_at: Option<u8>,
    /// The register bank that it must start in.
    pub bank: Option<u8>,
}

#[derive(Debug, Default)]
pub struct Program {
    pub nodes: Vec<Node>,
    pub tuples: Vec<Tuple>,
    pub labels: usize,
}

impl Program {
    /// Puts each new node before the node at its index. The list is in order of index.
    pub fn insert(&mut self, additions: &[(usize, Instr)]) {
        let mut end = self.nodes.len();
        self.nodes.resize(end + additions.len(), Node::Barrier);
        for (earlier, &(index, instr)) in additions.iter().enumerate().rev() {
            self.nodes.copy_within(index..end, index + earlier + 1);
            self.nodes[index + earlier] = Node::Instr(instr);
            end = index;
        }
    }
}
