//! Writes well-typed programs that end, and that lean on aliasing, ownership and evaluation order.
//! Each type is a table of templates, in which `$T` is an expression of type `T` and `@T` a changeable place.

use std::fmt::Write;

const DECLARATIONS: &str = r#"
struct P { n: i64, xs: Array<i64>, s: str }
@reference
struct D { id: i64 }
@reference
struct R { n: i64, xs: Array<i64>, p: P, d: Option<D>, grid: Array<Array<i64>> }
enum T { Leaf, Num(i64), Text(str), List(Array<i64>), Pair(T, T) }
interface V { def get(self) -> i64; def put(mut self, n: i64) }
impl V for P { def get(self) -> i64 { self.n + self.xs.len() }; def put(mut self, n: i64) { self.xs.push(n) } }
impl V for T { def get(self) -> i64 { weigh(self) }; def put(mut self, n: i64) { self = T.Pair(T.Num(n), T.Leaf) } }
def weigh(t: T) -> i64 {
    match t { Leaf => 1, Num(n) => n, Text(s) => s.len(), List(xs) => xs.len(), Pair(a, b) => (weigh(a) + weigh(b)) % 97 }
}
def two(n: i64) -> i64 { n & 1 }
let mut serial = 0
def fresh() -> D { serial += 1; D { id: serial } }
"#;

const DESTRUCTOR: &str = r#"impl D { def drop(self) { print("drop", self.id) } }"#;

struct Type {
    letter: char,
    name: &'static str,
    /// Names no variable.
    simplest: &'static str,
    values: &'static [&'static str],
    places: &'static [&'static str],
}

/// Arrays never have fewer than two elements, so that `two(..)` is a safe index.
#[rustfmt::skip]
const TYPES: &[Type] = &[
    Type { letter: 'i', name: "i64", simplest: "3",
        values: &["0", "1", "7", "-5", "(($i + $i) % 1000)", "(($i * $i) % 1000)", "(($i - $i) % 1000)", "($i / 3)", "($i & $i)",
            "$a.len()", "$s.len()", "$a[two($i)]", "$g[two($i)][1]", "$p.n", "$r.n", "weigh($t)", "($f)($i)", "$v.get()",
            "(if $b { $i } else { $i })", "($a.get($i) ?? 2)", "($a[0..2].map(|x| (x + $i) % 50).sum() % 1000)", "$m.len()",
            "(0..3).filter(|x| x != $i).map(|x| x * 2).sum()", "(match $o { Some(d) => d.id, None => $i })",
            "(match $t { Num(n) if n > 1 => n, Text(_) | Leaf => $i, List(xs) => xs[0], _ => 4 })",
            "({ @a.push($i); 1 })", "({ @i = $i; $i })", "($a[0] + ({ @a = $a; 0 }) - 1)", "$s.chars().take(3).count()"],
        places: &["@a[two($i)]", "@p.n", "$r.n"] },
    Type { letter: 'b', name: "bool", simplest: "true",
        values: &["($i < $i)", "($i == $i)", "($a == $a)", "($s < $s)", "($p == $p)", "($r == $r)", "($b && $b)", "($b || $b)",
            "(!$b)", "$o.is_some()", "$m.contains(two($i))", "($t != $t)"],
        places: &[] },
    Type { letter: 's', name: "str", simplest: r#""z""#,
        values: &[r#""""#, r#""é""#, r#"f"{$i}-{$b}""#, r#"($i.to_str() + "+")"#, "$p.s", "(if $b { $s } else { $s })",
            r#"(match $t { Text(s) => s, _ => "t" })"#],
        places: &["@p.s"] },
    Type { letter: 'a', name: "Array<i64>", simplest: "[1, 2]",
        values: &["[$i, $i]", "[$i; 3]", "$p.xs", "$r.xs", "$g[two($i)]", "$a[0..2]", "($m.get(two($i)) ?? $a)", "$a.map(|x| x % 9)",
            "(if $b { $a } else { $a })", "(match $t { List(xs) => xs, _ => $a })"],
        places: &["@p.xs", "$r.xs", "@g[two($i)]", "@g[1]", "@m.entry(two($i), [4, 5])"] },
    Type { letter: 'g', name: "Array<Array<i64>>", simplest: "[[1, 2], [3, 4]]",
        values: &["[$a, $a]", "[$a; 2]", "$r.grid"], places: &["$r.grid"] },
    Type { letter: 'm', name: "Map<i64, Array<i64>>", simplest: "[0: [8, 9]]", values: &["[1: $a, 0: $a]"], places: &[] },
    Type { letter: 'p', name: "P", simplest: r#"(P { n: 1, xs: [1, 2], s: "p" })"#,
        values: &["(P { n: $i, xs: $a, s: $s })", "(P { n: $i, ..$p })", "$r.p"], places: &["$r.p"] },
    Type { letter: 'o', name: "Option<D>", simplest: "Some(fresh())",
        values: &["(if $b { None } else { $o })", "$r.d", "@o.take()", "Some(fresh())"], places: &["$r.d"] },
    Type { letter: 'r', name: "R",
        simplest: r#"(R { n: 2, xs: [5, 6], p: P { n: 1, xs: [1, 2], s: "r" }, d: None, grid: [[0; 2]; 2] })"#,
        values: &["(R { n: $i, xs: $a, p: $p, d: $o, grid: $g })", "(if $b { $r } else { $r })"], places: &[] },
    Type { letter: 't', name: "T", simplest: "T.Leaf",
        values: &["T.Num($i)", "T.Text($s)", "T.List($a)", "T.Pair(T.Num($i), T.List($a))", "(match $t { Pair(_, b) => b, t => t })"],
        places: &[] },
    Type { letter: 'v', name: "V", simplest: "boxed_t(T.Leaf)", values: &["boxed_p($p)", "boxed_t($t)"], places: &[] },
    // Never assigned, so that no closure can come to hold itself.
    Type { letter: 'f', name: "def(i64) -> i64", simplest: "two",
        values: &["(|x: i64| (x + $i) % 100)", "(|x: i64| { @a.push(x); $i })", "(|x: i64| { @i = x; x })"], places: &[] },
];

#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "@i = $i", "@i += $i % 5", "@a = $a", "@a.push($i)", "@a[two($i)] = $i", "@a.swap(0, 1)", "@a.truncate(2)", "@a.reverse()",
    "@s = $s", "@s += $i.to_str()", r#"@s += f"<{$i}>""#, "@g = $g", "@g.push($a)", "@p = $p", "@r = $r", "@o = $o", "@t = $t",
    "@v = $v", "@v.put($i)", "@p.put($i)", "@m[two($i)] = $a", "@m.remove(two($i))", "@b = $b",
    "for k in 0..2 { @a[k] += $i % 7 }", "for k in 0..4 { @g[1][k & 1] = $i; @a = $a }", "for k in 0..3 { @a[0] = k; @a[1] += $a[0] }",
    "for k in 0..3 { let old = $a; @a[0] = k; @i = old[0] }",
    "print($i, $s)", "print($a, $b)", "print($p, $t)", "print($r)", "print($g, $m, $v)", "print($o)",
];

