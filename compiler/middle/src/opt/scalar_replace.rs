//! Turns each object that [`webs`] finds confined into variables. Where one was passed to a block, its
//! fields are passed instead.

use zyn_bytecode::{Condition, Slot};

use super::webs;
use crate::ir::{BlockId, Const, ExitKind, Function, Inst, Location, Op, Unit, Value, Values, Var};

/// The variables that stand for one value: its fields, and if it may be null then a flag that says it is not.
#[derive(Clone, Copy)]
struct Fields {
    first: Var,
    count: usize,
    has_flag: bool,
}

impl Fields {
    fn var(self, slot: usize) -> Var {
        Var::from_index(self.first.index() + slot)
    }

    fn all(self) -> impl Iterator<Item = Var> {
        (0..self.count + usize::from(self.has_flag)).map(move |slot| self.var(slot))
    }
}

struct Replacer {
    /// By value.
    replaced: Vec<Option<Fields>>,
    times_drops: bool,
}

/// Leaves variables behind if it returns true.
pub fn replace_objects(function: &mut Function, unit: &Unit) -> bool {
    let Some(members) = webs::confined(function, unit) else { return false };
    let mut declare = |member: webs::Member| {
        let (first, slots) = (Var::from_index(function.vars.len()), &unit.types[member.ty.index()].slots);
        function.vars.extend(slots.iter().copied().chain(member.may_be_null.then_some(Slot::Int)));
        Fields { first, count: slots.len(), has_flag: member.may_be_null }
    };
    let replaced = members.into_iter().map(|member| member.map(&mut declare)).collect();
    let replacer = Replacer { replaced, times_drops: unit.cleanup.is_some() };
    for id in function.block_ids() {
        function.rewrite_block(id, |function, inst, out| replacer.rewrite(function, inst, out));
        replacer.rewrite_exit(function, id);
    }
    function.block_ids().for_each(|id| replacer.rewrite_params(function, id));
    true
}

impl Replacer {
    fn fields_of(&self, value: Value) -> Option<Fields> {
        self.replaced[value.index()]
    }

    fn rewrite(&self, function: &mut Function, mut inst: Inst, out: &mut Vec<Inst>) {
        match (inst.op, inst.op.location()) {
            (Op::New(_), _) if let Some(fields) = self.fields_of(inst.results[0]) => {
                let values = inst.args.iter().copied().chain([function.int(1)]);
                out.extend(fields.all().zip(values).map(|(var, value)| Inst::set(var, value)));
                return;
            }
            (Op::KeepAlive, _) => {
                let mut held = Values::new();
                for &arg in &inst.args {
                    match self.fields_of(arg) {
                        Some(fields) => {
                            held.extend(fields.all().filter_map(|var| get_reference(function, var, out)))
                        }
                        None => held.push(arg),
                    }
                }
                inst.args = held;
            }
            (Op::Compare(condition), _) => {
                inst.op = Op::Compare(self.test(function, condition, &mut inst.args, out))
            }
            (Op::PanicIf(condition), _) => {
                inst.op = Op::PanicIf(self.test(function, condition, &mut inst.args, out))
            }
            (_, Some(Location::Field(_, slot))) if let Some(fields) = self.fields_of(inst.args[0]) => {
                let var = fields.var(slot as usize);
                if let (Op::Store(_), true) = (inst.op, self.times_drops)
                    && let Some(old) = get_reference(function, var, out)
                {
                    out.push(Inst::new(Op::KeepAlive, &[old], &[], inst.origin));
                }
                return access_variable(function, &inst, var, out);
            }
            _ => {}
        }
        out.push(inst);
    }

    /// The other side is null or another object, so the two are equal only if this one is null.
    fn test(
        &self,
        function: &mut Function,
        condition: Condition,
        args: &mut [Value],
        out: &mut Vec<Inst>,
    ) -> Condition {
        let Some(fields) = self.fields_of(args[0]).or(self.fields_of(args[1])) else { return condition };
        args[0] = if fields.has_flag { function.get(fields.var(fields.count), out) } else { function.int(1) };
        args[1] = function.int(0);
        if condition == Condition::RefEq { Condition::IntEq } else { Condition::IntNe }
    }

    fn rewrite_exit(&self, function: &mut Function, id: BlockId) {
        let (mut exit, mut insts) =
            (std::mem::take(&mut function[id].exit), std::mem::take(&mut function[id].insts));
        if let ExitKind::Branch(condition) = exit.kind {
            exit.kind = ExitKind::Branch(self.test(function, condition, &mut exit.args, &mut insts));
        }
        for edge in &mut exit.edges {
            for (arg, param) in
                std::mem::take(&mut edge.args).into_iter().zip(function[edge.to].params.clone())
            {
                match (self.fields_of(arg), self.fields_of(param)) {
                    (Some(fields), _) => {
                        edge.args.extend(fields.all().map(|var| function.get(var, &mut insts)))
                    }
                    (None, Some(null)) => {
                        edge.args.extend(
                            null.all().map(|var| function.constant(Const::zero(function.vars[var.index()]))),
                        );
                    }
                    (None, None) => edge.args.push(arg),
                }
            }
        }
        (function[id].exit, function[id].insts) = (exit, insts);
    }

    fn rewrite_params(&self, function: &mut Function, id: BlockId) {
        let mut sets = Vec::new();
        for param in std::mem::take(&mut function[id].params) {
            let Some(fields) = self.fields_of(param) else {
                function[id].params.push(param);
                continue;
            };
            for var in fields.all() {
                let field = function.new_value(function.vars[var.index()]);
                function[id].params.push(field);
                sets.push(Inst::set(var, field));
            }
        }
        function[id].insts.splice(..0, sets);
    }
}

fn get_reference(function: &mut Function, var: Var, out: &mut Vec<Inst>) -> Option<Value> {
    function.vars[var.index()].is_ref().then(|| function.get(var, out))
}

/// Does to a variable what the instruction does to a slot of memory.
pub fn access_variable(function: &mut Function, inst: &Inst, var: Var, out: &mut Vec<Inst>) {
    let get = Inst::new(Op::Get(var), &[], &inst.results, inst.origin);
    match inst.op {
        Op::Store(location) => out.push(Inst::set(var, inst.args[location.operand_count()])),
        Op::Take(_) => out.extend([get, Inst::set(var, function.constant(Const::Null))]),
        Op::LoadUnique(_) => {
            let shared = function.get(var, out);
            out.extend([
                Inst::new(Op::MakeUnique, &[shared], &inst.results, inst.origin),
                Inst::set(var, inst.results[0]),
            ]);
        }
        _ => out.push(get),
    }
}
