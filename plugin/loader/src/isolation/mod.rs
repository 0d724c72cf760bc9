//! Runs a plugin in a child process, which is this executable under another name.
//!
//! `calls` copies a call's arguments to the child and its results back. There `child` plays the host for the
//! plugin, which cannot tell. After a crash the next call starts a new child.

mod calls;
mod child;
mod messages;

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::{env, io, ptr};

pub use calls::call;
pub use child::serve_if_asked;
use messages::{Channel, Request};
use serde::de::DeserializeOwned;
use zyn_plugin::added::Added;

use crate::hooks::lock;
use crate::manifest::Manifest;

/// Those that are loaded, the latest last. An engine tells a function only its import, so a call finds its
/// plugin here by the symbol.
static SERVING: Mutex<Vec<(&Remote, &Added)>> = Mutex::new(Vec::new());

type Done = Result<(), String>;

pub struct Remote {
    pub manifest: Manifest,
    path: PathBuf,
    is_copied: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    worker: Option<Worker>,
    /// Of the present child, or of the next if there is none.
    number: u64,
    /// A crash in a destructor, which had no way to fail.
    unreported: Option<String>,
}

struct Worker {
    process: Child,
    channel: Channel,
    is_loaded: bool,
}

impl Worker {
    fn spawn(path: &Path, is_copied: bool) -> Result<(Worker, Manifest), String> {
        if !child::can_serve() {
            return Err("only the `zyn` command and the executables that it builds can isolate it".to_owned());
        }
        let spawn = || -> io::Result<Worker> {
            let (ours, theirs) = UnixStream::pair()?;
            let mut command = Command::new(env::current_exe()?);
            command.arg0(child::NAME).arg(path).args(is_copied.then_some(child::COPY));
            let process = command.stdin(OwnedFd::from(theirs)).spawn()?;
            Ok(Worker { process, channel: Channel::new(ours), is_loaded: false })
        };
        let mut worker = spawn().map_err(|reason| format!("cannot start a process for it: {reason}"))?;
        let manifest: Result<Manifest, String> = worker.channel.receive().map_err(|_| worker.crash())?;
        Ok((worker, manifest?))
    }

    /// Says how it ended. One that only talks nonsense is ended here.
    fn crash(&mut self) -> String {
        _ = self.process.kill();
        let status =
            self.process.wait().map_or_else(|reason| reason.to_string(), |status| status.to_string());
        format!("its process crashed ({status})")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.crash();
    }
}

impl State {
    /// Fails with how the child ended.
    fn exchange<X: DeserializeOwned>(&mut self, request: &Request) -> Result<X, String> {
        let worker = self.worker.as_mut().ok_or("its process has ended")?;
        let answer = worker.channel.send(request).and_then(|()| worker.channel.receive());
        answer.map_err(|_| worker.crash()).inspect_err(|_| self.dismiss())
    }

    fn dismiss(&mut self) {
        self.worker = None;
        self.number += 1;
    }
}

impl Remote {
    pub fn open(path: &Path, is_copied: bool) -> Result<&'static Remote, String> {
        let (worker, manifest) = Worker::spawn(path, is_copied)?;
        let state = Mutex::new(State { worker: Some(worker), ..State::default() });
        Ok(Box::leak(Remote { manifest, path: path.to_owned(), is_copied, state }.into()))
    }

    /// Makes sure of a child whose `on_load` has run.
    fn ready(&self, state: &mut State) -> Done {
        let worker = match &mut state.worker {
            Some(worker) => worker,
            None => match Worker::spawn(&self.path, self.is_copied)? {
                (worker, manifest) if manifest == self.manifest => state.worker.insert(worker),
                _ => return Err("its file has changed since it was loaded".to_owned()),
            },
        };
        if std::mem::replace(&mut worker.is_loaded, true) {
            return Ok(());
        }
        state.exchange::<Done>(&Request::Load)?.inspect_err(|_| state.dismiss())
    }

    pub fn on_load(&'static self, added: &'static Added) -> Done {
        self.ready(&mut lock(&self.state)).map(|()| lock(&SERVING).push((self, added)))
    }

    pub fn on_unload(&self) -> Done {
        lock(&SERVING).retain(|(remote, _)| !ptr::eq(*remote, self));
        let mut state = lock(&self.state);
        if state.worker.is_none() {
            return state.unreported.take().map_or(Ok(()), Err);
        }
        let outcome = state.exchange::<Done>(&Request::Unload)?;
        // It ends by itself, which flushes whatever it has buffered.
        state.worker.iter_mut().for_each(|worker| _ = worker.process.wait());
        state.dismiss();
        outcome
    }

    /// A value of an earlier child went with it.
    pub fn give_back(&self, child: u64, kind: u32, address: usize) {
        let mut state = lock(&self.state);
        if state.number == child
            && let Err(crash) = state.exchange::<Done>(&Request::Drop { kind, address })
        {
            state.unreported = Some(format!("{crash} while it dropped a value"));
        }
    }
}
