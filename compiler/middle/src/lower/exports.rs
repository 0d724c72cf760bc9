//! The functions through which a host calls the `pub` functions of the main file.
//!
//! An enum's layout is the compiler's business, so an `Option` or a `Result` crosses as a flag and then the
//! slots of each case, with zeros for the absent one. A struct crosses as the tuple of its fields.

use zyn_bytecode::{Exported, FunctionId, Slot};
use zyn_types::{self as types, AdtKind, Instance, Ty, TyKind};

use super::builder::Builder;
use super::{Job, Lowered, Lowering};
use crate::ir::{Value, Values};

/// A type with more parts than this does not cross.
const MOST_PARTS: usize = 256;

/// How a value crosses.
pub struct Form {
    ty: Ty,
    /// As [`Exported::ty`] spells it.
    name: String,
    parts: Parts,
}

enum Parts {
    /// It crosses as it is laid out.
    Same,
    Fields(Vec<Form>),
    /// The variant for which the flag is 1 comes first. Each has one field at most.
    Cases([(u32, Option<Box<Form>>); 2]),
}

pub struct Export {
    function: types::FunctionId,
    params: Vec<Form>,
    result: Form,
}

fn listed(forms: &[Form]) -> String {
    forms.iter().map(|form| form.name.as_str()).collect::<Vec<_>>().join(", ")
}

