//! The typed tree of one function. Names are resolved and sugar is gone: `if let`, `while let`, `?`
//! and `??` are matches; `print`, slices, `[v; n]`, range values and field defaults are calls; a
//! function or variant used as a value is a closure. Operands are evaluated from left to right.
//!
//! An expression of type `Never` may stand wherever a value is expected. Any other has exactly the
//! type that its context needs, except where its value is discarded.

use std::rc::Rc;

use zyn_source::Span;

use crate::{FunctionId, GlobalId, Ty};

crate::handles! {
    ExprId,
    PatternId,
    LocalId,
    /// Unique within a body.
    LoopId,
    /// Indexes [`Body::types`]. The tree is built before inference ends, and only that table is filled later.
    TypeRef,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// One for each parameter.
    pub params: Vec<LocalId>,
    /// Gives the function's result.
    pub value: ExprId,
    pub exprs: Vec<Expr>,
    pub patterns: Vec<Pattern>,
    /// Those of the closures inside it too.
    pub locals: Vec<Local>,
    pub types: Vec<Ty>,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: Rc<str>,
    pub ty: TypeRef,
    pub is_mut: bool,
    pub is_captured: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeRef,
    /// A panic is reported at its start.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// An `i64`, `u8` or `f64`, as its type says.
    Int(i64),
    Float(f64),
    Bool(bool),
    Char(char),
    Str(Rc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// On numbers, or through `Neg`.
    Neg,
    /// On `bool`, and bitwise on integers.
    Not,
}

/// Both operands have one type, except that a shift count is any integer. `Add` to `Div` also join
/// strings or go through their interfaces, and comparisons work on all that has `Eq` or `Ord`.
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
    BitOr,
    BitXor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub enum Callee {
    /// With all its type arguments, ordered as in [`crate::Instance`].
    Function(FunctionId, Vec<TypeRef>),
    /// A method of an interface, resolved once `receiver` is known; dispatched at run time if that is
    /// an interface type. `arguments` are the method's own type arguments.
    Method { interface: TypeRef, method: u32, receiver: TypeRef, arguments: Vec<TypeRef> },
    /// A value of a function type.
    Value(ExprId),
}

/// A *place* is a `Local`, `Global`, or a `Field`, `Index` or `Entry` of a place. A `Field` of any
/// `@reference` expression is one too.
#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    Global(GlobalId),
    /// Of a struct or tuple.
    Field(ExprId, u32),
    /// Of an array or map.
    Index(ExprId, ExprId),
    /// `map.entry(key, default)`, where `map` is a changeable place.
    Entry {
        map: ExprId,
        key: ExprId,
        default: ExprId,
    },

    /// `()` too.
    Tuple(Vec<ExprId>),
    /// Fields by position, in the order written. `base` supplies the others.
    Struct {
        fields: Vec<(u32, ExprId)>,
        base: Option<ExprId>,
    },
    Variant(u32, Vec<ExprId>),
    Array(Vec<ExprId>),
    Map(Vec<(ExprId, ExprId)>),
    /// A `str` of the pieces, each as `print` shows it. All are evaluated before the first is shown.
    Format(Vec<Piece>),
    /// `captures` lists the outer locals that it, or a closure inside it, names.
    Closure {
        params: Vec<PatternId>,
        captures: Vec<LocalId>,
        body: ExprId,
    },

    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// `as` between scalars, or from an enum without payloads to an integer.
    Cast(ExprId),
    /// To the interface that is this expression's type.
    ToInterface(ExprId),
    /// A receiver is the first argument. The argument for a `mut` parameter is a changeable place, or
    /// (for a receiver) any other expression, whose changed value is then dropped.
    Call(Callee, Vec<ExprId>),
    /// `place = value`, or `place op= value`.
    Assign {
        place: ExprId,
        op: Option<BinaryOp>,
        value: ExprId,
    },

    Block {
        statements: Vec<Statement>,
        value: Option<ExprId>,
    },
    /// Without `otherwise`, the value of `then` is discarded.
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    /// Exhaustive.
    Match(ExprId, Vec<Arm>),
    /// `while`, or without a condition `loop`.
    Loop {
        id: LoopId,
        condition: Option<ExprId>,
        body: ExprId,
    },
    For {
        id: LoopId,
        pattern: PatternId,
        source: Iteration,
        body: ExprId,
    },
    Break(LoopId, Option<ExprId>),
    Continue(LoopId),
    /// From the innermost closure, or else the function. Never in top-level code.
    Return(Option<ExprId>),
    /// In a generator, outside its closures.
    Yield(ExprId),
    /// Evaluated while compiling. One that is not required runs with the program if that fails.
    Comptime {
        value: ExprId,
        is_required: bool,
    },
    /// A stream that stands where an array is expected. Planning replaces it.
    Gather(ExprId),
    /// `traits_of` or `mode_of`, which planning replaces with the answer. The subject is not evaluated.
    Ask(Question),
    /// Stands for code with an error, and so is never compiled.
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub enum Question {
    Traits(ExprId),
    TraitsOfFunction(FunctionId),
    Mode(ExprId),
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// The pattern cannot fail unless there is an `otherwise`, which does not finish.
    Let { pattern: PatternId, value: ExprId, otherwise: Option<ExprId> },
    /// Its value is discarded.
    Expr(ExprId),
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub enum Iteration {
    /// Over `i64`: `a..b`, `a..=b` or a direct call of `range`. An inclusive one has no step.
    Range { start: ExprId, end: ExprId, step: Option<ExprId>, inclusive: bool },
    /// Over the array as it is when the loop starts.
    Array(ExprId),
    /// `for mut x in place`. The pattern binds one changeable local, which stands for the element.
    ArrayInPlace(ExprId),
    /// Calls a `def() -> Option<T>` until it gives `None`, which is variant 0.
    Cursor(ExprId),
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub value: ExprId,
    pub spec: Option<Spec>,
}

#[derive(Clone, Debug)]
pub struct Spec {
    pub fill: char,
    /// The other characters of the spec but its width and precision: any of `<^>+#0` and `xXbo eE?`.
    pub options: Rc<str>,
    pub width: Option<ExprId>,
    pub precision: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    /// Of the value that it is matched against.
    pub ty: TypeRef,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    Local(LocalId),
    /// In a top-level `let`.
    Global(GlobalId),
    Literal(Literal),
    Range {
        low: Option<Literal>,
        high: Option<Literal>,
        inclusive: bool,
    },
    /// Some fields of a tuple or struct, by position.
    Fields(Vec<(u32, PatternId)>),
    /// All fields of the variant.
    Variant(u32, Vec<PatternId>),
    /// `[a, b]`, or with `rest` `[a, .., z]`. `rest` is matched against the array of what lies between.
    Array {
        before: Vec<PatternId>,
        rest: Option<PatternId>,
        after: Vec<PatternId>,
    },
    /// Every pattern must match: `name @ pattern`.
    All(Vec<PatternId>),
    /// Every alternative binds the same locals.
    Or(Vec<PatternId>),
}
