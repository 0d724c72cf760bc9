//! What [`export`](crate::export) makes of a struct or an enum. Plugins do not call it themselves.

use std::any::Any;
use std::cell::UnsafeCell;
use std::ptr;

use crate::{Host, Hosted, Unit};

pub trait Opaque: Any {
    const NAME: &'static str;
}

/// The Zyn declaration of an exported type, for the plugin that encloses the module.
pub struct ExportedType {
    pub rust_module: &'static str,
    pub unit: Unit,
}

inventory::collect!(ExportedType);

/// An exported value as a script holds it. Only the arguments of a call reach inside, and an export never
/// calls a script, so it is enough that no two of them are the same.
pub struct Held<X>(UnsafeCell<X>);

impl<X: Opaque> Hosted for Held<X> {
    const NAME: &'static str = X::NAME;
}

/// The argument for a `&X` or a `&mut X`.
pub struct Holder<X>(Host<Held<X>>);

impl<X: Opaque> Holder<X> {
    /// # Safety
    /// While it is lent mutably, there is no other holder with its `identity`.
    #[inline(always)]
    pub unsafe fn new(value: Host<Held<X>>) -> Holder<X> {
        Holder(value)
    }

    #[inline(always)]
    pub fn identity(&self) -> Option<u64> {
        Some(ptr::from_ref::<Held<X>>(&self.0).addr() as u64)
    }

    #[inline(always)]
    pub fn get(&self) -> &X {
        // SAFETY: no other holder is lent mutably.
        unsafe { &*(*self.0).0.get() }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut X {
        // SAFETY: there is no other holder.
        unsafe { &mut *(*self.0).0.get() }
    }
}

#[inline(always)]
pub fn hold<X: Opaque>(value: X) -> Host<Held<X>> {
    Host::new(Held(UnsafeCell::new(value)))
}

/// Lets a type be a result, and a parameter behind `&` or `&mut`. Coherence allows no blanket `impl`s here.
#[doc(hidden)]
#[macro_export]
macro_rules! opaque_type {
    ($ty:ty, $name:literal, $text:literal) => {
        const _: () = {
            // Outside the block below, whose imports could hide the type's name.
            type Exported = $ty;
            const _: () = {
                use ::core::{option::Option, result::Result};
                use $crate::boundary::{Argument, Arguments, Lend, LendMut, Output, Results};
                use $crate::opaque::{ExportedType, Held, Holder, Opaque, hold};
                use $crate::portable::{Borrow, Call, Receive, Reply};

                impl Opaque for Exported {
                    const NAME: &'static str = $name;
                }

                impl $crate::Typed for Exported {
                    fn zyn_type() -> $crate::Type {
                        $crate::Type::Host($name)
                    }
                }

                // SAFETY: it reads what `Host` does, and `identity` tells two holders of one value.
                unsafe impl<'h> Lend<'h> for Exported {
                    type Holder = Holder<Self>;

                    fn declare(name: &'static str) -> Option<$crate::Param> {
                        <$crate::Host<Held<Self>> as Argument>::declare(name)
                    }

                    #[inline(always)]
                    unsafe fn read(arguments: &mut Arguments<'h>) -> Result<Holder<Self>, $crate::Stop> {
                        // SAFETY: the caller vouches for the slot, and rules out a second holder.
                        unsafe { Ok(Holder::new(Argument::read(arguments)?)) }
                    }

                    #[inline(always)]
                    fn lend(holder: &Holder<Self>) -> Result<&Self, $crate::Stop> {
                        Ok(holder.get())
                    }

                    #[inline(always)]
                    fn identity(holder: &Holder<Self>) -> Option<u64> {
                        holder.identity()
                    }
                }

                impl LendMut<'_> for Exported {
                    // It is an instance, which changes through any binding.
                    fn declare_mut(name: &'static str) -> Option<$crate::Param> {
                        <Self as Lend>::declare(name)
                    }

                    #[inline(always)]
                    fn lend_mut(holder: &mut Holder<Self>) -> Result<&mut Self, $crate::Stop> {
                        Ok(holder.get_mut())
                    }
                }

                // SAFETY: it writes what `Host` does.
                unsafe impl<'h> Output<'h> for Exported {
                    unsafe fn write(self, results: &mut Results<'h>) -> Result<(), $crate::Stop> {
                        // SAFETY: the caller says that this type is next.
                        unsafe { Output::write(hold(self), results) }
                    }
                }

                impl<'c> Borrow<'c> for Exported {
                    type Holder = Holder<Self>;

                    #[inline(always)]
                    unsafe fn receive(call: &mut Call<'c>) -> Result<Holder<Self>, $crate::Stop> {
                        // SAFETY: the caller vouches for the slot, and rules out a second holder.
                        unsafe { Ok(Holder::new(Receive::receive(call)?)) }
                    }

                    #[inline(always)]
                    fn lend(holder: &Holder<Self>) -> Result<&Self, $crate::Stop> {
                        Ok(holder.get())
                    }

                    #[inline(always)]
                    fn lend_mut(holder: &mut Holder<Self>) -> Result<&mut Self, $crate::Stop> {
                        Ok(holder.get_mut())
                    }

                    #[inline(always)]
                    fn identity(holder: &Holder<Self>) -> Option<u64> {
                        holder.identity()
                    }
                }

                impl Reply for Exported {
                    const IS_PORTABLE: bool = true;
                    const SLOTS: usize = 1;

                    unsafe fn reply(self, call: &mut Call) -> Result<(), $crate::Stop> {
                        // SAFETY: the caller says that this type is next.
                        unsafe { hold(self).reply(call) }
                    }
                }

                const KEY: &str = ::core::concat!("type:", $name);
                $crate::boundary::inventory::submit!(ExportedType {
                    rust_module: ::core::module_path!(),
                    unit: $crate::Unit {
                        name: KEY,
                        keys: "",
                        declares: KEY,
                        text: $text,
                        outline: $text,
                        methods: &[]
                    },
                });
            };
        };
    };
}
