//! Replaces each operation on an array with the code for the place that the array was given.

use std::collections::{BTreeSet, HashMap};

use zyn_bytecode::Module;
use zyn_bytecode::placement::Storage;

use super::cursor::Cursor;
use super::in_memory::Access;
use super::internal::Internal;
use super::plan::Plan;
use super::storage::{Array, SHORT_COPY};
use crate::ir::{
    Block, BlockId, Builder, Calc, ENTRY, Exit, Function, Graph, Guard, Inst, MAIN, Op, Program, Val, Var,
};
use crate::{Kind, Options};

/// The largest constant step by which an index still counts as steady.
const SMALL_STEP: f64 = 128.0;
/// An internal array that has a table for writing is filled through it from this length on.
const LONG_FILL: f64 = 32.0;

struct Expander<'a> {
    module: &'a Module,
    plan: &'a Plan,
    options: Options,
    numbers: HashMap<Var, usize>,
    internals: HashMap<usize, Internal>,
    segments: HashMap<usize, Cursor>,
    has_indexed_write: BTreeSet<Var>,
}

/// An element, by the number of its array, its column, and its position in that.
#[derive(Clone, Copy)]
struct Element {
    array: usize,
    column: usize,
    index: Val,
    is_steady: bool,
}

pub fn expand(module: &Module, program: &mut Program, plan: &Plan, options: Options) {
    let numbers = plan.arrays.iter().map(|array| array.var).zip(0..).collect();
    let is_indexed_write = |inst: &&Inst| {
        matches!(inst.op, Op::Put(_)) && inst.args[2..].iter().any(|index| index.var().is_some())
    };
    let has_indexed_write = program.insts().filter(is_indexed_write).filter_map(Inst::array).collect();
    let (internals, segments) = Default::default();
    let mut this = Expander { module, plan, options, numbers, internals, segments, has_indexed_write };
    // Much is put at the start of the program meanwhile, so that must not be a block in hand.
    let main = &mut program.functions[MAIN];
    let body = std::mem::take(&mut main.blocks[ENTRY]);
    main.blocks[ENTRY].exit = Exit::Jump(main.add(body));
    let functions = program.function_ids();
    (0..plan.arrays.len()).for_each(|array| this.prepare(program, array));
    for function in functions {
        let original = program.functions[function].clone();
        let graph = Graph::of(&original);
        for block in 0..original.blocks.len() {
            Builder { program, function, block, site: None }.rewrite_block(|out, inst| {
                let is_steady = |indexes: &[Val]| is_steady(&original, &graph, block, indexes);
                this.rewrite(out, inst, is_steady);
            });
        }
    }
}

