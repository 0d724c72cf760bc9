//! The one pool of interned types that every phase shares. Equal types have equal handles.

use std::fmt::Write;
use std::rc::Rc;

use hashbrown::HashMap;
use zyn_source::{Span, deeper};

crate::handles! {
    Ty,
    /// A struct or an enum.
    AdtId,
    InterfaceId,
}

impl Ty {
    pub const INT: Ty = Ty(0);
    pub const FLOAT: Ty = Ty(1);
    pub const BYTE: Ty = Ty(2);
    pub const BOOL: Ty = Ty(3);
    pub const CHAR: Ty = Ty(4);
    pub const STR: Ty = Ty(5);
    pub const NEVER: Ty = Ty(6);
    pub const UNKNOWN: Ty = Ty(7);
    pub const UNIT: Ty = Ty(8);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    Int,
    Float,
    Byte,
    Bool,
    Char,
    Str,
    /// Of an expression that does not finish. It fits wherever a value is expected.
    Never,
    /// Of something that already has an error.
    Unknown,
    Tuple(Rc<[Ty]>),
    Array(Ty),
    Map(Ty, Ty),
    Function(Rc<[Ty]>, Ty),
    Adt(AdtId, Rc<[Ty]>),
    /// A value of any type that implements the interface.
    Interface(InterfaceId, Rc<[Ty]>),
    /// A type parameter of the enclosing declaration, by position.
    Param(u32),
}

impl TyKind {
    pub fn children(&self) -> impl Iterator<Item = Ty> {
        let (list, first, second): (&[Ty], _, _) = match self {
            TyKind::Tuple(list) | TyKind::Adt(_, list) | TyKind::Interface(_, list) => (list, None, None),
            TyKind::Function(params, result) => (params, Some(*result), None),
            TyKind::Array(element) => (&[], Some(*element), None),
            TyKind::Map(key, value) => (&[], Some(*key), Some(*value)),
            _ => (&[], None, None),
        };
        list.iter().copied().chain(first).chain(second)
    }

