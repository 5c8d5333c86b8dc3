//! Work assignment: which tile, and which part of its K, a workgroup takes.

use taut_gemm::{Field, GridMap, Side, SplitK};

use super::axis::Axis;
use super::order::{self, Dies};
use super::plan::Plan;
use crate::ir::Value;
use crate::kernels::inputs::Inputs;

pub struct WorkAssignment<'b> {
    pub batch: Value<'b>,
    /// The tile's place among those along M and N, and how many there are.
    pub tile: [Value<'b>; 2],
    pub tiles: [Value<'b>; 2],
    /// The tile's first row and column, and how many of its rows and columns are inside D.
    pub corner: [Value<'b>; 2],
    pub inside: [Value<'b>; 2],
    /// How many workgroups split this tile's K, which of them it is, and the k that it takes.
    pub splits: Value<'b>,
    pub split: Value<'b>,
    pub first_k: Value<'b>,
    pub depth: Value<'b>,
}

impl<'b> WorkAssignment<'b> {
    /// The work of the workgroup at this place in the grid. `tuning` is a dynamic grid's [`Field::Tuning`].
    ///
    /// Along y the grid has all tiles of one split before those of the next, since only they read anything in common.
    pub fn find(inputs: &Inputs<'b>, plan: &Plan, place: [Value<'b>; 3], tuning: Option<Value<'b>>) -> Self {
        let (b, tiles @ [down, across]) = (inputs.b, Self::tiles(inputs, plan));
        let divide = |number: Value<'b>, by| <[_; 2]>::from(number.div_rem(by)).map(Value::uniform);
        // In a flat grid x runs through all of a product's workgroups.
        let is_flat = plan.split_k == SplitK::HostChosen;
        let splits = match tuning {
            Some(tuning) if plan.problem.features.can_split() || plan.split_k.is_joined() => tuning & 0xff,
            _ if is_flat => inputs.word(Field::Grid).div_rem(down * across).0.uniform(),
            _ => b.value(u32::from(plan.split_k.splits())),
        };
        let [x, y, batch] = match Dies::of(plan.target) {
            Some(dies) => {
                let k = (!is_flat).then(|| inputs.word(Field::K));
                dies.exchange_place(place, [down, across * splits, inputs.word(Field::Batch)], k)
            }
            None if is_flat => {
                let [y, x] = divide(place[0], down);
                [x, y, place[2]]
            }
            None => place,
        };

        let may_split = splits.above(1);
        let [column, split, first_k] = [y, b.value(0), b.value(0)].map(|start| b.variable_if(may_split, start));
        let depth = inputs.depth(plan.problem);
        let share = b.variable_if(may_split, depth);
        // Division by a variable is slow, and most launches do not split.
        b.when(may_split, || {
            let [quotient, remainder] = divide(y, across);
            split.set(quotient);
            column.set(remainder);
            let each = ((depth.saturating_sub(1) / plan.depth).div_rem(splits).0.uniform() + 1) * plan.depth;
            first_k.set((split * each).min(depth));
            share.set((depth - first_k).min(each));
        });

        let usual = band_width(plan);
        let band = tuning.map_or(b.value(usual), |tuning| order::chosen_band((tuning / 0x100) & 0xff, usual));
        let [row, column] = order::in_bands([x, column], tiles, band);
        Self { splits, split, first_k, ..Self::of_tile(inputs, plan, [row, column, batch], tiles, share) }
    }

    /// A piece of Stream-K's work: `depth` of K from `first_k` on, in the `nth` of the tiles of all batches.
    pub fn of_steps(
        inputs: &Inputs<'b>,
        plan: &Plan,
        nth: Value<'b>,
        [first_k, depth]: [Value<'b>; 2],
        [splits, split]: [Value<'b>; 2],
    ) -> Self {
        let tiles = Self::tiles(inputs, plan);
        let [row, column, batch] = nth.place_in(tiles).map(Value::uniform);
        let [x, y] = order::in_bands([row, column], tiles, inputs.b.value(band_width(plan)));
        let whole = Self::of_tile(inputs, plan, [x, y, batch], tiles, inputs.depth(plan.problem));
        let first_k = first_k.min(whole.depth);
        Self { splits, split, first_k, depth: (whole.depth - first_k).min(depth), ..whole }
    }

    /// The number of tiles along M and N.
    pub fn tiles(inputs: &Inputs<'b>, plan: &Plan) -> [Value<'b>; 2] {
        Side::BOTH.map(|side| match plan.grid {
            GridMap::Static => inputs.word([Field::TilesM, Field::TilesN][side]),
            GridMap::Dynamic => inputs.extent(side).div_ceil(plan.axes[side].extent()),
        })
    }

    /// The first `depth` of a tile's K.
    pub fn of_tile(
        inputs: &Inputs<'b>,
        plan: &Plan,
        [x, y, batch]: [Value<'b>; 3],
        tiles: [Value<'b>; 2],
        depth: Value<'b>,
    ) -> Self {
        let extents = plan.axes.map(Axis::extent);
        let corner = [x * extents[Side::A], y * extents[Side::B]];
        let inside = Side::BOTH.map(|side| (inputs.extent(side) - corner[side]).min(extents[side]));
        let [zero, one] = [0, 1].map(|number| inputs.b.value(number));
        Self { batch, tile: [x, y], tiles, corner, inside, splits: one, split: zero, first_k: zero, depth }
    }

    /// The tile with all of its K, as it is once the splits have met.
    pub fn unsplit(&self, inputs: &Inputs<'b>, plan: &Plan) -> Self {
        let ([zero, one], depth) = ([0, 1].map(|number| inputs.b.value(number)), inputs.depth(plan.problem));
        Self { splits: one, split: zero, first_k: zero, depth, ..*self }
    }
}

fn band_width(plan: &Plan) -> u32 {
    order::band_width(plan.axes.map(Axis::extent), plan.target)
}
