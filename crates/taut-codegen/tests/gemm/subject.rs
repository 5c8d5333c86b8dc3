//! A generated kernel, with what it takes to launch it as its host would.

use std::cell::{OnceCell, RefCell};

use taut_catalog::{Call, Convention, GridShape, Invocation, Solution};
use taut_check::{Case, Failure};
use taut_codegen::{Kernel, Unfit, generate};
use taut_emu::{Gpu, Launch, Settings};
use taut_gemm::{Features, Geometry, Host, KernelDecl, KernelSpec, ProblemType, Reach, Sizes, SplitK};
use taut_isa::Target;
use taut_model::{Device, Timing};
use taut_object::{CodeObject, NewKernel, Parameter, ParameterKind};

/// So few that each takes several turns.
const FEW_WORKGROUPS: GridShape = GridShape::Persistent { groups: 3 };

/// A kernel under the name by which its host launches it.
#[derive(Clone)]
pub struct Named {
    pub decl: KernelDecl,
    pub kernel: Kernel,
}

pub struct Subject {
    pub target: &'static Target,
    pub problem: ProblemType,
    pub gemm: Named,
    solution: Solution,
    /// The kernels that the host may launch around the GEMM, each generated when it is first wanted.
    helpers: Vec<(String, KernelSpec, OnceCell<Named>)>,
}

/// A plain GEMM is rocBLAS's, and any other hipBLASLt's or hipSPARSELt's.
fn convention(problem: ProblemType, split_k: SplitK) -> Convention {
    let is_plain = problem.features == Features::NONE && split_k != SplitK::StreamK && !split_k.is_joined();
    if is_plain { Convention::Tensile } else { Convention::of(Host::Hipblaslt) }
}

impl Subject {
    pub fn tiled(target: &'static Target, problem: ProblemType, geometry: Geometry) -> Result<Self, Unfit> {
        Self::with_kernel(target, problem, geometry, geometry)
    }

    /// A geometry on the kernel that serves every number of splits.
    pub fn shared(target: &'static Target, problem: ProblemType, geometry: Geometry) -> Result<Self, Unfit> {
        Self::with_kernel(target, problem, geometry, convention(problem, geometry.split_k).shared_kernel(geometry))
    }

    fn with_kernel(
        target: &'static Target,
        problem: ProblemType,
        geometry: Geometry,
        kernel: Geometry,
    ) -> Result<Self, Unfit> {
        let (Geometry { m, n, depth, threads, split_k, reach, .. }, spec) =
            (geometry, KernelSpec::Tiled(problem, kernel));
        let shape = if reach == Reach::Folded { FEW_WORKGROUPS } else { convention(problem, split_k).grid_shape(spec) };
        Self::new(target, problem, spec, taut_catalog::Launch { tile: [m, n], depth, threads, split_k, shape })
    }

    pub fn direct(target: &'static Target, problem: ProblemType) -> Result<Self, Unfit> {
        let spec = KernelSpec::Direct(problem);
        let (tile, threads) = (KernelSpec::DIRECT_TILE, spec.threads());
        let launch = taut_catalog::Launch { tile, depth: 1, threads, split_k: SplitK::None, shape: FEW_WORKGROUPS };
        Self::new(target, problem, spec, launch)
    }

    fn new(
        target: &'static Target,
        problem: ProblemType,
        spec: KernelSpec,
        mut launch: taut_catalog::Launch,
    ) -> Result<Self, Unfit> {
        let convention = convention(problem, launch.split_k);
        let decl = convention.declare(spec);
        let kernel = generate(&decl, target)?;
        if convention.revision().is_some() && launch.split_k == SplitK::None && problem.features.can_split() {
            // So that a case may ask for a split.
            launch.split_k = SplitK::HostChosen;
        }
        let helpers = convention.helpers(problem, launch.split_k).into_iter();
        let helpers = helpers.map(|helper| (helper.name, helper.spec, OnceCell::new())).collect();
        let solution = Solution::new(convention, decl.name.clone(), 0.into(), problem, launch, []);
        Ok(Self { target, problem, gemm: Named { decl, kernel }, solution, helpers })
    }

