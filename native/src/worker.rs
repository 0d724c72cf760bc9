//! Engines for tasks. They all run the same machine code, each with a table and a stack of its own.

use std::sync::Arc;

use zyn_bytecode::{FunctionId, Module};
use zyn_runtime::{Blueprint, Engine, NativeFn, OutOfMemory, Output, Ref, Stop, Terms, Trace, Worker};

use crate::{Native, Program};

pub struct NativeBlueprint {
    pub program: Program,
    pub natives: Vec<NativeFn>,
}

struct NativeWorker {
    native: Native<'static>,
    /// Owns what `native` borrows, and is dropped after it.
    _blueprint: Arc<NativeBlueprint>,
}

// SAFETY: each worker is a new engine for this program.
unsafe impl Blueprint for NativeBlueprint {
    fn module(&self) -> &Module {
        self.program.module()
    }

    fn worker(
        self: Arc<Self>,
        args: Vec<String>,
        output: Output,
        terms: Terms,
    ) -> Result<Box<dyn Worker>, OutOfMemory> {
        // SAFETY: the worker keeps the program alive.
        let program = unsafe { &*std::ptr::from_ref(&self.program) };
        let mut native = Native::with_imports(program, &self.natives, args, output).ok_or(OutOfMemory)?;
        native.confine(terms);
        Ok(Box::new(NativeWorker { native, _blueprint: self }))
    }
}

// SAFETY: `call_method` gives the function's first result.
unsafe impl Worker for NativeWorker {
    fn engine(&mut self) -> &mut dyn Engine {
        &mut self.native
    }

    unsafe fn call_method(&mut self, function: FunctionId, receiver: Ref) -> Result<i64, (Stop, Trace)> {
        // SAFETY: the receiver is the function's only argument.
        unsafe { self.native.enter(function, receiver.bits()) }
    }
}
