use std::fs;

use serde_json::json;

use crate::{assert_says, folder, json, sim};

const SUM: &str = "again:\nread x cell1 i\nop add sum sum x\nop add i i 1\njump again lessThan i 3\n\
    write sum cell1 3\nprint sum\nprintflush message1\nstop\n";

#[test]
fn text_goes_to_standard_output_and_a_summary_to_standard_error() {
    let folder = folder(&[("a.mlog", SUM), ("n.txt", "1\n2\n3.5\n")]);
    let summary = "a.mlog: 8 instructions, 16 steps, stopped\n8 ticks, or 0.13 s in the game\n";
    assert_eq!(
        sim(&folder, "a.mlog --fill cell1=n.txt --processor micro", 0),
        ("6.5".into(), summary.into())
    );
    assert_says(&sim(&folder, "a.mlog --ticks 1", 0).1, &["8 steps, still running"]);
}

#[test]
fn json_takes_the_place_of_both() {
    let folder = folder(&[("a.mlog", SUM), ("n.txt", "\u{feff}1\r\n\r\n 2 \r\n1.5e3")]);
    let report = json(&folder, "a.mlog --fill cell1=n.txt");
    assert_eq!(
        (&report["output"], &report["ticks"], &report["layout"]),
        (&json!("1503"), &json!(2), &json!([]))
    );
    assert_eq!(
        report["processors"],
        json!([{ "file": "a.mlog", "instructions": 8, "steps": 16, "stopped": true }])
    );
    let slots = report["memory"]["cell1"].as_array().unwrap();
    assert_eq!((slots.len(), &slots[..5]), (64, &[1, 2, 1500, 1503, 0].map(|n| json!(n))[..]));
}

#[test]
fn bad_options_are_refused() {
    let folder = folder(&[("a.mlog", SUM), ("words.txt", "1\n\n2,3"), ("long.txt", &"1\n".repeat(65))]);
    for (options, says) in [
        ("--fill cell1=words.txt", "words.txt:3: expected one number, found `2,3`"),
        ("--fill cell1=long.txt", "long.txt:65: `cell1` holds only 64 numbers"),
        ("--fill cel1=long.txt", "cannot fill `cel1`"),
        ("--fill cell1", "a block and a file"),
        ("--sensor vault1=3", "a block, a property and readings"),
        ("--sensor vault1.lead=many", "`many` is not a number"),
        ("--link mem1=cell --link mem1=bank", "two kinds of block"),
        ("--map-svg a.mlog", "it is the input"),
    ] {
        assert_says(&sim(&folder, &format!("a.mlog {options}"), 2).1, &[says]);
    }
}

#[test]
fn links_name_other_blocks_and_order_getlink() {
    let folder = folder(&[("a.mlog", "getlink b 1; write 7 b 0; write @links mem1 511; stop")]);
    let memory = &json(&folder, "a.mlog --link mem1=bank --link cell5")["memory"];
    assert_eq!((&memory["cell5"][0], &memory["mem1"][511]), (&json!(7), &json!(2)));
}

#[test]
fn the_trace_and_the_log_show_each_step_and_action() {
    let folder = folder(&[("a.mlog", "op add x 1 2\nucontrol move x 4\nstop")]);
    insta::assert_snapshot!(sim(&folder, "a.mlog --trace", 0).1, @r"
    tick 1     a.mlog:1               0  op add x 1 2                         x = 3
    tick 1     a.mlog:2               1  ucontrol move x 4
    tick 1: a.mlog: ucontrol move 3 4
    tick 1     a.mlog:3               2  stop
    a.mlog: 3 instructions, 3 steps, stopped
    1 tick, or 0.02 s in the game
    ");
}

const SPLIT: &str = "allocate heap in (cell1, cell2)
let mut a: [i64; 40]
let mut b: [i64; 40]
let mut c: [i64; 40]
let n = logic.sensor(\"vault1\", \"@copper\") as i64
for i in 0..n { a[i] = i; b[i] = i; c[i] = i }
for i in 0..n { a[i] += b[n - 1 - i] }
print(a[n - 1] + c[n - 2])
";

#[test]
fn the_profile_counts_steps_by_source_line() {
    let folder = folder(&[("a.zyn", SPLIT)]);
    let (stdout, stderr) = sim(&folder, "a.zyn --sensor vault1.copper=40 --profile --json", 0);
    let steps = stderr.lines().skip(1).filter_map(|row| row.split_whitespace().next()?.parse::<u64>().ok());
    assert_says(&stdout, &[&format!("\"steps\":{},", steps.sum::<u64>())]);
    assert_says(stderr.lines().nth(1).unwrap(), &["a.zyn:6  for i in 0..n { a[i] = i;"]);
}

#[test]
fn the_map_shows_arrays_free_slots_and_accesses() {
    let folder = folder(&[("a.zyn", SPLIT)]);
    insta::assert_snapshot!(sim(&folder, "a.zyn --sensor vault1.copper=40 --map --map-svg m.svg", 0).0, @r"
    77
    cell1: 0 of 64 slots free
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACCCCCCCCCCCCCCCCCCCCCCCC
      A 0..40     a     heap, 1 step    41 reads, 80 writes
      C 40..64    c     split, 3 steps  0 reads, 24 writes
    cell2: 8 of 64 slots free
      BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBB........CCCCCCCCCCCCCCCC
      B 0..40     b     heap, 1 step    40 reads, 40 writes
      . 40..48    free
      C 48..64    c     split, 3 steps  1 read, 16 writes
    ");
    let picture = fs::read_to_string(folder.path().join("m.svg")).unwrap();
    assert_says(
        &picture,
        &["<svg ", ">cell2</text>", ">8 of 64 slots free</text>", ">41 reads, 80 writes</text>"],
    );
}

#[test]
fn the_map_tells_free_slots_from_those_outside_the_heap_and_those_that_mlog_uses() {
    let files = [
        ("a.zyn", "allocate heap in cell1[16..]\nexternal let mut x = 1"),
        ("b.mlog", "write 1 cell1 0; stop"),
    ];
    let folder = folder(&files);
    let (map, _) = sim(&folder, "a.zyn b.mlog --map", 0);
    assert_says(
        &map,
        &["47 of 64 slots free", "#---------------A.", "0..1      in use", "1..16     not allocated"],
    );
}
