//! What the compiler's own code needs to know about instances: identity, cycles in printing, the
//! queue of those that await their destructors, and weak references.

use std::cell::RefCell;
use std::collections::BTreeSet;

use zyn_plugin::generic::T;
use zyn_plugin::runtime::{Object, Stop};
use zyn_plugin::{Context, Instance, export};

#[export(pure)]
fn identity(instance: Instance<T>) -> i64 {
    instance.as_raw().bits() as i64
}

/// The instances whose printing has begun and not ended.
#[derive(Default)]
struct Showing(RefCell<BTreeSet<i64>>);

/// False if the instance is already being shown.
#[export(pure)]
fn show_enter(context: &Context, instance: Instance<T>) -> bool {
    context.state::<Showing>().0.borrow_mut().insert(identity(instance))
}

#[export(pure)]
fn show_leave(context: &Context, instance: Instance<T>) {
    context.state::<Showing>().0.borrow_mut().remove(&identity(instance));
}

/// For a session that goes on after printing was cut short.
#[export]
fn show_forget(context: &Context) {
    context.state::<Showing>().0.borrow_mut().clear();
}

#[export(pure)]
fn doomed_mark(context: &Context) -> i64 {
    context.heap().doomed_mark() as i64
}

/// Queues the destructors of abandoned cycles.
#[export]
fn doom_cycles(context: &Context) {
    context.doom_cycles();
}

/// Null if nothing is above `mark`.
#[export(pure)]
fn doomed_next(context: &Context, mark: i64) -> Instance<'_, T> {
    let heap = context.heap();
    heap.doomed_next(mark as usize).unwrap_or_else(|| Object::null(heap)).into()
}

#[export]
fn weak_ticket(instance: Instance<T>) -> Result<i64, Stop> {
    Ok(instance.weak_ticket()? as i64)
}

/// Null, which is `None`, if the instance has gone.
#[export]
fn weak_instance(context: &Context, ticket: i64) -> Instance<'_, T> {
    Object::from_weak_ticket(context.heap(), ticket as u64).into()
}

/// In a session, comes before a field is moved out for a call.
#[export]
fn loan_begin(instance: Instance<T>, first: i64, count: i64) -> Result<(), Stop> {
    instance.begin_loan(first as usize, count as usize)
}

#[export]
fn loan_end(context: &Context) {
    context.heap().end_loan();
}
