//! The physical registers of a program's tuples: what the allocator decides, and the later passes ask.

use taut_isa::{Inst, Operand};

use super::register_set::{FILE_SIZE, Span};
use crate::ir::{Arg, Instr, Reg};

#[derive(Clone, Debug)]
pub struct Assignment {
    /// Each tuple's first register, numbered as in a [`Span`].
    pub starts: Vec<u16>,
    /// The vector registers that the kernel declares.
    pub vgprs: u16,
    /// The accumulation registers that the kernel declares.
    pub agprs: u16,
    /// The scalar registers that hold tuples.
    pub sgprs: u16,
}

impl Assignment {
    #[inline]
    pub fn span_of(&self, reg: Reg) -> Span {
        Span { start: self.starts[reg.tuple as usize] + u16::from(reg.offset), len: reg.len.into() }
    }

    /// The registers behind an operand, if it is virtual or a special register that code can write.
    #[inline(always)]
    pub fn span(&self, arg: Arg) -> Option<Span> {
        match arg {
            Arg::Reg(reg) => Some(self.span_of(reg)),
            Arg::Fixed(Operand::VccLo) => Some(Span::VCC),
            Arg::Fixed(Operand::ExecLo) => Some(Span::EXEC),
            Arg::Fixed(Operand::M0) => Some(Span::M0),
            Arg::Fixed(Operand::Scc) => Some(Span::SCC),
            Arg::Fixed(_) => None,
        }
    }

    /// The registers behind [`Instr::reads`].
    #[inline]
    pub fn reads(&self, instr: &Instr) -> impl Iterator<Item = Span> {
        instr.reads().filter_map(|arg| self.span(arg))
    }

    /// The registers behind [`Instr::writes`].
    #[inline]
    pub fn writes(&self, instr: &Instr) -> impl Iterator<Item = Span> {
        instr.writes().filter_map(|arg| self.span(arg))
    }

    /// Visits [`Assignment::reads`] in a plain loop, which is faster.
    #[inline(always)]
    pub fn each_read(&self, instr: &Instr, mut visit: impl FnMut(Span)) {
        let [sources, tied, implied] = instr.read_parts();
        self.each_span(sources, &mut visit);
        self.each_span(tied, &mut visit);
        self.each_span(implied, &mut visit);
    }

    /// Visits the registers behind [`Instr::writes`].
    #[inline(always)]
    pub fn each_write(&self, instr: &Instr, mut visit: impl FnMut(Span)) {
        let [named, implied] = instr.written_parts();
        self.each_span(named, &mut visit);
        self.each_span(implied, &mut visit);
    }

    #[inline(always)]
    fn each_span(&self, args: &[Arg], visit: &mut impl FnMut(Span)) {
        for &arg in args {
            if let Some(span) = self.span(arg) {
                visit(span);
            }
        }
    }

    /// The number of the first physical register within its file.
    #[inline]
    pub fn number(&self, reg: Reg) -> u8 {
        (self.span_of(reg).start % FILE_SIZE) as u8
    }

    #[inline]
    pub fn lower(&self, instr: &Instr) -> Inst {
        instr.lower(|reg| reg.file.register(self.number(reg)))
    }
}
