//! Appending to a verified module, as a REPL does. Only what is new is checked: nothing that old code was
//! verified against can change, except that a type may gain or replace a method.

use std::sync::OnceLock;

use super::{Refusal, VerifiedModule, check_functions};
use crate::{FunctionId, Item, Module, Reason, SelectorId, TypeId};

/// The lengths of a module's tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub types: usize,
    pub functions: usize,
    pub imports: usize,
    pub selectors: usize,
    pub globals: usize,
    pub constants: usize,
    pub sites: usize,
    pub texts: usize,
}

pub struct Addition {
    /// Its tables go after those of the module, and its numbers count from the start of those. Its entry
    /// and cleanup replace the module's.
    pub tables: Module,
    /// For types that the module has already.
    pub methods: Vec<(TypeId, SelectorId, FunctionId)>,
}

macro_rules! each_table {
    ($($table:ident)*) => {
        impl Module {
            pub fn extent(&self) -> Extent {
                Extent { $($table: self.$table.len()),* }
            }

            fn append(&mut self, mut more: Module) {
                $(self.$table.append(&mut more.$table);)*
                (self.entry, self.cleanup) = (more.entry, more.cleanup);
            }

            fn truncate(&mut self, extent: Extent) {
                $(self.$table.truncate(extent.$table);)*
            }
        }
    };
}

each_table!(types functions imports selectors globals constants sites texts);

impl VerifiedModule {
    /// If the addition is refused, the module stays as it was.
    pub fn extend(&mut self, addition: Addition) -> Result<(), (Item, Reason)> {
        let (old, start) = (self.extent(), (self.entry, self.cleanup));
        self.module.append(addition.tables);
        let outcome = self.check_from(old, &addition.methods);
        if outcome.is_err() {
            self.module.truncate(old);
            self.tables.truncate(old);
            (self.module.entry, self.module.cleanup) = start;
        }
        outcome.map_err(|refusal| (refusal.item, refusal.reason))?;
        for (ty, selector, function) in addition.methods {
            let methods = &mut self.module.types[ty.index()].methods;
            methods.retain(|method| method.0 != selector);
            methods.push((selector, function));
        }
        self.states.resize_with(self.module.functions.len(), OnceLock::new);
        Ok(())
    }

    fn check_from(
        &mut self,
        old: Extent,
        methods: &[(TypeId, SelectorId, FunctionId)],
    ) -> Result<(), Refusal> {
        self.tables.check(&self.module, old, methods)?;
        check_functions(&mut self.module, &self.tables, old.functions)
    }
}
