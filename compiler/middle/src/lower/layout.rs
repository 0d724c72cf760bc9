//! How each type flattens to slots, and the object types that references point to.
//!
//! An enum is a tag followed by slots that its variants share by kind. A variant whose payload holds
//! the enum itself is boxed; payloads cannot be changed in place, so a box is never copied. An enum
//! of one empty variant and one reference, such as `Option<str>`, is that reference or null.

use std::ops::Range;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_bytecode::{ObjectKind, ObjectType, Slot, TypeId};
use zyn_source::{Diagnostic, Span, deeper, limits};
use zyn_types::{AdtId, AdtKind, Ty, TyKind};

use super::{Lowered, Lowering, Stop, count_one};

pub struct Layout {
    pub slots: Vec<Slot>,
    /// It is one reference, and null is free to mean something else.
    pub never_null: bool,
    pub tag: Tag,
    pub variants: Vec<VariantLayout>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// There is only one variant.
    None,
    FirstSlot,
    NullIs(u32),
}

pub struct VariantLayout {
    pub boxed: Option<TypeId>,
    /// Where each slot of the payload, or its box, lies in the enum.
    pub positions: Vec<usize>,
}

/// The fields of a tuple, struct or variant, laid end to end.
pub struct Record {
    pub fields: Vec<(Ty, Range<usize>)>,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    /// An array, a map or a `@reference` struct.
    Of(Ty),
    Payload(Ty, u32),
    /// A value that has become an interface.
    Boxed(Ty),
    /// A `let mut` that a closure shares.
    Cell(Ty),
}

#[derive(Default)]
pub struct Layouts {
    /// `None` while it is being worked out.
    values: HashMap<Ty, Option<Rc<Layout>>>,
    records: HashMap<(Ty, u32), Rc<Record>>,
    objects: HashMap<Object, TypeId>,
    /// Object types whose slots are still to be filled in, which is how they can be recursive.
    incomplete: Vec<(Object, TypeId, Span)>,
    admitted: HashSet<Ty>,
    instance_counts: HashMap<AdtId, usize>,
    observed: HashMap<Ty, bool>,
}

pub fn str_type() -> ObjectType {
    ObjectType { name: "str".into(), kind: ObjectKind::Str, slots: vec![Slot::Int], methods: Vec::new() }
}

impl Layouts {
    /// Forgets the object types from this number on, and all that may name them.
    pub fn forget_from(&mut self, first: usize) {
        self.objects.retain(|_, id| id.index() < first);
        (self.values, self.records, self.incomplete) = Default::default();
    }
}

impl Layout {
    fn plain(slots: Vec<Slot>, never_null: bool) -> Layout {
        Layout { slots, never_null, tag: Tag::None, variants: Vec::new() }
    }
}

