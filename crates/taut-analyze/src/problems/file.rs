//! Problems in a CSV file, as a program or a spreadsheet saves it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::{Reader, ReaderBuilder, StringRecord, Trim};
use taut_catalog::{Batching, Call, Matrix, Transpose};

use super::{Kind, Problem, parse_size, parse_transpose, parse_type, with_results};
use crate::Error;

const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_PROBLEMS: usize = 100_000;
/// Rows that may come before the header, such as a title.
const MAX_TITLE_ROWS: usize = 20;

/// `kind` serves rows that give no type or no transposes.
pub fn read_problems(file: &Path, kind: Kind) -> Result<Vec<Problem>, Error> {
    let mut bytes = Vec::new();
    let problems = match File::open(file).and_then(|source| source.take(MAX_FILE_BYTES).read_to_end(&mut bytes)) {
        Err(error) => Err(error.to_string()),
        Ok(length) if length as u64 == MAX_FILE_BYTES => Err("it is 256 MiB or larger".into()),
        Ok(_) => parse(&encoding_rs::UTF_8.decode(&bytes).0, kind),
    };
    problems.map_err(|cause| Error::in_file(file, cause))
}

pub(super) fn parse(text: &str, kind: Kind) -> Result<Vec<Problem>, String> {
    let found = b",;\t|".iter().find_map(|&delimiter| find_header(text, delimiter));
    let (header, mut reader) = found.ok_or("it has no header row with the columns m, n and k")?;
    let mut problems = Vec::new();
    for cells in reader.records() {
        let row = Row { header: &header, cells: cells.map_err(|error| error.to_string())? };
        if row.cells.iter().all(str::is_empty) || column_names(&row.cells) == header {
            continue;
        }
        problems.push(row.problem(kind).map_err(|cause| format!("line {}: {cause}", line_of(&row.cells, text)))?);
        if problems.len() > MAX_PROBLEMS {
            return Err(format!("it has more than {MAX_PROBLEMS} problems"));
        }
    }
    if problems.is_empty() { Err("it has no problems below its header".into()) } else { Ok(problems) }
}

/// The names of the columns, and a reader of the rows below them.
fn find_header(text: &str, delimiter: u8) -> Option<(Vec<String>, Reader<&[u8]>)> {
    let mut builder = ReaderBuilder::new();
    let mut reader =
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All).from_reader(text.as_bytes());
    let is_header = |names: &Vec<String>| ["m", "n", "k"].iter().all(|size| names.iter().any(|name| name == size));
    let header =
        reader.records().take(MAX_TITLE_ROWS + 1).flatten().map(|cells| column_names(&cells)).find(is_header)?;
    Some((header, reader))
}

/// Without regard to case or punctuation, so that `transA` and `Trans A` are `trans_a`.
fn column_names(cells: &StringRecord) -> Vec<String> {
    cells.iter().map(|cell| cell.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase()).collect()
}

/// The reader's own count is off after blank lines and with CRLF.
fn line_of(cells: &StringRecord, text: &str) -> usize {
    let rest = &text[cells.position().map_or(0, |position| position.byte() as usize)..];
    let before = &text[..text.len() - rest.trim_start_matches(['\r', '\n']).len()];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}

struct Row<'a> {
    header: &'a [String],
    cells: StringRecord,
}

impl Row<'_> {
    fn problem(&self, kind: Kind) -> Result<Problem, String> {
        if self.cells.len() < self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
            || self.cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty())
        {
            return Err(format!("it has {} cells, and the header has {}", self.cells.len(), self.header.len()));
        }
        let size = |column| self.cell(column, parse_size)?.ok_or_else(|| format!("{column} is empty"));
        let batch = self.cell("batch", parse_size)?.or(self.cell("batch_count", parse_size)?).unwrap_or(1);
        let transpose = |column, side: usize| {
            let given = self.cell_or(column, parse_transpose, kind.transposes.map(|both| both[side]));
            given.map(|transpose| transpose.unwrap_or(Transpose::Plain))
        };
        let precision = self.cell_or("type", parse_type, kind.precision)?;
        let kind = Kind { precision, transposes: Some([transpose("trans_a", 0)?, transpose("trans_b", 1)?]) };
        let problem = kind.problem_type(self.cell("api", parse_api)?.unwrap_or(Batching::Strided));

        let dense = Call::dense(problem, with_results([size("m")?, size("n")?, batch, size("k")?])?, 0);
        let c = self.padded("ldc", dense.c)?;
        let call = Call {
            a: self.padded("lda", dense.a)?,
            b: self.padded("ldb", dense.b)?,
            c,
            d: Matrix {
                address: if self.cell("separate_d", parse_flag)? == Some(true) { 2 * c.address } else { c.address },
                ..c
            },
            alpha: self.cell("alpha", parse_scalar)?.unwrap_or(dense.alpha),
            beta: self.cell("beta", parse_scalar)?.unwrap_or(dense.beta),
            allows_atomics: self.cell("atomics", parse_flag)? == Some(true),
            ..dense
        };
        let name = self.cell("name", |text| Ok(text.to_owned()))?;
        let architecture = self.cell("arch", |text| Ok(text.split(':').next().unwrap_or(text).to_lowercase()))?;
        Ok(Problem { name, architecture, is_built_in: false, call })
    }

    /// `None` if there is no such column, or the cell is empty.
    fn cell<T>(&self, column: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
        let plain = column.replace('_', "");
        let mut texts = self.header.iter().zip(&self.cells).filter(|(name, _)| **name == plain).map(|(_, text)| text);
        let Some(text) = texts.next() else { return Ok(None) };
        if texts.any(|other| other != text) {
            return Err(format!("two columns are named {column}, and they differ"));
        }
        let parsed = || parse(text).map_err(|cause| format!("{column} is {text:?}; {cause}"));
        (!text.is_empty()).then(parsed).transpose()
    }

    /// A gap in such a column, as in a row of totals, is a fault unless the user has said what fills it.
    fn cell_or<T>(
        &self,
        column: &str,
        parse: fn(&str) -> Result<T, String>,
        given: Option<T>,
    ) -> Result<Option<T>, String> {
        match self.cell(column, parse)?.or(given) {
            None if self.header.contains(&column.replace('_', "")) => Err(format!("{column} is empty")),
            value => Ok(value),
        }
    }

    fn padded(&self, column: &str, dense: Matrix) -> Result<Matrix, String> {
        let ld = self.cell(column, parse_size)?.unwrap_or(dense.ld);
        if ld < dense.ld {
            return Err(format!("{column} is {ld}, but that matrix has {} rows", dense.ld));
        }
        Ok(Matrix { ld, stride: dense.stride / u64::from(dense.ld) * u64::from(ld), ..dense })
    }
}

