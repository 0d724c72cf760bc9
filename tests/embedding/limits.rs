use std::sync::{Mutex, mpsc};
use std::thread;

use zyn::{Error, Instance, Limit, Zyn};

use crate::{assert_fails, call, instance, run};

/// Each takes nothing and never ends.
pub const ENDLESS: [&str; 7] = [
    "loop {}",
    "let mut s = \"\"; loop { s = f\"{s.len()}\" }",
    "let mut n = 0; loop { for i in 0..3 { while n % 7 != i { n = (n + 1) % 99 } } }",
    "print((0..).filter(|n| n < 0).count())",
    "print(tree(200))",
    "let f = [|n: i64| tree(n), |n| n]; print(f[os.args().len()](200))",
    "let mut s = 0; loop { s = match s { 0 => 1, 1 => 2, 2 => 3, 3 => 4, 4 => continue, _ => 0 } }",
];
pub const TREE: &str = "def tree(n: i64) -> i64 { if n == 0 { 0 } else { tree(n - 1) + tree(n - 1) } }";
const USABLE: &str = "pub def greet(name: str) { [f\"hi {name}\", \"!\".repeat(300)].len() }";

#[track_caller]
fn assert_stops_and_goes_on(script: &mut Instance, limit: Limit, message: &str) {
    let outcome = call::<(), ()>(script, "f", ());
    assert!(matches!(outcome, Err(Error::Limit(found, _)) if found == limit), "{outcome:?}");
    assert_fails(outcome, message);
    assert_eq!(call::<(String,), i64>(script, "greet", ("you",)), Ok(2));
}

#[test]
fn fuel_stops_every_endless_program() {
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(5000));
    for body in ENDLESS {
        let mut script = instance(&zyn, &format!("{TREE}\n{USABLE}\npub def f() {{ {body} }}"));
        for _ in 0..2 {
            assert_stops_and_goes_on(&mut script, Limit::Fuel, "out of fuel: the limit is 5000");
        }
    }
    assert_fails(
        run(&zyn, "def spin() -> i64 { loop {} }\nprint(comptime spin())"),
        "out of fuel: the limit is 5000",
    );
}

#[test]
fn each_call_has_all_the_fuel_and_burns_the_same() {
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(10_100));
    let mut script = instance(&zyn, "pub def sum(n: i64) { let mut s = 0; for i in 0..n { s += i * i }; s }");
    let mut left = |turns| call::<(i64,), i64>(&mut script, "sum", (turns,)).ok().and(script.fuel_left());
    let first = left(10_000).unwrap();
    assert!((90..=120).contains(&first), "{first}");
    assert_eq!([left(10_000), left(10_200), left(10_000)], [Some(first), None, Some(first)]);
}

#[test]
fn a_script_cannot_imitate_a_limit() {
    let mut script =
        instance(Zyn::new().set_fuel(Some(99)), "pub def f() { panic(\"out of fuel: the limit is 99\") }");
    assert!(matches!(call::<(), ()>(&mut script, "f", ()), Err(Error::Panic(_))));
}

