//! A small compiler for AMD GPUs, and the GEMM kernels written in it.

#![forbid(unsafe_code)]

mod ir;
mod kernel;
mod kernels;
mod passes;
mod relatives;

use taut_gemm::{DataType, Features, GridMap, KernelDecl, KernelSpec, Precision, ProblemType, SideKernel};
use taut_isa::{Fp8Format, Op, Target};

use self::ir::Builder;
use self::kernels::epilogue::Epilogue;
use self::kernels::output::Output;
use self::kernels::{Inputs, direct, ext_ops, helpers, tiled, transform};

pub use kernel::{Kernel, Unfit};
pub use kernels::tiled::{Dies, Stagger, band_width, has_matrix_instruction, unfit_features};
pub use passes::{DebugSwitches, UnknownSwitch, debug_switches};

/// The precision with any 8-bit floats in the target's formats. `None` if it has none and they are needed.
pub fn with_own_fp8(precision: Precision, target: &Target) -> Option<Precision> {
    let is_fnuz = target.caps.fp8_format == Fp8Format::Fnuz;
    let [fnuz, ocp] = [DataType::fnuz, DataType::ocp].map(|format| precision.map(format));
    (fnuz == ocp || Op::VCvtF32Fp8.exists_on(target)).then_some(if is_fnuz { fnuz } else { ocp })
}

/// Generates a kernel. The result depends on nothing else.
pub fn generate(decl: &KernelDecl, target: &'static Target) -> Result<Kernel, Unfit> {
    let spec = &decl.spec;
    if spec.precision().is_some_and(|precision| with_own_fp8(precision, target) != Some(precision)) {
        return Err(Unfit::Shape("the target does not have these 8-bit floats"));
    }
    if let Some(ProblemType { precision, features, .. }) = spec.problem() {
        let lacks_arguments = decl.grid == GridMap::Static && features != Features::NONE;
        if let Some(why) =
            unfit_features(precision, features).or(lacks_arguments.then_some("features need a dynamic grid"))
        {
            return Err(Unfit::Shape(why));
        }
    }
    let mut b = Builder::new(target, spec.threads().into());
    b.name = decl.name.clone();
    let inputs = Inputs::load(&b, decl.arguments.clone());
    match *spec {
        KernelSpec::Tiled(problem, geometry) => {
            let plan = tiled::plan(problem, geometry, decl.grid, target)?;
            tiled::write(&b, &inputs, decl, &plan);
            return passes::compile(b, plan.lds_bytes(), |vgprs| plan.suits_cu_mode(vgprs));
        }
        KernelSpec::Direct(problem) => direct::write(&b, &inputs, decl, problem),
        KernelSpec::Scale { precision, batching, into_workspace } => {
            helpers::scale(&b, &inputs, precision, batching, into_workspace);
        }
        KernelSpec::Reduce { precision, batching, width } => {
            let output = || Output::gemm(&inputs, precision, batching);
            helpers::reduce(&inputs, precision.sum(), width, |tile, results| output().write(&b, tile, results));
        }
        KernelSpec::Finish { precision, features, bias, width } => {
            let epilogue = Epilogue { b: &b, inputs: &inputs, precision, features, bias_type: Some(bias), amax: None };
            helpers::reduce(&inputs, precision.accumulator(), width, |tile, results| epilogue.write(tile, results));
        }
        KernelSpec::SumRows { bias, rows, threads } => {
            helpers::sum_rows(&b, &inputs, bias, rows.into());
            return passes::compile(b, 4 * u32::from(threads), |_| false);
        }
        KernelSpec::Side(SideKernel::ExtOp(op)) => {
            ext_ops::write(&b, &inputs, op);
            return passes::compile(b, ext_ops::LDS_BYTES, |_| false);
        }
        KernelSpec::Side(SideKernel::Transform(kernel)) => transform::write(&b, &inputs, kernel),
    }
    passes::compile(b, 0, |_| false)
}

/// What the tests of the passes and of the matrix layouts need. It is no part of the crate's interface.
#[doc(hidden)]
pub mod internals {
    pub use crate::ir::{Arg, Builder, Data, File, Instr, Label, Node, Place, Program, Reg, Value};
    pub use crate::kernels::tiled::{BitLayout, MMA_ATOMS};
    pub use crate::passes::{Assignment, Encodings, Listing, Promise, Validator, compile, run_passes};
}
