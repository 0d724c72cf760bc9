//! One small valid module, and short ways to write a function for it.

use zyn_bytecode::*;

/// `(next: NODE, name: str, count: int)`, with the method `VISIT`.
pub const NODE: TypeId = TypeId(1);
pub const NODES: TypeId = TypeId(2);
pub const INTS: TypeId = TypeId(3);
pub const UNIT: TypeId = TypeId(4);
pub const TABLE: TypeId = TypeId(5);

pub const ENTRY: FunctionId = FunctionId(0);
/// `(NODE)`, which implements `VISIT`.
pub const LOOK: FunctionId = FunctionId(1);
/// `(own NODE, NODE)`.
pub const EAT: FunctionId = FunctionId(2);
/// `(NODE)`, and it writes `ROOT`.
pub const RESET: FunctionId = FunctionId(3);
/// `() -> int, int`.
pub const PAIR: FunctionId = FunctionId(4);
/// The function that [`with_code`] adds.
pub const SUBJECT: FunctionId = FunctionId(5);

/// Declares that it writes `ROOT`.
pub const VISIT: SelectorId = SelectorId(0);
/// `(mut NODES, NODE)`.
pub const EDIT: ImportId = ImportId(0);
/// `(own str, str) -> str`.
pub const APPEND: ImportId = ImportId(1);

/// A global `NODE`.
pub const ROOT: Place = Place::Global(GlobalId(0));
pub const WRITES_ROOT: Writes = Writes::global(GlobalId(0));
pub const TEXT: Operand = Operand::Constant(ConstantId(0));
pub const ZERO: Operand = Operand::Int(0);

pub fn r(number: u32) -> Operand {
    Operand::Reg(Reg(number))
}

pub fn lent(ty: TypeId) -> Param {
    Param { slot: Slot::Ref(ty), passing: Passing::Borrowed }
}

pub fn own(ty: TypeId) -> Param {
    Param { passing: Passing::Owned, ..lent(ty) }
}

pub fn mutated(ty: TypeId) -> Param {
    Param { passing: Passing::Mutated, ..lent(ty) }
}

pub const INT: Param = Param { slot: Slot::Int, passing: Passing::Borrowed };

pub fn field(object: u32, slot: u32) -> Place {
    Place::Field { object: Reg(object), ty: NODE, slot }
}

pub fn first_of(array: u32, ty: TypeId) -> Place {
    Place::Element { array: Reg(array), index: ZERO, ty, slot: 0 }
}

pub fn set(dst: u32, src: Operand) -> Instr {
    Instr::Move { dst: Reg(dst), src }
}

pub fn borrow(dst: u32, src: u32) -> Instr {
    Instr::Borrow { dst: Reg(dst), src: Reg(src) }
}

pub fn retain(dst: u32, src: u32) -> Instr {
    Instr::Retain { dst: Reg(dst), src: Reg(src) }
}

pub fn release(src: u32) -> Instr {
    Instr::Release { src: Reg(src) }
}

pub fn load(dst: u32, place: Place) -> Instr {
    Instr::Load { dst: Reg(dst), place }
}

pub fn store(place: Place, src: Operand) -> Instr {
    Instr::Store { place, src }
}

/// Reads a register that holds a reference, and changes nothing.
pub fn touch(reg: u32) -> Instr {
    Instr::PanicIf { condition: Condition::RefEq, a: r(reg), b: Operand::Null, message: TEXT }
}

pub fn jump(target: u32) -> Instr {
    Instr::Jump { target: Label(target) }
}

pub fn maybe_jump(target: u32) -> Instr {
    Instr::Branch { condition: Condition::IntEq, a: ZERO, b: ZERO, target: Label(target) }
}

pub fn call(function: FunctionId, args: &[Operand]) -> Instr {
    Instr::Call { function, args: args.into(), results: [].into() }
}

pub fn call_import(import: ImportId, args: &[Operand], results: &[Reg]) -> Instr {
    Instr::CallImport { import, args: args.into(), results: results.into() }
}

pub fn leave(values: &[Operand]) -> Instr {
    Instr::Return { values: values.into() }
}

