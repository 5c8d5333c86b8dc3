//! Writing a program: fresh registers, and instructions.

use std::cell::{Cell, RefCell};

use taut_isa::{Op, Operand, Target};

use super::{Arg, File, Instr, Label, Node, Program, Reg, Sources, Tuple};

thread_local! {
    /// The emptied lists of the last program. They are as long as the next will need, and still in the processor's caches.
    static SPARE_LISTS: Cell<(Vec<Node>, Vec<Tuple>)> = Cell::default();
}

/// Appends to a program through a shared reference, so that values can carry it and have operators.
pub struct Builder {
    /// The kernel's name, for listings and messages.
    pub name: String,
    pub target: &'static Target,
    /// Threads in a workgroup.
    pub threads: u32,
    program: RefCell<Program>,
    /// Scalar registers that hold a constant from the start.
    constants: RefCell<Vec<(u32, Reg)>>,
}

impl Builder {
    /// A vector register's bank is its number modulo this.
    pub const BANKS: u32 = 4;
    /// The first tuple of every program: the thread's index, which arrives in `v0`.
    pub(super) const THREAD: Reg = Reg { tuple: 0, file: File::Vector, offset: 0, len: 1 };

    pub fn new(target: &'static Target, threads: u32) -> Self {
        let (nodes, mut tuples) = SPARE_LISTS.take();
        tuples.push(Tuple { file: File::Vector, len: 1, input_at: Some(0), bank: None });
        let program = Program { name: String::new(), target, threads, nodes, tuples, labels: 0 };
        let b =
            Self { name: "a kernel".into(), target, threads, program: program.into(), constants: RefCell::default() };
        if target.caps.m0_limits_lds {
            b.op(Op::SMovB32, Arg::Fixed(Operand::M0), [u32::MAX]);
        }
        b
    }

    pub fn finish(self) -> Program {
        self.emit(Instr::control(Op::SEndpgm, 0));
        let set = |(bits, reg): (u32, Reg)| (0, Instr::new(Op::SMovB32, reg, [bits]));
        let mut program = Program { name: self.name, ..self.program.into_inner() };
        program.insert(&self.constants.into_inner().into_iter().map(set).collect::<Vec<_>>());
        program
    }

    /// Leaves the memory of a finished program to this thread's next builder.
    pub fn recycle(Program { mut nodes, mut tuples, .. }: Program) {
        nodes.clear();
        tuples.clear();
        SPARE_LISTS.set((nodes, tuples));
    }

    /// Lanes in a wave.
    pub fn lanes(&self) -> u32 {
        self.target.wave_size().lanes()
    }

    /// A constant that many VOP3 instructions read. Where they take no literal it stays in a register, to save copies.
    pub fn constant(&self, bits: u32) -> Arg {
        if self.target.caps.has_vop3_literal {
            return bits.into();
        }
        let constants = &mut self.constants.borrow_mut();
        let known = constants.iter().position(|&(known, _)| known == bits).unwrap_or_else(|| {
            constants.push((bits, self.sgprs(1)));
            constants.len() - 1
        });
        constants[known].1.into()
    }

    /// A constant that several instructions read together with VCC, which may leave no room on the constant bus.
    pub fn constant_beside_mask(&self, bits: u32) -> Arg {
        if self.target.caps.constant_bus_limit == 1 { self.in_vector_registers(bits).into() } else { bits.into() }
    }

    /// Registers that hold a value when the wave starts, from number `first` on.
    pub fn input(&self, file: File, len: u32, first: u8) -> Reg {
        self.tuple(file, len, Some(first))
    }

    pub fn registers(&self, file: File, len: u32) -> Reg {
        self.tuple(file, len, None)
    }

    pub fn vgprs(&self, len: u32) -> Reg {
        self.registers(File::Vector, len)
    }

    /// Vector registers that start in a given bank, or in any. Banks matter only where an instruction has one cycle
    /// to read its operands.
    pub fn vgprs_from_bank(&self, len: u32, bank: Option<u8>) -> Reg {
        let reg = self.vgprs(len);
        self.program.borrow_mut().tuples[reg.tuple as usize].bank = bank.filter(|_| self.target.caps.valu_cycles == 1);
        reg
    }

