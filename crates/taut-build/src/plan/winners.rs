//! Lays the results of `taut tune` over a target's logic and recipe.
//!
//! A result is for a call. In each niche it goes to the part that the host comes to first with that call, so it does not
//! matter which features the kernels of that part offer beyond the call's.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use taut_catalog::{Call, Geometry, Metric, Niche, ProblemType, Shard};
use taut_library::Kind;
use taut_logic::results::{Method, Results};

use super::{TargetPlan, host};
use crate::Omission;

#[derive(Clone, Copy)]
pub(crate) struct Winner<'a> {
    pub geometry: Geometry,
    pub file: &'a Path,
    /// Of several for one size, the least is kept: the most telling, then one for the part's very type, then the fastest.
    rank: (Reverse<Method>, bool, u64, Geometry),
}

impl<'a> TargetPlan<'a> {
    pub(super) fn add_results(&mut self, wanted: Kind, results: &[&'a (PathBuf, Results)]) {
        let (mut homes, mut omitted) = (BTreeMap::new(), BTreeSet::new());
        for (file, Results { multiprocessors, method, winners, .. }) in results {
            for (subject, found) in winners.iter().filter(|(subject, _)| host(subject.dialect()) == wanted) {
                let homes = match homes.entry(subject.problem).or_insert_with(|| self.homes(subject.problem)) {
                    Ok(homes) => &*homes,
                    &mut Err(feature) => {
                        if omitted.insert((file, feature)) {
                            self.report.omissions.push(Omission { file: file.clone(), feature });
                        }
                        continue;
                    }
                };
                for home in homes {
                    let rank = (Reverse(*method), home.0 != subject.problem, found.us.to_bits(), found.geometry);
                    let new = Winner { geometry: found.geometry, file, rank };
                    let winners = &mut self.parts.get_mut(home).expect("a home is a part").winners;
                    let kept = winners.entry((*multiprocessors, subject.sizes)).or_insert(new);
                    *kept = if rank < kept.rank { new } else { *kept };
                }
                self.report.tuning_results += 1;
                self.report.modelled_results += usize::from(*method != Method::Measured);
            }
        }
    }

    /// A part is made for a call that none would serve on every GPU.
    fn homes(&mut self, asked: ProblemType) -> Result<Vec<(ProblemType, Niche)>, &'static str> {
        let admitted = self.admit(asked, Niche::default());
        let (call, mut first) = (Call::dense(admitted.unwrap_or(asked), [1; 4], 0), BTreeMap::new());
        let serves =
            |&(problem, niche): &(ProblemType, Niche)| niche.metric == Metric::default() && problem.serves(&call);
        let mut serving: Vec<_> = self.parts.keys().copied().filter(serves).collect();
        serving.sort_by_key(|&(problem, _)| Shard::of(problem).rank());
        serving.into_iter().for_each(|(problem, niche)| _ = first.entry(niche).or_insert(problem));
        if let Entry::Vacant(usual) = first.entry(Niche::default()) {
            let problem = admitted?;
            self.parts.entry((problem, Niche::default())).or_default().has_direct = true;
            usual.insert(problem);
        }
        Ok(first.into_iter().map(|(niche, problem)| (problem, niche)).collect())
    }
}
