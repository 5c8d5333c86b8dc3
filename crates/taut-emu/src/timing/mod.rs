//! A model of how long a launch takes. It treats every kernel alike, and knows nothing of GEMMs.
//!
//! 1. `skim` runs waves without their data, which leaves control flow and addresses.
//! 2. `trace` records a typical workgroup that way, with only a few trips of its main loop. `schedule` prices its
//!    instructions by `arithmetic`, `lds` its LDS addresses and `lines` its memory addresses.
//! 3. `pipeline` replays as many copies as are resident on one compute unit, or one pair.
//! 4. `sharing` finds what the workgroups that run together read in common.
//! 5. `estimate` spreads the grid over the device, and holds the result against the bandwidth of each cache.
//!
//! The numbers of each architecture are in `rules`.

mod arithmetic;
mod device;
mod estimate;
mod lds;
mod lines;
mod main_loop;
mod occupancy;
mod pipeline;
mod profile;
mod register_banks;
mod report;
mod rules;
mod schedule;
mod sharing;
mod skim;
mod trace;

pub use device::{Device, Math};
pub use estimate::Work;
pub use occupancy::{Bound, Occupancy, Resources};
pub use profile::Profile;
pub use report::{Breakdown, Limit, Timing, Traffic};

use crate::{Fault, Gpu, Kernel, Launch};
use skim::Skimmer;

impl Gpu {
    /// Models a launch on a device of this GPU's family.
    ///
    /// Vector loads and stores touch no memory, so matrices may have made-up addresses. Scalar loads read what is
    /// allocated, and zeros elsewhere.
    pub fn time(&self, kernel: &Kernel, launch: &Launch, device: &Device) -> Result<Timing, Fault> {
        let dispatch = self.dispatch(kernel, launch)?;
        let mut skimmer = Skimmer::new(&dispatch);
        let profile = Profile::record(&mut skimmer)?;
        let work = sharing::work(&mut skimmer, &profile, device)?;
        Ok(profile.estimate(device, &work))
    }

    /// Records a typical workgroup of a launch, from which other grids, depths and devices can be estimated.
    pub fn profile(&self, kernel: &Kernel, launch: &Launch) -> Result<Profile, Fault> {
        Profile::record(&mut Skimmer::new(&self.dispatch(kernel, launch)?))
    }
}
