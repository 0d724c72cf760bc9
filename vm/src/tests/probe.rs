//! The translator in reverse: from the steps of a handler, a function that translates to them.
//!
//! The *probe* gets each register operand as a parameter. A driver builds the arguments, calls it,
//! notes what came of them, and repeats. A new fusion of known steps thus needs no test of its own.

use super::operators::{CONDITIONS, FLOAT_OPS, INT_OPS, UNARY_OPS};
use super::program::*;
use crate::code::{Family as F, Kind, Opcode, Stride, Unit, Via};

pub const PROBE: FunctionId = FunctionId(0);
/// The value of first operands and of memory. Second operands are 2, so most tests go both ways. With
/// the last seed every object is shared.
pub const SEEDS: [i64; 3] = [1, 2, 3];
const LEN: i64 = 4;
/// The probe's registers below this are for parameters.
const LOCALS: u32 = 32;

fn plain(family: F, a: Via) -> (Opcode, bool) {
    (Opcode { kind: family.into(), a, b: Via::Nothing }, false)
}

/// Adds the steps without which these cannot occur.
fn completed(pattern: &[(Opcode, bool)]) -> Vec<(Opcode, bool)> {
    let mut steps = pattern.to_vec();
    let has = |families: &[F]| pattern.iter().any(|step| families.contains(&step.0.kind.0));
    let (first, Kind(last, variant)) = (pattern[0].0.kind.0, pattern[pattern.len() - 1].0.kind);
    let unit = if variant == Stride::Byte as u8 { Unit::Byte } else { Unit::Word };
    let store =
        |unit: Unit| (Opcode { kind: Kind(F::Store, unit as u8), ..plain(F::Store, Via::Imm).0 }, false);
    match last {
        F::Global | F::Field | F::Element | F::Append => steps.push(store(unit)),
        F::Expose => steps.push(plain(F::Return, Via::Reg)),
        _ if has(&[F::Allocate, F::AllocateSlowly]) && last != F::Adopt => {
            steps.push(plain(F::Adopt, Via::Nothing))
        }
        _ => {}
    }
    let locators = [F::Global, F::Field, F::Element, F::Append, F::Allocate, F::AllocateSlowly];
    let lead_in = match first {
        F::Fetch => vec![plain(F::Call, Via::Nothing)],
        F::Expose | F::CallMethod => vec![plain(F::Move, Via::Reg)],
        _ if has(&locators) => vec![],
        _ if last == F::Adopt => vec![plain(F::Allocate, Via::Nothing)],
        F::Load | F::Store if pattern[0].0.kind.1 == Unit::Byte as u8 => {
            let kind = Kind(F::Element, Stride::Byte as u8);
            vec![(Opcode { kind, a: Via::Reg, b: Via::Imm }, false), store(Unit::Byte)]
        }
        _ if has(&[F::Load, F::Store, F::Replace, F::Take, F::LoadUnique]) => {
            vec![plain(F::Field, Via::Reg), store(Unit::Word)]
        }
        _ => vec![],
    };
    [lead_in, steps].concat()
}

#[derive(Clone, Copy)]
struct Typed {
    opcode: Opcode,
    is_temp: bool,
    a: Slot,
    b: Slot,
    /// Of the result, or of the slot that is accessed.
    value: Slot,
}

