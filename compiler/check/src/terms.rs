//! Types under inference.
//!
//! A term is either a type of the pool or a node that may hold variables. Nodes that are found equal
//! are linked, and walks mark what they have seen, so a type that doubles in size at each level
//! costs only its number of nodes. `Unknown` never lies inside another type: it swallows it.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use zyn_source::{deeper, limits};
use zyn_types::{AdtId, InterfaceId, Ty, TyKind, TypePool};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term(u32);

pub type TermList = SmallVec<[Term; 4]>;

const NODE_BIT: u32 = 1 << 31;

impl Term {
    pub const INT: Term = Term(Ty::INT.0);
    pub const FLOAT: Term = Term(Ty::FLOAT.0);
    pub const BYTE: Term = Term(Ty::BYTE.0);
    pub const BOOL: Term = Term(Ty::BOOL.0);
    pub const CHAR: Term = Term(Ty::CHAR.0);
    pub const STR: Term = Term(Ty::STR.0);
    pub const NEVER: Term = Term(Ty::NEVER.0);
    pub const UNKNOWN: Term = Term(Ty::UNKNOWN.0);
    pub const UNIT: Term = Term(Ty::UNIT.0);

    pub fn pooled(self) -> Option<Ty> {
        (self.0 & NODE_BIT == 0).then_some(Ty(self.0))
    }

    fn node(self) -> usize {
        (self.0 & !NODE_BIT) as usize
    }
}

impl From<Ty> for Term {
    fn from(ty: Ty) -> Term {
        Term(ty.0)
    }
}

/// The outermost part of a type. The result of a function is its last argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Variable,
    Leaf(Ty),
    Tuple,
    Array,
    Map,
    Function,
    Adt(AdtId),
    Interface(InterfaceId),
}

/// What a variable may stand for, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Any,
    Number,
    Integer,
}

/// Why it is no error if nothing decides a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excuse {
    None,
    /// It is the type of something that does not finish.
    Diverges,
    /// What would have decided it has an error.
    Tainted,
}

#[derive(Clone, Debug)]
enum Node {
    Variable(Class, Excuse),
    Link(Term),
    Applied(Head, Rc<[Term]>),
}

#[derive(Default)]
pub struct Terms {
    pub pool: TypePool,
    /// A type has passed the limit on depth, and nobody has reported that yet.
    pub too_deep: bool,
    nodes: Vec<Node>,
    /// For each node, the last walk that reached it and the depth that it found.
    visits: Vec<(u32, u32)>,
    walk: u32,
    /// What the unification in progress has overwritten.
    trail: Vec<(usize, Node)>,
    is_unifying: bool,
}

