//! A heap for the unit tests of exports.

use zyn_plugin::bytecode::{ObjectKind, ObjectType, Slot, TypeId};
use zyn_plugin::runtime::Heap;

pub(crate) const ELEMENTS: TypeId = TypeId(1);

/// Knows strings, and [`ELEMENTS`] as a type of this kind and slot.
pub(crate) fn heap(kind: ObjectKind, slot: Slot) -> Heap {
    let ty = |kind, slot| ObjectType { name: String::new(), kind, slots: vec![slot], methods: Vec::new() };
    Heap::new(&[ty(ObjectKind::Str, Slot::Int), ty(kind, slot)])
}