#[test]
fn an_endless_destructor_is_stopped_too() {
    let text = "@reference struct R { n: i64 }\nimpl R { def drop(self) { loop {} } }
        pub def f() { let _r = R { n: 1 }; panic(\"first\") }";
    let mut script = instance(Zyn::new().set_fuel(Some(1000)), &format!("{text}\n{USABLE}"));
    assert_fails(call::<(), ()>(&mut script, "f", ()), "first");
    assert_eq!(call::<(String,), i64>(&mut script, "greet", ("you",)), Ok(2));
}

#[test]
fn another_thread_interrupts_a_call() {
    let (mut zyn, (sender, started)) = (Zyn::new(), mpsc::channel());
    zyn.register("started", move || sender.send(()).unwrap()).unwrap();
    let started = Mutex::new(started);
    for body in ENDLESS.into_iter().chain(["time.sleep(Duration.hours(1))"]) {
        let mut script = instance(&zyn, &format!("{TREE}\n{USABLE}\npub def f() {{ started(); {body} }}"));
        let handle = script.interrupt_handle();
        thread::scope(|scope| {
            scope.spawn(|| started.lock().unwrap().recv().map(|()| handle.interrupt()));
            assert_stops_and_goes_on(&mut script, Limit::Interrupt, "interrupted");
        });
    }
}

#[test]
fn an_early_interrupt_waits_for_the_next_call_unless_it_is_cleared() {
    let mut script = instance(&Zyn::new(), &format!("{USABLE}\npub def f() {{}}"));
    let handle = script.interrupt_handle();
    handle.interrupt();
    assert_stops_and_goes_on(&mut script, Limit::Interrupt, "interrupted");
    handle.interrupt();
    handle.clear();
    assert_eq!(call::<(), ()>(&mut script, "f", ()), Ok(()));
}

/// Each takes nothing, and wants more memory than there is.
pub const GREEDY: [&str; 8] = [
    "let mut xs = [0]; loop { xs.push(1) }",
    "let mut s = \"ab\"; loop { s += s }",
    "print(\"ab\".repeat(4_000_000_000 + os.args().len()).len())",
    "let mut m = [0: \"\"]; loop { m[m.len()] = f\"{m.len()}\" }",
    "let mut list = None; loop { list = Some(Node { next: list }) }",
    "let ring = Node { next: None }; ring.next = Some(ring); loop { ring.next = Some(Node { next: ring.next }) }",
    "print(deep(0))",
    "print(regex.replace_all(\".+\", \"a\".repeat(500_000), \"$0\".repeat(400_000)).len())",
];
pub const HOARDS: &str =
    "@reference struct Node { next: Option<Node> }\ndef deep(n: i64) -> i64 { deep(n + 1) + 1 }";

#[test]
fn memory_is_limited_and_free_again_afterwards() {
    let mut zyn = Zyn::new();
    zyn.set_max_memory(Some(2 << 20)).allow(zyn::Permission::Fs);
    for body in
        GREEDY.into_iter().chain(["print(fs.read(\"/dev/zero\"))", "loop { print(\"a\".repeat(999)) }"])
    {
        let mut script = instance(&zyn, &format!("{HOARDS}\n{USABLE}\npub def f() {{ {body} }}"));
        assert_stops_and_goes_on(&mut script, Limit::Memory, " is 2 MiB");
        assert!(script.memory_used() <= 2 << 20);
    }
    assert_fails(run(&zyn, "print((comptime [0; 9_000_000]).len())"), "the limit is 2 MiB");
    let churn = "for i in 0..100_000 { let n = Node { next: None }; n.next = Some(n) }; for i in 0..99 { print([i; 99_999][9]) }";
    assert!(run(&zyn, &format!("{HOARDS}\n{churn}")).is_ok());
}

#[test]
fn copies_for_the_host_count_against_the_limit() {
    let text = "pub def many() { [\"a\".repeat(100_000); 10_000] }\npub def size(text: str) { text.len() }";
    let mut script = instance(Zyn::new().set_max_memory(Some(1 << 20)), text);
    assert!(matches!(call::<(), Vec<String>>(&mut script, "many", ()), Err(Error::Limit(Limit::Memory, _))));
    assert_fails(call::<(String,), i64>(&mut script, "size", (&"a".repeat(2 << 20),)), "the limit is 1 MiB");
    assert_eq!(call::<(String,), i64>(&mut script, "size", ("abc",)), Ok(3));
}

#[test]
fn tasks_share_the_limits_and_the_closures() {
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(2_000_000)).set_max_memory(Some(8 << 20)).register("double", |n: i64| 2 * n).unwrap();
    let with_task = |zyn: &Zyn, body| {
        instance(zyn, &format!("{USABLE}\ndef job() {{ {body} }}\npub def f() {{ await async job() }}"))
    };
    assert_stops_and_goes_on(&mut with_task(&zyn, ENDLESS[0]), Limit::Fuel, "out of fuel");
    assert_stops_and_goes_on(&mut with_task(&zyn, GREEDY[1]), Limit::Memory, "the limit is 8 MiB");
    assert_stops_and_goes_on(
        &mut with_task(&zyn, "print(os.env(\"A\"))"),
        Limit::Permission(zyn::Permission::Env),
        "`env`",
    );
    assert_eq!(run(&zyn, "def job(n: i64) { double(n) }\nprint(await async job(4))"), Ok("8\n".into()));
    assert_stops_and_goes_on(
        &mut with_task(zyn.set_fuel(Some(200)), "let _next = async job()"),
        Limit::Fuel,
        "out of fuel",
    );

    let (mut zyn, (sender, started)) = (Zyn::new(), mpsc::channel());
    let mut script =
        with_task(zyn.register("started", move || sender.send(()).unwrap()).unwrap(), "started(); loop {}");
    let handle = script.interrupt_handle();
    thread::spawn(move || started.recv().map(|()| handle.interrupt()));
    assert_stops_and_goes_on(&mut script, Limit::Interrupt, "interrupted");
}