    pub fn name(&self) -> &str {
        &self.gemm.decl.name
    }

    pub fn splits(&self) -> u16 {
        self.solution.size_mapping.splits() as u16
    }

    pub fn host(&self) -> Host {
        self.solution.host()
    }

    /// The GEMM or the helper of this name.
    pub fn kernel(&self, name: &str) -> &Named {
        let Some((_, spec, named)) = self.helpers.iter().find(|helper| helper.0 == name) else { return &self.gemm };
        named.get_or_init(|| {
            let decl = KernelDecl { name: name.into(), ..self.solution.convention().declare(*spec) };
            Named { kernel: generate(&decl, self.target).unwrap(), decl }
        })
    }

    pub fn run(&self, case: &Case, settings: Settings) -> Result<(), Failure> {
        self.bench(&self.gemm, settings).run(case)
    }

    /// A GPU on which `stand_in` is loaded in place of the kernel of its name.
    pub fn bench(&self, stand_in: &Named, settings: Settings) -> Bench<'_> {
        let gpu = Gpu::with_settings(self.target, settings);
        Bench { subject: self, loaded: vec![stand_in.load(&gpu)].into(), gpu }
    }

    /// The cycle model's account of the kernel on dense matrices.
    pub fn time(&self, sizes: Sizes) -> Timing {
        let (gpu, call) = (Gpu::new(self.target), Call::dense(self.host(), self.problem, sizes, 1));
        let Invocation { groups, threads, arguments, .. } = &self.solution.invocations(&call).unwrap()[0];
        let launch = Launch { groups: *groups, threads: [*threads, 1, 1], arguments, dynamic_lds_bytes: 0 };
        taut_model::time(&gpu, &self.gemm.load(&gpu), &launch, &Device::of(self.target)).unwrap()
    }
}

/// A GPU that keeps the kernels that it has loaded, and so decodes them once for many cases.
pub struct Bench<'a> {
    subject: &'a Subject,
    gpu: Gpu,
    loaded: RefCell<Vec<taut_emu::Kernel>>,
}

impl Bench<'_> {
    pub fn run(&self, case: &Case) -> Result<(), Failure> {
        case.run(&self.subject.solution, self.gpu.memory(), |name, launch| self.launch(name, launch))
    }

    /// Runs with every element of A, B and C equal to one.
    pub fn run_on_ones(&self, case: &Case) -> Result<(), Failure> {
        case.run_on(|_| 1.0, &self.subject.solution, self.gpu.memory(), |name, launch| self.launch(name, launch))
    }

    fn launch(&self, name: &str, launch: &Launch) -> Result<(), Failure> {
        let loaded = &mut self.loaded.borrow_mut();
        let at = loaded.iter().position(|kernel| kernel.name() == name).unwrap_or_else(|| {
            loaded.push(self.subject.kernel(name).load(&self.gpu));
            loaded.len() - 1
        });
        self.gpu.launch(&loaded[at], launch)?;
        Ok(())
    }
}

impl Named {
    /// The address of the first instruction, as a fault gives addresses.
    pub fn entry(&self, target: &'static Target) -> u64 {
        CodeObject::read(&self.image(target), target).unwrap().kernels()[0].entry
    }

    fn load(&self, gpu: &Gpu) -> taut_emu::Kernel {
        gpu.load(&self.image(gpu.target())).unwrap().kernel(&self.decl.name).unwrap()
    }

    fn image(&self, target: &'static Target) -> Vec<u8> {
        let Kernel { ref code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode, .. } = self.kernel;
        let KernelDecl { spec, name, arguments, .. } = &self.decl;
        let parameters =
            arguments.iter().map(|one| Parameter { offset: one.offset, bytes: one.bytes, kind: ParameterKind::Value });
        let (names, parameters, threads) = (vec![name.as_str()], parameters.collect(), spec.threads().into());
        let kernel =
            NewKernel { names, code, vgprs, agprs, sgprs, user_sgprs, lds_bytes, cu_mode, threads, parameters };
        taut_object::write(target, &[kernel]).unwrap()
    }
}
