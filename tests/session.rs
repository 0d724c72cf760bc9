//! Entries that build on one another, through the API that the REPL uses.

use std::sync::atomic::Ordering;

use zyn::{Ending, Options, Output, Session, VALUE, Zyn};

/// What the entry prints, followed by its value or by how it failed.
fn answer(session: &mut Session, text: &str) -> String {
    let entered = session.enter("<entry>", text);
    let failure = match entered.ending {
        Ending::Done(None) => String::new(),
        Ending::Done(Some(value)) => {
            session.enter("<show>", &format!("if type_of({VALUE}) != \"()\" {{ print({VALUE}) }};"));
            session.release(&value);
            String::new()
        }
        Ending::Rejected => format!("error: {}", entered.diagnostics[0].title),
        Ending::Panicked(panics) => format!("panic: {}", panics[0].message),
        other => format!("{other:?}"),
    };
    (session.replace_output(Output::captured()).take() + &failure).trim_end().replace('\n', "|")
}

/// Each line is an entry, with `==> answer` after it if it gives any. A last line `END` ends the session.
#[track_caller]
fn converse(script: &str) {
    for optimize in [true, false] {
        let zyn = Zyn::new();
        let mut session = zyn.session(Options { optimize, ..Options::default() }, Output::captured());
        for line in script.lines().map(str::trim) {
            let (text, expected) = line.rsplit_once(" ==> ").unwrap_or((line, ""));
            if text == "END" {
                session.finish();
            }
            assert_eq!(answer(&mut session, text.trim_start_matches("END")), expected, "{text}");
        }
        assert_eq!(session.count_leaks(), 0);
    }
}

#[test]
fn entries_share_their_names_and_values() {
    converse(
        r#"let mut xs = [1, 2]
        def total() -> i64 { xs.sum() }
        xs.push(3)
        total() ==> 6
        xs.pop() ==> Some(3)
        xs.pop();
        let (a, b) = ("a", 1.5); a + "b" ==> ab
        for x in xs { print(x, b) } ==> 1 1.5
        def main() { print("never") }
        None ==> None
        [] ==> []
        comptime (b * 2.0) ==> 3.0
        os.exit(4) ==> Exited(4)"#,
    );
}

#[test]
fn redefinition_shadows_and_old_values_stay_valid() {
    converse(
        r#"struct P { x: i64 }
        def make() -> P { P { x: 1 } }
        def twice() -> i64 { make().x * 2 }
        let old = make()
        struct P { name: str }
        def make() -> P { P { name: "new" } }
        (old, make(), twice()) ==> (P { x: 1 }, P { name: "new" }, 2)
        let n = 1
        let read = || n
        let n = "text"
        (read(), n) ==> (1, "text")
        def n() -> bool { true }
        n() ==> true"#,
    );
}

#[test]
fn old_closures_and_new_code_see_each_other() {
    converse(
        r#"let mut log: Array<str> = []
        let mut hooks = [|| log.push("old")]
        def run() { let before = log; for hook in hooks { hook() }; print(before, log) }
        hooks.push(|| { log = ["new"] }); run() ==> [] ["new"]
        def naturals() -> Stream<i64> { for n in 0.. { yield n } }
        let mut s = naturals()
        s.next() ==> Some(0)
        def evens(xs: Array<i64>) -> Array<i64> { xs.filter(|x| x % 2 == 0) }
        evens(s).take(2).collect() ==> [2, 4]"#,
    );
}

#[test]
fn methods_can_be_added_and_replaced() {
    converse(
        r#"interface Area { def area(self) -> i64; def name(self) -> str { "shape" } }
        struct Square { side: i64 }
        impl Area for Square { def area(self) -> i64 { 0 } }
        let shapes: Array<Area> = [Square { side: 3 }]
        (shapes[0].area(), shapes[0].name(), shapes) ==> (0, "shape", [Square { side: 3 }])
        impl Area for Square { def area(self) -> i64 { self.side * self.side } }
        shapes[0].area() ==> 9
        impl Area for Square { def area(self) -> i64 { missing } } ==> error: unknown name `missing`
        Square { side: 2 }.area() ==> 4
        impl Square { def kind(self) -> i64 { 1 } }
        impl Square { def kind(self) -> str { "two" } }
        Square { side: 2 }.kind() ==> two"#,
    );
}

