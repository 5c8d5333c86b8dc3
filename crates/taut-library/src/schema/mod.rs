//! Which releases' hosts can read a catalog, and which releases a whole library is for.
//!
//! A catalog has no version number. So each is read against every release's schema, and a library is taken to be for
//! the releases that read most of its catalogs. The rest of them are then the odd ones out.
//!
//! Predicates, nodes and types come and go with each release. So a name that we do not know is a fault only up to
//! ROCm 7.2, whose names we have in full.

mod common;
mod era;
mod hipblaslt;
mod reader;
mod rocblas;
mod sample;
mod shape;

use std::fmt::Display;
use std::path::PathBuf;

pub(crate) use era::Era;
pub use era::Eras;
pub(crate) use hipblaslt::TELLING_KEYS;
use taut_catalog::{Release, is_our_name};

use crate::host::Identity;
use crate::{Catalog, CatalogFile, Fault, Finding, Folder, Kind, Part, Value, is_source_kernel};

/// The releases whose hosts have been seen.
const RELEASED: Eras = Eras::until(Era::To72);

/// Why each release would not take something.
#[derive(Clone, Debug)]
struct Objections {
    accepting: Eras,
    /// The first for each era that is not accepting.
    reasons: Vec<(Eras, String)>,
}

impl Default for Objections {
    fn default() -> Self {
        Self { accepting: Eras::ALL, reasons: Vec::new() }
    }
}

impl Objections {
    fn note(&mut self, eras: Eras, reason: impl Display) {
        if eras & self.accepting != Eras::NONE {
            self.reasons.push((eras & self.accepting, reason.to_string()));
            self.accepting = self.accepting & !eras;
        }
    }

    fn of(&self, era: Era) -> Option<&str> {
        self.reasons.iter().find(|(eras, _)| eras.contains(era)).map(|(_, reason)| &**reason)
    }
}

#[derive(Clone, Debug, Default)]
struct Verdict {
    schema: Objections,
    /// What it asks of the host beyond its schema: a GPU's name, or a packing. AMD's releases after 7.2 added these one
    /// by one, so they do not show which schema the rest of a library should have.
    demands: Objections,
    /// The names in it that no release up to 7.2 knows. They say nothing of which release it is for.
    vocabulary: Objections,
}

/// What the hosts make of one catalog.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    path: PathBuf,
    arch: String,
    is_master: bool,
    verdict: Verdict,
    /// Those of the [`TELLING_KEYS`] that some solution lacks.
    lacks: [bool; TELLING_KEYS.len()],
    /// Whether a solution of AMD's has one of them, which none had up to ROCm 7.2.
    is_written_later: bool,
}

impl Verdict {
    fn of(file: &CatalogFile, catalog: &Catalog, kind: Kind, arch: &str, look: impl FnMut(&Value)) -> Self {
        let schema = if kind == Kind::Rocblas { &rocblas::SCHEMA } else { &hipblaslt::SCHEMA };
        let mut verdict = reader::Reader::read(schema, catalog, arch, look);
        if file.is_only_zlib() {
            verdict.demands.note(RELEASED, "it is compressed, and the host looks only for a plain `.dat`");
        }
        if catalog.is_indexed {
            verdict.demands.note(RELEASED, "it is indexed, and the host reads only the plain form");
        }
        verdict
    }
}

impl Reading {
    /// Shows `look` the solutions that serve the folder's target, sound or not.
    pub fn of(part: &Part, folder: &Folder, mut look: impl FnMut(&Value)) -> Self {
        let (mut lacks, mut is_written_later, mut has_source) = ([false; TELLING_KEYS.len()], false, false);
        let look = |solution: &Value| {
            if folder.kind() != Kind::Rocblas {
                let has = TELLING_KEYS.map(|key| solution["sizeMapping"].get(key).is_some());
                lacks = std::array::from_fn(|at| lacks[at] || !has[at]);
                is_written_later |= has.contains(&true) && !solution["name"].text().is_some_and(is_our_name);
            }
            if part.is_served_by(solution) {
                has_source |= is_source_kernel(solution);
                look(solution);
            }
        };
        let mut verdict = Verdict::of(part.file, part.outline, folder.kind(), folder.arch(), look);
        if part.placeholder.is_some_and(|name| folder.has_own_fallback(name, has_source)) {
            verdict
                .demands
                .note(RELEASED, "it is a fallback catalog named for its target, which the host does not expect");
        }
        let (path, arch) = (part.path.into(), folder.gpu().into());
        Self { path, arch, is_master: part.placeholder.is_none(), verdict, lacks, is_written_later }
    }

    /// Whether we know the meaning of every name in it.
    pub fn is_understood(&self) -> bool {
        self.verdict.vocabulary.accepting.contains(Era::Later)
    }

    /// The releases whose schema it has.
    pub fn schemas(&self) -> Eras {
        self.verdict.schema.accepting
    }

    fn finding(&self, fault: Fault, cause: impl Display) -> Finding {
        Finding::new(fault, &self.path, cause).on(&self.arch)
    }

    fn damage(&self, reason: &str) -> Finding {
        self.finding(if self.is_master { Fault::BadMaster } else { Fault::BadShard }, reason)
    }

