//! The list of what was changed in a folder. Its checksums keep a file that the app's own update has since replaced
//! from being rolled back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};
use taut_library::{read_file, stays_inside};

/// A record has some 200 bytes for each file.
const MAX_RECORD_BYTES: usize = 16 << 20;
const MAX_NAME_BYTES: usize = 1024;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub files: BTreeMap<String, Entry>,
    /// Those that were made for the files.
    pub folders: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// `None` if there was no such file.
    pub original: Option<Checksum>,
    /// Each file that Taut has put there.
    pub ours: Vec<Checksum>,
}

/// The length and CRC-32 of a file, or of the path in a link.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum(usize, u32);

impl Record {
    /// An absent record is empty. Nobody vouches for one, so none of its names may lead outside any of the `folders`.
    pub fn read(path: &Path, folders: &[&Path]) -> io::Result<Self> {
        let record: Self = match read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            Ok(bytes) if bytes.len() > MAX_RECORD_BYTES => return Err(ErrorKind::FileTooLarge.into()),
            bytes => serde_json::from_slice(&bytes?)?,
        };
        let is_link =
            |part: &Path| part != Path::new("") && folders.iter().any(|folder| folder.join(part).is_symlink());
        let leads_out = |name: &&String| !stays_inside(name) || Path::new(name).ancestors().skip(1).any(is_link);
        match record.files.keys().chain(&record.folders).find(|name| name.len() > MAX_NAME_BYTES || leads_out(name)) {
            Some(name) if name.len() > MAX_NAME_BYTES => Err(ErrorKind::InvalidFilename.into()),
            Some(name) => Err(io::Error::other(format!("{name:?} leads outside the folder"))),
            None => Ok(record),
        }
    }
}

impl Checksum {
    /// `None` if there is no such file.
    pub fn of(path: &Path) -> io::Result<Option<Self>> {
        let of = |bytes: &[u8]| Some(Self(bytes.len(), crc32fast::hash(bytes)));
        if let Ok(target) = fs::read_link(path) {
            return Ok(of(target.as_os_str().as_encoded_bytes()));
        }
        match read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(of(&bytes?)),
        }
    }
}
