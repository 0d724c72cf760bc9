//! One run of a program: its context, its table and its stack.

use std::ptr;
use std::sync::Arc;

use memmap2::MmapMut;
use zyn_bytecode::{ConstantId, FunctionId, GlobalId, ImportId, Instr, Module, Reg};
use zyn_plugin::{LoadError, Registry};
use zyn_runtime::{
    Blueprint, Context, Engine, Failure, Halt, NativeFn, OutOfMemory, Output, Ref, Sequence, Stage, Stop,
    Terms, Trace, Unwinder, map_stack,
};

use crate::abi::{Helper, Table, Word};
use crate::worker::NativeBlueprint;
use crate::{Program, StopPoint, helpers, processor};

/// The runtime and the imports run on the program's stack, and get as much as a main thread has.
const HOST_BYTES: usize = 8 << 20;
const GUARD_BYTES: usize = 64 << 10;

static EMPTY_SEQUENCE: [u64; size_of::<Sequence>() / 8] = [0; _];

/// A program that is ready to run. Dropping it frees all that the program still holds.
pub struct Native<'p> {
    program: &'p Program,
    context: Context,
    natives: Vec<NativeFn>,
    table: Vec<u64>,
    stack: MmapMut,
}

/// What every function pushes first.
#[repr(C)]
pub(crate) struct Link {
    caller: *const Link,
    return_address: usize,
}

impl<'p> Native<'p> {
    /// `args` are the program's arguments, without its own name.
    pub fn new(
        program: &'p Program,
        registry: &Registry,
        args: Vec<String>,
        output: Output,
    ) -> Result<Native<'p>, LoadError> {
        let natives = registry.link(program.module()).map_err(LoadError::Link)?;
        Native::with_imports(program, &natives, args, output).ok_or(LoadError::OutOfMemory)
    }

    pub(crate) fn with_imports(
        program: &'p Program,
        natives: &[NativeFn],
        args: Vec<String>,
        output: Output,
    ) -> Option<Native<'p>> {
        let module = program.module();
        let layout = Table::new(module)?;
        let context = Context::new(module, args, output).ok()?;
        let (stack, limit) = new_stack(program)?;
        let mut native =
            Native { program, context, natives: natives.to_vec(), table: vec![0; layout.words()], stack };

        native.set(Word::StackLimit.offset(), limit);
        native.set(Word::EmptySequence.offset(), EMPTY_SEQUENCE.as_ptr());
        native.set(Word::Leave.offset(), processor::leave as *const u8);
        if !module.globals.is_empty() {
            native.set(Word::Globals.offset(), native.context.global(GlobalId(0)));
        }
        for helper in Helper::ALL {
            native.set(helper.offset(), helpers::function(helper) as *const u8);
        }
        for (id, (import, &function)) in (0..).map(ImportId).zip(module.imports.iter().zip(natives)) {
            native.set(layout.import(id), function as *const u8);
            native.set(layout.import(id) + 8, import);
        }
        for id in (0..module.constants.len() as u32).map(ConstantId) {
            native.set(layout.constant(id), native.context.constant(id).header());
        }
        for (at, ty) in (0..).zip(&module.types) {
            for &(selector, function) in &ty.methods {
                native.set(layout.methods(selector) + at * 8, native.code_of(function));
            }
        }
        Some(native)
    }

    /// Imposes terms on a program that has not run yet. Only metered code burns fuel or can be interrupted.
    pub fn confine(&mut self, terms: Terms) {
        let top = self.stack.as_ptr_range().end.addr();
        let limit = &mut self.table[Word::StackLimit as usize];
        *limit = (*limit).max(top.saturating_sub(terms.stack_bytes()) as u64);
        self.context.confine(terms);
    }

    /// # Safety
    /// The function takes nothing, or only this argument.
    pub(crate) unsafe fn enter(&mut self, function: FunctionId, argument: u64) -> Result<i64, (Stop, Trace)> {
        // The context may have moved since the last call.
        self.set(Word::Context.offset(), &raw const self.context);
        self.set(Word::Engine.offset(), &raw const *self);
        self.set(Word::FreeLists.offset(), self.context.heap().free_lists());
        self.set(Word::FailedFrame.offset(), ptr::null::<Link>());
        self.table[Word::Tank as usize] = self.context.tank().get() as u64;
        let top = self.stack.as_mut_ptr().wrapping_add(self.stack.len() & !15);
        let (table, program, natives) = (self.table.as_mut_ptr(), self.program, &self.natives);
        let origin = || {
            Arc::new(NativeBlueprint { program: program.clone(), natives: natives.clone() })
                as Arc<dyn Blueprint>
        };
        // SAFETY: the table is filled as the code expects, the stack is idle, and the origin outlasts the run.
        let status = unsafe {
            self.context.allow_tasks(&origin);
            processor::enter(table, self.code_of(function), top, argument)
        };
        self.context.tank().set(self.get(Word::Tank) as i64);
        let outcome = match self.get(Word::FailedFrame) {
            0 => Ok(()),
            // SAFETY: `leave` has just recorded this frame.
            frame => Err(unsafe { self.unwind(ptr::with_exposed_provenance(frame as usize)) }),
        };
        self.context.finish_tasks(outcome).map(|()| status)
    }

    fn set<T>(&mut self, offset: i32, address: *const T) {
        self.table[offset as usize / 8] = address.expose_provenance() as u64;
    }

    fn get(&self, word: Word) -> u64 {
        self.table[word as usize]
    }

    fn code_of(&self, function: FunctionId) -> *const u8 {
        self.program.code.wrapping_add(self.program.description.functions[function.index()].start as usize)
    }

    fn point_at(&self, return_address: usize) -> StopPoint {
        let points = &self.program.description.points;
        let offset = (return_address - self.program.address()) as u32;
        points[points.binary_search_by_key(&offset, |point| point.return_address).expect("a stop point")]
    }

    /// Says where a frame stopped, and where its roots lie.
    fn describe(&self, return_address: usize) -> (Halt, impl Fn(Reg) -> isize) {
        let StopPoint { function, instruction, failure, .. } = self.point_at(return_address);
        let stage = match failure {
            Failure::StackOverflow => Stage::Entering,
            Failure::Native => Stage::Calling,
            _ => Stage::Failing,
        };
        (Halt { function, instruction, stage }, self.root_offsets(function))
    }

    fn root_offsets(&self, function: FunctionId) -> impl Fn(Reg) -> isize {
        let roots = &self.program.description.functions[function.index()].roots;
        |reg| -(roots[roots.binary_search_by_key(&reg, |root| root.0).expect("a root")].1 as isize)
    }

    /// # Safety
    /// The code in this frame is waiting in [`Helper::NewListed`].
    pub(crate) unsafe fn new_listed(&self, frame: *const Link) -> Result<Ref, OutOfMemory> {
        let (module, place) = (self.program.module(), self.get(Word::Allocation));
        let (function, instruction) = (FunctionId((place >> 32) as u32), place as u32);
        let Instr::New { ty, .. } = module.functions[function.index()].code[instruction as usize] else {
            unreachable!("only `New` calls this")
        };
        let describe =
            || (Halt { function, instruction, stage: Stage::Failing }, self.root_offsets(function));
        // SAFETY: the frames are as they would be if the instruction had failed.
        unsafe {
            self.context.new_object(ty, &|visit| {
                let mut reader = Unwinder::reading(module, visit);
                reader.unwind(frame.cast(), 0, describe);
                self.walk(frame, &mut reader);
                reader.frames()
            })
        }
    }

    /// # Safety
    /// The frame is that of running or just stopped code.
    unsafe fn walk(&self, mut link: *const Link, unwinder: &mut Unwinder<usize>) {
        // SAFETY: every function keeps a frame pointer, each call in progress is a stop point, and the
        // code stored its roots before it made that call.
        unsafe {
            while let Link { caller, return_address } = *link
                && !caller.is_null()
            {
                unwinder.unwind(caller.cast(), return_address, || self.describe(return_address));
                link = caller;
            }
        }
    }

    /// # Safety
    /// The code has just left with this frame.
    unsafe fn unwind(&self, link: *const Link) -> (Stop, Trace) {
        let (value, object) = (self.get(Word::FailedValue), Ref::from_bits(self.get(Word::FailedObject)));
        let mut unwinder = Unwinder::new(self.program.module(), self.context.heap());
        // SAFETY: the frame has a link. The failure is explained while its operands live.
        unsafe {
            let stop = self.point_at((*link).return_address).failure.explain(&self.context, value, object);
            self.walk(link, &mut unwinder);
            (self.context.name_limit(stop), unwinder.finish())
        }
    }
}

