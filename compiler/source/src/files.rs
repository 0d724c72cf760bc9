//! The text of a program, and places in it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[must_use]
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }
}

/// Both count from 1; a column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct SourceFile {
    /// As messages and traces show it.
    pub name: String,
    pub text: Cow<'static, str>,
    /// Supplied by a plugin and not by the user.
    pub is_library: bool,
    index: OnceCell<PositionIndex>,
}

#[derive(Debug)]
struct PositionIndex {
    line_starts: Vec<u32>,
    /// Offsets of the bytes that start no character, so that a long line needs no scan.
    continuations: Vec<u32>,
}

impl SourceFile {
    pub fn position(&self, offset: u32) -> Position {
        let index = self.index.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let after_newlines = memchr::memchr_iter(b'\n', bytes).map(|at| at as u32 + 1);
            let continuations = (0..).zip(bytes).filter(|&(_, byte)| byte & 0xc0 == 0x80);
            PositionIndex {
                line_starts: std::iter::once(0).chain(after_newlines).collect(),
                continuations: continuations.map(|(at, _)| at).collect(),
            }
        });
        let characters_before = |end: u32| end - index.continuations.partition_point(|&at| at < end) as u32;
        let line = index.line_starts.partition_point(|&start| start <= offset);
        let column = characters_before(offset) - characters_before(index.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<Rc<SourceFile>>,
}

impl Sources {
    /// Adds a file, less its byte order mark. A carriage return alone becomes a line feed.
    pub fn add(&mut self, name: String, mut text: Cow<'static, str>, is_library: bool) -> FileId {
        if let Some(rest) = text.strip_prefix('\u{feff}') {
            text = Cow::Owned(rest.to_owned());
        }
        // Otherwise a file with old Mac line ends would be one line, and perhaps all of it a comment.
        if memchr::memchr_iter(b'\r', text.as_bytes()).any(|at| text.as_bytes().get(at + 1) != Some(&b'\n')) {
            text = Cow::Owned(
                text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n"),
            );
        }
        self.files.push(Rc::new(SourceFile { name, text, is_library, index: OnceCell::new() }));
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &Rc<SourceFile> {
        &self.files[id.0 as usize]
    }
}
