//! The plugins of one engine: their Zyn source for the compiler, and their functions for a module.
//!
//! Making a registry only sorts the exports. A unit's text is composed, and a signature derived, when
//! someone asks for it.

use std::borrow::Cow;
use std::sync::RwLock;
use std::{error, fmt};

use zyn_bytecode::Module;
use zyn_runtime::NativeFn;

use crate::added::Additions;
use crate::{Export, LinkError, Owner, Plugin, Unit, declarations, link};

/// Counts through the plugins' units, and then through the exports for units that have no source.
pub type UnitId = u32;

/// Two plugins, or one twice, define the same thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clash {
    pub name: String,
    pub plugins: [&'static str; 2],
}

impl fmt::Display for Clash {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Clash { name, plugins: [first, second] } = self;
        write!(out, "`{name}` is defined twice, by plugin `{first}` and by plugin `{second}`")
    }
}

impl error::Error for Clash {}

pub struct Registry {
    plugins: Vec<&'static Plugin>,
    units: Vec<&'static Unit>,
    /// By symbol, so that those of one type or module are neighbours.
    exports: Vec<(&'static Export, &'static Plugin)>,
    pub(crate) additions: RwLock<Additions>,
}

/// Whether a unit's name is a key that several plugins may add to.
fn is_open(name: &str) -> bool {
    name == "core" || name.starts_with("type:") || name.starts_with("module:")
}

/// Whether it is a method, and no destructor, which the checker must know of from the start.
fn can_wait(export: &Export) -> bool {
    export.owner == Owner::Type && !export.symbol().ends_with("$drop")
}

/// Fails on the first two neighbours with one name.
fn check_distinct<'n>(sorted: impl Iterator<Item = (&'n str, &'static Plugin)> + Clone) -> Result<(), Clash> {
    match sorted.clone().zip(sorted.skip(1)).find(|(a, b)| a.0 == b.0) {
        Some(((name, a), (_, b))) => {
            Err(Clash { name: name.to_owned(), plugins: [a.name.min(b.name), a.name.max(b.name)] })
        }
        None => Ok(()),
    }
}

