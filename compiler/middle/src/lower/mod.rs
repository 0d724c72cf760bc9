//! From the typed tree to the intermediate form, starting at the top-level code and making each
//! function, object type and method only when something needs it.

mod assign;
mod builder;
mod call;
mod closure;
mod compare;
mod constant;
mod control;
mod dispatch;
mod entry;
mod exports;
mod expr;
mod generator;
mod hash;
mod intrinsic;
mod lasting;
mod layout;
mod loans;
mod loops;
mod moves;
mod operators;
mod parts;
mod pattern;
mod place;
mod placement;
mod rows;
mod scope;
mod show;
mod suspend;
mod variants;

use std::hash::Hash;
use std::rc::Rc;

use hashbrown::HashMap;
use zyn_bytecode::{Constant, ConstantId, FunctionId, Import, ImportId, Signature};
use zyn_source::{Diagnostic, Span, limits};
use zyn_types::tree::ExprId;
use zyn_types::{Input, Instance, Program, Ty, TyKind};

use crate::ir::{Function, Origin, Unit};
use crate::{Entry, Options, Purpose};
use builder::Builder;
pub use entry::FINISHED;
pub use lasting::Lasting;

/// Why lowering gave no value.
enum Stop {
    /// Control does not get here.
    Diverged,
    Refused(Box<Diagnostic>),
}

type Lowered<T> = Result<T, Stop>;

/// `None` if control does not get past the code that gave `result`.
fn unless_diverged<T>(result: Lowered<T>) -> Lowered<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

/// A function that is made once, however often it is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Wanted {
    Instance(Instance),
    Equals(Ty),
    Compare(Ty),
    Hash(Ty),
    Show(Ty),
    Walk(rows::Walk),
    Adapter(dispatch::Method, Ty),
    Thunk(Instance, ExprId),
    SetGlobals(Input),
    RunDestructors,
    Cleanup,
}

enum Job {
    Entry,
    Test(zyn_types::FunctionId),
    Export(exports::Export),
    Recover,
    Wanted(Wanted),
    Closure(closure::Closure),
}

struct Lowering<'p> {
    program: &'p mut dyn Program,
    unit: Unit,
    /// Whether calls that need not be evaluated while compiling are tried.
    folds: bool,
    /// The latest place in the user's own code, which is blamed when a limit is passed.
    blame: Span,
    jobs: Vec<(FunctionId, Job, Span)>,
    functions: HashMap<Wanted, FunctionId>,
    instance_counts: HashMap<zyn_types::FunctionId, usize>,
    library: HashMap<&'static str, zyn_types::FunctionId>,
    imports: HashMap<(Rc<str>, Signature), ImportId>,
    constants: HashMap<Constant, ConstantId>,
    layouts: layout::Layouts,
    dispatch: dispatch::Tables,
    globals: entry::Globals,
    /// See [`Entry`].
    retired: Vec<zyn_types::GlobalId>,
    has_replaced_impl: bool,
}

pub fn lower(program: &mut dyn Program, options: Options) -> Result<Unit, Box<Diagnostic>> {
    let mut lowering = Lowering::new(program, options.optimize, Lasting::default());
    (lowering.unit.purpose, lowering.unit.memory) = (options.purpose, options.memory);
    refusal(lowering.run()).map(|()| lowering.unit)
}

/// The unit has taken the tables from `lasting`, and must be handed back to it even if this failed.
pub fn lower_entry(
    program: &mut dyn Program,
    lasting: &mut Lasting,
    entry: Entry,
) -> (Unit, Result<(), Box<Diagnostic>>) {
    // A fold would be made again for each entry, on a copy of all the types so far.
    let mut lowering = Lowering::new(program, false, std::mem::take(lasting));
    (lowering.unit.is_open, lowering.retired) = (true, entry.retired.to_vec());
    lowering.has_replaced_impl = entry.has_replaced_impl;
    let outcome = refusal(lowering.refresh_layouts().and_then(|()| lowering.run()));
    (lasting.layouts, lasting.dispatch, lasting.globals) =
        (lowering.layouts, lowering.dispatch, lowering.globals);
    (lowering.unit, outcome)
}

fn refusal(outcome: Lowered<()>) -> Result<(), Box<Diagnostic>> {
    match outcome {
        Err(Stop::Refused(diagnostic)) => Err(diagnostic),
        Ok(()) | Err(Stop::Diverged) => Ok(()),
    }
}

impl<'p> Lowering<'p> {
    fn new(program: &'p mut dyn Program, folds: bool, lasting: Lasting) -> Lowering<'p> {
        let Lasting { types, selectors, slots, layouts, dispatch, mut globals } = lasting;
        globals.catch_up(program);
        Lowering {
            program,
            unit: Unit {
                origins: vec![Origin::Generated],
                types,
                selectors,
                globals: slots,
                ..Unit::default()
            },
            folds,
            blame: Span::default(),
            jobs: Vec::new(),
            functions: HashMap::new(),
            instance_counts: HashMap::new(),
            library: HashMap::new(),
            imports: HashMap::new(),
            constants: HashMap::new(),
            layouts,
            dispatch,
            globals,
            retired: Vec::new(),
            has_replaced_impl: false,
        }
    }
}

impl Lowering<'_> {
    fn run(&mut self) -> Lowered<()> {
        self.unit.placement.declared = self.program.placement().clone();
        self.schedule(Job::Entry);
        if self.program.has_destructors() || self.program.has_weak() {
            self.unit.cleanup = Some(self.want(Wanted::Cleanup));
        }
        if self.unit.purpose == Purpose::Test {
            self.unit.roots =
                self.program.tests().into_iter().map(|test| self.schedule(Job::Test(test))).collect();
        }
        if self.unit.purpose == Purpose::Embed {
            self.schedule_exports();
        }
        if self.has_replaced_impl {
            self.remake_methods();
        }
        // Latest first: endless instantiation then meets the depth limit before it spreads.
        while let Some((id, job, blame)) = self.jobs.pop() {
            self.blame = blame;
            self.unit.functions[id.index()] = self.build(job)?;
            self.complete_object_types()?;
        }
        Ok(())
    }

