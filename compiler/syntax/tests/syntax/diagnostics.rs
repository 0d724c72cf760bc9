//! The wording of each syntax error, and that one mistake gives one error.

use crate::parse;

/// Snapshots the error of each text, which must have exactly one.
fn check(group: &str, texts: &[&str]) {
    let parsed: Vec<_> = texts.iter().map(|text| parse(&format!("{text}\nprint(1)\n"))).collect();
    let wrong = texts.iter().zip(&parsed).filter(|(_, parsed)| parsed.errors.len() != 1);
    let wrong: Vec<_> = wrong.map(|(text, parsed)| format!("{text}\n{}", parsed.rendered())).collect();
    assert!(wrong.is_empty(), "not one error:\n{}", wrong.join("\n"));
    let rendered: String = parsed.iter().map(|parsed| parsed.rendered()).collect();
    insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(group, rendered) });
}

#[test]
fn foreign_words() {
    check(
        "foreign_words",
        &[
            "var x = 1",
            "const X = 1",
            "mut x = 1",
            "int x = 1",
            "x := 1",
            "x: i64 = 1",
            "fn f() {}",
            "pub func f() {}",
            "impl A { function f(self) {} }",
            "trait A {}",
            "use util",
            "class A {\n    x: i64\n    def f(self) {}\n}",
            "class A:\n    x = 1",
            "retrun 1",
            "if a {} elif b {} else {}",
            "if a {}\nelseif (b) {}",
            "elif a {}",
            "a and b",
            "a or b",
            "if not a == b {}",
            "a is None",
            "a in b",
            "a not in b",
            "switch a { _ => 1 }",
            "match a { case 1: 2 }",
            "match a { else => 2 }",
            "try { f() } catch e { g() }",
            "throw e",
            "do { f() } while a",
            "guard a else { return }",
            "print \"hi\"",
            "let f = lambda x: x",
            "let f = fn(x) { x }",
            "let f = def(x) { x }",
            "let p = new P()",
            "println!(\"hi\")",
            "outer: for a in b { break outer }",
        ],
    );
}

#[test]
fn foreign_symbols() {
    check(
        "foreign_symbols",
        &[
            "# one\n# two",
            "#[derive(Debug)]",
            "/* one\ntwo */",
            "-- one",
            "i++",
            "i--",
            "++i",
            "let a = b++ + 1",
            "a === b",
            "a !== b",
            "a ** b",
            "~a",
            "a ? b : c",
            "a->b",
            "a!",
            "Shape::Circle(1)",
            "a.parse::<i64>()",
            "f(&x)",
            "f(&mut x)",
            "0...9",
            "def f(x: &str) {}",
            "impl A { def f(&mut self) {} }",
            "def f(): i64 { 1 }",
            "if a:\n    f()\n    g()\nelse:\n    h()",
            "def f() -> i64:\n    return 1",
            "struct A:\n    x: i64",
            "while a do\n    f()\nend",
            "let m = {\"a\": 1,\n    \"b\": 2}",
            "let s = {1, 2}",
            "xs[1:2]",
            "[x for x in xs]",
            "f(a = 1)",
            "xs.map(x => x)",
            "for (let i = 0; i < 3; i++) { f() }",
        ],
    );
}

#[test]
fn literals() {
    check(
        "literals",
        &[
            "print('several chars')",
            "print(\"open)",
            "if a == \"open {\n    f()\n}",
            "\"\"\"open",
            "'a",
            "print(“a”)",
            "print(`a`)",
            "f'{a}'",
            r#""\q""#,
            r#""\u{d800}""#,
            r#""\xff""#,
            "\"\"\"\n a\n  \"\"\"",
            "\"\"\"\n  a\"\"\"",
            "print(f\"{a\")",
            "f\"a}\"",
            "f\"{}\"",
            "f\"{a b}\"",
            "f\"{g(a}\"",
            "f\"{a)}\"",
            r#"f"{m[\"k\"]}""#,
            "f\"{a:.2f}\"",
            "f\"{a:,}\"",
            "9223372036854775808",
            "1e999",
            "12px",
            "0b12",
            "let a = 1.",
            "let a = .5",
            "let $a = 1",
            "a\u{a0}+ b",
        ],
    );
}

