//! Random programs in the subset that a processor takes. They never panic, and their numbers stay small.

use std::fmt::Write;

use fastrand::Rng;

const PRELUDE: &str = "\
struct Pair { a: i64, b: i64 }
enum Shape { Dot, Line(i64), Box(i64, i64) }
def shape(n: i64) -> Shape { if n % 3 == 0 { Shape.Dot } else if n > 0 { Shape.Line(n) } else { Shape.Box(n, 2) } }
def area(s: Shape) -> i64 { match s { Dot => 0, Line(n) => n, Box(w, h) => w * h } }
def total(xs: Array<i64>) -> i64 { let mut t = 0; for x in xs { t = (t * 3 + x) % 997 }; t }
def bump(mut xs: Array<i64>, n: i64) { xs[n.abs() % xs.len()] += 1 }
def shifted(xs: Array<i64>, n: i64) -> Array<i64> { let mut ys = xs; ys[0] = n % 100; ys }
def sweep(mut xs: Array<i64>, n: i64) { if n > 0 { sweep(mut xs, n - 1); xs[n % xs.len()] -= n } }
";

#[derive(Clone)]
struct Array {
    name: String,
    len: usize,
    is_mutable: bool,
}

struct Generator {
    rng: Rng,
    text: String,
    names: usize,
    /// In scope, and whether each may be assigned.
    scalars: Vec<(String, bool)>,
    arrays: Vec<Array>,
    /// Of two integers, giving one.
    functions: Vec<String>,
    loops: usize,
}

pub fn program(seed: u64) -> String {
    let (text, scalars, arrays, functions) = Default::default();
    let mut this =
        Generator { rng: Rng::with_seed(seed), text, names: 0, scalars, arrays, functions, loops: 0 };
    this.memory();
    this.text.push_str(PRELUDE);
    (0..this.rng.usize(1..4)).for_each(|_| this.global_array());
    this.line(
        "let mut pairs = [Pair { a: zero, b: 2 }; 5]\nlet mut grid = [[zero; 4]; 3]\nlet mut sum = zero + 1",
    );
    this.scalars.push(("sum".to_owned(), true));
    (0..this.rng.usize(0..3)).for_each(|_| this.function());
    (0..this.rng.usize(2..6)).for_each(|_| this.statement(2));
    let totals = this.arrays.iter().map(|array| format!(", total({})", array.name)).collect::<String>();
    this.line(&format!("print(sum{totals})"));
    this.text
}

impl Generator {
    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn memory(&mut self) {
        let range = format!("cell1[{}..{}]", self.rng.usize(0..20), self.rng.usize(44..=64));
        let heaps =
            ["bank1", "(cell1, cell2)", "(cell1 .. cell4)", "(cell1 .. cell12)", "(cell1, bank1)", &range];
        let heap = self.pick(&heaps);
        let stack = self.pick(&["bank7", "bank7[100..400]", "(cell20 .. cell23)", "(cell20[50..64], bank7)"]);
        self.line(&format!("allocate heap in {heap}\nallocate stack in {stack}"));
        // The compiler cannot know that this is 0.
        self.line("allocate public heap board in bank8\nexternal(board) let mut zero: i64");
        self.scalars.push(("zero".to_owned(), false));
        if self.rng.u8(..4) == 0 {
            self.line("external let mut kept: i64");
            self.scalars.push(("kept".to_owned(), true));
        }
    }

    fn global_array(&mut self) {
        let (name, mut len) = (self.name("g"), self.pick(&[2, 4, 7, 7, 7, 40, 40, 70, 150, 330]));
        let kind = self.rng.u8(..7);
        if matches!(kind, 0..3) {
            len = len.min(7);
        }
        let values = (0..len).map(|_| self.rng.i32(-50..50).to_string()).collect::<Vec<_>>().join(", ");
        let fill = format!("for i in 0..{len} {{ {name}[i] = i * 7 % 23 - 9 }}");
        self.line(&match kind {
            0 => format!("let {name} = [{values}]"),
            1 => format!("let mut {name} = [{values}]"),
            2 => format!("internal let mut {name}: [i64; {len}]"),
            3 if len < 100 => format!("external(board) let mut {name}: [i64; {len}]"),
            4 => format!("let mut {name} = [zero + 3; {len}]"),
            _ => format!("let mut {name}: [i64; {len}]\n{fill}"),
        });
        self.arrays.push(Array { name, len, is_mutable: kind != 0 });
    }

