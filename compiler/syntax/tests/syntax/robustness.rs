//! Input that is long, deep or damaged.

use zyn_source::limits::{DIAGNOSTICS_SHOWN, NESTING};

use crate::{parse, parse_valid};

#[test]
fn flat_chains_have_no_limit() {
    for link in [" + a", " ?? a", ".f()", "[0]", " as i64", " && a < b"] {
        parse_valid(&format!("a{}", link.repeat(100_000)));
    }
    parse_valid(&format!("if a {{}}{}", " else if a {}".repeat(100_000)));
}

#[test]
fn comparisons_that_look_like_types_are_scanned_once() {
    parse_valid(&format!("f({})", "a < b, ".repeat(100_000)));
}

#[test]
fn nesting_stops_at_the_limit_with_one_error() {
    let shapes = [
        ("", "(", "a", ")"),
        ("", "[", "a", "]"),
        ("", "{\n", "a", "}"),
        ("", "f(", "a", ")"),
        ("", "if a {", "a", "}"),
        ("", "match ", "a", " {}"),
        ("", "match a { _ => ", "a", "}"),
        ("", "P { x: ", "a", "}"),
        ("", "def f() {", "a", "}"),
        ("", "!", "a", ""),
        ("", "|x| ", "a", ""),
        ("", "return ", "a", ""),
        ("", "f\"{", "a", "}\""),
        ("type A = ", "A<", "a", ">"),
        ("type A = ", "def() -> ", "a", ""),
    ];
    for (start, open, middle, close) in shapes {
        let nest = |depth| format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
        parse_valid(&nest(NESTING as usize));
        for depth in [NESTING as usize + 1, 20_000] {
            let titles: Vec<_> = parse(&nest(depth)).errors.into_iter().map(|error| error.title).collect();
            assert_eq!(titles, ["this is nested too deeply"], "{open}");
        }
    }
}

#[test]
fn many_errors_on_a_long_line_print_briefly() {
    let rendered = parse(&format!("{}{}", " ".repeat(1_000_000), "let = 1; ".repeat(50_000))).rendered();
    assert_eq!(rendered.matches("error:").count(), DIAGNOSTICS_SHOWN);
    assert!(rendered.contains("test.zyn:1:1000005"), "{rendered}");
    assert!(rendered.len() < 100_000);
}

#[test]
fn damaged_text_always_gives_a_tree() {
    let tour = include_str!("tour.zyn");
    let splinters: Vec<_> =
        "( ) [ ] { } \" \"\"\" f\" r#\" ' \\ \n \r : :: < > | . .. , ; @ # /* - = é \u{a0} 0 ++ ? & \
        if else def fn var elif not case type from let mut in for match 'a: impl struct class try"
            .split(' ')
            .chain([" ", "\n    "])
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let mut text = tour.to_owned();
        for _ in 0..random.usize(1..12) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let length = [0, 0, 1, 4, 30, 2000][random.usize(..6)];
            let end = text.floor_char_boundary(start + random.usize(..=length));
            text.replace_range(
                start..end,
                if random.bool() { splinters[random.usize(..splinters.len())] } else { "" },
            );
        }
        let outcome = std::panic::catch_unwind(|| {
            let parsed = parse(&text);
            let exprs = parsed.ast.exprs.iter().map(|expr| expr.span);
            for span in exprs.chain(parsed.errors.iter().map(|error| error.primary.span)) {
                assert!(text.get(span.start as usize..span.end as usize).is_some(), "{span:?}");
            }
            assert_eq!(parsed.rendered().is_empty(), parsed.errors.is_empty());
        });
        assert!(outcome.is_ok(), "{text}");
    }
}
