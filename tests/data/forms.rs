//! Files as people and programs save them give what the clean file gives.

use crate::{Folder, csv, each, gzip, jsonl};

const CLEAN: &str =
    "Name,Unit Price,Count,Ok,Day\nAl Bo,80000000.00,3,true,2026-01-25\nCy,-0.5,-4,false,2026-02-03\n";
const FIELDS: &str = "name: str, unit_price: f64, count: i64, ok: bool, day: Date";
const SHOWN: &str = "(r.name, r.unit_price, r.count, r.ok, r.day)";
const ROWS: &str = "(\"Al Bo\", 80000000.0, 3, true, 2026-01-25)\n(\"Cy\", -0.5, -4, false, 2026-02-03)\n";

/// With the type inferred, and with it declared. Gives the note.
#[track_caller]
fn reads_as_clean(bytes: impl AsRef<[u8]>) -> String {
    let folder = csv(&bytes);
    let [inferred, declared] = ["", FIELDS].map(|fields| folder.run(&each(fields, "", SHOWN)));
    assert_eq!(
        (&*inferred.failure, &*inferred.output),
        ("", ROWS),
        "{:?}",
        bytes.as_ref().escape_ascii().to_string()
    );
    assert_eq!(inferred, declared);
    declared.notes
}

#[test]
fn marks_and_line_ends() {
    let forms = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}\"Name\"{}", &CLEAN[4..]),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
    ];
    forms.iter().for_each(|text| assert_eq!(reads_as_clean(text), ""));
}

#[test]
fn separators_and_decimal_commas() {
    for separator in [";", "\t", "|"] {
        let text = CLEAN.replace(',', separator);
        assert_eq!(reads_as_clean(&text) + &reads_as_clean(text.replace('.', ",")), "");
    }
}

#[test]
fn spaces_quotes_and_letter_case() {
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\""));
    let forms = [
        CLEAN
            .replace("Name,Unit Price", "  NAME ,unit-PRICE  ")
            .replace("true", "TRUE")
            .replace("false", "False"),
        CLEAN.replace(",3,", ",  3\u{a0},").replace("-0.5", " -0.5 "),
        CLEAN.replace(',', ", "),
        CLEAN.replace(',', "  | "),
        CLEAN.lines().map(quoted).collect(),
        CLEAN.lines().map(quoted).collect::<String>().replace(',', ", "),
        CLEAN.replace("Unit Price", "\"Unit\nPrice\""),
    ];
    forms.iter().for_each(|text| assert_eq!(reads_as_clean(text), ""));
}

#[test]
fn empty_rows_and_separators_at_the_ends_of_lines() {
    let forms = [
        format!("\n\n{}\n", CLEAN.replace('\n', "\n\n")),
        format!(",,,,\n{}", CLEAN.replace('\n', "\n,,,,\n  \n")),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("25\n", "25,,\n"),
    ];
    forms.iter().for_each(|text| assert_eq!(reads_as_clean(text), ""));
}

#[test]
fn dates_with_one_meaning() {
    for (first, second) in
        [("25/01/2026", "03/02/2026"), ("1/25/2026", "2/3/2026"), ("25.01.2026", "3.2.2026")]
    {
        reads_as_clean(CLEAN.replace("2026-01-25", first).replace("2026-02-03", second));
    }
    // A later row may settle it.
    let late = csv("day\n03/04/2026\n04/25/2026\n");
    assert_eq!(late.output(&each("", "", "r.day")), "2026-03-04\n2026-04-25\n");
}

