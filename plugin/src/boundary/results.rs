//! From a Rust result to slots. A reference is checked against the import's signature as it is written,
//! so an export that builds the wrong kind of object stops the script instead of misleading it.

use std::marker::PhantomData;
use std::ptr;

use zyn_bytecode::{Import, Slot};
use zyn_runtime::{self as runtime, Context, Heap, Object, OutOfMemory, Scalar, Stop, Str};

use crate::{Array, Host, Hosted, Instance, Typed};

/// The slots of a call, and how many results are in them so far.
pub struct Results<'h> {
    heap: &'h Heap,
    slots: *mut u64,
    import: &'h Import,
    written: usize,
}

impl<'h> Results<'h> {
    #[inline(always)]
    pub fn new(context: &'h Context, slots: *mut u64, import: &'h Import) -> Results<'h> {
        Results { heap: context.heap(), slots, import, written: 0 }
    }

    /// # Safety
    /// There is another result, and these bits are valid for it.
    #[inline(always)]
    unsafe fn word(&mut self, bits: u64) {
        // SAFETY: the slots have room for every result.
        unsafe { self.slots.add(self.written).write(bits) };
        self.written += 1;
    }

    /// # Safety
    /// There are that many more results.
    #[inline(always)]
    unsafe fn zeros(&mut self, count: usize) {
        // SAFETY: zero is a number, and null.
        (0..count).for_each(|_| unsafe { self.word(0) });
    }

    #[inline(always)]
    fn next_slot(&self) -> Slot {
        self.import.signature.results[self.written]
    }

    /// # Safety
    /// The next result is of the kind `slot`.
    #[inline(always)]
    unsafe fn object(&mut self, object: Object<'h>, slot: Slot) -> Result<(), Stop> {
        if !object.fits(slot) || !ptr::eq(object.heap(), self.heap) {
            return Err(Stop::wrong_type());
        }
        // SAFETY: the reference fits, and the caller of the export gets its count.
        unsafe { self.word(object.into_raw().bits()) };
        Ok(())
    }

    fn new_array(&self, capacity: usize) -> Result<runtime::Array<'h>, Stop> {
        let Slot::Ref(ty) = self.next_slot() else { return Err(Stop::wrong_type()) };
        runtime::Array::with_capacity(self.heap, ty, capacity)
    }
}

/// The result of an export.
///
/// # Safety
/// Unless it fails, `write` fills exactly the `SLOTS` slots that the Zyn type has without its enums.
pub unsafe trait Output<'h>: Typed {
    const SLOTS: usize = 1;

    /// # Safety
    /// The next results of the import are those of this type.
    unsafe fn write(self, results: &mut Results<'h>) -> Result<(), Stop>;
}

macro_rules! outputs {
    ($([$($generics:tt)*] $ty:ty $(= $slots:expr)?, |$value:pat_param, $results:ident| $write:expr;)*) => {$(
        // SAFETY: each entry of the table writes the slots of its `Typed` in order, or has its parts do so.
        unsafe impl<'h, $($generics)*> Output<'h> for $ty {
            $(const SLOTS: usize = $slots;)?

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn write(self, $results: &mut Results<'h>) -> Result<(), Stop> {
                let $value = self;
                // SAFETY: the caller says that those slots are next.
                unsafe { $write }
            }
        }
    )*};
}

