//! One library on one GPU: from a call to its kernels, and from those to their modelled time.

use std::collections::BTreeMap;
use std::error::Error as AnyError;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use taut_catalog::{Batching, Call, Catalog, Invocation, Matrix, Pick, Query, SelectError, Solution};
use taut_emu::timing::{Device, Timing};
use taut_emu::{Gpu, Kernel, Launch, MemoryError, Module};
use taut_library::{CatalogFile, Folder, read_file};

use crate::report::{Modelled, Outcome};
use crate::{Error, Problem};

/// The model follows a few workgroups, and reads a pointer that is not there as 0.
const MAX_POINTERS: u32 = 1 << 20;

/// What has been read from files so far.
struct Loaded<T>(Mutex<BTreeMap<PathBuf, T>>);

impl<T: Clone> Loaded<T> {
    fn get(&self, path: &Path, load: impl FnOnce() -> Result<T, Box<dyn AnyError>>) -> Result<T, Error> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !all.contains_key(path) {
            all.insert(path.into(), load().map_err(|cause| Error::in_file(path, cause))?);
        }
        Ok(all[path].clone())
    }
}

/// It keeps the files that it has loaded.
pub struct Subject<'a> {
    folder: &'a Folder,
    gpu: Gpu,
    device: &'a Device,
    catalogs: Loaded<Arc<Catalog>>,
    modules: Loaded<Module>,
}

impl<'a> Subject<'a> {
    pub fn new(folder: &'a Folder, device: &'a Device) -> Self {
        Self {
            folder,
            gpu: Gpu::new(device.target),
            device,
            catalogs: Loaded(Mutex::default()),
            modules: Loaded(Mutex::default()),
        }
    }

    /// A file that cannot be used is an error. A call that the library or the model cannot serve is an outcome.
    pub fn model(&self, problem: &Problem) -> Result<Outcome, Error> {
        let failed = |error: String| Ok(Outcome::Failed { error });
        let call = Call {
            multiprocessors: self.device.multiprocessors(),
            ..problem.call_of(self.folder.kind(), self.device.target)
        };
        let Some(pick) = self.pick(call)? else { return failed("the library has no solution for it".into()) };
        let (call, _arrays) = match self.with_pointer_arrays(call) {
            Ok(placed) => placed,
            Err(error) => return failed(error.to_string()),
        };
        let invocations = match pick.solution.invocations(&call) {
            Ok(invocations) => invocations,
            Err(error) => return failed(error.to_string()),
        };
        let mut launches = Vec::new();
        for invocation in invocations {
            let Invocation { groups, threads, ref arguments, .. } = invocation;
            let launch = Launch { groups, threads: [threads, 1, 1], arguments, dynamic_lds_bytes: 0 };
            match self.gpu.time(&self.kernel(&pick, &invocation.kernel)?, &launch, self.device) {
                Ok(timing) => launches.push((invocation, timing)),
                Err(fault) => return failed(fault.to_string()),
            }
        }
        Ok(Outcome::Modelled(summarize(problem, &pick.solution, pick.solution.ways(&call), &launches)))
    }

    fn pick(&self, call: Call) -> Result<Option<Pick>, Error> {
        let catalog = |path: &Path| {
            self.catalogs.get(path, || Ok(Arc::new(Catalog::from_bytes(&CatalogFile::read(path)?.plain()?)?)))
        };
        let query = Query::new(call, self.folder.arch());
        let master = self.folder.master();
        catalog(&master)?.select(query, &|name| catalog(&self.folder.shard(name))).map_err(|error| match error {
            SelectError::Shard(error) => error,
            other => Error::in_file(master, format!("in it or in one of its shards, {other}")),
        })
    }

    /// The solution's own kernel, or one of those around it.
    fn kernel(&self, Pick { solution, placeholder }: &Pick, name: &str) -> Result<Kernel, Error> {
        let is_source = solution.size_mapping.source_kernel;
        let own =
            placeholder.as_ref().map_or_else(|| self.folder.master_code(), |it| self.folder.shard_code(it, is_source));
        let paths = if name == solution.kernel() { own } else { [self.folder.helpers(), own].concat() };
        for path in &paths {
            if let Some(kernel) = self.modules.get(path, || Ok(self.gpu.load(&read_file(path)?)?))?.kernel(name) {
                return Ok(kernel);
            }
        }
        Err(Error::in_file(&paths[0], format!("it has no kernel {name}")))
    }

    /// The model reads no matrix, but it does follow pointers to them.
    fn with_pointer_arrays(&self, mut call: Call) -> Result<(Call, Arrays<'_>), MemoryError> {
        let (mut arrays, precision) = (Arrays(&self.gpu, Vec::new()), call.problem.precision);
        if call.problem.batching == Batching::Pointers {
            let count = u64::from(call.sizes[2].min(MAX_POINTERS));
            let kinds = [precision.input, precision.input, precision.output, precision.output];
            for (matrix, kind) in [&mut call.a, &mut call.b, &mut call.c, &mut call.d].into_iter().zip(kinds) {
                let Matrix { address, stride, .. } = *matrix;
                let pointer = |nth: u64| address.wrapping_add(stride.wrapping_mul(nth * u64::from(kind.bytes())));
                let bytes: Vec<_> = (0..count).map(pointer).flat_map(u64::to_le_bytes).collect();
                matrix.address = self.gpu.memory().upload(&bytes)?;
                arrays.1.push(matrix.address);
            }
        }
        Ok((call, arrays))
    }
}

/// Allocations that are freed when this is dropped.
struct Arrays<'a>(&'a Gpu, Vec<u64>);

impl Drop for Arrays<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|&address| self.0.memory().free(address).expect("it was allocated"));
    }
}

fn summarize(problem: &Problem, solution: &Solution, split: u32, launches: &[(Invocation, Timing)]) -> Modelled {
    let is_main = |(invocation, _): &&(Invocation, _)| invocation.kernel == solution.kernel();
    let (invocation, main) = launches.iter().find(is_main).expect("a call with results launches its solution");
    let (seconds, mapping) = (launches.iter().map(|(_, timing)| timing.seconds).sum::<f64>(), &solution.size_mapping);
    Modelled {
        kernel: solution.kernel().into(),
        tile: [mapping.macro_tile[0], mapping.macro_tile[1], mapping.depth_u],
        split,
        grid: invocation.groups,
        threads: invocation.threads,
        vgprs: main.resources.vgprs,
        sgprs: main.resources.sgprs,
        lds_bytes: main.resources.lds_bytes,
        waves_per_simd: main.occupancy.waves_per_simd,
        occupancy_limit: main.occupancy.bound.to_string(),
        lds_conflict_share: main.lds_conflict_share,
        register_conflict_share: main.register_conflict_share,
        modelled_us: 1e6 * seconds,
        helper_us: 1e6 * (seconds - main.seconds),
        modelled_tflops: problem.operations() / seconds / 1e12,
        limit: main.limit.to_string(),
        breakdown_us: main.breakdown.iter().map(|(limit, seconds)| (limit.to_string(), 1e6 * seconds)).collect(),
    }
}
