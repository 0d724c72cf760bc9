//! Where the game's meaning differs from Zyn's, the code has Zyn's.

use crate::Project;

/// Gives the program an `n` and an `x` that are 0, which the compiler cannot know.
fn project(body: &str) -> Project {
    Project::new(&format!(
        "allocate heap in bank1; allocate stack in bank2\nexternal let mut n: i64\nlet x = n as f64\n{body}"
    ))
}

#[track_caller]
fn agree(body: &str) {
    project(body).agree("");
}

#[test]
fn division_truncates_and_a_remainder_takes_the_sign_of_the_dividend() {
    agree(
        "for a in [n - 7, n + 7, n - 8] { for b in [n + 2, n - 2] { print(a / b, a % b, a >> 1, a.rem_euclid(b)) } }",
    );
    agree(
        "let big = n + 9007199254740991\nprint(big / 2, -big / 3, big % 10, big.isqrt(), (-big).count_ones(), (n + 3).pow(20))",
    );
}

#[test]
fn floats_are_equal_only_if_they_are_the_same() {
    agree(
        "let (a, b) = (x + 1.0, x + 1.0000001)\nprint(a == b, a != b, a == a + 0.0, a < b)\nif a != b { print(\"differ\") }",
    );
}

#[test]
fn floats_print_and_round_as_in_zyn() {
    agree(
        "for v in [x + 2.0, x - 2.5, x + 0.49999999999999994] { print(v, v.round(), v as i64, v.floor(), v.signum()) }",
    );
}

#[test]
fn each_constant_is_the_nearest_number() {
    let mut rng = fastrand::Rng::with_seed(3);
    let chosen =
        [1.5e3, 0.1, 1.14, -0.5, 1e-7, 1e22, 1e23, 5e-324, f64::MAX, -2147483648.0, std::f64::consts::PI];
    let decimals: Vec<_> = (0..25).map(|_| f64::from(rng.i32(-99999..99999)) / 1000.0).collect();
    let any =
        std::iter::repeat_with(|| f64::from_bits(rng.u64(..))).filter(|number| number.is_finite()).take(25);
    let numbers: Vec<_> = chosen.into_iter().chain(decimals).chain(any).collect();
    let stores: String =
        numbers.iter().enumerate().map(|(at, number)| format!("xs[{at}] = {number:?}\n")).collect();
    let report = Project::new(&format!("allocate heap in cell1\nexternal let mut xs: [f64; 64]\n{stores}"))
        .simulate("");
    let stored = report["memory"]["cell1"].as_array().unwrap().iter().map(|number| number.as_f64().unwrap());
    assert_eq!(stored.take(numbers.len()).collect::<Vec<_>>(), numbers);
}

