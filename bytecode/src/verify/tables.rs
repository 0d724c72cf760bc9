//! Checks everything in a module but its code, so that the rest of the verifier can trust any index
//! that it finds in a table.

use hashbrown::HashSet;

use super::{Extent, Item, MAX_REGISTERS, MAX_SLOTS, Reason, Refusal};
use crate::{
    Constant, ConstantId, Function, FunctionId, GlobalId, Import, ImportId, Module, ObjectKind, ObjectType,
    Operand, Passing, Reg, Selector, SelectorId, Signature, Site, SiteId, Slot, TextId, TypeId, Writes,
};

/// Facts about the tables that would be slow to find at each instruction.
#[derive(Clone, Default)]
pub(super) struct Tables {
    /// What removing or replacing the elements of each type writes.
    element_writes: Vec<Writes>,
}

/// An index into one of a module's tables.
pub(super) trait Lookup: Copy {
    type Entry;

    fn lookup(self, module: &Module) -> Result<&Self::Entry, Reason>;
}

macro_rules! lookups {
    ($($id:ty: $item:ident, $table:ident, $entry:ty;)*) => {$(
        impl Lookup for $id {
            type Entry = $entry;

            fn lookup(self, module: &Module) -> Result<&$entry, Reason> {
                module.$table.get(self.index()).ok_or(Reason::Missing(Item::$item(self)))
            }
        }
    )*};
}

lookups! {
    TypeId: Type, types, ObjectType;
    FunctionId: Function, functions, Function;
    ImportId: Import, imports, Import;
    SelectorId: Selector, selectors, Selector;
    GlobalId: Global, globals, Slot;
    ConstantId: Constant, constants, Constant;
    SiteId: Site, sites, Site;
    TextId: Text, texts, String;
}

pub(super) fn require(holds: bool, reason: Reason) -> Result<(), Reason> {
    if holds { Ok(()) } else { Err(reason) }
}

fn at(item: Item, outcome: Result<(), Reason>) -> Result<(), Refusal> {
    outcome.map_err(|reason| Refusal { item, instruction: None, reason })
}

impl Tables {
    /// Checks what lies beyond `old`, and methods that are to be added to any type.
    pub fn check(
        &mut self,
        module: &Module,
        old: Extent,
        added: &[(TypeId, SelectorId, FunctionId)],
    ) -> Result<(), Refusal> {
        at(Item::Type(TypeId::STR), require(!module.types.is_empty(), Reason::StrType))?;
        let mut methods = Methods { last_type: vec![None; module.selectors.len()], matched: HashSet::new() };
        for (id, ty) in (old.types as u32..).map(TypeId).zip(&module.types[old.types..]) {
            at(Item::Type(id), check_type(module, id, ty).and_then(|()| methods.check(module, id, ty)))?;
        }
        for (id, selector) in (old.selectors as u32..).map(SelectorId).zip(&module.selectors[old.selectors..])
        {
            at(Item::Selector(id), check_signature(module, &selector.signature, false))?;
        }
        for (id, import) in (old.imports as u32..).map(ImportId).zip(&module.imports[old.imports..]) {
            at(Item::Import(id), check_signature(module, &import.signature, true))?;
        }
        for (id, &slot) in (old.globals as u32..).map(GlobalId).zip(&module.globals[old.globals..]) {
            at(Item::Global(id), check_slot(module, slot))?;
        }
        for (id, constant) in (old.constants as u32..).map(ConstantId).zip(&module.constants[old.constants..])
        {
            at(Item::Constant(id), check_constant(module, id, constant))?;
        }
        for (id, site) in (old.sites as u32..).map(SiteId).zip(&module.sites[old.sites..]) {
            at(Item::Site(id), check_site(module, id, site))?;
        }
        for (id, function) in (old.functions as u32..).map(FunctionId).zip(&module.functions[old.functions..])
        {
            at(Item::Function(id), check_function(module, function))?;
        }
        for &(id, selector, function) in added {
            at(
                Item::Type(id),
                id.lookup(module).and_then(|_| methods.check_one(module, id, (selector, function))),
            )?;
        }
        at(Item::Function(module.entry), super::placement::check(module))?;
        for export in &module.exports {
            at(Item::Function(export.function), export.function.lookup(module).map(drop))?;
        }
        check_start(module, module.entry, &[Slot::Int], Reason::EntrySignature)?;
        if let Some(cleanup) = module.cleanup {
            check_start(module, cleanup, &[], Reason::CleanupSignature)?;
        }

        let element_writes =
            ((old.types as u32..).map(TypeId).zip(&module.types[old.types..])).map(|(id, ty)| {
                match ty.slots.iter().any(|slot| slot.is_ref()) {
                    true => Writes::elements(id),
                    false => Writes::NONE,
                }
            });
        self.element_writes.extend(element_writes);
        Ok(())
    }

