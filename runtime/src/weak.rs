//! Weak references. One is a ticket: a plain number that finds its instance until that goes.
//!
//! A ticket is a place in a table and the generation of that place, so a forged or stale one finds nothing
//! or another live instance.

use hashbrown::HashMap;

use crate::{Header, Heap, Object, OutOfMemory, Ref, Stop};

#[derive(Default)]
pub(crate) struct WeakTable {
    /// Null where the place is vacant. Generations start at 1, so that no ticket is 0.
    places: Vec<(Ref, u32)>,
    vacant: Vec<u32>,
    place_of: HashMap<Ref, u32>,
}

impl<'h> Object<'h> {
    /// The same ticket each time for one instance. Fails for any other object.
    pub fn weak_ticket(&self) -> Result<u64, Stop> {
        let kind = self.heap.type_info(self.require_type()?).kind;
        if !kind.has_identity() {
            return Err(Stop::wrong_type());
        }
        let WeakTable { places, vacant, place_of } = &mut *self.heap.weak.borrow_mut();
        let fresh = u32::try_from(places.len()).map_err(|_| OutOfMemory)?;
        let place = *place_of.entry(self.raw).or_insert_with(|| {
            vacant.pop().unwrap_or_else(|| {
                places.push((Ref::NULL, 1));
                fresh
            })
        });
        let (object, generation) = &mut places[place as usize];
        *object = self.raw;
        // SAFETY: the handle keeps the object alive.
        unsafe { (*self.raw.header()).ty |= Header::WEAKLY_HELD };
        Ok(u64::from(*generation) << 32 | u64::from(place))
    }

    /// Null if the instance has gone.
    pub fn from_weak_ticket(heap: &'h Heap, ticket: u64) -> Object<'h> {
        let entry = heap.weak.borrow().places.get(ticket as u32 as usize).copied();
        let object =
            entry.filter(|entry| entry.1 == (ticket >> 32) as u32).map_or(Ref::NULL, |entry| entry.0);
        // SAFETY: an instance leaves the table before it is freed.
        unsafe { Object::borrowed(heap, object) }.clone()
    }
}

impl Heap {
    pub(crate) fn has_weak(&self) -> bool {
        !self.weak.borrow().place_of.is_empty()
    }

    pub(crate) fn void_ticket(&self, object: Ref) {
        let WeakTable { places, vacant, place_of } = &mut *self.weak.borrow_mut();
        let Some(place) = place_of.remove(&object) else { return };
        let (object, generation) = &mut places[place as usize];
        *object = Ref::NULL;
        // A place whose generations have run out is never used again.
        if let Some(next) = generation.checked_add(1) {
            *generation = next;
            vacant.push(place);
        }
    }
}