impl Lowering<'_> {
    /// Makes the unit's roots, and gives each its entry in [`Unit::exports`](crate::ir::Unit::exports).
    pub(super) fn schedule_exports(&mut self) {
        let recover = self.schedule(Job::Recover);
        // It is built last, when every loan is known.
        self.jobs.rotate_right(1);
        self.add_export(Exported::RECOVER.into(), "def() -> ()".into(), recover);
        for function in self.program.public_functions() {
            let Some(export) = self.export(function) else { continue };
            let ty = format!("def({}) -> {}", listed(&export.params), export.result.name);
            let (name, id) =
                (self.program.function(function).name.to_string(), self.schedule(Job::Export(export)));
            self.add_export(name, ty, id);
        }
    }

    fn add_export(&mut self, name: String, ty: String, function: FunctionId) {
        self.unit.roots.push(function);
        self.unit.exports.push((name, ty));
    }

    fn export(&mut self, id: types::FunctionId) -> Option<Export> {
        let (function, mut budget) = (self.program.function(id), MOST_PARTS);
        let params =
            function.params.iter().map(|param| self.form(param.ty, &mut budget).filter(|_| !param.is_mut));
        let params = params.collect::<Option<_>>()?;
        let result = if function.result == Ty::NEVER { Ty::UNIT } else { function.result };
        Some(Export { function: id, params, result: self.form(result, &mut budget)? })
    }

    fn form(&mut self, ty: Ty, budget: &mut usize) -> Option<Form> {
        *budget = budget.checked_sub(1)?;
        let (name, parts) = match self.kind(ty) {
            TyKind::Int | TyKind::Float | TyKind::Byte | TyKind::Bool | TyKind::Char | TyKind::Str => {
                (self.type_name(ty), Parts::Same)
            }
            TyKind::Array(element) => {
                let form = self.form(element, budget).filter(|form| matches!(form.parts, Parts::Same))?;
                // An array of structs around one byte is not stored as bytes.
                if matches!(&*form.name, "u8" | "bool") && !matches!(element, Ty::BYTE | Ty::BOOL) {
                    return None;
                }
                (format!("Array<{}>", form.name), Parts::Same)
            }
            TyKind::Tuple(_) => self.form_of_fields(ty, budget)?,
            TyKind::Adt(id, arguments) => {
                let adt = self.program.types().adt(id).clone();
                let is_library = self.program.sources().file(adt.span.file).is_library;
                match (adt.kind, is_library.then_some(&*adt.name), &arguments[..]) {
                    (AdtKind::Struct, None | Some("Error"), _) => self.form_of_fields(ty, budget)?,
                    (_, Some("Option"), &[value]) => {
                        let value = self.form(value, budget)?;
                        (
                            format!("Option<{}>", value.name),
                            Parts::Cases([(1, Some(value.into())), (0, None)]),
                        )
                    }
                    (_, Some("Result"), &[value, error]) => {
                        let value = self.form(value, budget)?;
                        let error = self.form(error, budget).filter(|error| error.name == "str")?;
                        let name = format!("Result<{}, Error>", value.name);
                        (name, Parts::Cases([(0, Some(value.into())), (1, Some(error.into()))]))
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Form { ty, name, parts })
    }

    fn form_of_fields(&mut self, ty: Ty, budget: &mut usize) -> Option<(String, Parts)> {
        // A row holds only the columns that the program names.
        let is_row = self.program.types().is_inferred_row(ty);
        let fields = Some(self.program.types().fields(ty, 0)).filter(|_| !is_row)?;
        let fields: Vec<Form> =
            fields.into_iter().map(|field| self.form(field, budget)).collect::<Option<_>>()?;
        let name = if fields.len() == 1 { listed(&fields) } else { format!("({})", listed(&fields)) };
        let is_same = fields.iter().all(|field| matches!(field.parts, Parts::Same));
        Some((name, if is_same { Parts::Same } else { Parts::Fields(fields) }))
    }

    fn flat_slots(&mut self, form: &Form) -> Lowered<Vec<Slot>> {
        let (mut slots, parts): (_, Vec<&Form>) = match &form.parts {
            Parts::Same => (self.layout(form.ty)?.slots.clone(), Vec::new()),
            Parts::Fields(fields) => (Vec::new(), fields.iter().collect()),
            Parts::Cases(cases) => {
                (vec![Slot::Int], cases.iter().filter_map(|case| case.1.as_deref()).collect())
            }
        };
        for part in parts {
            slots.extend(self.flat_slots(part)?);
        }
        Ok(slots)
    }
}

impl Builder<'_, '_> {
    pub fn define_export(&mut self, Export { function, params, result }: Export) -> Lowered<()> {
        self.function.name = format!("<call of {}>", self.cx.program.function(function).name).into();
        self.function.results = self.cx.flat_slots(&result)?;
        let mut arguments = Values::new();
        for param in &params {
            arguments.extend(self.receive(param)?);
        }
        let values = self.call_instance(&Instance { function, arguments: [].into() }, &arguments)?;
        let flat = self.flatten(&result, &values)?;
        self.give(&flat);
        Ok(())
    }

    pub fn define_recover(&mut self) -> Lowered<()> {
        self.function.name = Exported::RECOVER.into();
        self.unset_lent_globals()?;
        if self.cx.unit.cleanup.is_some() {
            self.run_destructors();
        }
        self.give(&[]);
        Ok(())
    }

    /// Adds the parameters of a value, and gives it as it is laid out.
    fn receive(&mut self, form: &Form) -> Lowered<Values> {
        let mut values = Values::new();
        match &form.parts {
            // The host may pass null for an absent case, so nothing is noted of the type.
            Parts::Same => {
                values.extend(self.cx.layout(form.ty)?.slots.iter().map(|&slot| self.add_slot_param(slot)))
            }
            Parts::Fields(fields) => {
                for field in fields {
                    values.extend(self.receive(field)?);
                }
            }
            Parts::Cases(cases) => {
                let (flag, mut payloads) = (self.add_slot_param(Slot::Int), Vec::new());
                for (_, payload) in cases {
                    payloads.push(payload.as_ref().map_or(Ok(Values::new()), |form| self.receive(form))?);
                }
                let (blocks, join) = ([self.new_block(), self.new_block()], self.join_for(form.ty)?);
                self.branch_on(flag, blocks[0], blocks[1]);
                for ((block, (variant, _)), payload) in blocks.into_iter().zip(cases).zip(payloads) {
                    self.enter(block)?;
                    let made = self.make_variant(form.ty, *variant, payload)?;
                    self.jump(join, &made);
                }
                values = self.enter(join)?;
            }
        }
        Ok(values)
    }

    fn flatten(&mut self, form: &Form, values: &[Value]) -> Lowered<Values> {
        let cases = match &form.parts {
            Parts::Same => return Ok(values.into()),
            Parts::Fields(forms) => {
                let mut flat = Values::new();
                for (form, (_, field)) in forms.iter().zip(self.fields(form.ty, 0, values)?) {
                    flat.extend(self.flatten(form, &field)?);
                }
                return Ok(flat);
            }
            Parts::Cases(cases) => cases,
        };
        let slots = self.cx.flat_slots(form)?;
        let join = self.new_join(&slots);
        super::unless_diverged(self.for_each_variant(form.ty, values, |this, held| {
            let mut flat = Values::from_slice(&[this.int((held == cases[0].0).into())]);
            for (variant, payload) in
                cases.iter().filter_map(|(variant, form)| Some((*variant, form.as_ref()?)))
            {
                flat.extend(if variant == held {
                    let values = this.payload(form.ty, variant, values)?;
                    this.flatten(payload, &values)?
                } else {
                    let slots = this.cx.flat_slots(payload)?;
                    this.zeros(&slots)
                });
            }
            this.jump(join, &flat);
            Ok(())
        }))?;
        self.enter(join)
    }
}
