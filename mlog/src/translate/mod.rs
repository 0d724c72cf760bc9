//! From bytecode to the intermediate form. What has no form there becomes a refusal, which counts only
//! if optimisation leaves it reachable.

mod arrays;
mod bulk;
mod constants;
mod externals;
mod flow;
mod imports;
mod in_place;
mod instrs;
mod scalars;
mod shapes;

use std::collections::HashMap;
use std::rc::Rc;

use zyn_bytecode::{self as code, ConstantId, Module, Slot, TypeId};

use crate::Problem;
use crate::ir::{ArrayInfo, Builder, FunctionId, Inst, Op, Program, Val, Var, VarInfo};
pub use arrays::uneven_rows;
use shapes::Shapes;

/// The length of a null reference to an array.
const NULL_LENGTH: f64 = -1.0;

/// An array variable, with a variable for the length of each of its levels.
#[derive(Clone, Debug, PartialEq)]
struct Array {
    var: Var,
    ty: TypeId,
    lens: Rc<[Var]>,
    is_writable: bool,
}

/// Where a global, a parameter or a result is kept.
#[derive(Clone, Debug)]
enum Home {
    Scalar(Var),
    Array(Array),
    /// A column of an `external` variable that is no array.
    External(Var, usize),
}

#[derive(Clone)]
struct Callee {
    id: FunctionId,
    source: code::FunctionId,
    params: Vec<Home>,
    results: Vec<Home>,
}

/// A function, and the call that it was copied for, if any.
type Instance = (code::FunctionId, Option<(code::FunctionId, u32)>);

/// What all functions share.
struct Unit<'m> {
    module: &'m Module,
    shapes: Shapes,
    globals: HashMap<code::GlobalId, Home>,
    constants: HashMap<ConstantId, Array>,
    callees: HashMap<Instance, Callee>,
    pending: Vec<Instance>,
    shares_code: bool,
    /// By function and parameter: the array is copied back to the caller at a return.
    changed_parameters: Vec<Vec<bool>>,
    /// What runs before the program does.
    start: Vec<Inst>,
}

/// Unless it `shares_code`, a recursive function is made again for each call from outside that passes arrays,
/// so that it can work on them where they are.
pub fn translate(module: &Module, shares_code: bool) -> Result<Program, Problem> {
    let mut program = Program::default();
    let (globals, constants, callees, pending, start) = Default::default();
    let (shapes, changed_parameters) = (Shapes::of(module), in_place::changed_parameters(module));
    let mut unit =
        Unit { module, shapes, changed_parameters, globals, constants, callees, pending, shares_code, start };
    unit.declare_externals(&mut program)?;
    unit.callee(&mut program, module.entry, None);
    while let Some(id) = unit.pending.pop() {
        let callee = unit.callees[&id].clone();
        flow::translate(&mut unit, Builder::new(&mut program, callee.id, None), &callee);
    }
    program.prepend(unit.start);
    externals::keep_in_place(&mut program);
    Ok(program)
}

impl Unit<'_> {
    fn new_array(&self, program: &mut Program, ty: TypeId, is_shared: bool) -> Array {
        let info = self.shapes.info(ty);
        let scalar = VarInfo { is_shared, ..VarInfo::default() };
        let lens = (0..info.levels).map(|_| program.add_var(scalar.clone())).collect();
        Array { var: program.add_var(VarInfo { array: Some(info), ..scalar }), ty, lens, is_writable: true }
    }

    fn new_global_array(&self, program: &mut Program, ty: TypeId) -> Array {
        let array = self.new_array(program, ty, true);
        program[array.var].array =
            Some(Rc::new(ArrayInfo { is_global: true, ..(*self.shapes.info(ty)).clone() }));
        array
    }

    fn callee(
        &mut self,
        program: &mut Program,
        source: code::FunctionId,
        call: Option<(code::FunctionId, u32)>,
    ) -> Callee {
        let code::Function { signature, code, .. } = &self.module.functions[source.index()];
        let slots: Vec<_> =
            signature.params.iter().map(|param| param.slot).chain(signature.results.clone()).collect();
        let passes_arrays = slots.iter().any(|&slot| self.shapes.array_type(slot).is_some());
        let is_recursion =
            |instr: &code::Instr| matches!(*instr, code::Instr::Call { function, .. } if function == source);
        let id =
            (source, call.filter(|_| passes_arrays && !self.shares_code && code.iter().any(is_recursion)));
        if let Some(known) = self.callees.get(&id) {
            return known.clone();
        }
        let home = |&slot: &Slot| match self.shapes.array_type(slot) {
            Some(ty) => Home::Array(self.new_array(program, ty, true)),
            None => Home::Scalar(program.shared()),
        };
        let mut params: Vec<_> = slots.iter().map(home).collect();
        let results = params.split_off(signature.params.len());
        let callee = Callee { id: program.add_function(), source, params, results };
        let function = &mut program.functions[callee.id];
        function.passes_text = slots.contains(&Slot::STR);
        function.passes_arrays = passes_arrays;
        self.pending.push(id);
        self.callees.insert(id, callee.clone());
        callee
    }

    fn global(&mut self, program: &mut Program, id: code::GlobalId) -> Home {
        if let Some(known) = self.globals.get(&id) {
            return known.clone();
        }
        let slot = self.module.globals[id.index()];
        let home = match self.shapes.array_type(slot) {
            Some(ty) => {
                let array = self.new_global_array(program, ty);
                self.start.push(Inst { op: Op::Fresh, dst: Some(array.var), args: Vec::new(), site: None });
                self.start.push(Inst::set(array.lens[0], Val::num(NULL_LENGTH), None));
                Home::Array(array)
            }
            None => {
                let var = program.shared();
                self.start.push(Inst::set(var, if slot.is_ref() { Val::Null } else { Val::ZERO }, None));
                Home::Scalar(var)
            }
        };
        self.globals.insert(id, home.clone());
        home
    }
}

/// Why an object of this type cannot exist on a processor.
fn refuse_type(module: &Module, ty: TypeId) -> Problem {
    use code::ObjectKind::*;
    let code::ObjectType { name, kind, methods, .. } = &module.types[ty.index()];
    let is_capture = name.starts_with("cell ") || name.starts_with("closure");
    let (what, hint) = match kind {
        Map => (format!("`{name}`, which grows as it is filled"), "use an array of fixed length"),
        Array | Bytes => {
            (format!("`{name}`, which nests too deeply or holds itself"), "link by index into one array")
        }
        _ if is_capture => (
            "a closure or stream that is stored, chosen at run time or passed to a recursive function"
                .to_owned(),
            "use it where it is made, or pass what it captures as arguments",
        ),
        Instance | Finalized => {
            (format!("`{name}`, which is kept by reference"), "use a value struct, or an index into an array")
        }
        _ if !methods.is_empty() => (
            format!("`{}` behind an interface", name.trim_start_matches("box ")),
            "use an enum or a generic function",
        ),
        _ => (format!("`{name}`, which is boxed because it holds itself"), "link by index into an array"),
    };
    Problem::new(format!("a processor cannot allocate, so it cannot hold {what}"), None).hint(hint)
}
