//! The Zyn source that declares a closure. An import has no enums, so one that needs them gets a function
//! beside it, which takes them apart and puts them together.

use crate::shape::{Prototype, Shape, listed};

pub fn declare(name: &str, symbol: &str, Prototype { params, result }: &Prototype) -> String {
    let signature = |form: fn(&Shape) -> Shape| {
        let params = params.iter().enumerate().map(|(at, param)| format!("a{at}: {}", form(param)));
        format!("({}) -> {}", listed(params), form(result))
    };
    let (flat, whole) = (signature(Shape::flat), signature(Shape::clone));
    if flat == whole {
        return format!("@native(\"{symbol}\") pub def {name}{flat}\n");
    }
    let arguments = listed(params.iter().enumerate().map(|(at, param)| apart(param, &format!("a{at}"))));
    let value = together(result, "flat");
    format!(
        "@native(\"{symbol}\") def {name}__flat{flat}\n\
         pub def {name}{whole} {{ let flat = {name}__flat({arguments}); {value} }}\n"
    )
}

fn each_part(parts: &[Shape], path: &str, convert: fn(&Shape, &str) -> String) -> String {
    match parts {
        [only] => convert(only, path),
        _ => format!(
            "({})",
            listed(parts.iter().enumerate().map(|(at, part)| convert(part, &format!("{path}.{at}"))))
        ),
    }
}

fn apart(shape: &Shape, path: &str) -> String {
    match shape {
        Shape::Option(value) => {
            let (some, none) = (apart(value, "v"), zero(&value.flat()));
            format!("match {path} {{ Some(v) => (true, {some}), None => (false, {none}) }}")
        }
        Shape::Result(value) => {
            let (ok, none) = (apart(value, "v"), zero(&value.flat()));
            format!("match {path} {{ Ok(v) => (true, {ok}, \"\"), Err(e) => (false, {none}, e.message) }}")
        }
        Shape::Tuple(parts) => each_part(parts, path, apart),
        Shape::Scalar(..) | Shape::Array(_) => path.to_owned(),
    }
}

fn together(shape: &Shape, path: &str) -> String {
    let inner = |value| together(value, &format!("{path}.1"));
    match shape {
        Shape::Option(value) => format!("if {path}.0 {{ Some({}) }} else {{ None }}", inner(value)),
        Shape::Result(value) => {
            format!("if {path}.0 {{ Ok({}) }} else {{ Err(Error {{ message: {path}.2 }}) }}", inner(value))
        }
        Shape::Tuple(parts) => each_part(parts, path, together),
        Shape::Scalar(..) | Shape::Array(_) => path.to_owned(),
    }
}

fn zero(flat: &Shape) -> String {
    match flat {
        Shape::Scalar(_, _, zero) => (*zero).to_owned(),
        Shape::Tuple(parts) => format!("({})", listed(parts.iter().map(zero))),
        _ => "[]".to_owned(),
    }
}
