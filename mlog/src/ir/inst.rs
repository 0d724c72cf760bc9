//! Instructions. The comment of each lists its arguments.

use super::{Calc, Cond, FunctionId, Site, Val, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// `value`
    Set,
    /// The destination loses its value, at no cost.
    Fresh,
    /// The same, for a length that nothing reads before it is set.
    Unset,
    /// `a, b`, with a result that is an integer.
    Int(Calc),
    /// `a, b`
    Float(Calc),
    /// `a, b`
    Test(Cond),
    /// `a, b, yes, no`
    Select(Cond),
    Call(FunctionId),
    /// Costs nothing: only the simulator tests it.
    Check(Guard),
    /// `value, high`: analysis may rely on it.
    Assume,

    /// Makes an array.
    New,
    /// Makes the array of this declaration.
    Declare(usize),
    /// Makes this constant array.
    Table(usize),
    /// `array`
    Copy,
    /// `array`: a copy where paths meet, which has no [`Op::Shape`] of its own.
    Join,
    /// `array, len`: this level needs room for that many elements.
    Shape(usize),
    /// `array, indexes...`, of this column.
    Get(usize),
    /// `array, value, indexes...`
    Put(usize),
    /// `array, value, from, to`
    Fill(usize),
    /// `array`: someone outside the program may look at it here.
    Keep,

    /// `array, block, address`. It names the array if the slot may be unspecified.
    Read(Option<usize>),
    /// `array, value, block, address`
    Write,
    /// `index, elements...`
    Pick,
    /// `index, value, elements...`
    Poke,

    /// `text, piece`
    Append(Piece),
    /// `message`
    Panic,
    /// `value`
    Print,
    /// `code`
    PrintChar,
    /// An instruction for the world, whose texts are yet to become tokens.
    Command(Command),
    /// `tokens...`
    Raw,
}

/// How a value becomes text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Text,
    Int,
    Float,
    Char,
    QuotedText,
    QuotedChar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// `block`
    Flush,
    /// `block, property`
    Sensor,
    /// `block, setting, value`
    Control,
    /// `name`
    Variable,
    /// `line`, and later its pieces, each followed by its form.
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// `index, offset, len, name`. The name is the array itself until that has a place.
    Index,
    /// `value, low, high`
    Within(&'static str),
    /// `value`
    Divisor,
    /// `value`, which is an element of this entry of the layout.
    NotNull(usize),
    /// This entry of the layout starts again.
    Unspecified(usize),
    /// `pieces...`, each followed by its form.
    Panic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub dst: Option<Var>,
    pub args: Vec<Val>,
    pub site: Site,
}

impl Inst {
    pub fn set(dst: Var, value: impl Into<Val>, site: Site) -> Inst {
        Inst { op: Op::Set, dst: Some(dst), args: vec![value.into()], site }
    }

    pub fn reads(&self) -> impl Iterator<Item = Var> {
        self.args.iter().filter_map(|arg| arg.var())
    }

    /// The positions of the arguments that it may change in place.
    fn changed_positions(&self) -> std::ops::Range<usize> {
        match self.op {
            Op::Put(_) | Op::Fill(_) | Op::Write => 0..1,
            Op::Poke => 2..self.args.len(),
            _ => 0..0,
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = Var> {
        self.args[self.changed_positions()].iter().filter_map(|arg| arg.var()).chain(self.dst)
    }

    /// The arguments for which an equal value will do.
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        let changed = self.changed_positions();
        self.args.iter_mut().enumerate().filter(move |(at, _)| !changed.contains(at)).map(|(_, arg)| arg)
    }

    /// The array that it works on.
    pub fn array(&self) -> Option<Var> {
        use Op::*;
        let has_array =
            matches!(self.op, Copy | Join | Shape(_) | Get(_) | Put(_) | Fill(_) | Keep | Read(_) | Write);
        if has_array { self.args[0].var() } else { None }
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Op::Call(callee) = self.op { Some(callee) } else { None }
    }

    /// Its result follows from its arguments, and it does nothing else.
    pub fn is_arithmetic(&self) -> bool {
        matches!(self.op, Op::Set | Op::Int(_) | Op::Float(_) | Op::Test(_) | Op::Select(_) | Op::Pick)
    }

    /// It is needed only for its result.
    pub fn is_pure(&self) -> bool {
        self.dst.is_some() && !matches!(self.op, Op::Command(_) | Op::Raw)
    }

    pub fn size(&self) -> usize {
        match self.op {
            Op::Fresh | Op::Unset | Op::Check(_) | Op::Assume | Op::New | Op::Declare(_) => 0,
            Op::Shape(_) | Op::Keep => 0,
            Op::Call(_) | Op::Int(Calc::Quotient) => 2,
            Op::Pick => 2 * self.args.len() - 1,
            Op::Poke => 2 * self.args.len() - 3,
            _ => 1,
        }
    }
}
