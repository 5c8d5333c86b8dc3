//! The kernel that the host picks for each problem, and the way there.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, io};

use serde::Serialize;
use taut_catalog::{Fallback, Invocation, Pick, Query, Step};
use taut_library::{Kind as Host, Library, Selector, printable};
use taut_problems::Problem;

use crate::Error;

/// Of steps in a row at one depth, in words. The JSON has every one.
const MAX_STEPS_SHOWN: usize = 8;
const COLUMNS: [&str; 9] = ["arch", "api", "type", "trans_a", "trans_b", "m", "n", "k", "batch"];

#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub library: &'a Path,
    pub problems: &'a [Problem],
    /// For problems that name none. The default is the library's only one.
    pub architecture: Option<&'a str>,
    /// Those of an architecture's GPU, for problems that give none.
    pub multiprocessors: &'a dyn Fn(&str) -> u32,
    pub is_apu: bool,
    /// In place of the host's default, for problems that give none.
    pub workspace_bytes: Option<u64>,
    pub explains: bool,
}

#[derive(Debug, Serialize)]
pub struct Selections {
    pub host: Host,
    pub problems: Vec<Selection>,
    /// The architectures that problems name and the library lacks.
    pub absent: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Selection {
    arch: String,
    #[serde(flatten)]
    problem: Problem,
    /// The main kernel's name.
    picked: Option<String>,
    #[serde(flatten)]
    details: Option<Details>,
    /// Whether the `_ex` functions of rocBLAS 7.2 would ask no library.
    gemv: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Step>>,
}

#[derive(Debug, Serialize)]
struct Details {
    solution_index: i32,
    shard: Option<String>,
    tuned_at: Option<Vec<i64>>,
    fallback: Option<Fallback>,
    workspace_bytes: u64,
    /// `None` if Taut cannot work them out.
    launches: Option<Vec<Launch>>,
}

#[derive(Debug, Serialize)]
struct Launch {
    kernel: String,
    grid: [u32; 3],
    threads: u32,
    argument_bytes: usize,
}

pub fn select(inquiry: Inquiry) -> Result<Selections, Error> {
    let library = Library::open(inquiry.library)?;
    let folders = library.choose(inquiry.architecture.map(|name| [name.to_owned()]).as_ref().map(|one| &one[..]))?;
    let (host, mut selectors, mut problems) = (library.kind(), BTreeMap::new(), Vec::new());
    for problem in inquiry.problems {
        let arch = match (&problem.architecture, &folders[..]) {
            (Some(own), _) => own,
            (None, [only]) => only.arch(),
            (None, _) => return Err(Error::WhichGpu(library.targets().join(", "))),
        };
        if !selectors.contains_key(arch) {
            let is_there = library.targets().iter().any(|target| target == arch);
            selectors.insert(arch, is_there.then(|| Selector::new(library.folder(arch))).transpose()?);
        }
        let multiprocessors = problem.multiprocessors.unwrap_or_else(|| (inquiry.multiprocessors)(arch));
        let mut query = problem.query_on(host, arch, multiprocessors, inquiry.is_apu);
        query.workspace_bytes = problem.workspace_bytes.or(inquiry.workspace_bytes).unwrap_or(query.workspace_bytes);
        let mut steps = inquiry.explains.then(Vec::new);
        let selector = selectors[arch].as_ref().filter(|_| query.call.outputs() > 0);
        let pick = selector.map(|selector| selector.select(&query, steps.as_mut())).transpose()?.flatten();
        problems.push(Selection {
            arch: arch.into(),
            problem: problem.clone(),
            picked: pick.map(|pick| pick.solution.kernel().into()),
            details: pick.map(|pick| Details::of(&pick, &query)),
            gemv: host == Host::Rocblas && query.call.goes_to_gemv(arch),
            steps,
        });
    }
    let absent: Vec<_> =
        selectors.iter().filter(|(_, selector)| selector.is_none()).map(|(&arch, _)| arch.to_owned()).collect();
    if absent.len() == selectors.len() {
        return Err(library.lacks(&printable(&absent.join(", "))).into());
    }
    Ok(Selections { host, problems, absent })
}

impl Details {
    fn of(pick: &Pick, Query { call, .. }: &Query) -> Self {
        let launch = |Invocation { kernel, groups, threads, arguments }| Launch {
            kernel,
            grid: groups,
            threads,
            argument_bytes: arguments.len(),
        };
        Self {
            solution_index: pick.solution.index.number(),
            shard: pick.placeholder.map(String::from),
            tuned_at: pick.tuned_at.map(Vec::from),
            fallback: pick.fallback(),
            workspace_bytes: pick.solution.workspace_bytes(call),
            launches: pick.solution.invocations(call).ok().map(|all| all.into_iter().map(launch).collect()),
        }
    }
}

impl Selections {
    pub fn has_any_kernel(&self) -> bool {
        self.problems.iter().any(|one| one.picked.is_some())
    }