    pub fn truncate(&mut self, extent: Extent) {
        self.element_writes.truncate(extent.types);
    }

    pub fn element_writes(&self, ty: TypeId) -> Writes {
        self.element_writes[ty.index()]
    }
}

fn check_slot(module: &Module, slot: Slot) -> Result<(), Reason> {
    if let Slot::Ref(ty) = slot {
        ty.lookup(module)?;
    }
    Ok(())
}

fn check_slots(module: &Module, slots: &[Slot]) -> Result<(), Reason> {
    require(slots.len() <= MAX_SLOTS, Reason::TooManySlots)?;
    slots.iter().try_for_each(|&slot| check_slot(module, slot))
}

fn check_type(module: &Module, id: TypeId, ty: &ObjectType) -> Result<(), Reason> {
    require((id == TypeId::STR) == (ty.kind == ObjectKind::Str), Reason::StrType)?;
    let shape_suits = match ty.kind {
        ObjectKind::Str | ObjectKind::Bytes => ty.slots == [Slot::Int],
        ObjectKind::Map => ty.slots.first() == Some(&Slot::Int),
        ObjectKind::Record | ObjectKind::Instance | ObjectKind::Finalized | ObjectKind::Array => true,
    };
    require(shape_suits, Reason::SlotShape)?;
    check_slots(module, &ty.slots)
}

struct Methods {
    /// For each selector, the latest type that implements it.
    last_type: Vec<Option<TypeId>>,
    /// Many types may share a method with a long signature, which is compared only once.
    matched: HashSet<(SelectorId, FunctionId)>,
}

impl Methods {
    fn check(&mut self, module: &Module, id: TypeId, ty: &ObjectType) -> Result<(), Reason> {
        for &method @ (selector, _) in &ty.methods {
            selector.lookup(module)?;
            require(
                self.last_type[selector.index()].replace(id) != Some(id),
                Reason::DuplicateMethod(selector),
            )?;
            self.check_one(module, id, method)?;
        }
        Ok(())
    }

    fn check_one(
        &mut self,
        module: &Module,
        id: TypeId,
        method: (SelectorId, FunctionId),
    ) -> Result<(), Reason> {
        let (selector_id, function_id) = method;
        let (selector, function) = (selector_id.lookup(module)?, function_id.lookup(module)?);

        let mismatch = Reason::MethodSignature(selector_id);
        let (receiver, params) = function.signature.params.split_first().ok_or(mismatch)?;
        require(receiver.passing == Passing::Borrowed, mismatch)?;
        require(receiver.slot == Slot::Ref(id) || receiver.slot == Slot::Any, mismatch)?;
        if self.matched.insert(method) {
            let wanted = &selector.signature;
            require(params == wanted.params && function.signature.results == wanted.results, mismatch)?;
            require(selector.writes.covers(function.writes), Reason::MethodWrites(selector_id))?;
        }
        Ok(())
    }
}

