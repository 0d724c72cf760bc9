//! The intermediate form: blocks with parameters, over values of one slot each.
//!
//! References carry no counts here. A value simply exists until its last use, and `emit` works out
//! the retains and releases that make this true.

mod call_graph;
mod function;
mod graph;
mod liveness;
mod op;
mod placement;
mod reachable;
mod unit;

pub use call_graph::CallGraph;
pub use function::{
    Aliases, Block, BlockId, Const, Edge, Exit, ExitKind, Function, Inst, Value, Values, Var,
};
pub use graph::{Dominators, Loops, Predecessors};
pub use liveness::{LiveSet, Liveness};
pub use op::{Location, Op};
pub use placement::Placement;
pub use reachable::prune;
pub use unit::{ConstantSite, Loan, Origin, OriginId, SetFlag, Unit};
