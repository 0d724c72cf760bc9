//! Random modules aimed at what `plan` and `ranges` conclude: counters that run to the limits, indexes next
//! to lengths, and arrays that are shared, null, or changed under another name in the middle of a loop.

use fastrand::Rng;
use zyn_aot::Cpu;
use zyn_bytecode::{
    Condition, Constant, ConstantId, FunctionId, GlobalId, Instr, IntOp, Module, ObjectKind, Operand, Param,
    Passing, Place, Reg, Signature, Slot, TypeId, UnaryOp,
};

use crate::assembler::{Assembler, module, object_type, r};
use crate::compare;
use crate::operators::{INT_OPS, INTS};

const ARRAY: TypeId = TypeId(1);
const HOLDER: TypeId = TypeId(2);
const INPUTS: u32 = 3;
const SHELF: Place = Place::Global(GlobalId(INPUTS));
const FIELD: Place = Place::Field { object: Reg(10), ty: HOLDER, slot: 0 };

/// Registers. The arrays and the holder always own something, if only null.
const NUMBERS: std::ops::Range<u32> = 0..6;
const ARRAYS: std::ops::Range<u32> = 6..9;
const SPARE: u32 = 9;
const HOLDING: u32 = 10;
const SUM: u32 = 11;
const FUEL: u32 = 12;
const INDEX: u32 = 13;
const LENT: u32 = 14;
const BOUNDS: u32 = 15;

struct Writer {
    rng: Rng,
    code: Assembler,
    /// Within a loop that keeps `LENT` valid, no array register is replaced.
    is_lending: bool,
}

impl Writer {
    fn number(&mut self) -> Reg {
        Reg(self.rng.u32(NUMBERS))
    }

    fn array(&mut self) -> Reg {
        Reg(if self.is_lending && self.rng.bool() { LENT } else { self.rng.u32(ARRAYS) })
    }

    fn operand(&mut self) -> Operand {
        match self.rng.u32(0..12) {
            0 => Operand::Int(INTS[self.rng.usize(0..INTS.len())]),
            1..5 => Operand::Int(self.rng.i64(-1..4)),
            _ => Operand::Reg(self.number()),
        }
    }

    fn int(&mut self, op: IntOp, dst: u32, a: Operand, b: Operand) {
        self.code.add(Instr::Int { op, dst: Reg(dst), a, b });
    }

    fn condition(&mut self) -> Condition {
        [Condition::IntLt, Condition::IntLe, Condition::IntNe, Condition::IntEq][self.rng.usize(0..4)]
    }

    fn record(&mut self, value: Operand) {
        self.int(IntOp::WrappingMul, SUM, r(SUM), Operand::Int(1_000_003));
        self.int(IntOp::WrappingAdd, SUM, r(SUM), value);
    }

    /// Reads or writes near an index. A guard comes first that is right, or wrong by one.
    fn access(&mut self, array: Reg, index: Reg) {
        let op = [IntOp::Add, IntOp::Sub, IntOp::WrappingAdd, IntOp::Shr, IntOp::Min][self.rng.usize(0..5)];
        let offset =
            if self.rng.u32(0..4) == 0 { self.operand() } else { Operand::Int(self.rng.i64(0..4) / 3) };
        self.int(op, INDEX, Operand::Reg(index), offset);
        let mut guards = Vec::new();
        if self.rng.u32(0..4) > 0 {
            self.code.add(Instr::Len { dst: Reg(SPARE), array, ty: ARRAY });
            let [low, high] = [(); 2].map(|()| self.rng.u32(0..12) == 0);
            guards.push(self.code.skip_if(Condition::IntLt, r(INDEX), Operand::Int(-i64::from(low))));
            guards.push(self.code.skip_if(
                if high { Condition::IntLt } else { Condition::IntLe },
                r(SPARE),
                r(INDEX),
            ));
        }
        let place = Place::Element { array, index: r(INDEX), ty: ARRAY, slot: 0 };
        if self.rng.bool() {
            self.code.add(Instr::Load { dst: Reg(SPARE), place });
            self.record(r(SPARE));
        } else {
            if !self.is_lending && self.rng.u32(0..4) > 0 {
                self.code.add(Instr::MakeUnique { dst: array, src: Operand::Reg(array) });
            }
            self.code.add(Instr::Store { place, src: r(SUM) });
        }
        guards.into_iter().for_each(|guard| self.code.land(guard));
    }

