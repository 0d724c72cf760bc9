//! Steps, as the simulator counts them.

use crate::{Project, placed};

const TURNS: u64 = 600;

/// The steps that reading an element adds to a turn of a loop, and the kind of the array's place.
fn access(heap: &str, arrays: &str, len: u64, is_in_order: bool, flags: &str) -> (f64, String) {
    let next = if is_in_order { "at + 1".to_owned() } else { format!("(at * 37 + 11 + turn) % {len}") };
    let turns = if is_in_order { len - 1 } else { TURNS };
    let run = |term: &str| {
        // A `while` on a public number keeps the two loops alike: neither is unrolled.
        let project = Project::new(&format!(
            "allocate heap in {heap}\nallocate public heap board in cell30\nexternal(board) let mut turn: i64\n\
             {arrays}\nlet mut (at, sum) = (turn, 0)\n\
             while turn != {turns} {{ at = {next}; sum += {term}; turn += 1 }}\nprint(sum, at, xs[at])"
        ));
        let report = project.agree(flags);
        (
            report["processors"][0]["steps"].as_f64().unwrap(),
            placed(&report, "xs")["kind"].as_str().unwrap().to_owned(),
        )
    };
    let ((with, kind), (without, _)) = (run("xs[at]"), run("at"));
    ((with - without) / turns as f64, kind)
}

#[test]
fn an_access_takes_the_steps_that_the_manual_gives() {
    let external = |lens: &[u64]| {
        let earlier =
            lens[1..].iter().enumerate().map(|(at, len)| format!("external let mut a{at}: [i64; {len}]\n"));
        earlier.collect::<String>() + &format!("external let mut xs: [i64; {}]", lens[0])
    };
    let cases: [(&str, &[u64], bool, &str, f64); 10] = [
        ("bank1", &[100], false, "heap", 1.0),
        ("bank1", &[100, 5], false, "heap", 2.0),
        ("(bank1, bank2)", &[1000], false, "large", 3.0),
        ("(bank1 .. bank3)", &[1500], false, "large", 4.0),
        ("(bank1 .. bank4)", &[2048], false, "large", 4.0),
        ("(bank1 .. bank9)", &[4096], false, "large", 4.0),
        ("(bank1 .. bank8)", &[4000], false, "large", 5.0),
        ("(bank1 .. bank8)", &[4096], false, "large", 5.0),
        ("(bank1 .. bank8)", &[4096], true, "large", 3.0),
        ("(bank1 .. bank10)", &[5120], false, "large", 7.0),
    ];
    for (heap, lens, is_in_order, expected_kind, most) in cases {
        let (steps, kind) = access(heap, &external(lens), lens[0], is_in_order, "");
        println!("{heap}, {lens:?}: {kind}, {steps:.2}");
        // What happens once, outside the loop, differs a little.
        assert!(kind == expected_kind && steps <= most + 0.05, "{heap}, {lens:?}: {kind} takes {steps}");
    }
    let split = "let mut xs = [turn; 40]\nxs[turn] = 1";
    let (steps, kind) = access("(cell1[40..64], cell2[44..64])", split, 40, false, "");
    assert!(kind == "split" && steps <= 3.05, "{kind} takes {steps}");
    for (len, most) in [(3, 2.0), (50, 4.0)] {
        let array = format!("internal let mut xs: [i64; {len}]\nxs[turn] = 1");
        let (steps, kind) = access("bank1", &array, len, false, "");
        assert!(kind == "internal" && steps <= most + 0.05, "{len} elements take {steps}");
    }
}

const INSERTION: &str = "
for next in 1..data.len() {
    let (item, first) = (data[next], next)
    let mut hole = first
    while hole > 0 && item < data[hole - 1] { data[hole] = data[hole - 1]; hole -= 1 }
    data[hole] = item
}";

const QUICK: &str = "
def sort(left: i64, right: i64) {
    if right <= left { return }
    data.swap(left + (right - left) / 2, right)
    let mut split = left
    let pivot = data[right]
    for at in left..right {
        if data[at] < pivot { if at != split { data.swap(at, split) }; split += 1 }
    }
    data.swap(split, right)
    sort(left, split - 1)
    sort(split + 1, right)
}
sort(0, data.len() - 1)";

/// The steps to sort seeded numbers, and the pairs of them that are out of order.
fn sorting(body: &str, len: usize) -> (u64, u64) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut numbers: Vec<_> = (0..len).map(|_| rng.u32(..1000)).collect();
    let project = Project::new(&format!(
        "allocate stack in bank1\nallocate public heap input in bank2\nexternal(input) let mut data: [i64; {len}]{body}"
    ));
    project.add("numbers.txt", &numbers.iter().map(|number| format!("{number}\n")).collect::<String>());
    let inversions = (0..len)
        .map(|at| numbers[..at].iter().filter(|&&earlier| earlier > numbers[at]).count() as u64)
        .sum();
    let report = project.simulate("--fill bank2=numbers.txt");
    numbers.sort();
    assert_eq!(report["memory"]["bank2"].as_array().unwrap()[..len], numbers[..]);
    (report["processors"][0]["steps"].as_u64().unwrap(), inversions)
}

#[test]
fn insertion_sort_takes_five_steps_for_each_element_that_it_moves() {
    let (steps, inversions) = sorting(INSERTION, 128);
    assert!(steps <= 5 * inversions + 10 * 128, "{steps} steps for {inversions} moves");
}

#[test]
fn quicksort_keeps_its_steps() {
    let (steps, _) = sorting(QUICK, 512);
    assert!(steps <= 40_000, "{steps} steps");
}

#[test]
fn division_is_one_step_where_the_signs_are_known() {
    let code = |range: &str| {
        let source = format!(
            "allocate heap in cell1\nexternal let mut n: i64\nfor i in {range} {{ n += i / 3 + i % 7 }}"
        );
        Project::new(&source).mlog("-O0")
    };
    assert!(code("0..n").contains("op idiv") && !code("0..n").contains("op div"));
    assert!(code("n..9").contains("op div") && code("n..9").contains("op mod"));
}

#[test]
fn a_counted_loop_is_unrolled_unless_told_not_to() {
    let project = Project::new(
        "allocate heap in bank1\nexternal let mut xs: [i64; 400]\nfor i in 0..400 { xs[i] = i }",
    );
    assert_eq!(project.steps("-O0"), 2 + 3 * 400);
    assert_eq!(project.steps(""), 2 + 2 * 400 + 400 / 8);
}

#[test]
fn unrolling_stays_within_the_processor() {
    let loops: String =
        (1..60).map(|k| format!("for i in 0..n {{ xs[i] = (xs[i] * {k} + i) % 91 }}\n")).collect();
    let project = Project::new(&format!(
        "allocate heap in cell1\nexternal let mut xs: [i64; 30]\nlet n = xs[0] + 30\n{loops}print(xs[7], xs[29])"
    ));
    let instructions = |flags| project.agree(flags)["processors"][0]["instructions"].as_u64().unwrap();
    assert!(instructions("-O0") < 600 && (800..=1000).contains(&instructions("")));
}
