//! What a running Zyn program lives in: object layouts, the heap and the context.
//!
//! There are two levels. Engines use [`Ref`], the `#[repr(C)]` layouts and the unsafe methods of
//! [`Heap`]. Exports use the handles [`Object`], [`Str`], [`Array`] and [`Map`], which keep the counts
//! right by themselves. Everything works through `&Context`, so that a handle can release its object
//! when it is dropped. The runtime never calls a script.

mod array;
mod blocks;
mod budget;
mod collect;
pub mod console;
mod constants;
mod context;
mod doomed;
mod failure;
mod handle;
mod heap;
mod hosted;
mod layout;
mod limits;
mod loans;
mod map;
mod native;
mod outcome;
mod output;
mod permissions;
mod reach;
mod release;
mod roles;
mod sequence;
mod stack;
mod statistics;
mod status_line;
mod string;
mod tasks;
mod trace;
mod unwind;
mod weak;

pub use array::{Array, Scalar};
pub use blocks::{OutOfMemory, SMALL_BYTES};
pub use collect::Frames;
pub use constants::NotConstant;
pub use context::{Context, SavedGlobals};
pub use failure::{Failure, INTERRUPTED};
pub use handle::Object;
pub use heap::Heap;
pub use layout::{Finalizer, Header, MapObject, Ref, Sequence, TypeInfo};
pub use limits::{Limit, Meter, Terms};
pub use map::Map;
pub use native::{NativeFn, Status, Stop};
pub use outcome::{Engine, Outcome};
pub use output::Output;
pub use permissions::{Permission, Permissions};
pub use reach::globals_in_reach;
pub use roles::{Role, Roles};
pub use sequence::Shape;
pub use stack::map_stack;
pub use statistics::Statistics;
pub use string::Str;
pub use tasks::{Blueprint, Origin, TaskHandle, Worker};
pub use trace::{Frame, Panic, Trace, TraceBuilder};
pub use unwind::{Halt, Stage, Unwinder};
