//! The YAML reader, under logic of both dialects, tuning results and tuning configs.
#![no_main]

use std::fs;

use taut_logic::results::Results;
use taut_logic::{Logic, Reading, config};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    match Logic::read_if(file.path(), |architecture| architecture != "gfx803") {
        Ok(Reading::Whole(Logic { tuning: Ok(tuning), .. })) => _ = tuning.used_solutions().count(),
        // `taut tune` reads back what it writes, to resume and to merge.
        Ok(Reading::Results(results)) => {
            fs::write(&file, results.to_string()).unwrap();
            assert!(Results::read(file.path()).unwrap().winners.keys().eq(results.winners.keys()));
        }
        _ => _ = config::parse(&String::from_utf8_lossy(bytes)),
    }
});
