//! What the two processes say to each other: a line for each message, since HIP may print on the same streams.

use std::io::{self, BufRead, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{About, Kernel, Launch, Module};

const MARK: &str = "taut-device:";

/// One for each method of [`Device`](crate::Device).
#[derive(Deserialize, Serialize)]
pub enum Request {
    Allocate(u64),
    Free(u64),
    Write(u64, ByteBuf),
    Read(u64, usize),
    Copy { to: u64, from: u64, bytes: u64 },
    Load(ByteBuf),
    Unload(Module),
    Kernel(Module, String),
    Launch(Vec<Launch>),
    Finish,
    Time(Vec<Launch>),
}

/// The first is `About`, which nobody asks for.
#[derive(Deserialize, Serialize)]
pub enum Reply {
    About(About),
    Done,
    Address(u64),
    Bytes(ByteBuf),
    Module(Module),
    Kernel(Option<Kernel>),
    Seconds(f64),
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = rmp_serde::to_vec(message).map_err(io::Error::other)?;
    to.write_all(format!("\n{MARK}{}\n", BASE64_STANDARD.encode(bytes)).as_bytes())?;
    to.flush()
}

/// Up to the stream's end. Other lines are passed over.
pub fn messages<T: DeserializeOwned>(from: impl BufRead) -> impl Iterator<Item = T> {
    let decode =
        |line: Vec<u8>| rmp_serde::from_slice(&BASE64_STANDARD.decode(line.strip_prefix(MARK.as_bytes())?).ok()?).ok();
    from.split(b'\n').map_while(Result::ok).filter_map(decode)
}
