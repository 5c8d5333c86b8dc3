//! A register that a load will write may be neither read nor written until a wait covers that load.
//!
//! Operations are numbered as they join a queue. A wait for N on a queue that returns in order covers all but the last
//! N. Where results return in any order, only a wait for 0 covers anything. The rules are those of LLVM's
//! `SIInsertWaitcnts`, except that a pending scalar load does not spoil a partial wait for LDS: however the shared
//! counter is made up, no more than N of the LDS operations are left. Before gfx10, stores queue with loads.

use taut_isa::{Class, Family, Inst, Op, Operand};

use crate::access::LDS_APERTURE;
use crate::action::Action;
use crate::counters::Counts;
use crate::fault::{Point, Violation};
use crate::program::Step;
use crate::register_set::RegisterSet;
use crate::wave::{Wave, enabled_lanes};
use crate::{Cause, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    Load,
    Lds,
    Scalar,
}

const QUEUES: usize = 3;

/// The loads that last named a register as their destination.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// The latest one's number in each queue, or 0.
    numbers: [u64; QUEUES],
    /// The latest one's address in each queue.
    addresses: [u64; QUEUES],
}

/// A register that is used too early, and the address of its load.
type Unwaited = (Register, u64);

#[derive(Clone)]
pub struct Waits {
    family: Family,
    issued: [u64; QUEUES],
    retired: [u64; QUEUES],
    pending: Vec<Pending>,
    /// The registers that may still be pending. It spares most instructions a look at `pending`.
    marked: RegisterSet,
}

impl Waits {
    pub fn new(family: Family) -> Self {
        let pending = vec![Pending::default(); Register::COUNT];
        Self { family, issued: [0; QUEUES], retired: [0; QUEUES], pending, marked: RegisterSet::default() }
    }

    pub fn loads_issued(&self) -> u64 {
        self.issued[Queue::Load as usize]
    }

    pub fn loads_retired(&self) -> u64 {
        self.retired[Queue::Load as usize]
    }

    /// The number of the latest LDS operation.
    pub fn lds_issued(&self) -> u64 {
        self.issued[Queue::Lds as usize]
    }

    /// The number of the latest LDS operation that is known to have finished.
    pub fn lds_retired(&self) -> u64 {
        self.retired[Queue::Lds as usize]
    }

    /// Everything in flight has finished.
    pub fn drain(&mut self) {
        self.retired = self.issued;
    }

    /// These registers need no wait for the LDS read that has just named them.
    pub fn forget(&mut self, registers: &[Register]) {
        registers.iter().for_each(|register| self.pending[register.index()].numbers[Queue::Lds as usize] = 0);
    }

    #[inline]
    pub fn observe(&mut self, wave: &Wave, step: &Step, here: Point) -> Result<(), Violation> {
        self.follow(wave, step).map_err(|(register, address)| {
            Violation::new(Cause::MissingWait { register }, Some(Point { address, ..here }))
        })
    }

    #[inline]
    fn follow(&mut self, wave: &Wave, step: &Step) -> Result<(), Unwaited> {
        for &register in &step.footprint.reads {
            self.require(register, None)?;
        }
        if matches!(step.action, Action::LaneWise(_) | Action::Matrix(_) | Action::Scalar) {
            return step.footprint.writes.iter().try_for_each(|&register| self.require(register, None));
        }
        let queues = if self.family < Family::Gfx10 { gcn_queues(wave, step) } else { rdna_queues(&step.inst) };
        let in_order = self.writes_in_order(queues);
        step.footprint.writes.iter().try_for_each(|&register| self.require(register, in_order))?;
        for &queue in queues {
            self.issued[queue as usize] += 1;
            for register in &step.footprint.writes {
                let pending = &mut self.pending[register.index()];
                pending.numbers[queue as usize] = self.issued[queue as usize];
                pending.addresses[queue as usize] = step.address;
                self.marked.set(*register, true);
            }
        }
        self.wait(&step.inst);
        Ok(())
    }

    #[inline]
    pub fn have_arrived(&mut self, registers: &RegisterSet) -> bool {
        let marked = self.marked;
        marked.all_shared(registers, |register| self.require_marked(register, None).is_ok())
    }

