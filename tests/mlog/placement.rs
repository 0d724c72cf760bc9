//! The code for each placement, and what is said when the heap is too small.

use serde_json::json;

use crate::{Project, placed};

const SCATTER: &str = "
def scatter(mut xs: Array<i64>) -> i64 {
    for i in 0..xs.len() { xs[i] = i * 3 }
    let mut (at, sum) = (0, 0)
    for turn in 0..300 { at = (at * 29 + turn) % xs.len(); sum += xs[at]; xs[at] += 1 }
    sum
}";

#[test]
fn large_arrays_work_over_any_number_of_blocks_in_every_build() {
    for (blocks, len) in [(3, 192), (4, 200), (6, 384), (7, 400), (12, 768)] {
        let project = Project::new(&format!(
            "allocate heap in (cell1 .. cell{blocks})\nlet mut xs: [i64; {len}]{SCATTER}\nprint(scatter(mut xs))"
        ));
        for flags in ["", "--game-build 146"] {
            assert_eq!(placed(&project.agree(flags), "xs")["kind"], "large");
        }
    }
}

#[test]
fn older_builds_get_no_select_and_no_objects_in_memory() {
    let project = Project::new(&format!(
        "allocate heap in (cell1 .. cell8)\nlet mut xs: [i64; 400]{SCATTER}\nlet n = scatter(mut xs)\n\
         let names = [\"a\", \"b\", \"c\", \"d\", \"e\"]\nprint(if n > 9 {{ 5 }} else {{ 6 }}, names[n % 5])"
    ));
    let uses = |flags| {
        project.agree(flags);
        let code = project.mlog(flags);
        ["select ", "write \"", "write cell"].map(|part| code.contains(part))
    };
    assert_eq!(uses(""), [true, true, true]);
    assert_eq!(uses("--game-build 159"), [true, false, false]);
    assert_eq!(uses("--game-build 149"), [false, false, false]);
}

#[test]
fn functions_that_are_never_active_together_share_slots() {
    let function = |name: &str, extra: &str| {
        format!(
            "def {name}(n: i64) -> i64 {{\nlet mut {name}_xs: [i64; 30]\nfor i in 0..30 {{ {name}_xs[i] = i * n }}\n\
             {extra} {name}_xs[n % 30] }}\n"
        )
    };
    let functions = function("f", "") + &function("g", "") + &function("h", "f(n + 1) +");
    let source = format!(
        "allocate heap in cell1\nexternal let mut n: i64\n{functions}print(f(n + 3), g(n + 4), h(n + 5))"
    );
    let project = Project::new(&source);
    assert!(!project.succeed("build --target mlog main.zyn").stderr.contains("warning"));
    let report = project.agree("");
    assert_eq!(["f_xs", "g_xs", "h_xs"].map(|name| &placed(&report, name)["kind"]), ["heap"; 3]);
    assert_ne!(placed(&report, "f_xs")["parts"], placed(&report, "h_xs")["parts"]);
}

#[test]
fn top_level_arrays_keep_their_own_slots_and_names() {
    let source = format!(
        "allocate heap in bank1{SCATTER}\nlet mut xs = [0; 9]; print(scatter(mut xs)); let mut ys = [0; 9]; print(scatter(mut ys))\n\
         let mut zs: [i64; 9]\nprint(scatter(mut zs))"
    );
    let report = Project::new(&source).agree("");
    let mut starts =
        ["xs", "ys", "zs"].map(|name| placed(&report, name)["parts"][0]["start"].as_u64().unwrap());
    starts.sort();
    assert_eq!(starts, [0, 9, 18]);
}

const WALK: &str = "
allocate public heap board in cell9
external(board) let mut n: i64
def walk(depth: i64) -> i64 {
    let mut seen = [0; 10]
    for i in 0..10 { seen[i] = i * depth }
    let below = if depth > 0 { walk(depth - 1) + walk(depth % 3 - 3) } else { 0 }
    below + seen[below.abs() % 10]
}";

#[test]
fn each_recursive_call_has_a_segment_or_else_uses_the_stack() {
    for memory in [
        "heap in bank1\nallocate stack in bank2",
        "heap in (cell1 .. cell4)\nallocate stack in (cell5 .. cell7)",
        "stack in bank1",
    ] {
        Project::new(&format!("allocate {memory}{WALK}\nprint(walk(n + 20))\nprint(walk(n + 3))")).agree("");
    }
    let outcome =
        Project::new(&format!("allocate heap in cell1\nallocate stack in bank1{WALK}\nprint(walk(n + 20))"))
            .zyn("sim main.zyn");
    assert!(outcome.status == 1 && outcome.stderr.contains("stack overflow"), "{}", outcome.stderr);
}

