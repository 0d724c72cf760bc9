//! Tokens. Of numbers, strings and comments, logos recognises the start and the lexer finds the end.

use logos::Logos;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    /// Of the line that the token is on. Only error recovery reads it.
    pub indent: u16,
    pub start: u32,
    pub end: u32,
    /// For an opening bracket or f-string, the index of the token that closes it. For `<`, see
    /// `Parser::closing_angle`.
    pub partner: u32,
}

impl Token {
    /// The `partner` of a missing or stray bracket that a broken string may be to blame for.
    pub const EXCUSED: u32 = u32::MAX;
}

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex("[0-9]")] Int,
    Float,
    #[token("\"")] #[token("r\"")] #[token("r#")] Str,
    #[token("'")] Char,
    /// A string in quotes that Zyn does not use.
    #[token("`")] #[token("“")] #[token("‘")] ForeignStr,
    Label,
    /// An f-string's text is what lies between its tokens.
    #[token("f\"")] FormatStart,
    /// The `:` before a format spec.
    FormatColon,
    FormatEnd,

    #[token("as")] As,
    #[token("async")] Async,
    #[token("await")] Await,
    #[token("break")] Break,
    #[token("comptime")] Comptime,
    #[token("continue")] Continue,
    #[token("def")] Def,
    #[token("else")] Else,
    #[token("enum")] Enum,
    #[token("false")] False,
    #[token("for")] For,
    #[token("if")] If,
    #[token("impl")] Impl,
    #[token("import")] Import,
    #[token("in")] In,
    #[token("interface")] Interface,
    #[token("let")] Let,
    #[token("loop")] Loop,
    #[token("match")] Match,
    #[token("mut")] Mut,
    #[token("pub")] Pub,
    #[token("return")] Return,
    #[token("struct")] Struct,
    #[token("true")] True,
    #[token("while")] While,
    #[token("yield")] Yield,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("..=")] DotDotEq,
    #[token("->")] Arrow,
    #[token("=>")] FatArrow,
    #[token("@")] At,
    #[token("?")] Question,
    #[token("??")] QuestionQuestion,
    #[token("!")] Bang,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("&")] Amp,
    #[token("^")] Caret,
    #[token("|")] Pipe,
    #[token("&&")] AmpAmp,
    #[token("||")] PipePipe,
    #[token("<<")] Shl,
    #[token("==")] EqEq,
    #[token("!=")] NotEq,
    #[token("<")] Lt,
    #[token("<=")] LtEq,
    /// Always alone, since it may close a type. The parser joins `>=`, `>>` and `>>=`.
    #[token(">")] Gt,
    #[token("=")] Eq,
    #[token("+=")] PlusEq,
    #[token("-=")] MinusEq,
    #[token("*=")] StarEq,
    #[token("/=")] SlashEq,
    #[token("%=")] PercentEq,
    #[token("&=")] AmpEq,
    #[token("^=")] CaretEq,
    #[token("|=")] PipeEq,
    #[token("<<=")] ShlEq,

    // What other languages write, known so that the parser can give Zyn's spelling.
    #[token("===")] EqEqEq,
    #[token("!==")] #[token("~=")] #[token("<>")] ForeignNotEq,
    #[token("...")] #[token("..<")] ForeignRange,
    #[token("::")] ColonColon,
    #[token(":=")] ColonEq,
    #[token("++")] PlusPlus,
    #[token("**")] StarStar,
    #[token("~")] Tilde,

    #[token("//")] Comment,
    #[token("/*")] BlockComment,
    #[token("#")] Hash,

    /// A character with no meaning in Zyn.
    Unknown,
    /// A string without an end, which the lexer has reported.
    Broken,
    /// A closing bracket that closes nothing.
    Stray,
    /// In an outline, all of a function after its name.
    Skipped,
    End,
}

impl Kind {
    pub fn is_keyword(self) -> bool {
        (Kind::As as u8..=Kind::Yield as u8).contains(&(self as u8))
    }

    /// The token that closes this one.
    pub fn closer(self) -> Option<Kind> {
        match self {
            Kind::OpenParen => Some(Kind::CloseParen),
            Kind::OpenBracket => Some(Kind::CloseBracket),
            Kind::OpenBrace => Some(Kind::CloseBrace),
            Kind::FormatStart => Some(Kind::FormatEnd),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        matches!(self, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace | Kind::FormatEnd | Kind::End)
    }

    /// Starts an operand, and could not go on with the one before it.
    pub fn only_starts_operand(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Name | Int | Float | Str | Char | ForeignStr | FormatStart | True | False | Bang | Broken
        )
    }

    pub fn starts_expression(self) -> bool {
        use Kind::*;
        self.only_starts_operand()
            || matches!(
                self,
                OpenParen | OpenBracket | OpenBrace | Minus | Pipe | PipePipe | DotDot | DotDotEq
            )
            || matches!(self, If | Match | While | Loop | For | Label | Break | Continue | Return)
            || matches!(self, Comptime | Async | Await | Yield | Amp | Star | Tilde)
    }
}
