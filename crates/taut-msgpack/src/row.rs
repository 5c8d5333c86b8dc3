//! The usual row of a catalog's table, which takes an eighth of the memory of the map that it stands for.

use smallvec::SmallVec;

use crate::Value;
use crate::decode::{Head, Reader};

/// A row of just some sizes, an index and perhaps a speed.
#[derive(Clone, Debug, PartialEq)]
pub struct SizeRow {
    pub key: SmallVec<[u32; 4]>,
    pub index: i64,
    /// Never NaN.
    pub speed: Option<f64>,
}

impl SizeRow {
    /// `None` if the next value is anything else.
    pub(crate) fn read(reader: &mut Reader) -> Option<Self> {
        let Head::Map(keys) = reader.head().ok()? else { return None };
        let (mut key, mut index, mut speed) = (None, None, None);
        for _ in 0..keys {
            match (reader.head().ok()?, reader.head().ok()?) {
                (Head::Text(b"index"), Head::Integer(integer)) => index = Some(integer.try_into().ok()?),
                (Head::Text(b"speed"), Head::Integer(integer)) => speed = Some(integer as f64),
                (Head::Text(b"speed"), Head::Float(float)) if !float.is_nan() => speed = Some(float),
                (Head::Text(b"key"), Head::List(length)) => {
                    let sizes = key.insert(SmallVec::new());
                    for _ in 0..length {
                        let Head::Integer(size) = reader.head().ok()? else { return None };
                        sizes.push(size.try_into().ok()?);
                    }
                }
                _ => return None,
            }
        }
        Some(Self { key: key?, index: index?, speed })
    }

    /// A map whose keys are in order.
    pub fn to_value(&self) -> Value<'static> {
        let sizes = self.key.iter().map(|&size| Value::Integer(size.into())).collect();
        let entries = [("index", Value::Integer(self.index.into())), ("key", Value::List(sizes))];
        let speed = self.speed.map(|speed| ("speed", Value::Float(speed)));
        Value::Map(entries.into_iter().chain(speed).map(|(name, value)| (name.into(), value)).collect())
    }
}
