//! Which types have a JSON form. The library's `forms.zyn` gives those forms.

use zyn_types::{AdtKind, Builtin, Ty, TyKind};

use crate::checker::Checker;
use crate::terms::Head;

const KEYS: &str =
    "A key of a JSON object is `str`, `char`, `i64`, a date or time, or an enum without fields.";
const FORMS: &str =
    "JSON holds numbers, text and dates, and structs, enums, tuples and collections of those.";

impl Checker<'_> {
    pub fn is_json_interface(&self, interface: Ty) -> bool {
        self.library_name(interface) == Some("JsonData")
    }

    pub fn library_name(&self, ty: Ty) -> Option<&str> {
        let pool = &self.terms.pool;
        match *pool.kind(ty) {
            TyKind::Interface(id, _) if self.is_library_type(Head::Interface(id)) => {
                Some(&pool.interface_names[id.index()])
            }
            TyKind::Adt(id, _) if self.is_library_type(Head::Adt(id)) => Some(&pool.adt(id).name),
            _ => None,
        }
    }

    fn is_json_leaf(&self, ty: Ty) -> bool {
        matches!(ty, Ty::STR | Ty::CHAR | Ty::INT | Ty::UNKNOWN)
            || matches!(self.library_name(ty), Some("Date" | "Timestamp" | "Duration"))
    }

    fn is_json_key(&self, ty: Ty) -> bool {
        let pool = &self.terms.pool;
        self.is_json_leaf(ty)
            || matches!(*pool.kind(ty), TyKind::Adt(id, _) if pool.adt(id).kind == AdtKind::Enum
                && pool.adt(id).variants.iter().all(|variant| variant.fields.is_empty()))
    }

    /// What the JSON form of a type rests on, or `None` if it can have none.
    pub fn json_goals(&mut self, ty: Ty, interface: Ty) -> Option<Vec<(Ty, Ty)>> {
        let hash = self.builtin_interface(Builtin::Hash);
        let parts: Vec<Ty> = match (self.terms.pool.kind(ty).clone(), self.library_name(ty)) {
            _ if self.is_json_leaf(ty) => Vec::new(),
            (TyKind::Float | TyKind::Byte | TyKind::Bool, _) => Vec::new(),
            (TyKind::Map(key, value), _) => {
                return self.is_json_key(key).then(|| vec![(key, hash), (value, interface)]);
            }
            (kind, Some("Set")) => {
                return Some(kind.children().flat_map(|it| [(it, hash), (it, interface)]).collect());
            }
            (kind @ (TyKind::Tuple(_) | TyKind::Array(_)), _) | (kind, Some("Deque")) => {
                kind.children().collect()
            }
            (TyKind::Adt(id, _), _) if self.adts[id.index()].fields.iter().all(|field| field.is_pub) => {
                let variants = 0..self.terms.pool.adt(id).variants.len();
                variants.flat_map(|variant| self.terms.pool.fields(ty, variant)).collect()
            }
            _ => return None,
        };
        Some(parts.into_iter().rev().map(|part| (part, interface)).collect())
    }

    /// Why a type, which is not a type parameter, has no JSON form.
    pub fn advise_json(&self, ty: Ty) -> String {
        if matches!(self.terms.pool.kind(ty), TyKind::Map(..)) { KEYS } else { FORMS }.to_owned()
    }
}
