//! Makes code that runs while compiling count its steps, and keeps it from every impure import.

use zyn_bytecode::{Condition, Constant, ConstantId, GlobalId, IntOp, ObjectKind, Passing, Slot};
use zyn_source::limits;

use crate::Options;
use crate::ir::{
    Const, ConstantSite, Exit, Function, Inst, Location, Op, OriginId, Predecessors, Unit, Value, Values,
};

pub const OUT_OF_FUEL: &str = "it ran out of fuel";

/// Two globals: the steps taken so far, and the number at which the present job must stop.
#[derive(Clone, Copy)]
pub struct Meter {
    steps: Location,
    limit: Location,
    out_of_fuel: Const,
    impure: Const,
}

/// Appends instructions that all have one origin.
struct Code<'a> {
    function: &'a mut Function,
    out: &'a mut Vec<Inst>,
    origin: OriginId,
}

impl Code<'_> {
    fn effect(&mut self, op: Op, args: &[Value]) {
        self.out.push(Inst::new(op, args, &[], self.origin));
    }

    fn int(&mut self, op: Op, args: &[Value]) -> Value {
        let result = self.function.new_value(Slot::Int);
        self.out.push(Inst::new(op, args, &[result], self.origin));
        result
    }
}

impl Meter {
    pub fn install(unit: &mut Unit) -> Meter {
        let steps = Location::Global(GlobalId(unit.globals.len() as u32));
        unit.globals.extend([Slot::Int; 2]);
        let [out_of_fuel, impure] = [OUT_OF_FUEL, "it has an effect"].map(|text| {
            unit.constants.push(Constant::Str(text.into()));
            Const::Object(ConstantId(unit.constants.len() as u32 - 1), Slot::STR)
        });
        let meter = Meter { steps, limit: steps.plus(1), out_of_fuel, impure };
        let mut functions = std::mem::take(&mut unit.functions);
        functions
            .iter_mut()
            .filter(|function| !function.blocks.is_empty())
            .for_each(|function| meter.charge_for(function, unit));
        unit.functions = functions;
        meter
    }

    fn charge_for(self, function: &mut Function, unit: &Unit) {
        let predecessors = Predecessors::of(function);
        let any_origin =
            function.insts().map(|inst| inst.origin).find(|&origin| origin != OriginId::default());
        for id in function.block_ids() {
            let mut out = Vec::new();
            let insts = std::mem::take(&mut function[id].insts);
            let origin = insts.first().map(|inst| inst.origin).or(any_origin).unwrap_or_default();
            let mut code = Code { function, out: &mut out, origin };
            if id.index() == 0 || predecessors.is_loop_header(id) {
                let one = code.function.int(1);
                self.charge(&mut code, one);
            }
            for inst in insts {
                code.origin = inst.origin;
                self.before_import(&mut code, &inst, unit);
                code.out.push(inst);
            }
            function[id].insts = out;
        }
    }

    /// An import may go over all of a string or an array that it is lent.
    fn before_import(self, code: &mut Code, inst: &Inst, unit: &Unit) {
        let Op::CallImport(import) = inst.op else { return };
        if unit.impure_imports.contains(&import) {
            let (zero, message) = (code.function.int(0), code.function.constant(self.impure));
            return code.effect(Op::PanicIf(Condition::IntEq), &[zero, zero, message]);
        }
        for (param, &arg) in unit.imports[import.index()].signature.params.iter().zip(&inst.args) {
            if let Slot::Ref(ty) = param.slot
                && param.passing != Passing::Owned
                && let kind @ (ObjectKind::Str | ObjectKind::Bytes | ObjectKind::Array) =
                    unit.types[ty.index()].kind
            {
                let (len, shift) = (
                    code.int(Op::Len(ty), &[arg]),
                    code.function.int(if kind == ObjectKind::Array { 2 } else { 5 }),
                );
                let cost = code.int(Op::Int(IntOp::Shr), &[len, shift]);
                self.charge(code, cost);
            }
        }
    }

    fn charge(self, code: &mut Code, cost: Value) {
        let before = code.int(Op::Load(self.steps), &[]);
        let after = code.int(Op::Int(IntOp::WrappingAdd), &[before, cost]);
        code.effect(Op::Store(self.steps), &[after]);
        let (limit, message) =
            (code.int(Op::Load(self.limit), &[]), code.function.constant(self.out_of_fuel));
        code.effect(Op::PanicIf(Condition::IntLt), &[limit, after, message]);
    }

    /// Sets the limit, calls the thunk, and gives its result in a record.
    pub fn job(self, unit: &Unit, site: &ConstantSite, options: Options) -> Function {
        let mut function = Function::named("<comptime>".into());
        let mut out = Vec::new();
        let mut code = Code { function: &mut function, out: &mut out, origin: OriginId::default() };
        let (own, in_all) = match site.is_required {
            true => (options.comptime_fuel.min(1 << 62) as i64, i64::MAX),
            false => (limits::FOLD_STEPS, limits::FOLD_STEPS_IN_ALL),
        };
        let (own, in_all) = (code.function.int(own), code.function.int(in_all));
        let so_far = code.int(Op::Load(self.steps), &[]);
        let limit = code.int(Op::Int(IntOp::WrappingAdd), &[so_far, own]);
        let limit = code.int(Op::Int(IntOp::Min), &[limit, in_all]);
        code.effect(Op::Store(self.limit), &[limit]);

        let values: Values =
            unit.types[site.record.index()].slots.iter().map(|&slot| function.new_value(slot)).collect();
        let record = function.new_value(Slot::Ref(site.record));
        out.push(Inst::new(Op::Call(site.thunk), &[], &values, OriginId::default()));
        out.push(Inst::new(Op::New(site.record), &values, &[record], OriginId::default()));
        function.results = vec![Slot::Ref(site.record)];
        function.blocks[0].insts = out;
        function.blocks[0].exit = Exit { args: Values::from_slice(&[record]), ..Exit::default() };
        function
    }
}
