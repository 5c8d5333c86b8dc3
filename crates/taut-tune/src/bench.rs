//! Times the kernels that one or two libraries pick, on the same operands.

use std::fmt;
use std::path::Path;

use serde::Serialize;
use taut_catalog::{Call, Pick, Unlaunchable};
use taut_device::{About, Device, Modules, Nature, NoKernel, Start};
use taut_library::{Column, FileError, Library, Progress, Selector, printable};
use taut_problems::Problem;

use crate::timing::{self, Operands, Timing};
use crate::{Error, Protocol};

#[derive(Debug, Serialize)]
pub struct BenchReport {
    pub device: About,
    pub protocol: Protocol,
    pub library: String,
    pub against: Option<String>,
    pub problems: Vec<Row>,
    pub geometric_mean: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    problem: Problem,
    library: Outcome,
    against: Option<Outcome>,
    /// The other's time over this one's.
    ratio: Option<f64>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Outcome {
    Timed {
        kernel: String,
        #[serde(flatten)]
        timing: Timing,
        tflops: f64,
    },
    Failed {
        error: String,
    },
}

/// Why a problem has no time.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Unlaunchable(#[from] Unlaunchable),
    #[error(transparent)]
    Device(#[from] taut_device::Error),
    #[error(transparent)]
    File(FileError),
}

impl From<NoKernel> for Stop {
    fn from(error: NoKernel) -> Self {
        match error {
            NoKernel::File(error) => Self::File(error),
            NoKernel::Device(error) => Self::Device(error),
        }
    }
}

/// There are one or two `folders`. `restart` gives the device anew after a fault.
pub fn bench(
    folders: &[&Path],
    problems: &[Problem],
    protocol: Protocol,
    (mut device, restart): (Box<dyn Device>, Start),
    progress: &dyn Progress,
) -> Result<BenchReport, Error> {
    let (about, mut modules, mut rows) = (device.about().clone(), Modules::default(), Vec::new());
    let open = |folder| Ok(Selector::new(Library::folder_in(folder, &about.target)?)?);
    let selectors: Vec<_> = folders.iter().copied().map(open).collect::<Result<_, Error>>()?;
    let is_wanted =
        |problem: &&Problem| selectors.iter().all(|one| problem.is_for(one.folder().kind(), about.architecture()));
    let problems: Vec<_> = problems.iter().filter(is_wanted).collect();
    if problems.is_empty() {
        return Err(Error::NoProblems(about.architecture().into()));
    }
    progress.begin(problems.len());
    for problem in problems {
        let (mut outcomes, mut entrants) = (Vec::new(), Vec::new());
        for selector in &selectors {
            let query =
                problem.query_on(selector.folder().kind(), about.architecture(), about.multiprocessors, about.is_apu);
            let pick = selector.select(&query, None)?;
            let error = pick
                .map_or(Err("the library has no solution for it".into()), |pick| {
                    pick.solution.launchable().map_err(|why| why.to_string())
                })
                .err();
            entrants.extend(pick.filter(|_| error.is_none()).map(|pick| Entrant { selector, pick, call: query.call }));
            outcomes.push(error.map(|error| Outcome::Failed { error }));
        }
        let mut timed = match race(&*device, &modules, protocol, &entrants) {
            Ok(timed) => timed,
            Err(Stop::File(error)) => return Err(error.into()),
            Err(Stop::Device(error @ taut_device::Error::Killed)) => return Err(error.into()),
            Err(stop) => {
                if matches!(&stop, Stop::Device(error) if error.ends_the_device()) {
                    (device, modules) = (restart()?, Modules::default());
                }
                entrants.iter().map(|_| Outcome::Failed { error: stop.to_string() }).collect()
            }
        };
        let mut outcomes = outcomes.into_iter().map(|failed| failed.unwrap_or_else(|| timed.remove(0)));
        let (library, against) = (outcomes.next().expect("there is a library"), outcomes.next());
        let ratio = library
            .timing()
            .zip(against.as_ref().and_then(Outcome::timing))
            .map(|(own, other)| other.median_us / own.median_us);
        rows.push(Row { problem: problem.clone(), library, against, ratio });
        _ = progress.advance();
    }
    let (mut names, geometric_mean) = (
        folders.iter().map(|folder| folder.display().to_string()),
        timing::geometric_mean(rows.iter().filter_map(|row| row.ratio)),
    );
    Ok(BenchReport {
        device: about,
        protocol,
        library: names.next().unwrap_or_default(),
        against: names.next(),
        problems: rows,
        geometric_mean,
    })
}

/// A library's pick, and the call as that library's host poses it.
struct Entrant<'a> {
    selector: &'a Selector,
    pick: Pick<'a>,
    call: Call,
}

