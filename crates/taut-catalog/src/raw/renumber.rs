//! Changes the solution indices in a catalog's tree.

use super::Value;

/// The keys that lead to indices. Predicates and properties have an `index` too, which is a dimension's.
const TO_SOLUTIONS: [&str; 8] = ["index", "indices", "library", "nullValue", "rows", "table", "trees", "value"];

/// Replaces each solution index in a node, and in all below it, by what `new` makes of it.
pub fn renumber(node: &mut Value, new: &impl Fn(i128) -> i128) {
    match node {
        Value::Integer(index) => *index = new(*index),
        Value::Table(rows) => rows.iter_mut().for_each(|row| row.index = new(row.index.into()) as i64),
        Value::List(items) => items.iter_mut().for_each(|item| renumber(item, new)),
        Value::Map(entries) => {
            for (key, item) in entries {
                match (key.text().unwrap_or_default(), item) {
                    ("map", map @ Value::Map(_)) => map.visit_children(|child| renumber(child, new)),
                    (key, item) if TO_SOLUTIONS.contains(&key) => renumber(item, new),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
