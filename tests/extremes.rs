//! Programs that are too large to keep as scripts: each must run, or be refused with its limit named.
//! A refusal must come within 1 GiB of memory.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

const ZYN: &str = env!("CARGO_BIN_EXE_zyn");

/// The status, the output, and the start of the errors.
type Outcome = (Option<i32>, String, String);

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn run(command: &mut Command, folder: &Path, source: &str) -> Outcome {
    fs::write(folder.join("large.zyn"), source).unwrap();
    let output = command.arg("large.zyn").current_dir(folder).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap().chars().take(2000).collect();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), errors)
}

#[track_caller]
fn prints(source: &str, expected: impl ToString) {
    let folder = tempfile::tempdir().unwrap();
    for level in ["-O0", "-O1"] {
        let outcome = run(Command::new(ZYN).args(["run", "--check-leaks", level]), folder.path(), source);
        assert_eq!(outcome, (Some(0), expected.to_string() + "\n", String::new()), "{level}");
    }
}

#[track_caller]
fn stops_in(folder: &Path, source: &str, expected: i32, reason: &str) {
    let mut capped = Command::new("sh");
    capped.args(["-c", "ulimit -d 1048576 && exec \"$0\" run --comptime-fuel 5000000 \"$1\"", ZYN]);
    let (status, _, errors) = run(&mut capped, folder, source);
    assert!(status == Some(expected) && errors.contains(reason), "{status:?}: {errors}");
}

#[track_caller]
fn is_refused(source: &str, reason: &str) {
    stops_in(tempfile::tempdir().unwrap().path(), source, 2, reason);
}

#[track_caller]
fn panics(source: &str, reason: &str) {
    stops_in(tempfile::tempdir().unwrap().path(), source, 1, reason);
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
    is_refused(&"[".repeat(10_000_000), "256");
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
fn a_function_that_computes_too_much() {
    let copies = repeated(70, |n| format!("let _copy{n} = rows[{n}]\n"));
    let source = format!("def f(rows: Array<({})>) {{\n{copies}}}\nf([])", "i64, ".repeat(16_000));
    is_refused(&source, "more than 1000000 slots");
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

#[test]
fn wide_patterns() {
    let names = repeated(3000, |n| format!("_a{n}, "));
    let arms = format!("[{names}last] | [0, {names}last] => last\n_ => 0");
    prints(&format!("{ZERO}print(match (zero..3001).collect() {{\n{arms} }})"), 3000);
    is_refused(&format!("let [{names}_a2999] = [1] else {{ panic(\"\") }}"), "`_a2999` is defined twice");
    let arms = repeated(2000, |n| format!("({n}, ..) => {n}\n"));
    let fields = "i64, ".repeat(16_000);
    is_refused(&format!("def f(t: ({fields})) -> i64 {{ match t {{\n{arms}}} }}"), "is missing");
}

#[test]
fn the_other_limits_of_the_checker() {
    let arrays = repeated(5000, |n| format!("let x{} = [x{n}]\n", n + 1));
    is_refused(&format!("let x0 = 1\n{arrays}"), "more than 256 levels");
    let lets = repeated(1001, |n| format!("let mut xs{n} = []\n"));
    let links = repeated(1000, |n| format!("xs{n}.push(xs{}[0].abs())\n", n + 1));
    is_refused(&format!("{lets}{links}xs1000.push(1)"), "16 passes");
    let pairs = repeated(60, |n| format!("type P{} = (P{n}, P{n})\n", n + 1));
    is_refused(&format!("type P0 = i64\n{pairs}let mut x: P60"), "limit of 4096 parts");
    is_refused("allocate heap in (bank1 .. bank4000000000)", "limit is 1000 blocks");
}

/// Of 12 pigeons in 11 holes, one has no hole or two share one. No short search shows that.
#[test]
fn a_match_that_is_too_hard_to_prove() {
    let arm = |test: &dyn Fn(usize, usize) -> bool, value: &str| {
        let fields = repeated(12 * 11, |n| if test(n / 11, n % 11) { value } else { "_" }.to_owned() + ", ");
        format!("({fields}) => 1\n")
    };
    let homeless = repeated(12, |pigeon| arm(&|p, _| p == pigeon, "false"));
    let pair = |hole, a, b| arm(&|p, h| h == hole && (p == a || p == b), "true");
    let shared = repeated(11, |hole| repeated(12, |a| repeated(a, |b| pair(hole, a, b))));
    is_refused(&format!("match ({}) {{\n{homeless}{shared}}}", "true, ".repeat(12 * 11)), "too complex");
}

#[test]
fn the_limits_of_compile_time() {
    is_refused("print(comptime { let mut n = 0; while n >= 0 { n = (n + 1) % 7 }; n })", "out of fuel");
    is_refused("print((comptime [true; 20_000_000])[os.args().len()])", "16777216 slots");
    is_refused("print((comptime [1; 10_000_000_000]).len())", "out of memory");
}

#[test]
fn the_limits_of_a_run() {
    panics(&format!("{ZERO}def f(n: i64) -> i64 {{ f(n + 1) + 1 }}\nprint(f(zero))"), "stack overflow");
    panics(&format!("{ZERO}print([1; zero + 200_000_000][zero])"), "out of memory");
    panics(&format!("{ZERO}print(\"a\".repeat(zero + 2_000_000_000))"), "out of memory");
    panics("print(f\"{1.5:.4000000000}\")", "limit of 10000");
    panics("json.parse<Json>(\"[\".repeat(1_000_000))?", "limit of 128 levels");
    let list = "enum L { N, C(L) }\nlet mut list = L.N\nfor _ in 0..100_000 { list = L.C(list) }";
    panics(&format!("{list}\nprint(json.to_str(list))"), "limit of 128 levels");
    panics("Regex.new(\"(\".repeat(300) + \")\".repeat(300))?", "(250)");
    panics("Regex.new(\"a{1000000000}\")?", "limit of 10 MiB");
    panics("Regex.new(r\"\\w\".repeat(1_000_000))?", "limit of 128 KiB");
}

#[test]
fn files_that_are_larger_than_memory_or_too_wide() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    File::create(folder.join("huge.zyn")).unwrap().set_len(4 << 30).unwrap();
    stops_in(folder, "import huge", 2, "at most 64 MiB");
    stops_in(folder, "print(fs.lines(\"huge.zyn\").count())", 1, "limit of 16 MiB");
    let count = |file| format!("struct Row {{ a: str }}\nprint(load<Row>(\"{file}\").count())");
    stops_in(folder, &count("huge.zyn"), 1, "limit of 16 MiB");
    fs::write(folder.join("wide.csv"), format!("{0}a\n{0}a\n", "a,".repeat(200_000))).unwrap();
    stops_in(folder, &count("wide.csv"), 1, "limit of 65536 columns");
    let header = repeated(3000, |n| format!("c{n},"));
    fs::write(folder.join("wide.csv"), format!("{header}a\n{}1\n", "1,".repeat(3000))).unwrap();
    stops_in(folder, "print(load(\"wide.csv\").count())", 2, "more than 2000 columns");
}
