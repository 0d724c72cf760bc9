//! What `--stats` shows of each way to reclaim memory, on every engine.

use std::collections::HashMap;
use std::process::Command;

const ENGINES: &[&[&str]] = &[
    &[],
    #[cfg(feature = "native")]
    &["--native"],
];

struct Run {
    output: String,
    /// The numbers on each line of the statistics.
    rows: HashMap<String, Vec<u64>>,
}

impl Run {
    fn of(flags: &[&[&str]], code: &str) -> Run {
        let mut zyn = Command::new(env!("CARGO_BIN_EXE_zyn"));
        let ran = zyn
            .args(["run", "--stats", "--check-leaks"])
            .args(flags.concat())
            .args(["-e", code])
            .output()
            .unwrap();
        let report = String::from_utf8(ran.stderr).unwrap();
        assert!(ran.status.success(), "{report}");
        let row = |line: &str| {
            let (name, values) = line.split_at(18);
            (name.trim().to_owned(), values.split([' ', '(']).filter_map(|word| word.parse().ok()).collect())
        };
        Run { output: String::from_utf8(ran.stdout).unwrap(), rows: report.lines().map(row).collect() }
    }

    fn count(&self, row: &str) -> u64 {
        self.rows[row][0]
    }
}

fn on_every_collector(code: &str, check: impl Fn(Run)) {
    for strategy in ["drop", "gc"] {
        ENGINES.iter().for_each(|engine| check(Run::of(&[engine, &["--memory", strategy]], code)));
    }
}

const POINT: &str = "
    @reference struct P { x: i64, y: i64 }
    @reference struct Line { from: P, to: P }
    impl P {
        def new(x: i64) -> P { if x % 2 == 0 { P { x, y: 0 } } else { P { x: 0, y: x } } }
        def shift(self, by: i64) { for _ in 0..by { self.x += 1 } }
    }
";

#[test]
fn an_instance_that_does_not_escape_is_never_allocated() {
    let bodies = [
        "let p = P { x: i, y: 1 }; p.x += p.y; sum += p.x",
        "let p = P.new(i); p.shift(2); sum += p.x + p.y",
        "let line = Line { from: P.new(i), to: P.new(1) }; line.to.shift(1); sum += line.from.x + line.to.x",
        "let mut p = P.new(i); for _ in 0..i % 3 { p = P { x: p.y, y: p.x }; p.x += 1 }; sum += p.x",
        "let found = if i % 3 == 0 { Some(P.new(i)) } else { None }; sum += 1; if let Some(p) = found { sum += p.x }",
    ];
    for body in bodies {
        let code = format!("{POINT} let mut sum = 0\n for i in 0..1000 {{ {body} }}\n assert(sum > 0)");
        on_every_collector(&code, |run| {
            assert_eq!(run.count("allocations"), 0, "{body}");
            assert!(matches!(run.rows["allocation sites"][..], [all, gone, 0] if all == gone && all > 0));
        });
    }
}

#[test]
fn a_freed_cell_serves_the_next_instance() {
    let code = format!(
        "{POINT} let mut kept = [P.new(0)]\n for i in 0..50000 {{ kept[0] = P.new(i) }}\n print(kept[0].y)"
    );
    for engine in ENGINES {
        let run = Run::of(&[engine], &code);
        assert_eq!(
            (run.count("allocations"), run.count("collections"), run.count("peak heap")),
            (50003, 0, 64)
        );
        assert!(run.count("frees") >= 50000);
    }
}

const NODE: &str = "@reference struct Node { next: Option<Node>, load: Array<i64> }\n";

#[test]
fn abandoned_cycles_take_bounded_memory() {
    // The second kind has few instances, which hold most of the memory.
    for (turns, load) in [(200_000, "[i]"), (300, "[i; 20000]")] {
        let code = format!(
            "{NODE} for i in 0..{turns} {{ let node = Node {{ next: None, load: {load} }}; node.next = Some(node) }}"
        );
        on_every_collector(&code, |run| {
            assert!(run.count("collections") > 2 && run.count("peak heap") < 10 << 10, "{:?}", run.rows);
        });
    }
}

#[test]
fn the_destructors_of_cycles_run_as_they_are_collected() {
    let code = format!(
        "{NODE} let mut dropped = 0
        impl Node {{ def drop(self) {{ dropped += 1 }} }}
        for i in 0..400 {{ let node = Node {{ next: None, load: [i; 20000] }}; node.next = Some(node) }}
        print(dropped > 300)"
    );
    on_every_collector(&code, |run| {
        assert_eq!(run.output, "true\n");
        assert!(run.count("peak heap") < 24 << 10, "{:?}", run.rows);
    });
}

#[test]
fn a_growing_live_graph_is_searched_a_logarithmic_number_of_times() {
    let code = format!(
        "{NODE} let first = Node {{ next: None, load: [] }}
        first.next = Some(first)
        for i in 0..2000 {{ first.next = Some(Node {{ next: first.next, load: [i; 4000] }}) }}"
    );
    on_every_collector(&code, |run| assert!((3..=6).contains(&run.rows["collections"][1]), "{:?}", run.rows));
}

#[test]
fn types_that_cannot_form_a_cycle_are_never_searched() {
    let code = "
        @reference struct Tree { left: Option<Tree>, load: Array<i64>, visits: i64 }
        let mut tree = Tree { left: None, load: [], visits: 0 }
        for i in 0..400 { tree = Tree { left: Some(tree), load: [i; 4000], visits: 0 }; tree.visits += 1 }
        print(tree.left.is_some())";
    assert_eq!(Run::of(&[], code).count("collections"), 0);
}

