//! One function: its blocks, instructions and values.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};
use zyn_bytecode::{Condition, ConstantId, Operand, SelectorId, Slot};

use super::{Op, OriginId};

zyn_types::handles! {
    Value,
    BlockId,
    Var,
}

pub type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const {
    Int(i64),
    Float(u64),
    Null,
    Object(ConstantId, Slot),
}

impl Const {
    pub fn zero(slot: Slot) -> Const {
        match slot {
            Slot::Int => Const::Int(0),
            Slot::Float => Const::Float(0),
            Slot::Ref(_) | Slot::Any => Const::Null,
        }
    }

    /// As a slot of a constant object in the same unit.
    pub fn operand(self) -> Operand {
        match self {
            Const::Int(int) => Operand::Int(int),
            Const::Float(bits) => Operand::Float(bits),
            Const::Null => Operand::Null,
            Const::Object(id, _) => Operand::Constant(id),
        }
    }

    /// Distinct objects get distinct bits, which is all that a comparison needs.
    pub fn bits(self) -> u64 {
        match self {
            Const::Int(int) => int as u64,
            Const::Float(bits) => bits,
            Const::Null => 0,
            Const::Object(id, _) => u64::from(id.0) + 1,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ValueInfo {
    pub slot: Slot,
    /// A constant has no defining instruction, and becomes an immediate operand.
    pub constant: Option<Const>,
    pub never_null: bool,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: Values,
    pub results: Values,
    pub origin: OriginId,
}

impl Inst {
    pub fn new(op: Op, args: &[Value], results: &[Value], origin: OriginId) -> Inst {
        Inst { op, args: Values::from_slice(args), results: Values::from_slice(results), origin }
    }

    pub fn set(var: Var, value: Value) -> Inst {
        Inst::new(Op::Set(var), &[value], &[], OriginId::default())
    }
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: BlockId,
    pub args: Values,
}

impl Edge {
    pub fn plain(to: BlockId) -> Edge {
        Edge { to, args: Values::new() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExitKind {
    Jump,
    /// Takes the first edge if the condition holds.
    Branch(Condition),
    /// Takes the edge at the operand less this number, or else the last.
    Switch(i64),
    #[default]
    Return,
    Panic,
}

#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    pub args: Values,
    pub edges: SmallVec<[Edge; 2]>,
    pub origin: OriginId,
}

impl Exit {
    pub fn jump(edge: Edge) -> Exit {
        Exit { kind: ExitKind::Jump, edges: smallvec![edge], ..Exit::default() }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Values,
    pub insts: Vec<Inst>,
    pub exit: Exit,
}

impl Block {
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.insts.iter().flat_map(|inst| &inst.args).copied().chain(self.exit.uses())
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.exit.uses_mut())
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.params.iter().chain(self.insts.iter().flat_map(|inst| &inst.results)).copied()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: Rc<str>,
    /// The first is the entry. Nothing jumps to it, and its parameters are the function's.
    pub blocks: Vec<Block>,
    pub values: Vec<ValueInfo>,
    pub vars: Vec<Slot>,
    pub results: Vec<Slot>,
    /// By position, the parameters that the function must own: those that it changes for its caller.
    pub moved_params: Vec<usize>,
    /// A method's way of passing arguments is fixed by its selector.
    pub selector: Option<SelectorId>,
    /// The top-level code, which runs once.
    pub is_entry: bool,
    constants: HashMap<Const, Value>,
}

impl Function {
    pub fn named(name: Rc<str>) -> Function {
        Function { name, blocks: vec![Block::default()], ..Function::default() }
    }

    pub fn new_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        BlockId::from_index(self.blocks.len() - 1)
    }

    pub fn new_value(&mut self, slot: Slot) -> Value {
        self.values.push(ValueInfo { slot, constant: None, never_null: false });
        Value::from_index(self.values.len() - 1)
    }

    pub fn new_var(&mut self, slot: Slot) -> Var {
        self.vars.push(slot);
        Var::from_index(self.vars.len() - 1)
    }

    /// Reads a variable at the end of `insts`.
    pub fn get(&mut self, var: Var, insts: &mut Vec<Inst>) -> Value {
        let value = self.new_value(self.vars[var.index()]);
        insts.push(Inst::new(Op::Get(var), &[], &[value], OriginId::default()));
        value
    }

    pub fn constant(&mut self, constant: Const) -> Value {
        *self.constants.entry(constant).or_insert_with(|| {
            let (slot, never_null) = match constant {
                Const::Int(_) => (Slot::Int, false),
                Const::Float(_) => (Slot::Float, false),
                Const::Null => (Slot::Any, false),
                Const::Object(_, slot) => (slot, true),
            };
            self.values.push(ValueInfo { slot, constant: Some(constant), never_null });
            Value::from_index(self.values.len() - 1)
        })
    }

    pub fn int(&mut self, int: i64) -> Value {
        self.constant(Const::Int(int))
    }

    pub fn slot(&self, value: Value) -> Slot {
        self.values[value.index()].slot
    }

    pub fn as_constant(&self, value: Value) -> Option<Const> {
        self.values[value.index()].constant
    }

    pub fn as_int(&self, value: Value) -> Option<i64> {
        match self.as_constant(value) {
            Some(Const::Int(int)) => Some(int),
            _ => None,
        }
    }

    /// A reference that may need counting.
    pub fn is_counted(&self, value: Value) -> bool {
        self.slot(value).is_ref() && self.as_constant(value).is_none()
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::from_index)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len() + 1).sum()
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.blocks.iter().flat_map(Block::uses).for_each(|value| counts[value.index()] += 1);
        counts
    }

    /// Constants count as defined in the entry.
    pub fn defining_blocks(&self) -> Vec<BlockId> {
        let mut homes = vec![BlockId(0); self.values.len()];
        for id in self.block_ids() {
            self[id].definitions().for_each(|value| homes[value.index()] = id);
        }
        homes
    }

    /// Whether the instruction is arithmetic that cannot panic.
    pub fn is_total(&self, inst: &Inst) -> bool {
        match inst.op {
            Op::Int(op) => !op.can_fault(self.as_int(inst.args[1])),
            Op::Unary(op) => !op.can_fault(),
            Op::Float(_) | Op::Compare(_) => true,
            _ => false,
        }
    }

    /// Puts a new block on an edge, and returns it.
    pub fn split_edge(&mut self, from: BlockId, position: usize) -> BlockId {
        let middle = BlockId::from_index(self.blocks.len());
        let edge = std::mem::replace(&mut self[from].exit.edges[position], Edge::plain(middle));
        self.new_block(Block { exit: Exit::jump(edge), ..Block::default() })
    }

    /// Replaces each instruction with whatever `rewrite` pushes.
    pub fn rewrite_block(
        &mut self,
        id: BlockId,
        mut rewrite: impl FnMut(&mut Function, Inst, &mut Vec<Inst>),
    ) {
        let old = std::mem::take(&mut self[id].insts);
        let mut new = Vec::with_capacity(old.len());
        for inst in old {
            rewrite(self, inst, &mut new);
        }
        self[id].insts = new;
    }
}

impl std::ops::Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl std::ops::IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}

/// Values that a pass has replaced with others.
#[derive(Default)]
pub struct Aliases(Vec<Option<Value>>);

impl Aliases {
    pub fn set(&mut self, old: Value, new: Value) {
        if self.0.len() <= old.index() {
            self.0.resize(old.index() + 1, None);
        }
        self.0[old.index()] = Some(new);
    }

    pub fn resolve(&mut self, value: Value) -> Value {
        let mut end = value;
        while let Some(&Some(next)) = self.0.get(end.index()) {
            end = next;
        }
        let mut link = value;
        while link != end {
            link = self.0[link.index()].replace(end).unwrap_or(end);
        }
        end
    }

    pub fn update<'a>(&mut self, uses: impl IntoIterator<Item = &'a mut Value>) {
        uses.into_iter().for_each(|value| *value = self.resolve(*value));
    }

    pub fn apply(&mut self, function: &mut Function) {
        if !self.0.is_empty() {
            self.update(function.blocks.iter_mut().flat_map(Block::uses_mut));
        }
    }
}
