//! Fields that are moved out for a call, in a program that goes on after a panic.
//!
//! A panic in that call would leave the field empty. So the first loan of a field in a run keeps a copy of
//! it, which is put back if the run stops during a loan. Later loans cost no copy.

use hashbrown::HashMap;

use crate::{Context, Heap, Object, Ref, Stop};

/// The weak ticket of an instance, and the first slot of the field.
type Field = (u64, usize);

#[derive(Default)]
pub(crate) struct Loans {
    /// The references among the words own counts.
    copies: HashMap<Field, Box<[(u64, bool)]>>,
    /// Copies for instances that have gone are dropped when there are this many in all.
    purge_at: usize,
    /// Innermost last. Each keeps its instance alive.
    open: Vec<(Field, Ref)>,
}

impl Object<'_> {
    /// Fails unless this is a counted instance with these slots.
    pub fn begin_loan(&self, first: usize, count: usize) -> Result<(), Stop> {
        let (heap, field) = (self.heap, (self.weak_ticket()?, first));
        let slots =
            heap.type_info(self.require_type()?).slots.get(first..).and_then(|rest| rest.get(..count));
        let slots = slots.filter(|_| !heap.roles.has_traced()).ok_or_else(Stop::wrong_type)?;
        let loans = &mut *heap.loans.borrow_mut();
        if loans.copies.len() >= loans.purge_at {
            let is_gone =
                |(ticket, _): &Field, _: &mut _| Object::from_weak_ticket(heap, *ticket).raw.is_null();
            loans.copies.extract_if(is_gone).for_each(|(_, copy)| heap.drop_copy(&copy));
            loans.purge_at = 2 * loans.copies.len() + 16;
        }
        loans.copies.entry(field).or_insert_with(|| {
            // SAFETY: the instance has these slots, and a reference in one is null or alive.
            let copy = |(at, slot): (usize, &zyn_bytecode::Slot)| unsafe {
                let word = *self.raw.field(at);
                slot.is_ref().then(|| Ref::from_bits(word).retain());
                (word, slot.is_ref())
            };
            (first..).zip(slots).map(copy).collect()
        });
        loans.open.push((field, self.clone().into_raw()));
        Ok(())
    }
}

impl Heap {
    /// Ends the innermost loan.
    pub fn end_loan(&self) {
        let Some((_, instance)) = self.loans.borrow_mut().open.pop() else { return };
        // SAFETY: the loan owned a count.
        unsafe { self.release(instance) };
    }

    fn drop_copy(&self, copy: &[(u64, bool)]) {
        // SAFETY: a copy owns a count of each of its references.
        copy.iter().filter(|word| word.1).for_each(|word| unsafe { self.release(Ref::from_bits(word.0)) });
    }
}

impl Context {
    /// Refills the fields whose loans did not end, and drops the other copies.
    pub fn settle_loans(&mut self) {
        let heap = self.heap();
        let Loans { mut copies, open, .. } = heap.loans.take();
        for (field, instance) in open {
            // SAFETY: the copy is of these very slots, the loan owns a count of the instance, and no code
            // borrows anything while the context is exclusive.
            unsafe {
                for (at, (word, _)) in (field.1..).zip(copies.get_mut(&field).into_iter().flatten()) {
                    *word = instance.field(at).replace(*word);
                }
                copies.remove(&field).inspect(|replaced| heap.drop_copy(replaced));
                heap.release(instance);
            }
        }
        copies.values().for_each(|copy| heap.drop_copy(copy));
    }
}
