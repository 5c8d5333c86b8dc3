//! The files of a library folder, found by the host's own rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use taut_catalog::{SHARED_MASTER_FILE, helpers_file, master_file, master_files};

/// Larger than any that AMD ships by a factor of several.
const MAX_FILE_BYTES: u64 = 2 << 30;

/// Every architecture that a catalog, a code object or a folder in `root` is named for.
pub fn architectures(root: &Path) -> io::Result<BTreeSet<String>> {
    let is_architecture = |word: &&str| {
        word.strip_prefix("gfx")
            .is_some_and(|number| number.len() > 2 && number.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    let names = names(root)?;
    let ours = names.iter().filter(|name| {
        name.starts_with("TensileLibrary") || name.starts_with("Kernels.so") || is_architecture(&name.as_str())
    });
    Ok(ours.flat_map(|name| name.split(['_', '-', '.']).filter(is_architecture)).map(String::from).collect())
}

fn names(folder: &Path) -> io::Result<BTreeSet<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// Refuses what is not a plain file, since reading a pipe or a device may never end.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        about if !about.is_file() => Err(io::Error::other("it is not a file")),
        about if about.len() > MAX_FILE_BYTES => Err(io::Error::other("it is larger than 2 GiB")),
        _ => fs::read(path),
    }
}

/// Where one architecture's files are.
pub struct Folder {
    path: PathBuf,
    pub architecture: &'static str,
}

impl Folder {
    pub fn new(root: &Path, architecture: &'static str) -> Self {
        let own = root.join(architecture);
        Self { path: if own.is_dir() { own } else { root.to_owned() }, architecture }
    }

    /// The catalog that the host opens first, or the one that it would like best.
    pub fn master(&self) -> PathBuf {
        let names = master_files(self.architecture);
        self.first_present(&names).unwrap_or_else(|| self.path.join(&names[0]))
    }

    pub fn is_shared(master: &Path) -> bool {
        master.ends_with(SHARED_MASTER_FILE)
    }

    pub fn shard(&self, placeholder: &str) -> PathBuf {
        self.path.join(format!("./{placeholder}.dat")).components().collect()
    }

    /// The code object of a solution that lies under this placeholder.
    pub fn shard_code(&self, placeholder: &str, is_source: bool) -> PathBuf {
        match is_source {
            false => self.code(placeholder, "co"),
            true if placeholder.contains("fallback") => {
                self.code(&format!("{placeholder}_{}", self.architecture), "hsaco")
            }
            true => self.code(placeholder, "hsaco"),
        }
    }

    pub fn helpers(&self) -> PathBuf {
        self.code(helpers_file(self.architecture).trim_end_matches(".hsaco"), "hsaco")
    }

    /// The code objects in which the host finds the kernels of the master's own solutions.
    pub fn master_code(&self) -> Vec<PathBuf> {
        let is_lazy = self.master().ends_with(master_file(self.architecture));
        let loaded = |name: &&String| {
            name.contains(self.architecture)
                && name.ends_with("co")
                && !name.contains("Experimental")
                && !name.contains("xnack+")
        };
        let names = if is_lazy { BTreeSet::new() } else { names(&self.path).unwrap_or_default() };
        let all: Vec<_> = names.iter().filter(loaded).map(|name| self.path.join(name)).collect();
        if all.is_empty() { vec![self.helpers()] } else { all }
    }

    fn code(&self, stem: &str, extension: &str) -> PathBuf {
        let names = ["", "-xnack-", "-xnack+"].map(|mode| format!("./{stem}{mode}.{extension}"));
        self.first_present(&names).unwrap_or_else(|| self.path.join(&names[0])).components().collect()
    }

    fn first_present(&self, names: &[String]) -> Option<PathBuf> {
        names.iter().map(|name| self.path.join(name)).find(|path| path.exists())
    }
}
