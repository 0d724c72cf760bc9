//! Tasks where a script test cannot look: threads, limits, sessions and bytecode that the compiler never makes.

use std::process::Command;
use std::sync::atomic::Ordering;

use zyn::{Ending, Options, Output, VerifiedModule, Zyn};
use zyn_bytecode::ObjectKind;

fn compile(zyn: &Zyn, text: &str) -> VerifiedModule {
    let (module, report) = zyn.compile("test.zyn".into(), text.into(), Options::default());
    module.unwrap_or_else(|_| panic!("{}", report.render(false)))
}

/// What it prints, and then the message of its panic.
fn run(zyn: &Zyn, module: &VerifiedModule) -> String {
    let mut vm = zyn.load(module, Vec::new(), Output::captured()).unwrap();
    let panics = vm.run().panics;
    assert_eq!(vm.count_leaks(), 0);
    vm.output().take() + panics.first().map_or("", |panic| &panic.message)
}

fn run_text(zyn: &Zyn, text: &str) -> String {
    run(zyn, &compile(zyn, text))
}

fn command(code: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zyn"));
    let output = command.args(["-e", code]).env("RAYON_NUM_THREADS", "3").output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn no_thread_starts_before_the_first_task() {
    let code = "def threads() -> i64 { fs.list(\"/proc/self/task\").unwrap().len() }
        Shared.new(1).update(|n| n + 1)
        print(threads(), await async threads())";
    assert_eq!(command(code), "1 4\n");
}

#[test]
fn lines_are_neither_torn_nor_lost() {
    let output = command(
        "def chatter(word: str) { for n in 0..3000 { print(word.repeat(9), n) } }
        for word in [\"a\", \"b\", \"c\"] { let _task = async chatter(word) }
        chatter(\"d\")",
    );
    for word in ["a", "b", "c", "d"] {
        let expected = (0..3000).map(|n| format!("{} {n}", word.repeat(9)));
        assert!(output.lines().filter(|line| line.starts_with(word)).eq(expected), "{word}");
    }
    assert_eq!(output.lines().count(), 12_000);
}

#[test]
fn tasks_cannot_wait_for_each_other_without_end() {
    let output = run_text(&Zyn::new(), "def again() -> i64 { await async again() }\nprint(again())");
    assert_eq!(output, "more than 4000 tasks are waiting for each other");
}

#[test]
fn tasks_have_the_permissions_of_the_program() {
    let output = run_text(&Zyn::new(), "print(await async fs.read(\"Cargo.toml\"))");
    assert!(output.starts_with("permission denied"), "{output}");
}

#[test]
fn tasks_burn_the_same_fuel() {
    let mut zyn = Zyn::new();
    zyn.set_fuel(Some(100_000));
    let program = |tasks: u32| {
        format!(
            "def work(n: i64) -> i64 {{ range(0, n).fold(0, |sum, i| sum ^ i) }}
            print(range(0, {tasks}).map(|_| await async work(10_000)).count())"
        )
    };
    assert_eq!(run_text(&zyn, &program(2)), "2\n");
    assert_eq!(run_text(&zyn, &program(50)), "out of fuel: the limit is 100000");
    assert_eq!(
        run_text(&zyn, "def spin() { loop {} }\nlet _task = async spin()"),
        "out of fuel: the limit is 100000"
    );
}

#[test]
fn tasks_and_what_crosses_count_towards_the_limit_on_memory() {
    let mut zyn = Zyn::new();
    zyn.set_max_memory(Some(16 << 20));
    let nested = |depth: u32| {
        format!(
            "def hog(depth: i64) -> i64 {{
                let block = [depth; 400_000]
                let below = if depth > 1 {{ await async hog(depth - 1) }} else {{ 0 }}
                below + block[depth]
            }}
            for _ in 0..5 {{ io.write(f\"{{await async hog({depth})}} \") }}"
        )
    };
    let refusal = "out of memory: the limit is 16 MiB";
    assert_eq!(run_text(&zyn, &nested(2)), "3 3 3 3 3 ");
    assert_eq!(run_text(&zyn, &nested(8)), refusal);
    let hoard = "let block = [0; 100_000]\nprint(range(0, 100).map(|_| Shared.new(block)).collect().len())";
    assert_eq!(run_text(&zyn, hoard), refusal);
}

#[test]
fn bytecode_cannot_send_what_has_an_identity() {
    let start = "enum List { End, Link(i64, List) }
        def head(list: List) -> i64 { match list { End => 0, Link(n, _) => n } }
        def make(n: i64) -> List { List.Link(n, List.End) }
        let list = make(os.args().len() + 7)
        def first() -> i64 { head(list) }\n";
    let zyn = Zyn::new();
    for way in [
        "await async head(list)",
        "await async first()",
        "head(await async make(7 + os.args().len()))",
        "head(Shared.new(list).get())",
    ] {
        let module = compile(&zyn, &format!("{start}print({way})"));
        assert_eq!(run(&zyn, &module), "7\n");
        let mut forged = module.into_module();
        forged
            .types
            .iter_mut()
            .filter(|ty| ty.name == "List#1")
            .for_each(|ty| ty.kind = ObjectKind::Instance);
        let output = run(&zyn, &zyn_bytecode::verify(forged).unwrap());
        assert!(output.ends_with("cannot cross to another thread"), "{way}: {output}");
    }
}

#[test]
fn a_session_keeps_its_tasks_between_entries() {
    let zyn = Zyn::new();
    let mut session = zyn.session(Options::default(), Output::captured());
    let mut enter = |text: &str| match session.enter("<entry>", text).ending {
        Ending::Done(_) => session.replace_output(Output::captured()).take(),
        Ending::Panicked(panics) => panics[0].message.clone(),
        other => format!("{other:?}"),
    };
    enter("let words = [\"a\", \"b\"]; let total = Shared.new(0)");
    enter("def word(at: i64) -> str { total.update(|n| n + 1); words[at] }");
    assert_eq!(enter("let (good, bad) = (async word(1), async word(2))"), "");
    assert_eq!(enter("print(await good, total.get())"), "b 2\n");
    assert_eq!(enter("await bad"), "index 2 is out of range for length 2");
    assert_eq!(enter("total.update(|_| panic(\"stop\"))"), "stop");
    assert_eq!(enter("print(await async word(0), total.get())"), "a 3\n");
    enter("let mut squares = (0..).par_map(|n| n * n); squares.next();");
    assert_eq!(enter("print(squares.take(100).sum())"), "338350\n");
    enter("def later<T>(value: T) -> Task<str> { async value.to_str() }; @reference struct Cell {}");
    assert_eq!(enter("later(Cell {})"), "Rejected");
    assert_eq!(session.count_leaks(), 0);
}

#[test]
fn an_interrupt_ends_an_entry_that_waits_for_a_task() {
    let zyn = Zyn::new();
    let mut session = zyn.session(Options::default(), Output::captured());
    session.enter("<entry>", "let turns = Shared.new(0); def spin() { turns.update(|n| n + 1); loop {} }");
    let interrupt = session.interrupt();
    let ending = std::thread::scope(|scope| {
        let (done, is_done) = std::sync::mpsc::channel::<()>();
        scope.spawn(move || {
            while is_done.recv_timeout(std::time::Duration::from_millis(100))
                == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            {
                interrupt.store(true, Ordering::Relaxed);
            }
        });
        let ending = session.enter("<entry>", "await async spin()").ending;
        drop(done);
        ending
    });
    assert!(matches!(ending, Ending::Interrupted), "{ending:?}");
    assert!(matches!(session.enter("<entry>", "await async turns.get()").ending, Ending::Done(_)));
}
