//! Compares plain MessagePack values.

use std::hash::{Hash, Hasher};

use taut_catalog::Value;

use super::sides::{match_by_key, match_rest};

/// The limit on a value in a report. The end of a longer one is left out.
const MAX_SHOWN_CHARS: usize = 600;
/// The limit on the fields named for one solution or kernel.
const MAX_FIELDS: usize = 8;

/// A normalised value, as a key to match by.
#[derive(PartialEq)]
pub(super) struct Key<'a>(pub &'a Value<'a>);

/// A normalised value holds no NaN.
impl Eq for Key<'_> {}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0 {
            Value::Nil => {}
            Value::Bool(boolean) => boolean.hash(state),
            Value::Integer(integer) => integer.hash(state),
            // The sum makes the two zeros one.
            Value::Float(float) => (float + 0.0).to_bits().hash(state),
            Value::Text(text) => text.hash(state),
            Value::Bytes(bytes) => bytes.hash(state),
            Value::List(items) => items.iter().for_each(|item| Key(item).hash(state)),
            Value::Table(rows) => rows.iter().for_each(|row| (&row.key, row.index).hash(state)),
            Value::Map(entries) => entries.iter().for_each(|(key, value)| [Key(key), Key(value)].hash(state)),
        }
    }
}

/// Sorts what has no order to a host: the keys of maps, and the conditions of `And` and `Or`.
pub(super) fn normalise(value: &mut Value) {
    match value {
        Value::List(items) => items.iter_mut().for_each(normalise),
        Value::Map(entries) => {
            entries.iter_mut().for_each(|(_, value)| normalise(value));
            // A byte at a time, since most keys differ in their first.
            entries.sort_by(|(a, _), (b, _)| match (a.text(), b.text()) {
                (Some(a), Some(b)) => a.bytes().cmp(b.bytes()),
                (text_a, text_b) => (text_a, a.integer()).cmp(&(text_b, b.integer())),
            });
            if matches!(value.tag(), "And" | "Or")
                && let Some(Value::List(conditions)) = value.get_mut("value")
            {
                conditions.sort_by_cached_key(Value::to_bytes);
            }
        }
        // A NaN would differ from itself.
        Value::Float(float) if float.is_nan() => *value = "NaN".into(),
        _ => {}
    }
}

/// A line from each side for each field that differs between two normalised values.
pub(super) fn changed_fields(a: &Value, b: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    collect_fields("", [Some(a), Some(b)], &mut lines);
    lines
}

fn collect_fields(path: &str, values: [Option<&Value>; 2], lines: &mut Vec<String>) {
    if values[0] == values[1] || lines.len() >= 2 * MAX_FIELDS {
        return;
    }
    let mut below = |step: String, values| collect_fields(&format!("{path}{step}"), values, lines);
    match values {
        [Some(Value::Map(a)), Some(Value::Map(b))] => {
            let [of_a, of_b] = [a, b].map(|entries| entries.iter().map(|(key, _)| Key(key)));
            for [in_a, in_b] in match_by_key(of_a, of_b) {
                let entries = [in_a.map(|at| &a[at]), in_b.map(|at| &b[at])];
                let key = entries[0].or(entries[1]).map_or(&Value::Nil, |(key, _)| key);
                let name = key.text().map_or_else(|| key.to_string(), |text| text.trim_start_matches('.').into());
                below(format!(".{name}"), entries.map(|entry| entry.map(|(_, value)| value)));
            }
        }
        // A list of numbers reads best whole.
        [Some(Value::List(a)), Some(Value::List(b))] if a.iter().any(|item| matches!(item, Value::Map(_))) => {
            let mut matches = match_by_key(a.iter().map(Key), b.iter().map(Key));
            if matches.iter().flatten().all(Option::is_some) {
                matches = (0..a.len()).map(|at| [Some(at); 2]).collect();
            }
            match_rest(&mut matches, |side, at| [a, b][side][at].tag());
            for [in_a, in_b] in matches {
                let items = [in_a.map(|at| &a[at]), in_b.map(|at| &b[at])];
                let tag = items[0].or(items[1]).map(Value::tag).filter(|tag| !tag.is_empty());
                below(format!("[{}]", tag.map_or_else(|| in_a.or(in_b).unwrap_or(0).to_string(), String::from)), items);
            }
        }
        _ => {
            let line = |(sign, value): (char, Option<&Value>)| {
                Some(format!("{sign} {}: {}", path.trim_start_matches('.'), shown(value?)))
            };
            lines.extend(['-', '+'].into_iter().zip(values).filter_map(line));
        }
    }
}

pub(super) fn shown(value: &impl ToString) -> String {
    let text = value.to_string();
    text.char_indices().nth(MAX_SHOWN_CHARS).map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
}
