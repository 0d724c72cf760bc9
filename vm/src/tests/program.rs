//! Builds small modules, and runs them with a few imports that record what they are given.

use std::cell::RefCell;
use std::fmt::Write;

pub use zyn_bytecode::Operand::{Int, Null};
pub use zyn_bytecode::*;
use zyn_runtime::{Context, Heap, NativeFn, Output, Ref, Status, Stop};

use crate::machine::Machine;
use crate::{Outcome, Vm};

const NOTE_INT: ImportId = ImportId(0);
const NOTE_FLOAT: ImportId = ImportId(1);
const NOTE_OBJECT: ImportId = ImportId(2);
/// `(own any, i64)`: panics for 0, closes the output for 1, and otherwise exits with that status.
pub const STOP: ImportId = ImportId(3);
/// `(i64, f64) -> (f64, i64)`
pub const SWAP: ImportId = ImportId(4);
/// `() -> any`
pub const NEXT_DOOMED: ImportId = ImportId(5);
pub const NOTHING: ImportId = ImportId(6);

pub struct Program {
    pub module: Module,
    /// Whether the notes are kept. Long runs do without.
    pub keeps_notes: bool,
}

pub struct Run {
    pub outcome: Outcome,
    /// What was noted. An object reads `[fields or elements]`, then `*count` if it is shared.
    pub notes: String,
}

pub fn r(index: u32) -> Operand {
    Operand::Reg(Reg(index))
}

pub fn float(value: f64) -> Operand {
    Operand::Float(value.to_bits())
}

pub fn signature(params: &[Slot], results: &[Slot]) -> Signature {
    let params = params.iter().map(|&slot| Param { slot, passing: Passing::Borrowed }).collect();
    Signature { params, results: results.to_vec() }
}

pub fn owning(mut signature: Signature, param: usize) -> Signature {
    signature.params[param].passing = Passing::Owned;
    signature
}

fn regs(indexes: &[u32]) -> Box<[Reg]> {
    indexes.iter().map(|&index| Reg(index)).collect()
}

pub fn set(dst: u32, src: Operand) -> Instr {
    Instr::Move { dst: Reg(dst), src }
}

pub fn int(op: IntOp, dst: u32, a: Operand, b: Operand) -> Instr {
    Instr::Int { op, dst: Reg(dst), a, b }
}

pub fn branch(condition: Condition, a: Operand, b: Operand, target: u32) -> Instr {
    Instr::Branch { condition, a, b, target: Label(target) }
}

pub fn new(dst: u32, ty: TypeId, fields: &[Operand]) -> Instr {
    Instr::New { dst: Reg(dst), ty, fields: fields.into() }
}

pub fn new_array(dst: u32, ty: TypeId, capacity: i64) -> Instr {
    Instr::NewArray { dst: Reg(dst), ty, capacity: Int(capacity) }
}

pub fn push(array: u32, ty: TypeId, slots: &[Operand]) -> Instr {
    Instr::Push { array: Reg(array), ty, slots: slots.into() }
}

pub fn field(object: u32, ty: TypeId, slot: u32) -> Place {
    Place::Field { object: Reg(object), ty, slot }
}

pub fn element(array: u32, index: Operand, ty: TypeId, slot: u32) -> Place {
    Place::Element { array: Reg(array), index, ty, slot }
}

pub fn load(dst: u32, place: Place) -> Instr {
    Instr::Load { dst: Reg(dst), place }
}

pub fn store(place: Place, src: Operand) -> Instr {
    Instr::Store { place, src }
}

pub fn retain(dst: u32, src: u32) -> Instr {
    Instr::Retain { dst: Reg(dst), src: Reg(src) }
}

pub fn release(src: u32) -> Instr {
    Instr::Release { src: Reg(src) }
}

pub fn call(function: FunctionId, args: &[Operand], results: &[u32]) -> Instr {
    Instr::Call { function, args: args.into(), results: regs(results) }
}

pub fn call_method(selector: SelectorId, args: &[Operand], results: &[u32]) -> Instr {
    Instr::CallMethod { selector, args: args.into(), results: regs(results) }
}

pub fn call_import(import: ImportId, args: &[Operand], results: &[u32]) -> Instr {
    Instr::CallImport { import, args: args.into(), results: regs(results) }
}

