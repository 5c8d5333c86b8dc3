//! Lists the files in `tables/`, so that giving a GPU size tables of its own changes no code.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=tables");
    let mut names = Vec::new();
    for entry in fs::read_dir("tables")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".txt").map(String::from));
    }
    names.sort();
    let row = |name| format!(r#"("{name}", include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/tables/{name}.txt"))),"#);
    let rows: String = names.iter().map(row).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("tables.rs"), format!("&[{rows}]"))
}
