//! What hipBLASLt keeps beside its catalogs: the map from solution indices to shards, the ExtOps and the transforms.
//!
//! Up to ROCm 7.12, the targets of a folder share one map, one table of ExtOps and one bundle of transforms.

use std::collections::BTreeMap;

use taut_catalog::{EXT_OP_CODE, EXT_OPS_FILE, ExtOpTable, MAPPING_FILE, SolutionIndex, TRANSFORMS_FILE, own_file};
use taut_gemm::{ExtOp, KernelSpec, SideKernel, Transform};
use taut_library::{Staging, mapping_bytes};
use taut_object::{Bundle, Code};

use crate::code::NamedKernel;
use crate::files::{Files, Paths};
use crate::kept::KeptKernels;
use crate::{Catalogs, Error};

/// The contents of the shared files so far, by path.
#[derive(Default)]
pub(crate) struct SideFiles {
    mappings: BTreeMap<String, BTreeMap<i128, String>>,
    ext_ops: BTreeMap<String, ExtOpTable>,
    transforms: BTreeMap<String, Vec<Code<'static>>>,
}

impl Files<'_> {
    pub fn side_files(self) -> Paths {
        let extras =
            [self.side_file(EXT_OPS_FILE), self.side_file(TRANSFORMS_FILE), self.on_each_gpu(|_| self.ext_op_code())];
        extras.into_iter().filter(|_| self.settings.abi().has_side_kernels).flatten().chain(self.mappings()).collect()
    }

    /// Whether other targets, of this build or a later one, may number their solutions in the same file.
    pub fn shares_indices(self) -> bool {
        let shares_mapping = self.mappings().contains(&self.destination.path_for("", MAPPING_FILE));
        shares_mapping || self.settings.format.catalogs == Catalogs::Merged
    }

    fn mappings(self) -> Paths {
        let is_needed = self.settings.abi().has_mapping && self.settings.format.catalogs == Catalogs::Lazy;
        if is_needed { self.side_file(MAPPING_FILE) } else { Paths::new() }
    }

    fn side_file(self, shared: &str) -> Paths {
        self.on_each_gpu(|gpu| self.side_name(shared, gpu))
    }

    fn side_name(self, shared: &str, gpu: &str) -> String {
        if self.settings.abi().shares_side_files { shared.into() } else { own_file(shared, gpu) }
    }

    fn ext_op_code(self) -> String {
        format!("{EXT_OP_CODE}{}.co", self.target.name)
    }
}

impl SideFiles {
    /// Takes a target's shards, each with its first index, and writes its ExtOps' code. Gives the count of kernels.
    pub fn add(
        &mut self,
        files: Files,
        shards: &[(SolutionIndex, String)],
        kept: &KeptKernels,
        staging: &Staging,
    ) -> Result<usize, Error> {
        for path in files.mappings() {
            let numbered = shards.iter().map(|(first, shard)| (first.number().into(), shard.clone()));
            self.mappings.entry(path).or_default().extend(numbered);
        }
        if !files.settings.abi().has_side_kernels {
            return Ok(0);
        }
        let (target, name) = (files.target, files.ext_op_code());
        let generate = |kernel| NamedKernel::generate(files.convention.declare(KernelSpec::Side(kernel)), target, kept);
        let ext_ops: Vec<_> = ExtOp::all().map(SideKernel::ExtOp).map(generate).collect::<Result<_, _>>()?;
        let transforms: Vec<_> = Transform::all().map(SideKernel::Transform).map(generate).collect::<Result<_, _>>()?;
        let link = |kernels| files.settings.hsaco(target.into(), kernels);
        let (ext_op_code, transform_code) = (link(&ext_ops)?, link(&transforms)?);
        files.on_each_gpu(|_| name.clone()).iter().try_for_each(|path| staging.write(path, &ext_op_code))?;
        for gpu in files.gpus() {
            let table = files.destination.path_for(gpu, &files.side_name(EXT_OPS_FILE, gpu));
            self.ext_ops.entry(table).or_default().add_ours(
                gpu,
                &name,
                files.settings.abi().served_convention().revision(),
            );
        }
        for path in files.side_file(TRANSFORMS_FILE) {
            let code = Code { target: target.name.into(), bytes: transform_code.clone().into() };
            self.transforms.entry(path).or_default().push(code);
        }
        Ok(ext_ops.len() + transforms.len())
    }

    pub fn write(self, staging: &Staging) -> Result<(), Error> {
        self.mappings.into_iter().try_for_each(|(path, shards)| staging.write(path, &mapping_bytes(&shards)))?;
        self.ext_ops.into_iter().try_for_each(|(path, table)| staging.write(path, &table.to_bytes()))?;
        self.transforms.into_iter().try_for_each(|(path, codes)| Ok(staging.write(path, &Bundle::plain(&codes)?)?))
    }
}
