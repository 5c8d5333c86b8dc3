//! Compressed bundles: `CCOB`, a version, a method, sizes and a hash, then one stream that inflates to a plain bundle.

use std::fmt;
use std::io::{Read, Write};

use zstd::zstd_safe::CParameter;

use super::md5::Digest;
use crate::fields::{array, check_size, integer};
use crate::{Error, Method, SIZE_LIMIT_BYTES};

pub(super) const MAGIC: &[u8; 4] = b"CCOB";

/// Version 1 does not record its own length, so HIP cannot load it (ROCm/clr issue 99).
pub(super) const NO_LENGTH: Error = Error::Unsupported { what: "compressed bundle version", value: 1 };

/// With a long window, the quickest level packs AMD's code nearly as well as clang's bundler does, in under half the time.
const ZSTD_PARAMETERS: [CParameter; 3] =
    [CParameter::CompressionLevel(1), CParameter::HashLog(18), CParameter::MinMatch(7)];
/// Code for one target is much like that for the next, so the window reaches back over one of rocBLAS's largest.
/// It can be longer for a bundle in one piece, as zstd then keeps no copy of it.
const ZSTD_WINDOW_LOG: u32 = 24;
const WHOLE_ZSTD_WINDOW_LOG: u32 = 26;

/// The start of the MD5 of the plain bundle.
type Hash = [u8; 8];

/// How a bundle is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Packing {
    Plain,
    Compressed { version: u16, method: Method },
}

impl fmt::Display for Packing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => f.write_str("bundle"),
            Self::Compressed { version, method: Method::Zlib } => write!(f, "compressed bundle v{version} (zlib)"),
            Self::Compressed { version, method: Method::Zstd } => write!(f, "compressed bundle v{version} (zstd)"),
        }
    }
}

#[derive(Debug)]
pub(super) struct Header {
    version: u16,
    method: Method,
    /// The length of the header and the stream together.
    pub total_bytes: Option<u64>,
    pub inflated_bytes: u64,
    hash: Hash,
}

fn size_width(version: u16) -> usize {
    if version == 3 { 8 } else { 4 }
}

fn header_bytes(version: u16) -> u64 {
    (MAGIC.len() + 4 + 2 * size_width(version) + size_of::<Hash>()) as u64
}

impl Header {
    /// The header of an empty bundle, in the version and method that every HIP which inflates at all can read.
    pub const PORTABLE: Self =
        Self { version: 2, method: Method::Zstd, total_bytes: None, inflated_bytes: 0, hash: [0; 8] };

    pub fn read(source: &mut impl Read) -> Result<Self, Error> {
        array::<4>(source)?;
        let version = match integer(source, 2)? as u16 {
            known @ 1..=3 => known,
            other => return Err(Error::Unsupported { what: "compressed bundle version", value: other.into() }),
        };
        let method = match integer(source, 2)? as u32 {
            0 => Method::Zlib,
            1 => Method::Zstd,
            value => return Err(Error::Unsupported { what: "compression method", value }),
        };
        let total_bytes = (version > 1).then(|| integer(source, size_width(version))).transpose()?;
        let inflated_bytes = integer(source, size_width(version))?;
        check_size(inflated_bytes.max(total_bytes.unwrap_or(0)))?;
        Ok(Self { version, method, total_bytes, inflated_bytes, hash: array(source)? })
    }

    pub fn packing(&self) -> Packing {
        Packing::Compressed { version: self.version, method: self.method }
    }

    /// Inflates what follows the header, as far as it is read.
    pub fn decoder<'a>(&self, stream: impl Read + 'a) -> Result<Box<dyn Read + 'a>, Error> {
        Ok(match self.method {
            Method::Zlib => Box::new(flate2::read::ZlibDecoder::new(stream)),
            Method::Zstd => {
                let mut decoder = zstd::Decoder::new(stream)?;
                // The bundler matches across targets, with a window that may span the whole bundle.
                decoder.window_log_max(SIZE_LIMIT_BYTES.ilog2())?;
                Box::new(decoder)
            }
        })
    }

    /// Inflates all that follows the header.
    pub fn inflate(&self, rest: &[u8]) -> Result<Vec<u8>, Error> {
        let stream = match self.total_bytes {
            Some(total) => rest.get(..total.saturating_sub(header_bytes(self.version)) as usize),
            None => Some(rest),
        };
        self.method.inflate(stream.ok_or(Error::Truncated)?, self.inflated_bytes)
    }

    /// Holds the inflated bundle's digest to the hash. One of zeros was never filled in, and passes.
    pub fn check(&self, digest: Digest) -> Result<(), Error> {
        if self.hash == Hash::default() || digest.starts_with(&self.hash) { Ok(()) } else { Err(Error::WrongHash) }
    }

    /// Compresses a plain bundle with this header's method.
    pub fn deflate(&self, pieces: &[&[u8]]) -> Result<Stream, Error> {
        let inflated_bytes = pieces.iter().map(|piece| piece.len() as u64).sum();
        let bytes = match (self.method, pieces) {
            (Method::Zlib, _) => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
                pieces.iter().try_for_each(|piece| encoder.write_all(piece))?;
                encoder.finish()?
            }
            (Method::Zstd, [whole]) => {
                let mut compressor = zstd::bulk::Compressor::default();
                ZSTD_PARAMETERS.into_iter().try_for_each(|parameter| compressor.set_parameter(parameter))?;
                compressor.window_log(WHOLE_ZSTD_WINDOW_LOG)?;
                compressor.compress(whole)?
            }
            (Method::Zstd, _) => {
                let mut encoder = zstd::Encoder::new(Vec::new(), 0)?;
                ZSTD_PARAMETERS.into_iter().try_for_each(|parameter| encoder.set_parameter(parameter))?;
                encoder.window_log(ZSTD_WINDOW_LOG)?;
                encoder.set_pledged_src_size(Some(inflated_bytes))?;
                pieces.iter().try_for_each(|piece| encoder.write_all(piece))?;
                encoder.finish()?
            }
        };
        Ok(Stream { bytes, inflated_bytes })
    }

    /// Puts a header before a stream: of this one's version, or of version 2 in place of the first.
    pub fn seal(&self, Stream { mut bytes, inflated_bytes }: Stream, digest: Digest) -> Vec<u8> {
        let version = self.version.max(2);
        let [total, inflated] = [header_bytes(version) + bytes.len() as u64, inflated_bytes].map(u64::to_le_bytes);
        let fields = [
            MAGIC.as_slice(),
            &version.to_le_bytes(),
            &(self.method as u16).to_le_bytes(),
            &total[..size_width(version)],
            &inflated[..size_width(version)],
            &digest[..size_of::<Hash>()],
        ];
        bytes.splice(..0, fields.concat());
        bytes
    }
}

/// What follows the header.
pub(super) struct Stream {
    bytes: Vec<u8>,
    inflated_bytes: u64,
}
