//! The state of one check. The other modules add their methods to [`Checker`].

use std::borrow::Cow;
use std::mem;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use zyn_source::{Diagnostic, FileId, Sources, Span, limits};
use zyn_syntax::{Ast, Names, Symbol};
use zyn_types::{AdtId, Builtin, FunctionId, InterfaceId, Ty, TyKind};

use crate::annotations::Mention;
use crate::body::Draft;
use crate::bounds::Assumptions;
use crate::declarations::{
    AdtDecl, AliasDecl, Bound, Candidate, FunctionDecl, Generics, GlobalDecl, Home, ImplDecl, ImplId,
    InterfaceDecl, Item, Known, Scope, ScopeId, TreeId,
};
use crate::queries::Index;
use crate::rounds::Round;
use crate::session::Session;
use crate::terms::{Head, Term, Terms};
use crate::{Files, Library, UnitId};

/// The surroundings of the code that is being looked at.
#[derive(Clone)]
pub struct Context {
    pub home: Home,
    pub ast: Rc<Ast>,
    pub generics: Rc<Generics>,
    pub is_library: bool,
    /// What is reported in a body is withdrawn if the body is checked again.
    pub in_body: bool,
}

pub struct Checker<'a> {
    pub library: &'a dyn Library,
    /// `None` while only the library is checked.
    pub files: Option<&'a dyn Files>,
    pub session: Option<Session>,
    /// See [`crate::check`].
    pub lazy_arguments: HashSet<(Span, usize)>,
    pub may_have_lazy_results: bool,
    /// Whether the library is checked like the user's code, and not on demand.
    pub is_thorough: bool,
    pub sources: Sources,
    pub names: Names,
    pub asts: Vec<Rc<Ast>>,
    pub terms: Terms,

    pub scopes: Vec<Scope>,
    /// The names that the language itself provides.
    pub prelude: HashMap<Symbol, Item>,
    pub known: Known,
    /// The user's modules by file name; `None` while its imports are being loaded.
    pub modules: HashMap<String, Option<ScopeId>>,
    pub import_chain: Vec<String>,
    pub units: HashMap<UnitId, ScopeId>,
    pub plugins: crate::plugins::Plugins,
    pub heads_loaded: HashSet<Head>,
    /// `None` where a type comes with all its methods, in the order that they are written.
    pub fetched: Option<crate::library::Fetched>,
    pub block_scopes: HashMap<Span, ScopeId>,

    pub adts: Vec<AdtDecl>,
    pub interfaces: Vec<InterfaceDecl>,
    pub aliases: Vec<AliasDecl>,
    pub impls: Vec<ImplDecl>,
    pub functions: Vec<FunctionDecl>,
    pub globals: Vec<GlobalDecl>,
    /// In both tables, `Head::Variable` holds the `impl`s for a bare type parameter.
    pub methods: HashMap<(Head, Symbol), SmallVec<[Candidate; 1]>>,
    pub implementations: HashMap<(InterfaceId, Head), SmallVec<[ImplId; 1]>>,
    /// Types with an interface that they are known to have, and what was assumed of type parameters for that.
    pub proven: HashSet<(Ty, Ty, Assumptions)>,
    pub assumptions: HashMap<(Vec<Bound>, bool), Assumptions>,
    pub mentions: Vec<Mention>,
    /// Only for an editor.
    pub index: Option<Box<Index>>,

    pub top_level: Vec<FunctionId>,
    pub main: Option<FunctionId>,
    pub has_destructors: bool,
    pub heaps: crate::heaps::Heaps,
    pub has_weak: bool,

    /// The functions whose bodies are inferred together next.
    pub group: Vec<FunctionId>,
    pub round: Round,
    pub context: Context,
    pub draft: Draft,
    pub diagnostics: Vec<Diagnostic>,
    /// How many of the first diagnostics are known to be warnings.
    pub leading_warnings: usize,
    pub unknown_names: HashSet<(FileId, Symbol)>,
    pub suggestions_made: u32,
    pub no_generics: Rc<Generics>,
}

