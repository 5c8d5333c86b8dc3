//! Events. They time the emulator, which says nothing about a GPU.

use std::time::Instant;

use super::handle::{Handle, Table};
use super::{Error, Out, Status, put, status, stream};

/// When each was last recorded.
static EVENTS: Table<Option<Instant>> = Table::new();

pub fn record(event: Handle, stream: Handle) -> Result<(), Error> {
    stream::submit(stream, move || EVENTS.with(event, |time| *time = Some(Instant::now())))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(event: Out<Handle>) -> Status {
    status(|| put(event, EVENTS.add(None)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: Handle) -> Status {
    status(|| EVENTS.remove(event).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Handle, stream: Handle) -> Status {
    status(|| record(event, stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: Handle) -> Status {
    status(|| EVENTS.get(event).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) -> Status {
    status(|| {
        let (start, stop) = EVENTS.get(start)?.zip(EVENTS.get(stop)?).ok_or(Error::InvalidHandle)?;
        put(milliseconds, (stop - start).as_secs_f32() * 1e3)
    })
}