/// Works backwards, since what a load gives is decided by the step that uses it. Also returns what the
/// accumulator must hold at the start.
fn typed(program: &mut Program, steps: &[(Opcode, bool)]) -> (Vec<Typed>, Option<Slot>) {
    let leaf = Slot::Ref(program.ty(ObjectKind::Record, &[]));
    let (mut wanted, mut accessed, mut all) = (None, Vec::new(), Vec::new());
    for &(opcode, is_temp) in steps.iter().rev() {
        let Kind(family, variant) = opcode.kind;
        let at = usize::from(variant);
        let scalar = |is_float| if is_float { Slot::Float } else { Slot::Int };
        let mut sequence = |kind, slots: &[Slot]| Slot::Ref(program.ty(kind, slots));
        let value = match family {
            F::Float => Slot::Float,
            F::Unary if UNARY_OPS[at].gives_float() => Slot::Float,
            F::Load if variant == Unit::Float as u8 => Slot::Float,
            F::Int | F::Unary | F::Compare | F::ByConstant | F::Len | F::Load | F::Call => {
                wanted.take().unwrap_or(Slot::Int)
            }
            F::Take | F::LoadUnique | F::MakeUnique | F::Cast => wanted.take().unwrap_or(leaf),
            F::Replace => leaf,
            _ => scalar(opcode.a == Via::FloatAcc),
        };
        let a = match family {
            F::Unary => scalar(UNARY_OPS[at].takes_float()),
            F::Compare | F::Branch => scalar(!CONDITIONS[at].takes_ints()),
            F::Retain | F::Release => leaf,
            F::Len | F::Shorten => sequence(ObjectKind::Array, &[Slot::Int]),
            F::Truncate => sequence(ObjectKind::Array, &[leaf]),
            F::Global => accessed[0],
            F::Field => sequence(ObjectKind::Record, &[&[Slot::Any], &accessed[..]].concat()),
            F::Element | F::Append if variant == Stride::Byte as u8 => {
                sequence(ObjectKind::Bytes, &[Slot::Int])
            }
            F::Element | F::Append if variant == Stride::Word as u8 => {
                sequence(ObjectKind::Array, &accessed[..1])
            }
            F::Element => sequence(ObjectKind::Array, &[&[Slot::Any], &accessed[..]].concat()),
            F::Append => sequence(ObjectKind::Array, &[&accessed[..], &[Slot::Any]].concat()),
            _ => value,
        };
        match family {
            F::Load | F::Store | F::Replace | F::Take | F::LoadUnique => accessed.insert(0, value),
            F::Global | F::Field | F::Element | F::Append | F::Allocate => accessed.clear(),
            _ => {}
        }
        let b = if a.is_ref() { Slot::Int } else { a };
        wanted =
            [(opcode.a, a), (opcode.b, b)].iter().find(|(via, _)| *via == Via::Acc).map(|x| x.1).or(wanted);
        all.push(Typed { opcode, is_temp, a, b, value });
    }
    all.reverse();
    (all, wanted)
}

struct Writer {
    program: Program,
    seed: i64,
    /// Each with its value, if it is a scalar.
    params: Vec<(Param, i64)>,
    results: Vec<Slot>,
    /// The results that must reach their registers.
    kept: Vec<(u32, Slot)>,
    owned: Vec<u32>,
    /// The code that each jump leads to.
    exits: Vec<Vec<Instr>>,
    /// The registers in the two accumulators.
    acc: u32,
    float_acc: u32,
    next_local: u32,
    /// The slot that the next access uses.
    place: Option<Place>,
}

fn scalar(slot: Slot, value: i64) -> Operand {
    match slot {
        Slot::Int => Int(value),
        Slot::Float => float(value as f64),
        _ => Null,
    }
}

fn reg(operand: Operand) -> u32 {
    let Operand::Reg(reg) = operand else { unreachable!() };
    reg.0
}

fn type_of(slot: Slot) -> TypeId {
    let Slot::Ref(ty) = slot else { unreachable!() };
    ty
}

impl Writer {
    fn operand(&mut self, via: Via, slot: Slot, passing: Passing, value: i64) -> Operand {
        match via {
            Via::Nothing | Via::Imm => scalar(slot, value),
            Via::Acc => r(self.acc),
            Via::FloatAcc => r(self.float_acc),
            Via::Reg | Via::Reg2 => {
                self.params.push((Param { slot, passing }, value));
                r(self.params.len() as u32 - 1)
            }
        }
    }

    fn first(&mut self, step: &Typed) -> Operand {
        self.operand(step.opcode.a, step.a, Passing::Borrowed, self.seed)
    }

    fn local(&mut self, slot: Slot, is_temp: bool) -> u32 {
        self.next_local += 1;
        self.kept.extend((!is_temp).then_some((self.next_local, slot)));
        self.next_local
    }

    fn result(&mut self, slot: Slot, is_temp: bool) -> Reg {
        let dst = self.local(slot, is_temp);
        *(if slot == Slot::Float { &mut self.float_acc } else { &mut self.acc }) = dst;
        Reg(dst)
    }

