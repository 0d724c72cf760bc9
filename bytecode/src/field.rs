//! Derives the [`Instr`](crate::Instr) enum and all that is generic about it from one description.
//!
//! Each derived method hands every field of an instruction to a small trait, so a new instruction
//! needs no code here, and a new type of field needs one `impl` of each trait.

use crate::{
    Condition, FloatOp, FunctionId, ImportId, IntOp, Label, Operand, Place, Reg, SelectorId, TypeId, UnaryOp,
};

/// The registers and labels that a field mentions.
pub(crate) trait Field {
    fn registers(&self, _visit: &mut impl FnMut(Reg)) {}
    fn labels(&self, _visit: &mut impl FnMut(Label)) {}
}

impl Field for Reg {
    fn registers(&self, visit: &mut impl FnMut(Reg)) {
        visit(*self);
    }
}

impl Field for Label {
    fn labels(&self, visit: &mut impl FnMut(Label)) {
        visit(*self);
    }
}

impl Field for Operand {
    fn registers(&self, visit: &mut impl FnMut(Reg)) {
        if let Operand::Reg(reg) = self {
            visit(*reg);
        }
    }
}

impl Field for Place {
    fn registers(&self, visit: &mut impl FnMut(Reg)) {
        match self {
            Place::Global(_) => {}
            Place::Field { object, .. } => visit(*object),
            Place::Element { array, index, .. } => {
                visit(*array);
                index.registers(visit);
            }
        }
    }
}

impl<T: Field> Field for Box<[T]> {
    fn registers(&self, visit: &mut impl FnMut(Reg)) {
        self.iter().for_each(|item| item.registers(visit));
    }

    fn labels(&self, visit: &mut impl FnMut(Label)) {
        self.iter().for_each(|item| item.labels(visit));
    }
}

impl Field for i64 {}
impl Field for TypeId {}
impl Field for FunctionId {}
impl Field for SelectorId {}
impl Field for ImportId {}
impl Field for IntOp {}
impl Field for FloatOp {}
impl Field for UnaryOp {}
impl Field for Condition {}

macro_rules! instructions {
    (@marked) => { false };
    (@marked Written) => { true };
    (@marked Stops) => { true };
    ($(
        $(#[$doc:meta])*
        $name:ident { $($field:ident: $type:ty $(as $written:ident)?),* }
            = $opcode:literal, $text:literal $(, $stops:ident)?;
    )*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Instr {
            $($(#[$doc])* $name { $($field: $type),* },)*
        }

        impl Instr {
            /// Visits each register that is read or consumed, once for each mention.
            #[inline]
            pub fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
                match self {$(
                    Instr::$name { $($field),* } => {$(
                        if !instructions!(@marked $($written)?) {
                            $crate::field::Field::registers($field, &mut visit);
                        }
                    )*}
                )*}
            }

            /// Visits each destination register.
            #[inline]
            pub fn for_each_written(&self, mut visit: impl FnMut(Reg)) {
                match self {$(
                    Instr::$name { $($field),* } => {$(
                        if instructions!(@marked $($written)?) {
                            $crate::field::Field::registers($field, &mut visit);
                        }
                    )*}
                )*}
            }

            /// Visits each label that it may jump to, once for each mention.
            #[inline]
            pub fn for_each_target(&self, mut visit: impl FnMut(Label)) {
                match self {$(
                    Instr::$name { $($field),* } => {
                        $($crate::field::Field::labels($field, &mut visit);)*
                    }
                )*}
            }

            /// Whether the next instruction may run after this one without a jump.
            pub const fn falls_through(&self) -> bool {
                match self {
                    $(Instr::$name { .. } => !instructions!(@marked $($stops)?),)*
                }
            }

            /// Its number in a bundle.
            pub const fn opcode(&self) -> u8 {
                match self {
                    $(Instr::$name { .. } => $opcode,)*
                }
            }

            pub(crate) fn text(&self, names: &$crate::disassemble::Names) -> String {
                match self {$(
                    Instr::$name { $($field),* } => format!(
                        $text,
                        $($field = names.field($field, instructions!(@marked $($written)?))),*
                    ),
                )*}
            }
        }

        impl $crate::bundle::Wire for Instr {
            fn write(&self, out: &mut Vec<u8>) {
                u32::from(self.opcode()).write(out);
                match self {
                    $(Instr::$name { $($field),* } => { $($field.write(out);)* })*
                }
            }

            #[deny(unreachable_patterns)]
            fn read(input: &mut $crate::bundle::Reader) -> $crate::bundle::Decoded<Instr> {
                Ok(match input.read::<u32>()? {
                    $($opcode => Instr::$name { $($field: input.read()?),* },)*
                    opcode => return Err($crate::DecodeError::unknown("instruction", opcode)),
                })
            }
        }
    };
}

pub(crate) use instructions;