impl Lowering<'_> {
    /// An entry of a session may give an older type a destructor, but not once that has instances.
    pub fn refresh_layouts(&mut self) -> Lowered<()> {
        self.layouts.observed.clear();
        for (&object, id) in
            self.layouts.objects.iter().filter(|_| self.program.has_destructors()).collect::<Vec<_>>()
        {
            if let (Object::Of(ty), ObjectKind::Instance) = (object, self.unit.types[id.index()].kind)
                && let Some(destructor) = self.program.destructor(ty)
            {
                let (span, name) =
                    (self.program.function(destructor.function).span, &self.unit.types[id.index()].name);
                let error = Diagnostic::error(
                    format!("`{name}` is already in use without a destructor"),
                    span,
                    "this comes too late",
                );
                return Err(Stop::Refused(Box::new(
                    error.hint("Declare the struct again, and then its `impl`."),
                )));
            }
        }
        Ok(())
    }

    pub fn adt_kind(&mut self, ty: Ty) -> Option<AdtKind> {
        let types = self.program.types();
        match *types.kind(ty) {
            TyKind::Adt(id, _) => Some(types.adt(id).kind),
            _ => None,
        }
    }

    pub fn is_reference(&mut self, ty: Ty) -> bool {
        self.adt_kind(ty) == Some(AdtKind::Reference)
    }

    /// A type whose one slot holds a reference of any type.
    pub fn any_object(&mut self) -> Ty {
        self.program.types().intern(TyKind::Function([].into(), Ty::UNIT))
    }

    /// A tuple or struct counts as one.
    pub fn variant_count(&mut self, ty: Ty) -> u32 {
        let types = self.program.types();
        match *types.kind(ty) {
            TyKind::Adt(id, _) => types.adt(id).variants.len() as u32,
            _ => 1,
        }
    }

    pub fn layout(&mut self, ty: Ty) -> Lowered<Rc<Layout>> {
        match self.layouts.values.get(&ty) {
            Some(Some(layout)) => return Ok(layout.clone()),
            Some(None) => return self.too_large(ty, "it contains itself".into()),
            None => self.layouts.values.insert(ty, None),
        };
        let layout = Rc::new(deeper(|| self.compute_layout(ty))?);
        self.layouts.values.insert(ty, Some(layout.clone()));
        Ok(layout)
    }

    fn compute_layout(&mut self, ty: Ty) -> Lowered<Layout> {
        self.admit(ty)?;
        let reference = |slot| Layout::plain(vec![slot], true);
        Ok(match (self.kind(ty), self.adt_kind(ty)) {
            (TyKind::Int | TyKind::Byte | TyKind::Bool | TyKind::Char, _) => {
                Layout::plain(vec![Slot::Int], false)
            }
            (TyKind::Float, _) => Layout::plain(vec![Slot::Float], false),
            (TyKind::Never | TyKind::Unknown | TyKind::Param(_), _) => Layout::plain(Vec::new(), false),
            (TyKind::Str, _) => reference(Slot::STR),
            (TyKind::Function(..) | TyKind::Interface(..), _) => reference(Slot::Any),
            (TyKind::Array(_) | TyKind::Map(..), _) | (_, Some(AdtKind::Reference)) => {
                reference(Slot::Ref(self.object_type(Object::Of(ty))))
            }
            (_, Some(AdtKind::Enum)) => self.enum_layout(ty)?,
            _ => self.inline_layout(ty, 0)?,
        })
    }

    fn inline_layout(&mut self, ty: Ty, variant: u32) -> Lowered<Layout> {
        let record = self.record(ty, variant)?;
        let mut never_null = false;
        if record.slots.len() == 1 {
            for (field, _) in &record.fields {
                never_null |= self.layout(*field)?.never_null;
            }
        }
        Ok(Layout::plain(record.slots.clone(), never_null))
    }

    fn enum_layout(&mut self, ty: Ty) -> Lowered<Layout> {
        let mut payloads = Vec::new();
        for variant in 0..self.variant_count(ty) {
            payloads.push(if self.holds_inline(ty, variant, ty, &mut HashSet::new())? {
                let boxed = self.object_type(Object::Payload(ty, variant));
                (Some(boxed), Layout::plain(vec![Slot::Ref(boxed)], true))
            } else {
                (None, self.inline_layout(ty, variant)?)
            });
        }
        let tag = match &payloads[..] {
            [_] => Tag::None,
            [(_, a), (_, b)] if a.slots.is_empty() && b.never_null => Tag::NullIs(0),
            [(_, a), (_, b)] if b.slots.is_empty() && a.never_null => Tag::NullIs(1),
            _ => Tag::FirstSlot,
        };
        let mut slots = if tag == Tag::FirstSlot { vec![Slot::Int] } else { Vec::new() };
        let mut by_kind: [Vec<usize>; 3] = Default::default();
        let mut variants = Vec::new();
        for (boxed, payload) in payloads {
            let mut taken = [0; 3];
            let place = |&slot: &Slot| {
                let kind = usize::from(slot != Slot::Int) + usize::from(slot.is_ref());
                if taken[kind] == by_kind[kind].len() {
                    by_kind[kind].push(slots.len());
                    slots.push(slot);
                }
                let position = by_kind[kind][taken[kind]];
                taken[kind] += 1;
                if slots[position] != slot {
                    slots[position] = Slot::Any;
                }
                position
            };
            variants.push(VariantLayout { boxed, positions: payload.slots.iter().map(place).collect() });
        }
        Ok(Layout { slots, never_null: false, tag, variants })
    }

    /// Whether `target` lies in a variant of `ty` with no array or reference on the way.
    fn holds_inline(&mut self, ty: Ty, variant: u32, target: Ty, seen: &mut HashSet<Ty>) -> Lowered<bool> {
        for field in self.program.types().fields(ty, variant as usize) {
            if field == target {
                return Ok(true);
            }
            if self.is_reference(field) || !seen.insert(field) {
                continue;
            }
            self.admit(field)?;
            for inner in 0..self.variant_count(field) {
                if deeper(|| self.holds_inline(field, inner, target, seen))? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn record(&mut self, ty: Ty, variant: u32) -> Lowered<Rc<Record>> {
        if let Some(record) = self.layouts.records.get(&(ty, variant)) {
            return Ok(record.clone());
        }
        let mut record = Record { fields: Vec::new(), slots: Vec::new() };
        for field in self.program.types().fields(ty, variant as usize) {
            let start = record.slots.len();
            record.slots.extend_from_slice(&self.layout(field)?.slots);
            record.fields.push((field, start..record.slots.len()));
            if record.slots.len() > limits::VALUE_SLOTS {
                return self
                    .too_large(ty, format!("it has more than {} slots of 8 bytes", limits::VALUE_SLOTS));
            }
        }
        let record = Rc::new(record);
        self.layouts.records.insert((ty, variant), record.clone());
        Ok(record)
    }

    fn too_large<T>(&mut self, ty: Ty, label: String) -> Lowered<T> {
        let title = format!("a value of type `{}` is too large", self.type_name(ty));
        let error = Diagnostic::error(title, self.blame, label);
        Err(Stop::Refused(Box::new(
            error.hint("keep its large parts in an `Array` or a `@reference` struct"),
        )))
    }

    fn admit(&mut self, ty: Ty) -> Lowered<()> {
        if let TyKind::Adt(id, arguments) = self.kind(ty)
            && self.layouts.admitted.insert(ty)
        {
            let count = count_one(&mut self.layouts.instance_counts, id);
            let name = self.program.types().adt(id).name.clone();
            self.check_growth(&name, &arguments, count)?;
        }
        Ok(())
    }

    pub fn object_type(&mut self, object: Object) -> TypeId {
        if let Some(&id) = self.layouts.objects.get(&object) {
            return id;
        }
        let (name, kind) = match object {
            Object::Of(ty) => (self.type_name(ty), self.object_kind(ty)),
            Object::Payload(ty, variant) => (format!("{}#{variant}", self.type_name(ty)), ObjectKind::Record),
            Object::Boxed(ty) => (format!("box {}", self.type_name(ty)), ObjectKind::Record),
            Object::Cell(ty) => (format!("cell {}", self.type_name(ty)), ObjectKind::Instance),
        };
        let id = self.new_object_type(name, kind, Vec::new());
        self.layouts.objects.insert(object, id);
        self.layouts.incomplete.push((object, id, self.blame));
        if let (Object::Of(ty), ObjectKind::Finalized) = (object, kind)
            && self.program.destructor(ty).is_some()
        {
            self.add_destructor(ty, id);
        }
        id
    }

    pub fn new_object_type(&mut self, name: String, kind: ObjectKind, slots: Vec<Slot>) -> TypeId {
        self.unit.types.push(ObjectType { name, kind, slots, methods: Vec::new() });
        TypeId(self.unit.types.len() as u32 - 1)
    }

    fn object_kind(&mut self, ty: Ty) -> ObjectKind {
        match self.kind(ty) {
            TyKind::Array(Ty::BYTE | Ty::BOOL) => ObjectKind::Bytes,
            TyKind::Array(_) => ObjectKind::Array,
            TyKind::Map(..) => ObjectKind::Map,
            _ if self.program.destructor(ty).is_some() => ObjectKind::Finalized,
            // The runtime keeps a plugin's value where it would keep a destructor's state.
            _ if self.program.library_method(ty, "held_by_host").is_some() => ObjectKind::Finalized,
            _ => ObjectKind::Instance,
        }
    }

    /// The object type of an array, map or string.
    pub fn sequence_type(&mut self, ty: Ty) -> TypeId {
        if ty == Ty::STR { TypeId::STR } else { self.object_type(Object::Of(ty)) }
    }

    pub fn element_slots(&mut self, ty: Ty) -> Lowered<Vec<Slot>> {
        Ok(match self.kind(ty) {
            TyKind::Array(element) => self.layout(element)?.slots.clone(),
            TyKind::Map(key, value) => {
                [&[Slot::Int], &*self.layout(key)?.slots, &self.layout(value)?.slots].concat()
            }
            _ => vec![Slot::Int],
        })
    }

    pub fn complete_object_types(&mut self) -> Lowered<()> {
        while let Some((object, id, blame)) = self.layouts.incomplete.pop() {
            self.blame = blame;
            self.unit.types[id.index()].slots = match object {
                Object::Of(ty) if self.is_reference(ty) => self.record(ty, 0)?.slots.clone(),
                Object::Of(ty) => self.element_slots(ty)?,
                Object::Payload(ty, variant) => self.record(ty, variant)?.slots.clone(),
                Object::Boxed(ty) | Object::Cell(ty) => self.layout(ty)?.slots.clone(),
            };
        }
        Ok(())
    }

    /// Whether dropping a value of the type can run a destructor or empty a `Weak`, so that its moment matters.
    pub fn is_drop_observed(&mut self, ty: Ty) -> Lowered<bool> {
        if self.unit.cleanup.is_none() {
            return Ok(false);
        }
        let mut seen = HashSet::new();
        let mut pending = vec![ty];
        while let Some(part) = pending.pop() {
            let known = self.layouts.observed.get(&part).copied();
            if known == Some(false) || !seen.insert(part) {
                continue;
            }
            let kind = self.kind(part);
            let is_opaque = matches!(kind, TyKind::Function(..) | TyKind::Interface(..));
            let is_watched = self.program.has_weak() && self.is_reference(part);
            if known == Some(true) || is_opaque || is_watched || self.program.destructor(part).is_some() {
                self.layouts.observed.insert(ty, true);
                return Ok(true);
            }
            if let TyKind::Adt(..) = kind {
                self.admit(part)?;
                for variant in 0..self.variant_count(part) {
                    pending.extend(self.program.types().fields(part, variant as usize));
                }
            } else {
                pending.extend(kind.children());
            }
        }
        self.layouts.observed.extend(seen.into_iter().map(|part| (part, false)));
        Ok(false)
    }
}
