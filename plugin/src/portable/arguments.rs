//! From a dynamic plugin's slots to Rust arguments. Text and slices are lent without a copy.

use std::any::Any;
use std::convert::Infallible;
use std::rc::Rc;
use std::{ptr, slice};

use zyn_runtime::{Context, Scalar, Stop, Str};

use super::{Call, ask, entry};
use crate::abi::View;
use crate::boundary::Word;
use crate::{Array, Host, Hosted, Instance, Map, Printer};

/// A parameter that is taken by value.
pub trait Receive<'c>: Sized {
    const IS_PORTABLE: bool = true;

    /// # Safety
    /// The next slots are the arguments for a parameter of this type.
    unsafe fn receive(call: &mut Call<'c>) -> Result<Self, Stop>;
}

/// A parameter that is taken by `&` or `&mut`.
pub trait Borrow<'c> {
    const IS_PORTABLE: bool = true;
    type Holder;

    /// # Safety
    /// As for [`Receive`]. The holder is only lent mutably if the parameter was declared so, and no other
    /// holder has the same `identity`.
    unsafe fn receive(call: &mut Call<'c>) -> Result<Self::Holder, Stop>;

    fn lend(holder: &Self::Holder) -> Result<&Self, Stop>;

    fn lend_mut(_holder: &mut Self::Holder) -> Result<&mut Self, Stop> {
        Err(Stop::wrong_type())
    }

    #[inline(always)]
    fn identity(_holder: &Self::Holder) -> Option<u64> {
        None
    }
}

/// Gives each type of a table the body of its `receive`.
macro_rules! received {
    ($([$($generics:tt)*] $ty:ty, |$call:ident| $value:expr;)*) => {$(
        impl<'c, $($generics)*> Receive<'c> for $ty {
            #[inline(always)]
            unsafe fn receive($call: &mut Call<'c>) -> Result<Self, Stop> {
                // SAFETY: the caller says that the next slots are of this type, which is how the host is asked.
                unsafe { $value }
            }
        }
    )*};
}

received! {
    [] i64, |call| Word::from_word(call.take());
    [] f64, |call| Word::from_word(call.take());
    [] u8, |call| Word::from_word(call.take());
    [] bool, |call| Word::from_word(call.take());
    [] char, |call| Word::from_word(call.take());
    [] String, |call| <str as Borrow>::receive(call).map(str::to_owned);
    [A: Receive<'c>, B: Receive<'c>] (A, B), |call| Ok((A::receive(call)?, B::receive(call)?));
    [A: Receive<'c>, B: Receive<'c>, C: Receive<'c>] (A, B, C),
        |call| Ok((A::receive(call)?, B::receive(call)?, C::receive(call)?));
    [A: Receive<'c>, B: Receive<'c>, C: Receive<'c>, D: Receive<'c>] (A, B, C, D),
        |call| Ok((A::receive(call)?, B::receive(call)?, C::receive(call)?, D::receive(call)?));

    [] Vec<i64>, |call| Ok(elements(call)?.1.items().to_vec());
    [] Vec<f64>, |call| Ok(elements(call)?.1.items().to_vec());
    [] Vec<u8>, |call| Ok(elements(call)?.1.items().to_vec());
    [] Vec<bool>, |call| Ok(elements(call)?.1.items::<u8>().iter().map(|&byte| byte != 0).collect());
    [] Vec<char>, |call| elements(call)?.1.items().iter().map(|&word| char::from_word(word)).collect();
    [] Vec<String>, |call| {
        let (handle, View { len, .. }) = elements(call)?;
        let at = |index| ask(View::EMPTY, |host, text| (host.text_at)(call.context, handle, index, text));
        (0..len).map(|index| Ok(str::from_utf8_unchecked(at(index)?.items()).to_owned())).collect()
    };
    [X: Hosted] Host<X>, |call| {
        let handle = call.take();
        let value = ask(ptr::null_mut(), |host, value| (host.value)(call.context, handle, entry::table(), 0, value))?;
        Rc::clone(&*value.cast::<Rc<dyn Any>>()).downcast().map(Host).map_err(|_| Stop::wrong_type())
    };
}

/// # Safety
/// The next slot is an array.
#[inline(always)]
unsafe fn elements(call: &mut Call) -> Result<(u64, View), Stop> {
    // SAFETY: the slot is there, and is a handle of this call.
    unsafe {
        let handle = call.take();
        Ok((handle, ask(View::EMPTY, |host, view| (host.elements)(call.context, handle, view))?))
    }
}

impl<'c> Borrow<'c> for str {
    type Holder = &'c str;

    #[inline(always)]
    unsafe fn receive(call: &mut Call<'c>) -> Result<&'c str, Stop> {
        // SAFETY: the slot is a string, whose UTF-8 the host keeps until the call returns.
        unsafe {
            let handle = call.take();
            let text = ask(View::EMPTY, |host, text| (host.text)(call.context, handle, text))?;
            Ok(str::from_utf8_unchecked(text.items()))
        }
    }

    #[inline(always)]
    fn lend(holder: &Self::Holder) -> Result<&str, Stop> {
        Ok(holder)
    }
}

/// An array's handle and its elements.
pub struct Lent((u64, View));

impl<X: Scalar> Borrow<'_> for [X] {
    type Holder = Lent;

    #[inline(always)]
    unsafe fn receive(call: &mut Call) -> Result<Lent, Stop> {
        // SAFETY: the slot is an array.
        unsafe { elements(call) }.map(Lent)
    }

    #[inline(always)]
    fn lend(&Lent((_, view)): &Lent) -> Result<&[X], Stop> {
        // SAFETY: the signature says that the elements are `X`s, and the holder does not outlast the call.
        Ok(unsafe { view.items() })
    }

    #[inline(always)]
    fn lend_mut(&mut Lent((_, View { data, len })): &mut Lent) -> Result<&mut [X], Stop> {
        // SAFETY: as for `lend`, and the caller of `receive` has ruled out a second holder.
        Ok(if len == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(data.cast(), len) } })
    }

    #[inline(always)]
    fn identity(&Lent((handle, _)): &Lent) -> Option<u64> {
        Some(handle)
    }
}

impl<'c> Borrow<'c> for Printer<'c> {
    type Holder = Printer<'c>;

    unsafe fn receive(call: &mut Call<'c>) -> Result<Printer<'c>, Stop> {
        // SAFETY: the printer does not outlast the call.
        Ok(unsafe { Printer::across(call.context) })
    }

    fn lend(holder: &Self::Holder) -> Result<&Self, Stop> {
        Ok(holder)
    }
}

/// These are the runtime's own objects, whose layout a dynamic plugin must not know.
macro_rules! static_only {
    (values: $([$($tag:ident),*] $value:ty),*; lent: $([$($lent_tag:ident),*] $lent:ty),*) => {
        $(impl<$($tag),*> Receive<'_> for $value {
            const IS_PORTABLE: bool = false;

            unsafe fn receive(_: &mut Call) -> Result<Self, Stop> {
                Err(Stop::wrong_type())
            }
        })*

        $(impl<$($lent_tag),*> Borrow<'_> for $lent {
            const IS_PORTABLE: bool = false;
            type Holder = Infallible;

            unsafe fn receive(_: &mut Call) -> Result<Infallible, Stop> {
                Err(Stop::wrong_type())
            }

            fn lend(holder: &Infallible) -> Result<&Self, Stop> {
                match *holder {}
            }
        })*
    };
}

static_only! {
    values: [] Str<'_>, [X] Instance<'_, X>;
    lent: [] Context, [X] Array<'_, X>, [K, V] Map<'_, K, V>
}
