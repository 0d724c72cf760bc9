//! The style, and that formatting keeps a program's meaning and comments.

use std::fs;

use zyn_editor::{Refusal, format};

/// The syntax tree without positions, and the comments. `None` for a syntax error.
fn meaning(text: &str) -> Option<(String, Vec<String>)> {
    let (mut sources, mut errors, mut names) =
        (zyn_source::Sources::default(), Vec::new(), Default::default());
    let file = sources.add(String::new(), text.to_owned().into(), false);
    let text = &sources.file(file).text;
    let ast = zyn_syntax::parse(file, text, &mut names, &mut errors);
    let tree = format!("{ast:?}");
    let tree = tree.split("Span { file").map(|part| part.split_once('}').map_or(part, |it| it.1));
    let comments = ast
        .comments
        .iter()
        .map(|it| text[it.span.start as usize..it.span.end as usize].trim_end().to_owned());
    errors.is_empty().then(|| (tree.collect(), comments.collect()))
}

/// Gives the result, unless the text has a syntax error.
#[track_caller]
fn format_twice(name: &str, text: &str) -> Option<String> {
    let before = meaning(text);
    let once = match format(name, text) {
        Err(Refusal::Syntax(..)) if before.is_none() => return None,
        result => result.unwrap_or_else(|refusal| panic!("{name}: {refusal:?}\n{text}")),
    };
    assert!(meaning(&once) == before, "{name} changed its meaning:\n{once}");
    let twice = format(name, &once).unwrap();
    assert!(twice == once, "{name} changed again, from\n{once}\nto\n{twice}");
    Some(once)
}

fn scripts() -> impl Iterator<Item = (String, String)> {
    let root = walkdir::WalkDir::new(env!("CARGO_MANIFEST_DIR")).sort_by_file_name().into_iter();
    let entries = root.filter_entry(|entry| {
        entry.depth() != 1 || !matches!(entry.file_name().to_str(), Some("target" | ".git"))
    });
    let paths = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension() == Some("zyn".as_ref()));
    paths.filter_map(|path| Some((path.display().to_string(), fs::read_to_string(path).ok()?)))
}

#[test]
fn every_script_keeps_its_meaning_and_settles() {
    assert!(scripts().filter_map(|(name, text)| format_twice(&name, &text)).count() > 500);
}

#[test]
fn comments_and_line_ends_may_stand_anywhere() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for (name, text) in scripts().filter(|(name, _)| name.ends_with("tour.zyn") || name.contains("examples"))
    {
        let places: Vec<usize> =
            text.match_indices([' ', '(', ')', '.', ',', '[', ']', '\n']).map(|it| it.0).collect();
        for _ in 0..if name.ends_with("tour.zyn") { 300 } else { 20 } {
            let mut text = text.clone();
            let addition =
                random.choice([" // note\n", "\n// note\n", "\n", "\n\n", "\n\n// a\n\n// b\n"]).unwrap();
            text.insert_str(random.choice(&places).unwrap() + random.usize(0..2), addition);
            accepted += usize::from(format_twice(&name, &text).is_some());
        }
    }
    assert!(accepted > 200, "{accepted}");
}

#[test]
fn the_style() {
    let text = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/editor/untidy.zyn")).unwrap();
    insta::assert_snapshot!(format_twice("untidy.zyn", &text).unwrap());
}

#[test]
fn the_ends_of_lines_and_files() {
    let cases = [
        ("", ""),
        ("\n\n", ""),
        ("// only  ", "// only\n"),
        ("\u{feff}\n\nf( )", "f()\n"),
        ("#!/bin/zyn\nf()\n\n\n", "#!/bin/zyn\nf()\n"),
        ("if a {\r\nb // c\r\n}", "if a {\r\n    b // c\r\n}\r\n"),
        ("a\rb\r", "a\nb\n"),
    ];
    for (text, expected) in cases {
        assert_eq!(format_twice("case", text).unwrap(), expected);
    }
}

/// A layout by trial would not finish the nested ones, and a recursion would overflow on the long ones.
#[test]
fn long_chains_and_deep_nesting() {
    let long = |first: &str, link: &str| format!("{first}{}", link.repeat(5000));
    let nested = |open: &str, close: &str| format!("{}x{}", open.repeat(60), close.repeat(60));
    let texts = [
        long("a", " + b * c"),
        long("a", " ?? b"),
        long("a", ".f(1).g"),
        long("a", " as i64"),
        long("f", "(1)[2]?"),
        long("if a {}", " else if b { c }"),
        nested("items.map(1).filter(|x| ", ")"),
        nested("f(a, |x| { ", " })"),
        nested("f([P { x: ", " }])"),
    ];
    for text in texts {
        assert!(format_twice(&text[..20], &text).is_some(), "{}", &text[..20]);
    }
}
