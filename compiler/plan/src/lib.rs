//! Infers traits, and plans how each call is evaluated: while compiling, in pieces, or as written.
//!
//! A [`Plan`] stands between the checker and the middle, and is itself a [`Program`]. It answers with the
//! user's bodies rewritten, and with copies of them that take streams for arrays. Every analysis is made on
//! demand, so a program pays only for what it uses.
#![forbid(unsafe_code)]

mod analysis;
mod answers;
mod crossing;
mod edit;
mod effects;
mod instances;
mod modes;
mod operations;
mod owned;
mod pipelines;
mod promises;
mod purity;
mod questions;
mod reach;
mod repeats;
mod rewrite;
mod sequences;
mod survey;
mod tree;

use std::rc::Rc;

use analysis::Analysis;
pub use analysis::Cause;
pub use answers::Traits;
use hashbrown::{HashMap, HashSet};
use rewrite::{Copy, CopyKey};
use zyn_source::{Diagnostic, Sources, Span};
use zyn_types::tree::ExprId;
use zyn_types::{
    Builtin, Function, FunctionId, Global, GlobalId, Input, Instance, InterfaceId, MethodSignature, Moves,
    Program, Ty, TypePool,
};

/// The numbers of copies start here, beyond any that the checker gives.
const FIRST_COPY: usize = 1 << 31;

/// A decision that `zyn explain` shows.
#[derive(Clone, Debug)]
pub struct Note {
    pub function: FunctionId,
    pub span: Span,
    pub kind: NoteKind,
}

