//! Assigns physical registers, without spilling.
//!
//! A tuple's live range goes from its first mention to its last, and to the end of any loop that it enters live. The
//! inputs are pinned where the hardware puts them. The vector tuples that are live at peak pressure are pinned next,
//! packed bank by bank with no holes, since they decide the kernel's size. A linear scan fits the rest into the lowest gaps.
//!
//! Both ends of a range are inclusive, so an instruction's result never shares a register with another tuple that it reads.

use std::cmp::Reverse;

use taut_isa::{Agprs, Target};

use super::assignment::Assignment;
use super::register_set::{FILE_SIZE, FIRST_AGPR, FIRST_SGPR, RegisterSet, Span};
use crate::ir::{Builder, File, Node, Program, Tuple};
use crate::kernel::Unfit;

/// The most of a SIMD's file that each wave can have, if a workgroup of this size is to fit the four that it runs on.
fn share_of_file(target: &Target, threads: u32) -> u16 {
    let waves_per_simd = threads.div_ceil(4 * target.wave_size().lanes()) as u16;
    let granule = target.vgprs_per_simd / 64;
    target.vgprs_per_simd / waves_per_simd / granule * granule
}

/// The most accumulation registers that a kernel can have.
pub fn agpr_limit(target: &Target, threads: u32) -> u16 {
    share_of_file(target, threads).min(FILE_SIZE)
}

/// The most vector registers that a kernel can have beside `agprs` accumulation registers.
pub fn vgpr_limit(target: &Target, threads: u32, agprs: u16) -> u16 {
    let taken = if target.caps.agprs == Agprs::Unified { agprs.next_multiple_of(4) } else { 0 };
    share_of_file(target, threads).saturating_sub(taken).min(FILE_SIZE)
}

/// The nodes, first to last, during which a tuple holds its registers.
#[derive(Clone, Copy)]
struct LiveRange {
    index: u32,
    tuple: Tuple,
    first: u32,
    last: u32,
}

/// In place of the index of a tuple or of a node.
const NONE: u32 = u32::MAX;

pub fn assign(program: &Program) -> Result<Assignment, Unfit> {
    let (target, threads) = (program.target, program.threads);
    let ranges = live_ranges(program);
    // The accumulators are all live together.
    let agprs = ranges
        .iter()
        .filter(|range| range.tuple.file == File::Accumulator)
        .map(|range| u16::from(range.tuple.len))
        .sum();
    let (vgpr_limit, agpr_limit) = (vgpr_limit(target, threads, agprs), agpr_limit(target, threads));
    let (peak, pressure) = peak_pressure(&ranges, program.nodes.len());
    let place = |range: &LiveRange, taken: &RegisterSet| {
        let len = u16::from(range.tuple.len);
        let (resource, from, available, align) = match range.tuple.file {
            File::Vector => ("vector registers", 0, vgpr_limit, len.min(2)),
            File::Accumulator => ("accumulation registers", FIRST_AGPR, agpr_limit, len.min(2)),
            File::Scalar => {
                ("scalar registers", FIRST_SGPR, target.caps.addressable_sgprs, len.next_power_of_two().min(4))
            }
        };
        let (lowest, stride) = range.tuple.bank.map_or((from, align), |bank| (bank.into(), Builder::BANKS as u16));
        let input = range.tuple.input_at.map(|at| Span { start: from + u16::from(at), len });
        input.or_else(|| taken.first_gap(lowest, from + available, len, stride)).ok_or_else(|| {
            let at_peak = if range.tuple.file == File::Vector { pressure } else { 0 };
            Unfit::Resource { resource, needed: at_peak.max(u32::from(available) + 1), available: available.into() }
        })
    };

    let at_peak = |range: &LiveRange| range.tuple.file == File::Vector && (range.first..=range.last).contains(&peak);
    let mut to_pin: Vec<_> = ranges.iter().filter(|range| range.tuple.input_at.is_some() || at_peak(range)).collect();
    // The thread's id takes register 0, so bank 1 comes first.
    let bank_order = |range: &LiveRange| {
        range.tuple.bank.map_or(Builder::BANKS, |bank| u32::from(bank.wrapping_sub(1)) % Builder::BANKS)
    };
    to_pin.sort_by_key(|range| (range.tuple.input_at.is_none(), bank_order(range), Reverse(range.tuple.len)));
    // A tuple that has no registers yet has an empty span.
    let mut spans = vec![Span { start: 0, len: 0 }; program.tuples.len()];
    let (mut pinned, mut taken) = (Vec::new(), RegisterSet::default());
    for range in to_pin {
        let span = place(range, &taken)?;
        taken.insert(span);
        pinned.push((range.first, span));
        spans[range.index as usize] = span;
    }
    pinned.sort_by_key(|&(first, _)| first);

    // The ranges that end at one node form a list.
    let (mut first_to_end, mut next_to_end) = (vec![NONE; program.nodes.len() + 1], vec![NONE; spans.len()]);
    let (mut busy, mut upcoming, mut now) = (RegisterSet::default(), &pinned[..], 0);
    for range in &ranges {
        for &(mut ended) in &first_to_end[now..range.first as usize] {
            while ended != NONE {
                busy.remove(spans[ended as usize]);
                ended = next_to_end[ended as usize];
            }
        }
        now = range.first as usize;
        while upcoming.first().is_some_and(|&(first, _)| first < range.first) {
            upcoming = &upcoming[1..];
        }
        let (index, span) = (range.index as usize, &mut spans[range.index as usize]);
        if span.len == 0 {
            let mut meeting = upcoming.iter().take_while(|&&(first, _)| first <= range.last).peekable();
            *span = match meeting.peek() {
                None => place(range, &busy)?,
                Some(_) => {
                    let mut taken = busy;
                    meeting.for_each(|&(_, span)| taken.insert(span));
                    place(range, &taken)?
                }
            };
        }
        busy.insert(*span);
        next_to_end[index] = std::mem::replace(&mut first_to_end[range.last as usize], range.index);
    }

    let mut used = [1, 0, 0];
    for span in &spans {
        let file = &mut used[usize::from(span.start / FILE_SIZE)];
        *file = (*file).max(span.start % FILE_SIZE + span.len);
    }
    let [vgprs, agprs, sgprs] = used;
    Ok(Assignment { starts: spans.iter().map(|span| span.start).collect(), vgprs, agprs, sgprs })
}

