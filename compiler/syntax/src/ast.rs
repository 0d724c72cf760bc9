//! The syntax tree of one file.
//!
//! Nodes lie in the arenas of an [`Ast`] and name their children by handle (`ast[id]`), so a tree of
//! any depth drops without recursion. Nesting is limited, but flat chains (`a + b + ...`, `else if`,
//! `.f().g()`) make trees as deep as they are long: recurse through `zyn_source::deeper`.
//!
//! An `Error` node or a [`Symbol::MISSING`] name marks a mistake that the parser has reported.

use std::rc::Rc;

use zyn_source::Span;

use crate::Symbol;

#[derive(Debug, Default)]
pub struct Ast {
    /// The file's statements and items, in source order.
    pub top_level: Vec<StmtId>,
    /// Every comment, doc comments and the `#!` line included, in source order.
    pub comments: Vec<Comment>,
    pub items: Vec<Item>,
    pub functions: Vec<Function>,
    pub stmts: Vec<Stmt>,
    pub exprs: Vec<Expr>,
    pub patterns: Vec<Pattern>,
    pub types: Vec<Type>,
}

macro_rules! arenas {
    ($($id:ident: $node:ident in $arena:ident,)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Ast {
            type Output = $node;

            fn index(&self, id: $id) -> &$node {
                &self.$arena[id.index()]
            }
        }
    )*};
}

arenas! {
    ItemId: Item in items,
    FunctionId: Function in functions,
    StmtId: Stmt in stmts,
    ExprId: Expr in exprs,
    PatternId: Pattern in patterns,
    TypeId: Type in types,
}

#[derive(Clone, Copy, Debug)]
pub struct Comment {
    pub span: Span,
    /// Starts with `///`.
    pub is_doc: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// `Point`, `geo.Point`, `Map<K, V>`, `Shape.Circle`. It has at least one segment.
#[derive(Clone, Debug)]
pub struct Path {
    pub segments: Vec<Name>,
    pub arguments: Vec<TypeId>,
    pub span: Span,
}

/// What may stand before a declaration.
#[derive(Clone, Debug, Default)]
pub struct Modifiers {
    /// The run of `///` lines.
    pub docs: Option<Span>,
    pub attributes: Vec<Attribute>,
    pub is_pub: bool,
}

/// `@reference`, `@owned("a", "b")`.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<(Rc<str>, Span)>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// For a function these are in [`Function::modifiers`] too.
    pub modifiers: Modifiers,
    pub span: Span,
}