    /// The queue whose earlier operations will have written their registers before this one does. On gfx12 loads
    /// are still counted in order, but may write out of order.
    fn writes_in_order(&self, queues: &[Queue]) -> Option<Queue> {
        match queues {
            [Queue::Lds] => Some(Queue::Lds),
            [Queue::Load] if self.family < Family::Gfx12 => Some(Queue::Load),
            _ => None,
        }
    }

    #[inline(always)]
    fn require(&mut self, register: Register, exempt: Option<Queue>) -> Result<(), Unwaited> {
        if self.marked.contains(register) { self.require_marked(register, exempt) } else { Ok(()) }
    }

    /// An exempt queue's load is about to mark the register again.
    fn require_marked(&mut self, register: Register, exempt: Option<Queue>) -> Result<(), Unwaited> {
        let Pending { numbers, addresses } = &self.pending[register.index()];
        let is_exempt = |queue| exempt.is_some_and(|exempt| exempt as usize == queue);
        let unfinished = (0..QUEUES).find(|&queue| numbers[queue] > self.retired[queue] && !is_exempt(queue));
        self.marked.set(register, unfinished.is_some());
        unfinished.map_or(Ok(()), |queue| Err((register, addresses[queue])))
    }

    fn wait(&mut self, inst: &Inst) {
        let Some(Counts { loads, lds, scalar, .. }) = Counts::of(inst, self.family) else { return };
        for (queue, count) in [(Queue::Load, loads), (Queue::Lds, lds), (Queue::Scalar, scalar)] {
            if let Some(count) = count {
                self.leave(queue, count.into());
            }
        }
    }

    /// At most `count` operations of a queue are still outstanding.
    fn leave(&mut self, queue: Queue, count: u64) {
        if count == 0 || queue != Queue::Scalar {
            let retired = &mut self.retired[queue as usize];
            *retired = self.issued[queue as usize].saturating_sub(count).max(*retired);
        }
    }
}

/// Stores to device memory have a counter of their own, which no register depends on. A flat access counts as an LDS
/// operation too, and in order with them: AMD's compiled kernels use partial waits on both counters.
#[inline]
fn rdna_queues(inst: &Inst) -> &'static [Queue] {
    let returns_data = inst.dst[0] != Operand::None;
    match inst.op.class() {
        Class::ScalarLoad => &[Queue::Scalar],
        Class::Lds => &[Queue::Lds],
        Class::Flat if returns_data => &[Queue::Load, Queue::Lds],
        Class::Flat => &[Queue::Lds],
        Class::Buffer | Class::Global | Class::Scratch if returns_data || inst.op == Op::GlobalInv => &[Queue::Load],
        _ => &[],
    }
}

/// A cache invalidation is not counted, since a later wait may not rely on it.
#[inline]
fn gcn_queues(wave: &Wave, step: &Step) -> &'static [Queue] {
    match (&step.action, step.inst.op.class()) {
        (Action::Access(_), Class::ScalarLoad) => &[Queue::Scalar],
        (Action::Access(_), Class::Lds) => &[Queue::Lds],
        (Action::Access(_), Class::Flat) => gcn_flat_queues(wave, &step.inst),
        (Action::Access(_), _) => &[Queue::Load],
        // These use the LDS unit without touching its memory.
        (_, Class::Lds) => &[Queue::Lds],
        _ => &[],
    }
}

/// A flat access raises both counters, but is in order only with the queue of the memory that it reaches. gfx803 has
/// no other way to reach device memory by address, and LLVM then waits on that one counter alone.
fn gcn_flat_queues(wave: &Wave, inst: &Inst) -> &'static [Queue] {
    let Operand::Vgpr(address) = inst.src[0] else { return &[Queue::Load] };
    let (mut reaches_lds, mut reaches_memory) = (false, false);
    for half in 0..wave.halves() {
        let high_words = wave.row(Operand::Vgpr(address + 1), half);
        for lane in enabled_lanes(wave.exec_of(half)) {
            let is_lds = u64::from(high_words[lane]) << 32 == LDS_APERTURE;
            (reaches_lds, reaches_memory) = (reaches_lds || is_lds, reaches_memory || !is_lds);
        }
    }
    match (reaches_lds, reaches_memory) {
        (true, true) => &[Queue::Load, Queue::Lds],
        (true, false) => &[Queue::Lds],
        (false, _) => &[Queue::Load],
    }
}