impl Expander<'_> {
    fn prepare(&mut self, program: &mut Program, number: usize) {
        let (array, place) = (&self.plan.arrays[number], &self.plan.places[number]);
        program[array.var].is_shared = true;
        if let Some(table) = &place.table {
            for (part, address) in place.parts.iter().zip(table.start..) {
                let args = vec![
                    array.var.into(),
                    program.word(&part.block),
                    program.word(&table.block),
                    Val::num(address),
                ];
                program.prepend([Inst { op: Op::Write, dst: None, args, site: array.site }]);
            }
        }
        if let Some(entry) = self.unspecified(number).filter(|_| place.kind != Kind::Internal) {
            program.prepend([Inst {
                op: Op::Check(Guard::Unspecified(entry)),
                dst: None,
                args: Vec::new(),
                site: array.site,
            }]);
        }
        match place.kind {
            Kind::Internal => {
                let slots = slots_read(program, array);
                self.internals.insert(number, Internal::new(program, array, slots));
            }
            Kind::Segments => {
                let overflow = "stack overflow: the heap has no room for the arrays of one more call";
                let cursor = Cursor::new(program, &place.parts, array.slots() as u32, overflow);
                take_segment_for_each_call(program, array, &cursor);
                self.segments.insert(number, cursor);
            }
            _ => {}
        }
    }

    /// Its entry in the layout, if its contents start unspecified.
    fn unspecified(&self, array: usize) -> Option<usize> {
        self.plan.places[array]
            .entry
            .filter(|_| self.plan.arrays[array].storage(self.module) == Some(Storage::Planned))
    }

    fn rewrite(&mut self, out: &mut Builder, mut inst: Inst, is_steady: impl Fn(&[Val]) -> bool) {
        let subject = match inst.op {
            Op::Check(Guard::Index) => inst.args[3].var(),
            Op::Write => None,
            Op::Copy | Op::Join | Op::New | Op::Declare(_) | Op::Table(_) => inst.dst,
            _ => inst.array(),
        };
        let Some(number) = subject.map(|var| self.numbers[&var]) else { return out.push(inst) };
        let array = &self.plan.arrays[number];
        let element = |out: &mut Builder, column: usize, indexes: &[Val]| {
            let lens = array.info.columns[column].levels.iter().map(|&level| Val::count(array.lens[level]));
            let index = indexes[1..].iter().zip(lens.skip(1)).fold(indexes[0], |outer, (&index, len)| {
                let start = out.int(Calc::Mul, outer, len);
                out.int(Calc::Add, start, index)
            });
            Element { array: number, column, index, is_steady: is_steady(indexes) }
        };
        match (inst.op, inst.dst) {
            (Op::Check(_), _) => {
                inst.args[3] = out.program.text(&array.title(self.module));
                out.push(inst);
            }
            (Op::Get(column), Some(dst)) => {
                let element = element(out, column, &inst.args[1..]);
                let unspecified = self.unspecified(number).filter(|_| !array.info.columns[column].is_text);
                let value = self.access(out, element, None, unspecified);
                out.set(dst, value);
            }
            (Op::Put(column), _) => {
                let element = element(out, column, &inst.args[2..]);
                self.access(out, element, Some(inst.args[1]), None);
            }
            (Op::Fill(column), _) => self.fill(out, number, column, &inst.args),
            (Op::Copy | Op::Join, _) => {
                inst.array().into_iter().for_each(|from| self.copy(out, number, self.numbers[&from]))
            }
            (Op::Table(table), _) => {
                out.site = array.site;
                for (column, values) in out.program.tables[table].clone().columns.iter().enumerate() {
                    for (at, &value) in values.iter().enumerate() {
                        self.access(out, Element::at(number, column, Val::count(at)), Some(value), None);
                    }
                }
            }
            (Op::New | Op::Declare(_), _) => match (self.internals.get(&number), self.unspecified(number)) {
                (Some(internal), _) => {
                    internal.elements.values().for_each(|&element| out.assign(element, Op::Fresh, &[]))
                }
                (None, Some(entry)) if inst.op != Op::New && !array.is_per_call => {
                    out.effect(Op::Check(Guard::Unspecified(entry)), &[]);
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn access(
        &mut self,
        out: &mut Builder,
        element: Element,
        value: Option<Val>,
        unspecified: Option<usize>,
    ) -> Val {
        let Element { array: number, column, index, is_steady } = element;
        let (array, place) = (&self.plan.arrays[number], &self.plan.places[number]);
        if let Some(internal) = self.internals.get_mut(&number) {
            let result = internal.access(out, array, (column, index), value, self.options);
            unspecified.into_iter().for_each(|entry| out.effect(Op::Check(Guard::NotNull(entry)), &[result]));
            return result;
        }
        let (offset, len, read) =
            (array.column_start(column), array.column_size(column), Op::Read(unspecified));
        let access = Access { place, array: array.var, offset, index, len, value, read, is_steady };
        let Some(cursor) = self.segments.get(&number) else { return access.emit(out, self.options) };
        let slot = out.int(Calc::Add, index, Val::count(offset));
        let (address, result) = (out.int(Calc::Add, cursor.position, slot), out.program.local());
        access.finish(out, cursor.block, address, result);
        result.into()
    }

    fn fill(&mut self, out: &mut Builder, number: usize, column: usize, args: &[Val]) {
        let (array, &[_, value, from, to]) = (&self.plan.arrays[number], args) else { return };
        if let (Some(internal), Some(from), Some(to)) =
            (self.internals.get(&number), from.number(), to.number())
            && (to - from < LONG_FILL || !self.has_indexed_write.contains(&array.var))
        {
            let start = array.column_start(column);
            let slots = start + from as usize..start + to.max(from) as usize;
            return internal.elements.range(slots).for_each(|(_, &element)| out.set(element, value));
        }
        out.for_range(from, to, |out, index| {
            _ = self.access(out, Element::at(number, column, index), Some(value), None)
        });
    }

    fn copy(&mut self, out: &mut Builder, to: usize, from: usize) {
        let [target, source] = [to, from].map(|number| &self.plan.arrays[number]);
        let are_internal = [to, from].iter().all(|number| self.internals.contains_key(number));
        for column in 0..target.info.columns.len() {
            let len = target.column_size(column).min(source.column_size(column));
            let mut copy = |out: &mut Builder, index: Val| {
                let value = self.access(out, Element::at(from, column, index), None, None);
                self.access(out, Element::at(to, column, index), Some(value), None);
            };
            if are_internal || target.slots() <= SHORT_COPY {
                (0..len).for_each(|at| copy(out, Val::count(at)));
            } else {
                out.for_range(Val::ZERO, Val::count(len), copy);
            }
        }
    }
}

impl Element {
    /// One of a run of neighbours.
    fn at(array: usize, column: usize, index: Val) -> Element {
        Element { array, column, index, is_steady: true }
    }
}

/// The slots of an internal array that need a variable.
fn slots_read(program: &Program, array: &Array) -> BTreeSet<usize> {
    let mut slots = BTreeSet::new();
    for inst in program.insts().filter(|inst| inst.array() == Some(array.var)) {
        match inst.op {
            _ if array.indexed > 0 => return (0..array.slots()).collect(),
            Op::Copy | Op::Join => return (0..array.slots()).collect(),
            Op::Get(column) => {
                let levels = array.info.columns[column].levels.iter().zip(&inst.args[1..]);
                let index = levels.fold(0.0, |outer, (&level, index)| {
                    outer * array.lens[level] as f64 + index.number().unwrap_or(0.0)
                });
                slots.insert(array.column_start(column).saturating_add(index as usize));
            }
            _ => {}
        }
    }
    slots
}

fn take_segment_for_each_call(program: &mut Program, array: &Array, cursor: &Cursor) {
    let has_array = |&id: &usize| {
        program.functions[id].blocks.iter().flat_map(Block::mentioned).any(|var| var == array.var)
    };
    // The start of the program may mention it too, and comes first.
    let Some(function) = program.function_ids().into_iter().rfind(has_array) else { return };
    let (count, size) = (program.functions[function].blocks.len(), array.slots());
    let mut out = Builder::new(program, function, array.made_at);
    for block in 0..count {
        out.block = block;
        if out.current().exit == Exit::Return {
            out.add_to(cursor.position, size as f64);
            cursor.settle(&mut out);
            out.end(Exit::Return);
        }
    }
    out.block = ENTRY;
    let body = std::mem::take(out.current());
    let body = out.program.functions[function].add(body);
    cursor.make_room(&mut out, size);
    out.add_to(cursor.position, -(size as f64));
    out.end(Exit::Jump(body));
}

/// Whether the indexes change from turn to turn of their loop, and only by sums of what does not.
fn is_steady(function: &Function, graph: &Graph, block: BlockId, indexes: &[Val]) -> bool {
    let Some(inside) = graph.innermost_loop(block) else { return false };
    let insts = || inside.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
    let writers = |val: Val| insts().filter(move |inst| val.var().is_some() && inst.dst == val.var());
    let is_fixed = |val: Val| writers(val).next().is_none();
    let summand = |inst: &Inst| match (inst.op, &inst.args[..]) {
        (Op::Int(Calc::Add | Calc::Sub), &[a, b]) if is_fixed(b) => Some((a, b)),
        (Op::Int(Calc::Add | Calc::Sub), &[a, b]) if is_fixed(a) => Some((b, a)),
        _ => None,
    };
    let is_small = |step: Val| step.number().is_none_or(|step| step.abs() <= SMALL_STEP);
    let is_counter = |val: Val| {
        writers(val).all(|inst| summand(inst).is_some_and(|(base, step)| base == val && is_small(step)))
    };
    let follows_counter = |val: Val| {
        writers(val).all(|inst| summand(inst).is_some_and(|(base, _)| base != val && is_counter(base)))
    };
    indexes.split_last().is_some_and(|(&last, outer)| {
        !is_fixed(last)
            && (is_counter(last) || follows_counter(last))
            && outer.iter().all(|&index| is_fixed(index))
    })
}
