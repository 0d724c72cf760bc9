//! Follows a function's control flow, and what each register holds along it.
//!
//! A register that owns an array has an array variable of its own. One that borrows is only another name for
//! that variable, or for a row of it. Where two different borrows meet, both are copied into a third.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zyn_bytecode::{self as code, Instr, Label, Passing, Reg, TypeId};

use super::arrays::{Row, View};
use super::{Array, Callee, Home, Unit};
use crate::Problem;
use crate::ir::{Block, BlockId, Builder, ENTRY, Exit, Var};

#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    Null,
    Array(Row),
}

/// Any other register holds a scalar, or nothing.
type State = BTreeMap<Reg, Held>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Owner(Reg),
    /// A borrowed parameter.
    Parameter(Reg),
    Meeting(u32, Reg),
}

pub struct Translator<'a, 'm> {
    pub unit: &'a mut Unit<'m>,
    pub out: Builder<'a>,
    pub function: &'m code::Function,
    pub callee: &'a Callee,
    pub state: State,
    /// The instruction in hand.
    pub at: u32,
    /// By the first instruction of each block: what is live there.
    live: BTreeMap<u32, BTreeSet<Reg>>,
    entries: HashMap<u32, State>,
    blocks: HashMap<u32, BlockId>,
    /// A register's scalar is at depth 0, and the indexes of the row that it borrows follow.
    scalars: HashMap<(Reg, usize), Var>,
    arrays: HashMap<(Holder, TypeId), Array>,
    is_stale: bool,
}

pub fn translate<'a>(unit: &'a mut Unit, out: Builder<'a>, callee: &'a Callee) {
    let function = &unit.module.functions[callee.source.index()];
    let (state, entries, blocks, scalars, arrays) = Default::default();
    let live = live_registers(function);
    let mut this = Translator {
        unit,
        out,
        function,
        callee,
        state,
        at: 0,
        live,
        entries,
        blocks,
        scalars,
        arrays,
        is_stale: true,
    };
    // What a block starts with is known only once all its predecessors are done, so this may take a few tries.
    while std::mem::take(&mut this.is_stale) {
        this.attempt();
    }
}

impl Translator<'_, '_> {
    fn attempt(&mut self) {
        self.out.program.functions[self.out.function].blocks = vec![Block::default()];
        self.blocks = self.live.keys().map(|&start| (start, self.out.new_block())).collect();
        (self.out.block, self.at, self.state) = (ENTRY, 0, State::new());
        self.out.site = self.site_near(0);
        self.take_parameters();
        let first = self.edge(Label(0), true);
        self.out.end(Exit::Jump(first));
        for start in self.live.keys().copied().collect::<Vec<_>>() {
            let Some(state) = self.entries.get(&start) else { continue };
            (self.state, self.out.block, self.at) = (state.clone(), self.blocks[&start], start);
            self.out.site = self.site_near(start);
            if let Err(problem) = self.block() {
                self.out.end(Exit::Refuse(problem.into()));
            }
        }
    }

    /// The site of this instruction or of the next that has one. Library code has none.
    fn site_near(&self, at: u32) -> Option<code::SiteId> {
        let sites = &self.function.sites;
        let &(_, site) = sites.get(sites.partition_point(|site| site.0 < at)).or(sites.last())?;
        (!self.unit.module.sites[site.index()].hidden).then_some(site)
    }

    fn take_parameters(&mut self) {
        for ((reg, home), param) in
            (0..).map(Reg).zip(&self.callee.params).zip(&self.function.signature.params)
        {
            match home {
                Home::Array(array) if param.passing == Passing::Owned => self.own(reg, &View::whole(array)),
                Home::Array(array) => {
                    let copy = self.array_of(Holder::Parameter(reg), array.ty);
                    self.copy(&View::whole(&copy), &View::whole(array));
                    self.borrow(reg, &View::whole(&copy));
                }
                Home::Scalar(var) | Home::External(var, _) => self.set(reg, (*var).into()),
            }
        }
    }

    pub fn give_back_parameters(&mut self) {
        for (reg, home) in self.changed_arrays(self.callee) {
            let own = self.array_of(Holder::Parameter(Reg(reg as u32)), home.row.ty);
            self.copy(&home, &View::whole(&own));
        }
    }

    /// The borrowed parameters that a function changes, by position.
    pub fn changed_arrays(&self, callee: &Callee) -> Vec<(usize, View)> {
        let changed = &self.unit.changed_parameters[callee.source.index()];
        let view = |(at, home): (usize, &Home)| match home {
            Home::Array(array) if changed[at] => Some((at, View::whole(array))),
            _ => None,
        };
        callee.params.iter().enumerate().filter_map(view).collect()
    }

