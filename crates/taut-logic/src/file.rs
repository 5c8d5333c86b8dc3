//! A whole logic file, in its list form or its mapping form.
//!
//! A file cut at the end of a line is often still YAML. So every part that must be there is required, and the words
//! that close a file must be whole and known.

use taut_catalog::Distance;

use crate::problem::{self, ALTERNATE_F16, Problem};
use crate::solution::Keys;
use crate::table::Table;
use crate::yaml::{Fault, Kind, Reader, Result};
use crate::{Logic, Tuning, Unsupported};

/// The list form's items, by the keys that the mapping form gives them.
const LIST_ITEMS: [&str; 14] = [
    "Version",
    "ScheduleName",
    "ArchitectureName",
    "DeviceNames",
    "ProblemType",
    "Solutions",
    "indexOrder",
    "table",
    "RangeLogic",
    "TileSelection",
    "PerfMetric",
    "Fp16AltImpl",
    "distance",
    "Fp16AltImplRound",
];
/// Tensile writes the items up to `RangeLogic`, or else those up to `PerfMetric` at least.
const SHORT_LIST: usize = 9;
/// What the logic that serves any GPU gives as its architecture.
const FALLBACK_NAMES: [&str; 2] = ["fallback", "gfx000"];
const NOT_LOGIC: &str =
    "this is not a logic file, which starts with `- {MinimumRequiredVersion: ...}` or has Solutions";

#[derive(Default)]
struct Parts {
    code_name: Option<String>,
    architecture: Option<String>,
    multiprocessors: Option<u32>,
    problem: Option<Problem>,
    solutions: Option<Vec<Keys>>,
    table: Option<Table>,
    distance: Option<Distance>,
    unsupported: Option<Unsupported>,
}

pub(crate) fn parse(text: &str) -> Result<Logic> {
    let mut parts = Parts::default();
    Reader::document(text, |reader| match reader.kind()? {
        Kind::List => parts.read_list(reader),
        Kind::Mapping => parts.read_mapping(reader, text),
        Kind::Scalar => Err(reader.fault(NOT_LOGIC)),
        Kind::Empty => Err(reader.fault("the file is empty")),
    })
    .map_err(|fault| fault.with_hint(text))?;
    parts.finish(text.len())
}

impl Parts {
    fn read_list(&mut self, reader: &mut Reader) -> Result<()> {
        let mut count = 0;
        reader.list(|reader| {
            let key = LIST_ITEMS.get(count).ok_or_else(|| reader.fault("a logic file has at most 14 items"))?;
            if reader.is_at_end() {
                return Err(reader.fault(format!("the file is cut short: it ends where its {key} should be")));
            }
            count += 1;
            self.read_part(reader, key)
        })?;
        if count < SHORT_LIST || count == SHORT_LIST + 1 {
            return Err(reader.fault(format!("the file is cut short: it ends before its {}", LIST_ITEMS[count])));
        }
        Ok(())
    }

    /// Nothing closes this form, so a last line that is not ended may have lost digits.
    fn read_mapping(&mut self, reader: &mut Reader, text: &str) -> Result<()> {
        reader.mapping(|reader, key| self.read_part(reader, key))?;
        if self.solutions.is_none() && self.architecture.is_none() {
            return Err(Fault::new(0, NOT_LOGIC));
        }
        if text.ends_with(|last: char| last.is_ascii_digit()) {
            return Err(reader.fault("the file may be cut short; if this number is whole, add a line break after it"));
        }
        Ok(())
    }

    fn read_part(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let name = |reader: &mut Reader| reader.word(key, "a name", |word| word.filter(is_name).map(str::to_lowercase));
        match key {
            "Version" => read_version(reader),
            "GlobalParameters" | "BenchmarkProblems" => Err(reader.fault("this is a tuning config, not a logic file")),
            "ScheduleName" => reader.once(key, &mut self.code_name, |reader| Ok(reader.scalar()?.to_lowercase())),
            "ArchitectureName" | "Library" if reader.kind()? == Kind::Mapping => {
                reader.mapping(|reader, key| self.read_part(reader, key))
            }
            "ArchitectureName" | "Architecture" => reader.once(key, &mut self.architecture, name),
            "CUCount" => {
                let count = |word: Option<&str>| word.map(str::parse).transpose().ok();
                reader.word(key, "a whole number or null", count).map(|count| self.multiprocessors = count)
            }
            "ProblemType" => reader.once(key, &mut self.problem, problem::read),
            "Solutions" => reader.once(key, &mut self.solutions, read_solutions),
            // Other problems than ours have other indices.
            "indexOrder" | "table" if matches!(self.problem, Some(Err(_))) => reader.skip(),
            "indexOrder" => read_index_order(reader),
            "table" => reader.once(key, &mut self.table, Table::read),
            "TileSelection" if reader.kind()? == Kind::Mapping => reader.skip(),
            "RangeLogic" | "TileSelection" => reader.list_or_null(key, Reader::skip),
            _ => self.read_option(reader, key),
        }
    }

