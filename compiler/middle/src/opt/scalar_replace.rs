//! Turns an object that is only ever read and written, and never passed on, into variables.

use zyn_bytecode::ObjectKind;

use crate::ir::{Const, Function, Inst, Location, Op, Unit, Value, Values, Var};

/// The variables that stand for the fields of an object.
#[derive(Clone, Copy)]
struct Fields {
    first: Var,
    count: usize,
}

impl Fields {
    fn var(self, slot: usize) -> Var {
        Var::from_index(self.first.index() + slot)
    }
}

/// Leaves variables behind if it returns true.
pub fn replace_objects(function: &mut Function, unit: &Unit) -> bool {
    let mut made_as = vec![None; function.values.len()];
    let mut candidates = Vec::new();
    for inst in function.insts() {
        if let Op::New(ty) = inst.op
            && unit.types[ty.index()].kind != ObjectKind::Finalized
        {
            made_as[inst.results[0].index()] = Some(ty);
            candidates.push(inst.results[0]);
        }
    }
    if candidates.is_empty() {
        return false;
    }
    for block in &function.blocks {
        for inst in block.insts.iter().filter(|inst| inst.op != Op::KeepAlive) {
            let is_access = matches!(inst.op.location(), Some(Location::Field(ty, _)) if made_as[inst.args[0].index()] == Some(ty));
            inst.args[usize::from(is_access)..].iter().for_each(|escaping| made_as[escaping.index()] = None);
        }
        block.exit.uses().for_each(|escaping| made_as[escaping.index()] = None);
    }
    let mut replaced: Vec<Option<Fields>> = vec![None; function.values.len()];
    let mut has_any = false;
    for (object, ty) in candidates.into_iter().filter_map(|object| Some((object, made_as[object.index()]?))) {
        let slots = &unit.types[ty.index()].slots;
        replaced[object.index()] =
            Some(Fields { first: Var::from_index(function.vars.len()), count: slots.len() });
        function.vars.extend_from_slice(slots);
        has_any = true;
    }
    if has_any {
        let times_drops = unit.cleanup.is_some();
        for id in function.block_ids() {
            function.rewrite_block(id, |function, inst, out| {
                rewrite(function, inst, out, &replaced, times_drops)
            });
        }
    }
    has_any
}

fn rewrite(
    function: &mut Function,
    mut inst: Inst,
    out: &mut Vec<Inst>,
    replaced: &[Option<Fields>],
    times_drops: bool,
) {
    let fields_of = |value: Value| replaced[value.index()];
    match (inst.op, inst.op.location()) {
        (Op::New(_), _) if let Some(fields) = fields_of(inst.results[0]) => {
            out.extend(inst.args.iter().enumerate().map(|(slot, &arg)| Inst::set(fields.var(slot), arg)));
        }
        (Op::KeepAlive, _) => {
            let mut held = Values::new();
            for &arg in &inst.args {
                let Some(fields) = fields_of(arg) else {
                    held.push(arg);
                    continue;
                };
                held.extend(
                    (0..fields.count).filter_map(|slot| get_reference(function, fields.var(slot), out)),
                );
            }
            inst.args = held;
            out.push(inst);
        }
        (_, Some(Location::Field(_, slot))) if let Some(fields) = fields_of(inst.args[0]) => {
            let var = fields.var(slot as usize);
            if let (Op::Store(_), true) = (inst.op, times_drops)
                && let Some(old) = get_reference(function, var, out)
            {
                out.push(Inst::new(Op::KeepAlive, &[old], &[], inst.origin));
            }
            access_variable(function, &inst, var, out);
        }
        _ => out.push(inst),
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
