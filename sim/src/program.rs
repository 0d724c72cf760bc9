//! Parsed mlog. Every operand, literals too, is an index into one table of variables.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::operators::{Condition, Operator};
use crate::{BlockKind, Value};

pub const MOST_INSTRUCTIONS: usize = 1000;

/// An error in mlog text, or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    pub title: String,
    /// In bytes of the text.
    pub span: Range<usize>,
    pub hint: Option<&'static str>,
}

impl Problem {
    pub(crate) fn new(title: impl Into<String>, span: Range<usize>) -> Problem {
        Problem { title: title.into(), span, hint: None }
    }

    pub(crate) fn hint(self, hint: &'static str) -> Problem {
        Problem { hint: Some(hint), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (at byte {})", self.title, self.span.start)
    }
}

impl std::error::Error for Problem {}

pub(crate) type Var = usize;

/// The first variable of every program.
pub(crate) const COUNTER: Var = 0;

#[derive(Clone, Debug)]
pub(crate) enum Meaning {
    Variable,
    Constant(Value),
    Link(BlockKind),
    /// `@this`
    This,
    /// The world sets it before each tick.
    Clock(Clock),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Clock {
    /// The ticks so far, in units of which a second has this many.
    Time(f64),
    Speed,
    Links,
}

#[derive(Clone, Debug)]
pub(crate) enum Instruction {
    Set {
        to: Var,
        from: Var,
    },
    Op {
        operator: Operator,
        to: Var,
        a: Var,
        b: Var,
    },
    Jump {
        target: Option<usize>,
        condition: Condition,
        a: Var,
        b: Var,
    },
    Select {
        to: Var,
        condition: Condition,
        a: Var,
        b: Var,
        yes: Var,
        no: Var,
    },
    Read {
        to: Var,
        block: Var,
        at: Var,
    },
    Write {
        from: Var,
        block: Var,
        at: Var,
    },
    GetLink {
        to: Var,
        index: Var,
    },
    Print(Var),
    PrintChar(Var),
    Format(Var),
    PrintFlush(Var),
    PackColour {
        to: Var,
        channels: [Var; 4],
    },
    UnpackColour {
        channels: [Var; 4],
        from: Var,
    },
    Sensor {
        to: Var,
        block: Var,
        property: Var,
    },
    /// `control enabled`, which a sensor can read back.
    Enable {
        block: Var,
        value: Var,
    },
    /// Acts on the world. It is logged as `words` and the values of `operands`, and its `results` become null.
    Act {
        words: String,
        operands: Vec<Var>,
        results: Vec<Var>,
    },
    Wait(Var),
    End,
    Stop,
    Noop,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) spans: Vec<Range<usize>>,
    pub(crate) variables: Vec<(Arc<str>, Meaning)>,
    pub(crate) by_name: HashMap<Arc<str>, Var>,
    pub(crate) warnings: Vec<Problem>,
}

impl Program {
    pub fn parse(text: &str) -> Result<Program, Problem> {
        Program::parse_with_links(text, &[])
    }

    /// `links` are blocks whose names do not say what they are.
    pub fn parse_with_links(text: &str, links: &[(&str, BlockKind)]) -> Result<Program, Problem> {
        crate::assemble::assemble(text, links)
    }

    /// Where each instruction is in the text.
    pub fn spans(&self) -> &[Range<usize>] {
        &self.spans
    }

    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    pub fn can_stop(&self) -> bool {
        self.instructions.is_empty() || self.instructions.iter().any(|it| matches!(it, Instruction::Stop))
    }
}
