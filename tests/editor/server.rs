//! `zyn lsp`, over its standard input and output. A `$` in a text is the cursor.

use serde_json::{Value, json};

use crate::client::{Client, range};

const SHAPES: &str = "\
/// A place.
pub struct Point { x: i64, y: i64 }
impl Point {
    def origin() -> Point { Point { x: 0, y: 0 } }
    /// Its distance along the axes.
    def far(self) -> i64 { self.x + self.y }
}
pub enum Shape { Dot(Point), Empty }
def hidden() {}
pub def twice(n: i64) { n * 2 }
";

fn client() -> Client {
    Client::new(&[("geo/shapes.zyn", SHAPES)])
}

fn hover(client: &mut Client, text: &str) -> String {
    client.ask("hover", "main.zyn", text, json!({}))["contents"]["value"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn labels(client: &mut Client, text: &str) -> Vec<String> {
    let items = client.ask("completion", "main.zyn", text, json!({}));
    items.as_array().into_iter().flatten().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_life_of_a_server() {
    let mut client = client();
    assert_eq!(client.request("textDocument/unknown", json!({}))["error"]["code"], -32601);
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    client.notify("textDocument/didOpen", json!({}));
    assert_eq!(client.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    assert_eq!(client.request("textDocument/hover", json!({}))["error"]["code"], -32600);
    assert_eq!(client.exit(), Some(0));
    assert_eq!(Client::new(&[]).exit(), Some(1));
}

#[test]
fn diagnostics_follow_the_typing() {
    let mut client = client();
    let cases: [(&str, &[&str]); 4] = [
        ("print(\"é😀\", nope)", &["0:13-0:17 unknown name"]),
        ("print(\"é😀\")", &[]),
        ("def f() pure { print(1) }", &["0:15-0:23 `f`"]),
        ("print(comptime { let mut n = 0; while true { n = 1 }; n })", &[]),
    ];
    for (text, expected) in cases {
        client.edit("main.zyn", text);
        let found = client.diagnostics("main.zyn");
        let agree =
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b));
        assert!(agree, "{text}: {found:?}");
    }
}

#[test]
fn an_unsaved_buffer_hides_its_file() {
    let mut client = Client::new(&[("util.zyn", "pub def old() {}"), ("broken.zyn", "let x: i64 = true")]);
    client.edit("main.zyn", "import util\nutil.new()");
    assert_eq!(client.diagnostics("main.zyn"), ["1:5-1:8 the module `util` has no `new`"]);
    client.edit("util.zyn", "pub def new() {}");
    while !client.diagnostics("main.zyn").is_empty() {}
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri("util.zyn") } }));
    while client.diagnostics("main.zyn").is_empty() {}
    client.edit("main.zyn", "import broken");
    assert_eq!(client.diagnostics("broken.zyn").len(), 1);
    client.edit("main.zyn", "");
    while !client.diagnostics("broken.zyn").is_empty() {}
}

#[test]
fn hover_shows_type_traits_and_mode() {
    let mut client = client();
    let texts = [
        "import geo.shapes\nprint(\"😀\", shapes.tw$ice(2))",
        "from geo.shapes import Point\ndef f(p: Point) -> i64 { p.f$ar() }",
        "from geo.shapes import Point\ndef f(p: Po$int) {}",
        "from geo.shapes import Point\ndef f(p: Point) -> i64 { p.$y }",
        "let é$ = [1.5].len()",
        "def f<T>(xs: Array<T>) { for x$ in xs {} }",
        "let n = (1..).m$ap(|x| x * 2).first()",
        "let a = os.args()\nprint(a$)",
        "print(1 $+ 2.0)",
        "let mut m = [\"a\": 1]\nm.ent$ry(\"b\", 0) += 1",
        "let xs = [1]\nxs.s$um()\nlet broken = (",
        "print(1) // com$ment",
    ];
    let shown = texts.map(|text| format!("{text}\n--\n{}\n", hover(&mut client, text)));
    insta::assert_snapshot!(shown.join("\n======\n"));
}

