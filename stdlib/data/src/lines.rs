//! Text, line by line.

use std::cell::RefCell;
use std::rc::Rc;

use memchr::memchr;
use zyn_plugin::runtime::console::LiveReader;
use zyn_plugin::{Array, Context, Host, Hosted, Stop, Str, export};

use crate::column::quoted;
use crate::input::{self, Input, StandardInput, prepare_to_wait};
use crate::limits::{ROW_BYTES, too_long};
use crate::options::{Options, STANDARD};
use crate::progress::Progress;

/// The length of the line at `at` with its line feed, 0 at the end, and `None` if that needs more input.
/// `searched` says how much is known to hold no line feed, and starts at 0.
#[inline]
pub fn measure(input: &Input, at: usize, searched: &mut usize) -> Result<Option<usize>, String> {
    let text = &input.unread()[at..];
    let found = memchr(b'\n', &text[*searched..]).map(|offset| *searched + offset);
    *searched = text.len();
    if found.unwrap_or(text.len()) > ROW_BYTES {
        return Err(input.fault_at(at, &format!("this line is {}", too_long())));
    }
    Ok(found.map(|end| end + 1).or(input.has_ended().then_some(text.len())))
}

struct LineReader {
    /// A file is held like standard input, but by this reader alone.
    source: Rc<StandardInput>,
    progress: RefCell<Option<Progress>>,
    is_lossy: bool,
    _live: Option<LiveReader>,
}

impl Hosted for LineReader {
    const NAME: &str = "LineReader";
}

#[export(on = "LineReader")]
fn open(context: &Context, path: &str, options: &Array<String>) -> Result<Host<LineReader>, Stop> {
    input::require_access(context, path)?;
    let options = Options::read(options)?;
    let source: Rc<StandardInput> = match path {
        STANDARD => context.state(),
        _ => Rc::new(StandardInput(Some(Input::open(path, options.follows).map_err(Stop::panic)?).into())),
    };
    let _live =
        source.0.borrow().as_ref().filter(|input| input.size.is_none()).map(|_| LiveReader::count_in());
    Ok(Host::new(LineReader { _live, source, progress: RefCell::default(), is_lossy: options.is_lossy }))
}

/// The next line without its LF or CRLF.
#[export(on = "LineReader")]
fn next(context: &Context, this: Host<LineReader>) -> Result<Option<Str<'_>>, Stop> {
    let mut source = this.source.0.borrow_mut();
    let input = source.as_mut().ok_or_else(|| Stop::panic(StandardInput::TAKEN))?;
    let mut searched = 0;
    let length = loop {
        match measure(input, 0, &mut searched).map_err(Stop::panic)? {
            Some(length) => break length,
            None => this.fill(context, input)?,
        }
    };
    if length == 0 {
        this.progress.take().map_or(Ok(()), |mut progress| progress.finish(context))?;
        return Ok(None);
    }
    let whole = &input.unread()[..length];
    let bytes = whole.strip_suffix(b"\n").map_or(whole, |rest| rest.strip_suffix(b"\r").unwrap_or(rest));
    let line = match str::from_utf8(bytes) {
        Ok(text) => Str::new(context.heap(), text)?,
        Err(_) if this.is_lossy => Str::new(context.heap(), &String::from_utf8_lossy(bytes))?,
        Err(_) => {
            let remedy = "convert the file, or pass `LineOptions { lossy: true }` to replace such bytes";
            return Err(Stop::panic(
                input.fault_at(0, &format!("{} is not valid UTF-8; {remedy}", quoted(bytes))),
            ));
        }
    };
    input.consume(length, 1);
    Ok(Some(line))
}

/// All of standard input that has not been read yet, with its line ends; `""` at its end. An error if it is
/// not UTF-8.
#[export(module = "io", needs = "stdin")]
pub fn read_all(context: &Context) -> Result<Result<String, String>, Stop> {
    prepare_to_wait(context)?;
    let read = |input: &mut Input| {
        while !input.has_ended() && context.check_room(input.unread().len()).is_ok() {
            input.fill()?;
        }
        let not_text =
            |error: std::str::Utf8Error| input.fault_at(error.valid_up_to(), "this line is not valid UTF-8");
        let text = str::from_utf8(input.unread()).map_err(not_text)?.to_owned();
        input.consume(text.len(), 0);
        Ok(text)
    };
    let source = context.state::<StandardInput>();
    let mut source = source.0.borrow_mut();
    let Some(input) = source.as_mut() else { return Ok(Err(StandardInput::TAKEN.to_owned())) };
    let text = read(input);
    // What was read up to the limit may end inside a character.
    context.check_room(input.unread().len())?;
    Ok(text)
}

impl LineReader {
    fn fill(&self, context: &Context, input: &mut Input) -> Result<(), Stop> {
        if input.size.is_none() {
            prepare_to_wait(context)?;
        }
        self.progress.borrow_mut().get_or_insert_with(|| input.progress()).advance(context);
        input.fill().map_err(Stop::panic)
    }
}
