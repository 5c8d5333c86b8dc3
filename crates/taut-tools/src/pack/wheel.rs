//! Device wheels as AMD lays them out: one for each GPU, all installing into the package that holds the host libraries.
//!
//! pip lets a later wheel overwrite an earlier one's file, and removes the file with either. So no two share a name.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Seek, Write};
use std::str::FromStr;

use regex::Regex;
use serde_json::json;
use taut_catalog::ZLIB_SUFFIX;
use taut_library::host::HostLibrary;
use taut_library::{Layout, Library};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::kpack::{KPACK_FOLDER, gather, kpack_name};
use super::output::{DEFLATE_LEVEL, Job, Output, Report};
use super::platform::Platform;
use super::subset::{Members, Subset, contents, left_out, subsets};
use crate::Error;
use crate::archive::record_line;
use crate::error::advance;

const PACKAGE: &str = "_rocm_sdk_libraries";
/// A release, then perhaps a pre-release, a post-release, a development release and a local part.
const VERSION: &str = r"^[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?(\+[a-z0-9]+(\.[a-z0-9]+)*)?$";

/// A version in the form to which Python's tools normalise one, as a wheel's name needs.
#[derive(Clone, Debug)]
pub struct Version(String);

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let is_valid = Regex::new(VERSION).expect("the pattern is sound").is_match(&text);
        is_valid.then_some(Self(text)).ok_or("expected a version such as 7.2.0, 7.10.0a20260830 or 7.2.0+mine")
    }
}

pub struct WheelOptions {
    pub version: Version,
    pub platform: Platform,
}

/// Writes a wheel for each GPU. The code of `hosts`, if there are any, goes in each as a kpack.
pub fn wheels(
    libraries: &[Library],
    hosts: &[HostLibrary],
    options: &WheelOptions,
    job: &Job,
) -> Result<Report, Error> {
    let subsets = subsets(libraries, job.targets)?;
    let (mut by_arch, mut notes) =
        (BTreeMap::<_, Members>::new(), BTreeSet::from_iter(left_out(libraries, &subsets, job.targets)));
    for subset in &subsets {
        let layout = job.layout.unwrap_or_else(|| layout_for(subset));
        by_arch.entry(subset.arch().to_owned()).or_default().add(subset, layout)?;
        notes.extend(subset.caveat(layout).or_else(|| caveat(subset, layout, job)));
    }
    refuse_shared(&by_arch)?;

    let files = by_arch.values().map(|members| members.files.len()).sum::<usize>();
    job.progress.begin(files + hosts.iter().map(|host| host.units()).sum::<usize>());
    let every: Vec<_> = by_arch.keys().cloned().collect();
    let kpacks = gather(hosts, job.targets.unwrap_or(&every), job)?;
    let mut output = Output::new(job)?;
    for (arch, members) in &by_arch {
        let kpack = kpacks.get(arch).filter(|archive| archive.keys().next().is_some());
        let own = Vec::from_iter(subsets.iter().filter(|subset| subset.arch() == arch));
        let project = Project::of(arch, &own, kpack.is_some());
        let stem = format!("{}-{}", project.name.replace('-', "_"), options.version.0);
        output.add(format!("{stem}-{}.whl", options.platform.tag()), vec![arch.clone()], |out| {
            let mut wheel = Writer { zip: ZipWriter::new(out), record: Vec::new(), device_files: Vec::new() };
            if let Some(archive) = kpack {
                let mut bytes = Vec::new();
                archive.write(&mut bytes)?;
                wheel.add_device_file(format!("{KPACK_FOLDER}/{}", kpack_name(arch)), &bytes)?;
            }
            for (name, path) in &members.files {
                wheel.add_device_file(format!("{}/{name}", options.platform.library_folder()), &contents(path)?)?;
                advance(job.progress)?;
            }
            wheel.finish(arch, &project, &stem, options)
        })?;
    }
    Ok(Report { packages: output.commit()?, notes: notes.into_iter().collect() })
}

/// What pip knows a wheel by.
struct Project {
    name: String,
    /// Whether it goes beside AMD's wheel for its GPU, and so has none of that one's files.
    is_addition: bool,
}

impl Project {
    /// AMD's wheel has a GPU's rocBLAS and kpacks. Under the same name, one with just hipBLASLt would uninstall those.
    fn of(arch: &str, subsets: &[&Subset], has_kpack: bool) -> Self {
        let is_addition = !has_kpack && subsets.iter().all(|subset| subset.has_own_side_files());
        let hosts = Vec::from_iter(subsets.iter().map(|subset| subset.folder.host().key()));
        let start = if is_addition { format!("taut-{}", hosts.join("-")) } else { "rocm-sdk-device".into() };
        Self { name: format!("{start}-{arch}"), is_addition }
    }
}