impl Terms {
    /// Forgets every term that is not in the pool.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.visits.clear();
    }

    fn add(&mut self, node: Node) -> Term {
        self.nodes.push(node);
        self.visits.push((0, 0));
        Term((self.nodes.len() - 1) as u32 | NODE_BIT)
    }

    fn set(&mut self, term: Term, node: Node) {
        let old = std::mem::replace(&mut self.nodes[term.node()], node);
        if self.is_unifying {
            self.trail.push((term.node(), old));
        }
    }

    pub fn variable(&mut self, class: Class, excuse: Excuse) -> Term {
        self.add(Node::Variable(class, excuse))
    }

    pub fn fresh(&mut self) -> Term {
        self.variable(Class::Any, Excuse::None)
    }

    pub fn fresh_list(&mut self, count: usize) -> TermList {
        (0..count).map(|_| self.fresh()).collect()
    }

    fn link(&self, term: Term) -> Option<Term> {
        match term.pooled().is_none().then(|| &self.nodes[term.node()]) {
            Some(&Node::Link(next)) => Some(next),
            _ => None,
        }
    }

    pub fn resolve(&mut self, mut term: Term) -> Term {
        while let Some(next) = self.link(term) {
            let Some(after) = self.link(next) else { return next };
            self.set(term, Node::Link(after));
            term = after;
        }
        term
    }

    pub fn as_variable(&mut self, term: Term) -> Option<(Class, Excuse)> {
        let term = self.resolve(term);
        match term.pooled().is_none().then(|| &self.nodes[term.node()]) {
            Some(&Node::Variable(class, excuse)) => Some((class, excuse)),
            _ => None,
        }
    }

    pub fn head(&mut self, term: Term) -> Head {
        let term = self.resolve(term);
        let Some(ty) = term.pooled() else {
            let Node::Applied(head, _) = self.nodes[term.node()] else { return Head::Variable };
            return head;
        };
        match *self.pool.kind(ty) {
            TyKind::Tuple(_) => Head::Tuple,
            TyKind::Array(_) => Head::Array,
            TyKind::Map(..) => Head::Map,
            TyKind::Function(..) => Head::Function,
            TyKind::Adt(id, _) => Head::Adt(id),
            TyKind::Interface(id, _) => Head::Interface(id),
            _ => Head::Leaf(ty),
        }
    }

    pub fn arguments(&mut self, term: Term) -> TermList {
        let term = self.resolve(term);
        match term.pooled() {
            Some(ty) => self.pool.kind(ty).children().map(Term::from).collect(),
            None => match &self.nodes[term.node()] {
                Node::Applied(_, arguments) => TermList::from_slice(arguments),
                _ => TermList::new(),
            },
        }
    }

    pub fn argument(&mut self, term: Term, position: usize) -> Option<Term> {
        let term = self.resolve(term);
        match term.pooled() {
            Some(ty) => self.pool.kind(ty).children().nth(position).map(Term::from),
            None => match &self.nodes[term.node()] {
                Node::Applied(_, arguments) => arguments.get(position).copied(),
                _ => None,
            },
        }
    }

    pub fn intern(&mut self, head: Head, arguments: &[Ty]) -> Ty {
        if arguments.contains(&Ty::UNKNOWN) {
            return Ty::UNKNOWN;
        }
        let kind = match (head, arguments) {
            (Head::Tuple, _) => TyKind::Tuple(arguments.into()),
            (Head::Array, &[element]) => TyKind::Array(element),
            (Head::Map, &[key, value]) => TyKind::Map(key, value),
            (Head::Function, [params @ .., result]) => TyKind::Function(params.into(), *result),
            (Head::Adt(id), _) => TyKind::Adt(id, arguments.into()),
            (Head::Interface(id), _) => TyKind::Interface(id, arguments.into()),
            (Head::Leaf(ty), _) => return ty,
            _ => return Ty::UNKNOWN,
        };
        let ty = self.pool.intern(kind);
        if self.pool.depth(ty) > limits::TYPE_DEPTH {
            self.too_deep = true;
            return Ty::UNKNOWN;
        }
        ty
    }

    pub fn apply(&mut self, head: Head, arguments: &[Term]) -> Term {
        let arguments: TermList = arguments.iter().map(|&argument| self.resolve(argument)).collect();
        if arguments.contains(&Term::UNKNOWN) {
            arguments.iter().for_each(|&argument| self.taint(argument));
            return Term::UNKNOWN;
        }
        match arguments.iter().map(|argument| argument.pooled()).collect::<Option<SmallVec<[Ty; 4]>>>() {
            Some(types) => self.intern(head, &types).into(),
            None => self.add(Node::Applied(head, arguments[..].into())),
        }
    }

    /// Replaces each type parameter with the argument at its position.
    pub fn instantiate(&mut self, ty: Ty, arguments: &[Term]) -> Term {
        self.instantiate_once(ty, arguments, &mut HashMap::new())
    }

    fn instantiate_once(&mut self, ty: Ty, arguments: &[Term], done: &mut HashMap<Ty, Term>) -> Term {
        if !self.pool.is_generic(ty) {
            return ty.into();
        }
        if let TyKind::Param(position) = *self.pool.kind(ty) {
            return arguments.get(position as usize).copied().unwrap_or(Term::UNKNOWN);
        }
        if let Some(&known) = done.get(&ty) {
            return known;
        }
        let kind = self.pool.kind(ty).clone();
        let children: TermList =
            deeper(|| kind.children().map(|child| self.instantiate_once(child, arguments, done)).collect());
        let head = self.head(ty.into());
        let term = self.apply(head, &children);
        if self.pool.depth(ty) > 3 {
            done.insert(ty, term);
        }
        term
    }

    /// The type of the pool, if the term has no variables left.
    pub fn ground(&mut self, term: Term) -> Option<Ty> {
        let term = self.resolve(term);
        if let Some(ty) = term.pooled() {
            return Some(ty);
        }
        let Node::Applied(head, arguments) = self.nodes[term.node()].clone() else { return None };
        let types: SmallVec<[Ty; 4]> =
            deeper(|| arguments.iter().map(|&argument| self.ground(argument)).collect::<Option<_>>())?;
        let ty = self.intern(head, &types);
        self.set(term, Node::Link(ty.into()));
        Some(ty)
    }

    /// The variables in a term, and whether it is within the limit on depth.
    fn survey(&mut self, term: Term) -> (TermList, bool) {
        let mut variables = TermList::new();
        self.walk += 1;
        let depth = self.visit(term, &mut variables);
        (variables, depth <= limits::TYPE_DEPTH)
    }

    fn visit(&mut self, term: Term, variables: &mut TermList) -> u32 {
        let term = self.resolve(term);
        if let Some(ty) = term.pooled() {
            return self.pool.depth(ty);
        }
        let (walk, depth) = self.visits[term.node()];
        if walk == self.walk {
            return depth;
        }
        let depth = 1 + if let Node::Applied(_, arguments) = self.nodes[term.node()].clone() {
            deeper(|| arguments.iter().map(|&argument| self.visit(argument, variables)).max().unwrap_or(0))
        } else {
            variables.push(term);
            0
        };
        self.visits[term.node()] = (self.walk, depth);
        depth
    }

    pub fn variables(&mut self, term: Term) -> TermList {
        self.survey(term).0
    }

    pub fn excuse(&mut self, term: Term, excuse: Excuse) {
        for variable in self.variables(term) {
            if let Node::Variable(class, old) = self.nodes[variable.node()] {
                self.set(variable, Node::Variable(class, old.max(excuse)));
            }
        }
    }

    pub fn taint(&mut self, term: Term) {
        self.excuse(term, Excuse::Tainted);
    }

    /// Makes `i64` of each number that nothing has decided, if its excuse is at most `up_to`.
    pub fn default_numbers(&mut self, term: Term, up_to: Excuse) -> Term {
        let (variables, fits) = self.survey(term);
        if !fits {
            self.too_deep = true;
            self.taint(term);
            return Term::UNKNOWN;
        }
        for variable in variables {
            if matches!(self.nodes[variable.node()], Node::Variable(class, excuse) if class != Class::Any && excuse <= up_to)
            {
                self.set(variable, Node::Link(Term::INT));
            }
        }
        self.ground(term).map_or(term, Term::from)
    }

    /// Makes `error` of the undecided error type of each `Result` in the term.
    pub fn default_errors(&mut self, term: Term, result: AdtId, error: Ty) {
        self.walk += 1;
        let mut pending = vec![term];
        while let Some(term) = pending.pop() {
            let term = self.resolve(term);
            if term.pooled().is_some() || self.visits[term.node()].0 == self.walk {
                continue;
            }
            self.visits[term.node()].0 = self.walk;
            let Node::Applied(head, arguments) = self.nodes[term.node()].clone() else { continue };
            if head == Head::Adt(result) && self.as_variable(arguments[1]) == Some((Class::Any, Excuse::None))
            {
                let variable = self.resolve(arguments[1]);
                self.set(variable, Node::Link(error.into()));
            }
            pending.extend(arguments.iter());
        }
    }

    /// Ends inference for a term. What is still open cannot matter to the program, and becomes `()`.
    pub fn settle(&mut self, term: Term) -> Ty {
        if let Some(ty) = self.ground(term) {
            return ty;
        }
        for variable in self.variables(term) {
            let default = match self.nodes[variable.node()] {
                Node::Variable(_, Excuse::Tainted) => Term::UNKNOWN,
                Node::Variable(Class::Any, _) => Term::UNIT,
                _ => Term::INT,
            };
            self.set(variable, Node::Link(default));
        }
        self.ground(term).unwrap_or(Ty::UNKNOWN)
    }

    /// A type for messages, with `_` for what is not known.
    pub fn approximate(&mut self, term: Term, done: &mut HashMap<Term, Ty>) -> Ty {
        let term = self.resolve(term);
        if let Some(ty) = term.pooled().or_else(|| done.get(&term).copied()) {
            return ty;
        }
        let Node::Applied(head, arguments) = self.nodes[term.node()].clone() else {
            return if matches!(self.as_variable(term), Some((Class::Any, _))) {
                Ty::UNKNOWN
            } else {
                Ty::INT
            };
        };
        let outline = self.intern(head, &vec![Ty::UNIT; arguments.len()]);
        let mut parts = arguments.iter();
        let outline = self.pool.kind(outline).clone();
        let kind =
            deeper(|| outline.map_children(|ty| parts.next().map_or(ty, |&p| self.approximate(p, done))));
        let ty = self.pool.intern(kind);
        done.insert(term, ty);
        ty
    }

    /// A type for messages, with `i64` for what is not known.
    pub fn example(&mut self, term: Term) -> Ty {
        let mut chosen = self.variables(term).into_iter().map(|variable| (variable, Ty::INT)).collect();
        self.approximate(term, &mut chosen)
    }

    /// Makes two terms equal, or changes nothing.
    pub fn unify(&mut self, left: Term, right: Term) -> bool {
        left == right || self.attempt(left, right, true)
    }

    pub fn could_unify(&mut self, left: Term, right: Term) -> bool {
        left == right || self.attempt(left, right, false)
    }

    /// Answers a question, and forgets the terms that were made for it. It must unify nothing for good.
    pub fn briefly(&mut self, question: impl FnOnce(&mut Terms) -> bool) -> bool {
        let known = self.nodes.len();
        let answer = question(self);
        self.nodes.truncate(known);
        self.visits.truncate(known);
        answer
    }

    fn attempt(&mut self, left: Term, right: Term, keep: bool) -> bool {
        self.is_unifying = true;
        let succeeded = self.equate(left, right);
        self.is_unifying = false;
        if succeeded && keep {
            self.trail.clear();
        }
        while let Some((index, node)) = self.trail.pop() {
            self.nodes[index] = node;
        }
        succeeded
    }

    fn equate(&mut self, left: Term, right: Term) -> bool {
        let (left, right) = (self.resolve(left), self.resolve(right));
        if left == right {
            return true;
        }
        if left == Term::UNKNOWN || right == Term::UNKNOWN {
            self.taint(left);
            self.taint(right);
            return true;
        }
        if let Some((class, excuse)) = self.as_variable(left) {
            return self.bind(left, class, excuse, right);
        }
        if let Some((class, excuse)) = self.as_variable(right) {
            return self.bind(right, class, excuse, left);
        }
        let (node, other) = if left.pooled().is_none() { (left, right) } else { (right, left) };
        if node.pooled().is_some() || self.head(left) != self.head(right) {
            return false;
        }
        let (lefts, rights) = (self.arguments(left), self.arguments(right));
        let agree = lefts.len() == rights.len()
            && deeper(|| lefts.iter().zip(&rights).all(|(&left, &right)| self.equate(left, right)));
        if agree {
            self.set(node, Node::Link(other));
        }
        agree
    }

    fn bind(&mut self, variable: Term, class: Class, excuse: Excuse, term: Term) -> bool {
        if let Some((other_class, other_excuse)) = self.as_variable(term) {
            self.set(term, Node::Variable(class.max(other_class), excuse.max(other_excuse)));
        } else if class != Class::Any {
            if !(term == Term::INT || term == Term::BYTE || term == Term::FLOAT && class == Class::Number) {
                return false;
            }
        } else if term.pooled().is_none() {
            let (variables, fits) = self.survey(term);
            if variables.contains(&variable) {
                return false;
            }
            if !fits {
                self.too_deep = true;
                self.taint(term);
                self.taint(variable);
                return true;
            }
            if excuse == Excuse::Tainted {
                self.taint(term);
            }
        }
        self.set(variable, Node::Link(term));
        true
    }
}
