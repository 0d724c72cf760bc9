//! All the state of one running program, apart from the engine's stack.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use zyn_bytecode::{ConstantId, GlobalId, Module};

use crate::limits::Confinement;
use crate::tasks::Tasks;
use crate::{Header, Heap, OutOfMemory, Output, Ref, Roles, Status, Stop, constants};

#[repr(C)]
pub struct Context {
    heap: Heap,
    constants: Vec<Ref>,
    globals: Vec<Cell<u64>>,
    /// The globals that hold references.
    global_refs: Vec<usize>,
    pub(crate) confinement: Confinement,
    pub(crate) tasks: Tasks,
    args: Vec<String>,
    pub(crate) output: Output,
    stop: Cell<Option<Stop>>,
    states: RefCell<Vec<Rc<dyn Any>>>,
}

pub struct SavedGlobals {
    home: *const Cell<u64>,
    first: usize,
    words: Vec<u64>,
}

impl Context {
    /// `args` are the program's arguments, without its own name.
    pub fn new(module: &Module, args: Vec<String>, output: Output) -> Result<Context, OutOfMemory> {
        Context::with_roles(module, Roles::of(module), args, output)
    }

    /// A context for a module that will be added to. It always counts.
    pub fn growing(module: &Module, output: Output) -> Result<Context, OutOfMemory> {
        let mut roles = Roles::default();
        roles.extend_open(&module.types);
        Context::with_roles(module, roles, Vec::new(), output)
    }

    fn with_roles(
        module: &Module,
        roles: Roles,
        args: Vec<String>,
        output: Output,
    ) -> Result<Context, OutOfMemory> {
        let mut context = Context {
            heap: Heap::with_roles(&module.types, roles),
            constants: Vec::new(),
            globals: Vec::new(),
            global_refs: Vec::new(),
            confinement: Confinement::default(),
            tasks: Tasks::default(),
            args,
            output,
            stop: Cell::new(None),
            states: RefCell::default(),
        };
        context.extend(module).map(|()| context)
    }

    /// Catches up with a module that has been added to. The globals may move.
    pub fn extend(&mut self, module: &Module) -> Result<(), OutOfMemory> {
        if module.types.len() > Header::TYPE as usize {
            return Err(OutOfMemory);
        }
        if self.heap.type_count() < module.types.len() {
            assert!(!self.heap.roles.has_traced(), "a module that is traced cannot grow");
            self.heap.roles.extend_open(&module.types);
            self.heap.add_types(&module.types);
        }
        self.global_refs
            .extend((self.globals.len()..module.globals.len()).filter(|&at| module.globals[at].is_ref()));
        self.globals.resize(module.globals.len().max(self.globals.len()), Cell::new(0));
        assert!(module.has_sound_constants(self.constants.len()), "a constant does not fit its type");
        for constant in &module.constants[self.constants.len()..] {
            // SAFETY: the constants are sound, and are made in order.
            let object = unsafe { constants::make(&self.heap, constant, &self.constants)? };
            self.constants.push(object);
        }
        Ok(())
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

    pub fn replace_output(&mut self, mut output: Output) -> Output {
        output.limit = self.output.limit;
        std::mem::replace(&mut self.output, output)
    }

    /// Copies some globals. What they hold leaks unless the copy is given to [`restore_if`](Self::restore_if).
    pub fn save(&mut self, globals: Range<GlobalId>) -> SavedGlobals {
        let (first, words) =
            (globals.start.index(), &self.globals[globals.start.index()..globals.end.index()]);
        let saved =
            SavedGlobals { home: self.globals.as_ptr(), first, words: words.iter().map(Cell::get).collect() };
        // SAFETY: a global holds null or a live object.
        self.references_in(&saved).for_each(|object| unsafe { object.retain() });
        saved
    }

    /// Puts the copy back if the first of those globals now passes the test, and otherwise drops it.
    pub fn restore_if(&mut self, mut saved: SavedGlobals, is_damaged: impl FnOnce(u64) -> bool) {
        assert!(saved.home == self.globals.as_ptr(), "the copy is of other globals");
        let globals = &self.globals[saved.first..][..saved.words.len()];
        if globals.first().is_some_and(|flag| is_damaged(flag.get())) {
            globals.iter().zip(&mut saved.words).for_each(|(global, word)| *word = global.replace(*word));
        }
        // SAFETY: the copy owns a count of each, and no code runs while the context is exclusive.
        self.references_in(&saved).for_each(|object| unsafe { self.heap.release(object) });
    }

    fn references_in(&self, saved: &SavedGlobals) -> impl Iterator<Item = Ref> {
        let words = (saved.first..).zip(&saved.words);
        words
            .filter(|(at, _)| self.global_refs.binary_search(at).is_ok())
            .map(|(_, &word)| Ref::from_bits(word))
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
        self.heap.live_objects() - self.constants.len() + self.tasks.leaks()
    }

    fn release_roots(&mut self) {
        self.settle_loans();
        self.tasks.release(&self.heap);
        for &at in self.global_refs.iter().rev() {
            // SAFETY: the global owned a count, and no running code borrows it while the context is exclusive.
            unsafe { self.heap.release(Ref::from_bits(self.globals[at].take())) };
        }
        loop {
            self.heap.discard_doomed();
            self.collect_all();
            if !self.heap.has_doomed() {
                break;
            }
        }
    }

    /// Bytecode can store into a constant, but once that is old the barrier covers it. Returns their number.
    pub(crate) fn visit_roots(&self, with_constants: bool, visit: &mut dyn FnMut(Ref)) -> usize {
        self.global_refs.iter().for_each(|&at| visit(Ref::from_bits(self.globals[at].get())));
        self.tasks.visit_roots(visit);
        self.constants.iter().filter(|_| with_constants).copied().for_each(visit);
        self.global_refs.len()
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
