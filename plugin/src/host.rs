//! Rust values that scripts hold without seeing inside them.

use std::any::Any;
use std::ops::Deref;
use std::rc::Rc;

use crate::{Type, Typed};

/// A Rust type that a script can hold. The plugin's Zyn source declares its counterpart:
///
/// ```text
/// @reference pub struct Socket {}
/// impl Socket { def held_by_host() {} }
/// ```
pub trait Hosted: Any {
    /// Of that struct.
    const NAME: &'static str;
}

/// A parameter or result that stands for an `X`, which is dropped when the script's last reference goes.
/// That may be right after its last use. An `X` that changes does so through a `Cell` or `RefCell`.
pub struct Host<X>(pub(crate) Rc<X>);

impl<X: Hosted> Host<X> {
    pub fn new(value: X) -> Host<X> {
        Host(Rc::new(value))
    }
}

impl<X> Deref for Host<X> {
    type Target = X;

    #[inline]
    fn deref(&self) -> &X {
        &self.0
    }
}

impl<X: Hosted> Typed for Host<X> {
    fn zyn_type() -> Type {
        Type::Host(X::NAME)
    }
}

impl Hosted for zyn_runtime::TaskHandle {
    const NAME: &'static str = "TaskHandle";
}
