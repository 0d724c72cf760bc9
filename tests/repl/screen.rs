//! A REPL on a pseudo-terminal, seen as a person would see it.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use pty_process::Size;
use pty_process::blocking::{Command, Pty};

pub const WIDTH: u16 = 60;
const HEIGHT: u16 = 200;
/// Only a test that fails waits for it.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Screen {
    child: Child,
    keyboard: Arc<Pty>,
    output: Receiver<Vec<u8>>,
    pub terminal: vt100::Parser,
    /// The row of the prompt of the current entry.
    first_row: u16,
}

impl Screen {
    /// `home` is also the working folder.
    pub fn start(home: &Path) -> Screen {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(HEIGHT, WIDTH)).unwrap();
        let command = Command::new(crate::ZYN).env_clear().env("TERM", "xterm").env("HOME", home);
        let child = command.current_dir(home).spawn(pts).unwrap();
        let (keyboard, (sender, output)) = (Arc::new(pty), mpsc::channel());
        let pty = keyboard.clone();
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = (&*pty).read(&mut buffer) {
                _ = sender.send(buffer[..count].to_vec());
            }
        });
        let terminal = vt100::Parser::new(HEIGHT, WIDTH, 0);
        let mut screen = Screen { child, keyboard, output, terminal, first_row: 0 };
        screen.answer();
        screen
    }

    pub fn press(&mut self, keys: &str) -> &mut Screen {
        (&*self.keyboard).write_all(keys.as_bytes()).unwrap();
        self
    }

    /// From the current entry's prompt on.
    pub fn text(&self) -> String {
        let rows = self.terminal.screen().rows(0, WIDTH).skip(self.first_row.into());
        rows.map(|row| format!("{}\n", row.trim_end())).collect::<String>().trim_end().to_owned()
    }

    #[track_caller]
    fn wait_until(&mut self, is_ready: impl Fn(&Screen) -> bool) {
        while !is_ready(self) {
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.terminal.process(&bytes),
                Err(reason) => panic!("{reason}:\n{}", self.terminal.screen().contents()),
            }
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Screen {
        self.wait_until(|screen| screen.text().contains(text));
        self
    }

    /// Waits for the next prompt, and gives all from the one before it.
    #[track_caller]
    pub fn answer(&mut self) -> String {
        self.wait_until(|screen| screen.text().ends_with("\n>>>"));
        let text = self.text();
        self.first_row += text.lines().count() as u16 - 1;
        text.trim_end_matches("\n>>>").to_owned()
    }

    /// Enters a line that fits the window, and gives what follows it.
    #[track_caller]
    pub fn ask(&mut self, line: &str) -> String {
        let text = self.press(line).press("\r").answer();
        text.split_once('\n').map_or(String::new(), |(_, answer)| answer.to_owned())
    }

    pub fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