#[derive(Debug)]
pub enum ItemKind {
    Function(FunctionId),
    Struct(Struct),
    Enum(Enum),
    Interface(Interface),
    Impl(Impl),
    Alias(Alias),
    /// `import geo.shapes as s`
    Import {
        path: Vec<Name>,
        alias: Option<Name>,
        /// `import scores heap board`
        heap: Option<Name>,
    },
    /// `allocate public heap board in (cell1, cell2)`
    Allocate {
        area: Area,
        blocks: BlockList,
    },
    /// `linked(bank) far = (mem1 .. mem8)`
    Linked {
        kind: Option<Name>,
        name: Name,
        blocks: BlockList,
    },
    /// `from util import a, B as C`
    FromImport {
        path: Vec<Name>,
        names: Vec<ImportedName>,
    },
    /// `test "name" { ... }`
    Test {
        name: Rc<str>,
        body: ExprId,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Area {
    Heap { is_public: bool, name: Option<Name> },
    Stack,
}

/// It has at least one entry, and only one if it has no parentheses.
#[derive(Debug)]
pub struct BlockList {
    pub entries: Vec<Blocks>,
    pub has_parentheses: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Blocks {
    /// A block, or a `linked` list.
    Named(Name),
    /// `bank1 .. bank8`, which includes the last.
    Run(Name, Name),
    /// `cell1[16..64]`
    Slots(Name, ExprId),
}

impl Blocks {
    pub fn first(self) -> Name {
        let (Blocks::Named(first) | Blocks::Run(first, _) | Blocks::Slots(first, _)) = self;
        first
    }
}

/// `internal`, `external` or `external(board)`, before a `let`.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub is_external: bool,
    pub heap: Option<Name>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct ImportedName {
    pub name: Name,
    pub alias: Option<Name>,
}

/// `T`, `K: Hash + Eq`.
#[derive(Clone, Debug)]
pub struct Generic {
    pub name: Name,
    pub bounds: Vec<TypeId>,
}

#[derive(Debug)]
pub struct Function {
    pub modifiers: Modifiers,
    pub name: Name,
    pub generics: Vec<Generic>,
    /// `self` or `mut self`, which is not among `params`.
    pub receiver: Option<Receiver>,
    pub params: Vec<Param>,
    /// `pure, linear` after the parameters. Each is `pure`, `transform`, `linear` or `autostream`.
    pub traits: Vec<Name>,
    pub result: Option<TypeId>,
    /// A block, or an error node. The parser lets any function go without one.
    pub body: Option<ExprId>,
    /// The parameter list has a reported mistake, so calls cannot be held against it.
    pub has_broken_signature: bool,
    /// Its body has a `yield`, other than in a function of its own.
    pub is_generator: bool,
    /// Only its modifiers, name and span have been read. [`crate::parse_function`] reads the rest.
    pub is_outline: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Mut,
    Own,
}

#[derive(Clone, Copy, Debug)]
pub struct Receiver {
    pub passing: Passing,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub passing: Passing,
    /// May be [`Symbol::UNDERSCORE`].
    pub name: Name,
    pub ty: TypeId,
}

#[derive(Debug)]
pub struct Struct {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub modifiers: Modifiers,
    pub name: Name,
    pub ty: TypeId,
    pub default: Option<ExprId>,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub variants: Vec<Variant>,
}

/// `Empty`, `Rect(f64, f64)`.
#[derive(Debug)]
pub struct Variant {
    pub docs: Option<Span>,
    pub name: Name,
    pub fields: Vec<TypeId>,
}

#[derive(Debug)]
pub struct Interface {
    pub name: Name,
    pub generics: Vec<Generic>,
    /// One with a body is a default method.
    pub methods: Vec<FunctionId>,
}

/// `impl<T> Stack<T> { ... }`, `impl Area for Shape { ... }`.
#[derive(Debug)]
pub struct Impl {
    pub generics: Vec<Generic>,
    pub interface: Option<TypeId>,
    pub target: TypeId,
    pub methods: Vec<FunctionId>,
}

/// `type Pair<T> = (T, T)`
#[derive(Debug)]
pub struct Alias {
    pub name: Name,
    pub generics: Vec<Generic>,
    pub ty: TypeId,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    /// `Self` is a path too.
    Path(Path),
    /// `()` has no elements. `(T)` is `T`, and `(T,)` has one.
    Tuple(Vec<TypeId>),
    /// `def(A, B) -> C`
    Function {
        params: Vec<TypeId>,
        result: Option<TypeId>,
    },
    /// `[T; N]`
    FixedArray {
        element: TypeId,
        len: ExprId,
    },
    /// `_`
    Infer,
    Error,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StmtKind {
    /// `let mut x` is a `let` whose pattern is a `mut` binding. `let mut (a, b)` makes each one `mut`.
    Let {
        /// Only at top level.
        is_pub: bool,
        storage: Option<Storage>,
        pattern: PatternId,
        ty: Option<TypeId>,
        value: ExprId,
        /// The block of `let ... else`.
        otherwise: Option<ExprId>,
    },
    Expr(ExprId),
    /// Inside a block, only a function, a struct, an enum, an interface, an `impl` or an alias.
    Item(ItemId),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// A `-` directly before a literal other than 0 is part of it. `0x` and `0b` may set all 64 bits.
    Int(i64),
    Float(f64),
    Bool(bool),
    Char(char),
    Str(Rc<str>),
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Literal),
    Format(Vec<FormatPiece>),
    /// `x`, `self`, `Self`, and `size_of<T>` or `Stack<T>` before `(` or `.`.
    Name {
        name: Name,
        type_arguments: Vec<TypeId>,
    },
    Paren(ExprId),
    /// `()` has no elements.
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    /// `[value; count]`
    Repeat {
        value: ExprId,
        count: ExprId,
    },
    /// `["a": 1]`, `[:]`
    Map(Vec<(ExprId, ExprId)>),
    /// `Point { x: 1, y, ..base }`
    Struct(Box<StructLiteral>),
    /// `base.name`. Only `module.Stack<T>` before a `.` has type arguments.
    Field {
        base: ExprId,
        name: Name,
        type_arguments: Vec<TypeId>,
    },
    /// `base.0`
    TupleField {
        base: ExprId,
        index: u32,
        index_span: Span,
    },
    Call {
        callee: ExprId,
        arguments: Vec<Argument>,
    },
    /// Every `receiver.name(...)`: also `Shape.Circle(1.0)`, `Stack.new()` and `os.args()`.
    MethodCall(Box<MethodCall>),
    /// A slice has a `Range` for its index.
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// `operand?`
    Try(ExprId),
    Unary {
        op: UnaryOp,
        operand: ExprId,
    },
    Cast {
        operand: ExprId,
        ty: TypeId,
    },
    Binary {
        op: BinaryOp,
        op_span: Span,
        left: ExprId,
        right: ExprId,
    },
    /// An inclusive range has an end.
    Range {
        start: Option<ExprId>,
        end: Option<ExprId>,
        inclusive: bool,
    },
    /// Only as a statement, a block's tail, a match arm or a closure's body. The target is any
    /// expression; `op` is that of `+=` and the like.
    Assign {
        op: Option<BinaryOp>,
        op_span: Span,
        target: ExprId,
        value: ExprId,
    },
    Closure {
        params: Vec<ClosureParam>,
        result: Option<TypeId>,
        body: ExprId,
    },
    /// `tail` is a last expression that no `;` follows.
    Block {
        stmts: Vec<StmtId>,
        tail: Option<ExprId>,
    },
    /// `then` is a block, and `otherwise` a block or an `If`.
    If {
        condition: Condition,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match {
        subject: ExprId,
        arms: Vec<Arm>,
    },
    /// A label is written `'outer: while ...`; its symbol has no quote.
    While {
        label: Option<Name>,
        condition: Condition,
        body: ExprId,
    },
    Loop {
        label: Option<Name>,
        body: ExprId,
    },
    /// `for mut x in xs` sets `in_place` and makes every binding of the pattern `mut`.
    For {
        label: Option<Name>,
        in_place: bool,
        pattern: PatternId,
        sequence: ExprId,
        body: ExprId,
    },
    Break {
        label: Option<Name>,
        value: Option<ExprId>,
    },
    Continue {
        label: Option<Name>,
    },
    Return(Option<ExprId>),
    Comptime(ExprId),
    Async(ExprId),
    Await(ExprId),
    Yield(ExprId),
    /// Stands for the value of a `let mut name: Type` that has no initialiser.
    Unset,
    /// Has any type, and may be taken to diverge.
    Error,
}

#[derive(Debug)]
pub struct StructLiteral {
    pub path: Path,
    /// The shorthand `y` has a `Name` expression with the same span for its value.
    pub fields: Vec<(Name, ExprId)>,
    pub base: Option<ExprId>,
}

#[derive(Debug)]
pub struct MethodCall {
    pub receiver: ExprId,
    pub name: Name,
    pub type_arguments: Vec<TypeId>,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// Written `mut value`.
    pub is_mut: bool,
    pub value: ExprId,
    /// Includes the `mut`.
    pub span: Span,
}

/// `if value`, or `if let pattern = value`.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub pattern: Option<PatternId>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug)]
pub struct ClosureParam {
    pub pattern: PatternId,
    pub ty: Option<TypeId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Debug)]
pub enum FormatPiece {
    Text(Rc<str>),
    Value { value: ExprId, spec: Option<FormatSpec> },
}

/// What follows the `:` in `{x:*>+#010.3e}`.
#[derive(Debug)]
pub struct FormatSpec {
    /// A space unless one is given.
    pub fill: char,
    /// In this order, each if written: one of `<^>`, `+`, `#`, `0`, one of `xXboeE?`.
    pub options: Rc<str>,
    /// An integer literal for `8`, a name for `width$`, any expression for `{w + 1}`.
    pub width: Option<ExprId>,
    pub precision: Option<ExprId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitXor,
    BitOr,
    /// `??`, which groups to the right.
    Coalesce,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

impl BinaryOp {
    pub const fn text(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Sub => "-",
            BinaryOp::Mul => "*",
            BinaryOp::Div => "/",
            BinaryOp::Rem => "%",
            BinaryOp::Shl => "<<",
            BinaryOp::Shr => ">>",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitXor => "^",
            BinaryOp::BitOr => "|",
            BinaryOp::Coalesce => "??",
            BinaryOp::Eq => "==",
            BinaryOp::Ne => "!=",
            BinaryOp::Lt => "<",
            BinaryOp::Le => "<=",
            BinaryOp::Gt => ">",
            BinaryOp::Ge => ">=",
            BinaryOp::And => "&&",
            BinaryOp::Or => "||",
        }
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum PatternKind {
    Wildcard,
    /// Any lone name, capitalised or not (`x`, `None`), `mut x`, and `x @ inner`.
    Binding {
        name: Name,
        is_mut: bool,
        inner: Option<PatternId>,
    },
    Literal(Literal),
    /// Each bound is a `Literal` pattern, or a `Variant` without fields such as `i64.MAX`.
    Range {
        start: Option<PatternId>,
        end: Option<PatternId>,
        inclusive: bool,
    },
    /// `()` has no elements, and `(p)` is `p`.
    Tuple(Vec<PatternId>),
    Array(Vec<PatternId>),
    /// `..`, `..name` or `name @ ..`: at most once, directly in a `Tuple`, an `Array` or a `Variant`.
    /// Only in an array can it have a name, which is a `Binding` pattern.
    Rest(Option<PatternId>),
    /// `Some(x)`, `Shape.Circle(r)`, and without parentheses a path of two segments or more.
    Variant {
        path: Path,
        fields: Option<Vec<PatternId>>,
    },
    /// `Point { x: 0, y, .. }`. The shorthand `y` has a `Binding` for its pattern.
    Struct {
        path: Path,
        fields: Vec<(Name, PatternId)>,
        has_rest: bool,
    },
    Or(Vec<PatternId>),
    Error,
}
