//! The process of an isolated plugin. It has no script: a handle numbers a copy that came with the request.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, io, mem, process, thread};

use zyn_plugin::abi::{self, View};
use zyn_runtime::{Permissions, Stop};

use super::Done;
use super::messages::{Answer, Call, Channel, Datum, Request, Stopped};
use crate::foreign;
use crate::host::{self, Elements, Side};
use crate::shared_object::SharedObject;
use crate::signature::Shape;

/// The first argument of the process, in place of the executable's name. Then comes the plugin's path.
pub const NAME: &str = "zyn-isolated-plugin";
pub const COPY: &str = "--copy";

static HOST: abi::Host = host::table::<Scratch>();
static CAN_SERVE: AtomicBool = AtomicBool::new(false);

pub fn can_serve() -> bool {
    CAN_SERVE.load(Ordering::Relaxed)
}

/// Does not return if this process was started for a plugin. Only a program that calls it first can isolate one.
pub fn serve_if_asked() {
    CAN_SERVE.store(true, Ordering::Relaxed);
    let mut words = env::args_os();
    if words.next().is_some_and(|name| name == NAME) {
        let path = words.next().unwrap_or_default();
        process::exit(serve(path.as_ref(), words.next().is_some()).is_err().into());
    }
}

fn serve(path: &Path, is_copied: bool) -> io::Result<()> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open. A plugin that reads its input must not take a request for it.
    unsafe { libc::dup2(File::open("/dev/null")?.as_raw_fd(), libc::STDIN_FILENO) };
    end_with_host(socket.try_clone()?)?;
    let mut channel = Channel::new(socket.into());
    // SAFETY: the host asked for this file by its absolute path, and no script's memory is at stake here.
    let opened = unsafe { SharedObject::open(path, is_copied, &HOST) };
    channel.send(&opened.as_ref().map(|(_, manifest)| manifest))?;
    let (plugin, _) = opened.map_err(io::Error::other)?;
    loop {
        match channel.receive()? {
            Request::Load => channel.send(&plugin.on_load())?,
            Request::Unload => return channel.send(&plugin.on_unload()),
            Request::Drop { kind, address } => {
                // SAFETY: the host gives back, once, a value that this process sent it.
                unsafe { foreign::give_back(plugin.table, kind, address) };
                channel.send(&Done::Ok(()))?;
            }
            Request::Call(call) => channel.send(&answer(&plugin, call))?,
        }
    }
}