#[test]
fn brackets() {
    check(
        "brackets",
        &[
            "f(1, 2",
            "f(1))",
            "let a = [1, 2)",
            "f([1, 2)",
            "if f(a {\n    g()\n}",
            "def f() {\n    if a {\n        g()\n    h()\n}",
            "def f() {\n    g()\n\ndef g() {\n}",
            "def f() {\n    g()\n    }\n    h()\n}",
            "if a\n    f()\n} else {\n    g()\n}",
            "def f()\n    g()\n}",
            "def f() {\n    if a g() }\n    h()\n}",
            "let a = [P { x: 1, b + c]",
            "impl A { def f(self) -> i64 1 } }",
            "if a return 1",
            "f(1 2)",
            "xs[1 2]",
        ],
    );
}

#[test]
fn statements() {
    check(
        "statements",
        &[
            "let a = 1 +;",
            "let a",
            "let a, b = 1, 2",
            "let loop = 1",
            "let = 1",
            "a b c",
            "a = b = c",
            "a < b < c",
            "let a = b\n    + c",
            "let a = b\n    -c",
            "let a = b\n- c",
            "interface A: B {}",
            "if a = 1 {}",
            "if {}",
            "if a == P { x: 1 } {}",
            "else {}",
            "for a, b in c {}",
            "for a of b {}",
            "if a && let B = c {}",
            "let a = mut b",
            "a.(b)",
            "a as [i64]",
            "[1: 2, 3]",
            "P { x = 1 }",
            "P { ..a, x: 1 }",
            "f(|a b)",
            "match a { 1 -> 2 }",
            "match a { 1, 2 => 3 }",
            "match a { 1 => 2 3 => 4 }",
            "match a { 1 || 2 => 3 }",
            "match a { .Red => 1 }",
            "match a { 0..n => 1 }",
            "let [.., a, ..] = b",
            "let (a, ..b) = c",
            "let &a = b",
        ],
    );
}

#[test]
fn declarations() {
    check(
        "declarations",
        &[
            "def f(a) {}",
            "def f(int a) {}",
            "def f(a: i64 = 1) {}",
            "def f {}",
            "def (a: i64) {}",
            "def if() {}",
            "def f() i64 { 1 }",
            "def f() pur {}",
            "def f<T>(a: T) where T: Ord {}",
            "def f(a: i64, self) {}",
            "impl A { def f(self: A) {} }",
            "impl A { x: i64 }",
            "struct A(i64)",
            "struct A { x }",
            "struct A { left i64 }",
            "struct A { x: i64 y: i64 }",
            "struct A { let x: i64 }",
            "struct A {\n    def f(self) {}\n}",
            "enum A { B { x: i64 } }",
            "enum A { B(x: i64) }",
            "enum A { B = 1 }",
            "enum A { case B }",
            "let a: [i64] = b",
            "let a: i64? = b",
            "let a: Array<i64 = b",
            "let a: dyn B = c",
            "let a: fn() = b",
            "import \"util\"",
            "from util import *",
            "def f() { import util }",
            "@a(1) def f() {}",
            "@a let b = 1",
            "pub 1",
        ],
    );
}

#[test]
fn several_mistakes_give_several_errors() {
    let text = "fn f(a: i64) {\n    var b = a + * 2\n    g(b\n    match b {\n        1 2\n        _ -> 'ab'\n    }\n}\n";
    let parsed = parse(text);
    let file = parsed.sources.file(Default::default());
    let lines: Vec<_> =
        parsed.errors.iter().map(|error| file.position(error.primary.span.start).line).collect();
    assert_eq!(lines, [1, 2, 2, 3, 5, 6, 6], "{}", parsed.rendered());
}