    fn build(&mut self, job: Job) -> Lowered<Function> {
        let mut builder = Builder::new(self);
        unless_diverged(match job {
            Job::Entry => builder.define_entry(),
            Job::Test(test) => builder.define_test(test),
            Job::Export(export) => builder.define_export(export),
            Job::Recover => builder.define_recover(),
            Job::Closure(closure) => builder.define_closure(closure),
            Job::Wanted(Wanted::Instance(instance)) => builder.define_instance(&instance),
            Job::Wanted(Wanted::Equals(ty)) => builder.define_equals(ty),
            Job::Wanted(Wanted::Compare(ty)) => builder.define_compare(ty),
            Job::Wanted(Wanted::Hash(ty)) => builder.define_hash(ty),
            Job::Wanted(Wanted::Show(ty)) => builder.define_show(ty),
            Job::Wanted(Wanted::Walk(walk)) => builder.define_walk(walk),
            Job::Wanted(Wanted::Adapter(method, ty)) => builder.define_adapter(method, ty),
            Job::Wanted(Wanted::Thunk(instance, value)) => builder.define_thunk(&instance, value),
            Job::Wanted(Wanted::SetGlobals(input)) => builder.define_set_globals(input),
            Job::Wanted(Wanted::RunDestructors) => builder.define_run_destructors(),
            Job::Wanted(Wanted::Cleanup) => builder.define_cleanup(),
        })?;
        Ok(builder.function)
    }

    fn add_function(&mut self, function: Function) -> FunctionId {
        self.unit.functions.push(function);
        FunctionId(self.unit.functions.len() as u32 - 1)
    }

    fn schedule(&mut self, job: Job) -> FunctionId {
        let id = self.add_function(Function::default());
        self.jobs.push((id, job, self.blame));
        id
    }

    fn want(&mut self, wanted: Wanted) -> FunctionId {
        if let Some(&id) = self.functions.get(&wanted) {
            return id;
        }
        let id = self.schedule(Job::Wanted(wanted.clone()));
        self.functions.insert(wanted, id);
        id
    }

    fn instance(&mut self, instance: &Instance) -> Lowered<FunctionId> {
        let wanted = Wanted::Instance(instance.clone());
        if !self.functions.contains_key(&wanted) {
            let count = count_one(&mut self.instance_counts, instance.function);
            let name = self.program.function(instance.function).name.clone();
            self.check_growth(&name, &instance.arguments, count)?;
        }
        Ok(self.want(wanted))
    }

    /// Refuses a generic whose instances keep calling for larger ones.
    fn check_growth(&mut self, name: &str, arguments: &[Ty], instances: usize) -> Lowered<()> {
        let types = self.program.types();
        let label = if arguments.iter().any(|&ty| types.depth(ty) > limits::TYPE_DEPTH) {
            format!("this needs a type nested more than {} deep", limits::TYPE_DEPTH)
        } else if instances > limits::INSTANCES {
            format!("this needs more than {} instances of it", limits::INSTANCES)
        } else {
            return Ok(());
        };
        let error =
            Diagnostic::error(format!("generic `{name}` is instantiated without end"), self.blame, label);
        let hint = "each instance is compiled on its own, so a generic cannot use itself with a larger type";
        Err(Stop::Refused(Box::new(error.hint(hint))))
    }

    /// For what the checker or the library should have ruled out.
    fn internal_error<T>(&self, what: impl Into<String>) -> Lowered<T> {
        let error = Diagnostic::error("internal compiler error", self.blame, what);
        Err(Stop::Refused(Box::new(error.hint("this is a fault in Zyn; please report it"))))
    }

    fn import(&mut self, symbol: Rc<str>, signature: Signature, is_pure: bool) -> ImportId {
        *self.imports.entry((symbol, signature)).or_insert_with_key(|(symbol, signature)| {
            self.unit.imports.push(Import { symbol: symbol.to_string(), signature: signature.clone() });
            let id = ImportId(self.unit.imports.len() as u32 - 1);
            self.unit.impure_imports.extend((!is_pure).then_some(id));
            id
        })
    }

    fn constant(&mut self, constant: Constant) -> ConstantId {
        *self.constants.entry(constant).or_insert_with_key(|constant| {
            self.unit.constants.push(constant.clone());
            ConstantId(self.unit.constants.len() as u32 - 1)
        })
    }

    fn library_function(&mut self, name: &'static str, arguments: &[Ty]) -> Lowered<Instance> {
        let known = self.library.get(name).copied();
        let Some(function) = known.or_else(|| self.program.library_function(name)) else {
            return self.internal_error(format!("the library has no function `{name}`"));
        };
        self.library.insert(name, function);
        Ok(Instance { function, arguments: arguments.into() })
    }

    fn library_method(&mut self, ty: Ty, name: &str) -> Lowered<Instance> {
        match self.program.library_method(ty, name) {
            Some(instance) => Ok(instance),
            None => self.internal_error(format!("the library has no method `{name}`")),
        }
    }

    fn kind(&mut self, ty: Ty) -> TyKind {
        self.program.types().kind(ty).clone()
    }

    fn type_name(&mut self, ty: Ty) -> String {
        self.program.types().name(ty, &[])
    }
}

fn count_one<K: Hash + Eq>(counts: &mut HashMap<K, usize>, key: K) -> usize {
    let count = counts.entry(key).or_default();
    *count += 1;
    *count
}
