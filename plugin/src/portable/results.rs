//! From a Rust result to a dynamic plugin's slots. The host copies text and elements into its own heap.

use std::any::Any;
use std::rc::Rc;

use zyn_runtime::{OutOfMemory, Scalar, Stop, Str};

use super::{Call, ask, entry};
use crate::abi::View;
use crate::boundary::Elements;
use crate::{Array, Host, Hosted, Instance};

/// The result of an export.
pub trait Reply {
    const IS_PORTABLE: bool;
    const SLOTS: usize;

    /// # Safety
    /// The next results of the call are those of this type.
    unsafe fn reply(self, call: &mut Call) -> Result<(), Stop>;
}

/// A row gives the slots that a type has beside those of its parts, and then the parts.
macro_rules! replies {
    ($([$($generics:tt)*] $ty:ty = $slots:literal $(+ $part:ident)*, |$value:pat_param, $call:ident| $write:expr;)*) => {$(
        impl<$($generics)*> Reply for $ty {
            const IS_PORTABLE: bool = true $(&& <$part>::IS_PORTABLE)*;
            const SLOTS: usize = $slots $(+ <$part>::SLOTS)*;

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn reply(self, $call: &mut Call) -> Result<(), Stop> {
                let $value = self;
                // SAFETY: the caller says that those slots are next, and what is shown to the host outlasts the request.
                unsafe { $write }
            }
        }
    )*};
}

replies! {
    [] i64 = 1, |number, call| { call.put(number as u64); Ok(()) };
    [] f64 = 1, |number, call| (number.to_bits() as i64).reply(call);
    [] u8 = 1, |byte, call| i64::from(byte).reply(call);
    [] bool = 1, |truth, call| i64::from(truth).reply(call);
    [] char = 1, |character, call| (character as i64).reply(call);

    [] &str = 1, |text, call| {
        ask(0, |host, handle| (host.new_text)(call.context, View::of(text.as_bytes()), handle))
            .map(|handle| call.put(handle))
    };
    [] String = 1, |text, call| text.as_str().reply(call);
    [X: Hosted] Host<X> = 1, |Host(value), call| {
        let value = Box::into_raw(Box::new(value as Rc<dyn Any>)).cast();
        let Call { context, import, written, .. } = *call;
        ask(0, |host, handle| (host.new_value)(context, import, written, entry::table(), 0, value, handle))
            .map(|handle| call.put(handle))
    };

    [X: Scalar] &[X] = 1, |elements, call| array(elements, call);
    [] Vec<i64> = 1, |elements, call| array(&elements, call);
    [] Vec<f64> = 1, |elements, call| array(&elements, call);
    [] Vec<u8> = 1, |elements, call| array(&elements, call);
    [] Vec<bool> = 1, |elements, call| array(&elements, call);
    [] Vec<char> = 1, |elements, call| array(&Vec::from_iter(elements.into_iter().map(u64::from)), call);
    [] Vec<&str> = 1, |texts, call| array(&Vec::from_iter(texts.iter().map(|text| View::of(text.as_bytes()))), call);
    [] Vec<String> = 1, |texts, call| Vec::from_iter(texts.iter().map(String::as_str)).reply(call);

    [] Stop = 0, |reason, _call| Err(reason);
    [X: Reply] Result<X, Stop> = 0 + X, |outcome, call| outcome?.reply(call);
    [X: Reply] Result<X, OutOfMemory> = 0 + X, |outcome, call| outcome?.reply(call);
    [X: Reply] Option<X> = 1 + X, |option, call| match option {
        Some(value) => (true, value).reply(call),
        None => zeros(Self::SLOTS, call),
    };
    [X: Reply] Result<X, String> = 2 + X, |outcome, call| match outcome {
        Ok(value) => (true, value, false).reply(call),
        Err(message) => zeros(X::SLOTS + 1, call).and_then(|()| message.reply(call)),
    };

    [] () = 0, |(), _call| Ok(());
    [A: Reply, B: Reply] (A, B) = 0 + A + B, |(a, b), call| a.reply(call).and_then(|()| b.reply(call));
    [A: Reply, B: Reply, C: Reply] (A, B, C) = 0 + A + B + C, |(a, b, c), call| ((a, b), c).reply(call);
    [A: Reply, B: Reply, C: Reply, D: Reply] (A, B, C, D) = 0 + A + B + C + D,
        |(a, b, c, d), call| ((a, b), (c, d)).reply(call);
}

impl<X, I: Iterator<Item = X>> Reply for Elements<X, I>
where
    Vec<X>: Reply,
{
    const IS_PORTABLE: bool = true;
    const SLOTS: usize = 1;

    unsafe fn reply(self, call: &mut Call) -> Result<(), Stop> {
        // SAFETY: both stand for the same array.
        unsafe { Vec::from_iter(self.0).reply(call) }
    }
}

/// # Safety
/// The next result is an array, whose elements cross as `X`s.
#[inline]
unsafe fn array<X>(elements: &[X], call: &mut Call) -> Result<(), Stop> {
    let Call { context, import, written, .. } = *call;
    // SAFETY: the elements are what the host expects for that slot, which takes the handle.
    unsafe {
        ask(0, |host, handle| (host.new_array)(context, import, written, View::of(elements), handle))
            .map(|handle| call.put(handle))
    }
}

/// # Safety
/// There are that many more results.
#[inline(always)]
unsafe fn zeros(count: usize, call: &mut Call) -> Result<(), Stop> {
    // SAFETY: zero is a number, and the handle of nothing.
    (0..count).try_for_each(|_| unsafe { false.reply(call) })
}

macro_rules! static_only {
    ($([$($tag:ident)?] $ty:ty),*) => {$(
        impl<$($tag)?> Reply for $ty {
            const IS_PORTABLE: bool = false;
            const SLOTS: usize = 1;

            unsafe fn reply(self, _: &mut Call) -> Result<(), Stop> {
                Err(Stop::wrong_type())
            }
        }
    )*};
}

static_only!([] Str<'_>, [X] Instance<'_, X>, [X] Array<'_, X>);
