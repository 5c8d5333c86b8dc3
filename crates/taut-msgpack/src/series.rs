//! Decodes a catalog's solutions in turn, each over the one before.
//!
//! Neighbours differ in their names and a few numbers. So hardly anything is allocated, and a check of their shape need
//! not be repeated.

use crate::decode::{Head, Reader, text};
use crate::{RawSolution, Value};

#[derive(Default)]
pub struct Series<'a> {
    value: Value<'a>,
    /// For each entry of that map, its bytes and whether it is reshaped. Empty if the value is no map.
    fields: Vec<(&'a [u8], bool)>,
}

impl<'a> Series<'a> {
    pub fn advance(&mut self, solution: &'a RawSolution) {
        let mut reader = Reader::new(solution.bytes());
        let entries = match (reader.head(), &mut self.value) {
            (Ok(Head::Map(length)), Value::Map(entries)) if length == entries.len() => entries,
            _ => {
                self.value = solution.value();
                self.fields = vec![(&[], true); self.value.entries().len()];
                return;
            }
        };
        let mut has_new_keys = false;
        for ((key, value), (bytes, is_reshaped)) in entries.iter_mut().zip(&mut self.fields) {
            let start = reader.rest;
            if let Some(rest) = start.strip_prefix(*bytes).filter(|_| !bytes.is_empty()) {
                (reader.rest, *is_reshaped) = (rest, false);
                continue;
            }
            has_new_keys |= overwrite(&mut reader, key);
            *is_reshaped = overwrite(&mut reader, value);
            *bytes = reader.passed_since(start);
        }
        self.fields.iter_mut().for_each(|(_, is_reshaped)| *is_reshaped |= has_new_keys);
    }

    pub fn value(&self) -> &Value<'a> {
        &self.value
    }

    /// Whether what lies under `key` may differ from the last solution's in more than its floats and its integers that
    /// are not negative. It is true of a key that is not there.
    pub fn is_reshaped(&self, key: &str) -> bool {
        let position = self.value.entries().iter().rposition(|(name, _)| name.text() == Some(key));
        position.is_none_or(|at| self.fields[at].1)
    }
}

/// Reads the next value into `old`, and says whether that is reshaped.
#[inline(always)]
fn overwrite<'a>(reader: &mut Reader<'a>, old: &mut Value<'a>) -> bool {
    let new = match (reader.head().expect("it was well-formed when it was passed over"), &mut *old) {
        (Head::Text(new), Value::Text(old)) if new == old.as_bytes() => return false,
        (Head::Bool(new), Value::Bool(old)) => return std::mem::replace(old, new) != new,
        (Head::Integer(new @ 0..), Value::Integer(old @ 0..)) => {
            *old = new;
            return false;
        }
        (Head::Float(new), Value::Float(old)) => {
            *old = new;
            return false;
        }
        (Head::List(length), _) => return overwrite_list(reader, length, old),
        (Head::Map(length), _) => return overwrite_map(reader, length, old),
        (Head::Nil, _) => Value::Nil,
        (Head::Bool(new), _) => Value::Bool(new),
        (Head::Integer(new), _) => Value::Integer(new),
        (Head::Float(new), _) => Value::Float(new),
        (Head::Bytes(new), _) => Value::Bytes(new),
        (Head::Text(new), _) => text(new),
    };
    std::mem::replace(old, new) != *old
}

fn overwrite_list<'a>(reader: &mut Reader<'a>, length: usize, old: &mut Value<'a>) -> bool {
    let Value::List(items) = old else {
        *old = Value::List(Vec::new());
        overwrite_list(reader, length, old);
        return true;
    };
    overwrite_all(items, length, |item| overwrite(reader, item))
}

fn overwrite_map<'a>(reader: &mut Reader<'a>, length: usize, old: &mut Value<'a>) -> bool {
    let Value::Map(entries) = old else {
        *old = Value::Map(Vec::new());
        overwrite_map(reader, length, old);
        return true;
    };
    overwrite_all(entries, length, |(key, value)| overwrite(reader, key) | overwrite(reader, value))
}

/// Reads `length` parts over the old ones. The whole is reshaped if their number or any of them is.
fn overwrite_all<T: Default>(parts: &mut Vec<T>, length: usize, mut overwrite: impl FnMut(&mut T) -> bool) -> bool {
    let is_resized = parts.len() != length;
    parts.resize_with(length, T::default);
    parts.iter_mut().fold(is_resized, |is_reshaped, part| is_reshaped | overwrite(part))
}
