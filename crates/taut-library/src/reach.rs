//! Lists the files that one target reaches. No code object is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use taut_catalog::is_source_kernel;
use taut_gemm::Dialect;

use crate::{Fault, Finding, Folder, Part};

/// What a file is to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Master,
    Shard,
    Code,
    Helpers,
    Mapping,
    ExtOps,
    ExtOpCode,
    Transform,
}

/// A file that is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reached {
    pub path: PathBuf,
    pub role: Role,
}

impl Folder {
    /// The target's files in order of path, and findings about the catalogs and code objects that cannot be had.
    pub fn reach(&self) -> (Vec<Reached>, Vec<Finding>) {
        let (parts, mut findings) = self.walk(files_of);
        let mut files: BTreeMap<_, _> = parts.into_iter().flatten().collect();
        let missing = files.keys().filter(|path| !path.exists());
        findings.extend(missing.map(|path| Finding::missing(Fault::MissingCode, path).on(self.arch())));
        files.extend(self.side_files());
        let present = files.into_iter().filter(|(path, _)| path.exists());
        (present.map(|(path, role)| Reached { path, role }).collect(), findings)
    }

    /// The files that the host finds by their own names, and not through a catalog. Not all need be there.
    pub fn side_files(&self) -> Vec<(PathBuf, Role)> {
        let mut files: Vec<_> = self.master_code().into_iter().map(|path| (path, Role::Code)).collect();
        files.extend(self.helpers().into_iter().map(|path| (path, Role::Helpers)));
        if self.host().dialect() == Dialect::TensileLite {
            files.extend([(self.mapping(), Role::Mapping), (self.ext_ops(), Role::ExtOps)]);
            files.extend(self.ext_op_kernels().unwrap_or_default().into_keys().map(|path| (path, Role::ExtOpCode)));
            files.push((self.transform(), Role::Transform));
        }
        files
    }
}

fn files_of(part: &Part) -> Vec<(PathBuf, Role)> {
    let mut kinds = BTreeSet::new();
    part.for_each_solution(|solution| _ = kinds.insert(is_source_kernel(solution)));
    let code = kinds.into_iter().flat_map(|is_source| part.code(is_source)).map(|path| (path, Role::Code));
    let role = if part.placeholder.is_some() { Role::Shard } else { Role::Master };
    code.chain([(part.path.to_owned(), role)]).collect()
}
