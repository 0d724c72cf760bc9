//! The wording of each diagnostic of the checker, and that one mistake gives one of them.
//!
//! A file in `cases/` holds programs between blank lines. They can import the modules of [`Modules`].

use std::io::{self, ErrorKind};

use zyn::{Memory, Options, Zyn};
use zyn_compiler::{Files, limits};

struct Modules;

impl Files for Modules {
    fn read(&self, name: &str) -> io::Result<String> {
        let text = match name {
            "util.zyn" => "pub def double(n: i64) -> i64 { 2 * n }\ndef secret() {}\npub let LIMIT = 3\n",
            "moved.zyn" => {
                "@reference pub struct Item { id: i64 }\npub let first = Item { id: 1 }\npub let all = [first]\n"
            }
            "circular.zyn" => "import test\n",
            "locked.zyn" => return Err(ErrorKind::PermissionDenied.into()),
            _ => return Err(ErrorKind::NotFound.into()),
        };
        Ok(text.to_owned())
    }
}

/// The number of a program's diagnostics, and their text.
fn diagnose(program: &str) -> (usize, String) {
    diagnose_under(Memory::Drop, program)
}

fn diagnose_under(memory: Memory, program: &str) -> (usize, String) {
    let (mut zyn, text) = (Zyn::new(), format!("{}\n", program.trim_end()));
    zyn.allow(zyn::Permissions::ALL);
    let (_, report) = zyn_compiler::compile(
        "test.zyn".into(),
        text,
        &Modules,
        &zyn,
        Options { memory, comptime_fuel: 1_000_000, advise: true, ..Options::default() },
    );
    (report.diagnostics.len(), report.render(false))
}

fn snapshot(name: &str, rendered: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, rendered)
    });
}

fn check(topic: &str, cases: &str, diagnose: impl Fn(&str) -> (usize, String)) {
    let (mut all, mut wrong) = (String::new(), String::new());
    for program in cases.split("\n\n") {
        let (count, rendered) = diagnose(program);
        if count != 1 {
            wrong += &format!("{program}\ngives {count} diagnostics\n{rendered}\n");
        }
        all += &rendered;
    }
    snapshot(topic, &all);
    assert!(wrong.is_empty(), "{wrong}");
}

macro_rules! topics {
    ($($topic:ident)*) => {$(
        #[test]
        fn $topic() {
            check(stringify!($topic), include_str!(concat!("cases/", stringify!($topic), ".txt")), diagnose);
        }
    )*};
}

topics!(names members mismatches operators calls changes control patterns placement declarations interfaces inference warnings modes tasks);

#[test]
fn owned() {
    let types = "@reference struct Job { id: i64 }\n@reference struct Desk { job: Option<Job> }";
    let diagnose = |program: &str| diagnose_under(Memory::Owned, &format!("{}\n{types}", program.trim_end()));
    check("owned", include_str!("cases/owned.txt"), diagnose);
}

#[test]
fn one_run_reports_every_mistake() {
    let (count, rendered) = diagnose(
        "struct Item { name: String, price: f64 }\n\
         def total(items: Array<Item>) -> f64 {\n    let sum = 0.0\n    \
         for item in items { sum += item.prise }\n    sum\n}\n\
         let count = 3 +* 4\nprint(totl([]), count)",
    );
    snapshot("several", &rendered);
    assert_eq!(count, 5);
}

#[test]
fn inferred_types_have_a_limit_on_depth() {
    let lets: String = (0..300).map(|n| format!("let x{} = [x{n}]\n", n + 1)).collect();
    let (count, rendered) = diagnose(&format!("let x0 = 1\n{lets}"));
    snapshot("too_deep", &rendered);
    assert_eq!(count, 1);
}

#[test]
fn inference_has_a_limit_on_rounds() {
    let chain = |length: usize| {
        let lets: String = (0..=length).map(|n| format!("let mut xs{n} = []\n")).collect();
        let links: String = (0..length).map(|n| format!("xs{n}.push(xs{}[0].abs())\n", n + 1)).collect();
        diagnose(&format!("{lets}{links}xs{length}.push(1)"))
    };
    assert_eq!(chain(limits::INFERENCE_ROUNDS - 1), (0, String::new()));
    snapshot("too_many_rounds", &chain(limits::INFERENCE_ROUNDS).1);
}

#[test]
fn coverage_has_a_limit_on_work() {
    // Seeded clauses of three tests each, too many to leave a value out and too tangled to prove that.
    const WIDTH: usize = 90;
    let mut random = fastrand::Rng::with_seed(1);
    let arm = |_| {
        let mut parts = ["_"; WIDTH];
        (0..3).for_each(|_| parts[random.usize(..WIDTH)] = if random.bool() { "true" } else { "false" });
        format!("({}) => 1\n", parts.join(", "))
    };
    let arms: String = (0..500).map(arm).collect();
    let (count, rendered) =
        diagnose(&format!("let bits = ({})\nmatch bits {{\n{arms}}}", "true, ".repeat(WIDTH)));
    snapshot("too_complex", &rendered);
    assert_eq!(count, 1);
}
