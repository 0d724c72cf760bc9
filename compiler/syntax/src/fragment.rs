//! Questions about text that is still being typed, which the tokens alone can answer.

use std::ops::Range;

use zyn_source::FileId;

use crate::lexer::{self, Extent, Lexed};
use crate::token::{Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Keyword,
    Name,
    Number,
    Text,
    Comment,
    Punctuation,
}

/// Without the brackets that the lexer makes up.
fn lex(text: &str) -> Lexed {
    let mut lexed = lexer::lex(FileId::default(), text, Extent::Whole);
    lexed.tokens.retain(|token| token.start < token.end);
    lexed
}

/// Each token and comment in order, and the text between the holes of an f-string.
pub fn classify(text: &str) -> Vec<(Range<usize>, Class)> {
    let Lexed { tokens, comments, .. } = lex(text);
    let mut pieces = Vec::new();
    // For each f-string around the token, the braces that are open in it.
    let mut formats: Vec<u32> = Vec::new();
    let mut last_end = 0;
    for Token { kind, start, end, .. } in tokens {
        if formats.last() == Some(&0) && last_end < start {
            pieces.push((last_end as usize..start as usize, Class::Text));
        }
        match (kind, formats.last_mut()) {
            (Kind::FormatStart, _) => formats.push(0),
            (Kind::FormatEnd, _) => _ = formats.pop(),
            (Kind::OpenBrace, Some(braces)) => *braces += 1,
            (Kind::CloseBrace, Some(braces)) => *braces = braces.saturating_sub(1),
            _ => {}
        }
        let class = match kind {
            Kind::Name | Kind::Label => Class::Name,
            Kind::Int | Kind::Float | Kind::True | Kind::False => Class::Number,
            Kind::Str | Kind::Char | Kind::Broken | Kind::FormatStart | Kind::FormatEnd => Class::Text,
            _ if kind.is_keyword() => Class::Keyword,
            _ => Class::Punctuation,
        };
        pieces.push((start as usize..end as usize, class));
        last_end = end;
    }
    pieces.extend(comments.iter().map(|it| (it.span.start as usize..it.span.end as usize, Class::Comment)));
    pieces.sort_by_key(|(range, _)| range.start);
    // A broken f-string covers the comments that were read in it.
    pieces.dedup_by(|later, earlier| later.0.start < earlier.0.end);
    pieces
}

/// Whether a line goes on with the statement before it. `None` if it holds no code.
pub fn continues_statement(line: &str) -> Option<bool> {
    let tokens = lex(line).tokens;
    Some(matches!(tokens.first()?.kind, Kind::Dot | Kind::Else))
}

/// Whether a line leaves the `{` of its body to the next.
fn is_bare_head(tokens: &[Token]) -> bool {
    use Kind::*;
    let mut kinds = tokens.iter().map(|token| token.kind).skip_while(|&kind| kind == Pub);
    matches!(kinds.next(), Some(Def | Struct | Enum | Impl | Interface | If | While | For | Loop | Match))
        && tokens.iter().all(|token| !matches!(token.kind, OpenBrace | Broken))
        && kinds.last() != Some(Colon)
}

/// Follows statements line by line, to tell where they can end.
#[derive(Default)]
pub struct Progress {
    /// The byte that would close each open bracket, and the number of its line.
    open: Vec<(u8, usize)>,
    lines: usize,
    /// From the start of a string that goes on in the next line.
    string: String,
    awaits_more: bool,
    ends_operand: bool,
}

impl Progress {
    pub fn of(text: &str) -> Progress {
        let mut progress = Progress::default();
        text.lines().for_each(|line| progress.add(line));
        progress
    }

    /// Text with a mistake that no later line can mend counts as complete.
    pub fn is_complete(&self) -> bool {
        self.open.is_empty() && !self.is_in_string() && !self.awaits_more
    }

    pub fn is_in_string(&self) -> bool {
        !self.string.is_empty()
    }

    /// What would close the open brackets.
    pub fn closers(&self) -> String {
        self.open.iter().rev().map(|open| char::from(open.0)).collect()
    }

    /// The number of lines that have left a bracket open.
    pub fn depth(&self) -> usize {
        self.open.chunk_by(|a, b| a.1 == b.1).count()
    }