pub fn ret(values: &[Operand]) -> Instr {
    Instr::Return { values: values.into() }
}

pub fn note(slot: Slot, value: Operand) -> Instr {
    let import = match slot {
        Slot::Int => NOTE_INT,
        Slot::Float => NOTE_FLOAT,
        Slot::Ref(_) | Slot::Any => NOTE_OBJECT,
    };
    call_import(import, &[value], &[])
}

pub fn note_int(reg: u32) -> Instr {
    note(Slot::Int, r(reg))
}

pub fn note_object(reg: u32) -> Instr {
    note(Slot::Any, r(reg))
}

impl Program {
    pub fn new() -> Program {
        let imports = [
            signature(&[Slot::Int], &[]),
            signature(&[Slot::Float], &[]),
            signature(&[Slot::Any], &[]),
            owning(signature(&[Slot::Any, Slot::Int], &[]), 0),
            signature(&[Slot::Int, Slot::Float], &[Slot::Float, Slot::Int]),
            signature(&[], &[Slot::Any]),
            signature(&[], &[]),
        ];
        let module = Module {
            types: Vec::new(),
            functions: Vec::new(),
            imports: (0..)
                .zip(imports)
                .map(|(at, signature)| Import { symbol: format!("i{at}"), signature })
                .collect(),
            selectors: Vec::new(),
            globals: Vec::new(),
            constants: Vec::new(),
            sites: Vec::new(),
            texts: vec!["test.zyn".into()],
            entry: FunctionId(0),
            cleanup: None,
            placement: Default::default(),
            exports: Vec::new(),
            memory: Default::default(),
        };
        let mut program = Program { module, keeps_notes: true };
        program.ty(ObjectKind::Str, &[Slot::Int]);
        program
    }

    pub fn ty(&mut self, kind: ObjectKind, slots: &[Slot]) -> TypeId {
        let name = format!("T{}", self.module.types.len());
        self.module.types.push(ObjectType { name, kind, slots: slots.to_vec(), methods: Vec::new() });
        TypeId(self.module.types.len() as u32 - 1)
    }

    pub fn global(&mut self, slot: Slot) -> Place {
        self.module.globals.push(slot);
        Place::Global(GlobalId(self.module.globals.len() as u32 - 1))
    }

    pub fn constant(&mut self, constant: Constant) -> Operand {
        self.module.constants.push(constant);
        Operand::Constant(ConstantId(self.module.constants.len() as u32 - 1))
    }

    pub fn selector(&mut self, signature: Signature) -> SelectorId {
        self.module.selectors.push(Selector { name: "method".into(), signature, writes: Writes(u64::MAX) });
        SelectorId(self.module.selectors.len() as u32 - 1)
    }

    pub fn next_function(&self) -> FunctionId {
        FunctionId(self.module.functions.len() as u32)
    }

    /// It is named `f0`, `f1` and so on, and the line of each instruction is its index.
    pub fn function(&mut self, signature: Signature, code: Vec<Instr>) -> FunctionId {
        let id = self.next_function();
        let (name, module) = (format!("f{}", id.0), &mut self.module);
        let mut registers = signature.params.len() as u32;
        for instr in &code {
            instr.for_each_written(|reg| registers = registers.max(reg.0 + 1));
        }
        let (function, file) = (TextId(module.texts.len() as u32), TextId(0));
        module.texts.push(name.clone());
        let sites = (0..code.len() as u32).map(|line| {
            module.sites.push(Site { function, file, line, column: 1, hidden: false, caller: None });
            (line, SiteId(module.sites.len() as u32 - 1))
        });
        let sites = sites.collect();
        module.functions.push(Function { name, signature, writes: Writes(u64::MAX), registers, code, sites });
        id
    }

    /// Adds the entry, which returns 0 if it gets to its end.
    pub fn with_entry(mut self, code: impl IntoIterator<Item = Instr>) -> Program {
        let code = code.into_iter().chain([ret(&[Int(0)])]).collect();
        self.module.entry = self.function(signature(&[], &[Slot::Int]), code);
        self
    }

    pub fn run(self, entry: impl IntoIterator<Item = Instr>) -> Run {
        self.with_entry(entry).run_after(|_| {})
    }

