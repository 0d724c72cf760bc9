//! Steps over a function without making its tokens, for [`crate::parse_outline`].

use super::Lexer;
use crate::token::Kind;

/// The bytes that can open or close something, or end a function.
const MATTERS: [bool; 256] = {
    let (mut table, bytes, mut at) = ([false; 256], b"()[]{}\"'/;\n", 0);
    while at < bytes.len() {
        table[bytes[at] as usize] = true;
        at += 1;
    }
    table
};

impl Lexer<'_> {
    /// After `def` and a name, makes one token of the rest of the function.
    pub(super) fn skip_function(&mut self) {
        let (start, bytes, mut depth) = (self.at, self.text.as_bytes(), 0_u32);
        loop {
            self.at += bytes[self.at..].iter().take_while(|&&byte| !MATTERS[usize::from(byte)]).count();
            match self.byte(0) {
                None => break,
                Some(b'"' | b'\'') => {
                    self.skip_literal();
                    continue;
                }
                Some(b'/') if self.byte(1) == Some(b'/') => {
                    self.at = self.line_end();
                    continue;
                }
                Some(b'(' | b'[' | b'{') => depth += 1,
                Some(b')' | b']' | b'}' | b';') if depth == 0 => break,
                Some(b'}') if depth == 1 => {
                    self.at += 1;
                    break;
                }
                Some(b')' | b']' | b'}') => depth -= 1,
                Some(b'\n') if depth == 0 && !self.signature_goes_on(start) => break,
                Some(_) => {}
            }
            self.at += 1;
        }
        self.push(Kind::Skipped, start);
    }

    /// Whether the newline here lies inside the signature that began at `start`.
    fn signature_goes_on(&self, start: usize) -> bool {
        let signature = &self.text[start..self.at];
        let is_in_angles = signature.starts_with('<') && !signature.contains('(');
        is_in_angles
            || signature.trim_end().ends_with("->")
            || self.rest().trim_start().starts_with(['{', '-'])
    }

    /// Steps over the string, character or label whose first quote is here.
    fn skip_literal(&mut self) {
        let (quote, tokens) = (self.at, self.out.tokens.len());
        let before = self.text[..quote].trim_end_matches('#');
        let prefix =
            before.strip_suffix(['r', 'f']).filter(|rest| !rest.ends_with(unicode_ident::is_xid_continue));
        if self.byte(0) == Some(b'"') {
            self.at = prefix.map_or(quote, str::len);
        } else if ["break", "continue"].iter().any(|jump| before.trim_end_matches(' ').ends_with(jump)) {
            // Only the token before it tells a label from a character.
            self.push(Kind::Break, quote);
        }
        // A mistake is reported if the function is ever parsed.
        _ = self.token(0);
        self.at = self.at.max(quote + 1);
        self.out.tokens.truncate(tokens);
    }
}
