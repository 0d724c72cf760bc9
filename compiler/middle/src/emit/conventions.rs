//! What callers and callees must agree on: who owns each argument, and what a call may overwrite.

use zyn_bytecode::{FunctionId, ObjectType, Param, Passing, Selector, Signature, Slot, TypeId, Writes};

use crate::ir::{CallGraph, ExitKind, Function, Op, Predecessors, Unit, Value};

pub struct Conventions<'u> {
    graph: CallGraph,
    functions: Vec<Signature>,
    selectors: &'u [Selector],
    imports: Vec<(Signature, Writes)>,
    types: &'u [ObjectType],
    globals: &'u [Slot],
    /// By node of the call graph.
    call_writes: Vec<Writes>,
    is_open: bool,
}

impl<'u> Conventions<'u> {
    /// `functions` have been taken out of the unit.
    pub fn of(unit: &'u Unit, functions: &[Function], graph: CallGraph) -> Conventions<'u> {
        let mut conventions = Conventions {
            graph,
            functions: functions.iter().map(|function| least_signature(function, unit)).collect(),
            selectors: &unit.selectors,
            imports: Vec::new(),
            types: &unit.types,
            globals: &unit.globals,
            call_writes: Vec::new(),
            is_open: unit.is_open,
        };
        for import in &unit.imports {
            let mut writes = Writes::NONE;
            for param in &import.signature.params {
                if let (Passing::Mutated, Slot::Ref(ty)) = (param.passing, param.slot) {
                    writes |= conventions.element_writes(ty);
                }
            }
            conventions.imports.push((import.signature.clone(), writes));
        }
        let own = |id: FunctionId| {
            let own_ops = functions[id.index()].insts().filter(|inst| {
                !inst.op.is_script_call() || unit.is_open && matches!(inst.op, Op::CallMethod(_))
            });
            own_ops.fold(Writes::NONE, |all, inst| all | conventions.writes(inst.op))
        };
        conventions.call_writes = conventions.graph.summarize(own, |all, more| *all |= *more);
        for id in conventions.graph.callees_first().collect::<Vec<_>>() {
            conventions.own_consumed_params(id, &functions[id.index()]);
        }
        conventions
    }

    /// A parameter that would otherwise be retained is better handed over: it may then be unique.
    fn own_consumed_params(&mut self, id: FunctionId, function: &Function) {
        let is_open = |param: &Param| param.slot.is_ref() && param.passing == Passing::Borrowed;
        if function.selector.is_some() || !self.functions[id.index()].params.iter().any(is_open) {
            return;
        }
        let mut pending: Vec<Value> = Vec::new();
        for block in &function.blocks {
            for inst in &block.insts {
                pending.extend(
                    inst.args
                        .iter()
                        .enumerate()
                        .filter(|&(at, _)| self.consumes(inst.op, at))
                        .map(|arg| arg.1),
                );
            }
            pending.extend(block.exit.args.iter().filter(|_| block.exit.kind == ExitKind::Return));
        }
        let predecessors = Predecessors::of(function);
        let mut as_param = vec![None; function.values.len()];
        for block in function.block_ids() {
            function[block]
                .params
                .iter()
                .enumerate()
                .for_each(|(at, param)| as_param[param.index()] = Some((block, at)));
        }
        while let Some(value) = pending.pop() {
            match as_param[value.index()].take().filter(|_| function.is_counted(value)) {
                Some((block, at)) if block.index() == 0 => {
                    self.functions[id.index()].params[at].passing = Passing::Owned
                }
                Some((block, at)) => pending.extend(
                    predecessors
                        .edges(block)
                        .iter()
                        .map(|&(from, edge)| function[from].exit.edges[edge as usize].args[at]),
                ),
                None => {}
            }
        }
    }

    pub fn signature(&self, id: FunctionId) -> Signature {
        self.functions[id.index()].clone()
    }

    pub fn function_writes(&self, id: FunctionId) -> Writes {
        self.writes(Op::Call(id))
    }

    /// Whether an operation takes over its operand at this position, should that be a reference.
    pub fn consumes(&self, op: Op, position: usize) -> bool {
        let is_owned =
            |signature: &Signature, position: usize| signature.params[position].passing == Passing::Owned;
        match op {
            Op::Store(location) | Op::Fill(location) => position == location.operand_count(),
            Op::New(_) | Op::MakeUnique => true,
            Op::Push(_) => position > 0,
            Op::Call(function) => is_owned(&self.functions[function.index()], position),
            Op::CallMethod(selector) => {
                position > 0 && is_owned(&self.selectors[selector.index()].signature, position - 1)
            }
            Op::CallImport(import) => is_owned(&self.imports[import.index()].0, position),
            _ => false,
        }
    }

    /// The same that the verifier works out.
    pub fn writes(&self, op: Op) -> Writes {
        use crate::ir::Location::{Element, Field, Global};
        match (op, op.written_location()) {
            (Op::Fill(_), _) => Writes::NONE,
            (_, Some(location)) => {
                let slot = match location {
                    Global(global) => self.globals[global.index()],
                    Field(ty, slot) | Element(ty, slot) => self.types[ty.index()].slots[slot as usize],
                };
                if slot.is_ref() { location.bit() } else { Writes::NONE }
            }
            (Op::CallMethod(_), _) if self.is_open => Writes::ALL,
            (Op::Truncate(ty), _) => self.element_writes(ty),
            (Op::CallImport(import), _) => self.imports[import.index()].1,
            _ => self.graph.node(op).map_or(Writes::NONE, |node| self.call_writes[node]),
        }
    }

    fn element_writes(&self, ty: TypeId) -> Writes {
        if self.types[ty.index()].slots.iter().any(|slot| slot.is_ref()) {
            Writes::elements(ty)
        } else {
            Writes::NONE
        }
    }
}

/// The signature in which only what must be owned is.
fn least_signature(function: &Function, unit: &Unit) -> Signature {
    let values = function.blocks.first().map_or(&[][..], |entry| &entry.params);
    let mut params: Vec<Param> = values
        .iter()
        .map(|&value| Param { slot: function.slot(value), passing: Passing::Borrowed })
        .collect();
    for &position in &function.moved_params {
        if params[position].slot.is_ref() {
            params[position].passing = Passing::Owned;
        }
    }
    if let Some(selector) = function.selector {
        params[1..].copy_from_slice(&unit.selectors[selector.index()].signature.params);
    }
    Signature { params, results: function.results.clone() }
}