    /// Counts up or down between zero, a length or any number, for as long as the fuel lasts.
    fn counted_loop(&mut self, depth: u32) {
        let (counter, array, bound) = (self.number(), self.array(), BOUNDS + depth);
        let lends = !self.is_lending && self.rng.u32(0..4) == 0;
        if lends {
            self.code.add(Instr::Borrow { dst: Reg(LENT), src: array });
            self.is_lending = true;
        }
        let (any, goes_up) = (self.operand(), self.rng.u32(0..3) > 0);
        self.code.add(match self.rng.u32(0..4) {
            0 => Instr::Move { dst: Reg(bound), src: any },
            _ => Instr::Len { dst: Reg(bound), array, ty: ARRAY },
        });
        let (start, end) = if goes_up { (Operand::Int(0), r(bound)) } else { (r(bound), Operand::Int(0)) };
        let start = if self.rng.u32(0..4) == 0 { self.operand() } else { start };
        self.int(IntOp::WrappingSub, counter.0, start, Operand::Int((!goes_up).into()));
        let condition = if self.rng.u32(0..4) == 0 {
            self.condition()
        } else if goes_up {
            Condition::IntLt
        } else {
            Condition::IntLe
        };
        let (a, b) = if goes_up { (Operand::Reg(counter), end) } else { (end, Operand::Reg(counter)) };
        let (fails, x, y) = condition.negated(a, b);
        let mut exits = Vec::from_iter((self.rng.u32(0..8) > 0).then(|| self.code.skip_if(fails, x, y)));

        let top = self.code.here();
        self.int(IntOp::WrappingSub, FUEL, r(FUEL), Operand::Int(1));
        exits.push(self.code.skip_if(Condition::IntLt, r(FUEL), Operand::Int(0)));
        self.access(array, counter);
        self.statements(depth + 1);
        let op = if self.rng.bool() { IntOp::Add } else { IntOp::WrappingAdd };
        let step =
            if self.rng.u32(0..6) == 0 { self.operand() } else { Operand::Int(if goes_up { 1 } else { -1 }) };
        self.int(op, counter.0, Operand::Reg(counter), step);
        self.code.add(Instr::Branch { condition, a, b, target: top });
        exits.into_iter().for_each(|exit| self.code.land(exit));
        self.is_lending &= !lends;
    }

    /// Changes who holds which array.
    fn reshuffle(&mut self) {
        let (array, other, spare) = (self.array(), self.array(), Reg(SPARE));
        let place = if self.rng.bool() { SHELF } else { FIELD };
        let replace = [Instr::Release { src: array }, Instr::Move { dst: array, src: r(SPARE) }];
        let (first, then) = match self.rng.u32(0..30) {
            0..6 => (Instr::Retain { dst: spare, src: other }, replace.to_vec()),
            6..9 => (
                Instr::Borrow { dst: spare, src: array },
                vec![Instr::Retain { dst: spare, src: spare }, Instr::Store { place, src: r(SPARE) }],
            ),
            9..12 => (
                Instr::Load { dst: spare, place },
                [&[Instr::Retain { dst: spare, src: spare }][..], &replace].concat(),
            ),
            12..15 => (
                Instr::LoadUnique { dst: spare, place },
                vec![Instr::Push { array: spare, ty: ARRAY, slots: [r(SUM)].into() }],
            ),
            15..18 => (
                Instr::Load { dst: spare, place },
                vec![Instr::Truncate { array: spare, ty: ARRAY, len: self.operand() }],
            ),
            18..20 => (
                Instr::NewArray { dst: spare, ty: ARRAY, capacity: Operand::Int(self.rng.i64(0..3)) },
                replace.to_vec(),
            ),
            20..23 => (Instr::MakeUnique { dst: spare, src: Operand::Reg(array) }, vec![replace[1].clone()]),
            23..28 => (
                Instr::Call {
                    function: FunctionId(1),
                    args: [Operand::Reg(array), self.operand()].into(),
                    results: [spare].into(),
                },
                replace.to_vec(),
            ),
            28 => (Instr::Take { dst: spare, place }, replace.to_vec()),
            _ => (Instr::Move { dst: spare, src: Operand::Null }, replace.to_vec()),
        };
        self.code.add(first);
        self.code.code.extend(then);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(if depth == 0 { 3..7 } else { 0..4 }) {
            let (number, array, a, b) = (self.number(), self.array(), self.operand(), self.operand());
            match self.rng.u32(0..24) {
                0..5 => {
                    let op = INT_OPS[self.rng.usize(0..INT_OPS.len())];
                    self.int(op, number.0, a, b);
                    self.record(Operand::Reg(number));
                }
                5 => {
                    let op = [UnaryOp::IntNeg, UnaryOp::IntAbs, UnaryOp::CountOnes, UnaryOp::CheckByte]
                        [self.rng.usize(0..4)];
                    self.code.add(Instr::Unary { op, dst: number, src: a });
                }
                6 => self.code.add(Instr::Len { dst: number, array, ty: ARRAY }),
                7..9 => self.code.add(Instr::Push { array, ty: ARRAY, slots: [a].into() }),
                9 => self.code.add(Instr::Truncate { array, ty: ARRAY, len: a }),
                10..12 => self.access(array, number),
                12..16 if !self.is_lending => self.reshuffle(),
                16..19 if depth < 3 => {
                    let condition = self.condition();
                    let skip = match self.rng.u32(0..5) {
                        0 => self.code.skip_if(Condition::RefEq, Operand::Reg(array), Operand::Null),
                        _ => self.code.skip_if(condition, a, b),
                    };
                    self.statements(depth + 1);
                    self.code.land(skip);
                }
                _ if depth < 3 => self.counted_loop(depth),
                _ => self.record(a),
            }
        }
    }

