//! What a processor cannot do is refused at its line, with the reason.

use crate::Project;

/// The last line of `body` is the one at fault. It has an `n` that the compiler does not know.
#[track_caller]
fn refused(body: &str, flags: &str, reason: &str) {
    let source = format!("allocate heap in cell1\nexternal let mut n: i64\n{body} // here\nprint(n)");
    let message = Project::new(&source).refusal(flags);
    assert!(message.lines().next().unwrap().contains(reason), "{message}");
}

#[test]
fn what_needs_a_heap_of_objects() {
    refused("let mut m = [n: 2]; m[3] = 4; print(m.len())", "", "Map<i64, i64>");
    refused(
        "@reference struct Node { next: Option<Node> }\nlet mut l: Option<Node> = None\nfor _ in 0..n { l = Some(Node { next: l }) }; print(l.is_some())",
        "",
        "`Node`, which is kept by reference",
    );
    refused(
        "enum List { Nil, Cons(List) }\nlet mut l = List.Nil\nfor _ in 0..n { l = List.Cons(l) }; print(l == List.Nil)",
        "",
        "holds itself",
    );
    refused("def f(k: i64) -> i64 { [|x: i64| x + k, |x: i64| x * k][k](1) }; print(f(n))", "", "closure");
}

#[test]
fn arrays_of_unknown_length() {
    refused("let xs = [0; n]; print(xs[3])", "", "must be known at compile time");
    refused(
        "let mut xs = []\nfor i in 0..n { xs.push(i) }; print(xs[n])",
        "",
        "must be known at compile time",
    );
    refused("let rows = [[n], [n, 2]]; print(rows[n][n])", "", "one constant length");
    refused("external let mut xs: [i64; 4]\nxs = [n; 5]", "", "length cannot change");
}

#[test]
fn work_on_texts() {
    refused("let mut s = \"\"\nfor i in 0..n { s += f\"{i}\"; print(i) }\nprint(s)", "", "grows in a loop");
    refused("print(f\"{n}\" == \"1\")", "", "can only be printed");
    refused("print(f\"{n}\".len())", "", "inside a text");
    refused("print(f\"{n as f64:.2}\")", "", "width or precision");
    refused("let s = [\"\\\"\", \"a\", \"b\", \"c\"]; print(s[n])", "", "not keep or compare");
    refused("print(\"\\\"\")", "--game-build 146", "needs build 150");
    refused("external let mut name = \"a\"", "--game-build 150", "build 160");
}

#[test]
fn the_library_and_numbers_that_do_not_exist_there() {
    refused("print(fs.read(\"a\").is_ok())", "", "`fs.read`");
    refused("print(random.range(1, 6))", "", "`random` needs integers of 64 bits");
    refused("print((n as f64).cbrt())", "", "`f64.cbrt`");
    refused("print(n * 6364136223846793005)", "", "6364136223846793005");
    refused("print((n as f64) < f64.INFINITY)", "", "infinity");
}

#[test]
fn memory_that_is_missing() {
    refused(
        "def f(k: i64) -> i64 {\nif k < 2 { k } else { f(k - 1) + f(k - 2) } }; print(f(n))",
        "",
        "no stack",
    );
    refused("external let mut xs: [i64; 64]", "", "needs 64 slots, and 63 are free");
    assert!(Project::new("external let mut n: i64 // here\nn += 1").refusal("").contains("no heap"));
}

#[test]
fn raw_lines_that_the_game_would_misread() {
    let raw = |line: &str, reason| refused(&format!("logic.raw(f\"{line}\")"), "", reason);
    raw("sensr a b c", "no instruction `sensr`");
    raw("applystatus a b", "no instruction `applystatus`");
    raw("set a 1; set b 2", "second line");
    raw("set a 1\\nstop", "second line");
    raw("set a 1.5e3", "for a variable");
    raw("set a{n} 1", "between spaces");
    raw("jump 0 always", "`jump`");
    raw("set @counter {n}", "belongs to the compiler");
    raw(&format!("draw{}", " 0".repeat(16)), "17 tokens");
    refused("logic.flush(\"message1 x\")", "", "not a name");
    refused("logic.flush(if n > 0 { \"message1\" } else { \"message2\" })", "", "known at compile time");
}

#[test]
fn more_than_the_buffer_or_the_processor_holds() {
    refused(&format!("print(\"{}\")", "x".repeat(400)), "", "400 characters");
    Project::new(&format!("print(\"{}\")", "x".repeat(399))).agree("");
    let warnings =
        Project::new("for i in 0..300 { print(i) }").succeed("build --target mlog main.zyn").stderr;
    assert!(warnings.contains("warning: this loop may print more than the 400 characters"), "{warnings}");

    let writes = |count| {
        Project::new(&format!(
            "allocate public heap h in cell1\nexternal(h) let mut n: i64\n{}// here",
            "n = 1; ".repeat(count)
        ))
    };
    assert!(writes(7000).refusal("").contains("far more"));
    assert_eq!(writes(999).mlog("").lines().count(), 1000);
    assert!(writes(1000).refusal("").contains("this needs 1001"));
}
