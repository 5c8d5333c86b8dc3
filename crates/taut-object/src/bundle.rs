//! Offload bundles: one code object for each of several targets, plain or compressed as a whole.

mod batch;
mod compressed;
mod md5;
mod patched;
mod table;

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use taut_isa::TargetId;

use self::md5::digests;
use self::table::{Entry, Table};
use crate::Error;
use crate::fields::{array, check_apart, check_size, within};

pub use batch::{batches, inflated_bytes};
pub use compressed::Packing;
pub use patched::Patched;
pub(crate) use table::ALIGNMENT_BYTES;

/// How much of a plain bundle holds its table of entries, since ROCm's CLR shows comgr no more than this.
const TABLE_LIMIT_BYTES: u64 = 4096;

/// The id of the empty entry that opens a bundle, on Windows too.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

/// One code object out of a container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code<'a> {
    /// Its target as the container spells it, such as `gfx90a:xnack-` or `gfx11-generic`. We need not know it.
    pub target: String,
    pub bytes: Cow<'a, [u8]>,
}

impl Code<'_> {
    pub fn processor(&self) -> &str {
        processor_of(&self.target)
    }
}

/// A target's name without its features.
pub fn processor_of(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}

/// What a bundle holds, read from its first few bytes.
#[derive(Clone, Debug)]
pub struct Outline {
    pub packing: Packing,
    /// The bundle's length in its file, which the first compressed version does not record.
    pub stored_bytes: Option<u64>,
    pub inflated_bytes: u64,
    /// Each code object's target and size.
    pub codes: Vec<(String, u64)>,
}

impl Outline {
    /// Reads the table of entries, and inflates no more than that.
    pub fn read(mut image: impl Read) -> Result<Self, Error> {
        let magic: [u8; 4] = array(&mut image)?;
        let mut image = magic.chain(image);
        let (table, packing, stored_bytes) = if magic == *compressed::MAGIC {
            let header = compressed::Header::read(&mut image)?;
            (Table::read(&mut header.decoder(image)?)?, header.packing(), header.total_bytes)
        } else {
            let table = Table::read(&mut image)?;
            let bytes = table.bundle_bytes();
            (table, Packing::Plain, Some(bytes))
        };
        let size = |entry: &Entry| Some((entry.target()?.to_owned(), entry.end - entry.start));
        let codes = table.entries.iter().filter_map(size).collect();
        Ok(Self { packing, stored_bytes, inflated_bytes: table.bundle_bytes(), codes })
    }
}

/// The length of the bundle that `image` starts with, from its headers alone.
pub(crate) fn stored_length(magic: &[u8], mut image: impl Read) -> Result<u64, Error> {
    if magic == compressed::MAGIC {
        compressed::Header::read(&mut image)?.total_bytes.ok_or(compressed::NO_LENGTH)
    } else {
        Ok(Table::read(&mut image)?.bundle_bytes())
    }
}

/// A whole bundle in memory, inflated.
#[derive(Debug)]
pub struct Bundle<'a> {
    header: Option<compressed::Header>,
    /// Holds every entry of the table.
    bytes: Cow<'a, [u8]>,
    table: Table,
}

impl<'a> Bundle<'a> {
    /// Whether an image starts as a bundle does.
    pub fn is_one(image: &[u8]) -> bool {
        image.get(..4).is_some_and(|magic| magic == compressed::MAGIC || table::MAGIC.starts_with(magic))
    }

    /// Takes one allocation for a compressed bundle, and none for a plain one's code.
    pub fn read(image: &'a [u8]) -> Result<Self, Error> {
        let (header, bytes) = if image.starts_with(compressed::MAGIC) {
            let mut stream = image;
            let header = compressed::Header::read(&mut stream)?;
            let bytes = header.inflate(stream)?;
            (Some(header), Cow::Owned(bytes))
        } else {
            (None, Cow::Borrowed(image))
        };
        let table = Table::read(&mut &*bytes)?;
        if table.bundle_bytes() > bytes.len() as u64 {
            return Err(Error::Truncated);
        }
        check_apart(table.entries.iter().map(|entry| entry.end - entry.start), bytes.len(), "its entries overlap")?;
        Ok(Self { header, bytes, table })
    }

    pub fn packing(&self) -> Packing {
        self.header.as_ref().map_or(Packing::Plain, compressed::Header::packing)
    }

