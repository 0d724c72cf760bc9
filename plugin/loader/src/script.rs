//! The running script as a plugin's [`Side`]. A handle is a reference, and only this file knows that.

use std::rc::Rc;

use zyn_bytecode::{Import, ObjectKind, Slot, TypeId};
use zyn_plugin::abi::{self, View};
use zyn_runtime::{Array, Context, Object, Permissions, Ref, Stop, Str};

use crate::foreign::{Foreign, Maker};
use crate::host::{self, Elements, Side};
use crate::signature::Shape;

pub static HOST: abi::Host = host::table::<Context>();

/// # Safety
/// The handle is an argument of the call in progress.
unsafe fn object(context: &Context, handle: u64) -> Object<'_> {
    // SAFETY: the caller of the export keeps its arguments alive.
    unsafe { Object::borrowed(context.heap(), Ref::from_bits(handle)) }
}

/// # Safety
/// As for [`object`]. It is only changed if it is a `mut` argument.
pub unsafe fn array(context: &Context, handle: u64) -> Result<Array<'_>, Stop> {
    // SAFETY: the caller vouches for the handle.
    unsafe { Array::from_object(object(context, handle)) }
}

/// # Safety
/// As for [`object`].
pub unsafe fn foreign(context: &Context, handle: u64) -> Result<Rc<Foreign>, Stop> {
    // SAFETY: the caller vouches for the handle.
    unsafe { object(context, handle) }.hosted()
}

pub fn new_foreign(context: &Context, import: &Import, slot: usize, value: Foreign) -> Result<u64, Stop> {
    Ok(Object::hosting(context.heap(), result_type(import, slot)?, Rc::new(value))?.into_raw().bits())
}

fn result_type(import: &Import, slot: usize) -> Result<TypeId, Stop> {
    match import.signature.results.get(slot) {
        Some(&Slot::Ref(ty)) => Ok(ty),
        _ => Err(Stop::wrong_type()),
    }
}

pub fn shape(context: &Context, slot: Slot) -> Option<Shape> {
    let Slot::Ref(ty) = slot else { return (!slot.is_ref()).then_some(Shape::Word) };
    let info = context.heap().type_info(ty);
    match (info.kind, &info.slots[..]) {
        (ObjectKind::Str, _) => Some(Shape::Text),
        (ObjectKind::Bytes, _) => Some(Shape::Bytes),
        (ObjectKind::Array, [Slot::Int | Slot::Float]) => Some(Shape::Words),
        (ObjectKind::Array, [Slot::STR]) => Some(Shape::Texts),
        (ObjectKind::Finalized, []) => Some(Shape::Value),
        _ => None,
    }
}

impl Side for Context {
    type Import = Import;

    fn record(&self, reason: Stop) {
        _ = self.stop(reason);
    }

    fn require_all(&self, permissions: Permissions, what: &str) -> Result<(), Stop> {
        permissions.iter().try_for_each(|permission| self.require(permission, what))
    }

    fn write(&self, is_error: bool, text: &str) -> Result<(), Stop> {
        if is_error { self.output().write_error(text) } else { self.output().write(text) }
    }

    unsafe fn text(&self, handle: u64) -> Result<View, Stop> {
        // SAFETY: the caller vouches for the handle.
        Ok(View::of(Str::from_object(unsafe { object(self, handle) })?.as_bytes()))
    }

    unsafe fn elements(&self, handle: u64) -> Result<View, Stop> {
        // SAFETY: the caller vouches for the handle.
        let array = unsafe { array(self, handle) }?;
        match shape(self, Slot::Ref(array.type_id())) {
            Some(Shape::Bytes) => Ok(View::of(array.as_slice::<u8>()?)),
            Some(Shape::Words) => Ok(View::of(array.words())),
            _ => Ok(View { len: array.len(), ..View::EMPTY }),
        }
    }

    unsafe fn text_at(&self, handle: u64, index: usize) -> Result<View, Stop> {
        // SAFETY: the caller vouches for the handle.
        Ok(View::of(unsafe { array(self, handle) }?.str_at(index, 0)?.as_bytes()))
    }

    unsafe fn value(&self, handle: u64, plugin: &'static abi::Plugin, kind: u32) -> Result<usize, Stop> {
        // SAFETY: the caller vouches for the handle.
        let value = unsafe { foreign(self, handle) }?;
        value.check_maker(Maker::Here(plugin))?;
        if value.kind == kind { Ok(value.address) } else { Err(Stop::wrong_type()) }
    }

    fn result_shape(&self, import: &Import, slot: usize) -> Option<Shape> {
        shape(self, *import.signature.results.get(slot)?)
    }

    fn new_text(&self, text: &str) -> Result<u64, Stop> {
        Ok(Str::new(self.heap(), text)?.into_object().into_raw().bits())
    }

    fn new_array(&self, import: &Import, slot: usize, elements: Elements) -> Result<u64, Stop> {
        let mut array = Array::with_capacity(self.heap(), result_type(import, slot)?, 0)?;
        match elements {
            Elements::Bytes(bytes) => array.extend_from_slice(bytes)?,
            Elements::Words(words) if array.element_slots() == [Slot::Float] => {
                // SAFETY: any word is a float.
                array.extend_from_slice::<f64>(unsafe { View::of(words).items() })?
            }
            // SAFETY: any word is an integer.
            Elements::Words(words) => array.extend_from_slice::<i64>(unsafe { View::of(words).items() })?,
            Elements::Texts(texts) => texts.into_iter().try_for_each(|text| array.push_str(text))?,
        }
        Ok(array.into_object().into_raw().bits())
    }

    unsafe fn new_value(
        &self,
        import: &Import,
        slot: usize,
        plugin: &'static abi::Plugin,
        kind: u32,
        address: usize,
    ) -> Result<u64, Stop> {
        // SAFETY: the caller says that the plugin gives it up.
        new_foreign(self, import, slot, unsafe { Foreign::new(Maker::Here(plugin), kind, address) })
    }
}
