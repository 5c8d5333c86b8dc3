//! The kernels that one target of a build leaves for later ones.
//!
//! GPUs of one design and of different sizes have tables of their own, and yet many of the same kernels.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use taut_codegen::{Kernel, Unfit, debug_switches, generate};
use taut_gemm::{KernelDecl, KernelSpec};
use taut_isa::Target;

/// It bounds the memory that a large set of logic takes. A recipe has fewer kernels for all GPUs of one design.
const MOST_KEPT: usize = 3000;

/// The kernels of one design of GPU, all with one calling convention. By default it keeps none.
#[derive(Default)]
pub(crate) struct KeptKernels {
    kernels: Mutex<BTreeMap<KernelSpec, Kernel>>,
    /// Whether a later target can use what is generated now.
    has_heir: bool,
}

/// Hands each target of a build, in turn, what earlier ones of its design have left.
pub(crate) struct Handover {
    /// The targets whose turn has not come, the next one last.
    waiting: Vec<&'static Target>,
    left: Vec<(&'static Target, KeptKernels)>,
}

impl Handover {
    pub fn among(targets: impl DoubleEndedIterator<Item = &'static Target>) -> Self {
        Self { waiting: targets.rev().collect(), left: Vec::new() }
    }

    /// Builds the next target.
    pub fn next_turn<T>(&mut self, build: impl FnOnce(&KeptKernels) -> T) -> T {
        let target = self.waiting.pop().expect("each target has one turn");
        let inherited = self.left.iter().position(|(earlier, _)| earlier.has_compute_units_of(target));
        let mut kept = inherited.map(|at| self.left.swap_remove(at).1).unwrap_or_default();
        // A listing is printed only as its kernel is generated.
        let prints = debug_switches().is_ok_and(|switches| switches.print);
        kept.has_heir = !prints && self.waiting.iter().any(|later| later.has_compute_units_of(target));
        let built = build(&kept);
        self.left.extend(kept.has_heir.then_some((target, kept)));
        built
    }
}

impl KeptKernels {
    /// What [`generate`] gives.
    pub fn generate(&self, decl: &KernelDecl, target: &'static Target) -> Result<Kernel, Unfit> {
        let known = self.kernels().get(&decl.spec).cloned();
        if let Some(kernel) = known {
            return Ok(kernel.moved_to(&decl.spec, target));
        }
        let kernel = generate(decl, target)?;
        if self.has_heir && self.kernels().len() < MOST_KEPT {
            let copy = kernel.clone();
            self.kernels().insert(decl.spec, copy);
        }
        Ok(kernel)
    }

    fn kernels(&self) -> MutexGuard<'_, BTreeMap<KernelSpec, Kernel>> {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
