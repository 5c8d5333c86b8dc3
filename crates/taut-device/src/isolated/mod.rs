//! A device in a child process, with a time limit on all that is asked of it.
//!
//! HIP ends a process whose kernel faults, and waits for ever on one that hangs. Here either becomes an error, which
//! every later request gets too. The caller then starts another.

mod server;
mod wire;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use taut_library::printable;

use crate::{About, Device, Error, Kernel, Launch, Memory, Module, Result};
pub use server::serve;
use wire::{Reply, Request};

/// HIP's start can take long whatever the kernels do.
const LEAST_START_LIMIT: Duration = Duration::from_secs(60);
/// For a process to go. One that the driver holds may never do so.
const END_LIMIT: Duration = Duration::from_secs(5);

pub struct Isolated {
    about: About,
    limit: Duration,
    link: Mutex<Link>,
}

struct Link {
    child: Child,
    /// A thread writes them, since a child that is stuck may stop reading.
    requests: Sender<Request>,
    replies: Receiver<Result<Reply>>,
    /// Its last line on standard error, once that is closed.
    last_words: Receiver<String>,
    lost: Option<Error>,
}

impl Isolated {
    /// `command` starts a program that calls [`serve`].
    pub fn start(mut command: Command, limit: Duration) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut link =
            Link::new(started.map_err(|error| Error::NoGpu(format!("cannot start a process for it: {error}")))?);
        match link.reply(limit.max(LEAST_START_LIMIT)) {
            Ok(Reply::About(about)) => Ok(Self { about, limit, link: Mutex::new(link) }),
            Ok(_) => unreachable!("a server says first what it serves"),
            Err(error) if error.ends_the_device() => Err(Error::NoGpu(format!("as HIP started, {error}"))),
            Err(error) => Err(error),
        }
    }

    fn ask(&self, request: Request) -> Result<Reply> {
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(error) = &link.lost {
            return Err(error.clone());
        }
        _ = link.requests.send(request);
        let reply = link.reply(self.limit);
        link.lost = reply.as_ref().err().filter(|error| error.ends_the_device()).cloned();
        if link.lost.is_some() {
            link.end();
        }
        reply
    }
}

impl Link {
    fn new(mut child: Child) -> Self {
        const PIPED: &str = "all three streams are pipes";
        let (mut input, output, errors) =
            (child.stdin.take().expect(PIPED), child.stdout.take().expect(PIPED), child.stderr.take().expect(PIPED));
        let ((requests, to_write), (read, replies), (heard, last_words)) =
            (mpsc::channel(), mpsc::channel(), mpsc::channel());
        thread::spawn(move || to_write.into_iter().try_for_each(|request| wire::send(&mut input, &request)));
        thread::spawn(move || wire::messages(BufReader::new(output)).try_for_each(|reply| read.send(reply)));
        thread::spawn(move || {
            let lines = BufReader::new(errors).split(b'\n').map_while(std::result::Result::ok);
            let last = lines.filter(|line| !line.trim_ascii().is_empty()).last();
            last.map(|line| heard.send(printable(String::from_utf8_lossy(&line).trim())))
        });
        Self { child, requests, replies, last_words, lost: None }
    }

    fn reply(&mut self, limit: Duration) -> Result<Reply> {
        match self.replies.recv_timeout(limit) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => Err(Error::Hung(limit.as_secs())),
            Err(RecvTimeoutError::Disconnected) => {
                let words = self
                    .last_words
                    .recv_timeout(END_LIMIT)
                    .map_or_else(|_| String::new(), |words| format!(": {words}"));
                Err(match self.end() {
                    Some(status) if was_killed(status) => Error::Killed,
                    Some(status) => Error::Fault(format!("the GPU's process ended with {status}{words}")),
                    None => Error::Fault(format!("the GPU's process ended{words}")),
                })
            }
        }
    }

    fn end(&mut self) -> Option<ExitStatus> {
        _ = self.child.kill();
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < END_LIMIT => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

#[cfg(unix)]
fn was_killed(status: ExitStatus) -> bool {
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    matches!(signal, Some(libc::SIGHUP | libc::SIGINT | libc::SIGKILL | libc::SIGTERM))
}

#[cfg(not(unix))]
fn was_killed(status: ExitStatus) -> bool {
    const CONTROL_C_EXIT: u32 = 0xc000_013a;
    status.code() == Some(CONTROL_C_EXIT.cast_signed())
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end();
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
