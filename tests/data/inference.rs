//! The types that columns get, and what happens to a row that the sample did not foresee.

use crate::{csv, each, jsonl};

/// Of a column with these cells.
fn type_of(cells: &[&str]) -> String {
    let rows: String = cells.iter().map(|cell| format!("x,{cell}\n")).collect();
    let script = r#"print(type_of(load("@/t.csv").first().unwrap().value))"#;
    csv(format!("key,value\n{rows}")).output(script).trim_end().to_owned()
}

#[test]
fn each_kind_of_column() {
    let cases: [(&[&str], &str); 21] = [
        (&["1", "-2", "0", "9223372036854775807"], "i64"),
        (&["1", "2.5", "1e3", "0.5"], "f64"),
        (&["1", "NaN", "-inf"], "f64"),
        (&["true", "FALSE"], "bool"),
        (&["2026-01-05", "2026/02/03"], "Date"),
        (&["2026-01-05", "2026-01-05T10:00:00Z"], "Timestamp"),
        (&["1", "", "2"], "Option<i64>"),
        (&["1", " ", "\"\""], "Option<i64>"),
        (&["a", ""], "Option<str>"),
        (&["", ""], "Option<str>"),
        (&["a", "\"\""], "str"),
        (&["10115", "01067"], "str"),
        (&["1.5", "00.5"], "str"),
        (&["1", "9223372036854775808"], "str"),
        (&["0.5", "9007199254740993"], "str"),
        (&["1", "n/a", "3"], "str"),
        (&["Nan", "inf"], "str"),
        (&["1", "true"], "str"),
        (&["\"1,5\""], "str"),
        (&["2026-02-30"], "str"),
        (&["1.2.3", "1e999"], "str"),
    ];
    for (cells, ty) in cases {
        assert_eq!(type_of(cells), ty, "{cells:?}");
    }
}

#[test]
fn a_postcode_keeps_its_zero() {
    let late = csv(format!("zip\n{}01067\n", "10115\n".repeat(5_000)));
    assert!(late.output(&each("", "", "[r.zip]")).ends_with("[\"10115\"]\n[\"01067\"]\n"));

    let beyond_the_sample =
        csv(format!("zip,text\n{}01067,x\n", format!("10115,{}\n", "x".repeat(1000)).repeat(1_100)));
    let remedy = r#"types: ["zip": "str"]"#;
    beyond_the_sample.fails(&each("", "", "r.zip"), &["t.csv:1102: column `zip`: \"01067\"", remedy]);
    assert!(beyond_the_sample.output(&each("", remedy, "r.zip")).ends_with("01067\n"));
}

#[test]
fn text_after_600_numbers_is_an_error_only_when_it_is_reached() {
    let folder = csv(format!("id,amount\n{}2,unknown\n", "1,5\n".repeat(600)));
    assert_eq!(folder.output(r#"print(load("@/t.csv").take(600).map(|r| r.amount).sum())"#), "3000\n");
    let remedy = r#"types: ["amount": "str"]"#;
    let output =
        folder.fails(&each("", "", "r.amount + 1"), &["t.csv:602: column `amount`: \"unknown\"", remedy]);
    assert_eq!(output, "6\n".repeat(600));
    assert!(folder.output(&each("", remedy, "r.amount")).ends_with("5\nunknown\n"));
    assert!(folder.output(&each("", r#"missing: ["unknown"]"#, "r.amount")).ends_with("Some(5)\nNone\n"));
}

#[test]
fn a_late_fraction_or_gap_widens_its_column() {
    let folder = csv(format!("a,b\n{}2.5,\n", "1,5\n".repeat(5_000)));
    assert!(
        folder.output(&each("", "", "r")).ends_with("Row { a: 1.0, b: Some(5) }\nRow { a: 2.5, b: None }\n")
    );
}

#[test]
fn a_key_that_first_appears_late_is_never_lost() {
    let file =
        |padding| format!("{{\"a\":1}}{}\n", " ".repeat(padding)).repeat(2_000) + "{\"a\":2,\"Late\":3}\n";
    let last =
        |options: &str| format!("print(load(\"@/t.jsonl\", LoadOptions {{ {options} }}).last().unwrap())");
    assert_eq!(jsonl(file(0)).output(&last("")), "Row { a: 2, late: Some(3) }\n");

    let beyond_the_sample = jsonl(file(600));
    let remedy = r#"types: ["late": "Option<str>"]"#;
    beyond_the_sample.fails(&last(""), &["t.jsonl:2001: the key \"Late\"", remedy]);
    assert_eq!(beyond_the_sample.output(&last(remedy)), "Row { a: 2, late: Some(\"3\") }\n");
    // A program that names its fields misses nothing, and a declared type gets the key wherever it is.
    assert_eq!(beyond_the_sample.output(r#"print(load("@/t.jsonl").map(|r| r.a).sum())"#), "2002\n");
    let declared =
        r#"struct T { late: Option<i64> }; print(load<T>("@/t.jsonl").filter_map(|r| r.late).collect())"#;
    assert_eq!(beyond_the_sample.output(declared), "[3]\n");
}

#[test]
fn json_keys_that_share_a_name_get_suffixes() {
    let folder = jsonl("{\"a b\":1,\"A-B\":2}\n{\"A-B\":3}\n");
    let rows = "[Row { a_b: Some(1), a_b_2: 2 }, Row { a_b: None, a_b_2: 3 }]\n";
    assert_eq!(folder.output(r#"print(load("@/t.jsonl").collect())"#), rows);
}

#[test]
fn a_title_is_not_taken_for_the_header() {
    let padded = csv("Stock,\nname,count\nnails,3\n").run(&each("", "", "r"));
    assert_eq!(padded.output, "Row { name: \"nails\", count: 3 }\n");

    // These titles are as wide as their tables.
    for (text, line) in [("Stock,Q3,draft\nname,count,price\nnails,3,0.5\n", 2), ("Stock\n\ncount\n3\n", 3)] {
        let remedy = format!("header_line: {line}");
        csv(text).fails(&each("", "", "r"), &["t.csv:1: the header could be", &remedy]);
        assert_eq!(csv(text).output(&each("", &remedy, "r.count")), "3\n");
    }
}

#[test]
fn rows_are_not_taken_for_a_title_or_a_header() {
    csv("a,b\n1,2\n3,4,5\n6,7,8\n9,10,11\n")
        .fails(&each("", "", "r"), &["the header could be", "header_line"]);
    csv("nails,3\nbolts,4\n").fails(&each("", "", "r"), &["t.csv:1: \"nails,3\" looks like a row", "names"]);
    csv("1,2\na,b\n3,4\n")
        .fails(&each("a: i64", "", "r"), &["t.csv:1: \"1,2\" looks like a row", "header_line: 2"]);
    csv("name\nAl\nSmith, Jo\nBo\n").fails(&each("", "", "r"), &["t.csv:3: this row is too long"]);

    // Sparse rows, a column of row numbers without a name, and years as names are all what they seem.
    assert_eq!(csv("a,b,c,d\nx,,,\ny,,,\nz,1,2,3\n").output(&each("", "", "r.a")), "x\ny\nz\n");
    assert_eq!(csv(",value\n0,x\n1,y\n").output(&each("", "", "r.column_1, r.value")), "0 x\n1 y\n");
    assert_eq!(csv("land,2024,2025\nPeru,1,2\n").output(&each("", "", "r._2025")), "2\n");
}
