//! From slots to Rust arguments. Linking has settled which slots are numbers and which are references;
//! the rest is checked here.

use std::mem::ManuallyDrop;

use zyn_bytecode::Passing;
use zyn_runtime::{self as runtime, Context, Object, Ref, Scalar, Stop, Str};

use crate::{Array, Host, Hosted, Instance, Map, Param, Typed};

/// The slots of a call that have not been read yet.
pub struct Arguments<'h> {
    context: &'h Context,
    next: *const u64,
}

impl<'h> Arguments<'h> {
    #[inline(always)]
    pub fn new(context: &'h Context, slots: *const u64) -> Arguments<'h> {
        Arguments { context, next: slots }
    }

    /// # Safety
    /// There is another slot.
    #[inline(always)]
    unsafe fn word(&mut self) -> u64 {
        let slot = self.next;
        self.next = slot.wrapping_add(1);
        // SAFETY: the caller says that it is an argument.
        unsafe { slot.read() }
    }

    /// # Safety
    /// The next slot is a reference that the caller of the export keeps alive.
    #[inline(always)]
    unsafe fn borrowed(&mut self) -> Object<'h> {
        // SAFETY: no handle outlives the call, because it borrows the context for no longer.
        unsafe { Object::borrowed(self.context.heap(), Ref::from_bits(self.word())) }
    }
}

fn declared<X: Typed + ?Sized>(name: &'static str, passing: Passing) -> Option<Param> {
    Some(Param { name, ty: X::zyn_type(), passing })
}

/// A parameter that is taken by value.
///
/// # Safety
/// `read` takes exactly the slots that `declare` describes, and treats them as it says.
pub unsafe trait Argument<'h>: Typed + Sized {
    fn declare(name: &'static str) -> Option<Param> {
        declared::<Self>(name, Passing::Borrowed)
    }

    /// # Safety
    /// The next slots are the arguments for the declared parameter.
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self, Stop>;
}

/// An argument whose slots are all borrowed, and so may be part of a tuple.
pub trait Plain {}

/// A type of one slot that is no reference.
pub trait Word: Sized {
    fn from_word(word: u64) -> Result<Self, Stop>;
}

macro_rules! scalars {
    ($($ty:ty: |$word:ident| $value:expr,)*) => {$(
        impl Plain for $ty {}

        impl Word for $ty {
            #[inline(always)]
            fn from_word($word: u64) -> Result<$ty, Stop> {
                $value
            }
        }

        // SAFETY: a scalar is one slot, and any bits either give a valid value or are refused.
        unsafe impl Argument<'_> for $ty {
            #[inline(always)]
            unsafe fn read(arguments: &mut Arguments) -> Result<$ty, Stop> {
                // SAFETY: the caller says that the slot is there.
                Word::from_word(unsafe { arguments.word() })
            }
        }
    )*};
}

scalars! {
    i64: |word| Ok(word as i64),
    f64: |word| Ok(f64::from_bits(word)),
    u8: |word| Ok(word as u8),
    bool: |word| Ok(word != 0),
    char: |word| u32::try_from(word).ok().and_then(char::from_u32).ok_or_else(|| not_a_char(word)),
}

#[cold]
fn not_a_char(word: u64) -> Stop {
    Stop::panic(format!("{word:#x} is not the code of a character"))
}

macro_rules! tuples {
    ($(($($part:ident),*))*) => {$(
        // SAFETY: a tuple's slots are those of its parts in order, and they own nothing that a failure could lose.
        unsafe impl<'h, $($part: Argument<'h> + Plain),*> Argument<'h> for ($($part,)*) {
            #[inline(always)]
            #[allow(non_snake_case)]
            unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self, Stop> {
                // SAFETY: every part is read, even after a wrong one, so later arguments find their slots.
                let ($($part,)*) = unsafe { ($($part::read(arguments),)*) };
                Ok(($($part?,)*))
            }
        }
    )*};
}

tuples!((A, B)(A, B, C)(A, B, C, D));

impl Plain for String {}

// SAFETY: it reads what `str` does.
unsafe impl Argument<'_> for String {
    #[inline]
    unsafe fn read(arguments: &mut Arguments) -> Result<String, Stop> {
        // SAFETY: the slot is a borrowed reference.
        Ok(unsafe { <str as Lend>::read(arguments) }?.to_string())
    }
}

macro_rules! vectors {
    ($($element:ty: |$array:ident| $copy:expr,)*) => {$(
        impl Plain for Vec<$element> {}

        // SAFETY: it is one borrowed reference.
        unsafe impl Argument<'_> for Vec<$element> {
            unsafe fn read(arguments: &mut Arguments) -> Result<Self, Stop> {
                // SAFETY: the slot is a borrowed reference, and the handle is gone before any array is lent.
                let $array = unsafe { runtime::Array::from_object(arguments.borrowed()) }?;
                $copy
            }
        }
    )*};
}

vectors! {
    i64: |array| Ok(array.as_slice()?.to_vec()),
    f64: |array| Ok(array.as_slice()?.to_vec()),
    u8: |array| Ok(array.as_slice()?.to_vec()),
    bool: |array| Ok(array.as_slice::<u8>()?.iter().map(|&byte| byte != 0).collect()),
    char: |array| array.words().iter().map(|&word| char::from_word(word)).collect(),
    String: |array| (0..array.len()).map(|at| array.str_at(at, 0).map(str::to_owned)).collect(),
}

