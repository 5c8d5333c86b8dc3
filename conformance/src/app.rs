//! An app that bundles some of Debian's libraries, with kernels for a few GPUs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use taut_object::fat_binary::FatBinary;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{Sysroot, output_of, taut};

/// Where ollama keeps its backend, and below that ROCm.
const BACKEND: &str = "lib/ollama/libggml-hip.so";
const ROCM: &str = "lib/ollama/rocm";

pub struct App<'a> {
    sysroot: &'a Sysroot,
    folder: TempDir,
    /// The subfolder with its libraries.
    libraries: &'static str,
}

impl<'a> App<'a> {
    /// Copies the host, and from its `library` folder the files for `arch` and those that all targets share.
    pub fn new(sysroot: &'a Sysroot, host: &str, library: &str, arch: &str) -> Self {
        let (from, folder) = (sysroot.library(""), TempDir::new().unwrap());
        fs::create_dir_all(folder.path().join(library)).unwrap();
        let names =
            from.join(library).read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let kept = names.filter(|name| name.contains(arch) || !name.contains("gfx"));
        for name in kept.map(|name| Path::new(library).join(name)).chain([host.into()]) {
            fs::copy(from.join(&name), folder.path().join(&name)).unwrap();
        }
        Self { sysroot, folder, libraries: "" }
    }

    /// rocBLAS and its kernels: whole, or as if built for these GPUs alone.
    pub fn with_rocblas(sysroot: &'a Sysroot, archs: Option<&str>) -> Self {
        let app = Self { sysroot, folder: TempDir::new().unwrap(), libraries: "" };
        app.add_rocblas(archs);
        app
    }

    /// ollama's folder, made of Debian's ggml, hipBLAS and rocBLAS: whole, or as if built for these GPUs alone.
    pub fn ollama(sysroot: &'a Sysroot, archs: Option<&str>) -> Self {
        let app = Self { sysroot, folder: TempDir::new().unwrap(), libraries: ROCM };
        app.add_rocblas(archs);
        app.add("libhipblas.so.2", &format!("{ROCM}/libhipblas.so.2"), None);
        app.add("ggml/backends0/libggml-hip.so", BACKEND, archs);
        app
    }

    fn add_rocblas(&self, archs: Option<&str>) {
        let (shipped, soname) = (self.sysroot.shipped_library(), self.sysroot.rocblas_soname());
        let folder = self.path(self.libraries).join(shipped.strip_prefix(self.sysroot.library("")).unwrap());
        output_of(taut().arg("prune").arg(shipped).args(["--arch", archs.unwrap_or("all"), "-o"]).arg(&folder));
        fs::remove_file(folder.join("taut-files.txt")).unwrap();
        self.add(soname, &format!("./{}/{soname}", self.libraries), archs);
    }

    /// Adds one of the sysroot's libraries: a copy with the code of these GPUs, or else a link to it.
    pub fn add(&self, library: &str, place: &str, archs: Option<&str>) {
        let (library, scratch) = (self.sysroot.library(library), TempDir::new().unwrap());
        let Some(archs) = archs else { return symlink(library, self.path(place)).unwrap() };
        let (program, archs) = (FatBinary::open_and(&library, |_| ()).unwrap().0, archs.split(',').map(String::from));
        let written = program.prune(scratch.path(), &Vec::from_iter(archs)).unwrap();
        fs::rename(&written[0].path, self.path(place)).unwrap();
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn backend(&self) -> PathBuf {
        self.path(BACKEND)
    }

    /// Runs a command of Taut's on the app's folder, which must succeed.
    pub fn taut(&self, arguments: &[&str]) -> String {
        output_of(taut().args(arguments).arg(self.folder.path()))
    }

    /// Runs a command of Taut's on the app's folder, on a machine that has an emulated GPU if one is named.
    pub fn try_taut(&self, gpu: Option<&str>, words: &str) -> Output {
        let mut command = gpu.map_or_else(taut, |gpu| self.sysroot.taut_on(gpu));
        command.args(words.split(' ')).arg(self.folder.path()).output().unwrap()
    }

    /// `taut run` up to the program's name, such that it loads the app's library and that finds its own kernels.
    pub fn launcher(&self, arch: &str, options: &[&str]) -> Command {
        let mut command = taut();
        command.args(["run", "--arch", arch]).args(options).arg("--").arg(self.sysroot.launcher());
        command.env("LD_LIBRARY_PATH", self.path(self.libraries));
        command
    }

    pub fn contents(&self) -> BTreeMap<PathBuf, String> {
        contents(self.folder.path())
    }
}

/// The length and checksum of each file, where each link leads, and an entry for each folder.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let bytes = entry.file_type().is_file().then(|| fs::read(path).unwrap());
        let checksum = bytes.map(|bytes| (bytes.len(), crc32fast::hash(&bytes)));
        (path.to_owned(), format!("{checksum:?} {:?}", path.read_link().ok()))
    };
    WalkDir::new(folder).into_iter().map(Result::unwrap).map(describe).collect()
}
