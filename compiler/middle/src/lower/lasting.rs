//! What outlasts one entry of a session: the numbers of object types, selectors and globals.

use zyn_bytecode::{ObjectType, Selector, Slot};

use super::{dispatch, entry, layout};
use crate::ir::Unit;

pub struct Lasting {
    pub(super) types: Vec<ObjectType>,
    pub(super) selectors: Vec<Selector>,
    pub(super) slots: Vec<Slot>,
    pub(super) layouts: layout::Layouts,
    pub(super) dispatch: dispatch::Tables,
    pub(super) globals: entry::Globals,
}

pub struct Mark {
    types: usize,
    selectors: usize,
    slots: usize,
    dispatch: dispatch::Tables,
}

impl Default for Lasting {
    fn default() -> Lasting {
        let (selectors, slots, layouts, dispatch, globals) = Default::default();
        Lasting { types: vec![layout::str_type()], selectors, slots, layouts, dispatch, globals }
    }
}

impl Lasting {
    pub fn mark(&self) -> Mark {
        Mark {
            types: self.types.len(),
            selectors: self.selectors.len(),
            slots: self.slots.len(),
            dispatch: self.dispatch.clone(),
        }
    }

    /// The methods of its types have numbers that mean nothing in the next entry.
    pub fn keep(&mut self, unit: Unit) {
        (self.types, self.selectors, self.slots) = (unit.types, unit.selectors, unit.globals);
        self.types.iter_mut().for_each(|ty| ty.methods.clear());
    }

    pub fn go_back(&mut self, mark: Mark) {
        self.types.truncate(mark.types);
        self.selectors.truncate(mark.selectors);
        self.slots.truncate(mark.slots);
        self.dispatch = mark.dispatch;
        self.layouts.forget_from(mark.types);
        self.globals.forget_from(mark.slots);
    }
}