fn race(
    device: &dyn Device,
    modules: &Modules,
    protocol: Protocol,
    entrants: &[Entrant],
) -> Result<Vec<Outcome>, Stop> {
    let workspace_bytes = entrants.iter().map(|one| one.pick.solution.workspace_bytes(&one.call)).max().unwrap_or(0);
    let (mut operands, mut contenders) = (Vec::new(), Vec::new());
    for Entrant { selector, pick, call } in entrants {
        if operands.is_empty() || *call != entrants[0].call {
            operands.push(Operands::new(device, call, workspace_bytes, protocol.rotation_bytes)?);
        }
        let kernel = |name: &str| Ok::<_, Stop>(modules.kernel(device, &selector.code(pick, name), name)?.0);
        contenders.push(timing::launches(pick.solution, &operands[operands.len() - 1].calls, kernel)?);
    }
    let timings = protocol.measure(&contenders, |launches| device.time(launches))?;
    let outcome = |(Entrant { pick, call, .. }, timing): (&Entrant, Timing)| Outcome::Timed {
        kernel: pick.solution.kernel().into(),
        timing,
        tflops: call.operations() / timing.median_us / 1e6,
    };
    Ok(entrants.iter().zip(timings).map(outcome).collect())
}

impl Outcome {
    fn timing(&self) -> Option<Timing> {
        if let Self::Timed { timing, .. } = self { Some(*timing) } else { None }
    }

    fn error(&self) -> Option<String> {
        if let Self::Failed { error } = self { Some(error.clone()) } else { None }
    }
}

impl BenchReport {
    /// Whether every problem has its times.
    pub fn is_whole(&self) -> bool {
        self.problems
            .iter()
            .flat_map(|row| [&row.library].into_iter().chain(&row.against))
            .all(|one| one.timing().is_some())
    }
}

impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let us = |outcome: &Outcome| Some(format!("{:.1}", outcome.timing()?.median_us));
        let spread = |outcome: &Outcome| Some(format!("{:.1}%", 100.0 * outcome.timing()?.spread));
        let rows = &self.problems;
        let columns = [
            Column::words("name", rows, |row| row.problem.name.clone()),
            Column::words("problem", rows, |row| Some(row.problem.to_string())),
            Column::numbers("µs", rows, |row| us(&row.library)),
            Column::numbers("spread", rows, |row| spread(&row.library)),
            Column::numbers("TFLOP/s", rows, |row| {
                Some(format!("{:.2}", row.problem.call.operations() / row.library.timing()?.median_us / 1e6))
            }),
            Column::numbers("ratio", rows, |row| Some(format!("{:.2}", row.ratio?))),
            Column::numbers("other µs", rows, |row| us(row.against.as_ref()?)),
            Column::numbers("other spread", rows, |row| spread(row.against.as_ref()?)),
            Column::words("error", rows, |row| row.library.error()),
            Column::words("other error", rows, |row| row.against.as_ref()?.error()),
        ];
        writeln!(f, "{}", printable(&self.device.to_string()))?;
        Column::write_all(f, columns)?;
        let Protocol { samples, rotation_bytes, .. } = self.protocol;
        match self.device.nature {
            Nature::Measured => writeln!(
                f,
                "Medians of {samples} samples, with operands rotating through {} MiB.",
                rotation_bytes >> 20
            )?,
            _ => writeln!(f, "Every time is modelled, and none was measured on a GPU.")?,
        }
        self.geometric_mean.map_or(Ok(()), |mean| writeln!(f, "Speed over the other's: geometric mean {mean:.2}"))
    }
}
