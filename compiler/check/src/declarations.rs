//! What the checker knows of each declaration.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::Span;
use zyn_syntax::{Symbol, ast};
use zyn_types::{AdtId, Builtin, Function, FunctionId, GlobalId, InterfaceId, Param, Ty};

use crate::terms::Term;

zyn_types::handles! {
    ScopeId,
    ImplId,
    AliasId,
    /// A syntax tree: of a file, or of one function of the library.
    TreeId,
}

impl ScopeId {
    /// The one namespace of all library units but modules.
    pub const LIBRARY: ScopeId = ScopeId(0);
}

/// Where a declaration was written.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    pub scope: ScopeId,
    pub tree: TreeId,
}

/// The declarations of a module, or of a block that has some.
#[derive(Default)]
pub struct Scope {
    pub name: String,
    /// Only a block has one, and an entry of a session.
    pub parent: Option<ScopeId>,
    pub is_library: bool,
    pub items: HashMap<Symbol, Entry>,
    /// Every top-level `let` of each name, in source order.
    pub globals: HashMap<Symbol, Vec<GlobalId>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub item: Item,
    pub is_pub: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Function(FunctionId),
    Global(GlobalId),
    Variant(AdtId, u32),
    Special(Special),
    Module(ScopeId),
    Adt(AdtId),
    Interface(InterfaceId),
    Alias(AliasId),
    Primitive(Ty),
    Array,
    Map,
    /// Its import failed, which has been reported.
    Broken,
}

impl Item {
    pub fn is_value(self) -> bool {
        matches!(self, Item::Function(_) | Item::Global(_) | Item::Variant(..) | Item::Special(_))
    }
}

/// Functions that no signature describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Print,
    PrintError,
    TypeOf,
    TraitsOf,
    ModeOf,
    Embed,
    Range,
    Assert,
    Error,
}

/// The type parameters in scope. A parameter's type is its position here.
#[derive(Clone, Debug, Default)]
pub struct Generics {
    pub names: Vec<Symbol>,
    pub bounds: Vec<Bound>,
    pub self_type: Option<Ty>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub param: Ty,
    pub interface: Ty,
}

pub struct AdtDecl {
    pub home: Home,
    pub arity: usize,
    pub generics: Rc<Generics>,
    /// The position of each field of a struct, or of each variant of an enum.
    pub members: HashMap<Symbol, u32>,
    pub fields: Vec<FieldDecl>,
    pub destructors: Vec<(ImplId, FunctionId)>,
    pub inline: Inline,
    /// An enum whose variants have no fields.
    pub is_plain_enum: bool,
}

#[derive(Clone, Copy)]
pub struct FieldDecl {
    pub is_pub: bool,
    pub span: Span,
    pub default: Option<FunctionId>,
}

/// Which type parameters lie inline in a value struct.
#[derive(Clone)]
pub enum Inline {
    Unvisited,
    Visiting,
    Params(Rc<[u32]>),
}

pub struct InterfaceDecl {
    pub home: Home,
    pub arity: usize,
    /// `Self`, then the interface's own parameters.
    pub generics: Rc<Generics>,
    pub methods: Vec<FunctionId>,
    pub positions: HashMap<Symbol, u32>,
    pub builtin: Option<Builtin>,
    /// Once it has been sought, a method that keeps the interface from being a type, and why.
    pub obstacle: Option<Option<(FunctionId, &'static str)>>,
}

pub struct ImplDecl {
    pub generics: Rc<Generics>,
    pub target: Ty,
    pub interface: Option<Ty>,
    pub span: Span,
    pub is_library: bool,
    /// What it writes for each method of its interface.
    pub methods: Vec<Option<FunctionId>>,
}

pub struct AliasDecl {
    pub home: Home,
    pub item: ast::ItemId,
    pub arity: usize,
    pub ty: Option<Ty>,
    pub is_resolving: bool,
}

/// A method that an `impl` gives a type. If `function` belongs to an interface, it is a default.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub owner: ImplId,
    pub function: FunctionId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Free,
    Impl(ImplId),
    Interface(InterfaceId, u32),
}

#[derive(Clone, Copy)]
pub enum Source {
    Written(ast::FunctionId),
    /// In the library. It becomes `Written` when its signature is first asked for.
    Unparsed(Span),
    FieldDefault(AdtId, u32, ast::ExprId),
    Test(ast::ExprId),
    TopLevel,
    /// Calls a `main` that gives a `Result`, and ends the program on an `Err`.
    MainCaller(FunctionId),
}

pub struct FunctionDecl {
    pub name: Symbol,
    pub span: Span,
    pub home: Home,
    pub owner: Owner,
    pub source: Source,
    pub is_pub: bool,
    /// Used without parentheses.
    pub is_constant: bool,
    pub signature: Option<Rc<Signature>>,
    pub state: State,
}

pub enum State {
    Unchecked,
    /// `recursion` is a call of it that needed its inferred result.
    InProgress {
        result: Term,
        recursion: Option<Span>,
    },
    Drafted {
        result: Term,
    },
    Done(Rc<Function>),
}

#[derive(Default)]
pub struct Signature {
    /// Those of its owner, then its own.
    pub generics: Rc<Generics>,
    pub inherited: usize,
    /// A receiver comes first.
    pub params: Vec<Param>,
    pub has_receiver: bool,
    /// A `@reference` struct writes plain `self` where its interface has `mut self`. It is passed as the
    /// interface says, but neither the body nor a direct call treats it as changing.
    pub has_fixed_receiver: bool,
    /// `None` if it is inferred.
    pub result: Option<Ty>,
    pub is_broken: bool,
}

impl Signature {
    /// Whether a call changes its argument at this position.
    pub fn changes(&self, position: usize) -> bool {
        self.params[position].is_mut && !(position == 0 && self.has_fixed_receiver)
    }

    pub fn changes_any(&self) -> bool {
        (0..self.params.len()).any(|position| self.changes(position))
    }
}

pub struct GlobalDecl {
    pub name: ast::Name,
    /// The top-level code that sets it.
    pub home: FunctionId,
    /// The end of its `let`.
    pub set_at: u32,
    pub is_mut: bool,
    pub is_pub: bool,
    pub is_shared: bool,
    /// Its value, if that is a literal and cannot change.
    pub literal: Option<ast::Literal>,
    /// `None` until its `let` is checked.
    pub term: Option<Term>,
}

/// The library's declarations that the language itself relies on.
#[derive(Default)]
pub struct Known {
    pub option: Option<AdtId>,
    pub result: Option<AdtId>,
    pub error: Option<AdtId>,
    pub stream: Option<AdtId>,
    pub task: Option<AdtId>,
    pub interfaces: [Option<Ty>; BUILTINS.len()],
}

/// Each built-in interface with its name and the name of its method.
pub const BUILTINS: [(Builtin, &str, &str); 9] = [
    (Builtin::Eq, "Eq", "eq"),
    (Builtin::Ord, "Ord", "cmp"),
    (Builtin::Hash, "Hash", "hash"),
    (Builtin::Show, "Show", "show"),
    (Builtin::Add, "Add", "add"),
    (Builtin::Sub, "Sub", "sub"),
    (Builtin::Mul, "Mul", "mul"),
    (Builtin::Div, "Div", "div"),
    (Builtin::Neg, "Neg", "neg"),
];
