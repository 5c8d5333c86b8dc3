//! A file of problems, of whichever kind it is.
//!
//! A log repeats its calls and may run to gigabytes, so it is read line by line, and only its distinct problems are kept.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use taut_catalog::Call;
use taut_library::FileError;

use crate::words::NO_RESULTS;
use crate::{Kind, Problem, log, table};

/// Of any file but a log, and of what a log has before its first call or in one line.
const MAX_TEXT_BYTES: usize = 256 << 20;
const MAX_PROBLEMS: usize = 100_000;
/// Of a log's line that holds a call. The hosts write up to 700.
const MAX_CALL_BYTES: usize = 4096;
const MAX_UNREAD: usize = 20;

#[derive(Debug, Default)]
pub struct Problems {
    pub list: Vec<Problem>,
    /// The names of the columns, if it is a CSV file.
    pub header: Vec<String>,
    /// The first few lines that were passed over, though they seem to hold a GEMM.
    pub unread: Vec<Unread>,
    pub unread_count: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Unread {
    pub line: usize,
    pub cause: String,
}

impl Problems {
    /// `kind` serves rows that give no type or no transposes. There is at least one problem.
    pub fn read(file: &Path, kind: Kind) -> Result<Self, FileError> {
        let source = File::open(file).map_err(|error| error.to_string());
        source.and_then(|source| Self::from_reader(source, kind)).map_err(|cause| FileError::new(file, cause))
    }

    pub fn from_reader(source: impl Read, kind: Kind) -> Result<Self, String> {
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(source);
        let (mut source, mut text, mut log) = (BufReader::new(decoded), String::new(), Log::default());
        let (mut is_table, mut is_config) = (None, false);
        loop {
            let start = text.len();
            let room = (MAX_TEXT_BYTES - start) as u64;
            if source.by_ref().take(room).read_line(&mut text).map_err(|error| error.to_string())? == 0 {
                break;
            } else if text.len() == MAX_TEXT_BYTES {
                return Err("it has 256 MiB of text or more, and is no log".into());
            }
            for line in text[start..].trim_end_matches(['\r', '\n']).split('\r') {
                is_config |= line.starts_with("BenchmarkProblems");
                is_table = is_table.or_else(|| (!line.trim().is_empty()).then(|| table::is_header(line)));
                log.add(if is_table == Some(true) || line.trim_start().starts_with('#') { "" } else { line })?;
            }
            if log.has_calls {
                text.clear();
            }
        }
        match (log.has_calls, is_config) {
            (true, _) => log.problems.unless_empty("the log has calls, but no GEMM with results"),
            (false, true) => Self::of_config(&text),
            (false, false) => table::parse(&text, kind),
        }
    }

    /// An error if a row has no results, for those who time or tune.
    pub fn require_results(&self, file: &Path) -> Result<(), FileError> {
        let idle = self.list.iter().find(|problem| problem.call.outputs() == 0);
        idle.map_or(Ok(()), |Problem { line, .. }| Err(FileError::new(file, format!("line {line}: {NO_RESULTS}"))))
    }

    pub(crate) fn add(&mut self, problem: Problem) -> Result<(), String> {
        self.list.push(problem);
        if self.list.len() > MAX_PROBLEMS { Err(format!("it has more than {MAX_PROBLEMS} problems")) } else { Ok(()) }
    }

    fn pass_over(&mut self, line: usize, cause: String) {
        self.unread_count += 1;
        self.unread.extend((self.unread.len() < MAX_UNREAD).then_some(Unread { line, cause }));
    }

    fn unless_empty(self, otherwise: &str) -> Result<Self, String> {
        match (&self.list[..], &self.unread[..]) {
            ([], [Unread { line, cause }, ..]) => Err(format!("line {line}: {cause}")),
            ([], []) => Err(otherwise.into()),
            _ => Ok(self),
        }
    }

    fn of_config(text: &str) -> Result<Self, String> {
        let mut problems = Self::default();
        for benchmark in taut_logic::config::parse(text).map_err(|(line, cause)| format!("line {line}: {cause}"))? {
            match benchmark.problem {
                Ok(problem) => {
                    let calls = benchmark.sizes.into_iter().map(|sizes| Call::dense(problem, sizes, 0));
                    let mut calls = calls.filter(|call| call.outputs() > 0);
                    calls.try_for_each(|call| problems.add(Problem { line: benchmark.line, ..call.into() }))?;
                }
                Err(feature) => problems.pass_over(benchmark.line, format!("it is {}", feature.0)),
            }
        }
        problems.unless_empty("the config has no ProblemSizes")
    }
}

#[derive(Default)]
struct Log {
    problems: Problems,
    lines: usize,
    has_calls: bool,
    /// For the text of a call, the position of its problem and the count that the text gives.
    by_text: HashMap<String, Option<(usize, u64)>>,
    /// For all that tells problems apart but the values of their scalars.
    by_meaning: HashMap<String, usize>,
}

impl Log {
    fn add(&mut self, line: &str) -> Result<(), String> {
        self.lines += 1;
        let line = line.to_ascii_lowercase();
        let Some((text, read)) = log::recognize(&line) else { return Ok(()) };
        self.has_calls = true;
        let known = match self.by_text.get(text) {
            Some(&known) => known,
            None => match if text.len() <= MAX_CALL_BYTES { read(text) } else { Err("the line is too long".into()) } {
                Ok(problem) => self.learn(text, problem.filter(|problem| problem.call.outputs() > 0))?,
                Err(cause) => {
                    self.problems.pass_over(self.lines, cause);
                    None
                }
            },
        };
        if let Some((position, count)) = known {
            let total = &mut self.problems.list[position].count;
            *total = total.saturating_add(count);
        }
        Ok(())
    }

    fn learn(&mut self, text: &str, problem: Option<Problem>) -> Result<Option<(usize, u64)>, String> {
        let mut known = None;
        if let Some(problem @ Problem { call, count, .. }) = problem {
            let is_zero = |scalar| if scalar == [0.0; 2] { scalar } else { [1.0, 0.0] };
            let meaning = format!("{:?}", Call { alpha: is_zero(call.alpha), beta: is_zero(call.beta), ..call });
            let position = *self.by_meaning.entry(meaning).or_insert(self.problems.list.len());
            if position == self.problems.list.len() {
                self.problems.add(Problem { count: 0, line: self.lines, ..problem })?;
            }
            known = Some((position, count));
        }
        if self.by_text.len() == MAX_PROBLEMS {
            self.by_text.clear();
        }
        self.by_text.insert(text.into(), known);
        Ok(known)
    }
}
