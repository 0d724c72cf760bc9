//! Input that trickles in. Each test waits for an answer before it sends more, so none depends on timing.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::{Folder, csv};

/// Only there to end a test that would hang.
const PATIENCE: Duration = Duration::from_secs(120);

struct Session {
    child: Child,
    lines: Receiver<String>,
}

impl Session {
    fn start(folder: &Folder, script: &str) -> Session {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
        command
            .args(["-e", script])
            .current_dir(folder.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Session { child, lines }
    }

    #[track_caller]
    fn exchange(&mut self, input: impl AsRef<[u8]>, answers: &[&str]) {
        self.child.stdin.as_ref().unwrap().write_all(input.as_ref()).unwrap();
        self.expect(answers);
    }

    #[track_caller]
    fn expect(&self, answers: &[&str]) {
        for answer in answers {
            assert_eq!(self.lines.recv_timeout(PATIENCE).as_deref(), Ok(*answer));
        }
    }

    #[track_caller]
    fn end(&mut self, answers: &[&str], status: i32) {
        self.child.stdin = None;
        self.expect(answers);
        assert_eq!(self.lines.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
        assert_eq!(self.child.wait().unwrap().code(), Some(status));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

const ECHO: &str =
    r#"struct T { a: i64, b: str }; print("ready"); for r in load<T>("-") { print(r.a, [r.b]) }"#;

#[test]
fn a_row_is_answered_when_its_line_arrives() {
    let folder = csv("");
    let mut session = Session::start(&folder, ECHO);
    session.expect(&["ready"]);
    session.exchange("Title\na;b\n1;x\n2;\"half", &["1 [\"x\"]"]);
    session.exchange("\nway\"\r", &["2 [\"half\\nway\"]"]);
    session.exchange("\n3;y\r\n4", &["3 [\"y\"]"]);
    session.exchange(";z", &[]);
    session.end(&["4 [\"z\"]"], 0);
}

#[test]
fn so_is_a_json_line_and_a_row_of_gzip() {
    let folder = csv("");
    let mut session = Session::start(&folder, ECHO);
    session.exchange("{\"a\":1,\"b\":\"x\"}\n{\"a\":2,", &["ready", "1 [\"x\"]"]);
    session.exchange("\"b\":\"y\"}\n", &["2 [\"y\"]"]);
    session.end(&[], 0);

    let mut session = Session::start(&folder, ECHO);
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"a,b\n1,x\n").and_then(|()| encoder.flush()).unwrap();
    session.exchange(std::mem::take(encoder.get_mut()), &["ready", "1 [\"x\"]"]);
    session.exchange(encoder.finish().unwrap(), &[]);
    session.end(&[], 0);
}

#[test]
fn load_takes_what_the_line_readers_left_of_standard_input() {
    let folder = csv("");
    let script = r#"print(io.read_line())
        for line in io.lines().take_while(|line| line != "") { print(line.len()) }
        struct T { a: i64 }
        store(load<T>("-"), "-", StoreOptions { format: "jsonl" })
        io.read_line()"#;
    let mut session = Session::start(&folder, script);
    session.exchange("x\r\n", &["Some(\"x\")"]);
    session.exchange("four\nsi", &["4"]);
    session.exchange("x\n\na\n7\n", &["3", "{\"a\":7}"]);
    session.end(&[], 1);
}

#[test]
fn a_table_shows_its_rows_before_it_waits() {
    let folder = csv("");
    let mut session = Session::start(&folder, r#"struct T { word: str, n: i64 }; print_table(load<T>("-"))"#);
    session.exchange("word,n\nab,1\n", &["word  n", "----  -", "ab    1"]);
    session.exchange("longer,2\n", &["longer  2"]);
    session.end(&[], 0);
}

#[test]
fn a_growing_file_is_followed_until_it_shrinks() {
    let scripts = [
        r#"for r in load("t.csv", LoadOptions { follow: true }) { print(r.n) }"#,
        r#"for line in fs.lines("t.csv", LineOptions { follow: true }).skip(1) { print(line) }"#,
    ];
    for script in scripts {
        let folder = csv("n\n1\n2");
        let mut session = Session::start(&folder, script);
        session.expect(&["1"]);
        File::options().append(true).open(folder.path("t.csv")).unwrap().write_all(b"3\n4\n").unwrap();
        session.expect(&["23", "4"]);
        fs::write(folder.path("t.csv"), "").unwrap();
        session.end(&[], 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_is_closed_when_its_stream_is_dropped() {
    let folder = csv(format!("n\n{}", "1\n".repeat(2_000_000)));
    let script = r#"def unread() -> Stream<str> { fs.lines("t.csv") }
        for _ in 0..20 { unread(); fs.lines("t.csv").first(); load("t.csv").first() }
        print(load("t.csv").take(200_000).map(|r| r.n).sum())
        io.read_line()"#;
    let mut session = Session::start(&folder, script);
    session.expect(&["200000"]);
    let listed = |kind: &str| fs::read_dir(format!("/proc/{}/{kind}", session.child.id())).unwrap();
    let files: Vec<_> = listed("fd").filter_map(|file| fs::read_link(file.unwrap().path()).ok()).collect();
    assert!(!files.iter().any(|file| file.ends_with("t.csv")), "{files:?}");
    session.end(&[], 0);
}

#[test]
fn prompt_lines_and_read_all_take_turns() {
    let script = "print(io.prompt(\"name?\\n\"))
        print(io.lines().first())
        print([io.read_all()?, io.read_all()?], io.read_line())";
    let mut session = Session::start(&Folder::with("unused", ""), script);
    session.expect(&["name?"]);
    session.exchange("\u{feff}a\r\nb\nc\r\n", &["Some(\"a\")", "Some(\"b\")"]);
    session.exchange("d", &[]);
    session.end(&[r#"["c\r\nd", ""] None"#], 0);
}

#[test]
fn reading_all_input_names_a_line_that_is_not_text() {
    let mut session = Session::start(&Folder::with("unused", ""), "print(io.read_all().unwrap_err())");
    session.exchange(b"a\nb\xff\n", &[]);
    session.end(&["standard input:2: this line is not valid UTF-8"], 0);
}