#[test]
fn hover_has_the_text_that_the_repl_shows() {
    let zyn = zyn::Zyn::new();
    let mut program = zyn_check::check("a.zyn".into(), String::new(), &zyn::Disk, &zyn, &[]);
    let description = zyn_compiler::Description::of_path(&mut program, "Array.map")[0].to_string();
    let shown = hover(&mut client(), "print([1].m$ap(|x| x))").replace("```zyn\n", "").replace("\n```", "");
    assert!(shown.starts_with(&description) && description.contains("Traits: pure"), "{shown}");
}

#[test]
fn definitions_are_found_across_modules() {
    let mut client = client();
    let cases = [
        ("let é = \"😀\"; let b = 1; print(é, $b)", "main.zyn", "0:18-0:19"),
        ("def f(a: i64) { let a = a; print(a$) }", "main.zyn", "0:20-0:21"),
        ("import geo.shapes as s\ns.Point.origin().f$ar()", "geo/shapes.zyn", "5:8-5:11"),
        ("import geo.shapes as s\n$s.twice(1)", "geo/shapes.zyn", "0:0-0:0"),
        ("from geo.shapes import Point\nlet p = Point { x: 1, y$: 2 }", "geo/shapes.zyn", "1:27-1:28"),
        (
            "from geo.shapes import Shape\nmatch Shape.Empty { D$ot(_) => 1, _ => 2 }",
            "geo/shapes.zyn",
            "7:17-7:20",
        ),
    ];
    for (text, file, expected) in cases {
        let found = client.ask("definition", "main.zyn", text, json!({}));
        assert_eq!((&found["uri"], &*range(&found["range"])), (&json!(client.uri(file)), expected), "{text}");
    }
    let found = client.ask("definition", "main.zyn", "[1].fo$ld(0, |a, b| a + b)", json!({}));
    let copy =
        std::fs::read_to_string(found["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    let line = copy.lines().nth(found["range"]["start"]["line"].as_u64().unwrap() as usize).unwrap();
    assert!(line.contains("def fold"), "{line}");
}

#[test]
fn completion_works_on_half_typed_code() {
    let mut client = client();
    let start = "import geo.shapes\nfrom geo.shapes import Point, Shape\nlet p = Point.origin()\n";
    // The text, some names that are offered, and some that are not.
    let cases = [
        ("p.$", "x y far to_str", "origin print let"),
        ("p.$\nlet q = 1", "x far", "q"),
        ("print(\"é😀\", p.f$", "far", "print"),
        ("print(r#\"\"[\\\"#, p.$", "far", "print"),
        ("print(f\"é {p.$", "far", "print"),
        ("print(f\"{p.$} é\")", "far", "print"),
        ("def f(é: str) {\n    if é.$\n}", "len trim", "far"),
        ("def f() {\n    for c in [p].map(|q| q.$\n}", "far", "map"),
        (
            "def f() { let near = 1; { let gone = 2 }; n$ }\nlet later = 1",
            "near later p os print let await",
            "gone",
        ),
        ("let a = $\nlet later = 1", "p Point", "later"),
        ("[1.5].$", "sum map len", "flatten new derived_show"),
        ("[\"a\"].$", "join", "sum"),
        ("[\"a\"]\n    .first()\n    .$", "unwrap", "join"),
        ("(1, p).$", "0 1", "x"),
        ("def f<T: Ord>(t: T) { t.$ }", "cmp max", "len"),
        ("shapes.$", "Point twice", "hidden p"),
        ("os.$", "args", "print"),
        ("Point.$", "origin", "x"),
        ("Shape.$", "Dot Empty", "x"),
        ("let q = Point { x: 1, $ }", "y", "far print"),
        ("match Shape.Empty {\n    $\n}", "Dot Empty", "print"),
        ("def f(a: $", "Point i64", "p print"),
        ("from geo.shapes import $", "twice", "hidden"),
        ("// p.$", "", "x print"),
        ("print(\"p.$\")", "", "x print"),
        ("let f = 1.$", "", "abs"),
    ];
    let mut faults = Vec::new();
    for (text, present, absent) in cases {
        let labels = labels(&mut client, &format!("{start}{text}"));
        let has = |name: &&str| labels.iter().any(|label| label == name);
        let wrong = present.split_whitespace().filter(|name| !has(name)).chain(absent.split(' ').filter(has));
        faults.extend(wrong.map(|name| format!("{text}: {name}")));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn the_signature_of_an_unfinished_call() {
    let mut client = client();
    for (text, parameter) in
        [("[1].fold($", "start: S"), ("print([1].fold((1, \",\"), |a, b| $))", "f: def(S, T) -> S")]
    {
        let help = client.ask("signatureHelp", "main.zyn", text, json!({}));
        let active = help["activeParameter"].as_u64().unwrap() as usize;
        assert_eq!(help["signatures"][0]["parameters"][active]["label"], parameter, "{text}");
    }
}

#[test]
fn references_and_renaming_reach_closed_files() {
    let main = "from geo.shapes import Point\nlet x = 1\nprint(\"😀\", Point { x, y: 2 }.x)";
    let mut client = Client::new(&[("geo/shapes.zyn", SHAPES), ("main.zyn", main)]);
    let at_field = SHAPES.replace("{ x: i64", "{ $x: i64");
    let found = client.ask(
        "references",
        "geo/shapes.zyn",
        &at_field,
        json!({ "context": { "includeDeclaration": false } }),
    );
    let places: Vec<String> = found.as_array().unwrap().iter().map(|it| range(&it["range"])).collect();
    assert_eq!(places, ["3:36-3:37", "5:32-5:33", "2:20-2:21", "2:30-2:31"]);
    let edit = client.ask("rename", "geo/shapes.zyn", &at_field, json!({ "newName": "across" }));
    let texts: Vec<&Value> =
        edit["changes"][client.uri("main.zyn")].as_array().unwrap().iter().map(|it| &it["newText"]).collect();
    assert_eq!(texts, ["across: x", "across"]);
    let refusals = [
        ("def f(a: i64) { let $b = 1; print(a + b) }", "a", "`a` would hide"),
        ("let $a = 1", "let", "after renaming"),
        ("let $a = 1", "b c", "`b c` is not a name"),
        ("print([1].l$en())", "size", "only a"),
    ];
    for (text, name, reason) in refusals {
        let answer = client.ask("rename", "other.zyn", text, json!({ "newName": name }));
        assert!(answer.as_str().is_some_and(|it| it.starts_with(reason)), "{text}: {answer}");
    }
}

#[test]
fn formatting_and_the_outline() {
    let mut client = client();
    let options = json!({ "options": { "tabSize": 2, "insertSpaces": false } });
    let edits = client.ask("formatting", "main.zyn", "$f( )\nprint( \"😀\" )", options.clone());
    assert_eq!(
        (&*range(&edits[0]["range"]), &edits[0]["newText"]),
        ("0:0-1:13", &json!("f()\nprint(\"😀\")\n"))
    );
    assert_eq!(client.ask("formatting", "main.zyn", "$f( ", options), Value::Null);
    let outline = client.ask("documentSymbol", "main.zyn", &format!("${SHAPES}"), json!({}));
    let names: Vec<&Value> = outline.as_array().unwrap().iter().map(|symbol| &symbol["name"]).collect();
    assert_eq!(names, ["Point", "impl Point", "Shape", "hidden", "twice"]);
    assert_eq!(outline[1]["children"][1]["name"], "far");
}

#[test]
fn every_request_is_answered_while_a_program_is_typed() {
    let (mut client, mut random) = (client(), fastrand::Rng::with_seed(1));
    let rounds = std::env::var("ZYN_SEEDS").map_or(12, |count| count.parse().unwrap());
    for text in [
        include_str!("../../examples/derivative.zyn"),
        include_str!("../../compiler/syntax/tests/syntax/tour.zyn"),
    ] {
        let text = text.replace('$', "");
        for _ in 0..rounds {
            let cursor = text.floor_char_boundary(random.usize(..text.len()));
            let rest = text.floor_char_boundary(cursor + random.choice([0, 0, 5, 40, text.len()]).unwrap());
            let text = format!("{}${}", &text[..cursor], &text[rest..]);
            for method in
                ["hover", "definition", "completion", "signatureHelp", "references", "documentSymbol"]
            {
                let params = json!({ "context": { "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false } });
                assert!(!client.ask(method, "main.zyn", &text, params).is_string(), "{method}: {text}");
            }
        }
    }
}