    fn block(&mut self) -> Result<(), Problem> {
        loop {
            if self.function.site_at(self.at).is_some() {
                self.out.site = self.site_near(self.at);
            }
            let instr = &self.function.code[self.at as usize];
            self.instr(instr)?;
            if !instr.falls_through() {
                return Ok(());
            }
            if self.live.contains_key(&(self.at + 1)) {
                let next = self.edge_to(Label(self.at + 1));
                self.out.end(Exit::Jump(next));
                return Ok(());
            }
            self.at += 1;
        }
    }

    /// The instructions that follow in this block.
    pub fn rest_of_block(&self) -> &[Instr] {
        let end =
            self.live.range(self.at + 1..).next().map_or(self.function.code.len(), |(&end, _)| end as usize);
        &self.function.code[self.at as usize + 1..end]
    }

    pub fn edge_to(&mut self, target: Label) -> BlockId {
        self.edge(target, target.0 > self.at)
    }

    /// A block that hands the registers over to `target`.
    fn edge(&mut self, Label(target): Label, is_ahead: bool) -> BlockId {
        let mut arriving = self.state.clone();
        arriving.retain(|reg, _| self.live[&target].contains(reg));
        let expected = match self.entries.get(&target).cloned() {
            Some(known) => {
                let meet = |(&reg, held): (&Reg, &Held)| {
                    Some((reg, self.meet(target, reg, held, arriving.get(&reg)?)))
                };
                let met: State = known.iter().filter_map(meet).collect();
                self.is_stale |= met != known;
                met
            }
            None => {
                self.is_stale |= !is_ahead;
                arriving.clone()
            }
        };
        let (from, edge) = (self.out.block, self.out.new_block());
        self.out.block = edge;
        let mut moves = Vec::new();
        for (&reg, held) in &expected {
            if let (Held::Array(row), true) = (held, arriving[&reg] != *held) {
                // One register's source may be another's destination.
                let spare = View::whole(&self.unit.new_array(self.out.program, row.ty, false));
                match self.view_of(reg) {
                    Some(view) => self.copy(&spare, &view),
                    None => self.make_null(&spare),
                }
                moves.push((View::whole(&row.array), spare));
            }
        }
        moves.iter().for_each(|(to, spare)| self.copy(to, spare));
        self.out.jump(self.blocks[&target], from);
        self.entries.insert(target, expected);
        edge
    }

    fn meet(&mut self, target: u32, reg: Reg, known: &Held, arriving: &Held) -> Held {
        let rows = [known, arriving].map(|held| if let Held::Array(row) = held { Some(row) } else { None });
        let Some(ty) = rows.iter().flatten().map(|row| row.ty).next().filter(|_| known != arriving) else {
            return known.clone();
        };
        // Arrays of two types meet only in a register of any type, which a processor cannot cast back.
        if rows.iter().flatten().any(|row| row.ty != ty) {
            return known.clone();
        }
        let own = self.own_array(reg, ty);
        let is_owned = rows.iter().flatten().any(|row| row.array == own);
        Held::Array(Row::whole(&if is_owned { own } else { self.array_of(Holder::Meeting(target, reg), ty) }))
    }

    pub fn own_array(&mut self, reg: Reg, ty: TypeId) -> Array {
        self.array_of(Holder::Owner(reg), ty)
    }

    fn array_of(&mut self, holder: Holder, ty: TypeId) -> Array {
        let is_writable = !matches!(holder, Holder::Meeting(..));
        let new = || Array { is_writable, ..self.unit.new_array(self.out.program, ty, false) };
        self.arrays.entry((holder, ty)).or_insert_with(new).clone()
    }

    pub fn scalar_of(&mut self, reg: Reg, depth: usize) -> Var {
        *self.scalars.entry((reg, depth)).or_insert_with(|| self.out.program.local())
    }
}

fn live_registers(function: &code::Function) -> BTreeMap<u32, BTreeSet<Reg>> {
    let mut live = BTreeMap::from([(0, BTreeSet::new())]);
    for (at, instr) in (1..).zip(&function.code) {
        let mut ends_block = !instr.falls_through();
        instr.for_each_target(|Label(target)| ends_block |= live.entry(target).or_default().is_empty());
        live.extend((ends_block && (at as usize) < function.code.len()).then(|| (at, BTreeSet::new())));
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut now = BTreeSet::new();
        for (at, instr) in function.code.iter().enumerate().rev() {
            if !instr.falls_through() {
                now.clear();
            }
            instr.for_each_target(|Label(target)| now.extend(&live[&target]));
            instr.for_each_written(|reg| _ = now.remove(&reg));
            instr.for_each_read(|reg| _ = now.insert(reg));
            if let Some(known) = live.get_mut(&(at as u32)).filter(|known| **known != now) {
                known.clone_from(&now);
                has_changed = true;
            }
        }
    }
    live
}
