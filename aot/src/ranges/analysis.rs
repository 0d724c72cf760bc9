//! Finds an interval for each integer, and the comparisons that are known to hold at each point.

use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, Function, Inst, InstructionData, Opcode, Value, ValueDef};

use super::interval::Interval;

/// These keep the analysis linear. Reaching one only leaves checks in place.
const MOST_WIDENINGS: usize = 16;
const MOST_COMPARISONS: usize = 12;
const NARROWINGS: usize = 2;

/// `left + offset`, which does not wrap, compares with `right` in this way.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub left: Value,
    pub offset: i128,
    pub condition: IntCC,
    pub right: Value,
}

impl Comparison {
    pub fn negated(self) -> Comparison {
        Comparison { condition: self.condition.complement(), ..self }
    }

    /// For one without an offset.
    fn swapped(self) -> Comparison {
        Comparison { left: self.right, offset: 0, condition: self.condition.swap_args(), right: self.left }
    }
}

#[derive(Clone, Copy)]
pub struct Point {
    block: Block,
    /// Rises through each block, and from a block to those that it dominates.
    time: u32,
    /// What holds besides, if the point is on an edge out of the block.
    edge: Option<Comparison>,
}

/// One way into a block.
#[derive(Clone)]
pub struct Edge {
    pub point: Point,
    pub arguments: Vec<Value>,
}

pub struct Analysis<'f> {
    pub func: &'f Function,
    pub tree: &'f DominatorTree,
    times: SecondaryMap<Inst, u32>,
    pub edges: SecondaryMap<Block, Vec<Edge>>,
    /// By left operand and then by time: comparisons, each with the point after which it holds.
    comparisons: SecondaryMap<Value, Vec<(Point, Comparison)>>,
    /// These hold wherever the value is defined.
    intervals: SecondaryMap<Value, Interval>,
    is_length: SecondaryMap<Value, bool>,
}

impl<'f> Analysis<'f> {
    pub fn new(
        func: &'f Function,
        cfg: &ControlFlowGraph,
        tree: &'f DominatorTree,
        lengths: &[Value],
    ) -> Self {
        let mut analysis = Analysis {
            func,
            tree,
            times: SecondaryMap::new(),
            edges: SecondaryMap::new(),
            comparisons: SecondaryMap::new(),
            intervals: SecondaryMap::with_default(Interval::EMPTY),
            is_length: SecondaryMap::new(),
        };
        lengths.iter().for_each(|&len| analysis.is_length[len] = true);
        analysis.survey(cfg);
        analysis.solve();
        analysis
    }

    /// Numbers the instructions, and collects the edges and the comparisons.
    fn survey(&mut self, cfg: &ControlFlowGraph) {
        let (func, dfg) = (self.func, &self.func.dfg);
        let mut time = 0;
        for &block in self.tree.cfg_rpo() {
            time += 1;
            if let [Edge { point: Point { edge: Some(taken), .. }, .. }] = self.edges[block][..]
                && cfg.pred_iter(block).count() == 1
            {
                self.learn(Point { block, time, edge: None }, taken);
            }
            for inst in func.layout.block_insts(block) {
                time += 1;
                self.times[inst] = time;
                let point = Point { block, time, edge: None };
                let tested = match dfg.insts[inst].opcode() {
                    Opcode::Trapnz | Opcode::Brif => self.comparison(self.argument(inst, 0)),
                    _ => None,
                };
                if let (Opcode::Trapnz, Some(fails)) = (dfg.insts[inst].opcode(), tested) {
                    self.learn(point, fails.negated());
                }
                let targets = dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
                for (position, target) in targets.iter().enumerate() {
                    let edge = tested.map(|test| if position == 0 { test } else { test.negated() });
                    let arguments = target.args(&dfg.value_lists).filter_map(|argument| argument.as_value());
                    let arguments = arguments.map(|value| dfg.resolve_aliases(value)).collect();
                    self.edges[target.block(&dfg.value_lists)]
                        .push(Edge { point: Point { edge, ..point }, arguments });
                }
            }
        }
    }

