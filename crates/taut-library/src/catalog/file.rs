//! A `.dat` or `.dat.zlib` file: a catalog, or one of hipBLASLt's side tables.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use super::{Catalog, Unreadable, Value};
use crate::{Bytes, read_file};

pub(crate) const ZLIB_SUFFIX: &str = ".zlib";

/// Twice the one catalog of ROCm 5.5, and twenty times the largest since.
const MAX_INFLATED_BYTES: u64 = 250_000_000;
/// AMD's shrink to a 57th at most. A small file may exceed this, up to the allowance.
const MAX_EXPANSION: u64 = 200;
const ALLOWANCE_BYTES: u64 = 4 << 20;

/// The MessagePack of one file.
pub struct CatalogFile {
    contents: Contents,
    has_plain_twin: bool,
}

enum Contents {
    Stored(Bytes),
    Inflated(Vec<u8>),
}

impl CatalogFile {
    /// Like the hosts, it goes by the name to tell whether the file is compressed.
    pub fn read(path: &Path) -> Result<Self, Unreadable> {
        let stored = read_file(path)?;
        if !is_compressed(path) {
            return Ok(Self { contents: Contents::Stored(stored), has_plain_twin: false });
        }
        let limit = (stored.len() as u64 * MAX_EXPANSION).clamp(ALLOWANCE_BYTES, MAX_INFLATED_BYTES);
        let (mut stream, mut inflated) = (ZlibDecoder::new(&*stored).take(limit + 1), Vec::new());
        stream.read_to_end(&mut inflated).map_err(Unreadable::Compression)?;
        if stream.limit() == 0 {
            return Err(Unreadable::TooCompressed(limit));
        }
        Ok(Self { contents: Contents::Inflated(inflated), has_plain_twin: plain_twin(path).is_some() })
    }

    /// What to store under `path` so that it reads back as `messagepack`.
    pub fn pack(path: &Path, messagepack: Vec<u8>) -> Vec<u8> {
        if !is_compressed(path) {
            return messagepack;
        }
        let mut packed = Vec::new();
        ZlibEncoder::new(&*messagepack, Compression::best()).read_to_end(&mut packed).expect("both are in memory");
        packed
    }

    pub(crate) fn is_zlib(&self) -> bool {
        matches!(self.contents, Contents::Inflated(_))
    }

    /// Whether it is compressed, and there is no plain file beside it for the hosts that need one.
    pub(crate) fn is_only_zlib(&self) -> bool {
        self.is_zlib() && !self.has_plain_twin
    }

    pub fn messagepack(&self) -> &[u8] {
        match &self.contents {
            Contents::Stored(bytes) => bytes,
            Contents::Inflated(bytes) => bytes,
        }
    }

    /// See [`Bytes::release`].
    pub(crate) fn release(&self) {
        if let Contents::Stored(bytes) = &self.contents {
            bytes.release();
        }
    }

    pub fn catalog(&self) -> Result<Catalog<'_>, Unreadable> {
        Catalog::parse(self.messagepack())
    }

    /// The whole file as one map, as suits a side table.
    pub fn value(&self) -> Result<Value<'_>, Unreadable> {
        Some(Value::parse(self.messagepack())?)
            .filter(|value| matches!(value, Value::Map(_)))
            .ok_or(Unreadable::NotAMap)
    }

    /// The catalog in the plain form, however it was packed.
    pub fn plain(&self) -> Result<Cow<'_, [u8]>, Unreadable> {
        let catalog = self.catalog()?;
        Ok(if catalog.is_indexed { catalog.to_bytes().into() } else { self.messagepack().into() })
    }
}

fn is_compressed(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(ZLIB_SUFFIX.as_bytes())
}

pub(crate) fn is_catalog(name: &str) -> bool {
    name.trim_end_matches(ZLIB_SUFFIX).ends_with(".dat")
}

/// The `.dat` file beside a `.dat.zlib`, if there is one.
pub(crate) fn plain_twin(path: &Path) -> Option<PathBuf> {
    Some(path.with_extension("")).filter(|plain| is_compressed(path) && plain.exists())
}

/// The name that the compressed form of a `.dat` file has.
pub(crate) fn zlib_twin(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ZLIB_SUFFIX);
    name.into()
}
