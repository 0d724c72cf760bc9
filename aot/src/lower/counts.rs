//! Counts and uniqueness, as `zyn_runtime::Ref` keeps them.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use zyn_bytecode::{Operand, Place, RefType, Reg, RegState, Slot, TypeId};
use zyn_native::abi::Helper;
use zyn_runtime::{Failure, Header};

use super::{Lowering, MEMORY, Part};

const COUNT: i32 = offset_of!(Header, count) as i32;

/// What is known about a reference.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub ty: Option<TypeId>,
    pub non_null: bool,
}

impl Known {
    pub fn from_slot(slot: Slot) -> Known {
        Known { ty: if let Slot::Ref(ty) = slot { Some(ty) } else { None }, non_null: false }
    }
}

impl Lowering<'_> {
    pub(super) fn known(&self, reg: Reg) -> Known {
        let ty = if let Some(RefType::Exact(ty)) = self.state(reg).ref_type() { Some(ty) } else { None };
        Known { ty, non_null: self.is_in(self.facts.non_null, reg) }
    }

    /// Leaves for `exit` if the reference is null.
    fn count(&mut self, object: Value, known: Known, exit: Block) -> Value {
        if !known.non_null {
            self.leave_unless(object, exit);
        }
        self.b.ins().load(I32, MEMORY, object, COUNT)
    }

    pub(super) fn retain(&mut self, reg: Reg) {
        if matches!(self.state(reg), RegState::Immortal(_)) || self.is_uncounted(self.known(reg)) {
            return;
        }
        let object = self.get(reg, Part::Word);
        if self.is_compact() || self.unit.tallies {
            self.call_helper(if self.unit.tallies { Helper::TallyRetain } else { Helper::Retain }, &[object]);
            return;
        }
        let done = self.new_block();
        let count = self.count(object, self.known(reg), done);
        let is_counted = self.b.ins().icmp_imm_s(IntCC::SignedGreaterThan, count, 0);
        self.leave_unless(is_counted, done);
        let more = self.b.ins().iadd_imm_s(count, 1);
        let immortal = self.b.ins().iconst(I32, 0);
        let more = self.b.ins().smax(more, immortal);
        self.b.ins().store(MEMORY, more, object, COUNT);
        self.rejoin(done);
    }

    pub(super) fn release_register(&mut self, reg: Reg) {
        if self.state(reg).is_owned() {
            let object = self.get(reg, Part::Word);
            self.release(object, self.known(reg));
        }
    }

    pub(super) fn release(&mut self, object: Value, known: Known) {
        if self.is_uncounted(known) {
            return;
        }
        if self.is_cold || self.is_compact() {
            self.call_helper(Helper::Release, &[object]);
            return;
        }
        let [shared, unshared, done] = [(); 3].map(|()| self.new_block());
        let count = self.count(object, known, done);
        let is_shared = self.b.ins().icmp_imm_s(IntCC::SignedGreaterThan, count, 1);
        self.b.ins().brif(is_shared, shared, &[], unshared, &[]);

        self.continue_in(shared);
        let fewer = self.b.ins().iadd_imm_s(count, -1);
        self.b.ins().store(MEMORY, fewer, object, COUNT);
        self.b.ins().jump(done, &[]);

        self.continue_in(unshared);
        let is_last = self.b.ins().icmp_imm_s(IntCC::Equal, count, 1);
        self.leave_unless(is_last, done);
        self.destroy(object, known.ty);
        self.rejoin(done);
    }

    fn is_uncounted(&self, known: Known) -> bool {
        known.ty.is_some_and(|ty| self.unit.roles.is_uncounted(Slot::Ref(ty)))
    }

    pub(super) fn barrier(&mut self, holder: Reg) {
        let (object, done) = (self.get(holder, Part::Word), self.new_block());
        if !self.known(holder).non_null {
            self.leave_unless(object, done);
        }
        let is_watched = self.header_bits(object, Header::WATCHED);
        self.leave_unless(is_watched, done);
        self.rarely(|this| this.call_helper(Helper::NoteWrite, &[object]));
        self.rejoin(done);
    }

    fn has_identity(&self, known: Known) -> bool {
        known.ty.is_some_and(|ty| self.module.types[ty.index()].kind.has_identity())
    }

    /// Lowers `replace`, which gets a copy, for the case that the object is shared.
    fn if_shared(&mut self, object: Value, known: Known, replace: impl FnOnce(&mut Self, Value)) {
        let unshare = |this: &mut Self| {
            let copy = this.call_helper(Helper::Unshare, &[object]);
            this.fail_when(copy, IntCC::Equal, 0, Failure::OutOfMemory);
            replace(this, copy);
        };
        if self.is_compact() && known.non_null {
            return unshare(self);
        }
        let done = self.new_block();
        let count = self.count(object, known, done);
        let is_shared = self.b.ins().icmp_imm_s(IntCC::NotEqual, count, 1);
        self.leave_unless(is_shared, done);
        self.rarely(unshare);
        self.rejoin(done);
    }

    pub(super) fn make_unique(&mut self, dst: Reg, src: Operand) {
        let (known, is_unique, has_data) = match src {
            Operand::Reg(src) => {
                (self.known(src), self.is_in(self.facts.unique, src), self.is_in(self.facts.data, src))
            }
            _ => (Known { ty: None, non_null: false }, src == Operand::Null, false),
        };
        self.copy(dst, src);
        if is_unique || self.has_identity(known) {
            return;
        }
        let object = self.get(dst, Part::Word);
        self.if_shared(object, known, |this, copy| {
            this.set(dst, copy);
            if has_data {
                this.read_data(dst, copy);
            }
            if src == Operand::Reg(dst) {
                this.store_root(dst);
            }
        });
    }

    pub(super) fn load_unique(&mut self, dst: Reg, place: Place) {
        let location = self.locate(place);
        let (object, known) = (self.read(location), Known::from_slot(location.slot));
        self.set(dst, object);
        if !self.has_identity(known) {
            self.if_shared(object, known, |this, copy| {
                this.write(location, copy);
                this.set(dst, copy);
            });
        }
    }
}
