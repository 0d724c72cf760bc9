//! Writes a well-typed program that ends, by filling the holes of templates.
//!
//! | Hole | Is |
//! |---|---|
//! | `$t`, `@t`, `%t` | A value of type `t`, a place that can be changed, and the digest of a value |
//! | `#t` | A new variable, which the next `^t`, `BLOCK` or `LOOP` sees |
//! | `^t` | A value, perhaps after statements |
//! | `BLOCK`, `LOOP`, `STEPS` | Statements in braces, the same as a loop's body, and without braces |
//! | `SHOW(..)` | Prints |
//!
//! The type `any`, spelt `ANY`, is one for the whole template, and `result` is that of the function.

use fastrand::Rng;

use crate::grammar::{Form, Grammar, Tags, Template, Type};
use crate::source::{Source, mark};

/// How a pure program ends, and the same at compile time.
pub const CALL_OF_WORK: [&str; 2] = ["print(work(zero))", "print(comptime work(0))"];

/// The number of templates that a function is made of, roughly.
const SIZE: std::ops::Range<isize> = 6..26;
const TRIES: usize = 6;

#[derive(Clone)]
struct Variable {
    name: String,
    ty: String,
    is_mut: bool,
}

/// What may be written at a point.
#[derive(Clone, Default)]
struct Setting {
    /// Of the function, outside closures.
    result: Option<String>,
    /// The type that a generator yields, outside closures.
    yields: Option<String>,
    may_break: bool,
    loops: usize,
    is_stored: bool,
    may_show: bool,
}

struct Writer {
    random: Rng,
    grammar: Grammar,
    is_pure: bool,
    may_panic: bool,
    variables: Vec<Variable>,
    names: usize,
    setting: Setting,
    budget: isize,
    /// A statement for the next body, so that no function goes unused.
    last_call: Option<String>,
}

pub fn generate(seed: u64) -> Source {
    let mut random = Rng::with_seed(seed);
    let (is_pure, may_panic) = (random.u8(..5) == 0, random.u8(..4) == 0);
    let grammar = Grammar::choose(&mut random, is_pure);
    let setting = Setting { may_show: !is_pure, ..Setting::default() };
    let mut writer = Writer {
        random,
        grammar,
        is_pure,
        may_panic,
        variables: Vec::new(),
        names: 0,
        setting,
        budget: 8,
        last_call: None,
    };
    let marked = writer.program();
    Source { marked, grammar: writer.grammar }
}

impl Writer {
    fn program(&mut self) -> String {
        // The optimiser cannot know this number.
        let mut out = "let zero = os.args().len() - 1".to_owned();
        let zero = Variable { name: "zero".into(), ty: "int".into(), is_mut: false };
        if !self.is_pure {
            self.variables.push(zero.clone());
            (0..self.random.usize(..3)).for_each(|_| out += &self.declaration(true));
        }
        (0..self.random.usize(..5) / 2).for_each(|_| out += &self.function());
        self.variables.push(zero);
        self.setting.may_show = true;
        let body = self.body();
        out + &match (self.is_pure, self.random.u8(..3)) {
            (true, _) => {
                format!(
                    "\ndef work(zero: i64) -> str {{\nlet mut log = \"\"{body}\nlog\n}}\n{}\n",
                    CALL_OF_WORK[0]
                )
            }
            (false, 0) => body + "\n",
            (false, _) => format!("\ndef work(zero: i64) {{{body}\n}}\nfor n in zero..2 {{ work(n) }}\n"),
        }
    }

    /// Declares some variables, works on them, and shows those in sight.
    fn body(&mut self) -> String {
        self.budget = self.random.isize(SIZE);
        let mut out: String = (0..self.random.usize(2..4)).map(|_| self.declaration(true)).collect();
        self.budget = self.random.isize(SIZE);
        while self.budget > 0 {
            out += &self.statement(3);
        }
        if let Some(call) = self.last_call.take() {
            let any = self.any_type(Type::is_plain);
            out += &self.fill(&call, &any, 1).map_or(String::new(), |text| mark("", &format!("\n{text};")));
        }
        for variable in self.variables.clone().iter().rev().take(6) {
            for digest in self.ty(&variable.ty).digests.clone() {
                let text = format!("SHOW({})", digest.replace("SELF", &variable.name));
                if self.setting.may_show && self.random.u8(..6) > 0 {
                    out += &mark("", &format!("\n{};", self.show(&text)));
                }
            }
        }
        out
    }

