//! All the state of one running program, apart from the engine's stack.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use zyn_bytecode::{ConstantId, GlobalId, Module};

use crate::{Heap, OutOfMemory, Output, Ref, Status, Stop, constants};

#[repr(C)]
pub struct Context {
    heap: Heap,
    constants: Vec<Ref>,
    globals: Box<[Cell<u64>]>,
    /// The globals that hold references.
    global_refs: Box<[usize]>,
    args: Vec<String>,
    output: Output,
    stop: Cell<Option<Stop>>,
    states: RefCell<Vec<Rc<dyn Any>>>,
}

impl Context {
    /// `args` are the program's arguments, without its own name.
    pub fn new(module: &Module, args: Vec<String>, output: Output) -> Result<Context, OutOfMemory> {
        let mut context = Context {
            heap: Heap::new(&module.types),
            constants: Vec::with_capacity(module.constants.len()),
            globals: vec![Cell::new(0); module.globals.len()].into(),
            global_refs: (0..module.globals.len()).filter(|&at| module.globals[at].is_ref()).collect(),
            args,
            output,
            stop: Cell::new(None),
            states: RefCell::default(),
        };
        assert!(module.has_sound_constants(), "a constant does not fit its type");
        for constant in &module.constants {
            // SAFETY: the constants are sound, and are made in order.
            let object = unsafe { constants::make(&context.heap, constant, &context.constants)? };
            context.constants.push(object);
        }
        Ok(context)
    }

    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    pub fn args(&self) -> &[String] {
        &self.args
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn constant(&self, constant: ConstantId) -> Ref {
        self.constants[constant.index()]
    }

    /// The address of a global, which stays the same when the context moves. A reference in it owns a count.
    pub fn global(&self, global: GlobalId) -> *mut u64 {
        self.globals[global.index()].as_ptr()
    }

    /// A plugin's own state, one value for each type, made on first use.
    pub fn state<T: Any + Default>(&self) -> Rc<T> {
        let known = self.states.borrow().iter().find_map(|state| Rc::clone(state).downcast().ok());
        known.unwrap_or_else(|| {
            let state = Rc::new(T::default());
            self.states.borrow_mut().push(state.clone());
            state
        })
    }

    /// Makes every plugin start afresh.
    pub fn forget_states(&mut self) {
        self.states.get_mut().clear();
    }

    /// Records why the program stops, for the engine to take.
    #[cold]
    pub fn stop(&self, reason: Stop) -> Status {
        self.stop.set(Some(reason));
        Status::Stopped
    }

    pub fn take_stop(&self) -> Option<Stop> {
        self.stop.take()
    }

    /// Releases the globals, frees the doomed without their destructors, and counts the objects that
    /// are left, constants aside.
    pub fn count_leaks(&mut self) -> usize {
        self.release_roots();
        self.heap.live_objects() - self.constants.len()
    }

    fn release_roots(&mut self) {
        for &at in self.global_refs.iter().rev() {
            // SAFETY: the global owned a count, and no running code borrows it while the context is exclusive.
            unsafe { self.heap.release(Ref::from_bits(self.globals[at].take())) };
        }
        self.heap.discard_doomed();
    }
}

/// Takes time in proportion to what the globals hold, which a process that is about to exit can skip.
impl Drop for Context {
    fn drop(&mut self) {
        self.release_roots();
        // SAFETY: no code runs any more, and the globals are empty.
        unsafe { constants::free(&self.heap, &self.constants) };
    }
}
