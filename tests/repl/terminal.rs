//! What a person at a terminal sees.

use tempfile::{TempDir, tempdir};

use crate::screen::{Screen, WIDTH};

const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
const UP: &str = "\x1b[A";

fn start() -> (TempDir, Screen) {
    let home = tempdir().unwrap();
    let screen = Screen::start(home.path());
    (home, screen)
}

#[test]
fn values_are_shown_with_their_types() {
    let (_home, mut screen) = start();
    assert_eq!(screen.ask("1 + 2"), "3 : i64");
    assert_eq!(screen.ask("_ * 2"), "6 : i64");
    assert_eq!(screen.ask(r#""a\n""#), r#""a\n" : str"#);
    assert_eq!(screen.ask(".len()"), "2 : i64");
    assert_eq!(screen.ask("let m = [1: Some('c')]"), "");
    assert_eq!(screen.ask("m"), "[1: Some('c')] : Map<i64, Option<char>>");
    assert_eq!(screen.ask("(1..).map(|n| n * n).take(3)"), "[1, 4, 9] : Stream<i64>");
    assert_eq!(screen.ask(r#"io.write("no line end")"#), "no line end");
    let huge = screen.ask("[7; 1000000]").replace(['\n', ' '], "");
    assert_eq!(huge, format!("[{}...999900more]:Array<i64>", "7,".repeat(100)));
    assert!(screen.ask(r#""ab".repeat(1000000)"#).replace('\n', "").ends_with("… : str"));
    assert_eq!(screen.press(CTRL_D).status(), Some(0));
}

#[test]
fn rows_are_a_table_that_fits_the_window() {
    let (home, mut screen) = start();
    screen.ask("struct Pet { name: str, age: i64, toys: Array<str> }");
    assert_eq!(
        screen.ask(r#"[Pet { name: "Rex", age: 12, toys: ["ball"] }]"#),
        "name  age  toys\n----  ---  --------\nRex    12  [\"ball\"]\n1 row : Array<Pet>"
    );
    let rows: String = (0..50).map(|n| format!("{n},{}\n", "long ".repeat(30))).collect();
    std::fs::write(home.path().join("notes.csv"), format!("id,note\n{rows}")).unwrap();
    screen.ask(r#"let notes = load("notes.csv")"#);
    let table = screen.ask("notes");
    assert_eq!((table.lines().count(), table.lines().last()), (23, Some("the first 20 rows : Stream<Row>")));
    let row = table.lines().nth(2).unwrap();
    assert!(
        row.starts_with(" 0  long") && row.ends_with('…') && row.chars().count() == WIDTH.into(),
        "{row}"
    );
    assert_eq!(screen.ask("notes.map(|row| row.id).sum()"), "1225 : i64");
}

#[test]
fn ctrl_c_stops_what_runs_or_is_typed_and_keeps_the_state() {
    let (_home, mut screen) = start();
    screen.ask("let mut xs = [1]; let LONG = Duration.millis(999999)");
    for endless in ["loop {}", "io.read_line()", "time.sleep(LONG)"] {
        screen.press(&format!("xs.push(2); print(6 * 7); {endless}\r")).wait_for("\n42");
        assert!(screen.press(CTRL_C).answer().ends_with("\ninterrupted"));
    }
    screen.press("xs.clear(); [\r").wait_for("[").press(CTRL_C).answer();
    assert_eq!(screen.ask("xs"), "[1, 2, 2, 2] : Array<i64>");
    screen.press("print(6 * 7); io.read_line()\r").wait_for("\n42");
    assert!(screen.press("typed\r").answer().ends_with("Some(\"typed\") : Option<str>"));
}

#[test]
fn tab_completes_names_fields_and_methods_by_type() {
    let (home, mut screen) = start();
    std::fs::write(home.path().join("helpers.zyn"), "").unwrap();
    screen.ask("struct Body { mass: f64, name: str }");
    screen.ask(r#"let planets = [Body { mass: 4, name: "io" }]"#);
    for (keys, line) in [
        ("plan\t", "planets"),
        ("planets[0].mas\t.sqr\t", "planets[0].mass.sqrt"),
        ("planets.map(|body| body.n\t.to_u\t", "planets.map(|body| body.name.to_upper"),
        ("print(f\"{planets[0].na\t", "print(f\"{planets[0].name"),
        ("os.ex\t", "os.exit"),
        (":tr\t plan\t", ":traits planets"),
        (":doc Array.binary_s\t", ":doc Array.binary_search"),
        (":load hel\t", ":load helpers.zyn"),
        ("fs.lines(\"hel\t", "fs.lines(\"helpers.zyn"),
    ] {
        assert_eq!(screen.press(keys).press(CTRL_C).answer(), format!(">>> {line}"));
    }
    let listing = screen.press("planets[0].\t\t").wait_for("to_str").text();
    assert!(listing.contains("mass") && !listing.contains("push"), "{listing}");
}

#[test]
fn an_open_entry_goes_on_and_is_indented() {
    let (_home, mut screen) = start();
    let typed = screen.press("def sign(n: i64) -> i64 {\rif n < 0 {\r-1\r} else { 1 }\r}\r").answer();
    let lines = [">>> def sign(n: i64) -> i64 {", "    if n < 0 {", "        -1", "    } else { 1 }", "}"];
    assert_eq!(typed, lines.join("\n    "));
    assert!(screen.press("sign(-5) *\r2\r").answer().ends_with("\n-2 : i64"));
}

#[test]
fn a_pasted_block_is_one_entry() {
    let (_home, mut screen) = start();
    let block = "let n = twice(2)\r\rdef twice(n: i64) -> i64 {\r\tn * 2\r}\r[n, 1]\r    .sum()\r";
    assert!(screen.press(&format!("\x1b[200~{block}\x1b[201~\r")).answer().ends_with("\n5 : i64"));
    // A terminal that does not mark a paste sends it as typed.
    screen.press("let a = [\r    1,\r]\rlet b = a[0] + 1\rb * 21\r").wait_for("42 : i64");
}

#[test]
fn history_outlasts_the_session() {
    let (home, mut screen) = start();
    screen.press("[20,\r22].sum()\r").answer();
    assert_eq!(screen.press("os.exit(3)\r").status(), Some(3));
    let mut screen = Screen::start(home.path());
    assert!(screen.press(UP).press(UP).press("\r").answer().ends_with("\n42 : i64"));
}

#[test]
fn tokens_have_colours() {
    let (_home, mut screen) = start();
    screen.ask(r#"let x = "let""#);
    let colour = |column| screen.terminal.screen().cell(1, column).unwrap().fgcolor();
    assert_eq!([4, 8, 14].map(colour), [vt100::Color::Idx(5), vt100::Color::Default, vt100::Color::Idx(2)]);
}
