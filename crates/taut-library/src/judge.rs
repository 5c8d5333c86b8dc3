//! Which releases a whole library is for, and which of its catalogs a release would refuse.
//!
//! A library is taken to be for the releases that read most of its catalogs. The rest are then the odd ones out.

use std::fmt::Display;
use std::path::PathBuf;

use taut_catalog::{
    Abi, CatalogFile, RawCatalog, Release, Releases, Series, TELLING_KEYS, Value, Verdict, is_our_name,
    is_source_kernel,
};
use taut_gemm::Host;
use taut_object::processor_of;

use crate::host::Identity;
use crate::{Fault, Finding, Part};

const NEWEST: Release = Release::NEWEST;

/// What the hosts make of one catalog.
#[derive(Clone, Debug)]
pub struct Reading {
    path: PathBuf,
    arch: String,
    is_master: bool,
    verdict: Verdict,
    /// For each of the [`TELLING_KEYS`], whether some solution lacks it.
    lacks: [bool; TELLING_KEYS.len()],
    /// Whether a solution of AMD's has one of those keys, which none had up to [`NEWEST`].
    is_written_later: bool,
    /// The host that it is for, if it has a kernel of ours.
    ours_for: Option<Host>,
    /// The revision that a kernel of ours states, and whether one uses Stream-K.
    revision: Option<String>,
    has_stream_k: bool,
}

impl Reading {
    /// Shows `look` the solutions that serve the part's target, sound or not.
    pub fn of(part: &Part, mut look: impl FnMut(&Value)) -> Self {
        let folder = part.folder;
        let (mut lacks, mut is_written_later, mut has_source) = ([false; TELLING_KEYS.len()], false, false);
        let (mut has_ours, mut revision, mut has_stream_k) = (false, None, false);
        let look = |series: &Series| {
            let solution = series.value();
            let is_ours = solution["name"].text().is_some_and(is_our_name);
            has_ours |= is_ours;
            if folder.host().has_features() {
                let has = TELLING_KEYS.map(|key| solution["sizeMapping"].get(key).is_some());
                lacks = std::array::from_fn(|at| lacks[at] || !has[at]);
                revision =
                    revision.take().or_else(|| Some(solution["internalArgsSupport"]["tautRevision"].text()?.into()));
                has_stream_k |= is_ours && solution["sizeMapping"].get("streamK").is_some();
                is_written_later |= has.contains(&true) && !is_ours;
            }
            if part.is_served_by(solution) {
                has_source |= is_source_kernel(solution);
                look(solution);
            }
        };
        let mut verdict = Verdict::of(part.file, part.outline, folder.host(), folder.arch(), look);
        if part.placeholder.is_some_and(|name| folder.has_own_fallback(name, has_source)) {
            let refusing = Abi::releases(folder.host(), |abi| !abi.has_files_per_mode);
            verdict
                .demands
                .note(refusing, "it is a fallback catalog named for its target, which the host does not expect");
        }
        let (path, arch) = (part.path.into(), folder.gpu().into());
        let ours_for = has_ours.then(|| folder.host());
        Self {
            path,
            arch,
            is_master: part.placeholder.is_none(),
            verdict,
            lacks,
            is_written_later,
            ours_for,
            revision,
            has_stream_k,
        }
    }

    /// Whether we know the meaning of every name in it.
    pub(crate) fn is_understood(&self) -> bool {
        self.verdict.vocabulary.accepting & Releases::LATER != Releases::NONE
    }

    /// The releases whose schema it has.
    pub(crate) fn schemas(&self) -> Releases {
        self.verdict.schema.accepting
    }

    /// Why a host that reads this catalog would send Taut's kernels other arguments than they take.
    fn misfit(&self, release: Release) -> Option<String> {
        let host = self.ours_for?;
        let Some(convention) = Abi::of(host, release).convention else {
            return Some(format!("Taut's kernels for {host} are for {}, not for {release}", Abi::served(host)));
        };
        let why = if format!("{:?}", convention.revision()?) != self.revision.as_deref().unwrap_or("Strided") {
            "would get calls or arguments that they were not built for"
        } else if self.has_stream_k && !Abi::of(host, release).stream_k_gpus.contains(&processor_of(&self.arch)) {
            "use Stream-K, which that host would not launch right on this GPU"
        } else {
            return None;
        };
        Some(format!("in ROCm {release}, Taut's kernels here {why}; build them with --rocm {release}"))
    }

    fn finding(&self, fault: Fault, cause: impl Display) -> Finding {
        Finding::new(fault, &self.path, cause).on(&self.arch)
    }

    fn damage(&self, reason: &str) -> Finding {
        self.finding(if self.is_master { Fault::BadMaster } else { Fault::BadShard }, reason)
    }

    /// Why the host of `release`, which is described as `host`, would refuse it.
    fn refusal(&self, release: Release, host: impl Display) -> Option<Finding> {
        let reason = self.verdict.schema.of(release)?;
        Some(match self.schemas() {
            Releases::NONE => self.damage(reason),
            fits => self.finding(Fault::OtherRelease, format!("{reason}: it is for {fits}, {host}")),
        })
    }
}

