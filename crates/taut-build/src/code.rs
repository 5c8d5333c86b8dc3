//! From kernels to code objects.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use taut_catalog::{Argument, Convention, Helper, ProblemType};
use taut_codegen::{Geometry, Kernel, KernelSpec, generate_for};
use taut_isa::Target;
use taut_object::{Header, NewKernel, Parameter, ParameterKind};

use crate::Error;

/// A kernel, and every name by which the host may ask for it.
pub(crate) struct NamedKernel {
    pub spec: KernelSpec,
    pub convention: Convention,
    pub names: Vec<String>,
    pub kernel: Kernel,
}

impl NamedKernel {
    pub fn generate(
        spec: KernelSpec,
        names: Vec<String>,
        target: &'static Target,
        convention: Convention,
    ) -> Result<Self, Error> {
        let kernel = generate_for(&spec, target, convention).map_err(|cause| Error::NoKernel {
            spec,
            target: target.name,
            cause,
        })?;
        Ok(Self { spec, convention, names, kernel })
    }

    /// The helpers that the host may launch around this kernel.
    pub fn helpers(&self) -> Vec<Helper> {
        match self.spec {
            KernelSpec::Tiled(ProblemType { precision, lite: Some(lite), .. }, _)
            | KernelSpec::Direct(ProblemType { precision, lite: Some(lite), .. }) => lite.helpers(precision),
            KernelSpec::Tiled(problem, Geometry { split: Some(split), .. }) => {
                Helper::all_for(problem.precision, problem.batching, split, self.convention)
            }
            _ => Vec::new(),
        }
    }

    fn for_linking(&self) -> NewKernel<'_> {
        let Kernel { ref code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode } = self.kernel;
        let names = self.names.iter().map(String::as_str).collect();
        let parameters = self.spec.arguments(self.convention).iter().map(parameter).collect();
        NewKernel {
            names,
            code,
            vgprs,
            agprs,
            sgprs,
            user_sgprs,
            lds_bytes,
            cu_mode,
            threads: self.spec.threads().into(),
            parameters,
        }
    }
}

fn parameter(argument: Argument) -> Parameter {
    let kind = if argument.is_pointer() { ParameterKind::Pointer } else { ParameterKind::Value };
    Parameter { offset: argument.offset, bytes: argument.bytes, kind }
}

pub(crate) fn link(target: &Target, kernels: &[NamedKernel]) -> Result<Vec<u8>, Error> {
    Ok(taut_object::write(target, &kernels.iter().map(NamedKernel::for_linking).collect::<Vec<_>>())?)
}

pub(crate) fn link_as(header: Header, kernels: &[NamedKernel]) -> Result<Vec<u8>, Error> {
    Ok(taut_object::write_as(header, &kernels.iter().map(NamedKernel::for_linking).collect::<Vec<_>>())?)
}

/// One kernel for each distinct job among `helpers`, under all the names that the job has.
pub(crate) fn helper_kernels<'a>(
    helpers: impl IntoIterator<Item = &'a Helper>,
    target: &'static Target,
    convention: Convention,
) -> Result<Vec<NamedKernel>, Error> {
    let mut names = BTreeMap::<KernelSpec, Vec<String>>::new();
    // Several of TensileLite's problem types can ask for one name, and then for the same job.
    let mut seen = BTreeSet::new();
    for helper in helpers.into_iter().filter(|helper| seen.insert(&helper.name)) {
        names.entry(helper.into()).or_default().push(helper.name.clone());
    }
    names.into_par_iter().map(|(spec, names)| NamedKernel::generate(spec, names, target, convention)).collect()
}
