//! The modules that mutation starts from.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use zyn::{Options, Zyn};
use zyn_bytecode::{
    Constant, ConstantId, Import, ImportId, Module, ObjectKind, ObjectType, Operand, Slot, TypeId, decode,
};

use crate::scripts::valid_scripts;

pub struct Corpus {
    pub zyn: Zyn,
    modules: Vec<Module>,
    /// For each symbol, the modules that import it and where.
    imports: Vec<Vec<(usize, usize)>>,
}

impl Corpus {
    /// The released bundle, which has most imports, and the test scripts, of which every other one is optimised.
    pub fn compile() -> Corpus {
        let mut zyn = Zyn::new();
        zyn.allow(zyn::Permissions::ALL);
        let mut modules = vec![decode(include_bytes!("../released/v1.zbc")).unwrap()];
        for (index, script) in valid_scripts().iter().enumerate() {
            let (name, text) = (script.display().to_string(), fs::read_to_string(script).unwrap());
            let module =
                zyn.compile(name, text, Options { optimize: index % 2 == 0, ..Options::default() }).0;
            modules.push(zyn::relocate(
                module.unwrap_or_else(|failure| panic!("{script:?}: {failure}")),
                script,
            ));
        }
        let mut imports: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (index, module) in modules.iter().enumerate() {
            for (at, import) in module.imports.iter().enumerate() {
                imports.entry(import.symbol.clone()).or_default().push((index, at));
            }
        }
        Corpus { zyn, modules, imports: imports.into_values().collect() }
    }

    pub fn any_module(&self, rng: &mut Rng) -> &Module {
        pick(&self.modules, rng)
    }

    /// Adds an import of some other module, often at types that no program would use it with.
    pub fn lend_import(&self, module: &mut Module, rng: &mut Rng) -> ImportId {
        let importers = pick(&self.imports, rng);
        let (donor, at) = importers[rng.usize(..importers.len())];
        let donor = &self.modules[donor];
        let mut import: Import = donor.imports[at].clone();
        let mut adopted = BTreeMap::from([(TypeId::STR, TypeId::STR)]);
        let params = import.signature.params.iter_mut().map(|param| &mut param.slot);
        for slot in params.chain(&mut import.signature.results) {
            if let Slot::Ref(ty) = slot {
                let like = &donor.types[ty.index()];
                *ty = *adopted.entry(*ty).or_insert_with(|| similar_type(module, like, rng));
            }
        }
        module.imports.push(import);
        ImportId(module.imports.len() as u32 - 1)
    }
}

fn similar_type(module: &mut Module, like: &ObjectType, rng: &mut Rng) -> TypeId {
    let akin = (0..module.types.len()).filter(|&at| module.types[at].kind == like.kind).collect::<Vec<_>>();
    match rng.u8(..3) {
        0 if !akin.is_empty() => TypeId(*pick(&akin, rng) as u32),
        1 => add_type(module, like.kind, rng),
        _ => {
            let known = |&slot: &Slot| if slot.is_ref() && slot != Slot::STR { Slot::Any } else { slot };
            let slots = like.slots.iter().map(known).collect();
            module.types.push(ObjectType { slots, methods: Vec::new(), ..like.clone() });
            TypeId(module.types.len() as u32 - 1)
        }
    }
}

/// Adds a valid type with any slots, which may refer to itself.
pub fn add_type(module: &mut Module, kind: ObjectKind, rng: &mut Rng) -> TypeId {
    let id = module.types.len();
    module.types.push(ObjectType { name: "added".into(), kind, slots: Vec::new(), methods: Vec::new() });
    let count = if kind == ObjectKind::Bytes { 0 } else { *pick(&[0, 1, 1, 1, 2, 2, 3, 33], rng) };
    let first = matches!(kind, ObjectKind::Bytes | ObjectKind::Map).then_some(Slot::Int);
    module.types[id].slots = first.into_iter().chain((0..count).map(|_| any_slot(module, rng))).collect();
    TypeId(id as u32)
}

/// Sometimes adds an immortal object of the type, for code to change.
pub fn add_constant(module: &mut Module, ty: TypeId, rng: &mut Rng) -> Option<Operand> {
    let len = match module.types[ty.index()].kind {
        _ if rng.u8(..4) > 0 => return None,
        ObjectKind::Record => 1,
        ObjectKind::Array | ObjectKind::Bytes | ObjectKind::Map => rng.u32(..4),
        _ => return None,
    };
    let text = Operand::Constant(ConstantId(module.constants.len() as u32));
    let slots = module.types[ty.index()].slots.repeat(len as usize).into_iter().map(|slot| match slot {
        Slot::Int => Operand::Int(rng.i64(-1..2)),
        Slot::Float => Operand::Float(0),
        Slot::STR | Slot::Any => text,
        Slot::Ref(_) => Operand::Null,
    });
    module
        .constants
        .extend([Constant::Str("part".into()), Constant::Object { ty, len, slots: slots.collect() }]);
    Some(Operand::Constant(ConstantId(module.constants.len() as u32 - 1)))
}

pub fn any_kind(rng: &mut Rng) -> ObjectKind {
    use ObjectKind::*;
    *pick(&[Record, Instance, Finalized, Array, Array, Bytes, Map], rng)
}

pub fn any_type(module: &Module, rng: &mut Rng) -> TypeId {
    TypeId(rng.u32(..module.types.len() as u32))
}

pub fn any_slot(module: &Module, rng: &mut Rng) -> Slot {
    let reference = Slot::Ref(any_type(module, rng));
    *pick(&[Slot::Int, Slot::Float, Slot::Any, Slot::STR, Slot::STR, reference, reference], rng)
}

pub fn pick<'a, T>(items: &'a [T], rng: &mut Rng) -> &'a T {
    &items[rng.usize(..items.len())]
}

pub fn pick_mut<'a, T>(items: &'a mut [T], rng: &mut Rng) -> Option<&'a mut T> {
    items.get_mut(rng.usize(..items.len().max(1)))
}
