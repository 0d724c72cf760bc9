//! How each kind of field reads in a listing.
//!
//! A name that several entries of a table share gets `#2`, `#3` and so on from its second use. An
//! index that is out of range reads as `?` and its number.

use hashbrown::HashMap;

use crate::{
    Condition, Constant, FloatOp, FunctionId, GlobalId, ImportId, Instr, IntOp, Label, Module, Operand,
    Param, Passing, Place, Reg, SelectorId, Signature, Site, SiteId, Slot, TypeId, UnaryOp,
};

/// A longer string constant is cut short.
const SHOWN_CHARS: usize = 60;
/// So is a longer name, or a listing could grow with the square of its bundle.
const NAME_CHARS: usize = 200;

pub(crate) struct Names<'m> {
    module: &'m Module,
    types: Vec<String>,
    functions: Vec<String>,
    imports: Vec<String>,
    selectors: Vec<String>,
    /// For each site, the innermost one that a trace would show.
    shown_sites: Vec<Option<&'m Site>>,
    /// The jump targets of the current function, in order.
    labels: Vec<u32>,
}

impl<'m> Names<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        let mut shown_sites: Vec<Option<&Site>> = Vec::with_capacity(module.sites.len());
        for site in &module.sites {
            let of_caller = site.caller.and_then(|caller| *shown_sites.get(caller.index())?);
            shown_sites.push(if site.hidden { of_caller } else { Some(site) });
        }
        Names {
            module,
            shown_sites,
            types: distinct(module.types.iter().map(|ty| &*ty.name)),
            functions: distinct(module.functions.iter().map(|function| &*function.name)),
            imports: distinct(module.imports.iter().map(|import| &*import.symbol)),
            selectors: distinct(module.selectors.iter().map(|selector| &*selector.name)),
            labels: Vec::new(),
        }
    }

    pub(super) fn number_labels(&mut self, code: &[Instr]) {
        self.labels.clear();
        for instr in code {
            instr.for_each_target(|label| self.labels.push(label.0));
        }
        self.labels.retain(|&index| (index as usize) < code.len());
        self.labels.sort_unstable();
        self.labels.dedup();
    }

    pub(super) fn label_at(&self, index: u32) -> Option<String> {
        self.labels.binary_search(&index).ok().map(|number| format!("L{number}"))
    }

    /// Leaves out the lines of the library, so that edits to it move no listing.
    pub(super) fn source_line(&self, id: SiteId) -> Option<String> {
        let site = (*self.shown_sites.get(id.index())?)?;
        Some(format!("{}:{}", printable(self.module.texts.get(site.file.index())?), site.line))
    }

    pub(super) fn of(&self, item: &impl Show) -> String {
        item.show(self)
    }

    pub(super) fn list(&self, items: &[impl Show]) -> String {
        items.iter().map(|item| item.show(self)).collect::<Vec<_>>().join(", ")
    }

    /// Destinations bring their own ` = `, as a call may have none.
    pub(crate) fn field(&self, field: &impl Show, written: bool) -> String {
        let text = field.show(self);
        if written && !text.is_empty() { text + " = " } else { text }
    }
}

fn distinct<'m>(names: impl Iterator<Item = &'m str>) -> Vec<String> {
    let mut uses: HashMap<String, _> = HashMap::new();
    names
        .map(printable)
        .map(|name| match *uses.entry_ref(&name).and_modify(|count| *count += 1).or_insert(1usize) {
            1 => name,
            count => format!("{name}#{count}"),
        })
        .collect()
}

/// Keeps a name from a bundle short, on one line, and away from the terminal's controls.
pub fn printable(name: &str) -> String {
    match name.char_indices().nth(NAME_CHARS) {
        Some((end, _)) => printable(&name[..end]) + "...",
        None => name.replace(char::is_control, "\u{fffd}"),
    }
}

pub(crate) trait Show {
    fn show(&self, names: &Names) -> String;
}

macro_rules! show_from_table {
    ($($id:ty: $table:ident,)*) => {$(
        impl Show for $id {
            fn show(&self, names: &Names) -> String {
                names.$table.get(self.index()).cloned().unwrap_or_else(|| format!("?{}", self.0))
            }
        }
    )*};
}

show_from_table! {
    TypeId: types,
    FunctionId: functions,
    ImportId: imports,
    SelectorId: selectors,
}

