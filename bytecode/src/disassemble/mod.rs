//! Bytecode as text, as `zyn dis` prints it.
//!
//! It also shows modules that the verifier refused, so it trusts no index. Instructions carry
//! labels instead of numbers, which keeps the difference between two listings small.

mod names;

use std::fmt::Write;

use hashbrown::HashMap;

pub(crate) use names::Names;
pub use names::printable;

use crate::{FunctionId, GlobalId, ImportId, Module, ObjectKind, SelectorId, SiteId, TypeId, VerifyError};

/// The tables of a module, then all its functions.
pub fn disassemble(module: &Module) -> String {
    let mut names = Names::new(module);
    let mut out = String::new();
    write_tables(&mut out, module, &names);
    for id in 0..module.functions.len() as u32 {
        out.push('\n');
        write_function(&mut out, module, &mut names, FunctionId(id), None);
    }
    out
}

/// One function. It is empty if the module has no such function.
pub fn disassemble_function(module: &Module, function: FunctionId) -> String {
    let mut out = String::new();
    write_function(&mut out, module, &mut Names::new(module), function, None);
    out
}

impl VerifyError {
    /// The function that was refused, with `>` before the instruction at fault. It is empty if the
    /// fault is in one of the module's tables.
    pub fn listing(&self) -> String {
        let mut out = String::new();
        if let Some(function) = self.function() {
            let mut names = Names::new(&self.module);
            write_function(&mut out, &self.module, &mut names, function, self.instruction);
        }
        out
    }
}

macro_rules! line {
    ($out:expr, $($format:tt)*) => {{
        // Writing to a `String` cannot fail.
        let _ = writeln!($out, $($format)*);
    }};
}

fn write_tables(out: &mut String, module: &Module, names: &Names) {
    for (id, ty) in (0..).map(TypeId).zip(&module.types) {
        let kind = match ty.kind {
            ObjectKind::Str => "str",
            ObjectKind::Record => "record",
            ObjectKind::Instance => "instance",
            ObjectKind::Finalized => "finalized",
            ObjectKind::Array => "array",
            ObjectKind::Bytes => "bytes",
            ObjectKind::Map => "map",
        };
        line!(out, "type {} = {kind}({})", names.of(&id), names.list(&ty.slots));
        for (selector, function) in &ty.methods {
            line!(out, "    method {} = {}", names.of(selector), names.of(function));
        }
    }
    for (id, selector) in (0..).map(SelectorId).zip(&module.selectors) {
        line!(out, "selector {}{}", names.of(&id), names.of(&selector.signature));
    }
    for (id, import) in (0..).map(ImportId).zip(&module.imports) {
        line!(out, "import {}{}", names.of(&id), names.of(&import.signature));
    }
    for (id, slot) in (0..).map(GlobalId).zip(&module.globals) {
        line!(out, "global {}: {}", names.of(&id), names.of(slot));
    }
    line!(out, "entry {}", names.of(&module.entry));
    if module.memory != crate::Memory::Drop {
        line!(out, "memory {}", format!("{:?}", module.memory).to_lowercase());
    }
    if let Some(cleanup) = &module.cleanup {
        line!(out, "cleanup {}", names.of(cleanup));
    }
}

fn write_function(out: &mut String, module: &Module, names: &mut Names, id: FunctionId, marked: Option<u32>) {
    let Some(function) = module.functions.get(id.index()) else { return };
    names.number_labels(&function.code);
    let writes = match function.writes.0 {
        0 => String::new(),
        bits => format!(", writes {bits:#x}"),
    };
    let (name, signature) = (names.of(&id), names.of(&function.signature));
    line!(out, "def {name}{signature}  ; registers {}{writes}", function.registers);

    let sites: HashMap<u32, SiteId> = function.sites.iter().copied().collect();
    let mut last_source = None;
    for (index, instr) in (0..).zip(&function.code) {
        if let Some(label) = names.label_at(index) {
            line!(out, "{label}:");
        }
        let margin = if marked == Some(index) { "  > " } else { "    " };
        let text = instr.text(names);
        let text = text.trim_end();
        match sites.get(&index).and_then(|&site| names.source_line(site)) {
            Some(source) if last_source.as_ref() != Some(&source) => {
                line!(out, "{margin}{text:<39} ; {source}");
                last_source = Some(source);
            }
            _ => line!(out, "{margin}{text}"),
        }
    }
}