fn check_signature(module: &Module, signature: &Signature, is_import: bool) -> Result<(), Reason> {
    require(signature.params.len() <= MAX_SLOTS, Reason::TooManySlots)?;
    for param in &signature.params {
        check_slot(module, param.slot)?;
        let allowed = match (param.passing, param.slot) {
            (Passing::Borrowed, _) => true,
            (Passing::Owned, slot) => slot.is_ref(),
            (Passing::Mutated, Slot::Ref(ty)) => {
                let kind = ty.lookup(module)?.kind;
                is_import && matches!(kind, ObjectKind::Array | ObjectKind::Bytes | ObjectKind::Map)
            }
            (Passing::Mutated, _) => false,
        };
        require(allowed, Reason::Passing)?;
    }
    check_slots(module, &signature.results)
}

impl Module {
    /// Whether its constants from `first` on are as the verifier demands, for a runtime that is given no code to verify.
    pub fn has_sound_constants(&self, first: usize) -> bool {
        (first as u32..)
            .zip(&self.constants[first..])
            .all(|(id, constant)| check_constant(self, ConstantId(id), constant).is_ok())
    }
}

fn check_constant(module: &Module, id: ConstantId, constant: &Constant) -> Result<(), Reason> {
    match constant {
        Constant::Str(_) => Ok(()),
        Constant::Unit(ty) => {
            let ty = ty.lookup(module)?;
            require(ty.kind == ObjectKind::Record && ty.slots.is_empty(), Reason::UnitConstant)
        }
        Constant::Object { ty, len, slots } => {
            let ty = ty.lookup(module)?;
            let is_allowed = match ty.kind {
                ObjectKind::Record => *len == 1,
                ObjectKind::Array | ObjectKind::Bytes | ObjectKind::Map => true,
                ObjectKind::Str | ObjectKind::Instance | ObjectKind::Finalized => false,
            };
            let fits = |(operand, &slot): (&Operand, &Slot)| match *operand {
                Operand::Int(_) => slot == Slot::Int,
                Operand::Float(_) => slot == Slot::Float,
                Operand::Null => slot.is_ref(),
                Operand::Constant(part) => {
                    part < id && [Slot::Any, Slot::Ref(module.constants[part.index()].ty())].contains(&slot)
                }
                Operand::Reg(_) => false,
            };
            let is_whole = (*len as usize).checked_mul(ty.slots.len()) == Some(slots.len());
            require(
                is_allowed && is_whole && slots.iter().zip(ty.slots.iter().cycle()).all(fits),
                Reason::ObjectConstant,
            )
        }
    }
}

fn check_site(module: &Module, id: SiteId, site: &Site) -> Result<(), Reason> {
    site.function.lookup(module)?;
    site.file.lookup(module)?;
    require(site.caller.is_none_or(|caller| caller < id), Reason::CallerOrder)
}

fn check_function(module: &Module, function: &Function) -> Result<(), Reason> {
    check_signature(module, &function.signature, false)?;
    require(function.registers <= MAX_REGISTERS, Reason::TooManyRegisters)?;
    let fits = function.signature.params.len() <= function.registers as usize;
    require(fits, Reason::NoRegister(Reg(function.registers)))?;
    require(!function.code.is_empty(), Reason::FallsOffEnd)?;
    require(u32::try_from(function.code.len()).is_ok(), Reason::TooComplex)?;
    let mut earliest = 0;
    for &(index, site) in &function.sites {
        require((earliest..function.code.len()).contains(&(index as usize)), Reason::SiteOrder)?;
        earliest = index as usize + 1;
        site.lookup(module)?;
    }
    Ok(())
}

/// A function that the engine calls by itself, without arguments.
fn check_start(module: &Module, id: FunctionId, results: &[Slot], reason: Reason) -> Result<(), Refusal> {
    let outcome = id.lookup(module).and_then(|function| {
        require(function.signature.params.is_empty() && function.signature.results == results, reason)
    });
    at(Item::Function(id), outcome)
}
