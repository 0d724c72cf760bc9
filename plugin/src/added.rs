//! The plugins that join a registry while it is in use, as dynamic ones do.
//!
//! The compiler takes their source whole when a program asks for them, so [`Registry::find`] does not
//! know them.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLockReadGuard};

use zyn_bytecode::{Import, Passing};
use zyn_runtime::{Context, NativeFn, Status, Stop};

pub use crate::needs::Need;
use crate::{Clash, Export, LinkError, Owner, Registry, declarations, needs};

/// Separates a symbol from the number of the reload that changed its signature.
const REVISION_MARK: char = '#';

/// Zyn source, by the name of its module. The empty name is for what needs no prefix.
pub type Sources = BTreeMap<String, String>;

pub struct Added {
    pub name: &'static str,
    pub sources: Sources,
    /// In the order of their symbols.
    pub exports: Vec<Export>,
}

#[derive(Default)]
pub(crate) struct Additions {
    entries: Vec<Entry>,
    /// Code that was compiled before a reload may still import these.
    withdrawn: Vec<String>,
    reloads: u32,
}

struct Entry {
    plugin: &'static Added,
    /// What each export is imported as. A new signature gets a new name, as it may have the old one's slots.
    symbols: Vec<String>,
}

impl Entry {
    fn exports(&self) -> impl Iterator<Item = (&'static Export, &String)> {
        self.plugin.exports.iter().zip(&self.symbols)
    }
}

impl Added {
    pub fn export(&self, symbol: &str) -> Option<usize> {
        self.exports.binary_search_by_key(&unrevised(symbol), |export| export.symbol()).ok()
    }

    /// Its own source, and the declarations of its exports.
    pub fn declarations(&self) -> Sources {
        let mut sources = self.sources.clone();
        let module = |export: &Export| if export.owner == Owner::Module { export.names().0 } else { "" };
        for exports in self.exports.chunk_by(|a, b| module(a) == module(b)) {
            let text = sources.entry(module(&exports[0]).to_owned()).or_default();
            text.push('\n');
            declarations::declare(text, exports.iter());
        }
        sources
    }
}

fn unrevised(symbol: &str) -> &str {
    symbol.split_once(REVISION_MARK).map_or(symbol, |(symbol, _)| symbol)
}

impl Registry {
    fn additions(&self) -> RwLockReadGuard<'_, Additions> {
        self.additions.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it could be [`add`](Self::add)ed.
    pub fn check_addition(&self, plugin: &Added) -> Result<(), Clash> {
        let additions = self.additions();
        let others =
            || additions.entries.iter().map(|entry| entry.plugin).filter(|it| it.name != plugin.name);
        plugin.exports.iter().map(Export::symbol).try_for_each(|symbol| {
            let added = || others().find(|other| other.export(symbol).is_some()).map(|other| other.name);
            match self.export(symbol).map(|(_, other)| other.name).or_else(added) {
                Some(other) => Err(Clash { name: symbol.to_owned(), plugins: [other, plugin.name] }),
                None => Ok(()),
            }
        })
    }

    /// It takes the place of any added plugin of its name. Of two exports that clash, either may be used.
    pub fn add(&self, plugin: &'static Added) {
        let mut symbols: Vec<String> = plugin.exports.iter().map(|export| export.symbol().into()).collect();
        let old = self.remove_entry(plugin.name);
        let mut additions = self.additions.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(old) = old {
            additions.reloads += 1;
            let face = |export: &Export| (export.owner, export.describe().types());
            for (export, symbol) in plugin.exports.iter().zip(&mut symbols) {
                *symbol = match old.plugin.export(symbol) {
                    Some(at) if face(&old.plugin.exports[at]) == face(export) => old.symbols[at].clone(),
                    _ => format!("{symbol}{REVISION_MARK}{}", additions.reloads),
                };
            }
            additions.withdrawn.extend(old.symbols.into_iter().filter(|symbol| !symbols.contains(symbol)));
        }
        additions.entries.push(Entry { plugin, symbols });
    }

    pub fn remove(&self, name: &str) {
        self.remove_entry(name);
    }

    fn remove_entry(&self, name: &str) -> Option<Entry> {
        let entries = &mut self.additions.write().unwrap_or_else(PoisonError::into_inner).entries;
        Some(entries.remove(entries.iter().position(|entry| entry.plugin.name == name)?))
    }

    /// All that the compiler sees of an added plugin.
    pub fn added_sources(&self, name: &str) -> Option<Sources> {
        let additions = self.additions();
        let entry = additions.entries.iter().find(|entry| entry.plugin.name == name)?;
        let mut sources = entry.plugin.declarations();
        for (export, symbol) in entry.exports().filter(|(export, symbol)| export.symbol() != *symbol) {
            let [plain, revised] = [export.symbol(), symbol].map(|symbol| format!("@native(\"{symbol}\")"));
            sources.values_mut().for_each(|text| *text = text.replace(&plain, &revised));
        }
        Some(sources)
    }

    /// The export for a symbol, static or added, with the name of its plugin.
    pub fn provider(&self, symbol: &str) -> Option<(&'static Export, &'static str)> {
        let added = || {
            self.additions().entries.iter().find_map(|entry| {
                let at = entry.plugin.export(symbol).filter(|&at| entry.symbols[at] == symbol)?;
                Some((&entry.plugin.exports[at], entry.plugin.name))
            })
        };
        self.export(symbol).map(|(export, plugin)| (export, plugin.name)).or_else(added)
    }

    /// The function for an import that only makes a demand, or whose export a reload took away.
    pub(crate) fn stand_in(&self, import: &Import) -> Result<NativeFn, LinkError> {
        let is_known = needs::check(self, import)? || self.additions().withdrawn.contains(&import.symbol);
        let owns_nothing = import.signature.params.iter().all(|param| param.passing != Passing::Owned);
        if is_known && owns_nothing {
            Ok(withdrawn)
        } else {
            Err(LinkError::Missing { symbol: import.symbol.clone() })
        }
    }
}

extern "C" fn withdrawn(context: &Context, _: *mut u64, import: &Import) -> Status {
    let symbol = zyn_bytecode::printable(unrevised(&import.symbol));
    context.stop(Stop::panic(format!(
        "a reload of its plugin changed or removed `{symbol}`; enter the code that calls it again"
    )))
}