    pub fn run_after(self, prepare: impl FnOnce(&mut Machine)) -> Run {
        let module = verify(self.module).unwrap_or_else(|error| panic!("{error}"));
        let note: NativeFn = if self.keeps_notes { keep_note } else { nothing };
        let natives: [NativeFn; _] = [note, note, note, stop, swap, next_doomed, nothing];
        // SAFETY: these are the imports that `new` declares.
        let machine = unsafe { Machine::new(&module, natives.into(), Vec::new(), Output::captured()) };
        let mut vm = Vm { machine: machine.unwrap() };
        prepare(&mut vm.machine);
        let outcome = vm.run();
        assert_eq!(vm.count_leaks(), 0, "objects leaked");
        Run { outcome, notes: vm.machine.context.state::<RefCell<String>>().take().trim_end().to_owned() }
    }
}

impl Run {
    /// The notes of a run that ended well.
    #[track_caller]
    pub fn notes(&self) -> &str {
        assert_eq!(self.outcome, Outcome { status: 0, panics: Vec::new() });
        &self.notes
    }

    /// Each panic as its message and the `function:instruction` of each frame.
    #[track_caller]
    pub fn panics(&self) -> Vec<String> {
        assert_eq!(self.outcome.status, 1);
        let describe = |panic: &crate::Panic| {
            let frames = panic.trace.frames().map(|frame| format!(" {}:{}", frame.function, frame.line));
            format!("{} @{}", panic.message, frames.collect::<String>())
        };
        self.outcome.panics.iter().map(describe).collect()
    }
}

/// # Safety
/// `bits` is a valid value of the slot.
unsafe fn describe(heap: &Heap, slot: Slot, bits: u64) -> String {
    let object = Ref::from_bits(bits);
    match slot {
        Slot::Int => (bits as i64).to_string(),
        Slot::Float => format!("{:?}", f64::from_bits(bits)),
        _ if object.is_null() => "null".into(),
        // SAFETY: the object is alive, and is read as its type says.
        _ => unsafe {
            let info = heap.type_of(object);
            let (data, len) = match info.kind.has_fields() {
                true => (object.field(0).cast(), 1),
                false => ((*object.sequence()).data, (*object.sequence()).len),
            };
            let word = |at| if info.size == 1 { (*data.add(at)).into() } else { *data.cast::<u64>().add(at) };
            let slots = info.slots.iter().cycle().take(len * info.slots.len()).enumerate();
            let parts: Vec<_> = slots.map(|(at, &slot)| describe(heap, slot, word(at))).collect();
            let count = (*object.header()).count;
            format!("[{}]{}", parts.join(" "), if count == 1 { String::new() } else { format!("*{count}") })
        },
    }
}

unsafe extern "C" fn keep_note(context: &Context, slots: *mut u64, import: &Import) -> Status {
    // SAFETY: the one argument is as the signature says.
    let text = unsafe { describe(context.heap(), import.signature.params[0].slot, *slots) };
    write!(context.state::<RefCell<String>>().borrow_mut(), "{text} ").unwrap();
    Status::Ok
}

unsafe extern "C" fn stop(context: &Context, slots: *mut u64, _: &Import) -> Status {
    // SAFETY: the arguments are an owned reference and an integer.
    let how = unsafe {
        context.heap().release(Ref::from_bits(*slots));
        *slots.add(1) as i64
    };
    context.stop(match how {
        0 => Stop::panic("told to"),
        1 => Stop::OutputClosed,
        status => Stop::Exit(status),
    })
}

unsafe extern "C" fn swap(_: &Context, slots: *mut u64, _: &Import) -> Status {
    // SAFETY: there are two slots.
    unsafe { slots.swap(slots.add(1)) };
    Status::Ok
}

unsafe extern "C" fn next_doomed(context: &Context, slots: *mut u64, _: &Import) -> Status {
    // SAFETY: there is room for the result.
    unsafe { *slots = context.heap().doomed_next(0).map_or(0, |object| object.into_raw().bits()) };
    Status::Ok
}

unsafe extern "C" fn nothing(_: &Context, _: *mut u64, _: &Import) -> Status {
    Status::Ok
}
