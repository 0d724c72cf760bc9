use std::sync::{Arc, Mutex};

use zyn::{Error, Output, Script, Stop, Zyn};

use crate::{assert_fails, call, instance, run};

#[test]
fn closures_keep_state_and_take_and_give_every_kind_of_value() -> Result<(), Error> {
    let (mut zyn, log) = (Zyn::new(), Arc::new(Mutex::new(Vec::new())));
    let shared = log.clone();
    zyn.register("note", move |line: String| shared.lock().unwrap().push(line))?
        .register("answer", || 42i64)?
        .register("swap", |pair: (f64, String)| (pair.1, pair.0))?
        .register("longest", |words: Vec<String>| words.into_iter().max_by_key(String::len))?
        .register(
            "flip",
            |r: Result<(u8, Vec<char>), String>, o: Option<Option<String>>| -> Result<String, String> {
                r.map_or_else(|error| Ok(format!("{error} {o:?}")), |value| Err(format!("{value:?} {o:?}")))
            },
        )?;
    let text = r#"note("a"); note("b")
        print(answer(), swap((1.5, "x")), longest(["a", "ccc", "bb"]), longest([]), [1, 2].map(|n| n + answer()))
        print(flip(Err(Error("e")), Some(None)), flip(Ok((1, ['z'])), Some(Some("s"))).is_err(), flip(Err(Error("")), None))"#;
    let printed = "42 (\"x\", 1.5) Some(\"ccc\") None [43, 44]\nOk(\"e Some(None)\") true Ok(\" None\")\n";
    assert_eq!(run(&zyn, text), Ok(printed.into()));
    assert_eq!(*log.lock().unwrap(), ["a", "b"]);
    assert_fails(run(&zyn, "note(1)"), "str");
    assert_fails(run(&zyn, "answr()"), "answer");
    assert_fails(run(&zyn, "print(comptime answer())"), "comptime");
    Ok(())
}

#[test]
fn a_closure_can_stop_the_script_and_its_panic_does_no_more() -> Result<(), Error> {
    let mut zyn = Zyn::new();
    zyn.register("checked", |n: i64| if n < 0 { Err(Stop::panic("negative")) } else { Ok(n) })?;
    zyn.register("fragile", |n: i64| [1i64][n as usize])?;
    let mut script = instance(&zyn, "pub def f(n: i64) { fragile(checked(n)) }");
    assert_fails(call::<(i64,), i64>(&mut script, "f", (-1,)), "panic: negative\n  at f (test.zyn:1:");
    assert_fails(
        call::<(i64,), i64>(&mut script, "f", (1,)),
        "the host's `fragile` panicked: index out of bounds",
    );
    assert_eq!(call::<(i64,), i64>(&mut script, "f", (0,)), Ok(1));
    Ok(())
}

#[test]
fn a_name_must_be_free_and_a_type_must_cross() {
    let mut zyn = Zyn::new();
    zyn.register("once", || ()).unwrap();
    for name in ["once", "print", "panic", "fs", "Error", "None"] {
        assert_fails(zyn.register(name, || ()).map(drop), "in use");
    }
    for name in ["", "two words", "if", "9lives", "a() {} def b"] {
        assert_fails(zyn.register(name, || ()).map(drop), "not a name");
    }
    assert_fails(zyn.register("gaps", || vec![Some(1i64)]).map(drop), "cannot hold an `Option`");
}

#[test]
fn a_bundle_finds_its_closures_by_name_and_type() -> Result<(), Error> {
    let [mut maker, mut same, mut other] = [(); 3].map(|()| Zyn::new());
    maker.register("scale", |n: i64| n)?;
    same.register("unused", || ())?.register("scale", |n: i64| n * 10)?;
    other.register("scale", |text: String| text)?;
    let script =
        Script::from_bundle(&maker.compile_script("test.zyn", "pub def f() { scale(4) }")?.to_bundle())?;
    let load = |zyn: &Zyn| call::<(), i64>(&mut zyn.instantiate(&script, Output::captured())?, "f", ());
    assert_eq!(load(&same), Ok(40));
    assert_fails(load(&other), "`scale`, but not as the `def(str) -> str` that is registered");
    assert_fails(load(&Zyn::new()), "`scale`, which has not been registered");
    Ok(())
}
