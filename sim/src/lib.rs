//! Runs mlog text as Mindustry's logic processors do, from whichever compiler it came.
//!
//! A [`Program`] is parsed text, and a [`World`] runs some on shared blocks. Where the game would go on in
//! silence with something that the author cannot have meant, there is a [`Problem`] or a [`Notice`].
#![forbid(unsafe_code)]

mod assemble;
mod blocks;
mod execute;
mod literal;
pub mod map;
mod operators;
mod processor;
mod program;
mod statements;
mod surroundings;
mod value;
mod world;

pub use blocks::{Block, BlockKind};
pub use literal::number;
pub use processor::{Processor, Speed};
pub use program::{MOST_INSTRUCTIONS, Problem, Program};
pub use value::Value;
pub use world::{Event, Notice, StillRunning, TICKS_PER_SECOND, Watch, World};