/// Gives the limit too. Below it there is room for a frame that has just failed its check, or for one that
/// passed and then a leaf, which makes no check.
fn new_stack(program: &Program) -> Option<(MmapMut, *const u8)> {
    let frames = || program.description.functions.iter().map(|function| function.frame_bytes as usize);
    let called = frames().enumerate().filter(|&(at, _)| at != program.module().entry.index());
    let largest_called = called.map(|(_, bytes)| bytes).max().unwrap_or(0);
    let margin = (GUARD_BYTES + HOST_BYTES + frames().max().unwrap_or(0)).next_multiple_of(GUARD_BYTES);
    let mut stack = map_stack(largest_called, margin).ok()?;
    let limit = stack.as_ptr().wrapping_add(margin);
    // SAFETY: these pages are only ever reached by an import that has run out of stack.
    unsafe { processor::forbid(&mut stack[..GUARD_BYTES]) }.then_some((stack, limit))
}

impl Engine for Native<'_> {
    fn module(&self) -> &Module {
        self.program.module()
    }

    fn context(&mut self) -> &mut Context {
        &mut self.context
    }

    fn call(&mut self, function: FunctionId) -> Result<i64, (Stop, Trace)> {
        assert!(function == self.module().entry || Some(function) == self.module().cleanup);
        // SAFETY: those two take nothing.
        unsafe { self.enter(function, 0) }
    }
}
