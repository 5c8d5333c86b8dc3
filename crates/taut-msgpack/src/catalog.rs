//! A catalog of any of the three hosts, plain or indexed.

use std::borrow::Cow;

use crate::decode::{Head, Reader, Tables};
use crate::{Encoded, Unreadable, Value};

/// Solutions, and the tree that picks one.
#[derive(Clone, Debug, PartialEq)]
pub struct RawCatalog<'a, Tree = Value<'a>> {
    pub solutions: Vec<RawSolution<'a>>,
    pub tree: Tree,
    pub version: Option<Value<'a>>,
    /// Whether the solutions were slices of one blob, which hosts up to ROCm 7.2 cannot read.
    pub is_indexed: bool,
}

/// One well-formed value, left encoded since a catalog may hold tens of thousands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawSolution<'a> {
    bytes: Cow<'a, [u8]>,
    index: Option<i128>,
}

impl<'a> RawCatalog<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        Self::read(Reader::new(bytes), Reader::value)
    }

    /// Reads enough to find where the tree leads and whether it is sound. Of the rows of a table that lead to one solution, it
    /// keeps only the first and any that are odd: tables are most of a catalog, and take ten times their size in memory.
    pub fn outline(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        Self::read(Reader { rest: bytes, tables: Tables::Thinned }, Reader::value)
    }

    /// Reads all of it, with each table whose rows allow that as a [`Value::Table`].
    pub fn compact(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        Self::read(Reader { rest: bytes, tables: Tables::Compact }, Reader::value)
    }

    /// The plain form, which every host reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        const IN_MEMORY: &str = "a vector takes any bytes";
        let mut bytes = Vec::new();
        rmp::encode::write_map_len(&mut bytes, 2 + u32::from(self.version.is_some())).expect(IN_MEMORY);
        bytes.extend(Value::from("solutions").to_bytes());
        rmp::encode::write_array_len(&mut bytes, self.solutions.len() as u32).expect(IN_MEMORY);
        self.solutions.iter().for_each(|solution| bytes.extend_from_slice(&solution.bytes));
        for (key, value) in [("library", &self.tree)].into_iter().chain(self.version.iter().map(|one| ("version", one)))
        {
            bytes.extend(Value::from(key).to_bytes());
            bytes.extend(value.to_bytes());
        }
        bytes
    }
}

impl<'a> RawCatalog<'a, &'a [u8]> {
    /// Reads a catalog, and leaves its tree encoded as its solutions are.
    pub fn pieces(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        Self::read(Reader::new(bytes), Reader::encoded)
    }
}

impl<'a, Tree> RawCatalog<'a, Tree> {
    fn read(
        mut reader: Reader<'a>,
        read_tree: fn(&mut Reader<'a>) -> Result<Tree, Unreadable>,
    ) -> Result<Self, Unreadable> {
        let Head::Map(keys) = reader.head()? else { return Err(Unreadable::NotAMap) };
        let (mut listed, mut tree, mut version, mut index, mut blob) = (None, None, None, None, None);
        for _ in 0..keys {
            match reader.value()?.text() {
                Some("solutions") => listed = Some(read_list(&mut reader)?),
                Some("library") => tree = Some(read_tree(&mut reader)?),
                Some("version") => version = Some(reader.value()?),
                Some("solutions_index") => index = Some(reader.value()?),
                Some("solutions_blob") => blob = Some(reader.value()?),
                _ => _ = reader.encoded()?,
            }
        }
        let (solutions, is_indexed) = match (index, blob) {
            (Some(index), Some(Value::Bytes(blob))) => (slice_blob(&index, blob)?, true),
            (None, None) => (listed.ok_or(Unreadable::Lacks("list of `solutions`"))?, false),
            _ => return Err(Unreadable::Index),
        };
        Ok(Self { solutions, tree: tree.ok_or(Unreadable::Lacks("`library`"))?, version, is_indexed })
    }
}

fn read_list<'a>(reader: &mut Reader<'a>) -> Result<Vec<RawSolution<'a>>, Unreadable> {
    let Head::List(length) = reader.head()? else { return Err(Unreadable::Lacks("list of `solutions`")) };
    (0..length).map(|_| RawSolution::read(reader)).collect()
}

/// The index is a flat list of triples: a solution's number, and the offset and length of its slice.
fn slice_blob<'a>(index: &Value, blob: &'a [u8]) -> Result<Vec<RawSolution<'a>>, Unreadable> {
    // Slices that overlap could make a small file stand for any amount of work.
    let mut unclaimed = blob.len();
    let slice = |triple: &[Value]| {
        let [number, offset, length] = triple else { return None };
        let [offset, length] = [offset, length].map(|field| usize::try_from(field.integer()?).ok());
        unclaimed = unclaimed.checked_sub(length?)?;
        let solution = RawSolution::read(&mut Reader::new(blob.get(offset?..)?.get(..length?)?)).ok()?;
        (solution.index()? == number.integer()?).then_some(solution)
    };
    index.list().chunks(3).map(slice).collect::<Option<_>>().ok_or(Unreadable::Index)
}

impl<'a> RawSolution<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, Unreadable> {
        let (bytes, index) = reader.encoded_with("index")?;
        Ok(Self { bytes: bytes.into(), index: index.and_then(|index| Encoded(index).value().integer()) })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn value(&self) -> Value<'_> {
        Encoded(&self.bytes).value()
    }

    /// What lies under one key, without building the rest.
    pub fn field(&self, key: &str) -> Option<Value<'_>> {
        Encoded(&self.bytes).field(key).map(Encoded::value)
    }

    /// A copy in which `change` has changed what lies under a key other than `index`. `None` unless it says that it has.
    pub fn with_field(&self, key: &str, change: impl FnOnce(&mut Value) -> bool) -> Option<Self> {
        let old = Encoded(&self.bytes).field(key)?;
        let (mut value, start) = (old.value(), old.0.as_ptr().addr() - self.bytes.as_ptr().addr());
        let new = change(&mut value).then(|| value.to_bytes())?;
        let bytes = [&self.bytes[..start], &new, &self.bytes[start + old.0.len()..]].concat();
        Some(Self { bytes: bytes.into(), index: self.index })
    }

    /// The number by which tables, and users, refer to it.
    pub fn index(&self) -> Option<i128> {
        self.index
    }
}

impl From<&Value<'_>> for RawSolution<'_> {
    fn from(value: &Value) -> Self {
        Self { bytes: value.to_bytes().into(), index: value["index"].integer() }
    }
}
