//! Handles to a script's functions. Their types are checked when they are made.

use std::marker::PhantomData;

use zyn_bytecode::{Exported, FunctionId, Passing, Slot, printable};
use zyn_runtime::{Ref, Stop, Trace};
use zyn_vm::{Launcher, Vm};

use crate::shape::Prototype;
use crate::slots::{Reader, Writer, release};
use crate::{Arguments, Error, Instance, Value};

/// A function of one [`Instance`], which takes the tuple `P` and gives an `R`.
pub struct Function<P, R> {
    instance: u64,
    position: usize,
    types: PhantomData<fn(P) -> R>,
}

impl<P, R> Clone for Function<P, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, R> Copy for Function<P, R> {}

impl<P: Arguments, R: Value> Function<P, R> {
    /// Runs the top-level code first, if it has not run. Each call has the whole of the fuel.
    #[inline]
    pub fn call(&self, instance: &mut Instance, arguments: P::Lent<'_>) -> Result<R, Error> {
        if self.instance != instance.identity {
            return Err(Error::Function("the function belongs to another instance".to_owned()));
        }
        instance.prepare()?;
        let (vm, callees) = instance.parts();
        // SAFETY: `Instance::function` has checked these types against that callee.
        let outcome = unsafe { callees[self.position].call::<P, R>(vm, arguments) };
        instance.conclude(outcome)
    }
}

impl Instance {
    /// A `pub def` of the script's main file.
    pub fn function<P: Arguments, R: Value>(&mut self, name: &str) -> Result<Function<P, R>, Error> {
        let (module, prototype) =
            (self.module.clone(), Prototype { params: P::shapes(), result: R::shape() });
        let Some(Exported { ty, function, .. }) = module.exports.iter().find(|export| export.name == name)
        else {
            return Err(Error::Function(format!(
                "the script exports no function `{name}`: it must be a `pub def` of the main file, without type \
                 parameters or `mut`, whose types can cross to Rust"
            )));
        };
        let signature = &module.functions[function.index()].signature;
        if *ty != prototype.to_string() || !prototype.fits(&module, signature) {
            return Err(Error::Function(format!("`{name}` is `{}`, not `{prototype}`", printable(ty))));
        }
        Ok(Function { instance: self.identity, position: self.callee(*function)?, types: PhantomData })
    }
}

/// What the calls of one function in one machine need.
pub(crate) struct Callee {
    pub function: FunctionId,
    launcher: Launcher,
    params: Box<[Slot]>,
    results: Box<[Slot]>,
    /// The references that the function only borrows, each with its position. It may overwrite their slots.
    lent: Box<[(usize, Ref)]>,
}

impl Callee {
    pub fn new(vm: &Vm, function: FunctionId) -> Result<Callee, Error> {
        let signature = &zyn_runtime::Engine::module(vm).functions[function.index()].signature;
        let params = signature.params.iter().enumerate();
        let lent = params.filter(|(_, param)| param.slot.is_ref() && param.passing != Passing::Owned);
        Ok(Callee {
            function,
            launcher: vm
                .launcher(function)
                .ok_or(Error::Load("a function has too many results".to_owned()))?,
            params: signature.params.iter().map(|param| param.slot).collect(),
            results: signature.results.clone().into(),
            lent: lent.map(|(position, _)| (position, Ref::NULL)).collect(),
        })
    }

    /// # Safety
    /// It was made for this machine, and the types fit the function.
    #[inline]
    pub unsafe fn call<P: Arguments, R: Value>(
        &mut self,
        vm: &Vm,
        arguments: P::Lent<'_>,
    ) -> Result<R, (Stop, Trace)> {
        let (context, slots) = (vm.shared_context(), self.launcher.arguments());
        let (heap, untraced) = (context.heap(), |stop| (stop, Trace::default()));
        // SAFETY: the slots fit the shapes. The host owns the arguments that are lent, and the results.
        unsafe {
            Writer::fill(heap, slots, &self.params, |to| P::write(arguments, to)).map_err(untraced)?;
            if P::HAS_REFERENCES {
                self.lent.iter_mut().for_each(|(at, object)| *object = Ref::from_bits(*slots.add(*at)));
            }
            let results = vm.launch(&mut self.launcher);
            if P::HAS_REFERENCES {
                self.lent.iter().for_each(|&(_, object)| heap.release(object));
            }
            let results = results?;
            let value = R::read(&mut Reader::new(heap, results, context.terms().max_memory));
            if R::HAS_REFERENCES {
                release(heap, results, &self.results);
            }
            value.map_err(untraced)
        }
    }
}
