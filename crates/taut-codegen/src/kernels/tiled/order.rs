//! The order in which workgroups take their tiles and walk along K. It decides what they share, and which memory
//! channels they meet in.

use taut_isa::{Generation, Op, Operand, Target};

use crate::ir::{Arg, Value};

/// The widest band of the workgroup mapping. A grid has at most 2^27 workgroups along x, and a band's must be countable
/// in 32 bits.
const WIDEST_BAND: u32 = 32;

/// The columns of the band in which the workgroups that share an L2 cover about a square of D, and so read the least.
pub fn band_width([m, n]: [u32; 2], target: &Target) -> u32 {
    const WORKGROUPS_PER_UNIT: u32 = 2;
    let units = u32::from(target.compute_units) / Dies::of(target).map_or(1, |dies| dies.count);
    (units * WORKGROUPS_PER_UNIT * m / n).isqrt().max(2).next_power_of_two().min(WIDEST_BAND)
}

/// The band of a launch whose caller has `wanted` one. A mapping above 1 is the caller's choice.
pub fn chosen_band(wanted: Value<'_>, usual: u32) -> Value<'_> {
    let band = wanted.builder().select(wanted.above(1), wanted, usual);
    wanted.builder().mark_last();
    band.min(WIDEST_BAND)
}

/// An instruction that [`chosen_band`] or [`in_bands`] has marked, with another width.
pub fn with_band_width(word: u32, width: u32, target: &Target) -> u32 {
    let (mut inst, mut words) = (taut_isa::decode(&[word], target).expect("it was encoded").inst, Vec::new());
    inst.src[1] = Operand::constant(match inst.op {
        Op::SCselectB32 => width,
        Op::SMinU32 => width.ilog2(),
        other => unreachable!("{other:?} holds no band's width"),
    });
    taut_isa::encode(&inst, target, &mut words).expect("every width is an inline constant");
    words[0]
}

/// The workgroup mapping: Tensile's WorkGroupMapping, or CUTLASS's swizzle.
///
/// Workgroups start in order of x, so those that run together would cover one column of tiles and share only B. This
/// deals them out across a band of columns instead, row by row, so that they share A as well.
///
/// A band is the widest aligned power of two, up to `widest`, that the grid holds whole. So nothing is divided.
pub fn in_bands<'b>([x, y]: [Value<'b>; 2], [rows, columns]: [Value<'b>; 2], widest: Value<'b>) -> [Value<'b>; 2] {
    let most_bits = widest.ilog2();
    let bits = (y ^ columns).ilog2().min(most_bits);
    if Arg::from(widest).constant().is_some() {
        bits.builder().mark_last();
    }
    let first_column = y >> bits << bits;
    let turn = (y - first_column) * rows + x;
    let row = turn >> bits;
    [row, first_column + (turn - (row << bits))]
}

/// The mapping of workgroups to dies: Tensile's WorkGroupMappingXCC.
///
/// Dies take workgroups in turn, so neighbouring tiles would never share an L2. This gives each die a run of neighbours
/// instead. The runs are short, so that all dies still work near one another and share the Infinity Cache. On a GPU with
/// another number of dies it is only another order.
#[derive(Clone, Copy, Debug)]
pub struct Dies {
    pub count: u32,
    pub run: u32,
}

impl Dies {
    pub fn of(target: &Target) -> Option<Self> {
        matches!(target.generation, Generation::Cdna3 | Generation::Cdna4).then_some(Self { count: 8, run: 64 })
    }

    /// The workgroup whose work the `nth` of `all` does. The last runs share what is left as evenly as they can.
    pub fn exchange<'b>(self, nth: Value<'b>, all: Value<'b>) -> Value<'b> {
        let first = nth.round_down(self.count * self.run);
        let (dealt, die) = ((all - first).min(self.count * self.run), nth % self.count);
        first + die * (dealt / self.count) + die.min(dealt % self.count) + (nth - first) / self.count
    }

    /// The same for a place in a grid. Workgroups are counted through a few batches only, which keeps to 32 bits.
    ///
    /// Given the length of K, it leaves alone a launch that reads too little to make up for the divisions. A K of zero
    /// counts as the longest, which lets a check reach the mapping cheaply.
    pub fn exchange_place<'b>(
        self,
        place: [Value<'b>; 3],
        [down, across, batches]: [Value<'b>; 3],
        k: Option<Value<'b>>,
    ) -> [Value<'b>; 3] {
        /// The workgroups times their K. Each factor is capped, so that they stay within 32 bits.
        const LEAST_WORK: u32 = 1 << 17;
        const CAP: u32 = 1 << 15;
        let (b, each, together) = (down.builder(), down * across, self.count * self.run);
        let place @ [x, y, z] = place.map(Value::variable);
        let work = k.map(|k| ((each - 1).min(CAP) * batches.min(CAP)).min(CAP) * (k - 1).min(CAP));
        b.when(work.map_or(each.is_not_zero(), |work| work.at_least(LEAST_WORK)), || {
            let counted = b.select(each.below(u32::MAX / together), together, 1);
            let earlier = z & (counted - 1);
            let first = z - earlier;
            let nth = self.exchange(x + down * y + each * earlier, each * (batches - first).min(counted));
            let [row, column, later] = nth.place_in([down, across]).map(Value::uniform);
            x.set(row);
            y.set(column);
            z.set(first + later);
        });
        place
    }
}

/// Where workgroups start their walks along K: Tensile's StaggerU. Each tile along the longer side of the grid, and
/// each product of a batch, starts at the next place.
#[derive(Clone, Copy, Debug)]
pub struct Stagger {
    /// It is for K-major rows that lie a multiple of this apart, which meet in a few memory channels.
    pub clashing_bytes: u32,
    /// The number of starts, and the distance between them.
    pub places: u32,
    pub place_bytes: u32,
}

impl Stagger {
    /// From CDNA3 on a hash spreads any stride over the channels, and AMD's tuning seldom staggers.
    pub fn of(target: &Target) -> Option<Self> {
        use Generation::*;
        match target.generation {
            Gcn3 | Vega | Vega20 | Rdna1 | Rdna2 | Rdna3 | Rdna4 => Some(1024),
            Cdna1 | Cdna2 => Some(2048),
            Cdna3 | Cdna4 => None,
        }
        .map(|clashing_bytes| Self { clashing_bytes, places: 16, place_bytes: 256 })
    }
}
