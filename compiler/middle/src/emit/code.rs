//! Writes out the instructions of a function whose registers are allocated.

use zyn_bytecode::{Condition, Instr, Label, Operand, Place, Reg, SiteId};

use super::layout::{Piece, lay_out};
use super::moves::{self, Transfer};
use super::registers::Registers;
use super::tables::Tables;
use crate::ir::{BlockId, Const, ExitKind, Function, Inst, Location, Op, OriginId, Value};

pub struct Code {
    pub instrs: Vec<Instr>,
    pub sites: Vec<(u32, SiteId)>,
    pub registers: u32,
}

struct Generator<'a, 't> {
    function: &'a Function,
    registers: &'a Registers,
    is_owned: &'a [bool],
    tables: &'a mut Tables<'t>,
    piece: Piece,
    uses_spare: bool,
}

pub fn generate(function: &Function, registers: &Registers, is_owned: &[bool], tables: &mut Tables) -> Code {
    let mut generator =
        Generator { function, registers, is_owned, tables, piece: Piece::default(), uses_spare: false };
    let pieces: Vec<Piece> = function.block_ids().map(|id| generator.block(id)).collect();
    let (instrs, sites) = lay_out(pieces, !generator.tables.is_for_processor());
    Code { instrs, sites, registers: registers.count + u32::from(generator.uses_spare) }
}

impl Generator<'_, '_> {
    fn block(&mut self, id: BlockId) -> Piece {
        let block = &self.function[id];
        // A `KeepAlive` has kept a register from reuse where no release follows, as in an endless loop.
        for inst in block.insts.iter().filter(|inst| inst.op != Op::KeepAlive) {
            if let Op::Fill(field) = inst.op {
                self.show_null(field, inst);
            }
            let instr = self.instr(inst);
            let cannot_panic = self.function.is_total(inst)
                || matches!(
                    inst.op,
                    Op::Retain | Op::Release | Op::Load(Location::Global(_)) | Op::Store(Location::Global(_))
                );
            if !cannot_panic || self.tables.gives_all_sites() && inst.origin != OriginId::default() {
                self.piece.sites.push((self.piece.instrs.len() as u32, self.tables.site(inst.origin)));
            }
            self.piece.instrs.push(instr);
        }
        let (exit, args) = (&block.exit, &block.exit.args);
        let label = |position: usize| Label(exit.edges[position].to.0);
        let last = match exit.kind {
            ExitKind::Jump => {
                self.pass_arguments(&exit.edges[0].args, &self.function[exit.edges[0].to].params);
                self.piece.next = Some(exit.edges[0].to);
                return std::mem::take(&mut self.piece);
            }
            ExitKind::Branch(condition) => {
                self.piece.next = Some(exit.edges[1].to);
                if self.tables.is_for_processor() && exit.origin != OriginId::default() {
                    self.piece.sites.push((self.piece.instrs.len() as u32, self.tables.site(exit.origin)));
                }
                Instr::Branch {
                    condition,
                    a: self.operand(args[0]),
                    b: self.operand(args[1]),
                    target: label(0),
                }
            }
            ExitKind::Switch(first) => {
                let cases = exit.edges.len() - 1;
                Instr::Switch {
                    value: self.register(args[0]),
                    first,
                    targets: (0..cases).map(label).collect(),
                    otherwise: label(cases),
                }
            }
            ExitKind::Return => Instr::Return { values: self.operands(args) },
            ExitKind::Panic => {
                self.piece.sites.push((self.piece.instrs.len() as u32, self.tables.site(exit.origin)));
                Instr::Panic { message: self.operand(args[0]) }
            }
        };
        self.piece.instrs.push(last);
        std::mem::take(&mut self.piece)
    }

    /// Shows the verifier that a field is null. The check never fails.
    fn show_null(&mut self, field: Location, fill: &Inst) {
        let (dst, place) = (Reg(self.registers.count), self.place(field, &fill.args));
        self.uses_spare = true;
        self.piece.sites.push((self.piece.instrs.len() as u32, self.tables.site(fill.origin)));
        let (a, b, message) = (Operand::Reg(dst), Operand::Null, Operand::Null);
        let check = Instr::PanicIf { condition: Condition::RefNe, a, b, message };
        self.piece.instrs.extend([Instr::Load { dst, place }, check]);
    }

