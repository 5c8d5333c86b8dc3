//! The rows of a catalog's table, in either form that they are read in.

use std::fmt::{self, Display};
use std::hash::Hash;

use taut_catalog::{SizeRow, Value};

use super::values::{Key, shown};

pub(super) trait TableRow: PartialEq {
    fn key(&self) -> impl Eq + Hash;
    fn speed(&self) -> f64;
    /// Normalised.
    fn value(&self) -> Value<'_>;
}

impl TableRow for SizeRow {
    fn key(&self) -> impl Eq + Hash {
        &self.key[..]
    }

    fn speed(&self) -> f64 {
        self.speed.unwrap_or_default()
    }

    fn value(&self) -> Value<'_> {
        self.to_value()
    }
}

impl TableRow for Value<'_> {
    fn key(&self) -> impl Eq + Hash {
        Key(&self["key"])
    }

    fn speed(&self) -> f64 {
        if let Value::Float(speed) = self["speed"] { speed } else { 0.0 }
    }

    fn value(&self) -> Value<'_> {
        self.clone()
    }
}

/// A table's rows as maps.
pub(super) fn expanded<'a>(table: &Value<'a>) -> Vec<Value<'a>> {
    match table {
        Value::Table(rows) => rows.iter().map(SizeRow::to_value).collect(),
        other => other.list().to_vec(),
    }
}

/// Names a table's row.
pub(super) struct Size<'a, Row>(pub &'a Row);

impl<Row: TableRow> Display for Size<'_, Row> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "size {}", shown(&self.0.value()["key"]))
    }
}