#[test]
fn traced_instances_are_not_counted_and_stress_collects_at_each() {
    let code = format!(
        "{POINT} let mut all: Array<P> = []
        for i in 0..100 {{ let p = P.new(i); all.push(p); all.push(p) }}
        print(all.len())"
    );
    for engine in ENGINES {
        assert_eq!(Run::of(&[engine], &code).rows["retains"], [100, 100]);
        let traced = Run::of(&[engine, &["--memory", "gc", "--gc-stress"]], &code);
        assert_eq!(
            (&traced.rows["retains"][..], &traced.rows["collections"][..]),
            (&[0, 0][..], &[100, 25][..])
        );
    }
}

#[test]
fn an_owned_instance_is_not_counted() {
    let program = "
        @reference struct Node { value: i64, next: Option<Node> }
        @reference struct List { head: Option<Node> }
        impl List {
            def push(self, own node: Node) { node.next = self.head.take(); self.head = Some(node) }
            def pop(self) -> Option<Node> {
                let node = self.head.take()?
                self.head = node.next.take()
                Some(node)
            }
            def total(self) -> i64 {
                let mut sum = 0
                let mut at = self.head
                while let Some(node) = at { sum += node.value; at = node.next }
                sum
            }
        }
        let mut spare = range(0, 1000).map(|value| Node { value, next: None }).collect()
        spare.swap(0, 999)
        let list = List { head: None }
        while let Some(node) = spare.pop() { list.push(node) }
        let total = list.total()
        let mut by_value: Map<i64, Node> = [:]
        while let Some(node) = list.pop() { let value = node.value; by_value[value] = node }
        let mut queue: Deque<Node> = Deque.new()
        for value in 0..4 { queue.push_back(by_value.remove(value).unwrap()) }
        print(total, queue.pop_front().unwrap().value)\n";
    for destructor in ["", "impl Node { def drop(self) { assert(self.value >= 0) } }"] {
        for engine in ENGINES {
            let run = Run::of(&[engine, &["--memory", "owned"]], &format!("{program}{destructor}"));
            assert_eq!((&*run.output, run.rows["retains"][1]), ("499500 0\n", 0), "{destructor}");
        }
    }
}

#[test]
fn nor_is_one_that_is_linked_sorted_or_handed_on() {
    let types = "
        @reference struct Node { key: i64, left: Option<Node> = None, kids: Array<Node> = [] }
        impl Ord for Node { def cmp(self, other: Node) -> Ordering { self.key.cmp(other.key) } }
        def depth(node: Node) -> i64 { 1 + node.left.map_or(0, |left| depth(left)) }
        def nodes() -> Array<Node> { (0..20).map(|n| Node { key: n * 7 % 20 }).collect() }
        let root = Node { key: 0 }
        let mut all = nodes()\n";
    let cases = [
        (
            "def add(node: Node) { match node.left { Some(left) => add(left), None => node.left = Some(Node { key: 1 }) } }
             for _ in 0..9 { add(root) }; print(depth(root))",
            10,
        ),
        (
            "def add(mut spot: Option<Node>) { match spot { Some(node) => add(mut node.left), None => spot = Some(Node { key: 1 }) } }
             for _ in 0..9 { add(mut root.left) }; print(depth(root))",
            10,
        ),
        (
            "let mut tail = root
             for key in 0..9 { tail.left = Some(Node { key }); tail = tail.left.unwrap() }; print(depth(root))",
            10,
        ),
        (
            "def grow(node: Node, levels: i64) { node.kids.push(Node { key: levels }); if levels > 0 { for kid in node.kids { grow(kid, levels - 1) } } }
             grow(root, 3); print(root.kids[0].kids[0].key)",
            2,
        ),
        ("all.sort(); print(all[13].key)", 13),
        ("all.sort_by(|node| -node.key); print(all[13].key)", 6),
        ("all.retain(|node| node.key > 15); print(all[0].key)", 16),
        ("let mut heap = Heap.new(); for node in nodes() { heap.push(node) }; heap.pop(); print(heap.pop().unwrap().key)", 18),
        (
            "struct Pair { a: Node, b: Node }
             for key in 0..9 { let pair = Pair { a: Node { key }, b: Node { key } }; all.push(pair.b) }; print(all.len())",
            29,
        ),
        (
            "interface Keyed { def id(self) -> i64 }; impl Keyed for Node { def id(self) -> i64 { self.key } }
             let mut keyed: Array<Keyed> = []; for key in 0..9 { keyed.push(Node { key }) }; print(keyed[8].id())",
            8,
        ),
        (
            "def total(by_key: Map<i64, Node>) -> i64 {
                let mut sum = by_key.values().map(|node| node.key).sum()
                for node in by_key.values() { sum += node.key }
                for (key, node) in by_key.items() { sum += key + node.key }
                sum
             }
             let mut by_key: Map<i64, Node> = [:]; for key in 0..4 { by_key[key] = Node { key } }; print(total(by_key))",
            24,
        ),
    ];
    for (code, printed) in cases {
        for engine in ENGINES {
            let run = Run::of(&[engine, &["--memory", "owned"]], &format!("{types}{code}"));
            assert_eq!((run.output, run.rows["retains"][1]), (format!("{printed}\n"), 0), "{code}");
        }
    }
}
