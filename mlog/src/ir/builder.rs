//! Appends instructions and control flow to a function.

use super::{Block, BlockId, Calc, Cond, ENTRY, Exit, FunctionId, Guard, Inst, Op, Program, Site, Val, Var};

pub struct Builder<'p> {
    pub program: &'p mut Program,
    pub function: FunctionId,
    pub block: BlockId,
    pub site: Site,
}

impl<'p> Builder<'p> {
    pub fn new(program: &'p mut Program, function: FunctionId, site: Site) -> Builder<'p> {
        Builder { program, function, block: ENTRY, site }
    }

    /// Hands over each instruction of the program, to be pushed again or replaced.
    pub fn rewrite(program: &mut Program, mut rewrite: impl FnMut(&mut Builder, Inst)) {
        for function in program.function_ids() {
            for block in 0..program.functions[function].blocks.len() {
                Builder { program, function, block, site: None }.rewrite_block(&mut rewrite);
            }
        }
    }

    pub fn rewrite_block(&mut self, mut rewrite: impl FnMut(&mut Builder, Inst)) {
        let block = self.current();
        let (insts, exit, site) =
            (std::mem::take(&mut block.insts), std::mem::take(&mut block.exit), block.site);
        for inst in insts {
            self.site = inst.site;
            rewrite(self, inst);
        }
        self.site = site;
        self.end(exit);
    }

    pub fn current(&mut self) -> &mut Block {
        &mut self.program.functions[self.function].blocks[self.block]
    }

    pub fn new_block(&mut self) -> BlockId {
        self.program.functions[self.function].add(Block::default())
    }

    pub fn end(&mut self, exit: Exit) {
        let site = self.site;
        let block = self.current();
        (block.exit, block.site) = (exit, site);
    }

    pub fn push(&mut self, inst: Inst) {
        self.current().insts.push(inst);
    }

    pub fn assign(&mut self, dst: Var, op: Op, args: &[Val]) {
        self.push(Inst { op, dst: Some(dst), args: args.to_vec(), site: self.site });
    }

    pub fn effect(&mut self, op: Op, args: &[Val]) {
        self.push(Inst { op, dst: None, args: args.to_vec(), site: self.site });
    }

    pub fn value(&mut self, op: Op, args: &[Val]) -> Val {
        let dst = self.program.local();
        self.assign(dst, op, args);
        dst.into()
    }

    pub fn set(&mut self, dst: Var, value: impl Into<Val>) {
        self.assign(dst, Op::Set, &[value.into()]);
    }

    /// A new variable that starts with this value.
    pub fn variable(&mut self, value: impl Into<Val>) -> Var {
        let var = self.program.local();
        self.set(var, value);
        var
    }

    pub fn int(&mut self, calc: Calc, a: impl Into<Val>, b: impl Into<Val>) -> Val {
        let (a, b) = (a.into(), b.into());
        match (a.number(), b.number()) {
            (Some(a), Some(b)) if matches!(calc, Calc::Add | Calc::Mul) && a.abs().max(b.abs()) < 1e7 => {
                Val::num(if calc == Calc::Add { a + b } else { a * b })
            }
            _ => self.value(Op::Int(calc), &[a, b]),
        }
    }

    pub fn float(&mut self, calc: Calc, a: Val, b: Val) -> Val {
        self.value(Op::Float(calc), &[a, b])
    }

    pub fn add_to(&mut self, var: Var, amount: impl Into<f64>) {
        self.assign(var, Op::Int(Calc::Add), &[var.into(), Val::num(amount)]);
    }

    pub fn check_within(&mut self, value: Val, low: f64, high: f64, message: &'static str) {
        self.effect(Op::Check(Guard::Within(message)), &[value, Val::num(low), Val::num(high)]);
    }

    pub fn raw(&mut self, name: &str, args: &[Val]) {
        let name = self.program.word(name);
        self.effect(Op::Raw, &[&[name], args].concat());
    }

    /// Goes on only if the condition holds, and to `otherwise` if not.
    pub fn require(&mut self, cond: Cond, a: impl Into<Val>, b: impl Into<Val>, otherwise: BlockId) {
        let next = self.new_block();
        self.end(Exit::Branch(cond, [a.into(), b.into()], [next, otherwise]));
        self.block = next;
    }

    /// Jumps to `target`, and goes on building at `next`.
    pub fn jump(&mut self, target: BlockId, next: BlockId) {
        self.end(Exit::Jump(target));
        self.block = next;
    }

    /// Builds both arms. The closure is told whether the condition holds.
    pub fn either(
        &mut self,
        cond: Cond,
        a: impl Into<Val>,
        b: impl Into<Val>,
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let (otherwise, done) = (self.new_block(), self.new_block());
        self.require(cond, a, b, otherwise);
        arm(self, true);
        self.jump(done, otherwise);
        arm(self, false);
        self.jump(done, done);
    }

    pub fn when(&mut self, cond: Cond, a: impl Into<Val>, b: impl Into<Val>, body: impl FnOnce(&mut Self)) {
        let done = self.new_block();
        self.require(cond, a, b, done);
        body(self);
        self.jump(done, done);
    }

    /// The closure is given the block that leaves the loop.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, BlockId)) {
        let (header, done) = (self.new_block(), self.new_block());
        self.jump(header, header);
        body(self, done);
        self.jump(header, done);
    }

    pub fn for_range(&mut self, from: Val, to: Val, body: impl FnOnce(&mut Self, Val)) {
        let (index, end) = (self.variable(from), self.variable(to));
        self.when(Cond::Lt, index, end, |this| {
            this.repeat(|this, done| {
                body(this, index.into());
                this.add_to(index, 1);
                this.require(Cond::Lt, index, end, done);
            });
        });
    }
}
