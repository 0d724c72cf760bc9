//! Recognises the habits of other languages and gives Zyn's spelling.
//!
//! None of these words is reserved: each is taken for a keyword only where a name could not stand.

use zyn_source::{Diagnostic, nearest};

use super::Parser;
use crate::ast::{ExprId, ExprKind};
use crate::token::Kind;

const STATEMENT_KEYWORDS: [(&str, Kind); 13] = [
    ("def", Kind::Def),
    ("enum", Kind::Enum),
    ("for", Kind::For),
    ("if", Kind::If),
    ("impl", Kind::Impl),
    ("import", Kind::Import),
    ("interface", Kind::Interface),
    ("let", Kind::Let),
    ("match", Kind::Match),
    ("pub", Kind::Pub),
    ("return", Kind::Return),
    ("struct", Kind::Struct),
    ("while", Kind::While),
];

impl Parser<'_> {
    /// An operand follows the current name on its line, which no valid expression allows.
    pub(super) fn word_acts_as_keyword(&self) -> bool {
        let next = self.ahead(1);
        !next.starts_line && (next.kind.only_starts_operand() || matches!(next.kind, Kind::Mut | Kind::Let))
    }

    /// The current name is followed by `(...)` and then by a token of this kind.
    fn group_then(&self, kind: Kind) -> bool {
        let is_group = self.ahead(1).kind == Kind::OpenParen;
        is_group && self.after_group(1).kind == kind && !self.after_group(1).starts_line
    }

    /// Turns a foreign or misspelt first word of a statement or member into the keyword that it means.
    pub(super) fn respell_first_word(&mut self, starts_statement: bool) {
        let word = self.word();
        let acts_as_keyword = self.word_acts_as_keyword()
            || word == "switch" && self.group_then(Kind::OpenBrace)
            || matches!(word, "var" | "const" | "val") && self.group_then(Kind::Eq);
        if !acts_as_keyword {
            return;
        }
        match word {
            "var" | "local" | "auto" => self.respell(Kind::Let, "let mut"),
            "const" | "val" | "final" => self.respell(Kind::Let, "let"),
            "fn" | "func" | "function" | "fun" | "void" => self.respell(Kind::Def, "def"),
            "class" | "record" => self.respell(Kind::Struct, "struct"),
            "trait" | "protocol" => self.respell(Kind::Interface, "interface"),
            "extension" => self.respell(Kind::Impl, "impl"),
            "use" | "require" | "include" | "using" => self.respell(Kind::Import, "import"),
            "public" | "export" => self.respell(Kind::Pub, "pub"),
            "switch" => self.respell(Kind::Match, "match"),
            "foreach" => self.respell(Kind::For, "for"),
            "type" | "test" | "from" | "not" | "new" | "del" | "int" => {}
            _ if self.is_word_operator(1) || !starts_statement => {}
            _ => {
                let meant = nearest(word, STATEMENT_KEYWORDS.map(|(text, _)| text));
                if let Some(&(text, kind)) = STATEMENT_KEYWORDS.iter().find(|(text, _)| Some(*text) == meant)
                {
                    self.respell(kind, text);
                }
            }
        }
    }

    pub(super) fn is_word_operator(&self, count: usize) -> bool {
        matches!(self.text_of(self.ahead(count)), "and" | "or" | "xor" | "mod" | "is" | "not")
    }

    /// Fails a statement that starts with a construct that Zyn lacks.
    pub(super) fn refuse_foreign_statement(&mut self) -> bool {
        let word = self.word();
        let next = self.ahead(1);
        let opens_block = !next.starts_line && matches!(next.kind, Kind::OpenBrace | Kind::Colon);
        if !(opens_block || self.word_acts_as_keyword()) {
            return false;
        }
        let (title, hint) = match word {
            "try" | "throw" | "raise" => (
                "Zyn has no exceptions",
                "return a `Result` and pass it on with `?`, or call `panic(\"why\")`",
            ),
            "do" | "repeat" if opens_block => {
                ("Zyn has no such loop", "write `loop { ... }` and leave it with `if done { break }`")
            }
            "guard" if !opens_block => ("Zyn has no `guard`", "write `let Some(x) = value else { return }`"),
            "print" | "println" | "puts" | "echo" | "assert" | "panic"
                if !opens_block && next.kind != Kind::Bang =>
            {
                ("a call needs parentheses", "write `print(value)` or `assert(condition)`")
            }
            "elif" | "elseif" | "elsif" => {
                ("this has no `if` before it", "Zyn writes `if a { } else if b { }`")
            }
            _ => return false,
        };
        self.refuse(title, hint);
        self.bump();
        while !self.kind().is_closer() && !self.is(Kind::Semicolon) {
            self.skip_element(Kind::Semicolon);
            if word != "try" || !matches!(self.word(), "catch" | "except" | "finally") {
                break;
            }
            self.bump();
        }
        true
    }

    /// Whether the current token is a word for `else if`, after a block.
    pub(super) fn is_foreign_else_if(&self) -> bool {
        matches!(self.word(), "elif" | "elseif" | "elsif")
            && (!self.token().starts_line || self.word_acts_as_keyword() || self.group_then(Kind::OpenBrace))
    }

    /// Parses an operand that starts with another language's keyword, if this is one.
    pub(super) fn foreign_operand(&mut self) -> Option<ExprId> {
        let closure = "write a closure as `|x| x + 1`";
        let next = self.ahead(1).kind;
        let acts_as_keyword = self.word_acts_as_keyword() && !self.is_word_operator(1);
        // In a head, `{` after a call opens the body.
        let has_body = !self.context.in_head && self.group_then(Kind::OpenBrace);
        Some(match self.word() {
            "lambda" if acts_as_keyword && !self.context.in_head => {
                self.refuse_expr("Zyn has no `lambda`", closure)
            }
            "fn" | "func" | "function" if has_body => self.refuse_expr("a closure has no keyword", closure),
            "new" if acts_as_keyword => self.refuse_expr(
                "Zyn has no `new` keyword",
                "write `Point { x: 1, y: 2 }`, or call `Point.new()`",
            ),
            word if self.is_joined(1, Kind::Bang)
                && matches!(self.ahead(2).kind, Kind::OpenParen | Kind::OpenBracket) =>
            {
                let hint = match word {
                    "vec" => "an array is `[1, 2, 3]`",
                    "format" => "an f-string is `f\"{x} items\"`",
                    "print" | "println" => "write `print(f\"{x} items\")`",
                    _ => "call the function without the `!`",
                };
                self.refuse_expr("Zyn has no macros", hint)
            }
            "f" if next == Kind::Char && self.is_joined(1, next) => {
                self.refuse_expr("an f-string goes between double quotes", "write `f\"{x} items\"`")
            }
            _ => return None,
        })
    }

    /// Explains a token that follows a whole expression and cannot go on with it.
    pub(super) fn refuse_foreign_operator(&mut self) {
        let (title, hint) = match self.kind() {
            Kind::StarStar => ("Zyn has no `**`", "write `x.pow(y)`"),
            Kind::PlusPlus => ("Zyn has no `++`", "write `x += 1` as a statement; `+` joins strings"),
            Kind::In => ("`in` belongs to `for` alone", "test for an element with `xs.contains(x)`"),
            Kind::Arrow => ("Zyn has no `->` between values", "reach a field with `.`"),
            Kind::Bang => ("`!` goes before its operand", "`x.unwrap()` takes the value out of an `Option`"),
            Kind::Name => match self.word() {
                "is" => ("Zyn has no `is`", "compare with `==`, or ask `x.is_none()`"),
                "not" => ("Zyn has no `not` between values", "write `!xs.contains(x)` or `a != b`"),
                _ => return,
            },
            _ => return,
        };
        self.refuse(title, hint);
    }

    /// A hint for a statement that should have ended before the current token.
    pub(super) fn run_on_hint(&self) -> &'static str {
        match self.kind() {
            Kind::If => "a condition goes first: `if ready { a } else { b }`",
            Kind::FatArrow => "`=>` belongs to `match`; a closure is `|x| x + 1`",
            Kind::Comma => "several values make a tuple in parentheses: `(a, b)`",
            Kind::Colon => "a new variable is `let name: Type = value`, and a method call is `value.name()`",
            Kind::Eq => "an assignment is a statement and has no value",
            _ => "put a newline or `;` between statements, or an operator between values",
        }
    }

    /// Fails `{"a": 1}` and `{1, 2}`, which would otherwise be read as blocks.
    pub(super) fn foreign_braces(&mut self) -> Option<ExprId> {
        let is_label = matches!(self.ahead(3).kind, Kind::For | Kind::While | Kind::Loop);
        let hint = match self.ahead(2).kind {
            _ if !matches!(self.ahead(1).kind, Kind::Name | Kind::Str | Kind::Char | Kind::Int) => {
                return None;
            }
            Kind::Colon if !is_label => "a map is `[\"a\": 1]`, and a struct is `Point { x: 1 }`",
            Kind::Comma => "an array is `[1, 2]`, and a set starts as `Set.new()`",
            _ => return None,
        };
        let start = self.span();
        self.fail(Diagnostic::error("braces alone make a block, not a collection", start, "").hint(hint));
        self.skip();
        Some(self.expr(ExprKind::Error, start))
    }
}