    fn pass_arguments(&mut self, args: &[Value], params: &[Value]) {
        let transfer = |(&arg, &param): (&Value, &Value)| Transfer {
            dst: self.registers.of(param),
            src: self.operand(arg),
            is_loan: self.is_owned[arg.index()] && !self.is_owned[param.index()],
        };
        let transfers = args.iter().zip(params).map(transfer).collect();
        let spare = || {
            self.uses_spare = true;
            Reg(self.registers.count)
        };
        moves::sequence(transfers, spare, &mut self.piece.instrs);
    }

    fn operand(&mut self, value: Value) -> Operand {
        match self.function.as_constant(value) {
            None => Operand::Reg(self.registers.of(value)),
            Some(Const::Object(id, _)) => Operand::Constant(self.tables.constant(id)),
            Some(constant) => constant.operand(),
        }
    }

    fn operands(&mut self, values: &[Value]) -> Box<[Operand]> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    /// For the one operand of an instruction that cannot be immediate.
    fn register(&mut self, value: Value) -> Reg {
        match self.operand(value) {
            Operand::Reg(register) => register,
            src => {
                let dst = Reg(self.registers.count);
                self.uses_spare = true;
                self.piece.instrs.push(Instr::Move { dst, src });
                dst
            }
        }
    }

    fn place(&mut self, location: Location, args: &[Value]) -> Place {
        match location {
            Location::Global(global) => Place::Global(global),
            Location::Field(ty, slot) => Place::Field { object: self.register(args[0]), ty, slot },
            Location::Element(ty, slot) => {
                Place::Element { array: self.register(args[0]), index: self.operand(args[1]), ty, slot }
            }
        }
    }

    fn instr(&mut self, inst: &Inst) -> Instr {
        let args = &inst.args[..];
        // An in-place retain is the one instruction that writes to its operand.
        let dst = inst.results.iter().chain(args).next().map_or(Reg(0), |&value| self.registers.of(value));
        let results = || inst.results.iter().map(|&value| self.registers.of(value)).collect();
        match inst.op {
            Op::Int(op) => Instr::Int { op, dst, a: self.operand(args[0]), b: self.operand(args[1]) },
            Op::Float(op) => Instr::Float { op, dst, a: self.operand(args[0]), b: self.operand(args[1]) },
            Op::Unary(op) => Instr::Unary { op, dst, src: self.operand(args[0]) },
            Op::Compare(condition) => {
                Instr::Compare { condition, dst, a: self.operand(args[0]), b: self.operand(args[1]) }
            }
            Op::Load(at) | Op::Lend(at, _) => Instr::Load { dst, place: self.place(at, args) },
            Op::Store(at) | Op::Fill(at) => {
                Instr::Store { place: self.place(at, args), src: self.operand(args[at.operand_count()]) }
            }
            Op::Take(at) => Instr::Take { dst, place: self.place(at, args) },
            Op::LoadUnique(at) => Instr::LoadUnique { dst, place: self.place(at, args) },
            Op::MakeUnique => Instr::MakeUnique { dst, src: self.operand(args[0]) },
            Op::Cast(ty) => Instr::Cast { dst, src: self.register(args[0]), ty },
            Op::New(ty) => Instr::New { dst, ty, fields: self.operands(args) },
            Op::NewArray(ty) => Instr::NewArray { dst, ty, capacity: self.operand(args[0]) },
            Op::Len(ty) => Instr::Len { dst, array: self.register(args[0]), ty },
            Op::CheckIndex(ty) => {
                Instr::CheckIndex { array: self.register(args[0]), index: self.operand(args[1]), ty }
            }
            Op::Push(ty) => {
                Instr::Push { array: self.register(args[0]), ty, slots: self.operands(&args[1..]) }
            }
            Op::Truncate(ty) => {
                Instr::Truncate { array: self.register(args[0]), ty, len: self.operand(args[1]) }
            }
            Op::Call(id) => Instr::Call {
                function: self.tables.function(id),
                results: results(),
                args: self.operands(args),
            },
            Op::CallMethod(selector) => {
                Instr::CallMethod { selector, results: results(), args: self.operands(args) }
            }
            Op::CallImport(id) => Instr::CallImport {
                results: results(),
                import: self.tables.import(id),
                args: self.operands(args),
            },
            Op::PanicIf(condition) => Instr::PanicIf {
                condition,
                a: self.operand(args[0]),
                b: self.operand(args[1]),
                message: self.operand(args[2]),
            },
            Op::Retain => Instr::Retain { dst, src: self.register(args[0]) },
            Op::Release => Instr::Release { src: self.register(args[0]) },
            Op::KeepAlive | Op::Constant(_) | Op::Yield | Op::Get(_) | Op::Set(_) => {
                unreachable!("{:?} is gone before emission", inst.op)
            }
        }
    }
}
