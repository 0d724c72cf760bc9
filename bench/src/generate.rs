//! Scripts of a chosen length, for measuring the compiler. All their code is reachable and depends on the
//! script's arguments, so none can be skipped or folded; running one takes next to no time.

pub struct Shape {
    pub name: &'static str,
    /// Gives a script of about this many lines.
    pub script: fn(lines: usize) -> String,
}

pub const SHAPES: &[Shape] = &[
    Shape { name: "many functions", script: many_functions },
    Shape { name: "one long top level", script: long_top_level },
    Shape { name: "one long function", script: long_function },
];

const START: &str = "struct Pair { left: i64, right: i64 }\nlet mut total = os.args().len()\n";
const END: &str = "if total < 0 { print(total) }\n";

pub fn many_functions(lines: usize) -> String {
    let function = |n| {
        format!(
            "def part{n}(start: i64) -> i64 {{\nlet mut total = start\n{}total\n}}\ntotal = part{n}(total)\n",
            work(n)
        )
    };
    format!("{START}{}{END}", fill(lines, function))
}

/// Nothing calls these functions, so they are parsed and checked but not compiled.
pub fn unused_functions(lines: usize) -> String {
    let function =
        |n| format!("def part{n}(start: i64) -> i64 {{\nlet mut total = start\n{}total\n}}\n", work(n));
    format!("{START}{}{END}", fill(lines, function))
}

pub fn long_top_level(lines: usize) -> String {
    format!("{START}{}{END}", fill(lines, work))
}

pub fn long_function(lines: usize) -> String {
    let (types, total) = START.split_once('\n').expect("START has two lines");
    format!("{types}\ndef main() {{\n{total}{}{END}}}\n", fill(lines, work))
}

fn fill(lines: usize, piece: impl Fn(usize) -> String) -> String {
    (0..lines / piece(0).lines().count()).map(piece).collect()
}

/// A mix of ordinary statements that update `total`.
fn work(n: usize) -> String {
    format!(
        r#"let pair{n} = Pair {{ left: total % 7, right: {n} }}
let mut items{n} = [pair{n}.left, pair{n}.right]
for i in 0..pair{n}.left {{
    if i % 2 == 0 {{ items{n}.push(i * {n}) }} else {{ total += i }}
}}
let label{n} = match items{n}.pop() {{
    Some(last) if last > 3 => f"big {{last}}"
    _ => "small"
}}
total = (total + label{n}.len() + items{n}[0]) % 1009
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_have_the_length_asked_for() {
        for shape in SHAPES {
            for lines in [1_000, 10_000] {
                assert!((shape.script)(lines).lines().count().abs_diff(lines) < 15, "{}", shape.name);
            }
        }
    }
}
