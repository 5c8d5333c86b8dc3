//! The emulated device.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use taut_isa::Target;

use crate::dispatch::Dispatch;
use crate::program::BlockCache;
use crate::{Fault, Kernel, Launch, LoadError, Memory, Module, Settings, workgroup};

/// One GPU and its memory.
pub struct Gpu {
    target: &'static Target,
    settings: Settings,
    memory: Arc<Memory>,
}

/// What a finished launch did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Report {
    /// Summed over all waves. A dual-issue pair is one.
    pub instructions: u64,
}

impl Gpu {
    pub fn new(target: &'static Target) -> Self {
        Self::with_settings(target, Settings::default())
    }

    pub fn with_settings(target: &'static Target, settings: Settings) -> Self {
        Self { target, settings, memory: Arc::default() }
    }

    pub fn target(&self) -> &'static Target {
        self.target
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Places a code object, an offload bundle or a compressed bundle in memory. Code is decoded when it first runs.
    pub fn load(&self, image: &[u8]) -> Result<Module, LoadError> {
        Module::load(image, self.target, self.settings, &self.memory)
    }

    /// Runs a kernel that this GPU loaded to its end, on rayon's threads.
    pub fn launch(&self, kernel: &Kernel, launch: &Launch) -> Result<Report, Fault> {
        let dispatch = Dispatch::new(&self.memory, kernel.program(), launch).map_err(|cause| Fault {
            kernel: kernel.name().to_owned(),
            site: None,
            cause,
        })?;
        let instructions = AtomicU64::new(0);
        let run = |blocks: &mut BlockCache, index| {
            workgroup::run(&dispatch, blocks, index).map(|count| instructions.fetch_add(count, Ordering::Relaxed))
        };
        let outcomes = (0..dispatch.workgroups).into_par_iter().map_init(BlockCache::default, run);
        match outcomes.find_map_first(Result::err) {
            Some(fault) => Err(fault),
            None => Ok(Report { instructions: instructions.into_inner() }),
        }
    }
}