    fn function(&mut self) {
        let (name, scope) = (self.name("f"), (self.scalars.len(), self.arrays.len()));
        self.line(&format!("def {name}(depth: i64, x: i64) -> i64 {{"));
        self.scalars.extend(["depth", "x"].map(|param| (param.to_owned(), false)));
        let is_recursive = self.rng.bool();
        if is_recursive {
            let base = self.expr(1);
            self.line(&format!("if depth <= 0 {{ return {base} }}"));
        }
        self.loops = 1;
        if self.rng.bool() {
            self.local_array();
        }
        (0..self.rng.usize(0..3)).for_each(|_| self.statement(1));
        for _ in 0..if is_recursive { self.rng.usize(1..3) } else { 0 } {
            let (result, argument) = (self.name("v"), self.expr(1));
            self.line(&format!("let {result} = {name}(depth - 1, {argument})"));
            self.scalars.push((result, false));
        }
        let (result, last) = (self.expr(2), self.scalars[self.scalars.len() - 1].0.clone());
        let element = self.element(self.arrays[self.arrays.len() - 1].clone(), 0);
        self.line(
            &self
                .rng
                .clone()
                .choice([last.clone(), format!("({result} + {last} + {element}) % 1000")])
                .unwrap(),
        );
        self.line("}");
        self.loops = 0;
        self.scalars.truncate(scope.0);
        self.arrays.truncate(scope.1);
        self.functions.push(name);
    }

    fn array(&mut self) -> Array {
        self.pick(&self.arrays.clone())
    }

    fn local_array(&mut self) {
        let (name, other, value) = (self.name("a"), self.array(), self.expr(1));
        let (value, len) = match self.rng.u8(..7) {
            0 | 1 if other.len < 10 => (other.name, other.len),
            2 if other.len < 10 => (format!("shifted({}, {value})", other.name), other.len),
            3 if other.len < 10 => (format!("{}.map(|x| x % 7 + 1)", other.name), other.len),
            4 => (format!("grid[{}]", self.index(3, 0)), 4),
            5 => (format!("[{value}, 2, zero, 4]"), 4),
            _ => (format!("[{value}; 7]"), 7),
        };
        self.line(&format!("let mut {name} = {value}"));
        self.arrays.push(Array { name, len, is_mutable: true });
    }

    fn block(&mut self, head: &str, variable: Option<String>, depth: usize) {
        let scope = (self.scalars.len(), self.arrays.len());
        self.line(head);
        self.scalars.extend(variable.map(|name| (name, false)));
        (0..self.rng.usize(1..3)).for_each(|_| self.statement(depth));
        self.line("}");
        self.scalars.truncate(scope.0);
        self.arrays.truncate(scope.1);
    }

    fn a_loop(&mut self, depth: usize) {
        let (name, bound, array) = (self.name("i"), self.expr(0), self.array());
        let (count, step) = (self.rng.usize(0..14), self.pick(&[1, 2, 3, -1, -2]));
        let mut head = match self.rng.u8(..6) {
            0 => format!("for {name} in 0..{count} {{"),
            1 => format!("for {name} in 1..={bound} % 13 {{"),
            2 => format!("for {name} in range({bound} % 11, {count} - 5, {step}) {{"),
            3 if array.len < 10 => format!("for {name} in {} {{", array.name),
            4 => format!("for {name} in range(0, 9, zero + {step}) {{"),
            _ => format!("let mut {name} = {bound} % 9\nwhile {name} > 0 {{\n{name} -= 1"),
        };
        if self.rng.u8(..3) == 0 {
            let (condition, leave) = (self.condition(), self.pick(&["break", "continue"]));
            write!(head, "\nif {condition} || {name} == 7 {{ {leave} }}").unwrap();
        }
        self.loops += 1;
        self.block(&head, Some(name), depth - 1);
        self.loops -= 1;
    }