#[test]
fn text_stays_text() {
    agree(r#"print("say \"hi\"; end # no comment", "a\\nb", "two\nlines", "é\t{0}", "\"\nstop")"#);
    agree(r#"let s = if n == 0 { "a\"b" } else { "c" }; print(s, (n + 65) as u8 as char, (n, "x", 'y'))"#);
    let code = project(r#"print("one\"\nstop\n#")"#).mlog("");
    assert_eq!(code.lines().filter(|line| *line == "stop").count(), 1);
}

#[test]
fn texts_may_be_put_together_before_they_are_printed() {
    agree(
        r#"
        struct Point { x: i64, y: f64 }
        impl Show for Point { def show(self) -> str { f"({self.x}; {self.y})" } }
        def label(k: i64) -> str { if k > 0 { f"+{k}" } else { "none" } }
        let mut text = f"n is {n}"
        print("first")
        if n == 0 { text += f", and {x}" }
        print(text, Point { x: n, y: x }, label(n), label(n + 1), text)
        let names = ["ada", "bo", "cy", "di"]
        print(names[n + 1] == "bo", names, [n, 2, 3, 4], Some(names[n]))
        print((0..n + 4).map(|i| i * i).join("-"))
        "#,
    );
}

#[test]
fn arrays_are_values() {
    agree("let mut xs = [(5, n), (3, 1), (5, 2), (n, 3), (3, 4)]\nxs.sort_by(|pair| pair.0)\nprint(xs)");
    agree("print([n, 2].map(|k| k + 1), [n].map(|k| k - 1), [n, 2, 3].filter(|k| k > n))");
    agree(
        "let mut a = [n, 1, 2, 3, 4, 5, 6, 7, 8, 9]\nlet mut b = a\nb[n] = 50\n\
         for _ in 0..n + 3 { for i in 0..10 { b[i] = a[i] + a[9 - i] + i }; (a, b) = (b, a) }\nprint(a, b)",
    );
    agree(
        "let mut grid = [[n; 4]; 5]\nlet row = grid[n + 1]\ngrid[n + 1][n + 2] = 7\ngrid[n] = grid[n + 1]\ngrid[n].swap(0, 2)\nprint(row, grid)",
    );
    agree(
        "let xs = (0..12).map(|i| (i * 7 + n) % 5).collect()\nlet mut ys = xs[2..9]\nys.sort()\nys.push(n)\nprint(ys, xs.max(), ys.len())",
    );
}

#[test]
fn functions_may_be_generic_recursive_or_values() {
    agree(
        "def even(k: i64) -> bool { if k == 0 { true } else { odd(k - 1) } }\n\
         def odd(k: i64) -> bool { if k == 0 { false } else { even(k - 1) } }\n\
         def ack(a: i64, b: i64) -> i64 { if a == 0 { b + 1 } else if b == 0 { ack(a - 1, 1) } else { ack(a - 1, ack(a, b - 1)) } }\n\
         def larger<T: Ord>(a: T, b: T) -> T { if a > b { a } else { b } }\n\
         def twice(k: i64) -> i64 { k * 2 }\ndef less(k: i64) -> i64 { k - 1 }\n\
         let f = if n == 0 { twice } else { less }\n\
         print(even(n + 9), ack(n + 2, 3), larger((n, 2), (n, 3)), f(n + 4))",
    );
}

#[test]
fn a_match_with_many_arms_takes_the_right_one() {
    let arms: String = (0..12).map(|case| format!("{case} => {}, ", case * case + 1)).collect();
    agree(&format!("for i in n - 1..14 {{ print(match i {{ {arms}_ => 0 }}) }}"));
}

#[test]
fn the_end_flushes_only_what_is_left() {
    let flushes = |body: &str| project(body).mlog("").matches("printflush").count();
    assert_eq!(flushes("n += 1"), 0);
    assert_eq!(flushes("print(n)"), 1);
    assert_eq!(flushes("print(n)\nlogic.flush(\"message2\")"), 1);
    agree("print(1)\nlogic.flush(\"message1\")\nif n == 0 { print(2) }");
}

#[test]
fn the_simulator_finds_what_the_code_does_not_check() {
    let cases = [
        ("let mut xs = [0; 9]; xs[n + 9] = 1; print(xs[n])", "index"),
        ("let mut xs = [0; 3]; print(xs[n - 1])", "index"),
        ("let mut xs: [i64; 9]; xs[n] = 1; print(xs[n + 1])", "xs"),
        ("let mut xs: [i64; 9]; xs[0] = n; print(xs[1])", "xs"),
        ("def f(k: i64) -> i64 { 1 + f(k + 1) }; print(f(n))", "stack overflow"),
        ("print(7 / n)", "zero"),
        ("print((n + 4294967296) * 4294967296)", "2^53"),
        ("assert_eq(n, 1)", "0 != 1"),
    ];
    for (body, reason) in cases {
        let outcome = project(body).zyn("sim --ticks 1000 main.zyn");
        let is_reported = outcome.stderr.contains(reason) && outcome.stderr.contains("main.zyn:4:");
        assert!(outcome.status == 1 && is_reported, "{body}\n{}", outcome.stderr);
    }
}
