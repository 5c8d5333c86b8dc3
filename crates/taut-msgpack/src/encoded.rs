//! A value that stays encoded, for those who want a few parts of a large one.

use crate::decode::{Head, Reader};
use crate::{Unreadable, Value};

/// The bytes of one well-formed value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded<'a>(pub(crate) &'a [u8]);

impl<'a> Encoded<'a> {
    /// What lies under one key, if `bytes` start with a map. Of a key that is repeated, the hosts keep the last.
    pub fn field_in(bytes: &'a [u8], key: &str) -> Result<Option<Self>, Unreadable> {
        Ok(Reader::new(bytes).encoded_with(key)?.1.map(Self))
    }

    pub(crate) fn field(self, key: &str) -> Option<Self> {
        Self::field_in(self.0, key).ok()?
    }

    /// Each item of a list, with what lies under its `key`. Empty unless this is a list.
    pub fn items_with(self, key: &str) -> impl Iterator<Item = (Self, Option<Self>)> {
        let mut reader = Reader::new(self.0);
        let length = if let Ok(Head::List(length)) = reader.head() { length } else { 0 };
        (0..length).map_while(move |_| reader.encoded_with(key).ok()).map(|(item, field)| (Self(item), field.map(Self)))
    }

    pub fn value(self) -> Value<'a> {
        Value::parse(self.0).expect("it was well-formed when it was passed over")
    }
}
