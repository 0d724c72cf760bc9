//! The globals that a call can come to use.

use hashbrown::{HashMap, HashSet};
use zyn_bytecode::{
    ConstantId, FunctionId, GlobalId, Instr, Module, ObjectKind, Operand, Place, SelectorId, Signature, Slot,
    TypeId,
};

/// `given` are the types of the objects that the function does not make itself.
pub fn globals_in_reach(module: &Module, function: FunctionId, given: &[TypeId]) -> Vec<GlobalId> {
    let (mut search, mut globals) = (Search::default(), Vec::new());
    search.add(Found::Function(function));
    given.iter().for_each(|&ty| search.add(Found::Type(ty)));
    while let Some(found) = search.pending.pop() {
        match found {
            Found::Global(global) => globals.push(global),
            Found::Function(id) => {
                module.functions[id.index()].code.iter().for_each(|it| search.scan(module, it))
            }
            Found::Type(ty) => search.add_methods(module, ty),
            Found::Selector(selector) => {
                let methods = search.uncalled.remove(&selector).unwrap_or_default();
                methods.into_iter().for_each(|method| search.add(Found::Function(method)));
            }
            Found::Constant(id) => {
                let constant = &module.constants[id.index()];
                search.add(Found::Type(constant.ty()));
                constant.parts().for_each(|part| search.add(Found::Constant(part)));
            }
        }
    }
    globals
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Found {
    Function(FunctionId),
    Type(TypeId),
    Selector(SelectorId),
    Constant(ConstantId),
    Global(GlobalId),
}

/// A method is reached if an object of its type is made and its selector is called.
#[derive(Default)]
struct Search {
    seen: HashSet<Found>,
    pending: Vec<Found>,
    uncalled: HashMap<SelectorId, Vec<FunctionId>>,
}

impl Search {
    fn add(&mut self, found: Found) {
        if self.seen.insert(found) {
            self.pending.push(found);
        }
    }

    fn add_methods(&mut self, module: &Module, ty: TypeId) {
        let ty = &module.types[ty.index()];
        for &(selector, method) in &ty.methods {
            // After a panic a destructor is called from outside the function's own code.
            let may_be_destructor = ty.kind == ObjectKind::Finalized
                && module.selectors[selector.index()].name == "drop"
                && module.selectors[selector.index()].signature == Signature::default();
            if may_be_destructor || self.seen.contains(&Found::Selector(selector)) {
                self.add(Found::Function(method));
            } else {
                self.uncalled.entry(selector).or_default().push(method);
            }
        }
    }

    fn scan(&mut self, module: &Module, instr: &Instr) {
        use Instr as I;
        match *instr {
            I::Load { place, .. }
            | I::Store { place, .. }
            | I::Take { place, .. }
            | I::LoadUnique { place, .. }
                if let Place::Global(global) = place =>
            {
                self.add(Found::Global(global))
            }
            I::New { ty, .. } => self.add(Found::Type(ty)),
            // A plugin makes the values of its own types, to which a script can add methods.
            I::CallImport { import, .. } => {
                for &slot in &module.imports[import.index()].signature.results {
                    if let Slot::Ref(ty) = slot {
                        self.add(Found::Type(ty));
                    }
                }
            }
            I::Call { function, .. } => self.add(Found::Function(function)),
            I::CallMethod { selector, .. } => self.add(Found::Selector(selector)),
            _ => {}
        }
        let operands: &[Operand] = match instr {
            I::Move { src, .. } | I::MakeUnique { src, .. } | I::Store { src, .. } => {
                std::slice::from_ref(src)
            }
            I::New { fields: list, .. } | I::Push { slots: list, .. } | I::Return { values: list } => list,
            I::Call { args, .. } | I::CallMethod { args, .. } | I::CallImport { args, .. } => args,
            _ => &[],
        };
        for operand in operands {
            if let Operand::Constant(id) = *operand {
                self.add(Found::Constant(id));
            }
        }
    }
}