#[derive(Clone)]
struct Variable {
    name: String,
    letter: char,
    is_mut: bool,
}

struct Function {
    name: String,
    /// A call, as a template.
    arguments: String,
    result: char,
}

struct Generator {
    random: fastrand::Rng,
    variables: Vec<Variable>,
    functions: Vec<Function>,
    names: usize,
    /// Of the function being written.
    result: Option<char>,
    loops: usize,
}

fn type_of(letter: char) -> &'static Type {
    TYPES.iter().find(|ty| ty.letter == letter).unwrap()
}

pub fn generate(seed: u64) -> String {
    let random = fastrand::Rng::with_seed(seed);
    let mut generator =
        Generator { random, variables: Vec::new(), functions: Vec::new(), names: 0, result: None, loops: 0 };
    let mut out = format!("{DECLARATIONS}def boxed_p(p: P) -> V {{ p }}\ndef boxed_t(t: T) -> V {{ t }}\n");
    if seed.is_multiple_of(3) {
        out += DESTRUCTOR;
    }
    for ty in TYPES {
        let name = generator.declare(ty.letter, ty.letter != 'f');
        write!(
            out,
            "\nlet {}{name}: {} = {}",
            if ty.letter == 'f' { "" } else { "mut " },
            ty.name,
            ty.simplest
        )
        .unwrap();
    }
    for _ in 0..generator.random.usize(..6) {
        out += &generator.function();
    }
    out += &generator.statements(14, 2);
    let globals: Vec<&str> = generator.variables.iter().map(|variable| &*variable.name).collect();
    out + &format!("\nprint({})\n", globals.join(", "))
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> &'static Type {
        &TYPES[self.random.usize(..TYPES.len())]
    }

    fn declare(&mut self, letter: char, is_mut: bool) -> String {
        self.names += 1;
        let name = format!("_{letter}{}", self.names);
        self.variables.push(Variable { name: name.clone(), letter, is_mut });
        name
    }

    /// Prefers the latest.
    fn variable(&mut self, letter: char, needs_mut: bool) -> String {
        let fitting: Vec<_> =
            self.variables.iter().filter(|v| v.letter == letter && (v.is_mut || !needs_mut)).collect();
        fitting[self.random.usize(..fitting.len()).max(self.random.usize(..fitting.len()))].name.clone()
    }

    fn expand(&mut self, template: &str, depth: usize) -> String {
        let mut out = String::new();
        let mut characters = template.chars();
        while let Some(character) = characters.next() {
            match character {
                '$' => out += &self.value(characters.next().unwrap(), depth),
                '@' => out += &self.place(characters.next().unwrap(), depth),
                _ => out.push(character),
            }
        }
        out
    }

    fn value(&mut self, letter: char, depth: usize) -> String {
        let calls = self.functions.iter().filter(|function| function.result == letter);
        let calls: Vec<String> =
            calls.map(|function| format!("{}({})", function.name, function.arguments)).collect();
        let template = match self.random.u8(..10) {
            _ if depth == 0 => return self.variable(letter, false),
            0..4 => return self.variable(letter, false),
            4 if !calls.is_empty() && self.loops < 2 => self.pick(&calls),
            _ => self.pick(type_of(letter).values).into(),
        };
        let text = self.expand(&template, depth - 1);
        if text.starts_with('-') { format!("({text})") } else { text }
    }

    fn place(&mut self, letter: char, depth: usize) -> String {
        let places = type_of(letter).places;
        if places.is_empty() || self.random.bool() {
            return self.variable(letter, true);
        }
        let template = self.pick(places);
        self.expand(template, depth.saturating_sub(1))
    }

    fn function(&mut self) -> String {
        let globals = self.variables.len();
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        for position in 0..self.random.usize(..4) {
            let ty = self.any_type();
            let mark = if position == 0 && ty.letter != 'f' && self.random.bool() { "mut " } else { "" };
            params.push(format!("{mark}{}: {}", self.declare(ty.letter, !mark.is_empty()), ty.name));
            arguments.push(format!("{mark}{}{}", if mark.is_empty() { '$' } else { '@' }, ty.letter));
        }
        let (name, result) = (format!("call{}", self.functions.len()), self.any_type());
        self.result = Some(result.letter);
        let (body, value) = (self.statements(5, 2), self.value(result.letter, 2));
        self.result = None;
        self.variables.truncate(globals);
        let text =
            format!("\ndef {name}({}) -> {} {{{body}\nreturn {value}\n}}", params.join(", "), result.name);
        self.functions.push(Function { name, arguments: arguments.join(", "), result: result.letter });
        text
    }

    fn statements(&mut self, most: usize, depth: usize) -> String {
        (0..self.random.usize(1..=most)).map(|_| format!("\n{};", self.statement(depth))).collect()
    }

    fn block(&mut self, bound: Option<(char, bool)>, is_loop: bool, depth: usize) -> (String, String) {
        let outer = self.variables.len();
        let name = bound.map(|(letter, is_mut)| self.declare(letter, is_mut)).unwrap_or_default();
        self.loops += usize::from(is_loop);
        let body = self.statements(4, depth - 1);
        self.loops -= usize::from(is_loop);
        self.variables.truncate(outer);
        (name, format!("{{{body}\n}}"))
    }

    fn statement(&mut self, depth: usize) -> String {
        match (self.random.u8(..20), self.result) {
            (0..4, _) => {
                let ty = self.any_type();
                let (value, is_mut) = (self.value(ty.letter, 2), ty.letter != 'f' && self.random.bool());
                format!(
                    "let {}{}: {} = {value}",
                    if is_mut { "mut " } else { "" },
                    self.declare(ty.letter, is_mut),
                    ty.name
                )
            }
            (4 | 5, _) if depth > 0 => {
                let condition = self.value('b', 2);
                format!(
                    "if {condition} {} else {}",
                    self.block(None, false, depth).1,
                    self.block(None, false, depth).1
                )
            }
            (6..9, _) if depth > 0 => {
                let sources = [
                    ('i', "0..3"),
                    ('i', "0..two($i)"),
                    ('i', "$a[0..2]"),
                    ('a', "$g[0..2]"),
                    ('i', "range(4, 0, -2)"),
                ];
                let (letter, source) = self.pick(&sources);
                let source = self.expand(source, 1);
                let (name, body) = self.block(Some((letter, false)), true, depth);
                format!("for {name} in {source} {body}")
            }
            (9, _) if self.loops > 0 => {
                let template = self.pick(&["if $b { break }", "if $b { continue }"]);
                self.expand(template, 1)
            }
            (10, Some(result)) => self.expand(&format!("if $b {{ return ${result} }}"), 1),
            (11 | 12, _) if !self.functions.is_empty() => {
                let function = &self.functions[self.random.usize(..self.functions.len())];
                let call = format!("{}({})", function.name, function.arguments);
                self.expand(&call, 1)
            }
            _ => {
                let template = self.pick(STATEMENTS);
                self.expand(template, 2)
            }
        }
    }
}
