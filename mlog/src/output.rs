//! What the compiler gives: the text, where everything lies, and what a simulator can check.

use zyn_bytecode::SiteId;
pub use zyn_layout::Kind;

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Compiled {
    /// One instruction to a line, without labels or comments.
    pub text: String,
    /// One for each line of the text.
    pub instructions: Vec<Origin>,
    /// Each array that takes room, and each `external` variable.
    pub layout: Vec<Placed>,
    /// Slots that the code uses for itself: the stack, and tables of blocks.
    pub reserved: Vec<Placed>,
    pub warnings: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placed {
    pub name: String,
    pub kind: Kind,
    /// In the order of its slots. An array of structs keeps each field's values together.
    pub parts: Vec<Part>,
    pub slots: u32,
    /// The most steps that an access takes if its index is known only at run time.
    pub steps: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub block: String,
    pub start: u32,
    pub len: u32,
}

/// What the source says about one instruction.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Origin {
    pub site: Option<SiteId>,
    /// To be tested, in order, before it runs. Each has the site of what it guards.
    pub checks: Vec<(Check, Option<SiteId>)>,
    /// It is an `op` whose result is an integer, and so wrong if it is null or beyond 2^53.
    pub gives_integer: bool,
}

/// An `operand` is an mlog token: a variable or a literal.
#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    /// `operand + offset` is an index into `array`, and must be in `0..len`. `len` is a token too.
    Index { operand: String, offset: i64, len: String, array: String },
    /// The operand must be in `low..=high`: a shift count, a `u8`, the depth of the stack.
    Within { operand: String, low: i64, high: i64, message: &'static str },
    /// The operand must not be 0.
    Divisor { operand: String },
    /// The instruction is a `read` of an element of `array`. The slot must have been written since the last
    /// [`Check::Unspecified`] that covers it.
    Written { array: String },
    /// The operand is an element of an `array` that is in the processor, and null until it is written.
    NotNull { operand: String, array: String },
    /// The contents of this one of [`Compiled::layout`] are unspecified from here on.
    Unspecified { layout: usize },
    /// The program panics. Each piece of the message is two tokens: a value, and the number of its [`Form`].
    Panic { message: Vec<[String; 2]> },
}

/// How a value is shown in a text that is put together at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As the game's `print` shows it.
    Plain = 0,
    /// With a point, even if it is whole.
    Float = 1,
    /// As the character of that code.
    Char = 2,
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    pub title: String,
    pub site: Option<SiteId>,
    pub hint: Option<String>,
    /// The name by which `--allow` silences a warning.
    pub code: Option<&'static str>,
}

impl Problem {
    pub(crate) fn new(title: impl Into<String>, site: Option<SiteId>) -> Problem {
        Problem { title: title.into(), site, hint: None, code: None }
    }

    #[must_use]
    pub(crate) fn hint(self, hint: impl Into<String>) -> Problem {
        Problem { hint: Some(hint.into()), ..self }
    }
}
