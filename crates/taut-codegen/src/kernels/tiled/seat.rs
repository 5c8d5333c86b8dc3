//! A thread's place in its workgroup's tile.

use super::layout::Index;
use super::matrix::Matrix;
use super::plan::Plan;

/// It is cheap to work out, so it is not kept in registers through the main loop.
pub struct Seat<T> {
    /// The first row of A and of B whose fragments it reads, and their first k within a step.
    pub reads: [T; 2],
    pub first_k: T,
    /// The first row and column of the sums that it holds.
    pub holds: [T; 2],
}

impl<T: Index> Seat<T> {
    pub fn of(thread: T, plan: &Plan) -> Self {
        let ([m, n], math) = (plan.axes, plan.math);
        let (team, member) = match plan.teams {
            1 => (thread % plan.teams, thread),
            _ => (thread / plan.team_threads(), thread % plan.team_threads()),
        };
        let first_k = team * math.slice_depth();
        let Some(matrix) = math.matrix() else {
            let reads = [member % m.positions * m.run, member / m.positions * n.run];
            return Self { reads, first_k, holds: reads };
        };

        const SIDE: u32 = Matrix::SIDE;
        let (lanes, shape) = (matrix.lanes(), matrix.shape);
        let (wave, group, lane) = (member / lanes, member / SIDE % (lanes / SIDE), member % SIDE);
        let waves_along_m = m.positions / SIDE;
        let (wave_m, wave_n) = (wave % waves_along_m * SIDE, wave / waves_along_m * SIDE);
        let row = (wave_m + lane) * m.run;
        Self {
            reads: [row, (wave_n + lane) * n.run],
            first_k: first_k + group % shape.k_shares * (math.slice_depth() / shape.k_shares),
            holds: [row, (wave_n + group * shape.columns_per_group) * n.run],
        }
    }
}
