//! Prints a command's report, in words or as JSON.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use serde::Serialize;

/// With standard error closed, a warning is lost.
pub fn warn(warning: impl Display) {
    let _ = writeln!(io::stderr(), "warning: {warning}");
}

pub fn report(report: &(impl Serialize + Display), json: bool) -> Result<(), Box<dyn Error>> {
    report_with(report, json, |out| write!(out, "{report}"))
}

/// A reader that has gone, as `head` does, is no error.
pub fn report_with(
    report: &impl Serialize,
    json: bool,
    in_words: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>,
) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match json {
        true => serde_json::to_writer_pretty(&mut out, report).map_err(io::Error::from).and_then(|()| writeln!(out)),
        false => in_words(&mut out),
    };
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot print the report: {error}").into()),
        _ => Ok(()),
    }
}
