//! Prints programs like assembly. `%v3[0:1]` is the first two registers of tuple 3, which is in the vector file.

use std::fmt::{self, Display, Formatter};

use taut_isa::{Class, Decoded, Extension, Inst, Operand};

use super::assignment::Assignment;
use crate::ir::{Arg, File, Instr, Node, Program, Reg};

/// A program, ready to print. With an assignment its instructions are in LLVM's syntax, and `{:#}` adds their virtual
/// registers as comments.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    program: &'a Program,
    registers: Option<&'a Assignment>,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.registers.is_none() {
            for (index, tuple) in (0..).zip(&self.program.tuples) {
                let Some(first) = tuple.input_at else { continue };
                writeln!(f, "; {} arrives at {}{first}", self.name(self.program.whole(index)), letter(tuple.file))?;
            }
        }
        self.lines().try_for_each(|(_, nodes)| writeln!(f, "{}", self.line(nodes, f.alternate())))
    }
}

impl<'a> Listing<'a> {
    pub fn new(program: &'a Program, registers: Option<&'a Assignment>) -> Self {
        Self { program, registers }
    }

    /// The report of a fault that `pass` left at the node of index `at`, with the lines around it.
    pub fn blame(&self, pass: &str, at: usize, fault: &dyn Display) -> String {
        const CONTEXT: usize = 5;
        let mut report =
            format!("{} for {} is invalid after {pass}: {fault}\n", self.program.name, self.program.target.name);
        for (first, nodes) in self.lines().filter(|(first, _)| first.abs_diff(at) <= CONTEXT) {
            let mark = if (first..first + nodes.len()).contains(&at) { '>' } else { ' ' };
            report += &format!("{mark}{first:5} {}\n", self.line(nodes, true));
        }
        report
    }

    /// A virtual register's name. A tuple of one register needs no index.
    pub fn name(&self, reg: Reg) -> String {
        let tuple = format!("%{}{}", letter(reg.file), { reg.tuple });
        match (reg.offset, reg.len) {
            (0, 1) if self.program.tuples.get(reg.tuple as usize).is_some_and(|tuple| tuple.len == 1) => tuple,
            (first, ..=1) => format!("{tuple}[{first}]"),
            (first, len) => format!("{tuple}[{first}:{}]", u16::from(first) + u16::from(len) - 1),
        }
    }

    /// The nodes of each line, with the index of the first: a node, or a dual-issue pair.
    fn lines(&self) -> impl Iterator<Item = (usize, &'a [Node])> {
        let is_pair = |x: &Node, y: &Node| matches!((x, y), (Node::Instr(Instr { dual: true, .. }), Node::Instr(_)));
        let lines = self.program.nodes.chunk_by(is_pair);
        lines.scan(0, |next, nodes| Some((std::mem::replace(next, *next + nodes.len()), nodes)))
    }

    fn line(&self, nodes: &[Node], has_comment: bool) -> String {
        let target = self.program.target;
        let instrs = || nodes.iter().filter_map(Node::instr);
        let text = match (nodes[0], self.registers) {
            (Node::Label(label), _) => return format!("L{}:", label.0),
            (Node::Branch(op, label), _) => format!("{} L{}", op.mnemonic(target.family), label.0),
            (Node::Barrier, _) => "barrier".into(),
            (Node::Await(reg), _) => format!("await {}", self.name(reg)),
            (Node::Drain, _) => "drain".into(),
            (Node::Instr(_), None) => instrs().map(|instr| self.unallocated(&instr)).collect::<Vec<_>>().join(" :: "),
            (Node::Instr(first), Some(registers)) => {
                let partner = instrs().nth(1).map(|second| registers.lower(&second));
                let text = Decoded { inst: registers.lower(&first), partner, words: 0 }.display(target).to_string();
                let mut names = Vec::new();
                instrs().for_each(|instr| instr.each_register(|reg| names.push(self.name(reg))));
                if has_comment && !names.is_empty() { format!("{text:55} ; {}", names.join(", ")) } else { text }
            }
        };
        format!("    {text}")
    }

    /// An instruction over virtual registers. Its modifiers are the bit fields of [`taut_isa::Modifiers`].
    fn unallocated(&self, instr: &Instr) -> String {
        let operands = instr.dst.iter().chain(&instr.src).filter(|&&arg| arg != Arg::NONE);
        let operands: Vec<_> = operands.map(|&arg| self.operand(arg)).collect();
        let mut words = vec![instr.op.mnemonic(self.program.target.family).into(), operands.join(", ")];
        match instr.imm {
            imm if instr.op.class() == Class::ScalarControl && instr.op != taut_isa::Op::SEndpgm => {
                words.push(format!("{imm:#x}"));
            }
            0 => {}
            imm if instr.memory().is_some() => words.push(format!("offset:{imm}")),
            imm => words.push(imm.to_string()),
        }
        let [fields, usual] = [instr.mods, Inst::new(instr.op).mods]
            .map(|mods| [mods.neg, mods.abs, mods.op_sel, mods.op_sel_hi, mods.cache, mods.clamp.into(), mods.omod]);
        for (index, name) in ["neg", "abs", "op_sel", "op_sel_hi", "cache", "clamp", "omod"].iter().enumerate() {
            words.extend((fields[index] != usual[index]).then(|| format!("{name}:{:#b}", fields[index])));
        }
        match instr.mods.extension {
            Extension::None => {}
            Extension::Sdwa(sdwa) => {
                words.push(format!("dst_sel:{:?} src_sel:{:?} sext:{:?}", sdwa.dst, sdwa.src, sdwa.sign_extend));
            }
            dpp => words.push(format!("{dpp:?}")),
        }
        words.retain(|word| !word.is_empty());
        words.join(" ")
    }

    /// The text of an operand before allocation.
    pub fn operand(&self, arg: Arg) -> String {
        match arg {
            Arg::Reg(reg) => self.name(reg),
            Arg::Fixed(Operand::Int(value)) => value.to_string(),
            Arg::Fixed(Operand::Literal(bits)) => format!("{bits:#x}"),
            Arg::Fixed(Operand::VccLo) => "vcc".into(),
            Arg::Fixed(Operand::ExecLo) => "exec".into(),
            Arg::Fixed(Operand::Ttmp(number)) => format!("ttmp{number}"),
            Arg::Fixed(other) => format!("{other:?}").to_lowercase(),
        }
    }
}

/// The letter that the names of a file's registers start with.
pub fn letter(file: File) -> char {
    match file {
        File::Scalar => 's',
        File::Vector => 'v',
        File::Accumulator => 'a',
    }
}
