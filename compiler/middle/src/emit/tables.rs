//! The tables of the module, which hold only what the emitted code uses.

use hashbrown::HashMap;
use zyn_bytecode::{
    Addition, Constant, ConstantId, Extent, Function, FunctionId, Import, ImportId, Module, SelectorId, Site,
    SiteId, TextId, TypeId,
};
use zyn_source::{Sources, Span, deeper};

use super::conventions::Conventions;
use crate::Purpose;
use crate::ir::{Op, Origin, OriginId, Unit};

/// Entries of another table, numbered in the order of their first use.
struct Subset<T> {
    first: usize,
    numbers: HashMap<u32, u32>,
    entries: Vec<T>,
}

impl<T: Clone> Subset<T> {
    fn new(first: usize) -> Subset<T> {
        Subset { first, numbers: HashMap::new(), entries: Vec::new() }
    }

    fn number(&mut self, index: u32, all: &[T]) -> u32 {
        *self.numbers.entry(index).or_insert_with(|| {
            self.entries.push(all[index as usize].clone());
            (self.first + self.entries.len() - 1) as u32
        })
    }
}

pub struct Tables<'a> {
    base: Extent,
    unit: &'a Unit,
    sources: &'a Sources,
    functions: &'a [FunctionId],
    imports: Subset<Import>,
    constants: Subset<Constant>,
    sites: Vec<Site>,
    site_numbers: HashMap<(OriginId, Option<SiteId>), SiteId>,
    texts: Vec<String>,
    text_numbers: HashMap<String, TextId>,
}

impl<'a> Tables<'a> {
    pub fn new(
        unit: &'a Unit,
        sources: &'a Sources,
        functions: &'a [FunctionId],
        base: Extent,
    ) -> Tables<'a> {
        let (sites, site_numbers, texts, text_numbers) = Default::default();
        let (imports, constants) = (Subset::new(base.imports), Subset::new(base.constants));
        Tables {
            base,
            unit,
            sources,
            functions,
            imports,
            constants,
            sites,
            site_numbers,
            texts,
            text_numbers,
        }
    }

    pub fn function(&self, id: FunctionId) -> FunctionId {
        FunctionId((self.base.functions + self.functions.partition_point(|&used| used < id)) as u32)
    }

    pub fn import(&mut self, id: ImportId) -> ImportId {
        ImportId(self.imports.number(id.0, &self.unit.imports))
    }

    /// What a constant holds gets its number first.
    pub fn constant(&mut self, id: ConstantId) -> ConstantId {
        let mut pending = vec![(id, false)];
        while let Some((id, has_parts)) = pending.pop() {
            if self.constants.numbers.contains_key(&id.0) {
                continue;
            }
            if has_parts {
                let number = self.constants.number(id.0, &self.unit.constants);
                let Subset { first, numbers, entries } = &mut self.constants;
                entries[number as usize - *first].renumber_parts(|part| ConstantId(numbers[&part.0]));
            } else {
                pending.push((id, true));
                pending.extend(self.unit.constants[id.index()].parts().map(|part| (part, false)));
            }
        }
        ConstantId(self.constants.numbers[&id.0])
    }

    pub fn emitted_constant(&self, id: ConstantId) -> Option<ConstantId> {
        self.constants.numbers.get(&id.0).copied().map(ConstantId)
    }

    /// For a declaration, which is in no function.
    pub fn site_of_span(&mut self, span: Span) -> SiteId {
        self.visible_site(span, "", None)
    }

    fn visible_site(&mut self, span: Span, function: &str, caller: Option<SiteId>) -> SiteId {
        let source = self.sources.file(span.file);
        let (position, function, file) =
            (source.position(span.start), self.text(function), self.text(&source.name));
        self.new_site(Site {
            function,
            file,
            line: position.line,
            column: position.column,
            hidden: false,
            caller,
        })
    }

    pub fn gives_all_sites(&self) -> bool {
        matches!(self.unit.purpose, Purpose::Profile | Purpose::Processor)
    }

    pub fn is_for_processor(&self) -> bool {
        self.unit.purpose == Purpose::Processor
    }

    pub fn site(&mut self, origin: OriginId) -> SiteId {
        self.site_below(origin, None)
    }

    fn site_below(&mut self, origin: OriginId, caller: Option<SiteId>) -> SiteId {
        if let Some(&known) = self.site_numbers.get(&(origin, caller)) {
            return known;
        }
        let id = match self.unit.origins[origin.0 as usize] {
            Origin::Inlined { inner, call } => deeper(|| {
                let call = self.site_below(call, caller);
                self.site_below(inner, Some(call))
            }),
            Origin::Source { span, ref function } if !self.sources.file(span.file).is_library => {
                self.visible_site(span, function, caller)
            }
            // A trace shows nothing of the library, so inlined library code stands where it was called.
            _ => caller.unwrap_or_else(|| {
                let none = self.text("");
                self.new_site(Site { function: none, file: none, line: 0, column: 0, hidden: true, caller })
            }),
        };
        self.site_numbers.insert((origin, caller), id);
        id
    }

    fn new_site(&mut self, site: Site) -> SiteId {
        self.sites.push(site);
        SiteId((self.base.sites + self.sites.len() - 1) as u32)
    }

    fn text(&mut self, text: &str) -> TextId {
        *self.text_numbers.entry_ref(text).or_insert_with(|| {
            self.texts.push(text.into());
            TextId((self.base.texts + self.texts.len() - 1) as u32)
        })
    }

    pub fn into_addition(mut self, functions: Vec<Function>, conventions: &Conventions) -> Addition {
        let placement = if self.unit.is_open {
            Default::default()
        } else {
            super::placement::emit(&self.unit.placement, &mut self)
        };
        let mut types = self.unit.types[self.base.types..].to_vec();
        types.iter_mut().flat_map(|ty| &mut ty.methods).for_each(|method| method.1 = self.function(method.1));
        let mut selectors = self.unit.selectors[self.base.selectors..].to_vec();
        for (id, selector) in (self.base.selectors as u32..).zip(&mut selectors) {
            selector.writes = conventions.writes(Op::CallMethod(SelectorId(id)));
        }
        let mut methods = Vec::new();
        for (id, ty) in (0..).map(TypeId).zip(&self.unit.types[..self.base.types]) {
            methods.extend(
                ty.methods.iter().map(|&(selector, function)| (id, selector, self.function(function))),
            );
        }
        let tables = Module {
            memory: self.unit.memory,
            entry: self.function(Unit::ENTRY),
            cleanup: self.unit.cleanup.map(|cleanup| self.function(cleanup)),
            types,
            functions,
            imports: self.imports.entries,
            selectors,
            globals: self.unit.globals[self.base.globals..].to_vec(),
            constants: self.constants.entries,
            sites: self.sites,
            texts: self.texts,
            exports: Vec::new(),
            placement,
        };
        Addition { tables, methods }
    }
}