macro_rules! show_as_word {
    ($($type:ident { $($variant:ident $word:literal),* })*) => {$(
        impl Show for $type {
            fn show(&self, _: &Names) -> String {
                match self { $($type::$variant => $word),* }.to_owned()
            }
        }
    )*};
}

show_as_word! {
    IntOp {
        Add "add", Sub "sub", Mul "mul", Div "div", Rem "rem", Shl "shl", Shr "shr",
        WrappingAdd "wrapping_add", WrappingSub "wrapping_sub", WrappingMul "wrapping_mul",
        And "and", Or "or", Xor "xor", Min "min", Max "max"
    }
    FloatOp { Add "fadd", Sub "fsub", Mul "fmul", Div "fdiv", Rem "frem" }
    UnaryOp {
        IntNeg "neg", IntAbs "abs", CountOnes "count_ones", CheckByte "check_byte", IntToFloat "to_float",
        FloatToInt "to_int", FloatNeg "fneg", FloatAbs "fabs", Sqrt "sqrt", Floor "floor", Ceil "ceil"
    }
    Condition {
        IntEq "eq", IntNe "ne", IntLt "lt", IntLe "le", FloatEq "feq", FloatNe "fne", FloatLt "flt",
        FloatLe "fle", FloatNotLt "not_flt", FloatNotLe "not_fle", RefEq "same", RefNe "not_same"
    }
}

impl<T: Show> Show for Box<[T]> {
    fn show(&self, names: &Names) -> String {
        names.list(self)
    }
}

impl Show for i64 {
    fn show(&self, _: &Names) -> String {
        self.to_string()
    }
}

impl Show for Reg {
    fn show(&self, _: &Names) -> String {
        format!("r{}", self.0)
    }
}

impl Show for GlobalId {
    fn show(&self, _: &Names) -> String {
        format!("g{}", self.0)
    }
}

impl Show for Label {
    fn show(&self, names: &Names) -> String {
        names.label_at(self.0).unwrap_or_else(|| format!("?{}", self.0))
    }
}

impl Show for Operand {
    fn show(&self, names: &Names) -> String {
        match self {
            Operand::Reg(reg) => reg.show(names),
            Operand::Int(value) => value.show(names),
            Operand::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
            Operand::Null => "null".to_owned(),
            Operand::Constant(id) => match names.module.constants.get(id.index()) {
                Some(Constant::Str(text)) => match text.char_indices().nth(SHOWN_CHARS) {
                    Some((end, _)) => format!("{:?}...", &text[..end]),
                    None => format!("{text:?}"),
                },
                Some(Constant::Unit(ty)) => format!("const {}", ty.show(names)),
                Some(Constant::Object { ty, .. }) => format!("const#{} {}", id.0, ty.show(names)),
                None => format!("const ?{}", id.0),
            },
        }
    }
}

impl Show for Place {
    fn show(&self, names: &Names) -> String {
        match self {
            Place::Global(global) => global.show(names),
            Place::Field { object, ty, slot } => format!("{}:{}.{slot}", object.show(names), ty.show(names)),
            Place::Element { array, index, ty, slot } => {
                let element = format!("{}:{}[{}]", array.show(names), ty.show(names), index.show(names));
                let is_whole = names.module.types.get(ty.index()).is_some_and(|ty| ty.slots.len() == 1);
                if is_whole && *slot == 0 { element } else { format!("{element}.{slot}") }
            }
        }
    }
}

impl Show for Slot {
    fn show(&self, names: &Names) -> String {
        match self {
            Slot::Int => "int".to_owned(),
            Slot::Float => "float".to_owned(),
            Slot::Ref(ty) => ty.show(names),
            Slot::Any => "any".to_owned(),
        }
    }
}

impl Show for Param {
    fn show(&self, names: &Names) -> String {
        let passing = match self.passing {
            Passing::Borrowed => "",
            Passing::Owned => "own ",
            Passing::Mutated => "mut ",
        };
        format!("{passing}{}", self.slot.show(names))
    }
}

impl Show for Signature {
    fn show(&self, names: &Names) -> String {
        let arrow = if self.results.is_empty() { "" } else { " -> " };
        format!("({}){arrow}{}", names.list(&self.params), names.list(&self.results))
    }
}
