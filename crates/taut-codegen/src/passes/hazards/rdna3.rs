//! The errata of RDNA3 and RDNA4, in which an instruction misses a result that was written just before.
//!
//! | After | Comes | Workaround | In LLVM |
//! |---|---|---|---|
//! | a transcendental | a vector read of its result | `va_vdst` | `fixVALUTransUseHazard` |
//! | a WMMA | a WMMA that has the result as A or B | `v_nop` | `fixWMMAHazards` |
//! | a write to an SGPR pair that the vector unit has read | a read of it | `sa_sdst`, `va_sdst` or `va_vcc` | the pass `AMDGPUWaitSGPRHazards` |

use taut_isa::{Class, Errata, Op};

use crate::ir::{Instr, Node, Program};
use crate::passes::assignment::Assignment;
use crate::passes::flow::{self, Tracker};
use crate::passes::register_set::{RegisterSet, Span};

/// A kind of write that a later read can miss.
#[derive(Clone, Copy)]
enum Write {
    Transcendental,
    SgprByScalarUnit,
    SgprByVectorUnit,
    VccByVectorUnit,
}

use Write::*;

impl Write {
    const ALL: [Self; 4] = [Transcendental, SgprByScalarUnit, SgprByVectorUnit, VccByVectorUnit];

    /// The field of `s_waitcnt_depctr` that waits for such writes when it is zero.
    fn field(self) -> u16 {
        match self {
            Transcendental => 0xf000,
            SgprByScalarUnit => 0x0001,
            SgprByVectorUnit => 0x0e00,
            VccByVectorUnit => 0x0002,
        }
    }
}

/// The `s_waitcnt_depctr` that waits for nothing.
const NO_DEPENDENCY: u16 = 0xff9f;

pub fn resolve(program: &mut Program, registers: &Assignment) {
    let (errata, none) = (program.target.errata, RegisterSet::default());
    if errata.transcendental_use || errata.matrix_operand_use || errata.sgpr_pair_rewrite {
        let start = Hazards { registers, errata, watched: none, unsettled: [none; 4], waits: 0, matrix_result: None };
        flow::insert_where_needed(program, start);
    }
}

#[derive(Clone)]
struct Hazards<'a> {
    registers: &'a Assignment,
    errata: Errata,
    /// The SGPR pairs that the vector unit has ever read.
    watched: RegisterSet,
    /// The registers that each kind of [`Write`] may not have reached yet.
    unsettled: [RegisterSet; 4],
    /// The fields of the kinds of write that have unsettled registers, which is nearly always none.
    waits: u16,
    /// What the last vector instruction wrote, if it was a matrix instruction.
    matrix_result: Option<RegisterSet>,
}

impl Tracker for Hazards<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        self.waits |= other.waits;
        let mut is_news = self.watched.absorb(&other.watched);
        for write in Write::ALL.into_iter().filter(|write| write.field() & other.waits != 0) {
            is_news |= self.unsettled[write as usize].absorb(&other.unsettled[write as usize]);
        }
        if let Some(theirs) = &other.matrix_result {
            is_news |= self.matrix_result.get_or_insert_default().absorb(theirs);
        }
        is_news
    }

    #[inline(always)]
    fn step(&mut self, node: &Node, mut insert: impl FnMut(Instr)) {
        let Node::Instr(instr) = node else { return };
        let on_vector_unit = match instr.op.class() {
            Class::VectorAlu | Class::Packed => true,
            Class::ScalarAlu => false,
            // These wait for every write to an SGPR by themselves.
            Class::Buffer | Class::ScalarLoad => return self.settle(!Transcendental.field()),
            _ => return,
        };
        let due = self.waits_before(instr, on_vector_unit);
        if due != 0 {
            insert(Instr::control(Op::SWaitcntDepctr, (NO_DEPENDENCY & !due).into()));
            self.settle(due);
        }
        if on_vector_unit {
            let mut a_and_b = instr.src[..2].iter().filter_map(|&arg| self.registers.span(arg));
            if let Some(result) = &self.matrix_result
                && instr.op.is_wmma()
                && a_and_b.any(|operand| result.overlaps(operand))
            {
                insert(Instr::control(Op::VNop, 0));
            }
            self.record_vector_instr(instr);
        }
        if self.errata.sgpr_pair_rewrite {
            self.record_scalar_registers(instr, on_vector_unit);
        }
    }
}

impl Hazards<'_> {
    /// The fields to wait on. The scalar unit waits for the vector unit by itself.
    #[inline]
    fn waits_before(&self, instr: &Instr, on_vector_unit: bool) -> u16 {
        let relevant = self.waits & if on_vector_unit { u16::MAX } else { SgprByScalarUnit.field() };
        if relevant == 0 { 0 } else { self.unsettled_reads(instr, relevant) }
    }

    /// Those of some fields whose writes the instruction reads.
    fn unsettled_reads(&self, instr: &Instr, among: u16) -> u16 {
        let mut fields = 0;
        for write in Write::ALL.into_iter().filter(|write| write.field() & among != 0) {
            let unsettled = &self.unsettled[write as usize];
            self.registers.each_read(instr, |span| fields |= if unsettled.overlaps(span) { write.field() } else { 0 });
        }
        fields
    }

    fn settle(&mut self, fields: u16) {
        for write in Write::ALL.into_iter().filter(|write| write.field() & fields & self.waits != 0) {
            self.unsettled[write as usize] = RegisterSet::default();
        }
        self.waits &= !fields;
    }

    fn unsettle(&mut self, write: Write, span: Span) {
        self.unsettled[write as usize].insert(span);
        self.waits |= write.field();
    }

    #[inline(always)]
    fn record_vector_instr(&mut self, instr: &Instr) {
        self.matrix_result = None;
        if self.errata.matrix_operand_use && instr.op.is_wmma() {
            self.matrix_result = self.registers.span(instr.dst[0]).map(|result| [result].into_iter().collect());
        } else if self.errata.transcendental_use
            && instr.op.is_transcendental()
            && let Some(result) = self.registers.span(instr.dst[0])
        {
            self.unsettle(Transcendental, result);
        }
    }

    fn record_scalar_registers(&mut self, instr: &Instr, on_vector_unit: bool) {
        let registers = self.registers;
        registers.each_read(instr, |read| match on_vector_unit {
            _ if !read.is_sgpr_or_vcc() => {}
            true => self.watched.insert(read.pairs()),
            false if read != Span::VCC && self.watched.overlaps(read) => self.settle(SgprByVectorUnit.field()),
            false => {}
        });
        registers.each_write(instr, |written| match on_vector_unit {
            _ if !written.is_sgpr_or_vcc() || !self.watched.overlaps(written) => {}
            true if written == Span::VCC => self.unsettle(VccByVectorUnit, written),
            true => self.unsettle(SgprByVectorUnit, written),
            false => self.unsettle(SgprByScalarUnit, written),
        });
    }
}
