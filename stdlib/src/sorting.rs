//! Sorting arrays of scalars and strings, whose order needs no script code.

use zyn_plugin::bytecode::Slot;
use zyn_plugin::generic::T;
use zyn_plugin::{Array, OutOfMemory, Stop, export};

/// Orders floats as integers: both zeros are equal, and so is every NaN, after all numbers.
fn float_rank(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    match number {
        _ if number.is_nan() => i64::MAX,
        ..0.0 => -magnitude,
        _ => magnitude,
    }
}

/// Orders most strings by their first bytes alone, without following a pointer.
fn text_rank(text: &str) -> (u64, &str) {
    let mut prefix = [0; 8];
    prefix.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
    (u64::from_be_bytes(prefix), text)
}

/// Sorts each key with its index, which settles ties as a stable sort would.
fn order_by<K: Ord>(len: usize, key: impl Fn(usize) -> Result<K, Stop>) -> Result<Vec<usize>, Stop> {
    let mut pairs = Vec::new();
    pairs.try_reserve_exact(len).map_err(|_| OutOfMemory)?;
    for index in 0..len {
        pairs.push((key(index)?, index));
    }
    pairs.sort_unstable();
    Ok(pairs.into_iter().map(|(_, index)| index).collect())
}

fn holds_words(items: &Array<T>) -> bool {
    items.words().len() == items.len()
}

/// The index of the element that belongs at each position.
fn sorted_order(keys: &Array<T>) -> Result<Vec<usize>, Stop> {
    let len = keys.len();
    match keys.element_slots() {
        [Slot::Int] if holds_words(keys) => order_by(len, |at| Ok(keys.words()[at] as i64)),
        [Slot::Int] => order_by(len, |at| Ok(keys.as_slice::<u8>()?[at])),
        [Slot::Float] => order_by(len, |at| Ok(float_rank(f64::from_bits(keys.words()[at])))),
        _ => order_by(len, |at| keys.str_at(at, 0).map(text_rank)),
    }
}

/// Follows each cycle of the permutation once.
fn rearrange(items: &mut Array<T>, mut order: Vec<usize>) -> Result<(), Stop> {
    for start in 0..order.len() {
        let mut hole = start;
        loop {
            let source = std::mem::replace(&mut order[hole], hole);
            if source == start || source == hole {
                break;
            }
            items.swap(hole, source)?;
            hole = source;
        }
    }
    Ok(())
}

#[export(pure)]
fn array_sort(items: &mut Array<T>) -> Result<(), Stop> {
    match items.element_slots() {
        _ if items.is_empty() => {}
        [Slot::Int] if holds_words(items) => items.as_mut_slice::<i64>()?.sort_unstable(),
        [Slot::Int] => items.as_mut_slice::<u8>()?.sort_unstable(),
        // Equal floats can differ, as the zeros do, so this sort has to be stable.
        [Slot::Float] => items.as_mut_slice()?.sort_by_key(|&number| float_rank(number)),
        _ => return rearrange(items, sorted_order(items)?),
    }
    Ok(())
}

#[export(pure)]
fn array_sorted_indexes(keys: &Array<T>) -> Result<Vec<i64>, Stop> {
    Ok(sorted_order(keys)?.into_iter().map(|index| index as i64).collect())
}

#[cfg(test)]
mod tests {
    use zyn_plugin::bytecode::ObjectKind;
    use zyn_plugin::runtime;

    use super::*;
    use crate::testing::{ELEMENTS, heap};

    #[test]
    fn floats_keep_ties_in_order_and_put_nan_last() {
        let heap = heap(ObjectKind::Array, Slot::Float);
        let mut items = Array::from(runtime::Array::with_capacity(&heap, ELEMENTS, 0).unwrap());
        items.extend_from_slice(&[-f64::NAN, 0.0, f64::INFINITY, -0.0, -2.5, f64::NAN, -1.0]).unwrap();
        assert_eq!(array_sorted_indexes(&items), Ok(vec![4, 6, 1, 3, 2, 0, 5]));
        array_sort(&mut items).unwrap();
        assert_eq!(format!("{:?}", items.as_slice::<f64>()), "Ok([-2.5, -1.0, 0.0, -0.0, inf, NaN, NaN])");
    }

    #[test]
    fn strings_sort_as_in_rust() {
        let heap = heap(ObjectKind::Array, Slot::STR);
        let starts = ["", "é", "a\0", "long prefix "];
        for len in 0..60 {
            let mut texts: Vec<_> =
                (0..len).map(|n| format!("{}{}", starts[n * 7 % 4], n * n % 23)).collect();
            let mut items = Array::from(runtime::Array::with_capacity(&heap, ELEMENTS, 0).unwrap());
            texts.iter().for_each(|text| items.push_str(text).unwrap());
            array_sort(&mut items).unwrap();
            texts.sort();
            assert!((0..len).map(|at| items.str_at(at, 0).unwrap()).eq(&texts));
        }
    }
}