    #[must_use]
    pub fn map_children(&self, mut change: impl FnMut(Ty) -> Ty) -> TyKind {
        let mut all = |list: &[Ty]| list.iter().map(|&ty| change(ty)).collect();
        match self {
            TyKind::Tuple(list) => TyKind::Tuple(all(list)),
            TyKind::Adt(id, list) => TyKind::Adt(*id, all(list)),
            TyKind::Interface(id, list) => TyKind::Interface(*id, all(list)),
            TyKind::Function(params, result) => TyKind::Function(all(params), change(*result)),
            TyKind::Array(element) => TyKind::Array(change(*element)),
            TyKind::Map(key, value) => TyKind::Map(change(*key), change(*value)),
            leaf => leaf.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdtKind {
    Struct,
    Reference,
    Enum,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty in a variant of an enum.
    pub name: Rc<str>,
    /// In terms of the declaration's own type parameters.
    pub ty: Ty,
    /// It takes the declaration's type arguments, and nothing else.
    pub default: Option<crate::FunctionId>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Rc<str>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Adt {
    pub name: Rc<str>,
    pub span: Span,
    pub kind: AdtKind,
    /// A struct has one, named like itself.
    pub variants: Vec<Variant>,
}

#[derive(Debug)]
struct Node {
    kind: TyKind,
    depth: u32,
    is_generic: bool,
}

#[derive(Debug)]
pub struct TypePool {
    nodes: Vec<Node>,
    handles: HashMap<TyKind, Ty>,
    pub adts: Vec<Adt>,
    pub interface_names: Vec<Rc<str>>,
    pub(crate) inferred_rows: Vec<crate::rows::InferredRow>,
}

/// A name is cut here, because a type of few nodes can spell out to exponential length.
const NAME_BYTES: usize = 400;

impl Default for TypePool {
    fn default() -> TypePool {
        use TyKind::{Bool, Byte, Char, Float, Int, Never, Str, Tuple, Unknown};
        let mut pool = TypePool {
            nodes: Vec::new(),
            handles: HashMap::new(),
            adts: Vec::new(),
            interface_names: Vec::new(),
            inferred_rows: Vec::new(),
        };
        for kind in [Int, Float, Byte, Bool, Char, Str, Never, Unknown, Tuple(Rc::new([]))] {
            pool.intern(kind);
        }
        pool
    }
}

impl TypePool {
    pub fn intern(&mut self, kind: TyKind) -> Ty {
        let nodes = &mut self.nodes;
        *self.handles.entry(kind).or_insert_with_key(|kind| {
            let children = || kind.children().map(|child| &nodes[child.index()]);
            let depth = 1 + children().map(|child| child.depth).max().unwrap_or(0);
            let is_generic = matches!(kind, TyKind::Param(_)) || children().any(|child| child.is_generic);
            nodes.push(Node { kind: kind.clone(), depth, is_generic });
            Ty::from_index(nodes.len() - 1)
        })
    }

    pub fn kind(&self, ty: Ty) -> &TyKind {
        &self.nodes[ty.index()].kind
    }

    pub fn depth(&self, ty: Ty) -> u32 {
        self.nodes[ty.index()].depth
    }

    /// Whether a type parameter occurs in it.
    pub fn is_generic(&self, ty: Ty) -> bool {
        self.nodes[ty.index()].is_generic
    }

    pub fn adt(&self, id: AdtId) -> &Adt {
        &self.adts[id.index()]
    }

    /// Replaces each type parameter with the argument at its position.
    pub fn substitute(&mut self, ty: Ty, arguments: &[Ty]) -> Ty {
        self.substitute_once(ty, arguments, &mut HashMap::new())
    }

    fn substitute_once(&mut self, ty: Ty, arguments: &[Ty], done: &mut HashMap<Ty, Ty>) -> Ty {
        if !self.is_generic(ty) {
            return ty;
        }
        if let TyKind::Param(position) = *self.kind(ty) {
            return arguments.get(position as usize).copied().unwrap_or(Ty::UNKNOWN);
        }
        if let Some(&known) = done.get(&ty) {
            return known;
        }
        let kind = self.kind(ty).clone();
        let kind = deeper(|| kind.map_children(|child| self.substitute_once(child, arguments, done)));
        let result = self.intern(kind);
        if self.depth(ty) > 2 {
            done.insert(ty, result);
        }
        result
    }

    /// The types of the fields of a tuple, a struct or one variant of an enum.
    pub fn fields(&mut self, ty: Ty, variant: usize) -> Vec<Ty> {
        match self.kind(ty).clone() {
            TyKind::Tuple(fields) => fields.to_vec(),
            TyKind::Adt(id, arguments) => {
                let declared: Vec<Ty> = self.adt(id).variants[variant].fields.iter().map(|f| f.ty).collect();
                declared.into_iter().map(|field| self.substitute(field, &arguments)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The type as a user writes it, given the names of the type parameters in scope.
    pub fn name(&self, ty: Ty, parameters: &[Rc<str>]) -> String {
        let mut text = String::new();
        self.write(&mut text, ty, parameters);
        text
    }

    fn write(&self, out: &mut String, ty: Ty, parameters: &[Rc<str>]) {
        let list = |out: &mut String, open: &str, types: &[Ty], close: &str| {
            out.push_str(open);
            for (position, &ty) in types.iter().enumerate() {
                out.push_str(if position == 0 { "" } else { ", " });
                if out.len() > NAME_BYTES {
                    out.push_str("...");
                    break;
                }
                self.write(out, ty, parameters);
            }
            out.push_str(close);
        };
        let applied = |out: &mut String, name: &str, arguments: &[Ty]| {
            out.push_str(name);
            if !arguments.is_empty() {
                list(out, "<", arguments, ">");
            }
        };
        match self.kind(ty) {
            TyKind::Int => out.push_str("i64"),
            TyKind::Float => out.push_str("f64"),
            TyKind::Byte => out.push_str("u8"),
            TyKind::Bool => out.push_str("bool"),
            TyKind::Char => out.push_str("char"),
            TyKind::Str => out.push_str("str"),
            TyKind::Never => out.push_str("Never"),
            TyKind::Unknown => out.push('_'),
            TyKind::Tuple(fields) => list(out, "(", fields, if fields.len() == 1 { ",)" } else { ")" }),
            TyKind::Array(element) => applied(out, "Array", &[*element]),
            TyKind::Map(key, value) => applied(out, "Map", &[*key, *value]),
            TyKind::Function(params, result) => {
                list(out, "def(", params, ")");
                if *result != Ty::UNIT {
                    list(out, " -> ", &[*result], "");
                }
            }
            TyKind::Adt(id, arguments) => applied(out, &self.adt(*id).name, arguments),
            TyKind::Interface(id, arguments) => applied(out, &self.interface_names[id.index()], arguments),
            TyKind::Param(position) => match parameters.get(*position as usize) {
                Some(name) => out.push_str(name),
                None => _ = write!(out, "T{position}"),
            },
        }
    }
}