    pub fn sgprs(&self, len: u32) -> Reg {
        self.registers(File::Scalar, len)
    }

    /// Vector registers set to zero.
    pub fn zeros(&self, len: u32) -> Reg {
        let zeros = self.vgprs(len);
        self.clear(zeros);
        zeros
    }

    /// Sets vector or accumulation registers to zero, two at a time where the target can.
    pub fn clear(&self, reg: Reg) {
        for (index, word) in (0..).zip(reg.chunks(1)) {
            let dual = self.target.has_dual_issue() && index % 2 == 0 && index + 1 < reg.len;
            self.emit(Instr { dual, ..Instr::new(move_to(reg.file), word, [0]) });
        }
    }

    #[inline]
    fn tuple(&self, file: File, len: u32, input_at: Option<u8>) -> Reg {
        let len = u8::try_from(len).expect("a tuple is shorter than its register file");
        let tuples = &mut self.program.borrow_mut().tuples;
        tuples.push(Tuple { file, len, input_at, bank: None });
        Reg { tuple: tuples.len() as u32 - 1, file, offset: 0, len }
    }

    pub(super) fn label(&self) -> Label {
        self.program.borrow_mut().new_label()
    }

    #[inline]
    pub fn push(&self, node: Node) {
        self.program.borrow_mut().nodes.push(node);
    }

    /// Sets [`Instr::is_marked`] on the instruction that was just written.
    pub fn mark_last(&self) {
        match self.program.borrow_mut().nodes.last_mut() {
            Some(Node::Instr(instr)) => instr.is_marked = true,
            other => panic!("{other:?} is no instruction"),
        }
    }

    /// What `write` would have appended, for the caller to push later.
    pub fn record(&self, write: impl FnOnce()) -> Vec<Node> {
        let start = self.program.borrow().nodes.len();
        write();
        self.program.borrow_mut().nodes.split_off(start)
    }

    #[inline]
    pub fn emit(&self, instr: Instr) {
        let is_legal = self.target.caps.constant_bus_limit > 1 || self.is_plainly_legal(&instr);
        if is_legal { self.push(Node::Instr(instr)) } else { self.legalize(instr) }
    }

    pub fn op(&self, op: Op, dst: impl Into<Arg>, src: impl Sources) {
        self.emit(Instr::new(op, dst, src));
    }

    /// A vector instruction with a fresh one-register result.
    pub fn vector(&self, op: Op, src: impl Sources) -> Reg {
        let result = self.vgprs(1);
        self.op(op, result, src);
        result
    }

    /// Moves one word.
    pub fn copy(&self, to: Reg, from: impl Into<Arg>) {
        match from.into() {
            from @ Arg::Reg(Reg { file: File::Accumulator, .. }) => self.op(Op::VAccvgprReadB32, to, [from]),
            from => self.op(move_to(to.file), to, [from]),
        }
    }

    pub fn copy_tuple(&self, to: Reg, from: Reg) {
        to.chunks(1).zip(from.chunks(1)).for_each(|(to, from)| self.copy(to, from));
    }

    /// The operand itself if it is in vector registers, and otherwise a copy.
    pub fn in_vector_registers(&self, arg: impl Into<Arg>) -> Reg {
        match arg.into() {
            Arg::Reg(reg) if reg.file == File::Vector => reg,
            Arg::Reg(reg) => {
                let copy = self.vgprs(reg.len.into());
                self.copy_tuple(copy, reg);
                copy
            }
            constant => self.vector(Op::VMovB32, [constant]),
        }
    }

    /// A wave's own LDS accesses happen in order, so a workgroup of one wave needs no barrier.
    pub fn barrier(&self) {
        if self.threads > self.lanes() {
            self.push(Node::Barrier);
        }
    }
}

fn move_to(file: File) -> Op {
    match file {
        File::Scalar => Op::SMovB32,
        File::Vector => Op::VMovB32,
        File::Accumulator => Op::VAccvgprWriteB32,
    }
}