/// Ends the process when the host's end of the socket closes, even if the plugin is stuck in a call.
fn end_with_host(socket: OwnedFd) -> io::Result<()> {
    let watch = move || {
        let mut watched = libc::pollfd { fd: socket.as_raw_fd(), events: 0, revents: 0 };
        // SAFETY: it is one entry, for an open descriptor. With no events asked for, only a hang-up ends the wait.
        unsafe {
            while libc::poll(&mut watched, 1, -1) < 1 {}
            libc::_exit(0)
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

fn answer(plugin: &SharedObject, Call { export, arguments, changed, results, permissions }: Call) -> Answer {
    let scratch = Scratch { permissions, ..Scratch::default() };
    let mut slots: Vec<u64> = arguments.into_iter().map(|datum| scratch.keep(datum)).collect();
    let changed = changed.map(|at| slots[at]);
    slots.resize(slots.len().max(results.len()), 0);
    let (context, import) = ((&raw const scratch).cast(), (&raw const results).cast());
    // SAFETY: the host has checked the arguments against the export, and these are what `HOST` takes.
    let status = unsafe { plugin.functions[export](context, slots.as_mut_ptr(), import) };
    let outcome = if status == abi::OK {
        let datum =
            |(&shape, word)| if shape == Shape::Word { Datum::Word(word) } else { scratch.take(word) };
        Ok(results.iter().zip(slots).map(datum).collect())
    } else {
        Err(scratch.stopped.take().unwrap_or_else(|| Stopped::Panic("an import failed".to_owned())))
    };
    Answer { changed: changed.map(|handle| scratch.take(handle)), written: scratch.written.take(), outcome }
}

/// All that one call reads and makes.
#[derive(Default)]
struct Scratch {
    permissions: u32,
    /// The handle of each is its position and one.
    data: RefCell<Vec<Datum>>,
    written: RefCell<Vec<(bool, String)>>,
    stopped: Cell<Option<Stopped>>,
}

impl Scratch {
    fn keep(&self, datum: Datum) -> u64 {
        if let Datum::Word(word) = datum {
            return word;
        }
        let mut data = self.data.borrow_mut();
        data.push(datum);
        data.len() as u64
    }

    fn with<X>(&self, handle: u64, look: impl FnOnce(&mut Datum) -> Option<X>) -> Result<X, Stop> {
        self.data
            .borrow_mut()
            .get_mut(handle.wrapping_sub(1) as usize)
            .and_then(look)
            .ok_or_else(Stop::wrong_type)
    }

    /// What is no handle stays a word, which the host refuses unless it is zero.
    fn take(&self, handle: u64) -> Datum {
        self.with(handle, |datum| Some(mem::replace(datum, Datum::Word(handle))))
            .unwrap_or(Datum::Word(handle))
    }
}

impl Side for Scratch {
    type Import = Vec<Shape>;

    fn record(&self, reason: Stop) {
        match reason {
            Stop::Panic(message) => self.stopped.set(Some(Stopped::Panic(message.into()))),
            Stop::Exit(status) => self.stopped.set(Some(Stopped::Exit(status))),
            Stop::OutputClosed => {}
        }
    }

    fn require_all(&self, permissions: Permissions, what: &str) -> Result<(), Stop> {
        if permissions.bits() & !self.permissions == 0 {
            return Ok(());
        }
        // The host words the refusal. `record` leaves it alone for this reason, which cannot arise here.
        self.stopped.set(Some(Stopped::Denied { permissions: permissions.bits(), what: what.to_owned() }));
        Err(Stop::OutputClosed)
    }

    fn write(&self, is_error: bool, text: &str) -> Result<(), Stop> {
        self.written.borrow_mut().push((is_error, text.to_owned()));
        Ok(())
    }

    unsafe fn text(&self, handle: u64) -> Result<View, Stop> {
        self.with(
            handle,
            |datum| if let Datum::Text(text) = datum { Some(View::of(text.as_bytes())) } else { None },
        )
    }

    unsafe fn elements(&self, handle: u64) -> Result<View, Stop> {
        self.with(handle, |datum| match datum {
            Datum::Bytes(bytes) => Some(View { data: bytes.as_mut_ptr().cast(), len: bytes.len() }),
            Datum::Words(words) => Some(View { data: words.as_mut_ptr().cast(), len: words.len() }),
            Datum::Texts(texts) => Some(View { len: texts.len(), ..View::EMPTY }),
            _ => None,
        })
    }

    unsafe fn text_at(&self, handle: u64, index: usize) -> Result<View, Stop> {
        self.with(handle, |datum| match datum {
            Datum::Texts(texts) => texts.get(index).map(|text| View::of(text.as_bytes())),
            _ => None,
        })
    }

    unsafe fn value(&self, handle: u64, _: &'static abi::Plugin, wanted: u32) -> Result<usize, Stop> {
        self.with(handle, |datum| match *datum {
            Datum::Value { kind, address } if kind == wanted => Some(address),
            _ => None,
        })
    }

    fn result_shape(&self, results: &Vec<Shape>, slot: usize) -> Option<Shape> {
        results.get(slot).copied()
    }

    fn new_text(&self, text: &str) -> Result<u64, Stop> {
        Ok(self.keep(Datum::Text(text.to_owned())))
    }

    fn new_array(&self, _: &Vec<Shape>, _: usize, elements: Elements) -> Result<u64, Stop> {
        Ok(self.keep(match elements {
            Elements::Bytes(bytes) => Datum::Bytes(bytes.to_vec()),
            Elements::Words(words) => Datum::Words(words.to_vec()),
            Elements::Texts(texts) => Datum::Texts(texts.into_iter().map(str::to_owned).collect()),
        }))
    }

    unsafe fn new_value(
        &self,
        _: &Vec<Shape>,
        _: usize,
        _: &'static abi::Plugin,
        kind: u32,
        address: usize,
    ) -> Result<u64, Stop> {
        Ok(self.keep(Datum::Value { kind, address }))
    }
}