/// The releases whose schema most catalogs have.
fn commonest(readings: &[Reading]) -> Releases {
    let votes = |release| readings.iter().filter(|reading| reading.schemas().contains(release)).count();
    let most = Releases::ALL.iter().map(votes).max().filter(|&most| most > 0);
    Releases::ALL.iter().filter(|&release| Some(votes(release)) == most).collect()
}

/// The releases that a library is for.
pub fn fit(readings: &[Reading]) -> Releases {
    let read = narrowed(commonest(readings), readings.iter().map(|reading| &reading.verdict));
    let launches = |&release: &Release| readings.iter().all(|reading| reading.misfit(release).is_none());
    Some(read.iter().filter(launches).collect()).filter(|&fit| fit != Releases::NONE).unwrap_or(read)
}

/// The releases that one catalog is for.
pub fn fit_of(file: &CatalogFile, catalog: &RawCatalog, host: Host, arch: &str) -> Releases {
    let verdict = Verdict::of(file, catalog, host, arch, |_| ());
    let fit = narrowed(verdict.schema.accepting, [&verdict]);
    let is_damaged = fit & Releases::CHARTED != Releases::NONE
        && fit & Releases::CHARTED & verdict.vocabulary.accepting == Releases::NONE;
    if is_damaged { Releases::NONE } else { fit }
}

fn narrowed<'a>(schemas: Releases, verdicts: impl IntoIterator<Item = &'a Verdict>) -> Releases {
    match verdicts.into_iter().fold(schemas, |fit, verdict| fit & verdict.demands.accepting) {
        Releases::NONE if schemas & Releases::LATER != Releases::NONE => schemas & Releases::LATER,
        Releases::NONE if schemas != Releases::NONE => Releases::LATER,
        fit => fit,
    }
}

/// The catalogs that the host of `release` would refuse, or without one, those that do not go with the rest.
pub(crate) fn judge(readings: &[Reading], stated: Option<Release>, host: Option<&Identity>) -> Vec<Finding> {
    let (mut findings, release) = match stated {
        Some(release) => (judge_for(readings, release), release),
        None => judge_alone(readings),
    };
    let demanded = |reading: &Reading| {
        let mut keys = TELLING_KEYS.iter().zip(reading.lacks);
        let (key, _) = keys.find(|&(key, lacks)| lacks && host.is_some_and(|host| host.names(key)))?;
        Some(reading.finding(Fault::OtherRelease, format!("a solution has no `{key}`, which this host demands")))
    };
    let is_taken = |reading: &&Reading| {
        reading.schemas().contains(release) || release > NEWEST && reading.schemas() != Releases::NONE
    };
    findings.extend(readings.iter().filter(is_taken).filter_map(demanded));
    let is_unknown = host.is_some_and(|host| host.is_unknown() && (stated.is_none() || host.release() == stated));
    findings.extend(unknown_names(readings.iter().filter(is_taken), if is_unknown { Release::LATER } else { release }));
    findings
}

fn judge_for(readings: &[Reading], release: Release) -> Vec<Finding> {
    let refusal = |reading: &Reading| {
        let demand = reading.verdict.demands.of(release).map(|reason| format!("{reason} in ROCm {release}"));
        let demand =
            demand.or_else(|| reading.misfit(release)).map(|cause| reading.finding(Fault::OtherRelease, cause));
        reading.refusal(release, format_args!("not for {release}")).or(demand)
    };
    readings.iter().filter_map(refusal).collect()
}

/// The catalogs that do not go with the rest, and the release whose names the library should have.
fn judge_alone(readings: &[Reading]) -> (Vec<Finding>, Release) {
    let schemas = commonest(readings);
    // Of equally likely releases, the latest that has been seen.
    let release = (schemas & Releases::CHARTED).iter().next_back().or(schemas.iter().next()).unwrap_or(NEWEST);
    let refusal =
        |reading: &Reading| reading.refusal(release, format_args!("and the rest of the library for {schemas}"));
    let demand = |reading: &Reading| {
        let reason = reading.verdict.demands.of(NEWEST)?;
        Some(reading.finding(Fault::NeedsLater, format!("{reason} up to ROCm {NEWEST}")))
    };
    let needs_later = fit(readings).first() > Some(NEWEST);
    let findings = readings.iter().filter_map(refusal).chain(readings.iter().find_map(demand).filter(|_| needs_later));
    let is_later = needs_later || readings.iter().any(|reading| reading.is_written_later);
    (findings.collect(), if is_later { Release::LATER } else { release })
}

/// A fault for each catalog with a name that the release lacks. After [`NEWEST`], one warning for them all.
fn unknown_names<'a>(readings: impl Iterator<Item = &'a Reading>, release: Release) -> Vec<Finding> {
    let mut unknown = readings.filter_map(|reading| Some((reading, reading.verdict.vocabulary.of(release)?)));
    if release <= NEWEST {
        return unknown.map(|(reading, reason)| reading.damage(reason)).collect();
    }
    let warning = |(reading, reason): (&Reading, &str)| {
        reading.finding(Fault::Unchecked, format!("{reason}, which a release after ROCm {NEWEST} may have added"))
    };
    Vec::from_iter(unknown.next().map(warning))
}
