//! The safe handles against `Vec` and `String`, with every object accounted for at the end.

use zyn_bytecode::{ObjectKind, ObjectType, Slot, TypeId};
use zyn_runtime::{Array, Heap, Map, Object, Output, Stop, Str};

const STRINGS: TypeId = TypeId(1);
const INTS: TypeId = TypeId(2);
const BYTES: TypeId = TypeId(3);
const TRIPLES: TypeId = TypeId(4);
const MAP: TypeId = TypeId(5);

fn with_heap(test: impl FnOnce(&Heap)) {
    let types = [
        (ObjectKind::Str, vec![Slot::Int]),
        (ObjectKind::Array, vec![Slot::STR]),
        (ObjectKind::Array, vec![Slot::Int]),
        (ObjectKind::Bytes, vec![Slot::Int]),
        (ObjectKind::Array, vec![Slot::Int; 3]),
        (ObjectKind::Map, vec![Slot::Int; 3]),
    ];
    let heap = Heap::new(&types.map(|(kind, slots)| ObjectType {
        name: String::new(),
        kind,
        slots,
        methods: vec![],
    }));
    test(&heap);
    assert_eq!(heap.live_objects(), 0);
}

/// An array or a map with the element `[n, n + 1, n + 2]` for each number.
fn triples<'h>(heap: &'h Heap, ty: TypeId, numbers: &[u8]) -> Array<'h> {
    let words: Vec<u64> = numbers.iter().flat_map(|&n| (u64::from(n)..).take(3)).collect();
    // SAFETY: the sequence is new, has room for these integers, and has no other handle.
    unsafe {
        let object = heap.new_sequence(ty, numbers.len()).unwrap();
        (*object.sequence()).data.cast::<u64>().copy_from(words.as_ptr(), words.len());
        (*object.sequence()).len = numbers.len();
        Array::from_object(Object::owned(heap, object)).unwrap()
    }
}

fn array_of<'h>(heap: &'h Heap, ty: TypeId, numbers: &[u8]) -> Array<'h> {
    let mut array = Array::with_capacity(heap, ty, 0).unwrap();
    match ty {
        STRINGS => numbers.iter().for_each(|n| array.push_str(&n.to_string()).unwrap()),
        INTS => numbers.iter().for_each(|&n| array.extend_from_slice(&[i64::from(n)]).unwrap()),
        BYTES => array.extend_from_slice(numbers).unwrap(),
        _ => return triples(heap, ty, numbers),
    }
    array
}

fn numbers_in(array: &Array) -> Vec<u8> {
    match array.type_id() {
        STRINGS => (0..array.len()).map(|at| array.str_at(at, 0).unwrap().parse().unwrap()).collect(),
        INTS => array.as_slice::<i64>().unwrap().iter().map(|&n| n as u8).collect(),
        BYTES => array.as_slice::<u8>().unwrap().to_vec(),
        _ => {
            assert!(array.words().chunks(3).all(|triple| triple[1..] == [triple[0] + 1, triple[0] + 2]));
            array.words().iter().step_by(3).map(|&n| n as u8).collect()
        }
    }
}

#[test]
fn arrays_behave_like_vectors() {
    for ty in [STRINGS, INTS, BYTES, TRIPLES] {
        with_heap(|heap| {
            let (mut random, mut model) = (fastrand::Rng::with_seed(1), Vec::new());
            let mut array = array_of(heap, ty, &[]);
            for _ in 0..2000 {
                if model.len() < 5 {
                    let more = Vec::from_iter((0..random.usize(1..90)).map(|_| random.u8(..)));
                    array.extend_from(&array_of(heap, ty, &more), 0..more.len()).unwrap();
                    model.extend(more);
                }
                let (a, b) = (random.usize(..model.len()), random.usize(..model.len()));
                let range = a.min(b)..a.max(b);
                match random.u8(..7) {
                    0 => (array.swap(a, b).unwrap(), model.swap(a, b)).0,
                    1 => (array.reverse(), model.reverse()).0,
                    2 => (array.truncate(a), model.truncate(a)).0,
                    3 => {
                        array.rotate_left(range.clone(), range.len() / 3).unwrap();
                        model[range.clone()].rotate_left(range.len() / 3);
                    }
                    4 => (array, model) = (array.copy_range(range.clone()).unwrap(), model[range].to_vec()),
                    5 => {
                        let moved = model.remove(a);
                        model.insert(b, moved);
                        array.move_element(a, b).unwrap();
                    }
                    _ => {
                        array.repeat_range(range.clone(), a % 6).unwrap();
                        model.extend(model[range].repeat(a % 6));
                    }
                }
                assert_eq!(numbers_in(&array), model);
            }
        });
    }
}

