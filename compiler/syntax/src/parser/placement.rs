//! What a program says about a processor's memory: `allocate`, `linked`, `external` and `internal`.
//! These words are keywords only here.

use zyn_source::Diagnostic;

use super::Parser;
use crate::ast::*;
use crate::token::Kind;

const ALLOCATE_HINT: &str = "write `allocate heap in (bank1 .. bank4)` or `allocate stack in cell1`";
const BLOCKS_HINT: &str = "write `cell1`, `cell1[16..64]`, `(cell1, bank3)` or `(bank1 .. bank8)`";

impl Parser<'_> {
    /// The token after the current word and the `( )` that may follow it, if all are on one line.
    fn after_qualified_word(&self) -> Option<Kind> {
        let next = self.ahead(1);
        let after = if next.kind == Kind::OpenParen { self.after_group(1) } else { next };
        (!next.starts_line && !after.starts_line).then_some(after.kind)
    }

    pub(super) fn at_placement_item(&self) -> bool {
        match self.word() {
            "allocate" => self.ahead(1).kind == Kind::Name && !self.ahead(1).starts_line,
            "linked" => self.after_qualified_word() == Some(Kind::Name),
            _ => false,
        }
    }

    pub(super) fn at_storage(&self) -> bool {
        matches!(self.word(), "external" | "internal") && self.after_qualified_word() == Some(Kind::Let)
    }

    pub(super) fn storage(&mut self) -> Storage {
        let is_external = self.word() == "external";
        let start = self.bump();
        let heap = self.name_in_parentheses("a heap's name");
        let span = self.since(start);
        if is_external && self.depth > 0 {
            let error = Diagnostic::error("`external` belongs at the top level", span, "this is in a block");
            self.report(error.hint("an external variable has one address for the whole program"));
            return Storage { is_external: false, heap: None, span };
        }
        if let (false, Some(heap)) = (is_external, heap) {
            self.report(Diagnostic::error("an `internal` variable is on no heap", heap.span, "remove this"));
        }
        Storage { is_external, heap: heap.filter(|_| is_external), span }
    }

    fn name_in_parentheses(&mut self, what: &str) -> Option<Name> {
        if self.is(Kind::OpenParen) { self.group(|p| p.name(what)) } else { None }
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat_on_line(Kind::Name)
    }

    pub(super) fn placement_item(&mut self) -> Option<ItemKind> {
        let kind = if self.word() == "linked" { self.linked() } else { self.allocate() };
        (!self.failed).then_some(kind)
    }

    fn linked(&mut self) -> ItemKind {
        self.bump();
        let kind = self.name_in_parentheses("`cell` or `bank`");
        let name = self.name("a name for the list");
        self.expect(Kind::Eq, "`=`");
        ItemKind::Linked { kind, name, blocks: self.blocks() }
    }

    fn allocate(&mut self) -> ItemKind {
        self.bump();
        let is_public = self.eat_word("public");
        let area = if self.eat_word("heap") {
            Area::Heap { is_public, name: self.is(Kind::Name).then(|| self.take_name()) }
        } else {
            if is_public || !self.eat_word("stack") {
                self.expected_with(
                    if is_public { "`heap`" } else { "`heap` or `stack`" },
                    Some(ALLOCATE_HINT),
                );
            }
            Area::Stack
        };
        if !self.eat(Kind::In) {
            self.expected_with("`in`", Some(ALLOCATE_HINT));
        }
        ItemKind::Allocate { area, blocks: self.blocks() }
    }

    fn blocks(&mut self) -> BlockList {
        let has_parentheses = self.is(Kind::OpenParen);
        let start = self.span();
        let entries = if has_parentheses { self.list(Self::block_entry) } else { vec![self.block_entry()] };
        if entries.is_empty() && !self.failed {
            self.report(
                Diagnostic::error("this list has no blocks", self.since(start), "").hint(BLOCKS_HINT),
            );
            self.failed = true;
        }
        BlockList { entries, has_parentheses }
    }

    fn block_entry(&mut self) -> Blocks {
        if !self.is(Kind::Name) {
            self.expected_with("a block's name", Some(BLOCKS_HINT));
        }
        let first = self.name("a block's name");
        if self.eat_on_line(Kind::DotDot) {
            return Blocks::Run(first, self.name("the last block's name"));
        }
        if !(self.is(Kind::OpenBracket) && self.continues()) {
            return Blocks::Named(first);
        }
        self.group(Self::expression).map_or(Blocks::Named(first), |slots| Blocks::Slots(first, slots))
    }

    /// `[T; N]`, if a `;` makes it that.
    pub(super) fn fixed_array_type(&mut self) -> Option<TypeKind> {
        let (mut at, end) = (self.at + 1, self.token().partner as usize);
        while at < end && self.tokens[at].kind != Kind::Semicolon {
            let token = self.tokens[at];
            at = 1 + if token.kind.closer().is_some() { token.partner as usize } else { at };
        }
        (at < end).then(|| {
            let kind = self.group(|p| {
                let element = p.ty();
                p.expect(Kind::Semicolon, "`;`");
                TypeKind::FixedArray { element, len: p.expression() }
            });
            kind.unwrap_or(TypeKind::Error)
        })
    }
}