    fn learn(&mut self, point: Point, comparison: Comparison) {
        for comparison in [comparison, comparison.swapped()] {
            self.comparisons[comparison.left].push((point, comparison));
            if let Some((left, offset)) = self.as_checked_offset(comparison.left) {
                self.comparisons[left].push((point, Comparison { left, offset, ..comparison }));
            }
        }
    }

    /// Sees a value as another plus a constant.
    fn as_checked_offset(&self, value: Value) -> Option<(Value, i128)> {
        let dfg = &self.func.dfg;
        let inst = dfg.value_def(value).inst()?;
        let sign = match dfg.insts[inst].opcode() {
            Opcode::SaddOverflow => 1,
            Opcode::SsubOverflow => -1,
            _ => return None,
        };
        let constant = dfg.value_def(self.argument(inst, 1)).inst()?;
        let InstructionData::UnaryImm { imm, .. } = dfg.insts[constant] else { return None };
        Some((self.argument(inst, 0), sign * i128::from(imm.bits())))
    }

    pub fn argument(&self, inst: Inst, position: usize) -> Value {
        self.func.dfg.resolve_aliases(self.func.dfg.inst_args(inst)[position])
    }

    /// The comparison of two words that gave this value.
    pub fn comparison(&self, value: Value) -> Option<Comparison> {
        let inst = self.func.dfg.value_def(value).inst()?;
        let InstructionData::IntCompare { cond, .. } = self.func.dfg.insts[inst] else { return None };
        let (left, right) = (self.argument(inst, 0), self.argument(inst, 1));
        (self.func.dfg.value_type(left) == I64).then_some(Comparison {
            left,
            offset: 0,
            condition: cond,
            right,
        })
    }

    pub fn before(&self, inst: Inst) -> Point {
        let block = self.func.layout.inst_block(inst).expect("the instruction is in the function");
        Point { block, time: self.times[inst], edge: None }
    }

    pub fn defining_block(&self, value: Value) -> Block {
        match self.func.dfg.value_def(value) {
            ValueDef::Param(block, _) => block,
            definition => self.before(definition.unwrap_inst()).block,
        }
    }

    /// The latest comparisons that hold at a point and have this value on the left.
    pub fn known_about(&self, value: Value, point: Point) -> impl Iterator<Item = Comparison> + use<'_, 'f> {
        let all = &self.comparisons[value];
        let earlier = all[..all.partition_point(|known| known.0.time < point.time)].iter().rev();
        let dominating = earlier
            .take(MOST_COMPARISONS)
            .filter(move |known| self.tree.block_dominates(known.0.block, point.block));
        let on_edge = point.edge.into_iter().flat_map(|edge| [edge, edge.swapped()]);
        on_edge.filter(move |edge| edge.left == value).chain(dominating.map(|known| known.1))
    }

    pub fn interval(&self, value: Value) -> Interval {
        self.intervals[value]
    }

    pub fn interval_at(&self, value: Value, point: Point) -> Interval {
        let narrow = |interval: Interval, known: Comparison| {
            interval
                .plus(known.offset)
                .satisfying(known.condition, self.intervals[known.right])
                .plus(-known.offset)
        };
        self.known_about(value, point).fold(self.intervals[value], narrow)
    }

    /// The intervals of an instruction's two operands.
    pub fn operands(&self, inst: Inst) -> [Interval; 2] {
        [0, 1].map(|position| self.interval_at(self.argument(inst, position), self.before(inst)))
    }

    /// What an addition, a subtraction or a multiplication would give if it did not overflow.
    pub fn exact_result(&self, inst: Inst) -> Option<Interval> {
        let operation: fn(i128, i128) -> i128 = match self.func.dfg.insts[inst].opcode() {
            Opcode::Iadd | Opcode::SaddOverflow => |a, b| a + b,
            Opcode::Isub | Opcode::SsubOverflow => |a, b| a - b,
            Opcode::Imul | Opcode::SmulOverflow => |a, b| a * b,
            _ => return None,
        };
        let [a, b] = self.operands(inst);
        Some(if a.is_empty() || b.is_empty() { Interval::EMPTY } else { a.corners(b, operation) })
    }

