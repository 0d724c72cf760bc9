//! A summary of the references that code may overwrite, which decides how long a borrow lasts.

use std::ops::{BitOr, BitOrAssign};

use crate::{GlobalId, TypeId};

/// A set of places that hold references, folded into 64 bits. Places that share a bit cost a
/// needless retain at worst. Writes of scalars free nothing, so they are not recorded.
///
/// Bundles hold these sets, so the choice of bits is part of their format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Writes(pub u64);

impl Writes {
    pub const NONE: Writes = Writes(0);
    pub const ALL: Writes = Writes(u64::MAX);

    pub const fn global(global: GlobalId) -> Writes {
        Writes(1 << (global.0 % 16))
    }

    pub const fn field(ty: TypeId, slot: u32) -> Writes {
        Writes(1 << (16 + ty.0.wrapping_mul(7).wrapping_add(slot) % 32))
    }

    pub const fn elements(ty: TypeId) -> Writes {
        Writes(1 << (48 + ty.0 % 16))
    }

    pub const fn overlaps(self, other: Writes) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn covers(self, other: Writes) -> bool {
        other.0 & !self.0 == 0
    }
}

impl BitOr for Writes {
    type Output = Writes;

    fn bitor(self, other: Writes) -> Writes {
        Writes(self.0 | other.0)
    }
}

impl BitOrAssign for Writes {
    fn bitor_assign(&mut self, other: Writes) {
        self.0 |= other.0;
    }
}
