//! How an array type is flattened into columns and levels.

use std::rc::Rc;

use zyn_bytecode::{Module, ObjectKind, Slot, TypeId};

use crate::ir::{ArrayInfo, Column};

const MOST_NESTED: usize = 6;
const MOST_COLUMNS: usize = 1000;

pub struct Shapes {
    /// For each type that is an array which can be flattened.
    infos: Vec<Option<Rc<ArrayInfo>>>,
}

impl Shapes {
    pub fn of(module: &Module) -> Shapes {
        let mut shapes = Shapes { infos: vec![None; module.types.len()] };
        // Each round settles the types that are one array deeper.
        for _ in 0..MOST_NESTED {
            let next = |(ty, known): (u32, &Option<Rc<ArrayInfo>>)| {
                known.clone().or_else(|| shapes.flatten(module, TypeId(ty)).map(Rc::new))
            };
            shapes.infos = (0..).zip(&shapes.infos).map(next).collect();
        }
        shapes
    }

    fn flatten(&self, module: &Module, ty: TypeId) -> Option<ArrayInfo> {
        let is_array =
            |ty: TypeId| matches!(module.types[ty.index()].kind, ObjectKind::Array | ObjectKind::Bytes);
        let mut info = is_array(ty).then(|| ArrayInfo { levels: 1, ..ArrayInfo::default() })?;
        for &slot in &module.types[ty.index()].slots {
            match slot {
                Slot::Ref(inner) if is_array(inner) => {
                    let inner = self.infos[inner.index()].as_ref()?;
                    for Column { levels, is_text } in &inner.columns {
                        let levels =
                            [0].into_iter().chain(levels.iter().map(|level| level + info.levels)).collect();
                        info.columns.push(Column { levels, is_text: *is_text });
                    }
                    info.levels += inner.levels;
                }
                _ => info.columns.push(Column { levels: vec![0], is_text: slot.is_ref() }),
            }
            if info.columns.len().max(info.levels) > MOST_COLUMNS {
                return None;
            }
        }
        Some(info)
    }

    pub fn array_type(&self, slot: Slot) -> Option<TypeId> {
        if let Slot::Ref(ty) = slot { self.infos[ty.index()].as_ref().map(|_| ty) } else { None }
    }

    pub fn info(&self, ty: TypeId) -> Rc<ArrayInfo> {
        self.infos[ty.index()].clone().unwrap_or_default()
    }

    /// The first column and level of one slot of an element.
    pub fn start_of(&self, module: &Module, ty: TypeId, slot: usize) -> (usize, usize) {
        module.types[ty.index()].slots[..slot].iter().fold((0, 1), |(column, level), &earlier| {
            match self.array_type(earlier).map(|inner| self.info(inner)) {
                Some(inner) => (column + inner.columns.len(), level + inner.levels),
                None => (column + 1, level),
            }
        })
    }
}