    /// Writes a function, a recursive one or a generator, and adds the templates that call it.
    fn function(&mut self) -> String {
        let (outer, setting, templates) =
            (self.variables.len(), self.setting.clone(), self.grammar.templates.len());
        self.names += 1;
        let (name, result) = (format!("call{}", self.names), self.any_type(|_| true));
        let is_generator = self.random.u8(..if self.grammar.find("stream").is_some() { 2 } else { 8 }) == 0;
        let is_recursive = !is_generator && self.random.u8(..4) == 0;
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        for position in 0..self.random.usize(..3) {
            let ty = self.any_type(|ty| !ty.tags.has("unique"));
            let is_mut = position == 0 && !is_generator && !ty.tags.has("fixed") && self.random.bool();
            let (word, sigil) = if is_mut { ("mut ", '@') } else { ("", '$') };
            params.push(format!("{word}{}: {}", self.declare(&ty.name, is_mut), ty.spelling));
            arguments.push(format!("{word}{sigil}{}", ty.name));
        }
        let call = |depth: &str| format!("{name}({})", [&arguments[..], &[depth.into()]].concat().join(", "));
        params.push("depth: i64".into());
        self.variables.push(Variable { name: "depth".into(), ty: "int".into(), is_mut: false });
        let (ty, spelling) = (&result.name, &result.spelling);
        let text = if is_generator {
            self.setting.yields = Some(ty.clone());
            self.add(Form::Statement, "", format!("yield ${ty}"), "yields", 12);
            let (body, last) = (self.body(), self.value(ty, 1));
            format!("Stream<{spelling}> {{{body}\nyield {last}\n}}")
        } else {
            self.setting.result = Some(ty.clone());
            let again = format!("(if depth > 0 {{ {} }} else {{ ${ty} }})", call("depth - 1"));
            self.add(Form::Value, ty, again.clone(), "calls in-function once", 3 * usize::from(is_recursive));
            self.add(
                Form::Statement,
                "",
                format!("let _ = {again}"),
                "calls in-function once",
                6 * usize::from(is_recursive),
            );
            let (body, last) = (self.body(), self.value(ty, 2));
            format!("{spelling} {{{body}\nreturn {last}\n}}")
        };
        self.variables.truncate(outer);
        self.grammar.templates.truncate(templates);
        self.setting = setting;
        let call = call("two($int) + 1");
        let digest = result.digests[0].replace("SELF", "shown");
        let digest = if self.is_pure { format!("let _ = {digest}") } else { format!("print({digest})") };
        self.last_call = Some(match is_generator {
            true => format!("for shown in {call}.take(3) {{ {digest} }}"),
            false => format!("({{ let shown = {call}; {digest} }})"),
        });
        if is_generator {
            self.add(Form::Statement, "", format!("for #{ty} in {call}.take(4) LOOP"), "calls", 6);
            self.add(Form::Value, ty, format!("({call}.take(2).last() ?? ${ty})"), "calls", 3);
        } else {
            self.add(Form::Statement, "", format!("let _ = {call}"), "calls", 3);
            self.add(Form::Statement, "", format!("@{ty} = {call}"), "calls", 4);
            self.add(Form::Value, ty, call, "calls", 3);
        }
        mark("", &format!("\ndef {name}({}) -> {text}", params.join(", ")))
    }

    fn add(&mut self, form: Form, ty: &str, text: String, tags: &str, weight: usize) {
        let template = Template { form, ty: ty.into(), text, tags: Tags::new(tags) };
        self.grammar.templates.extend(vec![template; weight]);
    }

    fn ty(&self, name: &str) -> &Type {
        self.grammar.find(name).unwrap()
    }

    /// One that has variables. Prefers those of the later themes.
    fn any_type(&mut self, fits: impl Fn(&Type) -> bool) -> Type {
        let types: Vec<_> =
            self.grammar.types.iter().filter(|ty| !ty.tags.has("literal") && fits(ty)).collect();
        let at = self.random.usize(..types.len());
        types[if at < 2 { self.random.usize(..types.len()) } else { at }].clone()
    }

