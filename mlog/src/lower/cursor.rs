//! A position that moves down through a list of parts and back: the top of the stack, or the segment in use.

use crate::Part;
use crate::ir::{Builder, Cond, Exit, FunctionId, Inst, Op, Program, Val, Var};

/// Above any position.
const BEYOND: f64 = 1e6;

pub struct Cursor {
    /// The lowest slot in use.
    pub position: Var,
    pub block: Val,
    bounds: Bounds,
    overflow: &'static str,
}

enum Bounds {
    OnePart {
        start: u32,
    },
    /// At `floor` and `ceiling` a routine moves to the next part or to the one before.
    Parts {
        count: usize,
        part: Var,
        floor: Var,
        ceiling: Var,
        advance: FunctionId,
        retreat: FunctionId,
    },
}

impl Cursor {
    /// Each of the parts, of which there is at least one, has room for the `largest` frame.
    pub fn new(program: &mut Program, parts: &[Part], largest: u32, overflow: &'static str) -> Cursor {
        let (position, end) = (program.shared(), |part: &Part| Val::num(part.start + part.len));
        program.prepend([Inst::set(position, end(&parts[0]), None)]);
        if let [only] = parts {
            let bounds = Bounds::OnePart { start: only.start };
            return Cursor { position, block: program.word(&only.block), bounds, overflow };
        }
        let [block, part, floor, ceiling] = [(); 4].map(|()| program.shared());
        let enter = |program: &mut Program, at: usize| {
            [
                Inst::set(part, Val::count(at), None),
                Inst::set(block, program.word(&parts[at].block), None),
                Inst::set(floor, Val::num(parts[at].start + largest), None),
                Inst::set(ceiling, if at == 0 { Val::num(BEYOND) } else { end(&parts[at]) }, None),
            ]
        };
        let first = enter(program, 0);
        program.prepend(first);
        let left_at: Vec<_> = parts[1..].iter().map(|_| program.shared()).collect();
        let [advance, retreat] = [true, false].map(|is_advance| {
            let function = program.add_function();
            let mut out = Builder::new(program, function, None);
            for (lower, &left_at) in left_at.iter().enumerate() {
                let (from, to) = if is_advance { (lower, lower + 1) } else { (lower + 1, lower) };
                let next = out.new_block();
                out.require(Cond::Eq, part, Val::count(from), next);
                if is_advance {
                    out.set(left_at, position);
                }
                out.set(position, if is_advance { end(&parts[to]) } else { left_at.into() });
                enter(out.program, to).into_iter().for_each(|inst| out.push(inst));
                out.end(Exit::Return);
                out.block = next;
            }
            out.set(part, Val::count(parts.len()));
            out.end(Exit::Return);
            function
        });
        let bounds = Bounds::Parts { count: parts.len(), part, floor, ceiling, advance, retreat };
        Cursor { position, block: block.into(), bounds, overflow }
    }

    /// Comes before the position is lowered by a frame of this size.
    pub fn make_room(&self, out: &mut Builder, size: usize) {
        match self.bounds {
            Bounds::OnePart { start } => {
                out.check_within(self.position.into(), f64::from(start) + size as f64, BEYOND, self.overflow);
            }
            Bounds::Parts { count, part, floor, advance, .. } => {
                out.when(Cond::Lt, self.position, floor, |out| call_rarely(out, advance));
                out.check_within(part.into(), 0.0, (count - 1) as f64, self.overflow);
            }
        }
    }

    /// Comes after the position is raised by a frame.
    pub fn settle(&self, out: &mut Builder) {
        if let Bounds::Parts { ceiling, retreat, .. } = self.bounds {
            out.when(Cond::Le, ceiling, self.position, |out| call_rarely(out, retreat));
        }
    }
}

fn call_rarely(out: &mut Builder, function: FunctionId) {
    out.current().is_rare = true;
    out.effect(Op::Call(function), &[]);
}
