//! Bytes from a file, a pipe or standard input: unpacked if they are gzip, and without a byte order mark.
//!
//! Readers parse the buffer where it lies and ask for more only when they have no whole row or line,
//! so each is delivered as soon as it has arrived.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use zyn_plugin::runtime::{INTERRUPTED, console};
use zyn_plugin::{Context, Permission, Stop};

use crate::options::STANDARD;
use crate::progress::Progress;

const BUFFER_BYTES: usize = 128 << 10;
const FOLLOW_PAUSE: Duration = Duration::from_millis(50);

const GZIP: &[u8] = b"\x1f\x8b";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

pub struct Input {
    /// As messages show it.
    pub name: String,
    /// Of a regular file that is read only to its end. Any other input can keep its reader waiting.
    pub size: Option<u64>,
    /// The number of the line that `unread` starts in.
    pub line: u64,
    stream: Box<dyn Read + Send>,
    bytes_taken: Arc<AtomicU64>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    has_begun: bool,
    has_ended: bool,
    /// Kept, because whoever only looks ahead passes over it.
    failure: Option<String>,
    /// What was consumed ended in a carriage return, so a line feed next is the rest of that line's end.
    is_after_return: bool,
}

impl Input {
    pub fn open(path: &str, follows: bool) -> Result<Input, String> {
        let open = || {
            let file = File::open(path)?;
            let facts = file.metadata()?;
            match (facts.is_file(), follows) {
                _ if facts.is_dir() => Err(ErrorKind::IsADirectory.into()),
                (true, true) => Ok(Input::new(path, Followed(file), None)),
                (is_file, _) => Ok(Input::new(path, file, is_file.then_some(facts.len()))),
            }
        };
        open().map_err(|error| format!("cannot read `{path}`: {}", reason(&error)))
    }

    fn new(name: &str, stream: impl Read + Send + 'static, size: Option<u64>) -> Input {
        let bytes_taken = Arc::<AtomicU64>::default();
        Input {
            name: name.to_owned(),
            size,
            line: 1,
            stream: Box::new(Counted(stream, bytes_taken.clone())),
            bytes_taken,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            has_begun: false,
            has_ended: false,
            failure: None,
            is_after_return: false,
        }
    }

    pub fn progress(&self) -> Progress {
        Progress::new(&self.name, self.size, self.bytes_taken.clone())
    }

    #[inline]
    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Whether `unread` is all that is left.
    #[inline]
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize, lines: u64) {
        self.is_after_return = self.unread()[..bytes].last() == Some(&b'\r');
        self.start += bytes;
        self.line += lines;
    }

    /// Whether the byte at this offset is the second half of a CRLF.
    #[inline]
    pub fn continues_line_end(&self, at: usize) -> bool {
        let unread = self.unread();
        unread.get(at) == Some(&b'\n') && if at == 0 { self.is_after_return } else { unread[at - 1] == b'\r' }
    }

    /// Adds to `unread` what has arrived, and waits if nothing has. Offsets into `unread` stay valid.
    pub fn fill(&mut self) -> Result<(), String> {
        if self.failure.is_none()
            && let Err(error) = if self.has_begun { self.read_more() } else { self.begin() }
        {
            if error.to_string() == INTERRUPTED {
                return Err(INTERRUPTED.to_owned());
            }
            self.failure = Some(format!("cannot read `{}`: {}", self.name, reason(&error)));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// A message about the line that starts at this offset.
    pub fn fault_at(&self, at: usize, text: &str) -> String {
        let line = self.line + memchr::memchr_iter(b'\n', &self.unread()[..at]).count() as u64;
        format!("{}:{line}: {text}", self.name)
    }

    fn read_more(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let room = self.end + BUFFER_BYTES;
        if self.buffer.len() < room {
            self.buffer.resize(room, 0);
        }
        loop {
            match self.stream.read(&mut self.buffer[self.end..room]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                outcome => {
                    let count = outcome?;
                    (self.end, self.has_ended) = (self.end + count, count == 0);
                    return Ok(());
                }
            }
        }
    }

    fn begin(&mut self) -> io::Result<()> {
        self.has_begun = true;
        if self.starts_with(GZIP)? {
            let packed = Cursor::new(self.unread().to_vec());
            let rest = mem::replace(&mut self.stream, Box::new(io::empty()));
            self.stream = Box::new(MultiGzDecoder::new(packed.chain(rest)));
            self.start = self.end;
        }
        if self.starts_with(BYTE_ORDER_MARK)? {
            self.start += BYTE_ORDER_MARK.len();
        }
        for mark in UTF_16_MARKS {
            if self.starts_with(mark)? {
                return Err(io::Error::other("it is UTF-16; save it as UTF-8"));
            }
        }
        Ok(())
    }

    /// Waits only while the answer is open.
    fn starts_with(&mut self, prefix: &[u8]) -> io::Result<bool> {
        while !self.has_ended && self.unread().len() < prefix.len() && prefix.starts_with(self.unread()) {
            self.read_more()?;
        }
        Ok(self.unread().starts_with(prefix))
    }
}

pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "there is no such file".to_owned(),
        ErrorKind::IsADirectory => "it is a directory".to_owned(),
        ErrorKind::UnexpectedEof => "its gzip data is cut short".to_owned(),
        _ => error.to_string(),
    }
}

struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

/// A file that has no end: there its reader waits for it to grow.
struct Followed(File);

impl Read for Followed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer)? {
                0 if self.0.metadata()?.len() < self.0.stream_position()? => {
                    return Err(io::Error::other("it was cut shorter while it was followed"));
                }
                0 => console::sleep(FOLLOW_PAUSE)?,
                count => return Ok(count),
            }
        }
    }
}

/// Standard input with what has been read ahead, so that its readers can take turns.
pub struct StandardInput(pub RefCell<Option<Input>>);

impl Default for StandardInput {
    fn default() -> StandardInput {
        StandardInput(RefCell::new(Some(Input::new("standard input", console::Stdin, None))))
    }
}

impl StandardInput {
    pub const TAKEN: &str = "cannot read standard input: it has been given to `load`";
}

pub fn require_access(context: &Context, path: &str) -> Result<(), Stop> {
    match path {
        STANDARD => context.require(Permission::Stdin, "reading standard input"),
        _ => context.require(Permission::Fs, format_args!("reading `{path}`")),
    }
}

/// Opens a path, or takes standard input for good.
pub fn take(context: &Context, path: &str, follows: bool) -> Result<Input, String> {
    if path != STANDARD {
        return Input::open(path, follows);
    }
    context.state::<StandardInput>().0.take().ok_or_else(|| StandardInput::TAKEN.to_owned())
}

/// Sends all that the script has printed, because it may have to wait for input.
pub fn prepare_to_wait(context: &Context) -> Result<(), Stop> {
    crate::write::release_held_rows(context)?;
    context.output().flush()
}