    fn begin(&mut self) {
        for number in NUMBERS {
            let constant = Instr::Move { dst: Reg(number), src: Operand::Int(self.rng.i64(0..4)) };
            let input = Instr::Load { dst: Reg(number), place: Place::Global(GlobalId(number)) };
            self.code.add(if number < INPUTS { input } else { constant });
        }
        self.code.add(Instr::Move { dst: Reg(SUM), src: Operand::Int(1) });
        self.code.add(Instr::Move { dst: Reg(FUEL), src: Operand::Int(60) });
        for array in ARRAYS.chain([SPARE, HOLDING]).map(Reg) {
            self.code.add(Instr::NewArray { dst: array, ty: ARRAY, capacity: Operand::Int(0) });
            for value in 0..self.rng.i64(0..6) {
                self.code.add(Instr::Push { array, ty: ARRAY, slots: [Operand::Int(value)].into() });
            }
        }
        self.code.add(Instr::Store { place: SHELF, src: r(SPARE) });
        self.code.add(Instr::New { dst: Reg(HOLDING), ty: HOLDER, fields: [r(HOLDING)].into() });
        (0..self.rng.u32(0..3)).for_each(|_| self.reshuffle());
    }

    /// Returns a sum of all that is left.
    fn end(&mut self) {
        NUMBERS.for_each(|number| self.record(r(number)));
        self.code.add(Instr::Take { dst: Reg(SPARE), place: SHELF });
        for array in ARRAYS.chain([SPARE]).map(Reg) {
            let is_null = self.code.skip_if(Condition::RefEq, Operand::Reg(array), Operand::Null);
            self.code.add(Instr::Len { dst: Reg(INDEX), array, ty: ARRAY });
            let (top, is_done) =
                (self.code.here(), self.code.skip_if(Condition::IntEq, r(INDEX), Operand::Int(0)));
            self.int(IntOp::Sub, INDEX, r(INDEX), Operand::Int(1));
            self.code.add(Instr::Load {
                dst: Reg(0),
                place: Place::Element { array, index: r(INDEX), ty: ARRAY, slot: 0 },
            });
            self.record(r(0));
            self.code.add(Instr::Jump { target: top });
            [is_null, is_done].into_iter().for_each(|exit| self.code.land(exit));
            self.code.add(Instr::Release { src: array });
        }
        self.code.add(Instr::Release { src: Reg(HOLDING) });
        self.code.add(Instr::Return { values: [r(SUM)].into() });
    }
}

/// Grows the array that it borrows, shelves it and returns it. It panics for 3 while it owns a count.
fn add_callee(program: &mut Module) {
    let code = vec![
        Instr::Push { array: Reg(0), ty: ARRAY, slots: [r(1)].into() },
        Instr::Retain { dst: Reg(2), src: Reg(0) },
        Instr::PanicIf {
            condition: Condition::IntEq,
            a: r(1),
            b: Operand::Int(3),
            message: Operand::Constant(ConstantId(0)),
        },
        Instr::Store { place: SHELF, src: r(2) },
        Instr::Retain { dst: Reg(2), src: Reg(0) },
        Instr::Return { values: [r(2)].into() },
    ];
    let params = [Slot::Ref(ARRAY), Slot::Int].map(|slot| Param { slot, passing: Passing::Borrowed });
    Assembler { code }.finish(program, Signature { params: params.into(), results: vec![Slot::Ref(ARRAY)] });
}

fn generate(rng: Rng) -> Module {
    let mut program = module(&[Slot::Int, Slot::Int, Slot::Int, Slot::Ref(ARRAY)]);
    program.types.push(object_type(ObjectKind::Array, &[Slot::Int]));
    program.types.push(object_type(ObjectKind::Record, &[Slot::Ref(ARRAY)]));
    program.constants.push(Constant::Str("three".into()));
    let mut writer = Writer { rng, code: Assembler::default(), is_lending: false };
    writer.begin();
    writer.statements(0);
    writer.end();
    writer.code.finish_entry(&mut program);
    add_callee(&mut program);
    program
}

#[test]
fn random_modules() {
    let seeds = std::env::var("ZYN_SEEDS").unwrap_or_else(|_| "0..400".into());
    let (first, end) = seeds.split_once("..").expect("ZYN_SEEDS is a range such as 0..400");
    let mut outcomes = Vec::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let program = generate(rng.fork());
        let mut input =
            || if rng.u32(0..4) == 0 { INTS[rng.usize(0..INTS.len())] } else { rng.i64(-1..6) } as u64;
        let inputs = (0..24).map(|_| (0..INPUTS).map(|_| input()).collect());
        outcomes.extend(compare(program, Cpu::Portable, inputs));
    }
    let finished = outcomes.iter().filter(|outcome| outcome.panics.is_empty()).count();
    assert!(4 * finished > outcomes.len(), "only {finished} of {} runs reached their end", outcomes.len());
    for message in ["overflow", "out of range", "before it was set", "by zero", "three"] {
        assert!(
            outcomes.iter().flat_map(|outcome| &outcome.panics).any(|panic| panic.message.contains(message)),
            "{message}"
        );
    }
}