/// The live ranges of the tuples that are mentioned, in order of their starts and then of their indices.
fn live_ranges(program: &Program) -> Vec<LiveRange> {
    let (mut ranges, mut lasts) = (Vec::with_capacity(program.tuples.len()), vec![NONE; program.tuples.len()]);
    let mut labels = vec![None; program.labels];
    for (at, node) in (0..).zip(&program.nodes) {
        match node {
            Node::Instr(instr) => instr.each_register(
                #[inline(always)]
                |reg| {
                    if std::mem::replace(&mut lasts[reg.tuple as usize], at + u32::from(instr.dual)) == NONE {
                        begin(&mut ranges, reg.tuple, program.tuples[reg.tuple as usize], at);
                    }
                },
            ),
            Node::Label(label) => labels[label.0] = Some(at),
            Node::Branch(_, label) => {
                let Some(loop_start) = labels[label.0] else { continue };
                for range in ranges.iter().take_while(|range| range.first <= loop_start) {
                    let last = &mut lasts[range.index as usize];
                    *last = if *last >= loop_start { at } else { *last };
                }
            }
            Node::Barrier | Node::Await(_) | Node::Drain => {}
        }
    }
    ranges.iter_mut().for_each(|range| range.last = lasts[range.index as usize]);
    ranges
}

/// Adds the range of a tuple that is first mentioned `at` a node. Its place is nearly always the last.
#[inline(never)]
fn begin(ranges: &mut Vec<LiveRange>, index: u32, tuple: Tuple, at: u32) {
    let first = if tuple.input_at.is_some() { 0 } else { at };
    let later = ranges.iter().rev().take_while(|other| (other.first, other.index) > (first, index)).count();
    ranges.insert(ranges.len() - later, LiveRange { index, tuple, first, last: at });
}

/// The first node at which the most vector registers are live, and how many.
fn peak_pressure(ranges: &[LiveRange], nodes: usize) -> (u32, u32) {
    let mut changes = vec![0i32; nodes + 1];
    for range in ranges.iter().filter(|range| range.tuple.file == File::Vector) {
        changes[range.first as usize] += i32::from(range.tuple.len);
        changes[range.last as usize + 1] -= i32::from(range.tuple.len);
    }
    let (mut live, mut peak) = (0, (0, 0));
    for (at, change) in (0..).zip(changes) {
        live += change;
        if live.cast_unsigned() > peak.1 {
            peak = (at, live.cast_unsigned());
        }
    }
    peak
}
