//! Decides what a repair will do. Nothing is written.

use std::fmt;
use std::path::{Path, PathBuf};

use taut_catalog::Release;
use taut_isa::{Family, Target};
use taut_library::retarget::Retarget;
use taut_library::verify::verify;
use taut_library::{Kind, Progress, real_path};
use taut_object::processor_of;

use crate::examine::{Opened, with_named_folders};
use crate::install::{Found, Install};
use crate::{Cause, Error, Machine};

/// What can be done for an app.
#[derive(Debug)]
pub struct Repair {
    pub(super) steps: Vec<Step>,
    /// What is missing and cannot be made, each with the reason.
    pub(super) impossible: Vec<String>,
    pub(super) app: Option<PathBuf>,
    pub(super) targets: Vec<String>,
}

/// Gives one folder, or one host library, code for one target.
#[derive(Debug)]
pub(super) struct Step {
    pub install: Install,
    /// The folder or the host library.
    pub path: PathBuf,
    pub is_host: bool,
    pub target: &'static Target,
    /// To be tried in turn.
    sources: Vec<Source>,
    /// Whether files that the target has already will go.
    replaces: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// Taut's own kernels, for this release.
    Build(Release),
    /// What the install has for a related target.
    Retarget(Retarget),
}

impl Repair {
    /// Plans for an app's folder, or else the usual places, and for these targets, or else the machine's GPUs.
    pub fn plan(
        machine: &Machine,
        app: Option<&Path>,
        targets: Option<Vec<String>>,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let found = app.map_or_else(|| Ok(Found::on(machine)), Found::under)?;
        let installs = installs(machine, app.is_some(), &found);
        if installs.is_empty() {
            return Err(app.map_or(Error::NoApp, |app| Error::NoLibrary(app.to_owned())));
        }
        let targets =
            Some(targets.unwrap_or_else(|| machine.targets())).filter(|all| !all.is_empty()).ok_or(Error::NoGpu)?;
        // The command that undoes it must serve from any folder.
        let app = app.map(|app| real_path(app).unwrap_or_else(|_| app.into()));
        let mut repair = Self { steps: Vec::new(), impossible: Vec::new(), app, targets: targets.clone() };
        for opened in installs.iter().map(|install| Opened::new(install, &installs)) {
            for name in &targets {
                let target = Target::find(processor_of(name))?;
                if target.is_generic() {
                    return Err(Error::Generic(target));
                }
                repair.plan_kernels(&opened, name, target, progress);
                repair.plan_hosts(&opened, name, target);
            }
        }
        Ok(repair)
    }

    fn plan_kernels(&mut self, opened: &Opened, name: &String, target: &'static Target, progress: &dyn Progress) {
        let clues = opened.kernel_clues(std::slice::from_ref(name), progress);
        // Taut's kernels suit both xnack modes.
        let is_curable = |cause: &Cause| cause.is_lack_of_code() || *cause == Cause::XnackMismatch;
        let Some(cause) = clues.iter().map(|clue| clue.cause).find(is_curable) else { return };
        let others = opened.targets().iter().filter(|other| opened.has(other) && cause != Cause::FallbackOnly);
        let mut sources = relatives(target, others.map(String::as_str));
        let release = opened.release().or_else(|| release_of_catalogs(opened));
        let (obstacle, Install { kind, folder, .. }) =
            (build_obstacle(opened.install.kind, target, release), opened.install);
        match (&obstacle, release) {
            // What a later release would make of a build is not known, and its own files suit it.
            (None, Some(release)) if release > Release::default() => sources.push(Source::Build(release)),
            (None, _) => sources.insert(0, Source::Build(release.unwrap_or_default())),
            (Some(_), _) => {}
        }
        match obstacle.filter(|_| sources.is_empty()) {
            Some(obstacle) => self.impossible.push(format!(
                "Add {kind}'s kernels for {} to {}: {obstacle}, and the folder has none for a related GPU to adapt.",
                target.name,
                folder.display()
            )),
            None => {
                self.steps.push(Step { replaces: opened.has(name), ..Step::new(opened.install, None, target, sources) })
            }
        }
    }

