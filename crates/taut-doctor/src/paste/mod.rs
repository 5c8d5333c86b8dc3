//! Diagnoses pasted text: logs, listings and the commands between them.
//!
//! The text is unwrapped and read into [`Facts`]. Each rule then looks at those alone, and yields clues.

/// Declares a regular expression in which white space and letter case mean nothing. `{gfx}` stands for a target, `{features}` for the
/// modes after one, and `{file}` for the name of a library's file.
macro_rules! pattern {
    ($name:ident = $source:expr) => {
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::paste::compile($source));
    };
}

mod errors;
mod listing;
mod rules;
mod setting;
mod text;
mod wrapping;

use std::collections::BTreeSet;

use regex::Regex;

use crate::cause::keep_root_causes;
use crate::{Diagnosis, Error};
use errors::FileError;
use listing::Listed;
use setting::Reported;
use text::Text;

/// The longest text that is read, which takes up to ten times as much memory. Months of an app's log are shorter.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;
const MAX_LINES: usize = 2_000_000;
/// A whole log may be one string of JSON.
const MAX_LINE_BYTES: usize = 16 << 20;

const COMPARISON_NOTE: &str = "This text compares two libraries byte by byte, and builds differ in packing, labels and \
    order without differing in meaning. `taut diff A B` compares what they mean.";
const NO_FAULT_NOTE: &str = "Only this text was examined. If the app fails all the same, give `taut doctor` the app's \
    folder, or a log that holds the failure.";

pattern!(
    ERROR_TARGET = r"(?: for GPU arch : | for ISA : | device ISA ) (?: amdgcn-amd-amdhsa-- )?
        (?<arch> {gfx} ) (?<features> {features} )"
);
pattern!(FAILING_SOURCE = r"(?<arch> {gfx} ) [\w+-]* (?: / [\w+=-]+ )? \.s : \d+ : \d+ : error");
pattern!(COMPARISON = r"(?m) diffoscope | ^ .* files\ .* Tensile .* \ differ $ | ^ [│\ ├─]* \+\+\+\ .* Tensile");

fn compile(source: &str) -> Regex {
    // A target's length follows from its first digit, so it ends in the right place though a number comes next.
    let source = source
        .replace("{gfx}", "gfx (?: [6-9][0-9][0-9a-f] | 1[0-9]{2}[0-9a-f] )")
        // A boundary that knows all alphabets would take the slowest engine through any text with an accent in it.
        .replace(r"\b", r"(?-u:\b)")
        .replace("{features}", "(?: : (?: sramecc | xnack ) [+-] )*")
        .replace(
            "{file}",
            r"(?: Tensile(?:Lite)?Library (?: _ [A-Za-z0-9_+-]{1,200} )?
                | (?: Kernels\.so-000- | extop_ ) [a-z0-9+-]{1,30} )
              \. (?: dat (?: \.zlib )? | yaml | hsaco | co )",
        );
    Regex::new(&format!("(?xi){source}")).expect("the pattern is valid")
}

struct Facts {
    text: Text,
    errors: Vec<FileError>,
    listed: Vec<Listed>,
    gpus: Vec<Reported>,
    /// The targets that errors are about, each with the first line that says so.
    failing: Vec<(String, String)>,
    arch: Option<String>,
}

impl Facts {
    fn new(text: Text, is_comparison: bool) -> Result<Self, Error> {
        let (errors, gpus) = (errors::read(&text), setting::gpus(&text));
        let listed = if is_comparison { Vec::new() } else { listing::read(&text)? };
        let (mut failing, mut seen) = (Vec::new(), BTreeSet::new());
        for hit in text.find(&ERROR_TARGET).chain(text.find(&FAILING_SOURCE)) {
            failing.extend(hit.get("arch").filter(|arch| seen.insert(*arch)).map(|arch| (arch.into(), hit.quote())));
        }
        for error in &errors {
            failing
                .extend(error.arch().filter(|arch| seen.insert(*arch)).map(|arch| (arch.into(), error.quote.clone())));
        }
        let facts = Self { text, errors, listed, gpus, failing, arch: None };
        Ok(Self { arch: facts.subject(), ..facts })
    }

    /// The target that the paste is about: that of its errors, or else its only GPU, or else that of its files.
    fn subject(&self) -> Option<String> {
        fn only<'a>(mut archs: impl Iterator<Item = &'a str>) -> Option<String> {
            let first = archs.next()?;
            archs.all(|arch| arch.eq_ignore_ascii_case(first)).then(|| first.to_ascii_lowercase())
        }
        let of_files = self.listed.iter().filter_map(|listed| listed.file.arch());
        only(self.failing.iter().map(|(arch, _)| arch.as_str()))
            .or_else(|| only(self.gpus.iter().map(|reported| reported.gpu.arch.as_str())))
            .or_else(|| only(of_files.chain(setting::build_targets(&self.text))))
            .or_else(|| only(rules::failing_lines(&self.text).flat_map(setting::archs_in)))
    }
}

/// Finds the causes of a failure in what a user copied from a terminal or a log, in any usual encoding.
pub fn diagnose_text(bytes: &[u8]) -> Result<Diagnosis, Error> {
    let text = Text::new(decode(bytes)?);
    if text.plain.trim().is_empty() {
        return Err(Error::NoText);
    }
    let is_comparison = COMPARISON.is_match(&text.plain);
    let facts = Facts::new(text, is_comparison)?;
    let mut clues = rules::decisive(&facts);
    keep_root_causes(&mut clues);
    if clues.is_empty() {
        clues.extend(rules::last_resort(&facts));
    }
    let mut diagnosis = Diagnosis::new(facts.arch.clone());
    diagnosis.explain(clues, setting::shell(&facts.text));
    diagnosis.notes.extend(is_comparison.then(|| COMPARISON_NOTE.into()));
    diagnosis.notes.extend((diagnosis.causes.is_empty() && !is_comparison).then(|| NO_FAULT_NOTE.into()));
    Ok(diagnosis)
}

/// Text in a Windows code page loses its accents, which no rule needs.
fn decode(bytes: &[u8]) -> Result<String, Error> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if bytes.len().max(text.len()) as u64 > MAX_TEXT_BYTES {
        return Err(Error::TextTooLong);
    }
    let text = text.replace("\r\n", "\n");
    for (number, line) in text.split_terminator(['\n', '\r']).enumerate() {
        if number == MAX_LINES {
            return Err(Error::TooMuchText(MAX_LINES, "lines"));
        } else if line.len() > MAX_LINE_BYTES {
            return Err(Error::TooMuchText(MAX_LINE_BYTES >> 20, "MiB in one line"));
        }
    }
    Ok(text)
}
