//! From kernels to code objects.

use std::collections::BTreeMap;

use taut_catalog::{Argument, Helper};
use taut_codegen::{Geometry, Kernel, KernelSpec, generate};
use taut_isa::Target;
use taut_object::{NewKernel, Parameter, ParameterKind};

use crate::Error;

/// A kernel, and every name by which the host may ask for it.
pub(crate) struct NamedKernel {
    pub spec: KernelSpec,
    pub names: Vec<String>,
    pub kernel: Kernel,
}

impl NamedKernel {
    pub fn generate(spec: KernelSpec, names: Vec<String>, target: &'static Target) -> Result<Self, Error> {
        let kernel = generate(&spec, target).map_err(|cause| Error::NoKernel { spec, target: target.name, cause })?;
        Ok(Self { spec, names, kernel })
    }

    fn for_linking(&self) -> NewKernel<'_> {
        let Kernel { ref code, vgprs, sgprs, user_sgprs, lds_bytes, cu_mode } = self.kernel;
        let names = self.names.iter().map(String::as_str).collect();
        let parameters = self.spec.arguments().iter().map(parameter).collect();
        NewKernel {
            names,
            code,
            vgprs,
            agprs: 0,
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

/// The helpers that the host may launch around this kernel.
pub(crate) fn helpers_of(spec: KernelSpec) -> Vec<Helper> {
    match spec {
        KernelSpec::Tiled(problem, Geometry { split: Some(split), .. }) => {
            Helper::all_for(problem.precision, problem.batching, split)
        }
        _ => Vec::new(),
    }
}

/// One kernel for each distinct job among `helpers`, under all the names that the job has.
pub(crate) fn helper_kernels<'a>(
    helpers: impl IntoIterator<Item = &'a Helper>,
    target: &'static Target,
) -> Result<Vec<NamedKernel>, Error> {
    let mut names = BTreeMap::<KernelSpec, Vec<String>>::new();
    for helper in helpers {
        names.entry(helper.into()).or_default().push(helper.name.clone());
    }
    names.into_iter().map(|(spec, names)| NamedKernel::generate(spec, names, target)).collect()
}
