//! The functions that machine code calls for its slow paths.

use std::ptr;

use zyn_bytecode::{FloatOp, TypeId};
use zyn_runtime::{Context, OutOfMemory, Ref};

use crate::Native;
use crate::abi::Helper;

type HelperFn = unsafe extern "C" fn(context: &Context, a: u64, b: u64) -> u64;

macro_rules! helper {
    (|$heap:pat_param, $a:pat_param, $b:pat_param| $body:expr) => {{
        unsafe extern "C" fn helper(context: &Context, $a: u64, $b: u64) -> u64 {
            let $heap = context.heap();
            // SAFETY: code made from verified bytecode passes what `Helper` describes, and owns the
            // counts that it gives up.
            unsafe { $body }
        }
        helper
    }};
}

fn made(object: Result<Ref, OutOfMemory>) -> u64 {
    object.map_or(0, Ref::bits)
}

extern "C" fn remainder(_: &Context, a: u64, b: u64) -> u64 {
    FloatOp::Rem.apply(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

extern "C" fn refuel(context: &Context, tank: u64, _: u64) -> u64 {
    context.tank().set(tank as i64);
    context.refuel();
    context.tank().get() as u64
}

pub fn function(helper: Helper) -> HelperFn {
    match helper {
        Helper::Retain => helper!(|_, object, _| {
            Ref::from_bits(object).retain();
            0
        }),
        Helper::Release => helper!(|heap, object, _| {
            heap.release(Ref::from_bits(object));
            0
        }),
        Helper::Destroy => helper!(|heap, object, _| {
            heap.destroy(Ref::from_bits(object));
            0
        }),
        Helper::Unshare => helper!(|heap, object, _| made(heap.make_unique(Ref::from_bits(object)))),
        Helper::NewObject => helper!(|heap, ty, _| made(heap.new_object(TypeId(ty as u32)))),
        Helper::NewListed => helper!(|_, engine, frame| {
            let engine = &*ptr::with_exposed_provenance::<Native>(engine as usize);
            made(engine.new_listed(ptr::with_exposed_provenance(frame as usize)))
        }),
        Helper::NoteWrite => helper!(|heap, holder, _| {
            heap.note_write(Ref::from_bits(holder));
            0
        }),
        Helper::TallyRetain => helper!(|heap, object, _| {
            heap.tally_retain(Ref::from_bits(object));
            Ref::from_bits(object).retain();
            0
        }),
        Helper::NewArray => {
            helper!(|heap, ty, room| made(heap.new_sequence(TypeId(ty as u32), room as usize)))
        }
        Helper::Grow => helper!(|heap, array, _| heap.reserve(Ref::from_bits(array), 1).is_ok().into()),
        Helper::Truncate => helper!(|heap, array, len| {
            heap.truncate(Ref::from_bits(array), len as usize);
            0
        }),
        Helper::Remainder => remainder,
        Helper::Refuel => refuel,
    }
}
