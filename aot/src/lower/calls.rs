//! Calls of functions, methods, imports and helpers, and both ends of a function.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use zyn_bytecode::{FunctionId, ImportId, Instr, Operand, Reg, SelectorId, Slot};
use zyn_native::abi::{DIRECT_ARGUMENTS, DIRECT_RESULTS, Helper, Word};
use zyn_runtime::{Failure, Status};

use super::{Lowering, MEMORY, machine_type};
use crate::callees::{call_through_table, import_signature, method_signature};

impl Lowering<'_> {
    /// Gives the first `direct` operands, and stores the others in the transfer area.
    fn send(&mut self, operands: &[Operand], direct: usize) -> Vec<Value> {
        if operands.len() > direct {
            let table = self.table();
            for (position, &operand) in operands.iter().enumerate().skip(direct) {
                let value = self.operand(operand);
                self.b.ins().store(MEMORY, value, table, self.unit.table.transfer(position));
            }
        }
        operands.iter().take(direct).map(|&operand| self.operand(operand)).collect()
    }

    /// Sets registers from the direct values, and then from the transfer area.
    fn receive(&mut self, registers: impl Iterator<Item = (Reg, Slot)>, direct: Vec<Value>) {
        for (position, (reg, slot)) in registers.enumerate() {
            let value = match direct.get(position) {
                Some(&value) => value,
                None => self.table_load(machine_type(slot), self.unit.table.transfer(position)),
            };
            self.set(reg, value);
        }
    }

    fn receive_results(&mut self, registers: &[Reg], slots: &[Slot], direct: Vec<Value>) {
        self.receive(registers.iter().copied().zip(slots.iter().copied()), direct);
    }

    /// A function that calls none cannot recurse, and the stack has room for it beyond its limit.
    pub(super) fn receive_arguments(&mut self, entry: Block) {
        let function = self.plan.tracker.function;
        let params = || (0..).map(Reg).zip(function.signature.params.iter().map(|param| param.slot));
        self.receive(params(), self.b.block_params(entry).to_vec());
        self.out.roots.unstored.extend(params().map(|param| param.0));
        self.store_roots(|_| true);
        if function.code.iter().any(|instr| matches!(instr, Instr::Call { .. } | Instr::CallMethod { .. })) {
            let (top, limit) = (self.b.ins().get_stack_pointer(I64), self.table_word(Word::StackLimit));
            let overflows = self.b.ins().icmp(IntCC::UnsignedLessThan, top, limit);
            self.fail_if(overflows, Failure::StackOverflow, &[]);
        }
    }

    pub(super) fn give_back(&mut self, values: &[Operand]) {
        let values = self.send(values, DIRECT_RESULTS);
        self.b.ins().return_(&values);
    }

    pub(super) fn call(&mut self, function: FunctionId, args: &[Operand], results: &[Reg]) {
        let signature = &self.module.functions[function.index()].signature;
        let callee = self.callees.function(self.b.func, function, signature);
        let args = self.send(args, DIRECT_ARGUMENTS);
        let call = self.marked(Failure::Native, |this| this.b.ins().call(callee, &args));
        self.receive_results(results, &signature.results, self.b.inst_results(call).to_vec());
    }

    pub(super) fn call_method(&mut self, selector: SelectorId, args: &[Operand], results: &[Reg]) {
        let receiver = match args[0] {
            Operand::Reg(reg) => self.object(reg),
            other => {
                let receiver = self.operand(other);
                self.fail_when(receiver, IntCC::Equal, 0, Failure::Null);
                receiver
            }
        };
        let (ty, table) = (self.type_of(receiver), self.table());
        let distance = self.b.ins().ishl_imm_u(ty, 3);
        let entry = self.b.ins().iadd(table, distance);
        let method = self.b.ins().load(I64, MEMORY, entry, self.unit.table.methods(selector));
        self.fail_when(method, IntCC::Equal, 0, Failure::NoMethod);

        let signature = &self.module.selectors[selector.index()].signature;
        let imported = self.b.import_signature(method_signature(signature));
        let args = self.send(args, DIRECT_ARGUMENTS);
        let call = self.marked(Failure::Native, |this| this.b.ins().call_indirect(imported, method, &args));
        self.receive_results(results, &signature.results, self.b.inst_results(call).to_vec());
    }

    /// An import never calls back, so its slots need not be in the frame.
    pub(super) fn call_import(&mut self, import: ImportId, args: &[Operand], results: &[Reg]) {
        self.send(args, 0);
        let (table, offset) = (self.table(), self.unit.table.import(import));
        let [context, function, import_address] = [Word::Context.offset(), offset, offset + 8]
            .map(|offset| self.b.ins().load(I64, MEMORY, table, offset));
        let slots = self.b.ins().iadd_imm_s(table, i64::from(self.unit.table.transfer(0)));
        let signature = self.b.import_signature(import_signature());
        let call = self.b.ins().call_indirect(signature, function, &[context, slots, import_address]);
        let status = self.b.inst_results(call)[0];
        self.fail_when(status, IntCC::NotEqual, Status::Ok as i64, Failure::Native);
        self.receive_results(results, &self.module.imports[import.index()].signature.results, Vec::new());
    }

    /// Cranelift keeps no value in a register that a call overwrites, however rare the call. So one that may
    /// not be made goes through a stub that saves them all, if there is a loop whose registers that protects.
    pub(super) fn call_helper(&mut self, helper: Helper, args: &[Value]) -> Value {
        let is_optional = self.is_cold || helper == Helper::Destroy;
        if !(is_optional && self.in_simple_loop[self.index as usize]) {
            return call_through_table(&mut self.b, helper, args);
        }
        let stub = self.callees.preserving(self.b.func, helper, args.len());
        self.b.ins().call(stub, args);
        self.table_word(Word::HelperResult)
    }
}