pub fn signature(params: &[Param], results: &[Slot]) -> Signature {
    Signature { params: params.into(), results: results.into() }
}

pub fn function(signature: Signature, writes: Writes, code: Vec<Instr>) -> Function {
    Function { name: "f".into(), signature, writes, registers: 8, code, sites: Vec::new() }
}

pub fn object_type(kind: ObjectKind, slots: &[Slot]) -> ObjectType {
    ObjectType { name: format!("{kind:?}"), kind, slots: slots.into(), methods: Vec::new() }
}

pub fn module() -> Module {
    let node = object_type(ObjectKind::Instance, &[Slot::Ref(NODE), Slot::STR, Slot::Int]);
    let import = |symbol: &str, signature| Import { symbol: symbol.into(), signature };
    let site = Site { function: TextId(0), file: TextId(0), line: 1, column: 2, hidden: false, caller: None };
    let entry = function(signature(&[], &[Slot::Int]), Writes::NONE, vec![leave(&[ZERO])]);
    Module {
        types: vec![
            object_type(ObjectKind::Str, &[Slot::Int]),
            ObjectType { methods: vec![(VISIT, LOOK)], ..node },
            object_type(ObjectKind::Array, &[Slot::Ref(NODE)]),
            object_type(ObjectKind::Array, &[Slot::Int]),
            object_type(ObjectKind::Record, &[]),
            object_type(ObjectKind::Map, &[Slot::Int, Slot::Any, Slot::Float]),
        ],
        functions: vec![
            Function { sites: vec![(0, SiteId(1))], ..entry },
            function(signature(&[lent(NODE)], &[]), Writes::NONE, vec![leave(&[])]),
            function(signature(&[own(NODE), lent(NODE)], &[]), Writes::NONE, vec![release(0), leave(&[])]),
            function(
                signature(&[lent(NODE)], &[]),
                WRITES_ROOT,
                vec![store(ROOT, Operand::Null), leave(&[])],
            ),
            function(signature(&[], &[Slot::Int; 2]), Writes::NONE, vec![leave(&[ZERO, ZERO])]),
        ],
        imports: vec![
            import("edit", signature(&[mutated(NODES), lent(NODE)], &[])),
            import("append", signature(&[own(TypeId::STR), lent(TypeId::STR)], &[Slot::STR])),
        ],
        selectors: vec![Selector {
            name: "visit".into(),
            signature: Signature::default(),
            writes: WRITES_ROOT,
        }],
        globals: vec![Slot::Ref(NODE)],
        constants: vec![Constant::Str("text".into()), Constant::Unit(UNIT)],
        sites: vec![site, Site { caller: Some(SiteId(0)), hidden: true, ..site }],
        texts: vec!["main.zyn".into()],
        entry: ENTRY,
        cleanup: None,
        placement: Default::default(),
        exports: Vec::new(),
        memory: Default::default(),
    }
}

/// The module with a function that may write anything. It ends in a panic, so it may own anything by then.
pub fn with_code(params: &[Param], code: &[Instr]) -> Module {
    let mut module = module();
    let code = [code, &[Instr::Panic { message: TEXT }]].concat();
    module.functions.push(function(signature(params, &[]), Writes(u64::MAX), code));
    module
}

#[track_caller]
pub fn accepts(params: &[Param], code: &[Instr]) -> VerifiedModule {
    verify(with_code(params, code)).unwrap()
}

/// Asserts that the last instruction of `code` is the one at fault.
#[track_caller]
pub fn refuses(params: &[Param], code: &[Instr], reason: Reason) {
    assert_eq!(fault_in(with_code(params, code)), (code.len() as u32 - 1, reason));
}

/// Where and why the function that [`with_code`] added is refused.
#[track_caller]
pub fn fault_in(module: Module) -> (u32, Reason) {
    let refusal = verify(module).map(drop).expect_err("the module is accepted");
    assert_eq!(refusal.function(), Some(SUBJECT), "{refusal:?}");
    (refusal.instruction.unwrap(), refusal.reason)
}