#[test]
fn a_failed_entry_leaves_no_name_and_breaks_nothing() {
    converse(
        r#"let mut xs = [3, 1]
        def f() -> i64 { 1 }
        def f() -> i64 { "two" }; let y = 1 ==> error: type mismatch: expected `i64`, found `str`
        def f() -> i64 { 2 }; let y = ["kept"]; let z = xs[5] ==> panic: index 5 is out of range for length 2
        y ==> error: unknown name `y`
        struct Fresh { items: Array<f64> }; let bad = comptime [Fresh { items: [] }][1] ==> error: `comptime` ended in a panic
        (f(), [[1.5]]) ==> (1, [[1.5]])
        def grow(mut items: Array<i64>, n: i64) { items.push(n); items[n] = 0 }
        grow(mut xs, 0)
        grow(mut xs, 9) ==> panic: index 9 is out of range for length 4
        xs ==> [0, 1, 0]
        let later = || grow(mut xs, 9)
        later() ==> panic: index 9 is out of range for length 4
        xs ==> [0, 1, 0]"#,
    );
}

#[test]
fn a_failed_entry_leaves_no_field_empty() {
    converse(
        r#"@reference struct Shop { queue: Deque<str>, rows: Array<Array<i64>>, log: str }
        let shop = Shop { queue: Deque.from(["a"]), rows: [[1], [2]], log: "" }
        def serve(mut queue: Deque<str>, n: i64) { queue.push_back(f"{n}"); assert(n < 3) }
        def grow(mut row: Array<i64>, n: i64) { row.push(n); assert(n < 3) }
        serve(mut shop.queue, 0)
        for n in 1..9 { serve(mut shop.queue, n) } ==> panic: assertion failed
        shop.queue.len() ==> 2
        for n in 0..9 { shop.rows[1][0] += 1; if n > 0 { grow(mut shop.rows[0], n) } } ==> panic: assertion failed
        shop.rows ==> [[1], [4]]
        def counter() -> def(i64) -> i64 { let mut seen = [0]; |n| { grow(mut seen, n); seen.len() } }
        let count = counter()
        count(5) ==> panic: assertion failed
        count(1) ==> 2
        for n in 0..100 { let own = Shop { queue: Deque.new(), rows: [], log: "" }; serve(mut own.queue, 0); shop.log += "x" }
        shop.log.len() ==> 100
        @reference struct File {}; impl File { def drop(self) { print("closed") } }; @reference struct Desk { files: Array<File> }
        let desk = Desk { files: [File {}, File {}] }
        def close(mut files: Array<File>, n: i64) { files.pop(); assert(n < 3) }
        close(mut desk.files, 0); print("after") ==> closed|after
        close(mut desk.files, 3) ==> panic: assertion failed
        desk.files.len() ==> 1"#,
    );
}

#[test]
fn destructors_run_when_a_value_can_no_longer_be_named() {
    converse(
        r#"@reference struct File { name: str }
        impl File { def drop(self) { print("close", self.name) } }
        File { name: "shown" } ==> File { name: "shown" }|close shown
        let first = File { name: "first" }
        let second = File { name: "second" }
        let second = File { name: "again" } ==> close second
        @reference struct Late { n: i64 }; let late = Late { n: 1 }
        impl Late { def drop(self) {} } ==> error: `Late` is already in use without a destructor
        let mut files = [File { name: "popped" }, File { name: "listed" }]
        def trim(mut items: Array<File>) { items.remove(0); }
        let trim_again = || trim(mut files)
        trim(mut files); ==> close popped
        END ==> close listed|close again|close first"#,
    );
}

#[test]
fn an_interrupt_stops_a_loop_and_keeps_the_state() {
    let zyn = Zyn::new();
    let mut session = zyn.session(Options::default(), Output::captured());
    answer(&mut session, "let mut xs = [0]; def spin() -> i64 { loop {} }");
    for endless in ["loop { xs[0] += 1 }", "spin()", "(0..).filter(|n| n < 0).count()"] {
        let (flag, is_done) = (session.interrupt(), std::sync::atomic::AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    std::thread::sleep(std::time::Duration::from_millis(100));
                    flag.store(true, Ordering::Relaxed);
                }
            });
            let ending = answer(&mut session, endless);
            is_done.store(true, Ordering::Relaxed);
            assert_eq!(ending, "Interrupted");
        });
    }
    assert_eq!(answer(&mut session, "xs.len()"), "1");
}

#[test]
fn disassembling_changes_nothing() {
    let zyn = Zyn::new();
    let mut session = zyn.session(Options::default(), Output::captured());
    answer(&mut session, "let mut n = 2");
    assert!(session.disassemble("<entry>", "let pair = [(n * 21, \"x\")]; n = 0").unwrap().contains("mul"));
    assert_eq!(answer(&mut session, "[(n, \"y\")]"), "[(2, \"y\")]");
}
