//! A program's placement on a processor, on its way from the checker to the module.

use std::rc::Rc;

use hashbrown::HashMap;
use zyn_bytecode::{ConstantId, GlobalId};
use zyn_source::Span;
use zyn_types::placement::{self, Storage};

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub declared: placement::Placement,
    /// The first global and the number of globals of each external variable, by its declaration.
    pub globals: HashMap<usize, (GlobalId, u32)>,
    /// Each `let` of an array, with the place of its initialiser.
    pub array_names: Vec<(Rc<str>, Span)>,
    /// The expressions that became constants.
    pub constants: Vec<(Span, ConstantId)>,
}

/// A global that lies on a heap, where every store to it must arrive.
#[derive(Clone, Copy)]
pub struct External {
    pub global: GlobalId,
    /// Other processors may change it, or the elements of its array.
    pub is_public: bool,
}

impl Placement {
    pub fn externals(&self) -> impl Iterator<Item = External> {
        self.globals.iter().flat_map(|(&declaration, &(first, count))| {
            let is_public = matches!(self.declared.declarations[declaration].storage,
                Storage::External(Some(heap)) if self.declared.heaps[heap as usize].is_public);
            (first.0..first.0 + count).map(move |global| External { global: GlobalId(global), is_public })
        })
    }
}
