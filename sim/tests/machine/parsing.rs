use zyn_sim::{Program, Speed, number};

use crate::{check, run, world};

#[test]
fn numbers_are_read_as_the_game_reads_them() {
    for (token, value) in
        [("15e2", 1500.0), ("-.5", -0.5), ("5.", 5.0), ("2f", 2.0), ("-0xFF", -255.0), ("0b101", 5.0)]
    {
        assert_eq!(number(token), Some(value), "{token}");
    }
    assert_eq!(number("1.118"), Some(1.0 + 118.0 / 1000.0));
    assert_ne!(number("1.118"), Some(1.118));
    for token in
        ["1.5e3", "e5", "1e", "-", ".", "f", "0x", "1_000", "9223372036854775808", "inf", "NaN", "%fff"]
    {
        assert_eq!(number(token), None, "{token}");
    }
}

#[test]
fn what_only_looks_like_a_number_is_null_with_a_warning() {
    check(&[("set x 1.5e3", "null")]);
    assert_eq!(Program::parse("set x 1.5e3").unwrap().warnings()[0].span, 6..11);
}

#[test]
fn strings_comments_labels_and_line_ends() {
    let text = "\u{feff}# first\r\n\tjump over always # \"\r\nprint 1\rover:\n\nprint \"a #;b\";print \"\\\"\\u00e9\\\\\"\nprint \"\\\"";
    assert_eq!(run(text).output(), "a #;b\"é\\\\");
}

#[test]
fn malformed_text_is_an_error_at_its_place() {
    let labels: String = (0..=500).map(|n| format!("l{n}:\n")).collect();
    let cases = [
        ("sett x 1", "sett", "unknown instruction"),
        ("op plus x 1 2", "plus", "unknown operator"),
        ("jump 0 less a b", "less", "unknown condition"),
        ("jump there always", "there", "unknown label"),
        ("jump 2 always", "2", "no instruction 2"),
        ("op add x 1", "op add x 1", "operand is missing"),
        ("print \"open\nstop", "\"open", "no closing quote"),
        ("print \"a\"b", "b", "a space"),
        ("print\u{a0}1", "print\u{a0}1", "U+00A0"),
        ("a:\na:", "a:", "defined twice"),
        ("read x bnak1 0", "bnak1", "unknown block"),
        ("write 1 vault1 0", "vault1", "not a memory block"),
        ("printflush cell1", "cell1", "not a message block"),
        ("setrate 100", "setrate", "world processor"),
        ("draw 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16", "16", "16 tokens"),
        (&("noop\n".repeat(1000) + "stop"), "stop", "1000 instructions"),
        (&labels, "l500:", "500 labels"),
    ];
    for (text, place, title) in cases {
        let problem = Program::parse(text).unwrap_err();
        assert!(problem.title.contains(title), "{problem}");
        assert_eq!(&text[problem.span], place);
    }
}

#[test]
fn random_words_never_break_the_machine() {
    let words: Vec<&str> = "set op jump select read write getlink print printchar format printflush wait end stop sensor \
        control ucontrol ulocate radar packcolor add shl always equal enabled within 0 1 -1 1e300 x x x y @counter @this \
        @links @size cell1 cell1 message1 processor2 null \"x\" \"{0}é\" \" \\ # l: l"
        .split_whitespace()
        .collect();
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), Vec::new());
    for _ in 0..20_000 {
        let line: Vec<&str> = (0..rng.usize(1..9)).map(|_| words[rng.usize(..words.len())]).collect();
        accepted.extend(Program::parse(&line.join(" ")).is_ok().then(|| line.join(" ")));
    }
    accepted.retain(|line| line != "l:" && !line.starts_with("l: #"));
    assert!(accepted.len() > 1000);
    let mut steps = 0;
    for lines in accepted.chunks(8) {
        let mut world = world(&[&lines.join("\n")], Speed::Hyper);
        _ = world.run(Some(4));
        steps += world.processors()[0].steps();
    }
    assert!(steps > 1000);
}
