//! The types and templates of one program: a random part of two or three of the files in `themes/`.
//! Leaving most out lets the rest meet often.
//!
//! | Line | Meaning |
//! |---|---|
//! | `type NAME ZYN` | A type, and how Zyn spells it |
//! | `NAME simplest E` | A value of it that names no variable |
//! | `NAME digest E` | What to print of the variable `SELF`, if not itself |
//! | `NAME = E`, `NAME @ E`, `do S` | A template for a value, a place or a statement |
//! | `declare NAME D` | Goes, with its indented lines, into a program that says `NAME`. Several are alternatives. |
//!
//! Words after `//` are tags, which `Writer::allows` reads. `program.rs` lists the holes of a template.

use fastrand::Rng;

const CORE: &str = include_str!("themes/core.txt");
const CONTAINERS: &str = include_str!("themes/containers.txt");
const GRAPH: &str = include_str!("themes/graph.txt");
const INSTANCES: &str = include_str!("themes/instances.txt");
const STREAMS: &str = include_str!("themes/streams.txt");

/// The likelier ones stand more than once.
const THEMES: &[&str] = &[
    GRAPH,
    GRAPH,
    GRAPH,
    INSTANCES,
    INSTANCES,
    INSTANCES,
    CONTAINERS,
    STREAMS,
    include_str!("themes/arrays.txt"),
    include_str!("themes/arrays.txt"),
    include_str!("themes/closures.txt"),
    include_str!("themes/failures.txt"),
    include_str!("themes/numbers.txt"),
    include_str!("themes/numbers.txt"),
    include_str!("themes/owners.txt"),
    include_str!("themes/text.txt"),
];

#[derive(Clone, Default)]
pub struct Tags(String);

impl Tags {
    pub fn new(words: &str) -> Tags {
        Tags(words.into())
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }

    pub fn has(&self, tag: &str) -> bool {
        self.all().any(|word| word == tag)
    }
}

#[derive(Clone, Default)]
pub struct Type {
    pub name: String,
    pub spelling: String,
    pub simplest: String,
    pub digests: Vec<String>,
    /// `literal` has no variables, `fixed` none that is `mut`, and `unique` none that is copied. A `stored`
    /// closure calls no other. `impure` is no use at compile time, and `rare` is slow to compile.
    pub tags: Tags,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Value,
    Place,
    Statement,
}

#[derive(Clone)]
pub struct Template {
    pub form: Form,
    /// Empty for a statement.
    pub ty: String,
    pub text: String,
    pub tags: Tags,
}

#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub text: String,
    tags: Tags,
}

#[derive(Default)]
pub struct Grammar {
    pub types: Vec<Type>,
    pub templates: Vec<Template>,
    pub declarations: Vec<Declaration>,
}

impl Grammar {
    pub fn choose(random: &mut Rng, is_pure: bool) -> Grammar {
        let mut themes = vec![CORE];
        for _ in 0..random.usize(1..=3) {
            let theme = random.choice(THEMES).unwrap();
            if !themes.contains(theme) {
                themes.push(theme);
            }
        }
        let mut grammar = Grammar::default();
        for theme in themes.iter().filter(|theme| ![GRAPH, CONTAINERS].contains(theme)) {
            grammar.add(theme, random, is_pure);
        }
        if themes.contains(&GRAPH) {
            // Each of the two names a type of the other.
            let node = Grammar::parse(GRAPH).types.remove(0);
            let first = grammar.types.len();
            grammar.add(&node.substitute("item", CONTAINERS), random, is_pure);
            let held = grammar.types[first + random.usize(..grammar.types.len() - first)].clone();
            grammar.add(&held.substitute("held", GRAPH), random, is_pure);
        } else if themes.contains(&CONTAINERS) {
            let items: Vec<&Type> = grammar.types.iter().filter(|ty| ty.is_plain()).collect();
            let item = items[random.usize(..items.len()).max(random.usize(..items.len()))];
            grammar.add(&item.substitute("item", CONTAINERS), random, is_pure);
        }
        random.shuffle(&mut grammar.declarations);
        grammar.declarations.retain(|declaration| !(is_pure && declaration.tags.has("impure")));
        grammar.declarations.sort_by(|a, b| a.name.cmp(&b.name));
        grammar.declarations.dedup_by(|a, b| a.name == b.name);
        grammar
    }

