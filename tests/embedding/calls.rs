use std::fmt::Debug;
use std::thread;

use zyn::{Error, Output, Script, ScriptValue, Zyn};

use crate::{assert_fails, call, instance};

/// Each value goes in and comes back, and the script prints what it saw.
#[track_caller]
fn round_trip<T: ScriptValue + Debug + PartialEq>(ty: &str, cases: &[(T, &str)]) {
    let text =
        format!("struct P {{ x: f64, tag: Option<str> }}\npub def echo(v: {ty}) -> {ty} {{ print([v]); v }}");
    let mut instance = instance(&Zyn::new(), &text);
    let echo = instance.function::<(T,), T>("echo").unwrap();
    for (value, shown) in cases {
        assert_eq!(echo.call(&mut instance, (value.lend(),)).as_ref(), Ok(value));
        assert_eq!(instance.output().take(), format!("[{shown}]\n"));
    }
}

#[test]
fn values_cross_both_ways() {
    let s = str::to_owned;
    round_trip("i64", &[(i64::MIN, "-9223372036854775808"), (7, "7")]);
    round_trip("(f64, u8, bool, char, ())", &[((-0.5, 255u8, true, 'é', ()), "(-0.5, 255, true, 'é', ())")]);
    round_trip("str", &[(s(""), r#""""#), (s("żółw"), r#""żółw""#)]);
    round_trip("Array<i64>", &[(vec![], "[]"), (vec![1i64, 2], "[1, 2]")]);
    round_trip("(Array<u8>, Array<bool>)", &[((vec![9u8], vec![true, false]), "([9], [true, false])")]);
    round_trip(
        "Array<(str, Array<char>)>",
        &[(vec![(s("a"), vec!['b']), (s("c"), vec![])], r#"[("a", ['b']), ("c", [])]"#)],
    );
    round_trip("Option<str>", &[(None, "None"), (Some(s("x")), r#"Some("x")"#)]);
    round_trip(
        "Option<Option<f64>>",
        &[(None, "None"), (Some(None), "Some(None)"), (Some(Some(1.5)), "Some(Some(1.5))")],
    );
    round_trip("Result<Array<f64>, str>", &[(Ok(vec![1.0]), "Ok([1.0])"), (Err(s("no")), r#"Err("no")"#)]);
    round_trip("Result<(), str>", &[(Ok(()), "Ok(())"), (Err(s("no")), r#"Err("no")"#)]);
    round_trip(
        "P",
        &[((1.0, Some(s("t"))), r#"P { x: 1.0, tag: Some("t") }"#), ((2.0, None), "P { x: 2.0, tag: None }")],
    );
}

#[test]
fn errors_of_the_library_come_back_as_text() {
    let mut instance =
        instance(&Zyn::new(), "pub def number(text: str) -> Result<i64, Error> { text.parse<i64>() }");
    let number = instance.function::<(String,), Result<i64, String>>("number").unwrap();
    assert_eq!(number.call(&mut instance, ("12",)), Ok(Ok(12)));
    assert_fails(number.call(&mut instance, ("twelve",)).unwrap(), "twelve");
}

#[test]
fn globals_last_between_calls_and_a_run_starts_afresh() {
    let text = "let mut seen = [0]\ndef main() -> i64 { print(\"main\"); 4 }\npub def note(n: i64) { seen.push(n); seen.sum() }";
    let mut instance = instance(&Zyn::new(), text);
    let note = instance.function::<(i64,), i64>("note").unwrap();
    assert_eq!([1, 2, 3].map(|n| note.call(&mut instance, (n,)).unwrap()), [1, 3, 6]);
    assert_eq!(instance.run(), Ok(4));
    assert_eq!(note.call(&mut instance, (5,)), Ok(5));
    assert_eq!(instance.output().take(), "main\nmain\n");
}

#[test]
fn calls_leak_nothing() {
    let text = "let mut kept = \"\"
        pub def keep(a: str, b: Array<str>, c: Option<str>) -> (Array<str>, Option<str>) {
            kept = a
            assert(b.len() > 1)
            (b, c)
        }";
    let mut instance = instance(&Zyn::new(), text);
    let keep = instance
        .function::<(String, Vec<String>, Option<String>), (Vec<String>, Option<String>)>("keep")
        .unwrap();
    let (text, mut used) = ("x".repeat(1000), Vec::new());
    for _ in 0..2 {
        for count in (0..200).map(|turn| 1 + turn % 2) {
            let outcome = keep.call(&mut instance, (&text, &vec![text.clone(); count], Some(&text)));
            assert_eq!(outcome.is_ok(), count > 1);
        }
        used.push(instance.memory_used());
    }
    assert_eq!(used[0], used[1]);
}

#[test]
fn a_handle_is_checked_when_it_is_made() {
    let text = "pub def add(a: i64, b: i64) { a + b }\ndef hidden() {}\npub def same<T>(v: T) { v }
        pub def bump(mut n: i64) { n += 1 }\npub def gaps(v: Array<Option<i64>>) {}";
    let (mut first, mut second) = (instance(&Zyn::new(), text), instance(&Zyn::new(), text));
    assert_eq!(first.functions().collect::<Vec<_>>(), [("add", "def(i64, i64) -> i64")]);
    assert_fails(
        call::<(i64, bool), i64>(&mut first, "add", (1, true)),
        "`add` is `def(i64, i64) -> i64`, not `def(i64, bool) -> i64`",
    );
    assert_fails(call::<(), ()>(&mut first, "hidden", ()), "exports no function `hidden`");
    let add = first.function::<(i64, i64), i64>("add").unwrap();
    assert_fails(add.call(&mut second, (1, 2)), "another instance");
}

#[test]
fn a_bundle_that_misstates_a_type_is_refused() {
    let zyn = Zyn::new();
    let script = zyn.compile_script("test.zyn", "pub def size(text: str) { text.len() }").unwrap();
    let mut module = zyn::bytecode::decode(&script.to_bundle()).unwrap();
    module.exports.iter_mut().for_each(|export| export.ty = "def(i64) -> i64".into());
    let mut instance =
        zyn.instantiate(&Script::from_bundle(&zyn::encode(&module)).unwrap(), Output::captured()).unwrap();
    assert!(matches!(call::<(i64,), i64>(&mut instance, "size", (8,)), Err(Error::Function(_))));
    assert_fails(Script::from_bundle(&script.to_bundle()[..30]), "truncated");
}

#[test]
fn failures_are_values() {
    let zyn = Zyn::new();
    assert_fails(zyn.compile_script("bad.zyn", "let x: i64 = \"a\""), "bad.zyn:1:14");
    assert!(zyn.compile_script("w.zyn", "def f() { let x = 1 }").unwrap().warnings().starts_with("warning"));
    let mut script = instance(&zyn, "pub def half(n: i64) {\n  100 / n\n}\npub def quit() { os.exit(3) }");
    let Err(Error::Panic(panic)) = call::<(i64,), i64>(&mut script, "half", (0,)) else { panic!() };
    assert_eq!(panic.to_string(), "panic: division by zero\n  at half (test.zyn:2:3)");
    assert_eq!(call::<(), ()>(&mut script, "quit", ()), Err(Error::Exit(3)));
    assert_eq!(call::<(i64,), i64>(&mut script, "half", (4,)), Ok(25));

    let mut broken = instance(&zyn, "pub def f() {}\nassert(os.args().len() > 0)");
    assert!(matches!(call::<(), ()>(&mut broken, "f", ()), Err(Error::Panic(_))));
    assert_eq!(call::<(), ()>(&mut broken, "f", ()), Err(Error::NotRunning));
}

#[test]
fn a_stop_leaves_globals_up_to_date_or_clearly_lost() {
    let text = "let mut total = 0\nlet mut slot = Some(\"a\".repeat(2))
        def spoil(mut s: Option<str>, n: i64) { s = Some(f\"{10 / n}\") }
        pub def count(n: i64) { for i in 0..9 { total += 60 / (n - i) } }
        pub def change(n: i64) { spoil(mut slot, n) }
        pub def sum() { total }\npub def peek() { slot }";
    let mut script = instance(&Zyn::new(), text);
    assert!(call::<(i64,), ()>(&mut script, "count", (3,)).is_err());
    assert_eq!(call::<(), i64>(&mut script, "sum", ()), Ok(110));
    assert_eq!(call::<(i64,), ()>(&mut script, "change", (2,)), Ok(()));
    assert_eq!(call::<(), Option<String>>(&mut script, "peek", ()), Ok(Some("5".into())));
    assert!(call::<(i64,), ()>(&mut script, "change", (0,)).is_err());
    assert_fails(
        call::<(), Option<String>>(&mut script, "peek", ()),
        "a call that was changing it was stopped",
    );
}

#[test]
fn destructors_run_after_a_panic_and_at_the_finish() {
    let text = "@reference struct Loud { name: str }\nimpl Loud { def drop(self) { print(self.name) } }
        let global = Loud { name: \"global\" }
        pub def fail() { let _local = Loud { name: \"local\" }; panic(\"no\") }";
    let mut script = instance(&Zyn::new(), text);
    assert_fails(call::<(), ()>(&mut script, "fail", ()), "panic: no");
    assert_eq!(script.output().take(), "local\n");
    assert_eq!((script.finish(), script.output().take()), (Ok(()), "global\n".into()));
    assert_eq!(call::<(), ()>(&mut script, "fail", ()), Err(Error::NotRunning));
}

#[test]
fn threads_share_an_engine_and_a_script_but_no_state() {
    let zyn = Zyn::new();
    let script = zyn
        .compile_script("test.zyn", "let mut total = 0\npub def add(n: i64) { total += n; total }")
        .unwrap();
    let total = |step: i64| {
        let own = Zyn::new();
        let mut instance = [&zyn, &own][step as usize % 2].instantiate(&script, Output::captured()).unwrap();
        (0..1000).map(|_| call::<(i64,), i64>(&mut instance, "add", (step,)).unwrap()).last()
    };
    let totals = thread::scope(|scope| {
        [1, 2, 3, 4].map(|step| scope.spawn(move || total(step))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(totals, [1000, 2000, 3000, 4000].map(Some));
}
