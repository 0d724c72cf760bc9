//! The user's files: imports, globals and `main`.

use std::rc::Rc;

use hashbrown::HashSet;
use zyn_source::{Diagnostic, FileId, Span, deeper};
use zyn_syntax::ast::{self, ExprKind, ItemKind, PatternKind, StmtKind};
use zyn_syntax::{Ast, Symbol};
use zyn_types::tree::{self, Callee};
use zyn_types::{Definition, FunctionId, GlobalId, Ty, TyKind};

use crate::Files;
use crate::checker::Checker;
use crate::declarations::{Entry, GlobalDecl, Home, Item, Owner, Scope, ScopeId, Source, State, TreeId};

impl Checker<'_> {
    /// Checks a parsed file whole, after the files that it imports.
    pub fn check_module(
        &mut self,
        (file, tree): (FileId, TreeId),
        name: String,
        files: &dyn Files,
    ) -> ScopeId {
        let file_name = self.sources.file(file).name.clone();
        let is_root = self.import_chain.is_empty();
        let home = Home { scope: ScopeId::from_index(self.scopes.len()), tree };
        let parent = self.session.as_ref().filter(|_| is_root).map(|session| session.scope);
        self.scopes.push(Scope { name, parent, ..Scope::default() });
        self.modules.insert(file_name.clone(), None);
        self.import_chain.push(file_name.clone());
        let ast = self.ast_of(home);
        self.within(home, self.no_generics.clone(), |checker| {
            checker.declare_heaps(&ast, file);
            checker.imports(&ast, files);
            let first_global = checker.globals.len();
            checker.declare_globals(&ast);
            if parent.is_some() {
                checker.declare_entry_value(&ast);
            }
            let span = Span { file, start: 0, end: 0 };
            let top_level = checker.add_function(Symbol::MISSING, span, Owner::Free, Source::TopLevel);
            checker.top_level.push(top_level);
            checker.declare(&ast.top_level);
            checker.infer_group(first_global);
            let may_have_main = is_root && parent.is_none();
            checker.main =
                checker.find_main().filter(|&main| may_have_main && !checker.calls(top_level, main));
            checker.check_main();
        });
        self.import_chain.pop();
        self.modules.insert(file_name, Some(home.scope));
        home.scope
    }

    fn imports(&mut self, ast: &Ast, files: &dyn Files) {
        for &stmt in &ast.top_level {
            let StmtKind::Item(item) = ast[stmt].kind else { continue };
            let is_pub = ast[item].modifiers.is_pub;
            match &ast[item].kind {
                ItemKind::Import { path, alias, heap } => {
                    let module = self.import(path, *heap, files).map_or(Item::Broken, Item::Module);
                    if let Some(&name) = alias.as_ref().or(path.last()) {
                        self.bind_import(name, module, is_pub);
                    }
                }
                ItemKind::FromImport { path, names } => {
                    let module = self.import(path, None, files);
                    for imported in names {
                        let item =
                            module.map_or(Item::Broken, |module| self.module_member(module, imported.name));
                        self.bind_import(imported.alias.unwrap_or(imported.name), item, is_pub);
                    }
                }
                _ => {}
            }
        }
    }

    fn bind_import(&mut self, name: ast::Name, item: Item, is_pub: bool) {
        let present = self.scopes[self.context.home.scope.index()].items.get(&name.symbol);
        if present.is_none_or(|entry| entry.item != item) {
            self.bind_item(name, item, is_pub);
        }
    }

    fn import(&mut self, path: &[ast::Name], heap: Option<ast::Name>, files: &dyn Files) -> Option<ScopeId> {
        if path.iter().any(|name| name.symbol == Symbol::MISSING) {
            return None;
        }
        let span = path.first()?.span.to(path.last()?.span);
        let texts: Vec<Rc<str>> = path.iter().map(|name| self.text(name.symbol)).collect();
        let segments: Vec<&str> = texts.iter().map(|text| &**text).collect();
        let name = segments.join(".");
        let file_name = files.resolve(&self.sources.file(span.file).name, &segments);
        let offer = self.heap_offer(span.file, heap);
        match self.modules.get(&file_name) {
            Some(&Some(scope)) => {
                heap.into_iter().for_each(|heap| self.check_heap_taken(&file_name, offer, heap));
                return Some(scope);
            }
            // A script may be named like the standard module that it imports.
            Some(None) => {
                if self.import_chain.last() == Some(&file_name)
                    && let Some(scope) = self.import_library(&name, span).ok()?
                {
                    return Some(scope);
                }
                self.import_cycle(&file_name, span);
                return None;
            }
            None => {}
        }
        match files.read(&file_name) {
            Ok(text) => {
                let file = self.parse(file_name, text.into(), false);
                self.heaps.offer = offer;
                Some(deeper(|| self.check_module(file, name, files)))
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                self.import_library(&name, span).ok()?.or_else(|| {
                    let hint = "An import names a file relative to the importing one.".to_owned();
                    let label = format!("there is no file `{file_name}`");
                    self.error_with_hint(format!("cannot find the module `{name}`"), span, label, hint);
                    None
                })
            }
            Err(error) => {
                self.error(
                    format!("cannot read the module `{name}`"),
                    span,
                    format!("`{file_name}`: {error}"),
                );
                None
            }
        }
    }

    fn import_cycle(&mut self, file_name: &str, span: Span) {
        let cycle: Vec<&str> =
            self.import_chain.iter().map(String::as_str).skip_while(|&name| name != file_name).collect();
        let label = format!("{} -> {file_name}", cycle.join(" -> "));
        let hint = "Move what the files share into one that imports neither.".to_owned();
        self.error_with_hint("these imports form a cycle", span, label, hint);
    }

    fn declare_globals(&mut self, ast: &Ast) {
        for &stmt in &ast.top_level {
            let StmtKind::Let { is_pub, pattern, value, otherwise, .. } = ast[stmt].kind else { continue };
            let set_at = ast[stmt].span.end;
            let mut pending = smallvec::SmallVec::<[_; 4]>::from_slice(&[pattern]);
            while let Some(part) = pending.pop() {
                match &ast[part].kind {
                    PatternKind::Binding { name, .. }
                        if otherwise.is_some() && self.is_capitalised(name.symbol) => {}
                    &PatternKind::Binding { name, is_mut, inner } => {
                        let literal = match &ast[value].kind {
                            ExprKind::Literal(literal) if part == pattern && !is_mut => Some(literal.clone()),
                            _ => None,
                        };
                        let term = None;
                        self.add_global(GlobalDecl {
                            name,
                            home: self.next_function(),
                            set_at,
                            is_mut,
                            is_pub,
                            is_shared: false,
                            literal,
                            term,
                        });
                        pending.extend(inner);
                    }
                    PatternKind::Tuple(parts)
                    | PatternKind::Array(parts)
                    | PatternKind::Or(parts)
                    | PatternKind::Variant { fields: Some(parts), .. } => {
                        pending.extend(parts.iter().rev().copied())
                    }
                    PatternKind::Struct { fields, .. } => {
                        pending.extend(fields.iter().rev().map(|field| field.1))
                    }
                    &PatternKind::Rest(name) => pending.extend(name),
                    _ => {}
                }
            }
        }
    }

    /// While globals are being declared, that is their top-level code.
    pub fn next_function(&self) -> FunctionId {
        FunctionId::from_index(self.functions.len())
    }

    pub fn add_global(&mut self, global: GlobalDecl) {
        let scope = &mut self.scopes[self.context.home.scope.index()];
        let namesakes = scope.globals.entry(global.name.symbol).or_default();
        // The alternatives of a pattern bind the same global.
        if namesakes.last().is_none_or(|last| self.globals[last.index()].set_at != global.set_at) {
            namesakes.push(GlobalId::from_index(self.globals.len()));
            self.globals.push(global);
        }
    }

    fn find_main(&self) -> Option<FunctionId> {
        let scope = &self.scopes[self.context.home.scope.index()];
        match scope.items.get(&self.names.find("main")?)? {
            &Entry { item: Item::Function(id), .. } => {
                (self.functions[id.index()].home.scope == self.context.home.scope).then_some(id)
            }
            _ => None,
        }
    }

    /// Whether a function names `callee`, itself or through the functions that it names.
    fn calls(&self, caller: FunctionId, callee: FunctionId) -> bool {
        let (mut pending, mut seen) = (vec![caller], HashSet::new());
        while let Some(function) = pending.pop() {
            if let State::Done(function) = &self.functions[function.index()].state
                && let Definition::Body(body) = &function.definition
            {
                for expr in &body.exprs {
                    if let tree::ExprKind::Call(Callee::Function(named, _), _) = expr.kind
                        && seen.insert(named)
                    {
                        pending.push(named);
                    }
                }
            }
        }
        seen.contains(&callee)
    }

    /// Checks that `main`, unless top-level code calls it, is fit to run last.
    fn check_main(&mut self) {
        let Some(main) = self.main else { return };
        let State::Done(function) = &self.functions[main.index()].state else { return };
        let (span, result) = (function.span, function.result);
        let signature = self.signature(main);
        let is_status = |ty: Ty| [Ty::UNIT, Ty::INT, Ty::NEVER, Ty::UNKNOWN].contains(&ty);
        if !signature.params.is_empty() || !signature.generics.names.is_empty() {
            let error = Diagnostic::error("`main` cannot have parameters", span, "nothing would supply them");
            self.report(error.hint("The command line is `os.args()`."));
        } else if matches!(self.terms.pool.kind(result), TyKind::Adt(id, arguments)
            if Some(*id) == self.known.result && is_status(arguments[0]))
        {
            let name = self.functions[main.index()].name;
            self.main = Some(self.add_function(name, span, Owner::Free, Source::MainCaller(main)));
            self.infer_group(self.globals.len());
        } else if !is_status(result) {
            let label = format!("it gives `{}`", self.describe(result));
            let hint = "To discard the value of its last expression, put `;` after it.".to_owned();
            self.error_with_hint("`main` must give `()` or an `i64` exit status", span, label, hint);
        }
    }
}
