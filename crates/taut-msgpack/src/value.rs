//! Any MessagePack value. Catalogs are read in this form because their schema differs by library and release, a damaged
//! one must still be described, and one that is rewritten must lose nothing.

use std::borrow::Cow;
use std::fmt;
use std::ops::Index;

use serde::{Serialize, Serializer};

use crate::SizeRow;

/// Text and bytes are borrowed from the file that they were read from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Nil,
    Bool(bool),
    /// Within the range of `i64` or `u64`.
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Bytes(&'a [u8]),
    List(Vec<Value<'a>>),
    /// In the file's order.
    Map(Vec<(Value<'a>, Value<'a>)>),
    /// A list of rows, which only [`RawCatalog::compact`](crate::RawCatalog::compact) gives.
    Table(Vec<SizeRow>),
}

impl<'a> Value<'a> {
    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("every value has a form in MessagePack")
    }

    /// Of a key that a map repeats, the hosts keep the last.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().rfind(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().rfind(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn integer(&self) -> Option<i128> {
        if let Self::Integer(integer) = self { Some(*integer) } else { None }
    }

    pub fn boolean(&self) -> Option<bool> {
        if let Self::Bool(boolean) = self { Some(*boolean) } else { None }
    }

    /// Empty unless this is a list.
    pub fn list(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[(Self, Self)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// Calls `visit` on each item of a list, or each value of a map.
    pub fn visit_children(&mut self, mut visit: impl FnMut(&mut Self)) {
        match self {
            Self::List(items) => items.iter_mut().for_each(visit),
            Self::Map(entries) => entries.iter_mut().for_each(|(_, value)| visit(value)),
            _ => {}
        }
    }

    /// The name under `type`, by which a node, a predicate or a property says what it is. Empty if there is none.
    #[inline]
    pub fn tag(&self) -> &str {
        self["type"].text().unwrap_or_default()
    }
}

/// Gives [`Value::Nil`] for a key that is not there, so that look-ups can be chained.
impl Index<&str> for Value<'_> {
    type Output = Self;

    #[inline]
    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Value::Nil)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Nil => serializer.serialize_unit(),
            Self::Bool(boolean) => serializer.serialize_bool(*boolean),
            Self::Integer(negative @ ..0) => serializer.serialize_i64(*negative as i64),
            Self::Integer(integer) => serializer.serialize_u64(*integer as u64),
            Self::Float(float) => serializer.serialize_f64(*float),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::List(items) => serializer.collect_seq(items),
            Self::Table(rows) => serializer.collect_seq(rows.iter().map(SizeRow::to_value)),
            Self::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

/// On one line, much as JSON would have it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Nil => write!(f, "nil"),
            Self::Bool(boolean) => write!(f, "{boolean}"),
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "<{} bytes>", bytes.len()),
            Self::List(items) => write!(f, "[{}]", joined(items.iter().map(Self::to_string).collect())),
            Self::Table(rows) => write!(f, "[{}]", joined(rows.iter().map(|row| row.to_value().to_string()).collect())),
            Self::Map(entries) => {
                write!(f, "{{{}}}", joined(entries.iter().map(|(key, value)| format!("{key}: {value}")).collect()))
            }
        }
    }
}
