use zyn_layout::Class::{External, Global, Internal, Local, PerCall};
use zyn_layout::{Item, NoRoom, Request, plan, slots_to_add, smallest_heap};

use crate::{array, request};

/// Each place as its kind and its parts, `block:start+len`.
fn places(request: &Request) -> Vec<String> {
    let layout = plan(request).unwrap();
    assert!(layout.is_exact);
    let show = |place: &zyn_layout::Place| {
        let parts = place.parts.iter().map(|part| format!(" {}:{}+{}", part.block, part.start, part.len));
        format!("{:?}{}", place.kind, parts.collect::<String>())
    };
    layout.places.iter().map(show).collect()
}

#[test]
fn externals_come_first_each_in_the_first_block_with_room() {
    let items = [
        array(Global, 20, 99),
        array(External(0), 40, 0),
        array(External(0), 30, 0),
        array(External(0), 1, 0),
    ];
    assert_eq!(
        places(&request(&[64, 64], &items)),
        ["Heap 0:41+20", "Heap 0:0+40", "Heap 1:0+30", "Heap 0:40+1"]
    );
    let too_many = request(&[64, 64], &[array(External(0), 40, 0); 3]);
    assert_eq!(plan(&too_many), Err(NoRoom { item: 2, free: 48 }));
}

#[test]
fn an_external_longer_than_any_block_spans_them() {
    let (long, scalar) = (array(External(0), 100, 1), array(External(0), 1, 0));
    assert_eq!(places(&request(&[64, 64], &[long, scalar])), ["Large 0:0+64 1:0+36", "Heap 1:36+1"]);
    assert_eq!(places(&request(&[64, 64], &[scalar, long])), ["Heap 0:0+1", "Split 0:1+63 1:27+37"]);
}

#[test]
fn a_public_heap_holds_only_externals() {
    let mut request = request(&[64], &[array(External(0), 4, 1), array(Global, 4, 1)]);
    request.heaps[0].is_public = true;
    assert_eq!(places(&request), ["Heap 0:0+4", "Internal"]);
    assert_eq!((plan(&request).unwrap().spilled, smallest_heap(&request)), (vec![1], 4));
}

#[test]
fn small_internal_and_constantly_indexed_arrays_stay_without_spilling() {
    let three_pairs = Item { elements: 3, ..array(Global, 6, 9) };
    let request = request(&[64], &[three_pairs, array(Internal, 8, 9), array(Global, 8, 0)]);
    assert_eq!(places(&request), ["Internal"; 3]);
    assert_eq!(plan(&request).unwrap().spilled, []);
}

#[test]
fn locals_leave_first_and_then_the_coldest() {
    assert_eq!(
        places(&request(&[64], &[array(Local, 40, 99), array(Global, 40, 1)])),
        ["Internal", "Heap 0:0+40"]
    );
    assert_eq!(
        places(&request(&[64], &[array(Global, 50, 1), array(Global, 40, 9)])),
        ["Internal", "Heap 0:0+40"]
    );
    // The processor could not hold the longer one.
    assert_eq!(
        places(&request(&[512], &[array(Global, 500, 1), array(Global, 40, 9)])),
        ["Heap 0:0+500", "Internal"]
    );
}

#[test]
fn locals_that_are_never_together_share_slots() {
    let mut request = request(&[64], &[array(Local, 30, 2), array(Local, 60, 1), array(Local, 30, 1)]);
    request.never_together = vec![(0, 1), (1, 2)];
    assert_eq!(places(&request), ["Heap 0:0+30", "Heap 0:0+60", "Heap 0:30+30"]);
    assert_eq!(smallest_heap(&request), 60);
}

#[test]
fn the_rest_of_a_large_array_s_last_block_is_free() {
    let request = request(&[64; 3], &[array(Global, 40, 1), array(Global, 150, 1)]);
    assert_eq!(places(&request), ["Heap 2:22+40", "Large 0:0+64 1:0+64 2:0+22"]);
}

#[test]
fn three_arrays_of_forty_fit_two_cells_and_the_coldest_is_split() {
    let request = request(&[64, 64], &[array(Global, 40, 5), array(Global, 40, 1), array(Global, 40, 5)]);
    assert_eq!(places(&request), ["Heap 0:0+40", "Split 0:40+24 1:48+16", "Heap 1:0+40"]);
}

#[test]
fn the_arrays_of_recursive_functions_take_turns_at_what_is_left() {
    let request = request(&[64, 64], &[array(Global, 10, 1), array(PerCall, 20, 1), array(PerCall, 10, 1)]);
    assert_eq!(places(&request), ["Heap 0:0+10", "Segments 0:10+40 1:0+40", "Segments 0:50+10 1:40+20"]);
}

#[test]
fn a_cell_is_of_no_use_to_an_array_that_needs_banks() {
    let request = request(&[64], &[array(Global, 2000, 1)]);
    assert_eq!((smallest_heap(&request), slots_to_add(&request)), (2000, 2000));
}