    /// Starts from the guess that no loop repeats, and widens until the intervals explain themselves.
    fn solve(&mut self) {
        let has_loops = self.tree.cfg_postorder().iter().any(|&block| self.is_loop_head(block));
        if !has_loops {
            self.pass(|_, incoming| incoming);
            return;
        }
        if (0..MOST_WIDENINGS).all(|_| self.pass(Interval::widen)) {
            self.pass(|_, _| Interval::ALL);
        }
        for _ in 0..NARROWINGS {
            self.pass(Interval::meet);
        }
    }

    fn is_loop_head(&self, block: Block) -> bool {
        let start = self.func.layout.first_inst(block).map_or(0, |inst| self.times[inst]);
        self.edges[block].iter().any(|edge| edge.point.time >= start)
    }

    /// Says whether a parameter of a loop changed. `update` gets its interval and that of what reaches it.
    fn pass(&mut self, update: impl Fn(Interval, Interval) -> Interval) -> bool {
        let (func, mut has_changed) = (self.func, false);
        for &block in self.tree.cfg_rpo() {
            let is_loop_head = self.is_loop_head(block);
            for (position, &param) in func.dfg.block_params(block).iter().enumerate() {
                let edges = self.edges[block].iter();
                let incoming = edges.map(|edge| self.interval_at(edge.arguments[position], edge.point));
                let mut interval = incoming.reduce(Interval::join).unwrap_or(Interval::ALL);
                if is_loop_head {
                    interval = update(self.intervals[param], interval);
                    has_changed |= interval != self.intervals[param];
                }
                self.intervals[param] = interval;
            }
            for inst in func.layout.block_insts(block) {
                for (position, &result) in func.dfg.inst_results(inst).iter().enumerate() {
                    let is_word = position == 0 && func.dfg.value_type(result) == I64;
                    let interval = if is_word { self.evaluate(inst) } else { Interval::ALL };
                    self.intervals[result] =
                        if self.is_length[result] { interval.meet(Interval::LENGTH) } else { interval };
                }
            }
        }
        has_changed
    }

    fn evaluate(&self, inst: Inst) -> Interval {
        let data = &self.func.dfg.insts[inst];
        if let Some(exact) = self.exact_result(inst) {
            // A checked result is used only if it fits.
            let is_checked = self.func.dfg.inst_results(inst).len() > 1;
            return if is_checked { exact.meet(Interval::ALL) } else { exact.wrapped() };
        }
        let binary = |operation: fn(Interval, Interval) -> Interval| {
            let [a, b] = self.operands(inst);
            if a.is_empty() || b.is_empty() { Interval::EMPTY } else { operation(a, b) }
        };
        match (data, data.opcode()) {
            (InstructionData::UnaryImm { imm, .. }, _) => Interval::only(imm.bits()),
            (_, Opcode::Uload8) => Interval::new(0, 255),
            // Only the outcome of a test is ever extended.
            (_, Opcode::Uextend) => Interval::new(0, 1),
            (_, Opcode::Popcnt) => Interval::new(0, 64),
            // The least integer has been checked for.
            (_, Opcode::Iabs) => Interval::new(0, i64::MAX.into()),
            (_, Opcode::Sdiv) => binary(Interval::quotient),
            (_, Opcode::Srem) => binary(Interval::remainder),
            (_, Opcode::Band) => binary(Interval::and),
            (_, Opcode::Bor | Opcode::Bxor) => binary(Interval::mixed_bits),
            (_, Opcode::Smin) => binary(|a, b| a.corners(b, i128::min)),
            (_, Opcode::Smax) => binary(|a, b| a.corners(b, i128::max)),
            // A count outside these has failed its check.
            (_, Opcode::Sshr) => binary(|a, b| a.corners(b, |a, b| a >> b.clamp(0, 63))),
            (_, Opcode::Ishl) => binary(|a, b| a.corners(b, |a, b| a << b.clamp(0, 63)).wrapped()),
            _ => Interval::ALL,
        }
    }
}
