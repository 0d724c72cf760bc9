//! Places: a variable, and the fields, indexes and keys that lead on from it.
//!
//! A place is first *resolved* to a path, which evaluates its indexes once. The path is then *walked*
//! as often as needed. A walk for writing makes each collection unique from the last `@reference` on.

use smallvec::smallvec;
use zyn_bytecode::Slot;
use zyn_source::Span;
use zyn_types::tree::{ExprId, ExprKind, LocalId};
use zyn_types::{GlobalId, Ty, TyKind};

use super::Lowered;
use super::builder::Builder;
use super::layout::Object;
use super::scope::Binding;
use crate::ir::{Location, Op, Value, Values, Var};

/// Where the slots of a value are, from its first on.
#[derive(Clone)]
pub enum Spot {
    /// Cannot be assigned. A collection here is the unique one that an `@in_place` function was lent.
    Values(Values),
    Vars(Var),
    Memory(Location, Values),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    Local(LocalId),
    Global(GlobalId),
    Temporary(ExprId),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Access {
    Field(u32),
    Index(Value),
    Key { key: Values, default: Option<Values> },
}

#[derive(Clone)]
pub struct Step {
    pub container: Ty,
    pub access: Access,
    pub span: Span,
}

#[derive(Clone)]
pub struct Path {
    pub root: Root,
    pub start: Spot,
    pub steps: Vec<Step>,
    pub ty: Ty,
}

/// The end of a walk.
pub struct Reached {
    pub spot: Spot,
    /// The global or field that holds the collection in which `spot` lies.
    pub shared_holder: Option<Location>,
    /// The last field of an instance, or the shared variable, that the path went through.
    pub field: Option<InstanceField>,
}

#[derive(Clone, Copy)]
pub struct InstanceField {
    pub instance: Value,
    pub first_slot: u32,
    pub ty: Ty,
}

impl Builder<'_, '_> {
    pub fn resolve(&mut self, expr: ExprId) -> Lowered<Path> {
        let body = self.frame.body.clone();
        let mut chain = Vec::new();
        let mut base = expr;
        while let ExprKind::Field(inner, _) | ExprKind::Index(inner, _) | ExprKind::Entry { map: inner, .. } =
            body.exprs[base.index()].kind
        {
            chain.push(base);
            base = inner;
        }
        let mut path = self.resolve_root(base)?;
        for &link in chain.iter().rev() {
            let node = &body.exprs[link.index()];
            let access = match node.kind {
                ExprKind::Index(_, index) if matches!(self.cx.kind(path.ty), TyKind::Map(..)) => {
                    Access::Key { key: self.expr(index)?, default: None }
                }
                ExprKind::Index(_, index) => Access::Index(self.scalar(index)?),
                ExprKind::Entry { key, default, .. } => {
                    Access::Key { key: self.expr(key)?, default: Some(self.expr(default)?) }
                }
                ExprKind::Field(_, field) => Access::Field(field),
                _ => continue,
            };
            path.steps.push(Step { container: path.ty, access, span: node.span });
            path.ty = self.ty(node.ty);
        }
        Ok(path)
    }

    fn resolve_root(&mut self, expr: ExprId) -> Lowered<Path> {
        let ty = self.type_of(expr);
        let node = &self.frame.body.exprs[expr.index()];
        let (root, start) = match node.kind {
            ExprKind::Local(id) => match self.binding(id)? {
                Binding::At(spot) => (Root::Local(id), spot),
                Binding::Alias(path) => return Ok(Path::clone(&path)),
            },
            ExprKind::Global(id) => {
                self.at(node.span);
                (Root::Global(id), self.global_spot(id)?)
            }
            _ => {
                let values = self.expr(expr)?;
                (Root::Temporary(expr), self.new_variable(&values, ty)?)
            }
        };
        Ok(Path { root, start, steps: Vec::new(), ty })
    }

    pub fn read(&mut self, path: &Path) -> Lowered<Values> {
        let spot = self.walk(path, false)?.spot;
        self.load(&spot, path.ty)
    }

    /// Replaces the value in the place, and drops the old one.
    pub fn write(&mut self, path: &Path, values: &[Value]) -> Lowered<()> {
        let spot = self.walk(path, true)?.spot;
        if matches!(spot, Spot::Vars(_)) && self.cx.is_drop_observed(path.ty)? {
            self.hold(&spot, path.ty)?;
        }
        self.store(&spot, values)?;
        self.run_destructors_of(path.ty)
    }

    pub fn walk(&mut self, path: &Path, will_write: bool) -> Lowered<Reached> {
        let mut changes_container = vec![false; path.steps.len()];
        let mut is_changed = will_write;
        for (step, changes) in path.steps.iter().zip(&mut changes_container).rev() {
            is_changed |= matches!(step.access, Access::Key { default: Some(_), .. });
            *changes = is_changed;
            is_changed &= !self.cx.is_reference(step.container);
        }
        let field = match &path.start {
            &Spot::Memory(Location::Field(_, first_slot), ref cell) => Some(InstanceField {
                instance: cell[0],
                first_slot,
                ty: path.steps.first().map_or(path.ty, |step| step.container),
            }),
            _ => None,
        };
        let mut reached = Reached { spot: path.start.clone(), shared_holder: None, field };
        for (step, changes) in path.steps.iter().zip(changes_container) {
            self.at(step.span);
            reached = match step.access {
                Access::Field(field) => self.step_to_field(reached, step.container, field)?,
                _ => self.step_to_element(reached, step, changes)?,
            };
        }
        Ok(reached)
    }

