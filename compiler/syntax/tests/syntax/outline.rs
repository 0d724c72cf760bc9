//! Functions that are skipped first and parsed later.

use zyn_source::FileId;
use zyn_syntax::{Names, parse_function, parse_outline};

use crate::parse_valid;

/// Each function of the outline must parse to what it is in the whole file.
#[track_caller]
fn check(text: &str, functions: usize) {
    let whole = parse_valid(text).ast;
    let (mut names, mut errors) = (Names::default(), Vec::new());
    let outline = parse_outline(FileId(0), text, &mut names, &mut errors);
    assert_eq!(
        (outline.functions.len(), outline.items.len() <= whole.items.len()),
        (functions, true),
        "{text}"
    );
    for skipped in &outline.functions {
        assert!(skipped.is_outline);
        let (ast, id) = parse_function(skipped.span, text, &mut names, &mut errors);
        let expected = whole.functions.iter().find(|it| it.name.span == skipped.name.span).unwrap();
        let shape = |it: &zyn_syntax::ast::Function| (it.span, it.params.len(), it.body.is_some());
        assert_eq!(shape(&ast[id]), shape(expected));
    }
    assert_eq!(errors, []);
}

#[test]
fn a_function_ends_where_the_parser_says() {
    check("@native(\"a\") pub def a(x: def(i64) -> i64) -> (i64, str) // }\ndef b() {}", 2);
    check("interface I { def a(self); def b(self) -> i64 }\nstruct S { f: def() }", 2);
    check(
        "impl S {\ndef a(\n  x: i64,\n)\n  -> i64\n{ def inner() {} }\ndef b<\nT>() {} def loop(self) {} }",
        3,
    );
}

#[test]
fn brackets_in_literals_and_comments_do_not_count() {
    let statements = [
        "'}'",
        "'\\''",
        "'\"'",
        "\"}\\\"\"",
        "r\"\\\"",
        "r#\"\"}\"#",
        "f\"{\"}\"} }}\"",
        "\"\"\"\n\"}\n\"\"\"",
        "'a: loop { break 'a }",
        "1 / 2 // }\"",
    ];
    for statement in statements {
        check(&format!("def a() {{\n{statement}\n}}\ndef b() {{}}"), 2);
    }
}
