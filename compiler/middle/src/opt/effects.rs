//! Which memory each function may read and write. Memory is told apart by *class*: a global, a field
//! of a type, one slot of the elements of an array type, or the length of an array type.

use zyn_bytecode::{FunctionId, ImportId, Passing, Slot, TypeId};

use crate::ir::{CallGraph, Function, Location, Op, Unit};

/// Classes beyond this many share numbers, which bounds the size of a set.
const DISTINCT_CLASSES: u32 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u32);

impl Class {
    /// Its place in a set that has been folded to one word.
    pub fn bucket(self) -> usize {
        self.0 as usize % 64
    }
}

#[derive(Clone, Default)]
pub struct ClassSet(Vec<u64>);

impl ClassSet {
    pub fn insert(&mut self, class: Class) {
        let word = class.0 as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= 1 << class.bucket();
    }

    pub fn contains(&self, class: Class) -> bool {
        self.0.get(class.0 as usize / 64).is_some_and(|word| word >> class.bucket() & 1 == 1)
    }

    pub fn add(&mut self, other: &ClassSet) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn overlaps(&self, other: &ClassSet) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    fn folded(&self) -> u64 {
        self.0.iter().fold(0, |all, word| all | word)
    }
}

#[derive(Clone, Default)]
pub struct Summary {
    pub writes: ClassSet,
    /// Read or written. Only globals and fields are recorded.
    pub reaches: ClassSet,
    /// Those of closures, interface values or destructors.
    pub calls_methods: bool,
}

impl Summary {
    fn add(&mut self, other: &Summary) {
        self.writes.add(&other.writes);
        self.reaches.add(&other.reaches);
        self.calls_methods |= other.calls_methods;
    }
}

pub struct Effects {
    pub graph: CallGraph,
    /// For each type, its length's class, which those of its slots follow; and one more for the end.
    first_classes: Vec<u32>,
    imports: Vec<Summary>,
    /// By node of the call graph.
    summaries: Vec<Summary>,
    written_anywhere: ClassSet,
    /// Of any method call in an open unit.
    everything: Option<Summary>,
    /// What other processors may write. It is read anew in each turn of a loop, and after an impure
    /// import or an access to one of `public_scalars`.
    public: Vec<Class>,
    public_scalars: ClassSet,
}

impl Effects {
    pub fn of(unit: &Unit, graph: CallGraph) -> Effects {
        let mut first_classes = vec![unit.globals.len() as u32];
        for (index, ty) in unit.types.iter().enumerate() {
            first_classes.push(first_classes[index] + 1 + ty.slots.len() as u32);
        }
        let (imports, summaries, written_anywhere) = Default::default();
        let all = || ClassSet(vec![u64::MAX; DISTINCT_CLASSES as usize / 64]);
        let everything = unit.is_open.then(|| Summary { writes: all(), reaches: all(), calls_methods: true });
        let mut effects = Effects {
            graph,
            first_classes,
            imports,
            summaries,
            written_anywhere,
            everything,
            public: Vec::new(),
            public_scalars: ClassSet::default(),
        };
        effects.note_public(unit);
        for (id, import) in (0..).map(ImportId).zip(&unit.imports) {
            let mut summary = Summary::default();
            if !effects.public.is_empty() && unit.impure_imports.contains(&id) {
                effects.public.iter().for_each(|&class| summary.writes.insert(class));
            }
            for param in import.signature.params.iter().filter(|param| param.passing == Passing::Mutated) {
                if let Slot::Ref(ty) = param.slot {
                    effects.all_classes(ty).for_each(|class| summary.writes.insert(class));
                }
            }
            effects.imports.push(summary);
        }
        let own = |id: FunctionId| effects.summarize(&unit.functions[id.index()]);
        effects.summaries = effects.graph.summarize(own, Summary::add);
        effects.summaries.iter().for_each(|summary| effects.written_anywhere.add(&summary.writes));
        effects
    }