/// The layout in which no two wheels share a file, if the host allows that one.
fn layout_for(subset: &Subset) -> Layout {
    let would_share = subset.shared_files().next().is_some() && !subset.needs_flat();
    if would_share || subset.has_own_side_files() { Layout::PerArch } else { subset.own_layout() }
}

fn caveat(subset: &Subset, layout: Layout, job: &Job) -> Option<String> {
    let (host, is_shared) = (subset.folder.host(), subset.shared_files().next().is_some());
    match layout {
        Layout::Flat if is_shared => Some(format!(
            "some of {host}'s files are not named for their target, so do not install such a wheel beside another \
             GPU's; --layout per-arch allows that"
        )),
        Layout::PerArch if is_shared && job.layout.is_none() && subset.own_layout() == Layout::Flat => {
            Some(format!("{host}'s files are in a folder for each target, since some are not named for theirs"))
        }
        _ => None,
    }
}

fn refuse_shared(by_arch: &BTreeMap<String, Members>) -> Result<(), Error> {
    let mut owners = BTreeMap::new();
    for (arch, name) in by_arch.iter().flat_map(|(arch, members)| members.files.keys().map(move |name| (arch, name))) {
        if let Some(first) = owners.insert(name.to_lowercase(), arch) {
            return Err(Error::Shared { first: first.clone(), second: arch.clone(), name: name.clone() });
        }
    }
    Ok(())
}

struct Writer<W: Write + Seek> {
    zip: ZipWriter<W>,
    record: Vec<u8>,
    /// The GPU's files so far, by their names from the package's folder.
    device_files: Vec<String>,
}

impl<W: Write + Seek> Writer<W> {
    fn add_device_file(&mut self, name: String, bytes: &[u8]) -> io::Result<()> {
        self.add(&format!("{PACKAGE}/{name}"), bytes)?;
        self.device_files.push(name);
        Ok(())
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.record.extend(record_line(name, Some(bytes))?);
        self.store(name, bytes)
    }

    fn store(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let is_compressed = bytes.starts_with(b"CCOB") || name.ends_with(ZLIB_SUFFIX) || name.ends_with(".kpack");
        let options = SimpleFileOptions::default()
            .compression_method(if is_compressed { CompressionMethod::Stored } else { CompressionMethod::Deflated })
            .compression_level((!is_compressed).then_some(DEFLATE_LEVEL.into()))
            .last_modified_time(DateTime::default())
            .system(System::Unix)
            .unix_permissions(0o644);
        self.zip.start_file(name, options)?;
        self.zip.write_all(bytes)
    }

    fn finish(mut self, arch: &str, project: &Project, stem: &str, options: &WheelOptions) -> io::Result<()> {
        let (Project { name, is_addition }, version, tag) = (project, &options.version.0, options.platform.tag());
        let links = if *is_addition { name } else { arch };
        self.add(&format!("{PACKAGE}/.devel_links/{links}.json"), &self.devel_links(version)?)?;
        if !is_addition {
            self.add(&format!("{PACKAGE}/__init__.py"), b"")?;
        }
        let metadata =
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: GPU code for {arch}\n");
        let wheel = format!("Wheel-Version: 1.0\nGenerator: taut\nRoot-Is-Purelib: false\nTag: {tag}\n");
        for (name, text) in [("METADATA", metadata), ("WHEEL", wheel), ("top_level.txt", format!("{PACKAGE}\n"))] {
            self.add(&format!("{stem}.dist-info/{name}"), text.as_bytes())?;
        }
        let name = format!("{stem}.dist-info/RECORD");
        let record = [std::mem::take(&mut self.record), record_line(&name, None)?].concat();
        self.store(&name, &record)?;
        self.zip.finish()?;
        Ok(())
    }

    /// The links that `rocm-sdk init` makes from its development package to these files.
    fn devel_links(&self, version: &str) -> serde_json::Result<Vec<u8>> {
        let link = |name: &String| json!({ "relpath": name, "target": format!("{}{PACKAGE}/{name}", "../".repeat(name.split('/').count())) });
        let links: Vec<_> = self.device_files.iter().map(link).collect();
        serde_json::to_vec_pretty(&json!({ "version": version, "links": links }))
    }
}