outputs! {
    [] i64, |number, results| { results.word(number as u64); Ok(()) };
    [] f64, |number, results| { results.word(number.to_bits()); Ok(()) };
    [] u8, |byte, results| i64::from(byte).write(results);
    [] bool, |truth, results| i64::from(truth).write(results);
    [] char, |character, results| (character as i64).write(results);

    [] Str<'h>, |text, results| results.object(text.into_object(), Slot::Any);
    [] &str, |text, results| Str::new(results.heap, text)?.write(results);
    [] String, |text, results| text.as_str().write(results);
    [X: Typed] Instance<'h, X>, |instance, results| results.object(instance.0, results.next_slot());
    [X: Typed] Array<'h, X>, |array, results| results.object(array.0.into_object(), results.next_slot());
    [X: Hosted] Host<X>, |Host(value), results| {
        let Slot::Ref(ty) = results.next_slot() else { return Err(Stop::wrong_type()) };
        results.object(Object::hosting(results.heap, ty, value)?, Slot::Ref(ty))
    };
    [X: Element] Vec<X>, |elements, results| {
        let mut array = results.new_array(elements.len())?;
        X::push_all(elements, &mut array)?;
        Array::<X>::from(array).write(results)
    };
    [X: Scalar + Typed] &[X], |elements, results| {
        let mut array = results.new_array(elements.len())?;
        array.extend_from_slice(elements)?;
        Array::<X>::from(array).write(results)
    };
    [X: Element, I: Iterator<Item = X>] Elements<X, I>, |Elements(mut elements, _), results| {
        let mut array = results.new_array(elements.size_hint().0)?;
        elements.try_for_each(|element| element.push_to(&mut array))?;
        Array::<X>::from(array).write(results)
    };

    [] Stop = 0, |reason, _results| Err(reason);
    [X: Output<'h>] Result<X, Stop> = X::SLOTS, |outcome, results| outcome?.write(results);
    [X: Output<'h>] Result<X, OutOfMemory> = X::SLOTS, |outcome, results| outcome?.write(results);
    [X: Output<'h>] Option<X> = X::SLOTS + 1, |option, results| match option {
        Some(value) => (true, value).write(results),
        None => { results.zeros(Self::SLOTS); Ok(()) }
    };
    [X: Output<'h>] Result<X, String> = X::SLOTS + 2, |outcome, results| match outcome {
        Ok(value) => (true, value).write(results).map(|()| results.zeros(1)),
        Err(message) => { results.zeros(X::SLOTS + 1); message.write(results) }
    };

    [] () = 0, |(), _results| Ok(());
    [A: Output<'h>, B: Output<'h>] (A, B) = A::SLOTS + B::SLOTS, |(a, b), results| {
        a.write(results)?;
        b.write(results)
    };
    [A: Output<'h>, B: Output<'h>, C: Output<'h>] (A, B, C) = <((A, B), C)>::SLOTS,
        |(a, b, c), results| ((a, b), c).write(results);
    [A: Output<'h>, B: Output<'h>, C: Output<'h>, D: Output<'h>] (A, B, C, D) = <((A, B), (C, D))>::SLOTS,
        |(a, b, c, d), results| ((a, b), (c, d)).write(results);
}

/// An iterator that is returned as an array.
pub struct Elements<X, I>(pub(crate) I, PhantomData<X>);

impl<X, I: Iterator<Item = X>> Elements<X, I> {
    #[inline(always)]
    pub fn new(elements: I) -> Elements<X, I> {
        Elements(elements, PhantomData)
    }
}

impl<X: Typed, I> Typed for Elements<X, I> {
    fn zyn_type() -> crate::Type {
        Vec::<X>::zyn_type()
    }
}

/// What a returned `Vec` or iterator may hold.
pub trait Element: Typed {
    fn push_to(self, array: &mut runtime::Array) -> Result<(), Stop>;

    fn push_all(elements: Vec<Self>, array: &mut runtime::Array) -> Result<(), Stop>
    where
        Self: Sized,
    {
        elements.into_iter().try_for_each(|element| element.push_to(array))
    }
}

macro_rules! scalar_elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            #[inline(always)]
            fn push_to(self, array: &mut runtime::Array) -> Result<(), Stop> {
                array.extend_from_slice(&[self])
            }

            fn push_all(elements: Vec<$ty>, array: &mut runtime::Array) -> Result<(), Stop> {
                array.extend_from_slice(&elements)
            }
        }
    )*};
}

scalar_elements!(i64, f64, u8);

macro_rules! elements {
    ($($ty:ty: |$value:ident, $array:ident| $push:expr,)*) => {$(
        impl Element for $ty {
            #[inline(always)]
            fn push_to(self, $array: &mut runtime::Array) -> Result<(), Stop> {
                let $value = self;
                $push
            }
        }
    )*};
}

elements! {
    bool: |truth, array| u8::from(truth).push_to(array),
    char: |character, array| (character as i64).push_to(array),
    &str: |text, array| array.push_str(text),
    String: |text, array| array.push_str(&text),
}
