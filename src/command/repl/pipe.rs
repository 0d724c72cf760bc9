//! Entries from a file or a pipe. Each is answered as soon as it is complete.

use std::io;

use nix::poll::PollTimeout;
use zyn_compiler::limits::SOURCE_BYTES;
use zyn_syntax::fragment::{Progress, continues_statement};

use super::Repl;
use super::console::{self, Input};
use crate::command::status::{REFUSED, Step, error};

pub fn converse(mut repl: Repl) -> Step<()> {
    while !console::is_output_closed() {
        let entry = console::input().entry();
        match entry.map_err(|reason| error(REFUSED, format_args!("cannot read standard input: {reason}")))? {
            None => return repl.finish(),
            Some(bytes) => match str::from_utf8(&bytes) {
                Ok(text) => repl.answer(text.trim_start_matches('\u{feff}').trim_end())?,
                Err(_) => _ = error(REFUSED, "this entry is not valid UTF-8"),
            },
        }
    }
    Ok(())
}

impl Input {
    /// `None` at the end of the input.
    fn entry(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut progress, mut length) = (Progress::default(), 0);
        // Past `length` by the blank lines and comments that have been looked over.
        let mut at = 0;
        loop {
            let could_end = length > 0 && progress.is_complete();
            let Some((line, end)) = self.line(at, !could_end)? else { break };
            at = end;
            match could_end.then(|| continues_statement(&line)) {
                Some(None) => continue,
                Some(Some(false)) => break,
                _ if progress.is_abandoned_by(&line) => break,
                _ if length == 0 && line.trim_start().starts_with(':') => {
                    progress.add(super::commands::code_in(&line));
                }
                _ => progress.add(&line),
            }
            // Blank lines and comments before an entry are no part of it.
            if length == 0 && progress.is_complete() && continues_statement(&line).is_none() {
                self.unread.drain(..std::mem::take(&mut at));
            }
            length = at;
        }
        Ok((length > 0).then(|| self.unread.drain(..length).collect()))
    }

    /// The line at an offset, and where the next starts. Without `waits`, only if all of it has arrived.
    fn line(&mut self, start: usize, waits: bool) -> io::Result<Option<(String, usize)>> {
        let mut searched = start;
        let end = loop {
            if let Some(length) = self.unread.range(searched..).position(|&byte| byte == b'\n') {
                break searched + length + 1;
            }
            searched = self.unread.len();
            if searched > SOURCE_BYTES {
                return Err(io::Error::other(format!("an entry holds at most {} MiB", SOURCE_BYTES >> 20)));
            } else if self.has_ended {
                break searched;
            } else if !self.fill(if waits { PollTimeout::NONE } else { PollTimeout::ZERO })? && !waits {
                return Ok(None);
            }
        };
        let bytes: Vec<u8> = self.unread.range(start..end).copied().collect();
        Ok((start < end).then(|| (String::from_utf8_lossy(&bytes).trim_end().to_owned(), end)))
    }
}
