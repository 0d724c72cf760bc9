//! Shows the first elements of a stream, and leaves them in it.
//!
//! To stop a stream within an element may lose that element, so it is asked for one at a time, and
//! interrupted only as a last resort. One that has been stopped panics when it gets to that place.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use zyn::{Ending, EntryOptions, VALUE, Value};
use zyn_compiler::Ty;
use zyn_runtime::console::LiveReader;

use super::show::Rest;
use super::{GENERATED, INTERNAL, Repl, console, report};
use crate::command::status::{Step, tell};

/// Unless they are the rows of a table.
const ELEMENTS: usize = 10;
/// No element is asked for after this.
const PATIENCE: Duration = Duration::from_millis(500);
/// For one element.
const DEADLINE: Duration = Duration::from_secs(2);

impl Repl<'_> {
    pub(super) fn show_stream(&mut self, stream: &Value, element: Ty) -> Step<()> {
        // Any entry drops the value that `_` was, which may be the last to hold live input.
        self.cells("")?;
        if LiveReader::any_is_open() {
            self.write_value("<stream>", stream.ty)?;
            tell(
                "note: no elements are shown while a stream of live input is open, since they may have to wait\n",
            );
            return Ok(());
        }
        let is_assignable = |place: &&String| {
            let trial = EntryOptions { all_mutable: true, is_trial: true, ..INTERNAL };
            matches!(
                self.session.enter_with(GENERATED, &format!("{place} = {VALUE}"), trial).ending,
                Ending::Done(_)
            )
        };
        let place = stream.variable.as_ref().filter(is_assignable);
        let put_back = place.map_or(String::new(), |place| format!("{place} = {VALUE};"));
        let code = format!("{{ let _preview = repl_preview(mut {VALUE}); {put_back} _preview }}");
        let ending = self.generate(&code, EntryOptions { all_mutable: true, ..INTERNAL });
        let Some(preview) = self.settle(ending)? else { return Ok(()) };

        let table = self.window.zip(self.columns(element));
        let count = table.as_ref().map_or(ELEMENTS, |(window, _)| window.rows());
        let (taken, failure) = self.take(count)?;
        let seen = format!("repl_seen({VALUE})");
        match table {
            Some((window, columns)) => self.show_table(&seen, &columns, window, taken, stream.ty)?,
            None => {
                if let Some(cells) = self.cells_of_first(&seen, count, &["it"])? {
                    self.write_value(&format!("[{}]", self.list(&cells, taken)), stream.ty)?;
                }
            }
        }
        match failure {
            Some(Ending::Interrupted) => {
                tell("note: the next element did not come, so the stream was stopped; it gives only these\n");
            }
            Some(ending) => _ = self.settle(ending)?,
            None => {}
        }
        self.release(&preview)
    }

    /// Fills the preview, and tells what follows its elements.
    fn take(&mut self, count: usize) -> Step<(Rest, Option<Ending>)> {
        let mut spent = Duration::ZERO;
        // One more than is shown tells whether there are more.
        for _ in 0..=count {
            let (ending, running) = self.advance();
            spent += running;
            if !matches!(ending, Ending::Done(_)) {
                return Ok((Rest::Unknown, Some(ending)));
            }
            if self.cells(&format!("repl_cell(repl_has_ended({VALUE}))"))?.is_some_and(|it| it == ["true"]) {
                return Ok((Rest::Counted(0), None));
            }
            if spent > PATIENCE {
                break;
            }
        }
        Ok((Rest::Unknown, None))
    }

    fn advance(&mut self) -> (Ending, Duration) {
        let interrupt = self.session.interrupt();
        let (running, ended) = mpsc::channel::<()>();
        console::input().is_withheld = true;
        let (_, ending, time) = thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(DEADLINE) == Err(RecvTimeoutError::Timeout) {
                    interrupt.store(true, Ordering::Relaxed);
                }
            });
            let code = format!("repl_advance({VALUE});");
            let entered = self.session.enter_reporting(GENERATED, &code, INTERNAL, report);
            drop(running);
            entered
        });
        console::input().is_withheld = false;
        (ending, time)
    }
}
