//! Builds a module, for the compiler of another language. It picks the registers and keeps the counts.
//!
//! ```
//! use zyn_bytecode::build::ModuleBuilder;
//! use zyn_bytecode::{Condition, IntOp, Slot};
//!
//! let mut module = ModuleBuilder::new();
//! let main = module.declare("main", &[], &[Slot::Int]);
//! let mut code = module.define(main);
//! let power = code.variable(1);
//! code.repeat_while(
//!     |code| {
//!         let now = code.get(power);
//!         code.compare(Condition::IntLt, now, 100)
//!     },
//!     |code| {
//!         let now = code.get(power);
//!         let next = code.int(IntOp::Mul, now, 2);
//!         code.set(power, next);
//!     },
//! );
//! let status = code.get(power);
//! code.give(&[status]);
//! code.finish();
//! assert!(module.finish(main).is_ok());
//! ```
//!
//! A mistake, such as adding a float to an integer, is reported by [`ModuleBuilder::finish`]. A handle from
//! another builder may cause a panic.

mod control;
mod function;
mod memory;

pub use control::Target;
pub use function::{FunctionBuilder, Value, Variable};
use hashbrown::HashMap;

use crate::{
    Constant, ConstantId, Exported, Function, FunctionId, GlobalId, Import, ImportId, Module, ObjectKind,
    ObjectType, Operand, Param, Passing, Selector, SelectorId, Signature, Slot, TextId, TypeId,
    VerifiedModule, VerifyError, Writes, verify,
};

pub struct ModuleBuilder {
    module: Module,
    strings: HashMap<String, ConstantId>,
    texts: HashMap<String, TextId>,
}

/// Gives its position.
fn append<T>(table: &mut Vec<T>, entry: T) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

fn borrowing(params: &[Slot], results: &[Slot]) -> Signature {
    let params = params.iter().map(|&slot| Param { slot, passing: Passing::Borrowed }).collect();
    Signature { params, results: results.to_vec() }
}

impl Default for ModuleBuilder {
    fn default() -> ModuleBuilder {
        ModuleBuilder::new()
    }
}

impl ModuleBuilder {
    pub fn new() -> ModuleBuilder {
        let module = crate::bundle::without_tables(Default::default(), FunctionId(0), None);
        let mut builder = ModuleBuilder { module, strings: HashMap::new(), texts: HashMap::new() };
        builder.object_type("str", ObjectKind::Str, &[Slot::Int]);
        builder
    }

    /// The slots of a type that holds itself are given later, by [`set_slots`](Self::set_slots).
    pub fn object_type(&mut self, name: &str, kind: ObjectKind, slots: &[Slot]) -> TypeId {
        let ty = ObjectType { name: name.to_owned(), kind, slots: slots.to_vec(), methods: Vec::new() };
        TypeId(append(&mut self.module.types, ty))
    }

    pub fn set_slots(&mut self, ty: TypeId, slots: &[Slot]) {
        self.module.types[ty.index()].slots = slots.to_vec();
    }

    /// It starts as zero or null.
    pub fn global(&mut self, slot: Slot) -> GlobalId {
        GlobalId(append(&mut self.module.globals, slot))
    }

    pub fn string(&mut self, text: &str) -> Value {
        let constants = &mut self.module.constants;
        let new = || ConstantId(append(constants, Constant::Str(text.to_owned())));
        Value {
            operand: Operand::Constant(*self.strings.entry_ref(text).or_insert_with(new)),
            slot: Slot::STR,
        }
    }

    /// An export of a plugin that borrows all its arguments, by a symbol such as `$module$name`.
    pub fn import(&mut self, symbol: &str, params: &[Slot], results: &[Slot]) -> ImportId {
        self.import_as(symbol, borrowing(params, results))
    }

    /// One that may take over or change some of them.
    pub fn import_as(&mut self, symbol: &str, signature: Signature) -> ImportId {
        ImportId(append(&mut self.module.imports, Import { symbol: symbol.to_owned(), signature }))
    }

    /// A function can be called before it is [defined](Self::define).
    pub fn declare(&mut self, name: &str, params: &[Slot], results: &[Slot]) -> FunctionId {
        let (name, signature) = (name.to_owned(), borrowing(params, results));
        let function = Function {
            name,
            signature,
            writes: Writes::ALL,
            registers: 0,
            code: Vec::new(),
            sites: Vec::new(),
        };
        FunctionId(append(&mut self.module.functions, function))
    }

    pub fn define(&mut self, function: FunctionId) -> FunctionBuilder<'_> {
        FunctionBuilder::new(self, function)
    }

    /// A method that is looked up in the type of its receiver, which `params` leaves out.
    pub fn selector(&mut self, name: &str, params: &[Slot], results: &[Slot]) -> SelectorId {
        let selector =
            Selector { name: name.to_owned(), signature: borrowing(params, results), writes: Writes::ALL };
        SelectorId(append(&mut self.module.selectors, selector))
    }

    /// The function takes an object of the type, and then the selector's parameters.
    pub fn implement(&mut self, ty: TypeId, selector: SelectorId, function: FunctionId) {
        self.module.types[ty.index()].methods.push((selector, function));
    }

    /// Lets a host call the function. `ty` is spelt as in [`Exported::ty`].
    pub fn export(&mut self, name: &str, ty: &str, function: FunctionId) {
        self.module.exports.push(Exported { name: name.to_owned(), ty: ty.to_owned(), function });
    }

    /// `entry` takes nothing and gives one integer, the exit status.
    pub fn finish(self, entry: FunctionId) -> Result<VerifiedModule, VerifyError> {
        verify(Module { entry, ..self.module })
    }

    fn text(&mut self, text: &str) -> TextId {
        *self.texts.entry_ref(text).or_insert_with(|| TextId(append(&mut self.module.texts, text.to_owned())))
    }
}
