//! `allocate` and `linked`: which slots of which blocks each heap has, and which heap each name means.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_source::{Diagnostic, FileId, Span, limits};
use zyn_syntax::ast::{self, Blocks, ExprKind, ItemKind, Literal, StmtKind};
use zyn_syntax::{Ast, Symbol};
use zyn_types::placement::{Area, Placement, Region};

use crate::checker::Checker;

const KINDS: [(&str, u32); 2] = [("cell", 64), ("bank", 512)];

#[derive(Default)]
pub struct Heaps {
    pub placement: Placement,
    /// The index of each declaration, by the place of its name.
    pub declarations: HashMap<Span, u32>,
    /// The names of the variables whose arrays cannot grow or shrink.
    pub fixed_lengths: HashSet<Span>,
    /// What the module that is being imported takes as its unnamed heap.
    pub offer: Offer,
    files: HashMap<FileId, Names>,
    /// The slots of each block that a heap or the stack has, with its declaration.
    taken: HashMap<Rc<str>, Vec<(Region, Span)>>,
}

#[derive(Clone, Copy, Default)]
pub struct Offer {
    heap: Option<u32>,
    /// It replaces a heap that the module allocates itself.
    is_binding: bool,
}

#[derive(Default)]
struct Names {
    unnamed: Option<u32>,
    heaps: HashMap<Symbol, u32>,
    /// `None` for a list with an error.
    lists: HashMap<Symbol, (Span, Option<Vec<Region>>)>,
    /// The sizes that `linked(kind)` gave.
    sizes: HashMap<Rc<str>, u32>,
}

/// `bank12` is `("bank", 12)`.
fn numbered(name: &str) -> Option<(&str, u32)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &name[stem.len()..];
    Some((stem, digits.parse().ok().filter(|_| !digits.starts_with('0'))?))
}

fn size_of_kind(kind: &str) -> Option<u32> {
    KINDS.iter().find(|known| known.0 == kind).map(|known| known.1)
}

