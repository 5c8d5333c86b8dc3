//! A device in a child process, with a time limit on all that is asked of it.
//!
//! HIP ends a process whose kernel faults, and waits for ever on one that hangs. Here either becomes an error, which
//! every later request gets too. The caller then starts another.

mod link;
mod server;
mod wire;

use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::{About, Device, Error, Kernel, Launch, Memory, Module, Result};
use link::Link;
pub use server::serve;
use wire::{Reply, Request};

/// HIP's start can take long whatever the kernels do.
const LEAST_START_LIMIT: Duration = Duration::from_secs(60);

pub struct Isolated {
    about: About,
    limit: Duration,
    link: Mutex<Link>,
}

impl Isolated {
    /// `command` starts a program that calls [`serve`].
    pub fn start(command: Command, limit: Duration) -> Result<Self> {
        let mut link =
            Link::start(command).map_err(|error| Error::NoGpu(format!("cannot start a process for it: {error}")))?;
        match link.reply(limit.max(LEAST_START_LIMIT)) {
            Ok(Reply::About(about)) => Ok(Self { about, limit, link: Mutex::new(link) }),
            Ok(_) => unreachable!("a server says first what it serves"),
            Err(error) if error.ends_the_device() => Err(Error::NoGpu(format!("as HIP started, {error}"))),
            Err(error) => Err(error),
        }
    }

    fn ask(&self, request: Request) -> Result<Reply> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner).ask(request, self.limit)
    }
}

/// Makes a request, and takes the value out of the one kind of reply that it has.
macro_rules! ask {
    ($device:expr, $request:expr, $reply:pat => $value:expr) => {
        match $device.ask($request)? {
            $reply => Ok($value),
            _ => unreachable!("the server is this same program"),
        }
    };
}

impl Memory for Isolated {
    fn allocate(&self, bytes: u64) -> Result<u64> {
        ask!(self, Request::Allocate(bytes), Reply::Address(address) => address)
    }

    fn free(&self, address: u64) -> Result<()> {
        self.ask(Request::Free(address)).map(drop)
    }

    fn write(&self, address: u64, from: &[u8]) -> Result<()> {
        self.ask(Request::Write(address, from.to_vec().into())).map(drop)
    }

    fn read(&self, address: u64, into: &mut [u8]) -> Result<()> {
        ask!(self, Request::Read(address, into.len()), Reply::Bytes(bytes) => into.copy_from_slice(&bytes))
    }
}

impl Device for Isolated {
    fn about(&self) -> &About {
        &self.about
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        self.ask(Request::Copy { to, from, bytes }).map(drop)
    }

    fn load(&self, image: &[u8]) -> Result<Module> {
        ask!(self, Request::Load(image.to_vec().into()), Reply::Module(module) => module)
    }

    fn unload(&self, module: Module) -> Result<()> {
        self.ask(Request::Unload(module)).map(drop)
    }

    fn kernel(&self, module: Module, name: &str) -> Result<Option<Kernel>> {
        ask!(self, Request::Kernel(module, name.into()), Reply::Kernel(kernel) => kernel)
    }

    fn launch(&self, launches: &[Launch]) -> Result<()> {
        self.ask(Request::Launch(launches.to_vec())).map(drop)
    }

    fn finish(&self) -> Result<()> {
        self.ask(Request::Finish).map(drop)
    }

    fn time(&self, launches: &[Launch]) -> Result<f64> {
        ask!(self, Request::Time(launches.to_vec()), Reply::Seconds(seconds) => seconds)
    }
}
