//! `store` then `load` gives the same rows, and a file is replaced whole or not at all.

use std::fs;

use crate::{Folder, csv};

const NAMES: [&str; 5] = ["out.csv", "out.tsv", "out.jsonl", "out.CSV.gz", "out.ndjson.gz"];

#[track_caller]
fn assert_round_trip(setup: &str) {
    let script = format!(
        r#"{setup}
        for name in {NAMES:?} {{
            store(rows, "@/" + name)
            print(load<T>("@/" + name).collect() == rows)
        }}"#
    );
    assert_eq!(csv("").output(&script), "true\n".repeat(NAMES.len()));
}

#[test]
fn fields_that_differ_only_in_case_come_back() {
    assert_round_trip("struct T { a: i64, A: i64, a_2: i64 }; let rows = [T { a: 1, A: 2, a_2: 3 }]");
}

#[test]
fn random_rows_come_back() {
    assert_round_trip(
        r#"struct T { text: str, userId: i64, _2: f64, note: Option<str>, ok: Option<bool>, day: Date, at: Timestamp, took: Duration }
        let mut seed = 1
        def random(below: i64) -> i64 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407)
            (seed >> 20).rem_euclid(below)
        }
        let pieces = ["a", "é", " ", ",", ";", "\t", "|", "\"", "\n", "\r", "\r\n", "\\", "0", "=", "{", "\u{feff}", "\u{a0}", "\u{0}"]
        def text() -> str { (0..random(4)).map(|_| pieces[random(pieces.len())]).join("") }
        let floats = [0.1, 1.234, 1e300, 5e-324, -2.0, f64.INFINITY, f64.MAX]
        let rows = (0..3000).map(|_| T {
            text: text(),
            userId: [seed, i64.MIN, 0][random(3)],
            _2: floats[random(floats.len())],
            note: (random(4) > 0).then(|| text()),
            ok: [None, Some(true), Some(false)][random(3)],
            day: Date.new(0, 1, 1).plus_days(random(3_652_425)),
            at: Date.new(0, 1, 1).midnight().plus(Duration.seconds(random(315_569_519_999)) + Duration.nanos(random(1_000_000_000))),
            took: Duration.nanos(seed),
        }).collect()"#,
    );
}

#[test]
fn rows_with_nothing_in_them_come_back() {
    assert_round_trip(
        r#"struct T { a: Option<str> }; let rows = [None, Some(""), Some(" "), None].map(|a| T { a })"#,
    );
    assert_round_trip(
        r#"struct T { a: str, b: str }; let rows = [T { a: "", b: "" }, T { a: " ", b: "\t" }]"#,
    );
    assert_round_trip(
        "type T = (Option<i64>, Option<Date>); let rows: Array<T> = [(None, None), (Some(1), None)]",
    );
    assert_round_trip("struct T { a: i64 }; let rows: Array<T> = []");
}

#[test]
fn an_inferred_type_comes_back() {
    let folder = csv("Zip;Price;Day\n01067;1,5;25.01.2026\n10115;;03.02.2026\n");
    folder.output(r#"store(load("@/t.csv"), "@/out.csv")"#);
    assert_eq!(
        fs::read_to_string(folder.path("out.csv")).unwrap(),
        "zip,price,day\n01067,1.5,2026-01-25\n10115,,2026-02-03\n"
    );
    assert_eq!(folder.output(r#"print(load("@/t.csv").collect() == load("@/out.csv").collect())"#), "true\n");
}

#[test]
fn formulas_are_guarded_only_on_request() {
    let stored = |guard: bool| {
        let rows = r#"["=A1", "+1", "-x", "@a", "\tb", "a=b"].map(|text| (text, -1))"#;
        csv("").output(&format!(r#"store({rows}, "-", StoreOptions {{ guard_formulas: {guard} }})"#))
    };
    assert_eq!(stored(true), "column_1,column_2\n'=A1,-1\n'+1,-1\n'-x,-1\n'@a,-1\n'\tb,-1\na=b,-1\n");
    assert_eq!(stored(false), stored(true).replace('\'', ""));
}

#[test]
fn a_failure_leaves_the_old_file_and_nothing_else() {
    let folder = csv("old\n");
    folder.fails(r#"store((0..50_000).map(|n| (n, 1 / (40_000 - n))), "@/t.csv")"#, &["division by zero"]);
    folder.output(r#"store((0..9).map(|n| { if n == 5 { os.exit(0) }; (n, n) }), "@/t.csv")"#);
    folder.fails(
        r#"store([(1, 2)], "@/absent/t.csv")"#,
        &["cannot write `absent/t.csv`: there is no such folder"],
    );
    assert_eq!(fs::read_to_string(folder.path("t.csv")).unwrap(), "old\n");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_file_can_be_rewritten_from_itself_and_keeps_its_mode_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with("real.csv", "n\n1\n2\n3\n");
    fs::set_permissions(folder.path("real.csv"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.csv", folder.path("t.csv")).unwrap();
    folder.output(r#"store(load("@/t.csv").filter(|r| r.n != 2), "@/t.csv")"#);
    assert_eq!(fs::read_to_string(folder.path("real.csv")).unwrap(), "n\n1\n3\n");
    assert_eq!(fs::metadata(folder.path("real.csv")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_table_holds_back_only_its_first_rows() {
    let output =
        csv("").output("print_table((0..1002).map(|n| { if n == 1001 { print(\"next\") }; (n, \"x\") }))");
    assert!(output.ends_with("    1000  x\nnext\n    1001  x\n"), "{}", &output[output.len() - 60..]);
}
