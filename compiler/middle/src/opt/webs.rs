//! Finds the objects that never escape a function.
//!
//! Values that meet in block parameters form a *web*. It does not escape if each member is a new object
//! or such a parameter, and is only read, written, tested or passed on within the web. If any member is
//! written, passing one on must also be a move, so that no two names ever stand for one object.

use zyn_bytecode::{Condition, ObjectKind, TypeId};

use crate::ir::{
    Aliases, BlockId, Const, ExitKind, Function, Liveness, Location, Op, Predecessors, Unit, Value,
};

/// Each meeting copies every field, so a wider object is left on the heap if it takes part in one.
const MOST_MERGED_SLOTS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Web {
    ty: Option<TypeId>,
    escapes: bool,
    is_written: bool,
    is_merged: bool,
    may_be_null: bool,
    is_compared: bool,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: TypeId,
    pub may_be_null: bool,
}

/// By value. `None` if there is no such object.
pub fn confined(function: &Function, unit: &Unit) -> Option<Vec<Option<Member>>> {
    let is_candidate = |op| matches!(op, Op::New(ty) if unit.types[ty.index()].kind != ObjectKind::Finalized);
    if !function.insts().any(|inst| is_candidate(inst.op)) {
        return None;
    }
    let roots = roots(function);
    let mut survey = Survey { function, roots: &roots, webs: vec![Web::default(); roots.len()] };
    survey.escape(&function[BlockId(0)].params);
    for inst in function.insts() {
        match inst.op {
            Op::New(ty) if is_candidate(inst.op) => {
                let web = survey.web(inst.results[0]);
                web.escapes |= web.ty.replace(ty).is_some_and(|other| other != ty);
            }
            _ => survey.escape(&inst.results),
        }
    }
    survey.uses();
    for web in &mut survey.webs {
        let is_wide =
            web.ty.is_none_or(|ty| web.is_merged && unit.types[ty.index()].slots.len() > MOST_MERGED_SLOTS);
        web.escapes |= is_wide || web.is_compared && web.may_be_null;
    }
    survey.aliases();
    let member = |root: &Value| {
        let Web { ty, escapes, may_be_null, .. } = survey.webs[root.index()];
        Some(Member { ty: ty.filter(|_| !escapes)?, may_be_null })
    };
    Some(roots.iter().map(member).collect()).filter(|members: &Vec<_>| members.iter().any(Option::is_some))
}

/// Each argument of each edge, with the block and the parameter that it goes to.
fn passes(function: &Function) -> impl Iterator<Item = (Value, BlockId, Value)> {
    let edges = function.blocks.iter().flat_map(|block| &block.exit.edges);
    let all = edges.flat_map(|edge| {
        edge.args.iter().zip(&function[edge.to].params).map(|(&arg, &param)| (arg, edge.to, param))
    });
    all.filter(|&(_, _, param)| function.slot(param).is_ref())
}

/// For each value, the one that stands for its web.
fn roots(function: &Function) -> Vec<Value> {
    let mut sets = Aliases::default();
    for (arg, _, param) in passes(function).filter(|&(arg, ..)| function.is_counted(arg)) {
        let (a, b) = (sets.resolve(arg), sets.resolve(param));
        if a != b {
            sets.set(a, b);
        }
    }
    (0..function.values.len()).map(|value| sets.resolve(Value::from_index(value))).collect()
}

struct Survey<'f> {
    function: &'f Function,
    roots: &'f [Value],
    /// By root.
    webs: Vec<Web>,
}

impl Survey<'_> {
    fn web(&mut self, value: Value) -> &mut Web {
        &mut self.webs[self.roots[value.index()].index()]
    }

    fn escape(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.web(value).escapes = true);
    }

    fn uses(&mut self) {
        let function = self.function;
        for block in &function.blocks {
            for inst in &block.insts {
                match (inst.op, inst.op.location()) {
                    (Op::KeepAlive, _) => {}
                    (Op::Compare(condition) | Op::PanicIf(condition), _) => self.test(condition, &inst.args),
                    (op, Some(Location::Field(ty, _))) => {
                        let web = self.web(inst.args[0]);
                        web.escapes |= web.ty != Some(ty);
                        web.is_written |= op.written_location().is_some();
                        self.escape(&inst.args[1..]);
                    }
                    _ => self.escape(&inst.args),
                }
            }
            match block.exit.kind {
                ExitKind::Branch(condition) => self.test(condition, &block.exit.args),
                _ => self.escape(&block.exit.args),
            }
        }
        for (arg, _, param) in passes(function) {
            let (constant, web) = (function.as_constant(arg), self.web(param));
            web.is_merged = true;
            web.may_be_null |= constant == Some(Const::Null);
            web.escapes |= matches!(constant, Some(Const::Object(..)));
        }
    }

    /// An object that does not escape differs from everything outside its web.
    fn test(&mut self, condition: Condition, args: &[Value]) {
        let (a, b) = (args[0], args[1]);
        let is_null = |value| self.function.as_constant(value) == Some(Const::Null);
        if !matches!(condition, Condition::RefEq | Condition::RefNe) || is_null(a) || is_null(b) {
            return;
        }
        let is_inner = self.roots[a.index()] == self.roots[b.index()];
        for value in [a, b] {
            let web = self.web(value);
            (web.is_compared, web.escapes) = (true, web.escapes || is_inner);
        }
    }

    fn aliases(&mut self) {
        let function = self.function;
        let is_at_risk = |web: &Web| !web.escapes && web.is_written && web.is_merged;
        if !self.webs.iter().any(is_at_risk) {
            return;
        }
        let at_risk: Vec<bool> = self.roots.iter().map(|root| is_at_risk(&self.webs[root.index()])).collect();
        let liveness = Liveness::of(function, &Predecessors::of(function), |value| at_risk[value.index()]);
        let mut last_edge = vec![usize::MAX; at_risk.len()];
        for (number, edge) in function.blocks.iter().flat_map(|block| &block.exit.edges).enumerate() {
            for &arg in edge.args.iter().filter(|arg| at_risk[arg.index()]) {
                let is_twice = std::mem::replace(&mut last_edge[arg.index()], number) == number;
                self.web(arg).escapes |= is_twice || liveness.is_live_at(edge.to, arg);
            }
        }
    }
}
