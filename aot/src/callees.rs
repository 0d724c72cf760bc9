//! What machine code can call, and with which signatures. The few stubs that stand between it and the
//! host are made here too.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, ExtFuncData, ExternalName, FuncRef, InstBuilder, MemFlagsData, TrapCode,
    UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use hashbrown::HashMap;
use zyn_bytecode::{FunctionId, Module, Signature, Slot};
use zyn_native::abi::{DIRECT_ARGUMENTS, DIRECT_RESULTS, Helper, Word};

use crate::lower::machine_type;

const HOST: CallConv = CallConv::SystemV;
/// It returns more values in registers than the host's does.
const SCRIPT: CallConv = CallConv::Tail;

/// A function in the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee {
    Function(FunctionId),
    /// Reports a failure. Its frame leads to that of its caller.
    Raise,
    /// Does the same unless its first argument is zero.
    RaiseIf,
    /// Calls a helper, and changes no register.
    Preserving(Helper),
}

impl Callee {
    fn name(self) -> UserExternalName {
        match self {
            Callee::Function(function) => UserExternalName::new(0, function.0),
            Callee::Raise => UserExternalName::new(1, 0),
            Callee::RaiseIf => UserExternalName::new(1, 1),
            Callee::Preserving(helper) => UserExternalName::new(2, helper as u32),
        }
    }

    /// What profilers and listings call it.
    pub fn title(self, module: &Module) -> String {
        match self {
            Callee::Function(function) => module.functions[function.index()].name.clone(),
            Callee::Raise => "<raise>".to_owned(),
            Callee::RaiseIf => "<raise if>".to_owned(),
            Callee::Preserving(helper) => format!("<{helper:?}>").to_lowercase(),
        }
    }

    pub fn named(name: &UserExternalName) -> Callee {
        match name.namespace {
            0 => Callee::Function(FunctionId(name.index)),
            1 if name.index == 0 => Callee::Raise,
            1 => Callee::RaiseIf,
            _ => Callee::Preserving(Helper::ALL[name.index as usize]),
        }
    }
}

/// The callees that one function has imported. A stub is imported with only as many of its parameters as the
/// call has a use for.
#[derive(Default)]
pub struct Callees(HashMap<(UserExternalName, usize), FuncRef>);

impl Callees {
    pub fn function(&mut self, func: &mut ir::Function, id: FunctionId, signature: &Signature) -> FuncRef {
        self.import(func, Callee::Function(id), function_signature(signature))
    }

    pub fn raise(&mut self, func: &mut ir::Function, words: usize) -> FuncRef {
        self.import(func, Callee::Raise, takes_words(HOST, words))
    }

    pub fn raise_if(&mut self, func: &mut ir::Function, words: usize) -> FuncRef {
        self.import(func, Callee::RaiseIf, takes_words(HOST, words))
    }

    pub fn preserving(&mut self, func: &mut ir::Function, helper: Helper, words: usize) -> FuncRef {
        self.import(func, Callee::Preserving(helper), takes_words(CallConv::PreserveAll, words))
    }

    fn import(&mut self, func: &mut ir::Function, callee: Callee, signature: ir::Signature) -> FuncRef {
        *self.0.entry((callee.name(), signature.params.len())).or_insert_with(|| {
            let name = ExternalName::user(func.declare_imported_user_function(callee.name()));
            let signature = func.import_signature(signature);
            func.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
        })
    }
}

fn takes_words(call_conv: CallConv, words: usize) -> ir::Signature {
    ir::Signature { params: vec![AbiParam::new(I64); words], returns: Vec::new(), call_conv }
}

fn script_signature(params: impl Iterator<Item = Slot>, results: &[Slot]) -> ir::Signature {
    let passed = |slot| AbiParam::new(machine_type(slot));
    ir::Signature {
        params: params.take(DIRECT_ARGUMENTS).map(passed).collect(),
        returns: results.iter().copied().take(DIRECT_RESULTS).map(passed).collect(),
        call_conv: SCRIPT,
    }
}

pub fn function_signature(signature: &Signature) -> ir::Signature {
    script_signature(signature.params.iter().map(|param| param.slot), &signature.results)
}

/// The signature of a selector leaves out the receiver.
pub fn method_signature(signature: &Signature) -> ir::Signature {
    let params = signature.params.iter().map(|param| param.slot);
    script_signature([Slot::Any].into_iter().chain(params), &signature.results)
}

/// That of `zyn_runtime::NativeFn`.
pub fn import_signature() -> ir::Signature {
    ir::Signature { returns: vec![AbiParam::new(I32)], ..takes_words(HOST, 3) }
}

pub fn call_through_table(b: &mut FunctionBuilder, helper: Helper, args: &[Value]) -> Value {
    let table = b.ins().get_pinned_reg(I64);
    let [context, function] = [Word::Context.offset(), helper.offset()]
        .map(|offset| b.ins().load(I64, MemFlagsData::trusted(), table, offset));
    let signature = ir::Signature { returns: vec![AbiParam::new(I64)], ..takes_words(HOST, 1 + args.len()) };
    let signature = b.import_signature(signature);
    let call = b.ins().call_indirect(signature, function, &[&[context], args].concat());
    b.inst_results(call)[0]
}

/// Builds any callee but a function of the module.
pub fn build_stub(b: &mut FunctionBuilder, stub: Callee) {
    b.func.signature = match stub {
        Callee::Preserving(_) => takes_words(CallConv::PreserveAll, 2),
        Callee::RaiseIf => takes_words(HOST, 3),
        _ => takes_words(HOST, 2),
    };
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let mut args = b.block_params(entry).to_vec();
    if let Callee::Preserving(helper) = stub {
        let result = call_through_table(b, helper, &args);
        let table = b.ins().get_pinned_reg(I64);
        b.ins().store(MemFlagsData::trusted(), result, table, Word::HelperResult.offset());
        b.ins().return_(&[]);
    } else {
        if stub == Callee::RaiseIf {
            let (failed, passed) = (b.create_block(), b.create_block());
            b.ins().brif(args.remove(0), failed, &[], passed, &[]);
            b.switch_to_block(passed);
            b.ins().return_(&[]);
            b.switch_to_block(failed);
        }
        leave(b, args[0], args[1]);
    }
    b.seal_all_blocks();
}

fn leave(b: &mut FunctionBuilder, value: Value, object: Value) {
    let (table, frame) = (b.ins().get_pinned_reg(I64), b.ins().get_frame_pointer(I64));
    let leave = b.ins().load(I64, MemFlagsData::trusted(), table, Word::Leave.offset());
    let signature = b.import_signature(takes_words(HOST, 3));
    b.ins().call_indirect(signature, leave, &[value, object, frame]);
    b.ins().trap(TrapCode::unwrap_user(1));
}