// SAFETY: it is declared as owned, and the handle takes that count over.
unsafe impl<'h> Argument<'h> for Str<'h> {
    fn declare(name: &'static str) -> Option<Param> {
        declared::<Self>(name, Passing::Owned)
    }

    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Str<'h>, Stop> {
        // SAFETY: the slot is a reference that the callee owns.
        Str::from_object(unsafe { Object::owned(arguments.context.heap(), Ref::from_bits(arguments.word())) })
    }
}

// SAFETY: its type is always a type parameter, which is one borrowed reference.
unsafe impl<'h, X: Typed> Argument<'h> for Instance<'h, X> {
    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self, Stop> {
        // SAFETY: the slot is a borrowed reference.
        Ok(unsafe { arguments.borrowed() }.into())
    }
}

// SAFETY: it is one borrowed reference.
unsafe impl<X: Hosted> Argument<'_> for Host<X> {
    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments) -> Result<Self, Stop> {
        // SAFETY: the slot is a borrowed reference.
        unsafe { arguments.borrowed() }.hosted().map(Host)
    }
}

/// A parameter that is taken by `&`.
///
/// # Safety
/// As for [`Argument`]. Also, `identity` gives the address of whatever can be changed through a holder.
pub unsafe trait Lend<'h> {
    /// A borrowed handle has nothing to drop, and saying so lets it stay in registers.
    type Holder;

    fn declare(name: &'static str) -> Option<Param>;

    /// # Safety
    /// The next slots are the arguments for the declared parameter. The holder is only lent mutably if
    /// that was declared so, and no other holder has the same `identity`.
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self::Holder, Stop>;

    fn lend(holder: &Self::Holder) -> Result<&Self, Stop>;

    #[inline(always)]
    fn identity(_holder: &Self::Holder) -> Option<u64> {
        None
    }
}

/// A parameter that is taken by `&mut`.
pub trait LendMut<'h>: Lend<'h> + Typed {
    fn declare_mut(name: &'static str) -> Option<Param> {
        declared::<Self>(name, Passing::Mutated)
    }

    fn lend_mut(holder: &mut Self::Holder) -> Result<&mut Self, Stop>;
}

// SAFETY: it declares no parameter and reads no slot.
unsafe impl<'h> Lend<'h> for Context {
    type Holder = &'h Context;

    fn declare(_: &'static str) -> Option<Param> {
        None
    }

    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<&'h Context, Stop> {
        Ok(arguments.context)
    }

    #[inline(always)]
    fn lend(holder: &Self::Holder) -> Result<&Context, Stop> {
        Ok(holder)
    }
}

// SAFETY: it is one borrowed reference. Whoever lends it holds a count, so no export appends to it in place.
unsafe impl<'h> Lend<'h> for str {
    type Holder = ManuallyDrop<Str<'h>>;

    fn declare(name: &'static str) -> Option<Param> {
        declared::<str>(name, Passing::Borrowed)
    }

    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self::Holder, Stop> {
        // SAFETY: the slot is a borrowed reference.
        Str::from_object(unsafe { arguments.borrowed() }).map(ManuallyDrop::new)
    }

    #[inline(always)]
    fn lend(holder: &Self::Holder) -> Result<&str, Stop> {
        Ok(holder)
    }
}

// SAFETY: it reads what `str` does, and a shared handle cannot append.
unsafe impl<'h> Lend<'h> for Str<'h> {
    type Holder = ManuallyDrop<Str<'h>>;

    fn declare(name: &'static str) -> Option<Param> {
        <str as Lend>::declare(name)
    }

    #[inline(always)]
    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self::Holder, Stop> {
        // SAFETY: the same promise.
        unsafe { <str as Lend>::read(arguments) }
    }

    #[inline(always)]
    fn lend(holder: &Self::Holder) -> Result<&Self, Stop> {
        Ok(holder)
    }
}

macro_rules! collections {
    ($([$($generics:tt)*] $ty:ty: $held:ty, $open:path, |$holder:ident| $shared:expr, $exclusive:expr;)*) => {$(
        // SAFETY: it is one borrowed reference, and `identity` gives it.
        unsafe impl<'h, $($generics)*> Lend<'h> for $ty {
            type Holder = (Ref, ManuallyDrop<$held>);

            fn declare(name: &'static str) -> Option<Param> {
                declared::<Self>(name, Passing::Borrowed)
            }

            #[inline(always)]
            unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Self::Holder, Stop> {
                // SAFETY: the slot is a borrowed reference, and the caller rules out a second handle to one that changes.
                unsafe {
                    let object = arguments.borrowed();
                    Ok((object.as_raw(), ManuallyDrop::new($open(object)?.into())))
                }
            }

            #[inline(always)]
            fn lend((_, $holder): &Self::Holder) -> Result<&Self, Stop> {
                $shared
            }

            #[inline(always)]
            fn identity(holder: &Self::Holder) -> Option<u64> {
                Some(holder.0.bits())
            }
        }

        impl<'h, $($generics)*> LendMut<'h> for $ty {
            #[inline(always)]
            fn lend_mut((_, $holder): &mut Self::Holder) -> Result<&mut Self, Stop> {
                $exclusive
            }
        }
    )*};
}

collections! {
    [X: Scalar + Typed] [X]: Array<'h, X>, runtime::Array::from_object, |array| array.as_slice(), array.as_mut_slice();
    [X: Typed] Array<'h, X>: Self, runtime::Array::from_object, |array| Ok(array), Ok(array);
    [K: Typed, V: Typed] Map<'h, K, V>: Self, runtime::Map::from_object, |map| Ok(map), Ok(map);
}