    fn new_variable(&mut self, ty: &str, is_mut: bool) -> Variable {
        self.names += 1;
        Variable { name: format!("_{ty}{}", self.names), ty: ty.into(), is_mut }
    }

    fn declare(&mut self, ty: &str, is_mut: bool) -> String {
        let variable = self.new_variable(ty, is_mut);
        self.variables.push(variable.clone());
        variable.name
    }

    fn declaration(&mut self, is_mut: bool) -> String {
        // Types that have no variable yet get a second chance.
        let (first, second) = (self.any_type(|_| true), self.any_type(|_| true));
        let ty = if self.variable(&first.name, true).is_some() { second } else { first };
        let (value, is_mut) = (self.value(&ty.name, 2), is_mut && !ty.tags.has("fixed"));
        let word = if is_mut { "mut " } else { "" };
        mark("", &format!("\nlet {word}{}: {} = {value};", self.declare(&ty.name, is_mut), ty.spelling))
    }

    /// Prefers the latest.
    fn variable(&mut self, ty: &str, needs_mut: bool) -> Option<String> {
        let fitting: Vec<_> =
            self.variables.iter().filter(|v| v.ty == ty && (v.is_mut || !needs_mut)).collect();
        let mut position = || self.random.choice(0..fitting.len());
        Some(fitting[position()?.max(position()?)].name.clone())
    }

    fn allows(&self, template: &Template) -> bool {
        let setting = &self.setting;
        template.tags.all().all(|tag| match tag {
            "panics" => self.may_panic,
            "impure" => !self.is_pure,
            "calls" => !setting.is_stored && setting.loops < 2,
            "once" => setting.loops == 0,
            "shows" => !setting.is_stored && setting.may_show,
            "in-loop" => setting.may_break,
            "in-function" => setting.result.is_some(),
            "yields" => setting.yields.is_some(),
            "closure" | "stores" => true,
            _ => setting.result.as_deref() == Some(tag.strip_prefix("gives-").expect("a known tag")),
        })
    }

    fn fill_one_of(&mut self, form: Form, ty: &str, depth: usize) -> Option<String> {
        let takes_any = form == Form::Value && self.ty(ty).is_plain() && self.random.u8(..5) < 2;
        let fits =
            |t: &&Template| t.form == form && (t.ty == ty || t.ty == "any" && takes_any) && self.allows(t);
        let fitting: Vec<Template> = self.grammar.templates.iter().filter(fits).cloned().collect();
        (0..TRIES).find_map(|_| {
            let template = self.random.choice(&fitting)?;
            let (setting, variables, budget) = (self.setting.clone(), self.variables.len(), self.budget);
            if template.tags.has("closure") {
                let is_stored =
                    template.tags.has("stores") || form == Form::Value && self.ty(ty).tags.has("stored");
                let (result, yields, loops) = (None, None, setting.loops + 1);
                let is_stored = is_stored || setting.is_stored;
                self.setting =
                    Setting { result, yields, may_break: false, loops, is_stored, ..setting.clone() };
            }
            let any = match template.ty == "any" {
                true => self.ty(ty).clone(),
                false => self.any_type(Type::is_plain),
            };
            let text = self.fill(&template.text, &any, depth);
            self.setting = setting;
            self.variables.truncate(variables);
            self.budget = if text.is_some() { self.budget - 1 } else { budget };
            text
        })
    }