    fn statement(&mut self, depth: usize) {
        let (value, array, other) = (self.expr(2), self.array(), self.array());
        let assignable: Vec<_> =
            self.scalars.iter().filter(|scalar| scalar.1).map(|scalar| scalar.0.clone()).collect();
        let (a, b, name) = (self.pick(&assignable), self.pick(&assignable), array.name.clone());
        let are_alike = array.is_mutable && other.len == array.len && array.len < 10 && name != other.name;
        let line = match self.rng.u8(..24) {
            0..4 if depth > 0 => return self.a_loop(depth),
            4 | 5 if depth > 0 => {
                let condition = self.condition();
                self.block(&format!("if {condition} {{"), None, depth - 1);
                return if self.rng.bool() {
                    self.block("else {", None, depth - 1)
                };
            }
            6 => return self.local_array(),
            7 => {
                let name = self.name("v");
                self.scalars.push((name.clone(), true));
                format!("let mut {name} = {value}")
            }
            8..11 if array.is_mutable => format!("{} = {value}", self.element(array, 1)),
            11 if array.is_mutable => {
                format!("{name}.swap({}, {})", self.index(array.len, 0), self.index(array.len, 0))
            }
            12 if array.is_mutable => format!("bump(mut {name}, {value})"),
            13 if array.is_mutable => format!("sweep(mut {name}, {value} % 5)"),
            14 | 15 if are_alike => format!("{name} = {}", other.name),
            16 if are_alike && other.is_mutable => format!("({name}, {0}) = ({0}, {name})", other.name),
            17 if array.is_mutable && array.len < 50 => {
                format!("{name}.{}", self.pick(&["sort()", "reverse()", "fill(4)"]))
            }
            18 => format!("pairs[{}].{} = {value}", self.index(5, 0), self.pick(&["a", "b"])),
            19 => format!("grid[{}][{}] = {value}", self.index(3, 0), self.index(4, 0)),
            20 if a != b => format!("({a}, {b}) = ({b}, ({a} + 1) % 1000)"),
            21 => {
                let (condition, index) = (self.condition(), self.index(5, 0));
                let shown = [
                    value,
                    condition,
                    format!("shape({a})"),
                    format!("pairs[{index}]"),
                    format!("{a} as f64 / 4.0"),
                ];
                format!(
                    "print({}, f\"<{{{}}}>\")\nlogic.flush(\"message1\")",
                    self.pick(&shown),
                    self.pick(&shown)
                )
            }
            _ => format!("{a} = ({a} * 3 + {value}) % 1000"),
        };
        self.line(&line);
    }

    fn index(&mut self, len: usize, depth: usize) -> String {
        match self.rng.u8(..5) {
            0 => self.rng.usize(..len).to_string(),
            1 => format!("({}).rem_euclid({len})", self.expr(depth)),
            _ => format!("({} * 31).abs() % {len}", self.expr(depth)),
        }
    }

    fn element(&mut self, array: Array, depth: usize) -> String {
        format!("{}[{}]", array.name, self.index(array.len, depth))
    }

    fn condition(&mut self) -> String {
        let (a, operator, b) = (self.expr(1), self.pick(&["<", "<=", ">", ">=", "==", "!="]), self.expr(0));
        match self.rng.u8(..6) {
            0 => format!("{a} as f64 * 0.5 {operator} {b} as f64 + 0.0"),
            1 => format!("({a} {operator} {b} {} {b} % 2 == 0)", self.pick(&["&&", "||"])),
            _ => format!("{a} {operator} {b}"),
        }
    }

    fn expr(&mut self, depth: usize) -> String {
        if depth == 0 {
            return match self.rng.u8(..4) {
                0 => format!("({})", self.rng.i32(-9..20)),
                _ => self.pick(&self.scalars.clone()).0,
            };
        }
        let (a, b, array) = (self.expr(depth - 1), self.expr(depth - 1), self.array());
        match self.rng.u8(..18) {
            0..3 => format!("({a} {} {b})", self.pick(&["+", "-", "&", "|", "^"])),
            3 => format!("({a} * {b} % 1000)"),
            4 => format!(
                "({a} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["2", "3", "(-4)", "(zero + 5)", "(zero - 3)"])
            ),
            5 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.rng.u8(..3)),
            6 => format!("{a}.{}({b})", self.pick(&["min", "max"])),
            7 => format!("(if {a} < {b} {{ {a} }} else {{ 7 }})"),
            8..11 => self.element(array, depth - 1),
            11 => format!("pairs[{}].{}", self.index(5, 0), self.pick(&["a", "b"])),
            12 => format!("grid[{}][{}]", self.index(3, 0), self.index(4, 0)),
            13 => format!("area(shape({a}))"),
            14 if array.len < 10 => format!("({}.filter(|x| x % 2 == 0).map(|x| x % 50).sum())", array.name),
            15 => format!("(({a} as f64 * 0.75) as i64)"),
            16 | 17 if self.loops < 2 && !self.functions.is_empty() => {
                format!("{}({a} % 3 + 1, {b})", self.pick(&self.functions.clone()))
            }
            _ => a,
        }
    }
}
