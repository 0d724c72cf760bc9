//! Entries from a file or a pipe.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::tempdir;

use crate::ZYN;

#[derive(Debug)]
struct Answers {
    output: String,
    errors: String,
    status: Option<i32>,
}

fn feed_in(folder: &Path, input: impl AsRef<[u8]>) -> Answers {
    fs::write(folder.join("input"), input).unwrap();
    let input = File::open(folder.join("input")).unwrap();
    let ended = Command::new(ZYN).current_dir(folder).stdin(input).output().unwrap();
    let [output, errors] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Answers { output, errors, status: ended.status.code() }
}

/// `output` has `|` for each line end, and `errors` is the start of each line that starts a message.
#[track_caller]
fn check(input: impl AsRef<[u8]>, output: &str, errors: &[&str]) {
    let answers = feed_in(tempdir().unwrap().path(), input);
    assert_eq!(answers.output.trim_end().replace('\n', "|"), output, "{}", answers.errors);
    let is_message = |line: &&str| line.starts_with(char::is_alphabetic);
    let messages: Vec<&str> = answers.errors.lines().filter(is_message).collect();
    let agree = messages.len() == errors.len()
        && messages.iter().zip(errors).all(|(it, start)| it.starts_with(start));
    assert!(agree && answers.status == Some(0), "{answers:#?}");
}

#[test]
fn a_user_may_take_the_name_of_a_helper() {
    check(
        "def repl_print(_n: i64) { print(\"mine\") }\n7\nrepl_print(7)\nlet repl_cell = 0..2\nrepl_cell",
        "7|mine|[0, 1]",
        &[],
    );
}

#[test]
fn values_are_bare() {
    check(
        "1 + 1\n\"a\"\n()\nlet x = ['c']\nx\nx;\nprint(_)\ndef print() {}\n2.0",
        "2|a|['c']|['c']|2.0",
        &[],
    );
}

#[test]
fn an_entry_may_have_several_lines() {
    let input = "/// Doc\n@reference\nstruct A {\n\n  n: i64\n}\nlet n = [1, 2]\n  // Add\n\n  .sum()\n\
        if n > 3 { 1 }\nelse { 2 }\nA { n: n +\n 1 }\n\"\"\"\n  {\n  \"\"\"\r\n:type [\n1]\n";
    check(input, "2|A { n: 4 }|{|Array<i64>", &[]);
}

#[test]
fn it_goes_on_after_an_error() {
    let input =
        b"let a = missing\n1\nlet b = [1][2]\nb\nprint(\"a)\n2\nprint((1)\n3\n\xff\n:tipe 1\n4\ndef f() {";
    let errors = [
        "error: unknown",
        "panic: index",
        "error: unknown",
        "error",
        "error",
        "error: this entry",
        "error: there is no command `:tipe`; did",
        "error",
    ];
    check(input, "1|2|3|4", &errors);
}

#[test]
fn printing_that_panics_leaves_no_trace() {
    let input = "struct Odd { n: i64 }\nimpl Show for Odd { def show(self) -> str { f\"{6 / self.n}\" } }\n\
        @reference struct Box { odd: Odd }\nlet b = Box { odd: Odd { n: 0 } }\nb\nb.odd.n = 2\nb";
    check(input, "Box { odd: 3 }", &["panic: "]);
}

#[test]
fn the_end_runs_destructors_and_os_exit_does_not() {
    let start =
        "@reference struct F { n: i64 }\nimpl F { def drop(self) { print(-self.n) } }\nlet a = F { n: 1 }\n";
    check(format!("{start}F {{ n: 2 }}\nlet b = F {{ n: 3 }}\n4"), "F { n: 2 }|-2|4|-3|-1", &[]);
    check(format!("{start}:reset\na"), "-1", &["error: unknown"]);
    check(format!("{start}exit\n5"), "-1", &[]);
    let answers = feed_in(tempdir().unwrap().path(), format!("{start}os.exit(7)\n5"));
    assert_eq!((&*answers.output, answers.status), ("", Some(7)));
}

#[test]
fn the_end_runs_the_destructors_of_cycles() {
    let start = "@reference struct N { next: Option<N> }\nimpl N { def drop(self) { print(0) } }\n";
    let cycle = "let a = N { next: None }; a.next = Some(a);";
    check(format!("{start}{cycle}\n1"), "1|0", &[]);
    check(format!("{start}{cycle}\n:reset\n1"), "0|1", &[]);
    check(format!("{start}{{ {cycle} }};"), "0", &[]);
}

