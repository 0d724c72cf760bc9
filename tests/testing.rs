//! `zyn test` and `zyn run --profile`.

use std::process::Command;

/// The status, standard output and standard error of `zyn` in a folder with these files.
fn zyn(files: &[(&str, &str)], words: &[&str]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_zyn")).args(words).current_dir(&folder).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

const SUMS: &str = r#"def add(a: i64, b: i64) -> i64 { a + b }
test "adds" { assert_eq(add(1, 2), 3) }
test "is wrong" {
    print("context")
    assert_eq([add(1, 2)], [4])
}
def main() { panic("main does not run") }
"#;

#[test]
fn a_failure_shows_both_sides_its_output_and_its_line() {
    let expected = "ok   sums.zyn: adds\nFAIL sums.zyn: is wrong\n     context\n     \
                    panic: assertion failed: [3] != [4]\n       at test \"is wrong\" (sums.zyn:5:5)\n1 passed, 1 failed\n";
    assert_eq!(zyn(&[("sums.zyn", SUMS)], &["test", "sums.zyn"]), (1, expected.into(), String::new()));
}

#[test]
fn a_filter_chooses_by_name() {
    for words in [&["test", "sums.zyn", "add"][..], &["test", "--filter", "add"]] {
        let expected = "ok   sums.zyn: adds\n1 passed, 0 failed, 1 filtered out\n";
        assert_eq!(zyn(&[("sums.zyn", SUMS)], words), (0, expected.into(), String::new()));
    }
}

#[test]
fn each_test_has_fresh_globals_and_only_those_that_need_any_run_the_top_level() {
    let shared = "let mut seen = [0]\nseen.push(1)\n\
                  test \"a\" { seen.push(2); assert_eq(seen, [0, 1, 2]) }\ntest \"b\" { assert_eq(seen.len(), 2) }\n";
    let script = "let LIMIT = 3\nprint(os.args()[0])\ntest \"c\" { assert_eq(LIMIT, 3) }\n";
    let files = [
        ("shared.zyn", shared),
        ("tools/script.zyn", script),
        (".hidden/sums.zyn", SUMS),
        ("other.zyn", "oops("),
    ];
    let expected = "ok   shared.zyn: a\nok   shared.zyn: b\nok   tools/script.zyn: c\n3 passed, 0 failed\n";
    assert_eq!(zyn(&files, &["test"]), (0, expected.into(), String::new()));
}

#[test]
fn a_folder_s_tests_are_found_however_they_are_spaced() {
    let files = [
        ("a.zyn", "test  \"a\" {}"),
        ("b.zyn", "def f() {};test\"b\" {}"),
        ("c.zyn", "\n\ttest r\"c\" {}"),
        ("none.zyn", "oops(\"the latest \""),
    ];
    let (status, report, _) = zyn(&files, &["test"]);
    assert_eq!((status, report.lines().last()), (0, Some("3 passed, 0 failed")), "{report}");
}

#[test]
fn leaving_early_is_a_failure() {
    let source = "test \"exits\" { os.exit(0) }\ntest \"fails\" { \"x\".parse<i64>()? }\n";
    let (status, report, _) = zyn(&[("a.zyn", source)], &["test"]);
    assert_eq!((status, report.lines().last()), (1, Some("0 passed, 2 failed")), "{report}");
}

#[test]
fn destructors_of_globals_run_after_the_test() {
    let source = "@reference\nstruct Guard { n: i64 }\nimpl Guard { def drop(self) { assert_eq(self.n, 1) } }\n\
                  let guard = Guard { n: 0 }\ntest \"sets\" { guard.n = 1 }\ntest \"reads\" { assert_eq(guard.n, 0) }\n";
    let (_, report, _) = zyn(&[("a.zyn", source)], &["test"]);
    assert!(
        report.starts_with("ok   a.zyn: sets\nFAIL a.zyn: reads\n") && report.contains("Guard.drop"),
        "{report}"
    );
}

#[test]
fn a_test_ends_as_a_program_does() {
    let source = r#"@reference struct Guard { n: i64, next: Option<Guard> }
impl Guard { def drop(self) { if self.n == 2 { os.exit(0) }; assert_eq(self.n, 0) } }
let guard = Guard { n: 0, next: None }
test "local" { let _local = Guard { n: 1, next: None } }
test "cycle" { guard.n = 1; guard.next = Some(guard) }
test "exit" { guard.n = 2 }
test "sound" { guard.next = Some(guard) }
"#;
    for memory in ["drop", "gc"] {
        let (_, report, _) = zyn(&[("a.zyn", source)], &["test", "--memory", memory]);
        assert!(report.ends_with("ok   a.zyn: sound\n1 passed, 3 failed\n"), "{memory}: {report}");
    }
}

#[test]
fn a_file_that_does_not_compile_does_not_stop_the_others() {
    let (status, report, errors) =
        zyn(&[("a.zyn", "test \"a\" { missing() }"), ("b.zyn", "test \"b\" {}")], &["test"]);
    assert_eq!((status, &*report), (2, "ok   b.zyn: b\n1 passed, 0 failed\n"));
    assert!(errors.contains("`missing`"), "{errors}");
}

#[test]
fn a_profile_names_the_function_and_line_where_the_time_goes() {
    let source = "def heavy(x: f64) -> f64 {\n    (x * x + 1.0).sqrt() * 0.5 + (x * 0.25).abs().sqrt() / (x + 3.0)\n}\n\
                  let mut x = os.args().len() as f64\nfor _ in 0..1_000_000 { x = heavy(x) }\nprint(x > 0.0)\n";
    let (status, output, report) = zyn(&[("a.zyn", source)], &["run", "--profile", "a.zyn"]);
    assert_eq!((status, &*output), (0, "true\n"));
    assert!(report.contains("%  heavy (a.zyn)") && report.contains("%  a.zyn:2  (x * x + 1.0)"), "{report}");
}