#[test]
fn bad_arguments_are_panics_that_change_nothing() {
    with_heap(|heap| {
        let mut array = array_of(heap, STRINGS, &[1, 2]);
        assert_eq!(array.swap(0, -1i64 as usize), Err(Stop::panic("index -1 is out of range for length 2")));
        assert_eq!(array.rotate_left(1..3, 1), Err(Stop::panic("range 1..3 is out of range for length 2")));
        for times in [1 << 44, 1 << 60, usize::MAX] {
            assert_eq!(array.repeat_range(0..2, times), Err(Stop::panic("out of memory")));
        }
        let ints = array_of(heap, INTS, &[3]);
        assert_eq!(array.extend_from(&ints, 0..1), Err(Stop::wrong_type()));
        drop(ints);
        assert_eq!(array.as_mut_slice::<i64>(), Err(Stop::wrong_type()));
        assert_eq!(Str::from_object(Object::null(heap)).err(), Some(Stop::null()));
        assert_eq!((numbers_in(&array), heap.live_objects()), (vec![1, 2], 3));
    });
}

#[test]
fn a_string_is_appended_to_in_place_unless_it_is_shared() {
    with_heap(|heap| {
        let mut text = Str::new(heap, "a").unwrap();
        let shared = text.clone();
        text.push('é').unwrap();
        let identity = text.clone().into_object().as_raw();
        (0..1000).for_each(|_| text.push_str("xyz").unwrap());
        assert_eq!((&*shared, &*text), ("a", &*format!("aé{}", "xyz".repeat(1000))));
        assert_eq!(text.into_object().as_raw(), identity);
    });
}

#[test]
fn an_overflowing_count_makes_the_object_immortal() {
    with_heap(|heap| {
        let text = Str::new(heap, "kept").unwrap().into_object();
        let header = text.as_raw().header();
        // SAFETY: the object is alive, and gets its true count back before its owner goes.
        unsafe {
            (*header).count = i32::MAX;
            drop(text.clone());
            assert_eq!((*header).count, 0);
            (*header).count = 1;
        }
    });
}

#[test]
fn a_map_finds_the_linked_entries_with_a_hash() {
    with_heap(|heap| {
        let hashes: Vec<u8> = (0..200).map(|at| at % 50).collect();
        // SAFETY: there is no other handle.
        let mut map = unsafe { Map::from_object(triples(heap, MAP, &hashes).into_object()) }.unwrap();
        (0..200).filter(|&position| position != 57).for_each(|position| map.link(position).unwrap());
        assert!(map.link(200).is_err());
        let shared = map.into_object();
        // SAFETY: the clone's count goes to `make_unique`, and that of the copy to the new handle.
        let copy = unsafe {
            Map::from_object(Object::owned(heap, heap.make_unique(shared.clone().into_raw()).unwrap()))
        };
        let mut positions: Vec<_> = copy.unwrap().positions(7).collect();
        positions.sort();
        assert_eq!(positions, [7, 107, 157]);
    });
}

#[test]
fn captured_streams_stay_apart() {
    let output = Output::captured();
    let long = "x".repeat(100_000);
    [output.write("a\n"), output.write_error("oops"), output.flush(), output.write(&long)]
        .into_iter()
        .for_each(Result::unwrap);
    assert_eq!((output.take(), output.take_errors()), (format!("a\n{long}"), "oops".into()));
}
