//! What is reported, and at which line.

use crate::{assert_says, folder, sim};

/// A number that the compiler cannot know.
const INPUT: &str = "let n = logic.sensor(\"vault1\", \"@copper\") as i64\n";

/// Runs a program, whose first line sets `n`, and gives what it printed before it failed at `line`.
#[track_caller]
fn fails(program: &str, n: i64, line: u32, says: &str) -> String {
    let folder = folder(&[("a.zyn", &format!("{INPUT}{program}"))]);
    let (stdout, stderr) = sim(&folder, &format!("a.zyn --ticks 100000 --sensor vault1.copper={n}"), 1);
    assert_says(&stderr, &[says, &format!("a.zyn:{line}:")]);
    stdout
}

#[test]
fn an_index_out_of_range_in_each_placement() {
    for (storage, len) in [("", 10), ("", 100), ("", 150), ("internal", 10), ("external", 10)] {
        let program = format!(
            "allocate heap in (cell1 .. cell3)\n{storage} let mut xs: [i64; {len}]\n\
             for i in 0..xs.len() {{ xs[i] = i }}\nprint(\"before\")\nprint(xs[n])"
        );
        for index in [-1, len] {
            assert_eq!(fails(&program, index, 6, &format!("index {index} is out of range")), "before\n");
        }
    }
}

#[test]
fn a_stack_overflow() {
    let program = "allocate stack in cell1\ndef f(k: i64) -> i64 {\n    if k == 0 { 1 } else { (f(k - 1) * k + 1) % 7 }\n}\nprint(f(n))";
    fails(program, 500, 4, "stack overflow");
}

#[test]
fn a_read_of_unspecified_contents() {
    for heap in ["allocate heap in cell1", ""] {
        let program = format!("{heap}\nlet mut xs: [i64; 10]\nxs[n] = 1\nprint(xs[n])\nprint(xs[n + 1])");
        assert_eq!(fails(&program, 3, 6, "unspecified"), "1\n");
    }
}

#[test]
fn a_local_array_is_unspecified_again_in_each_call() {
    let program = "allocate heap in cell1\ndef f(w: i64, r: i64) -> i64 {\n    let mut xs: [i64; 10]\n    xs[w] = 5\n    xs[r]\n}\n\
        for i in n..2 * n { print(f(i, n)) }";
    assert_eq!(fails(program, 3, 6, "unspecified"), "5\n");
}

#[test]
fn arithmetic_that_a_processor_would_get_wrong() {
    fails("print(7 / n)", 0, 2, "division by zero");
    fails("print(n * n)", 100_000_000, 2, "2^53");
    for rounded in ["(1 << 53) + n", "-(1 << 53) - n", "(n + 2) * 3002399751580331", "(1 << 53) | n"] {
        fails(&format!("print({rounded})"), 1, 2, "2^53");
    }
    let exact = "print(n + 9007199254740991, n << 53, (n + 1) * (1 << 52))\nprint(7 / (n - 1))";
    fails(exact, 1, 3, "division by zero");
}

#[test]
fn a_panic_and_lost_text() {
    assert_eq!(
        fails("print(1)\nif n > 2 { panic(f\"{n} is too many\") }", 3, 3, "panic: 3 is too many"),
        "1\n"
    );
    fails("for i in 0..n {\n    print(i)\n}", 500, 3, "400 characters");
}

#[test]
fn a_panic_shows_quotes_characters_and_floats_as_the_vm_does() {
    fails(r#"if n > 0 { panic("say \"hi\"") }"#, 1, 2, r#"panic: say "hi""#);
    fails(r#"assert_eq(if n > 0 { "a" } else { "b" }, "b")"#, 1, 2, r#""a" != "b""#);
    fails("assert_eq(n as u8 as char, 'b')", 65, 2, "'A' != 'b'");
    fails("assert_eq(n as f64, 2.0)", 1, 2, "1.0 != 2.0");
}

#[test]
fn malformed_mlog_and_unknown_blocks() {
    let files = [
        ("a.mlog", "set x 1\r\nop plus x x 1\r\n"),
        ("b.mlog", "\n\nread x bnak1 0"),
        ("c.zyn", "print(1)\nlogic.flush(\"screen\")"),
    ];
    let folder = folder(&files);
    assert_says(&sim(&folder, "a.mlog", 2).1, &["error: unknown operator `plus`", "a.mlog:2:4"]);
    assert_says(&sim(&folder, "b.mlog", 2).1, &["error: unknown block `bnak1`", "b.mlog:3:8"]);
    assert_says(&sim(&folder, "c.zyn", 2).1, &["`screen`", "c.zyn:2:"]);
    assert_says(&sim(&folder, "d.mlog", 2).1, &["cannot read `d.mlog`"]);
}

#[test]
fn what_is_not_simulated_draws_a_warning() {
    let folder = folder(&[
        ("a.mlog", "set x 1.5e3\nsensor y vault1 @lead\nstop"),
        ("b.zyn", &format!("\n{INPUT}print(n)")),
    ]);
    assert_says(
        &sim(&folder, "a.mlog", 0).1,
        &["`1.5e3` as a variable", "a.mlog:1:7", "no scripted reading", "a.mlog:2:1"],
    );
    assert_says(
        &sim(&folder, "b.zyn", 0).1,
        &["warning: `vault1.@copper` has no scripted reading", "b.zyn:2:"],
    );
}

#[test]
fn programs_that_trample_each_other_draw_a_warning() {
    let program = |heap: &str, len: u32| {
        format!("allocate {heap} in cell1\nexternal let mut xs: [i64; {len}]\nxs[0] = 1")
    };
    let texts = [program("heap", 4), program("public heap", 4), program("public heap", 5)];
    let folder = folder(&[("own.zyn", &texts[0]), ("four.zyn", &texts[1]), ("five.zyn", &texts[2])]);
    for files in ["own.zyn own.zyn", "four.zyn five.zyn"] {
        assert_says(&sim(&folder, files, 0).1, &["warning: `xs` of", "overlap in `cell1`"]);
    }
    assert!(!sim(&folder, "four.zyn four.zyn", 0).1.contains("warning"));
}
