//! One `.tar.gz` for all the targets, to unpack in the host library's folder.

use std::collections::BTreeSet;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, Header};
use taut_library::Library;

use super::output::{DEFLATE_LEVEL, Job, Output, Report};
use super::subset::{Members, contents, left_out, subsets};
use crate::Error;
use crate::error::advance;

/// More targets than this are counted in the tarball's name, not listed.
const NAMED_TARGET_LIMIT: usize = 4;

/// 1980, where zip's calendar starts too. Some tools warn of anything earlier.
const TIME_SECONDS: u64 = 315_532_800;

pub fn tarball(libraries: &[Library], job: &Job) -> Result<Report, Error> {
    let subsets = subsets(libraries, job.targets)?;
    let (mut members, mut notes) =
        (Members::default(), BTreeSet::from_iter(left_out(libraries, &subsets, job.targets)));
    for subset in &subsets {
        let layout = job.layout.unwrap_or(subset.own_layout());
        members.add(subset, layout)?;
        notes.extend(subset.caveat(layout));
    }
    let hosts: BTreeSet<_> = subsets.iter().map(|subset| subset.folder.host().key()).collect();
    let targets = Vec::from_iter(subsets.iter().map(|subset| subset.arch().to_owned()).collect::<BTreeSet<_>>());
    let which =
        if targets.len() > NAMED_TARGET_LIMIT { format!("{}-targets", targets.len()) } else { targets.join("-") };
    let name = format!("{}-{which}.tar.gz", Vec::from_iter(hosts).join("-"));

    job.progress.begin(members.files.len());
    let mut output = Output::new(job)?;
    output.add(name, targets, |out| {
        let mut tar = Builder::new(GzEncoder::new(out, Compression::new(DEFLATE_LEVEL)));
        for (name, path) in &members.files {
            let bytes = contents(path)?;
            tar.append_data(&mut header(bytes.len()), name, &*bytes)?;
            advance(job.progress)?;
        }
        tar.into_inner()?.finish()?;
        Ok(())
    })?;
    Ok(Report { packages: output.commit()?, notes: notes.into_iter().collect() })
}

fn header(bytes: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(tar::EntryType::Regular);
    header.set_size(bytes as u64);
    header.set_mode(0o644);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(TIME_SECONDS);
    header
}
