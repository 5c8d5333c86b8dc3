//! Reads a catalog as the hosts of all releases would, at once, and notes where each of them would give up.

use std::fmt::{self, Display};

use foldhash::HashSet;
use taut_gemm::Host;
use taut_isa::Target;

use super::common;
use super::shape::{Class, Keys, Schema, Shape};
use super::verdict::Verdict;
use crate::typed::to_bytes;
use crate::{Abi, CatalogFile, Predicate, RawCatalog, Releases, Series, Value};

/// The most of a wrong value that a message quotes.
const MAX_QUOTED_CHARACTERS: usize = 60;

impl Verdict {
    /// Shows each solution to `look` as well, since building one costs more than reading it.
    pub fn of(file: &CatalogFile, catalog: &RawCatalog, host: Host, arch: &str, mut look: impl FnMut(&Series)) -> Self {
        let (mut reader, mut series) = (Reader::new(Abi::usual(host).schema, arch), Series::default());
        for (position, solution) in catalog.solutions.iter().enumerate() {
            series.advance(solution);
            reader.held.extend(solution.index());
            reader.solution = solution.index().or(Some(position as i128));
            match series.value() {
                // A shape tells no two counts or floats apart, so a field that is not reshaped gets the same verdict.
                fields @ Value::Map(_) => {
                    reader.record("solutions", fields, reader.schema.solution, |key| series.is_reshaped(key));
                }
                other => reader.value("solutions", other, Shape::Record(reader.schema.solution)),
            }
            look(&series);
        }
        reader.solution = None;
        reader.value("library", &catalog.tree, Shape::Tagged(Class::Node));
        let mut verdict = reader.verdict;
        let plain_only = Abi::releases(host, |abi| !abi.reads_packed_catalogs);
        if file.is_only_zlib() {
            verdict.demands.note(plain_only, "it is compressed, and the host looks only for a plain `.dat`");
        }
        if catalog.is_indexed {
            verdict.demands.note(plain_only, "it is indexed, and the host reads only the plain form");
        }
        verdict
    }

    pub(crate) fn of_predicate(schema: &'static Schema, class: Class, predicate: &Predicate) -> Self {
        let bytes = to_bytes(predicate);
        let mut reader = Reader::new(schema, "");
        reader.value("predicate", &Value::parse(&bytes).expect("it was just written"), Shape::Tagged(class));
        reader.verdict
    }
}

struct Reader<'a> {
    schema: &'static Schema,
    arch: &'a str,
    held: HashSet<i128>,
    /// The index of the solution being read, or its position if it has none.
    solution: Option<i128>,
    /// The releases that have not given up yet, less those that take another shape at this place.
    reading: Releases,
    verdict: Verdict,
}

impl<'a> Reader<'a> {
    fn new(schema: &'static Schema, arch: &'a str) -> Self {
        Self {
            schema,
            arch,
            held: HashSet::default(),
            solution: None,
            reading: Releases::ALL,
            verdict: Verdict::default(),
        }
    }

    /// `key` is the one under which the value, or the list that holds it, lies.
    fn value(&mut self, key: &str, value: &Value, shape: Shape) {
        match (shape, value) {
            (Shape::Anything, _)
            | (Shape::Flag, Value::Bool(_))
            | (Shape::Integer, Value::Integer(_))
            | (Shape::Count, Value::Integer(0..))
            | (Shape::Number, Value::Integer(_) | Value::Float(_))
            | (Shape::Text, Value::Text(_)) => {}
            (Shape::OneOf(names) | Shape::Known(names), Value::Text(name)) if names.contains(&&**name) => {}
            (Shape::Known(_), Value::Text(_)) => {
                self.name(Releases::NONE, format_args!("has {} for `{key}`", Quoted(value)))
            }
            (Shape::DataType, Value::Text(name)) => {
                self.name(known_in(self.schema.data_types, name), format_args!("has the unknown type `{name}`"));
            }
            (Shape::Processor, Value::Text(name)) => self.processor(name),
            (Shape::Reference, Value::Integer(index)) if *index == -1 || self.held.contains(index) => {}
            (Shape::Reference, Value::Integer(index)) => {
                self.refuse(Releases::ALL, format_args!("refers to solution {index}, which the file does not hold"));
            }
            (Shape::List(item), Value::List(items)) => items.iter().for_each(|one| self.value(key, one, *item)),
            (Shape::Array(length, item), Value::List(items)) if items.len() == length => {
                items.iter().for_each(|one| self.value(key, one, *item));
            }
            (Shape::Array(length, _), Value::List(items)) => {
                self.refuse(
                    !self.schema.uncharted,
                    format_args!("has {} items in `{key}`, and not {length}", items.len()),
                );
            }
            (Shape::Values(item), Value::Map(entries)) => {
                entries.iter().for_each(|(_, one)| self.value(key, one, *item))
            }
            (Shape::Record(keys), Value::Map(_)) => self.record(key, value, keys, |_| true),
            (Shape::Tagged(class), Value::Map(_)) => self.tagged(value, class),
            (Shape::Except(usual, releases, special), _) => {
                self.within(!releases, |reader| reader.value(key, value, *usual));
                self.within(releases, |reader| reader.value(key, value, *special));
            }
            _ => self.refuse(Releases::ALL, format_args!("has {} for `{key}`", Quoted(value))),
        }
    }

