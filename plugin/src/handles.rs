//! The runtime's handles, tagged with the Zyn types that they hold so that a signature can be derived.
//!
//! A tag is a promise to the type checker, not to memory safety: the runtime's operations check the
//! types that they meet, and so does returning a handle.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use zyn_runtime::{self as runtime, Object};

use crate::{Type, Typed};

/// Stand-ins for Zyn's type parameters, as in `&Array<T>`.
pub mod generic {
    macro_rules! generics {
        ($($name:ident)*) => {$(
            pub enum $name {}

            impl crate::Typed for $name {
                fn zyn_type() -> crate::Type {
                    crate::Type::Generic(stringify!($name))
                }
            }
        )*};
    }

    generics!(T U K V);
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident<$($tag:ident),*>($inner:ty) => $zyn:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name<'h, $($tag),*>(pub(crate) $inner, PhantomData<($($tag,)*)>);

        impl<'h, $($tag),*> From<$inner> for $name<'h, $($tag),*> {
            #[inline]
            fn from(inner: $inner) -> Self {
                $name(inner, PhantomData)
            }
        }

        impl<'h, $($tag),*> Deref for $name<'h, $($tag),*> {
            type Target = $inner;

            #[inline]
            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl<$($tag),*> DerefMut for $name<'_, $($tag),*> {
            #[inline]
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }

        impl<$($tag: Typed),*> Typed for $name<'_, $($tag),*> {
            fn zyn_type() -> Type {
                $zyn
            }
        }
    )*};
}

handles! {
    /// An `Array<X>`.
    Array<X>(runtime::Array<'h>) => Type::Array(X::zyn_type().into());
    /// A `Map<K, V>`.
    Map<K, V>(runtime::Map<'h>) => Type::Map(K::zyn_type().into(), V::zyn_type().into());
    /// Null or an object, such as an instance of a `@reference` struct. `X` is one of [`generic`].
    Instance<X>(Object<'h>) => match X::zyn_type() {
        Type::Generic(name) => Type::Generic(name),
        _ => Type::Generic("T"),
    };
}
