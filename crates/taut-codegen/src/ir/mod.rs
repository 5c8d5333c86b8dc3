//! The machine IR: real instructions over virtual registers, in one list with labels.
//!
//! Registers are not single-assignment. The one rule is that a register whose value must survive a loop's backward
//! branch is first mentioned before that loop.

mod address;
mod builder;
mod control;
mod effects;
mod entry;
mod legalize;
mod memory;
mod value;

use taut_isa::{Inst, Modifiers, Op, Operand, Target};

pub use address::Value64;
pub use builder::Builder;
pub use control::{Condition, Lanes};
pub use effects::{Access, OldValue, Path};
pub use memory::{Data, LDS_OFFSET_BYTES, Place};
pub use value::Value;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Scalar,
    Vector,
    /// CDNA's accumulation registers (AGPRs), which only matrix instructions and copies use.
    Accumulator,
}

impl File {
    /// The physical register of this number in the file.
    pub fn register(self, number: u8) -> Operand {
        match self {
            Self::Scalar => Operand::Sgpr(number),
            Self::Vector => Operand::Vgpr(number),
            Self::Accumulator => Operand::Agpr(number),
        }
    }
}

/// Consecutive registers of one virtual tuple.
// Without padding it fits beside the tag of an `Operand`, which keeps an `Arg` to eight bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed)]
pub struct Reg {
    pub file: File,
    pub offset: u8,
    pub len: u8,
    /// An index into [`Program::tuples`].
    pub tuple: u32,
}

impl Reg {
    #[inline]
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
    pub const SCC: Self = Self::Fixed(Operand::Scc);

    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }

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

/// One source operand, or a tuple of them.
pub trait Sources {
    fn slots(self) -> [Arg; 4];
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
    /// Whether it is the first half of a dual-issue pair. The next instruction is the second, and nothing may come between them.
    pub dual: bool,
    /// Whether the encoder is to report where it lies, so that it can be changed in the finished code.
    pub is_marked: bool,
}

impl Instr {
    pub fn new(op: Op, dst: impl Into<Arg>, src: impl Sources) -> Self {
        let (dst, mods) = ([dst.into(), Arg::NONE], Inst::new(op).mods);
        Self { op, dst, src: src.slots(), imm: 0, mods, dual: false, is_marked: false }
    }

    /// An instruction whose only operand is its immediate field.
    pub fn control(op: Op, imm: i32) -> Self {
        Self { imm, ..Self::new(op, Arg::NONE, [Arg::NONE]) }
    }

    pub fn with_carry_out(self, carry: Arg) -> Self {
        Self { dst: [self.dst[0], carry], ..self }
    }

    pub fn with_mods(mut self, change: impl FnOnce(&mut Modifiers)) -> Self {
        change(&mut self.mods);
        self
    }

    /// The machine instruction that has `physical`'s answer in place of each virtual register.
    #[inline]
    pub fn lower(&self, physical: impl Fn(Reg) -> Operand) -> Inst {
        let Self { op, dst, src, imm, mods, .. } = *self;
        let operand = |arg| match arg {
            Arg::Reg(reg) => physical(reg),
            Arg::Fixed(operand) => operand,
        };
        // `array::map` is not inlined here, and costs a fiftieth of generation.
        let ([a, b], [c, d, e, f]) = (dst, src);
        Inst { op, dst: [operand(a), operand(b)], src: [operand(c), operand(d), operand(e), operand(f)], imm, mods }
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
    /// A hint: the next wait for LDS should also cover the load into this register, and so all earlier ones.
    Await(Reg),
    /// Waits for every vector load and LDS access in flight.
    Drain,
}

const _: () = assert!(size_of::<Node>() <= 72);

/// A run of registers that is assigned as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Tuple {
    pub file: File,
    pub len: u8,
    /// For an input of the kernel, the register in which the hardware leaves it.
    pub input_at: Option<u8>,
    /// The register bank that it must start in.
    pub bank: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// The kernel's name, for listings and messages.
    pub name: String,
    pub target: &'static Target,
    /// Threads in a workgroup.
    pub threads: u32,
    pub nodes: Vec<Node>,
    pub tuples: Vec<Tuple>,
    /// The number of labels.
    pub labels: usize,
}

impl Program {
    /// All the registers of a tuple.
    pub fn whole(&self, tuple: u32) -> Reg {
        let Tuple { file, len, .. } = self.tuples[tuple as usize];
        Reg { tuple, file, offset: 0, len }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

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
