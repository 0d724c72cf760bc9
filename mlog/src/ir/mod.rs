//! The form that every pass works on: functions of basic blocks over variables that may be assigned often.
//!
//! As in mlog, arguments and results travel in variables. An array is a variable too, and a value:
//! assigning it copies it, until coalescing proves that both sides can have one place.

mod builder;
mod calls;
mod graph;
mod inst;
mod liveness;
mod operators;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

pub use builder::Builder;
pub use calls::Calls;
pub use graph::{Graph, Loop};
pub use inst::{Command, Guard, Inst, Op, Piece};
pub use liveness::{Liveness, Vars, is_idle};
pub use operators::{Calc, Cond, EXACT_INTEGERS};
use zyn_bytecode::{ConstantId, SiteId};

use crate::Problem;

pub type Site = Option<SiteId>;
pub type BlockId = usize;
pub type FunctionId = usize;

pub const MAIN: FunctionId = 0;
/// The first block of every function. Nothing jumps to it.
pub const ENTRY: BlockId = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Val {
    Var(Var),
    /// The bits of a number.
    Num(u64),
    Text(TextId),
    /// A token that stands as it is, such as the name of a block.
    Word(TextId),
    Null,
    /// Where the destination goes in an [`Op::Raw`].
    Result,
}

impl Val {
    pub const ZERO: Val = Val::Num(0);

    pub fn num(number: impl Into<f64>) -> Val {
        // Adding 0 turns -0 into 0, which the game cannot tell apart either.
        Val::Num((number.into() + 0.0).to_bits())
    }

    pub fn count(count: usize) -> Val {
        Val::num(count as f64)
    }

    pub fn var(self) -> Option<Var> {
        if let Val::Var(var) = self { Some(var) } else { None }
    }