impl Checker<'_> {
    /// Runs before a file's imports are checked, since they may use its heaps.
    pub fn declare_heaps(&mut self, ast: &Ast, file: FileId) {
        let offer = std::mem::take(&mut self.heaps.offer);
        let items = || {
            ast.top_level.iter().filter_map(|&stmt| match ast[stmt].kind {
                StmtKind::Item(item) => Some(&ast[item]),
                _ => None,
            })
        };
        let mut names = Names { unnamed: offer.heap, ..Names::default() };
        for item in items() {
            if let ItemKind::Linked { kind, name, blocks } = &item.kind {
                self.declare_list(&mut names, *kind, *name, blocks);
            }
        }
        let mut own_heap = None;
        for item in items() {
            let ItemKind::Allocate { area, blocks } = &item.kind else { continue };
            let regions = self.regions(&mut names, blocks, None).unwrap_or_default();
            let mut new = Area { name: None, is_public: false, regions, span: item.span };
            let ast::Area::Heap { is_public, name } = *area else {
                match &self.heaps.placement.stack {
                    Some(first) => self.allocated_twice("the stack", item.span, first.span),
                    None => self.heaps.placement.stack = Some(self.claim(new)),
                }
                continue;
            };
            let index = self.heaps.placement.heaps.len() as u32;
            if let Some(name) = name {
                if let Some(&first) = names.heaps.get(&name.symbol) {
                    let first = self.heaps.placement.heaps[first as usize].span;
                    self.defined_twice("heap", name.symbol, item.span, first);
                    continue;
                }
                names.heaps.insert(name.symbol, index);
            } else if let Some(first) = own_heap.replace(item.span) {
                self.allocated_twice("the unnamed heap", item.span, first);
                continue;
            } else if offer.is_binding {
                continue;
            } else {
                names.unnamed = Some(index);
            }
            (new.name, new.is_public) = (name.map(|name| self.text(name.symbol)), is_public);
            let heap = self.claim(new);
            self.heaps.placement.heaps.push(heap);
        }
        if names.unnamed.is_some() || !names.heaps.is_empty() {
            self.heaps.files.insert(file, names);
        }
    }

    fn allocated_twice(&mut self, what: &str, span: Span, first: Span) {
        let error = Diagnostic::error(format!("{what} is allocated twice"), span, "again here");
        self.report(error.label(first, "first here").hint("List all its blocks at once: `(cell1, bank3)`."));
    }

    /// The heap with this name, or else the file's unnamed one.
    pub fn heap_named(&mut self, file: FileId, name: Option<ast::Name>) -> Option<u32> {
        let names = self.heaps.files.get(&file);
        let Some(name) = name else { return names?.unnamed };
        let found = names.and_then(|names| names.heaps.get(&name.symbol).copied());
        if found.is_none() && name.symbol != Symbol::MISSING {
            let (text, may_search) = (self.text(name.symbol), self.start_search());
            let names = self.heaps.files.get(&file).filter(|_| may_search);
            let hint = match names.and_then(|names| self.nearest_symbol(&text, names.heaps.keys().copied())) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => format!("Declare it in this file: `allocate heap {text} in bank1`."),
            };
            self.error_with_hint(format!("unknown heap `{text}`"), name.span, "not allocated", hint);
        }
        found
    }

    /// What a module that `importer` imports takes as its unnamed heap.
    pub fn heap_offer(&mut self, importer: FileId, name: Option<ast::Name>) -> Offer {
        let heap = self.heap_named(importer, name);
        Offer { heap, is_binding: name.is_some() && heap.is_some() }
    }

    /// A module is compiled once, so only its first import can choose its heap.
    pub fn check_heap_taken(&mut self, module: &str, offer: Offer, name: ast::Name) {
        let names = self.heaps.files.iter().find(|(file, _)| self.sources.file(**file).name == module);
        if offer.is_binding && names.and_then(|(_, names)| names.unnamed) != offer.heap {
            let hint = "Put this import before any other that leads to the module.".to_owned();
            self.error_with_hint(
                "this module has another heap already",
                name.span,
                "too late for this",
                hint,
            );
        }
    }

    fn declare_list(
        &mut self,
        names: &mut Names,
        kind: Option<ast::Name>,
        name: ast::Name,
        list: &ast::BlockList,
    ) {
        let size = kind.map(|kind| size_of_kind(&self.text(kind.symbol)).ok_or(kind)).transpose();
        let regions = match size {
            Ok(size) => self.regions(names, list, size),
            Err(kind) => {
                let title = format!("unknown kind of block `{}`", self.text(kind.symbol));
                self.error(title, kind.span, "expected `cell` or `bank`");
                None
            }
        };
        if let Some((first, _)) = names.lists.insert(name.symbol, (name.span, regions)) {
            self.defined_twice("list", name.symbol, name.span, first);
        }
    }

    fn regions(
        &mut self,
        names: &mut Names,
        list: &ast::BlockList,
        size: Option<u32>,
    ) -> Option<Vec<Region>> {
        let mut regions = Vec::new();
        for entry in &list.entries {
            let first = entry.first();
            let text = self.text(first.symbol);
            match *entry {
                Blocks::Named(_) => match names.lists.get(&first.symbol) {
                    Some((_, listed)) => regions.extend_from_slice(listed.as_ref()?),
                    None => regions.push(self.whole_block(names, text, size, first.span)?),
                },
                Blocks::Slots(_, slots) => {
                    let block = self.whole_block(names, text, size, first.span)?;
                    regions.push(self.slots_of(block, slots)?);
                }
                Blocks::Run(_, last) => {
                    let (last_text, span) = (self.text(last.symbol), first.span.to(last.span));
                    let run = numbered(&text).zip(numbered(&last_text));
                    let Some(((stem, from), (_, to))) = run.filter(|(a, b)| a.0 == b.0 && a.1 <= b.1) else {
                        let hint = "Both ends have one name and rising numbers: `bank1 .. bank8`.".to_owned();
                        self.error_with_hint("this is not a run of blocks", span, "", hint);
                        return None;
                    };
                    for number in (from..=to).take(limits::BLOCKS + 1) {
                        regions.push(self.whole_block(
                            names,
                            format!("{stem}{number}").into(),
                            size,
                            span,
                        )?);
                    }
                }
            }
            if regions.len() > limits::BLOCKS {
                self.error(
                    "this list is too long",
                    first.span,
                    format!("the limit is {} blocks", limits::BLOCKS),
                );
                return None;
            }
        }
        Some(regions)
    }

    fn whole_block(
        &mut self,
        names: &mut Names,
        block: Rc<str>,
        stated: Option<u32>,
        span: Span,
    ) -> Option<Region> {
        let known =
            numbered(&block).and_then(|(stem, _)| size_of_kind(stem)).or(names.sizes.get(&block).copied());
        let Some(block_size) = known.or(stated) else {
            let hint = format!(
                "Memory blocks are linked as `cell1`, `bank1` and so on. For another name, state the kind: \
                 `linked(bank) far = {block}`."
            );
            self.error_with_hint(
                format!("unknown block `{block}`"),
                span,
                "not a cell, a bank or a list",
                hint,
            );
            return None;
        };
        if stated.is_some_and(|stated| stated != block_size) {
            self.error(
                format!("`{block}` is another kind of block"),
                span,
                format!("it has {block_size} slots"),
            );
            return None;
        }
        names.sizes.insert(block.clone(), block_size);
        Some(Region { block, block_size, start: 0, end: block_size })
    }

    fn slots_of(&mut self, block: Region, slots: ast::ExprId) -> Option<Region> {
        let ast = self.ast();
        let bound = |bound: Option<ast::ExprId>, default: u32| match bound.map(|bound| &ast[bound].kind) {
            None => Some(default),
            Some(&ExprKind::Literal(Literal::Int(value))) => u32::try_from(value).ok(),
            Some(_) => None,
        };
        let range = match ast[slots].kind {
            ExprKind::Range { start, end, inclusive } => {
                bound(start, 0).zip(bound(end, block.end).map(|end| end.saturating_add(inclusive.into())))
            }
            _ => None,
        };
        let Some((start, end)) = range.filter(|&(start, end)| start < end && end <= block.end) else {
            let title = format!("these are not slots of `{}`", block.block);
            self.error(
                title,
                ast[slots].span,
                format!("expected a range of numbers within `0..{}`", block.end),
            );
            return None;
        };
        Some(Region { start, end, ..block })
    }

    /// Notes the slots of an area, which no other may have.
    fn claim(&mut self, area: Area) -> Area {
        for region in &area.regions {
            let taken = self.heaps.taken.entry(region.block.clone()).or_default();
            let clashes = |(other, _): &&(Region, Span)| {
                other.start < region.end && region.start < other.end || other.block_size != region.block_size
            };
            if let Some(&(_, first)) = taken.iter().find(clashes) {
                let title = format!("slots of `{}` are allocated twice", region.block);
                let error = Diagnostic::error(title, area.span, "here");
                let error = if first == area.span { error } else { error.label(first, "and here") };
                let block = &region.block;
                self.report(
                    error.hint(format!("Share a block by ranges: `{block}[0..16]` and `{block}[16..]`.")),
                );
                break;
            }
            taken.push((region.clone(), area.span));
        }
        area
    }
}
