//! What a value of a type can lead to.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use zyn_source::limits;
use zyn_types::{AdtKind, Ty, TyKind};

use crate::analysis::Analysis;

/// A type with more parts than this may lead to anything.
const MOST_PARTS: usize = 4096;

#[derive(Clone, Copy, Default)]
pub struct Reach {
    pub reference: bool,
    /// A function or an interface value.
    pub code: bool,
    pub stream: bool,
    pub collection: bool,
}

#[derive(Default)]
pub struct Memory {
    reaches: HashMap<Ty, Reach>,
    parts: HashMap<Ty, Option<Rc<[Ty]>>>,
}

impl Analysis<'_> {
    pub fn reach(&mut self, ty: Ty) -> Reach {
        if ty.index() <= Ty::UNIT.index() {
            return Reach::default();
        }
        if let Some(&known) = self.reach.reaches.get(&ty) {
            return known;
        }
        let mut reach = Reach::default();
        match self.parts(ty) {
            None => reach = Reach { reference: true, code: true, stream: true, collection: true },
            Some(parts) => {
                for &part in &parts[..] {
                    let kind = self.kind(part);
                    reach.reference |= self.is_reference(part) || matches!(kind, TyKind::Interface(..));
                    reach.code |= matches!(kind, TyKind::Function(..) | TyKind::Interface(..));
                    reach.stream |= self.is_stream(part);
                    reach.collection |= matches!(kind, TyKind::Array(_) | TyKind::Map(..));
                }
            }
        }
        self.reach.reaches.insert(ty, reach);
        reach
    }

    pub fn is_reference(&mut self, ty: Ty) -> bool {
        let types = self.program.types();
        matches!(*types.kind(ty), TyKind::Adt(id, _) if types.adt(id).kind == AdtKind::Reference)
    }

    /// The type and those of all that its values hold, without looking into functions or a stream's works.
    pub fn parts(&mut self, ty: Ty) -> Option<Rc<[Ty]>> {
        if let Some(known) = self.reach.parts.get(&ty) {
            return known.clone();
        }
        let (mut parts, mut seen, mut next) = (vec![ty], HashSet::<Ty>::from_iter([ty]), 0);
        while let Some(&part) = parts.get(next).filter(|_| parts.len() <= MOST_PARTS)
            && self.program.types().depth(part) <= limits::TYPE_DEPTH
        {
            let inner: Vec<Ty> = match self.kind(part) {
                TyKind::Function(..) | TyKind::Interface(..) => Vec::new(),
                TyKind::Adt(id, arguments) if !self.is_stream(part) => {
                    let types = self.program.types();
                    // No field of a `Weak` says what it leads to.
                    let target = arguments.first().copied().filter(|_| &*types.adt(id).name == "Weak");
                    (0..types.adt(id).variants.len())
                        .flat_map(|variant| types.fields(part, variant))
                        .chain(target)
                        .collect()
                }
                kind => kind.children().collect(),
            };
            parts.extend(inner.into_iter().filter(|&inner| seen.insert(inner)));
            next += 1;
        }
        let parts = (next == parts.len()).then(|| Rc::from(parts));
        self.reach.parts.insert(ty, parts.clone());
        parts
    }
}