#[test]
fn the_stack_spans_blocks_and_is_used_to_its_end() {
    let project = |depth: u32| {
        Project::new(&format!(
            "allocate stack in (cell1, cell2[10..40], cell3)\n\
             def sum(n: i64) -> i64 {{ if n == 0 {{ print(\"bottom\"); 0 }} else {{ n + sum(n - 1) }} }}\n\
             print(sum({depth}), sum(40))"
        ))
    };
    let report = project(79).agree("");
    assert_eq!([&report["memory"]["cell2"][9], &report["memory"]["cell2"][40]], [0, 0]);
    let outcome = project(80).zyn("sim main.zyn");
    assert!(
        outcome.stderr.contains("stack overflow") && outcome.stderr.contains("main.zyn:2:"),
        "{}",
        outcome.stderr
    );
}

#[test]
fn arrays_with_constant_indexes_take_no_room() {
    let project = Project::new(
        "allocate heap in cell1\nexternal let mut n: i64\nlet mut xs = [n; 5000]\nxs[4999] += 2\nprint(xs[4999], xs[3])",
    );
    for flags in ["", "-O0"] {
        assert_eq!(placed(&project.agree(flags), "xs")["parts"], json!([]));
    }
}

#[test]
fn an_external_array_changes_only_where_the_source_says() {
    let memory = |body: &str| {
        let project = Project::new(&format!(
            "allocate heap in cell2\nallocate public heap board in cell1\nexternal(board) let mut xs: [i64; 12]\n\
             def run(mut ys: Array<i64>) {{ loop {{ ys[ys[0]] = 0; ys[1] = 7 }} }}\n{body}"
        ));
        let report = project.succeed("sim --json --ticks 100 main.zyn").stdout;
        serde_json::from_str::<serde_json::Value>(&report).unwrap()["memory"]["cell1"][1].clone()
    };
    assert_eq!(memory("let mut copy = xs\ncopy[1] = 7\nprint(copy[xs[0]])"), 0);
    assert_eq!(memory("let mut copy = xs\nrun(mut copy)"), 0);
    assert_eq!(memory("let ones = [1; 12]\nlogic.wait(100.0)\nxs = ones"), 0);
    assert_eq!(memory("run(mut xs)"), 7);
    assert_eq!(memory("xs = [5; 12]"), 5);
}

#[test]
fn the_spill_warning_names_a_heap_that_is_just_enough() {
    let project = |slots: u32| {
        Project::new(&format!(
            "allocate heap in bank1[0..{slots}]\nlet mut xs = [0; 40]\nlet mut ys = [0; 30]{SCATTER}\n\
             print(scatter(mut xs), scatter(mut ys))"
        ))
    };
    let messages =
        |slots, flags| project(slots).succeed(&format!("build --target mlog main.zyn {flags}")).stderr;
    assert!(messages(69, "").contains("warning: the heap has no room for `ys`; a heap of 70 slots"));
    assert!(!messages(69, "--allow heap-spill").contains("warning") && !messages(70, "").contains("warning"));
    assert_eq!(placed(&project(69).agree(""), "ys")["kind"], "internal");
}

#[test]
fn the_size_error_says_how_much_heap_to_add() {
    let project = |heap: &str, len| {
        Project::new(&format!("{heap}\nlet mut xs = [0; {len}] // here{SCATTER}\nprint(scatter(mut xs))"))
    };
    for len in [400, 100_000] {
        let message = project("", len).refusal("");
        assert!(
            message.contains("1000 instructions") && message.contains(&format!("Add {len} slots of heap")),
            "{message}"
        );
    }
    project("allocate heap in bank1[0..400]", 400).agree("");
}

#[test]
fn a_function_on_arrays_is_shared_when_its_copies_would_not_fit() {
    let steps: String = (1..30).map(|k| format!("xs[(n + {k}) % 20] += xs[n * {k} % 20] % 7\n")).collect();
    let calls: String = (1..9).map(|k| format!("stir(mut data, data[{k}] + {k})\n")).collect();
    let source = format!(
        "allocate heap in cell1\nlet mut data = [1; 20]\ndef stir(mut xs: Array<i64>, n: i64) {{\n{steps}}}\n{calls}print(data)"
    );
    Project::new(&source).agree("-O0");
}

#[test]
fn a_bundle_can_be_built_too() {
    let project = Project::new(&format!(
        "allocate heap in bank1\nlet mut xs = [0; 50]{SCATTER}\nprint(scatter(mut xs))"
    ));
    project.succeed("compile main.zyn");
    project.succeed("build --target mlog main.zbc");
    assert_eq!(project.succeed("sim main.mlog").stdout, project.succeed("main.zyn").stdout);
}
