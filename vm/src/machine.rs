//! What handlers reach through their machine pointer: the context, the stack and the translated code.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

use zyn_bytecode::{Extent, FunctionId, SelectorId, TypeId, VerifiedModule};
use zyn_runtime::{Context, NativeFn, OutOfMemory, Output, Stop, Terms, Trace};

use crate::code::{self, Code};
use crate::dispatch::{self, State, address};
use crate::stack::{Needs, Stack};
use crate::translate;
use crate::unwind::{Position, unwind};
use crate::worker::VmBlueprint;

/// Of code, with zero for what has not been translated.
type Addresses = Box<[Cell<u64>]>;

#[repr(C)]
pub struct Machine<'m> {
    pub context: Context,
    pub stack: Stack,
    pub module: &'m VerifiedModule,
    pub natives: Vec<NativeFn>,
    /// If there is one, each call and each turn of a loop looks at it.
    pub interrupt: Option<Arc<AtomicBool>>,
    /// If there is one, it is kept at the site that is running.
    pub site: Option<Arc<AtomicU32>>,
    /// By function.
    entries: Addresses,
    /// By the address of its first cell.
    code: RefCell<BTreeMap<u64, Code>>,
    method_tables: Box<[OnceCell<Addresses>]>,
    /// What the outermost function returned.
    pub result: Cell<u64>,
    pub stopped: Cell<Option<(Stop, Position)>>,
}

impl<'m> Machine<'m> {
    /// # Safety
    /// `natives` has a function for each import, which keeps to that import's signature.
    pub unsafe fn new(
        module: &'m VerifiedModule,
        natives: Box<[NativeFn]>,
        args: Vec<String>,
        output: Output,
    ) -> Result<Machine<'m>, OutOfMemory> {
        let (context, stack) = (
            Context::new(module, args, output)?,
            Stack::new(Needs::default().with(module, Extent::default()))?,
        );
        // SAFETY: the caller vouches for the natives, and the other two were just made for this module.
        Ok(unsafe { Machine::resume(module, natives.into(), context, stack, None) })
    }

    /// # Safety
    /// As for `new`, and the context and the stack are for this module.
    pub unsafe fn resume(
        module: &'m VerifiedModule,
        natives: Vec<NativeFn>,
        context: Context,
        stack: Stack,
        interrupt: Option<Arc<AtomicBool>>,
    ) -> Machine<'m> {
        Machine {
            context,
            stack,
            interrupt,
            site: None,
            module,
            natives,
            entries: vec![Cell::new(0); module.functions.len()].into(),
            code: RefCell::default(),
            method_tables: vec![OnceCell::new(); module.selectors.len()].into(),
            result: Cell::new(0),
            stopped: Cell::new(None),
        }
    }

    /// Runs a function without parameters, and gives the bits of its first result. If it is stopped,
    /// every frame is unwound.
    pub fn run(&mut self, function: FunctionId) -> Result<i64, (Stop, Trace)> {
        assert!(self.module.functions[function.index()].signature.params.is_empty());
        // SAFETY: the function takes nothing, and the stack is not in use.
        unsafe { self.enter(&mut translate::launcher(self, function), || ()) }
    }

    /// Must come before anything is translated.
    pub fn confine(&mut self, terms: Terms) {
        assert!(self.code.get_mut().is_empty(), "the program has run already");
        self.stack.shorten(terms.stack_bytes());
        self.context.confine(terms);
    }

    /// Calls `discard` if the function has returned, but a task that it left behind then fails.
    ///
    /// # Safety
    /// The launcher is this machine's, its arguments are in place, and the stack is not in use otherwise.
    #[inline]
    pub unsafe fn enter(&self, launcher: &mut Code, discard: impl FnOnce()) -> Result<i64, (Stop, Trace)> {
        let state = State {
            ip: launcher.cells.as_mut_ptr(),
            fp: self.stack.bottom(),
            machine: (&raw const *self).cast(),
            acc: 0,
            place: std::ptr::null_mut(),
            float_acc: 0.0,
        };
        let origin = || VmBlueprint::of(self);
        // SAFETY: the function is verified, the origin outlasts the run, and the caller vouches for the rest.
        unsafe {
            self.context.allow_tasks(&origin);
            dispatch::run(state);
        }
        match self.stopped.take() {
            None => self
                .context
                .finish_tasks(Ok(()))
                .inspect_err(|_| discard())
                .map(|()| self.result.get() as i64),
            Some((stop, position)) => {
                // SAFETY: the run has just stopped there.
                let (stop, trace) = (self.context.name_limit(stop), unsafe { unwind(self, position) });
                self.context.finish_tasks(Err((stop, trace))).map(|()| 0)
            }
        }
    }

    /// The address of a function's code, which is translated if this is its first use.
    #[inline(never)]
    pub fn code_of(&self, function: FunctionId) -> u64 {
        let entry = &self.entries[function.index()];
        if entry.get() == 0 {
            self.install(translate::translate(self, function));
        }
        entry.get()
    }

    pub fn install(&self, mut code: Code) {
        let start = address(code.cells.as_mut_ptr());
        self.entries[code.function.index()].set(start);
        self.code.borrow_mut().insert(start, code);
    }

    #[inline(never)]
    pub fn method_of(&self, ty: TypeId, selector: SelectorId) -> Option<u64> {
        let method = self.module.types[ty.index()].methods.iter().find(|method| method.0 == selector)?;
        Some(self.code_of(method.1))
    }

    /// The address of a table with a word for each type, in which calls keep what `method_of` found.
    pub fn method_table(&self, selector: SelectorId) -> u64 {
        let new = || vec![Cell::new(0); self.module.types.len()].into();
        address(self.method_tables[selector.index()].get_or_init(new).as_ptr())
    }

    /// The function and the instruction that a cell was translated from.
    pub fn origin(&self, ip: *const code::Cell) -> (FunctionId, u32) {
        let all = self.code.borrow();
        let (start, code) = all.range(..=address(ip)).next_back().expect("the cell is in a function");
        (code.function, code.origins[(address(ip) - start) as usize / size_of::<code::Cell>()])
    }
}
