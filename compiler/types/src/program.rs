//! A checked program, as the middle of the compiler asks about it.
//!
//! The library is parsed and checked on demand, so that start-up does not pay for it. That is why
//! most questions take `&mut self`.

use std::rc::Rc;

use zyn_source::{Sources, Span};

use crate::tree::{Body, ExprId, PatternId};
use crate::{InterfaceId, Intrinsic, Moves, Ty, TypePool};

crate::handles! {
    FunctionId,
    /// One name bound by a top-level `let`. Handles rise in the order that the `let`s run.
    GlobalId,
}

/// A function with its type arguments: first those of its `impl` (or `Self` and the interface's, for
/// a default method), then its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub function: FunctionId,
    pub arguments: Rc<[Ty]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub ty: Ty,
    /// Copied in, and copied out at every return.
    pub is_mut: bool,
    /// `own`, which matters only under `--memory owned`.
    pub is_own: bool,
}

#[derive(Clone, Debug)]
pub enum Definition {
    Body(Rc<Body>),
    /// `@native("symbol") def ...` without a body. `@owned("a", "b")` lists the parameters that the
    /// export takes over, which `owned` gives by position.
    Native {
        symbol: Rc<str>,
        owned: Vec<usize>,
        /// `@pure`: it has no effect, and depends on its arguments alone.
        is_pure: bool,
    },
    /// `@intrinsic("name") def ...` without a body.
    Intrinsic(Intrinsic),
}

#[derive(Clone, Debug)]
pub struct Function {
    /// As a trace shows it: `area`, `Stack.push`, `<top level>`.
    pub name: Rc<str>,
    pub span: Span,
    /// A receiver comes first.
    pub params: Vec<Param>,
    pub result: Ty,
    /// `@in_place`, for library functions whose one `mut` parameter is an array or a map. The caller
    /// makes the collection unique where it lies and lends it; the function changes it directly, and
    /// never copies or assigns it.
    pub in_place: bool,
    /// Of a generator, the `Option` of its element.
    pub step: Option<Ty>,
    pub declared: Vec<(Trait, Span)>,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    Pure,
    Transform,
    Linear,
    Autostream,
}

impl Trait {
    pub const ALL: [Trait; 4] = [Trait::Pure, Trait::Transform, Trait::Linear, Trait::Autostream];

    pub fn name(self) -> &'static str {
        ["pure", "transform", "linear", "autostream"][self as usize]
    }
}

/// A `let` that an expression needs in order to be evaluated while compiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// Whose body it is in.
    pub function: FunctionId,
    pub pattern: PatternId,
    pub value: ExprId,
    pub is_global: bool,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: Rc<str>,
    pub ty: Ty,
    /// Named inside some function or closure. Otherwise it can live in registers.
    pub is_shared: bool,
    /// The top-level code that sets it.
    pub home: FunctionId,
    pub is_mut: bool,
}

/// A method of an interface, with `Self` and the interface's type arguments filled in.
#[derive(Clone, Debug)]
pub struct MethodSignature {
    pub name: Rc<str>,
    /// The receiver comes first.
    pub params: Vec<Param>,
    pub result: Ty,
}

/// The interfaces that the compiler implements for types that have no `impl` of them. Each has one
/// method: `eq`, `cmp` (to `Ordering`: `Less`, `Equal`, `Greater`), `hash` (to `i64`), `show`, `add`...
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Eq,
    Ord,
    Hash,
    Show,
    Add,
    Sub,
    Mul,
    Div,
    Neg,
}

/// Types in questions have no type parameters left. An `interface` is a [`crate::TyKind::Interface`].
pub trait Program {
    fn types(&mut self) -> &mut TypePool;
    fn sources(&self) -> &Sources;

    /// The top-level code of each module, imports first. Each takes nothing and gives `()`.
    fn top_level(&self) -> Vec<FunctionId>;
    /// `main`, if it has to run after the top-level code. It takes nothing and gives `()` or `i64`.
    fn main(&self) -> Option<FunctionId>;
    fn global_count(&self) -> usize;
    fn global(&self, id: GlobalId) -> Global;
    fn function(&mut self, id: FunctionId) -> Rc<Function>;
    fn placement(&self) -> &crate::placement::Placement;

    /// All that the user wrote, top-level code and tests included; in a session, in its latest entry.
    fn user_functions(&self) -> Vec<FunctionId>;
    /// The `test` blocks of the main file. Each takes nothing and gives `()`, and has its name.
    fn tests(&self) -> Vec<FunctionId>;
    /// The `pub` functions of the main file that have no type parameters.
    fn public_functions(&mut self) -> Vec<FunctionId>;
    fn is_library_function(&self, id: FunctionId) -> bool;
    /// Of a `Comptime`'s value, or of the value of one of its inputs. Only a planned program knows any.
    fn inputs(&mut self, _function: FunctionId, _value: ExprId) -> Vec<Input> {
        Vec::new()
    }

    /// Of a user's function, in a program whose ownership has been checked.
    fn moves(&self, _instance: &Instance) -> Option<Rc<Moves>> {
        None
    }

    /// Which built-in interface this is, if any.
    fn builtin(&self, interface: InterfaceId) -> Option<Builtin>;
    /// The method of an `impl` that the program or library wrote for a built-in interface.
    fn builtin_method(&mut self, builtin: Builtin, ty: Ty) -> Option<Instance>;
    fn method_signature(&mut self, interface: Ty, method: u32, receiver: Ty) -> MethodSignature;
    fn implements(&mut self, interface: Ty, receiver: Ty) -> bool;
    /// The written or default method of a type that implements the interface, without the method's
    /// own type arguments.
    fn implementation(&mut self, interface: Ty, method: u32, receiver: Ty) -> Option<Instance>;

    fn has_destructors(&self) -> bool;

    /// Whether it names `Weak`, through which the end of any instance can be seen.
    fn has_weak(&self) -> bool;
    fn destructor(&mut self, ty: Ty) -> Option<Instance>;

    /// A function of the library, public or not, that the compiler's own code calls.
    fn library_function(&mut self, name: &str) -> Option<FunctionId>;
    /// Likewise a method or associated function that the library gives a type. Always `None`, and
    /// quick, for a type that the user declared.
    fn library_method(&mut self, ty: Ty, name: &str) -> Option<Instance>;
}