    /// Why the host of `era`, which is described as `host`, would refuse it.
    fn refusal(&self, era: Era, host: impl Display) -> Option<Finding> {
        let reason = self.verdict.schema.of(era)?;
        Some(match self.schemas() {
            Eras::NONE => self.damage(reason),
            fits => self.finding(Fault::OtherRelease, format!("{reason}: it is for {fits}, {host}")),
        })
    }
}

/// The releases whose schema most catalogs have.
fn commonest(readings: &[Reading]) -> Eras {
    let votes = |era| readings.iter().filter(|reading| reading.schemas().contains(era)).count();
    let most = Era::ALL.into_iter().map(votes).max().filter(|&most| most > 0);
    Era::ALL.into_iter().filter(|&era| Some(votes(era)) == most).collect()
}

/// The releases that a library is for.
pub(crate) fn fit(readings: &[Reading]) -> Eras {
    narrowed(commonest(readings), readings.iter().map(|reading| &reading.verdict))
}

/// The releases that one catalog is for.
pub(crate) fn fit_of(file: &CatalogFile, catalog: &Catalog, kind: Kind, arch: &str) -> Eras {
    let verdict = Verdict::of(file, catalog, kind, arch, |_| ());
    let fit = narrowed(verdict.schema.accepting, [&verdict]);
    let is_damaged = fit & RELEASED != Eras::NONE && fit & RELEASED & verdict.vocabulary.accepting == Eras::NONE;
    if is_damaged { Eras::NONE } else { fit }
}

fn narrowed<'a>(schemas: Eras, verdicts: impl IntoIterator<Item = &'a Verdict>) -> Eras {
    match verdicts.into_iter().fold(schemas, |fit, verdict| fit & verdict.demands.accepting) {
        Eras::NONE if schemas != Eras::NONE => Eras::since(Era::Later),
        fit => fit,
    }
}

/// The catalogs that the host of `release` would refuse, or without one, those that do not go with the rest.
pub(crate) fn judge(readings: &[Reading], release: Option<Release>, host: Option<&Identity>) -> Vec<Finding> {
    let (mut findings, era) = match release {
        Some(release) => (judge_for(readings, release), Era::of(release)),
        None => judge_alone(readings),
    };
    let demanded = |reading: &Reading| {
        let (key, _) = TELLING_KEYS
            .iter()
            .zip(reading.lacks)
            .find(|&(key, lacks)| lacks && host.is_some_and(|host| host.names(key)))?;
        Some(reading.finding(Fault::OtherRelease, format!("a solution has no `{key}`, which this host demands")))
    };
    let is_taken =
        |reading: &&Reading| reading.schemas().contains(era) || era == Era::Later && reading.schemas() != Eras::NONE;
    findings.extend(readings.iter().filter(is_taken).filter_map(demanded));
    let is_uncharted = host.is_some_and(|host| host.is_uncharted() && (release.is_none() || host.release() == release));
    findings.extend(unknown_names(readings.iter().filter(is_taken), if is_uncharted { Era::Later } else { era }));
    findings
}

fn judge_for(readings: &[Reading], release: Release) -> Vec<Finding> {
    let era = Era::of(release);
    let refusal = |reading: &Reading| {
        let demand = reading.verdict.demands.of(era).map(|reason| format!("{reason} in ROCm {release}"));
        let demand = demand.map(|cause| reading.finding(Fault::OtherRelease, cause));
        reading.refusal(era, format_args!("not for {release}")).or(demand)
    };
    readings.iter().filter_map(refusal).collect()
}

/// Also gives the era whose names the library should have.
fn judge_alone(readings: &[Reading]) -> (Vec<Finding>, Era) {
    let schemas = commonest(readings);
    // Of equally likely releases, the latest that has been seen.
    let era = (schemas & RELEASED).iter().next_back().or(schemas.iter().next()).unwrap_or(Era::To72);
    let refusal = |reading: &Reading| reading.refusal(era, format_args!("and the rest of the library for {schemas}"));
    let demand = |reading: &Reading| {
        let reason = reading.verdict.demands.of(Era::To72)?;
        Some(reading.finding(Fault::NeedsLater, format!("{reason} up to ROCm 7.2")))
    };
    let needs_later = fit(readings) == Eras::since(Era::Later);
    let findings = readings.iter().filter_map(refusal).chain(readings.iter().find_map(demand).filter(|_| needs_later));
    let is_later = needs_later || readings.iter().any(|reading| reading.is_written_later);
    (findings.collect(), if is_later { Era::Later } else { era })
}

/// A fault for each catalog with a name that the era lacks. After ROCm 7.2, one warning for them all.
fn unknown_names<'a>(readings: impl Iterator<Item = &'a Reading>, era: Era) -> Vec<Finding> {
    let mut unknown = readings.filter_map(|reading| Some((reading, reading.verdict.vocabulary.of(era)?)));
    if era != Era::Later {
        return unknown.map(|(reading, reason)| reading.damage(reason)).collect();
    }
    let warning = |(reading, reason): (&Reading, &str)| {
        reading.finding(Fault::Unchecked, format!("{reason}, which a release after ROCm 7.2 may have added"))
    };
    Vec::from_iter(unknown.next().map(warning))
}