    fn owned_result(&mut self, slot: Slot) -> Reg {
        let dst = self.result(slot, false);
        self.owned.push(dst.0);
        dst
    }

    fn unique_parameter(&mut self, slot: Slot) -> Instr {
        let src = self.operand(Via::Reg, slot, Passing::Owned, 0);
        self.acc = reg(src);
        self.owned.push(self.acc);
        Instr::MakeUnique { dst: Reg(self.acc), src }
    }

    /// A label, to be resolved later, for code that notes the state at this point and returns.
    fn exit(&mut self) -> Label {
        let mut code = vec![note(Slot::Int, Int(100 + self.exits.len() as i64))];
        code.extend(self.kept.iter().map(|&(reg, slot)| note(slot, r(reg))));
        code.extend(self.owned.iter().flat_map(|&reg| [note_object(reg), release(reg)]));
        self.exits.push(code);
        Label(self.exits.len() as u32 - 1)
    }

    fn next_slot(&mut self) -> Place {
        let place = self.place.expect("something is located");
        if let Some(Place::Field { ty, slot, .. } | Place::Element { ty, slot, .. }) = &mut self.place {
            *slot = (*slot + 1).min(self.program.module.types[ty.index()].slots.len() as u32 - 1);
        }
        place
    }

    /// The operands of the next steps, as long as they are of this family.
    fn run_of(&mut self, family: F, rest: &mut &[Typed]) -> Vec<Operand> {
        let run = rest.split_off(..rest.iter().take_while(|step| step.opcode.kind.0 == family).count());
        run.unwrap_or_default().iter().map(|step| self.first(step)).collect()
    }

