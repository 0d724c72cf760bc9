//! What the host and a plugin's child process say to each other. Both are one executable, so the form is free
//! to change.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::signature::Shape;

/// A copy of what a slot holds.
#[derive(Serialize, Deserialize)]
pub enum Datum {
    Word(u64),
    Text(String),
    Bytes(Vec<u8>),
    Words(Vec<u64>),
    Texts(Vec<String>),
    /// The address is one in the child.
    Value {
        kind: u32,
        address: usize,
    },
}

/// The child begins with its manifest. Then it answers a call with an [`Answer`], and the rest as a hook does.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Load,
    Unload,
    Drop { kind: u32, address: usize },
    Call(Call),
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub export: usize,
    pub arguments: Vec<Datum>,
    /// The position of the `mut` argument.
    pub changed: Option<usize>,
    pub results: Vec<Shape>,
    pub permissions: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// Each with whether it is for standard error.
    pub written: Vec<(bool, String)>,
    pub changed: Option<Datum>,
    pub outcome: Result<Vec<Datum>, Stopped>,
}

#[derive(Serialize, Deserialize)]
pub enum Stopped {
    Panic(String),
    Exit(i64),
    Denied { permissions: u32, what: String },
}

/// Sends each message after its length.
pub struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn new(socket: UnixStream) -> Channel {
        Channel(BufReader::new(socket))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut bytes = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
        let length = bytes.len() as u64 - 8;
        bytes[..8].copy_from_slice(&length.to_le_bytes());
        self.0.get_mut().write_all(&bytes)
    }

    /// Takes memory only for bytes that arrive, whatever length a damaged child claims.
    pub fn receive<X: DeserializeOwned>(&mut self) -> io::Result<X> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        self.0.read_exact(&mut length)?;
        self.0.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }
}
