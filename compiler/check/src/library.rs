//! Fetches the units of the library, and the methods of its types, as their names come up.

use hashbrown::HashSet;
use zyn_source::{FileId, Span};
use zyn_syntax::Symbol;
use zyn_types::{FunctionId, Ty, TyKind};

use crate::checker::Checker;
use crate::declarations::{BUILTINS, Entry, Home, Item, Scope, ScopeId, Special};
use crate::terms::Head;

/// The methods that have been asked for. One without a name stands for all of its type.
pub type Fetched = HashSet<(Head, Option<Symbol>)>;

const LANGUAGE_NAMES: [(&str, Item); 15] = [
    ("i64", Item::Primitive(Ty::INT)),
    ("f64", Item::Primitive(Ty::FLOAT)),
    ("u8", Item::Primitive(Ty::BYTE)),
    ("bool", Item::Primitive(Ty::BOOL)),
    ("char", Item::Primitive(Ty::CHAR)),
    ("str", Item::Primitive(Ty::STR)),
    ("Array", Item::Array),
    ("Map", Item::Map),
    ("print", Item::Special(Special::Print)),
    ("type_of", Item::Special(Special::TypeOf)),
    ("traits_of", Item::Special(Special::TraitsOf)),
    ("mode_of", Item::Special(Special::ModeOf)),
    ("embed", Item::Special(Special::Embed)),
    ("range", Item::Special(Special::Range)),
    ("assert", Item::Special(Special::Assert)),
];

/// Whether every program knows the name without the library declaring it.
pub fn is_language_name(name: &str) -> bool {
    LANGUAGE_NAMES.iter().any(|known| known.0 == name) || matches!(name, "Some" | "None" | "Ok" | "Err")
}