    /// The instruction for the next step, and for those after it that the same instruction makes.
    fn instruction(&mut self, rest: &mut &[Typed]) -> Option<Instr> {
        let step = *rest.split_off_first()?;
        let Typed { opcode: Opcode { kind: Kind(family, variant), .. }, is_temp, value, .. } = step;
        let (at, next) = (usize::from(variant), rest.first().map(|next| next.opcode.kind.0));
        let a = match family {
            F::Release | F::Replace => self.operand(step.opcode.a, step.a, Passing::Owned, 0),
            F::Move if next == Some(F::CallMethod) => Null,
            _ => self.first(&step),
        };
        // Dividing by the constant 2 would be another step.
        let divides = family == F::Int && matches!(INT_OPS[at], IntOp::Div | IntOp::Rem);
        let b = if divides && step.opcode.b == Via::Imm { 1 } else { 2 };
        let b = self.operand(step.opcode.b, step.b, Passing::Borrowed, b);
        Some(match family {
            F::Move if next == Some(F::CallMethod) => {
                rest.split_off_first();
                let (ty, selector) =
                    (self.program.ty(ObjectKind::Record, &[]), self.program.selector(signature(&[], &[])));
                let method = self.program.function(signature(&[Slot::Ref(ty)], &[]), vec![ret(&[])]);
                self.program.module.types[ty.index()].methods.push((selector, method));
                let receiver = match step.opcode.a {
                    Via::Imm => self.program.constant(Constant::Unit(ty)),
                    via => self.operand(via, Slot::Ref(ty), Passing::Borrowed, 0),
                };
                call_method(selector, &[receiver], &[])
            }
            F::Move if next == Some(F::Expose) => {
                let last = rest.split_off(..2)?[1];
                self.results = vec![last.a, step.a];
                ret(&[self.first(&last), a])
            }
            F::Move => set(self.local(value, false), a),
            F::Int => Instr::Int { op: INT_OPS[at], dst: self.result(value, is_temp), a, b },
            F::Float => Instr::Float { op: FLOAT_OPS[at], dst: self.result(value, is_temp), a, b },
            F::Unary => Instr::Unary { op: UNARY_OPS[at], dst: self.result(value, is_temp), src: a },
            F::Compare => {
                Instr::Compare { condition: CONDITIONS[at], dst: self.result(value, is_temp), a, b }
            }
            F::ByConstant => {
                let (op, divisor) = [(IntOp::Div, 3), (IntOp::Rem, 3), (IntOp::Div, 2), (IntOp::Rem, 2)][at];
                Instr::Int { op, dst: self.result(value, is_temp), a, b: Int(divisor) }
            }
            F::Global | F::Field | F::Element => {
                self.place = Some(match family {
                    F::Global => self.program.global(step.a),
                    F::Field => field(reg(a), type_of(step.a), 1),
                    _ => element(reg(a), b, type_of(step.a), (variant == Stride::Other as u8).into()),
                });
                return self.instruction(rest);
            }
            F::Append => {
                let mut slots = self.run_of(F::Store, rest);
                slots.extend((variant == Stride::Other as u8).then_some(Null));
                push(reg(a), type_of(step.a), &slots)
            }
            F::Load => Instr::Load { place: self.next_slot(), dst: self.result(value, is_temp) },
            F::LoadUnique => Instr::LoadUnique { place: self.next_slot(), dst: self.result(value, is_temp) },
            F::Take => Instr::Take { place: self.next_slot(), dst: self.owned_result(value) },
            F::Store | F::Replace => {
                self.owned.retain(|&owner| r(owner) != a);
                store(self.next_slot(), a)
            }
            F::Len => {
                Instr::Len { dst: self.result(value, is_temp), array: Reg(reg(a)), ty: type_of(step.a) }
            }
            F::Shorten | F::Truncate => Instr::Truncate { array: Reg(reg(a)), ty: type_of(step.a), len: b },
            F::Retain => {
                // A register that owns already cannot be its own destination.
                let dst = if self.owned.contains(&reg(a)) { self.local(step.a, false) } else { reg(a) };
                self.owned.push(dst);
                retain(dst, reg(a))
            }
            F::Release => release(reg(a)),
            F::MakeUnique => self.unique_parameter(value),
            F::Cast => Instr::Cast { src: Reg(reg(a)), dst: self.result(value, is_temp), ty: type_of(value) },
            F::Allocate | F::AllocateSlowly => {
                let fields = self.run_of(F::Store, rest);
                rest.split_off_first();
                let kind = if family == F::Allocate { ObjectKind::Record } else { ObjectKind::Finalized };
                let ty = self.program.ty(kind, &vec![Slot::Int; fields.len()]);
                new(self.owned_result(Slot::Ref(ty)).0, ty, &fields)
            }
            F::NewArray => {
                let ty = self.program.ty(ObjectKind::Array, &[Slot::Int]);
                Instr::NewArray { dst: self.owned_result(Slot::Ref(ty)), ty, capacity: a }
            }
            F::Jump => Instr::Jump { target: self.exit() },
            F::Branch => Instr::Branch { condition: CONDITIONS[at], a, b, target: self.exit() },
            F::Switch => Instr::Switch {
                value: Reg(reg(a)),
                first: 2,
                targets: [self.exit()].into(),
                otherwise: self.exit(),
            },
            F::Call => {
                let count = 1 + self.run_of(F::Fetch, rest).len();
                let values: Vec<_> = (self.seed..).take(count).map(Int).collect();
                let callee =
                    self.program.function(signature(&[], &vec![Slot::Int; count]), vec![ret(&values)]);
                let mut results = vec![self.result(Slot::Int, false).0];
                results.extend((1..count).map(|_| self.local(Slot::Int, false)));
                call(callee, &[], &results)
            }
            F::CallNative => call_import(NOTHING, &[], &[]),
            F::Return => {
                self.results = vec![step.a];
                ret(&[a])
            }
            F::ReturnNothing => ret(&[]),
            F::Poll
            | F::Toll
            | F::Lap
            | F::Note
            | F::Tally
            | F::Barrier
            | F::Fetch
            | F::Adopt
            | F::CallMethod
            | F::Expose
            | F::Translate
            | F::Panic
            | F::Halt => {
                unreachable!("{family:?} starts no instruction here")
            }
        })
    }

    /// Adds driver code that makes a value.
    fn build(&mut self, code: &mut Vec<Instr>, slot: Slot, value: i64) -> Operand {
        let Slot::Ref(ty) = slot else { return scalar(slot, value) };
        let ObjectType { kind, slots, .. } = self.program.module.types[ty.index()].clone();
        let dst = self.local(slot, true);
        let mut parts = |code: &mut Vec<Instr>| {
            Vec::from_iter(slots.iter().map(|&slot| self.build(code, slot, self.seed)))
        };
        if kind.has_fields() {
            let fields = parts(code);
            code.push(new(dst, ty, &fields));
        } else {
            code.push(new_array(dst, ty, LEN));
            for _ in 0..LEN {
                let element = parts(code);
                code.push(push(dst, ty, &element));
            }
        }
        if self.seed == SEEDS[2] {
            let other = self.local(slot, true);
            self.owned.push(other);
            code.push(retain(other, dst));
        }
        r(dst)
    }

