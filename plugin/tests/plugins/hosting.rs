//! Rust values behind script objects, with the wrong objects that a verified module can still pass.

use std::cell::RefCell;

use zyn_plugin::bytecode::{ObjectKind, ObjectType, Slot, TypeId};
use zyn_plugin::runtime::{Heap, Object};
use zyn_plugin::{Stop, Str};

const HANDLE: TypeId = TypeId(1);
const PLAIN: TypeId = TypeId(2);
const WITH_FIELD: TypeId = TypeId(3);

fn heap() -> Heap {
    let types = [
        (ObjectKind::Str, vec![Slot::Int]),
        (ObjectKind::Finalized, vec![]),
        (ObjectKind::Instance, vec![]),
        (ObjectKind::Finalized, vec![Slot::Int]),
    ];
    Heap::new(&types.map(|(kind, slots)| ObjectType { name: String::new(), kind, slots, methods: vec![] }))
}

thread_local!(static DROPPED: RefCell<Vec<i64>> = RefCell::default());

struct Noisy(i64);

impl Drop for Noisy {
    fn drop(&mut self) {
        DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
        assert!(self.0 >= 0, "a destructor that fails");
    }
}

fn hosting(heap: &Heap, ty: TypeId, number: i64) -> Result<Object<'_>, Stop> {
    Object::hosting(heap, ty, std::rc::Rc::new(Noisy(number)))
}

#[test]
fn a_value_goes_with_its_last_reference_and_queues_nothing() {
    let heap = heap();
    let [first, second] = [1, 2].map(|number| hosting(&heap, HANDLE, number).unwrap());
    let copy = first.clone();
    drop(first);
    assert_eq!(DROPPED.take(), []);
    drop(copy);
    assert_eq!(DROPPED.take(), [1]);

    let third = hosting(&heap, HANDLE, -3).unwrap();
    assert_eq!([&second, &third].map(|object| object.hosted::<Noisy>().unwrap().0), [2, -3]);
    drop((third, second));
    assert_eq!(DROPPED.take(), [-3, 2]);
    assert!(heap.doomed_next(0).is_none());
    assert_eq!(heap.live_objects(), 0);
}

#[test]
fn no_other_object_passes_for_one() {
    let heap = heap();
    let real = hosting(&heap, HANDLE, 1).unwrap();
    // SAFETY: these types have no fields to write, and each handle takes its object's count.
    let [forged, plain] =
        [HANDLE, PLAIN].map(|ty| unsafe { Object::owned(&heap, heap.new_object(ty).unwrap()) });
    for object in [forged, plain, Str::new(&heap, "text").unwrap().into_object(), Object::null(&heap)] {
        assert!(object.hosted::<Noisy>().is_err());
    }
    assert!(real.hosted::<String>().is_err());
    for ty in [TypeId::STR, PLAIN, WITH_FIELD] {
        assert!(hosting(&heap, ty, 0).is_err());
    }
    heap.discard_doomed();
}
