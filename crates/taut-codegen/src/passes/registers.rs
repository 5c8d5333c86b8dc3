//! Assigns physical registers, without spilling.
//!
//! A tuple lives from its first mention to its last, and to the end of any loop that it enters alive. The inputs are
//! pinned where the hardware puts them. The vector tuples that are alive where pressure peaks are pinned next, packed
//! bank by bank with no holes, since they decide the kernel's size. A linear scan fits the rest into the lowest gaps.
//!
//! Both ends of a life are inclusive, so an instruction's result never shares a register with another tuple that it reads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use taut_isa::{Family, Feature, Operand, Target};

use super::register_set::{FIRST_AGPR, FIRST_SGPR, RegisterSet, Span};
use crate::Unfit;
use crate::ir::{Arg, Builder, File, Node, Program, Reg, Tuple, lanes};

/// The registers of one kind that an instruction can name.
const NAMES: u16 = 256;

/// The most of a SIMD's file that each wave can have, if a workgroup of this size is to fit the four that it runs on.
fn share_of_file(target: &Target, threads: u32) -> u16 {
    let waves_per_simd = threads.div_ceil(4 * lanes(target)) as u16;
    let granule = target.vgprs_per_simd / 64;
    target.vgprs_per_simd / waves_per_simd / granule * granule
}

pub fn agpr_limit(target: &Target, threads: u32) -> u16 {
    share_of_file(target, threads).min(NAMES)
}

/// From CDNA2 on, accumulation registers come out of the same file, and start at a multiple of four.
pub fn vgpr_limit(target: &Target, threads: u32, agprs: u16) -> u16 {
    let taken = if target.has(Feature::Cdna2) { agprs.next_multiple_of(4) } else { 0 };
    share_of_file(target, threads).saturating_sub(taken).min(NAMES)
}

fn sgpr_limit(target: &Target) -> u16 {
    if target.family < Family::Gfx10 { 102 } else { 106 }
}

pub struct Assignment {
    /// Each tuple's first register.
    starts: Vec<u16>,
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
}

impl Assignment {
    /// The registers behind an operand, VCC included.
    pub fn span(&self, arg: Arg) -> Option<Span> {
        match arg {
            Arg::Reg(reg) => Some(self.span_of(reg)),
            Arg::Fixed(Operand::VccLo) => Some(Span::VCC),
            Arg::Fixed(_) => None,
        }
    }

    pub fn span_of(&self, reg: Reg) -> Span {
        Span { start: self.starts[reg.tuple as usize] + u16::from(reg.offset), len: reg.len.into() }
    }

    pub fn operand(&self, arg: Arg) -> Operand {
        match arg {
            Arg::Reg(reg) => match (reg.file, self.span_of(reg).start) {
                (File::Vector, start) => Operand::Vgpr(start as u8),
                (File::Accumulator, start) => Operand::Agpr((start - FIRST_AGPR) as u8),
                (File::Scalar, start) => Operand::Sgpr((start - FIRST_SGPR) as u8),
            },
            Arg::Fixed(operand) => operand,
        }
    }
}

/// The nodes, first to last, during which a tuple holds its registers.
#[derive(Clone, Copy)]
struct Life {
    index: usize,
    tuple: Tuple,
    first: usize,
    last: usize,
}