    /// Whether a line at the margin starts a statement of its own, where a `)` or `]` is still missing.
    pub fn is_abandoned_by(&self, line: &str) -> bool {
        let starts_statement = |token: &Token| {
            use Kind::*;
            token.start == 0
                && (matches!(token.kind, Let | Struct | Enum | Impl | Interface | Import)
                    || self.ends_operand && (token.kind.only_starts_operand() || token.kind == Def))
        };
        !self.is_in_string()
            && !self.open.is_empty()
            && self.open.iter().all(|open| open.0 != b'}')
            && lex(line).tokens.first().is_some_and(starts_statement)
    }

    /// The line is without its end.
    pub fn add(&mut self, line: &str) {
        // Only a line that may close the string is worth reading all of it again.
        let closer = if self.string.starts_with("r#") { "\"#" } else { "\"\"\"" };
        if self.is_in_string() && !line.contains(closer) {
            return;
        }
        let text = std::mem::take(&mut self.string) + line;
        let Lexed { tokens, comments, .. } = lex(&text);
        self.lines += 1;
        self.awaits_more |= tokens.is_empty() && comments.iter().any(|comment| comment.is_doc);
        for token in &tokens {
            let (before, written) = text[..token.end as usize].split_at(token.start as usize);
            self.add_token(token.kind, before, written);
        }
        if let [Token { kind: Kind::At, .. }, rest @ ..] = &tokens[..] {
            self.awaits_more |= !rest.iter().any(|token| token.kind.is_keyword());
        }
        self.awaits_more |= is_bare_head(&tokens);
    }

    fn add_token(&mut self, kind: Kind, before: &str, written: &str) {
        use Kind::*;
        // A repair may have changed a bracket's kind.
        match written.as_bytes() {
            b"(" => self.open.push((b')', self.lines)),
            b"[" => self.open.push((b']', self.lines)),
            b"{" => self.open.push((b'}', self.lines)),
            &[closer @ (b')' | b']' | b'}')] => match self.open.iter().rposition(|open| open.0 == closer) {
                Some(position) => self.open.truncate(position),
                None => _ = self.open.pop_if(|open| open.1 == self.lines),
            },
            _ if kind != Broken => {}
            _ if ["\"\"\"", "f\"\"\"", "r\"\"\"", "r#"].iter().any(|it| written.starts_with(it)) => {
                self.string = format!("{written}\n");
            }
            // The string has swallowed their closers.
            _ => self.open.retain(|open| open.1 != self.lines),
        }
        self.ends_operand = kind.is_closer() || kind.only_starts_operand() && kind != Bang || kind == Stray;
        self.awaits_more = match kind {
            // Otherwise it closes a type.
            Gt => before.trim_end_matches('>').ends_with(' '),
            Dot | DotDotEq | Arrow | FatArrow | As | Else | In => true,
            _ => (QuestionQuestion as u8..=ShlEq as u8).contains(&(kind as u8)),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_where_a_statement_can_end() {
        let open = [
            "f(",
            "def f() {\n  [1,",
            "1 +",
            "a >",
            "def f()",
            "let x =",
            "@reference",
            "/// Doc",
            "f\"\"\"\n{a} \"b\"",
        ];
        for text in open {
            assert!(!Progress::of(text).is_complete(), "{text}");
        }
        let complete = [
            "",
            "0..",
            "x?",
            "type A = Array<Set<u8>>",
            "f(\"a)",
            "f(1]",
            "}",
            "\"{\" // (",
            "\"\"\"\n{\n\"\"\"",
        ];
        for text in complete {
            assert!(Progress::of(text).is_complete(), "{text}");
        }
        assert!(Progress::of("print((1)").is_abandoned_by("print(2)"));
        assert!(!Progress::of("[1,").is_abandoned_by("2]"));
    }

    #[test]
    fn the_text_of_an_f_string_lies_between_its_holes() {
        let text = "if f\"a {n + 1} b\" // c";
        let of = |class| classify(text).into_iter().filter(move |it| it.1 == class).map(|it| &text[it.0]);
        assert_eq!(of(Class::Text).collect::<String>(), "f\"a  b\"");
        assert_eq!(of(Class::Keyword).chain(of(Class::Comment)).collect::<Vec<_>>(), ["if", "// c"]);
    }
}