    /// Each problem's own row under its `header`, or without one its type and sizes, and then `picked`.
    pub fn write_csv(&self, header: &[String], out: impl io::Write) -> io::Result<()> {
        let mut out = csv::Writer::from_writer(out);
        let earlier = header.iter().position(|name| name.eq_ignore_ascii_case("picked"));
        let mut write = |mut cells: Vec<String>, last: &str| {
            match earlier {
                Some(column) => cells[column] = last.into(),
                None => cells.push(last.into()),
            }
            out.write_record(cells.into_iter().map(as_text)).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => unreachable!("every row has the header's width: {other:?}"),
            })
        };
        write(if header.is_empty() { COLUMNS.map(String::from).into() } else { header.into() }, "picked")?;
        for Selection { arch, problem, picked, .. } in &self.problems {
            let cells = if header.is_empty() {
                [vec![arch.clone()], problem.usual_cells()].concat()
            } else {
                problem.cells.clone()
            };
            write(cells, picked.as_deref().unwrap_or_default())?;
        }
        out.flush()
    }
}

/// A spreadsheet would take some cells for formulas.
fn as_text(cell: String) -> String {
    let is_formula = cell.starts_with(['=', '@', '+', '-']) && cell.replace(',', ".").parse::<f64>().is_err();
    if is_formula { format!("'{}", printable(&cell)) } else { printable(&cell) }
}

impl fmt::Display for Selections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problems.iter().try_for_each(|one| one.fmt(f))
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { arch, problem, picked, details, gemv, steps } = self;
        writeln!(f, "{problem} on {}: {}", printable(arch), printable(picked.as_deref().unwrap_or("no kernel")))?;
        if let Some(steps) = steps {
            write_steps(f, steps)?;
            details.iter().try_for_each(|details| details.fmt(f))?;
        }
        match details.as_ref().map(|details| details.fallback) {
            Some(Some(Fallback::Generic)) => writeln!(f, "  This is a fallback: a slow kernel that takes any problem."),
            Some(Some(Fallback::AnySolution)) => {
                writeln!(f, "  This is a fallback: no table has a kernel for it, and the host takes any that fits.")
            }
            Some(Some(Fallback::Guess)) => {
                writeln!(
                    f,
                    "  This is a guess: the host goes by chance or by a model of its own, and may pick another."
                )
            }
            Some(None) if steps.is_some() => writeln!(f, "  This is no fallback."),
            _ => Ok(()),
        }?;
        if *gemv {
            writeln!(f, "  The _ex functions of rocBLAS 7.2 run their own gemv here, whatever the library.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes =
            |key: &Vec<i64>| format!(", tuned at {}", key.iter().map(i64::to_string).collect::<Vec<_>>().join("x"));
        let tuned = self.tuned_at.as_ref().map_or_else(String::new, sizes);
        writeln!(
            f,
            "  Picked solution {}{tuned}, with {} bytes of workspace.",
            self.solution_index, self.workspace_bytes
        )?;
        for Launch { kernel, grid: [x, y, z], threads, .. } in self.launches.iter().flatten() {
            writeln!(f, "  It launches {x}x{y}x{z} workgroups of {threads}: {}", printable(kernel))?;
        }
        Ok(())
    }
}

/// Of many alike steps in a row, the last few are shown. In a table those are the nearest entries.
fn write_steps(f: &mut fmt::Formatter<'_>, steps: &[Step]) -> fmt::Result {
    for alike in steps.chunk_by(|a, b| a.depth == b.depth) {
        let (indent, mut hidden) = (2 * alike[0].depth + 2, alike.len().saturating_sub(MAX_STEPS_SHOWN));
        hidden *= usize::from(hidden > 1);
        if hidden > 0 {
            writeln!(f, "{:indent$}  {hidden} steps, which --json lists", "")?;
        }
        for Step { passed, text, .. } in &alike[hidden..] {
            writeln!(f, "{:indent$}{} {}", "", if *passed { '+' } else { '-' }, printable(text))?;
        }
    }
    Ok(())
}