    /// The code objects, in the bundle's order.
    pub fn codes(&self) -> Vec<Code<'_>> {
        let code = |entry: &Entry| Some(Code { target: entry.target()?.into(), bytes: self.payload(entry).into() });
        self.table.entries.iter().filter_map(code).collect()
    }

    /// Refuses a bundle that can be read, but not by HIP.
    pub fn check_loadable(&self) -> Result<(), Error> {
        match &self.header {
            Some(header) if header.total_bytes.is_none() => Err(compressed::NO_LENGTH),
            Some(_) => Ok(()),
            None => check_table_size(&self.table),
        }
    }

    /// Compares a compressed bundle with its recorded hash. HIP does not, and would run the damaged code.
    pub fn check_hash(&self) -> Result<(), Error> {
        Self::check_hashes(&[self]).remove(0)
    }

    /// Does as [`Self::check_hash`] for each, in little more time than the largest takes alone.
    pub fn check_hashes(bundles: &[&Self]) -> Vec<Result<(), Error>> {
        let compressed = bundles.iter().filter(|bundle| bundle.header.is_some());
        let mut digests = digests(&Vec::from_iter(compressed.map(|bundle| vec![&*bundle.bytes]))).into_iter();
        let mut check = |header: &compressed::Header| header.check(digests.next().expect("each has its digest"));
        bundles.iter().map(|bundle| bundle.header.as_ref().map_or(Ok(()), &mut check)).collect()
    }

    /// A compressed bundle of one code object, in the form that the most releases read.
    pub fn compress(id: TargetId, code: &[u8]) -> Result<Vec<u8>, Error> {
        Self::empty(Some(compressed::Header::PORTABLE))
            .with_codes(&[Code { target: id.to_string(), bytes: code.into() }])
    }

    /// A bundle of these code objects that is not compressed.
    pub fn plain(codes: &[Code]) -> Result<Vec<u8>, Error> {
        Self::empty(None).with_codes(codes)
    }

    fn empty(header: Option<compressed::Header>) -> Self {
        let host = Entry { id: HOST_ID.into(), start: 0, end: 0 };
        Self { header, bytes: Cow::Borrowed(&[]), table: Table { entries: vec![host] } }
    }

    /// A bundle of other code, packed as this one is so that the runtime which read this one reads that too.
    /// It is refused if this one does not match its hash, since the new hash would vouch for damaged code.
    pub fn with_codes(&self, codes: &[Code]) -> Result<Vec<u8>, Error> {
        self.pieces_with(codes).map(|pieces| pieces.concat())
    }

    /// The same bundle in pieces. Those of a plain one borrow the code objects.
    pub(crate) fn pieces_with<'b>(&'b self, codes: &'b [Code]) -> Result<Vec<Cow<'b, [u8]>>, Error> {
        let is_repeat = |&(at, code): &(usize, &Code)| codes[..at].iter().any(|other| other.target == code.target);
        if let Some((_, code)) = codes.iter().enumerate().find(is_repeat) {
            return Err(Error::DuplicateTarget(code.target.clone()));
        }
        let for_host = self.table.entries.iter().filter(|entry| entry.target().is_none());
        let for_host = for_host.map(|entry| (entry.id.clone(), self.payload(entry)));
        let for_gpus = codes.iter().map(|code| (self.table.id_for(&code.target), &*code.bytes));
        let (ids, payloads): (Vec<_>, Vec<_>) = for_host.chain(for_gpus).unzip();
        let table = Table::lay_out(ids, payloads.iter().map(|payload| payload.len() as u64));
        check_size(table.bundle_bytes())?;
        let pieces = table.pieces(&payloads);
        let Some(header) = &self.header else { return check_table_size(&table).map(|()| pieces) };
        let pieces: Vec<&[u8]> = pieces.iter().map(|piece| &**piece).collect();
        // A bundle that was never read has nothing to check.
        let messages = [pieces.clone(), vec![&*self.bytes]];
        let messages = &messages[..if self.bytes.is_empty() { 1 } else { 2 }];
        let (digests, stream) = rayon::join(|| digests(messages), || header.deflate(&pieces));
        digests.get(1).map(|&old| header.check(old)).transpose()?;
        Ok(vec![header.seal(stream?, digests[0]).into()])
    }

    /// The bundle's bytes, and where in them the code that HIP would pick for `device` lies.
    pub(crate) fn into_code_for(self, device: TargetId) -> Result<(Cow<'a, [u8]>, Range<usize>), Error> {
        self.check_loadable()?;
        let range = self.entry_for(device).ok_or(Error::NoCodeFor(device.target.name))?.range();
        Ok((self.bytes, range))
    }

    /// The code object that HIP would pick for `device`.
    pub fn code_for(&self, device: TargetId) -> Option<&[u8]> {
        self.entry_for(device).map(|entry| self.payload(entry))
    }

    /// An entry for the GPU itself beats a generic one.
    fn entry_for(&self, device: TargetId) -> Option<&Entry> {
        let ids =
            self.table.entries.iter().filter_map(|entry| Some((entry.target()?.parse::<TargetId>().ok()?, entry)));
        Some(ids.filter(|(id, _)| id.runs_on(device)).min_by_key(|(id, _)| id.target.is_generic())?.1)
    }

    fn payload(&self, entry: &Entry) -> &[u8] {
        &self.bytes[entry.range()]
    }
}

fn check_table_size(table: &Table) -> Result<(), Error> {
    within(table.own_bytes(), TABLE_LIMIT_BYTES, "bytes in the table of entries that HIP reads").map(drop)
}
