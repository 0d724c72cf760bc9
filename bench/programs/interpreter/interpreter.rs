use std::collections::HashMap;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Number(f64),
    Name(&'a str),
    Symbol(char),
    End,
}

enum Expr<'a> {
    Constant(f64),
    Variable(&'a str),
    Negate(Box<Self>),
    Binary(char, Box<Self>, Box<Self>),
    If(Box<Self>, Box<Self>, Box<Self>),
    Let(&'a str, Box<Self>, Box<Self>),
    Call(&'a str, Vec<Self>),
}

fn tokenize(source: &str) -> Outcome<Vec<Token<'_>>> {
    let chars: Vec<char> = source.chars().collect();
    let (mut tokens, mut at) = (Vec::new(), 0);
    while at < chars.len() {
        let (start, first) = (at, chars[at]);
        at += 1;
        if first.is_ascii_digit() {
            while at < chars.len() && (chars[at].is_ascii_digit() || chars[at] == '.') {
                at += 1;
            }
            tokens.push(Token::Number(source[start..at].parse()?));
        } else if first.is_alphabetic() {
            while at < chars.len() && chars[at].is_alphabetic() {
                at += 1;
            }
            tokens.push(Token::Name(&source[start..at]));
        } else if first != ' ' {
            tokens.push(Token::Symbol(first));
        }
    }
    tokens.push(Token::End);
    Ok(tokens)
}

fn precedence(symbol: char) -> u32 {
    match symbol {
        '<' | '>' => 1,
        '+' | '-' => 2,
        '*' | '/' => 3,
        _ => 0,
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Token<'a> {
        self.at += 1;
        self.tokens[self.at - 1]
    }

    fn expect(&mut self, wanted: Token) -> Outcome<()> {
        if self.next() == wanted { Ok(()) } else { Err(format!("expected {wanted:?}").into()) }
    }

    fn before(&mut self, closer: Token) -> Outcome<Expr<'a>> {
        let expr = self.expression(0)?;
        self.expect(closer)?;
        Ok(expr)
    }

    fn operand(&mut self) -> Outcome<Expr<'a>> {
        match self.next() {
            Token::Number(value) => Ok(Expr::Constant(value)),
            Token::Symbol('-') => Ok(Expr::Negate(self.operand()?.into())),
            Token::Symbol('(') => self.before(Token::Symbol(')')),
            Token::Name("if") => {
                let (condition, yes) = (self.before(Token::Name("then"))?, self.before(Token::Name("else"))?);
                Ok(Expr::If(condition.into(), yes.into(), self.expression(0)?.into()))
            }
            Token::Name("let") => {
                let Token::Name(name) = self.next() else { return Err("expected a name".into()) };
                self.expect(Token::Symbol('='))?;
                Ok(Expr::Let(name, self.before(Token::Name("in"))?.into(), self.expression(0)?.into()))
            }
            Token::Name(name) if self.tokens[self.at] == Token::Symbol('(') => {
                let mut arguments = Vec::new();
                while self.next() != Token::Symbol(')') {
                    arguments.push(self.expression(0)?);
                }
                Ok(Expr::Call(name, arguments))
            }
            Token::Name(name) => Ok(Expr::Variable(name)),
            other => Err(format!("unexpected {other:?}").into()),
        }
    }

    fn expression(&mut self, floor: u32) -> Outcome<Expr<'a>> {
        let mut left = self.operand()?;
        while let Token::Symbol(symbol) = self.tokens[self.at] {
            if precedence(symbol) <= floor {
                break;
            }
            self.at += 1;
            left = Expr::Binary(symbol, left.into(), self.expression(precedence(symbol))?.into());
        }
        Ok(left)
    }
}

type Functions = HashMap<&'static str, fn(&[f64]) -> f64>;

fn evaluate<'a>(expr: &Expr<'a>, scope: &mut HashMap<&'a str, f64>, functions: &Functions) -> Outcome<f64> {
    match expr {
        Expr::Constant(value) => Ok(*value),
        Expr::Variable(name) => {
            scope.get(name).copied().ok_or_else(|| format!("unknown variable {name}").into())
        }
        Expr::Negate(inner) => Ok(-evaluate(inner, scope, functions)?),
        Expr::Binary(symbol, left, right) => {
            let a = evaluate(left, scope, functions)?;
            let b = evaluate(right, scope, functions)?;
            match symbol {
                '+' => Ok(a + b),
                '-' => Ok(a - b),
                '*' => Ok(a * b),
                '/' if b == 0.0 => Err("division by zero".into()),
                '/' => Ok(a / b),
                '<' => Ok(f64::from(a < b)),
                _ => Ok(f64::from(a > b)),
            }
        }
        Expr::If(condition, yes, no) => {
            let branch = if evaluate(condition, scope, functions)? != 0.0 { yes } else { no };
            evaluate(branch, scope, functions)
        }
        Expr::Let(name, value, body) => {
            let value = evaluate(value, scope, functions)?;
            let outer = scope.insert(name, value).expect("a known name");
            let result = evaluate(body, scope, functions);
            scope.insert(name, outer);
            result
        }
        Expr::Call(name, arguments) => {
            let function = functions.get(name).ok_or_else(|| format!("unknown function {name}"))?;
            let mut values = Vec::new();
            for argument in arguments {
                values.push(evaluate(argument, scope, functions)?);
            }
            Ok(function(&values))
        }
    }
}

struct Random(usize);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0 * 16807 % 2147483647;
        self.0 % bound
    }
}

const NAMES: &[&str] = &["x", "y", "rate", "total"];

fn pick(random: &mut Random, choices: &[&'static str]) -> &'static str {
    choices[random.below(choices.len())]
}

fn invent(random: &mut Random, depth: u32) -> String {
    if depth == 0 {
        return if random.below(3) == 0 {
            format!("{}.5", random.below(20))
        } else {
            pick(random, NAMES).into()
        };
    }
    let part = |random: &mut Random| invent(random, depth - 1);
    match random.below(10) {
        0 => {
            let condition = format!("{} {} {}", part(random), pick(random, &["<", ">"]), part(random));
            format!("(if {condition} then {} else {})", part(random), part(random))
        }
        1 => format!("(let {} = {} in {})", pick(random, NAMES), part(random), part(random)),
        2 => format!("{}({}, {})", pick(random, &["min", "max", "hypot"]), part(random), part(random)),
        3 => format!("-({})", part(random)),
        _ => format!("({} {} {})", part(random), pick(random, &["+", "-", "*", "/", "+", "-"]), part(random)),
    }
}

fn main() -> Outcome<()> {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let mut functions = Functions::new();
    functions.insert("min", |values| values[0].min(values[1]));
    functions.insert("max", |values| values[0].max(values[1]));
    functions.insert("hypot", |values| (values[0] * values[0] + values[1] * values[1]).sqrt());
    let mut random = Random(17);
    let (mut total, mut failures) = (0.0, 0);
    for _ in 0..args[0] {
        let source = invent(&mut random, 6);
        let formula = Parser { tokens: tokenize(&source)?, at: 0 }.before(Token::End)?;
        for input in 0..args[1] {
            let (x, y) = (input as f64 + 0.25, (input % 7) as f64 - 3.5);
            let mut scope = HashMap::from([("x", x), ("y", y), ("rate", 0.75), ("total", 12.0)]);
            match evaluate(&formula, &mut scope, &functions) {
                Ok(value) => total += value.clamp(-100.0, 100.0),
                Err(_) => failures += 1,
            }
        }
    }
    println!("{total:.3} {failures}");
    Ok(())
}
