//! From the paths that a user gives to the logic files among them.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// The files in `inputs`, and the YAML files in and below its folders, sorted. Links are followed, and whatever can be
/// reached in several ways counts once. Hidden names in a folder are passed over: editors and archivers leave them.
pub fn find(inputs: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for input in inputs {
        let known = files.len();
        if fs::metadata(input).map_err(Error::unreadable(input))?.is_dir() {
            search(input, &mut files)?;
        } else {
            files.push(input.clone());
        }
        if files.len() == known {
            return Err(Error::NoFiles { path: input.clone() });
        }
    }
    files.sort();
    // A pipe has no canonical path, and a broken link is reported when it is read.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn search(root: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    let (mut pending, mut seen) = (vec![root.to_owned()], HashSet::new());
    while let Some(folder) = pending.pop() {
        if !seen.insert(folder.canonicalize().map_err(Error::unreadable(&folder))?) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(Error::unreadable(&folder))? {
            let entry = entry.map_err(Error::unreadable(&folder))?;
            match entry.path() {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                path if path.is_dir() => pending.push(path),
                // To open a pipe that lies in the folder would wait for ever.
                path if is_yaml(&path) && (path.is_file() || !path.exists()) => files.push(path),
                _ => {}
            }
        }
    }
    Ok(())
}

fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
}
