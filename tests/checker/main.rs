//! Tests of the checker with the standard library.

mod diagnostics;
mod mutation;

use zyn::{Options, Output, Zyn};

#[test]
fn the_whole_library_checks() {
    let zyn = Zyn::new();
    let mut checked = zyn_check::check_library(&zyn);
    let diagnostics = checked.take_diagnostics();
    assert_eq!(zyn_source::render(&diagnostics, &checked.into_sources(), false), "");
}

/// The output of a program, which must compile without a word and end well.
fn output(text: &str) -> String {
    let zyn = Zyn::new();
    let (module, report) = zyn.compile("test.zyn".into(), text.into(), Options::default());
    assert_eq!(report.render(false), "");
    let module = module.unwrap();
    let mut vm = zyn.load(&module, Vec::new(), Output::captured()).unwrap();
    assert_eq!(vm.run().status, 0);
    vm.output().take()
}

#[test]
fn a_file_without_code_is_a_program() {
    for text in ["", "\n", "\u{feff}", "// a comment", "/// a doc comment\n", "#!/usr/bin/env zyn"] {
        assert_eq!(output(text), "");
    }
}

#[test]
fn every_kind_of_line_end_reads_the_same() {
    let text = "// a comment\nlet text = \"\"\"\n    a\n    b\n    \"\"\"\nprint([text])\n";
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(output(&text.replace('\n', end)), "[\"a\\nb\"]\n");
    }
}
