//! What an instruction reads and writes: the registers that it names, those that it implies, and memory.
//!
//! Two instructions can change places if neither writes anything that the other reads or writes. That leaves out waits
//! and barriers, and what no kernel uses: indexed registers, swaps, messages and changes of mode.

use taut_isa::Op::*;
use taut_isa::{Class, Extension, Operand, Part, Type};

use super::{Arg, Instr, Node, Reg};

/// What becomes of the old value of an instruction's first destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldValue {
    Replaced,
    /// The destination is tied to a source: the instruction accumulates in place.
    Used,
    /// Some of its bytes stay. They may be undefined, since another instruction can fill them later.
    PartlyKept,
}

/// The way that an access takes, which decides how it is counted and what can overtake it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    Scalar,
    Lds,
    /// Buffer, global and scratch accesses.
    Vector,
    /// Both [`Path::Lds`] and [`Path::Vector`].
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Lds,
    Device,
    /// LDS or device memory, as each lane's address says.
    Either,
}

/// An instruction's effect on memory. An atomic reads and writes one space, a load straight into LDS reads one and
/// writes another, and a permutation of lanes takes LDS's path without touching it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub path: Path,
    pub reads: Option<Space>,
    pub writes: Option<Space>,
    /// Whether data comes back, to registers or to LDS.
    pub returns: bool,
}

impl Access {
    /// Whether a barrier must wait for it.
    pub fn touches_lds(self) -> bool {
        [self.reads, self.writes].iter().any(|space| matches!(space, Some(Space::Lds | Space::Either)))
    }
}

impl Instr {
    /// Its sources, its destination if that is not simply replaced, and the special registers that it implies.
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Arg> {
        let [sources, tied, implied] = self.read_parts();
        sources.iter().chain(tied).chain(implied).copied()
    }

    /// [`Instr::reads`], in its three parts.
    #[inline(always)]
    pub fn read_parts(&self) -> [&[Arg]; 3] {
        [&self.src, &self.dst[..usize::from(self.old_value() != OldValue::Replaced)], self.implied_reads()]
    }

    /// Its destinations, and the special registers that it implies. Vector registers change only in the active lanes.
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Arg> {
        let [named, implied] = self.written_parts();
        named.iter().chain(implied).copied()
    }

    /// [`Instr::writes`], in its two parts.
    #[inline(always)]
    pub fn written_parts(&self) -> [&[Arg]; 2] {
        [&self.dst, self.implied_writes()]
    }

    /// Visits the virtual registers among [`Instr::reads`] and [`Instr::writes`].
    #[inline(always)]
    pub fn each_register(&self, mut visit: impl FnMut(Reg)) {
        visit_registers(&self.dst, &mut visit);
        visit_registers(&self.src, &mut visit);
    }

    /// Visits the virtual registers among [`Instr::reads`] that must hold a value.
    #[inline(always)]
    pub fn each_use(&self, mut visit: impl FnMut(Reg)) {
        visit_registers(&self.src, &mut visit);
        visit_registers(&self.dst[..usize::from(self.old_value() == OldValue::Used)], &mut visit);
    }

    /// Visits the virtual registers among [`Instr::writes`].
    #[inline(always)]
    pub fn each_result(&self, mut visit: impl FnMut(Reg)) {
        visit_registers(&self.dst, &mut visit);
    }

    #[inline]
    pub fn is_vector_alu(&self) -> bool {
        matches!(self.op.class(), Class::VectorAlu | Class::Packed)
    }

    /// Whether it is what LLVM calls VMEM or FLAT.
    #[inline]
    pub fn is_vector_memory(&self) -> bool {
        matches!(self.op.class(), Class::Buffer | Class::Global | Class::Scratch | Class::Flat)
    }

    #[inline]
    pub fn old_value(&self) -> OldValue {
        match self.op {
            VFmaMixloF16 | VMadMixloF16 | VCvtPkFp8F32 | VCvtPkBf8F32 => OldValue::PartlyKept,
            _ if self.selects_destination() => OldValue::PartlyKept,
            SCmovB32 | SCmovB64 | SCmovkI32 => OldValue::Used,
            op if !op.reads_dst() => OldValue::Replaced,
            // A load of half a register.
            _ if self.memory().is_some() => OldValue::PartlyKept,
            _ => OldValue::Used,
        }
    }

    /// Whether its result goes to a chosen part of a register: by SDWA, by `op_sel`, or to the high half.
    #[inline]
    pub fn selects_destination(&self) -> bool {
        const HIGH_RESULT: u8 = 1 << 3;
        match (self.op, self.mods.extension) {
            (_, Extension::Sdwa(sdwa)) => sdwa.dst != Part::Dword,
            (VFmaMixhiF16 | VMadMixhiF16 | VCvtSrFp8F32 | VCvtSrBf8F32, _) => true,
            (op, _) => self.mods.op_sel & HIGH_RESULT != 0 && op.class() == Class::VectorAlu,
        }
    }

