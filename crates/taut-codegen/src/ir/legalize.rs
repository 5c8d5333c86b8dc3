//! Legalizes instructions that RDNA takes and GCN does not, so that kernels are written once for both.
//!
//! GCN has no `null` register, carries one scalar value to a vector instruction where RDNA carries two, and has no
//! room for a literal in a long encoding. gfx8 also lacks the additions that leave the carry alone.

use taut_isa::{Op, Operand, Type};

use super::{Arg, Builder, File, Instr, Node, Reg};

impl Builder {
    /// A quick test that most instructions pass, and none that [`Builder::legalize`] would change.
    #[inline]
    pub(super) fn is_plainly_legal(&self, instr: &Instr) -> bool {
        let is_off_bus = |slot: usize| bus_cost(instr.src[slot]).is_none();
        let has_plain_operands =
            || !matches!(instr.dst[1], Arg::NULL) && is_off_bus(0) && is_off_bus(1) && is_off_bus(2);
        instr.op.exists_on(self.target) && (!instr.is_vector_alu() || has_plain_operands())
    }

    #[inline(never)]
    pub(super) fn legalize(&self, mut instr: Instr) {
        if !instr.op.exists_on(self.target) {
            return self.substitute(instr);
        }
        if instr.is_vector_alu() {
            // A carry that nothing wants. The validator objects if it lands between a write to VCC and its use.
            instr.dst[1] = if instr.dst[1] == Arg::NULL { Arg::VCC } else { instr.dst[1] };
            while let Some(slot) = self.source_to_move(&instr) {
                instr.src[slot] = self.in_vector_registers(instr.src[slot]).into();
            }
        }
        self.push(Node::Instr(instr));
    }

    /// Emits the equivalent of an operation that the target lacks.
    fn substitute(&self, instr: Instr) {
        let [x, y, z, _] = instr.src;
        let op = match instr.op {
            Op::VAddNcU32 => Op::VAddCoU32,
            Op::VSubNcU32 => Op::VSubCoU32,
            Op::VAdd3U32 => return self.op(Op::VAddNcU32, instr.dst[0], (z, self.value(x) + y)),
            other => unreachable!("{} has no {other:?}", self.target.name),
        };
        self.emit(Instr { op, ..instr }.with_carry_out(Arg::VCC));
    }

    /// A scalar source that the instruction cannot take: a literal before a register, and a word before a pair.
    fn source_to_move(&self, instr: &Instr) -> Option<usize> {
        let cost = |slot: usize| bus_cost(instr.src[slot]);
        let cheapest = (0..3).rev().filter_map(|slot| Some((slot, cost(slot)?))).min_by_key(|&(_, cost)| cost);
        let is_alone = |slot: usize| (0..3).all(|other| instr.src[other] == instr.src[slot] || cost(other).is_none());
        let reads_mask = instr.op.src_types()[2] == Type::Mask;
        let (slot, cost) = cheapest?;
        let fits = is_alone(slot) && !reads_mask && (cost > 0 || self.takes_literal(instr));
        (!fits).then_some(slot)
    }

    /// Whether an instruction whose only scalar source is a literal has an encoding.
    fn takes_literal(&self, instr: &Instr) -> bool {
        let inst = instr.lower(|reg| reg.file.register(0));
        taut_isa::encode(&inst, self.target, &mut Vec::new()).is_ok()
    }
}

/// If an operand takes the constant bus, the registers that it has.
#[inline]
fn bus_cost(arg: Arg) -> Option<u8> {
    match arg {
        Arg::Fixed(Operand::Literal(_)) => Some(0),
        Arg::Reg(Reg { file: File::Scalar, len, .. }) => Some(len),
        _ => None,
    }
}
