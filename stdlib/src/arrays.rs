//! Bulk copies and moves of array elements of any type.
//!
//! A negative index that is cast to `usize` is out of range, and the runtime reports it as it was.

use zyn_plugin::generic::T;
use zyn_plugin::{Array, Stop, export};

use crate::strings::checked_count;

/// `xs[start..end]`, as a copy. Panics unless `0 <= start <= end <= len()`.
#[export(on = "Array", pure)]
pub fn slice<'h>(this: &Array<'h, T>, start: i64, end: i64) -> Result<Array<'h, T>, Stop> {
    Ok(this.copy_range(start as usize..end as usize)?.into())
}

/// Appends the elements of `other`.
#[export(on = "Array", pure)]
pub fn extend<'h>(this: &mut Array<'h, T>, other: &Array<'h, T>) -> Result<(), Stop> {
    this.extend_from(other, 0..other.len())
}

/// Reverses the order of the elements.
#[export(on = "Array", pure)]
pub fn reverse(this: &mut Array<T>) {
    this.reverse();
}

/// Its elements `count` times over; empty for 0. Panics if `count` is negative or too large.
#[export(on = "Array", pure)]
pub fn repeat<'h>(this: &Array<'h, T>, count: i64) -> Result<Array<'h, T>, Stop> {
    let count = checked_count(count)?;
    let len = if count == 0 { 0 } else { this.len() };
    let mut repeated = this.copy_range(0..len)?;
    repeated.repeat_range(0..len, count.saturating_sub(1))?;
    Ok(repeated.into())
}

/// Appends copies of the last element until there are `len`.
#[export(pure)]
fn array_repeat_last(items: &mut Array<T>, len: i64) -> Result<(), Stop> {
    let end = items.len();
    items.repeat_range(end.saturating_sub(1)..end, checked_count(len)?.saturating_sub(end))
}

/// Makes `len` copies of the one element. On a processor, `declaration` says where they lie.
#[export(pure)]
fn array_declare(items: &mut Array<T>, len: i64, declaration: i64) -> Result<(), Stop> {
    _ = declaration;
    items.repeat_range(0..1, checked_count(len)?.saturating_sub(1))?;
    items.truncate(len as usize);
    Ok(())
}

/// Moves one element, and shifts those that it passes.
#[export(pure)]
fn array_move(items: &mut Array<T>, source: i64, target: i64) -> Result<(), Stop> {
    items.move_element(source as usize, target as usize)
}