#[derive(Clone, Debug)]
pub enum NoteKind {
    /// A stream ends here. Whether it became one loop shows only in the bytecode.
    Consumed,
    Collected(String),
    /// The named function runs on a stream, and perhaps gives one.
    InPieces(Rc<str>, bool),
    /// The named array operation makes no array.
    Fused(&'static str),
    NotFused(&'static str, String),
    NotFolded(&'static str),
}

struct Planned {
    function: Rc<Function>,
    original: FunctionId,
    /// Where the expressions that were wrapped in others used to be.
    moved: HashMap<ExprId, ExprId>,
}

pub struct Plan<'p> {
    analysis: Analysis<'p>,
    /// Whether to fold calls and fuse array pipelines.
    optimize: bool,
    planned: HashMap<FunctionId, Planned>,
    copies: HashMap<CopyKey, Copy>,
    first_planned: usize,
    compiled: HashSet<FunctionId>,
    moves: HashMap<Instance, Rc<Moves>>,
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Vec<Note>,
}

impl<'p> Plan<'p> {
    /// The program must have been checked without errors.
    pub fn of(program: &'p mut dyn Program, optimize: bool) -> Plan<'p> {
        let mut plan = Plan::empty(program, optimize);
        let functions = plan.analysis.program.user_functions();
        plan.first_planned = functions.first().map_or(0, |id| id.index());
        for id in functions {
            if let Some(code) = plan.analysis.code(id) {
                plan.check_promises(&code);
                plan.check_single_use(&code);
                plan.rewrite(&code);
            }
        }
        plan.check_crossings();
        plan
    }

    fn empty(program: &'p mut dyn Program, optimize: bool) -> Plan<'p> {
        let (planned, copies, compiled, diagnostics, notes) = Default::default();
        Plan {
            analysis: Analysis::new(program),
            optimize,
            planned,
            copies,
            first_planned: 0,
            compiled,
            moves: HashMap::new(),
            diagnostics,
            notes,
        }
    }

    /// The arguments that make their call give a stream in place of an array, should they be streams.
    /// The program may have errors.
    pub fn lazy_arguments(program: &'p mut dyn Program) -> Vec<(Span, usize)> {
        let mut plan = Plan::empty(program, false);
        let mut found = Vec::new();
        for id in plan.analysis.program.user_functions() {
            if let Some(code) = plan.analysis.code(id) {
                // Also in what `type_of` asks about, which is no part of the tree.
                (0..code.body.exprs.len())
                    .map(ExprId::from_index)
                    .for_each(|expr| plan.find_lazy_arguments(&code, expr, &mut found));
            }
        }
        found
    }

    /// Whether the middle has asked for a function or a copy of it.
    pub fn is_compiled(&self, id: FunctionId) -> bool {
        self.compiled.contains(&id)
    }
}

impl Program for Plan<'_> {
    fn function(&mut self, id: FunctionId) -> Rc<Function> {
        // A function from an earlier entry of a session was found sound then.
        if id.index() < self.first_planned
            && !self.compiled.contains(&id)
            && !self.is_library_function(id)
            && let Some(code) = self.analysis.code(id)
        {
            self.rewrite(&code);
        }
        self.compiled.insert(self.planned.get(&id).map_or(id, |planned| planned.original));
        self.planned
            .get(&id)
            .map_or_else(|| self.analysis.program.function(id), |planned| planned.function.clone())
    }

    fn inputs(&mut self, function: FunctionId, mut value: ExprId) -> Vec<Input> {
        let planned = self.planned.get(&function);
        value = planned.and_then(|planned| planned.moved.get(&value)).copied().unwrap_or(value);
        let Some(code) = self.analysis.code(planned.map_or(function, |planned| planned.original)) else {
            return Vec::new();
        };
        self.analysis.inputs(&code, value).map(|inputs| inputs.to_vec()).unwrap_or_default()
    }

    /// An expression that has been wrapped has a new number, and its wrapper is taken for it.
    fn moves(&self, instance: &Instance) -> Option<Rc<Moves>> {
        let function = self.planned.get(&instance.function).map_or(instance.function, |it| it.original);
        self.moves.get(&Instance { function, arguments: instance.arguments.clone() }).cloned()
    }

    fn types(&mut self) -> &mut TypePool {
        self.analysis.program.types()
    }

    fn placement(&self) -> &zyn_types::placement::Placement {
        self.analysis.program.placement()
    }

    fn sources(&self) -> &Sources {
        self.analysis.program.sources()
    }

    fn top_level(&self) -> Vec<FunctionId> {
        self.analysis.top_level.clone()
    }

    fn main(&self) -> Option<FunctionId> {
        self.analysis.program.main()
    }

    fn global_count(&self) -> usize {
        self.analysis.program.global_count()
    }

    fn global(&self, id: GlobalId) -> Global {
        self.analysis.program.global(id)
    }

    fn user_functions(&self) -> Vec<FunctionId> {
        self.analysis.program.user_functions()
    }

    fn tests(&self) -> Vec<FunctionId> {
        self.analysis.program.tests()
    }

    fn public_functions(&mut self) -> Vec<FunctionId> {
        self.analysis.program.public_functions()
    }

    fn is_library_function(&self, id: FunctionId) -> bool {
        id.index() < FIRST_COPY && self.analysis.program.is_library_function(id)
    }

    fn builtin(&self, interface: InterfaceId) -> Option<Builtin> {
        self.analysis.program.builtin(interface)
    }

    fn builtin_method(&mut self, builtin: Builtin, ty: Ty) -> Option<Instance> {
        self.analysis.program.builtin_method(builtin, ty)
    }

    fn method_signature(&mut self, interface: Ty, method: u32, receiver: Ty) -> MethodSignature {
        self.analysis.program.method_signature(interface, method, receiver)
    }

    fn implements(&mut self, interface: Ty, receiver: Ty) -> bool {
        self.analysis.program.implements(interface, receiver)
    }

    fn implementation(&mut self, interface: Ty, method: u32, receiver: Ty) -> Option<Instance> {
        self.analysis.program.implementation(interface, method, receiver)
    }

    fn has_weak(&self) -> bool {
        self.analysis.program.has_weak()
    }

    fn has_destructors(&self) -> bool {
        self.analysis.program.has_destructors()
    }

    fn destructor(&mut self, ty: Ty) -> Option<Instance> {
        self.analysis.program.destructor(ty)
    }

    fn library_function(&mut self, name: &str) -> Option<FunctionId> {
        self.analysis.program.library_function(name)
    }

    fn library_method(&mut self, ty: Ty, name: &str) -> Option<Instance> {
        self.analysis.program.library_method(ty, name)
    }
}