    fn note_public(&mut self, unit: &Unit) {
        for external in unit.placement.externals().filter(|external| external.is_public) {
            let class = self.class(Location::Global(external.global));
            match unit.globals[external.global.index()] {
                Slot::Ref(ty) if ty != TypeId::STR => self.public.extend(self.all_classes(ty).skip(1)),
                _ => {
                    self.public.push(class);
                    self.public_scalars.insert(class);
                }
            }
        }
        self.public.iter().for_each(|&class| self.written_anywhere.insert(class));
    }

    pub fn public_buckets(&self) -> u64 {
        self.public.iter().fold(0, |all, class| all | 1 << class.bucket())
    }

    pub fn reaches_public_scalar(&self, op: Op) -> bool {
        !self.public.is_empty()
            && op.location().is_some_and(|location| self.public_scalars.contains(self.class(location)))
    }

    /// Takes account of what optimising a function has removed or made precise.
    pub fn refresh(&mut self, id: FunctionId, function: &Function) {
        self.summaries[id.index()] = self.summarize(function);
    }

    fn summarize(&self, function: &Function) -> Summary {
        let mut summary = Summary::default();
        function.insts().for_each(|inst| self.record(inst.op, &mut summary));
        summary
    }

    pub fn record(&self, op: Op, summary: &mut Summary) {
        if let Some(callee) = self.callee(op) {
            summary.add(callee);
        }
        summary.calls_methods |= matches!(op, Op::CallMethod(_));
        self.for_each_own_write(op, |class| summary.writes.insert(class));
        if let Some(location @ (Location::Global(_) | Location::Field(..))) = op.location() {
            summary.reaches.insert(self.class(location));
        }
    }

    pub fn callee(&self, op: Op) -> Option<&Summary> {
        match op {
            Op::CallImport(import) => Some(&self.imports[import.index()]),
            Op::CallMethod(_) if self.everything.is_some() => self.everything.as_ref(),
            _ => self.summaries.get(self.graph.node(op)?),
        }
    }

    fn for_each_own_write(&self, op: Op, mut visit: impl FnMut(Class)) {
        match op {
            _ if self.reaches_public_scalar(op) => self.public.iter().copied().for_each(visit),
            // A push after a truncation replaces elements, which the truncation answers for.
            Op::Push(ty) => visit(self.length_class(ty)),
            Op::Truncate(ty) => self.all_classes(ty).for_each(visit),
            _ => op.written_location().into_iter().for_each(|location| visit(self.class(location))),
        }
    }

    /// The buckets of the classes that an operation may write.
    pub fn written_buckets(&self, op: Op) -> u64 {
        let mut buckets = self.callee(op).map_or(0, |callee| callee.writes.folded());
        self.for_each_own_write(op, |class| buckets |= 1 << class.bucket());
        buckets
    }

    pub fn class(&self, location: Location) -> Class {
        let number = match location {
            Location::Global(global) => global.0,
            Location::Field(ty, slot) | Location::Element(ty, slot) => {
                self.first_classes[ty.index()] + 1 + slot
            }
        };
        Class(number % DISTINCT_CLASSES)
    }

    fn length_class(&self, ty: TypeId) -> Class {
        Class(self.first_classes[ty.index()] % DISTINCT_CLASSES)
    }

    fn all_classes(&self, ty: TypeId) -> impl Iterator<Item = Class> + use<> {
        (self.first_classes[ty.index()]..self.first_classes[ty.index() + 1])
            .map(|n| Class(n % DISTINCT_CLASSES))
    }

    /// The class that an operation depends on, unless nothing in the program ever writes it.
    pub fn changing_input(&self, op: Op) -> Option<Class> {
        let class = match op {
            Op::Load(location) => self.class(location),
            Op::Len(ty) | Op::CheckIndex(ty) => self.length_class(ty),
            _ => return None,
        };
        self.written_anywhere.contains(class).then_some(class)
    }
}