    fn step_to_field(&mut self, from: Reached, container: Ty, field: u32) -> Lowered<Reached> {
        let (ty, range) = self.cx.record(container, 0)?.fields[field as usize].clone();
        if self.cx.is_reference(container) {
            let object = self.load(&from.spot, container)?;
            let first = Location::Field(self.cx.object_type(Object::Of(container)), range.start as u32);
            let field = Some(InstanceField { instance: object[0], first_slot: range.start as u32, ty });
            return Ok(Reached { spot: Spot::Memory(first, object), shared_holder: None, field });
        }
        let spot = match from.spot {
            Spot::Values(values) => Spot::Values(values[range].into()),
            Spot::Vars(first) => Spot::Vars(Var::from_index(first.index() + range.start)),
            Spot::Memory(first, operands) => Spot::Memory(first.plus(range.start), operands),
        };
        Ok(Reached { spot, ..from })
    }

    fn step_to_element(&mut self, from: Reached, step: &Step, changes: bool) -> Lowered<Reached> {
        let collection = if changes {
            self.unique(&from.spot, step.container)?
        } else {
            self.load(&from.spot, step.container)?[0]
        };
        let (index, offset) = match &step.access {
            Access::Key { key, default } => {
                let (method, rest) =
                    default.as_ref().map_or(("index_of", &[][..]), |rest| ("entry_index", rest));
                let args = [&[collection], &key[..], rest].concat();
                (self.call_library_method(step.container, method, &args)?[0], 1 + key.len())
            }
            Access::Index(index) => (*index, 0),
            Access::Field(_) => return self.cx.internal_error("a field of a collection"),
        };
        let shared_holder = match from.spot {
            Spot::Memory(holder @ (Location::Global(_) | Location::Field(..)), _) => Some(holder),
            _ => from.shared_holder,
        };
        Ok(Reached { spot: self.element(step.container, collection, index, offset), shared_holder, ..from })
    }

    /// Checks the index, and gives the spot `offset` slots into the element.
    pub fn element(&mut self, container: Ty, collection: Value, index: Value, offset: usize) -> Spot {
        let ty = self.cx.sequence_type(container);
        self.effect(Op::CheckIndex(ty), &[collection, index]);
        Spot::Memory(Location::Element(ty, offset as u32), smallvec![collection, index])
    }

    pub fn len(&mut self, container: Ty, collection: Value) -> Value {
        let ty = self.cx.sequence_type(container);
        self.value(Op::Len(ty), &[collection], Slot::Int)
    }

    /// The collection at the spot, which may now be changed in place.
    pub fn unique(&mut self, spot: &Spot, ty: Ty) -> Lowered<Value> {
        let slot = self.cx.layout(ty)?.slots[0];
        let unique = match spot {
            Spot::Values(lent) => return Ok(lent[0]),
            Spot::Vars(var) => {
                let old = self.value(Op::Get(*var), &[], slot);
                let new = self.value(Op::MakeUnique, &[old], slot);
                self.effect(Op::Set(*var), &[new]);
                new
            }
            Spot::Memory(location, operands) => self.value(Op::LoadUnique(*location), operands, slot),
        };
        self.note_type(&[unique], ty)?;
        Ok(unique)
    }

    pub fn load(&mut self, spot: &Spot, ty: Ty) -> Lowered<Values> {
        self.fetch(spot, ty, |_, location| Op::Load(location))
    }

    /// Reads a value, with `read_reference` choosing how each reference leaves memory.
    pub fn fetch(
        &mut self,
        spot: &Spot,
        ty: Ty,
        mut read_reference: impl FnMut(&mut Self, Location) -> Op,
    ) -> Lowered<Values> {
        let layout = self.cx.layout(ty)?;
        let slots = layout.slots.iter().copied().enumerate();
        Ok(match spot {
            Spot::Values(values) => values.clone(),
            Spot::Vars(first) => slots
                .map(|(n, slot)| self.value(Op::Get(Var::from_index(first.index() + n)), &[], slot))
                .collect(),
            Spot::Memory(first, operands) => {
                let mut values = Values::new();
                for (n, slot) in slots {
                    let op = if slot.is_ref() {
                        read_reference(self, first.plus(n))
                    } else {
                        Op::Load(first.plus(n))
                    };
                    values.push(self.value(op, operands, slot));
                }
                // A global is null until it is set, and its load may be hoisted above the check for that.
                if !matches!(first, Location::Global(_)) {
                    self.note_type(&values, ty)?;
                }
                values
            }
        })
    }

    pub fn store(&mut self, spot: &Spot, values: &[Value]) -> Lowered<()> {
        for (n, &value) in values.iter().enumerate() {
            match spot {
                Spot::Values(_) => {
                    return self.cx.internal_error("an assignment to something that cannot change");
                }
                Spot::Vars(first) => self.effect(Op::Set(Var::from_index(first.index() + n)), &[value]),
                Spot::Memory(first, operands) => {
                    let mut args = operands.clone();
                    args.push(value);
                    self.effect(Op::Store(first.plus(n)), &args);
                }
            }
        }
        Ok(())
    }
}
