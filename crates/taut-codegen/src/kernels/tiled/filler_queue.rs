//! Spreads the instructions of a step's pipeline stages among its MFMAs.
//!
//! A wave issues in order, and an MFMA has a pipe of its own: the few instructions behind it are free, and a longer run
//! leaves the pipe idle. An access also waits until [its pipe](super::pace) is free.
//!
//! A stage is safe at any time from when it is due to the end of that slice, if the order is kept.

use std::collections::VecDeque;

use super::pace::Pace;
use super::plan::Plan;
use crate::ir::{Arg, Builder, Node, Path};

/// The shortest MFMA that we use lasts four issue slots.
const FREE_SLOTS: usize = 3;

pub struct FillerQueue<'b> {
    b: &'b Builder,
    /// The math instructions by which a stage may be late. With more, a read would not arrive in time.
    slack: usize,
    pace: Option<Pace>,
    /// The cycles of the step at which LDS, and the pipe to memory, are free again.
    free_at: [u32; 2],
    /// Each node, and the time by which it must be written.
    waiting: VecDeque<(usize, Node)>,
}

impl<'b> FillerQueue<'b> {
    pub fn new(b: &'b Builder, plan: &Plan) -> Self {
        let pace = Pace::of(plan);
        Self { b, slack: pace.map_or(0, |_| plan.products.len() / 3), pace, free_at: [0; 2], waiting: VecDeque::new() }
    }

    /// Takes what `stage` generates.
    pub fn add(&mut self, time: usize, stage: impl FnOnce()) {
        if self.slack == 0 {
            return stage();
        }
        let nodes = self.b.record(stage);
        // Math must not run under a stage's mask.
        let is_masked = nodes.iter().any(|node| matches!(node, Node::Instr(instr) if instr.dst[0] == Arg::EXEC));
        self.waiting.extend(nodes.into_iter().map(|node| (time + self.slack, node)));
        if is_masked {
            self.finish();
        }
    }

    /// Writes what goes before the math instruction of this time.
    #[inline]
    pub fn advance_to(&mut self, time: usize) {
        let Some(pace) = self.pace.filter(|_| !self.waiting.is_empty()) else { return };
        let overdue = self.waiting.iter().take_while(|&&(deadline, _)| deadline <= time).count();
        let (now, mut count) = (time as u32 * pace.math_cycles, 0);
        for (_, node) in self.waiting.iter().take(overdue.max(FREE_SLOTS)) {
            if let Node::Instr(instr) = node
                && let Some((path, cycles)) = pace.cost(instr)
            {
                let free_at = &mut self.free_at[usize::from(path != Path::Lds)];
                if count >= overdue && *free_at >= now + pace.math_cycles {
                    break;
                }
                *free_at = now.max(*free_at) + cycles;
            }
            count += 1;
        }
        self.write(count);
    }

    pub fn finish(&mut self) {
        self.write(self.waiting.len());
    }

    fn write(&mut self, count: usize) {
        self.waiting.drain(..count).for_each(|(_, node)| self.b.push(node));
    }
}