#[test]
fn titles_are_passed_over_with_a_note() {
    for (title, line) in
        [("Sales\n", 2), ("Sales,,,,\nBy name,2026,,,\n,,,,\n", 4), ("Sales; name, day\n\n", 3)]
    {
        let note = reads_as_clean(format!("{title}{CLEAN}"));
        assert!(
            note.starts_with(&format!("note: t.csv: the header is line {line};")) && note.contains("Sales"),
            "{note}"
        );
    }
    reads_as_clean(format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")));
}

#[test]
fn gzip_is_known_by_its_content_and_may_have_several_members() {
    reads_as_clean(gzip(format!("\u{feff}{CLEAN}")));
    reads_as_clean([gzip(&CLEAN[..40]), gzip(&CLEAN[40..])].concat());
    let lines = Folder::with("log.gz", gzip("a\r\n\nb\rc"));
    assert_eq!(lines.output(r#"print(fs.lines("@/log.gz").collect())"#), "[\"a\", \"\", \"b\\rc\"]\n");
}

#[test]
fn json_lines_has_the_same_rows() {
    let text = "\u{feff}{\"Name\":\"Al Bo\",\"Unit Price\":8e7,\"Count\":3,\"Ok\":true,\"Day\":\"2026-01-25\"}\r\n\r\n\
                { \"day\": \"2026-02-03\", \"OK\": false, \"count\": -4, \"unit_price\": -0.5, \"n\\u0061me\": \"Cy\" }";
    for (name, fields) in [("t.jsonl", ""), ("t.ndjson.gz", FIELDS), ("t.log", ""), ("t", FIELDS)] {
        assert_eq!(Folder::with(name, text).output(&each(fields, "", SHOWN).replace("t.csv", name)), ROWS);
    }
}

#[test]
fn quoted_cells_keep_every_character() {
    let folder = csv("a,b\r\n\"x,\"\"y\"\"\r\nz\", 5\" nail \r\n\"\",\"\"\"\"\r\n");
    let expected = "(\"x,\\\"y\\\"\\r\\nz\", \" 5\\\" nail \")\n(\"\", \"\\\"\")\n";
    assert_eq!(folder.output(&each("a: str, b: str", "", "(r.a, r.b)")), expected);
    assert_eq!(
        csv("a\tb\n\"Hi\" she said\t\"\n").output(&each("", "quotes: false", "r.a, r.b")),
        "\"Hi\" she said \"\n"
    );
}

#[test]
fn names_are_made_plain_and_unique() {
    let folder = csv("  Unit Price (€),ID,id,id_2,,2024,in,Größe\n1,2,3,4,5,6,7,8\n");
    let names = r#"["unit_price", "id", "id_3", "id_2", "column_5", "2024", "in", "größe"]"#;
    assert_eq!(folder.output(r#"print(columns(load("@/t.csv")))"#).trim_end(), names);
    assert_eq!(folder.output(&each("", "", "r.id_3, r._2024, r.in, r.größe")), "3 6 7 8\n");
    assert_eq!(folder.output(&each("in_: i64, Id_2: i64", "", "r")), "T { in_: 7, Id_2: 4 }\n");
}

#[test]
fn fields_that_share_a_name_bind_by_their_spelling() {
    let read = each("m: i64, M: i64", "", "r.m, r.M");
    assert_eq!(csv("M,m\n2,1\n").output(&read), "1 2\n");
    assert_eq!(csv("m,m\n1,2\n").output(&read), "1 2\n");
    assert_eq!(jsonl("{\"M\":2,\"m\":1}\n").output(&read.replace(".csv", ".jsonl")), "1 2\n");
}

#[test]
fn columns_that_are_not_in_use_are_not_converted() {
    let folder = csv([&b"a,b,c\n"[..], &b"1,2,x\n".repeat(600), b"1,oops,\xff\n"].concat());
    assert_eq!(folder.output(&each("a: i64", "", "r.a")), "1\n".repeat(601));
    assert_eq!(folder.output(&each("", "", "r.a")), "1\n".repeat(601));
    assert_eq!(folder.output(r#"print(try_load("@/t.csv").filter(|row| row.is_err()).count())"#), "1\n");
}

#[test]
fn options_say_what_cannot_be_guessed() {
    let folder = csv("made by x\nb:a\n1.234,5:n/a\n");
    let options =
        r#"separator: ":", header_line: 2, decimal: ",", missing: ["n/a"], types: ["a": "Option<i64>"]"#;
    assert_eq!(folder.output(&each("", options, "r")), "Row { b: 1234.5, a: None }\n");
    for fields in ["", "x: i64, y: f64"] {
        csv("1;2,5\n")
            .fails(&each(fields, r#"names: ["x", "y"]"#, "r"), &["t.csv:1: the separator could be"]);
        assert_eq!(
            csv("3;4\n1;2,5\n").output(&each(fields, r#"names: ["x", "y"]"#, "r.x, r.y")),
            "3 4.0\n1 2.5\n"
        );
    }
}

#[test]
fn a_file_without_rows_is_an_empty_stream() {
    for text in ["", "\n", "a\n", "a"] {
        assert_eq!(csv(text).output(&each("a: i64", "", "r")), "");
    }
    csv("\n").fails(&each("", "", "r"), &["`t.csv` has no rows to infer a type from"]);
}
