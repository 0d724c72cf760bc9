//! Rust closures that scripts call by name.

mod declaration;
mod linking;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub(crate) use linking::link;
use zyn_bytecode::Import;
use zyn_runtime::{Context, Status, Stop};

use crate::shape::Prototype;
use crate::slots::{Reader, Writer};
use crate::value::for_each_tuple;
use crate::{Arguments, Error, Value};

/// How the symbol of each starts. No export's can, because a module's name is an identifier.
const PREFIX: &str = "$<host>$";

/// What a closure may return: a [`Value`], or a `Result` of one whose `Err(Stop)` stops the script.
pub trait Reply {
    type Value: Value;

    #[doc(hidden)]
    fn into_value(self) -> Result<Self::Value, Stop>;
}

impl<T: Value> Reply for T {
    type Value = T;

    #[inline(always)]
    fn into_value(self) -> Result<T, Stop> {
        Ok(self)
    }
}

impl<T: Value> Reply for Result<T, Stop> {
    type Value = T;

    #[inline(always)]
    fn into_value(self) -> Result<T, Stop> {
        self
    }
}

/// A Rust function of up to 12 [`Value`]s. Several instances and tasks may call it at once.
pub trait Closure<Params>: Send + Sync + 'static {
    type Reply: Reply;

    #[doc(hidden)]
    fn call_with(&self, arguments: Params) -> Self::Reply;
}

macro_rules! closures {
    ($($part:ident)*) => {
        impl<Code, R: Reply, $($part),*> Closure<($($part,)*)> for Code
        where
            Code: Fn($($part),*) -> R + Send + Sync + 'static,
        {
            type Reply = R;

            #[inline(always)]
            #[allow(non_snake_case)]
            fn call_with(&self, ($($part,)*): ($($part,)*)) -> R {
                self($($part),*)
            }
        }
    };
}

for_each_tuple!(closures);

/// It may be called only with the slots of an import that fits its prototype and borrows every argument.
type Erased = Arc<dyn Fn(&Context, *mut u64, &Import) -> Status + Send + Sync>;

#[derive(Clone)]
struct Registered {
    name: String,
    prototype: Prototype,
    call: Erased,
}

/// The closures of one engine, numbered in the order that they were added.
#[derive(Clone, Default)]
pub struct Closures(Vec<Registered>);

impl Closures {
    /// The name must be an identifier that is not in use.
    pub fn add<P: Arguments, C: Closure<P>>(&mut self, name: &str, closure: C) -> Result<(), Error> {
        let prototype = Prototype { params: P::shapes(), result: <C::Reply as Reply>::Value::shape() };
        if !prototype.can_cross() {
            return Err(Error::Register(format!(
                "`{name}` is `{prototype}`, but an array that crosses cannot hold an `Option` or a `Result`"
            )));
        }
        let call = move |context: &Context, slots: *mut u64, import: &Import| {
            guard(context, import, || {
                let heap = context.heap();
                // SAFETY: `link` has checked the import, so its slots fit the two shapes.
                unsafe {
                    let arguments = P::read(&mut Reader::new(heap, slots, context.terms().max_memory))?;
                    let value = closure.call_with(arguments).into_value()?;
                    Writer::fill(heap, slots, &import.signature.results, |to| {
                        <C::Reply as Reply>::Value::write(value.lend(), to)
                    })
                }
            })
        };
        self.0.push(Registered { name: name.to_owned(), prototype, call: Arc::new(call) });
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|closure| closure.name.as_str())
    }

    /// The name of the closure with this number, and its declaration in Zyn.
    pub fn declaration(&self, number: usize) -> Option<(&str, String)> {
        let Registered { name, prototype, .. } = self.0.get(number)?;
        Some((name, declaration::declare(name, &[PREFIX, name].concat(), prototype)))
    }
}

#[inline(always)]
fn guard(context: &Context, import: &Import, call: impl FnOnce() -> Result<(), Stop>) -> Status {
    let outcome =
        catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| Err(panicked(import, payload)));
    outcome.map_or_else(|stop| context.stop(stop), |()| Status::Ok)
}

#[cold]
fn panicked(import: &Import, payload: Box<dyn Any + Send>) -> Stop {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    let name = import.symbol.trim_start_matches(PREFIX);
    Stop::panic(format!("the host's `{name}` panicked: {}", text.unwrap_or("no message")))
}