    /// Fails if the template needs a type or a place that the program lacks.
    fn fill(&mut self, template: &str, any: &Type, depth: usize) -> Option<String> {
        let template = self.show(template).replace("ANY", &any.spelling);
        let (mut out, mut rest, mut bound) = (String::new(), &*template, Vec::new());
        while let Some(first) = rest.chars().next() {
            let after = &rest[first.len_utf8()..];
            let word = &after[..after.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(after.len())];
            if let Some(keyword) = ["BLOCK", "LOOP", "STEPS"].into_iter().find(|word| rest.starts_with(word))
            {
                let steps = self.scope(&mut bound, |writer| writer.steps(keyword == "LOOP", depth))?;
                out += &if keyword == "STEPS" { steps } else { format!("{{{steps}\n}}") };
                rest = &rest[keyword.len()..];
            } else if "$@#^%".contains(first) && !word.is_empty() {
                let ty = match word {
                    "any" => any.name.clone(),
                    "result" => self.setting.result.clone()?,
                    _ => self.grammar.find(word)?.name.clone(),
                };
                out += &self.hole(first, &ty, &mut bound, depth)?;
                rest = &after[word.len()..];
            } else {
                out.push(first);
                rest = after;
            }
        }
        Some(out)
    }

    fn hole(&mut self, sigil: char, ty: &str, bound: &mut Vec<Variable>, depth: usize) -> Option<String> {
        match sigil {
            '$' => Some(self.value(ty, depth)),
            '@' => self.place(ty, depth),
            '%' => {
                let digest = self.ty(ty).digests.last()?.replace("SELF", "shown");
                Some(format!("({{ let shown = {}; {digest} }})", self.value(ty, depth)))
            }
            '#' => {
                bound.push(self.new_variable(ty, false));
                Some(bound.last()?.name.clone())
            }
            _ => self.scope(bound, |writer| {
                let steps = (writer.random.u8(..3) == 0).then(|| writer.steps(false, depth)).flatten();
                let value = writer.value(ty, depth.max(1));
                Some(steps.map_or(value.clone(), |steps| format!("({{{steps} {value} }})")))
            }),
        }
    }

    fn scope<T>(&mut self, bound: &mut Vec<Variable>, write: impl FnOnce(&mut Writer) -> T) -> T {
        let outer = self.variables.len();
        self.variables.append(bound);
        let written = write(self);
        self.variables.truncate(outer);
        written
    }

    /// A pure program has a log in place of output.
    fn show(&self, text: &str) -> String {
        match text.strip_prefix("SHOW") {
            Some(value) if self.is_pure => format!("log += ({value}, 0).to_str()"),
            Some(value) => format!("print{value}"),
            None => text.into(),
        }
    }

    fn value(&mut self, ty: &str, depth: usize) -> String {
        let tags = self.ty(ty).tags.clone();
        let has_room = depth > 0 && self.budget > -SIZE.end;
        let variable = if tags.has("unique") { None } else { self.variable(ty, false) };
        let text = match variable {
            Some(name) if !has_room || self.random.u8(..5) < 2 => Some(name),
            _ if has_room || ["digit", "edge", "divisor"].contains(&ty) => {
                self.fill_one_of(Form::Value, ty, depth.saturating_sub(1))
            }
            // A condition that the optimiser can decide leaves no paths to meet.
            _ if ty == "bool" => self.variable("int", false).map(|name| format!("(two({name}) == 0)")),
            _ => None,
        };
        text.map_or_else(|| self.ty(ty).simplest.clone(), |text| mark(ty, &text))
    }

    fn place(&mut self, ty: &str, depth: usize) -> Option<String> {
        match self.variable(ty, true) {
            Some(name) if self.random.bool() => Some(name),
            variable if self.budget > -SIZE.end => {
                self.budget -= 2;
                self.fill_one_of(Form::Place, ty, depth.saturating_sub(1)).or(variable)
            }
            variable => variable,
        }
    }

    fn steps(&mut self, is_loop: bool, depth: usize) -> Option<String> {
        if depth == 0 || is_loop && self.setting.loops >= 2 {
            return None;
        }
        let outer = self.setting.clone();
        self.setting.loops += usize::from(is_loop);
        self.setting.may_break |= is_loop;
        let steps = (0..self.random.usize(1..=depth + 1)).map(|_| self.statement(depth)).collect();
        self.setting = outer;
        Some(steps)
    }

    fn statement(&mut self, depth: usize) -> String {
        self.budget -= 1;
        if self.random.u8(..7) == 0 {
            let is_mut = self.random.bool();
            return self.declaration(is_mut);
        }
        let text = self.fill_one_of(Form::Statement, "", depth - 1);
        text.map(|text| mark("", &format!("\n{text};"))).unwrap_or_default()
    }
}
