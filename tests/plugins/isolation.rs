//! `--isolate`: a crash of the plugin is an error in the script.

use crate::{Folder, assert_has};

const CRASHED: &str = "of plugin `counter` failed: its process crashed (signal: 6 (SIGABRT)";

fn isolated(code: &str) -> [&str; 5] {
    ["--isolate", "--plugin", "libcounter.so", "-e", code]
}

#[test]
fn a_crash_is_a_panic_that_runs_destructors() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &[]);
    let code = "@reference struct Guard {}\nimpl Guard { def drop(self) { print(\"dropped\") } }\n\
        let _guard = Guard {}; let _counter = Counter.new(); print(\"before\"); counter.crash()";
    let ran = folder.zyn(&isolated(code), 1);
    assert_eq!(ran.out, "before\ndropped\n");
    assert_has(&ran.errors, &format!("`$counter$crash` {CRASHED}"));
    assert_has(&ran.errors, "<code>:3:");
}

#[test]
fn an_export_with_a_result_gives_it_as_an_error_and_the_plugin_starts_afresh() {
    let mut folder = Folder::new();
    folder.set("COUNTER_TRACE", "1");
    folder.counter("libcounter.so", &[]);
    let code = "let old = Counter.new(); old.next()\n\
        print(counter.try_crash().unwrap_err()); print(Counter.new().next()); old.next();";
    let ran = folder.zyn(&isolated(code), 1);
    assert!(ran.out.contains(CRASHED) && ran.out.ends_with(")\n1\n"), "{}", ran.out);
    assert!(ran.errors.starts_with("load counter 1\nload counter 1\ndrop counter 1\n"), "{}", ran.errors);
    assert_has(&ran.errors, "this value was made before plugin `counter` crashed");
    assert_eq!(ran.errors.matches("drop counter").count(), 1);
}

#[test]
fn a_crash_in_a_hook_or_a_destructor_is_reported_too() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &["CRASH_IN_LOAD"]);
    assert_has(
        &folder.refusal(&isolated("1")),
        "plugin `counter`: its `on_load` failed: its process crashed",
    );
    folder.counter("libcounter.so", &["CRASH_IN_DROP"]);
    for code in ["Counter.new();", "Counter.new(); Counter.new();"] {
        let errors = folder.zyn(&isolated(code), 1).errors;
        assert!(
            errors.contains("plugin `counter`") && errors.contains("while it dropped a value"),
            "{errors}"
        );
    }
}

#[test]
fn a_program_that_is_saved_with_the_flag_keeps_it() {
    let folder = Folder::new();
    folder.counter("libcounter.so", &[]);
    folder.write("main.zyn", "import counter\ncounter.crash()");
    folder.zyn(&["compile", "--isolate", "main.zyn"], 0);
    assert_has(&folder.zyn(&["main.zbc"], 1).errors, CRASHED);
    if cfg!(feature = "native") {
        folder.zyn(&["build", "--isolate", "main.zyn"], 0);
        assert_has(&folder.run("main", &[], 1).errors, CRASHED);
    }
}