    fn plan_hosts(&mut self, opened: &Opened, name: &str, target: &'static Target) {
        for host in opened.hosts_without(name) {
            let present = host.targets();
            let sources = relatives(target, present.iter().map(|code| processor_of(&code.target)));
            if sources.is_empty() {
                self.impossible.push(format!(
                    "Add code for {name} to {}: it has none for a related GPU to adapt. Calls that are not GEMM, such \
                     as axpy and trsm, will still fail, until the app has a {} that was built for this GPU.",
                    host.path().display(),
                    opened.install.kind
                ));
            } else {
                self.steps.push(Step::new(opened.install, Some(host.path()), target, sources));
            }
        }
    }
}

/// With no folder named, those that the variables name are repaired too.
pub(super) fn installs(machine: &Machine, is_named: bool, found: &Found) -> Vec<Install> {
    let mut installs = if is_named { found.installs() } else { with_named_folders(machine, found.installs()) };
    installs.retain(|install| !install.hosts.is_empty() || install.folder.is_dir());
    installs
}

/// Where no host tells its release, the catalogs that it came with do. One target's are enough.
fn release_of_catalogs(opened: &Opened) -> Option<Release> {
    let newest = opened.targets().iter().rfind(|arch| opened.has(arch))?;
    let report = verify(opened.library.as_ref()?, &opened.verify_options(std::slice::from_ref(newest)), &());
    Release::TESTED.into_iter().chain([Release::new(6, 0)]).find(|&release| report.fits.includes(release))
}

/// Why Taut cannot build these kernels, if it cannot.
fn build_obstacle(kind: Kind, target: &Target, release: Option<Release>) -> Option<String> {
    match (kind, release) {
        _ if !builds(kind, target) => Some(format!("Taut cannot build kernels for {}", target.name)),
        (Kind::Rocblas, Some(release)) if !release.is_supported() => {
            Some(format!("Taut cannot build kernels for ROCm {release}"))
        }
        (Kind::Rocblas, _) => None,
        (_, Some(release)) if release.reads_our_lite() => None,
        // A host that finds a key missing from a catalog crashes, so its release must be known.
        (kind, _) => Some(format!("Taut builds kernels for {kind} of ROCm 7.1 and 7.2 only")),
    }
}

/// Whether Taut has kernels for this host and GPU, in some release.
pub(crate) fn builds(kind: Kind, target: &Target) -> bool {
    target.is_served() && (kind != Kind::Hipsparselt || target.family == Family::Gfx94)
}

/// The related targets among these, the likeliest to suit first.
fn relatives<'a>(target: &'static Target, names: impl Iterator<Item = &'a str>) -> Vec<Source> {
    Retarget::candidates(names, target).into_iter().map(Source::Retarget).collect()
}

impl Step {
    fn new(install: &Install, host: Option<&Path>, target: &'static Target, sources: Vec<Source>) -> Self {
        let path = host.unwrap_or(&install.folder).to_owned();
        Self { install: install.clone(), path, is_host: host.is_some(), target, sources, replaces: false }
    }

    /// Makes the code from the first source that serves. A failure to write is no reason to try another.
    pub fn with_first_source(&self, mut attempt: impl FnMut(Source) -> Result<(), Error>) -> Result<String, Error> {
        let mut refusals = Vec::new();
        for &source in &self.sources {
            match attempt(source) {
                Ok(()) => return Ok(self.sentence("Added", &source.to_string())),
                Err(Error::Refused(why)) => refusals.push(format!("Tried it {source}. {why}.")),
                Err(error) => return Err(error),
            }
        }
        Err(Error::Refused(format!(
            "Add code for {} to {}. {}",
            self.target.name,
            self.path.display(),
            refusals.join(" ")
        )))
    }

    fn sentence(&self, verb: &str, how: &str) -> String {
        let what = if self.is_host { "code".into() } else { format!("{}'s kernels", self.install.kind) };
        let replacing = if self.replaces { ", in place of those there" } else { "" };
        format!("{verb} {what} for {}, {how}, to {}{replacing}", self.target.name, self.path.display())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence("Add", &self.sources[0].to_string()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Build(_) => f.write_str("built by Taut"),
            Self::Retarget(pair) => write!(f, "adapted from {}'s", pair.from().name),
        }
    }
}
