//! What the verifier knows about one register, and how two paths' knowledge combines.
//!
//! The states form a lattice. `Immortal` lies below both `Owned` and `Borrowed`, `Unset` lies above
//! everything but `Owned`, and a leak is the top. Every instruction is monotone in it, and what is
//! an error in one state is an error in all higher ones. So the outcome does not depend on the
//! order in which blocks are visited, and an error on an early pass over a loop is a true one.

use std::fmt;

use crate::{Reg, Slot, TypeId, Writes};

/// What a reference is known to point at, if it is not null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefType {
    /// Always null, which fits every reference slot.
    Null,
    Exact(TypeId),
    Any,
}

impl RefType {
    fn join(self, other: RefType) -> RefType {
        match (self, other) {
            (RefType::Null, ty) | (ty, RefType::Null) => ty,
            _ if self == other => self,
            _ => RefType::Any,
        }
    }
}

/// What keeps a borrowed object alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loan {
    /// The register that owns the root of the path, unless that is a global, an immortal or the caller's.
    pub owner: Option<Reg>,
    /// The places that the path went through.
    pub through: Writes,
}

impl Loan {
    /// Lasts as long as the frame.
    pub const FRAME: Loan = Loan { owner: None, through: Writes::NONE };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegState {
    /// Holds nothing that may be read.
    Unset,
    Int,
    Float,
    /// Holds a count. At run time it may still be null or a constant, which have none.
    Owned(RefType),
    Borrowed(RefType, Loan),
    /// Null or a constant.
    Immortal(RefType),
}

impl RegState {
    pub const fn is_owned(self) -> bool {
        matches!(self, RegState::Owned(_))
    }

    pub const fn ref_type(self) -> Option<RefType> {
        match self {
            RegState::Owned(ty) | RegState::Borrowed(ty, _) | RegState::Immortal(ty) => Some(ty),
            RegState::Unset | RegState::Int | RegState::Float => None,
        }
    }

    /// A value of the slot, borrowed under the loan if there is one, and otherwise owned.
    pub(super) fn of(slot: Slot, loan: Option<Loan>) -> RegState {
        let ty = match slot {
            Slot::Int => return RegState::Int,
            Slot::Float => return RegState::Float,
            Slot::Ref(ty) => RefType::Exact(ty),
            Slot::Any => RefType::Any,
        };
        loan.map_or(RegState::Owned(ty), |loan| RegState::Borrowed(ty, loan))
    }

    pub(super) fn fits(self, slot: Slot) -> bool {
        match slot {
            Slot::Int => self == RegState::Int,
            Slot::Float => self == RegState::Float,
            Slot::Ref(ty) => {
                self.ref_type().is_some_and(|own| own == RefType::Null || own == RefType::Exact(ty))
            }
            Slot::Any => self.ref_type().is_some(),
        }
    }

    /// The state where two paths meet, or `None` if a count would be lost there.
    pub(super) fn join(self, other: RegState) -> Option<RegState> {
        use RegState::{Borrowed, Immortal, Owned, Unset};
        Some(match (self, other) {
            _ if self == other => self,
            (Immortal(a), Immortal(b)) => Immortal(a.join(b)),
            (Owned(a) | Immortal(a), Owned(b) | Immortal(b)) => Owned(a.join(b)),
            (Owned(_), _) | (_, Owned(_)) => return None,
            (Borrowed(a, loan), Immortal(b)) | (Immortal(a), Borrowed(b, loan)) => Borrowed(a.join(b), loan),
            (Borrowed(a, first), Borrowed(b, second)) => match (first.owner, second.owner) {
                (Some(x), Some(y)) if x != y => Unset,
                (x, y) => {
                    Borrowed(a.join(b), Loan { owner: x.or(y), through: first.through | second.through })
                }
            },
            _ => Unset,
        })
    }
}

impl fmt::Display for RegState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self, self.ref_type()) {
            (_, Some(RefType::Null)) => f.write_str("null"),
            (_, Some(RefType::Exact(ty))) => write!(f, "a reference to type {}", ty.0),
            (_, Some(RefType::Any)) => f.write_str("a reference of unknown type"),
            (RegState::Int, None) => f.write_str("an integer"),
            (RegState::Float, None) => f.write_str("a float"),
            (_, None) => f.write_str("nothing"),
        }
    }
}
