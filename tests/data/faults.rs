//! What is ambiguous or wrong gets a message with its place and its remedy, and ends no read in silence.

use crate::{Folder, csv, each, gzip, jsonl};

/// For each row of a file with the columns `a` and `b`, its `a`, or the line of its error.
fn outcomes(folder: &Folder, name: &str) -> String {
    folder.output(&format!(
        r#"struct T {{ a: i64, b: str }}
        let shown = try_load<T>("@/{name}").map(|row| match row {{
            Ok(r) => r.a.to_str()
            Err(error) => "line " + error.message.split(":")[1]
        }})
        io.write(shown.join(", "))"#
    ))
}

#[test]
fn an_ambiguous_date_names_its_option() {
    let folder = csv("id,day\n1,03/04/2026\n");
    for fields in ["", "day: Date"] {
        folder.fails(&each(fields, "", "r.day"), &["t.csv:2: column `day`", "\"03/04/2026\"", "date_format"]);
        assert_eq!(folder.output(&each(fields, r#"date_format: "%d/%m/%Y""#, "r.day")), "2026-04-03\n");
    }
    csv("day\n25/04/2026\n04/25/2026\n")
        .fails(&each("", "", "r.day"), &["t.csv:3:", "the other way", "date_format"]);
}

#[test]
fn a_mark_that_may_separate_thousands_names_its_option() {
    let read = |text: &str, options| csv(text).run(&each("n: f64", options, "r.n"));
    assert!(read("k\tn\nx\t1,234\n", "").failure.contains("t.csv:2: column `n`: the mark in \"1,234\""));
    assert_eq!(read("k\tn\nx\t1,234\n", r#"decimal: ".""#).output, "1234.0\n");
    assert_eq!(read("k\tn\nx\t1,234\nx\t2,5\n", "").output, "1.234\n2.5\n");
    assert_eq!(read("k;n\nx;1,234\n", "").output, "1.234\n");

    // Another column may show the mark.
    assert_eq!(read("p;n\n0.5;4.000\n", "").output, "4.0\n");
    assert_eq!(read("p\tn\n0,5\t4,000\n", "").output, "4.0\n");
    for text in ["p;n\nx;200\nx;4.000\n", "p\tn\nx\t4.000\n1.240,25\t200\n", "p;n\n0.5;4,000\n"] {
        assert!(read(text, "").failure.contains("decimal: \",\""), "{text}");
    }

    let mixed = read("k;n\nx;1.234\nx;2,5\n", "");
    assert!(
        mixed.output.is_empty() && mixed.failure.contains("t.csv:2:") && mixed.failure.contains("decimal")
    );
    assert!(read("k,n\nx,\"1,5\"\n", "").failure.contains("decimal: \",\""));
    csv("k;n\nx;1.000\n").fails(&each("n: i64", "", "r.n"), &["\"1.000\"", "decimal"]);
}

#[test]
fn a_value_that_does_not_fit_is_never_changed() {
    let cases = [
        ("i64", "", "`Option<i64>`"),
        ("i64", "1.5", "`f64`"),
        ("i64", "9223372036854775808", "`str`"),
        ("Option<i64>", "n/a", "`missing`"),
        ("f64", "1e999", "`str`"),
        ("bool", "yes", "`str`"),
        ("Date", "2026-02-30", "`date_format`"),
        ("Date", "2026-01-05T10:00", "`Timestamp`"),
        ("Duration", "P1M", "`str`"),
    ];
    for (ty, value, remedy) in cases {
        let (script, place) = (each(&format!("v: {ty}"), "", "r"), format!("t.csv:4: column `v`: {value:?}"));
        csv(format!("\"k\r\nk\",v\r\n\r\nx,{value}\r\n")).fails(&script, &[&place, remedy]);
    }
}

#[test]
fn a_short_or_long_row_is_wrong_even_if_its_columns_are_not_in_use() {
    csv("a,b\n1,2\n3\n").fails(&each("a: i64", "", "r"), &["t.csv:3: this row is too short", "try_load"]);
    csv("a,b\n1,2,x\n")
        .fails(&each("a: i64", "", "r"), &["t.csv:2: this row is too long", "\"x\"", "separator"]);
}

#[test]
fn bytes_that_are_not_utf_8() {
    let folder = csv(b"a,b\n1,caf\xe9\n");
    folder.fails(
        &each("", "", "r.b"),
        &["t.csv:2: column `b`: \"caf\u{fffd}\" is not valid UTF-8", "lossy: true"],
    );
    assert_eq!(folder.output(&each("", "lossy: true", "r.b")), "caf\u{fffd}\n");
    folder.fails(r#"fs.lines("@/t.csv").count()"#, &["t.csv:2:", "lossy: true"]);
    assert_eq!(folder.output(r#"print(fs.lines("@/t.csv", LineOptions { lossy: true }).count())"#), "2\n");

    csv(b"gr\xf6\xdfe,b\n1,2\n").fails(&each("", "", "r"), &["t.csv:1:", "not valid UTF-8"]);
    csv(b"\xff\xfea\0\n\0").fails(&each("a: str", "", "r"), &["it is UTF-16"]);
    assert_eq!(outcomes(&jsonl(b"{\"a\":1,\"b\":\"\xff\"}\n{\"a\":2,\"b\":\"\"}"), "t.jsonl"), "line 1, 2");
}

#[test]
fn a_broken_quote_costs_one_line() {
    let rows = |text: &str| outcomes(&csv(format!("a,b\n{text}")), "t.csv");
    assert_eq!(rows("1,\"open\n2,x\n3,y"), "line 2, 2, 3");
    assert_eq!(rows("1,\"open\n2,\"x\"\n3,y\n"), "line 2, 2, 3");
    assert_eq!(rows("1,\"x\"y\n2,\"two\nlines\"\n3,\"\"\"\n4,\"z\" \n5,\""), "line 2, 2, line 5, 4, line 7");
}

#[test]
fn a_bad_json_line_costs_one_line() {
    let lines = [
        r#"{"a":1,"b":"x"}"#,
        r#"{"a":2,"b":"#,
        r#"[{"a":3}]"#,
        r#"{"a":4,"b":"x"} {"a":4,"b":"x"}"#,
        r#"{"a":5,"a":5,"b":"x"}"#,
        r#"{"a":null,"b":"x"}"#,
        r#"{"a":7}"#,
        r#"{"a":8,"b":"\ud800"}"#,
        "9",
        &format!(r#"{{"a":10,"b":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000)),
    ];
    let folder = jsonl(lines.join("\n"));
    assert_eq!(
        outcomes(&folder, "t.jsonl"),
        "1, line 2, line 3, line 4, line 5, line 6, line 7, line 8, line 9, 10"
    );
    folder.fails(r#"load("@/t.jsonl").count()"#, &["t.jsonl:2:", "is not one JSON object", "try_load"]);
    Folder::with("t.json", "[\n{\"a\": 1}\n]")
        .fails(r#"load("@/t.json").count()"#, &["this is a JSON array"]);
}

#[test]
fn damaged_gzip_is_an_error_after_the_rows_before_it() {
    let packed = gzip(format!("a,b\n{}", "1,x\n".repeat(100_000)));
    for (cut, ending) in [(8, "cut short"), (packed.len() / 2, "cut short")] {
        let output =
            csv(&packed[..packed.len() - cut]).fails(&each("a: i64", "", "r.a"), &["`t.csv`", ending]);
        assert!(output.starts_with("1\n1\n"));
    }
    let mut altered = packed;
    *altered.iter_mut().nth_back(5).unwrap() ^= 1;
    csv(altered).fails(r#"fs.lines("@/t.csv").count()"#, &["cannot read `t.csv`", "checksum"]);
}

#[test]
fn an_error_far_into_a_large_file_keeps_its_line_and_its_turn() {
    let rows: String = (0..60_000)
        .map(|a| if a % 25_000 == 24_999 { "x,y\r\n".into() } else { format!("{a},\"\r\n\"\r\n") })
        .collect();
    let shown = outcomes(&csv(format!("a,b\r\n{rows}")), "t.csv");
    assert_eq!(shown.split(", ").count(), 60_000);
    assert!(shown.contains("24998, line 50000, 25000") && shown.contains("49998, line 99999, 50000"));
}

#[test]
fn limits_are_stated() {
    let long = "x".repeat((16 << 20) + 1);
    let folder = csv(format!("a,b\n1,x\n2,{long}\n3,x\n"));
    assert_eq!(outcomes(&folder, "t.csv"), "1, line 3");
    folder
        .fails(r#"fs.lines("@/t.csv").count()"#, &["t.csv:3: this line is longer than the limit of 16 MiB"]);

    let wide =
        |columns: usize| csv(format!("{}\n{}\n", vec!["a"; columns].join(","), vec!["1"; columns].join(",")));
    assert_eq!(wide(65_536).output(&each("a_65536: i64", "", "r.a_65536")), "1\n");
    wide(65_537).fails(&each("a: i64", "", "r"), &["t.csv:1:", "limit of 65536 columns"]);
    assert_eq!(wide(2_000).output(&each("", "", "r.a_2000")), "1\n");
    wide(2_001).fails(&each("", "", "r"), &["more than 2000 columns"]);
}

/// Whatever the bytes, no reader fails inside, and a row that comes out can be stored and read again.
#[test]
fn random_bytes_give_rows_or_errors() {
    let pieces: Vec<&[u8]> = b"a~b~,~,~;~\t~\"~\"~\n~\n~\r~ ~1~0~.~\xff~\xc3\xa9~{\"a\":~}~03/04/2026"
        .split(|&b| b == b'~')
        .collect();
    let (mut random, folder) = (fastrand::Rng::with_seed(7), csv(""));
    for number in 0..1_500 {
        let start: &[u8] = [&b""[..], b"a,b\n", b"a; b\n", b"{\"a\":1}\n"][number % 4];
        let body = (0..random.usize(..40)).flat_map(|_| pieces[random.usize(..pieces.len())]);
        let path = folder.path(&number.to_string());
        std::fs::write(&path, start.iter().chain(body).copied().collect::<Vec<u8>>()).unwrap();
        if let Ok(columns) = zyn_data::infer_columns(path.to_str().unwrap(), &[]) {
            assert!(!columns.is_empty());
        }
    }
    let ran = folder.run(
        r#"struct T { a: Option<str>, b: Option<f64> }
        let rows = (0..1500).flat_map(|n| try_load<T>(f"@/{n}")).filter_map(|row| row.ok()).collect()
        store(rows, "@/all.csv")
        print(rows.len() > 300, load<T>("@/all.csv").collect() == rows)"#,
    );
    assert_eq!((&*ran.failure, &*ran.output), ("", "true true\n"));
}