    pub fn find(&self, name: &str) -> Option<&Type> {
        self.types.iter().find(|ty| ty.name == name)
    }

    /// Keeps the first type that has variables, unless the theme is of containers, and some of the rest.
    fn add(&mut self, text: &str, random: &mut Rng, is_pure: bool) {
        let Grammar { mut types, mut templates, declarations } = Grammar::parse(text);
        types.retain(|ty| !(is_pure && ty.tags.has("impure")));
        let is_containers = types[0].name == "row";
        let sure = match is_containers {
            true => random.usize(..types.len()),
            false => types.iter().position(|ty| !ty.tags.has("literal")).unwrap_or(0),
        };
        for (at, ty) in types.into_iter().enumerate() {
            let odds = if ty.tags.has("rare") || is_containers { 0.15 } else { 0.6 };
            if at == sure || text == CORE || ty.tags.has("literal") || random.f64() < odds {
                self.types.push(ty);
            }
        }
        let odds = |template: &Template| if template.ty == "any" { 0.3 } else { 0.8 };
        templates.retain(|template| random.f64() < odds(template));
        self.templates.extend(templates);
        self.declarations.extend(declarations);
    }

    fn parse(text: &str) -> Grammar {
        let mut grammar = Grammar::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if line.starts_with(' ') {
                grammar.declarations.last_mut().unwrap().text += &format!("\n{line}");
                continue;
            }
            let (line, tags) = line.split_once(" // ").unwrap_or((line, ""));
            let (first, rest) = line.split_once(' ').unwrap();
            let (second, last) = rest.split_once(' ').unwrap_or((rest, ""));
            let (tags, text) = (Tags::new(tags), last.to_owned());
            match (first, second) {
                ("do", _) => {
                    let (ty, text) = (String::new(), rest.into());
                    grammar.templates.push(Template { form: Form::Statement, ty, text, tags });
                }
                ("declare", name) => grammar.declarations.push(Declaration { name: name.into(), text, tags }),
                ("type", name) => {
                    grammar.types.push(Type { name: name.into(), spelling: text, tags, ..Type::default() });
                }
                (_, "simplest") => grammar.types.last_mut().unwrap().simplest = text,
                (_, "digest") => grammar.types.last_mut().unwrap().digests.push(text),
                (ty, "=") => {
                    grammar.templates.push(Template { form: Form::Value, ty: ty.into(), text, tags })
                }
                (ty, "@") => {
                    grammar.templates.push(Template { form: Form::Place, ty: ty.into(), text, tags })
                }
                _ => panic!("a theme has the line `{line}`"),
            }
        }
        grammar
            .types
            .iter_mut()
            .filter(|ty| ty.digests.is_empty())
            .for_each(|ty| ty.digests.push("SELF".into()));
        grammar
    }
}

impl Type {
    /// Whether it can be kept in a variable, copied and assigned.
    pub fn is_plain(&self) -> bool {
        !["literal", "fixed", "unique"].iter().any(|tag| self.tags.has(tag))
    }

    /// Puts this type where a theme says `alias`. In capitals that is its spelling, and may end in `_SIMPLEST`,
    /// or in `_DIGEST` for the digest of `it`.
    fn substitute(&self, alias: &str, theme: &str) -> String {
        let capitals = alias.to_uppercase();
        let mut text = theme
            .replace(&format!("{capitals}_SIMPLEST"), &self.simplest)
            .replace(&format!("{capitals}_DIGEST"), &self.digests[0].replace("SELF", "it"))
            .replace(&capitals, &self.spelling);
        for sigil in ['$', '@', '#', '^', '\n'] {
            text = text.replace(&format!("{sigil}{alias}"), &format!("{sigil}{}", self.name));
        }
        text
    }
}