impl Registry {
    pub fn new(plugins: &[&'static Plugin]) -> Result<Registry, Clash> {
        let registry = Registry::trusting(plugins);
        check_distinct(registry.exports.iter().map(|&(export, plugin)| (export.symbol(), plugin)))?;
        registry.check_names().map(|()| registry)
    }

    /// Skips the search for clashes, which start-up would feel, for plugins that a test has passed to
    /// [`new`](Self::new). If two do clash, either may be used.
    pub fn trusting(plugins: &[&'static Plugin]) -> Registry {
        let with_plugin = |export: &'static Export| {
            let enclosing = plugins.iter().filter(|plugin| plugin.encloses(export.rust_module));
            Some((export, *enclosing.max_by_key(|plugin| plugin.rust_module.len())?))
        };
        let mut exports: Vec<_> = inventory::iter::<Export>.into_iter().filter_map(with_plugin).collect();
        exports.sort_unstable_by_key(|(export, _)| (export.rank, export.symbol()));
        let units = plugins.iter().flat_map(|plugin| plugin.all_units()).collect();
        Registry { plugins: plugins.to_vec(), units, exports, additions: RwLock::default() }
    }

    /// Looks for clashes that symbols do not show: of plugins, and of the top-level items of their source.
    pub fn check_names(&self) -> Result<(), Clash> {
        let mut names: Vec<(String, &'static Plugin)> = Vec::new();
        for &plugin in &self.plugins {
            names.push((format!("plugin:{}", plugin.name), plugin));
            let keys = plugin.all_units().flat_map(|unit| unit.declares.split_terminator(' '));
            names.extend(keys.map(|key| (key.to_owned(), plugin)));
        }
        let free = self.exports.iter().filter(|(export, _)| export.owner == Owner::Free);
        names.extend(free.map(|&(export, plugin)| (export.unit_key(), plugin)));
        names.sort_by(|a, b| a.0.cmp(&b.0));
        check_distinct(names.iter().map(|(name, plugin)| (name.as_str(), *plugin)))
    }

    pub fn plugins(&self) -> &[&'static Plugin] {
        &self.plugins
    }

    /// In the order of their symbols.
    pub fn exports(&self) -> impl Iterator<Item = (&'static Export, &'static Plugin)> {
        self.exports.iter().copied()
    }

    pub fn export(&self, symbol: &str) -> Option<(&'static Export, &'static Plugin)> {
        self.position(symbol).map(|at| self.exports[at])
    }

    /// The function for each of the module's imports, in order. If the module is verified, each is safe to
    /// call as that import.
    pub fn link(&self, module: &Module) -> Result<Vec<NativeFn>, LinkError> {
        self.link_from(module, 0)
    }

    /// Like [`link`](Self::link), for the imports from `first` on.
    pub fn link_from(&self, module: &Module, first: usize) -> Result<Vec<NativeFn>, LinkError> {
        module.imports[first..].iter().map(|import| self.link_import(module, import)).collect()
    }

    pub fn link_import(&self, module: &Module, import: &zyn_bytecode::Import) -> Result<NativeFn, LinkError> {
        let Some((export, plugin)) = self.provider(&import.symbol) else {
            return self.stand_in(import);
        };
        link::check(module, import, plugin, &export.describe())?;
        Ok(export.function)
    }

    /// The unit for a key: `core`, `type:NAME`, `def:NAME` or `module:NAME`.
    pub fn find(&self, key: &str) -> Option<UnitId> {
        let declaring = self.units.iter().position(|unit| {
            unit.keys.contains(key) && unit.keys.split_terminator(' ').any(|known| known == key)
        });
        let key = match declaring.map(|at| self.units[at].name) {
            Some(name) if is_open(name) => name,
            Some(_) => return declaring.map(|at| at as UnitId),
            None => key,
        };
        let named = self.units.iter().position(|unit| unit.name == key).filter(|_| is_open(key));
        named.or_else(|| Some(self.units.len() + self.exports_of(key).next()?)).map(|at| at as UnitId)
    }

    /// The name and the text of a unit that [`find`](Self::find) gave.
    pub fn source(&self, unit: UnitId) -> (String, Cow<'static, str>) {
        self.compose(unit, |unit| unit.text, |_| true)
    }

    /// Like [`source`](Self::source), without what [`methods`](Self::methods) gives.
    pub fn outline(&self, unit: UnitId) -> (String, Cow<'static, str>) {
        self.compose(unit, |unit| unit.outline, |export| !can_wait(export))
    }

    /// The `impl`s for those methods of a type whose names are wanted.
    pub fn methods(&self, ty: &str, is_wanted: &dyn Fn(&str) -> bool) -> String {
        let (key, mut text) = (["type:", ty].concat(), String::new());
        for unit in self.units_named(&key) {
            for method in unit.methods.iter().filter(|method| is_wanted(method.name)) {
                text.extend([&unit.text[method.head.clone()], &unit.text[method.text.clone()], "}\n"]);
            }
        }
        let exports = self.exports_of(&key).map(|at| self.exports[at].0);
        // The symbol is `$TYPE$NAME`.
        let exports =
            exports.filter(|export| is_wanted(&export.symbol()[ty.len() + 2..]) && can_wait(export));
        declarations::declare(&mut text, exports);
        text
    }

    fn compose(
        &self,
        unit: UnitId,
        text_of: fn(&'static Unit) -> &'static str,
        is_included: fn(&Export) -> bool,
    ) -> (String, Cow<'static, str>) {
        let (name, parts) = match self.units.get(unit as usize) {
            Some(&unit) if is_open(unit.name) => {
                (unit.name.to_owned(), self.units_named(unit.name).collect())
            }
            Some(&unit) => (unit.name.to_owned(), vec![unit]),
            None => (self.exports[unit as usize - self.units.len()].0.unit_key(), Vec::new()),
        };
        // The exports of a type, and what other plugins add to it, go with its declaration.
        let declared = parts.iter().flat_map(|unit| unit.keys.split_terminator(' '));
        let types = declared.filter(|key| key.starts_with("type:"));
        let additions = types.clone().flat_map(|key| self.units_named(key));
        let mut texts = parts.iter().copied().chain(additions).map(text_of);
        let mut text = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.for_each(|more| text.to_mut().extend(["\n", more]));
        let keys = types.map(|key| key as &str).chain([name.as_str()]);
        let exports = keys.flat_map(|key| self.exports_of(key)).map(|at| self.exports[at].0);
        let mut exports = exports.filter(|export| is_included(export)).peekable();
        if exports.peek().is_some() {
            text.to_mut().push('\n');
            declarations::declare(text.to_mut(), exports);
        }
        (format!("<{name}>"), text)
    }

    /// Every key that [`find`](Self::find) answers, sorted.
    pub fn keys(&self) -> Vec<String> {
        let names = self.units.iter().map(|unit| unit.name).filter(|name| is_open(name));
        let declared = self.units.iter().flat_map(|unit| unit.keys.split_terminator(' '));
        let mut keys: Vec<String> = names.chain(declared).map(str::to_owned).collect();
        keys.extend(self.exports.iter().map(|(export, _)| export.unit_key()));
        keys.sort();
        keys.dedup();
        keys
    }

    fn units_named(&self, name: &str) -> impl Iterator<Item = &'static Unit> {
        self.units.iter().copied().filter(move |unit| unit.name == name)
    }

    fn position(&self, symbol: &str) -> Option<usize> {
        self.exports.binary_search_by_key(&symbol, |(export, _)| export.symbol()).ok()
    }

    /// The positions of the exports that the unit of a key declares.
    fn exports_of(&self, key: &str) -> impl Iterator<Item = usize> {
        let with_name = |owner: Owner| Some((owner, key.strip_prefix(owner.key_prefix())?));
        let owner = [Owner::Free, Owner::Type, Owner::Module].into_iter().find_map(with_name);
        let positions = match owner {
            None => 0..0,
            Some((Owner::Free, name)) => self.position(&["$$", name].concat()).map_or(0..0, |at| at..at + 1),
            Some((_, name)) => {
                let prefix = ["$", name, "$"].concat();
                let start = self.exports.partition_point(|(export, _)| export.symbol() < prefix.as_str());
                start
                    ..start
                        + self.exports[start..]
                            .partition_point(|(export, _)| export.symbol().starts_with(&prefix))
            }
        };
        positions.filter(move |&at| owner.is_some_and(|(owner, _)| self.exports[at].0.owner == owner))
    }
}
