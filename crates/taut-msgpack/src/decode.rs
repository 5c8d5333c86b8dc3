//! Steps through MessagePack. Unlike serde it can pass over a value and give its bytes, which lets a catalog's solutions
//! stay encoded until they are wanted, and be written back as they were.

use foldhash::{HashSet, HashSetExt};
use rmp::Marker;

use crate::error::{MAX_ITEMS, MAX_NESTING, MAX_VALUES, Unreadable};
use crate::{SizeRow, Value};

/// The start of a value. A list or a map is followed by its contents.
pub(crate) enum Head<'a> {
    Nil,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Bytes(&'a [u8]),
    Text(&'a [u8]),
    List(usize),
    Map(usize),
}

/// How the list under each key `table` is built.
#[derive(Clone, Copy)]
pub(crate) enum Tables {
    Whole,
    /// Without the rows that differ from an earlier one only in their sizes and speed.
    Thinned,
    /// As a [`Value::Table`], if all its rows suit that.
    Compact,
}

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    pub rest: &'a [u8],
    pub tables: Tables,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, tables: Tables::Whole }
    }

    pub fn value(&mut self) -> Result<Value<'a>, Unreadable> {
        // A value takes at least a byte. Where there may be too many, they are counted before any takes memory.
        if self.rest.len() > MAX_VALUES {
            self.clone().encoded()?;
        }
        self.build(MAX_NESTING)
    }

    /// Passes over a value and returns its bytes, which [`Value::parse`] is then sure to take.
    pub fn encoded(&mut self) -> Result<&'a [u8], Unreadable> {
        let start = self.rest;
        if self.skip(1, MAX_NESTING)? > 1 + MAX_VALUES {
            return Err(Unreadable::TooManyValues);
        }
        Ok(self.passed_since(start))
    }

    /// Passes over a value and returns its bytes. If it is a map with `key`, it also gives those of what lies under that.
    pub fn encoded_with(&mut self, key: &str) -> Result<(&'a [u8], Option<&'a [u8]>), Unreadable> {
        let (start, mut field, mut within) = (self.rest, None, 0);
        match self.head()? {
            Head::List(length) => within = self.skip(length, MAX_NESTING - 1)?,
            Head::Map(length) => {
                for _ in 0..length {
                    let mut ahead = self.clone();
                    let is_wanted = matches!(ahead.head()?, Head::Text(name) if name == key.as_bytes());
                    within += self.skip(2, MAX_NESTING - 1)?;
                    if is_wanted {
                        field = Some(self.passed_since(ahead.rest));
                    }
                }
            }
            _ => {}
        }
        if within > MAX_VALUES {
            return Err(Unreadable::TooManyValues);
        }
        Ok((self.passed_since(start), field))
    }

    /// The bytes that were read since `start` was the rest.
    pub fn passed_since(&self, start: &'a [u8]) -> &'a [u8] {
        &start[..start.len() - self.rest.len()]
    }

    #[inline(always)]
    pub fn head(&mut self) -> Result<Head<'a>, Unreadable> {
        Ok(match Marker::from_u8(self.unsigned::<1>()? as u8) {
            Marker::Null => Head::Nil,
            Marker::True => Head::Bool(true),
            Marker::False => Head::Bool(false),
            Marker::FixPos(small) => Head::Integer(small.into()),
            Marker::FixNeg(small) => Head::Integer(small.into()),
            Marker::U8 => Head::Integer(self.unsigned::<1>()? as i128),
            Marker::U16 => Head::Integer(self.unsigned::<2>()? as i128),
            Marker::U32 => Head::Integer(self.unsigned::<4>()? as i128),
            Marker::U64 => Head::Integer(u64::from_be_bytes(self.array()?).into()),
            Marker::I8 => Head::Integer(i8::from_be_bytes(self.array()?).into()),
            Marker::I16 => Head::Integer(i16::from_be_bytes(self.array()?).into()),
            Marker::I32 => Head::Integer(i32::from_be_bytes(self.array()?).into()),
            Marker::I64 => Head::Integer(i64::from_be_bytes(self.array()?).into()),
            Marker::F32 => Head::Float(f32::from_be_bytes(self.array()?).into()),
            Marker::F64 => Head::Float(f64::from_be_bytes(self.array()?)),
            Marker::FixStr(length) => Head::Text(self.take(length.into())?),
            Marker::Str8 => Head::Text(self.counted::<1>()?),
            Marker::Str16 => Head::Text(self.counted::<2>()?),
            Marker::Str32 => Head::Text(self.counted::<4>()?),
            Marker::Bin8 => Head::Bytes(self.counted::<1>()?),
            Marker::Bin16 => Head::Bytes(self.counted::<2>()?),
            Marker::Bin32 => Head::Bytes(self.counted::<4>()?),
            Marker::FixArray(length) => Head::List(length.into()),
            Marker::Array16 => Head::List(self.unsigned::<2>()?),
            Marker::Array32 => Head::List(self.long_length()?),
            Marker::FixMap(length) => Head::Map(length.into()),
            Marker::Map16 => Head::Map(self.unsigned::<2>()?),
            Marker::Map32 => Head::Map(self.long_length()?),
            other => return Err(Unreadable::Marker(other.to_u8())),
        })
    }

    fn build(&mut self, levels: usize) -> Result<Value<'a>, Unreadable> {
        let below = levels.checked_sub(1).ok_or(Unreadable::TooDeep)?;
        Ok(match self.head()? {
            Head::Nil => Value::Nil,
            Head::Bool(boolean) => Value::Bool(boolean),
            Head::Integer(integer) => Value::Integer(integer),
            Head::Float(float) => Value::Float(float),
            Head::Bytes(bytes) => Value::Bytes(bytes),
            Head::Text(bytes) => text(bytes),
            Head::List(length) => Value::List(self.repeat(length, |reader| reader.build(below))?),
            Head::Map(length) => Value::Map(self.repeat(length, |reader| reader.entry(below))?),
        })
    }

    fn entry(&mut self, levels: usize) -> Result<(Value<'a>, Value<'a>), Unreadable> {
        let key = self.build(levels)?;
        let value = match self.tables {
            Tables::Thinned if key.text() == Some("table") => self.thinned_table(levels),
            Tables::Compact if key.text() == Some("table") => self.compact_table(levels),
            _ => self.build(levels),
        };
        Ok((key, value?))
    }

    fn compact_table(&mut self, levels: usize) -> Result<Value<'a>, Unreadable> {
        let mut ahead = self.clone();
        let Head::List(length) = ahead.head()? else { return self.build(levels) };
        let Some(rows) = (0..length).map(|_| SizeRow::read(&mut ahead)).collect() else { return self.build(levels) };
        *self = ahead;
        Ok(Value::Table(rows))
    }

    fn thinned_table(&mut self, levels: usize) -> Result<Value<'a>, Unreadable> {
        let Head::List(length) = self.clone().head()? else { return self.build(levels) };
        let below = levels.checked_sub(1).ok_or(Unreadable::TooDeep)?;
        self.head()?;
        let (mut rows, mut seen) = (Vec::new(), HashSet::new());
        for _ in 0..length {
            let mut ahead = self.clone();
            if SizeRow::read(&mut ahead).is_some_and(|row| !seen.insert((row.index, row.key.len()))) {
                *self = ahead;
            } else {
                rows.try_reserve(1).map_err(|_| Unreadable::OutOfMemory)?;
                rows.push(self.build(below)?);
            }
        }
        Ok(Value::List(rows))
    }

    /// The length is believed only as far as there are bytes left for it.
    fn repeat<T>(
        &mut self,
        length: usize,
        item: impl Fn(&mut Self) -> Result<T, Unreadable>,
    ) -> Result<Vec<T>, Unreadable> {
        if length > self.rest.len() {
            return Err(Unreadable::Truncated);
        }
        let mut items = Vec::new();
        items.try_reserve_exact(length).map_err(|_| Unreadable::OutOfMemory)?;
        for _ in 0..length {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Passes over `count` values. Returns how many those are with all that lies within them.
    fn skip(&mut self, count: usize, levels: usize) -> Result<usize, Unreadable> {
        let below = levels.checked_sub(1).ok_or(Unreadable::TooDeep)?;
        let mut within = 0;
        for _ in 0..count {
            match self.head()? {
                Head::List(length @ 1..) => within += self.skip(length, below)?,
                Head::Map(length @ 1..) => within += self.skip(length.saturating_mul(2), below)?,
                _ => {}
            }
        }
        Ok(count + within)
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Unreadable> {
        self.rest.split_off(..length).ok_or(Unreadable::Truncated)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Unreadable> {
        Ok(self.take(N)?.try_into().expect("so many bytes were taken"))
    }

    fn unsigned<const N: usize>(&mut self) -> Result<usize, Unreadable> {
        Ok(self.array::<N>()?.into_iter().fold(0, |sum, byte| sum << 8 | usize::from(byte)))
    }

    #[cold]
    fn long_length(&mut self) -> Result<usize, Unreadable> {
        match self.unsigned::<4>()? {
            length if length > self.rest.len() => Err(Unreadable::Truncated),
            length if length > MAX_ITEMS => Err(Unreadable::TooManyItems),
            length => Ok(length),
        }
    }

    /// Bytes that follow their own count.
    fn counted<const N: usize>(&mut self) -> Result<&'a [u8], Unreadable> {
        let length = self.unsigned::<N>()?;
        self.take(length)
    }
}

/// A string that is not UTF-8 is kept as bytes.
pub(crate) fn text(bytes: &[u8]) -> Value<'_> {
    str::from_utf8(bytes).map_or(Value::Bytes(bytes), Value::from)
}

impl<'a> Value<'a> {
    /// Reads the first value in `bytes`. Like the hosts, it ignores whatever follows.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        Reader::new(bytes).value()
    }
}