pub fn assign(program: &Program, target: &Target, threads: u32) -> Result<Assignment, Unfit> {
    let lives = lives(program);
    // Accumulation registers hold sums, which are all alive together.
    let agprs =
        lives.iter().filter(|life| life.tuple.file == File::Accumulator).map(|life| u16::from(life.tuple.len)).sum();
    let (vgpr_limit, agpr_limit) = (vgpr_limit(target, threads, agprs), agpr_limit(target, threads));
    let (peak, pressure) = peak_pressure(&lives, program.nodes.len());
    let place = |life: &Life, taken: &RegisterSet| {
        let len = u16::from(life.tuple.len);
        let (resource, from, available, align) = match life.tuple.file {
            File::Vector => ("vector registers", 0, vgpr_limit, len.min(2)),
            File::Accumulator => ("accumulation registers", FIRST_AGPR, agpr_limit, len.min(2)),
            File::Scalar => ("scalar registers", FIRST_SGPR, sgpr_limit(target), len.next_power_of_two().min(4)),
        };
        let (lowest, stride) = life.tuple.bank.map_or((from, align), |bank| (bank.into(), Builder::BANKS as u16));
        let input = life.tuple.input_at.map(|at| Span { start: from + u16::from(at), len });
        input.or_else(|| taken.first_gap(lowest, from + available, len, stride)).ok_or_else(|| {
            let at_peak = if life.tuple.file == File::Vector { pressure } else { 0 };
            Unfit::Resource { resource, needed: at_peak.max(u32::from(available) + 1), available: available.into() }
        })
    };

    let at_peak = |life: &Life| life.tuple.file == File::Vector && (life.first..=life.last).contains(&peak);
    let mut to_pin: Vec<_> = lives.iter().filter(|life| life.tuple.input_at.is_some() || at_peak(life)).collect();
    // The thread's id takes register 0, so bank 1 comes first.
    let bank_order =
        |life: &Life| life.tuple.bank.map_or(Builder::BANKS, |bank| u32::from(bank.wrapping_sub(1)) % Builder::BANKS);
    to_pin.sort_by_key(|life| (life.tuple.input_at.is_none(), bank_order(life), Reverse(life.tuple.len)));
    let mut spans = vec![None; program.tuples.len()];
    let (mut pinned, mut taken) = (Vec::new(), RegisterSet::default());
    for life in to_pin {
        let span = place(life, &taken)?;
        taken.insert(span);
        pinned.push((life.first, span));
        spans[life.index] = Some(span);
    }
    pinned.sort_by_key(|&(first, _)| first);

    let (mut busy, mut active) = (RegisterSet::default(), BinaryHeap::new());
    let mut upcoming = &pinned[..];
    for life in &lives {
        while let Some(&Reverse((_, start, len))) = active.peek().filter(|Reverse((last, _, _))| *last < life.first) {
            busy.remove(Span { start, len });
            active.pop();
        }
        let span = if let Some(span) = spans[life.index] {
            span
        } else {
            upcoming = &upcoming[upcoming.partition_point(|&(first, _)| first < life.first)..];
            let mut taken = busy;
            upcoming.iter().take_while(|&&(first, _)| first <= life.last).for_each(|&(_, span)| taken.insert(span));
            *spans[life.index].insert(place(life, &taken)?)
        };
        busy.insert(span);
        active.push(Reverse((life.last, span.start, span.len)));
    }

    let used = |first: u16| {
        let within = spans.iter().flatten().filter(|span| (first..first + NAMES).contains(&span.start));
        within.map(|span| span.start + span.len - first).max().unwrap_or(0)
    };
    let (vgprs, agprs, sgprs) = (used(0).max(1), used(FIRST_AGPR), used(FIRST_SGPR));
    Ok(Assignment { starts: spans.iter().map(|span| span.map_or(0, |span| span.start)).collect(), vgprs, agprs, sgprs })
}

/// The lives of the tuples that are mentioned, in order of birth.
fn lives(program: &Program) -> Vec<Life> {
    let unborn = |(index, &tuple)| Life { index, tuple, first: usize::MAX, last: 0 };
    let mut lives: Vec<_> = program.tuples.iter().enumerate().map(unborn).collect();
    let mut labels = vec![None; program.labels];
    for (at, node) in program.nodes.iter().enumerate() {
        match node {
            Node::Instr(instr) => {
                for arg in instr.args() {
                    let Arg::Reg(reg) = arg else { continue };
                    let life = &mut lives[reg.tuple as usize];
                    life.first = life.first.min(if life.tuple.input_at.is_some() { 0 } else { at });
                    life.last = at + usize::from(instr.dual);
                }
            }
            Node::Label(label) => labels[label.0] = Some(at),
            Node::Branch(_, label) => {
                let Some(loop_start) = labels[label.0] else { continue };
                let carried = lives.iter_mut().filter(|life| life.first <= loop_start && life.last >= loop_start);
                carried.for_each(|life| life.last = at);
            }
            Node::Barrier | Node::Await(_) | Node::Drain => {}
        }
    }
    lives.retain(|life| life.first != usize::MAX);
    lives.sort_by_key(|life| life.first);
    lives
}

/// The first node at which the most vector registers are alive, and how many.
fn peak_pressure(lives: &[Life], nodes: usize) -> (usize, u32) {
    let mut changes = vec![0i32; nodes + 1];
    for life in lives.iter().filter(|life| life.tuple.file == File::Vector) {
        changes[life.first] += i32::from(life.tuple.len);
        changes[life.last + 1] -= i32::from(life.tuple.len);
    }
    let pressures = changes.iter().scan(0, |alive, change| {
        *alive += change;
        Some(alive.cast_unsigned())
    });
    pressures.enumerate().min_by_key(|&(_, alive)| Reverse(alive)).unwrap_or_default()
}
