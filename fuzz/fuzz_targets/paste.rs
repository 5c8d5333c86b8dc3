//! The text that users paste to `taut doctor`, and the report on it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = taut_doctor::diagnose_text(bytes).map(|diagnosis| diagnosis.to_string());
});