    fn record(&mut self, name: &str, record: &Value, keys: &[Keys], is_wanted: impl Fn(&str) -> bool) {
        for Keys { names, shape, required, allowed } in keys {
            for key in names.iter().filter(|key| is_wanted(key)) {
                let Some(value) = record.get(key) else {
                    self.refuse(*required, format_args!("has no `{key}` in `{name}`"));
                    continue;
                };
                self.refuse(!*allowed, format_args!("has `{key}`, and so its kernel is for a later release"));
                self.value(key, value, *shape);
            }
        }
    }

    fn tagged(&mut self, map: &Value, class: Class) {
        let (tag, is_predicate) = (map.tag(), !matches!(class, Class::Node | Class::Property));
        match (tag, &map["value"]) {
            ("TruePred" | "FalsePred", _) if is_predicate => {}
            ("And" | "Or", Value::List(parts)) if is_predicate => {
                parts.iter().for_each(|part| self.value(tag, part, Shape::Tagged(class)));
            }
            ("And" | "Or", other) if is_predicate => self.value(tag, other, Shape::List(&Shape::Anything)),
            ("Not", inner) if is_predicate => self.value(tag, inner, Shape::Tagged(class)),
            _ => self.listed(map, class),
        }
    }

    fn listed(&mut self, map: &Value, class: Class) {
        let (tag, mut all) = (map.tag(), common::TAGS.iter().chain(self.schema.tags));
        let found = all.find(|tags| tags.class == class && tags.names.contains(&tag));
        let known = found.map_or(Releases::NONE, |tags| tags.known);
        if tag.is_empty() {
            return self.refuse(Releases::ALL, format_args!("has a {} with no `type`", class.noun()));
        }
        self.name(known, format_args!("has the unknown {} `{tag}`", class.noun()));
        let Some(found) = found else { return };
        // Nodes have kept their shape, but predicates have not.
        let is_sure = matches!(class, Class::Node | Class::Hardware | Class::Gpu);
        let readers = if is_sure { Releases::ALL } else { !self.schema.uncharted };
        self.within(readers, |reader| reader.record(tag, map, found.keys, |_| true));
        if tag == "Matching" {
            self.table(map);
        }
    }

    /// What a shape cannot say of a table's rows.
    fn table(&mut self, node: &Value) {
        let properties = node["properties"].list().len();
        let fits = |key: &[Value]| key.len() == properties && key.iter().all(|size| size.integer().is_some());
        let leads_on =
            |row: &Value| row["index"].integer().is_some_and(|index| index != -1) || row.get("value").is_some();
        if properties == 0 {
            self.refuse(Releases::ALL, "has a table with no `properties`");
        }
        if let Some(row) = node["table"].list().iter().find(|row| !fits(row["key"].list()) || !leads_on(row)) {
            self.refuse(Releases::ALL, format_args!("has the row {} in a table of {properties} sizes", Quoted(row)));
        }
    }

    fn processor(&mut self, name: &str) {
        let row = self.schema.processors.iter().find(|row| row.names.contains(&name));
        let known = row.map_or(Releases::NONE, |row| row.read);
        if known == Releases::NONE && Target::find(name).is_err() && name != self.arch {
            return self.name(known, format_args!("has the unknown processor `{name}`"));
        }
        let demands = &mut self.verdict.demands;
        demands.note(
            Releases::CHARTED & !known,
            format_args!("it names the processor {name}, which the host does not know"),
        );
        if name == self.arch && row.is_some_and(|row| row.matched == Releases::NONE) {
            demands
                .note(Releases::CHARTED, format_args!("it asks for the processor {name}, which the host never sees"));
        }
    }

    /// Notes a name that only these releases know. One that none up to 7.2 knows is damage or a later release's, and
    /// the rest of the library must tell which.
    fn name(&mut self, known: Releases, what: impl Display) {
        if known & Releases::CHARTED != Releases::NONE {
            return self.refuse(!known & !self.schema.uncharted, what);
        }
        let place = self.place();
        self.verdict.vocabulary.note(!known & !self.schema.uncharted, format_args!("{place} {what}"));
    }

    /// The solution that is being read, or else the tree.
    fn place(&self) -> String {
        self.solution.map_or_else(|| "its tree".into(), |index| format!("its solution {index}"))
    }

    fn within(&mut self, releases: Releases, read: impl FnOnce(&mut Self)) {
        let before = self.reading;
        self.reading = before & releases;
        if self.reading != Releases::NONE {
            read(self);
        }
        self.reading = before & self.verdict.schema.accepting;
    }

    #[inline]
    fn refuse(&mut self, releases: Releases, what: impl Display) {
        let releases = releases & self.reading;
        if releases == Releases::NONE {
            return;
        }
        self.verdict.schema.note(releases, format_args!("{} {what}", self.place()));
        self.reading = self.reading & !releases;
    }
}

fn known_in(lists: &[(&[&str], Releases)], name: &str) -> Releases {
    lists.iter().find(|(names, _)| names.contains(&name)).map_or(Releases::NONE, |&(_, releases)| releases)
}

struct Quoted<'a>(&'a Value<'a>);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let more = if text.chars().count() > MAX_QUOTED_CHARACTERS { "..." } else { "" };
        write!(f, "{text:.MAX_QUOTED_CHARACTERS$}{more}")
    }
}
