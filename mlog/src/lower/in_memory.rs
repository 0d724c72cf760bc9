//! Arrays in memory blocks: the way from an index to a block and an address.

use super::plan::Place;
use crate::ir::{Builder, Calc, Cond, Inst, Op, Val, Var};
use crate::{Kind, Options, Part};

/// Tests for more blocks than this would take too much code.
const MOST_TESTED: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// Jumps narrow the parts down to one, or to two between which a `select` decides.
    Tests { selects: bool },
    /// The address is a remainder, and a `select` for each further block finds the right one.
    Selects,
    /// The block is read from memory, at this slot and on.
    Table { start: u32 },
    /// The block comes from a table of jumps.
    Jumps,
}

impl Route {
    /// `parts` are those of the place that an index can reach.
    pub fn of(place: &Place, parts: &[Part], options: Options) -> Route {
        let first = place.parts.first().map_or(0, |part| part.len);
        let is_even =
            place.kind == Kind::Large || place.parts.iter().all(|part| part.start == 0 && part.len <= first);
        let selects = is_even && options.has_select();
        match (parts.len(), &place.table) {
            (2 | 3, _) if selects => Route::Selects,
            (4.., Some(table)) => Route::Table { start: table.start },
            (count, _) if count > MOST_TESTED => Route::Jumps,
            (count, _) => Route::Tests { selects: selects && count == 4 },
        }
    }

    /// Leaves out the jump back from an arm, which goes when there is room to copy what follows.
    pub fn steps(self, parts: &[Part]) -> u32 {
        match (self, parts) {
            (_, [only]) => 1 + u32::from(only.start > 0),
            (Route::Tests { .. }, _) => parts.len().next_power_of_two().ilog2() + 2,
            (Route::Selects, _) => parts.len() as u32 + 1,
            (Route::Table { start }, _) => 4 + u32::from(start > 0),
            (Route::Jumps, _) => 7,
        }
    }
}

/// One read or write.
pub struct Access<'a> {
    pub place: &'a Place,
    pub array: Var,
    /// The slot is `offset + index`, and the index is below `len`.
    pub offset: usize,
    pub index: Val,
    pub len: usize,
    pub value: Option<Val>,
    pub read: Op,
    /// The index moves by small steps, so it mostly stays in the block of the last time.
    pub is_steady: bool,
}

/// A part, and the slot of the array that it starts with.
type Span<'a> = (usize, &'a Part);

impl Access<'_> {
    pub fn emit(&self, out: &mut Builder, options: Options) -> Val {
        let (from, len) = self.index.number().map_or((0.0, self.len), |index| (index, 1));
        let from = self.offset + from.clamp(0.0, self.len.max(1) as f64 - 1.0) as usize;
        let starts = self
            .place
            .parts
            .iter()
            .scan(0, |next, part| Some(std::mem::replace(next, *next + part.len as usize)));
        let is_reached = |&(first, part): &Span| first < from + len && from < first + part.len as usize;
        let spans: Vec<_> = starts.zip(&self.place.parts).filter(is_reached).collect();
        let parts: Vec<_> = spans.iter().map(|span| span.1.clone()).collect();
        let (route, result) = (Route::of(self.place, &parts, options), out.program.local());
        let size = self.place.parts.first().map_or(1, |part| part.len);
        match route {
            _ if spans.is_empty() => return Val::Null,
            _ if self.is_steady
                && self.place.kind == Kind::Large
                && route.steps(&parts) > 3
                && size.is_power_of_two() =>
            {
                self.through_last_block(out, size, result);
            }
            Route::Tests { selects } => self.by_tests(out, &spans, selects, result),
            Route::Selects => self.by_selects(out, &spans, result),
            Route::Table { .. } | Route::Jumps => {
                let slot = out.int(Calc::Add, self.index, Val::count(self.offset));
                let (block, address) =
                    (self.look_up(out, slot, size), out.int(Calc::Mod, slot, Val::num(size)));
                self.finish(out, block, address, result);
            }
        }
        result.into()
    }

    pub fn finish(&self, out: &mut Builder, block: Val, address: Val, result: Var) {
        match self.value {
            Some(value) => out.effect(Op::Write, &[self.array.into(), value, block, address]),
            None => out.assign(result, self.read, &[self.array.into(), block, address]),
        }
    }

    /// The index at which a span starts.
    fn start_of(&self, (first, _): Span) -> Val {
        Val::num(first as f64 - self.offset as f64)
    }

    fn by_tests(&self, out: &mut Builder, spans: &[Span], selects: bool, result: Var) {
        match *spans {
            [(first, part)] => {
                let shift = f64::from(part.start) + self.offset as f64 - first as f64;
                let (block, address) =
                    (out.program.word(&part.block), out.int(Calc::Add, self.index, Val::num(shift)));
                self.finish(out, block, address, result);
            }
            [_, _] if selects => self.by_selects(out, spans, result),
            _ => {
                let (lower, upper) = spans.split_at(spans.len() / 2);
                out.either(Cond::Lt, self.index, self.start_of(upper[0]), |out, is_lower| {
                    self.by_tests(out, if is_lower { lower } else { upper }, selects, result);
                });
            }
        }
    }

    fn by_selects(&self, out: &mut Builder, spans: &[Span], result: Var) {
        let mut block = out.program.word(&spans[0].1.block);
        for &span in &spans[1..] {
            let later = out.program.word(&span.1.block);
            block = out.value(Op::Select(Cond::Lt), &[self.index, self.start_of(span), block, later]);
        }
        let slot = out.int(Calc::Add, self.index, Val::count(self.offset));
        let address = out.int(Calc::Mod, slot, Val::num(self.place.parts[0].len));
        self.finish(out, block, address, result);
    }

    fn look_up(&self, out: &mut Builder, slot: Val, size: u32) -> Val {
        let number = out.int(Calc::Idiv, slot, Val::num(size));
        let Some(table) = &self.place.table else {
            let blocks = self.place.parts.iter().map(|part| out.program.word(&part.block));
            let args: Vec<_> = [number].into_iter().chain(blocks).collect();
            return out.value(Op::Pick, &args);
        };
        let (block, address) =
            (out.program.word(&table.block), out.int(Calc::Add, number, Val::num(table.start)));
        out.value(Op::Read(None), &[self.array.into(), block, address])
    }

    /// Remembers a block and its first slot. The two slots differ only in the low bits if the block is the same.
    fn through_last_block(&self, out: &mut Builder, size: u32, result: Var) {
        let (block, first) = (out.program.shared(), out.program.shared());
        let initial = out.program.word(&self.place.parts[0].block);
        out.program.prepend([Inst::set(block, initial, None), Inst::set(first, Val::ZERO, None)]);
        let slot = out.int(Calc::Add, self.index, Val::count(self.offset));
        let address = out.int(Calc::Xor, slot, first);
        let address = out.variable(address);
        out.when(Cond::Le, Val::num(size), address, |out| {
            out.current().is_rare = true;
            let found = self.look_up(out, slot, size);
            out.set(block, found);
            out.assign(address, Op::Int(Calc::Mod), &[slot, Val::num(size)]);
            out.assign(first, Op::Int(Calc::Sub), &[slot, address.into()]);
        });
        self.finish(out, block.into(), address.into(), result);
    }
}
