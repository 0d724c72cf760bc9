use std::collections::HashMap;

type Parsed<T> = Result<T, Box<dyn std::error::Error>>;

enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Object(HashMap<String, Value>),
}

struct Parser {
    chars: Vec<char>,
    at: usize,
}

impl Parser {
    fn peek(&self) -> Option<char> {
        self.chars.get(self.at).copied()
    }

    fn next(&mut self) -> Parsed<char> {
        let c = self.peek().ok_or("unexpected end")?;
        self.at += 1;
        Ok(c)
    }

    fn skip_spaces(&mut self) {
        while let Some(' ' | '\n' | '\t' | '\r') = self.peek() {
            self.at += 1;
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_spaces();
        let found = self.peek() == Some(wanted);
        if found {
            self.at += 1;
        }
        found
    }

    fn expect(&mut self, wanted: char) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { Err(format!("expected {wanted} at {}", self.at).into()) }
    }

    fn keyword(&mut self, word: &str, value: Value) -> Parsed<Value> {
        for c in word.chars() {
            if self.next()? != c {
                return Err(format!("expected {word}").into());
            }
        }
        Ok(value)
    }

    fn number(&mut self) -> Parsed<Value> {
        let mut digits = String::new();
        while let Some(c @ ('0'..='9' | '-' | '+' | '.' | 'e' | 'E')) = self.peek() {
            digits.push(c);
            self.at += 1;
        }
        Ok(Value::Number(digits.parse()?))
    }

    fn string(&mut self) -> Parsed<String> {
        self.expect('"')?;
        let mut text = String::new();
        loop {
            match self.next()? {
                '"' => return Ok(text),
                '\\' => text.push(match self.next()? {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    other => other,
                }),
                c => text.push(c),
            }
        }
    }

    fn list(&mut self) -> Parsed<Value> {
        self.expect('[')?;
        let mut items = Vec::new();
        while !self.eat(']') {
            if !items.is_empty() {
                self.expect(',')?;
            }
            items.push(self.value()?);
        }
        Ok(Value::List(items))
    }

    fn object(&mut self) -> Parsed<Value> {
        self.expect('{')?;
        let mut members = HashMap::new();
        while !self.eat('}') {
            if !members.is_empty() {
                self.expect(',')?;
            }
            let key = self.string()?;
            self.expect(':')?;
            members.insert(key, self.value()?);
        }
        Ok(Value::Object(members))
    }

    fn value(&mut self) -> Parsed<Value> {
        self.skip_spaces();
        match self.peek() {
            Some('{') => self.object(),
            Some('[') => self.list(),
            Some('"') => Ok(Value::Text(self.string()?)),
            Some('t') => self.keyword("true", Value::Bool(true)),
            Some('f') => self.keyword("false", Value::Bool(false)),
            Some('n') => self.keyword("null", Value::Null),
            _ => self.number(),
        }
    }
}

#[derive(Default)]
struct Tally {
    values: usize,
    truths: usize,
    letters: usize,
    total: f64,
}

impl Tally {
    fn add(&mut self, value: &Value) {
        self.values += 1;
        match value {
            Value::Null => {}
            Value::Bool(truth) => self.truths += usize::from(*truth),
            Value::Number(number) => self.total += number,
            Value::Text(text) => self.letters += text.len(),
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(members) => {
                for (key, member) in members {
                    self.letters += key.len();
                    self.add(member);
                }
            }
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

const WORDS: [&str; 10] = [
    "amber",
    "birch",
    "cobalt",
    "dune",
    "ember",
    "fjord",
    "granite",
    "harbour",
    r#"say \"hi\""#,
    r"two\nlines",
];

fn word(random: &mut Random) -> &'static str {
    WORDS[random.below(WORDS.len())]
}

fn invent_record(random: &mut Random, id: usize, depth: usize) -> String {
    let name = format!("{} {}", word(random), word(random));
    let price = format!("{}.{}", random.below(2000) as i64 - 500, 25 * random.below(4));
    let tags: Vec<String> = (0..random.below(5)).map(|_| format!("\"{}\"", word(random))).collect();
    let tags = tags.join(", ");
    let active = random.below(2) == 0;
    let parent = if depth > 0 && random.below(3) == 0 {
        invent_record(random, id + 1, depth - 1)
    } else {
        "null".into()
    };
    let head = format!("\"id\": {id}, \"name\": \"{name}\", \"price\": {price}");
    format!("{{{head},\n  \"tags\": [{tags}], \"active\": {active}, \"parent\": {parent}}}")
}

fn main() -> Parsed<()> {
    let args: Vec<usize> = std::env::args().skip(1).map(|arg| arg.parse().unwrap()).collect();
    let mut random = Random(11);
    let records: Vec<String> = (0..args[0]).map(|id| invent_record(&mut random, id, 3)).collect();
    let document = format!("[{}]", records.join(",\n"));
    let mut tally = Tally::default();
    for _ in 0..args[1] {
        let mut parser = Parser { chars: document.chars().collect(), at: 0 };
        tally.add(&parser.value()?);
    }
    println!("{} {} {} {} {:.2}", document.len(), tally.values, tally.truths, tally.letters, tally.total);
    Ok(())
}
