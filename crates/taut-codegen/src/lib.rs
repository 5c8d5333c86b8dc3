//! A small compiler for AMD GPUs, and the GEMM kernels written in it.

mod ir;
mod kernels;
mod passes;
mod spec;

use taut_catalog::Convention;
use taut_isa::{Feature, Target};

use ir::Builder;
use kernels::{Inputs, direct, helpers, tiled};

pub use kernels::tiled::has_matrix_instruction;
pub use spec::{Geometry, KernelSpec, Side, Unit};

/// A finished kernel. It runs in the target's narrowest waves, and starts with the argument buffer's address in
/// `s[0:1]`, all three workgroup ids enabled, and the thread's x id in `v0`. It uses no scratch memory, keeps denormals,
/// and is right in either xnack or sramecc mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub code: Vec<u32>,
    pub vgprs: u16,
    /// Accumulation registers.
    pub agprs: u16,
    pub sgprs: u16,
    /// The count to declare; the workgroup ids follow them.
    pub user_sgprs: u8,
    pub lds_bytes: u32,
    /// A workgroup keeps to one compute unit, and does not spread over a pair.
    pub cu_mode: bool,
}

/// Why a spec has no kernel on a target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it needs {needed} {resource}, and there are {available}")]
    Resource { resource: &'static str, needed: u32, available: u32 },
    #[error("{0}")]
    Shape(&'static str),
}

/// Generates the kernel for `spec`. The result depends on nothing else.
pub fn generate(spec: &KernelSpec, target: &'static Target) -> Result<Kernel, Unfit> {
    generate_for(spec, target, Convention::Current)
}

/// The same, for hosts that pass their arguments in this way.
pub fn generate_for(spec: &KernelSpec, target: &'static Target, convention: Convention) -> Result<Kernel, Unfit> {
    if spec.precision().input.is_fp8() && (!target.has(Feature::Fp8) || target.has(Feature::Cdna4)) {
        return Err(Unfit::Shape("rocBLAS's 8-bit floats are those of gfx942"));
    }
    let b = Builder::new(target, spec.threads().into());
    let inputs = Inputs::load(&b, spec.arguments(convention));
    match *spec {
        KernelSpec::Tiled(problem, geometry) => {
            let plan = tiled::Plan::new(problem, geometry, target)?;
            tiled::write(&b, &inputs, &plan);
            return passes::compile(b, plan.lds_bytes(), |vgprs| plan.suits_cu_mode(vgprs));
        }
        KernelSpec::Direct(problem) => direct::write(&b, &inputs, problem),
        KernelSpec::Scale { precision, batching, into_workspace } => {
            helpers::scale(&b, &inputs, precision, batching, into_workspace);
        }
        KernelSpec::Reduce { precision, batching, width } => {
            helpers::reduce(&b, &inputs, precision, batching, width.into())
        }
    }
    passes::compile(b, 0, |_| false)
}
