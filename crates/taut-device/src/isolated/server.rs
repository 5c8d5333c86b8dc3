//! The child's side.

use std::sync::mpsc;
use std::{io, process, thread};

use super::wire::{self, Reply, Request};
use crate::{Device, Result};

/// Serves an [`Isolated`](crate::Isolated) on the standard streams. The process ends when the parent goes, even in the
/// middle of a launch.
pub fn serve(device: Result<impl Device>) -> io::Result<()> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        wire::messages(io::stdin().lock()).for_each(|request| _ = sender.send(request));
        process::exit(0)
    });
    let out = &mut io::stdout();
    wire::send(out, &device.as_ref().map(|device| Reply::About(device.about().clone())))?;
    let Ok(device) = device else { return Ok(()) };
    requests.into_iter().try_for_each(|request| wire::send(out, &answer(&device, request)))
}

fn answer(device: &impl Device, request: Request) -> Result<Reply> {
    let done = |()| Reply::Done;
    match request {
        Request::Allocate(bytes) => device.allocate(bytes).map(Reply::Address),
        Request::Free(address) => device.free(address).map(done),
        Request::Write(address, bytes) => device.write(address, &bytes).map(done),
        Request::Read(address, length) => {
            let mut bytes = vec![0; length];
            device.read(address, &mut bytes).map(|()| Reply::Bytes(bytes.into()))
        }
        Request::Copy { to, from, bytes } => device.copy(to, from, bytes).map(done),
        Request::Load(image) => device.load(&image).map(Reply::Module),
        Request::Unload(module) => device.unload(module).map(done),
        Request::Kernel(module, name) => device.kernel(module, &name).map(Reply::Kernel),
        Request::Launch(launches) => device.launch(&launches).map(done),
        Request::Finish => device.finish().map(done),
        Request::Time(launches) => device.time(&launches).map(Reply::Seconds),
    }
}
