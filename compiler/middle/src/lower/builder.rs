//! Appends instructions to the function that is being lowered.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::smallvec;
use zyn_bytecode::{Condition, Constant, IntOp, Slot, TypeId};
use zyn_source::{Diagnostic, Span, limits};
use zyn_types::tree::{Body, ExprId, LocalId, TypeRef};
use zyn_types::{FunctionId, Instance, Ty};

use super::loops::LoopTargets;
use super::scope::{Binding, Scope};
use super::{Lowered, Lowering, Stop};
use crate::ir::{
    Block, BlockId, Const, Edge, Exit, ExitKind, Function, Inst, Op, Origin, OriginId, Value, Values,
};
use crate::opt::fold;

/// The tree that is being lowered, and what its names stand for.
pub struct Frame {
    pub function: Option<FunctionId>,
    pub body: Rc<Body>,
    pub arguments: Rc<[Ty]>,
    pub locals: HashMap<LocalId, Binding>,
    /// The parameters whose values follow the result at each return.
    pub returned: Vec<LocalId>,
    pub loops: Vec<LoopTargets>,
    /// The collection may be half changed, so destructors wait for the caller.
    pub in_place: bool,
    /// In a generator, the `Option` of its element.
    pub step: Option<Ty>,
}

impl Frame {
    pub fn of(instance: &Instance, body: Rc<Body>) -> Frame {
        Frame::new(Some(instance.function), body, instance.arguments.clone())
    }

    /// A fresh one for the same tree.
    pub fn sibling(&self) -> Frame {
        Frame::new(self.function, self.body.clone(), self.arguments.clone())
    }

    pub fn instance(&self) -> Option<Instance> {
        Some(Instance { function: self.function?, arguments: self.arguments.clone() })
    }

    fn new(function: Option<FunctionId>, body: Rc<Body>, arguments: Rc<[Ty]>) -> Frame {
        Frame {
            function,
            step: None,
            body,
            arguments,
            locals: HashMap::new(),
            returned: Vec::new(),
            loops: Vec::new(),
            in_place: false,
        }
    }

    fn without_tree() -> Frame {
        let (params, exprs, patterns, locals, types) = Default::default();
        Frame::new(
            None,
            Rc::new(Body { params, value: ExprId(0), exprs, patterns, locals, types }),
            Rc::default(),
        )
    }
}

pub struct Builder<'a, 'p> {
    pub cx: &'a mut Lowering<'p>,
    pub function: Function,
    pub frame: Frame,
    pub scopes: Vec<Scope>,
    /// The function runs while compiling only, and all globals that it sets lie in memory.
    pub in_thunk: bool,
    current: BlockId,
    /// Whether anything jumps to each block. Code for a block that nothing reaches is not lowered.
    reached: Vec<bool>,
    /// The slots that instructions have given so far.
    computed: usize,
    span: Option<Span>,
    origin: Option<OriginId>,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub fn new(cx: &'a mut Lowering<'p>) -> Self {
        Builder {
            cx,
            function: Function::named(Rc::default()),
            frame: Frame::without_tree(),
            scopes: vec![Scope::new()],
            in_thunk: false,
            current: BlockId(0),
            reached: vec![true],
            computed: 0,
            span: None,
            origin: None,
        }
    }

    /// Attributes what is emitted next to a place in the source.
    pub fn at(&mut self, span: Span) {
        if self.span != Some(span) {
            (self.span, self.origin) = (Some(span), None);
            if !self.cx.program.sources().file(span.file).is_library {
                self.cx.blame = span;
            }
        }
    }

    /// What is emitted next appears in no trace.
    pub fn forget_place(&mut self) {
        self.span = None;
    }

    fn origin(&mut self) -> OriginId {
        let Some(span) = self.span else { return OriginId::default() };
        let function = &self.function.name;
        *self.origin.get_or_insert_with(|| {
            self.cx.unit.new_origin(Origin::Source { span, function: function.clone() })
        })
    }

    pub fn ty(&mut self, reference: TypeRef) -> Ty {
        self.cx.program.types().substitute(self.frame.body.types[reference.index()], &self.frame.arguments)
    }

    pub fn type_of(&mut self, expr: ExprId) -> Ty {
        self.ty(self.frame.body.exprs[expr.index()].ty)
    }

    pub fn int(&mut self, int: i64) -> Value {
        self.function.int(int)
    }

    pub fn text(&mut self, text: &str) -> Value {
        let id = self.cx.constant(Constant::Str(text.into()));
        self.function.constant(Const::Object(id, Slot::Ref(TypeId::STR)))
    }

    pub fn zeros(&mut self, slots: &[Slot]) -> Values {
        slots.iter().map(|&slot| self.function.constant(Const::zero(slot))).collect()
    }

    pub fn emit(&mut self, op: Op, args: &[Value], slots: &[Slot]) -> Values {
        let results: Values = slots.iter().map(|&slot| self.function.new_value(slot)).collect();
        self.computed += results.len();
        let origin = if matches!(op, Op::Get(_) | Op::Set(_)) { OriginId::default() } else { self.origin() };
        self.function[self.current].insts.push(Inst::new(op, args, &results, origin));
        if self.function.is_entry && op.is_script_call() {
            self.cx.unit.top_level_calls.push(op);
        }
        results
    }

