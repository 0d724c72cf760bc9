//! `:reload`, with the plugin's file written over between entries.
#![cfg(feature = "repl")]

use std::fs;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::process::{Child, Stdio};

use crate::{Folder, ZYN, assert_has};

struct Repl {
    folder: Folder,
    process: Child,
    /// Standard output and standard error together.
    said: BufReader<PipeReader>,
}

impl Repl {
    fn start(words: &[&str]) -> Repl {
        let mut folder = Folder::new();
        folder.set("COUNTER_TRACE", "1");
        folder.set("ZYN_PLUGIN_PATH", folder.path("lib").to_str().unwrap());
        folder.counter("lib/libcounter.so", &[]);
        let (said, writer) = std::io::pipe().unwrap();
        let mut command = folder.command(ZYN);
        command.args(words).stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        Repl { process: command.spawn().unwrap(), folder, said: BufReader::new(said) }
    }

    fn enter(&mut self, entry: &str) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{entry}\nprint(\"<end>\")").unwrap();
        let lines = self.said.by_ref().lines().map(Result::unwrap);
        lines.take_while(|line| line != "<end>").collect::<Vec<_>>().join("\n")
    }

    /// Writes into the old file, as `cp` does.
    fn rebuild(&self, definitions: &[&str]) {
        self.folder.counter("new.so", definitions);
        self.folder.write("lib/libcounter.so", fs::read(self.folder.path("new.so")).unwrap());
    }

    fn finish(mut self) -> String {
        assert!(self.process.wait().unwrap().success());
        std::io::read_to_string(self.said).unwrap()
    }
}

#[test]
fn new_code_takes_over_and_old_values_go_back_to_the_old() {
    for words in [&[][..], &["--plugin", "lib/libcounter.so"], &["--isolate"]] {
        let mut repl = Repl::start(words);
        assert_eq!(repl.enter("import counter"), "load counter 1");
        repl.enter("def bump(c: Counter) -> i64 { c.next() }; let add = |n: i64| counter.add(0, n)");
        assert_eq!(repl.enter("let old = Counter.new(); print(bump(old), add(10))"), "1 10");
        assert_eq!(repl.enter(":reload"), "plugin `counter` has not changed");

        repl.rebuild(&["BUILD=2"]);
        assert_eq!(repl.enter("bump(old)"), "2");
        assert_eq!(repl.enter(":reload"), "load counter 2\nreloaded plugin `counter` 1.4.0");
        assert_eq!(repl.enter("let new = Counter.new(); print(bump(new), add(10))"), "2 20");
        assert_has(&repl.enter("old.next()"), "this value was made before plugin `counter` was reloaded");
        assert_eq!(repl.finish(), "drop counter 2\ndrop counter 1\nunload counter 1\nunload counter 2\n");
    }
}

#[test]
fn declarations_may_change() {
    let mut repl = Repl::start(&[]);
    repl.enter("import counter; from counter import add; let old = Counter.new()");
    repl.enter("def sum() -> i64 { counter.add(1, 1) }; let kept = || counter.add(2, 2)");
    repl.rebuild(&[
        "ADD_SIGNATURE=\"(a: u8, b: u8) -> char\"",
        "SOURCE=\"impl str { pub def more(self) -> i64 { 5 } }\"",
    ]);
    repl.enter(":reload");
    assert_eq!(repl.enter("print(counter.add(60, 5), add(60, 6), \"\".more())"), "A B 5");
    for entry in ["sum()", "kept()"] {
        assert_has(&repl.enter(entry), "a reload of its plugin changed or removed `$counter$add`");
    }
    assert_has(&repl.enter("old.next()"), "made before plugin `counter` was reloaded");
    assert_eq!(repl.enter("let new = Counter.new(); new.next()"), "1");

    repl.rebuild(&["PLAIN"]);
    repl.enter(":reload");
    assert_eq!(repl.enter("add(1, 2)"), "3");
    assert_has(&repl.enter("\"\".more()"), "`str` has no method `more`");
    assert_has(&repl.enter("new.next()"), "changed or removed `$Counter$next`");
    assert_eq!(repl.finish().matches("drop counter").count(), 2);
}

#[test]
fn a_build_that_fails_to_load_leaves_the_old_one() {
    let mut repl = Repl::start(&[]);
    assert_eq!(repl.enter(":reload"), "no dynamic plugin is loaded");
    repl.enter("import counter");
    repl.rebuild(&["BUILD=2", "FAIL=\"not today\""]);
    assert_has(&repl.enter(":reload"), "cannot load plugin `counter`: its `on_load` failed: not today");
    repl.folder.write("lib/libcounter.so", "half a build");
    assert_has(&repl.enter(":reload"), "it is not a Zyn plugin");
    assert_eq!(repl.enter("counter.add(0, 7)"), "7");
    repl.rebuild(&["BUILD=3"]);
    assert_eq!(repl.enter(":reload"), "load counter 3\nunload counter 1\nreloaded plugin `counter` 1.4.0");
    assert_eq!(repl.enter("counter.add(0, 7)"), "21");
    assert_eq!(repl.finish(), "unload counter 3\n");
}