#[test]
fn a_stream_that_is_shown_keeps_its_elements() {
    let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ...]";
    check("let r = 0..12\nr\nr.sum()\nr.sum()", &format!("{ten}|66|66"), &[]);
    let generator = "def count() -> Stream<i64> { for n in 0.. { yield n } }\nlet mut s = count()\n";
    check(
        format!("{generator}s\ns\ns.next()\ns.peek()\ns;\ns.nth(12)"),
        &format!("{ten}|{ten}|Some(0)|Some(1)|Some(13)"),
        &[],
    );
    check(
        "let t = (1, [(1..3).map(|n| -n)])\nt.1[0]\nt.1[0].sum()\nt.1[0]",
        "[-1, -2]|-3",
        &["panic: this stream was already"],
    );
    check("let m = [\"a\": (1..3).map(|n| n)]\nm[\"a\"]\nm[\"a\"].sum()", "[1, 2]|3", &[]);
    check("(1..3).map(|n| n * 2)\n_.sum()", "[2, 4]|6", &[]);
}

#[test]
fn a_stream_that_gives_nothing_more_does_not_hang() {
    let errors = ["note: the next element did not come", "panic: this stream was stopped"];
    check(
        "let s = (0..).filter(|n| n == 0)\ns\nlet mut t = s\nt.next()\nt.next()",
        "[0, ...]|Some(0)",
        &errors,
    );
    check(
        "let lines = (1..).zip(io.lines())\nlines\nlines.first()\ntext\n2",
        "<stream>|Some((1, \"text\"))|2",
        &["note: no elements"],
    );
    let generator = "def read() -> Stream<str> { for line in io.lines() { yield line } }\nread()\n2";
    check(generator, "[...]|2", &errors[..1]);
}

#[test]
fn a_live_pipe_is_answered_at_once() {
    let mut child = Command::new(ZYN).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (entry, answer) in
        [("[1,\n2]\n", "[1, 2]"), (".sum()\n", "3"), ("if true { print(4) }\n5 *", "4"), (" 2\n", "10")]
    {
        child.stdin.as_ref().unwrap().write_all(entry.as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), answer);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_output_ends_the_session() {
    let mut child = Command::new(ZYN).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout = None;
    // It may have ended already.
    _ = child.stdin.as_ref().unwrap().write_all(b"1\nos.exit(9)\n");
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn an_output_that_cannot_be_written_is_an_error() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let child = Command::new(ZYN).stdin(Stdio::piped()).stdout(full).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(b":type 1\n").unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.stderr.starts_with(b"error: cannot write the output"), "{ended:?}");
    assert_eq!(ended.status.code(), Some(1));
}

#[test]
fn commands_answer_questions() {
    let start = "/// Doubles.\ndef twice(n: i64) -> i64 { n * 2 }\nlet mut n = 1\n";
    let ask = |command: &str| feed_in(tempdir().unwrap().path(), format!("{start}{command}")).output;
    assert_eq!(ask(":type { n = 2; twice }\nn"), "def(i64) -> i64\n1\n");
    assert!(ask(":traits twice").starts_with("pure"));
    assert!(ask(":doc twice").starts_with("def twice(n: i64) -> i64\n\nDoubles.\n"));
    assert!(ask(":doc Stream.count").contains("The number of elements."));
    assert!(ask(":doc [1].len").contains("def len(self)"));
    assert!(ask(":dis twice").starts_with("def twice(") && ask(":dis twice(n)").contains("mul"));
    assert!(ask(":type Array.map").contains("def map<U>("));
    assert!(ask(":time twice(4)").starts_with("8\ntime: "));
    assert!(ask(":help").contains(":load FILE"));
}

#[test]
fn a_saved_session_loads_again() {
    let folder = tempdir().unwrap();
    let own = "let base = later()\ndef later() -> i64 { 40 }\n";
    fs::write(folder.path().join("own.zyn"), own).unwrap();
    let input = ":load own.zyn\ndef f() -> i64 { 1 }\nbad\ndef f() -> i64 { base + 2 }\n:save own.zyn\n:save saved.zyn";
    assert!(feed_in(folder.path(), input).errors.ends_with("is not a saved session\n"));
    assert_eq!(fs::read_to_string(folder.path().join("own.zyn")).unwrap(), own);
    assert_eq!(feed_in(folder.path(), ":load saved.zyn\nf()").output, "42\n");
}
