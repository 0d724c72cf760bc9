//! Programs that are too large to keep as scripts: each must run, or be refused with its limit named.

use std::process::Command;

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn run(source: &str, level: &str) -> (Option<i32>, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.zyn");
    std::fs::write(&path, source).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_zyn"))
        .args(["run", "--check-leaks", level])
        .arg(path)
        .output()
        .unwrap();
    let errors = String::from_utf8(output.stderr).unwrap().chars().take(2000).collect();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), errors)
}

#[track_caller]
fn prints(source: &str, expected: impl ToString) {
    for level in ["-O0", "-O1"] {
        assert_eq!(run(source, level), (Some(0), expected.to_string() + "\n", String::new()), "{level}");
    }
}

#[track_caller]
fn is_refused(source: &str, reason: &str) {
    let (status, _, errors) = run(source, "-O1");
    assert!(status == Some(2) && errors.contains(reason), "{status:?}: {errors}");
}

/// Zero, but the optimiser cannot know that.
const ZERO: &str = "let zero = os.args().len()\n";

#[test]
fn thousands_of_live_locals() {
    let locals = repeated(3000, |n| format!("let n{n} = x + {n}\nlet s{n} = n{n}.to_str()\n"));
    let sum = repeated(3000, |n| format!(" + n{n} + s{n}.len()"));
    let expected: usize = (0..3000_usize).map(|n| n + n.to_string().len()).sum();
    prints(&format!("{ZERO}def f(x: i64) -> i64 {{\n{locals}0{sum} }}\nprint(f(zero))"), expected);
}

#[test]
fn thousands_of_variables_carried_round_a_loop() {
    let declare = repeated(1000, |n| format!("let mut v{n} = {n}\n"));
    let rotate = repeated(999, |n| format!("v{n} = v{}\n", n + 1));
    prints(
        &format!(
            "{ZERO}{declare}for _ in zero..3 {{ let first = v0\n{rotate}v999 = first }}\nprint(v0, v999)"
        ),
        "3 2",
    );
}

#[test]
fn thousands_of_constants() {
    let items = repeated(20_000, |n| format!("(\"s{n}\", {n}.5), "));
    prints(&format!("let xs = [{items}]\nprint(xs.len(), xs[19_999])"), "20000 (\"s19999\", 19999.5)");
}

#[test]
fn thousands_of_parameters_and_fields() {
    let (params, args) =
        (repeated(2000, |n| format!("a{n}: i64, ")), repeated(2000, |n| format!("zero + {n}, ")));
    let names = repeated(2000, |n| format!("a{n}, "));
    let source = format!(
        "{ZERO}struct S {{ {params} }}\ndef f({params}) -> S {{ S {{ {names} }} }}\nlet s = [f({args})]"
    );
    prints(&format!("{source}\nprint(s[zero].a1999, s[0] == s[zero])"), "1999 true");
}

#[test]
fn jumps_over_a_very_long_body() {
    let body = "total = (total + i) % 1000003\n".repeat(35_000);
    prints(
        &format!("{ZERO}let mut total = 0\nfor i in zero..3 {{ if i != 1 {{\n{body}}} }}\nprint(total)"),
        70_000,
    );
}

#[test]
fn long_flat_chains() {
    prints(&format!("{ZERO}print(zero{})", " + 1".repeat(30_000)), 30_000);
    prints(&format!("{ZERO}print(zero == 0{})", " && zero < 1".repeat(10_000)), true);
    prints(&format!("{ZERO}print(zero{})", ".max(1)".repeat(10_000)), 1);
    let noisy = "impl i64 { def noisy(self) -> i64 { if self < 0 { print(self) }; self + 1 } }";
    prints(&format!("{noisy}\nprint(0{})", ".noisy()".repeat(5000)), 5000);
    prints(&format!("{ZERO}print([zero]{}.sum())", ".map(|x| x + 1)".repeat(300)), 300);
    let tests = repeated(5000, |n| format!("if x == {n} {{ {} }} else ", 2 * n));
    prints(&format!("{ZERO}def f(x: i64) -> i64 {{ {tests}{{ 0 }} }}\nprint(f(zero + 4999))"), 9998);
    let arms = repeated(5000, |n| format!("{n} => \"{n}\"\n"));
    prints(&format!("{ZERO}print(match zero + 4321 {{\n{arms}_ => \"none\" }})"), 4321);
}

#[test]
fn a_long_chain_of_calls() {
    let functions = repeated(5000, |n| format!("def f{n}(x: i64) -> i64 {{ f{}(x) + 1 }}\n", n + 1));
    prints(&format!("{ZERO}{functions}def f5000(x: i64) -> i64 {{ x }}\nprint(f0(zero))"), 5000);
}

#[test]
fn calls_that_double_do_not_inline_without_end() {
    let functions = repeated(60, |n| {
        format!("def f{n}(x: i64) -> i64 {{ if x > 0 {{ f{0}(x) + f{0}(x - 1) }} else {{ 7 }} }}\n", n + 1)
    });
    prints(&format!("{ZERO}{functions}def f60(x: i64) -> i64 {{ x }}\nprint(f0(zero))"), 7);
}

#[test]
fn nesting_works_up_to_its_limit() {
    let nested = |depth: usize, open: &str, core: &str, close: &str| {
        format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
    };
    prints(&format!("print({})", nested(250, "(", "1", ")")), 1);
    prints(&nested(120, "for _ in 0..1 { ", "print(1)", " }"), 1);
    prints(&format!("print({}{})", nested(100, "[", "1", "]"), "[0]".repeat(100)), 1);
    prints(&format!("print({}{})", nested(60, "(|| ", "1", ")"), "()".repeat(60)), 1);
    for (open, close) in
        [("(", ")"), ("[", "]"), ("{ ", " }"), ("-", ""), ("|| ", ""), ("if true { ", " }"), ("Some(", ")")]
    {
        is_refused(&format!("let x = {}", nested(100_000, open, "1", close)), "256");
    }
    is_refused(&format!("let x: {} = []", nested(100_000, "Array<", "i64", ">")), "256");
}

#[test]
fn generics_that_grow_without_end() {
    is_refused("def f<T>(x: T, n: i64) { if n > 0 { f([x], n - 1) } }\nf(1, 3)", "without end");
    is_refused("def f<T>(x: T) { f([x]); f(Some(x)) }\nf(1)", "without end");
    is_refused("def f<T>(x: T) { f((x, x)) }\nf(1)", "too large");
    is_refused("enum Nest<T> { Flat(T), Deep(Nest<Array<T>>) }\nprint(Nest.Flat(1))", "without end");
    is_refused(
        "struct Nest<T> { more: Array<Nest<Array<T>>> }\nlet n: Nest<i64> = Nest { more: [] }\nprint(n.more.len())",
        "without end",
    );
}

#[test]
fn types_that_double_in_size() {
    let pairs = repeated(60, |n| format!("let p{} = (p{n}, p{n})\n", n + 1));
    is_refused(&format!("let p0 = 1\n{pairs}print(p60 == p60)"), "too large");
    let empties = repeated(60, |n| format!("let p{} = (p{n}, p{n})\n", n + 1));
    prints(&format!("let p0 = ()\n{empties}print([p60].len())"), 1);
}

#[test]
fn millions_of_nodes_are_compared_and_freed() {
    let list = "enum List { Nil, Cons(i64, List) }\nlet mut list = List.Nil\nfor i in 0..1_000_000 { list = List.Cons(i, list) }";
    prints(
        &format!(
            "{list}\nlet other = List.Cons(0, list)\nprint(list == list, list < other, list.to_str().len())"
        ),
        "true false 13888893",
    );
}
