//! Reads the signature of a dynamic export, and says how each of its slots crosses.

use serde::{Deserialize, Serialize};
use zyn_bytecode::Passing;
use zyn_plugin::{Param, Type};

const MAX_DEPTH: usize = 32;

/// What a slot holds, as far as the host has to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Word,
    Text,
    Bytes,
    Words,
    Texts,
    Value,
}

pub fn shapes(ty: &Type) -> Vec<Shape> {
    match ty {
        Type::Never => Vec::new(),
        Type::Tuple(parts) => parts.iter().flat_map(shapes).collect(),
        Type::Option(_) | Type::Result(_) => shapes(&ty.without_enums()),
        Type::Str => vec![Shape::Text],
        Type::Host(_) => vec![Shape::Value],
        Type::Array(element) => vec![match **element {
            Type::Byte | Type::Bool => Shape::Bytes,
            Type::Str => Shape::Texts,
            _ => Shape::Words,
        }],
        _ => vec![Shape::Word],
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit()) && text.chars().all(is_name_char)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Gives `None` unless it is well formed, and all its types can cross.
pub fn parse(signature: &'static str) -> Option<(Vec<Param>, Type)> {
    let mut reader = Reader(signature);
    let params = reader.list(Reader::param)?;
    let result = if reader.eat("->") { reader.ty(true, 0)? } else { Type::Tuple(Vec::new()) };
    let changed = params.iter().filter(|param| param.passing == Passing::Mutated).count();
    (reader.0.trim().is_empty() && changed <= 1).then_some((params, result))
}

struct Reader(&'static str);

impl Reader {
    fn eat(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn name(&mut self) -> Option<&'static str> {
        let text = self.0.trim_start();
        let (name, rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
        self.0 = rest;
        is_name(name).then_some(name)
    }

    fn list<X>(&mut self, item: impl Fn(&mut Reader) -> Option<X>) -> Option<Vec<X>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn param(&mut self) -> Option<Param> {
        let is_mut = self.eat("mut ");
        let name = self.name()?;
        self.expect(":")?;
        let ty = self.ty(false, 0)?;
        let is_numbers =
            matches!(&ty, Type::Array(it) if matches!(**it, Type::Int | Type::Float | Type::Byte));
        let passing = if is_mut { is_numbers.then_some(Passing::Mutated)? } else { Passing::Borrowed };
        Some(Param { name, ty, passing })
    }

    fn ty(&mut self, is_result: bool, depth: usize) -> Option<Type> {
        let inner = |reader: &mut Reader| (depth < MAX_DEPTH).then(|| reader.ty(is_result, depth + 1))?;
        if self.0.trim_start().starts_with('(') {
            return self.list(inner).filter(|parts| parts.len() != 1).map(Type::Tuple);
        }
        let name = self.name()?;
        if !self.eat("<") {
            return match name {
                "i64" => Some(Type::Int),
                "f64" => Some(Type::Float),
                "u8" => Some(Type::Byte),
                "bool" => Some(Type::Bool),
                "char" => Some(Type::Char),
                "str" => Some(Type::Str),
                "Never" => is_result.then_some(Type::Never),
                _ => name.starts_with(char::is_uppercase).then_some(Type::Host(name)),
            };
        }
        let part = Box::new(inner(self)?);
        let is_element =
            matches!(*part, Type::Int | Type::Float | Type::Byte | Type::Bool | Type::Char | Type::Str);
        let ty = match name {
            "Array" if is_element => Type::Array(part),
            "Option" if is_result => Type::Option(part),
            "Result" if is_result && self.eat(",") && self.eat("Error") => Type::Result(part),
            _ => return None,
        };
        self.expect(">").map(|()| ty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_crosses() {
        let (params, result) =
            parse(" ( mutable:(i64,Lamp), mut xs : Array<f64> )->Result<Option<Array<str>>,Error> ").unwrap();
        let params = params.iter().map(|param| format!("{} {} {:?}", param.name, param.ty, param.passing));
        assert_eq!(params.collect::<Vec<_>>(), ["mutable (i64, Lamp) Borrowed", "xs Array<f64> Mutated"]);
        assert_eq!(shapes(&result), [Shape::Word, Shape::Word, Shape::Texts, Shape::Text]);
        assert_eq!(parse("()"), Some((Vec::new(), Type::Tuple(Vec::new()))));
    }

    #[test]
    fn refuses_the_rest() {
        let deep = format!("() -> {}", "Option<".repeat(100_000)).leak();
        for signature in [
            "",
            "(",
            "(a)",
            "(a: i32)",
            "(a: i64 b: i64)",
            "(a: (i64))",
            "(a: Option<i64>)",
            "(a: Array<Array<i64>>)",
            "(a: Map<str, str>)",
            "(mut a: str)",
            "(mut a: Array<i64>, mut b: Array<i64>)",
            "() -> Result<i64>",
            "() -> i64 {}",
            deep,
        ] {
            assert_eq!(parse(signature), None, "{signature:.40}");
        }
    }
}