    pub fn number(self) -> Option<f64> {
        if let Val::Num(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }
}

impl From<Var> for Val {
    fn from(var: Var) -> Val {
        Val::Var(var)
    }
}

#[derive(Clone, Debug, Default)]
pub struct VarInfo {
    /// Calls see it. Any other variable belongs to one call of one function.
    pub is_shared: bool,
    /// A jump table may write it, so it keeps one name.
    pub is_element: bool,
    pub array: Option<Rc<ArrayInfo>>,
}

impl VarInfo {
    pub fn is_external(&self) -> bool {
        self.array.as_ref().is_some_and(|array| array.external.is_some())
    }
}

#[derive(Clone, Debug, Default)]
pub struct ArrayInfo {
    pub columns: Vec<Column>,
    /// The array itself is level 0, and each array inside an element is a further one.
    pub levels: usize,
    /// The declaration of an `external` variable.
    pub external: Option<usize>,
    /// Other processors may change it.
    pub is_volatile: bool,
    pub is_global: bool,
}

/// One scalar of an element. Its values lie together, so that an index needs no multiplication.
#[derive(Clone, Debug)]
pub struct Column {
    /// The levels that lead to it, outermost first. Each takes one index.
    pub levels: Vec<usize>,
    pub is_text: bool,
}

/// The contents of a constant array, by column.
#[derive(Debug)]
pub struct Table {
    pub constant: ConstantId,
    pub columns: Vec<Vec<Val>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    Jump(BlockId),
    /// To the first block if the condition holds.
    Branch(Cond, [Val; 2], [BlockId; 2]),
    /// To the block of this number, which is in range.
    Switch(Val, Vec<BlockId>),
    Return,
    Stop,
    /// An error, unless optimisation shows that it is never reached.
    Refuse(Rc<Problem>),
    #[default]
    Unreachable,
}

impl Exit {
    pub fn targets(&self) -> &[BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch(_, _, targets) => targets,
            Exit::Switch(_, targets) => targets,
            _ => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [BlockId] {
        match self {
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch(_, _, targets) => targets,
            Exit::Switch(_, targets) => targets,
            _ => &mut [],
        }
    }

    pub fn args(&self) -> &[Val] {
        match self {
            Exit::Branch(_, args, _) => args,
            Exit::Switch(value, _) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Val] {
        match self {
            Exit::Branch(_, args, _) => args,
            Exit::Switch(value, _) => std::slice::from_mut(value),
            _ => &mut [],
        }
    }

    pub fn redirect(&mut self, from: BlockId, to: BlockId) {
        self.targets_mut().iter_mut().filter(|target| **target == from).for_each(|target| *target = to);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Of the exit.
    pub site: Site,
    pub is_rare: bool,
    /// Part of a loop that is not to be unrolled again.
    pub is_unrolled: bool,
}

impl Block {
    /// About how many instructions it becomes.
    pub fn size(&self) -> usize {
        let exit = match &self.exit {
            Exit::Jump(_) | Exit::Unreachable => 0,
            Exit::Switch(_, targets) => 1 + targets.len(),
            _ => 1,
        };
        self.insts.iter().map(Inst::size).sum::<usize>() + exit
    }

    pub fn rename(&mut self, mut rename: impl FnMut(Var) -> Var) {
        for inst in &mut self.insts {
            inst.dst = inst.dst.map(&mut rename);
        }
        for arg in self.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(self.exit.args_mut()) {
            if let Val::Var(var) = arg {
                *var = rename(*var);
            }
        }
    }

    /// Library code has no site, and stands where it was called.
    pub fn locate_at(&mut self, call: Site) {
        let sites = self.insts.iter_mut().map(|inst| &mut inst.site).chain([&mut self.site]);
        sites.for_each(|own| *own = own.or(call));
    }

    pub fn mentioned(&self) -> impl Iterator<Item = Var> {
        let exit = self.exit.args().iter().filter_map(|arg| arg.var());
        self.insts.iter().flat_map(|inst| inst.reads().chain(inst.dst)).chain(exit)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Empty once nothing calls the function.
    pub blocks: Vec<Block>,
    pub passes_text: bool,
    pub passes_arrays: bool,
}

impl Function {
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(Block::size).sum()
    }

    pub fn add(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        self.blocks.len() - 1
    }

    /// Makes a new, empty block that goes on to `target`.
    pub fn add_jump(&mut self, target: BlockId, site: Site) -> BlockId {
        self.add(Block { exit: Exit::Jump(target), site, ..Block::default() })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub vars: Vec<VarInfo>,
    pub tables: Vec<Rc<Table>>,
    texts: Vec<Rc<str>>,
    text_ids: HashMap<Rc<str>, TextId>,
}

impl Program {
    pub fn add_var(&mut self, info: VarInfo) -> Var {
        self.vars.push(info);
        Var(self.vars.len() - 1)
    }

    pub fn local(&mut self) -> Var {
        self.add_var(VarInfo::default())
    }

    pub fn shared(&mut self) -> Var {
        self.add_var(VarInfo { is_shared: true, ..VarInfo::default() })
    }

    pub fn local_like(&mut self, var: Var) -> Var {
        self.add_var(VarInfo { is_shared: false, ..self[var].clone() })
    }

    pub fn add_function(&mut self) -> FunctionId {
        self.functions.push(Function { blocks: vec![Block::default()], ..Function::default() });
        self.functions.len() - 1
    }

    /// The functions that are still in use.
    pub fn function_ids(&self) -> Vec<FunctionId> {
        (0..self.functions.len()).filter(|&id| !self.functions[id].blocks.is_empty()).collect()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.functions.iter().flat_map(|function| &function.blocks)
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.functions.iter_mut().flat_map(|function| &mut function.blocks)
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.functions.iter().flat_map(Function::insts)
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&Inst) -> bool) {
        self.blocks_mut().for_each(|block| block.insts.retain(|inst| !is_unwanted(inst)));
    }

    /// Puts instructions at the start of the program.
    pub fn prepend(&mut self, insts: impl IntoIterator<Item = Inst>) {
        self.functions[MAIN].blocks[ENTRY].insts.splice(0..0, insts);
    }

    fn intern(&mut self, text: &str) -> TextId {
        self.text_ids.get(text).copied().unwrap_or_else(|| {
            let (id, text) = (TextId(self.texts.len()), Rc::<str>::from(text));
            self.texts.push(text.clone());
            self.text_ids.insert(text, id);
            id
        })
    }

    pub fn text(&mut self, text: &str) -> Val {
        Val::Text(self.intern(text))
    }

    pub fn word(&mut self, word: &str) -> Val {
        Val::Word(self.intern(word))
    }

    pub fn text_of(&self, val: Val) -> Option<&str> {
        if let Val::Text(id) = val { Some(&self[id]) } else { None }
    }

    /// Drops the variables that nothing mentions, and numbers the rest in the order that they appear.
    pub fn compact(&mut self) {
        let old = std::mem::take(&mut self.vars);
        let (mut numbers, mut vars) = (vec![None; old.len()], Vec::new());
        let mut number = |var: Var| {
            *numbers[var.0].get_or_insert_with(|| {
                vars.push(old[var.0].clone());
                Var(vars.len() - 1)
            })
        };
        // An `external` variable takes its place even if it is never used.
        for (var, info) in old.iter().enumerate() {
            if info.is_external() {
                number(Var(var));
            }
        }
        self.blocks_mut().for_each(|block| block.rename(&mut number));
        self.vars = vars;
    }
}

impl Index<Var> for Program {
    type Output = VarInfo;

    fn index(&self, var: Var) -> &VarInfo {
        &self.vars[var.0]
    }
}

impl IndexMut<Var> for Program {
    fn index_mut(&mut self, var: Var) -> &mut VarInfo {
        &mut self.vars[var.0]
    }
}

impl Index<TextId> for Program {
    type Output = str;

    fn index(&self, id: TextId) -> &str {
        &self.texts[id.0]
    }
}
