//! What Taut does at a limit: one of docs/formats.md, within a gigabyte of memory, or one of the machine or the user.
#![cfg(target_os = "linux")]

mod binary;
mod endings;
mod mistakes;
mod text;

use crate::TAUT;
use std::path::Path;
use std::process::Command;

/// Runs `taut` in `folder`, and expects status 2 and a message that has `file` and `cause` in it.
#[track_caller]
fn refuses(folder: &Path, arguments: &str, file: &str, cause: &str) {
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 1000000 && exec "$0" "$@""#, TAUT])
        .args(shlex::split(arguments).unwrap())
        // Each thread reserves addresses, which the cap counts.
        .env("RAYON_NUM_THREADS", "2")
        .current_dir(folder)
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
    assert!(message.contains(file) && message.contains(cause), "{arguments}: {message}");
}
