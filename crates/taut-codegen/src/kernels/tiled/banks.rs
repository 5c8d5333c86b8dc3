//! Pads a layout so that the lanes that LDS serves in one cycle find their data in different banks.
//!
//! Paddings are tried from the smallest, on the first such lanes of a read and of a write. The other lanes and accesses
//! repeat their pattern, shifted.

use taut_gemm::Side;
use taut_isa::{Generation, Target};

use super::lane_coords::LaneCoords;
use super::layout::{CELL_BYTES, Layout, Padding};
use super::plan::Plan;

const MOST_BANKS: usize = 64;

/// Sets of lanes that a 128-bit read serves together, each as the first lane of every four. "Empirical LDS Measurements"
/// has them for gfx942, gfx950, gfx1100 and gfx1201. Earlier CDNA is taken for gfx942, and code for the rest suits both
/// kinds of neighbour.
fn wide_readers(target: &Target) -> &'static [&'static [u32]] {
    use Generation::*;
    match target.generation {
        Gcn3 | Vega | Vega20 => &[&[0, 4], &[0, 20], &[4, 16]],
        Cdna1 | Cdna2 | Cdna3 => &[&[0, 20], &[4, 16]],
        Cdna4 => &[&[0, 12, 20, 24], &[4, 8, 16, 28]],
        Rdna1 | Rdna2 | Rdna3 => &[&[0, 4], &[0, 20]],
        Rdna4 => &[&[0, 4]],
    }
}

/// The row and k that each of some lanes accesses in one cycle.
struct Phase {
    elements: Vec<[u32; 2]>,
    bytes: u32,
}

impl Phase {
    /// The lanes that find their banks taken by another address, counted up to `most`.
    fn clashes(&self, layout: &Layout, all_banks_bytes: u32, most: usize) -> usize {
        let mut holders = [None; MOST_BANKS];
        let clashes = |&&[row, k]: &&[u32; 2]| {
            let unit = layout.offset(row, k) >> self.bytes.ilog2();
            *holders[(unit & (all_banks_bytes / self.bytes - 1)) as usize].get_or_insert(unit) != unit
        };
        self.elements.iter().filter(clashes).take(most).count()
    }
}

/// The layout with the least padding that leaves the fewest conflicts.
pub fn spread(layout: Layout, plan: &Plan, side: Side) -> Layout {
    let all_banks_bytes = 4 * u32::from(plan.target.caps.lds_banks);
    let phases = phases(&layout, plan, side, all_banks_bytes);
    let cells = 0..all_banks_bytes / CELL_BYTES;
    // A read for an MFMA serves lanes of two planes together, which must start in the same bank.
    let planes = layout.planes_per_vector().max(if plan.math.is_mfma() && layout.is_k_major { 2 } else { 1 });
    // With any other local split, a thread's first k and its slice's could carry into the next group.
    let groups = [1, planes].into_iter().take(if plan.local_split.is_power_of_two() && planes > 1 { 2 } else { 1 });
    let strip_cells = if layout.has_strips() { cells.clone() } else { 0..1 };
    let mut candidates = Vec::new();
    for (group_planes, strip_cells) in groups.flat_map(|planes| strip_cells.clone().map(move |cells| (planes, cells))) {
        candidates.extend(cells.clone().map(|group_cells| Padding { strip_cells, group_planes, group_cells }));
    }
    candidates.sort_by_cached_key(|&padding| layout.padded(padding).bytes());

    let mut best = (usize::MAX, layout);
    for candidate in candidates.into_iter().map(|padding| layout.padded(padding)) {
        let clashes =
            phases.iter().fold(0, |sum, phase| sum + phase.clashes(&candidate, all_banks_bytes, best.0 - sum));
        if clashes == 0 {
            return candidate;
        } else if clashes < best.0 {
            best = (clashes, candidate);
        }
    }
    best.1
}

fn phases(layout: &Layout, plan: &Plan, side: Side, all_banks_bytes: u32) -> Vec<Phase> {
    let read_bytes = (plan.fragments_per_tuple(side) * layout.chunk_bytes).max(4);
    let write_bytes = layout.write_bytes().max(4);
    let read = |lane| {
        let coords = LaneCoords::of(lane, plan);
        [coords.reads[side], coords.first_k[side]]
    };
    let write = |lane| {
        let (along, line) = layout.block_start(lane);
        if layout.is_k_major { [line, along] } else { [along, line] }
    };
    let writers = (all_banks_bytes / write_bytes).min(layout.blocks());
    let mut phases = vec![Phase { elements: (0..writers).map(write).collect(), bytes: write_bytes }];
    if read_bytes == CELL_BYTES {
        let lanes = |firsts: &&[u32]| firsts.iter().flat_map(|&first| first..first + 4).map(read).collect();
        let phase = |firsts| Phase { elements: lanes(firsts), bytes: read_bytes };
        phases.extend(wide_readers(plan.target).iter().map(phase));
    } else {
        phases.push(Phase { elements: (0..all_banks_bytes / read_bytes).map(read).collect(), bytes: read_bytes });
    }
    phases
}