    /// Reads a word that says how the table is to be used.
    fn read_option(&mut self, reader: &mut Reader, key: &str) -> Result<()> {
        let refusal = |feature| Some(Some(Unsupported(feature)));
        let unsupported = match key {
            "distance" => {
                let (distance, unsupported) = reader.word(key, "Euclidean or Equality", |word| match word {
                    None | Some("Euclidean") => Some((Distance::Euclidean, None)),
                    Some("Equality") => Some((Distance::Equality, None)),
                    Some("GridBased" | "JSD" | "Manhattan" | "Random" | "Ratio") => {
                        Some((Distance::Euclidean, Some(Unsupported("a distance other than Euclidean or Equality"))))
                    }
                    Some(_) => None,
                })?;
                self.distance = Some(distance);
                unsupported
            }
            "PerfMetric" => reader.word(key, "a metric such as DeviceEfficiency", |word| match word {
                None | Some("DeviceEfficiency") => Some(None),
                Some("CUEfficiency") => refusal("tables for CU efficiency, which the host ignores by default"),
                Some(word) if word.starts_with("Experimental") => refusal("experimental selection"),
                Some(_) => None,
            })?,
            "LibraryType" => reader.word(key, "Matching or DecisionTree", |word| match word? {
                "Matching" => Some(None),
                "DecisionTree" => refusal("decision trees"),
                "MLPClassification" => refusal("experimental selection"),
                _ => None,
            })?,
            "Fp16AltImpl" | "Fp16AltImplRound" => {
                reader.word(key, "its own name, true, false or null", |word| match word {
                    None | Some("false" | "False") => Some(None),
                    Some(word) => (word == key || word.eq_ignore_ascii_case("true")).then_some(Some(ALTERNATE_F16)),
                })?
            }
            "IsAPU" => {
                reader.word(key, "any value", |word| Some(word.map(|_| Unsupported("rows that test for an APU"))))?
            }
            _ => reader.skip().map(|()| None)?,
        };
        self.unsupported = self.unsupported.or(unsupported);
        Ok(())
    }

    fn finish(self, end: usize) -> Result<Logic> {
        let missing = |key| Fault::new(end, format!("the file has no {key}, so it may be cut short"));
        let architecture = self.architecture.ok_or_else(|| missing("ArchitectureName"))?;
        let problem = self.problem.ok_or_else(|| missing("ProblemType"))?;
        let solutions = self.solutions.ok_or_else(|| missing("Solutions"))?;
        let table = self.table.map(|table| table.finish(solutions.len())).transpose()?;
        let tuning = match self.unsupported.map_or(problem, Err) {
            Err(feature) => Err(feature),
            Ok(problem) => Ok(Tuning {
                problem,
                multiprocessors: self.multiprocessors,
                distance: self.distance.unwrap_or(Distance::Euclidean),
                solutions: solutions.into_iter().map(|keys| keys.finish(problem)).collect::<Result<_>>()?,
                table: table.ok_or_else(|| missing("table"))?,
            }),
        };
        let architecture = Some(architecture).filter(|name| !FALLBACK_NAMES.contains(&name.as_str()));
        Ok(Logic { architecture, code_name: self.code_name.unwrap_or_default(), tuning })
    }
}

fn is_name(word: &&str) -> bool {
    (1..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_graphic())
}

fn read_version(reader: &mut Reader) -> Result<()> {
    let mut found = false;
    if reader.kind()? == Kind::Mapping {
        reader.mapping(|reader, key| {
            found |= key == "MinimumRequiredVersion";
            reader.skip()
        })?;
    }
    if found { Ok(()) } else { Err(Fault::new(0, NOT_LOGIC)) }
}

fn read_solutions(reader: &mut Reader) -> Result<Vec<Keys>> {
    let mut solutions = Vec::new();
    reader.list(|reader| Keys::read(reader).map(|keys| solutions.push(keys)))?;
    Ok(solutions)
}

fn read_index_order(reader: &mut Reader) -> Result<()> {
    match reader.array("the index order", 4, |reader| reader.integer("an index", 0..=3_u8))? {
        [2, 3, 0, 1] => Ok(()),
        _ => Err(reader.fault("the index order must be [2, 3, 0, 1], as in all of AMD's logic")),
    }
}