    fn driver(mut self, turns: i64) -> Program {
        let mut code = vec![set(0, Int(0))];
        let globals = self.program.module.globals.clone();
        let globals = || (0..).map(|at| Place::Global(GlobalId(at))).zip(globals.iter().copied());
        self.owned.clear();
        for (global, slot) in globals() {
            let value = self.build(&mut code, slot, self.seed);
            code.push(store(global, value));
        }
        let mut args = Vec::new();
        for (param, value) in self.params.clone() {
            args.push(self.build(&mut code, param.slot, value));
            if param.slot.is_ref() && param.passing == Passing::Borrowed {
                self.owned.push(reg(args[args.len() - 1]));
            }
        }
        code.push(call(PROBE, &args, &[1, 2][..self.results.len()]));
        code.extend((1..).zip(&self.results).map(|(reg, &slot)| note(slot, r(reg))));
        code.extend(globals().flat_map(|(global, slot)| [load(1, global), note(slot, r(1))]));
        code.extend(self.owned.iter().flat_map(|&reg| [note_object(reg), release(reg)]));
        code.extend([int(IntOp::Add, 0, r(0), Int(1)), branch(Condition::IntLt, r(0), Int(turns), 1)]);
        self.program.keeps_notes = turns == 1;
        self.program.with_entry(code)
    }
}

/// With `apart`, a label stands between every two instructions, so that no accumulator or place is used.
pub fn program(pattern: &[(Opcode, bool)], seed: i64, turns: i64, apart: bool) -> Program {
    let mut program = Program::new();
    program.function(Signature::default(), Vec::new());
    let (steps, wanted) = typed(&mut program, &completed(pattern));
    let mut writer = Writer {
        program,
        seed,
        params: Vec::new(),
        results: Vec::new(),
        kept: Vec::new(),
        owned: Vec::new(),
        exits: Vec::new(),
        acc: 0,
        float_acc: 0,
        next_local: LOCALS,
        place: None,
    };
    let fill_float = Instr::Unary {
        op: UnaryOp::FloatAbs,
        dst: writer.result(Slot::Float, true),
        src: float(seed as f64),
    };
    let fill = match wanted {
        Some(slot @ Slot::Ref(_)) => writer.unique_parameter(slot),
        _ => Instr::Unary { op: UnaryOp::IntAbs, dst: writer.result(Slot::Int, true), src: Int(seed) },
    };
    let mut body = vec![fill_float, fill];
    let mut rest = &steps[..];
    body.extend(std::iter::from_fn(|| writer.instruction(&mut rest)));
    body.push(Instr::Jump { target: writer.exit() });

    let end = ret(&Vec::from_iter(writer.results.iter().map(|&slot| scalar(slot, -1))));
    let mut start = body.len() as u32 * (1 + u32::from(apart));
    let mut starts = Vec::new();
    for exit in &writer.exits {
        starts.push(start);
        start += exit.len() as u32 + 1;
    }
    let mut code = Vec::new();
    for mut instr in body {
        let resolve = |label: &mut Label| label.0 = starts[label.0 as usize];
        match &mut instr {
            Instr::Jump { target } | Instr::Branch { target, .. } => resolve(target),
            Instr::Switch { targets, otherwise, .. } => {
                targets.iter_mut().chain([otherwise]).for_each(resolve)
            }
            _ => {}
        }
        code.push(instr);
        code.extend(apart.then_some(Instr::Jump { target: Label(code.len() as u32 + 1) }));
    }
    code.extend(writer.exits.iter().flat_map(|exit| exit.iter().chain([&end]).cloned()));
    let params = writer.params.iter().map(|param| param.0).collect();
    writer.program.function(Signature { params, results: writer.results.clone() }, code);
    writer.program.module.functions.swap_remove(PROBE.index());
    writer.driver(turns)
}
