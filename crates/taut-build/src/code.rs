//! From kernels to code objects.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use taut_catalog::{Convention, Helper};
use taut_codegen::Kernel;
use taut_gemm::{Argument, KernelDecl, KernelSpec};
use taut_isa::Target;
use taut_object::{Header, NewKernel, Parameter, ParameterKind};

use crate::Error;
use crate::kept::KeptKernels;

/// A kernel, and every name by which the host may ask for it.
pub(crate) struct NamedKernel {
    pub decl: KernelDecl,
    pub names: Vec<String>,
    pub kernel: Kernel,
}

impl NamedKernel {
    /// Under its own name.
    pub fn generate(decl: KernelDecl, target: &'static Target, kept: &KeptKernels) -> Result<Self, Error> {
        match kept.generate(&decl, target) {
            Ok(kernel) => Ok(Self { names: vec![decl.name.clone()], decl, kernel }),
            Err(cause) => Err(Error::NoKernel { kernel: decl.name, target: target.name, cause }),
        }
    }

    fn for_linking(&self) -> NewKernel<'_> {
        let Kernel { ref code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode, .. } = self.kernel;
        let names = self.names.iter().map(String::as_str).collect();
        let parameters = self.decl.arguments.iter().map(parameter).collect();
        let threads = self.decl.spec.threads().into();
        NewKernel { names, code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode, threads, parameters }
    }
}

fn parameter(argument: Argument) -> Parameter {
    let kind = if argument.is_pointer() { ParameterKind::Pointer } else { ParameterKind::Value };
    Parameter { offset: argument.offset, bytes: argument.bytes, kind }
}

pub(crate) fn link(header: Header, kernels: &[NamedKernel]) -> Result<Vec<u8>, Error> {
    Ok(taut_object::write(header, &kernels.iter().map(NamedKernel::for_linking).collect::<Vec<_>>())?)
}

/// One kernel for each distinct job among `helpers`, under all the names that the job has.
pub(crate) fn helper_kernels<'a>(
    helpers: impl IntoIterator<Item = &'a Helper>,
    target: &'static Target,
    convention: Convention,
    kept: &KeptKernels,
) -> Result<Vec<NamedKernel>, Error> {
    let mut names = BTreeMap::<KernelSpec, Vec<String>>::new();
    // Several of TensileLite's problem types can ask for one name, and then for the same job.
    let mut seen = BTreeSet::new();
    for helper in helpers.into_iter().filter(|helper| seen.insert(&helper.name)) {
        names.entry(helper.spec).or_default().push(helper.name.clone());
    }
    let named =
        |(spec, names)| Ok(NamedKernel { names, ..NamedKernel::generate(convention.declare(spec), target, kept)? });
    names.into_par_iter().map(named).collect()
}