    #[inline(always)]
    pub fn memory(&self) -> Option<Access> {
        let (path, space) = match self.op.class() {
            Class::ScalarAlu | Class::ScalarControl | Class::VectorAlu | Class::Packed => return None,
            Class::ScalarLoad => (Path::Scalar, Some(Space::Device)),
            Class::Lds => (Path::Lds, Some(Space::Lds)),
            Class::Buffer | Class::Global | Class::Scratch => (Path::Vector, Some(Space::Device)),
            Class::Flat => (Path::Flat, Some(Space::Either)),
        };
        let has_result = !matches!(self.dst[0], Arg::NONE);
        let (reads, writes, returns) = match self.op {
            DsPermuteB32 | DsBpermuteB32 | DsSwizzleB32 => (None, None, true),
            op if op.update().is_some() => (space, space, has_result),
            _ if has_result => (space, None, true),
            // Cache control counts as a store.
            op if op.dst_types()[0] == Type::None => (None, space, false),
            _ => (space, Some(Space::Lds), true),
        };
        Some(Access { path, reads, writes, returns })
    }

    /// Whether it is a load that writes LDS in place of registers.
    #[inline]
    pub fn loads_to_lds(&self) -> bool {
        matches!(self.dst[0], Arg::NONE)
            && self.memory().is_some_and(|access| access.returns && access.writes == Some(Space::Lds))
    }

    /// The special registers that it reads and does not name. Whatever touches LDS reads M0, which holds the end of LDS
    /// on gfx8, and the address of a load straight into LDS.
    #[inline]
    pub fn implied_reads(&self) -> &'static [Arg] {
        match self.op {
            VDivFmasF32 | VDivFmasF64 => &[Arg::EXEC, Arg::VCC],
            _ if self.is_vector_alu() => &[Arg::EXEC],
            SAddcU32 | SSubbU32 | SCselectB32 | SCselectB64 | SCmovB32 | SCmovB64 | SCmovkI32 => &[Arg::SCC],
            SCbranchScc0 | SCbranchScc1 => &[Arg::SCC],
            SCbranchVccz | SCbranchVccnz => &[Arg::VCC],
            SCbranchExecz | SCbranchExecnz => &[Arg::EXEC],
            _ if self.saves_exec() => &[Arg::EXEC],
            _ => match self.memory() {
                Some(access) if access.touches_lds() => &[Arg::EXEC, Arg::Fixed(Operand::M0)],
                Some(access) if access.path != Path::Scalar => &[Arg::EXEC],
                _ => &[],
            },
        }
    }

    /// Scalar arithmetic that is not listed as keeping SCC is taken to change it, which is the safe mistake.
    #[inline(always)]
    fn implied_writes(&self) -> &'static [Arg] {
        if self.op.class() != Class::ScalarAlu {
            return if self.op.writes_exec() && self.dst[0] != Arg::EXEC { &[Arg::EXEC] } else { &[] };
        }
        match self.op {
            SMovB32 | SMovB64 | SMovkI32 | SCmovB32 | SCmovB64 | SCmovkI32 | SCselectB32 | SCselectB64 => &[],
            SMulI32 | SMulkI32 | SMulHiU32 | SMulHiI32 | SClzI32U32 => &[],
            _ if self.saves_exec() => &[Arg::SCC, Arg::EXEC],
            _ => &[Arg::SCC],
        }
    }

    #[inline]
    fn saves_exec(&self) -> bool {
        matches!(self.op, SAndSaveexecB32 | SOrSaveexecB32 | SXorSaveexecB32 | SAndNot1SaveexecB32)
            || matches!(self.op, SAndSaveexecB64 | SOrSaveexecB64 | SXorSaveexecB64 | SAndNot1SaveexecB64)
    }
}

impl Node {
    /// The instruction whose effects the node has. A branch's comes without its distance.
    #[inline]
    pub fn instr(&self) -> Option<Instr> {
        match *self {
            Self::Instr(instr) => Some(instr),
            Self::Branch(op, _) => Some(Instr::control(op, 0)),
            Self::Label(_) | Self::Barrier | Self::Await(_) | Self::Drain => None,
        }
    }
}

/// A plain loop, since the passes spend much of their time here and a chain of iterators is not unrolled.
#[inline(always)]
fn visit_registers(args: &[Arg], visit: &mut impl FnMut(Reg)) {
    for arg in args {
        if let Arg::Reg(reg) = *arg {
            visit(reg);
        }
    }
}