impl<'a> Checker<'a> {
    pub fn new(library: &'a dyn Library, is_thorough: bool) -> Checker<'a> {
        let no_generics = Rc::<Generics>::default();
        let context = Context {
            home: Home { scope: ScopeId::LIBRARY, tree: TreeId(0) },
            ast: Rc::default(),
            generics: no_generics.clone(),
            is_library: true,
            in_body: false,
        };
        Checker {
            library,
            files: None,
            session: None,
            lazy_arguments: HashSet::new(),
            may_have_lazy_results: false,
            is_thorough,
            sources: Sources::default(),
            names: Names::default(),
            asts: Vec::new(),
            terms: Terms::default(),
            scopes: vec![Scope { is_library: true, ..Scope::default() }],
            prelude: HashMap::with_capacity(20),
            known: Known::default(),
            modules: HashMap::new(),
            import_chain: Vec::new(),
            units: HashMap::new(),
            plugins: Default::default(),
            heads_loaded: HashSet::new(),
            fetched: None,
            block_scopes: HashMap::new(),
            adts: Vec::new(),
            interfaces: Vec::new(),
            aliases: Vec::new(),
            impls: Vec::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            methods: HashMap::new(),
            implementations: HashMap::new(),
            proven: HashSet::new(),
            assumptions: HashMap::new(),
            mentions: Vec::new(),
            index: None,
            top_level: Vec::new(),
            main: None,
            has_destructors: false,
            heaps: Default::default(),
            has_weak: false,
            group: Vec::new(),
            round: Round::default(),
            context,
            draft: Draft::default(),
            diagnostics: Vec::new(),
            leading_warnings: 0,
            unknown_names: HashSet::new(),
            suggestions_made: 0,
            no_generics,
        }
    }

    pub fn parse(&mut self, name: String, text: Cow<'static, str>, is_library: bool) -> (FileId, TreeId) {
        let file = self.sources.add(name, text, is_library);
        let parse = if is_library { zyn_syntax::parse_outline } else { zyn_syntax::parse };
        let ast = parse(file, &self.sources.file(file).text, &mut self.names, &mut self.diagnostics);
        (file, self.add_tree(ast))
    }

    pub fn add_tree(&mut self, ast: Ast) -> TreeId {
        self.asts.push(Rc::new(ast));
        TreeId::from_index(self.asts.len() - 1)
    }

    pub fn ast(&self) -> Rc<Ast> {
        self.context.ast.clone()
    }

    pub fn ast_of(&self, home: Home) -> Rc<Ast> {
        self.asts[home.tree.index()].clone()
    }

    pub fn is_library(&self, home: Home) -> bool {
        self.scopes[home.scope.index()].is_library
    }

    /// Runs `work` in the surroundings of a declaration.
    pub fn within<R>(&mut self, home: Home, generics: Rc<Generics>, work: impl FnOnce(&mut Self) -> R) -> R {
        let inner = Context {
            home,
            ast: self.ast_of(home),
            generics,
            is_library: self.is_library(home),
            in_body: false,
        };
        let outer = mem::replace(&mut self.context, inner);
        let result = work(self);
        self.context = outer;
        result
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        let list = if self.context.in_body { &mut self.round.diagnostics } else { &mut self.diagnostics };
        list.push(diagnostic);
    }

    pub fn has_errors(&mut self) -> bool {
        let unread = self.diagnostics[self.leading_warnings..].iter();
        self.leading_warnings += unread.take_while(|diagnostic| !diagnostic.is_error()).count();
        self.leading_warnings < self.diagnostics.len()
    }

    pub fn error(&mut self, title: impl Into<String>, span: Span, label: impl Into<String>) {
        self.report(Diagnostic::error(title, span, label));
    }

    pub fn error_with_hint(
        &mut self,
        title: impl Into<String>,
        span: Span,
        label: impl Into<String>,
        hint: impl Into<Option<String>>,
    ) {
        self.report(Diagnostic { hint: hint.into(), ..Diagnostic::error(title, span, label) });
    }

    pub fn defined_twice(&mut self, what: &str, name: Symbol, span: Span, first: Span) {
        if name != Symbol::MISSING {
            let (first, second) = (first.min(span), first.max(span));
            let title = format!("the {what} `{}` is defined twice", self.text(name));
            self.report(Diagnostic::error(title, second, "again here").label(first, "first here"));
        }
    }

    /// Blames `span` if a type has just grown too deep.
    pub fn check_depth(&mut self, span: Span) {
        if self.terms.too_deep {
            self.terms.too_deep = false;
            let label = format!("it has more than {} levels, which is the limit", limits::TYPE_DEPTH);
            self.error("this type is nested too deeply", span, label);
        }
    }

    pub fn text(&self, symbol: Symbol) -> Rc<str> {
        self.names.text(symbol).clone()
    }

    /// The source at a span, if it is short enough to quote in a hint.
    pub fn quote(&self, span: Span) -> Option<String> {
        let text = self.sources.file(span.file).text.get(span.start as usize..span.end as usize)?;
        (text.len() <= 40 && !text.contains('\n')).then(|| text.to_owned())
    }

    /// A type as the user would write it here.
    pub fn describe(&mut self, term: impl Into<Term>) -> String {
        let ty = self.terms.approximate(term.into(), &mut HashMap::new());
        let parameters: Vec<_> = self.context.generics.names.iter().map(|&name| self.text(name)).collect();
        self.terms.pool.name(ty, &parameters)
    }

    pub fn param(&mut self, position: usize) -> Ty {
        self.terms.pool.intern(TyKind::Param(position as u32))
    }

    pub fn params(&mut self, positions: std::ops::Range<usize>) -> Vec<Ty> {
        positions.map(|position| self.param(position)).collect()
    }

    pub fn builtin_interface(&self, builtin: Builtin) -> Ty {
        self.known.interfaces[builtin as usize].unwrap_or(Ty::UNKNOWN)
    }

    pub fn known_type(&mut self, adt: Option<AdtId>, arguments: &[Term]) -> Term {
        adt.map_or(Term::UNKNOWN, |adt| self.terms.apply(Head::Adt(adt), arguments))
    }

    pub fn is_fallible(&mut self, term: Term) -> bool {
        self.is_known(term, self.known.option) || self.is_known(term, self.known.result)
    }

    pub fn is_known(&mut self, term: Term, adt: Option<AdtId>) -> bool {
        adt.is_some_and(|adt| self.terms.head(term) == Head::Adt(adt))
    }
}

/// `no arguments`, `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// `` `a`, `b` and `c` ``, cut short if there are many.
pub fn listed<T: AsRef<str>>(items: &[T]) -> String {
    const SHOWN: usize = 8;
    let mut quoted: Vec<String> =
        items.iter().take(SHOWN).map(|item| format!("`{}`", item.as_ref())).collect();
    if items.len() > SHOWN {
        quoted.push("more".to_owned());
    }
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}
