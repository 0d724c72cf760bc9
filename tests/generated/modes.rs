//! Writes programs that compute one thing in several modes, and panic if the answers differ: a function on
//! an array, on a stream and while compiling, and a generator beside the same code filling an array.

/// `#` is a small number, `$` an expression over `x`, and `?` a test of it.
#[rustfmt::skip]
const STAGES: &[&str] = &[
    "map(|x| $)", "map(|x| $)", "filter(|x| ?)", "filter(|x| ?)", "take(#)", "skip(#)", "take_while(|x| ?)", "skip_while(|x| ?)",
    "enumerate().map(|(i, x)| i + $)", "zip([3, 1, 4, 1, 5, 9]).map(|(x, y)| y + $)", "chain([#, #])", "unique()", "step_by(2)",
    "scan(#, |sum, x| (sum + $) % 50)", "windows(2).map(|w| w[1] - w[0])", "chunks(3).map(|c| c.sum())", "flat_map(|x| [x, $])",
    "filter_map(|x| if ? { Some($) } else { None })", "sorted()", "reversed()",
];

#[rustfmt::skip]
const ENDINGS: &[&str] = &[
    "sum()", "len()", "count_by(|x| x % 3)", "fold(#, |sum, x| (sum * 3 + $) % 1000)", "any(|x| ?)", "all(|x| ?)", "find(|x| ?)",
    "first()", "last()", "max()", "is_empty()", "join(\"-\")", "position(|x| ?)", "contains(#)",
];

const PURE: &[&str] = &["x + #", "x * # % 17", "x / 2", "helper(x)", "x ^ #", "x.min(#)", "(x + BASE) % 9"];
const IMPURE: &[&str] = &["noted(x)", "x + log.len()", "({ log.push(x); x })"];
const TESTS: &[&str] = &["($) % 2 == 0", "($) > #", "x < 9", "x != #"];

#[rustfmt::skip]
const STEPS: &[&str] = &[
    "YIELD(x)", "YIELD($)", "YIELD(text.len() + kept.len())", "x = ($) % 30", "text += x.to_str()", "kept.push(x)",
    "if ? { BLOCK } else { BLOCK }", "if ? { BLOCK }", "for x in 0..# { let mut x = x; LOOP }", "for x in kept.take(3) { let mut x = x; LOOP }",
    "let mut turns = 0; while turns < # { turns += 1; LOOP }", "match x % 3 { 0 => { BLOCK }, 1 => { BLOCK }, _ => {} }",
    "let before = kept; YIELD(x); kept.push(1); YIELD(before.len())", "if x == # { RETURN }",
];

struct Writer {
    random: fastrand::Rng,
    may_have_effects: bool,
    depth: usize,
}

pub fn generate(seed: u64) -> String {
    let mut writer = Writer { random: fastrand::Rng::with_seed(seed), may_have_effects: false, depth: 0 };
    let mut out = "let BASE = 4\nlet mut log: Array<i64> = []\nlet zero = os.args().len() - 1\n\
                   def helper(x: i64) -> i64 { x % 5 + BASE }\ndef noted(x: i64) -> i64 { log.push(x); x }\n"
        .to_owned();
    for n in 0..3 {
        writer.may_have_effects = n > 0 && writer.random.bool();
        out += &writer.pipeline(n);
    }
    writer.may_have_effects = false;
    out + &writer.generator()
}

impl Writer {
    fn expand(&mut self, choices: &[&str]) -> String {
        let mut out = String::new();
        for character in choices[self.random.usize(..choices.len())].chars() {
            match character {
                '#' => out += &self.random.u8(..7).to_string(),
                '$' if self.may_have_effects && self.random.u8(..3) == 0 => out += &self.expand(IMPURE),
                '$' => out += &format!("({})", self.expand(PURE)),
                '?' => out += &self.expand(TESTS),
                _ => out.push(character),
            }
        }
        out
    }

    fn stages(&mut self) -> String {
        (0..self.random.usize(..3)).map(|_| format!(".{}", self.expand(STAGES))).collect()
    }

    fn pipeline(&mut self, n: usize) -> String {
        let (inner, first, second) = (self.stages(), self.stages(), self.stages());
        let between = if self.may_have_effects { "log.push(-1)" } else { "" };
        let ending = match self.random.u8(..3) {
            0 => format!(
                "let mut sum = 0; for x in ys{second} {{ sum += x; {between}; if sum > 20 {{ break }} }}; sum"
            ),
            _ => format!("ys{second}.{}", self.expand(ENDINGS)),
        };
        let known = if self.may_have_effects { "" } else { "comptime " };
        format!(
            "def inner{n}(xs: Array<i64>) -> Array<i64> {{ xs{inner} }}\n\
             def outer{n}(xs: Array<i64>) {{ let ys = inner{n}(xs){first}; {between}; {ending} }}\n\
             log = []\nlet plain{n} = (outer{n}((zero..12).collect()), log)\nprint(plain{n})\n\
             log = []\nassert_eq((outer{n}(zero..12), log), plain{n})\n\
             log = []\nassert_eq((outer{n}([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]), log), plain{n})\n\
             log = []\nassert_eq(({known}outer{n}(0..12), log), plain{n})\n"
        )
    }

    fn block(&mut self, is_loop: bool) -> String {
        self.depth += 1;
        let mut steps = Vec::new();
        for _ in 0..self.random.usize(1..4) {
            let mut step = self.expand(if self.depth > 3 { &STEPS[..6] } else { STEPS });
            while let Some(name) = ["BLOCK", "LOOP"].into_iter().find(|name| step.contains(name)) {
                step = step.replacen(name, &self.block(name == "LOOP"), 1);
            }
            steps.push(step);
            if is_loop && self.random.u8(..4) == 0 {
                steps.push(self.expand(&["if ? { break }", "if ? { continue }"]));
            }
        }
        self.depth -= 1;
        steps.join("; ") + ";"
    }

    fn generator(&mut self) -> String {
        let body = format!(
            "let mut x = start; let mut text = \"\"; let mut kept = [x]; {} {} YIELD(x);",
            self.block(false),
            self.block(false)
        );
        format!(
            "def lazy(start: i64) -> Stream<i64> {{ {} }}\n\
             def eager(start: i64) -> Array<i64> {{ let mut out = []; {} out }}\n\
             print(eager(zero + 1))\nassert_eq(lazy(zero + 1).collect(), eager(1))\n\
             assert_eq([lazy(zero + 2)][zero].take(3).collect(), eager(2).take(3))\n\
             assert_eq(comptime lazy(3).sum(), eager(zero + 3).sum())\n",
            body.replace("YIELD", "yield ").replace("RETURN", "return"),
            body.replace("YIELD", "out.push").replace("RETURN", "return out"),
        )
    }
}
