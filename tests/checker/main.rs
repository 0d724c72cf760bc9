//! Tests of the checker with the standard library.

mod diagnostics;
mod mutation;

use zyn::Zyn;

#[test]
fn the_whole_library_checks() {
    let zyn = Zyn::new();
    let mut checked = zyn_check::check_library(&zyn);
    let diagnostics = checked.take_diagnostics();
    assert_eq!(zyn_source::render(&diagnostics, &checked.into_sources(), false), "");
}

#[test]
fn a_file_without_code_is_a_program() {
    let zyn = Zyn::new();
    for text in ["", "\n", "\u{feff}", "// a comment", "/// a doc comment\n", "#!/usr/bin/env zyn"] {
        let (module, report) = zyn.compile("empty.zyn".into(), text.into(), zyn::Options::default());
        assert_eq!(report.render(false), "");
        let module = module.unwrap();
        assert_eq!(zyn.load(&module, Vec::new(), zyn::Output::captured()).unwrap().run().status, 0);
    }
}