fn parse_api(text: &str) -> Result<Batching, String> {
    match &*text.to_lowercase() {
        "strided" => Ok(Batching::Strided),
        "pointers" => Ok(Batching::Pointers),
        _ => Err("expected strided or pointers".into()),
    }
}

fn parse_flag(text: &str) -> Result<bool, String> {
    match &*text.to_lowercase() {
        "1" | "1.0" | "true" | "yes" => Ok(true),
        "0" | "0.0" | "false" | "no" => Ok(false),
        _ => Err("expected 0 or 1".into()),
    }
}

/// Where a comma does not part the cells, it is a decimal point.
fn parse_scalar(text: &str) -> Result<[f64; 2], String> {
    let number = text.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite());
    number.map(|real| [real, 0.0]).ok_or_else(|| "expected a number".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Problem>, String> {
        parse(text, Kind::default())
    }

    #[test]
    fn every_column_is_read() {
        let text = "name,arch,api,type,trans_a,trans_b,m,n,k,batch,lda,ldb,ldc,alpha,beta,atomics,separate_d,note\n\
                    up,GFX1100:xnack-,pointers,bf16,C,N,30,20,10,3,11,12,33,2,0.5,1,1,anything";
        let [problem] = &read(text).unwrap()[..] else { panic!() };
        let Problem { name, architecture, call, .. } = problem;
        assert_eq!((name.as_deref(), architecture.as_deref()), (Some("up"), Some("gfx1100")));
        assert_eq!((problem.to_string(), call.problem.batching), ("bf16 TN 30x20x10x3".into(), Batching::Pointers));
        assert_eq!(
            [call.a, call.b, call.d].map(|matrix| (matrix.ld, matrix.stride)),
            [(11, 330), (12, 240), (33, 660)]
        );
        assert_eq!((call.alpha[0], call.beta[0], call.allows_atomics, call.c == call.d), (2.0, 0.5, true, false));
    }

    #[test]
    fn a_spreadsheets_habits_change_nothing() {
        let clean = read("type,trans_a,m,n,k,beta\nhpa,T,4096,1,512,0.5\n").unwrap();
        for text in [
            "My sizes\r\n\r\nType;TransA;M;N;K;Beta;\r\n;;;;;;\r\nHHS;t; 4096.0 ;1;512;0,5;\r\n",
            "sep=\t\r\"k\"\t\"Trans A\"\tn\tm\tbeta\ttype\r5.12E+02\tT\t1\t4096\t.5\tHPA",
        ] {
            assert_eq!(read(text).as_ref(), Ok(&clean), "{text}");
        }
    }

    #[test]
    fn a_fault_names_its_line_and_value() {
        let fault = |text| read(text).unwrap_err();
        assert!(
            fault("m,n,k\r\n\r\n1,2,3\r\n\r\n\"4,096\",2,3").starts_with("line 5: m is \"4,096\"; expected a whole")
        );
        assert!(fault("m;n;k\n4.000;2;3").starts_with("line 2: m is \"4.000\""));
        assert_eq!(fault("m,n,k\n4,096,2,3"), "line 2: it has 4 cells, and the header has 3");
        assert_eq!(fault("m,n,k,batch\n4,2,3"), "line 2: it has 3 cells, and the header has 4");
        assert_eq!(fault("m,n,k,lda\n4,2,3,3"), "line 2: lda is 3, but that matrix has 4 rows");
        assert_eq!(fault("m,n,k,M\n4,2,3,5"), "line 2: two columns are named m, and they differ");
        assert_eq!(fault("type,m,n,k\nh,4,2,3\n,4,2,3"), "line 3: type is empty");
        assert_eq!(fault("4,2,3"), "it has no header row with the columns m, n and k");
    }
}
