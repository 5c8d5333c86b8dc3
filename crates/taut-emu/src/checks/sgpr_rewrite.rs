//! gfx12: once a vector instruction has read either register of an SGPR pair, a later write to the pair may not be
//! seen by the next read unless `s_wait_alu` comes between. The rules are those of LLVM's `AMDGPUWaitSGPRHazards`.

use taut_isa::{Class, Op};

use crate::program::Step;
use crate::{Erratum, Register};

// Fields of `s_wait_alu`. Each waits when it is zero.
const SA_SDST: i32 = 0x0001;
const VA_VCC: i32 = 0x0002;
const VA_SDST: i32 = 0x0e00;

const VCC: u128 = 0b11 << Register::SGPRS;
const EVEN: u128 = u128::MAX / 3;

/// Each set has a bit for every SGPR and each half of VCC.
#[derive(Clone, Default)]
pub struct SgprRewrite {
    read_by_vector: u128,
    written_by_scalar: u128,
    written_by_vector: u128,
}

fn bit(register: Register) -> u128 {
    if register.sgpr().is_some() || register.is_vcc() { 1 << register.index() } else { 0 }
}

fn set(registers: &[Register]) -> u128 {
    registers.iter().fold(0, |set, &register| set | bit(register))
}

impl SgprRewrite {
    pub fn observe(&mut self, step: &Step) -> Result<(), Erratum> {
        match step.inst.op.class() {
            Class::ScalarControl if step.inst.op == Op::SWaitcntDepctr => self.wait(step.inst.imm),
            Class::ScalarAlu | Class::ScalarControl => self.scalar(step)?,
            Class::VectorAlu | Class::Packed => self.vector(step)?,
            // These wait for all writes to SGPRs by themselves.
            Class::ScalarLoad | Class::Buffer => self.wait(0),
            Class::Lds | Class::Global | Class::Flat | Class::Scratch => {}
        }
        Ok(())
    }

    fn wait(&mut self, fields: i32) {
        let kept = |field: i32, registers: u128| if fields & field == 0 { !registers } else { !0 };
        self.written_by_scalar &= kept(SA_SDST, !0);
        self.written_by_vector &= kept(VA_VCC, VCC) & kept(VA_SDST, !VCC);
    }

    fn scalar(&mut self, step: &Step) -> Result<(), Erratum> {
        // The scalar unit waits for the vector unit's writes before it reads.
        let reads = set(&step.footprint.reads);
        for kind in [VCC, !VCC].into_iter().filter(|kind| reads & kind != 0) {
            self.written_by_vector &= !kind;
        }
        require_settled(step, self.written_by_scalar, "sa_sdst")?;
        let writes = self.risky_writes(step);
        self.written_by_scalar |= writes;
        self.written_by_vector &= !(writes & VCC);
        Ok(())
    }

    fn vector(&mut self, step: &Step) -> Result<(), Erratum> {
        let reads = set(&step.footprint.reads);
        if reads != 0 {
            require_settled(step, self.written_by_scalar, "sa_sdst")?;
            require_settled(step, self.written_by_vector & VCC, "va_vcc")?;
            require_settled(step, self.written_by_vector, "va_sdst")?;
            self.read_by_vector |= reads | (reads & EVEN) << 1 | (reads >> 1 & EVEN);
        }
        let writes = self.risky_writes(step);
        self.written_by_vector |= writes;
        self.written_by_scalar &= !(writes & VCC);
        Ok(())
    }

    fn risky_writes(&self, step: &Step) -> u128 {
        set(&step.footprint.writes) & self.read_by_vector
    }
}

fn require_settled(step: &Step, unsettled: u128, counter: &'static str) -> Result<(), Erratum> {
    match step.footprint.reads.iter().find(|&&register| bit(register) & unsettled != 0) {
        Some(&register) => Err(Erratum::SgprRewrite { register, counter }),
        None => Ok(()),
    }
}