impl Checker<'_> {
    pub fn load_core(&mut self) {
        for (name, item) in LANGUAGE_NAMES {
            self.prelude.insert(self.names.intern(name), item);
        }
        self.load("core");
        for adt in [self.known.option, self.known.result].into_iter().flatten() {
            let variants = self.adts[adt.index()].members.iter();
            self.prelude.extend(variants.map(|(&name, &position)| (name, Item::Variant(adt, position))));
        }
        self.library.standing_plugins().into_iter().for_each(|source| self.declare_plugin(source));
    }

    /// Takes note of a library declaration that the language relies on.
    pub fn recognise(&mut self, name: Symbol, item: Item) {
        match (&**self.names.text(name), item) {
            ("Option", Item::Adt(id)) => self.known.option = Some(id),
            ("Result", Item::Adt(id)) => self.known.result = Some(id),
            ("Error", Item::Adt(id)) => self.known.error = Some(id),
            ("Stream", Item::Adt(id)) => self.known.stream = Some(id),
            ("Weak", Item::Adt(_)) => self.has_weak = true,
            ("Task", Item::Adt(id)) => self.known.task = Some(id),
            (name, Item::Interface(id)) => {
                if let Some(&(builtin, ..)) = BUILTINS.iter().find(|builtin| builtin.1 == name) {
                    self.interfaces[id.index()].builtin = Some(builtin);
                    self.known.interfaces[builtin as usize] =
                        Some(self.terms.intern(Head::Interface(id), &[]));
                }
            }
            _ => {}
        }
    }

    /// Loads the unit for a key, once, and gives the scope of its names.
    pub fn load(&mut self, key: &str) -> Option<ScopeId> {
        let Some(unit) = self.library.find(key) else {
            return self.plugins.modules.get(key.strip_prefix("module:")?).copied();
        };
        if let Some(&scope) = self.units.get(&unit) {
            return Some(scope);
        }
        let is_lazy = self.fetched.is_some();
        let (name, text) = if is_lazy { self.library.outline(unit) } else { self.library.source(unit) };
        let (file, tree) = self.parse(name, text, true);
        let scope =
            key.strip_prefix("module:").map_or(ScopeId::LIBRARY, |name| self.library_module(name, file));
        self.units.insert(unit, scope);
        self.declare_unit(Home { scope, tree });
        Some(scope)
    }

    fn declare_unit(&mut self, home: Home) {
        let ast = self.ast_of(home);
        self.functions.reserve(ast.functions.len());
        self.methods.reserve(ast.functions.len());
        self.within(home, self.no_generics.clone(), |checker| checker.declare(&ast.top_level));
    }

    fn library_module(&mut self, name: &str, file: FileId) -> ScopeId {
        let mut scope = Scope { name: name.to_owned(), is_library: true, ..Scope::default() };
        if name == "io" {
            let span = Span { file, start: 0, end: 0 };
            let entry = Entry { item: Item::Special(Special::PrintError), is_pub: true, span };
            scope.items.insert(self.names.intern("eprint"), entry);
        }
        self.scopes.push(scope);
        ScopeId::from_index(self.scopes.len() - 1)
    }

    /// A name of the library's shared namespace, public or not.
    pub fn library_entry(&mut self, name: Symbol) -> Option<Entry> {
        if !self.scopes[0].items.contains_key(&name) {
            let text = self.text(name);
            self.load(&format!("def:{text}")).or_else(|| self.load(&format!("type:{text}")))?;
        }
        self.scopes[0].items.get(&name).copied()
    }

    pub fn library_function(&mut self, name: &str) -> Option<FunctionId> {
        let name = self.names.intern(name);
        match self.library_entry(name)?.item {
            Item::Function(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_library_type(&self, head: Head) -> bool {
        match head {
            Head::Adt(id) => self.is_library(self.adts[id.index()].home),
            Head::Interface(id) => self.is_library(self.interfaces[id.index()].home),
            _ => true,
        }
    }

    /// Makes sure that the library's methods of this name for a type are registered, or without a name all.
    pub fn load_methods(&mut self, head: Head, name: Option<Symbol>) {
        self.load_impls(head);
        let is_new = |fetched: &Fetched| !fetched.contains(&(head, name)) && !fetched.contains(&(head, None));
        let Some(fetched) = self.fetched.as_ref().filter(|it| self.is_library_type(head) && is_new(it))
        else {
            return;
        };
        let ty = self.head_name(head).unwrap_or_default();
        let wanted = name.map(|name| self.text(name));
        let text = self.library.methods(&ty, &|method| match &wanted {
            Some(wanted) => method == &**wanted,
            None => self.names.find(method).is_none_or(|method| !fetched.contains(&(head, Some(method)))),
        });
        self.fetched.get_or_insert_default().insert((head, name));
        if !text.is_empty() {
            let (_, tree) = self.parse(format!("<type:{ty}>"), text.into(), true);
            self.declare_unit(Home { scope: ScopeId::LIBRARY, tree });
        }
    }

    /// Makes sure that the library's `impl`s of interfaces for a type are registered.
    pub fn load_impls(&mut self, head: Head) {
        if !self.is_library_type(head) || !self.heads_loaded.insert(head) {
            return;
        }
        // The one `impl` for a bare type parameter is that of `min` and `max`, for all that has `Ord`.
        if let Some(name) =
            self.head_name(head).or_else(|| (head == Head::Variable).then(|| "Ord".to_owned()))
        {
            self.load(&format!("type:{name}"));
        }
    }

    pub fn head_name(&self, head: Head) -> Option<String> {
        let pool = &self.terms.pool;
        Some(match head {
            Head::Leaf(ty) if !matches!(pool.kind(ty), TyKind::Param(_)) => pool.name(ty, &[]),
            Head::Array => "Array".to_owned(),
            Head::Map => "Map".to_owned(),
            Head::Adt(id) => pool.adt(id).name.to_string(),
            Head::Interface(id) => pool.interface_names[id.index()].to_string(),
            _ => return None,
        })
    }
}