    pub fn check_size(&self) -> Lowered<()> {
        if self.computed <= limits::FUNCTION_SLOTS {
            return Ok(());
        }
        let label = format!("by here it computes more than {} slots of 8 bytes", limits::FUNCTION_SLOTS);
        let error = Diagnostic::error(format!("`{}` is too large", self.function.name), self.cx.blame, label);
        Err(Stop::Refused(Box::new(error.hint("move some of its code to other functions"))))
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, args, &[]);
    }

    pub fn value(&mut self, op: Op, args: &[Value], slot: Slot) -> Value {
        if let Some(known) = fold::scalar(&mut self.function, op, args) {
            return known;
        }
        let value = self.emit(op, args, &[slot])[0];
        self.function.values[value.index()].never_null = matches!(op, Op::New(_) | Op::NewArray(_));
        value
    }

    pub fn int_op(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.value(Op::Int(op), &[a, b], Slot::Int)
    }

    pub fn test(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.value(Op::Compare(condition), &[a, b], Slot::Int)
    }

    pub fn panic_if(&mut self, condition: Condition, a: Value, b: Value, message: &str) {
        let message = self.text(message);
        self.effect(Op::PanicIf(condition), &[a, b, message]);
    }

    /// Records what the type says of values that were just defined.
    pub fn note_type(&mut self, values: &[Value], ty: Ty) -> Lowered<()> {
        if let [value] = values
            && self.cx.layout(ty)?.never_null
            && self.function.is_counted(*value)
        {
            self.function.values[value.index()].never_null = true;
        }
        Ok(())
    }

    pub fn add_slot_param(&mut self, slot: Slot) -> Value {
        let value = self.function.new_value(slot);
        self.function.blocks[0].params.push(value);
        value
    }

    pub fn add_param(&mut self, ty: Ty) -> Lowered<Values> {
        let values: Values =
            self.cx.layout(ty)?.slots.iter().map(|&slot| self.add_slot_param(slot)).collect();
        self.note_type(&values, ty)?;
        Ok(values)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.new_join(&[])
    }

    pub fn new_join(&mut self, slots: &[Slot]) -> BlockId {
        let params = slots.iter().map(|&slot| self.function.new_value(slot)).collect();
        self.reached.push(false);
        self.function.new_block(Block { params, ..Block::default() })
    }

    /// Goes on in a block, and gives its parameters.
    pub fn enter(&mut self, block: BlockId) -> Lowered<Values> {
        self.current = block;
        if self.reached[block.index()] {
            Ok(self.function[block].params.clone())
        } else {
            Err(Stop::Diverged)
        }
    }

    fn finish(&mut self, exit: Exit) {
        exit.edges.iter().for_each(|edge| self.reached[edge.to.index()] = true);
        self.function[self.current].exit = exit;
    }

    pub fn jump(&mut self, to: BlockId, args: &[Value]) {
        self.finish(Exit::jump(Edge { to, args: args.into() }));
    }

    pub fn branch(&mut self, condition: Condition, a: Value, b: Value, yes: BlockId, no: BlockId) {
        match fold::condition(&self.function, condition, a, b) {
            Some(holds) => self.jump(if holds { yes } else { no }, &[]),
            None => {
                let has_site = self.cx.unit.purpose == crate::Purpose::Processor;
                let origin = if has_site { self.origin() } else { OriginId::default() };
                let edges = smallvec![Edge::plain(yes), Edge::plain(no)];
                self.finish(Exit { kind: ExitKind::Branch(condition), args: smallvec![a, b], edges, origin });
            }
        }
    }

    pub fn branch_on(&mut self, flag: Value, yes: BlockId, no: BlockId) {
        let zero = self.int(0);
        self.branch(Condition::IntNe, flag, zero, yes, no);
    }

    /// Goes on only if the condition holds.
    pub fn require(&mut self, condition: Condition, a: Value, b: Value, otherwise: BlockId) -> Lowered<()> {
        let next = self.new_block();
        self.branch(condition, a, b, next, otherwise);
        self.enter(next).map(drop)
    }

    pub fn require_true(&mut self, flag: Value, otherwise: BlockId) -> Lowered<()> {
        let zero = self.int(0);
        self.require(Condition::IntNe, flag, zero, otherwise)
    }

    pub fn give(&mut self, values: &[Value]) {
        self.finish(Exit { kind: ExitKind::Return, args: values.into(), ..Exit::default() });
    }

    pub fn panic<T>(&mut self, message: Value) -> Lowered<T> {
        self.hold_everything()?;
        let origin = self.origin();
        self.finish(Exit { kind: ExitKind::Panic, args: smallvec![message], origin, ..Exit::default() });
        Err(Stop::Diverged)
    }

    pub fn unreachable<T>(&mut self) -> Lowered<T> {
        let message = self.text("reached code that cannot be reached");
        self.panic(message)
    }
}
